#pragma once

#include "engine/ir/Locations.h"
#include "engine/passes/lower/DeviceIndex.h"
#include "engine/program/Program.h"
#include "engine/target/Text.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/MapVector.h>

namespace sluice::passes {

/// What the parts of a sequence's lowering share: the values so far, the device that the ops speak
/// of, and the commands that they become.
class Emitter {
public:
  Emitter(const DeviceIndex &device, Program &program) : m_devices{&device}, m_program(program) {}

  Evaluator &values() { return m_values; }
  Commands &commands() { return m_commands; }
  [[nodiscard]] const DeviceIndex &device() const { return *m_devices.back(); }
  /// For the ops inside an `aiex.configure`.
  void enter(const DeviceIndex &device) { m_devices.push_back(&device); }
  void leave() { m_devices.pop_back(); }

  template <typename Action>
  void emit(mlir::Operation *op, Action action) {
    m_commands.push_back({std::move(action), ir::locationOf(op)});
  }
  /// For what the user spelled as raw registers.
  template <typename Action>
  void emitRaw(mlir::Operation *op, Action action) {
    appendLifted(m_commands, {std::move(action), ir::locationOf(op)});
  }
  /// First gives the channel its controller ID, if the task is to send a token.
  void push(mlir::Operation *op, cmd::Push task);

  /// Remembers an op that resets a channel and leaves the rest to the user.
  void noteReset(mlir::Operation *op, ChannelId channel) {
    m_resets.insert({op, {&device(), channel}});
  }
  /// Reports those after which the channel's locks stay frozen. Call it after the last command.
  void checkResets();

  /// The op of that kind and name, in the innermost device that has one. Else rejects `user`.
  template <typename Op>
  Op lookUp(mlir::Operation *user, mlir::FlatSymbolRefAttr name, const char *what) {
    for (const DeviceIndex *device : llvm::reverse(m_devices))
      if (auto found = llvm::dyn_cast_if_present<Op>(device->lookUp(name.getAttr())))
        return found;
    m_values.reject(user, text("@{0} is not {1} of device @{2}", name.getValue(), what,
                               device().op().getName()));
    return nullptr;
  }
  /// The channel if it exists. Else rejects `user`.
  std::optional<ChannelId> checked(mlir::Operation *user, ChannelId channel);
  std::optional<ChannelId> channelOf(mlir::Operation *user, mlir::Value tile, Direction direction,
                                     std::int64_t index);

  /// Adds a problem that does not stop the lowering, once for each op however often it runs.
  void report(mlir::Operation *op, ProblemKind kind, std::string message);
  /// Whether a flow of any device so far begins at this channel.
  [[nodiscard]] bool isRouted(ChannelId sender) const;
  /// Makes sure that the Program has this argument, which raw patches may use undeclared.
  void require(ArgumentIndex argument);

private:
  llvm::SmallVector<const DeviceIndex *> m_devices;
  Program &m_program;
  Evaluator m_values;
  Commands m_commands;
  llvm::DenseSet<mlir::Operation *> m_reported;
  llvm::MapVector<mlir::Operation *, std::pair<const DeviceIndex *, ChannelId>> m_resets;
};

/// Lowers an op that stands for register writes, waits or other firmware ops. False for any other.
bool lowerCommand(Emitter &emitter, mlir::Operation *op);

/// Adds the host's value of a scratchpad parameter, in elements, to the address in a shim BD.
void addHostOffset(Emitter &emitter, mlir::Operation *op, reg::BdWord bd, std::int64_t parameter,
                   std::int64_t elementBits);

} // namespace sluice::passes

#pragma once

#include "engine/ir/Locations.h"
#include "engine/ir/aie/ArrayOps.h"
#include "engine/program/ProblemKinds.h"
#include "engine/target/Text.h"

namespace sluice::ir {

/// What the groups of rules share while one device is checked. Checking stops after the first op
/// that breaks a rule, and only the first rule is reported.
class Checker {
public:
  explicit Checker(aie::DeviceOp op) : device(op), target(op.getTarget()), symbols(op) {}

  /// Reports the message unless `holds`. Returns whether all is well so far.
  template <typename... Values>
  bool require(bool holds, mlir::Operation *op, const char *pattern, const Values &...values) {
    if (!holds)
      report(problem::brokenRule, op, text(pattern, values...));
    return !m_failed;
  }
  void report(ProblemKind kind, mlir::Operation *op, const std::string &message);
  [[nodiscard]] bool failed() const { return m_failed; }

  /// That the value is a tile, and of that kind if one is given.
  bool requireTile(mlir::Operation *op, mlir::Value tile, std::optional<TileKind> kind = {});
  bool requireChannel(mlir::Operation *op, TileKind kind, std::int64_t index);
  bool requirePacket(mlir::Operation *op, aie::PacketAttr packet);

  /// The op of that type and name in the device. Null, and reported, if there is none.
  template <typename Op>
  Op requireSymbol(mlir::Operation *user, mlir::FlatSymbolRefAttr name, const char *what) {
    Op op{};
    if constexpr (std::is_pointer_v<Op>)
      op = symbols.lookup(name.getAttr());
    else
      op = symbols.lookup<Op>(name.getAttr());
    require(op != nullptr, user, "there is no {0} called @{1} in this device", what,
            name.getValue());
    return op;
  }

  aie::DeviceOp device;
  Device target;
  mlir::SymbolTable symbols;
  /// Things of which there may be only one, by what they are and what they belong to.
  llvm::DenseSet<std::pair<llvm::StringRef, mlir::Attribute>> claims;

private:
  bool m_failed = false;
};

/// The first three return whether the op is one of their group.
bool checkArrayOp(Checker &checker, mlir::Operation *op);
bool checkDmaOp(Checker &checker, mlir::Operation *op);
bool checkFifoOp(Checker &checker, mlir::Operation *op);
void checkSequenceOp(Checker &checker, mlir::Operation *op);

/// The tile that a buffer or a lock is on, if the value is one and the tile is placed.
std::optional<TileId> ownerOf(mlir::Value resource);

} // namespace sluice::ir

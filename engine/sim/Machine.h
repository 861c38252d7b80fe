#pragma once

#include "engine/sim/BdTable.h"
#include "engine/sim/CoreAgent.h"
#include "engine/sim/DmaChannel.h"
#include "engine/sim/Fabric.h"

#include <deque>
#include <map>

namespace sluice::sim {

/// The array as the firmware sees it: it takes commands, and runs in between.
class Machine {
public:
  /// Loads the first configuration.
  Machine(const Program &program, const Settings &settings);

  Fabric &fabric() { return m_fabric; }
  [[nodiscard]] const Fabric &fabric() const { return m_fabric; }

  [[nodiscard]] bool wouldPass(const Command &command) const;
  /// Returns false if the command blocks for ever, or the simulation was given up.
  bool execute(const Command &command);

  bool advance();
  /// Runs until the array is at rest, or seems never to come to rest.
  void settle();
  /// Runs until the array is at rest, but no longer than the gap before a dispatch.
  void awaitDispatch();
  /// Empty unless the array is at rest.
  [[nodiscard]] std::optional<std::uint64_t> stateHash() const;

  /// Completes the trace and gives it up.
  Trace finish();

private:
  struct ChannelSlot {
    ChannelRegisters registers;
    std::unique_ptr<DmaChannel> engine;
  };
  struct CoreSlot {
    const Core *core;
    std::uint32_t control;
    CoreAgent *agent = nullptr;
  };

  [[nodiscard]] StepIndex currentStep() const;
  [[nodiscard]] const DmaChannel *find(ChannelId channel) const;
  /// The channel that keeps a Sync or a queue poll from passing.
  [[nodiscard]] std::optional<ChannelId> blockerOf(const Command &command) const;
  void runFor(Cycles duration);
  bool waitFor(const Command &command);
  /// Called before the firmware overwrites or discards state that the array may be using.
  void beforeIntervening();
  void notModelled(std::string what);

  void apply(const Command &command);
  void apply(const cmd::BlockWrite &block);
  void apply(const cmd::Push &push);
  void apply(const cmd::Sync &sync);
  void apply(const cmd::Poll &poll);
  void apply(const cmd::LoadPdi &pdi);
  void setLock(LockId lock, std::uint32_t value, std::uint32_t mask);
  void write(Address address, std::uint32_t value, std::uint32_t mask);
  void writeControl(ChannelId channel, std::uint32_t value, std::uint32_t mask);
  void writeCoreControl(TileId tile, std::uint32_t value, std::uint32_t mask);
  void writeMemory(const reg::DataMemory &word, std::uint32_t value, std::uint32_t mask);
  void writeSwitch(Address address, std::uint32_t value, std::uint32_t mask);
  void writeOther(Address address, std::uint32_t value);
  void load(ConfigurationIndex index);
  void start(CoreSlot &slot);

  Fabric m_fabric;
  BdTable m_bds{m_fabric};
  Jitter m_jitter;
  std::map<ChannelId, ChannelSlot> m_channels;
  std::map<TileId, CoreSlot> m_cores;
  /// Stopped ones too: the scheduler may still name them.
  std::deque<CoreAgent> m_coreAgents;
  bool m_loading = false;
  std::int64_t m_advances = 0;
};

} // namespace sluice::sim

#pragma once

#include "engine/sim/Fabric.h"
#include "engine/sim/cores/CoreInterpreter.h"

#include <llvm/ADT/DenseMap.h>

namespace sluice::sim {

/// Carries out the lock and stream operations of one start of one core.
class CoreAgent final : public Agent {
public:
  /// Adds itself to the trace and starts. `core` has code.
  CoreAgent(Fabric &fabric, const Core &core, StepIndex step);

  void stop(StepIndex step);
  [[nodiscard]] bool hasHalted() const { return m_phase == Phase::Halted; }
  /// Whether it has put or got only some of the words of a transfer.
  [[nodiscard]] bool isMidTransfer() const;

  void resume() override;
  void takeWords() override;

  /// Completes the trace, once the simulation is over.
  void finish();
  [[nodiscard]] std::uint64_t stateHash() const;

private:
  enum class Phase : std::uint8_t { Fetch, Act, Transfer, Halted, Lost };

  [[nodiscard]] CoreTrace &trace() const { return m_fabric.trace.cores[id().index]; }
  [[nodiscard]] int runIndex() const { return static_cast<int>(trace().runs.size()) - 1; }

  void fetch();
  int intern(const CoreStep &step);
  /// Each of these returns whether the action is done.
  bool act(const core::Halt &halt);
  bool act(const Acquire &acquire);
  bool act(const Release &release);
  bool act(const core::Put &put);
  bool act(const core::Get &get);
  bool act(const core::Unknown &unknown);
  bool lose(Problem fault);

  Fabric &m_fabric;
  TileId m_tile;
  /// Empty once it is stopped: a sequence can reload its cores thousands of times.
  std::optional<CoreInterpreter> m_interpreter;
  Jitter m_jitter;
  Phase m_phase = Phase::Fetch;
  const CoreStep *m_step = nullptr;
  /// By the hash of an operation, its positions in the trace.
  llvm::DenseMap<std::uint64_t, llvm::SmallVector<int, 1>> m_operations;
  /// For each operation, its lock.
  std::vector<LockTable::State *> m_locks;

  Outlet m_outlet{this};
  Mailbox *m_mailbox = nullptr;
  Words m_left;
  Memory m_outgoing;
};

} // namespace sluice::sim

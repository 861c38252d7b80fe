#pragma once

#include "engine/sim/Scheduler.h"
#include "engine/sim/Settings.h"

#include <llvm/ADT/SmallVector.h>

#include <map>
#include <set>

namespace sluice::sim {

/// The locks of the array. Values saturate; the analysis reports where that can happen.
class LockTable {
public:
  struct State {
    int value = 0;
    bool ideal = false;
    /// Into Trace::locks.
    int traceIndex = 0;
    llvm::SmallVector<Agent *, 2> waiters;
  };

  LockTable(Trace &trace, Scheduler &scheduler) : m_trace(trace), m_scheduler(scheduler) {}

  /// The reference stays valid.
  State &operator[](LockId id);
  [[nodiscard]] bool wouldAcquire(const Acquire &acquire) const;

  /// On failure `waiter`, if any, is woken when the value next changes.
  bool tryAcquire(State &lock, const Acquire &acquire, AgentId agent, int run, Agent *waiter);
  void release(State &lock, int amount, AgentId agent, int run);
  void set(State &lock, int value, StepIndex step);

  /// Zeroes every lock, and finds those that only a core whose code is not visible can release.
  void load(const Program &program, const Configuration &configuration, const KernelModels &kernels,
            StepIndex step);

  [[nodiscard]] std::uint64_t stateHash() const;

private:
  void record(State &lock, LockEvent::Kind kind, AgentId agent, int run);
  void wakeWaiters(State &lock);
  [[nodiscard]] bool isIdeal(LockId id) const;

  Trace &m_trace;
  Scheduler &m_scheduler;
  std::map<LockId, State> m_locks;
  std::set<TileId> m_tilesOfHiddenCores;
  std::set<LockId> m_visiblyReleased;
};

} // namespace sluice::sim

#include "engine/sim/LockTable.h"

#include "engine/sim/cores/CoreInterpreter.h"

#include <llvm/ADT/Hashing.h>
#include <llvm/ADT/STLExtras.h>

#include <algorithm>

namespace sluice::sim {
namespace {

bool admits(int value, const Acquire &acquire) {
  return acquire.mode == Acquire::Mode::Take ? value >= acquire.value : value == acquire.value;
}

} // namespace

LockTable::State &LockTable::operator[](LockId id) {
  const auto [entry, isNew] = m_locks.try_emplace(id);
  if (isNew) {
    entry->second.traceIndex = static_cast<int>(m_trace.locks.size());
    entry->second.ideal = isIdeal(id);
    m_trace.locks.push_back({.id = id});
  }
  return entry->second;
}

bool LockTable::wouldAcquire(const Acquire &acquire) const {
  const auto found = m_locks.find(acquire.lock);
  return admits(found == m_locks.end() ? 0 : found->second.value, acquire) || isIdeal(acquire.lock);
}

bool LockTable::tryAcquire(State &lock, const Acquire &acquire, AgentId agent, int run,
                           Agent *waiter) {
  if (lock.ideal) {
    m_trace.locks[lock.traceIndex].ideal = true;
  } else if (!admits(lock.value, acquire)) {
    if (waiter && !llvm::is_contained(lock.waiters, waiter))
      lock.waiters.push_back(waiter);
    return false;
  } else if (acquire.mode == Acquire::Mode::Take) {
    lock.value -= acquire.value;
    wakeWaiters(lock);
  }
  record(lock, LockEvent::Kind::Acquire, agent, run);
  return true;
}

void LockTable::release(State &lock, int amount, AgentId agent, int run) {
  lock.value = static_cast<int>(
      std::clamp<std::int64_t>(std::int64_t{lock.value} + amount, 0, maxLockValue));
  record(lock, LockEvent::Kind::Release, agent, run);
  wakeWaiters(lock);
}

void LockTable::set(State &lock, int value, StepIndex step) {
  lock.value = value;
  record(lock, LockEvent::Kind::Set, AgentId{}, raw(step));
  wakeWaiters(lock);
}

void LockTable::load(const Program &program, const Configuration &configuration,
                     const KernelModels &kernels, StepIndex step) {
  m_tilesOfHiddenCores.clear();
  m_visiblyReleased.clear();
  for (const Core &core : configuration.cores) {
    if (core.code)
      continue;
    const auto [column, row] = core.tile;
    m_tilesOfHiddenCores.insert(
        {core.tile, {column - 1, row}, {column, row - 1}, {column, row + 1}});
  }
  if (!m_tilesOfHiddenCores.empty()) {
    for (const Core &core : configuration.cores)
      if (core.code)
        for (const LockId lock : locksReleasedBy(configuration, core, kernels))
          m_visiblyReleased.insert(lock);
    const auto noteReleases = [this](const Commands &commands) {
      for (const Command &command : commands)
        if (const auto *write = std::get_if<cmd::WriteBd>(&command.action);
            write && write->bd->release)
          m_visiblyReleased.insert(write->bd->release->lock);
    };
    noteReleases(configuration.setup);
    if (program.sequence)
      noteReleases(*program.sequence);
  }
  for (auto &[id, lock] : m_locks) {
    lock.ideal = isIdeal(id);
    set(lock, 0, step);
  }
}

std::uint64_t LockTable::stateHash() const {
  std::uint64_t hash = 0;
  for (const auto &[id, lock] : m_locks)
    if (lock.value != 0)
      hash += llvm::hash_combine(lock.traceIndex, lock.value);
  return hash;
}

void LockTable::record(State &lock, LockEvent::Kind kind, AgentId agent, int run) {
  m_trace.locks[lock.traceIndex].events.push_back(
      {run, agent.index, agent.kind, kind, static_cast<std::int8_t>(std::min(lock.value, 127))});
}

void LockTable::wakeWaiters(State &lock) {
  // The scheduler resumes the last woken first.
  for (Agent *waiter : llvm::reverse(lock.waiters))
    m_scheduler.wake(*waiter);
  lock.waiters.clear();
}

bool LockTable::isIdeal(LockId id) const {
  return id.tile.kind() == TileKind::Core && m_tilesOfHiddenCores.contains(id.tile) &&
         !m_visiblyReleased.contains(id);
}

} // namespace sluice::sim

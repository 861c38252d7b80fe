#pragma once

#include "engine/analysis/HappensBefore.h"

namespace sluice::analysis {

struct LockUse {
  /// A missed acquire was still waiting when its agent was reset or the trace ended. Under another
  /// timing it may be the one that passes.
  enum class Kind : std::uint8_t { Set, Take, Equal, Release, MissedTake, MissedEqual };

  Event event;
  Kind kind;
  int value;
  /// What agents took before they were reset, in the trace, and need not have.
  int refund = 0;

  [[nodiscard]] bool isAcquire() const { return kind != Kind::Set && kind != Kind::Release; }
  [[nodiscard]] bool isMissed() const {
    return kind == Kind::MissedTake || kind == Kind::MissedEqual;
  }
  [[nodiscard]] bool waitsForValue() const {
    return kind == Kind::Equal || kind == Kind::MissedEqual;
  }
};

/// For each of Trace::locks, its uses in order. Takes and releases of 0 are left out.
std::vector<std::vector<LockUse>> lockUsesOf(const sim::Trace &trace);

/// The command that ended the task or the start of a core that `event` belongs to.
std::optional<sim::StepIndex> resetOf(const sim::Trace &trace, Event event);

bool hasResets(const sim::Trace &trace);

} // namespace sluice::analysis

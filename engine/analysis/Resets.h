#pragma once

#include "engine/analysis/Footprint.h"
#include "engine/analysis/Narrator.h"

namespace sluice::analysis {

/// What a command resets, whether or not that had work in the trace.
struct Reset {
  bool wholeArray = false;
  std::optional<ChannelId> channel;
};

Reset resetBy(const decltype(Command::action) &action);

/// Trace units send for as long as the array runs, so nobody waits for a channel that has only
/// them.
bool receivesTrace(const Program &program, ChannelId channel);

/// Finds work that was done before a reset in the trace, might not be under another timing, and is
/// needed afterwards.
class ResetCheck {
public:
  /// `known` is what the firmware knows when it is asked. All three outlive the check.
  ResetCheck(const Narrator &narrator, const HappensBefore &order, const HappensBefore::Cut &known)
      : m_program(narrator.program()), m_trace(narrator.trace()), m_order(order), m_known(known) {}

  /// Of a channel's first `tasks` tasks, whose last word is `unprovenWord` unless that is known.
  [[nodiscard]] std::optional<Event> workLostBy(sim::AgentId channel, int tasks,
                                                std::optional<Event> unprovenWord, bool wholeArray,
                                                sim::StepIndex step) const;
  [[nodiscard]] std::optional<Event> workLostBy(sim::AgentId core, bool wholeArray,
                                                sim::StepIndex step) const;

private:
  struct Store {
    TileId tile;
    Footprint bytes;
    /// Part of an object that was never finished. Code that may either read or write it is taken
    /// to write it; any other store it is taken to read.
    bool isScrap = false;
  };

  struct Use {
    Cycles time;
    Footprint bytes;
    bool reads = false;
  };

  /// What first reads or replaces some of `part` of the store. If nothing does, a write of it all.
  [[nodiscard]] Use firstUseOf(const Footprint &part, const Store &store, Cycles since) const;
  /// Whether any of the store's bytes is read after `step`, before anything has replaced it.
  [[nodiscard]] bool isReadAfter(sim::StepIndex step, const Store &store) const;
  [[nodiscard]] bool isRunAfter(sim::StepIndex step, sim::BdVersionIndex version) const;
  /// Whether an acquire relies on the release of this run, with no write to the lock to mend it.
  [[nodiscard]] bool isReleaseNeeded(Event run, LockId lock, sim::StepIndex step) const;

  const Program &m_program;
  const sim::Trace &m_trace;
  const HappensBefore &m_order;
  const HappensBefore::Cut &m_known;
};

} // namespace sluice::analysis

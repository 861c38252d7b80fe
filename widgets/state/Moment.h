#pragma once

#include "engine/sim/Trace.h"
#include "widgets/ViewState.h"

#include <algorithm>
#include <optional>
#include <ranges>

/// What a trace says about one point in time. All but stepToUse() is binary search. Spans include
/// their start and not their end, so the state at a time is that after all of its events.
namespace sluice::widgets {

/// The first of `count` indices whose time is after `time`, or `count`. Times must not decrease.
template <typename TimeOf>
int firstAfter(int count, const TimeOf &timeOf, Cycles time) {
  int first = 0;
  while (count > 0) {
    const int half = count / 2;
    const bool after = timeOf(first + half) > time;
    first += after ? 0 : half + 1;
    count = after ? half : count - half - 1;
  }
  return first;
}

enum class Activity : std::uint8_t {
  Idle,
  Busy,
  Starts,
  WaitsForLock,
  WaitsForStream,
  WaitsForChannel
};

/// The times of a BD run, in an order that never decreases.
struct Phases {
  Cycles loaded;
  /// After `loaded` only for the first run of a task, which takes a while to start.
  Cycles ready;
  Cycles acquired;
  Cycles moving;
  /// Before `ended` only if the stream stopped for good in the middle of the run.
  Cycles stopped;
  Cycles ended;
};

Phases phasesOf(const sim::Trace &trace, const sim::ChannelTrace &channel, int run);

/// A core's run, cut off where the core was stopped.
sim::CoreRun phasesOf(const sim::Trace &trace, const sim::CoreTrace &core, int run);
/// What a core does between arriving at an operation and getting past it.
Activity waitOf(const sim::CoreOperation &operation);

[[nodiscard]] bool isWait(const Command &command);

struct Moment {
  Activity activity = Activity::Idle;
  /// Into the agent's runs, or Trace::commands for the firmware. Empty while idle.
  std::optional<int> run;
  /// For how long the activity lasts.
  TimeRange span;

  bool operator==(const Moment &) const = default;
};

Moment firmwareAt(const sim::Trace &trace, Cycles time);
Moment channelAt(const sim::Trace &trace, const sim::ChannelTrace &channel, Cycles time);
Moment coreAt(const sim::Trace &trace, const sim::CoreTrace &core, Cycles time);
int lockValueAt(const sim::Trace &trace, const sim::LockTrace &lock, Cycles time);

enum class Way : std::uint8_t { Backwards, Forwards };

/// Where a step ends, and what happens there.
struct Stop {
  Cycles time;
  Selection subject;
};

/// The nearest other time at which the firmware, a channel or a core does something else.
std::optional<Stop> stepByEvent(const sim::Trace &trace, Cycles from, Way way);
/// The nearest other time at which the firmware begins a command.
std::optional<Stop> stepByCommand(const sim::Trace &trace, Cycles from, Way way);

/// The nearest other time at which the BD, or else the command, at `location` begins.
std::optional<Cycles> stepToUse(const sim::Trace &trace, SourceLocation location, Cycles from,
                                Way way);

/// A command's place, and the channel, lock or tile that it acts on.
Selection subjectOf(const Command &command);

} // namespace sluice::widgets

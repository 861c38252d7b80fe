#include "widgets/state/Moment.h"

#include "engine/target/Timing.h"

namespace sluice::widgets {
namespace {

/// The first run that is not over at `time`, and the idle stretch before it.
template <typename EndOf>
std::pair<int, Cycles> runAt(std::size_t count, const EndOf &endOf, Cycles time) {
  const int run = firstAfter(int(count), endOf, time);
  return {run, run > 0 ? endOf(run - 1) : Cycles(0)};
}

Moment idle(Cycles from, Cycles until) { return {Activity::Idle, std::nullopt, {from, until}}; }

/// Keeps the offer that is nearest to a time in one direction.
class NearestStop {
public:
  NearestStop(Cycles from, Way way) : m_from(from), m_way(way) {}

  /// The time whose moment has the wanted border at one of its ends.
  [[nodiscard]] Cycles probe() const {
    return m_way == Way::Forwards ? m_from : m_from - Cycles(1);
  }

  /// `subjectAt` is asked only for an offer that wins.
  template <typename SubjectAt>
  void offer(const Moment &moment, const SubjectAt &subjectAt) {
    const bool forwards = m_way == Way::Forwards;
    const Cycles time = forwards ? moment.span.until : moment.span.from;
    if (time == never || (forwards ? time <= m_from : time >= m_from))
      return;
    if (!m_best || (forwards ? time < m_best->time : time > m_best->time))
      m_best = Stop{time, subjectAt(time)};
  }

  [[nodiscard]] const std::optional<Stop> &best() const { return m_best; }

private:
  Cycles m_from;
  Way m_way;
  std::optional<Stop> m_best;
};

} // namespace

Phases phasesOf(const sim::Trace &trace, const sim::ChannelTrace &channel, int run) {
  const sim::BdRun &times = channel.runs[run];
  Phases phases{.stopped = times.ended, .ended = times.ended};
  phases.moving = std::min(times.moving, phases.ended);
  phases.acquired = std::min(times.acquired, phases.moving);
  const sim::Task &task = channel.taskOf(run);
  if (run > task.firstRun) {
    phases.loaded = phases.ready = std::min(channel.runs[run - 1].ended, phases.acquired);
  } else {
    constexpr Cycles taskStart = timingOf(Chip::Npu1).taskStart;
    static_assert(taskStart == timingOf(Chip::Npu2).taskStart);
    phases.loaded = std::min(task.started, phases.acquired);
    phases.ready = trace.bdOf(times).acquire ? std::min(phases.loaded + taskStart, phases.acquired)
                                             : phases.acquired;
  }
  if (times.ended == never) {
    const sim::AgentId agent{sim::AgentId::Kind::Channel,
                             std::uint16_t(&channel - trace.channels.data())};
    const auto stall = std::ranges::find(trace.stalls, agent, &sim::Stall::agent);
    phases.stopped = std::max(phases.moving, stall != trace.stalls.end() ? stall->since : never);
  }
  return phases;
}

sim::CoreRun phasesOf(const sim::Trace &trace, const sim::CoreTrace &core, int run) {
  sim::CoreRun times = core.runs[run];
  if (core.stoppedBy)
    times.done = std::min(times.done, trace.step(*core.stoppedBy).began);
  times.arrived = std::min(times.arrived, times.done);
  times.began = std::min(times.began, times.arrived);
  return times;
}

Activity waitOf(const sim::CoreOperation &operation) {
  return std::visit(Overloaded{[](const Acquire &) { return Activity::WaitsForLock; },
                               [](const Release &) { return Activity::Busy; },
                               [](const sim::core::Put &) { return Activity::WaitsForStream; },
                               [](const sim::core::Get &) { return Activity::WaitsForStream; },
                               [](const auto &) { return Activity::Idle; }},
                    operation.action);
}

bool isWait(const Command &command) {
  return std::holds_alternative<cmd::Sync>(command.action) ||
         std::holds_alternative<cmd::Poll>(command.action);
}

Moment firmwareAt(const sim::Trace &trace, Cycles time) {
  const auto &commands = trace.commands;
  const auto [run, idleSince] =
      runAt(commands.size(), [&](int i) { return commands[i].ended; }, time);
  if (run == std::ssize(commands))
    return idle(idleSince, never);
  const sim::CommandRun &step = commands[run];
  if (time < step.began)
    return idle(idleSince, step.began);
  return {isWait(*step.command) ? Activity::WaitsForChannel : Activity::Busy,
          run,
          {step.began, step.ended}};
}

Moment channelAt(const sim::Trace &trace, const sim::ChannelTrace &channel, Cycles time) {
  const auto [run, idleSince] =
      runAt(channel.runs.size(), [&](int i) { return channel.runs[i].ended; }, time);
  if (run == std::ssize(channel.runs))
    return idle(idleSince, never);
  const Phases phases = phasesOf(trace, channel, run);
  if (time < phases.loaded)
    return idle(idleSince, phases.loaded);
  if (time < phases.ready)
    return {Activity::Starts, run, {phases.loaded, phases.ready}};
  if (time < phases.acquired)
    return {Activity::WaitsForLock, run, {phases.ready, phases.acquired}};
  if (time < phases.moving)
    return {Activity::WaitsForStream, run, {phases.acquired, phases.moving}};
  if (time < phases.stopped)
    return {Activity::Busy, run, {phases.moving, phases.stopped}};
  return {Activity::WaitsForStream, run, {phases.stopped, phases.ended}};
}

Moment coreAt(const sim::Trace &trace, const sim::CoreTrace &core, Cycles time) {
  const auto [run, idleSince] =
      runAt(core.runs.size(), [&](int i) { return phasesOf(trace, core, i).done; }, time);
  if (run == std::ssize(core.runs))
    return idle(idleSince, never);
  const sim::CoreRun times = phasesOf(trace, core, run);
  if (time < times.began)
    return idle(idleSince, times.began);
  if (time < times.arrived)
    return {Activity::Busy, run, {times.began, times.arrived}};
  const Activity wait = waitOf(core.operations[times.operation]);
  if (wait == Activity::Idle)
    return idle(times.arrived, times.done);
  return {wait, run, {times.arrived, times.done}};
}

int lockValueAt(const sim::Trace &trace, const sim::LockTrace &lock, Cycles time) {
  const int next = firstAfter(
      int(lock.events.size()), [&](int i) { return trace.timeOf(lock.events[i]); }, time);
  return next > 0 ? lock.events[next - 1].valueAfter : 0;
}

std::optional<Stop> stepByEvent(const sim::Trace &trace, Cycles from, Way way) {
  NearestStop nearest(from, way);
  nearest.offer(firmwareAt(trace, nearest.probe()), [&](Cycles time) {
    const auto run = firmwareAt(trace, time).run;
    return run ? subjectOf(*trace.commands[*run].command) : Selection{};
  });
  for (const sim::ChannelTrace &channel : trace.channels) {
    nearest.offer(channelAt(trace, channel, nearest.probe()), [&](Cycles time) {
      const auto run = channelAt(trace, channel, time).run;
      return Selection{.location = run ? trace.locationOf(channel.runs[*run]) : SourceLocation{},
                       .channel = channel.id};
    });
  }
  for (const sim::CoreTrace &core : trace.cores) {
    nearest.offer(coreAt(trace, core, nearest.probe()), [&](Cycles time) {
      const auto run = coreAt(trace, core, time).run;
      return Selection{.location = run ? core.operations[core.runs[*run].operation].location
                                       : core.location,
                       .tile = core.tile};
    });
  }
  return nearest.best();
}

std::optional<Stop> stepByCommand(const sim::Trace &trace, Cycles from, Way way) {
  const int count = int(trace.commands.size());
  const auto lastBegunBy = [&](Cycles time) {
    return firstAfter(count, [&](int i) { return trace.commands[i].began; }, time) - 1;
  };
  int step = way == Way::Forwards ? lastBegunBy(from) + 1 : lastBegunBy(from - Cycles(1));
  if (step < 0 || step >= count)
    return std::nullopt;
  // Commands that take no time are one step with the one that follows them.
  step = lastBegunBy(trace.commands[step].began);
  return Stop{trace.commands[step].began, subjectOf(*trace.commands[step].command)};
}

std::optional<Cycles> stepToUse(const sim::Trace &trace, SourceLocation location, Cycles from,
                                Way way) {
  const bool forwards = way == Way::Forwards;
  std::optional<Cycles> nearest;
  const auto offer = [&](Cycles time) {
    if (time != never && (forwards ? time > from : time < from) &&
        (!nearest || (forwards ? time < *nearest : time > *nearest)))
      nearest = time;
  };
  bool isBd = false;
  for (const sim::ChannelTrace &channel : trace.channels) {
    for (const sim::BdRun &run : channel.runs) {
      if (trace.locationOf(run) == location) {
        isBd = true;
        offer(run.moving);
      }
    }
  }
  for (const sim::CommandRun &step : trace.commands) {
    if (!isBd && step.command->location == location)
      offer(step.began);
  }
  return nearest;
}

Selection subjectOf(const Command &command) {
  Selection subject{.location = command.location};
  std::visit(
      [&](const auto &action) {
        if constexpr (requires { action.channel; })
          subject.channel = action.channel;
        else if constexpr (requires { action.lock; })
          subject.lock = action.lock;
        else if constexpr (requires { action.tile; })
          subject.tile = action.tile;
        else if constexpr (requires { tileOf(action.address); })
          subject.tile = tileOf(action.address);
      },
      command.action);
  return subject;
}

} // namespace sluice::widgets

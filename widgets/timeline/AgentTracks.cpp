#include "widgets/state/Wording.h"
#include "widgets/timeline/Lane.h"
#include "widgets/timeline/Track.h"

#include <algorithm>

namespace sluice::widgets {
namespace {

using MarkerKind = document::Marker::Kind;

/// Of the part of a block in which nothing moves, for Theme::pale().
constexpr double hollowStrength = 0.15;

/// The share of a dense fold that its items are busy for, judging by its last few.
template <typename BusyTime>
double busyShare(const Fold &fold, const BusyTime &busyTime) {
  const int samples = std::min(4, fold.end - fold.first);
  Cycles busy;
  for (int item = fold.end - samples; item < fold.end; ++item)
    busy += busyTime(item);
  return double(busy.count) * (fold.end - fold.first) / samples /
         double(std::max<std::int64_t>(1, fold.span.length().count));
}

/// Draws a wait, and names it if there is room.
template <typename Describe>
void paintWait(const Lane &lane, TimeRange span, Activity activity, bool deadlocked,
               const Describe &describeIt) {
  if (span.from >= span.until)
    return;
  const bool alarming = deadlocked && span.until == never;
  lane.wait(span, activity, alarming ? lane.theme.error : lane.theme.border);
  if (lane.scale.widthOf(span) < 70)
    return;
  const QString text = describeIt();
  const QColor &colour = alarming ? lane.theme.error : lane.theme.mutedText;
  // The first three words say what kind of thing it waits for.
  if (!lane.label(span, text, colour, lane.background))
    lane.label(span, text.section(' ', 0, 2), colour, lane.background);
}

/// Of `count` sorted times, of which there is at least one.
template <typename TimeOf>
int nearestTo(int count, const TimeOf &timeOf, Cycles time) {
  const int next = firstAfter(count, timeOf, time);
  if (next == 0)
    return 0;
  return next == count || time - timeOf(next - 1) <= timeOf(next) - time ? next - 1 : next;
}

/// A track with markers that can be moved.
class MarkedTrack : public Track {
public:
  using Track::Track;

  [[nodiscard]] std::optional<PlacedMarker> markerNear(Cycles time) const final {
    if (m_markers.empty())
      return std::nullopt;
    return m_markers[nearestTo(
        int(m_markers.size()), [&](int i) { return m_markers[i].time; }, time)];
  }

protected:
  /// In order of time.
  void addMarker(const PlacedMarker &marker) { m_markers.push_back(marker); }

  /// Leaves out those that crowd each other, which would hide the track.
  void paintMarkers(const Lane &lane) const {
    TimeScale coarse = lane.scale;
    coarse.foldPixels = 9;
    const auto timeOf = [&](int i) { return m_markers[i].time; };
    forEachFold(coarse, coarse.range, int(m_markers.size()), timeOf, [&](const Fold &fold) {
      if (!fold.dense || fold.first == 0)
        lane.marker(timeOf(fold.first), m_markers[fold.first].marker.kind);
    });
  }

private:
  std::vector<PlacedMarker> m_markers;
};

class FirmwareTrack final : public MarkedTrack {
public:
  explicit FirmwareTrack(const Schedule &schedule)
      : MarkedTrack({.title = "Sequence", .name = "firmware"}), m_schedule(schedule),
        m_commands(schedule.trace.commands) {
    for (const sim::CommandRun &step : m_commands) {
      if (isWait(*step.command) && schedule.isMarker(step.command->location, MarkerKind::Wait))
        addMarker({{MarkerKind::Wait, step.command->location}, step.began});
    }
  }

  void paint(const Lane &lane) const override {
    paintCommands(lane);
    paintMarkers(lane);
  }

  [[nodiscard]] Reading readAt(Cycles time) const override {
    const Moment moment = firmwareAt(m_schedule.trace, time);
    if (!moment.run) {
      const bool over = moment.span.until == never;
      return {!m_schedule.program.sequence ? "there is none" : over ? "has finished" : "idle"};
    }
    const Command &command = *m_commands[*moment.run].command;
    return {.status = describe(command),
            .subject = subjectOf(command),
            .span = moment.span,
            .activity = moment.activity,
            .alarming = moment.span.until == never};
  }

  [[nodiscard]] std::optional<Gap> gapNear(Cycles time) const override {
    const auto &dispatches = m_schedule.trace.dispatches;
    if (dispatches.empty())
      return std::nullopt;
    const int next =
        firstAfter(int(dispatches.size()), [&](int i) { return dispatches[i].began; }, time);
    const auto dispatch = std::size_t(std::max(0, next - 1));
    const int first = raw(dispatches[dispatch].firstStep);
    const int end = dispatch + 1 < dispatches.size() ? raw(dispatches[dispatch + 1].firstStep)
                                                     : int(m_commands.size());
    const auto timeOf = [&](int i) {
      return i < end ? m_commands[i].began
                     : std::min(dispatches[dispatch].ended, m_schedule.trace.end);
    };
    int step = first + nearestTo(end - first + 1, [&](int i) { return timeOf(first + i); }, time);
    if (step == end)
      return Gap{timeOf(end), {}};
    // One op of the source may be several commands, and a marker cannot go between those.
    const SourceLocation before = m_commands[step].command->location;
    while (step > first && m_commands[step - 1].command->location == before)
      --step;
    return Gap{timeOf(step), before};
  }

private:
  void paintCommands(const Lane &lane) const {
    DensityBand band(lane);
    const auto endOf = [&](int i) { return m_commands[i].ended; };
    forEachFold(lane.scale, lane.scale.range, int(m_commands.size()), endOf, [&](const Fold &fold) {
      const sim::CommandRun &step = m_commands[fold.first];
      const TimeRange span{step.began, fold.span.until};
      if (span.from == span.until)
        return;
      if (fold.dense) {
        band.add(span, lane.theme.neutral, 0.75);
      } else if (isWait(*step.command)) {
        paintWait(lane, span, Activity::WaitsForChannel, true,
                  [&] { return describe(*step.command); });
      } else {
        lane.block(span, lane.theme.neutral);
        if (lane.hasRoom(span))
          paintLabel(lane, span, *step.command);
      }
      lane.markIfSelected(span, step.command->location);
    });
  }

  static void paintLabel(const Lane &lane, TimeRange span, const Command &command) {
    const QColor colour = textOn(lane.theme.neutral);
    if (lane.scale.widthOf(span) > 150 && lane.label(span, describe(command), colour))
      return;
    const char *verb = std::visit(
        Overloaded{
            [](const cmd::WriteBd &) { return "BD"; }, [](const cmd::PatchBd &) { return "patch"; },
            [](const cmd::Push &) { return "push"; }, [](const cmd::SetLock &) { return "lock"; },
            [](const cmd::LoadPdi &) { return "load"; }, [](const cmd::Verbatim &) { return "op"; },
            [](const auto &) { return "write"; }},
        command.action);
    lane.label(span, verb, colour);
  }

  const Schedule &m_schedule;
  const std::vector<sim::CommandRun> &m_commands;
};

class ChannelTrack final : public MarkedTrack {
public:
  ChannelTrack(const Schedule &schedule, ChannelId id)
      : MarkedTrack({.tile = id.tile,
                     .title = labelOf(id),
                     .name = schedule.nameOf(id),
                     .subject = {.location = schedule.locationOf(id), .channel = id},
                     .flowIndex = schedule.flowIndexOf(id)}),
        m_schedule(schedule), m_trace(schedule.trace), m_id(id), m_channel(schedule.find(id)),
        m_deadlocked(schedule.isDeadlocked(id.tile)) {
    if (!m_channel || id.tile.kind() == TileKind::Shim)
      return;
    for (const sim::Task &task : m_channel->tasks) {
      if (!task.awaitedBy || task.ended == never)
        continue;
      const SourceLocation location = m_trace.step(*task.awaitedBy).command->location;
      if (schedule.isMarker(location, MarkerKind::Reset))
        addMarker({{MarkerKind::Reset, location}, task.ended});
    }
  }

  void paint(const Lane &lane) const override {
    const QColor colour = lane.theme.flow(*heading().flowIndex);
    if (!m_channel) {
      lane.label(lane.scale.range, "never started",
                 m_deadlocked ? lane.theme.error : lane.theme.mutedText);
      return;
    }
    paintRuns(lane, colour);
    paintMarkers(lane);
  }

  [[nodiscard]] Reading readAt(Cycles time) const override {
    Reading reading{statusOf(m_schedule, m_id, time), heading().subject};
    const Moment moment = m_channel ? m_schedule.momentOf(*m_channel, time) : Moment{};
    if (!moment.run)
      return reading;
    const sim::BdRun &run = m_channel->runs[*moment.run];
    reading.subject.location = m_trace.locationOf(run);
    reading.span = moment.span;
    reading.activity = moment.activity;
    reading.alarming = m_deadlocked && moment.span.until == never;
    reading.details = {describe(m_schedule, m_trace.bdOf(run), time),
                       QString("run %1 of %2").arg(*moment.run + 1).arg(m_channel->runs.size()) +
                           (run.abandoned ? ", cut short by a channel reset" : "")};
    return reading;
  }

  [[nodiscard]] std::optional<Gap> gapNear(Cycles time) const override {
    if (!m_channel || m_channel->runs.size() < 2)
      return std::nullopt;
    const auto &runs = m_channel->runs;
    const int run = nearestTo(int(runs.size()) - 1, [&](int i) { return runs[i].ended; }, time);
    return Gap{runs[run].ended, m_trace.locationOf(runs[run + 1])};
  }

private:
  template <typename Visit>
  static void forEachRun(const Lane &lane, TimeRange within, const sim::ChannelTrace &channel,
                         const Visit &visit) {
    const auto endOf = [&](int i) { return channel.runs[i].ended; };
    forEachFold(lane.scale, within, int(channel.runs.size()), endOf, visit);
  }

  [[nodiscard]] double shareOf(const sim::ChannelTrace &channel, const Fold &fold) const {
    return busyShare(fold, [&](int i) {
      const sim::BdRun &run = channel.runs[i];
      return std::min(run.ended - std::min(run.moving, run.ended), m_schedule.unhinderedTime(run));
    });
  }

  void paintRuns(const Lane &lane, const QColor &colour) const {
    DensityBand band(lane);
    forEachRun(lane, lane.scale.range, *m_channel, [&](const Fold &fold) {
      if (!fold.dense) {
        paintRun(lane, fold.first, colour);
        return;
      }
      const sim::BdRun &last = m_channel->runs[fold.end - 1];
      band.add(fold.span, hasId(last) ? colour : lane.theme.error, shareOf(*m_channel, fold));
      if (lane.selected.line > 0)
        lane.markIfSelected(fold.span, m_trace.locationOf(last));
    });
  }

  [[nodiscard]] bool hasId(const sim::BdRun &run) const {
    return m_trace.versionOf(run).id < firstOverflowBdId;
  }

  void paintRun(const Lane &lane, int index, const QColor &colour) const {
    const Phases phases = phasesOf(m_trace, *m_channel, index);
    const auto waitFor = [&](TimeRange span, Activity activity) {
      paintWait(lane, span, activity, m_deadlocked,
                [&] { return describeWait(m_schedule, *m_channel, index, activity, span.from); });
    };
    waitFor({phases.loaded, phases.ready}, Activity::Starts);
    waitFor({phases.ready, phases.acquired}, Activity::WaitsForLock);
    waitFor({phases.acquired, phases.moving}, Activity::WaitsForStream);
    waitFor({phases.stopped, phases.ended}, Activity::WaitsForStream);
    if (phases.moving == phases.ended || (phases.ended == never && phases.moving == phases.stopped))
      return;

    const sim::BdRun &run = m_channel->runs[index];
    const TimeRange span{phases.moving, phases.stopped};
    const bool numbered = hasId(run);
    const QColor fill = numbered ? colour : lane.theme.pale(lane.theme.error, 0.3);
    lane.block(span, fill, numbered ? QColor() : lane.theme.error);
    if (lane.selected.line > 0)
      lane.markIfSelected(span, m_trace.locationOf(run));
    if (lane.scale.widthOf(span) < 2 * lane.scale.foldPixels)
      return;
    const auto pacers = m_schedule.pacersOf(*m_channel, index, phases);
    for (const sim::ChannelTrace *pacer : pacers)
      paintPauses(lane, span, *pacer, fill);
    if (!lane.hasRoom(span))
      return;
    const QString label = numbered ? labelOf(m_trace.versionOf(run).id) : "no ID";
    if (pacers.empty())
      lane.label(span, label, numbered ? textOn(fill) : lane.theme.error);
    else if (lane.scale.widthOf(span) > 160)
      lane.label(span, label, lane.theme.text, lane.theme.pale(fill, hollowStrength));
  }

  /// Hollows a block out wherever `pacer` holds it up.
  void paintPauses(const Lane &lane, TimeRange block, const sim::ChannelTrace &pacer,
                   const QColor &fill) const {
    const QRect inside = lane.blockRect(block).adjusted(1, 1, -2, -1);
    // A pixel is left of whatever moved just before, however brief that was.
    const auto hollow = [&](TimeRange span, double share) {
      if (lane.scale.widthOf(span) >= 1)
        lane.painter.fillRect(lane.blockRect(span).adjusted(share > 0 ? 0 : 1, 0, 0, 0) & inside,
                              lane.theme.pale(fill, std::lerp(hollowStrength, 1.0, share)));
    };
    const TimeRange within{std::max(block.from, lane.scale.range.from),
                           std::min(block.until, lane.scale.range.until)};
    forEachRun(lane, within, pacer, [&](const Fold &fold) {
      if (!fold.dense)
        hollow({fold.span.from, std::min(pacer.runs[fold.first].moving, fold.span.until)}, 0);
      else if (const double share = shareOf(pacer, fold); share < 0.8)
        hollow(fold.span, share);
    });
    hollow({pacer.runs.empty() ? Cycles(0) : pacer.runs.back().ended, never}, 0);
  }

  const Schedule &m_schedule;
  const sim::Trace &m_trace;
  ChannelId m_id;
  /// Null if it was never pushed.
  const sim::ChannelTrace *m_channel;
  bool m_deadlocked;
};

class CoreTrack final : public Track {
public:
  CoreTrack(const Schedule &schedule, const TileUse &tile, const sim::CoreTrace &first)
      : Track({.tile = first.tile,
               .title = "Core",
               .subject = {.location = first.location, .tile = first.tile}}),
        m_schedule(schedule), m_tile(tile), m_deadlocked(schedule.isDeadlocked(first.tile)) {}

  void paint(const Lane &lane) const override {
    DensityBand band(lane);
    for (const sim::CoreTrace *core : m_tile.cores) {
      const auto timesOf = [&](int i) { return phasesOf(m_schedule.trace, *core, i); };
      const auto endOf = [&](int i) { return timesOf(i).done; };
      forEachFold(
          lane.scale, lane.scale.range, int(core->runs.size()), endOf, [&](const Fold &fold) {
            if (!fold.dense) {
              paintRun(lane, *core, timesOf(fold.first));
              return;
            }
            const double share =
                busyShare(fold, [&](int i) { return timesOf(i).arrived - timesOf(i).began; });
            if (share > 0)
              band.add(fold.span, lane.theme.core, share);
          });
    }
  }

  [[nodiscard]] Reading readAt(Cycles time) const override {
    const sim::CoreTrace &core = m_schedule.coreOf(m_tile, time);
    Reading reading{statusOf(m_schedule, core, time), heading().subject};
    const Moment moment = coreAt(m_schedule.trace, core, time);
    if (moment.run) {
      reading.subject.location = core.operations[core.runs[*moment.run].operation].location;
      reading.span = moment.span;
      reading.activity = moment.activity;
      reading.alarming = m_deadlocked && moment.span.until == never;
    }
    return reading;
  }

private:
  void paintRun(const Lane &lane, const sim::CoreTrace &core, const sim::CoreRun &run) const {
    const sim::CoreOperation &operation = core.operations[run.operation];
    if (const Activity wait = waitOf(operation); wait > Activity::Busy)
      paintWait(lane, {run.arrived, run.done}, wait, m_deadlocked,
                [&] { return describeWait(m_schedule, operation, run.arrived); });
    if (run.began == run.arrived)
      return;
    const TimeRange span{run.began, run.arrived};
    lane.block(span, lane.theme.core);
    lane.markIfSelected(span, operation.location);
    if (lane.hasRoom(span))
      lane.label(span, "computes", textOn(lane.theme.core));
  }

  const Schedule &m_schedule;
  const TileUse &m_tile;
  bool m_deadlocked;
};

} // namespace

std::unique_ptr<const Track> firmwareTrack(const Schedule &schedule) {
  return std::make_unique<FirmwareTrack>(schedule);
}

std::unique_ptr<const Track> channelTrack(const Schedule &schedule, ChannelId channel) {
  return std::make_unique<ChannelTrack>(schedule, channel);
}

std::unique_ptr<const Track> coreTrack(const Schedule &schedule, const TileUse &tile) {
  return std::make_unique<CoreTrack>(schedule, tile, *tile.cores.front());
}

} // namespace sluice::widgets

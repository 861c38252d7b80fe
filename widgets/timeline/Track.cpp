#include "widgets/timeline/Track.h"

#include "engine/target/Text.h"
#include "widgets/state/Wording.h"
#include "widgets/timeline/Lane.h"

#include <algorithm>

namespace sluice::widgets {
namespace {

class LockTrack final : public Track {
public:
  LockTrack(const Schedule &schedule, const sim::LockTrace &lock, const Lock *declared)
      : Track({.tile = lock.id.tile,
               .title = QString("Lock %1").arg(lock.id.index),
               .name = declared ? QString::fromStdString(declared->name) : QString(),
               .subject = {.location = declared ? declared->location : SourceLocation{},
                           .lock = lock.id},
               .detail = true}),
        m_trace(schedule.trace), m_lock(lock), m_top(peakOf(0, int(lock.events.size()), 1024)) {}

  void paint(const Lane &lane) const override {
    const std::vector<Level> levels = foldLevels(
        lane.scale, int(m_lock.events.size()),
        [&](int i) { return m_trace.timeOf(m_lock.events[i]); },
        [&](int first, int end) { return peakOf(first, end, 8); });
    int top = m_top;
    for (const Level &level : levels)
      top = std::max(top, level.value);
    lane.levels(levels, top, std::nullopt, lane.theme.neutral);
  }

  [[nodiscard]] Reading readAt(Cycles time) const override {
    if (m_lock.ideal)
      return {"always passes: the core that releases it is not visible", heading().subject};
    return {QString("is %1").arg(lockValueAt(m_trace, m_lock, time)), heading().subject};
  }

private:
  /// Judging by the last `samples` events, since a lock goes through the same values all the time.
  [[nodiscard]] int peakOf(int first, int end, int samples) const {
    int peak = 0;
    for (int event = std::max(first, end - samples); event < end; ++event)
      peak = std::max<int>(peak, m_lock.events[event].valueAfter);
    return peak;
  }

  const sim::Trace &m_trace;
  const sim::LockTrace &m_lock;
  int m_top;
};

class QueueTrack final : public Track {
public:
  QueueTrack(Heading heading, const Schedule &schedule, const sim::ChannelTrace &channel)
      : Track(std::move(heading)), m_trace(schedule.trace), m_channel(channel),
        m_depth(schedule.queueOf(channel)) {}

  void paint(const Lane &lane) const override {
    const bool showsLimit = !heading().detail || m_depth.peak() >= queueDepth;
    lane.levels(m_depth.levels(lane.scale), std::max(queueDepth, m_depth.peak()),
                showsLimit ? std::optional(queueDepth) : std::nullopt,
                lane.theme.flow(*heading().flowIndex));
  }

  [[nodiscard]] Reading readAt(Cycles time) const override {
    const int waiting = m_depth.valueAt(time);
    Reading reading{.status = QString::fromStdString(
                        text("{0} waiting, room for {1}", plural(waiting, "task"), queueDepth)),
                    .subject = heading().subject,
                    .alarming = waiting > queueDepth};
    const auto &tasks = m_channel.tasks;
    const int next = firstAfter(int(tasks.size()), [&](int i) { return tasks[i].pushed; }, time);
    if (next > 0)
      reading.subject.location = m_trace.step(tasks[next - 1].pushedBy).command->location;
    return reading;
  }

private:
  const sim::Trace &m_trace;
  const sim::ChannelTrace &m_channel;
  const StepSeries &m_depth;
};

class BankTrack final : public Track {
public:
  BankTrack(Heading heading, const Schedule &schedule, const BankRows &bank)
      : Track(std::move(heading)), m_schedule(schedule), m_bank(bank) {}

  void paint(const Lane &lane) const override {
    const analysis::BankUse &use = m_bank.use();
    lane.levels(m_bank.held().levels(lane.scale), std::max(use.limit, use.peak), use.limit,
                lane.theme.accent);
  }

  [[nodiscard]] Reading readAt(Cycles time) const override {
    return {.status = statusOf(m_bank, time),
            .subject = heading().subject,
            .details = describeHolders(m_schedule, m_bank.use()),
            .alarming = m_bank.held().valueAt(time) > m_bank.use().limit};
  }

private:
  const Schedule &m_schedule;
  const BankRows &m_bank;
};

} // namespace

bool Track::shows(const Selection &selection) const {
  const Selection &own = m_heading.subject;
  if (own.channel)
    return own.channel == selection.channel && !m_heading.detail;
  if (own.lock)
    return own.lock == selection.lock;
  if (own.bank)
    return own.bank == selection.bank;
  return own.tile && own.tile == selection.tile && !selection.bank && !selection.lock;
}

std::unique_ptr<const Track> lockTrack(const Schedule &schedule, const sim::LockTrace &lock) {
  const Cycles used = lock.events.empty() ? Cycles(0) : schedule.trace.timeOf(lock.events.front());
  return std::make_unique<LockTrack>(schedule, lock, schedule.declarationOf(lock.id, used));
}

std::unique_ptr<const Track> queueTrack(const Schedule &schedule, const sim::ChannelTrace &channel,
                                        bool detail) {
  const int peak = schedule.queueOf(channel).peak();
  return std::make_unique<QueueTrack>(
      Track::Heading{
          .tile = channel.id.tile,
          .title = labelOf(channel.id),
          .name = detail ? "queue" : QString("%1/%2").arg(peak).arg(queueDepth),
          .subject = {.location = schedule.locationOf(channel.id), .channel = channel.id},
          .flowIndex = schedule.flowIndexOf(channel.id),
          .detail = detail,
          .alarming = peak > queueDepth},
      schedule, channel);
}

std::unique_ptr<const Track> bankTrack(const Schedule &schedule, const BankRows &bank) {
  const analysis::BankUse &use = bank.use();
  return std::make_unique<BankTrack>(
      Track::Heading{.tile = use.bank.tile,
                     .title = labelOf(use.bank.bank),
                     .name = QString("%1/%2").arg(use.peak).arg(use.limit),
                     .subject = {.location = schedule.locationOf(bank), .bank = use.bank},
                     .alarming = bank.overflows()},
      schedule, bank);
}

Tracks timelineTracks(const Schedule &schedule) {
  Tracks tracks;
  tracks.push_back(firmwareTrack(schedule));
  for (const auto &[id, tile] : schedule.tiles()) {
    for (const ChannelId channel : tile.channels) {
      tracks.push_back(channelTrack(schedule, channel));
      if (const auto *trace = schedule.find(channel); trace && schedule.queueOf(*trace).peak() > 0)
        tracks.push_back(queueTrack(schedule, *trace, true));
    }
    if (!tile.cores.empty())
      tracks.push_back(coreTrack(schedule, tile));
    for (const sim::LockTrace *lock : tile.locks)
      tracks.push_back(lockTrack(schedule, *lock));
  }
  return tracks;
}

} // namespace sluice::widgets

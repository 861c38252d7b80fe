#include "widgets/bds/BankBars.h"

namespace sluice::widgets {
namespace {

/// Adds the parts of `bar` in which `pacer` moves too.
void addPacedBars(std::vector<Bar> &bars, const Bar &bar, const sim::ChannelTrace &pacer,
                  const TimeScale &scale) {
  const TimeRange within{std::max(bar.span.from, scale.range.from),
                         std::min(bar.span.until, scale.range.until)};
  const auto endOf = [&](int i) { return pacer.runs[i].ended; };
  forEachFold(scale, within, int(pacer.runs.size()), endOf, [&](const Fold &fold) {
    const TimeRange part{std::max(bar.span.from, pacer.runs[fold.first].moving),
                         std::min(bar.span.until, fold.span.until)};
    if (part.from < part.until)
      bars.push_back({bar.row, part, bar.channel, bar.location});
  });
}

void addMovingBars(std::vector<Bar> &bars, const Schedule &schedule, const BankRows &bank,
                   const sim::ChannelTrace &channel, const TimeScale &scale) {
  const sim::Trace &trace = schedule.trace;
  // Enough runs to go once round any ring that fits, or nearly does.
  constexpr int mostSamples = 64;
  const Cycles pixel = scale.lengthOf(1);
  std::vector<int> lastBarOfRow(bank.rows().size(), -1);
  const auto endOf = [&](int i) { return channel.runs[i].ended; };
  forEachFold(scale, scale.range, int(channel.runs.size()), endOf, [&](const Fold &fold) {
    const bool sampled = fold.end - fold.first > mostSamples;
    for (int index = std::max(fold.first, fold.end - mostSamples); index < fold.end; ++index) {
      const sim::BdRun &run = channel.runs[index];
      const Cycles stopped =
          run.ended == never ? phasesOf(trace, channel, index).stopped : run.ended;
      const std::optional<int> row = bank.rowOf(trace.versionOf(run).id);
      if (!row || run.moving >= stopped)
        continue;
      const TimeRange span = sampled ? fold.span : TimeRange{run.moving, stopped};
      const auto pacers = fold.dense
                              ? std::span<const sim::ChannelTrace *const>()
                              : schedule.pacersOf(channel, index, phasesOf(trace, channel, index));
      int &last = lastBarOfRow[*row];
      if (!pacers.empty()) {
        addPacedBars(bars, {*row, span, channel.id, trace.locationOf(run)}, *pacers.front(), scale);
      } else if (fold.dense && last >= 0 && span.from - bars[last].span.until <= pixel) {
        bars[last].span.until = span.until;
      } else {
        last = int(bars.size());
        bars.push_back({*row, span, channel.id, trace.locationOf(run)});
      }
    }
  });
}

} // namespace

std::vector<Bar> heldBars(const Schedule &schedule, const BankRows &bank, const TimeScale &scale) {
  std::vector<Bar> bars;
  for (int row = 0; row < std::ssize(bank.rows()); ++row) {
    const BankRows::Row &lifetimes = bank.rows()[row];
    const auto endOf = [&](int i) { return lifetimes[i]->until; };
    forEachFold(scale, scale.range, int(lifetimes.size()), endOf, [&](const Fold &fold) {
      const analysis::BdLifetime &first = *lifetimes[fold.first];
      if (fold.dense && !bars.empty() && bars.back().row == row &&
          bars.back().channel == first.channel)
        bars.back().span.until = fold.span.until;
      else
        bars.push_back({row,
                        {first.from, fold.span.until},
                        first.channel,
                        schedule.locationOf(first.version)});
    });
  }
  return bars;
}

std::vector<Bar> movingBars(const Schedule &schedule, const BankRows &bank,
                            const TimeScale &scale) {
  std::vector<Bar> bars;
  for (const sim::ChannelTrace &channel : schedule.trace.channels) {
    if (bankOf(channel.id) == bank.use().bank)
      addMovingBars(bars, schedule, bank, channel, scale);
  }
  return bars;
}

double RowAxis::overflowHeight() const {
  return rows > 2 * limit ? double(limit) / (rows - limit) : 1;
}

double RowAxis::bottomOf(int row) const {
  return row <= limit ? row : limit + (row - limit) * overflowHeight();
}

std::optional<int> RowAxis::rowAt(double height) const {
  if (height < 0 || height >= top())
    return std::nullopt;
  return std::min(rows - 1,
                  int(height < limit ? height : limit + (height - limit) / overflowHeight()));
}

} // namespace sluice::widgets

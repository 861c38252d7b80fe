#include "widgets/bds/BankBars.h"

namespace sluice::widgets {
namespace {

void addMovingBars(std::vector<Bar> &bars, const sim::Trace &trace, const BankRows &bank,
                   const sim::ChannelTrace &channel, const TimeScale &scale) {
  // Enough runs to go once round any ring that fits, or nearly does.
  constexpr int mostSamples = 64;
  std::vector<int> lastBarOfRow(bank.rows().size(), -1);
  const auto endOf = [&](int i) { return channel.runs[i].ended; };
  forEachFold(scale, scale.range, int(channel.runs.size()), endOf, [&](const Fold &fold) {
    TimeRange span = fold.span;
    if (!fold.dense) {
      const Phases phases = phasesOf(trace, channel, fold.first);
      if (phases.moving == phases.ended)
        return;
      span = {phases.moving, phases.stopped};
    }
    for (int index = std::max(fold.first, fold.end - mostSamples); index < fold.end; ++index) {
      const sim::BdRun &run = channel.runs[index];
      const std::optional<int> row = bank.rowOf(trace.versionOf(run).id);
      if (!row)
        continue;
      int &last = lastBarOfRow[*row];
      if (fold.dense && last >= 0 && bars[last].span.until >= span.from) {
        const bool wentRound = bars[last].span.until == span.until;
        bars[last].span.until = span.until;
        if (wentRound && channel.tasks.size() == 1)
          break;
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
      addMovingBars(bars, schedule.trace, bank, channel, scale);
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

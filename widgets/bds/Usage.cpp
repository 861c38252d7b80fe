#include "widgets/bds/Usage.h"

#include <algorithm>
#include <map>
#include <queue>

namespace sluice::widgets {
namespace {

constexpr int fanOut = 8;

} // namespace

StepSeries::StepSeries(const std::vector<analysis::UseSample> &samples) : m_peaks(1) {
  for (const analysis::UseSample &sample : samples) {
    m_times.push_back(sample.time);
    m_peaks.front().push_back(sample.held);
  }
  while (m_peaks.back().size() > 1) {
    const std::vector<int> &fine = m_peaks.back();
    std::vector<int> coarse((fine.size() + fanOut - 1) / fanOut);
    for (std::size_t i = 0; i < fine.size(); ++i)
      coarse[i / fanOut] = std::max(coarse[i / fanOut], fine[i]);
    m_peaks.push_back(std::move(coarse));
  }
}

int StepSeries::valueAt(Cycles time) const {
  const auto next = std::ranges::upper_bound(m_times, time) - m_times.begin();
  return next > 0 ? m_peaks.front()[next - 1] : 0;
}

std::vector<Level> StepSeries::levels(const TimeScale &scale) const {
  return foldLevels(
      scale, int(m_times.size()), [&](int i) { return m_times[i]; },
      [&](int first, int end) { return peakOf(first, end); });
}

int StepSeries::peakOf(int first, int end) const {
  int peak = 0;
  for (auto values = m_peaks.begin(); first < end; ++values, first /= fanOut, end /= fanOut) {
    while (first < end && first % fanOut != 0)
      peak = std::max(peak, (*values)[first++]);
    while (first < end && end % fanOut != 0)
      peak = std::max(peak, (*values)[--end]);
  }
  return peak;
}

StepSeries queueDepthOf(const sim::ChannelTrace &channel) {
  const auto &tasks = channel.tasks;
  const auto pushTime = [&](std::size_t i) { return i < tasks.size() ? tasks[i].pushed : never; };
  const auto leaveTime = [&](std::size_t i) {
    return i < tasks.size() ? std::min(tasks[i].started, tasks[i].ended) : never;
  };
  std::vector<analysis::UseSample> samples;
  std::size_t pushed = 0;
  std::size_t gone = 0;
  for (Cycles time = pushTime(0); time != never;
       time = std::min(pushTime(pushed), leaveTime(gone))) {
    while (pushTime(pushed) <= time)
      ++pushed;
    while (leaveTime(gone) <= time)
      ++gone;
    const int waiting = int(pushed - gone);
    if (waiting != (samples.empty() ? 0 : samples.back().held))
      samples.push_back({time, waiting});
  }
  return StepSeries(samples);
}

BankRows::BankRows(const analysis::BankUse &use)
    : m_use(&use), m_held(use.samples), m_rows(use.limit) {
  const BdRange ids = idsOf(use.bank);
  std::map<BdId, Cycles> lastUse;
  for (const analysis::BdLifetime &lifetime : use.lifetimes) {
    if (!ids.contains(lifetime.id))
      lastUse[lifetime.id] = std::max(lastUse[lifetime.id], lifetime.until);
  }

  using FreeFrom = std::pair<Cycles, int>;
  std::priority_queue<FreeFrom, std::vector<FreeFrom>, std::greater<>> extraRows;
  const auto extraRowFor = [&](const analysis::BdLifetime &lifetime) {
    int row = int(m_rows.size());
    if (!extraRows.empty() && extraRows.top().first <= lifetime.from &&
        lifetime.from < lifetime.until) {
      row = extraRows.top().second;
      extraRows.pop();
    } else {
      m_rows.emplace_back();
    }
    extraRows.emplace(lastUse[lifetime.id], row);
    return row;
  };

  for (const analysis::BdLifetime &lifetime : use.lifetimes) {
    const int id = raw(lifetime.id);
    if (id >= std::ssize(m_rowOfId))
      m_rowOfId.resize(id + 1, -1);
    if (m_rowOfId[id] < 0)
      m_rowOfId[id] = ids.contains(lifetime.id) ? id - raw(ids.first) : extraRowFor(lifetime);
    m_rows[m_rowOfId[id]].push_back(&lifetime);
  }
}

std::optional<int> BankRows::rowOf(BdId id) const {
  if (raw(id) >= std::ssize(m_rowOfId) || m_rowOfId[raw(id)] < 0)
    return std::nullopt;
  return m_rowOfId[raw(id)];
}

const analysis::BdLifetime *BankRows::lifetimeAt(int row, Cycles time) const {
  const Row &lifetimes = m_rows[row];
  const auto next = std::ranges::upper_bound(lifetimes, time, {}, &analysis::BdLifetime::from);
  if (next == lifetimes.begin() || time > (*std::prev(next))->until)
    return nullptr;
  return *std::prev(next);
}

bool isWorse(const analysis::BankUse &a, const analysis::BankUse &b) {
  const auto badness = [](const analysis::BankUse &use) {
    return std::tuple(std::max(0, use.peak - use.limit), use.bank.tile.kind() == TileKind::Memtile,
                      use.peak);
  };
  return std::pair(badness(b), a.bank) < std::pair(badness(a), b.bank);
}

} // namespace sluice::widgets

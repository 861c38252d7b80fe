#pragma once

#include "engine/analysis/Report.h"
#include "widgets/timeline/TimeScale.h"

#include <vector>

namespace sluice::widgets {

/// A count over time whose peaks survive any zoom: an overflow of one cycle is still drawn.
class StepSeries {
public:
  /// Sorted by time.
  explicit StepSeries(const std::vector<analysis::UseSample> &samples);

  [[nodiscard]] int peak() const { return m_peaks.back().empty() ? 0 : m_peaks.back().front(); }
  [[nodiscard]] int valueAt(Cycles time) const;
  [[nodiscard]] std::vector<Level> levels(const TimeScale &scale) const;

private:
  [[nodiscard]] int peakOf(int first, int end) const;

  std::vector<Cycles> m_times;
  /// The values, then the highest of each few of those, and so on down to one.
  std::vector<std::vector<int>> m_peaks;
};

/// The number of tasks that wait on a channel, not counting the one that runs.
StepSeries queueDepthOf(const sim::ChannelTrace &channel);

/// A bank's lifetimes as rows: one for each of its IDs, and above those as few as will hold the BDs
/// that have none.
class BankRows {
public:
  /// `use` outlives this.
  explicit BankRows(const analysis::BankUse &use);

  using Row = std::vector<const analysis::BdLifetime *>;

  [[nodiscard]] const analysis::BankUse &use() const { return *m_use; }
  [[nodiscard]] const StepSeries &held() const { return m_held; }
  [[nodiscard]] bool overflows() const { return m_use->peak > m_use->limit; }
  /// Each is sorted by time.
  [[nodiscard]] const std::vector<Row> &rows() const { return m_rows; }
  [[nodiscard]] std::optional<int> rowOf(BdId id) const;
  /// Null if the row is free then.
  [[nodiscard]] const analysis::BdLifetime *lifetimeAt(int row, Cycles time) const;

private:
  const analysis::BankUse *m_use;
  StepSeries m_held;
  std::vector<Row> m_rows;
  /// By ID; -1 for one that is not used.
  std::vector<int> m_rowOfId;
};

/// Whether `a` deserves attention before `b`: overflows, then memtiles, each the fullest first.
bool isWorse(const analysis::BankUse &a, const analysis::BankUse &b);

} // namespace sluice::widgets

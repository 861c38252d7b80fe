#pragma once

#include "widgets/state/Schedule.h"

#include <vector>

namespace sluice::widgets {

/// A stretch of one row of a bank in which its ID is held, or its BD moves data.
struct Bar {
  int row;
  TimeRange span;
  ChannelId channel;
  SourceLocation location;
};

/// These two give what is in sight, with neighbours that a pixel could not tell apart as one bar.
std::vector<Bar> heldBars(const Schedule &schedule, const BankRows &bank, const TimeScale &scale);
std::vector<Bar> movingBars(const Schedule &schedule, const BankRows &bank, const TimeScale &scale);

/// Maps rows to a chart's axis, on which a row with an ID is 1 high. However many rows overflow,
/// they take no more room than those with IDs.
struct RowAxis {
  int limit;
  int rows;

  [[nodiscard]] double bottomOf(int row) const;
  [[nodiscard]] double top() const { return bottomOf(rows); }
  [[nodiscard]] std::optional<int> rowAt(double height) const;

private:
  [[nodiscard]] double overflowHeight() const;
};

} // namespace sluice::widgets

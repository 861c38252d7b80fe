#pragma once

#include "widgets/state/Moment.h"

#include <QRect>

#include <algorithm>
#include <cmath>
#include <vector>

class QKeyEvent;
class QWheelEvent;
class QWidget;

namespace sluice::widgets {

/// Maps time to x and back.
struct TimeScale {
  TimeRange range;
  double left = 0;
  double width = 1;
  /// Narrower items are folded.
  double foldPixels = 3;

  /// Times far out of sight end up just out of sight, where painters can cope with them.
  [[nodiscard]] double xOf(Cycles time) const {
    constexpr double overhang = 16;
    const double x = double((time - range.from).count) * width / double(range.length().count);
    return left + std::clamp(x, -overhang, width + overhang);
  }
  [[nodiscard]] Cycles lengthOf(double pixels) const {
    return Cycles(std::llround(pixels * double(range.length().count) / width));
  }
  [[nodiscard]] Cycles timeAt(double x) const { return range.from + lengthOf(x - left); }
  /// Of the part that is in sight.
  [[nodiscard]] double widthOf(TimeRange span) const { return xOf(span.until) - xOf(span.from); }
  /// The least of 1, 2, 5, 10, 20 and so on that is at least `pixels` wide.
  [[nodiscard]] Cycles tickStep(double pixels) const;
};

/// Every view of time leaves the same room on both sides, so that views of one width line up.
TimeScale scaleFor(const QWidget &view, TimeRange range);
/// The least distance between labelled times in such a view.
double tickSpacing(const QWidget &view);

/// Zooms at the pointer, or pans for a sideways turn.
void navigate(ViewState &state, const TimeScale &scale, const QWheelEvent &event);
/// W, S, + and - zoom at the cursor; A, D and the arrows pan; Home and 0 show all. Returns false
/// for any other key.
bool navigate(ViewState &state, const QKeyEvent &event);
/// Makes what `grabbed` showed under the pointer follow it by `pixels`.
void pan(ViewState &state, const TimeScale &grabbed, double pixels);

/// Items [first, end) of a track, and the time from the end of the one before to their own.
struct Fold {
  int first;
  int end;
  TimeRange span;
  /// Too narrow to draw one by one. Otherwise there is exactly one item.
  bool dense;

  bool operator==(const Fold &) const = default;
};

/// firstAfter() within [first, count), searching outwards from `guess`.
template <typename TimeOf>
int firstAfterNear(int first, int count, int guess, const TimeOf &timeOf, Cycles time) {
  int low = std::clamp(guess, first, count);
  int high = low;
  for (int stride = 1; low > first && timeOf(low - 1) > time; stride *= 2) {
    high = low - 1;
    low = std::max(first, low - stride);
  }
  for (int stride = 1; high < count && timeOf(high) <= time; stride *= 2) {
    low = high + 1;
    high = std::min(count, high + stride);
  }
  return low + firstAfter(high - low, [&](int i) { return timeOf(low + i); }, time);
}

/// Visits those of `count` consecutive items that touch `within`. The cost follows the pixels and
/// not the items. Folds end at multiples of their length, so they do not flicker while panning.
template <typename EndOf, typename Visit>
void forEachFold(const TimeScale &scale, TimeRange within, int count, const EndOf &endOf,
                 const Visit &visit) {
  const std::int64_t grain = std::max<std::int64_t>(1, scale.lengthOf(scale.foldPixels).count);
  int item = firstAfter(count, endOf, within.from - Cycles(1));
  Cycles start = item > 0 ? endOf(item - 1) : Cycles(0);
  // Schedules repeat, so one fold's size predicts the next and saves most cache misses.
  int size = 1;
  while (item < count && start <= within.until) {
    Fold fold{item, item + 1, {start, endOf(item)}, false};
    if (fold.span.length().count < grain) {
      const Cycles border((fold.span.until.count + grain - 1) / grain * grain);
      fold.end = firstAfterNear(item + 1, count, item + size, endOf, border);
      fold.span.until = endOf(fold.end - 1);
      fold.dense = true;
      size = fold.end - item;
    }
    visit(fold);
    item = fold.end;
    start = fold.span.until;
  }
}

/// A stretch of a step function.
struct Level {
  TimeRange span;
  /// The highest, if dense.
  int value;
  bool dense;
};

/// The part in sight of a function that is 0 until the first of `count` changes. `peakOf(first,
/// end)` is the highest value after any of those changes.
template <typename TimeOf, typename PeakOf>
std::vector<Level> foldLevels(const TimeScale &scale, int count, const TimeOf &timeOf,
                              const PeakOf &peakOf) {
  std::vector<Level> levels;
  const auto endOf = [&](int i) { return i < count ? timeOf(i) : never; };
  forEachFold(scale, scale.range, count + 1, endOf, [&](const Fold &fold) {
    const int value = fold.end > 1 ? peakOf(std::max(fold.first - 1, 0), fold.end - 1) : 0;
    if (!levels.empty() && levels.back().value == value && levels.back().dense == fold.dense)
      levels.back().span.until = fold.span.until;
    else
      levels.push_back({fold.span, value, fold.dense});
  });
  return levels;
}

} // namespace sluice::widgets

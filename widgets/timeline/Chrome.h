#pragma once

#include "widgets/Theme.h"
#include "widgets/timeline/TimeScale.h"
#include "widgets/timeline/Track.h"

#include <QPainter>

/// What surrounds the tracks of a timeline.
namespace sluice::widgets {

/// Where the rows of a timeline stand. The first `pinned` do not scroll.
struct RowLayout {
  int top = 0;
  int bottom = 0;
  int rowHeight = 1;
  int count = 0;
  int pinned = 0;
  int scroll = 0;

  [[nodiscard]] int scrollingTop() const { return top + pinned * rowHeight; }
  [[nodiscard]] int topOf(int row) const {
    return top + row * rowHeight - (row < pinned ? 0 : scroll);
  }
  [[nodiscard]] int mostScroll() const { return std::max(0, count * rowHeight - (bottom - top)); }
  [[nodiscard]] std::optional<int> rowAt(int y) const;
  /// The scroll nearest to the present one that shows all of `row`.
  [[nodiscard]] int scrollToShow(int row) const;
  /// The same for a row at the edge. One that is further away comes to the middle.
  [[nodiscard]] int scrollToJumpTo(int row) const;
};

enum class Fan : std::uint8_t { None, Folded, Unfolded };

/// The width of the part of a heading that names its tile.
int tileColumnWidth(const QFontMetrics &metrics);

/// A track's title and name, right of the tile column.
void paintHeading(QPainter &painter, const QRect &rect, const Theme &theme,
                  const Track::Heading &heading);
void paintTileName(QPainter &painter, const QRect &rect, const Theme &theme, TileId tile, Fan fan);

/// A rounded label on the ruler, centred on `x` as far as the scale has room.
struct Tag {
  double x;
  QString text;
  QColor fill;
};

/// A line for each multiple of `step`, from `top` down to `bottom`.
void paintGrid(QPainter &painter, int top, int bottom, const Theme &theme, const TimeScale &scale,
               Cycles step);
/// The tags, and the times of those grid lines that no tag touches.
void paintRuler(QPainter &painter, const QRect &rect, const Theme &theme, const TimeScale &scale,
                Cycles step, const std::vector<Tag> &tags);
void paintLegend(QPainter &painter, const QRect &rect, const Theme &theme);

} // namespace sluice::widgets

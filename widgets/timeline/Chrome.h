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
};

enum class Fan : std::uint8_t { None, Folded, Unfolded };

/// The width of the part of a heading that names its tile.
int tileColumnWidth(const QFontMetrics &metrics);

/// A track's title and name, right of the tile column.
void paintHeading(QPainter &painter, const QRect &rect, const Theme &theme,
                  const Track::Heading &heading);
void paintTileName(QPainter &painter, const QRect &rect, const Theme &theme, TileId tile, Fan fan);

/// Labels in `rect`, and grid lines from there down to `bottom`.
void paintRuler(QPainter &painter, const QRect &rect, int bottom, const Theme &theme,
                const TimeScale &scale, Cycles step);
void paintLegend(QPainter &painter, const QRect &rect, const Theme &theme);

/// A rounded label centred on `x`, but kept inside `within`.
void paintTag(QPainter &painter, double x, const QRect &within, const QString &text,
              const QColor &fill, const QColor &colour);

} // namespace sluice::widgets

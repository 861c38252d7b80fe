#pragma once

#include "widgets/Theme.h"
#include "widgets/array/ArrayLayout.h"
#include "widgets/state/Schedule.h"
#include "widgets/timeline/Lane.h"

#include <QPainter>

namespace sluice::widgets {

/// Paints one frame of the array view.
class ArrayPainter {
public:
  /// `state` has a schedule. `labels` serves frame after frame.
  ArrayPainter(QPainter &painter, const Theme &theme, const ViewState &state,
               QHash<QFont, LabelCache> &labels);

  /// `hovered` may be null.
  void paint(const ArrayLayout &layout, const Wire *hovered);
  /// A transfer that is being dragged out of `from`, and the card that it would go to, if any.
  void paintDrag(const ArrayLayout::Card &from, QPointF pointer, const ArrayLayout::Card *to);

private:
  enum class Emphasis : std::uint8_t { Faded, Plain, Strong };

  /// These three use the painter's font.
  [[nodiscard]] double widthOf(const QString &text);
  /// The first of `choices` that fits, or nothing.
  [[nodiscard]] QString fitting(double width, const QStringList &choices);
  /// Centred on the height of `room`.
  void write(double left, const QRectF &room, const QString &text);

  [[nodiscard]] bool isSelected(const Wire &wire) const;
  void paintLine(const ArrayLayout::Line &line, Emphasis emphasis);
  void paintBridge(const ArrayLayout::Bridge &bridge);
  void paintArrowHead(QPointF from, QPointF tip, const QColor &colour, double size);
  void paintEmptyCard(const ArrayLayout::Card &card);
  void paintFrame(const ArrayLayout::Card &card);
  void paintContents(const ArrayLayout::Card &card);
  void paintTitle(const ArrayLayout::Card &card, QRectF room, const QColor &colour);
  void paintGauge(const ArrayLayout::Card &card, const ArrayLayout::Gauge &gauge);
  void paintLight(const ArrayLayout::Card &card, const ArrayLayout::Light &light);
  /// Solid while busy, hollow while stalled and faint while idle.
  void setLightStyle(Activity activity, const QColor &colour);
  void paintWaits(const std::vector<ArrayLayout::Wait> &waits);

  QPainter &m_painter;
  const Theme &m_theme;
  const Schedule &m_schedule;
  const Selection &m_selection;
  QHash<QFont, LabelCache> &m_labels;
  Cycles m_time;
  QFont m_plain;
  QFont m_bold;
  QFont m_small;
  QFont m_smallBold;
};

} // namespace sluice::widgets

#include "widgets/timeline/Lane.h"

namespace sluice::widgets {
namespace {

/// So few that a steady rate gives an even band.
constexpr int shades = 4;
/// The cursor or a grid line hides one pixel.
constexpr int narrowestBlock = 2;

} // namespace

const QStaticText &laidOut(LabelCache &labels, const QString &text, const QFont &font) {
  constexpr int mostLabels = 4096;
  if (labels.size() > mostLabels)
    labels.clear();
  QStaticText &words = labels[text];
  if (words.text().isEmpty()) {
    words.setTextFormat(Qt::PlainText);
    words.setText(text);
    words.prepare({}, font);
  }
  return words;
}

QRect Lane::blockRect(TimeRange span) const {
  const int left = qRound(scale.xOf(span.from));
  const int margin = std::max(3, rect.height() / 7);
  return {left, rect.top() + margin, std::max(1, qRound(scale.xOf(span.until)) - left),
          rect.height() - 2 * margin};
}

void Lane::block(TimeRange span, const QColor &fill, const QColor &outline) const {
  QRect box = blockRect(span);
  box.setWidth(std::max(narrowestBlock, box.width() - 1));
  // Leaving out the corners rounds a box at a fraction of the cost of an antialiased path.
  const QColor &edge = outline.isValid() ? outline : fill;
  if (box.width() < 8) {
    painter.fillRect(box, edge);
  } else {
    painter.fillRect(box.adjusted(1, 0, -1, 0), edge);
    painter.fillRect(QRect(box.left(), box.top() + 1, 1, box.height() - 2), edge);
    painter.fillRect(QRect(box.right(), box.top() + 1, 1, box.height() - 2), edge);
  }
  if (outline.isValid() && box.width() > 2)
    painter.fillRect(box.adjusted(1, 1, -1, -1), fill);
}

void Lane::wait(TimeRange span, Activity activity, const QColor &colour) const {
  const int left = qRound(scale.xOf(span.from));
  const int right = qRound(scale.xOf(span.until)) - 1;
  if (right <= left)
    return;
  const int thickness = activity == Activity::Starts ? 1 : 3;
  const int top = rect.center().y() - thickness / 2;
  if (activity != Activity::WaitsForStream) {
    painter.fillRect(left, top, right - left, thickness, colour);
    return;
  }
  for (int x = left; x < right; x += 2 * thickness)
    painter.fillRect(x, top, std::min(thickness, right - x), thickness, colour);
}

bool Lane::label(TimeRange span, const QString &text, const QColor &colour,
                 const QColor &behind) const {
  const QStaticText &words = laidOut(labels, text, painter.font());
  const QRect room = blockRect(span) & rect;
  QRect box({}, words.size().toSize());
  if (box.width() + (behind.isValid() ? 20 : 5) > room.width())
    return false;
  box.moveCenter(room.center());
  if (behind.isValid())
    painter.fillRect(QRect(box.left() - 4, room.top() + 1, box.width() + 8, room.height() - 2),
                     behind);
  painter.setPen(colour);
  painter.drawStaticText(box.topLeft(), words);
  return true;
}

void Lane::markIfSelected(TimeRange span, SourceLocation location) const {
  if (location != selected || selected.line == 0)
    return;
  const QRect box = blockRect(span);
  painter.fillRect(box.left(), box.bottom() + 2, std::max(2, box.width()), 2, theme.mutedText);
}

void Lane::marker(Cycles time, document::Marker::Kind kind) const {
  const QPointF at(qRound(scale.xOf(time)) + 0.5, rect.center().y() + 1);
  const double size = 5.5;
  const bool reset = kind == document::Marker::Kind::Reset;
  painter.save();
  // One at the edge of the range is still drawn whole.
  if (painter.hasClipping() && scale.range.contains(time))
    painter.setClipRect(painter.clipBoundingRect().adjusted(-size - 1, 0, size + 1, 0));
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(QPen(background, 1.2));
  painter.setBrush(reset ? theme.text : theme.warning);
  // A reset hangs from the top of its row, where it hides less of the runs that it cuts.
  const QPointF top(at.x(), rect.top());
  if (reset)
    painter.drawPolygon(
        QPolygonF({top - QPointF(size, 0), top + QPointF(size, 0), top + QPointF(0, 2 * size)}));
  else
    painter.drawPolygon(QPolygonF({at - QPointF(size, 0), at - QPointF(0, size + 2),
                                   at + QPointF(size, 0), at + QPointF(0, size + 2)}));
  painter.restore();
}

void Lane::levels(const std::vector<Level> &steps, int top, std::optional<int> limit,
                  const QColor &colour) const {
  const int floor = rect.bottom() - 2;
  const auto yOf = [&](int value) {
    return floor - std::clamp(value, 0, top) * (rect.height() - 7) / std::max(1, top);
  };
  std::optional<int> lastY;
  for (const Level &level : steps) {
    const QRect box = blockRect(level.span);
    const int y = yOf(level.value);
    const QColor &stroke = limit && level.value > *limit ? theme.error : colour;
    painter.fillRect(box.left(), y, box.width(), floor - y + 1,
                     theme.pale(stroke, level.dense ? 0.5 : 0.18));
    painter.fillRect(box.left(), y, box.width(), 1, stroke);
    if (lastY)
      painter.fillRect(box.left(), std::min(y, *lastY), 1, std::abs(y - *lastY) + 1, stroke);
    lastY = y;
    if (!level.dense && box.width() >= 40 && floor - y >= painter.fontMetrics().height() - 2) {
      Lane filled = *this;
      filled.rect.setTop(y + 1);
      filled.label(level.span, QString::number(level.value), theme.mutedText);
    }
  }
  if (limit) {
    for (int x = rect.left(); x < rect.right(); x += 7)
      painter.fillRect(x, yOf(*limit), 4, 1, theme.pale(theme.error, 0.7));
  }
}

void DensityBand::add(TimeRange span, const QColor &colour, double share) {
  const int shade = qRound(std::clamp(share, 0.0, 1.0) * shades);
  if (m_span && m_span->until == span.from && m_shade == shade && m_colour == colour) {
    m_span->until = span.until;
    return;
  }
  flush();
  m_span = span;
  m_colour = colour;
  m_shade = shade;
}

void DensityBand::flush() {
  if (!m_span)
    return;
  QRect box = m_lane.blockRect(*m_span);
  box.setWidth(std::max(narrowestBlock, box.width()));
  m_lane.painter.fillRect(box, m_lane.theme.pale(m_colour, 0.35 + 0.65 * m_shade / shades));
}

} // namespace sluice::widgets

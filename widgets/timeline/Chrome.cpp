#include "widgets/timeline/Chrome.h"

#include "widgets/state/Wording.h"
#include "widgets/timeline/Lane.h"

#include <array>

namespace sluice::widgets {
namespace {

constexpr int fanWidth = 16;
constexpr int flush = Qt::AlignVCenter | Qt::TextSingleLine;

Cycles firstTickOf(const TimeScale &scale, Cycles step) {
  return step * ((scale.range.from.count + step.count - 1) / step.count);
}

} // namespace

std::optional<int> RowLayout::rowAt(int y) const {
  if (y < top || y >= bottom)
    return std::nullopt;
  const int row = (y - top + (y < scrollingTop() ? 0 : scroll)) / rowHeight;
  return row < count ? std::optional(row) : std::nullopt;
}

int RowLayout::scrollToShow(int row) const {
  if (row < pinned)
    return scroll;
  const int most = (row - pinned) * rowHeight;
  const int least = (row + 1) * rowHeight - (bottom - top);
  return std::min(most, std::max(scroll, least));
}

int RowLayout::scrollToJumpTo(int row) const {
  if (const int nearest = scrollToShow(row); std::abs(nearest - scroll) <= rowHeight)
    return nearest;
  const int above = (bottom - scrollingTop()) / rowHeight / 2;
  return std::clamp((row - pinned - above) * rowHeight, 0, mostScroll());
}

int tileColumnWidth(const QFontMetrics &metrics) {
  return fanWidth + metrics.horizontalAdvance("Memtile 0,1") + 8;
}

void paintHeading(QPainter &painter, const QRect &rect, const Theme &theme,
                  const Track::Heading &heading) {
  const QFontMetrics metrics = painter.fontMetrics();
  QRect room = rect.adjusted(heading.tile ? tileColumnWidth(metrics) : fanWidth, 0, -4, 0);
  if (heading.flowIndex && !heading.detail)
    painter.fillRect(room.left(), room.center().y() - 5, 3, 12, theme.flow(*heading.flowIndex));
  if (heading.tile && !heading.subject.bank)
    room.adjust(7, 0, 0, 0);

  const int titleWidth = metrics.horizontalAdvance(heading.title) + 6;
  // A figure matters more than its title, and a title more than a name.
  const bool figure = heading.subject.bank || heading.alarming;
  const int nameWidth = figure ? metrics.horizontalAdvance(heading.name) + 4 : 0;
  painter.setPen(heading.detail ? theme.mutedText : theme.text);
  painter.drawText(room, flush,
                   metrics.elidedText(heading.title, Qt::ElideRight, room.width() - nameWidth));
  painter.setPen(heading.alarming ? theme.error : theme.mutedText);
  if (figure) {
    painter.drawText(room, flush | Qt::AlignRight, heading.name);
    return;
  }
  room.adjust(titleWidth, 0, 0, 0);
  painter.drawText(room, flush, metrics.elidedText(heading.name, Qt::ElideMiddle, room.width()));
}

void paintTileName(QPainter &painter, const QRect &rect, const Theme &theme, TileId tile, Fan fan) {
  painter.setPen(theme.text);
  painter.drawText(rect.adjusted(fanWidth, 0, 0, 0), flush, labelOf(tile));
  if (fan == Fan::None)
    return;
  painter.save();
  painter.setRenderHint(QPainter::Antialiasing);
  painter.translate(rect.left() + fanWidth / 2.0, rect.center().y() + 1);
  painter.rotate(fan == Fan::Unfolded ? 90 : 0);
  painter.setPen(QPen(theme.mutedText, 1.3));
  painter.drawPolyline(QPolygonF({{-1.5, -3.5}, {2, 0}, {-1.5, 3.5}}));
  painter.restore();
}

void paintGrid(QPainter &painter, int top, int bottom, const Theme &theme, const TimeScale &scale,
               Cycles step) {
  for (Cycles time = firstTickOf(scale, step); time <= scale.range.until; time += step)
    painter.fillRect(qRound(scale.xOf(time)), top, 1, bottom - top, theme.grid);
}

void paintRuler(QPainter &painter, const QRect &rect, const Theme &theme, const TimeScale &scale,
                Cycles step, const std::vector<Tag> &tags) {
  const QFontMetrics metrics = painter.fontMetrics();
  QRegion taken;
  painter.save();
  painter.setRenderHint(QPainter::Antialiasing);
  for (const Tag &tag : tags) {
    QRectF box(0, 0, metrics.horizontalAdvance(tag.text) + 12, metrics.height() + 3);
    box.moveCenter({tag.x, QRectF(rect).center().y()});
    box.moveLeft(
        std::max(scale.left, std::min(box.left(), scale.left + scale.width - box.width())));
    painter.setPen(Qt::NoPen);
    painter.setBrush(tag.fill);
    painter.drawRoundedRect(box, 4, 4);
    painter.setPen(textOn(tag.fill));
    painter.drawText(box, Qt::AlignCenter, tag.text);
    taken += box.toAlignedRect().adjusted(-3, 0, 3, 0);
  }
  painter.restore();

  painter.setPen(theme.mutedText);
  for (Cycles time = firstTickOf(scale, step); time <= scale.range.until; time += step) {
    const QString label = formatTime(time, step);
    const QRect box(qRound(scale.xOf(time)) + 4, rect.top(), metrics.horizontalAdvance(label),
                    rect.height());
    if (rect.contains(box) && !taken.intersects(box))
      painter.drawText(box, flush | Qt::TextDontClip, label);
  }
}

void paintLegend(QPainter &painter, const QRect &rect, const Theme &theme) {
  const QFontMetrics metrics = painter.fontMetrics();
  const QString note = "Times are estimates";
  painter.setPen(theme.mutedText);
  painter.drawText(rect.adjusted(0, 0, -8, 0), flush | Qt::AlignRight, note);
  const int right = rect.right() - metrics.horizontalAdvance(note) - 16;

  LabelCache labels;
  constexpr int keyWidth = 16;
  const TimeRange all{Cycles(0), Cycles(2)};
  using Kind = document::Marker::Kind;
  using Key = std::function<void(const Lane &)>;
  const std::array<std::pair<const char *, Key>, 6> entries{
      {{"moving", [&](const Lane &lane) { lane.block(all, theme.flow(0)); }},
       {"stalled on lock",
        [&](const Lane &lane) { lane.wait(all, Activity::WaitsForLock, theme.border); }},
       {"on stream",
        [&](const Lane &lane) { lane.wait(all, Activity::WaitsForStream, theme.border); }},
       {"no BD ID",
        [&](const Lane &lane) { lane.block(all, theme.pale(theme.error), theme.error); }},
       {"wait", [&](const Lane &lane) { lane.marker(Cycles(1), Kind::Wait); }},
       {"reset", [&](Lane lane) {
          lane.rect.adjust(0, 3, 0, 0);
          lane.marker(Cycles(1), Kind::Reset);
        }}}};
  int x = rect.left() + fanWidth;
  for (const auto &[text, paintKey] : entries) {
    const int width = keyWidth + 4 + metrics.horizontalAdvance(text);
    if (x + width > right)
      break;
    const QRect key(x, rect.center().y() - 7, keyWidth, 16);
    paintKey({painter, key, {all, double(x), keyWidth}, theme, theme.background, {}, labels});
    painter.drawText(QRect(x, rect.top(), width, rect.height()), flush | Qt::AlignRight, text);
    x += width + 12;
  }
}

} // namespace sluice::widgets

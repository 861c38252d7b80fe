#include "widgets/array/ArrayPainter.h"

#include "widgets/state/Wording.h"

#include <algorithm>
#include <array>

namespace sluice::widgets {
namespace {

constexpr double cornerRadius = 5;

/// A border of one pixel is sharp only halfway between two.
QRectF outlineOf(const QRectF &rect) { return rect.adjusted(0.5, 0.5, -0.5, -0.5); }

} // namespace

ArrayPainter::ArrayPainter(QPainter &painter, const Theme &theme, const ViewState &state,
                           QHash<QFont, LabelCache> &labels)
    : m_painter(painter), m_theme(theme), m_schedule(*state.schedule()),
      m_selection(state.selection()), m_labels(labels), m_time(state.cursor()),
      m_plain(painter.font()), m_bold(m_plain), m_small(m_plain) {
  m_bold.setBold(true);
  m_small.setPixelSize(QFontInfo(m_plain).pixelSize() * 7 / 8);
  m_smallBold = m_small;
  m_smallBold.setBold(true);
  m_painter.setRenderHint(QPainter::Antialiasing);
}

double ArrayPainter::widthOf(const QString &text) {
  return laidOut(m_labels[m_painter.font()], text, m_painter.font()).size().width();
}

QString ArrayPainter::fitting(double width, const QStringList &choices) {
  const auto found = std::ranges::find_if(
      choices, [&](const QString &choice) { return widthOf(choice) <= width; });
  return found != choices.end() ? *found : QString();
}

void ArrayPainter::write(double left, const QRectF &room, const QString &text) {
  const QStaticText &words = laidOut(m_labels[m_painter.font()], text, m_painter.font());
  m_painter.drawStaticText(qRound(left), qRound(room.center().y() - words.size().height() / 2),
                           words);
}

void ArrayPainter::paint(const ArrayLayout &layout, const Wire *hovered) {
  const auto isStrong = [&](const ArrayLayout::Line &line) {
    return line.wire == hovered || isSelected(*line.wire);
  };
  // In a tangle, the flow of interest stands out only if the others step back.
  const bool fades = layout.lines.size() > 8 && std::ranges::any_of(layout.lines, isStrong);
  for (const auto &[tile, card] : layout.cards) {
    if (!card.used)
      paintEmptyCard(card);
  }
  for (const ArrayLayout::Line &line : layout.lines) {
    if (!isStrong(line))
      paintLine(line, fades ? Emphasis::Faded : Emphasis::Plain);
  }
  for (const ArrayLayout::Line &line : layout.lines) {
    if (isStrong(line))
      paintLine(line, Emphasis::Strong);
  }
  for (const auto &[tile, card] : layout.cards) {
    if (card.used)
      paintFrame(card);
  }
  // It shows through the tiles that it crosses.
  m_painter.setOpacity(0.3);
  for (const ArrayLayout::Line &line : layout.lines) {
    if (isStrong(line))
      paintLine(line, Emphasis::Strong);
  }
  m_painter.setOpacity(1);
  for (const auto &[tile, card] : layout.cards) {
    if (card.used)
      paintContents(card);
  }
  for (const ArrayLayout::Bridge &bridge : layout.bridges)
    paintBridge(bridge);
  paintWaits(layout.waits);
}

bool ArrayPainter::isSelected(const Wire &wire) const {
  if (!m_selection.channel)
    return m_selection.location.line > 0 && m_selection.location == wire.flow.location;
  const Endpoint end = endpointOf(*m_selection.channel);
  return m_selection.channel->direction == Direction::MM2S
             ? wire.flow.source == end
             : std::ranges::count(wire.flow.destinations, end) > 0;
}

void ArrayPainter::paintLine(const ArrayLayout::Line &line, Emphasis emphasis) {
  const auto source = channelAt(line.wire->flow.source, Direction::MM2S);
  QColor colour = source ? m_theme.flow(m_schedule.flowIndexOf(*source)) : m_theme.border;
  if (line.unrouted)
    colour = m_theme.error;
  if (emphasis == Emphasis::Faded)
    colour = m_theme.pale(colour, 0.65);
  const bool strong = emphasis == Emphasis::Strong;
  QPen pen(colour, strong ? 3.5 : 2, Qt::SolidLine, Qt::FlatCap, Qt::RoundJoin);
  if (line.unrouted || line.wire->flow.packet)
    pen.setDashPattern({2, 1});

  const double head = strong ? 8 : 6;
  QPolygonF points = line.points;
  QLineF last(points[points.size() - 2], points.back());
  last.setLength(std::max(0.1, last.length() - head + 1));
  points.back() = last.p2();
  m_painter.setPen(pen);
  m_painter.drawPolyline(points);
  paintArrowHead(last.p1(), line.points.back(), colour, head);
}

/// A double line, as a cascade is 16 words wide.
void ArrayPainter::paintBridge(const ArrayLayout::Bridge &bridge) {
  constexpr double head = 8;
  const bool selected =
      bridge.location.line > 0 && bridge.location.line == m_selection.location.line;
  const QColor colour = selected ? m_theme.accent : m_theme.core;
  QLineF shaft = bridge.line;
  shaft.setLength(std::max(0.1, shaft.length() - head + 2));
  for (const auto &[ink, width] : {std::pair(colour, 6), {m_theme.background, 2}}) {
    m_painter.setPen(QPen(ink, width, Qt::SolidLine, Qt::FlatCap));
    m_painter.drawLine(shaft);
  }
  paintArrowHead(bridge.line.p1(), bridge.line.p2(), colour, head);
}

void ArrayPainter::paintArrowHead(QPointF from, QPointF tip, const QColor &colour, double size) {
  const QPointF back = (from - tip) * size / std::max(0.1, QLineF(from, tip).length());
  const QPointF aside = QPointF(-back.y(), back.x()) * 0.62;
  m_painter.setPen(Qt::NoPen);
  m_painter.setBrush(colour);
  m_painter.drawPolygon(QPolygonF({tip, tip + back + aside, tip + back - aside}));
}

void ArrayPainter::paintEmptyCard(const ArrayLayout::Card &card) {
  const bool selected = card.tile == m_selection.tile;
  m_painter.setPen(selected ? m_theme.accent : m_theme.pale(m_theme.text, 0.13));
  m_painter.setBrush(Qt::NoBrush);
  m_painter.drawRoundedRect(outlineOf(card.rect), cornerRadius, cornerRadius);
  const bool narrow = card.rect.width() < 40;
  m_painter.setFont(narrow ? m_small : m_plain);
  QRectF room = card.rect.adjusted(narrow ? 4 : 6, 3, 0, 0);
  room.setHeight(m_painter.fontMetrics().height());
  paintTitle(card, room, m_theme.pale(m_theme.text, 0.4));
}

void ArrayPainter::paintFrame(const ArrayLayout::Card &card) {
  const TileUse &tile = m_schedule.tiles().at(card.tile);
  const bool overflows = std::ranges::any_of(tile.banks, &BankRows::overflows) ||
                         card.memory > resourcesOf(card.tile.kind()).memory;
  const bool selected = card.tile == m_selection.tile;
  const QColor edge = overflows ? m_theme.error : selected ? m_theme.accent : m_theme.border;
  if (selected) {
    m_painter.setPen(QPen(m_theme.pale(m_theme.accent, 0.4), 3));
    m_painter.setBrush(Qt::NoBrush);
    m_painter.drawRoundedRect(card.rect.adjusted(-1, -1, 1, 1), cornerRadius + 1, cornerRadius + 1);
  }
  m_painter.setPen(QPen(edge, overflows ? 1.6 : 1));
  m_painter.setBrush(overflows ? m_theme.pale(m_theme.error, 0.08) : m_theme.surface);
  m_painter.drawRoundedRect(outlineOf(card.rect), cornerRadius, cornerRadius);
}

void ArrayPainter::paintContents(const ArrayLayout::Card &card) {
  const TileUse &tile = m_schedule.tiles().at(card.tile);
  QRectF title = card.title;
  if (!tile.cores.empty()) {
    const sim::CoreTrace &core = m_schedule.coreOf(tile, m_time);
    setLightStyle(coreAt(m_schedule.trace, core, m_time).activity, m_theme.core);
    m_painter.drawEllipse(QPointF(title.right() - 4, title.center().y()), 3, 3);
    title.adjust(0, 0, -8, 0);
  }
  m_painter.setFont(m_bold);
  paintTitle(card, title, m_theme.text);
  m_painter.setFont(m_small);
  for (const ArrayLayout::Gauge &gauge : card.gauges)
    paintGauge(card, gauge);
  for (const ArrayLayout::Light &light : card.lights)
    paintLight(card, light);
}

void ArrayPainter::paintTitle(const ArrayLayout::Card &card, QRectF room, const QColor &colour) {
  const QString full = labelOf(card.tile);
  m_painter.setPen(colour);
  // The kind of tile matters more than the size of the font.
  const std::array fonts{m_painter.font(), m_painter.font().bold() ? m_smallBold : m_small,
                         m_small};
  for (const QStringList &titles : {QStringList{full, QString(full).replace("Memtile", "Mem")},
                                    QStringList{full.section(' ', 1)}}) {
    for (const QFont &font : fonts) {
      m_painter.setFont(font);
      if (const QString title = fitting(room.width() + 1, titles); !title.isEmpty()) {
        write(room.left(), room, title);
        return;
      }
    }
  }
}

void ArrayPainter::paintGauge(const ArrayLayout::Card &card, const ArrayLayout::Gauge &gauge) {
  double now = 0;
  double peak = 0;
  QString name = "memory";
  QString figure;
  if (gauge.bank) {
    constexpr std::array names{"BDs", "even", "odd"};
    const analysis::BankUse &use = gauge.bank->use();
    now = double(gauge.bank->held().valueAt(m_time)) / use.limit;
    peak = double(use.peak) / use.limit;
    name = names[raw(use.bank.bank)];
    figure = QString("%1/%2").arg(use.peak).arg(use.limit);
  } else {
    now = peak = double(card.memory.count) / double(resourcesOf(card.tile.kind()).memory.count);
    figure = QString("%1%").arg(std::ceil(peak * 100));
  }

  // A gauge that is tall enough holds its own text, so it must stay pale unless it is red.
  const bool over = peak > 1;
  const bool lettered = gauge.rect.height() > 8;
  const QColor colour = over ? m_theme.error : gauge.bank ? m_theme.accent : m_theme.neutral;
  const auto fillTo = [&](double share, const QColor &fill) {
    QRectF part = gauge.rect;
    part.setWidth(share > 0 ? std::clamp(part.width() * share, 2.0, part.width()) : 0);
    // On whole pixels, which is far quicker than a smoothed shape.
    m_painter.fillRect(part.toRect(), fill);
  };
  fillTo(1, m_theme.pale(m_theme.text, 0.11));
  fillTo(peak, m_theme.pale(colour, over ? 1 : 0.28));
  if (!over)
    fillTo(now, m_theme.pale(colour, lettered ? 0.45 : 1));
  if (!lettered)
    return;
  const QRectF room = gauge.rect.adjusted(3, 0, -3, 0);
  const double left = room.width() - widthOf(figure);
  m_painter.setPen(over ? textOn(colour) : m_theme.text);
  if (left >= -5)
    write(room.left() + (left < 0 ? left / 2 : left), room, figure);
  write(room.left(), room, fitting(left - 4, {name, name.left(gauge.bank ? 4 : 3)}));
}

void ArrayPainter::setLightStyle(Activity activity, const QColor &colour) {
  const QColor shade =
      activity == Activity::Idle ? m_theme.pale(colour, m_theme.dark ? 0.5 : 0.35) : colour;
  m_painter.setPen(QPen(shade, 1.2, Qt::SolidLine, Qt::FlatCap, Qt::RoundJoin));
  m_painter.setBrush(activity > Activity::Busy ? m_theme.background : shade);
}

void ArrayPainter::paintLight(const ArrayLayout::Card &card, const ArrayLayout::Light &light) {
  const sim::ChannelTrace *trace = m_schedule.find(light.channel);
  const bool named = light.rect.width() > 2 * light.rect.height();
  if (light.channel == m_selection.channel)
    m_painter.fillRect(light.rect.adjusted(-2, named ? 0 : -2, named ? 2 : -1, named ? 0 : 2),
                       m_theme.pale(m_theme.accent, 0.22));
  setLightStyle(trace ? m_schedule.momentOf(*trace, m_time).activity : Activity::Idle,
                m_theme.flow(m_schedule.flowIndexOf(light.channel)));
  // It points down into memory or up out of it.
  const double half = std::min(4.0, light.rect.width() / 2 - 0.5);
  const double rise = light.channel.direction == Direction::MM2S ? -3.5 : 3.5;
  const QPointF middle(light.rect.left() + half + 0.5, light.rect.center().y());
  m_painter.drawPolygon(QPolygonF(
      {middle + QPointF(0, rise), middle + QPointF(-half, -rise), middle + QPointF(half, -rise)}));
  if (!named)
    return;
  QRectF room = light.rect.adjusted(13, 0, 0, 0);
  const QString label = labelOf(light.channel);
  QString name = m_schedule.nameOf(light.channel);
  // The owner says more than the channel's number.
  const bool ownsRow = light.rect.width() > card.rect.width() / 2;
  if (name.isEmpty() || (ownsRow && widthOf(label) + 5 + widthOf(name) <= room.width())) {
    m_painter.setPen(m_theme.text);
    write(room.left(), room, label);
    room.adjust(widthOf(label) + 5, 0, 0, 0);
  } else if (widthOf(name) > room.width()) {
    name = m_painter.fontMetrics().elidedText(name, Qt::ElideMiddle, int(room.width()));
  }
  m_painter.setPen(m_theme.mutedText);
  write(room.left(), room, name);
}

void ArrayPainter::paintWaits(const std::vector<ArrayLayout::Wait> &waits) {
  for (const ArrayLayout::Wait &wait : waits) {
    if (wait.arrow.isEmpty())
      continue;
    m_painter.strokePath(wait.arrow, QPen(m_theme.background, 5));
    m_painter.strokePath(wait.arrow, QPen(m_theme.error, 2.4, Qt::SolidLine, Qt::FlatCap));
    const QPointF end = wait.arrow.pointAtPercent(1);
    const QPointF way = end - wait.arrow.pointAtPercent(0.9);
    paintArrowHead(end - way, end + way * 5 / std::hypot(way.x(), way.y()), m_theme.error, 9);
  }
  m_painter.setFont(m_bold);
  constexpr double radius = ArrayLayout::badgeRadius;
  for (const ArrayLayout::Wait &wait : waits) {
    const QRectF badge(wait.badge - QPointF(radius, radius), QSizeF(2 * radius, 2 * radius));
    m_painter.setPen(QPen(m_theme.background, 1.5));
    m_painter.setBrush(m_theme.error);
    m_painter.drawEllipse(badge);
    m_painter.setPen(textOn(m_theme.error));
    m_painter.drawText(badge, Qt::AlignCenter, QString::number(&wait - waits.data() + 1));
  }
}

void ArrayPainter::paintDrag(const ArrayLayout::Card &from, QPointF pointer,
                             const ArrayLayout::Card *to) {
  m_painter.setPen(QPen(m_theme.accent, 2));
  m_painter.setBrush(Qt::NoBrush);
  for (const ArrayLayout::Card *card : {&from, to}) {
    if (card)
      m_painter.drawRoundedRect(card->rect, cornerRadius, cornerRadius);
  }
  m_painter.setPen(QPen(m_theme.accent, 2, Qt::DashLine));
  m_painter.drawLine(from.rect.center(), pointer);
  paintArrowHead(from.rect.center(), pointer, m_theme.accent, 10);
}

} // namespace sluice::widgets

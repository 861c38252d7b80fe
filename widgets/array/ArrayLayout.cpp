#include "widgets/array/ArrayLayout.h"

#include "widgets/state/Schedule.h"

#include <algorithm>
#include <numeric>
#include <set>

namespace sluice::widgets {
namespace {

using Card = ArrayLayout::Card;

/// Beside a column or row that is not used, and that few flows cross.
constexpr double narrowGap = 5;

/// How near the pointer must be to a line, in pixels.
constexpr double reach = 5;

bool isVertical(Bundle side) { return side == Bundle::North || side == Bundle::South; }

/// The lanes in use between neighbours. Each keeps its place along a whole column or row, so that
/// a flow that keeps its lane is a straight line.
class Lanes {
public:
  /// The hop leaves for a neighbour.
  void add(const Hop &hop) { m_used[axisOf(hop)].insert(keyOf(hop)); }

  /// Where the hop leaves `card`.
  [[nodiscard]] QPointF exitOf(const Hop &hop, const QRectF &card) const {
    const std::set<Key> &used = m_used.at(axisOf(hop));
    const auto rank = double(std::distance(used.begin(), used.find(keyOf(hop))));
    const auto count = double(used.size());
    const bool vertical = isVertical(hop.out.bundle);
    const double pitch = std::min(18.0, ((vertical ? card.width() : card.height()) - 6) / count);
    const double offset = (rank - (count - 1) / 2) * pitch;
    if (vertical)
      return {std::round(card.center().x() + offset),
              hop.out.bundle == Bundle::North ? card.top() : card.bottom()};
    return {hop.out.bundle == Bundle::West ? card.left() : card.right(),
            std::round(card.center().y() + offset)};
  }

private:
  using Key = std::pair<bool, int>;

  static Key keyOf(const Hop &hop) {
    return {hop.out.bundle == Bundle::South || hop.out.bundle == Bundle::West, hop.out.lane};
  }
  static std::pair<bool, int> axisOf(const Hop &hop) {
    const bool vertical = isVertical(hop.out.bundle);
    return {vertical, vertical ? hop.tile.column : hop.tile.row};
  }

  std::map<std::pair<bool, int>, std::set<Key>> m_used;
};

/// Where a line that left its neighbour at `exit`, by `side`, reaches `card`.
QPointF entryOf(QPointF exit, Bundle side, const QRectF &card) {
  if (isVertical(side))
    return {exit.x(), side == Bundle::North ? card.bottom() : card.top()};
  return {side == Bundle::East ? card.left() : card.right(), exit.y()};
}

/// Continues a line that has entered `card` to `exit`, with right angles.
void cross(QPolygonF &line, const QRectF &card, bool cameVertically, bool leavesVertically,
           QPointF exit) {
  const QPointF entry = line.back();
  if (cameVertically != leavesVertically)
    line << (cameVertically ? QPointF(entry.x(), exit.y()) : QPointF(exit.x(), entry.y()));
  else if (cameVertically && entry.x() != exit.x())
    line << QPointF(entry.x(), card.center().y()) << QPointF(exit.x(), card.center().y());
  else if (!cameVertically && entry.y() != exit.y())
    line << QPointF(card.center().x(), entry.y()) << QPointF(card.center().x(), exit.y());
}

QPolygonF loopOn(const QRectF &card) {
  const double y = card.center().y();
  return QPolygonF({{card.right(), y - 7},
                    {card.right() + 7, y - 7},
                    {card.right() + 7, y + 7},
                    {card.right(), y + 7}});
}

/// Where the line from the middle of `card` to `towards` leaves it.
QPointF borderOf(const QRectF &card, QPointF towards) {
  const QPointF way = towards - card.center();
  const double halfWidths =
      std::max(std::abs(way.x()) / (card.width() / 2), std::abs(way.y()) / (card.height() / 2));
  return card.center() + way / std::max(halfWidths, 1.0);
}

QPointF keptIn(const QRectF &rect, QPointF point) {
  return {std::max(rect.left(), std::min(point.x(), rect.right())),
          std::max(rect.top(), std::min(point.y(), rect.bottom()))};
}

/// Keeps to its own left, so that the answer to a wait does not cover it.
QPainterPath arrowBetween(const QRectF &from, const QRectF &to, int earlierArrows,
                          const QRectF &inSight) {
  const QLineF across = QLineF(from.center(), to.center()).normalVector().unitVector();
  const QPointF left(across.dx(), across.dy());
  const auto sideOf = [&](const QRectF &card) {
    return borderOf(card.adjusted(-2, -2, 2, 2), card.center() + left * 1000);
  };
  const QPointF start = sideOf(from);
  const QPointF end = sideOf(to);
  QPainterPath arrow(start);
  arrow.quadTo(keptIn(inSight, (start + end) / 2 + left * (22 + 14 * earlierArrows)), end);
  return arrow;
}

/// Out of the top of a card and back into it, from the right end on.
QPainterPath loopOver(const QRectF &card, int earlierLoops) {
  constexpr double width = 24;
  const double right =
      std::max(card.left() + width, card.right() - 6 - earlierLoops * (width + 12));
  const double y = card.top() + 3;
  QPainterPath loop({right, y});
  loop.cubicTo({right + 6, y - 26}, {right - width - 6, y - 26}, {right - width, y - 2});
  return loop;
}

/// Lays out what fits, most important first: BD gauges, title, memory, lights, channel names.
void fill(Card &card, const TileUse &tile, double lineHeight) {
  const double padding = card.rect.width() > 70 && card.rect.height() > 60 ? 6 : 3;
  QRectF room = card.rect.adjusted(padding, padding - 2, -padding, -padding);
  const auto take = [&](double height, double gap) {
    const QRectF taken(room.left(), room.top() + gap, room.width(), height);
    room.setTop(taken.bottom());
    return taken;
  };
  card.title = take(lineHeight, 0);

  const double tall = lineHeight - 2;
  const auto columnOf = [](QRectF row, int column, int columns) {
    constexpr double gap = 3;
    row.setWidth(std::floor((row.width() + gap) / columns) - gap);
    return row.translated(column * (row.width() + gap), 0);
  };
  // Gauges stand side by side if only that leaves them tall enough for their figures.
  const int banks = int(tile.banks.size());
  const bool abreast = room.height() < banks * (tall + 2) && room.height() >= tall + 2 &&
                       room.width() >= banks * 2.8 * lineHeight;
  const double gaugeHeight = abreast || room.height() >= banks * (tall + 2) ? tall : 4;
  const QRectF shared = abreast ? take(tall, 2) : QRectF();
  for (const BankRows *bank : tile.banks)
    card.gauges.push_back(
        {abreast ? columnOf(shared, int(card.gauges.size()), banks) : take(gaugeHeight, 2), bank});

  constexpr double lightHeight = 9;
  const auto channels = double(tile.channels.size());
  const double rowsForNames =
      std::floor((room.height() - (card.memory.count ? tall + 4 : 2)) / tall);
  const int nameColumns = rowsForNames >= 1 ? int(std::ceil(channels / rowsForNames)) : 0;
  const bool named = nameColumns > 0 && room.width() >= nameColumns * 4.5 * lineHeight;
  const double forLights = named ? std::ceil(channels / nameColumns) * tall + 2 : lightHeight + 3;
  if (card.memory.count > 0 && room.height() >= 5)
    card.gauges.push_back({take(room.height() >= tall + 2 + forLights ? tall : 3, 2), nullptr});

  if (named) {
    take(0, 2);
    QRectF row;
    for (const ChannelId channel : tile.channels) {
      const int column = int(card.lights.size()) % nameColumns;
      row = column == 0 ? take(tall, 0) : row;
      card.lights.push_back({columnOf(row, column, nameColumns), channel});
    }
    return;
  }
  constexpr double widestPitch = lightHeight + 3;
  QRectF strip(room.left(), room.bottom() - lightHeight, room.width(), lightHeight);
  if (room.height() < lightHeight + 1) {
    // A low card may still be wide enough to have them beside its title, and the core's light.
    const double titleWidth = card.title.width() - (channels + 1) * widestPitch;
    if (titleWidth < 4 * lineHeight)
      return;
    strip.moveTopLeft(
        {card.title.left() + titleWidth + widestPitch, card.title.center().y() - lightHeight / 2});
    card.title.setWidth(titleWidth + widestPitch - 2);
  }
  const double pitch = std::min(widestPitch, strip.width() / std::max(1.0, channels));
  for (const ChannelId channel : tile.channels)
    card.lights.push_back(
        {QRectF(strip.left() + pitch * double(card.lights.size()), strip.top(), pitch, lightHeight),
         channel});
}

template <typename Part>
const Part *partAt(const std::vector<Part> &parts, QPointF point) {
  const auto found = std::ranges::find_if(
      parts, [&](const Part &part) { return part.rect.adjusted(0, -1, 0, 1).contains(point); });
  return found != parts.end() ? &*found : nullptr;
}

} // namespace

std::vector<Band> shareOut(double length, const std::vector<bool> &used, double gap, double least,
                           double most) {
  std::vector<double> gaps(used.size());
  for (std::size_t i = 0; i + 1 < used.size(); ++i)
    gaps[i] = used[i] && used[i + 1] ? gap : std::min(gap, narrowGap);
  const auto count = double(used.size());
  const auto usedCount = double(std::ranges::count(used, true));
  const double room = std::max(count, length - std::accumulate(gaps.begin(), gaps.end(), 0.0));
  const double even = std::min(most, room / count);
  const double large =
      usedCount > 0 ? std::clamp((room - least * (count - usedCount)) / usedCount, even, most)
                    : even;
  const double small =
      usedCount < count ? std::min(even, (room - large * usedCount) / (count - usedCount)) : 0;

  std::vector<Band> bands;
  double start = (room - large * usedCount - small * (count - usedCount)) / 2;
  for (std::size_t i = 0; i < used.size(); ++i) {
    const double size = used[i] ? large : small;
    bands.push_back({std::round(start), std::floor(size)});
    start += size + gaps[i];
  }
  return bands;
}

double distanceTo(const QPolygonF &line, QPointF point) {
  double least = std::numeric_limits<double>::infinity();
  for (int i = 1; i < line.size(); ++i) {
    const QPointF along = line[i] - line[i - 1];
    const double share = QPointF::dotProduct(point - line[i - 1], along) /
                         std::max(1e-9, QPointF::dotProduct(along, along));
    least =
        std::min(least, QLineF(point, line[i - 1] + along * std::clamp(share, 0.0, 1.0)).length());
  }
  return least;
}

ArrayLayout::ArrayLayout(const Schedule &schedule, ConfigurationIndex shown, QSizeF size,
                         const QFontMetricsF &metrics)
    : configuration(shown) {
  placeCards(schedule, size, std::ceil(metrics.height()));
  placeLines(schedule.wires(shown));
  placeBridges(schedule);
  placeWaits(schedule.report.waitChain, size);
}

void ArrayLayout::placeCards(const Schedule &schedule, QSizeF size, double lineHeight) {
  const Device device = schedule.program.device;
  std::vector<bool> usedColumns(device.columns);
  // From the top.
  std::vector<bool> usedRows(rowCount);
  for (const auto &[tile, use] : schedule.tiles()) {
    if (device.contains(tile))
      usedColumns[tile.column] = usedRows[rowCount - 1 - tile.row] = true;
  }
  constexpr double margin = 8;
  const double width = size.width() - 2 * margin;
  const double height = size.height() - 2 * margin;
  const auto gapFor = [](double length, const std::vector<bool> &used) {
    const auto count = std::max<std::ptrdiff_t>(1, std::ranges::count(used, true));
    return std::clamp(length / double(count) / 5.5, 9.0, 30.0);
  };
  std::size_t mostLines = 1;
  for (const auto &[tile, use] : schedule.tiles())
    mostLines = std::max(mostLines, 2 + use.banks.size() + use.channels.size());
  const std::vector<Band> columns =
      shareOut(width, usedColumns, gapFor(width, usedColumns), 1.8 * lineHeight, 15 * lineHeight);
  const std::vector<Band> rows =
      shareOut(height, usedRows, gapFor(height, usedRows), 1.35 * lineHeight,
               double(std::max<std::size_t>(4, mostLines)) * lineHeight + 16);

  for (int column = 0; column < device.columns; ++column) {
    for (int row = 0; row < rowCount; ++row) {
      const Band x = columns[column];
      const Band y = rows[rowCount - 1 - row];
      const QRectF rect(margin + x.start, margin + y.start, x.length, y.length);
      cards[{column, row}] = {.tile = {column, row}, .rect = rect, .title = rect};
    }
  }
  for (const Buffer &buffer : schedule.configuration(configuration).buffers) {
    if (device.contains(buffer.tile) && buffer.tile.kind() != TileKind::Shim)
      cards[buffer.tile].memory += buffer.size;
  }
  for (const auto &[tile, use] : schedule.tiles()) {
    if (device.contains(tile)) {
      cards[tile].used = true;
      fill(cards[tile], use, lineHeight);
    }
  }
}

void ArrayLayout::placeLines(const std::vector<Wire> &wires) {
  Lanes lanes;
  for (const Wire &wire : wires) {
    for (const Branch &branch : wire.route.branches) {
      for (std::size_t hop = 0; hop + 1 < branch.hops.size(); ++hop)
        lanes.add(branch.hops[hop]);
    }
  }
  const auto isDrawn = [&](TileId tile) { return cards.contains(tile); };
  for (const Wire &wire : wires) {
    if (!isDrawn(wire.flow.source.tile))
      continue;
    const QRectF &source = cards[wire.flow.source.tile].rect;
    for (const Branch &branch : wire.route.branches) {
      const std::vector<Hop> &hops = branch.hops;
      if (!std::ranges::all_of(hops, isDrawn, &Hop::tile))
        continue;
      QPolygonF points;
      for (std::size_t i = 0; i + 1 < hops.size(); ++i) {
        const QRectF &card = cards[hops[i].tile].rect;
        const Bundle side = hops[i].out.bundle;
        const QPointF exit = lanes.exitOf(hops[i], card);
        if (i > 0)
          cross(points, card, isVertical(hops[i - 1].out.bundle), isVertical(side), exit);
        points << exit << entryOf(exit, side, cards[hops[i + 1].tile].rect);
      }
      // A route within one tile that does not join its DMAs, such as its tokens', is not news.
      if (!points.isEmpty() || wire.flow.source.port.bundle == Bundle::Dma)
        lines.push_back({&wire, points.isEmpty() ? loopOn(source) : points, false});
    }
    for (const Endpoint destination : wire.flow.destinations) {
      if (!isDrawn(destination.tile) || destination.tile == wire.flow.source.tile ||
          std::ranges::count(wire.route.branches, destination.tile,
                             [](const Branch &branch) { return branch.destination.tile; }) > 0)
        continue;
      const QRectF &target = cards[destination.tile].rect;
      lines.push_back(
          {&wire, QPolygonF({borderOf(source, target.center()), borderOf(target, source.center())}),
           true});
    }
  }
}

void ArrayLayout::placeBridges(const Schedule &schedule) {
  // Near a corner, since the lanes take the middle of each side.
  constexpr double inset = 7;
  for (const Cascade cascade : schedule.configuration(configuration).cascades) {
    if (!cards.contains(cascade.from) || !cards.contains(cascade.to))
      continue;
    const QRectF &from = cards[cascade.from].rect;
    const QRectF &to = cards[cascade.to].rect;
    const QLineF line =
        cascade.from.row == cascade.to.row
            ? QLineF(from.right(), from.bottom() - inset, to.left(), from.bottom() - inset)
            : QLineF(from.right() - inset, from.bottom(), from.right() - inset, to.top());
    bridges.push_back({cascade, schedule.locationOf(cascade, configuration), line});
  }
}

void ArrayLayout::placeWaits(const std::vector<analysis::WaitEdge> &chain, QSizeF size) {
  const QRectF inSight =
      QRectF({}, size).adjusted(badgeRadius, badgeRadius, -badgeRadius, -badgeRadius);
  std::map<std::pair<TileId, TileId>, int> earlier;
  for (const analysis::WaitEdge &edge : chain) {
    if (!cards.contains(edge.waiter))
      continue;
    const TileId supplier =
        edge.supplier && cards.contains(*edge.supplier) ? *edge.supplier : edge.waiter;
    const int repeat = earlier[{edge.waiter, supplier}]++;
    const QRectF &from = cards[edge.waiter].rect;
    Wait wait{.edge = &edge};
    if (!edge.supplier) {
      wait.badge = from.topRight() + QPointF(-4, 3);
    } else if (supplier == edge.waiter) {
      wait.arrow = loopOver(from, repeat);
      wait.badge = wait.arrow.pointAtPercent(0.38);
    } else {
      wait.arrow = arrowBetween(from, cards[supplier].rect, repeat, inSight);
      wait.badge = wait.arrow.pointAtPercent(0.4);
    }
    // A badge that would hide another steps aside.
    const auto hides = [&](const Wait &other) {
      return QLineF(other.badge, wait.badge).length() < 2 * badgeRadius;
    };
    wait.badge = keptIn(inSight, wait.badge);
    const double inwards = wait.badge.x() < inSight.center().x() ? 3 : -3;
    while (std::ranges::any_of(waits, hides))
      wait.badge.rx() += inwards;
    waits.push_back(wait);
  }
}

const Card *ArrayLayout::cardAt(QPointF point) const {
  const auto found = std::ranges::find_if(
      cards, [&](const auto &entry) { return entry.second.rect.contains(point); });
  return found != cards.end() ? &found->second : nullptr;
}

const ArrayLayout::Gauge *ArrayLayout::gaugeAt(QPointF point) const {
  const Card *card = cardAt(point);
  return card ? partAt(card->gauges, point) : nullptr;
}

const ArrayLayout::Light *ArrayLayout::lightAt(QPointF point) const {
  const Card *card = cardAt(point);
  return card ? partAt(card->lights, point) : nullptr;
}

const ArrayLayout::Line *ArrayLayout::lineAt(QPointF point) const {
  const auto distance = [&](const Line &line) { return distanceTo(line.points, point); };
  const Card *card = cardAt(point);
  const auto nearest = std::ranges::min_element(lines, {}, distance);
  if ((card && card->used) || nearest == lines.end() || distance(*nearest) > reach)
    return nullptr;
  return &*nearest;
}

const ArrayLayout::Bridge *ArrayLayout::bridgeAt(QPointF point) const {
  const auto found = std::ranges::find_if(bridges, [&](const Bridge &bridge) {
    return distanceTo(QPolygonF({bridge.line.p1(), bridge.line.p2()}), point) <= reach;
  });
  return found != bridges.end() ? &*found : nullptr;
}

const ArrayLayout::Wait *ArrayLayout::waitAt(QPointF point) const {
  const auto found = std::ranges::find_if(
      waits, [&](const Wait &wait) { return QLineF(wait.badge, point).length() <= badgeRadius; });
  return found != waits.end() ? &*found : nullptr;
}

} // namespace sluice::widgets

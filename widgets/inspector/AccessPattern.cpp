#include "widgets/inspector/AccessPattern.h"

#include "widgets/Theme.h"

#include <llvm/Support/MathExtras.h>

#include <QHelpEvent>
#include <QPainter>
#include <QToolTip>

#include <array>
#include <bit>
#include <cmath>
#include <ranges>

namespace sluice::widgets {
namespace {

using document::Axis;
using document::Transfer;

constexpr std::int64_t mostColumns = 128;
constexpr std::int64_t mostRows = 96;
/// A longer transfer is sampled.
constexpr std::int64_t mostVisits = 1 << 17;
/// Counts saturate here, far above any memory, so that whatever the user types cannot overflow.
constexpr std::uint64_t ceiling = std::uint64_t{1} << 50;

std::int64_t product(std::int64_t a, std::int64_t b) {
  const auto count = [](std::int64_t value) {
    return std::uint64_t(std::max<std::int64_t>(value, 0));
  };
  return std::int64_t(std::min(llvm::SaturatingMultiply(count(a), count(b)), ceiling));
}

std::int64_t quotientUp(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }

/// Of the buffer. A raw BD has none, so the stretch that it reaches stands in, in whole strides.
std::int64_t elementsOf(const Transfer &transfer) {
  std::int64_t elements = transfer.layout.shape.empty() ? 0 : 1;
  for (const std::int64_t extent : transfer.layout.shape)
    elements = product(elements, extent);
  if (transfer.kind != Transfer::Kind::Raw)
    return elements;
  std::int64_t reach = transfer.axes.empty() ? transfer.length->value : 1;
  std::int64_t widest = 1;
  for (const Axis &axis : transfer.axes) {
    reach += product(axis.size.value - 1, axis.stride.value);
    widest = std::max(widest, axis.stride.value);
  }
  return quotientUp(reach, widest) * widest;
}

/// A flat buffer has no rows of its own: take the innermost stride that gives a handy shape, or
/// else make it about square.
std::int64_t rowLengthOf(const Transfer &transfer, std::int64_t elements) {
  if (transfer.layout.shape.size() > 1)
    return transfer.layout.shape.back();
  const auto square = std::int64_t(std::bit_ceil(std::uint64_t(std::ceil(std::sqrt(elements)))));
  for (const Axis &axis : std::views::reverse(transfer.axes)) {
    const std::int64_t stride = axis.stride.value;
    if (axis.size.value > 1 && stride > 1 && elements % stride == 0 && stride * 8 >= square &&
        stride <= square * 8)
      return stride;
  }
  return std::min(square, elements);
}

/// A pixel for each cell.
QImage coloursOf(const AccessMap &map, const Theme &theme, const QColor &flow) {
  std::array<QRgb, 64> shades{};
  for (std::size_t shade = 0; shade < shades.size(); ++shade)
    shades[shade] = theme.pale(flow, 0.22 + 0.78 * double(shade + 1) / shades.size()).rgb();
  const QRgb unvisited = theme.pale(theme.text, 0.06).rgb();
  QImage colours(map.columns, map.rows, QImage::Format_RGB32);
  colours.fill(theme.background);
  for (int index = 0; index < std::ssize(map.order); ++index) {
    const QPoint at(index % map.columns, index / map.columns);
    if (at.y() * map.cellHeight * map.rowLength + at.x() * map.cellWidth >= map.elements)
      break;
    const std::int64_t visit = map.order[index];
    colours.setPixel(
        at, visit == AccessMap::unvisited ? unvisited : shades[visit * shades.size() / map.visits]);
  }
  return colours;
}

} // namespace

AccessMap::AccessMap(const Transfer &transfer)
    : elements(elementsOf(transfer)), startsAtOffset(transfer.kind == Transfer::Kind::Raw) {
  if (elements == 0)
    return;
  rowLength = rowLengthOf(transfer, elements);
  const std::int64_t rowCount = quotientUp(elements, rowLength);
  cellWidth = quotientUp(rowLength, mostColumns);
  cellHeight = quotientUp(rowCount, mostRows);
  columns = int(quotientUp(rowLength, cellWidth));
  rows = int(quotientUp(rowCount, cellHeight));
  order.assign(std::size_t(columns) * rows, unvisited);

  std::vector<Axis> axes = transfer.axes;
  if (axes.empty())
    axes.push_back({{transfer.length ? transfer.length->value : elements}, {1}});
  visits = 1;
  for (const Axis &axis : axes)
    visits = product(visits, axis.size.value);
  const auto elementAt = [&](std::int64_t visit) {
    std::int64_t element = transfer.offset && !startsAtOffset ? transfer.offset->value : 0;
    for (const Axis &axis : std::views::reverse(axes)) {
      element += product(visit % axis.size.value, axis.stride.value);
      visit /= axis.size.value;
    }
    return element;
  };
  leavesBuffer = visits > 0 && (elementAt(0) < 0 || elementAt(visits - 1) >= elements);

  // An odd step does not keep missing the same columns of a pattern of powers of two.
  const std::int64_t step = quotientUp(visits, mostVisits) | 1;
  for (std::int64_t visit = 0; visit < visits; visit += step) {
    const std::int64_t element = elementAt(visit);
    if (element < 0 || element >= elements)
      continue;
    std::int64_t &cell =
        order[element / rowLength / cellHeight * columns + element % rowLength / cellWidth];
    if (cell == unvisited)
      cell = visit;
  }
}

AccessPatternView::AccessPatternView(QWidget *parent) : QWidget(parent) {
  setMinimumHeight(60);
  setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
}

void AccessPatternView::setMap(AccessMap map, int flowIndex) {
  m_map = std::move(map);
  m_flowIndex = flowIndex;
  update();
}

QSizeF AccessPatternView::cellSize() const {
  constexpr double largest = 36;
  const auto snapped = [](double length) { return length >= 4 ? std::floor(length) : length; };
  const double across = snapped(std::min(largest, 1.0 * width() / m_map.columns));
  // A few rows of narrow cells are stretched, so that they can be told apart.
  const double wanted = std::max(across, std::clamp(160.0 / m_map.rows, 4.0, 16.0));
  const double down = snapped(std::min(wanted, 1.0 * height() / m_map.rows));
  return {across, down};
}

bool AccessPatternView::event(QEvent *event) {
  if (event->type() != QEvent::ToolTip || m_map.order.empty())
    return QWidget::event(event);
  const auto *help = static_cast<QHelpEvent *>(event);
  const int column = int(help->x() / cellSize().width());
  const int row = int(help->y() / cellSize().height());
  QString text;
  if (column < m_map.columns && row < m_map.rows) {
    const std::int64_t visit = m_map.order[row * m_map.columns + column];
    text =
        (m_map.cellWidth * m_map.cellHeight == 1 ? tr("Element %1: %2") : tr("From element %1: %2"))
            .arg(row * m_map.cellHeight * m_map.rowLength + column * m_map.cellWidth)
            .arg(visit == AccessMap::unvisited ? tr("not visited")
                                               : tr("position %1 in the stream").arg(visit));
  }
  QToolTip::showText(help->globalPos(), text, this);
  return true;
}

void AccessPatternView::paintEvent(QPaintEvent * /*event*/) {
  if (m_map.order.empty())
    return;
  const Theme theme(palette());
  const QImage colours = coloursOf(m_map, theme, theme.flow(m_flowIndex));
  const QSizeF cell = cellSize();
  const QRectF whole(0, 0, cell.width() * m_map.columns, cell.height() * m_map.rows);
  QPainter painter(this);
  painter.drawImage(whole, colours);
  if (std::min(cell.width(), cell.height()) < 6)
    return;
  for (int column = 1; column <= m_map.columns; ++column)
    painter.fillRect(QRectF(column * cell.width() - 1, 0, 1, whole.height()), theme.background);
  for (int row = 1; row <= m_map.rows; ++row)
    painter.fillRect(QRectF(0, row * cell.height() - 1, whole.width(), 1), theme.background);

  QFont small = font();
  small.setPointSizeF(small.pointSizeF() * 0.72);
  painter.setFont(small);
  const QSize widest = painter.fontMetrics().size(0, QString::number(m_map.visits - 1));
  if (widest.width() + 3 > cell.width() || widest.height() > cell.height() + 1 ||
      m_map.cellWidth * m_map.cellHeight > 1)
    return;
  for (int index = 0; index < std::ssize(m_map.order); ++index) {
    const QPoint at(index % m_map.columns, index / m_map.columns);
    if (m_map.order[index] == AccessMap::unvisited)
      continue;
    painter.setPen(textOn(colours.pixelColor(at)));
    painter.drawText(QRectF({at.x() * cell.width(), at.y() * cell.height()}, cell - QSizeF(1, 1)),
                     Qt::AlignCenter, QString::number(m_map.order[index]));
  }
}

} // namespace sluice::widgets

#include "widgets/array/ArrayView.h"

#include "widgets/array/ArrayPainter.h"
#include "widgets/state/Wording.h"

#include <QApplication>
#include <QMouseEvent>
#include <QToolTip>

namespace sluice::widgets {
namespace {

QString nameOf(Endpoint end, Direction direction) {
  const auto channel = channelAt(end, direction);
  return QString::fromStdString(channel ? toString(*channel) : toString(end));
}

QString describe(const ArrayLayout::Line &line) {
  const Flow &flow = line.wire->flow;
  QStringList lines{QString::fromStdString(flow.name),
                    "from " + nameOf(flow.source, Direction::MM2S)};
  for (const Endpoint destination : flow.destinations)
    lines += "to " + nameOf(destination, Direction::S2MM);
  if (flow.packet)
    lines += QString("packet ID %1").arg(raw(*flow.packet));
  if (line.unrouted)
    lines += "The switches do not lead there";
  return joinLines(lines, flow.location);
}

QString describeMemory(const ArrayLayout::Card &card) {
  if (card.memory.count == 0)
    return {};
  return "Buffers: " + formatBytes(card.memory) + " of " +
         formatBytes(resourcesOf(card.tile.kind()).memory);
}

} // namespace

ArrayView::ArrayView(ViewState &state, QWidget *parent) : QWidget(parent), m_state(state) {
  setFocusPolicy(Qt::StrongFocus);
  setMouseTracking(true);
  setAttribute(Qt::WA_OpaquePaintEvent);
  setAccessibleName("Array");
  connect(&state, &ViewState::snapshotChanged, this, &ArrayView::arrange);
  connect(&state, &ViewState::cursorChanged, this, &ArrayView::followCursor);
  connect(&state, &ViewState::selectionChanged, this, qOverload<>(&QWidget::update));
  arrange();
}

void ArrayView::arrange() {
  m_hoveredWire = nullptr;
  m_layout.reset();
  if (const Schedule *schedule = m_state.schedule())
    m_layout.emplace(*schedule, schedule->configurationAt(m_state.cursor()), size(),
                     QFontMetricsF(font()));
  if (m_drag && !(m_layout && m_layout->cards.contains(m_drag->from)))
    m_drag.reset();
  update();
}

void ArrayView::followCursor() {
  if (m_layout && m_layout->configuration != m_state.schedule()->configurationAt(m_state.cursor()))
    arrange();
  update();
}

QRect ArrayView::tileRect(TileId tile) const {
  return m_layout && m_layout->cards.contains(tile) ? m_layout->cards.at(tile).rect.toRect()
                                                    : QRect();
}

Selection ArrayView::subjectAt(QPoint point) const {
  if (!m_layout)
    return {};
  const Schedule &schedule = *m_state.schedule();
  if (const auto *wait = m_layout->waitAt(point))
    return {.location = wait->edge->location, .tile = wait->edge->waiter};
  if (const auto *bridge = m_layout->bridgeAt(point))
    return {.location = bridge->location, .tile = bridge->cascade.from};
  if (const auto *line = m_layout->lineAt(point)) {
    const Flow &flow = line->wire->flow;
    const auto channel = channelAt(flow.source, Direction::MM2S);
    return {.location = flow.location, .tile = flow.source.tile, .channel = channel};
  }
  if (const auto *light = m_layout->lightAt(point))
    return {.location = schedule.locationOf(light->channel), .channel = light->channel};
  if (const auto *gauge = m_layout->gaugeAt(point); gauge && gauge->bank)
    return {.location = schedule.locationOf(*gauge->bank), .bank = gauge->bank->use().bank};
  const auto *card = m_layout->cardAt(point);
  if (!card)
    return {};
  return {.location = schedule.locationOf(card->tile), .tile = card->tile};
}

QString ArrayView::describeTile(TileId id) const {
  const Schedule &schedule = *m_state.schedule();
  const Cycles time = m_state.cursor();
  QStringList lines{titleOf(id)};
  if (const auto found = schedule.tiles().find(id); found != schedule.tiles().end()) {
    const TileUse &tile = found->second;
    lines.front() += " at " + formatTime(time);
    if (!tile.cores.empty())
      lines += "Core: " + statusOf(schedule, schedule.coreOf(tile, time), time);
    for (const ChannelId channel : tile.channels)
      lines += (labelOf(channel) + ' ' + schedule.nameOf(channel)).trimmed() + ": " +
               statusOf(schedule, channel, time);
    for (const BankRows *bank : tile.banks)
      lines += labelOf(bank->use().bank.bank) + ": " + statusOf(*bank, time);
    lines += describeMemory(m_layout->cards.at(id));
  }
  return joinLines(lines << "Drag to another tile to add a transfer");
}

QString ArrayView::toolTipAt(QPoint point) const {
  if (!m_layout)
    return {};
  const Schedule &schedule = *m_state.schedule();
  if (const auto *wait = m_layout->waitAt(point))
    return joinLines({QString::fromStdString(wait->edge->text)}, wait->edge->location);
  if (const auto *bridge = m_layout->bridgeAt(point))
    return joinLines({"Cascade", "from " + QString::fromStdString(toString(bridge->cascade.from)),
                      "to " + QString::fromStdString(toString(bridge->cascade.to))},
                     bridge->location);
  if (const auto *line = m_layout->lineAt(point))
    return describe(*line);
  if (const auto *light = m_layout->lightAt(point))
    return joinLines(
        {titleOf(schedule, light->channel), statusOf(schedule, light->channel, m_state.cursor())},
        schedule.locationOf(light->channel));
  if (const auto *gauge = m_layout->gaugeAt(point); gauge && gauge->bank)
    return joinLines(
        QStringList{titleOf(gauge->bank->use().bank), statusOf(*gauge->bank, m_state.cursor())} +
        describeHolders(schedule, gauge->bank->use()));
  const auto *card = m_layout->cardAt(point);
  return card ? describeTile(card->tile) : QString();
}

bool ArrayView::event(QEvent *event) {
  switch (event->type()) {
  case QEvent::ToolTip: {
    const auto *help = static_cast<QHelpEvent *>(event);
    QToolTip::showText(help->globalPos(), plainToolTip(toolTipAt(help->pos())), this);
    return true;
  }
  case QEvent::Leave:
    m_hoveredWire = nullptr;
    update();
    break;
  case QEvent::Resize:
  case QEvent::FontChange:
    arrange();
    break;
  default:
    break;
  }
  return QWidget::event(event);
}

void ArrayView::paintEvent(QPaintEvent *) {
  const Theme theme(palette());
  QPainter painter(this);
  painter.fillRect(rect(), theme.background);
  if (!m_layout) {
    painter.setPen(theme.mutedText);
    painter.drawText(rect(), Qt::AlignCenter, "No device");
    return;
  }
  ArrayPainter array(painter, theme, m_state, m_labels);
  array.paint(*m_layout, m_hoveredWire);
  if (m_drag && m_drag->pointer)
    array.paintDrag(m_layout->cards.at(m_drag->from), *m_drag->pointer,
                    m_layout->cardAt(*m_drag->pointer));
}

void ArrayView::keyPressEvent(QKeyEvent *event) {
  const int key = event->key();
  const int east = int(key == Qt::Key_Right) - int(key == Qt::Key_Left);
  const int north = int(key == Qt::Key_Up) - int(key == Qt::Key_Down);
  if (m_layout && (east != 0 || north != 0)) {
    const std::optional<TileId> from = m_state.selection().tile;
    const TileId to = from ? TileId{from->column + east, from->row + north} : TileId{};
    if (m_layout->cards.contains(to))
      m_state.select({.location = m_state.schedule()->locationOf(to), .tile = to});
  } else if (key == Qt::Key_Return || key == Qt::Key_Enter) {
    m_state.activate(m_state.selection());
  } else if (key == Qt::Key_Escape && m_drag) {
    m_drag.reset();
    update();
  } else {
    event->ignore();
  }
}

void ArrayView::mousePressEvent(QMouseEvent *event) {
  if (!m_layout || event->button() != Qt::LeftButton)
    return;
  if (const auto *card = m_layout->cardAt(event->pos()))
    m_drag = Drag{card->tile, event->pos()};
  m_state.select(subjectAt(event->pos()));
}

void ArrayView::mouseMoveEvent(QMouseEvent *event) {
  if (!m_layout)
    return;
  const QPoint point = event->pos();
  if (m_drag) {
    if (m_drag->pointer ||
        (point - m_drag->origin).manhattanLength() >= QApplication::startDragDistance())
      m_drag->pointer = point;
    update();
    return;
  }
  const auto *line = m_layout->lineAt(point);
  const Wire *wire = line ? line->wire : nullptr;
  if (std::exchange(m_hoveredWire, wire) != wire)
    update();
}

void ArrayView::mouseReleaseEvent(QMouseEvent *event) {
  const std::optional<Drag> drag = std::exchange(m_drag, std::nullopt);
  if (!drag || !drag->pointer)
    return;
  update();
  if (const auto *to = m_layout->cardAt(event->pos()); to && to->tile != drag->from)
    emit transferRequested(drag->from, to->tile);
}

void ArrayView::mouseDoubleClickEvent(QMouseEvent *event) {
  if (const Selection subject = subjectAt(event->pos()); subject.location.line > 0)
    m_state.activate(subject);
}

} // namespace sluice::widgets

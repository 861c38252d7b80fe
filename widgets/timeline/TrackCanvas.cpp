#include "widgets/timeline/TrackCanvas.h"

#include "widgets/state/Wording.h"

#include <QApplication>
#include <QMenu>
#include <QMouseEvent>
#include <QScopedValueRollback>
#include <QScrollBar>
#include <QToolTip>

#include <algorithm>

namespace sluice::widgets {
namespace {

/// How near the pointer must be to a marker or an edge, in pixels.
constexpr double reach = 7;

/// Up to this many tracks, locks and queues are shown without being asked for.
constexpr std::size_t fewTracks = 10;

/// What can be drawn in a frame. A very large canvas folds sooner to stay within it.
constexpr double mostBlocks = 16'000;

QString fullTitleOf(const Track::Heading &heading) {
  return QStringList{heading.tile ? labelOf(*heading.tile) : QString(), heading.title, heading.name}
      .join("  ")
      .trimmed();
}

bool matches(const Track::Heading &heading, const QStringList &words) {
  const QString title = fullTitleOf(heading);
  return std::ranges::all_of(words, [&](QString word) {
    return title.contains(word.remove('(').remove(')'), Qt::CaseInsensitive);
  });
}

} // namespace

TrackCanvas::TrackCanvas(ViewState &state, TrackSource source, Content content, QWidget *parent)
    : QWidget(parent), m_state(state), m_source(std::move(source)), m_content(content),
      m_scrollBar(new QScrollBar(Qt::Vertical, this)) {
  setFocusPolicy(Qt::WheelFocus);
  setMouseTracking(true);
  setAttribute(Qt::WA_OpaquePaintEvent);
  m_scrollBar->setCursor(Qt::ArrowCursor);
  connect(m_scrollBar, &QScrollBar::valueChanged, this, &TrackCanvas::invalidate);
  connect(&state, &ViewState::snapshotChanged, this, &TrackCanvas::rebuild);
  connect(&state, &ViewState::rangeChanged, this, &TrackCanvas::invalidate);
  connect(&state, &ViewState::selectionChanged, this, &TrackCanvas::revealSelection);
  connect(&state, &ViewState::cursorChanged, this, qOverload<>(&QWidget::update));
  rebuild();
}

void TrackCanvas::setFilter(const QString &words) {
  m_filter = words.split(' ', Qt::SkipEmptyParts);
  chooseRows();
  m_scrollBar->setValue(0);
}

void TrackCanvas::rebuild() {
  m_gesture.reset();
  m_tracks = m_state.schedule() ? m_source(*m_state.schedule()) : Tracks();
  const std::map<TileId, Fan> before = std::exchange(m_fans, {});
  const Fan usual = m_tracks.size() <= fewTracks ? Fan::Unfolded : Fan::Folded;
  for (const auto &track : m_tracks) {
    if (const Track::Heading &heading = track->heading(); heading.detail) {
      const auto known = before.find(*heading.tile);
      m_fans[*heading.tile] = known != before.end() ? known->second : usual;
    }
  }
  chooseRows();
}

void TrackCanvas::chooseRows() {
  m_rows.clear();
  for (const auto &track : m_tracks) {
    const Track::Heading &heading = track->heading();
    const bool opensTile = m_rows.empty() || m_rows.back()->heading().tile != heading.tile;
    if (m_filter.isEmpty() ? !heading.detail || opensTile || fanOf(heading.tile) == Fan::Unfolded
                           : !heading.tile || matches(heading, m_filter))
      m_rows.push_back(track.get());
  }
  fitScrollBar();
  invalidate();
}

RowLayout TrackCanvas::rowLayoutFor(int tall) const {
  const int line = fontMetrics().height();
  RowLayout layout{.top = line + 12,
                   .bottom = tall - (m_content == Content::Events ? line + 6 : 0),
                   .count = int(m_rows.size()),
                   .pinned = !m_rows.empty() && !m_rows.front()->heading().tile ? 1 : 0,
                   .scroll = m_scrollBar->value()};
  const int share = (layout.bottom - layout.top) / std::max(1, layout.count);
  layout.rowHeight =
      std::clamp(share, line + 6, m_content == Content::Charts ? 6 * line : 2 * line + 10);
  return layout;
}

void TrackCanvas::fitScrollBar() {
  const RowLayout layout = rowLayout();
  const TimeScale time = scale();
  const int left = int(time.left + time.width);
  m_scrollBar->setGeometry(left, layout.scrollingTop(), width() - left,
                           layout.bottom - layout.scrollingTop());
  m_scrollBar->setRange(0, layout.mostScroll());
  m_scrollBar->setSingleStep(layout.rowHeight);
  m_scrollBar->setPageStep(layout.bottom - layout.scrollingTop());
  m_scrollBar->setVisible(layout.mostScroll() > 0);
}

void TrackCanvas::revealSelection() {
  const Selection &selection = m_state.selection();
  if (selection.lock && fanOf(selection.tile) == Fan::Folded) {
    m_fans[*selection.tile] = Fan::Unfolded;
    chooseRows();
  }
  // What was clicked here is in sight, although it may name a channel that is not.
  if (!m_picking) {
    const auto ofTile = std::ranges::find(m_rows, selection.tile,
                                          [](const Track *track) { return track->heading().tile; });
    if (const auto row = selectedRow(); row || ofTile != m_rows.end())
      m_scrollBar->setValue(rowLayout().scrollToJumpTo(row.value_or(ofTile - m_rows.begin())));
  }
  invalidate();
}

void TrackCanvas::invalidate() {
  m_pictureIsStale = true;
  update();
}

const Track *TrackCanvas::trackAt(QPoint point) const {
  const auto row = rowLayout().rowAt(point.y());
  return row ? m_rows[*row] : nullptr;
}

std::optional<PlacedMarker> TrackCanvas::markerAt(QPoint point) const {
  const TimeScale time = scale();
  const Track *track = trackAt(point);
  if (!track || point.x() < time.left)
    return std::nullopt;
  const auto marker = track->markerNear(time.timeAt(point.x()));
  return marker && std::abs(time.xOf(marker->time) - point.x()) <= reach ? marker : std::nullopt;
}

Selection TrackCanvas::subjectAt(QPoint point) const {
  const Track *track = trackAt(point);
  if (!track)
    return {};
  if (point.x() < scale().left)
    return track->heading().subject;
  if (const auto marker = markerAt(point))
    return {.location = marker->marker.location, .channel = track->heading().subject.channel};
  return track->readAt(scale().timeAt(point.x())).subject;
}

Fan TrackCanvas::fanOf(std::optional<TileId> tile) const {
  const auto found = tile && m_filter.isEmpty() ? m_fans.find(*tile) : m_fans.end();
  return found != m_fans.end() ? found->second : Fan::None;
}

std::optional<int> TrackCanvas::selectedRow() const {
  const auto found = std::ranges::find_if(
      m_rows, [&](const Track *track) { return track->shows(m_state.selection()); });
  return found != m_rows.end() ? std::optional(int(found - m_rows.begin())) : std::nullopt;
}

/// The time under the pointer, or that of an edge near it.
Cycles TrackCanvas::snapped(QPoint point) const {
  const TimeScale time = scale();
  const Cycles pointed = std::clamp(time.timeAt(point.x()), time.range.from, time.range.until);
  const Track *track = trackAt(point);
  const auto span = track ? track->readAt(pointed).span : std::nullopt;
  if (!span)
    return pointed;
  const Cycles edge = pointed - span->from <= span->until - pointed ? span->from : span->until;
  return std::abs(time.xOf(edge) - point.x()) <= reach ? edge : pointed;
}

QString TrackCanvas::toolTipAt(QPoint point) const {
  const Track *track = trackAt(point);
  if (!track)
    return {};
  const QString title = fullTitleOf(track->heading());
  if (point.x() < scale().left)
    return joinLines({title}, track->heading().subject.location);
  if (const auto placed = markerAt(point)) {
    const bool wait = placed->marker.kind == document::Marker::Kind::Wait;
    return joinLines({(wait ? "Wait at " : "BD-ID reset at ") + formatTime(placed->time),
                      m_editable ? "Drag it to move it in the source" : ""},
                     placed->marker.location);
  }
  const Reading reading = track->readAt(scale().timeAt(point.x()));
  return joinLines(QStringList{title, reading.status} + reading.details +
                       QStringList{reading.span ? describe(*reading.span) : QString()},
                   reading.subject.location);
}

bool TrackCanvas::event(QEvent *event) {
  switch (event->type()) {
  case QEvent::ToolTip: {
    const auto *help = static_cast<QHelpEvent *>(event);
    QToolTip::showText(help->globalPos(), plainToolTip(toolTipAt(help->pos())), this);
    return true;
  }
  case QEvent::Leave:
    m_pointer.reset();
    update();
    break;
  case QEvent::FontChange:
  case QEvent::PaletteChange:
  case QEvent::StyleChange:
    m_labels.clear();
    invalidate();
    break;
  default:
    break;
  }
  return QWidget::event(event);
}

void TrackCanvas::resizeEvent(QResizeEvent *event) {
  // A view that was resized while hidden has no old size.
  const RowLayout old = rowLayoutFor(event->oldSize().height());
  const auto row = selectedRow();
  fitScrollBar();
  if (row && (!event->oldSize().isValid() || old.scrollToShow(*row) == old.scroll))
    m_scrollBar->setValue(rowLayout().scrollToJumpTo(*row));
  invalidate();
}

void TrackCanvas::wheelEvent(QWheelEvent *event) {
  const double x = event->position().x() - scale().left;
  if (x >= 0 && x < scale().width && !event->modifiers().testFlag(Qt::ShiftModifier)) {
    navigate(m_state, scale(), *event);
    return;
  }
  const int pixels =
      event->angleDelta().y() * 3 * rowLayout().rowHeight / QWheelEvent::DefaultDeltasPerStep;
  m_scrollBar->setValue(m_scrollBar->value() - pixels);
}

void TrackCanvas::keyPressEvent(QKeyEvent *event) {
  switch (event->key()) {
  case Qt::Key_Up:
  case Qt::Key_Down:
    selectNeighbour(event->key() == Qt::Key_Up ? -1 : 1);
    break;
  case Qt::Key_PageUp:
    m_scrollBar->triggerAction(QScrollBar::SliderPageStepSub);
    break;
  case Qt::Key_PageDown:
    m_scrollBar->triggerAction(QScrollBar::SliderPageStepAdd);
    break;
  case Qt::Key_N:
    goToUse(event->modifiers().testFlag(Qt::ShiftModifier) ? Way::Backwards : Way::Forwards);
    break;
  case Qt::Key_F:
    zoomToFocus();
    break;
  case Qt::Key_Return:
  case Qt::Key_Enter:
    m_state.activate(m_state.selection());
    emit rowActivated();
    break;
  case Qt::Key_Escape:
    event->setAccepted(m_gesture || m_measurement);
    m_gesture.reset();
    m_measurement.reset();
    update();
    break;
  default:
    event->setAccepted(navigate(m_state, *event));
  }
}

void TrackCanvas::mousePressEvent(QMouseEvent *event) {
  if (event->button() == Qt::RightButton)
    return;
  using enum Gesture::Kind;
  const QPoint point = event->pos();
  const bool inTime = point.x() >= scale().left;
  Gesture gesture{Click, point, scale(), m_scrollBar->value(), trackAt(point)};
  if (event->button() != Qt::LeftButton) {
    gesture.kind = Pan;
  } else if (inTime && event->modifiers().testFlag(Qt::ShiftModifier)) {
    gesture.kind = Measure;
    m_measurement.reset();
  } else if (inTime && point.y() < rowLayout().top) {
    gesture.kind = Scrub;
    m_state.setCursor(snapped(point));
  } else if (m_editable) {
    gesture.marker = markerAt(point);
  }
  m_gesture = gesture;
}

void TrackCanvas::mouseMoveEvent(QMouseEvent *event) {
  const QPoint point = event->pos();
  m_pointer = point;
  update();
  if (!m_gesture) {
    setCursor(m_editable && markerAt(point) ? Qt::SizeHorCursor : Qt::ArrowCursor);
    if (QToolTip::isVisible())
      QToolTip::showText(mapToGlobal(point), plainToolTip(toolTipAt(point)), this);
    return;
  }
  using enum Gesture::Kind;
  Gesture &gesture = *m_gesture;
  const QPoint moved = point - gesture.origin;
  if (gesture.kind == Click && moved.manhattanLength() >= QApplication::startDragDistance())
    gesture.kind = gesture.marker ? Move : Pan;
  switch (gesture.kind) {
  case Click:
    break;
  case Pan:
    setCursor(Qt::ClosedHandCursor);
    m_scrollBar->setValue(gesture.scroll - moved.y());
    pan(m_state, gesture.scale, moved.x());
    break;
  case Scrub:
    m_state.setCursor(snapped({point.x(), 0}));
    break;
  case Measure: {
    const auto [from, until] = std::minmax({snapped(gesture.origin), snapped(point)});
    m_measurement = TimeRange{from, until};
    break;
  }
  case Move:
    gesture.gap = gesture.track->gapNear(scale().timeAt(point.x()));
    if (gesture.gap && (gesture.gap->before == gesture.marker->marker.location ||
                        gesture.gap->time == gesture.marker->time))
      gesture.gap.reset();
    break;
  }
}

void TrackCanvas::mouseReleaseEvent(QMouseEvent *event) {
  if (m_gesture && m_gesture->kind == Gesture::Kind::Click)
    click(event->pos());
  const std::optional<Gesture> gesture = std::exchange(m_gesture, std::nullopt);
  unsetCursor();
  update();
  if (gesture && gesture->gap)
    emit markerMoved(gesture->marker->marker, gesture->gap->before);
}

void TrackCanvas::mouseDoubleClickEvent(QMouseEvent *event) {
  const Track *track = trackAt(event->pos());
  if (!track || event->button() != Qt::LeftButton)
    return;
  if (event->pos().x() < tileColumnWidth(fontMetrics()) &&
      fanOf(track->heading().tile) != Fan::None)
    return;
  m_state.activate(subjectAt(event->pos()));
  emit rowActivated();
}

void TrackCanvas::contextMenuEvent(QContextMenuEvent *event) {
  auto *menu = new QMenu(this);
  menu->setAttribute(Qt::WA_DeleteOnClose);
  if (event->reason() == QContextMenuEvent::Mouse && trackAt(event->pos()))
    pick(event->pos());
  menu->addAction("Show in the source\tEnter", this,
                  [this] { m_state.activate(m_state.selection()); })
      ->setEnabled(m_state.selection().location.line > 0);
  menu->addAction("Next run\tN", this, [this] { goToUse(Way::Forwards); });
  menu->addAction("Previous run\tShift+N", this, [this] { goToUse(Way::Backwards); });
  menu->addSeparator();
  for (QAction *edit : actions())
    if (edit->isEnabled())
      menu->addAction(edit);
  menu->addSeparator();
  menu->addAction("Zoom in\tW", this, [this] { m_state.zoom(2, m_state.cursor()); });
  menu->addAction("Zoom out\tS", this, [this] { m_state.zoom(0.5, m_state.cursor()); });
  menu->addAction(m_measurement ? "Zoom to the measurement\tF" : "Zoom to the selection\tF", this,
                  &TrackCanvas::zoomToFocus);
  menu->addAction("Show all time\tHome", &m_state, &ViewState::zoomToFit);
  menu->addAction("Measure\tShift+drag")->setEnabled(false);
  if (!m_fans.empty()) {
    menu->addSeparator();
    menu->addAction("Show all locks and queues", this, [this] { setAllUnfolded(true); });
    menu->addAction("Hide all locks and queues", this, [this] { setAllUnfolded(false); });
  }
  menu->popup(event->globalPos());
}

void TrackCanvas::click(QPoint point) {
  const Track *track = trackAt(point);
  const std::optional<TileId> tile = track ? track->heading().tile : std::nullopt;
  if (point.x() < tileColumnWidth(fontMetrics()) && fanOf(tile) != Fan::None) {
    m_fans[*tile] = fanOf(tile) == Fan::Folded ? Fan::Unfolded : Fan::Folded;
    chooseRows();
    return;
  }
  m_measurement.reset();
  pick(point);
}

void TrackCanvas::pick(QPoint point) {
  const QScopedValueRollback picking(m_picking, true);
  if (point.x() >= scale().left)
    m_state.setCursor(scale().timeAt(point.x()));
  if (trackAt(point))
    m_state.select(subjectAt(point));
}

void TrackCanvas::selectNeighbour(int rows) {
  const auto current = selectedRow();
  for (int row = current ? *current + rows : 0; row >= 0 && row < std::ssize(m_rows); row += rows) {
    // The firmware and the queues have no selection of their own.
    if (const Selection &subject = m_rows[row]->heading().subject; m_rows[row]->shows(subject)) {
      m_state.select(subject);
      return;
    }
  }
}

void TrackCanvas::goToUse(Way way) {
  if (!m_state.schedule())
    return;
  if (const auto time =
          stepToUse(m_state.schedule()->trace, m_state.selection().location, m_state.cursor(), way))
    m_state.goTo(*time);
}

void TrackCanvas::setAllUnfolded(bool unfolded) {
  for (auto &[tile, fan] : m_fans)
    fan = unfolded ? Fan::Unfolded : Fan::Folded;
  chooseRows();
}

void TrackCanvas::zoomToFocus() {
  std::optional<TimeRange> span = m_measurement;
  if (const auto row = selectedRow(); row && !span)
    span = m_rows[*row]->readAt(m_state.cursor()).span;
  if (!span)
    return;
  span->until = std::min(span->until, m_state.extent().until);
  const Cycles margin(span->length().count / 8);
  m_state.setRange({span->from - margin, span->until + margin});
}

void TrackCanvas::paintEvent(QPaintEvent *) {
  const Theme theme(palette());
  const QSize pixels = size() * devicePixelRatio();
  if (m_picture.size() != pixels) {
    m_picture = QPixmap(pixels);
    m_picture.setDevicePixelRatio(devicePixelRatio());
    m_pictureIsStale = true;
  }
  if (std::exchange(m_pictureIsStale, false)) {
    m_picture.fill(theme.background);
    QPainter painter(&m_picture);
    painter.setFont(font());
    paintTracks(painter, theme);
  }
  QPainter painter(this);
  painter.drawPixmap(0, 0, m_picture);
  if (!m_tracks.empty())
    paintOverlay(painter, theme);
}

void TrackCanvas::paintTracks(QPainter &painter, const Theme &theme) {
  const RowLayout layout = rowLayout();
  const TimeScale time = scale();
  painter.setPen(theme.mutedText);
  if (m_tracks.empty()) {
    painter.drawText(rect(), Qt::AlignCenter, "Nothing has been simulated");
    return;
  }
  if (layout.count == layout.pinned && !m_filter.isEmpty())
    painter.drawText(rect(), Qt::AlignCenter, "No track matches the filter");
  paintGrid(painter, 6, layout.bottom, theme, time, time.tickStep(tickSpacing(*this)));
  painter.fillRect(0, layout.top - 1, width(), 1, theme.grid);
  if (m_content == Content::Events) {
    painter.fillRect(0, layout.bottom, width(), 1, theme.grid);
    paintLegend(painter, QRect(0, layout.bottom, width(), height() - layout.bottom), theme);
  }
  for (int row = 0; row < layout.pinned; ++row)
    paintRow(painter, theme, layout, row);
  for (int row = layout.rowAt(layout.scrollingTop()).value_or(layout.count);
       row < layout.count && layout.topOf(row) < layout.bottom; ++row)
    paintRow(painter, theme, layout, row);
}

void TrackCanvas::paintRow(QPainter &painter, const Theme &theme, const RowLayout &layout,
                           int row) {
  const Track &track = *m_rows[row];
  const std::optional<TileId> tile = track.heading().tile;
  TimeScale time = scale();
  time.foldPixels =
      std::max(time.foldPixels, time.width * height() / layout.rowHeight / mostBlocks);
  const QRect whole(0, layout.topOf(row), width(), layout.rowHeight);
  const int top = row < layout.pinned ? layout.top : layout.scrollingTop();
  const QRect visible = whole & QRect(0, top, width(), layout.bottom - top);
  painter.setClipRect(visible);

  const bool selected = track.shows(m_state.selection());
  if (selected)
    painter.fillRect(whole, theme.selection);
  if (row + 1 == layout.count || m_rows[row + 1]->heading().tile != tile)
    painter.fillRect(0, whole.bottom(), width(), 1, theme.grid);
  const QRect gutter(0, whole.top(), int(time.left), whole.height());
  paintHeading(painter, gutter, theme, track.heading());
  // The tile is named on its first row, or on the first whose text is all in sight.
  const int cut = whole.top() - top + (layout.rowHeight - fontMetrics().height()) / 2;
  if (tile && cut >= 0 &&
      (cut < layout.rowHeight || row == 0 || m_rows[row - 1]->heading().tile != tile))
    paintTileName(painter, gutter, theme, *tile, fanOf(tile));

  const QRect lane(int(time.left), whole.top(), int(time.width), whole.height());
  painter.setClipRect(lane & visible);
  track.paint({painter, lane, time, theme, selected ? theme.selection : theme.background,
               m_state.selection().location, m_labels});
}

void TrackCanvas::paintOverlay(QPainter &painter, const Theme &theme) const {
  const RowLayout layout = rowLayout();
  const TimeScale time = scale();
  std::vector<Tag> tags;
  const auto column = [&](double from, double until) {
    return QRect(qRound(from), layout.top - 3, std::max(1, qRound(until) - qRound(from)),
                 layout.bottom - layout.top + 3);
  };
  painter.setClipRect(int(time.left), 0, int(time.width) + 1, layout.bottom);

  const auto row = m_pointer && !m_gesture ? layout.rowAt(m_pointer->y()) : std::nullopt;
  if (row && m_pointer->x() >= time.left) {
    if (const auto span = m_rows[*row]->readAt(time.timeAt(m_pointer->x())).span) {
      QColor shade = theme.text;
      shade.setAlpha(18);
      painter.fillRect(
          QRectF(time.xOf(span->from), layout.topOf(*row), time.widthOf(*span), layout.rowHeight),
          shade);
    }
  }
  if (time.range.contains(m_state.cursor())) {
    const double x = time.xOf(m_state.cursor());
    painter.fillRect(column(x, x), theme.text);
    tags.push_back({x, formatTime(m_state.cursor(), time.lengthOf(1) + Cycles(1)), theme.text});
  }
  if (m_measurement && time.widthOf(*m_measurement) > 0) {
    const double from = time.xOf(m_measurement->from);
    const double until = time.xOf(m_measurement->until);
    QColor shade = theme.accent;
    shade.setAlpha(40);
    painter.fillRect(column(from, until), shade);
    painter.fillRect(column(from, from), theme.accent);
    painter.fillRect(column(until, until), theme.accent);
    const Cycles length = m_measurement->length();
    tags.push_back({(from + until) / 2,
                    QString("%1 (%L2 cycles)").arg(formatTime(length)).arg(length.count),
                    theme.accent});
  }
  if (m_gesture && m_gesture->gap) {
    const double x = time.xOf(m_gesture->gap->time);
    const int line = m_gesture->gap->before.line;
    painter.fillRect(column(x - 1, x + 1), theme.warning);
    tags.push_back({x, line > 0 ? QString("Move before line %1").arg(line) : "Move to the end",
                    theme.warning});
  }
  painter.setClipping(false);
  paintRuler(painter, QRect(0, 0, width(), layout.top), theme, time,
             time.tickStep(tickSpacing(*this)), tags);
}

} // namespace sluice::widgets

#include "widgets/bds/BankPlot.h"

#include "engine/target/Text.h"
#include "widgets/Theme.h"
#include "widgets/bds/BankBars.h"
#include "widgets/state/Wording.h"

#define QCUSTOMPLOT_USE_LIBRARY
#include <qcustomplot.h>

#include <functional>

namespace sluice::widgets {
namespace {

/// Whatever a function paints, as a part of a plot.
class Drawing final : public QCPLayerable {
public:
  Drawing(QCustomPlot *plot, const QString &layer, std::function<void(QPainter &)> paint)
      : QCPLayerable(plot, layer), m_paint(std::move(paint)) {}

private:
  void applyDefaultAntialiasingHint(QCPPainter *painter) const override {
    painter->setAntialiasing(false);
  }
  void draw(QCPPainter *painter) override { m_paint(*painter); }

  std::function<void(QPainter &)> m_paint;
};

void setTicks(QCPAxis *axis, const QMap<double, QString> &labels) {
  const auto ticker = QSharedPointer<QCPAxisTickerText>::create();
  ticker->setTicks(labels);
  axis->setTicker(ticker);
}

} // namespace

class BankPlot::Chart final : public QCustomPlot {
public:
  Chart(ViewState &state, QWidget *parent);

  std::optional<BankId> bankId;

  void invalidate();
  [[nodiscard]] QPoint pointOf(int row, Cycles time) const;
  [[nodiscard]] QString toolTipAt(QPoint point) const;

private:
  struct Press {
    QPoint origin;
    TimeScale scale;
    bool panning = false;
  };

  bool event(QEvent *event) override;
  void paintEvent(QPaintEvent *event) override;
  void wheelEvent(QWheelEvent *event) override { navigate(m_state, scale(), *event); }
  void keyPressEvent(QKeyEvent *event) override { event->setAccepted(navigate(m_state, *event)); }
  void mousePressEvent(QMouseEvent *event) override { m_press = Press{event->pos(), scale()}; }
  void mouseMoveEvent(QMouseEvent *event) override;
  void mouseReleaseEvent(QMouseEvent *event) override;
  void mouseDoubleClickEvent(QMouseEvent *event) override;

  /// Null if there is nothing to show.
  [[nodiscard]] const BankRows *bank() const;
  [[nodiscard]] TimeScale scale() const { return scaleFor(*this, m_state.range()); }
  [[nodiscard]] RowAxis rowAxis() const {
    return {bank()->use().limit, int(bank()->rows().size())};
  }
  [[nodiscard]] QRect holderRect(int index) const;
  [[nodiscard]] const analysis::BankHolder *holderAt(QPoint point) const;
  [[nodiscard]] const analysis::BdLifetime *lifetimeAt(QPoint point) const;
  [[nodiscard]] Selection subjectAt(QPoint point) const;

  void arrangeAxes(const Theme &theme);
  void arrangeGraphs(const Theme &theme, const BankRows &bank);
  void paintBars(QPainter &painter) const;
  void paintCaptions(QPainter &painter) const;
  void paintHolders(QPainter &painter) const;

  ViewState &m_state;
  QCPAxisRect *m_lifetimes;
  QCPAxisRect *m_use;
  /// The part of the use that is within the limit, and all of it, which shows where it is not.
  QCPGraph *m_held;
  QCPGraph *m_needed;
  std::array<QCPItemStraightLine *, 2> m_limits{};
  std::optional<Press> m_press;
  bool m_stale = true;
};

BankPlot::Chart::Chart(ViewState &state, QWidget *parent)
    : QCustomPlot(parent), m_state(state), m_lifetimes(axisRect()), m_use(new QCPAxisRect(this)) {
  setFocusPolicy(Qt::WheelFocus);
  setAccessibleName("BD IDs over time");
  // Its own repaint would paint the whole window a second time.
  setPlottingHint(QCP::phImmediateRefresh, false);
  plotLayout()->addElement(1, 0, m_use);
  plotLayout()->setRowSpacing(0);
  plotLayout()->setRowStretchFactors({3, 1});
  m_needed = addGraph(m_use->axis(QCPAxis::atBottom), m_use->axis(QCPAxis::atLeft));
  m_held = addGraph(m_needed->keyAxis(), m_needed->valueAxis());
  for (QCPGraph *graph : {m_needed, m_held}) {
    graph->setLineStyle(QCPGraph::lsStepLeft);
    graph->setAntialiased(false);
    graph->setAntialiasedFill(false);
  }
  for (QCPAxisRect *part : {m_lifetimes, m_use}) {
    part->setAutoMargins(QCP::msNone);
    part->setMinimumSize(1, 1);
    for (QCPAxis *axis : part->axes()) {
      axis->setLayer("axes");
      axis->grid()->setLayer("grid");
      axis->grid()->setZeroLinePen(Qt::NoPen);
      axis->setTickLength(0);
      axis->setTickPen(Qt::NoPen);
      axis->setSubTicks(false);
      axis->setTickLabelPadding(3);
    }
    part->axis(QCPAxis::atLeft)->grid()->setVisible(false);
    auto *limit = m_limits[part == m_use ? 1 : 0] = new QCPItemStraightLine(this);
    limit->setLayer("axes");
    limit->setAntialiased(false);
    limit->setClipAxisRect(part);
    for (QCPItemPosition *end : {limit->point1, limit->point2})
      end->setAxes(part->axis(QCPAxis::atBottom), part->axis(QCPAxis::atLeft));
  }
  xAxis->setTickLabels(false);
  new Drawing(this, "main", [this](QPainter &painter) { paintBars(painter); });
  new Drawing(this, "legend", [this](QPainter &painter) { paintCaptions(painter); });
  new Drawing(this, "legend", [this](QPainter &painter) { paintHolders(painter); });

  for (const auto changed :
       {&ViewState::snapshotChanged, &ViewState::rangeChanged, &ViewState::selectionChanged})
    connect(&state, changed, this, [this] { invalidate(); });
  connect(&state, &ViewState::cursorChanged, this, qOverload<>(&QWidget::update));
  connect(this, &QCustomPlot::beforeReplot, this, [this] {
    m_stale = false;
    const Theme theme(palette());
    arrangeAxes(theme);
    if (bank())
      arrangeGraphs(theme, *bank());
  });
}

void BankPlot::Chart::invalidate() {
  m_stale = true;
  if (isVisible())
    replot(rpQueuedReplot);
}

const BankRows *BankPlot::Chart::bank() const {
  if (!m_state.schedule())
    return nullptr;
  const std::vector<BankRows> &banks = m_state.schedule()->banks();
  const auto found =
      std::ranges::find_if(banks, [&](const BankRows &rows) { return rows.use().bank == bankId; });
  return found != banks.end() ? &*found : nullptr;
}

void BankPlot::Chart::arrangeAxes(const Theme &theme) {
  const TimeScale time = scale();
  const Cycles step = time.tickStep(tickSpacing(*this));
  QMap<double, QString> ticks;
  for (Cycles tick = step * (time.range.from.count / step.count); tick <= time.range.until;
       tick += step)
    ticks[double(tick.count)] = formatTime(tick, step);

  setBackground(theme.background);
  const int left = int(time.left);
  const int right = width() - left - int(time.width);
  m_lifetimes->setMargins({left, 4, right, 4});
  m_use->setMargins({left, 7, right, fontMetrics().height() + 6});
  for (QCPAxisRect *part : {m_lifetimes, m_use}) {
    part->setVisible(bank());
    for (QCPAxis *axis : part->axes()) {
      axis->setBasePen(theme.grid);
      axis->setTickLabelColor(theme.mutedText);
      axis->setTickLabelFont(font());
      axis->grid()->setPen(theme.grid);
    }
    part->axis(QCPAxis::atBottom)
        ->setRange(double(time.range.from.count), double(time.range.until.count));
    setTicks(part->axis(QCPAxis::atBottom), ticks);
  }
  for (QCPLayerable *part :
       std::initializer_list<QCPLayerable *>{m_held, m_needed, m_limits[0], m_limits[1]})
    part->setVisible(bank());
}

void BankPlot::Chart::arrangeGraphs(const Theme &theme, const BankRows &bank) {
  const analysis::BankUse &use = bank.use();
  const int firstId = raw(idsOf(use.bank).first);
  QMap<double, QString> ids;
  const int perLabel = height() > 22 * use.limit ? 2 : height() > 260 ? 4 : 8;
  for (int row = 0; row < use.limit; row += perLabel)
    ids[row + 0.5] = QString("ID %1").arg(firstId + row);
  setTicks(yAxis, ids);
  yAxis->setRange(0, std::max(rowAxis().top(), use.limit * 1.04));
  m_held->valueAxis()->setRange(0, std::max(use.peak, use.limit) * 1.08);
  setTicks(m_held->valueAxis(), {{use.limit, QString::number(use.limit)}});
  for (QCPItemStraightLine *limit : m_limits) {
    limit->point1->setCoords(double(m_state.range().from.count), use.limit);
    limit->point2->setCoords(double(m_state.range().until.count), use.limit);
    limit->setPen(QPen(theme.error, 1, Qt::DashLine));
  }

  QVector<double> times;
  QVector<double> needed;
  QVector<double> held;
  const Cycles end = std::min(m_state.range().until, m_state.schedule()->trace.end);
  const auto add = [&](Cycles time, int value) {
    times += double(std::min(std::max(time, m_state.range().from), end).count);
    needed += value;
    held += std::min(value, use.limit);
  };
  const std::vector<Level> levels = bank.held().levels(scale());
  for (const Level &level : levels)
    add(level.span.from, level.value);
  add(never, levels.back().value);
  m_needed->setData(times, needed, true);
  m_needed->setVisible(bank.overflows());
  m_needed->setPen(theme.error);
  m_needed->setBrush(theme.pale(theme.error));
  m_held->setData(times, held, true);
  m_held->setPen(theme.accent);
  m_held->setBrush(theme.pale(theme.accent, 0.18));
}

void BankPlot::Chart::paintBars(QPainter &painter) const {
  if (!bank())
    return;
  const Theme theme(palette());
  const Schedule &schedule = *m_state.schedule();
  const TimeScale time = scale();
  const RowAxis rows = rowAxis();
  const SourceLocation selected = m_state.selection().location;
  const auto rectOf = [&](const Bar &bar) {
    const int top = qRound(yAxis->coordToPixel(rows.bottomOf(bar.row + 1)));
    const int height = qRound(yAxis->coordToPixel(rows.bottomOf(bar.row))) - top;
    const int left = qRound(time.xOf(bar.span.from));
    const int width = qRound(time.xOf(bar.span.until)) - left;
    return QRect(left, top + 1, width > 3 ? width - 1 : std::max(1, width),
                 height > 2 ? height - 1 : std::max(1, height));
  };
  const auto colourOf = [&](const Bar &bar) {
    return bar.row < rows.limit ? theme.flow(schedule.flowIndexOf(bar.channel)) : theme.error;
  };
  painter.setClipRect(m_lifetimes->rect());
  for (const Bar &bar : heldBars(schedule, *bank(), time)) {
    const bool marked = selected.line > 0 && bar.location == selected;
    painter.fillRect(rectOf(bar), theme.pale(colourOf(bar), marked ? 0.4 : 0.27));
  }
  for (const Bar &bar : movingBars(schedule, *bank(), time)) {
    // A thin row needs more than one pixel for a brief run to be seen.
    QRect box = rectOf(bar);
    box.setWidth(std::max(box.width(), box.height() < 6 ? 3 : 1));
    painter.fillRect(box, colourOf(bar));
  }
}

void BankPlot::Chart::paintCaptions(QPainter &painter) const {
  const Theme theme(palette());
  painter.setFont(font());
  if (!bank()) {
    painter.setPen(theme.mutedText);
    painter.drawText(rect(), Qt::AlignCenter, "No BD is in use");
    return;
  }
  const analysis::BankUse &use = bank()->use();
  const QString caption = QString("limit: %1").arg(use.limit);
  QRect box(0, 0, fontMetrics().horizontalAdvance(caption) + 10, fontMetrics().height() + 2);
  box.moveTopLeft({m_lifetimes->left() + 8,
                   std::max(0, qRound(yAxis->coordToPixel(use.limit)) - box.height() / 2)});
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(Qt::NoPen);
  painter.setBrush(theme.background);
  painter.drawRoundedRect(box, 4, 4);
  painter.setPen(theme.error);
  painter.drawText(box, Qt::AlignCenter, caption);
}

/// Line -1 is the heading.
QRect BankPlot::Chart::holderRect(int index) const {
  const int line = fontMetrics().height() + 3;
  const int ticks = fontMetrics().horizontalAdvance("ID 00") + 12;
  return {16, 2 + (index + 1) * line, int(scale().left) - 16 - ticks, line};
}

void BankPlot::Chart::paintHolders(QPainter &painter) const {
  if (!bank())
    return;
  const Theme theme(palette());
  const analysis::BankUse &use = bank()->use();
  constexpr int flush = Qt::AlignVCenter | Qt::TextSingleLine;
  QFont bold = font();
  bold.setBold(true);
  painter.setFont(bold);
  painter.setPen(bank()->overflows() ? theme.error : theme.text);
  const int over = use.peak - use.limit;
  painter.drawText(holderRect(-1), flush | Qt::TextDontClip,
                   over > 0 ? QString::fromStdString(text("No ID for {0}", plural(over, "BD")))
                            : "Held at the peak");

  painter.setFont(font());
  int line = 0;
  for (const analysis::BankHolder &holder : use.holders) {
    QRect row = holderRect(line++);
    if (holder.channel == m_state.selection().channel)
      painter.fillRect(row.adjusted(-4, 0, 4, 0), theme.selection);
    painter.fillRect(row.left(), row.center().y() - 5, 3, 12,
                     theme.flow(m_state.flowIndexOf(holder.channel)));
    const QString count = QString::number(holder.ids);
    painter.setPen(theme.text);
    painter.drawText(row, flush | Qt::AlignRight, count);
    row.adjust(7, 0, -fontMetrics().horizontalAdvance(count) - 6, 0);
    painter.drawText(row, flush, labelOf(holder.channel));
    row.adjust(fontMetrics().horizontalAdvance(labelOf(holder.channel)) + 6, 0, 0, 0);
    painter.setPen(theme.mutedText);
    painter.drawText(row, flush,
                     fontMetrics().elidedText(m_state.schedule()->nameOf(holder.channel),
                                              Qt::ElideMiddle, row.width()));
  }

  painter.setPen(theme.mutedText);
  QRect row = holderRect(line);
  const int free = row.top();
  row.moveBottom(m_use->bottom());
  if (row.top() >= free)
    painter.drawText(row, flush | Qt::AlignRight, "IDs held");
  row.moveBottom(m_lifetimes->bottom());
  if (row.top() < free)
    return;
  for (const auto &[label, strength] : {std::pair{"held", 0.27}, {"moving", 1.0}}) {
    painter.fillRect(row.left(), row.center().y() - 2, 14, 6, theme.pale(theme.flow(0), strength));
    painter.drawText(row.adjusted(18, 0, 0, 0), flush, label);
    row.adjust(30 + fontMetrics().horizontalAdvance(label), 0, 0, 0);
  }
}

QPoint BankPlot::Chart::pointOf(int row, Cycles time) const {
  const double middle = (rowAxis().bottomOf(row) + rowAxis().bottomOf(row + 1)) / 2;
  return QPointF(scale().xOf(time), yAxis->coordToPixel(middle)).toPoint();
}

const analysis::BankHolder *BankPlot::Chart::holderAt(QPoint point) const {
  for (int index = 0; bank() && index < std::ssize(bank()->use().holders); ++index) {
    if (holderRect(index).contains(point))
      return &bank()->use().holders[index];
  }
  return nullptr;
}

const analysis::BdLifetime *BankPlot::Chart::lifetimeAt(QPoint point) const {
  if (!bank() || !m_lifetimes->rect().contains(point))
    return nullptr;
  const auto row = rowAxis().rowAt(yAxis->pixelToCoord(point.y()));
  return row ? bank()->lifetimeAt(*row, scale().timeAt(point.x())) : nullptr;
}

Selection BankPlot::Chart::subjectAt(QPoint point) const {
  if (const analysis::BdLifetime *lifetime = lifetimeAt(point))
    return {.location = m_state.schedule()->locationOf(lifetime->version),
            .channel = lifetime->channel};
  if (const analysis::BankHolder *holder = holderAt(point))
    return {.location = m_state.schedule()->locationOf(holder->channel),
            .channel = holder->channel};
  return {};
}

QString BankPlot::Chart::toolTipAt(QPoint point) const {
  if (!bank())
    return {};
  const Schedule &schedule = *m_state.schedule();
  const Cycles time = scale().timeAt(point.x());
  if (const analysis::BdLifetime *lifetime = lifetimeAt(point))
    return joinLines({labelOf(lifetime->id), titleOf(schedule, lifetime->channel),
                      statusOf(schedule, *lifetime, time),
                      "held " + describe(TimeRange{lifetime->from, lifetime->until})},
                     schedule.locationOf(lifetime->version));
  if (const analysis::BankHolder *holder = holderAt(point))
    return joinLines(
        {titleOf(schedule, holder->channel), QString("holds %1 at the peak").arg(holder->ids)},
        schedule.locationOf(holder->channel));
  return m_use->rect().contains(point) ? joinLines({formatTime(time), statusOf(*bank(), time)})
                                       : QString();
}

bool BankPlot::Chart::event(QEvent *event) {
  if (event->type() == QEvent::ToolTip) {
    const auto *help = static_cast<QHelpEvent *>(event);
    QToolTip::showText(help->globalPos(), plainToolTip(toolTipAt(help->pos())), this);
    return true;
  }
  if (event->type() == QEvent::PaletteChange || event->type() == QEvent::FontChange)
    invalidate();
  if (event->type() == QEvent::Show && m_stale)
    replot();
  return QCustomPlot::event(event);
}

void BankPlot::Chart::paintEvent(QPaintEvent *event) {
  // The plot does not notice by itself that it has moved to a screen of another density.
  if (!qFuzzyCompare(bufferDevicePixelRatio(), devicePixelRatio())) {
    setBufferDevicePixelRatio(devicePixelRatio());
    replot(rpQueuedRefresh);
  }
  QCustomPlot::paintEvent(event);
  // Painted over the plot's buffers, so that moving the cursor needs no replot.
  if (bank() && m_state.range().contains(m_state.cursor()))
    QPainter(this).fillRect(qRound(scale().xOf(m_state.cursor())), 0, 1, m_use->bottom() + 1,
                            Theme(palette()).text);
}

void BankPlot::Chart::mouseMoveEvent(QMouseEvent *event) {
  if (!m_press)
    return;
  const int moved = event->pos().x() - m_press->origin.x();
  m_press->panning |= std::abs(moved) >= QApplication::startDragDistance();
  if (m_press->panning) {
    setCursor(Qt::ClosedHandCursor);
    pan(m_state, m_press->scale, moved);
  }
}

void BankPlot::Chart::mouseReleaseEvent(QMouseEvent *event) {
  const std::optional<Press> press = std::exchange(m_press, std::nullopt);
  unsetCursor();
  if (!press || press->panning || event->button() != Qt::LeftButton || !bank())
    return;
  if (event->pos().x() >= scale().left)
    m_state.setCursor(scale().timeAt(event->pos().x()));
  if (const Selection subject = subjectAt(event->pos()); subject.channel)
    m_state.select(subject);
}

void BankPlot::Chart::mouseDoubleClickEvent(QMouseEvent *event) {
  if (const Selection subject = subjectAt(event->pos()); subject.channel)
    m_state.activate(subject);
}

BankPlot::BankPlot(ViewState &state, QWidget *parent)
    : QWidget(parent), m_chart(new Chart(state, this)) {
  auto *layout = new QVBoxLayout(this);
  layout->setContentsMargins({});
  layout->addWidget(m_chart);
  setFocusProxy(m_chart);
  m_chart->setMinimumHeight(90);
}

std::optional<BankId> BankPlot::bank() const { return m_chart->bankId; }

void BankPlot::setBank(std::optional<BankId> bank) {
  m_chart->bankId = bank;
  m_chart->invalidate();
}

QPoint BankPlot::pointOf(int row, Cycles time) const { return m_chart->pointOf(row, time); }

QString BankPlot::toolTipAt(QPoint point) const { return m_chart->toolTipAt(point); }

} // namespace sluice::widgets

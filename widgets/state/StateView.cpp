#include "widgets/state/StateView.h"

#include "widgets/Theme.h"
#include "widgets/state/StateModel.h"

#include <QBoxLayout>
#include <QHeaderView>
#include <QLabel>
#include <QScopedValueRollback>
#include <QScrollBar>
#include <QToolButton>
#include <QTreeView>

#include <algorithm>

namespace sluice::widgets {

StateView::StateView(ViewState &state, QWidget *parent)
    : QWidget(parent), m_state(state), m_model(new StateModel(state, this)),
      m_tree(new QTreeView(this)), m_time(new QLabel(this)) {
  setAutoFillBackground(true);
  setBackgroundRole(QPalette::Base);
  addActions();
  auto *bar = new QHBoxLayout;
  bar->setContentsMargins(8, 3, 4, 1);
  bar->setSpacing(0);
  m_time->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  m_time->setToolTip("The cursor's time, which is an estimate");
  bar->addWidget(m_time, 1);
  for (QAction *action : actions()) {
    auto *button = new QToolButton(this);
    button->setDefaultAction(action);
    button->setAutoRaise(true);
    button->setAutoRepeat(action != m_toProblem);
    bar->addWidget(button);
  }

  m_tree->setModel(m_model);
  m_tree->setAccessibleName("State at the cursor");
  m_tree->setFrameShape(QFrame::NoFrame);
  m_tree->setHeaderHidden(true);
  m_tree->setUniformRowHeights(true);
  m_tree->setIndentation(12);

  m_tree->setExpandsOnDoubleClick(false);

  auto *layout = new QVBoxLayout(this);
  layout->setContentsMargins({});
  layout->setSpacing(0);
  layout->addLayout(bar);
  layout->addWidget(m_tree);

  connect(m_tree->selectionModel(), &QItemSelectionModel::selectionChanged, this,
          [this](const QItemSelection &picked) {
            if (m_passingSelection || picked.isEmpty())
              return;
            const QScopedValueRollback passing(m_passingSelection, true);
            m_state.select(m_model->subjectOf(picked.indexes().front()));
          });
  connect(m_tree, &QTreeView::doubleClicked, this, [this](const QModelIndex &index) {
    const QScopedValueRollback passing(m_passingSelection, true);
    m_state.activate(m_model->subjectOf(index));
  });
  const auto browse = [this] { m_browsed = true; };
  const QScrollBar *scrollBar = m_tree->verticalScrollBar();
  connect(scrollBar, &QScrollBar::actionTriggered, this, browse);
  connect(m_tree, &QTreeView::expanded, this, browse);
  connect(m_tree, &QTreeView::collapsed, this, browse);
  connect(scrollBar, &QScrollBar::rangeChanged, this, &StateView::revealCurrent,
          Qt::QueuedConnection);
  connect(&state, &ViewState::snapshotChanged, this, &StateView::followSnapshot);
  connect(&state, &ViewState::cursorChanged, this, &StateView::followCursor);
  connect(&state, &ViewState::selectionChanged, this, &StateView::followSelection);
  followSnapshot();
}

void StateView::resizeEvent(QResizeEvent *) {
  const int digit = fontMetrics().horizontalAdvance('0');
  m_tree->setColumnWidth(StateModel::Subject,
                         std::clamp(width() * 42 / 100, 16 * digit, 36 * digit));
}

void StateView::addActions() {
  const auto add = [&](const char *name, const QString &text, const QString &brief,
                       QKeyCombination keys) {
    QAction *action = addAction(text, keys);
    action->setObjectName(name);
    action->setIconText(brief);
    action->setToolTip(text + " (" + action->shortcut().toString(QKeySequence::NativeText) + ')');
    return action;
  };
  const auto stepsBy = [&](QAction *action, auto step, Way way) {
    connect(action, &QAction::triggered, this,
            [this, step, way] { stopAt(step(m_state.schedule()->trace, m_state.cursor(), way)); });
  };
  stepsBy(add("previousEvent", "Previous event", "‹", Qt::SHIFT | Qt::Key_F10), stepByEvent,
          Way::Backwards);
  stepsBy(add("nextEvent", "Next event", "Event ›", Qt::Key_F10), stepByEvent, Way::Forwards);
  stepsBy(add("previousOp", "Previous TXN op", "‹", Qt::SHIFT | Qt::Key_F11), stepByCommand,
          Way::Backwards);
  stepsBy(add("nextOp", "Next TXN op", "Op ›", Qt::Key_F11), stepByCommand, Way::Forwards);
  m_toProblem = add("toProblem", "Run to the problem", "To problem", Qt::Key_F8);
  connect(m_toProblem, &QAction::triggered, this,
          [this] { m_state.showProblem(*problemToRunTo()); });
}

void StateView::stopAt(const std::optional<Stop> &stop) {
  if (!stop)
    return;
  m_state.goTo(stop->time);
  if (stop->subject != Selection{})
    m_state.select(stop->subject);
}

const Problem *StateView::problemToRunTo() const {
  if (!m_state.schedule())
    return nullptr;
  const Problems &problems = m_state.schedule()->report.problems;
  auto found =
      std::ranges::find_if(problems, [](const Problem &each) { return each.moment.has_value(); });
  if (found == problems.end() || !found->isError())
    found = !problems.empty() && problems.front().isError() ? problems.begin() : found;
  return found != problems.end() ? &*found : nullptr;
}

void StateView::followSnapshot() {
  for (QAction *action : actions())
    action->setEnabled(m_state.schedule());
  m_toProblem->setEnabled(problemToRunTo());
  m_tree->expandToDepth(0);
  followCursor();
  followSelection();
}

void StateView::followCursor() {
  const Cycles time = m_state.cursor();
  const QString exact = time == Cycles(0) ? "At start" : formatTime(time, Cycles(1));
  const bool fits =
      time == Cycles(0) || fontMetrics().horizontalAdvance(exact) + 4 <= m_time->width();
  m_time->setText(fits ? exact : formatTime(time));
  m_tree->viewport()->update();
}

void StateView::followSelection() {
  if (m_passingSelection)
    return;
  const QScopedValueRollback passing(m_passingSelection, true);
  const QModelIndex index = m_model->indexOf(m_state.selection());
  m_tree->setCurrentIndex(index);
  m_browsed = false;
  revealCurrent();
}

void StateView::revealCurrent() {
  const QModelIndex index = m_tree->currentIndex();
  if (m_browsed || !index.isValid())
    return;
  // A tile's rows are below it.
  if (!index.parent().isValid())
    m_tree->scrollTo(index, QTreeView::PositionAtTop);
  else if (!m_tree->viewport()->rect().contains(m_tree->visualRect(index)))
    m_tree->scrollTo(index, QTreeView::PositionAtCenter);
}

} // namespace sluice::widgets

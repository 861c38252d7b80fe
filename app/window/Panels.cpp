#include "app/window/Panels.h"

#include "widgets/inspector/BdWordsView.h"
#include "widgets/transfers/TransferTable.h"

#include <QMenu>

namespace sluice::window {

using namespace widgets;

Panels::Panels(ViewState &state, const QList<QAction *> &edits)
    : array(new ArrayView(state)), moment(new StateView(state)), timeline(new TimelineView(state)),
      bds(new BdView(state)), lowered(new ListingPane(state, document::loweredIr)),
      transaction(new ListingPane(state, document::transactionListing)) {
  setWindowFlags(Qt::Widget);
  setDockOptions(AllowNestedDocks);
  QVBoxLayout *column = tightColumn(problemsPage);
  column->addWidget(problems, 1);
  column->addWidget(remedies);
  source->setObjectName("source");
  lowered->setObjectName("lowered");
  transaction->setObjectName("transaction");
  source->view().addActions(edits);

  arrayCard->addPage(tr("Array"), array);
  momentCard->addPage(tr("State"), moment);
  timelineCard->addPage(tr("Timeline"), timeline);
  timelineCard->addPage(tr("Transfers"), new TransferTable(state, edits));
  bdCard->addPage(tr("BD IDs"), bds);
  inspectorCard->addPage(tr("Transfer"), inspector);
  inspectorCard->addPage(tr("BD words"), new BdWordsView(state));
  inspectorCard->addPage(tr("Model"), options);
  problemsCard->addPage(tr("Problems"), problemsPage);
  sourceCard->addPage(tr("Source"), source);
  sourceCard->addPage(tr("Lowered IR"), lowered);
  sourceCard->addPage(tr("Transaction"), transaction);

  for (const auto &[choice, name] :
       {std::pair(deviceChoice, tr("Device")), {sequenceChoice, tr("Sequence")}}) {
    choice->setObjectName(name);
    choice->setToolTip(name);
    choice->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    choice->setMaximumWidth(24 * fontMetrics().averageCharWidth());
    timelineCard->addControl(choice);
    choice->hide();
  }
  QPushButton *editMenu = button(tr("Edit"), this, [] {});
  editMenu->setFlat(true);
  editMenu->setMenu(new QMenu(editMenu));
  editMenu->menu()->addActions(edits);
  inspectorCard->addControl(editMenu);
  dockAsDefault();
}

QList<Card *> Panels::cards() const {
  return {arrayCard, momentCard, timelineCard, bdCard, inspectorCard, problemsCard, sourceCard};
}

CodePane &Panels::frontCode() const {
  const auto *listing = qobject_cast<ListingPane *>(sourceCard->currentPage());
  return listing ? listing->code() : *source;
}

void Panels::dockAsDefault() {
  addDockWidget(Qt::TopDockWidgetArea, arrayCard);
  splitDockWidget(arrayCard, timelineCard, Qt::Horizontal);
  splitDockWidget(timelineCard, inspectorCard, Qt::Horizontal);
  splitDockWidget(arrayCard, momentCard, Qt::Vertical);
  splitDockWidget(timelineCard, bdCard, Qt::Vertical);
  addDockWidget(Qt::BottomDockWidgetArea, problemsCard);
  splitDockWidget(problemsCard, sourceCard, Qt::Horizontal);
}

void Panels::setArrangement(const QByteArray &arrangement) {
  m_pendingArrangement = arrangement;
  if (isVisible())
    arrange();
}

QByteArray Panels::arrangement() const { return m_pendingArrangement.value_or(saveState()); }

void Panels::showEvent(QShowEvent * /*event*/) {
  if (m_pendingArrangement)
    arrange();
}

void Panels::arrange() {
  if (restoreState(*std::exchange(m_pendingArrangement, {})))
    return;
  for (Card *card : cards()) {
    card->setFloating(false);
    removeDockWidget(card);
  }
  dockAsDefault();
  for (Card *card : cards())
    card->show();

  const int em = fontMetrics().height();
  const int left = std::max(width() * 26 / 100, 18 * em);
  const int right = std::clamp(width() / 5, 20 * em, 25 * em);
  const int bottom = std::max(height() * 29 / 100, 14 * em);
  const int top = height() - bottom;
  resizeDocks({arrayCard, timelineCard, inspectorCard}, {left, width() - left - right, right},
              Qt::Horizontal);
  resizeDocks({problemsCard, sourceCard}, {width() / 2, width() / 2}, Qt::Horizontal);
  resizeDocks({arrayCard, momentCard, timelineCard, bdCard},
              {top * 68 / 100, top * 32 / 100, top / 2, top / 2}, Qt::Vertical);
  resizeDocks({inspectorCard, problemsCard}, {top, bottom}, Qt::Vertical);
}

} // namespace sluice::window

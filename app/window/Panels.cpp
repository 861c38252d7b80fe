#include "app/window/Panels.h"

#include "widgets/inspector/BdWordsView.h"
#include "widgets/transfers/TransferTable.h"

#include <QEvent>

namespace sluice::window {

using namespace widgets;

Panels::Panels(ViewState &state, const QList<QAction *> &edits, QWidget *parent)
    : QMainWindow(parent), array(new ArrayView(state)), moment(new StateView(state)),
      timeline(new TimelineView(state)), bds(new BdView(state)),
      lowered(new ListingPane(state, document::loweredIr)),
      transaction(new ListingPane(state, document::transactionListing)) {
  setWindowFlags(Qt::Widget);
  setDockOptions(AllowNestedDocks);
  setFocusProxy(timeline);
  QVBoxLayout *column = tightColumn(problemsPage);
  column->addWidget(problems, 1);
  column->addWidget(remedies);
  source->setObjectName("source");
  lowered->setObjectName("lowered");
  transaction->setObjectName("transaction");
  source->view().addActions(edits);
  timeline->addEdits(edits);
  inspector->addActions(edits);
  inspector->setContextMenuPolicy(Qt::ActionsContextMenu);

  arrayCard->addPage(tr("Array"), array);
  momentCard->addPage(tr("State"), moment);
  timelineCard->addPage(tr("Timeline"), timeline);
  timelineCard->addPage(tr("Transfers"), new TransferTable(state, edits));
  bdCard->addPage(tr("BD IDs"), bds);
  bdCard->addControl(bds->controls());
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
  for (Card *card : cards()) {
    card->setEnlarged(false);
    connect(card, &Card::enlargeToggled, this, [this, card] { toggleEnlarged(card); });
    const auto customise = [this] { m_isDefault = false; };
    connect(card, &Card::topLevelChanged, this, customise);
    connect(card->toggleViewAction(), &QAction::triggered, this, customise);
  }
  dockAsDefault();
}

QList<Card *> Panels::cards() const {
  return {arrayCard, momentCard, timelineCard, bdCard, inspectorCard, problemsCard, sourceCard};
}

CodePane &Panels::frontCode() const {
  const auto *listing = qobject_cast<ListingPane *>(sourceCard->currentPage());
  return listing ? listing->code() : *source;
}

void Panels::bringForward(Card *card, QWidget *page) {
  if (card->isHidden())
    endEnlargement();
  card->showPage(page);
}

void Panels::dockAsDefault() {
  addDockWidget(Qt::LeftDockWidgetArea, arrayCard);
  splitDockWidget(arrayCard, problemsCard, Qt::Vertical);
  splitDockWidget(problemsCard, sourceCard, Qt::Horizontal);
  splitDockWidget(arrayCard, timelineCard, Qt::Horizontal);
  splitDockWidget(timelineCard, inspectorCard, Qt::Horizontal);
  splitDockWidget(arrayCard, momentCard, Qt::Vertical);
  splitDockWidget(timelineCard, bdCard, Qt::Vertical);
}

void Panels::toggleEnlarged(Card *card) {
  if (m_beforeEnlarging) {
    endEnlargement();
    return;
  }
  m_beforeEnlarging = saveState();
  card->currentPage()->setFocus();
  for (Card *other : cards())
    if (other != card && !other->isFloating())
      other->hide();
  card->setEnlarged(true);
}

void Panels::endEnlargement() {
  if (m_beforeEnlarging)
    restoreState(*std::exchange(m_beforeEnlarging, {}));
  for (Card *card : cards())
    card->setEnlarged(false);
}

void Panels::setArrangement(const QByteArray &arrangement) {
  m_pendingArrangement = arrangement;
  if (isVisible())
    arrange();
}

QByteArray Panels::arrangement() const {
  return m_pendingArrangement.value_or(m_isDefault ? QByteArray()
                                                   : m_beforeEnlarging.value_or(saveState()));
}

bool Panels::event(QEvent *event) {
  const bool handled = QMainWindow::event(event);
  // A tab widget gives its page a size only after showing it.
  if (event->type() == QEvent::Show)
    QMetaObject::invokeMethod(this, &Panels::arrange, Qt::QueuedConnection);
  else if (event->type() == QEvent::Resize && m_isDefault && !m_beforeEnlarging)
    sizeAsDefault();
  // The only press that a main window takes is on a separator.
  else if (event->type() == QEvent::MouseButtonPress && event->isAccepted())
    m_isDefault = false;
  return handled;
}

void Panels::arrange() {
  if (!m_pendingArrangement)
    return;
  endEnlargement();
  m_isDefault = false;
  if (restoreState(*std::exchange(m_pendingArrangement, {})))
    return;
  for (Card *card : cards()) {
    card->setFloating(false);
    removeDockWidget(card);
  }
  dockAsDefault();
  for (Card *card : cards())
    card->show();
  sizeAsDefault();
  m_isDefault = true;
}

void Panels::sizeAsDefault() {
  const int em = fontMetrics().height();
  const int left = std::max(width() * 26 / 100, 18 * em);
  const int right = std::clamp(width() / 5, 22 * em, 28 * em);
  const int bottom = std::max(height() * 27 / 100, 15 * em);
  const int top = height() - bottom;
  resizeDocks({arrayCard, timelineCard, inspectorCard}, {left, width() - left - right, right},
              Qt::Horizontal);
  resizeDocks({problemsCard, sourceCard}, {width() / 2, width() / 2}, Qt::Horizontal);
  resizeDocks({arrayCard, momentCard, timelineCard, bdCard},
              {top * 64 / 100, top * 36 / 100, top * 56 / 100, top * 44 / 100}, Qt::Vertical);
  resizeDocks({inspectorCard, problemsCard}, {top, bottom}, Qt::Vertical);
}

} // namespace sluice::window

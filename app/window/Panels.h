#pragma once

#include "app/window/ListingPane.h"
#include "widgets/array/ArrayView.h"
#include "widgets/bds/BdView.h"
#include "widgets/chrome/Card.h"
#include "widgets/inspector/OptionsPanel.h"
#include "widgets/inspector/TransferInspector.h"
#include "widgets/problems/ProblemsView.h"
#include "widgets/problems/RemedyTable.h"
#include "widgets/state/StateView.h"
#include "widgets/timeline/TimelineView.h"

#include <QMainWindow>

namespace sluice::window {

/// The views of one document and the docks that they stand in.
class Panels : public QMainWindow {
  Q_OBJECT

public:
  /// `edits` act on the selection, and are offered wherever there is one.
  Panels(widgets::ViewState &state, const QList<QAction *> &edits, QWidget *parent);

  [[nodiscard]] QList<widgets::Card *> cards() const;
  /// An empty or unreadable one gives the default layout.
  void setArrangement(const QByteArray &arrangement);
  /// Empty for the default.
  [[nodiscard]] QByteArray arrangement() const;
  /// Also opens its card, and ends the enlargement of another.
  void bringForward(widgets::Card *card, QWidget *page);
  /// The source or the listing, whichever is in front.
  [[nodiscard]] widgets::CodePane &frontCode() const;

  widgets::ArrayView *array;
  widgets::StateView *moment;
  widgets::TimelineView *timeline;
  widgets::BdView *bds;
  widgets::TransferInspector *inspector = new widgets::TransferInspector;
  widgets::OptionsPanel *options = new widgets::OptionsPanel;
  QWidget *problemsPage = new QWidget;
  widgets::ProblemsView *problems = new widgets::ProblemsView;
  widgets::RemedyTable *remedies = new widgets::RemedyTable;
  widgets::CodePane *source = new widgets::CodePane;
  ListingPane *lowered;
  ListingPane *transaction;
  QComboBox *deviceChoice = new QComboBox;
  QComboBox *sequenceChoice = new QComboBox;

  widgets::Card *arrayCard = new widgets::Card(tr("Array"), this);
  widgets::Card *momentCard = new widgets::Card(tr("State"), this);
  widgets::Card *timelineCard = new widgets::Card(tr("Timeline"), this);
  widgets::Card *bdCard = new widgets::Card(tr("BD IDs"), this);
  widgets::Card *inspectorCard = new widgets::Card(tr("Inspector"), this);
  widgets::Card *problemsCard = new widgets::Card(tr("Problems"), this);
  widgets::Card *sourceCard = new widgets::Card(tr("Source"), this);

protected:
  bool event(QEvent *event) override;

private:
  void dockAsDefault();
  void sizeAsDefault();
  void arrange();
  void toggleEnlarged(widgets::Card *card);
  void endEnlargement();

  /// Docks can be sized only once the window has a size, so this waits until it is shown.
  std::optional<QByteArray> m_pendingArrangement;
  /// The user has moved no dock, so their sizes follow from the window's.
  bool m_isDefault = false;
  /// While one card has the whole window: the arrangement to go back to.
  std::optional<QByteArray> m_beforeEnlarging;
};

} // namespace sluice::window

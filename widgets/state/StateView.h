#pragma once

#include "widgets/ViewState.h"

#include <QAction>
#include <QWidget>

class QLabel;
class QTreeView;

namespace sluice::widgets {

class StateModel;
struct Stop;

/// Every channel, lock, queue and BD at the cursor, with the buttons that step it.
class StateView : public QWidget {
  Q_OBJECT

public:
  explicit StateView(ViewState &state, QWidget *parent = nullptr);

  /// For a menu: back and forwards by event (Shift+F10, F10), by TXN op (Shift+F11, F11), and run
  /// to the problem (F8). Their shortcuts work in the whole window while this view is visible.
  [[nodiscard]] QList<QAction *> stepActions() const { return actions(); }

  [[nodiscard]] QSize sizeHint() const override { return {360, 180}; }

protected:
  void resizeEvent(QResizeEvent *event) override;

private:
  void addActions();
  void stopAt(const std::optional<Stop> &stop);
  /// The first that has a moment, or else the first error. Null if there is none.
  [[nodiscard]] const Problem *problemToRunTo() const;
  void followSnapshot();
  void followCursor();
  void followSelection();
  void revealCurrent();

  ViewState &m_state;
  StateModel *m_model;
  QTreeView *m_tree;
  QLabel *m_time;
  QAction *m_toProblem = nullptr;
  /// The selection is being passed between the tree and the state, and must not be passed back.
  bool m_passingSelection = false;
  /// The user has scrolled or folded rows since the selection came, so it need not stay in sight.
  bool m_browsed = false;
};

} // namespace sluice::widgets

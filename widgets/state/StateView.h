#pragma once

#include "widgets/ViewState.h"

#include <QAction>
#include <QWidget>

namespace sluice::widgets {

/// Every channel, lock, queue and BD at the cursor, with the buttons that step it.
class StateView : public QWidget {
  Q_OBJECT

public:
  explicit StateView(ViewState &state, QWidget *parent = nullptr);

  /// For a menu: back and forwards by event (Shift+F10, F10), by TXN op (Shift+F11, F11), and run
  /// to the problem (F8). Their shortcuts work in the whole window while this view is visible.
  [[nodiscard]] QList<QAction *> stepActions() const;
};

} // namespace sluice::widgets

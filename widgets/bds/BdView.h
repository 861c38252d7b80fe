#pragma once

#include "widgets/ViewState.h"

#include <QWidget>

namespace sluice::widgets {

/// BD IDs over time against their limit: one bank in detail, all banks worst first, or the task
/// queues. It shows the selected bank, or else the worst.
class BdView : public QWidget {
  Q_OBJECT

public:
  explicit BdView(ViewState &state, QWidget *parent = nullptr);
};

} // namespace sluice::widgets

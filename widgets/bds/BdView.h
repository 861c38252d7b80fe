#pragma once

#include "widgets/ViewState.h"

#include <QWidget>

class QButtonGroup;
class QComboBox;

namespace sluice::widgets {

class BankPlot;

/// BD IDs over time against their limit: one bank in detail, all banks worst first, or the task
/// queues. It shows the selected bank, or else the worst.
class BdView : public QWidget {
  Q_OBJECT

public:
  explicit BdView(ViewState &state, QWidget *parent = nullptr);

  /// The choice of bank and chart. It stands above the chart unless it is given another parent.
  [[nodiscard]] QWidget *controls() const { return m_controls; }

  [[nodiscard]] QSize sizeHint() const override { return {720, 280}; }

private:
  void listBanks();
  void followSelection();
  void showBank(int index);

  ViewState &m_state;
  QWidget *m_controls = new QWidget;
  QComboBox *m_banks;
  QButtonGroup *m_pages;
  BankPlot *m_plot;
};

} // namespace sluice::widgets

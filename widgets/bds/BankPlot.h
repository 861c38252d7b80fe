#pragma once

#include "widgets/ViewState.h"

#include <QWidget>

namespace sluice::widgets {

/// One bank: a lifetime bar for each ID, and under those the number held, both against the limit.
/// It zooms, pans and selects as a timeline does.
class BankPlot : public QWidget {
  Q_OBJECT

public:
  explicit BankPlot(ViewState &state, QWidget *parent = nullptr);

  [[nodiscard]] std::optional<BankId> bank() const;
  void setBank(std::optional<BankId> bank);

  /// The middle of a row of BankRows at `time`.
  [[nodiscard]] QPoint pointOf(int row, Cycles time) const;
  /// Plain text.
  [[nodiscard]] QString toolTipAt(QPoint point) const;

private:
  /// The QCustomPlot, whose header is too slow to compile to be included here.
  class Chart;
  Chart *m_chart;
};

} // namespace sluice::widgets

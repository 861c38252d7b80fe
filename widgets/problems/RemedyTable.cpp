#include "widgets/problems/RemedyTable.h"

#include "widgets/Theme.h"

#include <cmath>

namespace sluice::widgets {
namespace {

constexpr int wholeRow = -1;

QString signOf(std::int64_t change) { return change < 0 ? "−" : "+"; }

} // namespace

QString txnGrowth(const document::Figures &before, const document::Figures &after) {
  if (!after.txnBytes)
    return "–";
  if (!before.txnBytes)
    return formatBytes(*after.txnBytes);
  const std::int64_t change = (*after.txnBytes - *before.txnBytes).count;
  return signOf(change) + formatBytes(Bytes(std::abs(change)));
}

QString timeGrowth(const document::Figures &before, const document::Figures &after) {
  // The time of a run that got stuck is no measure.
  if (before.cycles == Cycles(0) || before.verdict == Verdict::Deadlock)
    return formatTime(after.cycles);
  const auto percent =
      std::llround(100.0 * (after.cycles - before.cycles).count / before.cycles.count);
  return QString("%1%2 %").arg(signOf(percent)).arg(std::abs(percent));
}

RemedyTable::RemedyTable(QWidget *parent) : QFrame(parent) {
  setObjectName("remedies");
  m_grid->setContentsMargins(9, 3, 9, 1);
  m_grid->setHorizontalSpacing(14);
  m_grid->setVerticalSpacing(2);
  m_grid->setColumnStretch(0, 1);
  hide();
}

void RemedyTable::presentSearch() {
  // The old rows stay until the new ones come, so that the panel does not jump at each edit.
  setEnabled(false);
  if (isHidden()) {
    clearLayout(*m_grid);
    m_grid->addWidget(plainLabel(tr("Looking for remedies…"), Tone::Muted), 0, 0);
  }
  show();
}

void RemedyTable::present(const document::RemedyList &list) {
  clearLayout(*m_grid);
  setEnabled(true);
  int row = 0;
  if (!list.remedies.empty()) {
    QLabel *heading = new ElidedLabel(tr("Remedies, proven in simulation"), Tone::Success);
    heading->setToolTip(
        tr("Each was exported, decoded and simulated: it completes and moves the same data."));
    m_grid->addWidget(heading, row, 0);
    int column = 0;
    for (const QString &title : {tr("Peak IDs"), tr("Waits"), tr("TXN"), tr("Time")})
      m_grid->addWidget(plainLabel(title, Tone::Muted), row, ++column, Qt::AlignRight);
    for (const document::Remedy &remedy : list.remedies)
      addRemedy(++row, remedy);
  }
  if (!list.refusals.empty()) {
    QStringList strategies;
    QStringList reasons;
    for (const auto &[strategy, problem] : list.refusals) {
      strategies << toQString(toString(strategy));
      reasons << titleOf(strategy) + ": " + toQString(problem.message) + '.';
    }
    const QString first = toQString(list.refusals.front().second.message);
    QLabel *refused =
        list.remedies.empty()
            ? paragraph(tr("No remedy works: %1.").arg(first), Tone::Muted)
            : new ElidedLabel(tr("Does not work alone: %1 (%2).").arg(strategies.join(", "), first),
                              Tone::Muted);
    refused->setToolTip(plainToolTip(reasons.join('\n')));
    m_grid->addWidget(refused, ++row, 0, 1, wholeRow);
  }
  setVisible(row > 0);
}

void RemedyTable::addRemedy(int row, const document::Remedy &remedy) {
  QStringList details{toQString(remedy.title)};
  for (const auto *sentences : {&remedy.changes, &remedy.advice})
    for (const std::string &line : *sentences)
      details << sentence(line);
  auto *title = new ElidedLabel(details.front());
  title->setToolTip(plainToolTip(details.join('\n')));
  m_grid->addWidget(title, row, 0);

  const document::Figures &figures = remedy.figures;
  int column = 0;
  for (const QString &figure :
       {QString("%1/%2").arg(figures.peakIds).arg(figures.idLimit), QString::number(figures.waits),
        txnGrowth(remedy.before, figures), timeGrowth(remedy.before, figures)})
    m_grid->addWidget(plainLabel(figure), row, ++column, Qt::AlignRight);

  auto *buttons = new QHBoxLayout;
  buttons->setSpacing(4);
  buttons->addWidget(
      button(tr("Preview"), this, [this, remedy] { emit previewRequested(remedy); }));
  buttons->addWidget(button(
      tr("Apply"), this, [this, remedy] { emit applyRequested(remedy); },
      row == 1 ? Tone::Primary : Tone::Plain));
  m_grid->addLayout(buttons, row, ++column);
}

} // namespace sluice::widgets

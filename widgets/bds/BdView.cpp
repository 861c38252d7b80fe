#include "widgets/bds/BdView.h"

#include "widgets/bds/BankPlot.h"
#include "widgets/state/Wording.h"
#include "widgets/timeline/TrackCanvas.h"

#include <QBoxLayout>
#include <QButtonGroup>
#include <QComboBox>
#include <QStackedWidget>
#include <QToolButton>

#include <algorithm>

namespace sluice::widgets {
namespace {

Tracks bankTracks(const Schedule &schedule) {
  Tracks tracks;
  for (const BankRows &bank : schedule.banks())
    tracks.push_back(bankTrack(schedule, bank));
  return tracks;
}

/// The deepest first.
Tracks queueTracks(const Schedule &schedule) {
  std::vector<const sim::ChannelTrace *> channels;
  channels.reserve(schedule.trace.channels.size());
  for (const sim::ChannelTrace &channel : schedule.trace.channels)
    channels.push_back(&channel);
  std::ranges::sort(channels, {}, [&](const sim::ChannelTrace *channel) {
    return std::pair(-schedule.queueOf(*channel).peak(), channel->id);
  });
  Tracks tracks;
  for (const sim::ChannelTrace *channel : channels)
    tracks.push_back(queueTrack(schedule, *channel, false));
  return tracks;
}

} // namespace

BdView::BdView(ViewState &state, QWidget *parent)
    : QWidget(parent), m_state(state), m_banks(new QComboBox(this)),
      m_pages(new QButtonGroup(this)), m_plot(new BankPlot(state)) {
  setAutoFillBackground(true);
  setBackgroundRole(QPalette::Base);
  m_banks->setAccessibleName("Bank");
  m_banks->setSizeAdjustPolicy(QComboBox::AdjustToContents);
  m_banks->setMaxVisibleItems(20);
  m_banks->setMinimumWidth(12 * fontMetrics().averageCharWidth());
  auto *bar = new QHBoxLayout(m_controls);
  bar->setContentsMargins(4, 2, 4, 2);
  bar->setSpacing(2);
  bar->addWidget(m_banks);
  bar->addSpacing(6);
  bar->addStretch();

  auto *stack = new QStackedWidget(this);
  const auto addPage = [&](const char *name, const char *title, QWidget *page) {
    auto *button = new QToolButton(this);
    button->setObjectName(name + QString("Button"));
    button->setText(title);
    button->setCheckable(true);
    button->setAutoRaise(true);
    page->setObjectName(name);
    m_pages->addButton(button, stack->addWidget(page));
    bar->addWidget(button);
  };
  auto *overview = new TrackCanvas(state, bankTracks, TrackCanvas::Content::Charts);
  addPage("lifetimes", "Lifetimes", m_plot);
  addPage("allBanks", "All banks", overview);
  addPage("queues", "Queues", new TrackCanvas(state, queueTracks, TrackCanvas::Content::Charts));
  m_pages->button(0)->setChecked(true);

  auto *layout = new QVBoxLayout(this);
  layout->setContentsMargins({});
  layout->setSpacing(0);
  layout->addWidget(m_controls);
  layout->addWidget(stack, 1);

  connect(m_pages, &QButtonGroup::idClicked, stack, &QStackedWidget::setCurrentIndex);
  connect(overview, &TrackCanvas::rowActivated, m_pages->button(0), &QAbstractButton::click);
  connect(m_banks, &QComboBox::activated, this, [this](int index) {
    showBank(index);
    m_pages->button(0)->click();
    m_state.select({.bank = m_plot->bank()});
  });
  connect(&state, &ViewState::snapshotChanged, this, &BdView::listBanks);
  connect(&state, &ViewState::selectionChanged, this, &BdView::followSelection);
  listBanks();
}

void BdView::listBanks() {
  m_banks->clear();
  int shown = 0;
  if (const Schedule *schedule = m_state.schedule()) {
    for (const BankRows &bank : schedule->banks()) {
      // A bank that has just been repaired stays in sight, unless another needs repair.
      if (bank.use().bank == m_plot->bank() &&
          (bank.overflows() || !schedule->banks().front().overflows()))
        shown = m_banks->count();
      m_banks->addItem(titleOf(bank.use().bank) + ": " + describePeak(bank.use()));
    }
  }
  m_banks->setVisible(m_banks->count() > 0);
  showBank(shown);
}

void BdView::followSelection() {
  if (!m_state.schedule())
    return;
  const Selection &selection = m_state.selection();
  const std::vector<BankRows> &banks = m_state.schedule()->banks();
  const auto found = std::ranges::find_if(banks, [&](const BankRows &rows) {
    const BankId bank = rows.use().bank;
    return selection.bank ? bank == selection.bank : bank.tile == selection.tile;
  });
  if (found != banks.end())
    showBank(int(found - banks.begin()));
}

void BdView::showBank(int index) {
  m_banks->setCurrentIndex(index);
  m_plot->setBank(index < m_banks->count()
                      ? std::optional(m_state.schedule()->banks()[index].use().bank)
                      : std::nullopt);
}

} // namespace sluice::widgets

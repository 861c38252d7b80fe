#include "widgets/compare/CompareView.h"

#include "widgets/Theme.h"
#include "widgets/bds/BdView.h"
#include "widgets/state/Schedule.h"
#include "widgets/timeline/TimelineView.h"

#include <llvm/ADT/StringMap.h>
#include <llvm/ADT/StringRef.h>

#include <QShortcut>
#include <QSplitter>

namespace sluice::widgets {
namespace {

/// The lines of `text` that `other` lacks, or has fewer of.
std::vector<int> linesOnlyIn(llvm::StringRef text, llvm::StringRef other) {
  llvm::StringMap<int> unmatched;
  for (const llvm::StringRef line : llvm::split(other, '\n'))
    ++unmatched[line.trim()];
  std::vector<int> lines;
  int number = 0;
  for (const llvm::StringRef line : llvm::split(text, '\n')) {
    ++number;
    if (--unmatched[line.trim()] < 0)
      lines.push_back(number);
  }
  return lines;
}

QString summaryOf(const document::Snapshot &snapshot) {
  if (!snapshot.hasProgram)
    return snapshot.report.problems.empty() ? QString()
                                            : sentence(snapshot.report.problems.front().message);
  const document::Figures figures = document::figuresOf(snapshot);
  QStringList parts{CompareView::tr("%1 of %2 IDs").arg(figures.peakIds).arg(figures.idLimit),
                    counted(figures.waits, "wait"), counted(figures.bdRuns, "BD run")};
  if (figures.txnBytes)
    parts << CompareView::tr("%1 of TXN").arg(formatBytes(*figures.txnBytes));
  return (parts << CompareView::tr("about %1").arg(formatTime(figures.cycles))).join(" · ");
}

/// The follower keeps to the leader's cursor and channel.
void lead(ViewState &leader, ViewState &follower) {
  QObject::connect(&leader, &ViewState::cursorChanged, &follower,
                   [&] { follower.setCursor(leader.cursor()); });
  QObject::connect(&leader, &ViewState::selectionChanged, &follower, [&] {
    if (const auto channel = leader.selection().channel;
        channel && channel != follower.selection().channel)
      follower.select({.channel = channel});
  });
}

QFrame *sheet() {
  auto *frame = new QFrame;
  frame->setObjectName("sheet");
  return frame;
}

} // namespace

CompareView::CompareView(const QString &title, const Subject &first, const Subject &second,
                         QWidget *parent)
    : QWidget(parent) {
  QFrame *head = sheet();
  auto *headRow = new QHBoxLayout(head);
  headRow->addLayout(m_remarks, 1);
  headRow->addLayout(m_buttons);
  headRow->setAlignment(m_buttons, Qt::AlignTop);
  m_remarks->setSpacing(2);
  addRemark(title, Tone::Heading);
  m_data->setObjectName("dataComparison");
  m_data->setText(tr("Comparing the data…"));
  m_remarks->addWidget(m_data);
  m_buttons->addWidget(button(tr("Close"), this, [this] { emit closeRequested(); }));
  new QShortcut(Qt::Key_Escape, this, this, &CompareView::closeRequested);

  auto *sides = new QHBoxLayout;
  sides->addWidget(makeSide(m_sides[0], first, *second.snapshot), 1);
  sides->addWidget(makeSide(m_sides[1], second, *first.snapshot), 1);
  m_sides[0].state.shareTimeWith(m_sides[1].state);
  lead(m_sides[0].state, m_sides[1].state);
  lead(m_sides[1].state, m_sides[0].state);
  for (Side &side : m_sides)
    if (const Schedule *schedule = side.state.schedule();
        schedule && !schedule->banks().empty() && schedule->banks().front().overflows())
      side.state.select({.channel = schedule->largestHolderOf(schedule->banks().front()).channel});
  auto *column = new QVBoxLayout(this);
  column->setContentsMargins({});
  column->setSpacing(6);
  column->addWidget(head);
  column->addLayout(sides, 1);

  const QList<QSplitter *> splitters = findChildren<QSplitter *>("side");
  for (QSplitter *moved : splitters)
    connect(moved, &QSplitter::splitterMoved, this, [moved, splitters] {
      for (QSplitter *splitter : splitters)
        splitter->setSizes(moved->sizes());
    });
}

CompareView::~CompareView() {
  // The views go before the states that they watch.
  qDeleteAll(findChildren<QWidget *>(Qt::FindDirectChildrenOnly));
}

QWidget *CompareView::makeSide(Side &side, const Subject &subject,
                               const document::Snapshot &other) {
  const document::Snapshot &snapshot = *subject.snapshot;
  side.state.setSnapshot(subject.snapshot);
  auto *timeline = new TimelineView(side.state);
  timeline->setEditable(false);

  CodeView &code = side.source->view();
  code.setReadOnly(true);
  code.setBytes(snapshot.text());
  code.setProblems(snapshot.report.problems);
  code.markLines(linesOnlyIn(snapshot.text(), other.text()));
  code.revealLine(firstChangedLine(snapshot.text(), other.text()));
  connect(&code, &CodeView::linePicked, &side.state, &ViewState::selectLine);
  connect(&side.state, &ViewState::selectionChanged, &code,
          [&] { code.revealLine(side.state.selection().location.line); });
  connect(&side.state, &ViewState::activated, &code,
          [&] { code.goTo(side.state.selection().location); });

  auto *views = new QSplitter(Qt::Vertical);
  views->setObjectName("side");
  views->addWidget(timeline);
  views->addWidget(new BdView(side.state));
  views->addWidget(side.source);
  views->setSizes({3400, 3200, 1800});

  auto *heading = new QHBoxLayout;
  heading->setContentsMargins(9, 6, 9, 4);
  heading->setSpacing(10);
  heading->addWidget(new ElidedLabel(subject.title, Tone::Heading));
  heading->addWidget(plainLabel(nameOf(snapshot.report.verdict), toneOf(snapshot.report.verdict)));
  heading->addWidget(new ElidedLabel(summaryOf(snapshot), Tone::Muted), 1);

  QFrame *frame = sheet();
  frame->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Expanding);
  QVBoxLayout *column = tightColumn(frame);
  column->setContentsMargins(1, 1, 1, 3);
  column->addLayout(heading);
  column->addWidget(views, 1);
  return frame;
}

void CompareView::presentData(const analysis::DataComparison &data) {
  using enum analysis::DataComparison::Result;
  const QString detail = toQString(data.detail);
  if (data.result == Same) {
    m_data->setText(tr("In simulation, both move the same data."));
    setTone(*m_data, Tone::Success);
  } else if (data.result == Different) {
    m_data->setText(tr("The data differ: %1.").arg(detail));
    setTone(*m_data, Tone::Error);
    m_sides[0].state.activate({.location = data.inFirst});
    m_sides[1].state.activate({.location = data.inSecond});
  } else {
    m_data->setText(tr("Whether the data are the same cannot be told: %1.").arg(detail));
    setTone(*m_data, Tone::Warning);
  }
}

void CompareView::addRemark(const QString &text, Tone tone) {
  m_remarks->addWidget(paragraph(text, tone));
}

void CompareView::addButton(QPushButton *extra) {
  m_buttons->insertWidget(m_buttons->count() - 1, extra);
}

} // namespace sluice::widgets

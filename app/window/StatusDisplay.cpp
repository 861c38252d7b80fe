#include "app/window/StatusDisplay.h"

#include "app/window/RunDialog.h"
#include "widgets/Theme.h"

namespace sluice::window {

using namespace widgets;
using namespace std::chrono_literals;

namespace {

/// "Checking: lowering, step 2 of 3… 4 s".
QString describe(const JobTracker &job) {
  const Progress &progress = job.progress();
  QString text = job.activity();
  if (progress.total > 0)
    text += StatusDisplay::tr(": %1, step %2 of %3")
                .arg(progress.step)
                .arg(progress.done + 1)
                .arg(progress.total);
  const auto seconds = job.elapsed() / 1s;
  return text + u'…' + (seconds > 0 ? StatusDisplay::tr(" %1 s").arg(seconds) : QString());
}

/// For a toolbar that has no room for the first problem's message.
QString briefVerdictOf(const analysis::Report &report) {
  const QString name = nameOf(report.verdict);
  const auto shortest = std::ranges::max_element(
      report.banks, {}, [](const analysis::BankUse &use) { return use.peak - use.limit; });
  if (report.verdict == Verdict::DoesNotFit && shortest != report.banks.end() &&
      shortest->peak > shortest->limit)
    return StatusDisplay::tr("%1: needs %2 of %3 BD IDs")
        .arg(name)
        .arg(shortest->peak)
        .arg(shortest->limit);
  const int line = report.verdict < Verdict::Undecided ? report.problems.front().location.line : 0;
  return line > 0 ? StatusDisplay::tr("%1: see line %2").arg(name).arg(line) : name;
}

} // namespace

StatusDisplay::StatusDisplay(QToolBar &toolBar, QStatusBar &statusBar, device::Host host)
    : m_host(std::move(host)),
      m_cancel(button(tr("Cancel"), this, [this] { m_workspace->cancelActivities(); })),
      m_device(button({}, this, [this] { explainDevice(); })) {
  m_verdict->setObjectName("verdict");
  m_verdict->setIndent(0);
  m_verdict->setCursor(Qt::PointingHandCursor);
  m_verdict->installEventFilter(this);
  auto *corner = new QWidget;
  auto *row = new QHBoxLayout(corner);
  corner->setContentsMargins(12, 0, 0, 0);
  row->setContentsMargins({});
  row->addStretch();
  row->addWidget(m_verdict, 0, Qt::AlignVCenter);
  corner->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Preferred);
  corner->installEventFilter(this);
  toolBar.addWidget(corner);

  m_message->setObjectName("status");
  m_message->setContentsMargins(6, 0, 0, 0);
  m_progress->setObjectName("progress");
  m_progress->setTextVisible(false);
  m_progress->setFixedWidth(90);
  m_device->setObjectName("npu");
  m_cancel->setFlat(true);
  m_device->setFlat(true);
  m_device->setFocusPolicy(Qt::NoFocus);
  auto *work = new QWidget;
  row = new QHBoxLayout(work);
  row->setContentsMargins({});
  row->addWidget(m_message);
  row->addWidget(m_progress);
  row->addWidget(m_cancel);
  row->addStretch();
  statusBar.setSizeGripEnabled(false);
  statusBar.addPermanentWidget(work, 1);
  statusBar.addPermanentWidget(m_device);

  m_patience.setInterval(200ms);
  connect(&m_patience, &QTimer::timeout, this, [this] {
    m_progress->show();
    refresh();
  });
  refresh();
  diagnose(false);
}

void StatusDisplay::follow(Workspace *workspace) {
  if (m_workspace)
    m_workspace->disconnect(this);
  m_workspace = workspace;
  if (workspace)
    connect(workspace, &Workspace::statusChanged, this, &StatusDisplay::refresh);
  refresh();
}

void StatusDisplay::explainDevice() { diagnose(true); }

void StatusDisplay::diagnose(bool thenExplain) {
  m_diagnosing.start(
      tr("Looking for an NPU"),
      [host = m_host](const std::stop_token &stop) { return device::diagnose(host, {}, stop); },
      [this, thenExplain](const device::Diagnosis &diagnosis) {
        m_device->setText(withoutMnemonics(headlineOf(diagnosis)) +
                          (diagnosis.ready() ? "" : tr(" (why?)")));
        if (thenExplain)
          showDiagnosis(m_device->window(), diagnosis);
      });
}

QString StatusDisplay::standing() const {
  const Session &session = m_workspace->session();
  if (!session.isChecked())
    return session.isCheckPending() ? m_message->text() : tr("Not checked. Press F5 to check.");
  QString checked = tr("Checked in %1 ms").arg(session.checkDuration().count());
  if (m_workspace->showsOlderVersion())
    return checked + tr(" · the views show the last version that could be read");
  switch (session.snapshot()->report.verdict) {
  case Verdict::Completes:
  case Verdict::Deadlock:
    return checked + tr(" · the verdict holds for every timing · times are estimates");
  case Verdict::DoesNotFit:
    return checked + tr(" · simulated as if there were no limits · times are estimates");
  case Verdict::Invalid:
    return checked;
  default:
    return checked + tr(" · times are estimates");
  }
}

void StatusDisplay::refresh() {
  const JobTracker *activity = m_workspace ? m_workspace->activity() : nullptr;
  if (!activity) {
    m_patience.stop();
    m_progress->hide();
  } else if (!m_patience.isActive()) {
    m_patience.start();
  }
  const bool waiting = !m_progress->isHidden();
  m_cancel->setVisible(waiting);
  m_verdict->setVisible(m_workspace);
  if (!m_workspace) {
    m_message->clear();
    return;
  }
  const Session &session = m_workspace->session();
  m_message->setText(waiting ? describe(*activity) : standing());
  if (waiting) {
    // A step that has begun counts half.
    m_progress->setRange(0, 2 * activity->progress().total);
    m_progress->setValue(2 * activity->progress().done + 1);
  }
  setTone(*m_message, m_workspace->showsOlderVersion() ? Tone::Warning : Tone::Muted);

  // An old verdict may stand for a moment, but never for long.
  if (!session.snapshot() || (!session.isChecked() && (waiting || !session.isCheckPending()))) {
    m_verdict->setText(session.isCheckPending() ? tr("Checking…") : tr("Not checked"));
    m_verdict->setToolTip({});
    setTone(*m_verdict, Tone::Muted);
    return;
  }
  const analysis::Report &report = session.snapshot()->report;
  QString text = nameOf(report.verdict);
  if (report.verdict != Verdict::Completes)
    text += ": " + toQString(report.problems.front().message);
  else if (!report.problems.empty())
    text += tr(", with %1").arg(counted(std::ssize(report.problems), "warning"));
  const int padding = m_verdict->width() - m_verdict->contentsRect().width();
  const int room = m_verdict->parentWidget()->contentsRect().width() - padding;
  m_verdict->setText(
      m_verdict->fontMetrics().horizontalAdvance(text) <= room ? text : briefVerdictOf(report));
  m_verdict->setToolTip(plainToolTip(text));
  setTone(*m_verdict, toneOf(report.verdict));
}

bool StatusDisplay::eventFilter(QObject *watched, QEvent *event) {
  if (watched != m_verdict && event->type() == QEvent::Resize)
    refresh();
  if (watched != m_verdict || event->type() != QEvent::MouseButtonPress || !m_workspace ||
      !m_workspace->session().snapshot())
    return false;
  Panels &panels = m_workspace->panels();
  m_workspace->cover(nullptr);
  panels.bringForward(panels.problemsCard, panels.problemsPage);
  if (const Problems &problems = m_workspace->session().snapshot()->report.problems;
      !problems.empty())
    m_workspace->showProblem(problems.front());
  return true;
}

} // namespace sluice::window

#include "app/window/Workspace.h"

#include "app/window/Preferences.h"
#include "app/window/Repairs.h"
#include "engine/document/Files.h"
#include "widgets/state/Schedule.h"
#include "widgets/transfers/AddTransferDialog.h"

#include <QApplication>
#include <QScopedValueRollback>

#include <numeric>

namespace sluice::window {
namespace {

using namespace std::chrono_literals;
using namespace widgets;
using document::Snapshot;
using document::Transfer;
namespace edits = document::edit;

bool isReadable(const Snapshot &snapshot) {
  return snapshot.hasProgram || !snapshot.transfers.empty();
}

bool usesChannel(const Transfer &transfer, ChannelId channel) {
  return std::ranges::find(transfer.channels, channel) != transfer.channels.end();
}

void offer(QComboBox &choice, const std::vector<std::string> &names, const std::string &current) {
  choice.clear();
  for (const std::string &name : names)
    choice.addItem('@' + toQString(name), toQString(name));
  choice.setCurrentIndex(choice.findData(toQString(current)));
  choice.setVisible(names.size() > 1);
}

} // namespace

Workspace::Workspace(const document::Source &source, const QString &name,
                     const QList<QAction *> &edits, std::unique_ptr<RecoveryFile> recovery,
                     QWidget *parent)
    : QWidget(parent), m_session(source, name, preferences::optionsOf(fromPath(source.path))),
      m_recovery(std::move(recovery)), m_panels(m_state, edits, &m_pages) {
  m_pages.addWidget(&m_panels);
  auto *column = new QVBoxLayout(this);
  column->setContentsMargins(6, 4, 6, 0);
  column->addWidget(&m_question);
  column->addWidget(&m_pages, 1);
  m_question.setObjectName("question");
  m_toast.setObjectName("toast");
  m_toastTimer.setSingleShot(true);
  connect(&m_toastTimer, &QTimer::timeout, this, [this] {
    if (m_toast.underMouse())
      m_toastTimer.start();
    else
      m_toast.hide();
  });

  // In this order, a new snapshot reaches the views before anything else hears of it.
  connectSession();
  connectPanels();
  m_repairs = std::make_unique<Repairs>(*this);
  m_jobs = {&m_repairs->fitting(),         &m_writing,
            &m_session.editing(),          &m_session.checking(),
            &m_repairs->comparing(),       &m_repairs->searching(),
            &m_panels.lowered->deriving(), &m_panels.transaction->deriving()};
  for (const JobTracker *job : m_jobs)
    connect(job, &JobTracker::activityChanged, this, &Workspace::statusChanged);
  presentText();
  presentSelection();
}

Workspace::~Workspace() {
  // A field that loses the focus now must not start an edit.
  for (QObject *child : findChildren<QObject *>())
    child->disconnect(this);
  m_recovery->disconnect(this);
  cover(nullptr);
}

void Workspace::connectSession() {
  m_recovery->follow(m_session);
  connect(m_recovery.get(), &RecoveryFile::writeFailed, this, [this](const Problem &problem) {
    tell(tr("Your edits could not be recovered after a crash. ") + sentence(problem.message),
         Tone::Warning);
  });
  connect(&m_session, &Session::textChanged, this, [this] {
    m_typed = false;
    m_toast.hide();
    presentText();
  });
  connect(&m_session, &Session::snapshotChanged, this, &Workspace::takeSnapshot);
  connect(&m_session, &Session::optionsOrPathChanged, this,
          [this] { preferences::setOptionsOf(m_session.path(), m_session.options()); });
  connect(&m_session, &Session::changedOnDisk, this, &Workspace::offerReload);
  connect(&m_session, &Session::savedStateChanged, this, [this] {
    if (!m_question.isHidden() && !m_session.isModified() && !m_session.isChangedOnDisk())
      m_question.hide();
  });
  connect(&m_session, &Session::editRefused, this, [this](const Problem &problem) {
    m_thenSelect = {};
    presentSelection();
    tell(sentence(problem.message), Tone::Error);
  });
  for (const auto change : {&Session::outdated, &Session::savedStateChanged})
    connect(&m_session, change, this, &Workspace::statusChanged);
  connect(&m_session.history(), &QUndoStack::indexChanged, this, &Workspace::statusChanged);
}

void Workspace::connectPanels() {
  CodeView &code = m_panels.source->view();
  connect(&code, &CodeView::edited, this, [this](const ByteChange &change) {
    m_session.type(change);
    m_typed = true;
  });
  connect(&code, &CodeView::linePicked, this, [this](int line) {
    if (m_session.isChecked() && m_basis == m_session.snapshot())
      m_state.selectLine(line);
  });
  connect(&m_state, &ViewState::selectionChanged, this, [this] {
    if (!m_takingSnapshot)
      presentSelection();
  });
  connect(&m_state, &ViewState::activated, this, [this, &code] {
    m_panels.bringForward(m_panels.sourceCard, m_panels.source);
    code.goTo(m_state.selection().location);
  });
  connect(m_panels.problems, &ProblemsView::problemPicked, this, &Workspace::showProblem);
  connect(m_panels.problems, &ProblemsView::channelPicked, this, [this](ChannelId channel) {
    m_state.select({.location = m_state.schedule()->locationOf(channel), .channel = channel});
  });
  connect(m_panels.inspector, &TransferInspector::editRequested, this,
          [this](const document::Edit &request) { edit(request); });
  connect(m_panels.array, &ArrayView::transferRequested, this, &Workspace::addTransfer,
          Qt::QueuedConnection);
  connect(m_panels.timeline, &TimelineView::waitMoved, this, &Workspace::moveWait);
  connect(m_panels.timeline, &TimelineView::resetMoved, this,
          [this](SourceLocation reset, SourceLocation before) { moveMarker({reset, before}); });

  connect(m_panels.options, &OptionsPanel::optionsEdited, this,
          [this](const document::Options &options) { m_session.setOptions(options); });
  for (QComboBox *choice : {m_panels.deviceChoice, m_panels.sequenceChoice})
    connect(choice, &QComboBox::activated, this, [this, choice] {
      document::Options options = m_session.options();
      options.device = m_panels.deviceChoice->currentData().toString().toStdString();
      options.sequence =
          choice == m_panels.sequenceChoice ? choice->currentData().toString().toStdString() : "";
      m_session.setOptions(std::move(options));
    });
}

void Workspace::presentText() {
  CodeView &code = m_panels.source->view();
  code.setReadOnly(!m_session.isEditable());
  m_panels.timeline->setEditable(m_session.isEditable());
  if (m_session.isEditable())
    code.setBytes(m_session.source().bytes);
  else if (m_session.snapshot())
    code.setBytes(m_session.snapshot()->listing);
}

void Workspace::takeSnapshot() {
  const document::SnapshotPtr &snapshot = m_session.snapshot();
  const Problems &problems = snapshot->report.problems;
  const QScopedValueRollback taking(m_takingSnapshot, true);
  presentText();
  m_panels.source->view().setProblems(problems);
  m_panels.problems->present(snapshot, m_session.name());
  m_panels.problemsCard->setPageTitle(m_panels.problemsPage,
                                      problems.empty() ? tr("Problems")
                                                       : tr("Problems  %1").arg(problems.size()));
  const document::SnapshotPtr previous = m_basis;
  const Selection selection = m_state.selection();
  if (isReadable(*snapshot))
    m_basis = snapshot;
  if (snapshot->hasProgram || !m_state.snapshot())
    m_state.setSnapshot(snapshot);
  if (snapshot->hasProgram)
    m_panels.arrayCard->setPageTitle(
        m_panels.array, tr("Array  %1").arg(toQString(toString(snapshot->program.device))));
  m_panels.options->present(m_session.options(), m_state.snapshot()->kernels);
  presentChoices();

  if (isReadable(*snapshot))
    carrySelection(selection, previous.get());
  else if (!m_basis && !m_typed && !problems.empty())
    m_panels.source->view().goTo(problems.front().location);
  m_thenSelect = {};
  presentSelection();
}

/// Keeps the same thing selected, or in a new document selects what most needs a look.
void Workspace::carrySelection(const Selection &selection, const Snapshot *previous) {
  const Snapshot &snapshot = *m_basis;
  if (m_typed) {
    m_state.selectLine(m_panels.source->view().currentLine());
  } else if (const auto found = m_thenSelect ? m_thenSelect(snapshot) : std::nullopt) {
    m_state.selectLine(found->line);
  } else if (!previous || previous->device != snapshot.device) {
    selectFirstLook();
  } else {
    m_state.select(carriedOver(selection, *previous, snapshot));
  }
}

/// The first error, or else the largest holder of the fullest bank.
void Workspace::selectFirstLook() {
  const Schedule *schedule = m_state.schedule();
  if (m_basis->report.verdict < Verdict::Undecided) {
    m_state.showProblem(m_basis->report.problems.front());
  } else if (schedule && !schedule->banks().empty()) {
    m_state.select(schedule->largestHolderOf(schedule->banks().front()));
  }
}

void Workspace::presentChoices() {
  const Snapshot &snapshot = *m_session.snapshot();
  if (snapshot.devices.empty())
    return;
  std::vector<std::string> devices;
  std::vector<std::string> sequences;
  for (const passes::DeviceOutline &device : snapshot.devices) {
    devices.push_back(device.name);
    if (device.name == snapshot.device)
      sequences = device.sequences;
  }
  offer(*m_panels.deviceChoice, devices, snapshot.device);
  offer(*m_panels.sequenceChoice, sequences, snapshot.sequence);

  // A choice that a new version of the file no longer offers gives way to the default.
  document::Options options = m_session.options();
  if (std::ranges::find(devices, options.device) == devices.end())
    options.device.clear();
  if (std::ranges::none_of(snapshot.devices, [&](const passes::DeviceOutline &device) {
        return std::ranges::count(device.sequences, options.sequence) > 0;
      }))
    options.sequence.clear();
  m_session.setOptions(std::move(options));
}

const document::Marker *Workspace::selectedMarker() const {
  if (!m_basis)
    return nullptr;
  const auto found = std::ranges::find(m_basis->markers, m_state.selection().location.line,
                                       [](const auto &marker) { return marker.location.line; });
  return found == m_basis->markers.end() ? nullptr : &*found;
}

const Transfer *Workspace::selectedTransfer() const {
  if (!m_basis || selectedMarker())
    return nullptr;
  const Selection &selection = m_state.selection();
  if (const Transfer *transfer = transferOf(selection, *m_basis))
    return transfer;
  const auto found = std::ranges::find_if(m_basis->transfers, [&](const Transfer &transfer) {
    return selection.channel && usesChannel(transfer, *selection.channel);
  });
  return found == m_basis->transfers.end() ? nullptr : &*found;
}

bool Workspace::showsOlderVersion() const {
  return m_state.schedule() && m_state.snapshot() != m_session.snapshot();
}

void Workspace::presentSelection() {
  const Transfer *transfer = selectedTransfer();
  const document::Marker *marker = selectedMarker();
  const bool linesHold = m_basis == m_session.snapshot();
  m_panels.inspector->setEnabled(linesHold);
  if (transfer) {
    m_panels.inspector->present(
        *m_basis, *transfer, m_state.selection().channel,
        transfer->channels.empty() ? 0 : m_state.flowIndexOf(transfer->channels.front()));
  } else if (marker) {
    m_panels.inspector->presentNothing(
        tr("%1 on line %2.\n\nDrag it in the timeline, or move it with Alt+Up and Alt+Down. The "
           "Delete key removes it.")
            .arg(marker->kind == document::Marker::Kind::Wait ? tr("A wait") : tr("A BD-ID reset"))
            .arg(marker->location.line));
  } else {
    m_panels.inspector->presentNothing(
        m_basis && m_basis->transfers.empty() && m_session.isEditable()
            ? tr("Drag from one tile of the array to another to add a transfer.")
            : tr("Select a transfer in the timeline, the table or the source."));
  }

  int first = m_state.selection().location.line;
  int last = first;
  if (transfer &&
      (first == 0 || (first >= transfer->location.line && first <= transfer->lastLine))) {
    first = transfer->location.line;
    last = std::max(first, transfer->lastLine);
  }
  std::vector<int> lines(linesHold && first > 0 ? last - first + 1 : 0);
  std::iota(lines.begin(), lines.end(), first);
  CodeView &code = m_panels.source->view();
  if (!lines.empty() && lines != code.markedLines() &&
      !(code.hasFocus() && (m_typed || std::ranges::binary_search(lines, code.currentLine()))))
    code.revealLine(first);
  code.markLines(std::move(lines));
  emit statusChanged();
}

void Workspace::showProblem(const Problem &problem) {
  if (m_state.snapshot() == m_session.snapshot())
    m_state.showProblem(problem);
  if (problem.location.line == 0)
    return;
  m_panels.bringForward(m_panels.sourceCard, m_panels.source);
  m_panels.source->view().goTo(problem.location);
  if (!m_session.snapshot()->hasProgram)
    m_panels.source->setFocus();
}

void Workspace::edit(const document::Edit &edit, Finder thenSelect) {
  if (!m_basis)
    return;
  m_thenSelect = std::move(thenSelect);
  m_session.apply(edit, m_basis);
}

void Workspace::replaceText(const std::string &bytes, const QString &label) {
  const int line = firstChangedLine(m_session.source().bytes, bytes);
  // The button that asked for this goes away, and would pass the keys on to the source.
  m_panels.setFocus();
  m_session.replaceText(bytes, label);
  m_panels.source->view().revealLine(line);
  m_thenSelect = [line](const Snapshot &) { return SourceLocation{line, 0}; };
}

void Workspace::addTransfer(TileId from, TileId to) {
  if (!m_basis || !m_basis->hasProgram || !m_session.isEditable()) {
    tell(tr("Transfers can be added only to IR that has no error."), Tone::Warning);
    return;
  }
  const document::SnapshotPtr basis = m_basis;
  AddTransferDialog dialog(basis, from, to, this);
  if (dialog.exec() != QDialog::Accepted)
    return;
  const edits::Add add = dialog.transfer();
  const ChannelId inArray = add.from.tile.kind() == TileKind::Shim ? add.to : add.from;
  m_thenSelect = [inArray](const Snapshot &snapshot) -> std::optional<SourceLocation> {
    for (const Transfer &transfer : snapshot.transfers)
      if (usesChannel(transfer, inArray))
        return transfer.location;
    return std::nullopt;
  };
  m_session.apply(add, basis);
}

/// It is selected in its new place.
void Workspace::moveMarker(const edits::Move &move) {
  const auto position = std::ranges::count_if(m_basis->markers, [&](const document::Marker &other) {
    return other.location != move.what &&
           (move.side == edits::Move::Side::After ? other.location <= move.anchor
                                                  : other.location < move.anchor);
  });
  edit(move, [position](const Snapshot &snapshot) {
    return position < std::ssize(snapshot.markers)
               ? std::optional(snapshot.markers[position].location)
               : std::nullopt;
  });
}

void Workspace::moveWait(SourceLocation wait, SourceLocation before) {
  if (before.line > 0)
    moveMarker({wait, before});
  else if (const auto &sequence = m_state.snapshot()->program.sequence)
    moveMarker({wait, sequence->back().location, edits::Move::Side::After});
}

void Workspace::finishEditing() {
  if (auto *field = qobject_cast<NumberField *>(focusWidget()))
    field->commit();
  m_session.editing().finish();
}

void Workspace::reload() {
  const bool hadEdits = m_session.isModified();
  if (const Result<void> reloaded = m_session.reload(); !reloaded)
    tell(sentence(reloaded.error().message), Tone::Error);
  else
    tell(tr("Reloaded %1.").arg(m_session.name()) +
             (hadEdits ? tr(" Undo brings your edits back.") : ""),
         Tone::Plain);
}

void Workspace::pairWith(const QString &path) {
  Result<std::string> bytes = document::readFile(toPath(path));
  if (!bytes) {
    tell(sentence(bytes.error().message), Tone::Error);
    return;
  }
  m_session.setCompanion({toPath(path), std::move(*bytes)});
  if (!m_session.isEditable())
    m_question.hide();
}

void Workspace::offerReload() {
  if (!m_session.isModified() && !m_session.editing().isBusy()) {
    reload();
    return;
  }
  m_question.present(
      tr("%1 has changed on disk, and you have unsaved edits.").arg(m_session.name()),
      Tone::Warning, {{tr("Reload"), [this] { reload(); }}, {tr("Keep my edits"), {}}});
}

void Workspace::tell(const QString &message, Tone tone, std::vector<Banner::Choice> choices) {
  choices.push_back({tr("Dismiss"), {}});
  m_toast.present(message, tone, choices);
  placeToast();
  m_toastTimer.start(5s + 50ms * message.size());
}

void Workspace::announce(const QString &message, Tone tone, std::vector<Banner::Choice> choices) {
  choices.push_back({tr("Dismiss"), {}});
  m_question.present(message, tone, choices);
}

void Workspace::placeToast() {
  constexpr int margin = 12;
  m_toast.ensurePolished();
  const int wanted =
      fontMetrics().horizontalAdvance(m_toast.message()) + m_toast.minimumSizeHint().width();
  const int across = std::min(wanted, width() / 2 - 2 * margin);
  const int down = m_toast.heightForWidth(across);
  m_toast.setGeometry(margin, height() - down - margin, across, down);
  m_toast.raise();
}

void Workspace::resizeEvent(QResizeEvent * /*event*/) { placeToast(); }

void Workspace::cover(QWidget *page) {
  if (QWidget *old = m_pages.widget(1)) {
    m_pages.removeWidget(old);
    old->deleteLater();
    m_panels.setFocus();
  }
  if (page) {
    m_pages.setCurrentIndex(m_pages.addWidget(page));
    page->setFocus();
  }
}

const JobTracker *Workspace::activity() const {
  const auto busy = std::ranges::find_if(m_jobs, &JobTracker::isBusy);
  return busy == m_jobs.end() ? nullptr : *busy;
}

void Workspace::cancelActivities() {
  if (m_repairs->searching().isBusy())
    m_panels.remedies->present({});
  for (JobTracker *job : m_jobs)
    job->cancel();
  presentSelection();
}

} // namespace sluice::window

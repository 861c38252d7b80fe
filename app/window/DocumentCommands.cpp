#include "app/window/DocumentCommands.h"

#include "app/window/ExportDialog.h"
#include "app/window/Preferences.h"
#include "app/window/Repairs.h"
#include "app/window/RunDialog.h"
#include "engine/binary/Import.h"
#include "engine/document/Files.h"
#include "widgets/Theme.h"

#include <QBuffer>
#include <QFileDialog>
#include <QPointer>

namespace sluice::window {
namespace {

using namespace widgets;
using document::Marker;
using document::Snapshot;
using document::SnapshotPtr;
using document::Transfer;
namespace edit = document::edit;

/// A transfer or a marker, as far as moving it goes.
struct Step {
  SourceLocation location;
  bool inSequence;
};

/// Sorted by location.
std::vector<Step> stepsOf(const Snapshot &snapshot) {
  std::vector<Step> steps;
  steps.reserve(snapshot.transfers.size() + snapshot.markers.size());
  for (const Transfer &transfer : snapshot.transfers)
    steps.push_back({transfer.location, transfer.kind != Transfer::Kind::ChainBd});
  for (const Marker &marker : snapshot.markers)
    steps.push_back({marker.location, marker.kind == Marker::Kind::Wait});
  std::ranges::sort(steps, {}, &Step::location);
  return steps;
}

std::ptrdiff_t positionOf(const std::vector<Step> &steps, SourceLocation location) {
  return std::ranges::lower_bound(steps, location, {}, &Step::location) - steps.begin();
}

void askForPair(Workspace &workspace) {
  const QString path = QFileDialog::getOpenFileName(
      &workspace, Workspace::tr("The xclbin, PDI or TXN that goes with this file"),
      preferences::folderFor(workspace.session().path()), scheduleFilter());
  if (!path.isEmpty())
    workspace.pairWith(path);
}

std::optional<binary::Format> formatOf(const QFileInfo &entry) {
  constexpr int enoughToTell = 4096;
  QFile file(entry.filePath());
  if (!file.open(QFile::ReadOnly))
    return std::nullopt;
  return binary::formatOf(binary::viewOf(file.read(enoughToTell).toStdString()));
}

} // namespace

QString scheduleFilter() {
  return QFileDialog::tr("Schedules (*.mlir *.bin *.txt *.txn *.pdi *.xclbin);;All files (*)");
}

bool save(Workspace &workspace, bool askForName) {
  Session &session = workspace.session();
  workspace.finishEditing();
  QString path = session.path();
  if (askForName || path.isEmpty()) {
    path = QFileDialog::getSaveFileName(&workspace, Workspace::tr("Save as"),
                                        preferences::folderFor(path) + '/' + session.name(),
                                        scheduleFilter());
    if (path.isEmpty())
      return false;
  } else if (session.isChangedOnDisk() &&
             !ask(&workspace, Workspace::tr("%1 has changed on disk.").arg(session.name()),
                  Workspace::tr("Saving replaces that version with yours."),
                  {Workspace::tr("Replace")}, std::nullopt)) {
    return false;
  }
  if (const Result<void> saved = session.save(path); !saved) {
    tellFailure(&workspace,
                Workspace::tr("%1 was not saved. Your edits are still here.").arg(session.name()),
                saved.error());
    return false;
  }
  preferences::addRecentFile(session.path());
  return true;
}

bool confirmClose(Workspace &workspace) {
  workspace.finishEditing();
  workspace.writing().finish();
  if (!workspace.session().isModified())
    return true;
  const std::optional<int> answer =
      ask(&workspace, Workspace::tr("Save the changes to %1?").arg(workspace.session().name()),
          Workspace::tr("They are lost if you close it without saving."),
          {Workspace::tr("Save"), Workspace::tr("Discard")});
  return answer == 1 || (answer == 0 && save(workspace));
}

void offerPairing(Workspace &workspace) {
  using enum binary::Format;
  constexpr std::size_t mostOffers = 2;
  const QFileInfo own(workspace.session().path());
  const bool isTxn = formatOf(own) == Txn;
  std::vector<Banner::Choice> choices;
  for (const QFileInfo &entry : own.dir().entryInfoList(isTxn ? QStringList{"*.xclbin", "*.pdi"}
                                                              : QStringList{"*inst*", "*.txn"},
                                                        QDir::Files, QDir::Time)) {
    const std::optional<binary::Format> format = formatOf(entry);
    if (format && (format == Txn) != isTxn)
      choices.push_back({Workspace::tr("Pair with %1").arg(withoutMnemonics(entry.fileName())),
                         [&workspace, entry] { workspace.pairWith(entry.filePath()); }});
    if (choices.size() == mostOffers)
      break;
  }
  choices.push_back({Workspace::tr("Choose…"), [&workspace] { askForPair(workspace); }});
  workspace.announce(
      isTxn
          ? Workspace::tr("This is a sequence. Its routes and static BDs are in an xclbin or PDI.")
          : Workspace::tr("This is a static configuration. Its sequence is in a TXN."),
      Tone::Plain, std::move(choices));
}

DocumentCommands::DocumentCommands(Actions &actions, Workspace &workspace, device::Host host)
    : m_actions(actions), m_workspace(workspace), m_session(workspace.session()),
      m_host(std::move(host)) {
  connectFileActions();
  connectEditActions();
  connectScheduleActions();
  connectViewActions();
  connect(&workspace, &Workspace::statusChanged, this, &DocumentCommands::updateActions);
  for (QAction *action : actions.ofDocument)
    action->setEnabled(true);
  updateActions();
}

DocumentCommands::~DocumentCommands() {
  for (QAction *action : m_actions.ofDocument)
    action->setEnabled(false);
  m_actions.debug->clear();
  m_actions.panels->clear();
}

void DocumentCommands::on(QAction *action, std::function<void()> handler) {
  connect(action, &QAction::triggered, this, std::move(handler));
}

void DocumentCommands::connectFileActions() {
  on(m_actions.save, [this] { save(m_workspace); });
  on(m_actions.saveAs, [this] { save(m_workspace, true); });
  on(m_actions.reload, [this] { m_workspace.reload(); });
  on(m_actions.pair, [this] { askForPair(m_workspace); });
  on(m_actions.compare, [this] {
    const QString path =
        QFileDialog::getOpenFileName(&m_workspace, tr("Compare with"),
                                     preferences::folderFor(m_session.path()), scheduleFilter());
    if (!path.isEmpty())
      m_workspace.repairs().compareWith(path);
  });
  on(m_actions.exportFiles, [this] {
    withFittingDesign(tr("exported"), [this](const SnapshotPtr &snapshot) {
      ExportDialog dialog(*snapshot, m_session.name(), &m_workspace);
      if (dialog.exec() == QDialog::Accepted)
        write(dialog.plan(), [snapshot](const std::stop_token &) { return snapshot; });
    });
  });
  on(m_actions.exportTrace, [this] {
    const QString path =
        askForOutput(tr("Export Perfetto trace"), ".trace.json", tr("Traces (*.json)"));
    if (!path.isEmpty())
      write({{{document::ExportFormat::Perfetto, toPath(path)}}},
            m_session.checker(m_workspace.writing()));
  });
  on(m_actions.exportImage, [this] { exportImage(); });
  on(m_actions.run, [this] {
    withFittingDesign(tr("run"), [this](const SnapshotPtr &snapshot) {
      auto *dialog = new RunDialog(snapshot, m_session.unedited(), m_host, &m_workspace);
      dialog->setAttribute(Qt::WA_DeleteOnClose);
      dialog->open();
    });
  });
}

void DocumentCommands::connectEditActions() {
  on(m_actions.undo, [this] {
    m_session.editing().finish();
    m_session.history().undo();
  });
  on(m_actions.redo, [this] {
    m_session.editing().finish();
    m_session.history().redo();
  });
  on(m_actions.find, [this] {
    Panels &panels = m_workspace.panels();
    if (auto *focused = qobject_cast<CodeView *>(m_workspace.focusWidget());
        focused && focused->isVisible()) {
      static_cast<CodePane *>(focused->parentWidget())->startSearch();
      return;
    }
    m_workspace.cover(nullptr);
    panels.bringForward(panels.sourceCard, panels.sourceCard->currentPage());
    panels.frontCode().startSearch();
  });
  on(m_actions.addTransfer, [this] { addTransfer(); });
  on(m_actions.duplicate, [this] { editSelected(edit::Duplicate{*selectedLocation()}, 1); });
  on(m_actions.split, [this] { editSelected(edit::Split{*selectedLocation()}); });
  on(m_actions.merge, [this] { editSelected(edit::Merge{*selectedLocation()}); });
  on(m_actions.addReset, [this] { editSelected(edit::InsertReset{*selectedLocation()}); });
  on(m_actions.remove, [this] { editSelected(edit::Remove{*selectedLocation()}); });
  on(m_actions.moveEarlier, [this] { moveSelected(Side::Before); });
  on(m_actions.moveLater, [this] { moveSelected(Side::After); });
}

void DocumentCommands::connectScheduleActions() {
  using fit::Strategy;
  Repairs &repairs = m_workspace.repairs();
  on(m_actions.fit, [&repairs] { repairs.fit(std::nullopt); });
  on(m_actions.makeFinite, [&repairs] { repairs.fit(Strategy::Finite); });
  on(m_actions.insertResets, [&repairs] { repairs.fit(Strategy::Reset); });
  on(m_actions.makeChannelFinite,
     [this, &repairs] { repairs.fit(Strategy::Finite, selectedChannel()); });
  on(m_actions.insertChannelResets,
     [this, &repairs] { repairs.fit(Strategy::Reset, selectedChannel()); });
  m_actions.waitByPolling->setChecked(repairs.terms().wait == fit::WaitKind::Poll);
  m_actions.singleDispatch->setChecked(repairs.terms().singleDispatch);
  for (QAction *term : {m_actions.waitByPolling, m_actions.singleDispatch})
    on(term, [this, &repairs] {
      repairs.setTerms({.wait = m_actions.waitByPolling->isChecked()
                                    ? std::optional(fit::WaitKind::Poll)
                                    : std::nullopt,
                        .singleDispatch = m_actions.singleDispatch->isChecked()});
    });
  on(m_actions.check, [this] { m_session.check(); });
}

void DocumentCommands::connectViewActions() {
  ViewState &state = m_workspace.state();
  const auto zoom = [&state](double factor) {
    const TimeRange range = state.range();
    state.zoom(factor, range.contains(state.cursor())
                           ? state.cursor()
                           : range.from + Cycles(range.length().count / 2));
  };
  on(m_actions.zoomIn, [zoom] { zoom(2); });
  on(m_actions.zoomOut, [zoom] { zoom(0.5); });
  on(m_actions.zoomToFit, [&state] { state.zoomToFit(); });
  on(m_actions.resetLayout, [this] { m_workspace.panels().setArrangement({}); });
  m_actions.debug->addActions(m_workspace.panels().moment->stepActions());
  for (const Card *card : m_workspace.panels().cards())
    m_actions.panels->addAction(card->toggleViewAction());
}

void DocumentCommands::updateActions() {
  const QUndoStack &history = m_session.history();
  m_actions.undo->setEnabled(history.canUndo() || m_session.editing().isBusy());
  m_actions.redo->setEnabled(history.canRedo());
  for (const auto &[action, verb, step] :
       {std::tuple(m_actions.undo, tr("Undo"), history.undoText()),
        {m_actions.redo, tr("Redo"), history.redoText()}}) {
    const QString text = step.isEmpty() ? verb : verb + ": " + step;
    action->setText('&' + withoutMnemonics(text));
    action->setToolTip(plainToolTip(text));
  }

  const SnapshotPtr &snapshot = m_session.snapshot();
  const bool hasProgram = snapshot && snapshot->hasProgram;
  const bool editable = m_session.isEditable() && snapshot && m_workspace.basis() == snapshot;
  const Transfer *transfer = editable ? m_workspace.selectedTransfer() : nullptr;
  const bool isOp = transfer && transfer->kind != Transfer::Kind::Raw;
  for (QAction *action : {m_actions.duplicate, m_actions.split, m_actions.merge})
    action->setEnabled(isOp && transfer->kind != Transfer::Kind::ObjectFifo);
  for (QAction *action : {m_actions.moveEarlier, m_actions.moveLater, m_actions.remove})
    action->setEnabled(isOp || (editable && m_workspace.selectedMarker()));
  m_actions.addReset->setEnabled(isOp && transfer->kind == Transfer::Kind::ChainBd);
  for (QAction *action :
       {m_actions.addTransfer, m_actions.fit, m_actions.makeFinite, m_actions.insertResets})
    action->setEnabled(editable && hasProgram);
  for (QAction *action : {m_actions.makeChannelFinite, m_actions.insertChannelResets})
    action->setEnabled(editable && hasProgram && selectedChannel());
  for (QAction *action : {m_actions.exportFiles, m_actions.exportTrace, m_actions.run})
    action->setEnabled(hasProgram);
  m_actions.reload->setEnabled(!m_session.path().isEmpty());

  // The button that is most likely wanted next stands out.
  const Verdict verdict = snapshot ? snapshot->report.verdict : Verdict::Invalid;
  const bool needsFit = verdict < Verdict::Undecided && hasProgram &&
                        document::hasRemedies(snapshot->report.problems.front());
  setTone(*m_actions.toolBar->widgetForAction(m_actions.fit),
          needsFit ? Tone::Primary : Tone::Plain);
}

std::optional<SourceLocation> DocumentCommands::selectedLocation() const {
  if (const Marker *marker = m_workspace.selectedMarker())
    return marker->location;
  if (const Transfer *transfer = m_workspace.selectedTransfer())
    return transfer->location;
  return std::nullopt;
}

std::optional<ChannelId> DocumentCommands::selectedChannel() const {
  return m_workspace.state().selection().channel;
}

/// Afterwards, what stands `thenStep` transfers or markers on from the selected one is selected.
void DocumentCommands::editSelected(const document::Edit &edit, int thenStep) {
  const std::ptrdiff_t position =
      positionOf(stepsOf(*m_workspace.basis()), *selectedLocation()) + thenStep;
  m_workspace.edit(edit, [position](const Snapshot &snapshot) -> std::optional<SourceLocation> {
    const std::vector<Step> steps = stepsOf(snapshot);
    if (steps.empty())
      return std::nullopt;
    return steps[std::min(position, std::ssize(steps) - 1)].location;
  });
}

void DocumentCommands::moveSelected(Side side) {
  const std::vector<Step> steps = stepsOf(*m_workspace.basis());
  const std::ptrdiff_t position = positionOf(steps, *selectedLocation());
  const int direction = side == Side::Before ? -1 : 1;
  const std::ptrdiff_t other = position + direction;
  if (other < 0 || other >= std::ssize(steps) ||
      steps[other].inSequence != steps[position].inSequence)
    m_workspace.tell(side == Side::Before ? tr("It is the first already.")
                                          : tr("It is the last already."),
                     Tone::Plain);
  else
    editSelected(edit::Move{steps[position].location, steps[other].location, side}, direction);
}

void DocumentCommands::addTransfer() {
  const TileId from = m_workspace.state().selection().tile.value_or(TileId{});
  m_workspace.addTransfer(from, {from.column, from.row < 2 ? from.row + 1 : 1});
}

void DocumentCommands::withFittingDesign(const QString &purpose,
                                         std::function<void(SnapshotPtr)> next) {
  m_workspace.finishEditing();
  m_workspace.writing().finish();
  m_workspace.writing().start(
      tr("Checking"), m_session.checker(m_workspace.writing()),
      [self = QPointer(this), purpose, next = std::move(next)](const SnapshotPtr &snapshot) {
        if (!self)
          return;
        const analysis::Report &report = snapshot->report;
        if (snapshot->hasProgram && report.verdict > Verdict::DoesNotFit) {
          // A dialog must not run inside the delivery of a job.
          QMetaObject::invokeMethod(
              self, [next, snapshot] { next(snapshot); }, Qt::QueuedConnection);
          return;
        }
        std::vector<Banner::Choice> choices;
        if (document::hasRemedies(report.problems.front()))
          choices.push_back({tr("Fit to device"), [&repairs = self->m_workspace.repairs()] {
                               repairs.fit(std::nullopt);
                             }});
        self->m_workspace.tell(tr("The schedule cannot be %1: %2.")
                                   .arg(purpose, toQString(report.problems.front().message)),
                               Tone::Error, std::move(choices));
      });
}

QString DocumentCommands::askForOutput(const QString &title, const QString &suffix,
                                       const QString &filter) const {
  m_workspace.finishEditing();
  return QFileDialog::getSaveFileName(&m_workspace, title,
                                      preferences::folderFor(m_session.path()) + '/' +
                                          QFileInfo(m_session.name()).completeBaseName() + suffix,
                                      filter);
}

void DocumentCommands::write(const ExportPlan &plan, Session::Checker checker) {
  QStringList names;
  for (const auto &[format, path] : plan.files)
    names << fromPath(path.filename());
  const QString done =
      tr("Wrote %1 in %2.")
          .arg(names.join(", "), fromPath(plan.files.front().second.parent_path()));
  m_workspace.writing().finish();
  m_workspace.writing().start(
      tr("Exporting"),
      [plan, checker = std::move(checker)](const std::stop_token &stop) {
        return plan.carryOut(*checker(stop), stop);
      },
      [&workspace = m_workspace, done](const Result<void> &written) {
        if (written)
          workspace.tell(done, Tone::Success);
        else
          workspace.tell(tr("The export failed. ") + sentence(written.error().message),
                         Tone::Error);
      });
}

void DocumentCommands::exportImage() {
  const QPixmap picture = m_workspace.picture();
  const QString path = askForOutput(tr("Export PNG"), ".png", tr("Images (*.png)"));
  if (path.isEmpty())
    return;
  QBuffer png;
  picture.save(&png, "PNG");
  const Result<void> written =
      document::checkNotInput(m_session.source(), toPath(path)).and_then([&] {
        return document::writeFile(toPath(path), png.data().toStdString());
      });
  m_workspace.tell(written ? tr("Wrote %1.").arg(path) : sentence(written.error().message),
                   written ? Tone::Success : Tone::Error);
}

} // namespace sluice::window

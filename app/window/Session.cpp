#include "app/window/Session.h"

#include "engine/document/Files.h"
#include "engine/program/ProblemKinds.h"
#include "widgets/ViewState.h"
#include "widgets/chrome/Controls.h"

#include <QFileInfo>

namespace sluice::window {
namespace {

using namespace std::chrono_literals;
using document::Snapshot;

constexpr auto typingPause = 150ms;
/// A compiler needs a moment to write all of its output.
constexpr auto diskPause = 250ms;

/// Restates an edit that was meant for `from` in the locations of `to`.
Result<std::string> applyRelocated(document::Edit edit, const Snapshot &from, const Snapshot &to) {
  bool found = true;
  const auto move = [&](SourceLocation &location) {
    const std::optional<SourceLocation> moved = widgets::relocate(location, from, to);
    found = found && moved;
    location = moved.value_or(location);
  };
  std::visit(
      [&](auto &each) {
        if constexpr (requires { each.transfer; })
          move(each.transfer);
        if constexpr (requires { each.what; })
          move(each.what);
        if constexpr (requires { each.anchor; })
          move(each.anchor);
        if constexpr (requires { each.sendsFrom; })
          for (auto *partner : {&each.sendsFrom, &each.receivesInto})
            if (*partner)
              move(**partner);
      },
      edit);
  if (!to.hasProgram && to.transfers.empty())
    return fail(problem::badUsage, "the source has an error: mend or undo that first");
  if (!found)
    return fail(problem::badUsage, "the text changed under this edit, so it was not made");
  return document::applyEdit(to, edit);
}

} // namespace

std::function<void(document::Stage)> reportTo(JobTracker &job, const std::stop_token &stop) {
  return [&job, stop](document::Stage stage) {
    const QStringList stages{Session::tr("reading"), Session::tr("lowering"),
                             Session::tr("simulating")};
    job.report(stop, {stages[raw(stage)], raw(stage), int(stages.size())});
  };
}

/// A step of the history: `m_removed` at `m_at` gave way to `m_inserted`.
class Session::Splice : public QUndoCommand {
public:
  enum class Kind : std::uint8_t { Whole, Keystrokes };

  Splice(Session &session, widgets::ByteChange change, const QString &label, Kind kind)
      : QUndoCommand(label), m_session(session), m_kind(kind), m_at(change.at),
        m_removed(session.m_source.bytes.substr(change.at, change.removed)),
        m_inserted(std::move(change.inserted)) {}

  void redo() override { m_session.splice(m_at, m_removed.size(), m_inserted); }
  void undo() override { m_session.splice(m_at, m_inserted.size(), m_removed); }
  [[nodiscard]] int id() const override { return m_kind == Kind::Keystrokes ? 1 : -1; }

  bool mergeWith(const QUndoCommand *other) override {
    constexpr std::size_t longestCharacter = 4;
    const auto &next = *static_cast<const Splice *>(other);
    const std::size_t end = m_at + m_inserted.size();
    const std::size_t nextEnd = next.m_at + next.m_removed.size();
    if (next.m_at > end || nextEnd < m_at || next.m_inserted.find('\n') != std::string::npos ||
        std::max(next.m_inserted.size(), next.m_removed.size()) > longestCharacter)
      return false;
    // Widen this step to the untouched bytes that the next one removes, then let that act on it.
    const std::string left = next.m_removed.substr(0, m_at - std::min(m_at, next.m_at));
    const std::string right = next.m_removed.substr(std::min(end, nextEnd) - next.m_at);
    m_at -= left.size();
    m_removed = left + m_removed + right;
    m_inserted = left + m_inserted + right;
    m_inserted.replace(next.m_at - m_at, next.m_removed.size(), next.m_inserted);
    setObsolete(m_removed == m_inserted);
    return true;
  }

private:
  Session &m_session;
  Kind m_kind;
  std::size_t m_at;
  std::string m_removed;
  std::string m_inserted;
};

Session::Session(document::Source source, QString name, document::Options options)
    : m_source(std::move(source)), m_name(std::move(name)), m_editable(m_source.isIr()),
      m_savedBytes(m_source.bytes), m_uneditedBytes(m_source.bytes), m_options(std::move(options)) {
  m_checkTimer.setSingleShot(true);
  connect(&m_checkTimer, &QTimer::timeout, this, &Session::check);
  connect(&m_editing, &JobTracker::activityChanged, this, [this] {
    if (!m_editing.isBusy())
      m_edits.clear();
  });

  m_diskTimer.setSingleShot(true);
  m_diskTimer.setInterval(diskPause);
  connect(&m_watcher, &QFileSystemWatcher::fileChanged, this, [this] { m_diskTimer.start(); });
  connect(&m_watcher, &QFileSystemWatcher::directoryChanged, this, [this] {
    if (m_watcher.files().isEmpty())
      m_diskTimer.start();
  });
  connect(&m_diskTimer, &QTimer::timeout, this, [this] {
    watch();
    const Result<std::string> bytes = document::readFile(m_source.path);
    if (!bytes || *bytes == m_savedBytes)
      return;
    const std::size_t hash = std::hash<std::string>()(*bytes);
    if (std::exchange(m_announcedHash, hash) != hash)
      emit changedOnDisk();
  });
  watch();
  check();
}

Session::~Session() { m_history.disconnect(); }

QString Session::name() const {
  return m_source.path.empty() ? m_name : widgets::fromPath(m_source.path.filename());
}

QString Session::path() const { return widgets::fromPath(m_source.path); }

document::Source Session::unedited() const {
  return {m_source.path, m_uneditedBytes, m_source.companion};
}

void Session::setOptions(document::Options options) {
  if (options == m_options)
    return;
  m_options = std::move(options);
  outdate();
  emit optionsOrPathChanged();
}

void Session::setCompanion(document::File companion) {
  m_source.companion = std::move(companion);
  outdate();
}

Session::Checker Session::checker(JobTracker &job) const {
  if (m_checked)
    return [snapshot = m_snapshot](const std::stop_token &) { return snapshot; };
  return [source = std::make_shared<const document::Source>(m_source), options = m_options,
          &job](const std::stop_token &stop) {
    document::SnapshotPtr snapshot =
        document::analyse(*source, options, stop, document::Detail::Full, reportTo(job, stop));
    job.report(stop, {});
    return snapshot;
  };
}

void Session::check() {
  m_checkTimer.stop();
  m_checked = false;
  m_checking.start(
      tr("Checking"),
      [checker = checker(m_checking)](const std::stop_token &stop) {
        const auto began = std::chrono::steady_clock::now();
        document::SnapshotPtr snapshot = checker(stop);
        return std::pair(std::move(snapshot), std::chrono::steady_clock::now() - began);
      },
      [this](auto result) {
        document::SnapshotPtr old = std::exchange(m_snapshot, std::move(result.first));
        m_checkDuration = std::chrono::ceil<std::chrono::milliseconds>(result.second);
        m_checked = true;
        emit snapshotChanged();
        // A large one takes a while to free.
        m_freeing.start(
            tr("Freeing"), [spent = std::move(old)](const std::stop_token &) { return true; },
            [](bool) {});
      });
}

void Session::outdate() {
  ++m_revision;
  m_checked = false;
  m_checkTimer.start(0ms);
  m_checking.cancel();
  emit outdated();
}

void Session::splice(std::size_t at, std::size_t length, const std::string &bytes) {
  m_source.bytes.replace(at, length, bytes);
  outdate();
  emit textChanged();
  emit savedStateChanged();
}

void Session::replaceText(const std::string &bytes, const QString &label) {
  if (widgets::ByteChange change = widgets::changeBetween(m_source.bytes, bytes); !change.isEmpty())
    m_history.push(new Splice(*this, std::move(change), label, Splice::Kind::Whole));
}

void Session::type(widgets::ByteChange change) {
  m_history.push(new Splice(*this, std::move(change), tr("Typing"), Splice::Kind::Keystrokes));
  m_checkTimer.start(typingPause);
}

void Session::apply(document::Edit edit, document::SnapshotPtr basis) {
  m_edits.push_back({std::move(edit), std::move(basis)});
  if (m_edits.size() == 1)
    startNextEdit();
}

void Session::startNextEdit() {
  m_editing.start(
      tr("Editing"),
      [next = m_edits.front(), checker = checker(m_editing)](const std::stop_token &stop) {
        return applyRelocated(next.edit, *next.basis, *checker(stop));
      },
      [this, revision = m_revision](const Result<std::string> &bytes) {
        // If the text has changed meanwhile, the same edit is made again, on the new text.
        if (revision == m_revision) {
          const QString label = widgets::toQString(document::labelOf(m_edits.front().edit));
          m_edits.pop_front();
          if (bytes)
            replaceText(*bytes, label);
          else
            emit editRefused(bytes.error());
        }
        // The check need not wait for the source to be painted.
        if (!m_edits.empty())
          startNextEdit();
        else if (m_checkTimer.isActive())
          check();
      });
}

Result<void> Session::save(const QString &path) {
  m_editing.finish();
  const std::filesystem::path target = widgets::toPath(QFileInfo(path).absoluteFilePath());
  if (Result<void> written = document::writeFile(target, m_source.bytes); !written)
    return written;
  m_savedBytes = m_source.bytes;
  m_announcedHash = 0;
  // Typing that follows starts a new step, so that undo comes back to what was saved.
  m_history.setClean();
  if (std::exchange(m_source.path, target) != target) {
    outdate();
    emit optionsOrPathChanged();
  }
  watch();
  emit savedStateChanged();
  return {};
}

bool Session::isChangedOnDisk() const {
  const Result<std::string> bytes = document::readFile(m_source.path);
  return bytes && *bytes != m_savedBytes;
}

Result<void> Session::reload() {
  Result<document::Source> source = document::readSource(
      m_source.path, m_source.companion ? m_source.companion->path : std::filesystem::path());
  if (!source)
    return tl::unexpected(source.error());
  m_editing.cancel();
  m_source.companion = std::move(source->companion);
  m_editable = source->isIr();
  m_savedBytes = m_uneditedBytes = source->bytes;
  m_announcedHash = 0;
  replaceText(source->bytes, tr("Reload"));
  outdate();
  emit savedStateChanged();
  return {};
}

/// A file that is replaced drops out of the watch. Its folder tells when it is back.
void Session::watch() {
  if (const QStringList watched = m_watcher.files() + m_watcher.directories(); !watched.isEmpty())
    m_watcher.removePaths(watched);
  if (m_source.path.empty())
    return;
  const QFileInfo file(path());
  if (file.isFile())
    m_watcher.addPath(file.filePath());
  // A clean build removes the folders too.
  QFileInfo folder(file.absolutePath());
  while (!folder.exists() && !folder.isRoot())
    folder.setFile(folder.absolutePath());
  m_watcher.addPath(folder.filePath());
}

} // namespace sluice::window

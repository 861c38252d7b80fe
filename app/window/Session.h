#pragma once

#include "app/window/JobTracker.h"
#include "engine/document/Edit.h"
#include "widgets/source/SourceText.h"

#include <QFileSystemWatcher>
#include <QTimer>
#include <QUndoStack>

#include <chrono>
#include <deque>
#include <functional>

namespace sluice::window {

/// For document::analyse() on a worker of `job`.
std::function<void(document::Stage)> reportTo(JobTracker &job, const std::stop_token &stop);

/// One open document: its exact bytes, their history, and the newest analysis of them. Every change
/// is a change of the bytes, and one step of the history.
class Session : public QObject {
  Q_OBJECT

public:
  /// For a worker: gives the snapshot of the text as it was when this was made.
  using Checker = std::function<document::SnapshotPtr(const std::stop_token &)>;

  /// `name` is for a source without a path.
  Session(document::Source source, QString name, document::Options options);
  ~Session() override;

  [[nodiscard]] const document::Source &source() const { return m_source; }
  [[nodiscard]] QString name() const;
  /// Empty if it was never saved.
  [[nodiscard]] QString path() const;
  [[nodiscard]] bool isEditable() const { return m_editable; }
  [[nodiscard]] bool isModified() const { return m_source.bytes != m_savedBytes; }
  /// As the compiler wrote it, before any edit or remedy.
  [[nodiscard]] document::Source unedited() const;
  [[nodiscard]] QUndoStack &history() { return m_history; }

  [[nodiscard]] const document::Options &options() const { return m_options; }
  void setOptions(document::Options options);
  void setCompanion(document::File companion);

  /// Null before the first result.
  [[nodiscard]] const document::SnapshotPtr &snapshot() const { return m_snapshot; }
  /// Whether the snapshot is of the present text and options.
  [[nodiscard]] bool isChecked() const { return m_checked; }
  /// False once a check was cancelled.
  [[nodiscard]] bool isCheckPending() const {
    return m_checking.isBusy() || m_checkTimer.isActive();
  }
  [[nodiscard]] std::chrono::milliseconds checkDuration() const { return m_checkDuration; }
  /// `job`, which calls it, is told of its progress.
  [[nodiscard]] Checker checker(JobTracker &job) const;
  void check();
  [[nodiscard]] JobTracker &checking() { return m_checking; }
  [[nodiscard]] JobTracker &editing() { return m_editing; }

  void replaceText(const std::string &bytes, const QString &label);
  /// Keystrokes that touch each other are one step, and the check waits for a pause.
  void type(widgets::ByteChange change);
  /// `edit` names things as `basis` does, which may be older than the text. Edits are made in turn,
  /// off this thread.
  void apply(document::Edit edit, document::SnapshotPtr basis);

  Result<void> save(const QString &path);
  /// Whether the file holds something that this session has neither read nor written.
  [[nodiscard]] bool isChangedOnDisk() const;
  /// Takes the file's bytes, as a step that can be undone.
  Result<void> reload();

signals:
  /// The text or the options changed, so work on the old ones is of no use.
  void outdated();
  void textChanged();
  void optionsOrPathChanged();
  void snapshotChanged();
  /// The name, or whether it is modified, may have changed.
  void savedStateChanged();
  void editRefused(const sluice::Problem &problem);
  void changedOnDisk();

private:
  class Splice;

  struct QueuedEdit {
    document::Edit edit;
    document::SnapshotPtr basis;
  };

  void splice(std::size_t at, std::size_t length, const std::string &bytes);
  void outdate();
  void startNextEdit();
  void watch();

  document::Source m_source;
  QString m_name;
  bool m_editable;
  std::string m_savedBytes;
  std::string m_uneditedBytes;
  document::Options m_options;
  QUndoStack m_history;

  document::SnapshotPtr m_snapshot;
  bool m_checked = false;
  std::chrono::milliseconds m_checkDuration{};
  /// Counts changes of the text and the options.
  std::uint64_t m_revision = 0;
  std::deque<QueuedEdit> m_edits;
  QTimer m_checkTimer;

  QFileSystemWatcher m_watcher;
  QTimer m_diskTimer;
  /// Of the last change on disk that was announced.
  std::size_t m_announcedHash = 0;

  JobTracker m_checking;
  JobTracker m_editing;
  JobTracker m_freeing;
};

} // namespace sluice::window

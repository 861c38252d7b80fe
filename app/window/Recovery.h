#pragma once

#include "app/window/Session.h"

#include <QLockFile>

#include <memory>
#include <vector>

namespace sluice::window {

/// A copy on disk of one document's unsaved edits. It goes when its document is closed, so one that
/// no running Sluice has locked was left by a kill or a crash.
class RecoveryFile : public QObject {
  Q_OBJECT

public:
  struct Contents {
    /// The file as it is now, or what a document without one started from.
    document::Source source;
    QString name;
    std::string editedBytes;
  };

  /// A new one, with nothing on disk yet.
  RecoveryFile();
  ~RecoveryFile() override;

  static QString folder();
  /// Takes over those that were left behind.
  static std::vector<std::pair<std::unique_ptr<RecoveryFile>, Contents>> abandoned();

  /// Keeps the copy up to date. `session` outlives this.
  void follow(Session &session);

signals:
  void writeFailed(const sluice::Problem &problem);

private:
  explicit RecoveryFile(QString path);
  void write(const Session &session);

  QString m_path;
  QLockFile m_lock;
  QTimer m_timer;
  bool m_failing = false;
  JobTracker m_writing;
};

} // namespace sluice::window

#include "app/window/Recovery.h"

#include "engine/document/Files.h"
#include "widgets/chrome/Controls.h"

#include <QCborMap>
#include <QDir>
#include <QStandardPaths>
#include <QUuid>

namespace sluice::window {
namespace {

using namespace std::chrono_literals;
using namespace Qt::StringLiterals;

/// The most typing that a kill can lose.
constexpr auto writeDelay = 500ms;

std::optional<RecoveryFile::Contents> read(const QString &path) {
  QFile file(path);
  if (!file.open(QFile::ReadOnly))
    return std::nullopt;
  const QCborMap record = QCborValue::fromCbor(file.readAll()).toMap();
  if (!record["edited"_L1].isByteArray())
    return std::nullopt;
  const document::Source remembered{widgets::toPath(record["path"_L1].toString()),
                                    record["start"_L1].toByteArray().toStdString()};
  return RecoveryFile::Contents{document::readSource(remembered.path).value_or(remembered),
                                record["name"_L1].toString(),
                                record["edited"_L1].toByteArray().toStdString()};
}

} // namespace

RecoveryFile::RecoveryFile()
    : RecoveryFile(folder() + '/' + QUuid::createUuid().toString(QUuid::Id128) + ".cbor") {}

RecoveryFile::RecoveryFile(QString path) : m_path(std::move(path)), m_lock(m_path + ".lock") {
  // A lock is stale once its process is gone, and never by age.
  m_lock.setStaleLockTime(0);
  m_timer.setSingleShot(true);
  m_timer.setInterval(writeDelay);
}

RecoveryFile::~RecoveryFile() {
  m_writing.finish();
  if (m_lock.isLocked())
    QFile::remove(m_path);
}

QString RecoveryFile::folder() {
  return QStandardPaths::writableLocation(QStandardPaths::AppLocalDataLocation) + "/recovery";
}

std::vector<std::pair<std::unique_ptr<RecoveryFile>, RecoveryFile::Contents>>
RecoveryFile::abandoned() {
  std::vector<std::pair<std::unique_ptr<RecoveryFile>, Contents>> found;
  for (const QFileInfo &entry : QDir(folder()).entryInfoList({"*.cbor"}, QDir::Files, QDir::Time)) {
    std::unique_ptr<RecoveryFile> file(new RecoveryFile(entry.filePath()));
    std::optional<Contents> contents = read(entry.filePath());
    if (contents && file->m_lock.tryLock() && contents->editedBytes != contents->source.bytes)
      found.emplace_back(std::move(file), std::move(*contents));
  }
  return found;
}

void RecoveryFile::follow(Session &session) {
  connect(&m_timer, &QTimer::timeout, this, [this, &session] { write(session); });
  connect(&session, &Session::savedStateChanged, this, [this, &session] {
    if (!session.isModified()) {
      m_timer.stop();
      m_writing.finish();
      QFile::remove(m_path);
    } else if (!m_timer.isActive()) {
      m_timer.start();
    }
  });
}

void RecoveryFile::write(const Session &session) {
  if (!m_lock.isLocked() && QDir().mkpath(folder())) {
    QFile::setPermissions(folder(), QFile::ReadOwner | QFile::WriteOwner | QFile::ExeOwner);
    m_lock.tryLock();
  }
  const std::string &edited = session.source().bytes;
  QCborMap record{{"path"_L1, session.path()},
                  {"name"_L1, session.name()},
                  {"edited"_L1, QByteArray::fromRawData(edited.data(), std::ssize(edited))}};
  if (session.path().isEmpty())
    record["start"_L1] = QByteArray::fromStdString(session.unedited().bytes);
  m_writing.start(
      tr("Keeping a copy"),
      [record, path = widgets::toPath(m_path)](const std::stop_token &) {
        return document::writeFile(path, record.toCborValue().toCbor().toStdString());
      },
      [this](const Result<void> &written) {
        if (!std::exchange(m_failing, !written) && m_failing)
          emit writeFailed(written.error());
      });
}

} // namespace sluice::window

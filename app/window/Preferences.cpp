#include "app/window/Preferences.h"

#include <QDir>
#include <QFileInfo>

namespace sluice::window::preferences {
namespace {

using LockUses = std::vector<sim::KernelModel::LockUse>;

QVariantMap toVariant(const LockUses &uses) {
  QVariantMap map;
  for (const auto &use : uses)
    map[QString::fromStdString(use.lock)] = use.value;
  return map;
}

LockUses lockUsesOf(const QVariantMap &map) {
  LockUses uses;
  for (const auto &[lock, value] : map.asKeyValueRange())
    uses.push_back({lock.toStdString(), value.toInt()});
  return uses;
}

} // namespace

void addRecentFile(const QString &path) {
  constexpr int mostFiles = 10;
  QStringList files = recentFiles().get();
  files.removeAll(path);
  files.prepend(path);
  recentFiles().set(files.mid(0, mostFiles));
}

QString folderFor(const QString &path) {
  const QString file = path.isEmpty() ? recentFiles().get().value(0) : path;
  const QDir folder = QFileInfo(file).absoluteDir();
  return !file.isEmpty() && folder.exists() ? folder.path() : QDir::currentPath();
}

sim::KernelModels kernelsOf(const QString &path) {
  sim::KernelModels kernels;
  const QVariantMap stored = ofDesign<QVariantMap>(path, "kernels").get();
  for (const auto &[name, value] : stored.asKeyValueRange()) {
    const QVariantMap fields = value.toMap();
    sim::KernelModel &model = kernels[name.toStdString()];
    if (fields.contains("cycles"))
      model.cost = Cycles(fields["cycles"].toLongLong());
    model.acquires = lockUsesOf(fields["acquires"].toMap());
    model.releases = lockUsesOf(fields["releases"].toMap());
  }
  return kernels;
}

void setKernelsOf(const QString &path, const sim::KernelModels &kernels) {
  QVariantMap stored;
  for (const auto &[name, model] : kernels) {
    QVariantMap fields{{"acquires", toVariant(model.acquires)},
                       {"releases", toVariant(model.releases)}};
    if (model.cost)
      fields["cycles"] = qlonglong{model.cost->count};
    stored[QString::fromStdString(name)] = fields;
  }
  ofDesign<QVariantMap>(path, "kernels").set(stored);
}

} // namespace sluice::window::preferences

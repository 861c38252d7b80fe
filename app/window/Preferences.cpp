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

/// The file can be edited by hand, so a number may be none of the enum's.
template <typename Enum>
Enum choiceOf(const QVariant &stored, Enum last) {
  return Enum(std::clamp(stored.toInt(), 0, int{raw(last)}));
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

document::Options optionsOf(const QString &path) {
  const QVariantMap stored = ofDesign<QVariantMap>(path, "options").get();
  document::Options options{.device = stored["device"].toString().toStdString(),
                            .sequence = stored["sequence"].toString().toStdString(),
                            .dispatches = std::max(1, stored["dispatches"].toInt()),
                            .allocScheme =
                                choiceOf(stored["addresses"], passes::AllocationScheme::Sequential),
                            .kernels = kernelsOf(path)};
  if (stored.contains("dialect"))
    options.fork = choiceOf(stored["dialect"], document::Fork::Iree);
  const QVariantMap scalars = stored["scalars"].toMap();
  for (const auto &[position, value] : scalars.asKeyValueRange())
    options.scalars[ArgumentIndex{position.toUShort()}] = value.toLongLong();
  return options;
}

void setOptionsOf(const QString &path, const document::Options &options) {
  if (options == optionsOf(path))
    return;
  QVariantMap scalars;
  for (const auto &[position, value] : options.scalars)
    scalars[QString::number(raw(position))] = qlonglong{value};
  QVariantMap stored{{"device", QString::fromStdString(options.device)},
                     {"sequence", QString::fromStdString(options.sequence)},
                     {"scalars", scalars},
                     {"dispatches", options.dispatches},
                     {"addresses", int{raw(options.allocScheme)}}};
  if (options.fork)
    stored["dialect"] = int{raw(*options.fork)};
  ofDesign<QVariantMap>(path, "options").set(stored);
  setKernelsOf(path, options.kernels);
}

} // namespace sluice::window::preferences

#pragma once

#include "engine/sim/Settings.h"

#include <QSettings>

namespace sluice::window {

enum class Appearance : std::uint8_t { System, Light, Dark };

/// One remembered value.
template <typename Value>
class Preference {
public:
  explicit Preference(QString key) : m_key(std::move(key)) {}

  [[nodiscard]] Value get() const { return QSettings().value(m_key).template value<Value>(); }
  void set(const Value &value) const { QSettings().setValue(m_key, value); }

private:
  QString m_key;
};

/// What Sluice remembers from one start to the next.
namespace preferences {

inline Preference<QByteArray> geometry() { return Preference<QByteArray>("window/geometry"); }
inline Preference<QByteArray> docks() { return Preference<QByteArray>("window/docks"); }
/// An Appearance.
inline Preference<int> appearance() { return Preference<int>("window/appearance"); }
inline Preference<QStringList> recentFiles() { return Preference<QStringList>("files/recent"); }
inline Preference<QString> aiecc() { return Preference<QString>("run/aiecc"); }

/// What was chosen for the design at `path`.
template <typename Value>
Preference<Value> ofDesign(const QString &path, const QString &key) {
  return Preference<Value>("designs/" + path.toUtf8().toPercentEncoding() + '/' + key);
}

void addRecentFile(const QString &path);
/// Where a file dialog starts: beside the design at `path`, or else beside the last one opened.
QString folderFor(const QString &path);

sim::KernelModels kernelsOf(const QString &path);
void setKernelsOf(const QString &path, const sim::KernelModels &kernels);

} // namespace preferences
} // namespace sluice::window

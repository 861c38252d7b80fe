#pragma once

#include "engine/document/Options.h"

#include <QSettings>

namespace sluice::window {

enum class Appearance : std::uint8_t { System, Light, Dark };

/// One remembered value. With an empty key, nothing is remembered.
template <typename Value>
class Preference {
public:
  explicit Preference(QString key) : m_key(std::move(key)) {}

  [[nodiscard]] Value get() const {
    return m_key.isEmpty() ? Value() : QSettings().value(m_key).template value<Value>();
  }
  void set(const Value &value) const {
    if (!m_key.isEmpty())
      QSettings().setValue(m_key, value);
  }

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

/// What was chosen for the design at `path`. One that was never saved has no memory.
template <typename Value>
Preference<Value> ofDesign(const QString &path, const QString &key) {
  return Preference<Value>(
      path.isEmpty() ? QString() : "designs/" + path.toUtf8().toPercentEncoding() + '/' + key);
}

void addRecentFile(const QString &path);
/// Where a file dialog starts: beside the design at `path`, or else beside the last one opened.
QString folderFor(const QString &path);

/// What the user declared for the design at `path`.
document::Options optionsOf(const QString &path);
void setOptionsOf(const QString &path, const document::Options &options);

} // namespace preferences
} // namespace sluice::window

#pragma once

#include "engine/program/Problem.h"

#include <QColor>
#include <QPalette>
#include <QString>

namespace sluice::widgets {

enum class Scheme : std::uint8_t { Light, Dark };

/// Sluice's own palette, for QApplication::setPalette().
QPalette paletteOf(Scheme scheme);

/// The colours that views paint with. They follow from a widget's palette, so make one in each
/// paintEvent() and a change of scheme needs no further code.
struct Theme {
  static constexpr int flowColours = 7;

  explicit Theme(const QPalette &palette);

  /// One of a cycle of colours that stay apart from each other, from `core` and from `error` under
  /// the common kinds of colour blindness.
  [[nodiscard]] QColor flow(int index) const;
  [[nodiscard]] QColor colourOf(Verdict verdict) const;
  /// `colour` thinned with the background, of which `strength` 0 leaves nothing else.
  [[nodiscard]] QColor pale(const QColor &colour, double strength = 0.3) const;

  bool dark;
  QColor background;
  /// A card that stands on the background.
  QColor surface;
  QColor text;
  QColor mutedText;
  QColor border;
  QColor grid;
  QColor accent;
  /// The background of a selected row or line.
  QColor selection;
  QColor error;
  QColor warning;
  QColor success;
  /// The firmware, and gauges that have room.
  QColor neutral;
  QColor core;
};

/// Black or white, whichever reads better on `fill`.
QColor textOn(const QColor &fill);

/// A tool tip that shows `text` as it is, line breaks included, even if it looks like markup.
QString plainToolTip(const QString &text);

/// "850 ns", "88.6 µs", "1.25 ms": with enough digits to tell times `resolution` apart, or with
/// three significant ones if that is 0.
QString formatTime(Cycles time, Cycles resolution = {});

/// "300 B", "1.5 KiB".
QString formatBytes(Bytes size);

/// toString() of an ID, with a capital: "Memtile (0,1) MM2S 0".
template <typename Id>
QString titleOf(const Id &id) {
  QString title = QString::fromStdString(toString(id));
  title.front() = title.front().toUpper();
  return title;
}

} // namespace sluice::widgets

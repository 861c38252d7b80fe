#include "widgets/Theme.h"

#include "engine/target/Timing.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace sluice::widgets {
namespace {

QColor mix(const QColor &from, const QColor &to, double share) {
  const auto blend = [&](float a, float b) { return float(a + (b - a) * share); };
  return QColor::fromRgbF(blend(from.redF(), to.redF()), blend(from.greenF(), to.greenF()),
                          blend(from.blueF(), to.blueF()));
}

/// "1.50" as "1.5", and "2.00" as "2".
QString withoutTrailingZeros(QString number) {
  if (!number.contains('.'))
    return number;
  while (number.endsWith('0'))
    number.chop(1);
  if (number.endsWith('.'))
    number.chop(1);
  return number;
}

} // namespace

QPalette paletteOf(Scheme scheme) {
  const bool dark = scheme == Scheme::Dark;
  const auto pick = [&](QRgb ifLight, QRgb ifDark) { return QColor(dark ? ifDark : ifLight); };
  const QColor window = pick(0xeef0f3, 0x24282f);
  const QColor base = pick(0xffffff, 0x191c21);
  const QColor text = pick(0x1c2430, 0xe3e7ed);

  QPalette palette(pick(0xf9fafb, 0x323841), window);
  palette.setColor(QPalette::Base, base);
  palette.setColor(QPalette::AlternateBase, mix(base, text, 0.035));
  palette.setColor(QPalette::ToolTipBase, pick(0xffffff, 0x323841));
  palette.setColor(QPalette::PlaceholderText, mix(base, text, 0.55));
  palette.setColor(QPalette::Mid, mix(base, text, 0.22));
  palette.setColor(QPalette::Highlight, pick(0x0072b2, 0x3f9fdd));
  palette.setColor(QPalette::HighlightedText, pick(0xffffff, 0x0d1117));
  palette.setColor(QPalette::Link, pick(0x0072b2, 0x6cb8ec));
  for (const auto role :
       {QPalette::Text, QPalette::WindowText, QPalette::ButtonText, QPalette::ToolTipText}) {
    palette.setColor(role, text);
    palette.setColor(QPalette::Disabled, role, mix(window, text, 0.4));
  }
  palette.setColor(QPalette::Disabled, QPalette::Base, window);
  return palette;
}

Theme::Theme(const QPalette &palette)
    : background(palette.color(QPalette::Active, QPalette::Base)),
      text(palette.color(QPalette::Active, QPalette::Text)),
      accent(palette.color(QPalette::Active, QPalette::Highlight)) {
  dark = background.lightness() < text.lightness();
  surface = pale(text, dark ? 0.06 : 0.035);
  mutedText = pale(text, 0.64);
  border = pale(text, 0.26);
  grid = pale(text, 0.09);
  selection = pale(accent, dark ? 0.2 : 0.11);
  error = QColor(dark ? 0xf76252 : 0xd43719);
  warning = QColor(dark ? 0xf0b43c : 0x813700);
  success = QColor(dark ? 0x22c89a : 0x05814b);
  neutral = QColor(dark ? 0x93a3b8 : 0x56677d);
  core = QColor(dark ? 0xaca6f8 : 0x594485);
}

QColor Theme::flow(int index) const {
  // They start from Okabe and Ito's colours, and differ in lightness where hue is not enough.
  constexpr std::array<QRgb, flowColours> onLight{0x0072b2, 0xeaa804, 0x15a572, 0xc787b8,
                                                  0x61bbf9, 0x70725d, 0x311885};
  constexpr std::array<QRgb, flowColours> onDark{0x3d92d5, 0xeba208, 0x1cc69a, 0xbe7199,
                                                 0x99d6f6, 0xe0d75d, 0x6865db};
  return {(dark ? onDark : onLight)[std::size_t(index) % onLight.size()]};
}

QColor Theme::colourOf(Verdict verdict) const {
  if (verdict == Verdict::Completes)
    return success;
  return verdict < Verdict::Hazard ? error : warning;
}

QColor Theme::pale(const QColor &colour, double strength) const {
  return mix(background, colour, strength);
}

QColor textOn(const QColor &fill) {
  const auto linear = [](double value) { return std::pow(value, 2.2); };
  const double luminance =
      0.2126 * linear(fill.redF()) + 0.7152 * linear(fill.greenF()) + 0.0722 * linear(fill.blueF());
  return luminance > 0.18 ? Qt::black : Qt::white;
}

QString plainToolTip(const QString &text) {
  if (text.isEmpty())
    return {};
  return "<p style='white-space:pre-wrap'>" + text.toHtmlEscaped() + "</p>";
}

QString formatTime(Cycles time, Cycles resolution) {
  constexpr int cyclesPerMicrosecond = timingOf(Chip::Npu1).cyclesPerMicrosecond;
  static_assert(cyclesPerMicrosecond == timingOf(Chip::Npu2).cyclesPerMicrosecond);
  constexpr std::array units{u" ns", u" µs", u" ms", u" s"};

  if (time == Cycles(0))
    return QStringLiteral("0");
  double perCycle = 1000.0 / cyclesPerMicrosecond;
  std::size_t unit = 0;
  for (; std::abs(time.count * perCycle) >= 1000 && unit + 1 < units.size(); ++unit)
    perCycle /= 1000;
  const double value = time.count * perCycle;
  const double grain = resolution.count > 0 ? resolution.count * perCycle : std::abs(value) / 100;
  const int decimals = std::max(0, int(std::ceil(-std::log10(grain) - 1e-9)));
  return withoutTrailingZeros(QString::number(value, 'f', decimals)) +
         QString::fromUtf16(units[unit]);
}

QString formatBytes(Bytes size) {
  constexpr std::array units{" B", " KiB", " MiB", " GiB"};
  auto value = double(size.count);
  std::size_t unit = 0;
  for (; std::abs(value) >= 1024 && unit + 1 < units.size(); ++unit)
    value /= 1024;
  return withoutTrailingZeros(QString::number(value, 'f', 1)) + units[unit];
}

} // namespace sluice::widgets

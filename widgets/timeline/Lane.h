#pragma once

#include "engine/document/Transfer.h"
#include "widgets/Theme.h"
#include "widgets/timeline/TimeScale.h"

#include <QHash>
#include <QPainter>
#include <QStaticText>

namespace sluice::widgets {

/// Labels that are already laid out, which makes them several times quicker to draw.
using LabelCache = QHash<QString, QStaticText>;

/// `text` as plain text. All of one cache have one font. The result is good until the next call.
const QStaticText &laidOut(LabelCache &labels, const QString &text, const QFont &font);

/// One row of a timeline while it is painted, and the shapes that tracks are made of.
struct Lane {
  QPainter &painter;
  QRect rect;
  TimeScale scale;
  const Theme &theme;
  QColor background;
  SourceLocation selected;
  LabelCache &labels;

  /// Where blocks of this span stand. At least a pixel wide.
  [[nodiscard]] QRect blockRect(TimeRange span) const;
  /// Whether it is worth composing a label.
  [[nodiscard]] bool hasRoom(TimeRange span) const { return scale.widthOf(span) >= 24; }

  /// Something that is done. It is outlined if `outline` is valid.
  void block(TimeRange span, const QColor &fill, const QColor &outline = {}) const;

  /// A line, which is dashed for a wait on a stream and thin while a task starts.
  void wait(TimeRange span, Activity activity, const QColor &colour) const;
  /// Centred, on `behind` if that is valid. Returns false and draws nothing if it does not fit.
  bool label(TimeRange span, const QString &text, const QColor &colour,
             const QColor &behind = {}) const;
  /// Underlines the span if it comes from the selected place in the source.
  void markIfSelected(TimeRange span, SourceLocation location) const;
  void marker(Cycles time, document::Marker::Kind kind) const;
  /// A step function from 0 to `top`, red where it passes `limit`.
  void levels(const std::vector<Level> &steps, int top, std::optional<int> limit,
              const QColor &colour) const;
};

/// Draws stretches of things that are too small to draw, the busier the darker. Neighbours of one
/// shade become one rectangle, which is drawn when the next differs or this is destroyed.
class DensityBand {
public:
  explicit DensityBand(const Lane &lane) : m_lane(lane) {}
  DensityBand(const DensityBand &) = delete;
  DensityBand &operator=(const DensityBand &) = delete;
  ~DensityBand() { flush(); }

  /// The things fill `share` of the span.
  void add(TimeRange span, const QColor &colour, double share);

private:
  void flush();

  const Lane &m_lane;
  std::optional<TimeRange> m_span;
  QColor m_colour;
  int m_shade = 0;
};

} // namespace sluice::widgets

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
  /// Many things too small to draw, which fill `share` of the span.
  void density(TimeRange span, const QColor &colour, double share) const;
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

} // namespace sluice::widgets

#include "widgets/timeline/TimeScale.h"

#include <QKeyEvent>
#include <QStyle>
#include <QWheelEvent>
#include <QWidget>

namespace sluice::widgets {

Cycles TimeScale::tickStep(double pixels) const {
  const Cycles least = lengthOf(pixels);
  for (Cycles decade(1);; decade = decade * 10) {
    for (const int factor : {1, 2, 5}) {
      if (decade * factor >= least)
        return decade * factor;
    }
  }
}

TimeScale scaleFor(const QWidget &view, TimeRange range) {
  const int digit = view.fontMetrics().horizontalAdvance('0');
  const int gutter = std::clamp(view.width() * 35 / 100, 22 * digit, 38 * digit);
  const int scrollBar = view.style()->pixelMetric(QStyle::PM_ScrollBarExtent);
  return {range, double(gutter), double(std::max(1, view.width() - gutter - scrollBar))};
}

double tickSpacing(const QWidget &view) { return 10 * view.fontMetrics().horizontalAdvance('0'); }

void navigate(ViewState &state, const TimeScale &scale, const QWheelEvent &event) {
  const QPointF notches = QPointF(event.angleDelta()) / QWheelEvent::DefaultDeltasPerStep;
  if (std::abs(notches.x()) > std::abs(notches.y()))
    pan(state, scale, notches.x() * scale.width / 10);
  else
    state.zoom(std::pow(1.3, notches.y()), scale.timeAt(event.position().x()));
}

bool navigate(ViewState &state, const QKeyEvent &event) {
  const TimeRange range = state.range();
  const Cycles anchor = range.contains(state.cursor())
                            ? state.cursor()
                            : range.from + Cycles(range.length().count / 2);
  const TimeScale eighths{range, 0, 8};
  switch (event.key()) {
  case Qt::Key_W:
  case Qt::Key_Plus:
  case Qt::Key_Equal:
    state.zoom(1.5, anchor);
    return true;
  case Qt::Key_S:
  case Qt::Key_Minus:
    state.zoom(1 / 1.5, anchor);
    return true;
  case Qt::Key_A:
  case Qt::Key_Left:
    pan(state, eighths, 1);
    return true;
  case Qt::Key_D:
  case Qt::Key_Right:
    pan(state, eighths, -1);
    return true;
  case Qt::Key_Home:
  case Qt::Key_0:
    state.zoomToFit();
    return true;
  default:
    return false;
  }
}

void pan(ViewState &state, const TimeScale &grabbed, double pixels) {
  const Cycles shift = grabbed.lengthOf(pixels);
  state.setRange({grabbed.range.from - shift, grabbed.range.until - shift});
}

} // namespace sluice::widgets

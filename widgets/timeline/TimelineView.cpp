#include "widgets/timeline/TimelineView.h"

#include "widgets/timeline/TrackCanvas.h"

#include <QKeyEvent>
#include <QLineEdit>
#include <QVBoxLayout>

namespace sluice::widgets {

TimelineView::TimelineView(ViewState &state, QWidget *parent)
    : QWidget(parent),
      m_canvas(new TrackCanvas(state, timelineTracks, TrackCanvas::Content::Events, this)),
      m_filter(new QLineEdit(this)) {
  auto *layout = new QVBoxLayout(this);
  layout->setContentsMargins({});
  layout->addWidget(m_canvas);
  setFocusProxy(m_canvas);
  m_canvas->setAccessibleName("Timeline");

  m_filter->setObjectName("trackFilter");
  m_filter->setPlaceholderText("Filter tracks  ( / )");
  m_filter->setToolTip("Shows the tracks whose headings have all of these words: memtile 0,1 lock");
  m_filter->setClearButtonEnabled(true);
  connect(m_filter, &QLineEdit::textChanged, m_canvas, &TrackCanvas::setFilter);
  connect(m_canvas, &TrackCanvas::markerMoved, this,
          [this](document::Marker marker, SourceLocation before) {
            if (marker.kind == document::Marker::Kind::Wait)
              emit waitMoved(marker.location, before);
            else
              emit resetMoved(marker.location, before);
          });
}

void TimelineView::setEditable(bool editable) { m_canvas->setEditable(editable); }

void TimelineView::addEdits(const QList<QAction *> &edits) { m_canvas->addActions(edits); }

void TimelineView::setFilter(const QString &words) { m_filter->setText(words); }

void TimelineView::resizeEvent(QResizeEvent *) {
  // The filter stands in the corner between the ruler and the headings.
  m_filter->setGeometry(4, 2, int(scaleFor(*this, {}).left) - 10, m_canvas->rowLayout().top - 5);
}

void TimelineView::keyPressEvent(QKeyEvent *event) {
  if (event->key() == Qt::Key_Slash) {
    m_filter->setFocus();
    m_filter->selectAll();
  } else if (event->key() == Qt::Key_Escape &&
             (m_filter->hasFocus() || !m_filter->text().isEmpty())) {
    m_filter->clear();
    m_canvas->setFocus();
  } else if (event->key() == Qt::Key_Return || event->key() == Qt::Key_Down) {
    m_canvas->setFocus();
  } else {
    event->ignore();
  }
}

} // namespace sluice::widgets

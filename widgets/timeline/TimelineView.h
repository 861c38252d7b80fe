#pragma once

#include "widgets/ViewState.h"

#include <QWidget>

class QLineEdit;

namespace sluice::widgets {

class TrackCanvas;

/// A track for the firmware and for each channel, core, lock and queue, with its own filter box.
class TimelineView : public QWidget {
  Q_OBJECT

public:
  explicit TimelineView(ViewState &state, QWidget *parent = nullptr);

  /// Whether markers can be dragged. They can unless this says otherwise.
  void setEditable(bool editable);
  /// For the context menu. They act on the selection.
  void addEdits(const QList<QAction *> &edits);
  /// Shows only the tracks whose names contain every word of `words`.
  void setFilter(const QString &words);

signals:
  /// The wait at `wait` was dropped in front of the sequence's op at `before`. Line 0 there means
  /// at the end of the sequence.
  void waitMoved(sluice::SourceLocation wait, sluice::SourceLocation before);
  /// The BD-ID reset at `reset` was dropped in front of the BD at `before`, on the same channel.
  void resetMoved(sluice::SourceLocation reset, sluice::SourceLocation before);

protected:
  void resizeEvent(QResizeEvent *event) override;
  void keyPressEvent(QKeyEvent *event) override;

private:
  TrackCanvas *m_canvas;
  QLineEdit *m_filter;
};

} // namespace sluice::widgets

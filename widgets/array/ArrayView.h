#pragma once

#include "widgets/ViewState.h"
#include "widgets/array/ArrayLayout.h"
#include "widgets/timeline/Lane.h"

#include <QWidget>

namespace sluice::widgets {

/// The tile grid with its flows, gauges and the state at the cursor.
class ArrayView : public QWidget {
  Q_OBJECT

public:
  explicit ArrayView(ViewState &state, QWidget *parent = nullptr);

  /// In this widget's coordinates.
  [[nodiscard]] QRect tileRect(TileId tile) const;
  [[nodiscard]] const std::optional<ArrayLayout> &arrayLayout() const { return m_layout; }
  /// Plain text.
  [[nodiscard]] QString toolTipAt(QPoint point) const;

  [[nodiscard]] QSize sizeHint() const override { return {360, 430}; }
  [[nodiscard]] QSize minimumSizeHint() const override { return {200, 200}; }

signals:
  /// The user dragged from one tile to another.
  void transferRequested(sluice::TileId from, sluice::TileId to);

protected:
  bool event(QEvent *event) override;
  void paintEvent(QPaintEvent *event) override;
  void keyPressEvent(QKeyEvent *event) override;
  void mousePressEvent(QMouseEvent *event) override;
  void mouseMoveEvent(QMouseEvent *event) override;
  void mouseReleaseEvent(QMouseEvent *event) override;
  void mouseDoubleClickEvent(QMouseEvent *event) override;

private:
  struct Drag {
    TileId from;
    QPoint origin;
    /// Empty until the pointer has moved.
    std::optional<QPoint> pointer;
  };

  void arrange();
  void followCursor();
  [[nodiscard]] Selection subjectAt(QPoint point) const;
  [[nodiscard]] QString describeTile(TileId tile) const;

  ViewState &m_state;
  /// Empty while there is no schedule.
  std::optional<ArrayLayout> m_layout;
  std::optional<Drag> m_drag;
  const Wire *m_hoveredWire = nullptr;
  QHash<QFont, LabelCache> m_labels;
};

} // namespace sluice::widgets

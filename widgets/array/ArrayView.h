#pragma once

#include "widgets/ViewState.h"

#include <QWidget>

namespace sluice::widgets {

/// The tile grid with its flows, gauges and the state at the cursor.
class ArrayView : public QWidget {
  Q_OBJECT

public:
  explicit ArrayView(ViewState &state, QWidget *parent = nullptr);

  /// In this widget's coordinates.
  [[nodiscard]] QRect tileRect(TileId tile) const;

signals:
  /// The user dragged from one tile to another.
  void transferRequested(sluice::TileId from, sluice::TileId to);
};

} // namespace sluice::widgets

#pragma once

#include "engine/document/Transfer.h"

#include <QWidget>

#include <vector>

namespace sluice::widgets {

/// The order in which one run of a transfer visits its buffer, on a grid of bounded size.
struct AccessMap {
  static constexpr std::int64_t unvisited = -1;

  AccessMap() = default;
  explicit AccessMap(const document::Transfer &transfer);

  /// For each cell, row by row, the position in the stream of its first element to be visited.
  std::vector<std::int64_t> order;
  int columns = 0;
  int rows = 0;
  /// Of the buffer, in elements. A cell stands for `cellWidth` by `cellHeight` of them.
  std::int64_t elements = 0;
  /// The buffer is not known, so element 0 is the one at the transfer's offset.
  bool startsAtOffset = false;
  std::int64_t rowLength = 1;
  std::int64_t cellWidth = 1;
  std::int64_t cellHeight = 1;
  /// Elements that one run moves.
  std::int64_t visits = 0;
  bool leavesBuffer = false;
};

/// An AccessMap, drawn from pale to solid.
class AccessPatternView : public QWidget {
  Q_OBJECT

public:
  explicit AccessPatternView(QWidget *parent = nullptr);

  void setMap(AccessMap map, int flowIndex);
  [[nodiscard]] const AccessMap &map() const { return m_map; }
  [[nodiscard]] QSize sizeHint() const override { return {200, 120}; }

protected:
  bool event(QEvent *event) override;
  void paintEvent(QPaintEvent *event) override;

private:
  [[nodiscard]] QSizeF cellSize() const;

  AccessMap m_map;
  int m_flowIndex = 0;
};

} // namespace sluice::widgets

#pragma once

#include "widgets/timeline/Track.h"

#include <QAbstractItemModel>

#include <vector>

namespace sluice::widgets {

/// The firmware and each tile's channels, queues, core, locks, banks and BDs, as they stand at the
/// cursor. Only rows in sight are worked out, so moving the cursor costs the same for any design.
class StateModel : public QAbstractItemModel {
  Q_OBJECT

public:
  enum Column : std::uint8_t { Subject, Status, ColumnCount };

  /// Colours follow the palette of `view`.
  StateModel(const ViewState &state, QWidget *view);

  [[nodiscard]] Selection subjectOf(const QModelIndex &index) const;
  /// Invalid if no row shows it.
  [[nodiscard]] QModelIndex indexOf(const Selection &selection) const;

  [[nodiscard]] QModelIndex index(int row, int column,
                                  const QModelIndex &parent = {}) const override;
  [[nodiscard]] QModelIndex parent(const QModelIndex &child) const override;
  [[nodiscard]] int rowCount(const QModelIndex &parent = {}) const override;
  [[nodiscard]] int columnCount(const QModelIndex & = {}) const override { return ColumnCount; }
  [[nodiscard]] QVariant data(const QModelIndex &index, int role) const override;

private:
  /// A track, a row of a bank, or else a tile. Node 0 is the root.
  struct Node {
    int parent = 0;
    int position = 0;
    std::vector<int> children;
    std::optional<TileId> tile;
    std::unique_ptr<const Track> track;
    const BankRows *bank = nullptr;
    int bankRow = 0;
  };

  void rebuild();
  void addTile(const Schedule &schedule, TileId id, const TileUse &tile);
  int add(int parent, Node node);
  [[nodiscard]] const Node &nodeOf(const QModelIndex &index) const;
  [[nodiscard]] QModelIndex indexOfNode(int node) const;
  [[nodiscard]] static QString labelOf(const Node &node);
  [[nodiscard]] Reading read(const Node &node) const;

  const ViewState &m_state;
  QWidget *m_view;
  std::vector<Node> m_nodes;
};

} // namespace sluice::widgets

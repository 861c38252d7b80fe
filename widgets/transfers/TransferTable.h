#pragma once

#include "engine/document/Snapshot.h"
#include "widgets/ViewState.h"

#include <QAbstractTableModel>
#include <QSortFilterProxyModel>
#include <QTableView>

namespace sluice::widgets {

/// A row for each transfer of the state's snapshot.
class TransferModel : public QAbstractTableModel {
  Q_OBJECT

public:
  enum Column : std::uint8_t {
    Line,
    Name,
    Channel,
    Kind,
    Buffer,
    Offset,
    Length,
    Sizes,
    Strides,
    Acquire,
    Release,
    Runs,
    ColumnCount
  };

  explicit TransferModel(ViewState &state, QObject *parent = nullptr);

  [[nodiscard]] int rowCount(const QModelIndex &parent = {}) const override;
  [[nodiscard]] int columnCount(const QModelIndex &parent = {}) const override;
  [[nodiscard]] QVariant data(const QModelIndex &index, int role) const override;
  [[nodiscard]] QVariant headerData(int section, Qt::Orientation orientation,
                                    int role) const override;

private:
  ViewState &m_state;
  document::SnapshotPtr m_snapshot;
};

/// All transfers, sortable and filtered, in step with the selection. The widget's actions are its
/// context menu and its buttons.
class TransferTable : public QWidget {
  Q_OBJECT

public:
  TransferTable(ViewState &state, const QList<QAction *> &edits, QWidget *parent = nullptr);

protected:
  void showEvent(QShowEvent *event) override;

private:
  [[nodiscard]] Selection selectionOf(const QModelIndex &index) const;
  void followSelection();
  void fitColumns();

  ViewState &m_state;
  TransferModel m_model;
  QSortFilterProxyModel m_sorted;
  QTableView *m_view = new QTableView;
  /// The current row is being set from here and not by the user.
  bool m_following = false;
};

} // namespace sluice::widgets

#pragma once

#include "engine/document/deploy/Deploy.h"

#include <QAbstractTableModel>
#include <QComboBox>
#include <QTableView>

namespace sluice::widgets {

/// A row for each element of one host buffer: what came back, and what the simulator gave.
class OutputModel : public QAbstractTableModel {
  Q_OBJECT

public:
  enum Column : std::uint8_t { Element, Actual, Expected, Remark, ColumnCount };

  using QAbstractTableModel::QAbstractTableModel;

  /// `origin` heads the column of what came back. `output` outlives its use here, and may be null.
  void setOutput(const deploy::Output *output, Layout layout, QString origin);
  [[nodiscard]] std::optional<int> firstDifferingRow() const;

  [[nodiscard]] int rowCount(const QModelIndex &parent = {}) const override;
  [[nodiscard]] int columnCount(const QModelIndex &parent = {}) const override;
  [[nodiscard]] QVariant data(const QModelIndex &index, int role) const override;
  [[nodiscard]] QVariant headerData(int section, Qt::Orientation orientation,
                                    int role) const override;

private:
  [[nodiscard]] int elementBytes() const;
  [[nodiscard]] QString valueAt(const std::vector<std::uint8_t> &bytes, int row) const;

  const deploy::Output *m_output = nullptr;
  Layout m_layout;
  QString m_origin;
};

/// The host buffers after a run, opened at the first difference from the simulator's.
class OutputView : public QWidget {
  Q_OBJECT

public:
  explicit OutputView(QWidget *parent = nullptr);

  void present(std::vector<deploy::Output> outputs, std::vector<Argument> arguments,
               device::Backend backend);

signals:
  void saveRequested(const sluice::deploy::Output &output, const sluice::Argument &argument);

private:
  void showBuffer(int index);

  std::vector<deploy::Output> m_outputs;
  std::vector<Argument> m_arguments;
  device::Backend m_backend = device::Backend::StandIn;
  OutputModel m_model;
  QComboBox *m_choice = new QComboBox;
  QTableView *m_table = new QTableView;
};

} // namespace sluice::widgets

#include "widgets/transfers/TransferTable.h"

#include "widgets/Theme.h"
#include "widgets/chrome/Controls.h"
#include "widgets/inspector/TransferInspector.h"

#include <QApplication>
#include <QHeaderView>
#include <QScopedValueRollback>
#include <QToolButton>

#include <array>

namespace sluice::widgets {
namespace {

using document::Transfer;

QVariant cellOf(const std::optional<document::Number> &number) {
  return number ? QVariant(qlonglong{number->value}) : QVariant();
}

QVariant cellOf(const std::optional<document::LockUse> &use) {
  if (!use)
    return {};
  return toQString(use->lock) +
         (use->value.value == 1 ? "" : QString(" × %1").arg(use->value.value));
}

QString listOf(const Transfer &transfer, document::Number document::Axis::*part) {
  QStringList values;
  for (const document::Axis &axis : transfer.axes)
    values << QString::number((axis.*part).value);
  return values.join(", ");
}

QVariant cellOf(const Transfer &transfer, int column) {
  switch (column) {
  case TransferModel::Line:
    return transfer.location.line;
  case TransferModel::Name:
    return toQString(transfer.name);
  case TransferModel::Channel:
    if (transfer.channels.empty())
      return {};
    return titleOf(transfer.channels.front()) +
           (transfer.channels.size() > 1 ? QString(" +%1").arg(transfer.channels.size() - 1) : "");
  case TransferModel::Kind:
    return kindOf(transfer);
  case TransferModel::Buffer:
    return toQString(transfer.buffer);
  case TransferModel::Offset:
    return cellOf(transfer.offset);
  case TransferModel::Length:
    return cellOf(transfer.length);
  case TransferModel::Sizes:
    return listOf(transfer, &document::Axis::size);
  case TransferModel::Strides:
    return listOf(transfer, &document::Axis::stride);
  case TransferModel::Acquire:
    return cellOf(transfer.acquire);
  case TransferModel::Release:
    return cellOf(transfer.release);
  default:
    return qlonglong{transfer.runs};
  }
}

int alignmentOf(int column) {
  const bool isNumber = column == TransferModel::Line || column == TransferModel::Offset ||
                        column == TransferModel::Length || column == TransferModel::Runs;
  return int(Qt::AlignVCenter | (isNumber ? Qt::AlignRight : Qt::AlignLeft));
}

} // namespace

TransferModel::TransferModel(ViewState &state, QObject *parent)
    : QAbstractTableModel(parent), m_state(state), m_snapshot(state.snapshot()) {
  connect(&state, &ViewState::snapshotChanged, this, [this] {
    beginResetModel();
    m_snapshot = m_state.snapshot();
    endResetModel();
  });
}

int TransferModel::rowCount(const QModelIndex &parent) const {
  return parent.isValid() || !m_snapshot ? 0 : int(m_snapshot->transfers.size());
}

int TransferModel::columnCount(const QModelIndex &parent) const {
  return parent.isValid() ? 0 : ColumnCount;
}

QVariant TransferModel::data(const QModelIndex &index, int role) const {
  if (!index.isValid())
    return {};
  const Transfer &transfer = m_snapshot->transfers[index.row()];
  if (role == Qt::DisplayRole)
    return cellOf(transfer, index.column());
  if (role == Qt::TextAlignmentRole)
    return alignmentOf(index.column());
  if (role == Qt::DecorationRole && index.column() == Name && !transfer.channels.empty())
    return Theme(QApplication::palette()).flow(m_state.flowIndexOf(transfer.channels.front()));
  return {};
}

QVariant TransferModel::headerData(int section, Qt::Orientation orientation, int role) const {
  constexpr std::array<const char *, ColumnCount> titles{"Line",    "Name",    "Channel", "Kind",
                                                         "Buffer",  "Offset",  "Length",  "Sizes",
                                                         "Strides", "Acquire", "Release", "Runs"};
  if (orientation == Qt::Horizontal && role == Qt::DisplayRole)
    return titles[section];
  if (orientation == Qt::Horizontal && role == Qt::TextAlignmentRole)
    return alignmentOf(section);
  return {};
}

TransferTable::TransferTable(ViewState &state, const QList<QAction *> &edits, QWidget *parent)
    : QWidget(parent), m_state(state), m_model(state) {
  m_sorted.setSourceModel(&m_model);
  m_sorted.setFilterKeyColumn(-1);
  m_sorted.setFilterCaseSensitivity(Qt::CaseInsensitive);
  m_view->setModel(&m_sorted);
  m_view->horizontalHeader()->setSortIndicator(-1, Qt::AscendingOrder);
  m_view->setSortingEnabled(true);
  m_view->setSelectionBehavior(QTableView::SelectRows);
  m_view->setSelectionMode(QTableView::SingleSelection);
  m_view->setHorizontalScrollMode(QTableView::ScrollPerPixel);
  m_view->setShowGrid(false);
  m_view->setWordWrap(false);
  m_view->setTabKeyNavigation(false);
  m_view->setIconSize({8, 8});
  m_view->verticalHeader()->hide();
  m_view->verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 5);
  m_view->horizontalHeader()->setHighlightSections(false);
  m_view->horizontalHeader()->setResizeContentsPrecision(100);
  m_view->setContextMenuPolicy(Qt::ActionsContextMenu);
  m_view->addActions(edits);

  auto *filter = new QLineEdit;
  filter->setObjectName("transferFilter");
  filter->setPlaceholderText(tr("Filter transfers"));
  filter->setClearButtonEnabled(true);
  auto *bar = new QHBoxLayout;
  bar->setContentsMargins(8, 4, 8, 2);
  bar->setSpacing(3);
  bar->addWidget(filter, 1);
  for (QAction *action : edits) {
    auto *tool = new QToolButton;
    tool->setDefaultAction(action);
    bar->addWidget(tool);
  }
  QVBoxLayout *column = tightColumn(this);
  column->addLayout(bar);
  column->addWidget(m_view);

  connect(filter, &QLineEdit::textChanged, this, [this](const QString &text) {
    const QScopedValueRollback following(m_following, true);
    m_sorted.setFilterFixedString(text);
    followSelection();
  });
  connect(m_view->selectionModel(), &QItemSelectionModel::selectionChanged, this, [this] {
    const QModelIndexList rows = m_view->selectionModel()->selectedRows();
    if (!m_following && !rows.isEmpty())
      m_state.select(selectionOf(rows.front()));
  });
  connect(m_view, &QTableView::doubleClicked, this,
          [this](const QModelIndex &index) { m_state.activate(selectionOf(index)); });
  connect(&state, &ViewState::selectionChanged, this, &TransferTable::followSelection);
  connect(&state, &ViewState::snapshotChanged, this, [this] {
    fitColumns();
    followSelection();
  });
}

void TransferTable::showEvent(QShowEvent * /*event*/) {
  fitColumns();
  followSelection();
}

Selection TransferTable::selectionOf(const QModelIndex &index) const {
  return {.location = m_state.snapshot()->transfers[m_sorted.mapToSource(index).row()].location};
}

void TransferTable::followSelection() {
  if (!isVisible())
    return;
  const QScopedValueRollback following(m_following, true);
  const document::SnapshotPtr &snapshot = m_state.snapshot();
  const Transfer *transfer = snapshot ? transferOf(m_state.selection(), *snapshot) : nullptr;
  const int row = transfer ? int(transfer - snapshot->transfers.data()) : -1;
  m_view->setCurrentIndex(
      m_sorted.mapFromSource(m_model.index(row, std::max(m_view->currentIndex().column(), 0))));
}

void TransferTable::fitColumns() {
  if (!isVisible() || !m_state.snapshot())
    return;
  for (int column = 0; column < TransferModel::ColumnCount; ++column)
    m_view->setColumnHidden(
        column, std::ranges::all_of(m_state.snapshot()->transfers, [&](const Transfer &transfer) {
          return cellOf(transfer, column).toString().isEmpty();
        }));
  m_view->resizeColumnsToContents();
}

} // namespace sluice::widgets

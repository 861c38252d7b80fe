#include "widgets/run/OutputView.h"

#include "widgets/Theme.h"
#include "widgets/chrome/Controls.h"

#include <llvm/Support/MathExtras.h>

#include <QApplication>
#include <QFloat16>
#include <QHeaderView>

#include <bit>
#include <cstring>

namespace sluice::widgets {

void OutputModel::setOutput(const deploy::Output *output, Layout layout, QString origin) {
  beginResetModel();
  m_output = output;
  m_layout = std::move(layout);
  m_origin = std::move(origin);
  endResetModel();
}

int OutputModel::elementBytes() const { return std::clamp(m_layout.elementBits / 8, 1, 8); }

std::optional<int> OutputModel::firstDifferingRow() const {
  if (!m_output || !m_output->firstDifference)
    return std::nullopt;
  return int(m_output->firstDifference->count / elementBytes());
}

int OutputModel::rowCount(const QModelIndex &parent) const {
  return parent.isValid() || !m_output ? 0 : int(m_output->actual.size() / elementBytes());
}

int OutputModel::columnCount(const QModelIndex &parent) const {
  return parent.isValid() ? 0 : ColumnCount;
}

QString OutputModel::valueAt(const std::vector<std::uint8_t> &bytes, int row) const {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &bytes[std::size_t(row) * elementBytes()], elementBytes());
  const std::string &type = m_layout.elementType;
  QString value;
  if (type == "f64")
    value = QString::number(std::bit_cast<double>(bits));
  else if (type == "f32" || type == "bf16")
    value = QString::number(std::bit_cast<float>(std::uint32_t(type == "f32" ? bits : bits << 16)));
  else if (type == "f16")
    value = QString::number(float(std::bit_cast<qfloat16>(std::uint16_t(bits))));
  else if (type.starts_with('u'))
    value = QString::number(bits);
  else
    value = QString::number(llvm::SignExtend64(bits, 8 * elementBytes()));
  return value + QString("  (0x%1)").arg(bits, 2 * elementBytes(), 16, QChar('0'));
}

QVariant OutputModel::data(const QModelIndex &index, int role) const {
  if (!index.isValid())
    return {};
  const int row = index.row();
  const sim::Memory &expected = m_output->expected;
  bool known = true;
  bool differs = false;
  for (int byte = 0; byte < elementBytes(); ++byte) {
    const std::size_t at = std::size_t(row) * elementBytes() + byte;
    const bool byteKnown = at < expected.known.size() && expected.known[at] != 0;
    known = known && byteKnown;
    differs = differs || (byteKnown && expected.bytes[at] != m_output->actual[at]);
  }

  if (role == Qt::ForegroundRole && differs)
    return Theme(QApplication::palette()).error;
  if (role == Qt::TextAlignmentRole && index.column() != Remark)
    return int(Qt::AlignRight | Qt::AlignVCenter);
  if (role != Qt::DisplayRole)
    return {};
  switch (index.column()) {
  case Element:
    return row;
  case Actual:
    return valueAt(m_output->actual, row);
  case Expected:
    return known ? valueAt(expected.bytes, row) : tr("unknown");
  default:
    if (row == firstDifferingRow())
      return tr("first difference");
    return differs ? tr("differs") : QString();
  }
}

QVariant OutputModel::headerData(int section, Qt::Orientation orientation, int role) const {
  if (orientation == Qt::Horizontal && role == Qt::DisplayRole)
    return QStringList{tr("Element"), m_origin, tr("Simulator"), {}}[section];
  if (orientation == Qt::Horizontal && role == Qt::TextAlignmentRole)
    return int(Qt::AlignRight | Qt::AlignVCenter);
  return {};
}

OutputView::OutputView(QWidget *parent) : QWidget(parent) {
  m_table->setModel(&m_model);
  m_table->setShowGrid(false);
  m_table->setSelectionBehavior(QTableView::SelectRows);
  m_table->verticalHeader()->hide();
  m_table->verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 4);
  m_table->horizontalHeader()->setSectionResizeMode(QHeaderView::Stretch);
  m_table->horizontalHeader()->setSectionResizeMode(OutputModel::Element, QHeaderView::Fixed);
  m_table->horizontalHeader()->setHighlightSections(false);

  auto *bar = new QHBoxLayout;
  bar->setContentsMargins(6, 6, 6, 2);
  bar->setSpacing(6);
  bar->addWidget(m_choice, 1);
  bar->addWidget(button(tr("Save…"), this, [this] {
    const deploy::Output &output = m_outputs[m_choice->currentIndex()];
    emit saveRequested(output, m_arguments[raw(output.argument)]);
  }));
  QVBoxLayout *column = tightColumn(this);
  column->addLayout(bar);
  column->addWidget(m_table);
  connect(m_choice, &QComboBox::activated, this, &OutputView::showBuffer);
  setEnabled(false);
}

void OutputView::present(std::vector<deploy::Output> outputs, std::vector<Argument> arguments,
                         device::Backend backend) {
  m_model.setOutput(nullptr, {}, {});
  m_outputs = std::move(outputs);
  m_arguments = std::move(arguments);
  m_arguments.resize(std::max(m_arguments.size(), m_outputs.size()));
  m_backend = backend;
  m_choice->clear();
  setEnabled(!m_outputs.empty());
  if (m_outputs.empty())
    return;
  for (const deploy::Output &output : m_outputs) {
    QString finding = tr("%1 as simulated").arg(counted(output.compared.count, "byte"));
    if (output.firstDifference)
      finding = tr("%1 of %2 bytes differ").arg(output.differing.count).arg(output.compared.count);
    else if (output.compared == Bytes(0))
      finding = tr("not compared");
    m_choice->addItem(QString("%1  %2: %3")
                          .arg(QString::number(raw(output.argument)),
                               toQString(m_arguments[raw(output.argument)].name), finding));
  }
  const auto interest = [](const deploy::Output &output) {
    return std::pair(output.firstDifference.has_value(), output.written);
  };
  showBuffer(int(std::ranges::max_element(m_outputs, {}, interest) - m_outputs.begin()));
}

void OutputView::showBuffer(int index) {
  m_choice->setCurrentIndex(index);
  const deploy::Output &output = m_outputs[index];
  m_model.setOutput(&output, m_arguments[raw(output.argument)].layout,
                    m_backend == device::Backend::Hardware ? tr("NPU") : tr("Not an NPU"));
  if (const std::optional<int> row = m_model.firstDifferingRow()) {
    m_table->selectRow(*row);
    m_table->scrollTo(m_model.index(*row, 0), QTableView::PositionAtCenter);
  }
}

} // namespace sluice::widgets

#include "widgets/inspector/OptionsPanel.h"

#include <QFormLayout>

namespace sluice::widgets {
namespace {

constexpr std::int64_t mostDispatches = 1000;

using Assignments = std::vector<std::pair<QString, std::int64_t>>;

/// Reads "a=2, b", where a bare name means 1, and marks the field if it holds something else.
std::optional<Assignments> readAssignments(QLineEdit &field) {
  Assignments assignments;
  bool valid = true;
  for (const QString &item : field.text().remove(' ').split(',', Qt::SkipEmptyParts)) {
    const QStringList sides = item.split('=');
    assignments.emplace_back(sides.front(), sides.value(1, "1").toLongLong(&valid));
    valid = valid && sides.size() <= 2;
    if (!valid)
      break;
  }
  setTone(field, valid ? Tone::Plain : Tone::Error);
  return valid ? std::optional(assignments) : std::nullopt;
}

} // namespace

OptionsPanel::OptionsPanel(QWidget *parent) : QWidget(parent) {
  m_dispatches->setObjectName("Dispatches");
  m_dispatches->setToolTip(tr("How often the host runs the sequence."));
  m_scalars->setObjectName("Scalars");
  m_scalars->setPlaceholderText(tr("position=value"));
  m_scalars->setToolTip(tr("Values of the sequence's scalar arguments, by position: 2=64, 3=1"));
  m_fork->setObjectName("Dialect");
  m_fork->addItems({tr("From the file"), "mlir-aie", "IREE"});
  m_fork->setToolTip(tr("IREE's aie dialect counts repeats differently."));
  m_scheme->setObjectName("Addresses");
  m_scheme->addItems({tr("Automatic"), tr("Bank-aware"), tr("Sequential")});
  m_scheme->setToolTip(tr("How buffers without an address get one, as aiecc's --alloc-scheme."));

  auto *content = new QWidget;
  auto *column = new QVBoxLayout(content);
  auto *form = new QFormLayout;
  form->setVerticalSpacing(3);
  form->addRow(plainLabel(tr("Dispatches"), Tone::Muted), m_dispatches);
  form->addRow(plainLabel(tr("Scalars"), Tone::Muted), m_scalars);
  form->addRow(plainLabel(tr("Dialect"), Tone::Muted), m_fork);
  form->addRow(plainLabel(tr("Addresses"), Tone::Muted), m_scheme);
  column->addLayout(form);
  m_kernelGrid->setVerticalSpacing(3);
  column->addLayout(m_kernelGrid);
  column->addStretch();
  tightColumn(this)->addWidget(scrolling(content));

  connect(m_dispatches, &NumberField::committed, this, [this](std::int64_t count) {
    m_options.dispatches = int(std::clamp<std::int64_t>(count, 1, mostDispatches));
    m_dispatches->setValue(m_options.dispatches);
    announce();
  });
  connect(m_scalars, &QLineEdit::editingFinished, this, &OptionsPanel::readScalars);
  connect(m_fork, &QComboBox::activated, this, [this](int index) {
    m_options.fork = index == 0 ? std::nullopt : std::optional(document::Fork(index - 1));
    announce();
  });
  connect(m_scheme, &QComboBox::activated, this, [this](int index) {
    m_options.allocScheme = passes::AllocationScheme(index);
    announce();
  });
}

void OptionsPanel::present(const document::Options &options,
                           const std::vector<std::string> &kernels) {
  m_options = options;
  m_dispatches->setValue(options.dispatches);
  m_fork->setCurrentIndex(options.fork ? 1 + raw(*options.fork) : 0);
  m_scheme->setCurrentIndex(raw(options.allocScheme));
  QStringList scalars;
  for (const auto &[position, value] : options.scalars)
    scalars << QString("%1=%2").arg(raw(position)).arg(value);
  if (!m_scalars->isModified())
    m_scalars->setText(scalars.join(", "));
  if (std::exchange(m_kernels, kernels) == kernels)
    return;
  clearLayout(*m_kernelGrid);
  for (const std::string &kernel : kernels)
    addKernel(kernel);
  if (kernels.empty())
    m_kernelGrid->addWidget(
        paragraph(tr("No core calls an external kernel. Those that do are listed here, so that you "
                     "can give their costs."),
                  Tone::Muted),
        0, 0, 1, 2);
}

void OptionsPanel::addKernel(const std::string &name) {
  auto *title = new ElidedLabel(toQString(name), Tone::Heading);
  title->setContentsMargins(0, 10, 0, 0);
  m_kernelGrid->addWidget(title, m_kernelGrid->rowCount(), 0, 1, 2);

  auto *cost = new NumberField;

  cost->setPlaceholderText(tr("1 per word"));
  cost->setToolTip(tr("Cycles for one call. It changes times, and never the verdict."));
  if (const auto model = m_options.kernels.find(name);
      model != m_options.kernels.end() && model->second.cost)
    cost->setValue(model->second.cost->count);
  const auto takeCost = [this, name, cost] {
    constexpr std::int64_t mostCycles = 1'000'000'000;
    std::optional<Cycles> &cycles = m_options.kernels[name].cost;
    cycles.reset();
    if (cost->value()) {
      cycles = Cycles(std::clamp<std::int64_t>(*cost->value(), 0, mostCycles));
      cost->setValue(cycles->count);
    }
    announce();
  };
  connect(cost, &NumberField::committed, this, takeCost);
  connect(cost, &NumberField::cleared, this, takeCost);

  for (const auto &[label, field] :
       {std::pair<QString, QWidget *>(tr("Cycles"), cost),
        {tr("Acquires"), lockList(name, &sim::KernelModel::acquires)},
        {tr("Releases"), lockList(name, &sim::KernelModel::releases)}}) {
    const int row = m_kernelGrid->rowCount();
    m_kernelGrid->addWidget(plainLabel(label, Tone::Muted), row, 0);
    m_kernelGrid->addWidget(field, row, 1);
    field->setObjectName(label + " of " + toQString(name));
    field->setAccessibleName(field->objectName());
  }
}

QLineEdit *OptionsPanel::lockList(const std::string &kernel,
                                  std::vector<sim::KernelModel::LockUse> sim::KernelModel::*uses) {
  QStringList items;
  if (const auto model = m_options.kernels.find(kernel); model != m_options.kernels.end())
    for (const auto &use : model->second.*uses)
      items << toQString(use.lock) + '=' + QString::number(use.value);
  auto *field = new QLineEdit(items.join(", "));
  field->setPlaceholderText(tr("no locks"));
  field->setToolTip(
      tr("Locks that the kernel uses by itself, such as \"in_full=1, out_empty=1\"."));
  connect(field, &QLineEdit::editingFinished, this, [this, kernel, uses, field] {
    const std::optional<Assignments> assignments = readAssignments(*field);
    if (!assignments)
      return;
    auto &list = m_options.kernels[kernel].*uses;
    list.clear();
    for (const auto &[lock, value] : *assignments)
      list.push_back({lock.toStdString(), int(std::clamp<std::int64_t>(value, 0, maxLockValue))});
    announce();
  });
  return field;
}

void OptionsPanel::readScalars() {
  const std::optional<Assignments> assignments = readAssignments(*m_scalars);
  if (!assignments)
    return;
  std::map<ArgumentIndex, std::int64_t> scalars;
  for (const auto &[position, value] : *assignments) {
    bool isNumber = false;
    scalars[ArgumentIndex{position.toUShort(&isNumber)}] = value;
    if (!isNumber) {
      setTone(*m_scalars, Tone::Error);
      return;
    }
  }
  m_options.scalars = std::move(scalars);
  announce();
}

void OptionsPanel::announce() {
  std::erase_if(m_options.kernels,
                [](const auto &kernel) { return kernel.second == sim::KernelModel{}; });
  emit optionsEdited(m_options);
}

} // namespace sluice::widgets

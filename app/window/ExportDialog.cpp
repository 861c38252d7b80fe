#include "app/window/ExportDialog.h"

#include "app/window/Preferences.h"
#include "engine/document/Files.h"
#include "engine/document/deploy/Deploy.h"
#include "engine/program/ProblemKinds.h"

#include <QDialogButtonBox>
#include <QDir>
#include <QFileDialog>

#include <deque>
#include <set>

namespace sluice::window {

using namespace widgets;
using document::ExportFormat;

Result<void> ExportPlan::carryOut(const document::Snapshot &snapshot,
                                  const std::stop_token &stop) const {
  std::deque<std::string> contents;
  std::vector<document::FileContents> outputs;
  for (const auto &[format, path] : files) {
    Result<std::string> bytes = document::checkNotInput(snapshot.source, path).and_then([&] {
      return document::exportBytes(snapshot, format, options);
    });
    if (!bytes)
      return tl::unexpected(bytes.error());
    outputs.push_back({path, contents.emplace_back(std::move(*bytes))});
  }
  if (stop.stop_requested())
    return fail(problem::cancelled, "the export was cancelled");
  return document::writeFiles(outputs);
}

ExportDialog::ExportDialog(const document::Snapshot &snapshot, const QString &name, QWidget *parent)
    : QDialog(parent) {
  setWindowTitle(tr("Export"));
  setMinimumWidth(560);
  m_folder->setObjectName("folder");
  m_folder->setText(preferences::folderFor(fromPath(snapshot.source.path)));
  auto *where = new QHBoxLayout;
  where->addWidget(plainLabel(tr("Folder")));
  where->addWidget(m_folder, 1);
  where->addWidget(button(tr("Choose…"), this, [this] {
    const QString folder =
        QFileDialog::getExistingDirectory(this, tr("Export to"), m_folder->text());
    if (!folder.isEmpty())
      m_folder->setText(folder);
  }));

  auto *buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
  m_export = buttons->addButton(tr("Export"), QDialogButtonBox::AcceptRole);
  m_export->setDefault(true);
  connect(buttons, &QDialogButtonBox::accepted, this, &ExportDialog::accept);
  connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);

  const QString stem = QFileInfo(name).completeBaseName();
  const bool hasCores = deploy::needsCorePrograms(snapshot.program);
  QCheckBox *txn = addRow(ExportFormat::Txn, tr("Sequence, as a TXN"), stem + ".insts.bin");
  QCheckBox *config =
      addRow(ExportFormat::Config, tr("Static configuration"), stem + ".config.bin");
  // The cores' own xclbin is likely to have the plain name.
  QCheckBox *xclbin =
      addRow(ExportFormat::Xclbin, "xclbin", stem + (hasCores ? ".sluice.xclbin" : ".xclbin"));
  QCheckBox *ir = addRow(ExportFormat::Mlir, tr("Plain IR, for aiecc"), stem + ".plain.mlir");
  txn->setEnabled(snapshot.program.sequence.has_value());
  txn->setChecked(txn->isEnabled());
  config->setChecked(true);
  xclbin->setEnabled(!hasCores || snapshot.source.companion || !snapshot.source.isIr());
  xclbin->setChecked(!hasCores);
  ir->setEnabled(snapshot.source.isIr());
  ir->setChecked(hasCores && ir->isEnabled());
  m_optimize->setText(tr("Drop redundant writes and waits from the sequence"));

  auto *column = new QVBoxLayout(this);
  column->addLayout(where);
  column->addSpacing(6);
  column->addLayout(m_grid);
  column->addWidget(m_optimize);
  if (!xclbin->isEnabled())
    column->addWidget(paragraph(tr("An xclbin needs the cores' programs. Give the plain IR to "
                                   "aiecc, or use File > Pair with a binary."),
                                Tone::Muted));
  if (const analysis::Report &report = snapshot.report; report.verdict != Verdict::Completes)
    column->addWidget(
        paragraph(nameOf(report.verdict) + ": " + toQString(report.problems.front().message) + '.',
                  toneOf(report.verdict)));
  column->addStretch();
  column->addWidget(buttons);
}

QCheckBox *ExportDialog::addRow(ExportFormat format, const QString &title,
                                const QString &fileName) {
  const Row row{format, new QCheckBox(title), new QLineEdit(fileName)};
  row.name->setEnabled(false);
  m_grid->addWidget(row.wanted, int(m_rows.size()), 0);
  m_grid->addWidget(row.name, int(m_rows.size()), 1);
  m_rows.push_back(row);
  connect(row.wanted, &QCheckBox::toggled, row.name, &QLineEdit::setEnabled);
  connect(row.wanted, &QCheckBox::toggled, this, &ExportDialog::updateButton);
  connect(row.name, &QLineEdit::textChanged, this, &ExportDialog::updateButton);
  return row.wanted;
}

void ExportDialog::updateButton() {
  const ExportPlan chosen = plan();
  std::set<std::filesystem::path> paths;
  for (const auto &[format, path] : chosen.files)
    if (!QFileInfo(fromPath(path)).isDir())
      paths.insert(path.lexically_normal());
  m_export->setEnabled(!paths.empty() && paths.size() == chosen.files.size());
}

ExportPlan ExportDialog::plan() const {
  ExportPlan plan{.options = {.optimize = m_optimize->isChecked()}};
  for (const Row &row : m_rows)
    if (row.wanted->isChecked())
      plan.files.emplace_back(row.format,
                              toPath(QDir(m_folder->text()).filePath(row.name->text())));
  return plan;
}

void ExportDialog::accept() {
  QStringList existing;
  for (const auto &[format, path] : plan().files)
    if (QFileInfo::exists(fromPath(path)))
      existing << fromPath(path.filename());
  if (existing.isEmpty() ||
      ask(this, tr("Replace these files?"), existing.join('\n'), {tr("Replace")}))
    QDialog::accept();
}

} // namespace sluice::window

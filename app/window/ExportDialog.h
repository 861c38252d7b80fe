#pragma once

#include "engine/document/Export.h"
#include "widgets/chrome/Controls.h"

#include <QCheckBox>
#include <QGridLayout>

namespace sluice::window {

/// Files to write from one snapshot.
struct ExportPlan {
  std::vector<std::pair<document::ExportFormat, std::filesystem::path>> files;
  document::ExportOptions options;

  /// Makes all before it writes any, so that one which cannot be made leaves no mixed set.
  [[nodiscard]] Result<void> carryOut(const document::Snapshot &snapshot,
                                      const std::stop_token &stop) const;
};

/// Asks which files to write and where, and whether to replace those that exist.
class ExportDialog : public QDialog {
  Q_OBJECT

public:
  /// `name` is the document's.
  ExportDialog(const document::Snapshot &snapshot, const QString &name, QWidget *parent);

  [[nodiscard]] ExportPlan plan() const;
  void accept() override;

private:
  struct Row {
    document::ExportFormat format;
    QCheckBox *wanted;
    QLineEdit *name;
  };

  QCheckBox *addRow(document::ExportFormat format, const QString &title, const QString &fileName);
  void updateButton();

  QGridLayout *m_grid = new QGridLayout;
  QLineEdit *m_folder = new QLineEdit;
  std::vector<Row> m_rows;
  QCheckBox *m_optimize = new QCheckBox;
  QPushButton *m_export;
};

} // namespace sluice::window

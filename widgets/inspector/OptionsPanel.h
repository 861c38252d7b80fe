#pragma once

#include "engine/document/Snapshot.h"
#include "widgets/chrome/Controls.h"

#include <QComboBox>
#include <QGridLayout>

namespace sluice::widgets {

/// What a file leaves open and the user may declare: dispatches, scalar arguments, the dialect, and
/// what each kernel costs and does with locks.
class OptionsPanel : public QWidget {
  Q_OBJECT

public:
  explicit OptionsPanel(QWidget *parent = nullptr);

  void present(const document::Options &options, const std::vector<std::string> &kernels);

signals:
  void optionsEdited(const sluice::document::Options &options);

private:
  void addKernel(const std::string &name);
  QLineEdit *lockList(const std::string &kernel,
                      std::vector<sim::KernelModel::LockUse> sim::KernelModel::*uses);
  void readScalars();
  void announce();

  document::Options m_options;
  std::optional<std::vector<std::string>> m_kernels;
  NumberField *m_dispatches = new NumberField;
  QLineEdit *m_scalars = new QLineEdit;
  QComboBox *m_fork = new QComboBox;
  QComboBox *m_scheme = new QComboBox;
  QGridLayout *m_kernelGrid = new QGridLayout;
};

} // namespace sluice::widgets

#pragma once

#include "engine/document/remedy/Remedy.h"
#include "widgets/chrome/Controls.h"

#include <QGridLayout>

namespace sluice::widgets {

/// "+1.7 KiB", "+3 %": what `after` costs beyond `before`.
QString txnGrowth(const document::Figures &before, const document::Figures &after);
QString timeGrowth(const document::Figures &before, const document::Figures &after);

/// The remedies of a design with what each costs, and why other strategies do not work. It is
/// hidden while there is nothing to offer.
class RemedyTable : public QFrame {
  Q_OBJECT

public:
  explicit RemedyTable(QWidget *parent = nullptr);

  void presentSearch();
  void present(const document::RemedyList &list);

signals:
  void previewRequested(const sluice::document::Remedy &remedy);
  void applyRequested(const sluice::document::Remedy &remedy);

private:
  void addRemedy(int row, const document::Remedy &remedy);

  QGridLayout *m_grid = new QGridLayout(this);
};

} // namespace sluice::widgets

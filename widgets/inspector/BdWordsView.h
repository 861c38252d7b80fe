#pragma once

#include "widgets/ViewState.h"
#include "widgets/chrome/Controls.h"

#include <QTreeWidget>

namespace sluice::widgets {

/// The registers of the selected BD as they stand at the cursor, field by field.
class BdWordsView : public QWidget {
  Q_OBJECT

public:
  explicit BdWordsView(ViewState &state, QWidget *parent = nullptr);

protected:
  void showEvent(QShowEvent *event) override;

private:
  void refresh();

  ViewState &m_state;
  QLabel *m_title = paragraph();
  QTreeWidget *m_words = new QTreeWidget;
};

} // namespace sluice::widgets

#pragma once

#include "widgets/source/CodeView.h"

#include <QLabel>
#include <QLineEdit>

namespace sluice::widgets {

/// A CodeView with a search bar.
class CodePane : public QWidget {
  Q_OBJECT

public:
  explicit CodePane(QWidget *parent = nullptr);

  [[nodiscard]] CodeView &view() const { return *m_view; }
  /// Opens the bar, with the selected text if there is any. ":41" goes to line 41.
  void startSearch();

private:
  enum class Step : std::uint8_t { Stay, Next, Previous };

  void search(Step step);
  void closeSearch();

  CodeView *m_view = new CodeView;
  QWidget *m_bar = new QWidget;
  QLineEdit *m_term = new QLineEdit;
  QLabel *m_count;
};

} // namespace sluice::widgets

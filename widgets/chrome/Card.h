#pragma once

#include <QBoxLayout>
#include <QDockWidget>
#include <QPushButton>
#include <QStackedWidget>
#include <QTabBar>

namespace sluice::widgets {

/// A dock whose title bar is the tabs of its pages. A drag on the free part of that bar moves it,
/// and a double click asks for the whole window.
class Card : public QDockWidget {
  Q_OBJECT

public:
  /// `name` identifies it in a saved layout and in the View menu.
  explicit Card(const QString &name, QWidget *parent = nullptr);

  void addPage(const QString &title, QWidget *page);
  void setPageTitle(QWidget *page, const QString &title);
  /// Also opens the card if it was closed.
  void showPage(QWidget *page);
  [[nodiscard]] QWidget *currentPage() const { return m_pages->currentWidget(); }
  /// At the right of the title bar.
  void addControl(QWidget *control);
  /// Gives it the button for that, in the state given.
  void setEnlarged(bool enlarged);

signals:
  void enlargeToggled();

protected:
  bool eventFilter(QObject *watched, QEvent *event) override;

private:
  QTabBar *m_tabs = new QTabBar;
  QStackedWidget *m_pages = new QStackedWidget;
  QHBoxLayout *m_header;
  QPushButton *m_enlarge;
};

} // namespace sluice::widgets

#pragma once

#include <QBoxLayout>
#include <QDockWidget>
#include <QStackedWidget>
#include <QTabBar>

namespace sluice::widgets {

/// A dock whose title bar is the tabs of its pages. It is moved by the free part of that bar.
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

private:
  QTabBar *m_tabs = new QTabBar;
  QStackedWidget *m_pages = new QStackedWidget;
  QHBoxLayout *m_header;
};

} // namespace sluice::widgets

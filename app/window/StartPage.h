#pragma once

#include "app/window/Actions.h"

#include <QBoxLayout>
#include <QWidget>

namespace sluice::window {

/// What a new user sees first: the examples, the recent files, and the ways to a new schedule. Its
/// entries are those of the File menu.
class StartPage : public QWidget {
  Q_OBJECT

public:
  explicit StartPage(const Actions &actions, QWidget *parent = nullptr);

  /// After the menus have changed.
  void refresh();

private:
  void list(QVBoxLayout &column, const QString &title, const QMenu &menu, const QString &ifEmpty);

  const Actions &m_actions;
  QVBoxLayout *m_examples = new QVBoxLayout;
  QVBoxLayout *m_recent = new QVBoxLayout;
};

} // namespace sluice::window

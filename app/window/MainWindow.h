#pragma once

#include "app/window/Actions.h"
#include "app/window/DocumentCommands.h"
#include "app/window/Preferences.h"
#include "app/window/StatusDisplay.h"

#include <QPointer>
#include <QTabWidget>

namespace sluice::window {

class StartPage;

/// Opens and closes documents, and says which one the actions and the status are about.
class MainWindow : public QMainWindow {
  Q_OBJECT

public:
  explicit MainWindow(const device::Host &host);
  ~MainWindow() override;

  /// Goes to the file's tab if it has one. A bundled example opens as an unsaved copy.
  void open(const QString &path);
  /// Opens the documents whose edits a kill or a crash left behind.
  void recoverDocuments();

  /// Null on the start page.
  [[nodiscard]] Workspace *workspace() const;
  [[nodiscard]] const Actions &commands() const { return m_actions; }

protected:
  void closeEvent(QCloseEvent *event) override;
  void dragEnterEvent(QDragEnterEvent *event) override;
  void dropEvent(QDropEvent *event) override;

private:
  void sizeForScreen();
  void connectActions();
  void fillMenus();
  void listRecentFiles();
  void setAppearance(Appearance appearance);

  Workspace &addDocument(const document::Source &source, const QString &name,
                         std::unique_ptr<RecoveryFile> recovery = std::make_unique<RecoveryFile>());
  void showStartPage();
  bool closeTab(int index);
  void followCurrentTab();
  void retitle();

  device::Host m_host;
  /// What the desktop chose, before Sluice set a palette of its own.
  bool m_desktopIsDark;
  Actions m_actions{*this};
  StatusDisplay m_status;
  QTabWidget m_tabs;
  QPointer<StartPage> m_startPage;
  /// Whose docks are the ones to remember.
  QPointer<Workspace> m_lastWorkspace;
  std::optional<DocumentCommands> m_commands;
};

} // namespace sluice::window

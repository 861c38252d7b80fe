#include "app/window/MainWindow.h"

#include "app/window/StartPage.h"
#include "widgets/Theme.h"

#include <QActionGroup>
#include <QApplication>
#include <QCloseEvent>
#include <QDir>
#include <QFileDialog>
#include <QMimeData>
#include <QScreen>

namespace sluice::window {
namespace {

using namespace widgets;

std::string bytesOf(const QString &resource) {
  QFile file(resource);
  file.open(QFile::ReadOnly);
  return file.readAll().toStdString();
}

QStringList localFilesOf(const QMimeData &data) {
  QStringList files;
  for (const QUrl &url : data.urls())
    if (url.isLocalFile())
      files << url.toLocalFile();
  return files;
}

/// The start page shows `name` and `detail`.
QAction *addEntry(QMenu &menu, const QString &name, const QString &detail) {
  QAction *action = menu.addAction(withoutMnemonics(name));
  action->setIconText(name);
  action->setData(detail);
  action->setToolTip(plainToolTip(detail));
  menu.setToolTipsVisible(true);
  return action;
}

} // namespace

MainWindow::MainWindow(const device::Host &host)
    : m_host(host), m_desktopIsDark(Theme(QApplication::palette()).dark),
      m_status(*m_actions.toolBar, *statusBar(), host) {
  QApplication::setStyle("Fusion");
  QApplication::setWindowIcon(QIcon(":/icons/sluice.svg"));
  setAppearance(Appearance(preferences::appearance().get()));
  setAcceptDrops(true);
  m_tabs.setObjectName("documents");
  m_tabs.setTabsClosable(true);
  m_tabs.setMovable(true);
  m_tabs.setTabBarAutoHide(true);
  m_tabs.tabBar()->setFocusPolicy(Qt::NoFocus);
  setCentralWidget(&m_tabs);
  if (!restoreGeometry(preferences::geometry().get()))
    sizeForScreen();

  for (QAction *action : m_actions.ofDocument)
    action->setEnabled(false);
  fillMenus();
  connectActions();
  showStartPage();
}

MainWindow::~MainWindow() {
  m_tabs.disconnect(this);
  m_status.follow(nullptr);
}

void MainWindow::sizeForScreen() {
  constexpr QSize comfortable(1600, 1000);
  const QSize room = screen()->availableSize();
  // The frame's size is not known yet, so a window as large as the screen would overhang it.
  const QSize most = room * 0.9;
  resize(comfortable.boundedTo(most).expandedTo(room * 0.8));
  if (size().boundedTo(comfortable) != comfortable)
    setWindowState(Qt::WindowMaximized);
}

void MainWindow::connectActions() {
  const auto on = [this](QAction *action, auto handler) {
    connect(action, &QAction::triggered, this, handler);
  };
  on(m_actions.open, [this] {
    for (const QString &path : QFileDialog::getOpenFileNames(
             this, tr("Open"),
             preferences::folderFor(workspace() ? workspace()->session().path() : ""),
             scheduleFilter()))
      open(path);
  });
  on(m_actions.openProject, [this] {
    const QString folder = QFileDialog::getExistingDirectory(this, tr("Open aiecc's .prj folder"),
                                                             preferences::folderFor({}));
    if (!folder.isEmpty())
      open(folder);
  });
  on(m_actions.startPage, [this] { showStartPage(); });
  on(m_actions.close, [this] { closeTab(m_tabs.currentIndex()); });
  on(m_actions.quit, [this] { close(); });
  const auto turn = [this](int by) {
    m_tabs.setCurrentIndex((m_tabs.currentIndex() + by + m_tabs.count()) % m_tabs.count());
  };
  on(m_actions.nextDocument, [turn] { turn(1); });
  on(m_actions.previousDocument, [turn] { turn(-1); });
  on(m_actions.devices, [this] { m_status.explainDevice(); });
  on(m_actions.about, [this] {
    QMessageBox::about(this, tr("About Sluice"),
                       tr("Sluice %1\n\nAn editor, simulator and debugger for the DMA schedules of "
                          "AMD Ryzen AI NPUs.\n\nFree software under the GNU GPL, version 3.")
                           .arg(QApplication::applicationVersion()));
  });
  connect(&m_tabs, &QTabWidget::currentChanged, this, &MainWindow::followCurrentTab);
  connect(&m_tabs, &QTabWidget::tabCloseRequested, this, &MainWindow::closeTab);
  connect(m_actions.recent, &QMenu::aboutToShow, this, &MainWindow::listRecentFiles);
}

void MainWindow::fillMenus() {
  for (const auto &[device, products] :
       {std::pair(Device{Chip::Npu1, 4}, tr("Phoenix, Hawk Point")),
        {Device{Chip::Npu1, 1}, tr("one column")},
        {Device{Chip::Npu2, 8}, tr("Strix, Strix Halo, Krackan")},
        {Device{Chip::Npu2, 1}, tr("one column")}})
    m_actions.newDesign->addAction(
        QString("%1 (%2)").arg(toQString(toString(device)), products), this,
        [this, device] { addDocument(document::emptyDesign(device), "untitled.mlir"); });

  const QSettings examples(":/examples.ini", QSettings::IniFormat);
  for (const QString &stem : examples.value("order").toStringList()) {
    const QString name = stem + ".mlir";
    connect(addEntry(*m_actions.examples, name, examples.value(stem).toString()),
            &QAction::triggered, this,
            [this, name] { addDocument({.bytes = bytesOf(":/examples/" + name)}, name); });
  }

  auto *appearances = new QActionGroup(this);
  for (const auto &[appearance, name] : {std::pair(Appearance::System, tr("As the &desktop")),
                                         {Appearance::Light, tr("&Light")},
                                         {Appearance::Dark, tr("Dar&k")}}) {
    QAction *action = m_actions.appearance->addAction(name, this, [this, appearance] {
      preferences::appearance().set(raw(appearance));
      setAppearance(appearance);
    });
    action->setCheckable(true);
    action->setChecked(raw(appearance) == preferences::appearance().get());
    appearances->addAction(action);
  }
}

void MainWindow::listRecentFiles() {
  for (QAction *action : m_actions.recent->actions()) {
    m_actions.recent->removeAction(action);
    action->deleteLater();
  }
  for (const QString &path : preferences::recentFiles().get())
    if (const QFileInfo file(path); file.exists())
      connect(addEntry(*m_actions.recent, file.fileName(), file.path()), &QAction::triggered, this,
              [this, path] { open(path); });
  if (m_startPage)
    m_startPage->refresh();
}

void MainWindow::setAppearance(Appearance appearance) {
  const bool dark =
      appearance == Appearance::System ? m_desktopIsDark : appearance == Appearance::Dark;
  const QPalette colours = paletteOf(dark ? Scheme::Dark : Scheme::Light);
  QApplication::setPalette(colours);
  qApp->setStyleSheet(styleSheetFor(colours));
}

Workspace *MainWindow::workspace() const {
  return qobject_cast<Workspace *>(m_tabs.currentWidget());
}

void MainWindow::open(const QString &path) {
  const QFileInfo file(QDir::cleanPath(QFileInfo(path).absoluteFilePath()));
  Result<document::Source> source = document::readSource(toPath(file.filePath()));
  if (!source) {
    // Once the window is on screen, in case this is the command line's file.
    QTimer::singleShot(0, this, [this, file, problem = source.error()] {
      tellFailure(this, tr("%1 cannot be opened.").arg(file.fileName()), problem);
    });
    return;
  }
  for (Workspace *other : m_tabs.findChildren<Workspace *>())
    if (QFileInfo(other->session().path()) == QFileInfo(fromPath(source->path))) {
      m_tabs.setCurrentWidget(other);
      return;
    }
  if (file.absoluteDir() == QDir(fromPath(device::bundled("examples"))))
    source->path.clear();
  else
    preferences::addRecentFile(file.filePath());
  Workspace &added = addDocument(*source, file.fileName());
  if (!source->isIr())
    offerPairing(added);
}

void MainWindow::recoverDocuments() {
  for (auto &[file, contents] : RecoveryFile::abandoned()) {
    Workspace &recovered = addDocument(contents.source, contents.name, std::move(file));
    recovered.session().replaceText(contents.editedBytes, tr("Recover edits"));
    recovered.announce(tr("Sluice did not close properly. Your unsaved edits to %1 are back; Undo "
                          "gives the version without them.")
                           .arg(contents.name),
                       Tone::Warning);
  }
}

Workspace &MainWindow::addDocument(const document::Source &source, const QString &name,
                                   std::unique_ptr<RecoveryFile> recovery) {
  // The tabs' own stack is its parent to be.
  auto *added = new Workspace(source, name, m_actions.structuralEdits(), std::move(recovery),
                              m_tabs.findChild<QStackedWidget *>({}, Qt::FindDirectChildrenOnly));
  connect(&added->session(), &Session::savedStateChanged, this, &MainWindow::retitle);
  if (m_startPage) {
    m_startPage->deleteLater();
    m_tabs.removeTab(m_tabs.indexOf(std::exchange(m_startPage, nullptr)));
  }
  m_tabs.setCurrentIndex(m_tabs.addTab(added, {}));
  // Not the source, where a stray key would be an edit.
  added->panels().setFocus();
  retitle();
  return *added;
}

void MainWindow::showStartPage() {
  if (!m_startPage) {
    listRecentFiles();
    m_startPage = new StartPage(m_actions);
    m_tabs.addTab(m_startPage, tr("Start"));
  }
  m_tabs.setCurrentWidget(m_startPage);
}

bool MainWindow::closeTab(int index) {
  QWidget *page = m_tabs.widget(index);
  if (auto *closing = qobject_cast<Workspace *>(page)) {
    if (closing->session().isModified())
      m_tabs.setCurrentIndex(index);
    if (!confirmClose(*closing))
      return false;
  }
  m_tabs.removeTab(m_tabs.indexOf(page));
  delete page;
  retitle();
  if (m_tabs.count() == 0)
    showStartPage();
  return true;
}

/// All documents share one arrangement of docks, which goes along from tab to tab.
void MainWindow::followCurrentTab() {
  m_commands.reset();
  if (m_lastWorkspace)
    preferences::docks().set(m_lastWorkspace->panels().arrangement());
  m_lastWorkspace = workspace();
  if (m_lastWorkspace) {
    m_lastWorkspace->panels().setArrangement(preferences::docks().get());
    m_commands.emplace(m_actions, *m_lastWorkspace, m_host);
  }
  m_actions.debug->menuAction()->setEnabled(m_lastWorkspace);
  m_actions.panels->menuAction()->setEnabled(m_lastWorkspace);
  m_status.follow(m_lastWorkspace);
  retitle();
}

void MainWindow::retitle() {
  QStringList names;
  for (Workspace *each : m_tabs.findChildren<Workspace *>())
    names << each->session().name();
  QString title;
  for (int index = 0; index < m_tabs.count(); ++index) {
    auto *each = qobject_cast<Workspace *>(m_tabs.widget(index));
    if (!each)
      continue;
    const Session &session = each->session();
    QString name = session.name();
    if (names.count(name) > 1 && !session.path().isEmpty())
      name.prepend(QFileInfo(session.path()).dir().dirName() + '/');
    if (session.isModified())
      name += " •";
    // Even the same text would have the whole window painted anew.
    if (m_tabs.tabText(index) != withoutMnemonics(name))
      m_tabs.setTabText(index, withoutMnemonics(name));
    m_tabs.setTabToolTip(index, plainToolTip(session.path()));
    if (each == workspace())
      title = name + (session.path().isEmpty() ? tr(" (not saved)") : QString());
  }
  setWindowTitle(title);
}

void MainWindow::closeEvent(QCloseEvent *event) {
  for (Workspace *each : m_tabs.findChildren<Workspace *>()) {
    if (each->session().isModified())
      m_tabs.setCurrentWidget(each);
    if (!confirmClose(*each)) {
      event->ignore();
      return;
    }
  }
  preferences::geometry().set(saveGeometry());
  if (m_lastWorkspace)
    preferences::docks().set(m_lastWorkspace->panels().arrangement());
}

void MainWindow::dragEnterEvent(QDragEnterEvent *event) {
  if (!localFilesOf(*event->mimeData()).isEmpty()) {
    event->setDropAction(Qt::CopyAction);
    event->accept();
  }
}

void MainWindow::dropEvent(QDropEvent *event) {
  event->setDropAction(Qt::CopyAction);
  event->accept();
  for (const QString &path : localFilesOf(*event->mimeData()))
    open(path);
}

} // namespace sluice::window

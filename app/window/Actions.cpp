#include "app/window/Actions.h"

#include <QMenuBar>

namespace sluice::window {
namespace {

QString tr(const char *text) { return QMenu::tr(text); }

} // namespace

Actions::Actions(QMainWindow &window) : toolBar(window.addToolBar(tr("Main"))) {
  QMenuBar *bar = window.menuBar();
  addFileMenu(bar->addMenu(tr("&File")));
  addEditMenu(bar->addMenu(tr("&Edit")));
  addScheduleMenu(bar->addMenu(tr("&Schedule")));
  debug = bar->addMenu(tr("De&bug"));
  addViewMenu(bar->addMenu(tr("&View")));
  QMenu *device = bar->addMenu(tr("&Device"));
  run = add(device, tr("&Run on NPU…"),
            tr("Run the schedule, and compare its output with the simulator's"),
            Qt::CTRL | Qt::Key_R);
  devices = device->addAction(tr("&Diagnose this machine…"));
  about = bar->addMenu(tr("&Help"))->addAction(tr("&About Sluice"));
  fillToolBar();
}

QAction *Actions::add(QMenu *menu, const QString &text, const QString &help,
                      const QKeySequence &keys, const QString &shortText) {
  QAction *action = menu->addAction(text, keys);
  action->setIconText(shortText.isEmpty() ? action->iconText().remove(u'…') : shortText);
  action->setToolTip((help.isEmpty() ? action->iconText() : help) +
                     (keys.isEmpty() ? "" : " (" + keys.toString(QKeySequence::NativeText) + ')'));
  ofDocument << action;
  return action;
}

void Actions::addFileMenu(QMenu *menu) {
  newDesign = menu->addMenu(tr("&New"));
  open = add(menu, tr("&Open…"), tr("Open IR, a TXN, a PDI or an xclbin"), QKeySequence::Open);
  ofDocument.removeOne(open);
  openProject = menu->addAction(tr("Open aiecc pro&ject…"));
  recent = menu->addMenu(tr("Open &recent"));
  examples = menu->addMenu(tr("Open e&xample"));
  startPage = menu->addAction(tr("Start pa&ge"), Qt::CTRL | Qt::Key_T);
  menu->addSeparator();
  save = add(menu, tr("&Save"), {}, QKeySequence::Save);
  saveAs = add(menu, tr("Save &as…"), {}, Qt::CTRL | Qt::SHIFT | Qt::Key_S);
  reload = add(menu, tr("Re&load"));
  pair = add(menu, tr("Pair with a &binary…"));
  compare = add(menu, tr("Co&mpare with…"), tr("Compare with another file"), Qt::CTRL | Qt::Key_K,
                tr("Compare"));
  menu->addSeparator();
  exportFiles =
      add(menu, tr("&Export…"), tr("Write the TXN, the configuration, an xclbin or plain IR"),
          Qt::CTRL | Qt::Key_E);
  exportTrace = add(menu, tr("Export &Perfetto trace…"));
  exportImage = add(menu, tr("Export P&NG…"));
  menu->addSeparator();
  close = menu->addAction(tr("&Close"), Qt::CTRL | Qt::Key_W);
  quit = menu->addAction(tr("&Quit"), Qt::CTRL | Qt::Key_Q);
}

void Actions::addEditMenu(QMenu *menu) {
  undo = add(menu, tr("&Undo"), {}, QKeySequence::Undo);
  redo = add(menu, tr("&Redo"), {}, Qt::CTRL | Qt::SHIFT | Qt::Key_Z);
  redo->setShortcuts({redo->shortcut(), Qt::CTRL | Qt::Key_Y});
  find = add(menu, tr("&Find…"), {}, QKeySequence::Find);
  menu->addSeparator();
  addTransfer =
      add(menu, tr("&Add transfer…"),
          tr("Connect two tiles. You can also drag from one to the other"), Qt::CTRL | Qt::Key_N);
  duplicate = add(menu, tr("Du&plicate"), tr("Duplicate the transfer"), Qt::CTRL | Qt::Key_D);
  split = add(menu, tr("&Split"), tr("Split the transfer into two that move the same data"));
  merge = add(menu, tr("&Merge with next"), tr("Merge the transfer with the next on its channel"),
              {}, tr("Merge"));
  moveEarlier = add(menu, tr("Move &earlier"), tr("Move the transfer, wait or reset earlier"),
                    Qt::ALT | Qt::Key_Up, "↑");
  moveLater = add(menu, tr("Move &later"), tr("Move the transfer, wait or reset later"),
                  Qt::ALT | Qt::Key_Down, "↓");
  addReset = add(menu, tr("Add &BD-ID reset before"), tr("Add a BD-ID reset before the transfer"),
                 Qt::CTRL | Qt::Key_B, tr("Add reset"));
  remove = add(menu, tr("&Delete"), tr("Delete the transfer, wait or reset"), QKeySequence::Delete);
}

void Actions::addScheduleMenu(QMenu *menu) {
  fit = add(menu, tr("&Fit to device"), tr("Apply the cheapest remedy that works"),
            Qt::CTRL | Qt::SHIFT | Qt::Key_F);
  makeFinite = add(menu, tr("&Make finite"),
                   tr("Turn circular DMAs into finite tasks that the sequence programs"));
  insertResets = add(menu, tr("&Insert resets"), tr("Cut the chains where their BD IDs run out"));
  menu->addSeparator();
  makeChannelFinite = add(menu, tr("Make the selected &channel finite"));
  insertChannelResets = add(menu, tr("Insert &resets in the selected channel"));
  menu->addSeparator();
  waitByPolling = add(menu, tr("Remedies wait by &polling"));
  singleDispatch = add(menu, tr("Remedies may serve a &single dispatch"));
  waitByPolling->setCheckable(true);
  singleDispatch->setCheckable(true);
  menu->addSeparator();
  check = add(menu, tr("Check &again"), {}, Qt::Key_F5);
}

void Actions::addViewMenu(QMenu *menu) {
  zoomIn = add(menu, tr("Zoom &in"), {}, QKeySequence::ZoomIn);
  zoomIn->setShortcuts({zoomIn->shortcut(), Qt::CTRL | Qt::Key_Equal});
  zoomOut = add(menu, tr("Zoom &out"), {}, QKeySequence::ZoomOut);
  zoomToFit = add(menu, tr("Show &all time"), {}, Qt::CTRL | Qt::Key_0);
  menu->addSeparator();
  panels = menu->addMenu(tr("&Panels"));
  resetLayout = add(menu, tr("&Reset layout"));
  appearance = menu->addMenu(tr("&Theme"));
  menu->addSeparator();
  nextDocument = menu->addAction(tr("&Next document"), Qt::CTRL | Qt::Key_PageDown);
  previousDocument = menu->addAction(tr("Pre&vious document"), Qt::CTRL | Qt::Key_PageUp);
}

void Actions::fillToolBar() {
  toolBar->setMovable(false);
  toolBar->setToolButtonStyle(Qt::ToolButtonTextOnly);
  toolBar->toggleViewAction()->setVisible(false);
  toolBar->addActions({open, save, undo, redo});
  toolBar->addSeparator();
  toolBar->addActions({addTransfer, makeFinite, insertResets, fit});
  toolBar->addSeparator();
  toolBar->addActions({compare, exportFiles, run});
}

} // namespace sluice::window

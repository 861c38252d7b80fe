#pragma once

#include <QAction>
#include <QMainWindow>
#include <QMenu>
#include <QToolBar>

namespace sluice::window {

/// The menus and the toolbar: names, keys and order, but no behaviour.
struct Actions {
  explicit Actions(QMainWindow &window);

  /// These act on the selected transfer, wait or reset.
  [[nodiscard]] QList<QAction *> structuralEdits() const {
    return {duplicate, split, merge, moveEarlier, moveLater, addReset, remove};
  }

  QToolBar *toolBar;
  QMenu *newDesign, *recent, *examples, *panels, *appearance, *debug;
  QAction *open, *openProject, *close, *quit, *startPage, *nextDocument, *previousDocument,
      *devices, *about;

  QAction *save, *saveAs, *reload, *pair, *compare, *exportFiles, *exportTrace, *exportImage;
  QAction *undo, *redo, *find, *addTransfer;
  QAction *duplicate, *split, *merge, *moveEarlier, *moveLater, *addReset, *remove;
  QAction *check, *fit, *makeFinite, *insertResets, *makeChannelFinite, *insertChannelResets;
  QAction *waitByPolling, *singleDispatch;
  QAction *zoomIn, *zoomOut, *zoomToFit, *resetLayout, *run;
  /// All that need a document.
  QList<QAction *> ofDocument;

private:
  QAction *add(QMenu *menu, const QString &text, const QString &help = {},
               const QKeySequence &keys = {}, const QString &shortText = {});
  void addFileMenu(QMenu *menu);
  void addEditMenu(QMenu *menu);
  void addScheduleMenu(QMenu *menu);
  void addViewMenu(QMenu *menu);
  void fillToolBar();
};

} // namespace sluice::window

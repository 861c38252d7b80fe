#pragma once

#include "app/window/Panels.h"
#include "app/window/Recovery.h"
#include "app/window/Session.h"

namespace sluice::window {

class Repairs;

/// One tab: a Session and its Panels, kept in step with each other.
class Workspace : public QWidget {
  Q_OBJECT

public:
  /// Finds what to select in the result of an edit.
  using Finder = std::function<std::optional<SourceLocation>(const document::Snapshot &)>;

  Workspace(const document::Source &source, const QString &name, const QList<QAction *> &edits,
            std::unique_ptr<RecoveryFile> recovery, QWidget *parent);
  ~Workspace() override;

  [[nodiscard]] Session &session() { return m_session; }
  [[nodiscard]] widgets::ViewState &state() { return m_state; }
  [[nodiscard]] Panels &panels() { return m_panels; }
  [[nodiscard]] Repairs &repairs() { return *m_repairs; }

  /// What the selection and edits refer to: the newest snapshot that could be read. May be null.
  [[nodiscard]] const document::SnapshotPtr &basis() const { return m_basis; }
  /// Both are of basis(), or null. A selected channel stands for its first transfer.
  [[nodiscard]] const document::Transfer *selectedTransfer() const;
  [[nodiscard]] const document::Marker *selectedMarker() const;
  /// Whether the text has an error, so that the views show an older version.
  [[nodiscard]] bool showsOlderVersion() const;

  void edit(const document::Edit &edit, Finder thenSelect = {});
  /// As one step, after which the first line that changed is selected.
  void replaceText(const std::string &bytes, const QString &label);
  void addTransfer(TileId from, TileId to);
  /// Takes a number that is half typed, and waits for edits that are under way.
  void finishEditing();
  void showProblem(const Problem &problem);
  void reload();
  /// Makes that file the companion.
  void pairWith(const QString &path);

  /// A message that goes away by itself.
  void tell(const QString &message, widgets::Tone tone,
            std::vector<widgets::Banner::Choice> choices = {});
  /// A message that stays until it is dismissed.
  void announce(const QString &message, widgets::Tone tone,
                std::vector<widgets::Banner::Choice> choices = {});
  /// Shows `page` in place of the panels, and owns it. Null brings them back.
  void cover(QWidget *page);
  /// Of the panels, or of the page that covers them.
  [[nodiscard]] QPixmap picture() { return m_pages.grab(); }

  /// For exports.
  [[nodiscard]] JobTracker &writing() { return m_writing; }
  /// The most important of what is being done in the background, or null.
  [[nodiscard]] const JobTracker *activity() const;
  void cancelActivities();

signals:
  /// The verdict, the selection, the activity or the history may have changed.
  void statusChanged();

protected:
  void resizeEvent(QResizeEvent *event) override;

private:
  void connectSession();
  void connectPanels();
  void takeSnapshot();
  void carrySelection(const widgets::Selection &selection, const document::Snapshot *previous);
  void presentText();
  void presentChoices();
  void presentSelection();
  void selectFirstLook();
  void moveMarker(const document::edit::Move &move);
  void moveWait(SourceLocation wait, SourceLocation before);
  void offerReload();
  void placeToast();

  Session m_session;
  std::unique_ptr<RecoveryFile> m_recovery;
  widgets::ViewState m_state;
  document::SnapshotPtr m_basis;
  Finder m_thenSelect;
  /// The last change was typed, so the selection follows the caret.
  bool m_typed = false;
  /// The selection passes through states that the source must not scroll to.
  bool m_takingSnapshot = false;

  /// These get their parents at once: each new parent applies the style sheet to all inside anew.
  QStackedWidget m_pages{this};
  Panels m_panels;
  widgets::Banner m_question;
  widgets::Banner m_toast{this};
  QTimer m_toastTimer;
  std::unique_ptr<Repairs> m_repairs;
  JobTracker m_writing;
  std::vector<JobTracker *> m_jobs;
};

} // namespace sluice::window

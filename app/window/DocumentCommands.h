#pragma once

#include "app/window/Actions.h"
#include "app/window/Workspace.h"
#include "engine/device/Host.h"

namespace sluice::window {

struct ExportPlan;

/// For file dialogs: all that Sluice opens.
QString scheduleFilter();

/// Both ask what they must, and return whether the document's edits are now safe or given up.
bool save(Workspace &workspace, bool askForName = false);
bool confirmClose(Workspace &workspace);

/// For a binary: offers the files beside it that may be its other half.
void offerPairing(Workspace &workspace);

/// Gives the actions their meaning for one document, as long as that is the current one.
class DocumentCommands : public QObject {
  Q_OBJECT

public:
  DocumentCommands(Actions &actions, Workspace &workspace, device::Host host);
  ~DocumentCommands() override;

private:
  using Side = document::edit::Move::Side;

  void on(QAction *action, std::function<void()> handler);
  void connectFileActions();
  void connectEditActions();
  void connectScheduleActions();
  void connectViewActions();
  void updateActions();

  /// The selected transfer's or marker's.
  [[nodiscard]] std::optional<SourceLocation> selectedLocation() const;
  [[nodiscard]] std::optional<ChannelId> selectedChannel() const;
  void editSelected(const document::Edit &edit, int thenStep = 0);
  void moveSelected(Side side);
  void addTransfer();

  /// Calls `next` with the snapshot of the present text, if that can go to a device.
  void withFittingDesign(const QString &purpose, std::function<void(document::SnapshotPtr)> next);
  [[nodiscard]] QString askForOutput(const QString &title, const QString &suffix,
                                     const QString &filter) const;
  void write(const ExportPlan &plan, Session::Checker checker);
  void exportImage();

  Actions &m_actions;
  Workspace &m_workspace;
  Session &m_session;
  device::Host m_host;
};

} // namespace sluice::window

#pragma once

#include "app/window/Workspace.h"
#include "engine/device/Diagnosis.h"

#include <QPointer>
#include <QProgressBar>
#include <QStatusBar>
#include <QToolBar>

namespace sluice::window {

/// The verdict in the toolbar, and the status bar: what is being done, and whether there is an NPU.
class StatusDisplay : public QObject {
  Q_OBJECT

public:
  StatusDisplay(QToolBar &toolBar, QStatusBar &statusBar, device::Host host);

  /// Null for none.
  void follow(Workspace *workspace);
  /// Looks at the machine anew and shows the findings.
  void explainDevice();

protected:
  bool eventFilter(QObject *watched, QEvent *event) override;

private:
  void diagnose(bool thenExplain);
  void refresh();
  [[nodiscard]] QString standing() const;

  device::Host m_host;
  QPointer<Workspace> m_workspace;
  widgets::ElidedLabel *m_verdict = new widgets::ElidedLabel;
  widgets::ElidedLabel *m_message = new widgets::ElidedLabel;
  QProgressBar *m_progress = new QProgressBar;
  QPushButton *m_cancel;
  QPushButton *m_device;
  /// Work that is over before this first fires is not shown, so that nothing flickers.
  QTimer m_patience;
  JobTracker m_diagnosing;
};

} // namespace sluice::window

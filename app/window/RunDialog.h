#pragma once

#include "app/window/Session.h"
#include "widgets/chrome/Card.h"
#include "widgets/chrome/Controls.h"
#include "widgets/run/OutputView.h"

#include <QFormLayout>
#include <QPlainTextEdit>
#include <QTextBrowser>

namespace sluice::window {

/// A few words for the status bar.
QString headlineOf(const device::Diagnosis &diagnosis);
/// Shows what was found on this machine, what stands in the way of a run, and each cure.
void showDiagnosis(QWidget *parent, const device::Diagnosis &diagnosis);

/// Runs one snapshot on the NPU, and shows what came back beside the simulator's output.
class RunDialog : public QDialog {
  Q_OBJECT

public:
  /// `snapshot` has a Program. `unedited` is its source before any edit.
  RunDialog(document::SnapshotPtr snapshot, document::Source unedited, device::Host host,
            QWidget *parent);

  /// Stops a run that is under way, and otherwise closes.
  void reject() override;

private:
  struct InputRow {
    ArgumentIndex argument;
    QComboBox *pattern;
    widgets::NumberField *seed;
    QLineEdit *file;
  };

  [[nodiscard]] QString designPath() const { return widgets::fromPath(m_snapshot->source.path); }
  QLineEdit *addPathField(QHBoxLayout *row, const QString &name, const QString &filter);
  void addInput(ArgumentIndex index);
  void addCorePrograms();
  void diagnose();
  [[nodiscard]] bool confirmRisk();
  void run();
  /// On a worker. It reads only members that never change.
  [[nodiscard]] Result<deploy::Outcome> deployAndWait(const deploy::Request &request,
                                                      const deploy::Log &log,
                                                      const std::stop_token &stop) const;
  void present(Result<deploy::Outcome> outcome);
  void report(const QString &summary, widgets::Tone tone, const Problems &problems);
  void saveOutput(const deploy::Output &output, const Argument &argument);
  void updateButtons();

  document::SnapshotPtr m_snapshot;
  document::Source m_unedited;
  device::Host m_host;
  std::optional<device::Diagnosis> m_diagnosis;

  QWidget *m_setup = new QWidget;
  QFormLayout *m_form = new QFormLayout(m_setup);
  std::vector<InputRow> m_inputs;
  QLineEdit *m_xclbin = nullptr;
  QLineEdit *m_aiecc = nullptr;
  QLabel *m_summary = widgets::paragraph();
  widgets::Card *m_results = new widgets::Card(tr("Results"));
  QTextBrowser *m_report = new QTextBrowser;
  widgets::OutputView *m_output = new widgets::OutputView;
  QPlainTextEdit *m_log = new QPlainTextEdit;
  QPushButton *m_diagnose;
  QPushButton *m_run;
  QPushButton *m_close;
  /// Unlike the tracker's own, it lets the result through, which says what a cancelled run left.
  std::stop_source m_cancel;
  JobTracker m_diagnosing;
  JobTracker m_running;
};

} // namespace sluice::window

#include "app/window/RunDialog.h"

#include "app/window/Preferences.h"
#include "engine/document/Export.h"
#include "engine/document/HostBuffers.h"
#include "widgets/Theme.h"
#include "widgets/inspector/TransferInspector.h"
#include "widgets/problems/ProblemsView.h"

#include <QApplication>
#include <QFileDialog>

namespace sluice::window {
namespace {

using namespace widgets;
using Pattern = deploy::Input::Pattern;

/// The first entry of an input's list leaves the choice to the run. The others are the Patterns.
std::optional<Pattern> patternOf(const QComboBox &choice) {
  if (choice.currentIndex() == 0)
    return std::nullopt;
  return Pattern(choice.currentIndex() - 1);
}

Prose findingsOf(const device::Diagnosis &diagnosis) {
  const Theme theme(QApplication::palette());
  Prose prose;
  for (const Problem &obstacle : diagnosis.obstacles)
    prose.addProblem(obstacle, theme.error);
  for (const device::Npu &npu : diagnosis.npus)
    prose.newParagraph(10).add(toQString(toString(npu)));
  if (!diagnosis.xrtVersion.empty())
    prose.newParagraph(10).add(
        RunDialog::tr("The runner uses XRT %1.").arg(toQString(diagnosis.xrtVersion)),
        theme.mutedText);
  if (diagnosis.ready())
    prose.newParagraph().add(
        RunDialog::tr("Runs go to: %1.").arg(toQString(toString(diagnosis.backend))));
  return prose;
}

QString inputKey(ArgumentIndex index) { return QString("input%1").arg(raw(index)); }

Result<deploy::Request> withInputFiles(deploy::Request request, const Program &program,
                                       const std::map<ArgumentIndex, QString> &files) {
  for (const auto &[index, file] : files) {
    Result<sim::Memory> read =
        document::readHostBuffer(toPath(file), program.arguments[raw(index)]);
    if (!read)
      return tl::unexpected(read.error());
    request.inputs[index].contents = std::move(read->bytes);
  }
  return request;
}

} // namespace

QString headlineOf(const device::Diagnosis &diagnosis) {
  if (!diagnosis.ready())
    return diagnosis.npus.empty() ? RunDialog::tr("No NPU found")
                                  : RunDialog::tr("The NPU is not ready");
  if (diagnosis.backend != device::Backend::Hardware || diagnosis.npus.empty())
    return titleOf(diagnosis.backend);
  return RunDialog::tr("NPU ready: %1").arg(toQString(diagnosis.npus.front().product));
}

void showDiagnosis(QWidget *parent, const device::Diagnosis &diagnosis) {
  auto *dialog = new QDialog(parent);
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  dialog->setWindowTitle(RunDialog::tr("This machine"));
  auto *text = new QTextBrowser;
  text->setObjectName("sheet");
  text->document()->setDocumentMargin(9);
  text->setHtml(findingsOf(diagnosis).html());
  auto *column = new QVBoxLayout(dialog);
  column->addWidget(plainLabel(headlineOf(diagnosis), Tone::Heading));
  column->addWidget(text);
  column->addWidget(button(RunDialog::tr("Close"), dialog, [dialog] { dialog->accept(); }), 0,
                    Qt::AlignRight);
  dialog->resize(620, 340);
  dialog->open();
}

RunDialog::RunDialog(document::SnapshotPtr snapshot, document::Source unedited, device::Host host,
                     QWidget *parent)
    : QDialog(parent), m_snapshot(std::move(snapshot)), m_unedited(std::move(unedited)),
      m_host(std::move(host)),
      m_diagnose(button(tr("Diagnose again"), this, [this] { diagnose(); })),
      m_run(button(
          tr("Run"), this, [this] { run(); }, Tone::Primary)),
      m_close(button(tr("Close"), this, [this] { reject(); })) {
  setWindowTitle(tr("Run on NPU"));
  m_form->setContentsMargins({});
  m_form->setVerticalSpacing(4);
  if (deploy::needsCorePrograms(m_snapshot->program))
    addCorePrograms();
  m_form->addRow(plainLabel(tr("Host buffers before the run"), Tone::Heading));
  for (int index = 0; index < std::ssize(m_snapshot->program.arguments); ++index)
    if (m_snapshot->program.arguments[index].size != Bytes(0))
      addInput(ArgumentIndex{index});
  QScrollArea *setup = scrolling(m_setup);

  m_summary->setObjectName("summary");
  m_report->setFrameShape(QFrame::NoFrame);
  m_report->document()->setDocumentMargin(9);
  m_log->setFrameShape(QFrame::NoFrame);
  m_log->setReadOnly(true);
  m_log->setMaximumBlockCount(20'000);
  m_log->setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
  m_results->setFeatures(QDockWidget::NoDockWidgetFeatures);
  m_results->addPage(tr("Report"), m_report);
  m_results->addPage(tr("Output"), m_output);
  m_results->addPage(tr("Run log"), m_log);

  auto *buttons = new QHBoxLayout;
  buttons->addWidget(m_diagnose);
  buttons->addStretch();
  buttons->addWidget(m_close);
  buttons->addWidget(m_run);
  auto *column = new QVBoxLayout(this);
  column->addWidget(setup);
  column->addWidget(m_summary);
  column->addWidget(m_results, 1);
  column->addLayout(buttons);
  m_setup->ensurePolished();
  setup->setFixedHeight(std::min(m_setup->sizeHint().height() + 4, 220));
  resize(760, 520);

  connect(m_output, &OutputView::saveRequested, this, &RunDialog::saveOutput);
  for (const JobTracker *job : {&m_diagnosing, &m_running})
    connect(job, &JobTracker::activityChanged, this, &RunDialog::updateButtons);
  diagnose();
}

QLineEdit *RunDialog::addPathField(QHBoxLayout *row, const QString &name, const QString &filter) {
  auto *field = new QLineEdit;
  field->setObjectName(name);
  auto *holder = new QWidget;
  auto *inner = new QHBoxLayout(holder);
  inner->setContentsMargins({});
  inner->addWidget(field);
  inner->addWidget(button(tr("Choose…"), this, [this, field, name, filter] {
    const QString path =
        QFileDialog::getOpenFileName(this, name, preferences::folderFor(designPath()), filter);
    if (!path.isEmpty())
      field->setText(path);
  }));
  row->addWidget(holder, 1);
  return field;
}

void RunDialog::addInput(ArgumentIndex index) {
  const Argument &argument = m_snapshot->program.arguments[raw(index)];
  auto *row = new QHBoxLayout;
  InputRow input{index, new QComboBox, new NumberField, nullptr};
  input.pattern->setObjectName(tr("Input %1").arg(raw(index)));
  input.pattern->addItems({tr("Counting if it is read, else zeros"), tr("Zeros"), tr("Counting"),
                           tr("Random"), tr("From a file")});
  input.seed->setObjectName(tr("Seed %1").arg(raw(index)));
  input.seed->setPlaceholderText(tr("seed"));
  row->addWidget(input.pattern);
  row->addWidget(input.seed);
  input.file = addPathField(row, tr("File for buffer %1").arg(raw(index)),
                            tr("Raw or NumPy data (*.bin *.npy *.raw);;All files (*)"));
  row->addStretch();
  m_form->addRow(plainLabel(QString("%1  %2 (%3)")
                                .arg(QString::number(raw(index)), toQString(argument.name),
                                     describe(argument.layout))),
                 row);
  const auto showDetails = [input] {
    input.seed->setVisible(patternOf(*input.pattern) == Pattern::Random);
    input.file->parentWidget()->setVisible(patternOf(*input.pattern) == Pattern::Given);
  };
  const QVariantMap last = preferences::ofDesign<QVariantMap>(designPath(), inputKey(index)).get();
  input.pattern->setCurrentIndex(
      std::clamp(last["pattern"].toInt(), 0, input.pattern->count() - 1));
  input.seed->setText(last["seed"].toString());
  input.file->setText(last["file"].toString());
  connect(input.pattern, &QComboBox::currentIndexChanged, this, showDetails);
  showDetails();
  m_inputs.push_back(input);
}

void RunDialog::addCorePrograms() {
  const document::Source &source = m_snapshot->source;
  auto *row = new QHBoxLayout;
  m_xclbin = addPathField(row, "xclbin", tr("xclbin (*.xclbin);;All files (*)"));
  m_xclbin->setPlaceholderText(tr("None: compile the cores with aiecc"));
  m_form->addRow(tr("xclbin with the cores"), row);
  m_xclbin->setText(preferences::ofDesign<QString>(designPath(), "xclbin").get());
  if (m_xclbin->text().isEmpty() && source.companion && source.isIr())
    m_xclbin->setText(fromPath(source.companion->path));
  if (m_xclbin->text().isEmpty() && !source.path.empty())
    m_xclbin->setText(fromPath(deploy::xclbinBeside(source.path).value_or("")));

  row = new QHBoxLayout;
  m_aiecc = addPathField(row, "aiecc", {});
  m_aiecc->setPlaceholderText(tr("The one on the path"));
  m_aiecc->setText(preferences::aiecc().get());
  m_form->addRow("aiecc", row);
}

void RunDialog::updateButtons() {
  const bool running = m_running.isBusy();
  m_setup->setEnabled(!running);
  m_diagnose->setEnabled(!running && !m_diagnosing.isBusy());
  m_run->setEnabled(m_diagnose->isEnabled() && m_diagnosis && m_diagnosis->ready());
  m_close->setText(running ? tr("Cancel") : tr("Close"));
}

void RunDialog::diagnose() {
  report(tr("Looking for an NPU…"), Tone::Muted, {});
  m_diagnosing.start(
      tr("Looking for an NPU"),
      [host = m_host, chip = m_snapshot->program.device.chip](const std::stop_token &stop) {
        return device::diagnose(host, {.chip = chip}, stop);
      },
      [this](device::Diagnosis diagnosis) {
        const bool isNpu = diagnosis.backend == device::Backend::Hardware;
        if (diagnosis.ready())
          report(headlineOf(diagnosis) + '.', isNpu ? Tone::Success : Tone::Warning, {});
        else
          report(tr("%1, so nothing can be run.").arg(headlineOf(diagnosis)), Tone::Error, {});
        m_report->setHtml(findingsOf(diagnosis).html());
        m_diagnosis = std::move(diagnosis);
      });
}

bool RunDialog::confirmRisk() {
  const analysis::Report &checked = m_snapshot->report;
  if (checked.verdict == Verdict::Completes)
    return true;
  return ask(this,
             checked.verdict == Verdict::Undecided
                 ? tr("Sluice cannot tell whether this schedule hangs.")
                 : tr("This schedule can hang the NPU."),
             sentence(checked.problems.front().message) +
                 tr("\n\nAfter a hang, a Phoenix NPU may not work again until you reboot."),
             {tr("Run anyway")}, std::nullopt)
      .has_value();
}

void RunDialog::run() {
  if (!confirmRisk())
    return;
  deploy::Request request{.force = m_snapshot->report.verdict != Verdict::Completes,
                          .dispatches = m_snapshot->options.dispatches};
  std::map<ArgumentIndex, QString> files;
  for (const InputRow &input : m_inputs) {
    const std::optional<Pattern> pattern = patternOf(*input.pattern);
    if (pattern)
      request.inputs[input.argument] = {*pattern, std::uint32_t(input.seed->value().value_or(0))};
    if (pattern == Pattern::Given)
      files[input.argument] = input.file->text();
    preferences::ofDesign<QVariantMap>(designPath(), inputKey(input.argument))
        .set({{"pattern", input.pattern->currentIndex()},
              {"seed", input.seed->text()},
              {"file", input.file->text()}});
  }
  if (m_xclbin) {
    request.xclbin = toPath(m_xclbin->text());
    request.aiecc = toPath(m_aiecc->text());
    preferences::aiecc().set(m_aiecc->text());
    preferences::ofDesign<QString>(designPath(), "xclbin").set(m_xclbin->text());
  }

  report(tr("Running…"), Tone::Muted, {});
  m_output->present({}, {}, {});
  m_log->clear();
  m_results->showPage(m_log);
  m_cancel = {};
  m_running.start(
      tr("Running"),
      [this, request, files, cancel = m_cancel](const std::stop_token &job) mutable {
        const std::stop_callback closed(job, [&] { cancel.request_stop(); });
        const deploy::Log log = [&](std::string_view line) {
          m_running.post(job, [this, text = toQString(line)] { m_log->appendPlainText(text); });
        };
        return withInputFiles(request, m_snapshot->program, files)
            .and_then([&](const deploy::Request &whole) {
              return deployAndWait(whole, log, cancel.get_token());
            });
      },
      [this](Result<deploy::Outcome> outcome) { present(std::move(outcome)); });
}

Result<deploy::Outcome> RunDialog::deployAndWait(const deploy::Request &request,
                                                 const deploy::Log &log,
                                                 const std::stop_token &stop) const {
  const document::SnapshotPtr unedited =
      m_unedited.bytes == m_snapshot->source.bytes
          ? m_snapshot
          : document::analyse(m_unedited, m_snapshot->options, stop, document::Detail::ReportOnly);
  return deploy::designOf(m_snapshot, unedited).and_then([&](const deploy::Design &design) {
    return deploy::run(design, request, m_host, log, stop);
  });
}

void RunDialog::present(Result<deploy::Outcome> outcome) {
  if (!outcome) {
    report(tr("Nothing was run."), Tone::Error, {outcome.error()});
    return;
  }
  const device::RunResult &result = outcome->run;
  const Tone fine = result.backend == device::Backend::Hardware ? Tone::Success : Tone::Warning;
  report(sentence(deploy::summaryOf(*outcome)), outcome->problems.empty() ? fine : Tone::Error,
         outcome->problems);
  m_report->append(Prose()
                       .newParagraph()
                       .add(tr("The xclbin was %1.").arg(toQString(toString(outcome->xclbin))))
                       .html());
  if (!result.log.empty())
    m_log->appendPlainText(toQString(result.log));
  if (result.state == device::RunState::Completed)
    m_results->showPage(m_output);
  m_output->present(std::move(outcome->outputs), m_snapshot->program.arguments, result.backend);
}

void RunDialog::report(const QString &summary, Tone tone, const Problems &problems) {
  m_summary->setText(summary);
  setTone(*m_summary, tone);
  Prose prose;
  for (const Problem &problem : problems)
    prose.addProblem(problem, Theme(QApplication::palette()).error);
  m_report->setHtml(prose.html());
  m_results->showPage(m_report);
}

void RunDialog::saveOutput(const deploy::Output &output, const Argument &argument) {
  const QString path = QFileDialog::getSaveFileName(
      this, tr("Save output"), preferences::folderFor(designPath()) + "/output.npy",
      tr("NumPy array (*.npy);;Raw bytes (*)"));
  if (path.isEmpty())
    return;
  const Result<void> saved =
      document::checkNotInput(m_snapshot->source, toPath(path)).and_then([&] {
        return document::writeHostBuffer(toPath(path), output.actual, argument);
      });
  if (!saved)
    tellFailure(this, tr("The output was not saved."), saved.error());
}

void RunDialog::reject() {
  if (m_running.isBusy())
    m_cancel.request_stop();
  else
    QDialog::reject();
}

} // namespace sluice::window

#include "app/window/RunDialog.h"
#include "engine/document/Export.h"
#include "tests/device/Compiled.h"
#include "tests/device/Hosts.h"
#include "tests/window/Driver.h"
#include "widgets/compare/CompareView.h"

#include <QClipboard>
#include <QJsonDocument>
#include <QJsonObject>

using namespace sluice;
using namespace sluice::test;
using document::ExportFormat;

namespace {

int peakOf(const document::Snapshot &snapshot) { return document::figuresOf(snapshot).peakIds; }

/// Stands in for the runner: it hands buffer 0 back as buffer 1, after `mischief`.
void useScriptedRunner(Driver &driver, const std::string &mischief) {
  driver.write("runner", R"(#!/bin/sh
cd "$2"
if [ "$1" = probe ]; then printf 'contexts yes\nplugin yes\nversion 2.25.0\n' > result.txt; exit; fi
cp in0.bin out0.bin; cp in0.bin out1.bin; echo "hello from the runner"
)" + mischief + R"(
printf 'backend hardware\nstate completed\nmicroseconds 120\n' > result.txt
)");
  QFile::setPermissions(driver.path("runner"), QFile::ReadOwner | QFile::ExeOwner);
  const QString function = "machine/sys/bus/pci/devices/0000:c5:00.1/";
  QDir().mkpath(driver.path(function + "accel/accel0"));
  QDir().mkpath(driver.path("machine/dev/accel"));
  driver.write(function + "vendor", "0x1022\n");
  driver.write(function + "device", "0x1502\n");
  driver.write("machine/dev/accel/accel0", "");
  QFile::link("amdxdna", driver.path(function + "driver"));
  driver.host.runner = driver.path("runner").toStdString();
  driver.host.lockableMemory.reset();
  driver.start();
}

window::RunDialog &openRunDialog(Driver &driver) {
  driver.click("Run on NPU");
  auto &dialog = shown<window::RunDialog>(driver.window());
  if (!QTest::qWaitFor([&] { return buttonsOf(dialog, "Diagnose again").front()->isEnabled(); },
                       patience))
    qFatal("the diagnosis did not end");
  return dialog;
}

QString summaryAfterRun(const window::RunDialog &dialog) {
  if (!QTest::qWaitFor([&] { return !buttonsOf(dialog, "Close").isEmpty(); }, patience))
    return "the run did not end";
  return shown<QLabel>(dialog, "summary").text();
}

} // namespace

/// From a schedule that does not fit to one that runs.
class MainJobTest : public QObject {
  Q_OBJECT

private slots:
  void showsTheShortage() {
    Driver driver;
    driver.click("replay.mlir");
    VERIFY_VERDICT(driver.snapshot(), Verdict::DoesNotFit);
    VERIFY_CONTAINS(driver.verdict(), "Does not fit: memtile (0,1) even bank");
    for (const char *fact : {"34", "24", "MM2S 0", "replay.mlir:"})
      VERIFY_CONTAINS(driver.panels().problems->toPlainText(), fact);
    for (const QWidget *view : std::initializer_list<QWidget *>{
             driver.panels().array, driver.panels().timeline, driver.panels().bds,
             driver.panels().moment, driver.panels().inspector, driver.panels().source})
      QVERIFY(view->isVisible() && view->height() > 100 && view->width() > 200);
    QVERIFY(driver.state().snapshot() == driver.snapshot());
    QVERIFY(driver.state().selection().tile == (TileId{0, 1}));
    QCOMPARE(driver.source().bytes(), example("replay"));
  }

  void editsEachFieldAndNothingElse_data() {
    QTest::addColumn<QString>("field");
    QTest::addColumn<QString>("value");
    QTest::addColumn<QString>("from");
    QTest::addColumn<QString>("to");
    QTest::newRow("offset") << "Offset" << "16" << ">, 0, 32)" << ">, 16, 32)";
    QTest::newRow("length") << "Length" << "8" << ">, 0, 32)" << ">, 0, 8)";
    QTest::newRow("acquire") << "Acquire value" << "2" << "%full, AcquireGreaterEqual, 1"
                             << "%full, AcquireGreaterEqual, 2";
  }
  void editsEachFieldAndNothingElse() {
    QFETCH(QString, field);
    QFETCH(QString, value);
    QFETCH(QString, from);
    QFETCH(QString, to);
    const std::string original = "\xEF\xBB\xBF// caf\xC3\xA9\r\n" +
                                 widgets::toQString(halves).replace('\n', "\r\n").toStdString();
    const std::string expected = replaced(original, from.toStdString(), to.toStdString());
    Driver driver;
    driver.open(original);
    driver.pick("0, 32)");
    driver.enter(field, value);
    QCOMPARE(driver.bytes(), expected);
    QCOMPARE(driver.state().snapshot()->source.bytes, expected);
    VERIFY_CONTAINS(driver.source().toPlainText(), to);

    driver.keys(QKeySequence::Undo);
    QCOMPARE(driver.bytes(), original);
    QVERIFY(shown<QLineEdit>(driver.window(), field).text() != value);
    driver.click("Redo");
    driver.click("Save");
    QCOMPARE(driver.read("design.mlir"), expected);
  }

  void editsPatternChannelAndLocks() {
    Driver driver;
    driver.open(std::string(halves));
    driver.pick("0, 32)");
    const auto &pattern = shown<widgets::AccessPatternView>(driver.window());
    QCOMPARE(pattern.map().order[1], 1);
    driver.click("+ Add dimension");
    driver.click("+ Add dimension");
    driver.enter("Size 1", "4");
    driver.enter("Stride 1", "8");
    driver.enter("Size 0", "8");
    VERIFY_CONTAINS(driver.source().toPlainText(),
                    "0, 32, [<size = 8, stride = 1>, <size = 4, stride = 8>]");
    QCOMPARE(pattern.map().order[1], 4);
    QCOMPARE(pattern.map().order[8], 1);
    VERIFY_CONTAINS(labelsOf(*driver.panels().inspector), "≤ 1023");

    driver.enter("Channel", "1");
    const ChannelId moved{{0, 1}, Direction::MM2S, 1};
    QVERIFY(driver.snapshot()->trace.find(moved));
    QVERIFY(driver.state().selection().channel == moved);
    VERIFY_VERDICT(driver.snapshot(), Verdict::Completes);

    driver.select("Acquire", "None");
    QVERIFY(!driver.workspace().selectedTransfer()->acquire);
    QVERIFY(driver.snapshot()->report.verdict < Verdict::Undecided);
    driver.select("Acquire", "full");
    driver.select("Buffer", "spare");
    QCOMPARE(driver.workspace().selectedTransfer()->buffer, "spare");
    QCOMPARE(driver.steps(), 9);
  }

  void repairsInOneStep_data() {
    QTest::addColumn<QString>("button");
    QTest::addColumn<QString>("mark");
    QTest::newRow("finite") << "Make finite" << "finite";
    QTest::newRow("reset") << "Insert resets" << "sluice.bd_id_reset(%mem, MM2S, 0)";
    QTest::newRow("auto") << "Fit to device" << "fold";
  }
  void repairsInOneStep() {
    QFETCH(QString, button);
    QFETCH(QString, mark);
    Driver driver;
    driver.open(example("replay"));
    driver.click(button);
    VERIFY_VERDICT(driver.snapshot(), Verdict::Completes);
    VERIFY_CONTAINS(driver.verdict(), "Completes");
    VERIFY_CONTAINS(driver.source().toPlainText(), mark);
    QVERIFY(peakOf(*driver.snapshot()) <= 24);
    QCOMPARE(driver.steps(), 1);
    driver.click("Undo");
    QCOMPARE(driver.bytes(), example("replay"));
  }

  void repairsOneChannelByPolling() {
    Driver driver;
    driver.open(example("replay"));
    driver.pick("64, 64)");
    driver.menu({"Schedule", "Remedies wait by polling"});
    driver.menu({"Schedule", "Make the selected channel finite"});
    VERIFY_VERDICT(driver.snapshot(), Verdict::Completes);
    QVERIFY(std::ranges::any_of(*driver.snapshot()->program.sequence, [](const Command &command) {
      return std::holds_alternative<cmd::Poll>(command.action);
    }));
    driver.click("Fit to device");
    VERIFY_CONTAINS(driver.toast(), "needs no remedy");
    QCOMPARE(driver.steps(), 1);
  }

  void previewsAndAppliesARemedy() {
    Driver driver;
    driver.open(example("replay"));
    QCOMPARE(buttonsOf(driver.window(), "Apply").size(), 3);
    VERIFY_CONTAINS(labelsOf(*driver.panels().remedies), "Peak IDs");
    driver.click("Preview", 2);
    VERIFY_CONTAINS(labelsOf(shown<widgets::CompareView>(driver.window())),
                    "Does not fit\n34 of 24 IDs");
    VERIFY_CONTAINS(labelsOf(shown<widgets::CompareView>(driver.window())), "After\nCompletes");
    const auto timelines =
        shown<widgets::CompareView>(driver.window()).findChildren<widgets::TimelineView *>();
    const QImage before = timelines.back()->grab().toImage();
    QTest::keyClick(timelines.front()->focusProxy(), Qt::Key_Up);
    QVERIFY2(timelines.back()->grab().toImage() != before,
             "one side follows the other's selection");
    driver.click("Copy as command");
    VERIFY_CONTAINS(QApplication::clipboard()->text(), "sluice-cli fit");
    driver.keys(Qt::Key_Escape);
    QVERIFY(driver.panels().isVisible());
    QCOMPARE(driver.steps(), 0);

    driver.click("Preview");
    driver.click("Apply");
    QVERIFY(driver.panels().isVisible() && !driver.panels().remedies->isVisible());
    VERIFY_VERDICT(driver.snapshot(), Verdict::Completes);
    QCOMPARE(driver.steps(), 1);
  }

  void exportsOnlyWhatFits() {
    Driver driver;
    driver.open(example("replay"));
    driver.click("Export");
    VERIFY_CONTAINS(driver.toast(), "cannot be exported");
    press(shown(driver.window(), "toast"), "Fit to device");
    driver.settle();

    driver.write("design.xclbin", "old");
    driver.expectDialog([](QWidget &dialog) { press(dialog, "Export"); });
    driver.expectQuestion("design.xclbin", "Replace");
    driver.click("Export");
    for (const auto &[name, format] : {std::pair("design.insts.bin", ExportFormat::Txn),
                                       {"design.config.bin", ExportFormat::Config},
                                       {"design.xclbin", ExportFormat::Xclbin}})
      QCOMPARE(driver.read(name), *document::exportBytes(*driver.snapshot(), format));
  }

  void neverExportsOverTheSource() {
    Driver driver;
    driver.open(std::string(halves));
    driver.expectFileDialog("design.mlir");
    driver.expectQuestion("already exists", "Yes");
    driver.menu({"File", "Export Perfetto"});
    VERIFY_CONTAINS(driver.toast(), "failed");
    QCOMPARE(driver.read("design.mlir"), halves);
  }

  void exportsATraceAndAPicture() {
    Driver driver;
    driver.open(example("replay"));
    driver.expectFileDialog("trace.json");
    driver.menu({"File", "Export Perfetto"});
    QVERIFY(QJsonDocument::fromJson(driver.read("trace.json").c_str())["traceEvents"].isArray());
    driver.expectFileDialog("picture.png");
    driver.menu({"File", "Export PNG"});
    QCOMPARE(QImage(driver.path("picture.png")).size(), driver.panels().size());
  }

  void saysWhyNothingCanRun() {
    Driver driver;
    driver.open(std::string(halves));
    const window::RunDialog &dialog = openRunDialog(driver);
    VERIFY_CONTAINS(summaryAfterRun(dialog), "No NPU found");
    VERIFY_CONTAINS(shown<QTextBrowser>(dialog).toPlainText(), "BIOS");
    QVERIFY(!buttonsOf(dialog, "Run").front()->isEnabled());
    press(dialog, "Close");

    QTRY_COMPARE_WITH_TIMEOUT(buttonsOf(driver.window(), "No NPU found (why?)").size(), 1,
                              patience);
    QString findings;
    driver.expectDialog([&](QWidget &box) {
      findings = shown<QTextBrowser>(box).toPlainText();
      press(box, "Close");
    });
    driver.click("No NPU found (why?)");
    VERIFY_CONTAINS(findings, "has no Ryzen AI NPU");
  }

  void marksTheFirstDifference() {
    Driver driver;
    useScriptedRunner(driver, "printf X | dd of=out1.bin bs=1 seek=400 conv=notrunc 2> /dev/null");
    driver.open(std::string(halves));
    driver.write("input.bin", std::string(1024, '\1'));
    const window::RunDialog &dialog = openRunDialog(driver);
    choose(shown<QComboBox>(dialog, "Input 0"), "From a file");
    retype(shown<QLineEdit>(dialog, "File for buffer 0"), driver.path("input.bin"));
    press(dialog, "Run");
    VERIFY_CONTAINS(summaryAfterRun(dialog), "(not hardware)");
    VERIFY_CONTAINS(summaryAfterRun(dialog), "differs from the simulator's");

    const auto &table = shown<QTableView>(dialog);
    const QAbstractItemModelTester tester(table.model());
    const auto cell = [&](int column) {
      return table.currentIndex().siblingAtColumn(column).data().toString();
    };
    QCOMPARE(table.currentIndex().row(), 100);
    VERIFY_CONTAINS(cell(widgets::OutputModel::Actual), "0x01010158");
    VERIFY_CONTAINS(cell(widgets::OutputModel::Expected), "0x01010101");
    QCOMPARE(cell(widgets::OutputModel::Remark), "first difference");
    QCOMPARE(table.model()->headerData(widgets::OutputModel::Actual, Qt::Horizontal), "Not an NPU");
    driver.expectFileDialog("out.bin");
    press(dialog, "Save…");
    QCOMPARE(driver.read("out.bin").find('X'), 400U);
    showTab(dialog, "Run log");
    VERIFY_CONTAINS(shown<QPlainTextEdit>(dialog).toPlainText(), "hello from the runner");
  }

  void asksBeforeAHangAndCancels() {
    Driver driver;
    useScriptedRunner(driver,
                      "touch '" + driver.path("started").toStdString() + "'; exec sleep 600");
    driver.open(deadlocked());
    const window::RunDialog &dialog = openRunDialog(driver);
    driver.expectQuestion("can hang the NPU", "Cancel");
    press(dialog, "Run");
    QVERIFY(buttonsOf(dialog, "Cancel").isEmpty());

    driver.expectQuestion("reboot", "Run anyway");
    press(dialog, "Run");
    QTRY_VERIFY_WITH_TIMEOUT(QFile::exists(driver.path("started")), patience);
    press(dialog, "Cancel");
    VERIFY_CONTAINS(summaryAfterRun(dialog), "cancelled");
  }

  void offersTheXclbinAndShowsAiecc() {
    Driver driver;
    useScriptedRunner(driver, "");
    driver.write("aiecc", "#!/bin/sh\necho '<b>no such kernel</b>'; exit 1\n");
    QFile::setPermissions(driver.path("aiecc"), QFile::ReadOwner | QFile::ExeOwner);
    driver.write("design.xclbin", "");
    driver.open(std::string(kernelDesign));
    const window::RunDialog &dialog = openRunDialog(driver);
    QCOMPARE(shown<QLineEdit>(dialog, "xclbin").text(), driver.path("design.xclbin"));
    retype(shown<QLineEdit>(dialog, "xclbin"), "");
    retype(shown<QLineEdit>(dialog, "aiecc"), driver.path("aiecc"));
    press(dialog, "Run");
    QCOMPARE(summaryAfterRun(dialog), "Nothing was run.");
    showTab(dialog, "Run log");
    VERIFY_CONTAINS(shown<QPlainTextEdit>(dialog).toPlainText(), "<b>no such kernel</b>");
  }

  void compilesWithAieccAndRemembersTheInputs() {
    Driver driver;
    useScriptedRunner(driver, "cp in1.bin out1.bin; cp *.xclbin '" +
                                  driver.path("ran.xclbin").toStdString() + "'");
    const std::string design = contentsOf("tests/device/add_one.mlir");
    driver.write("made", compiled(design));
    driver.write("aiecc", "#!/bin/sh\nfor a; do case $a in --output-dir=*) cp made "
                          "\"${a#*=}/design.xclbin\"; echo linked;; esac; done\n");
    QFile::setPermissions(driver.path("aiecc"), QFile::ReadOwner | QFile::ExeOwner);
    driver.open(design);
    const window::RunDialog &dialog = openRunDialog(driver);
    retype(shown<QLineEdit>(dialog, "aiecc"), driver.path("aiecc"));
    choose(shown<QComboBox>(dialog, "Input 0"), "Random");
    retype(shown<QLineEdit>(dialog, "Seed 0"), "41");
    press(dialog, "Run");
    VERIFY_CONTAINS(summaryAfterRun(dialog), "Completed");
    QCOMPARE(driver.read("ran.xclbin"), driver.read("made"));
    showTab(dialog, "Report");
    VERIFY_CONTAINS(shown<QTextBrowser>(dialog).toPlainText(), "compiled by aiecc");
    showTab(dialog, "Run log");
    VERIFY_CONTAINS(shown<QPlainTextEdit>(dialog).toPlainText(), "linked");

    driver.start();
    driver.click("design.mlir");
    const window::RunDialog &again = openRunDialog(driver);
    QCOMPARE(shown<QLineEdit>(again, "aiecc").text(), driver.path("aiecc"));
    QCOMPARE(shown<QComboBox>(again, "Input 0").currentText(), "Random");
    QCOMPARE(shown<QLineEdit>(again, "Seed 0").text(), "41");
  }

  void runsThroughXrtAndCallsItAShim() {
    Driver driver;
    QDir().mkpath(driver.path("xrt"));
    QFile::link("/usr/lib/x86_64-linux-gnu", driver.path("xrt/lib"));
    const ScopedVariable root("XILINX_XRT", driver.path("xrt").toStdString());
    const ScopedVariable mode("XCL_EMULATION_MODE", "noop");
    driver.open(example("replay"));
    driver.click("Insert resets");
    const window::RunDialog &dialog = openRunDialog(driver);
    press(dialog, "Run");
    VERIFY_CONTAINS(summaryAfterRun(dialog), "Completed on XRT's emulation shim (not hardware)");
  }

  void goesFromTheButtonToTheRightOutput() {
    const std::optional<device::Host> standIn = standInHost();
    if (!standIn)
      QSKIP(noStandIn);
    Driver driver;
    driver.host = *standIn;
    driver.start();
    driver.click("gather.mlir");
    driver.click("Fit to device");
    const window::RunDialog &dialog = openRunDialog(driver);
    choose(shown<QComboBox>(dialog, "Input 0"), "From a file");
    retype(shown<QLineEdit>(dialog, "File for buffer 0"), "tests/data/gather/in.bin");
    press(dialog, "Run");
    VERIFY_CONTAINS(summaryAfterRun(dialog),
                    "Completed on a stand-in for the driver (not hardware)");
    driver.expectFileDialog("out.bin");
    press(dialog, "Save…");
    QCOMPARE(driver.read("out.bin"), contentsOf("tests/data/gather/out.bin"));
  }
};

QTEST_MAIN(MainJobTest)
#include "MainJobTest.moc"

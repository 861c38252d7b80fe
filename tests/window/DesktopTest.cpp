#include "engine/document/Export.h"
#include "tests/window/Driver.h"
#include "widgets/Theme.h"
#include "widgets/compare/CompareView.h"

#include <QCborMap>
#include <QMimeData>
#include <QProcess>
#include <QScopeGuard>
#include <QScreen>
#include <QWindow>

#include <sys/resource.h>

#include <csignal>

using namespace sluice;
using namespace sluice::test;

namespace {

void changeAnOffset(Driver &driver) {
  driver.pick("0, 32)");
  driver.enter("Offset", "8");
}

std::string withOffsetChanged() { return replaced(std::string(halves), "0, 32)", "8, 32)"); }

int documentCount(const Driver &driver) {
  return int(driver.window().findChildren<window::Workspace *>().size());
}

QStringList recoveryFiles() { return QDir(window::RecoveryFile::folder()).entryList({"*.cbor"}); }

bool isChild() { return qEnvironmentVariableIsSet("SLUICE_TEST_CHILD"); }

/// QProcess aborts ThreadSanitizer.
constexpr bool canRunChild = !__has_feature(thread_sanitizer);

/// Runs the present test function in a process of its own, with one more variable.
void runChild(QProcess &child, const QString &variable, const QString &value) {
  QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
  environment.insert("SLUICE_TEST_CHILD", "1");
  environment.insert(variable, value);
  child.setProcessEnvironment(environment);
  child.start(QApplication::applicationFilePath(), {QTest::currentTestFunction()});
  QVERIFY(child.waitForFinished(patience));
}

/// While the result lives, a write past the first part of `halves` raises SIGXFSZ and fails.
auto limitFiles(void (*onSignal)(int)) {
  rlimit old{};
  getrlimit(RLIMIT_FSIZE, &old);
  const rlimit small{halves.size() / 2, old.rlim_max};
  setrlimit(RLIMIT_FSIZE, &small);
  return qScopeGuard([old, handler = std::signal(SIGXFSZ, onSignal)] {
    setrlimit(RLIMIT_FSIZE, &old);
    std::signal(SIGXFSZ, handler);
  });
}

/// Whether some square of 2 x 2 pixels has two colours, which none has in an enlarged picture.
bool hasFineDetail(const QImage &image) {
  for (int y = 0; y + 1 < image.height(); y += 2)
    for (int x = 0; x + 1 < image.width(); x += 2)
      if (image.pixel(x, y) != image.pixel(x + 1, y + 1))
        return true;
  return false;
}

/// Through the window, which finds the widget under the pointer as it does for a real mouse.
void dragOnScreen(QWidget &window, QPoint from, QPoint to) {
  constexpr int steps = 12;
  QWindow *handle = window.windowHandle();
  QTest::mouseMove(handle, from);
  QTest::mousePress(handle, Qt::LeftButton, {}, from);
  for (int step = 1; step <= steps; ++step)
    QTest::mouseMove(handle, from + (to - from) * step / steps);
  QTest::mouseRelease(handle, Qt::LeftButton, {}, to);
}

} // namespace

/// What a user expects of any desktop program.
class DesktopTest : public QObject {
  Q_OBJECT

private slots:
  void opensExamplesAsCopies() {
    Driver driver;
    driver.window().open("resources/examples/replay.mlir");
    driver.settle();
    QCOMPARE(driver.bytes(), example("replay"));
    driver.expectFileDialog("mine.mlir");
    driver.keys(QKeySequence::Save);
    QCOMPARE(driver.read("mine.mlir"), example("replay"));

    driver.keys(Qt::CTRL | Qt::Key_W);
    for (const QString &name : QDir("resources/examples").entryList({"*.mlir"}))
      QCOMPARE(buttonsOf(driver.window(), name).size(), 1);
    driver.click("mine.mlir");
    QCOMPARE(driver.workspace().session().path(), driver.path("mine.mlir"));
  }

  void keepsSeveralDocumentsApart() {
    Driver driver;
    driver.write("a.mlir", std::string(halves));
    driver.write("b.mlir", deadlocked());
    driver.expectFileDialog("a.mlir");
    driver.keys(QKeySequence::Open);
    changeAnOffset(driver);

    QMimeData dropped;
    dropped.setUrls({QUrl::fromLocalFile(driver.path("b.mlir"))});
    const QPoint onSource = driver.source().mapTo(&driver.window(), QPoint(100, 20));
    QDragEnterEvent enter(onSource, Qt::CopyAction, &dropped, Qt::LeftButton, {});
    QDropEvent drop(onSource, Qt::CopyAction, &dropped, Qt::LeftButton, {});
    QApplication::sendEvent(driver.window().windowHandle(), &enter);
    QApplication::sendEvent(driver.window().windowHandle(), &drop);
    driver.settle();
    VERIFY_CONTAINS(driver.verdict(), "Deadlock");
    QVERIFY(!driver.window().commands().undo->isEnabled());

    driver.keys(Qt::CTRL | Qt::Key_PageUp);
    QCOMPARE(driver.bytes(), withOffsetChanged());
    QCOMPARE(driver.window().windowTitle(), "a.mlir •");
    driver.menu({"File", "Open recent", "b.mlir"});
    QCOMPARE(driver.bytes(), deadlocked());
    QCOMPARE(documentCount(driver), 2);
  }

  void explainsFilesThatCannotBeRead() {
    Driver driver;
    driver.expectQuestion("missing.mlir cannot be opened", "OK");
    driver.window().open(driver.path("missing.mlir"));
    driver.settle();
    QCOMPARE(documentCount(driver), 0);

    driver.open(std::string(halves.substr(0, 700)));
    VERIFY_CONTAINS(driver.verdict(), "Invalid");
    QCOMPARE(driver.source().currentLine(),
             driver.snapshot()->report.problems.front().location.line);
    QVERIFY(!driver.window().commands().fit->isEnabled());
  }

  void showsABinaryReadOnly() {
    Driver driver;
    const document::SnapshotPtr design = checkText(std::string(halves));
    driver.write("design.xclbin", *document::exportBytes(*design, document::ExportFormat::Xclbin));
    driver.open(*document::exportBytes(*design, document::ExportFormat::Txn), "insts.bin");
    driver.click("Pair with design.xclbin");
    VERIFY_VERDICT(driver.snapshot(), Verdict::Completes);
    driver.keys(Qt::CTRL | Qt::Key_W);
    driver.window().open(driver.path("design.xclbin"));
    driver.settle();
    QCOMPARE(buttonsOf(driver.window(), "Pair with insts.bin").size(), 1);
    driver.expectFileDialog("insts.bin");
    driver.menu({"File", "Pair"});
    QVERIFY(buttonsOf(driver.window(), "Pair with insts.bin").isEmpty());
    VERIFY_VERDICT(driver.snapshot(), Verdict::Completes);
    QCOMPARE(driver.source().bytes(), driver.snapshot()->listing);
    QTest::keyClicks(&driver.source(), "x");
    QVERIFY(!driver.workspace().session().isModified());
  }

  void asksBeforeClosing() {
    Driver driver;
    driver.open(std::string(halves));
    changeAnOffset(driver);
    driver.expectQuestion("Save the changes to design.mlir?", "Cancel");
    driver.keys(Qt::CTRL | Qt::Key_Q);
    QVERIFY(driver.window().isVisible());
    driver.expectQuestion("design.mlir", "Discard");
    driver.keys(Qt::CTRL | Qt::Key_W);
    QCOMPARE(driver.read("design.mlir"), halves);

    driver.click("design.mlir");
    changeAnOffset(driver);
    driver.expectQuestion("design.mlir", "Save");
    driver.keys(Qt::CTRL | Qt::Key_Q);
    QVERIFY(!driver.window().isVisible());
    QCOMPARE(driver.read("design.mlir"), withOffsetChanged());
  }

  void keepsTheEditsWhenSavingFails() {
    Driver driver;
    QDir().mkpath(driver.path("build"));
    driver.open(std::string(halves), "build/design.mlir");
    changeAnOffset(driver);
    QDir(driver.path("build")).removeRecursively();
    driver.write("build", "a file where the folder was");
    driver.expectQuestion("Save the changes", "Save");
    driver.expectQuestion("was not saved", "OK");
    driver.keys(Qt::CTRL | Qt::Key_W);
    QCOMPARE(driver.bytes(), withOffsetChanged());
    QVERIFY(driver.workspace().session().isModified());
  }

  void losesNothingOnAFullDisk() {
    Driver driver;
    driver.open(std::string(halves));
    {
      const auto full = limitFiles(SIG_IGN);
      changeAnOffset(driver);
      QTRY_VERIFY_WITH_TIMEOUT(labelsOf(driver.window()).contains("after a crash"), patience);
      driver.expectQuestion("Your edits are still here", "OK");
      driver.keys(QKeySequence::Save);
    }
    QCOMPARE(driver.read("design.mlir"), halves);
    QCOMPARE(QDir(driver.path(".")).entryList(QDir::Files | QDir::Hidden),
             QStringList{"design.mlir"});
    QVERIFY(driver.workspace().session().isModified());
    driver.keys(QKeySequence::Save);
    QCOMPARE(driver.read("design.mlir"), withOffsetChanged());
  }

  void losesNothingWhenKilledHalfwayThroughASave() {
    if (!canRunChild)
      QSKIP("This build cannot start a process");
    Driver driver;
    if (isChild()) {
      driver.open(std::string(halves));
      changeAnOffset(driver);
      QTRY_COMPARE_WITH_TIMEOUT(recoveryFiles().size(), 1, patience);
      const auto deadly = limitFiles([](int) { std::raise(SIGKILL); });
      driver.keys(QKeySequence::Save);
      return;
    }
    QDir().mkpath(driver.path("child"));
    QProcess child;
    runChild(child, "TMPDIR", driver.path("child"));
    QCOMPARE(child.exitStatus(), QProcess::CrashExit);
    QCOMPARE(child.exitCode(), SIGKILL);
    const QString left = "child/" + QDir(driver.path("child")).entryList({"DesktopTest*"}).value(0);
    QCOMPARE(driver.read(left + "/design.mlir"), halves);

    qputenv("XDG_DATA_HOME", driver.path(left + "/data").toUtf8());
    driver.start();
    QCOMPARE(documentCount(driver), 1);
    driver.click("Save");
    QCOMPARE(driver.read(left + "/design.mlir"), withOffsetChanged());
  }

  void showsProgressAndCancels() {
    Driver driver;
    driver.open(std::string(halves));
    window::Session &session = driver.workspace().session();
    window::JobTracker &job = session.checking();
    // A check as the session starts it, but for a simulation that never ends.
    session.check();
    job.start(
        job.activity(),
        [&job, source = session.source()](const std::stop_token &stop) {
          return document::analyse(source, {}, stop, document::Detail::Full, [&](auto stage) {
            window::reportTo(job, stop)(stage);
            while (stage == document::Stage::Simulating && !stop.stop_requested())
              QThread::msleep(1);
          });
        },
        [](const auto &) { QFAIL("a cancelled check was delivered"); });
    QTRY_VERIFY_WITH_TIMEOUT(labelsOf(driver.window()).contains("simulating, step 3 of 3"),
                             patience);
    const auto &bar = shown<QProgressBar>(driver.window());
    QVERIFY(bar.value() > bar.maximum() / 2 && bar.value() < bar.maximum());
    QCOMPARE(driver.verdict(), "Checking…");
    clickText(driver.source(), "32, 32)");
    QCOMPARE(driver.source().currentLine(), lineOf(halves, "32, 32)"));
    driver.click("Cancel");
    QCOMPARE(driver.verdict(), "Not checked");
    driver.keys(Qt::Key_F5);
    QCOMPARE(driver.verdict(), "Completes");
  }

  void opensAnAieccProject() {
    Driver driver;
    const std::string xclbin =
        *document::exportBytes(*checkText(std::string(halves)), document::ExportFormat::Xclbin);
    QDir().mkpath(driver.path("aie.mlir.prj"));
    driver.expectFileDialog("aie.mlir.prj");
    driver.expectQuestion("input_with_addresses.mlir", "OK");
    driver.menu({"File", "Open aiecc project"});
    QCOMPARE(documentCount(driver), 0);

    driver.write("aie.mlir.prj/input.mlir", deadlocked());
    driver.write("aie.mlir.prj/input_with_addresses.mlir", std::string(halves));
    driver.write("aie.xclbin", xclbin);
    driver.expectFileDialog("aie.mlir.prj");
    driver.menu({"File", "Open aiecc project"});
    QCOMPARE(driver.verdict(), "Completes");
    QCOMPARE(driver.snapshot()->source.companion.value_or(document::File()).bytes, xclbin);
    changeAnOffset(driver);
    driver.click("Save");
    QCOMPARE(driver.read("aie.mlir.prj/input_with_addresses.mlir"), withOffsetChanged());
    driver.start();
    driver.click("aie.mlir.prj");
    QCOMPARE(driver.bytes(), withOffsetChanged());
  }

  void reloadsWhatTheCompilerRewrites() {
    Driver driver;
    driver.open(deadlocked());
    driver.write("design.mlir", std::string(halves));
    QTRY_COMPARE_WITH_TIMEOUT(driver.verdict(), "Completes", patience);
    QVERIFY(!driver.workspace().session().isModified());

    changeAnOffset(driver);
    QFile::remove(driver.path("design.mlir"));
    driver.write("design.mlir", deadlocked());
    QTRY_VERIFY_WITH_TIMEOUT(labelsOf(driver.window()).contains("changed on disk"), patience);
    QCOMPARE(driver.bytes(), withOffsetChanged());
    driver.expectQuestion("has changed on disk", "Cancel");
    driver.click("Save");
    QCOMPARE(driver.read("design.mlir"), deadlocked());
    driver.click("Reload");
    QCOMPARE(driver.bytes(), deadlocked());
    driver.click("Undo");
    QCOMPARE(driver.bytes(), withOffsetChanged());
  }

  void recoversEditsAfterAKill() {
    Driver driver;
    driver.open(std::string(halves));
    changeAnOffset(driver);
    QTRY_COMPARE_WITH_TIMEOUT(recoveryFiles().size(), 1, patience);
    QVERIFY2(window::RecoveryFile::abandoned().empty(), "a running Sluice keeps its own");

    // A kill leaves the copy, which an orderly end removes.
    const QString copy = window::RecoveryFile::folder() + '/' + recoveryFiles().front();
    QFile::copy(copy, window::RecoveryFile::folder() + "/killed.cbor");
    driver.start();
    QCOMPARE(documentCount(driver), 1);
    QCOMPARE(driver.bytes(), withOffsetChanged());
    QCOMPARE(driver.read("design.mlir"), halves);
    VERIFY_CONTAINS(labelsOf(driver.window()), "unsaved edits to design.mlir are back");
    driver.click("Save");
    QCOMPARE(driver.read("design.mlir"), withOffsetChanged());
    QVERIFY(recoveryFiles().isEmpty());
  }

  /// Keys and values are spelled out as the first release wrote them.
  void readsWhatAnEarlierReleaseLeft() {
    Driver driver;
    const QString design = driver.path("design.mlir");
    const std::string edited = "// Edited\n" + std::string(kernelDesign);
    driver.write("design.mlir", std::string(kernelDesign));
    QSettings settings;
    const QSettings released("tests/window/released.conf", QSettings::IniFormat);
    for (const QString &key : released.allKeys())
      settings.setValue(key, released.value(key));
    settings.setValue("files/recent", QStringList{design});
    settings.setValue("designs/" + design.toUtf8().toPercentEncoding() + "/kernels",
                      QVariantMap{{"scale", QVariantMap{{"acquires", QVariantMap()},
                                                        {"releases", QVariantMap()},
                                                        {"cycles", 777LL}}}});
    const QCborMap record{{u"path"_qs, design},
                          {u"name"_qs, u"design.mlir"_qs},
                          {u"edited"_qs, QByteArray::fromStdString(edited)}};
    QDir().mkpath(window::RecoveryFile::folder());
    driver.write(
        QDir(driver.path(".")).relativeFilePath(window::RecoveryFile::folder() + "/left.cbor"),
        record.toCborValue().toCbor().toStdString());

    driver.start();
    QCOMPARE(documentCount(driver), 1);
    QCOMPARE(driver.bytes(), edited);
    QVERIFY(widgets::Theme(driver.source().palette()).dark);
    QVERIFY(!driver.panels().array->isVisible() && driver.panels().bds->isVisible());
    showTab(driver.window(), "Model");
    QCOMPARE(shown<QLineEdit>(driver.window(), "Cycles of scale").text(), "777");
    driver.keys(Qt::CTRL | Qt::Key_T);
    QCOMPARE(buttonsOf(driver.window(), "design.mlir").size(), 1);
    driver.menu({"View", "Theme", "Light"});
  }

  void remembersDocksAndTheme() {
    Driver driver;
    driver.open(std::string(halves));
    driver.menu({"View", "Panels", "Array"});
    driver.menu({"View", "Theme", "Dark"});
    QVERIFY(widgets::Theme(driver.panels().timeline->palette()).dark);
    QVERIFY(driver.source().grab().toImage().pixelColor(2, 2).lightness() < 64);
    driver.keys(Qt::CTRL | Qt::Key_Q);

    driver.start();
    driver.click("design.mlir");
    QVERIFY(widgets::Theme(driver.source().palette()).dark);
    QVERIFY(!driver.panels().array->isVisible());
    driver.menu({"View", "Reset layout"});
    driver.menu({"View", "Theme", "Light"});
    QVERIFY(driver.panels().array->isVisible());
    QVERIFY(!widgets::Theme(driver.panels().array->palette()).dark);
  }

  void remembersDraggedDocks() {
    Driver driver;
    driver.open(std::string(halves));
    const auto placeOf = [&](widgets::Card *window::Panels::*card) {
      const QWidget &widget = *(driver.panels().*card);
      return QRect(widget.mapTo(&driver.window(), QPoint()), widget.size());
    };
    const QRect array = placeOf(&window::Panels::arrayCard);
    const QPoint separator(array.right() + 3, array.center().y());
    dragOnScreen(driver.window(), separator, separator + QPoint(120, 0));
    QTRY_COMPARE_WITH_TIMEOUT(placeOf(&window::Panels::arrayCard).width(), array.width() + 120,
                              patience);

    const QRect inspector = placeOf(&window::Panels::inspectorCard);
    dragOnScreen(driver.window(), placeOf(&window::Panels::momentCard).topLeft() + QPoint(150, 10),
                 {inspector.center().x(), inspector.bottom() - 30});
    QTRY_VERIFY_WITH_TIMEOUT(!driver.panels().momentCard->isFloating() &&
                                 placeOf(&window::Panels::momentCard).left() > array.right() + 120,
                             patience);
    driver.settle();
    const QRect moved = placeOf(&window::Panels::momentCard);
    driver.keys(Qt::CTRL | Qt::Key_Q);
    QVERIFY(!driver.window().isVisible());

    driver.start();
    driver.click("design.mlir");
    QCOMPARE(placeOf(&window::Panels::momentCard), moved);
    driver.menu({"View", "Reset layout"});
    QCOMPARE(placeOf(&window::Panels::arrayCard), array);
  }

  void drawsEveryPixelOfADenseScreen() {
    if (!canRunChild)
      QSKIP("This build cannot start a process");
    if (!isChild()) {
      QProcess child;
      runChild(child, "QT_SCALE_FACTOR", "2");
      QVERIFY2(child.exitStatus() == QProcess::NormalExit && child.exitCode() == 0,
               child.readAll());
      return;
    }
    Driver driver;
    driver.open(example("replay"));
    QCOMPARE(driver.window().devicePixelRatio(), 2);
    // Where each has text of its own picture, below its controls and clear of the cursor.
    for (QWidget *view : std::initializer_list<QWidget *>{
             driver.panels().array, driver.panels().timeline, driver.panels().bds})
      QVERIFY2(hasFineDetail(view->grab({0, 50, 150, view->height() - 50}).toImage()),
               view->metaObject()->className());
    widgets::ArrayView &array = *driver.panels().array;
    QTest::mouseClick(driver.window().windowHandle(), Qt::LeftButton, {},
                      array.mapTo(&driver.window(), array.tileRect({0, 0}).center()));
    QVERIFY(driver.state().selection().tile == (TileId{0, 0}));
    driver.expectFileDialog("picture.png");
    driver.menu({"File", "Export PNG"});
    QCOMPARE(QImage(driver.path("picture.png")).size(), driver.panels().size() * 2);
  }

  void enlargesOnePanel() {
    Driver driver;
    driver.open(std::string(halves));
    const QSize before = driver.panels().timeline->size();
    driver.click("Enlarge Timeline");
    QVERIFY(driver.panels().timeline->height() > 2 * before.height());
    QVERIFY(!driver.source().isVisible());
    driver.keys(QKeySequence::Find);
    QVERIFY(driver.source().isVisible());
    QCOMPARE(driver.panels().timeline->size(), before);
  }

  void fitsASmallScreen() {
    Driver driver;
    driver.window().resize(1366, 700);
    driver.open(example("replay"));
    QCOMPARE(driver.window().size(), QSize(1366, 700));
    for (const char *button : {"Run on NPU", "Apply"})
      QVERIFY(!buttonsOf(driver.window(), button).front()->visibleRegion().isEmpty());
    QCOMPARE(driver.verdict(), "Does not fit: needs 34 of 24 BD IDs");
    const widgets::ArrayLayout &array = *driver.panels().array->arrayLayout();
    QVERIFY2(array.cards.at({0, 1}).gauges.front().rect.height() > 8, "too low for its figure");
    driver.click("Preview");
    QCOMPARE(driver.window().size(), QSize(1366, 700));
    driver.keys(Qt::Key_Escape);
    driver.click("Apply");
    QVERIFY(driver.panels().timeline->hasFocus());

    // The first window leaves room for its frame.
    const window::MainWindow first(driver.host);
    QVERIFY(first.isMaximized() && first.height() < first.screen()->availableSize().height());
  }

  void offersEachDeviceAndSequence() {
    const auto device = [](std::string_view module, const std::string &name) {
      const std::string_view body = module.substr(9, module.size() - 11);
      return replaced(std::string(body), "(npu1_1col)", "(npu1_1col) @" + name);
    };
    const std::string twoSequences = replaced(
        device(halves, "sound"), "    aie.runtime_sequence(",
        "    aie.runtime_sequence @hang() {\n      aiex.npu.dma_wait {symbol = @out}\n    }\n"
        "    aie.runtime_sequence @copy(");
    Driver driver;
    driver.open("module {\n" + device(deadlocked(), "stuck") + twoSequences + "}\n");
    driver.select("Device", "@sound");
    VERIFY_CONTAINS(driver.verdict(), "Deadlock");
    driver.select("Sequence", "@copy");
    VERIFY_CONTAINS(driver.verdict(), "Completes");
    driver.start();
    driver.click("design.mlir");
    QCOMPARE(shown<QComboBox>(driver.window(), "Sequence").currentText(), "@copy");
    VERIFY_CONTAINS(driver.verdict(), "Completes");
    driver.select("Device", "@stuck");
    VERIFY_CONTAINS(driver.verdict(), "Deadlock");
  }

  void comparesAnyTwoFiles() {
    Driver driver;
    driver.open(std::string(halves));
    driver.write("other.mlir", withOffsetChanged());
    driver.expectFileDialog("other.mlir");
    driver.click("Compare");
    VERIFY_CONTAINS(shown<QLabel>(driver.window(), "dataComparison").text(), "The data differ");
    QCOMPARE(shown<widgets::CodeView>(driver.window()).markedLines(),
             std::vector{lineOf(halves, "0, 32)")});
    driver.click("Close");

    driver.write("other.mlir",
                 replaced(std::string(halves), "0, 64)", "0, 64, [<size = 64, stride = 1>])"));
    driver.expectFileDialog("other.mlir");
    driver.keys(Qt::CTRL | Qt::Key_K);
    VERIFY_CONTAINS(shown<QLabel>(driver.window(), "dataComparison").text(), "same data");
  }

  void showsNamesAsPlainText() {
    const QString name = "<h1>a&b%1";
    Driver driver;
    driver.open(
        replaced(deadlocked(), "{init = 1 : i32}", R"({init = 1 : i32, sym_name = "<h1>a&b%1"})"),
        name + ".mlir");
    VERIFY_CONTAINS(driver.panels().problems->toPlainText(), name + ".mlir:");
    VERIFY_CONTAINS(driver.panels().problems->toPlainText().remove(name + ".mlir"), name);
    for (const QLabel *label : driver.window().findChildren<QLabel *>())
      QVERIFY2(label->textFormat() == Qt::PlainText || !label->text().contains(name),
               qPrintable(label->text()));
    driver.keys(Qt::CTRL | Qt::Key_T);
    QCOMPARE(shown<QTabWidget>(driver.window(), "documents").tabText(0), "<h1>a&&b%1.mlir");
    VERIFY_CONTAINS(labelsOf(driver.window()), name + ".mlir");
  }
};

QTEST_MAIN(DesktopTest)
#include "DesktopTest.moc"

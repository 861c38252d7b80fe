#include "engine/document/Diff.h"
#include "engine/document/HostBuffers.h"
#include "tests/window/Driver.h"
#include "widgets/Theme.h"
#include "widgets/timeline/TrackCanvas.h"
#include "widgets/transfers/TransferTable.h"

#include <QClipboard>
#include <QHeaderView>
#include <QTreeWidget>

#include <random>

using namespace sluice;
using namespace sluice::test;

namespace {

constexpr TileId shim{0, 0};
constexpr TileId memtile{0, 1};

/// A file as editors on several systems have left it.
std::string untidy(std::string_view text) {
  std::string bytes = "\xEF\xBB\xBF// \xF0\x9F\x8C\x8A \xC2\xA0 \xE2\x80\xA8 \xFF\r\n";
  int lines = 0;
  for (const char byte : text)
    bytes += byte == '\n' && ++lines % 3 != 0 ? std::string("\r\n") : std::string(1, byte);
  return bytes;
}

std::vector<std::int64_t> offsetsOf(const document::Snapshot &snapshot, Direction direction) {
  std::vector<std::int64_t> offsets;
  for (const document::Transfer &transfer : snapshot.transfers)
    if (transfer.channels.at(0) == ChannelId{memtile, direction, 0})
      offsets.push_back(transfer.offset->value);
  return offsets;
}

QString markedText(const widgets::CodeView &view) {
  QStringList lines;
  for (const int line : view.markedLines())
    lines << view.document()->findBlockByNumber(line - 1).text();
  return lines.join('\n');
}

void awaitProposal(const QWidget &dialog) {
  QTRY_VERIFY_WITH_TIMEOUT(buttonsOf(dialog, "Add").front()->isEnabled(), patience);
}

widgets::CodeView &listing(Driver &driver, const QString &tab) {
  showTab(driver.window(), tab);
  driver.settle();
  return driver.panels().frontCode().view();
}

} // namespace

class EditingTest : public QObject {
  Q_OBJECT

private slots:
  void keepsUntouchedBytes_data() {
    QTest::addColumn<QByteArray>("bytes");
    QTest::addColumn<QString>("edited");
    QTest::addColumn<QByteArray>("expected");
    const auto row = [](const char *name, const QByteArray &bytes, const QString &edited,
                        const QByteArray &expected) {
      QTest::newRow(name) << bytes << edited << expected;
    };
    row("before the first character", "\xEF\xBB\xBFx", "ax",
        "\xEF\xBB\xBF"
        "ax");
    row("new line, as the first", "a\r\nb\n", "a\nb\nc\n", "a\r\nb\nc\r\n");
    row("joined lines", "a\r\nb", "ab", "ab");
    row("invalid byte", "\xFF x", u"\uFFFD xy"_qs, "\xFF xy");
    row("lone return", "a\rb", u"a\uFFFDbc"_qs, "a\rbc");
    row("half a pair", "\xF0\x9F\x8C\x8A", u"\U0001F30B"_qs, "\xF0\x9F\x8C\x8B");
    row("all of it", "\xC3\xA9\r\n", "", "");
  }
  void keepsUntouchedBytes() {
    QFETCH(QByteArray, bytes);
    QFETCH(QString, edited);
    QFETCH(QByteArray, expected);
    QCOMPARE(widgets::SourceText(std::string_view(bytes.data(), bytes.size())).bytesFor(edited),
             expected.toStdString());
  }

  void keepsBytesAndTextInStepUnderRandomTyping() {
    std::mt19937 random(3);
    const auto below = [&](qsizetype bound) { return int(random() % bound); };
    const QStringList pieces{"", "x", "\n", "a\nb\n", u"\u00E9\u00A0"_qs};
    widgets::CodeView view;
    std::string bytes;
    connect(&view, &widgets::CodeView::edited, [&](const widgets::ByteChange &change) {
      bytes.replace(change.at, change.removed, change.inserted);
    });
    std::vector<std::string> versions{"", "\xEF\xBB\xBF", untidy("a\nb\nc\nd"), "one\n\ntwo\n"};
    for (int step = 0; step < 1500; ++step) {
      if (below(6) == 0) {
        versions.push_back(bytes);
        view.setBytes(bytes = versions[below(below(2) == 0 ? 4 : std::ssize(versions))]);
      } else {
        QTextCursor cursor(view.document());
        const int length = view.document()->characterCount();
        cursor.setPosition(below(length));
        cursor.movePosition(QTextCursor::StartOfWord);
        cursor.movePosition(QTextCursor::Right, QTextCursor::KeepAnchor, below(2) * below(length));
        view.setTextCursor(cursor);
        QApplication::clipboard()->setText(pieces[below(pieces.size())]);
        QTest::keySequence(&view,
                           below(4) == 0 ? QKeySequence(Qt::Key_Backspace) : QKeySequence::Paste);
      }
      QCOMPARE(view.bytes(), bytes);
      QCOMPARE(view.document()->toRawText().replace(QChar::ParagraphSeparator, '\n'),
               widgets::SourceText(bytes).shown());
    }
  }

  void deliversOnlyTheNewestJob() {
    window::JobTracker jobs;
    QSemaphore started;
    std::vector<int> delivered;
    const auto deliver = [&](int result) { delivered.push_back(result); };
    jobs.start(
        "slow",
        [&](const std::stop_token &stop) {
          started.release();
          while (!stop.stop_requested())
            QThread::yieldCurrentThread();
          return 1;
        },
        deliver);
    started.acquire();
    jobs.start("quick", [](const std::stop_token &) { return 2; }, deliver);
    jobs.finish();
    QCOMPARE(delivered, std::vector{2});
  }

  void keepsTheViewsWhileTypingIsHalfDone() {
    Driver driver;
    const std::string original = untidy(halves);
    driver.open(original);
    const document::SnapshotPtr good = driver.snapshot();
    VERIFY_VERDICT(driver.snapshot(), Verdict::Completes);
    driver.pick("32, 32)");
    QTest::keyClicks(&driver.source(), "oops ");
    driver.settle();
    VERIFY_CONTAINS(driver.verdict(), "Invalid");
    VERIFY_CONTAINS(shown<QLabel>(driver.window(), "status").text(), "last version");
    QVERIFY(driver.state().snapshot() == good);
    QVERIFY(!driver.panels().inspector->isEnabled());
    QCOMPARE(driver.bytes(), replaced(original, "32, 32)", "oops 32, 32)"));

    // The line of the error is underlined.
    driver.source().repaint();
    QVERIFY(std::ranges::any_of(
        driver.source().textCursor().block().layout()->formats(), [](const auto &range) {
          return range.format.underlineStyle() == QTextCharFormat::WaveUnderline;
        }));
    const auto opName = driver.source().textCursor().block().layout()->formats().front();
    QCOMPARE(opName.length, QString("aie.dma_bd").size());
    QCOMPARE(opName.format.foreground().color(), widgets::Theme(driver.source().palette()).accent);
    QCOMPARE(driver.steps(), 1);
    driver.keys(QKeySequence::Undo);
    QCOMPARE(driver.bytes(), original);
    VERIFY_CONTAINS(driver.verdict(), "Completes");
  }

  void makesQuickEditsInTurn() {
    Driver driver;
    driver.open(std::string(halves));
    driver.pick("0, 32)");
    auto &offset = shown<QLineEdit>(driver.window(), "Offset");
    QTest::mouseClick(&offset, Qt::LeftButton);
    for (int step = 0; step < 3; ++step)
      QTest::keyClick(&offset, Qt::Key_Up);
    retype(shown<QLineEdit>(driver.window(), "Length"), "8");
    driver.keys(QKeySequence::Save);
    QCOMPARE(driver.read("design.mlir"), replaced(std::string(halves), "0, 32)", "3, 8)"));
  }

  void searches() {
    Driver driver;
    driver.open(std::string(halves));
    driver.keys(QKeySequence::Find);
    QTest::keyClicks(QApplication::focusWidget(), "DMA_BD");
    QCOMPARE(shown<QLabel>(driver.window(), "matches").text(), "1 of 3");
    driver.keys(Qt::Key_Return);
    QCOMPARE(driver.source().currentLine(), lineOf(halves, "0, 32)"));
    QCOMPARE(driver.workspace().selectedTransfer()->length->value, 32);
    driver.click("Previous");
    driver.click("Previous");
    QCOMPARE(shown<QLabel>(driver.window(), "matches").text(), "3 of 3");
    driver.enter("search", ":5");
    QCOMPARE(driver.source().currentLine(), 5);
    driver.keys(Qt::Key_Escape);
    QVERIFY(driver.source().hasFocus());
  }

  void sortsFiltersAndSelectsInTheTable() {
    Driver driver;
    driver.open(std::string(halves));
    showTab(driver.window(), "Transfers");
    auto &table = shown<QTableView>(driver.window());
    const QAbstractItemModelTester sorted(table.model());
    const QAbstractItemModelTester plain(
        static_cast<QSortFilterProxyModel *>(table.model())->sourceModel());
    const auto cell = [&](int row) {
      return table.model()->index(row, widgets::TransferModel::Length);
    };
    QCOMPARE(table.model()->rowCount(), 5);
    QHeaderView *header = table.horizontalHeader();
    QTest::mouseClick(header->viewport(), Qt::LeftButton, {},
                      {header->sectionViewportPosition(widgets::TransferModel::Length) + 10, 5});
    QCOMPARE(cell(0).data(), 32);
    QCOMPARE(cell(4).data(), 256);

    QTest::mouseClick(table.viewport(), Qt::LeftButton, {}, table.visualRect(cell(2)).center());
    VERIFY_CONTAINS(markedText(driver.source()), "0, 64)");
    driver.enter("Length", "16");
    QCOMPARE(table.currentIndex().row(), 0);
    driver.enter("transferFilter", "shim");
    QCOMPARE(table.model()->rowCount(), 2);
  }

  void editsTheStructure() {
    using Offsets = std::vector<std::int64_t>;
    Driver driver;
    driver.open(std::string(halves));
    const auto sent = [&] { return offsetsOf(*driver.snapshot(), Direction::MM2S); };
    driver.pick("0, 32)");
    showTab(driver.window(), "Transfers");
    driver.click("Split");
    QCOMPARE(sent(), (Offsets{0, 16, 32}));
    VERIFY_VERDICT(driver.snapshot(), Verdict::Completes);
    driver.click("Merge");
    QCOMPARE(sent(), (Offsets{0, 32}));
    driver.keys(Qt::ALT | Qt::Key_Down);
    QCOMPARE(sent(), (Offsets{32, 0}));
    QCOMPARE(driver.workspace().selectedTransfer()->offset->value, 0);
    driver.keys(Qt::CTRL | Qt::Key_D);
    QCOMPARE(sent(), (Offsets{32, 0, 0}));
    driver.click("Delete");
    QCOMPARE(sent(), (Offsets{32, 0}));
    QCOMPARE(driver.steps(), 5);
  }

  void addsMovesAndDeletesAReset() {
    Driver driver;
    driver.open(example("replay"));
    driver.pick("%buf0_1 : memref<256xi32>, 0, 64)");
    driver.keys(Qt::CTRL | Qt::Key_B);
    const int line = lineOf(driver.bytes(), "bd_id_reset");
    QVERIFY(line > 0 && driver.workspace().selectedMarker());
    VERIFY_VERDICT(driver.snapshot(), Verdict::Completes);
    driver.keys(Qt::ALT | Qt::Key_Down);
    QVERIFY(lineOf(driver.bytes(), "bd_id_reset") > line);
    driver.menu({"Edit", "Delete"});
    QCOMPARE(driver.bytes(), example("replay"));
  }

  void tellsAtOnceThatAMovedWaitHangs() {
    Driver driver;
    driver.open(std::string(halves));
    auto &canvas = shown<widgets::TrackCanvas>(*driver.panels().timeline);
    const auto pointOf = [&](const QString &op) {
      const auto &steps = driver.snapshot()->trace.commands;
      const auto step =
          std::ranges::find(steps, lineOf(halves, op.toStdString()),
                            [](const auto &each) { return each.command->location.line; });
      return QPoint(int(canvas.scale().xOf(step->began)) + 1, canvas.rowLayout().topOf(0) + 8);
    };
    QTest::mouseClick(&canvas, Qt::LeftButton, {}, pointOf("metadata = @in") + QPoint(8, 0));
    QCOMPARE(shown<QComboBox>(driver.window(), "Buffer").currentText(), "in");

    drag(canvas, pointOf("dma_wait"), pointOf("metadata = @in"));
    driver.settle();
    VERIFY_CONTAINS(driver.verdict(), "Deadlock");
    QCOMPARE(lineOf(driver.bytes(), "dma_wait"), lineOf(halves, "metadata = @in"));
    VERIFY_CONTAINS(markedText(driver.source()), "dma_wait");
    driver.keys(Qt::ALT | Qt::Key_Down);
    QCOMPARE(driver.bytes(), halves);

    // The context menu edits what is under the pointer.
    const QPoint point = pointOf("metadata = @in") + QPoint(8, 0);
    QContextMenuEvent request(QContextMenuEvent::Mouse, point, canvas.mapToGlobal(point));
    QApplication::sendEvent(&canvas, &request);
    auto &menu = shown<QMenu>(canvas);
    QTest::mouseClick(&menu, Qt::LeftButton, {},
                      menu.actionGeometry(driver.window().commands().split).center());
    driver.settle();
    QCOMPARE(driver.source().toPlainText().count("metadata = @in"), 2);
    clickText(*driver.panels().problems, "Memtile (0,1) S2MM 0");
    VERIFY_CONTAINS(markedText(driver.source()), "0, 64)");
  }

  void inspectsABdThatSeveralWritesMake() {
    Driver driver;
    driver.open(replaced(std::string(halves),
                         "aiex.npu.dma_memcpy_nd(%in[0, 0, 0, 0][1, 1, 1, 256][0, 0, 0, 1]) "
                         "{id = 0 : i64, metadata = @in} : memref<256xi32>",
                         R"(aiex.npu.write32 {address = 118784 : ui32, value = 256 : ui32}
      aiex.npu.write32 {address = 118812 : ui32, value = 33554432 : ui32}
      aiex.npu.address_patch {addr = 118788 : ui32, arg_idx = 0 : i32, arg_plus = 0 : i32}
      aiex.npu.push_queue(0, 0, MM2S : 0) {bd_id = 0 : i32, issue_token = false, repeat_count = 0 : i32})"));
    VERIFY_VERDICT(driver.snapshot(), Verdict::Completes);
    const ChannelId sender{{0, 0}, Direction::MM2S, 0};
    auto &canvas = shown<widgets::TrackCanvas>(*driver.panels().timeline);
    const auto row = std::ranges::find_if(canvas.rows(), [&](const widgets::Track *track) {
      return track->shows({.channel = sender});
    });
    const Cycles moving = driver.snapshot()->trace.find(sender)->runs.front().moving;
    QTest::mouseClick(&canvas, Qt::LeftButton, {},
                      {int(canvas.scale().xOf(moving)) + 3,
                       canvas.rowLayout().topOf(int(row - canvas.rows().begin())) + 5});
    QCOMPARE(shown<QComboBox>(driver.window(), "Buffer").currentText(), "argument 0");
    QCOMPARE(driver.workspace().selectedTransfer()->runs, 1);
    QCOMPARE(driver.source().markedLines().size(), 3U);
    QCOMPARE(shown<widgets::AccessPatternView>(driver.window()).map().elements, 256);
  }

  void mendsTheGuidesDeadlock() {
    Driver driver;
    driver.open(contentsOf("docs/deadlock.mlir"));
    VERIFY_CONTAINS(driver.verdict(), "Deadlock");
    driver.pick("%in[0, 0, 0, 1024]");
    QCOMPARE(shown<QLineEdit>(driver.window(), "Channel").text(), "0");
    driver.pick("dma_wait");
    driver.keys(Qt::ALT | Qt::Key_Down);
    QCOMPARE(driver.verdict(), "Completes");
    QCOMPARE(driver.source().textCursor().positionInBlock(), 0);
    QVERIFY(driver.source().viewport()->rect().contains(driver.source().cursorRect()));
  }

  void buildsATransposeFromNothing() {
    Driver driver;
    driver.menu({"File", "New", "npu1_1col"});
    widgets::ArrayView &array = *driver.panels().array;
    driver.expectDialog([](QWidget &dialog) {
      awaitProposal(dialog);
      retype(shown<QLineEdit>(dialog, "Name"), "rows");
      retype(shown<QLineEdit>(dialog, "Shape"), "4x8");
      press(dialog, "Add");
    });
    drag(array, array.tileRect(shim).center(), array.tileRect(memtile).center());
    driver.settle();
    driver.expectDialog([](QWidget &dialog) {
      awaitProposal(dialog);
      retype(shown<QLineEdit>(dialog, "Buffers"), "1");
      press(dialog, "Add");
    });
    drag(array, array.tileRect(memtile).center(), array.tileRect(shim).center());
    driver.settle();
    VERIFY_VERDICT(driver.snapshot(), Verdict::Completes);

    driver.click("+ Add dimension");
    driver.click("+ Add dimension");
    driver.enter("Size 1", "4");
    driver.enter("Stride 1", "8");
    driver.enter("Size 0", "8");
    VERIFY_VERDICT(driver.snapshot(), Verdict::Completes);
    sim::Memory input(*driver.snapshot()->program.arguments.at(0).size);
    std::ranges::fill(input.known, 1);
    for (int element = 0; element < 32; ++element)
      input.bytes[4 * element] = element;
    const sim::Trace trace =
        document::simulateData(*driver.snapshot(), {{ArgumentIndex{0}, input}});
    const sim::Memory &output = trace.dispatches.back().arguments.at(ArgumentIndex{1});
    for (int element = 0; element < 32; ++element)
      QCOMPARE(output.bytes[4 * element], element % 4 * 8 + element / 4);

    driver.expectFileDialog("transpose.mlir");
    driver.click("Save");
    QCOMPARE(driver.read("transpose.mlir"), driver.bytes());
    driver.expectDialog([](QWidget &dialog) { press(dialog, "Export"); });
    driver.click("Export");
    const Result<document::Source> exported =
        document::readSource(driver.path("transpose.insts.bin").toStdString(),
                             driver.path("transpose.xclbin").toStdString());
    VERIFY_OK(exported);
    QVERIFY(document::diff(*driver.snapshot(), *document::analyse(*exported)).data.result ==
            analysis::DataComparison::Result::Same);
  }

  void editsAFifoAndAKernelsCost() {
    Driver driver;
    driver.open(std::string(kernelDesign));
    driver.pick("objectfifo @out");
    QCOMPARE(shown<QLabel>(driver.window(), "reach").text(), "An edit here changes 2 transfers.");
    driver.enter("Depth", "3");
    QCOMPARE(driver.bytes(), replaced(std::string(kernelDesign), "{%shim}, 2", "{%shim}, 3"));
    driver.enter("Repeats", "2");
    VERIFY_CONTAINS(driver.source().toPlainText(), "repeat_count = 2");
    driver.click("Undo");
    driver.click("Save");

    showTab(driver.window(), "Model");
    driver.enter("Cycles of scale", "100000");
    QVERIFY(driver.snapshot()->report.cycles > Cycles(400'000));
    driver.start();
    driver.click("design.mlir");
    QVERIFY(driver.snapshot()->report.cycles > Cycles(400'000));
    showTab(driver.window(), "Model");
    driver.enter("Dispatches", "3");
    QCOMPARE(driver.snapshot()->trace.dispatches.size(), 3U);
  }

  void editsEachEndOfAFifoAndCountsALoop() {
    Driver driver;
    driver.open(contentsOf("tests/document/designs/tasks.mlir"));
    driver.pick("dma_bd(%a");
    QCOMPARE(shown<QLabel>(driver.window(), "reach").text(), "An edit here changes 3 transfers.");
    driver.pick("objectfifo @in");
    VERIFY_CONTAINS(labelsOf(*driver.panels().inspector), "Shim (0,0) → Memtile (0,1)");
    QCOMPARE(shown<QComboBox>(driver.window(), "End").currentText(), "Consumer memtile (0,1)");
    driver.enter("Channel", "3");
    QVERIFY(driver.state().selection().channel == (ChannelId{memtile, Direction::S2MM, 3}));
    driver.click("+ Add dimension");
    VERIFY_CONTAINS(markedText(driver.source()), "dimensionsFromStream [<size = 32, stride = 1>]");
    driver.select("End", "Producer shim (0,0)");
    driver.enter("Channel", "1");
    QVERIFY(driver.snapshot()->trace.find(ChannelId{shim, Direction::MM2S, 1}));
    QCOMPARE(shown<QComboBox>(driver.window(), "End").currentIndex(), 0);
    VERIFY_VERDICT(driver.snapshot(), Verdict::Completes);
  }

  void takesAKernelsLocksAndScalarsAndRemembersThem() {
    Driver driver;
    driver.open(R"(aie.device(npu1) {
      %shim = aie.tile(0, 0)
      %tile = aie.tile(0, 2)
      %word = aie.buffer(%tile) : memref<1xi32>
      %room = aie.lock(%tile) {init = 1 : i32, sym_name = "room"}
      %done = aie.lock(%tile) {sym_name = "done"}
      func.func private @make(memref<1xi32>)
      aie.core(%tile) {
        func.call @make(%word) : (memref<1xi32>) -> ()
        aie.end
      }
      aie.flow(%tile, DMA : 0, %shim, DMA : 0)
      aie.shim_dma_allocation @out(%shim, S2MM, 0)
      aie.runtime_sequence(%b: memref<8xi32>, %n: i64) {
        aiex.npu.dma_memcpy_nd(%b[0, 0, 0, 0][1, 1, 1, %n][0, 0, 0, 1]) {id = 0 : i64, metadata = @out} : memref<8xi32>
        aiex.npu.dma_wait {symbol = @out}
      }
      aie.mem(%tile) {
        %send = aie.dma(MM2S, 0) [{
          aie.use_lock(%done, AcquireGreaterEqual, 1)
          aie.dma_bd(%word : memref<1xi32>)
          aie.use_lock(%room, Release, 1)
        }]
        aie.end
      }
    })");
    QVERIFY(findProblem(*driver.snapshot(), "scalar-needed"));
    showTab(driver.window(), "Model");
    driver.enter("Scalars", "n=1");
    QCOMPARE(shown(driver.window(), "Scalars").property("tone"), "error");
    driver.enter("Scalars", "1=1");
    QVERIFY(!findProblem(*driver.snapshot(), "scalar-needed"));
    VERIFY_CONTAINS(driver.verdict(), "Undecided");
    driver.enter("Acquires of make", "room");
    VERIFY_CONTAINS(driver.verdict(), "Deadlock");
    driver.enter("Releases of make", "done=1");
    VERIFY_CONTAINS(driver.verdict(), "Completes");
    driver.select("Addresses", "Sequential");

    const document::Options declared = driver.snapshot()->options;
    driver.start();
    driver.click("design.mlir");
    QVERIFY(driver.snapshot()->options == declared);
    showTab(driver.window(), "Model");
    QCOMPARE(shown<QLineEdit>(driver.window(), "Scalars").text(), "1=1");
    QCOMPARE(shown<QComboBox>(driver.window(), "Addresses").currentText(), "Sequential");
    driver.enter("Scalars", "1=2");
    VERIFY_CONTAINS(driver.verdict(), "Deadlock");
  }

  void jumpsToAProblemsMoment() {
    Driver driver;
    driver.open(deadlocked());
    const Problem problem = driver.snapshot()->report.problems.front();
    QVERIFY(problem.moment > Cycles(0));
    driver.pick("0, 64)");
    driver.state().setCursor(Cycles(0));
    clickText(*driver.panels().problems, "design.mlir:");
    QVERIFY(driver.state().cursor() == problem.moment);
    QCOMPARE(driver.source().currentLine(), problem.location.line);
    driver.keys(Qt::SHIFT | Qt::Key_F10);
    QVERIFY(driver.state().cursor() < problem.moment);
  }

  void keepsListingsAndBdWordsInStep() {
    Driver driver;
    driver.open(std::string(halves));
    driver.pick("32, 32)");
    showTab(driver.window(), "BD words");
    const auto &words = shown<QTreeWidget>(driver.window());
    QCOMPARE(words.topLevelItemCount(), 8);
    QCOMPARE(words.topLevelItem(0)->text(1), "0x00000020");

    widgets::CodeView &lowered = listing(driver, "Lowered IR");
    VERIFY_CONTAINS(markedText(lowered), "bd_id");
    clickText(lowered, "dma_wait");
    VERIFY_CONTAINS(markedText(driver.source()), "dma_wait");

    widgets::CodeView &transaction = listing(driver, "Transaction");
    const std::vector<int> ofWait = transaction.markedLines();
    QVERIFY(!ofWait.empty());
    driver.keys(Qt::Key_F11);
    QVERIFY(!transaction.markedLines().empty() && transaction.markedLines() < ofWait);
    clickText(transaction, transaction.document()->findBlockByNumber(ofWait.back() - 1).text());
    QVERIFY(driver.state().cursor() == driver.snapshot()->trace.commands.back().began);
  }

  void undoesRandomEditsToTheOriginalBytes() {
    Driver driver;
    const std::string original = untidy(halves);
    driver.open(original);
    std::mt19937 random(7);
    const auto below = [&](qsizetype bound) { return int(random() % bound); };
    const window::Actions &actions = driver.window().commands();
    const auto pickTransfer = [&] {
      const auto &transfers = driver.workspace().basis()->transfers;
      if (!transfers.empty())
        driver.state().select({.location = transfers[below(std::ssize(transfers))].location});
    };
    // What the text was at each step of the history.
    std::map<int, std::string> history{{0, original}};

    for (int gesture = 0; gesture < 80; ++gesture) {
      const int kind = driver.snapshot()->hasProgram ? below(10) : 7 + below(2);
      pickTransfer();
      if (kind < 3) {
        const QString field = QStringList{"Offset", "Length", "Channel"}[kind];
        if (driver.workspace().selectedTransfer())
          driver.enter(field, QString::number(below(2) * (kind == 2 ? 1 : 16)));
      } else if (kind < 6) {
        actions.structuralEdits()[below(actions.structuralEdits().size())]->trigger();
      } else if (kind == 6) {
        driver.source().goTo({1 + below(driver.source().blockCount()), 1});
        driver.source().setFocus();
        QTest::keyClick(&driver.source(),
                        std::array{Qt::Key_Return, Qt::Key_Space, Qt::Key_Backspace}[below(3)]);
        driver.workspace().session().check();
      } else {
        driver.keys(kind == 9 ? QKeySequence(Qt::CTRL | Qt::Key_Y) : QKeySequence::Undo);
        QCOMPARE(driver.bytes(), history[driver.steps()]);
      }
      driver.settle();
      history[driver.steps()] = driver.bytes();
      QCOMPARE(driver.source().bytes(), driver.bytes());
      QCOMPARE(driver.snapshot()->source.bytes, driver.bytes());
    }
    QVERIFY(driver.steps() > 5);
    while (driver.steps() > 0)
      QTest::keySequence(&driver.window(), QKeySequence::Undo);
    driver.click("Save");
    QCOMPARE(driver.read("design.mlir"), original);
  }
};

QTEST_MAIN(EditingTest)
#include "EditingTest.moc"

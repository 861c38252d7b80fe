#include "engine/analysis/Compare.h"
#include "engine/document/Export.h"
#include "engine/document/remedy/Remedy.h"
#include "engine/passes/plain/ProblemKinds.h"
#include "tests/support/Support.h"

#include <QRegularExpression>
#include <QTest>

using namespace sluice;
using namespace sluice::test;
using document::ExportFormat;
using document::SnapshotPtr;
using ir::Syntax;

namespace {

std::string design(const std::string &name) {
  return contentsOf("tests/peer/designs/" + name + ".mlir");
}

/// slices.mlir with a transfer that one BD holds as it is written.
std::string loopback() {
  return replaced(design("slices"), "[100, 2, 2, 2][64, 20, 6, 2]", "[1, 1, 400, 2][0, 0, 4, 1]");
}

Result<std::string> exported(const std::string &text, Syntax syntax) {
  return exportBytes(*checkText(text, {.syntax = syntax}), ExportFormat::Mlir);
}

qsizetype countOf(const std::string &text, const char *pattern) {
  return QString::fromStdString(text).count(QRegularExpression(pattern));
}

} // namespace

/// What PeerTest showed mlir-aie to need of plain IR, checked without mlir-aie.
class PlainTest : public QObject {
  Q_OBJECT

  std::string m_plain;

  /// Sets m_plain, which has to do what the design does.
  void exportAndCompare(const std::string &text, const document::Options &options) {
    m_plain.clear();
    const SnapshotPtr original = checkText(text, options);
    VERIFY_VERDICT(original, Verdict::Completes);
    const Result<std::string> plain = exportBytes(*original, ExportFormat::Mlir);
    VERIFY_OK(plain);
    const SnapshotPtr again = checkText(*plain, options);
    VERIFY_VERDICT(again, Verdict::Completes);
    const auto data = analysis::compareData(original->program, again->program, {.dispatches = 2});
    QVERIFY2(data.result == analysis::DataComparison::Result::Same, data.detail.c_str());
    m_plain = *plain;
  }

  [[nodiscard]] qsizetype count(const char *pattern) const { return countOf(m_plain, pattern); }

private slots:
  void pinsEveryBuffer() {
    exportAndCompare(design("window"), {.syntax = Syntax::March2026});
    QCOMPARE(count("aie.tile.0, 2. .allocation_scheme = \"basic-sequential\""), 1);
    QCOMPARE(count("allocation_scheme"), 1);
    QCOMPARE(count("aie.buffer.*address = .*fifo_positions"), 1);
    QCOMPARE(count("aie.buffer.*address = "), count("aie.buffer"));

    exportAndCompare(design("chains"), {.syntax = Syntax::August2026});
    QCOMPARE(count("address = 4100 : i32, aligned = false"), 1);
    QCOMPARE(count("aligned = false"), 1);
  }

  void picksABufferWithAMemorySpaceWithoutBranches() {
    const std::string text =
        QString::fromStdString(design("window")).replace("<1xi32>", "<1xi32, 2>").toStdString();
    for (const Syntax syntax : {Syntax::March2026, Syntax::August2026}) {
      exportAndCompare(text, {.syntax = syntax});
      QCOMPARE(count("index_switch"), 0);
      QCOMPARE(count("arith.select.*memref<1xi32, 2>"), 2 + 2 + 1);
    }
  }

  void givesEveryLockAValue() {
    exportAndCompare(replaced(design("chains"), " {init = 0 : i32}", ""), {});
    QCOMPARE(count("aie.lock.*init = "), 4);
  }

  void refusesCoreVariablesThatHaveNoRoom() {
    const std::string full = replaced(
        design("window"),
        "%core =", "%rest = aie.buffer(%tile) {address = 1156 : i32} : memref<16095xi32>\n%core =");
    VERIFY_OK(exported(full, Syntax::August2026));
    const Result<std::string> plain = exported(full, Syntax::March2026);
    QVERIFY(!plain && plain.error().kind == problem::notExpressible);
  }

  void writesChainsAsMlirAieTakesThem() {
    exportAndCompare(design("chains"), {.syntax = Syntax::March2026});
    QCOMPARE(count("aie.use_lock"), 2 * count("aie.dma_bd"));
    QCOMPARE(count("AcquireGreaterEqual, 0"), 0);
    QCOMPARE(count("aie.mem\\("), 1);
    QCOMPARE(count("aie.next_bd"), count("aie.dma_bd"));
    QCOMPARE(count("stride = 0|size = 600|%unaligned.*size = 300"), 0);
  }

  void drivesABdWithLocksOfTwoTiles() {
    exportAndCompare(design("neighbours"), {});
    QCOMPARE(count("aie.dma_bd"), 0);
    QCOMPARE(count("^// The sequence drives chains"), 1);
  }

  void drivesAChainByTokensWhateverTheDesignPrefers() {
    const auto remedy = document::fitDesign(*checkExample("replay"), {.wait = fit::WaitKind::Poll});
    VERIFY_OK(remedy);
    exportAndCompare(remedy->result->source.bytes, {.syntax = Syntax::March2026});
    QCOMPARE(count("aie.packet_source<.*TileControl"), 1);
  }

  void keepsAPadValue() {
    exportAndCompare(design("padding"), {.syntax = Syntax::August2026});
    QCOMPARE(count("dma_start.*pad_value = 7"), 1);
    QCOMPARE(count("write32"), 0);
    exportAndCompare(design("padding"), {.syntax = Syntax::March2026});
    QCOMPARE(count("pad_value"), 0);
    exportAndCompare(replaced(design("padding"), "^read, ^end)", "^read, ^end) {sluice.finite}"),
                     {.syntax = Syntax::August2026});
    QCOMPARE(count("pad_value"), 0);
  }

  void givesAPacketFlowOneSourceBeforeAugust() {
    const std::string text = replaced(
        design("padding"), "aie.memtile_dma",
        "aie.packet_flow(1) { aie.packet_source<%mem, DMA : 1> aie.packet_source<%mem, DMA : 2> "
        "aie.packet_dest<%shim, DMA : 1> }\n aie.memtile_dma");
    exportAndCompare(text, {.syntax = Syntax::March2026});
    QCOMPARE(count("aie.packet_flow\\(1\\)"), 2);
  }

  void asksForAScalarThatTheCommandsDependOn() {
    const std::string text = replaced(
        replaced(loopback(), "memref<6400xi32>) {",
                 "memref<6400xi32>, %n: i64) {\n"
                 "%zero = arith.constant 0 : i32\n aiex.npu.write32(%zero, %zero) : i32, i32"),
        "[1, 1, 1, 800]", "[1, 1, 1, %n]");
    VERIFY_OK(exported(text, Syntax::August2026));
    for (const auto &result :
         {exported(text, Syntax::March2026), exportBytes(*checkText(text), ExportFormat::Txn)})
      QVERIFY(!result && result.error().message.ends_with("--arg 2=VALUE"));
  }

  static void refusesAnotherSequenceThatIsTooNew_data() {
    QTest::addColumn<QString>("body");
    QTest::addColumn<bool>("isTooNew");
    QTest::newRow("constants") << "aiex.npu.write32(%zero, %zero) : i32, i32" << false;
    QTest::newRow("scalar") << "aiex.npu.write32(%zero, %n) : i32, i32" << true;
    QTest::newRow("loop") << "scf.for %i = %zero to %one step %one : i32 {}" << true;
    QTest::newRow("reset") << "aiex.dma_channel_reset(%mem, MM2S, 0)" << true;
  }

  void refusesAnotherSequenceThatIsTooNew() {
    QFETCH(const QString, body);
    QFETCH(const bool, isTooNew);
    const std::string text = replaced(
        loopback(), "{symbol = @out}\n",
        "{symbol = @out}\n }\n %mem = aie.tile(0, 1)\n aie.runtime_sequence @other(%n: i32) {\n"
        "%zero = arith.constant 0 : i32\n %one = arith.constant 1 : i32\n" +
            body.toStdString());
    VERIFY_OK(exported(text, Syntax::August2026));
    const Result<std::string> plain = exported(text, Syntax::March2026);
    QCOMPARE(!plain, isTooNew);
    if (isTooNew)
      QCOMPARE(plain.error().location.line, lineOf(text, "@other"));
    else
      QCOMPARE(countOf(*plain, "@other"), 1);
  }

  void givesARoutedDesignItsFlowsBack() {
    const std::string driven = design("routed");
    for (const std::string &text : {driven, replaced(driven, "{sluice.finite}", "")}) {
      exportAndCompare(text, {});
      QCOMPARE(count("aie.switchbox|aie.shim_mux|aie.wire"), 0);
      QCOMPARE(count("aie.flow"), 1);
      QCOMPARE(count("aie.packet_flow\\([23]\\)"), 2);
      QCOMPARE(count("aie.packet_flow"), text == driven ? 3 : 2);
    }
  }

  void refusesToRouteAnewUnderAChangeOfSwitches() {
    const std::string text = replaced(
        replaced(design("routed"), "{sluice.finite}", ""), "aiex.npu.dma_wait {symbol = @out}",
        "aiex.npu.dma_wait {symbol = @out}\n"
        "aiex.npu.write32 {address = 0x1B0004 : ui32, value = 0 : ui32}");
    const Result<std::string> plain = exported(text, Syntax::March2026);
    QVERIFY(!plain && plain.error().kind == problem::notExpressible);
    QCOMPARE(plain.error().location.line, lineOf(text, "write32"));
  }

  void setsTheMultiplexerOfAShimThatSendsToItself() {
    exportAndCompare(loopback(), {});
    QCOMPARE(count("aie.connect<North : 2, DMA : 0>"), 1);
    QCOMPARE(count("aie.flow.*DMA : 0.*South : 2"), 1);
  }

  static void keepsOnlyASequenceThatMlirAieLowersAlike_data() {
    QTest::addColumn<QString>("from");
    QTest::addColumn<QString>("to");
    QTest::addColumn<bool>("isKept");
    const char *const output = "[1, 1, 400, 2][0, 0, 4, 1]";
    const char *const wait = "aiex.npu.dma_wait {symbol = @out}";
    QTest::newRow("plain") << output << output << true;
    QTest::newRow("sliced") << output << "[100, 2, 2, 2][64, 20, 6, 2]" << false;
    QTest::newRow("repeated") << "[1, 1, 1, 800][0, 0, 0, 1]" << "[100, 1, 1, 8][0, 0, 0, 1]"
                              << false;
    QTest::newRow("unused stride") << output << "[1, 1, 400, 2][0, 2000000, 4, 1]" << false;
    QTest::newRow("scalar") << "memref<6400xi32>) {"
                            << "memref<6400xi32>, %n: i32) {\n %m = arith.addi %n, %n : i32"
                            << false;
    QTest::newRow("empty BD") << wait
                              << QString("%t = aiex.dma_configure_task_for @in { aie.dma_bd(%in : "
                                         "memref<800xi32>, 0, 0) {bd_id = 5 : i32}\n aie.end }\n") +
                                     wait
                              << false;
    QTest::newRow("pooled ID") << wait << QString("%id = aiex.dma_bd_pool_pop(0, 0) : i32\n") + wait
                               << false;
  }

  void keepsOnlyASequenceThatMlirAieLowersAlike() {
    QFETCH(const QString, from);
    QFETCH(const QString, to);
    QFETCH(const bool, isKept);
    document::Options options{.syntax = Syntax::August2026};
    if (to.contains("%n"))
      options.scalars[ArgumentIndex{2}] = 1;
    exportAndCompare(replaced(loopback(), from.toStdString(), to.toStdString()), options);
    QCOMPARE(count("dma_memcpy_nd"), isKept ? 2 : 0);
    QCOMPARE(count("npu.blockwrite") > 0, !isKept);
  }

  void declaresAKernelOnce() {
    const std::string declaration = "func.func private @kernel()\n";
    exportAndCompare(replaced(replaced(design("window"), "module {", "module {\n" + declaration),
                              "%core =", declaration + "%core ="),
                     {});
    QCOMPARE(count("@kernel"), 1);
  }

  void saysThatLinalgHasToBeLowered() {
    const char *const store = "memref.store %difference, %result[%c0] : memref<1xi32>";
    const auto plain =
        exported(replaced(design("window"), store,
                          "linalg.fill ins(%difference : i32) outs(%result : memref<1xi32>)"),
                 Syntax::August2026);
    VERIFY_OK(plain);
    QCOMPARE(countOf(*plain, "^// .*--convert-linalg-to-loops"), 1);
  }

  void losesNoControlPacket() {
    const std::string text =
        replaced(design("slices"), "aiex.npu.dma_wait",
                 "aiex.control_packet {address = 0 : ui32, data = array<i32: 1>, opcode = 0 : i32, "
                 "stream_id = 0 : i32}\n aiex.npu.dma_wait");
    const Result<std::string> plain = exported(text, Syntax::August2026);
    QVERIFY(!plain && plain.error().kind == problem::notExpressible);
    QCOMPARE(plain.error().location.line, lineOf(text, "control_packet"));
  }

  void leavesOutAnotherDeviceThatNeedsRemedies() {
    exportAndCompare(replaced(loopback(), "module {",
                              "module {\n"
                              "aie.device(npu1) @plain { %t = aie.tile(0, 0) }\n"
                              "aie.device(npu1) @mended { %t = aie.tile(0, 0) {sluice.mend} }"),
                     {});
    QCOMPARE(count("@plain"), 1);
    QCOMPARE(count("@mended"), 0);
  }

  void givesACompilerADesignWithPollsWithoutItsSequence() {
    const auto remedy = document::fitDesign(
        *checkExample("matmul"), {.strategy = fit::Strategy::Finite, .wait = fit::WaitKind::Poll});
    VERIFY_OK(remedy);
    QVERIFY(!exportBytes(*remedy->result, ExportFormat::Mlir));
    const auto plain = exportBytes(*remedy->result, ExportFormat::Mlir, {.emptySequence = true});
    VERIFY_OK(plain);
    QCOMPARE(countOf(*plain, "aiex.npu"), 0);
    QCOMPARE(checkText(*plain)->program.arguments.size(), remedy->result->program.arguments.size());
  }
};

QTEST_APPLESS_MAIN(PlainTest)
#include "PlainTest.moc"

#include "engine/binary/Export.h"
#include "engine/document/HostBuffers.h"
#include "engine/document/remedy/Remedy.h"
#include "engine/passes/amdaie/AccessPattern.h"
#include "tests/support/Support.h"

#include <llvm/ADT/StringExtras.h>

#include <QTest>

#include <random>

using namespace sluice;
using amdaie::AccessPattern;
using test::replaced;

namespace {

std::string example() { return test::contentsOf("resources/examples/iree_replay.mlir"); }

/// The example with every piece sent once, which fits.
std::string fitting() {
  return replaced(replaced(example(),
                           "[0, 0, 0] [4, 4, 256] [0, 0, 1], [0, 0, 0] [4, 4, 256] [256, 0, 1]",
                           "[0, 0] [4, 256] [0, 1], [0] [1024] [1]"),
                  "%c16 = arith.constant 16", "%c16 = arith.constant 4");
}

template <typename Word>
sim::Memory memoryOf(const std::vector<Word> &words) {
  return sim::Memory(
      {reinterpret_cast<const std::uint8_t *>(words.data()), sizeof(Word) * words.size()});
}

/// Whether each block's sum is that of its pieces, each taken `repeats` times.
bool sumsPieces(const document::Snapshot &snapshot, std::uint32_t repeats) {
  std::vector<std::uint32_t> input(4096);
  std::ranges::generate(input, std::mt19937(1));
  std::vector<std::uint32_t> sums(1024);
  for (std::size_t index = 0; index < input.size(); ++index)
    sums[(index / 1024 * 256) + (index % 256)] += repeats * input[index];
  const sim::Trace trace = document::simulateData(snapshot, {{ArgumentIndex{0}, memoryOf(input)}});
  return trace.outcome == sim::Outcome::Finished &&
         trace.dispatches.at(0).arguments.at(ArgumentIndex{1}) == memoryOf(sums);
}

void appendAddresses(const AccessPattern &pattern, std::vector<std::int64_t> &addresses) {
  for (std::int64_t element = 0; element < pattern.length(); ++element) {
    std::int64_t address = pattern.offset();
    std::int64_t rest = element;
    for (std::size_t dimension = pattern.sizes().size(); dimension-- > 0;) {
      address += rest % pattern.sizes()[dimension] * pattern.strides()[dimension];
      rest /= pattern.sizes()[dimension];
    }
    addresses.push_back(address);
  }
}

} // namespace

class AmdaieTest : public QObject {
  Q_OBJECT

private slots:
  void exampleNeeds34Of24() {
    const auto snapshot = test::checkText(example());
    VERIFY_VERDICT(snapshot, Verdict::DoesNotFit);
    const Problem *exhausted = test::findProblem(*snapshot, "bd-exhausted");
    QVERIFY(exhausted != nullptr);
    QVERIFY2(QRegularExpression("\\b34\\b.*\\b24\\b").match(exhausted->message.c_str()).hasMatch(),
             exhausted->message.c_str());
    QCOMPARE(exhausted->location.line, test::lineOf(example(), "circular_dma_cpy_nd %feed"));
    QCOMPARE(document::nameOf({{0, 1}, Direction::MM2S, 0}, snapshot->program), "feed");
    QVERIFY(sumsPieces(*snapshot, 4));
  }

  void everyRemedyKeepsTheFileAndItsSums() {
    const auto snapshot = test::checkText(example());
    for (const fit::Strategy strategy :
         {fit::Strategy::Auto, fit::Strategy::Finite, fit::Strategy::Reset}) {
      const auto remedy = document::fitDesign(*snapshot, {.strategy = strategy});
      VERIFY_OK(remedy);
      VERIFY_VERDICT(remedy->result, Verdict::Completes);
      QVERIFY(remedy->lowered ||
              remedy->result->text().find("amdaie.workgroup") != std::string::npos);
      QVERIFY(sumsPieces(*remedy->result, 4));
    }
  }

  void iterationsMoveWhatThePatternDoes() {
    std::mt19937 random(3);
    for (int round = 0; round < 2000; ++round) {
      const std::size_t rank = 1 + (random() % 5);
      std::vector<std::int64_t> numbers(3 * rank);
      for (std::size_t dimension = 0; dimension < rank; ++dimension) {
        numbers[dimension] = static_cast<std::int64_t>(random() % 3);
        numbers[rank + dimension] = static_cast<std::int64_t>(1 + (random() % 4));
        numbers[(2 * rank) + dimension] = std::array{0, 0, 1, 2, 4, 8}[random() % 6];
      }
      AccessPattern pattern = AccessPattern::from(numbers).value();
      std::vector<std::int64_t> expected;
      appendAddresses(pattern, expected);

      pattern.fold(TileKind::Memtile);
      std::vector<std::int64_t> actual;
      for (std::int64_t iteration = 0; iteration < pattern.numIters(); ++iteration) {
        QVERIFY(!llvm::is_contained(pattern.iteration(iteration).strides(), 0));
        appendAddresses(pattern.iteration(iteration), actual);
      }
      QCOMPARE(actual, expected);
    }
  }

  void opensTheSameDesign_data() {
    QTest::addColumn<QString>("text");
    QTest::addColumn<QString>("device");
    const auto row = [](const char *name, const std::string &text, const char *device = "") {
      QTest::newRow(name) << QString::fromStdString(text) << device;
    };
    const std::string module = "module attributes {hal.executable.target = #target} {";
    row("as it is", fitting());
    row("for Strix", replaced(fitting(), "npu1_4col", "npu4"));
    row("without a target", replaced(fitting(), module, "module {"), "npu2");
    row("in an executable", replaced(fitting(), module, R"(
      hal.executable private @dispatch {
        hal.executable.variant public @pdi target(<"amd-aie", "amdaie-pdi-fb", {target_device = "npu1_4col"}>) {
          hal.executable.export public @replay ordinal(0) layout(#layout) {
          ^bb0(%device: !hal.device):
            %x, %y, %z = flow.dispatch.workgroup_count_from_slice
            hal.return %x, %y, %z : index, index, index
          }
          builtin.module {)") + "}\n}\n");
    row("with an inline layout",
        replaced(fitting(), "layout(#layout) binding(0)",
                 R"(layout(<bindings = [#hal.pipeline.binding<storage_buffer, "ReadOnly|Indirect">],
                    flags = Indirect>) set(0) binding(0))"));
    row("with a loop in its control code",
        replaced(replaced(fitting(),
                          "%sent = amdaie.npu.dma_cpy_nd async_source %load([] [] [], %source[0] "
                          "[4096] [1] bd_id = %bd0) : source_type = !host_in",
                          ""),
                 "amdaie.npu.dma_wait(%sent : !amdaie.async_source_token)", R"(
        scf.forall (%row, %column) in (2, 2) {
          %start = affine.apply affine_map<(r, c) -> (r * 2048 + c * 1024)>(%row, %column)
          %number = affine.apply affine_map<(c) -> (c mod 2 + 2)>(%column)
          %bd = amdaie.bd_id(%shim, %number)
          %sent = amdaie.npu.half_dma_cpy_nd async %load(%source[%start] [1024] [1] bd_id = %bd channel = %shim_tx) : !host_in
          amdaie.npu.dma_wait(%sent : !amdaie.async_token)
        })"));
    row("with two transfers",
        replaced(fitting(),
                 "%sent = amdaie.npu.dma_cpy_nd async_source %load([] [] [], %source[0] [4096] [1]",
                 R"(%bd2 = amdaie.bd_id(%shim, %c2)
        amdaie.npu.half_dma_cpy_nd %load(%source[0] [1024] [1] bd_id = %bd2 channel = %shim_tx) : !host_in
        %sent = amdaie.npu.dma_cpy_nd async_source %load([] [] [], %source[1, 0] [3, 1024] [1024, 1])"));
    row("with a packet flow",
        replaced(fitting(), "{%compute_rx}) {is_packet_flow = false}",
                 "{%compute_rx}) {is_packet_flow = true, packet_id = 3 : ui8}"));
    row("with one lock declared twice",
        replaced(
            fitting(), "%piece_free = amdaie.lock(%compute(0), 2)",
            "%early = amdaie.lock(%compute(0), 0)\n%piece_free = amdaie.lock(%compute(0), 2)"));
    const std::string ring = "%2 = amdaie.npu.circular_dma_cpy_nd %store([] [] [], [0] [256] [1])";
    const std::string chain = R"( {
          amdaie.use_lock(%sum_full, AcquireGreaterOrEqual(1))
          amdaie.dma_bd(%sum0 : memref<256xi32, 2>)
          amdaie.use_lock(%sum_free, Release(1))
          amdaie.end
        })";
    row("with a start from before July 2025",
        replaced(fitting(), ring, "amdaie.dma_start(%compute, MM2S, 0, repeat_count = 4)" + chain));
    row("with a start outside the control code",
        replaced(replaced(fitting(), ring, ""), "amdaie.controlcode",
                 "amdaie.dma_start(%compute_tx)" + chain +
                     " {repeat_count = 4 : i8}\namdaie.controlcode"));
    row("with a finite copy",
        replaced(fitting(), "%2 = amdaie.npu.circular_dma_cpy_nd %store([] [] [], [0] [256] [1])",
                 "amdaie.npu.half_dma_cpy_nd %store(%sums[0, 0] [4, 256] [0, 1] channel = "
                 "%compute_tx) : !object"));
  }

  void opensTheSameDesign() {
    QFETCH(const QString, text);
    QFETCH(const QString, device);
    const auto snapshot = test::checkText(text.toStdString(), {.device = device.toStdString()});
    QVERIFY2(snapshot->hasProgram && snapshot->report.verdict >= Verdict::Hazard,
             test::summaryOf(*snapshot));
    QVERIFY(sumsPieces(*snapshot, 1));
  }

  void runsItsInstructions() {
    const auto original = test::checkText(fitting());
    const binary::Blob txn = binary::exportSequence(original->program).value();
    std::string dump = fitting();
    for (const char *command :
         {"%sent = ", "%received = ", "amdaie.npu.dma_wait", "amdaie.npu.dma_wait"})
      dump = replaced(dump, std::string("  ") + command, "// ");
    dump = replaced(dump, "}\n    return",
                    "} {npu_instructions = dense_resource<words> : tensor<" +
                        std::to_string(txn.size() / 4) + "xui32>}\n    return");
    const auto elided = test::checkText(dump);
    VERIFY_VERDICT(elided, Verdict::Undecided);
    QVERIFY(test::findProblem(*elided, "not-modelled") != nullptr);

    const auto whole =
        test::checkText(dump + "{-# dialect_resources: {builtin: {words: \"0x04000000" +
                        llvm::toHex(txn) + "\"}} #-}\n");
    VERIFY_VERDICT(whole, Verdict::Completes);
    QCOMPARE(binary::exportSequence(whole->program).value(), txn);
  }

  void namesTheFault_data() {
    QTest::addColumn<QString>("from");
    QTest::addColumn<QString>("to");
    QTest::addColumn<QString>("code");
    QTest::addColumn<QString>("message");
    QTest::newRow("no flow") << ", flow = %feed_flow" << "" << "early-stage"
                             << "connection-to-flow";
    QTest::newRow("no channel") << "%pieces {%compute_rx}" << "%pieces" << "early-stage"
                                << "assign-channels";
    QTest::newRow("no BD ID") << "[1] bd_id = %bd0" << "[1]" << "early-stage"
                              << "assign-npu-dma-bd-ids";
    QTest::newRow("no packet ID") << "is_packet_flow = false" << "is_packet_flow = true"
                                  << "early-stage" << "assign-packet-ids";
    QTest::newRow("not a tile") << "amdaie.buffer(%memtile)" << "amdaie.buffer(%c0)"
                                << "broken-rule"
                                << "amdaie.tile";
    QTest::newRow("another tile's locks") << "{%piece_free}," << "{%block_free}," << "broken-rule"
                                          << "producer lock";
    QTest::newRow("an inner repeat") << "[4, 4, 256] [0, 0, 1]," << "[2, 16, 128] [128, 0, 1],"
                                     << "broken-rule" << "outermost";
    QTest::newRow("a million BDs") << "[4, 4, 256] [256, 0, 1]" << "[4, 999999, 256] [256, 0, 1]"
                                   << "input-too-large" << "BDs";
    QTest::newRow("an overflow") << "[0] [4096] [1]" << "[0, 0] [4611686018427387904, 8] [8, 1]"
                                 << "broken-rule" << "more than any memory";
    QTest::newRow("an endless loop")
        << "%bd0 = amdaie.bd_id"
        << "scf.for %i = %c0 to %forever step %c1 {\n}\n%bd0 = amdaie.bd_id"
        << "input-too-large" << "unrolls";
    QTest::newRow("Versal") << "npu1_4col" << "xcvc1902" << "unsupported-device" << "xcvc1902";
  }

  void namesTheFault() {
    QFETCH(const QString, from);
    QFETCH(const QString, to);
    QFETCH(const QString, code);
    QFETCH(const QString, message);
    const auto snapshot =
        test::checkText(replaced(example(), from.toStdString(), to.toStdString()));
    const Problem *problem = test::findProblem(*snapshot, code.toStdString());
    QVERIFY2(problem != nullptr && QString::fromStdString(problem->message).contains(message) &&
                 problem->location.line > 1,
             test::summaryOf(*snapshot));
  }
};

QTEST_APPLESS_MAIN(AmdaieTest)
#include "AmdaieTest.moc"

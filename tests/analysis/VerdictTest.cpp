// Each row breaks a design that completes, and names the problem that must come first.

#include "engine/analysis/Compare.h"
#include "engine/target/Text.h"
#include "tests/support/Support.h"

#include <QDir>
#include <QTest>

using namespace sluice;

namespace {

using Changes = std::vector<std::pair<std::string, std::string>>;

std::string design(std::string_view name, const Changes &changes = {}) {
  std::string ir = test::contentsOf(text("tests/analysis/designs/{0}.mlir", name));
  for (const auto &[from, to] : changes)
    ir = test::replaced(ir, from, to);
  return ir;
}

struct Case {
  const char *name;
  const char *base;
  Changes changes;
  Verdict verdict;
  std::string_view code;
  /// Text on the line that the problem points at.
  std::string_view place;
};

std::string transfer(char argument, int offset, int words, int id) {
  return text("aiex.npu.dma_memcpy_nd(%{0}[0, 0, 0, {1}][1, 1, 1, {2}][0, 0, 0, 1]) {{id = {3} : "
              "i64, metadata = @{4}} : memref<128xi32>",
              argument, offset, words, id, argument == 'a' ? "in" : "out");
}

std::string write32(std::uint32_t address, std::uint32_t value) {
  return text("aiex.npu.write32 {{address = {0} : ui32, value = {1} : ui32} // raw\n", address,
              value);
}

std::string maskWrite32(std::uint32_t address, std::uint32_t value, std::uint32_t mask) {
  return text("aiex.npu.maskwrite32 {{address = {0} : ui32, value = {1} : ui32, mask = {2} : ui32} "
              "// raw\n",
              address, value, mask);
}

constexpr const char *firstWait = "aiex.npu.dma_wait {symbol = @out} // first wait";
constexpr const char *secondWait = "aiex.npu.dma_wait {symbol = @out} // second wait";
constexpr const char *startKeep = "aiex.dma_start_task(%keep)";
constexpr const char *startSend = "aiex.dma_start_task(%send)";
/// Words of BDs 2 and 3 of memtile (0,1), and two control registers.
constexpr std::uint32_t keepBd = 0x1A0040;
constexpr std::uint32_t sendBd = 0x1A0060;
constexpr std::uint32_t keepControl = 0x1A0620;
constexpr std::uint32_t shimReaderControl = 0x1D210;

// NOLINTBEGIN(readability-function-size): these are tables.
std::vector<Case> hangs() {
  using enum Verdict;
  return {
      {"a wait too many",
       "pipeline",
       {{secondWait, std::string(secondWait) + "\naiex.npu.dma_wait {symbol = @out} // third"}},
       Deadlock,
       "wait-without-token",
       "// third"},
      {"a wait on an input without a token",
       "pipeline",
       {{firstWait, "aiex.npu.dma_wait {symbol = @in}"}},
       Deadlock,
       "wait-without-token",
       "symbol = @in"},
      {"a wait on a ring",
       "pipeline",
       {{firstWait, "aiex.npu.sync {column = 0 : i32, row = 1 : i32, direction = 0 : i32, channel "
                    "= 0 : i32, column_num = 1 : i32, row_num = 1 : i32}"}},
       Deadlock,
       "wait-on-endless-chain",
       "npu.sync"},
      {"a wait before the feed",
       "pipeline",
       {{transfer('b', 0, 64, 1), transfer('b', 0, 96, 1)}},
       Deadlock,
       "wait-too-early",
       "// first wait"},
      {"an input that is not a whole number of buffers",
       "pipeline",
       {{transfer('a', 64, 64, 0), transfer('a', 64, 60, 0)}},
       Deadlock,
       "words-missing",
       "[1, 1, 1, 60]"},
      {"a size taken as a repeat",
       "pipeline",
       {{"%b[0, 0, 0, 64][1, 1, 1, 64]", "%b[0, 0, 0, 64][4, 1, 1, 64]"}},
       Deadlock,
       "words-missing",
       "%a[0, 0, 0, 64]"},
      {"a missing flow",
       "pipeline",
       {{"aie.flow(%core, DMA : 0, %shim, DMA : 0)", ""}},
       Deadlock,
       "not-connected",
       "%b[0, 0, 0, 0]"},
      {"a lock that starts empty",
       "pipeline",
       {{"(%core, 2) {init = 1", "(%core, 2) {init = 0"}},
       Deadlock,
       "wait-cycle",
       "%dst_free, Acquire"},
      {"a release that is missing",
       "pipeline",
       {{"aie.use_lock(%dst_full, Release, 1)", ""}},
       Deadlock,
       "lock-never-released",
       "aie.dma_bd(%dst"},
      {"a core that ends early",
       "pipeline",
       {{"9223372036854775807", "3"}},
       Deadlock,
       "lock-never-released",
       "aie.dma_bd(%dst"},
      {"a parameter that is too small",
       "barrier",
       {{"(@trips, 0, 4)", "(@trips, 0, 3)"}},
       Deadlock,
       "lock-never-released",
       "aie.dma_bd(%dst"},
      {"a barrier that is set late",
       "barrier",
       {{"aiex.set_lock(%go, 1)", ""},
        {"{symbol = @out}", "{symbol = @out}\naiex.set_lock(%go, 1)"}},
       Deadlock,
       "wait-too-early",
       "dma_wait"},
      {"a token route under another ID",
       "tasks",
       {{"packet_flow(26)", "packet_flow(25)"},
        {"aie.tile(0, 1)",
         "aie.tile(0, 1) {controller_id = #aie.packet_info<pkt_type = 0, pkt_id = 26>}"}},
       Deadlock,
       "token-unrouted",
       "dma_await_task"},
      {"a token whose header is dropped",
       "tasks",
       {{startKeep, maskWrite32(0x3F008, 0x80, 0x80) + startKeep}},
       Deadlock,
       "token-unrouted",
       "dma_await_task"},
      {"a controller ID that is wiped",
       "tasks",
       {{startKeep, write32(keepControl, 0) + write32(keepControl + 4, 0x80000002)}},
       Deadlock,
       "token-unrouted",
       "dma_await_task"},
      {"a BD of the other bank",
       "tasks",
       {{startSend, write32(0x1A0654, 24)}},
       Deadlock,
       "wrong-bank",
       "// raw"},
      {"a BD that was never written",
       "tasks",
       {{startSend, write32(0x1A0654, 9)}},
       Deadlock,
       "invalid-bd",
       "// raw"},
      {"channel 4 using a neighbour",
       "tasks",
       {{startSend, maskWrite32(sendBd + 4, 0x40000, 0x7FFFF) + startSend}},
       Deadlock,
       "unreachable",
       "// raw"},
      {"a packet of no words",
       "tasks",
       {{startSend, write32(sendBd, 0x80000000) + startSend}},
       Deadlock,
       "empty-packet",
       "// raw"},
      {"a reset without a new push",
       "pipeline",
       {{firstWait, std::string(firstWait) + "\naiex.dma_channel_reset(%mem, MM2S, 0)"}},
       Deadlock,
       "channel-halted",
       "dma_channel_reset"},
      {"a broadcast receiver started late",
       "broadcast",
       {{"// both started", "aiex.npu.dma_wait {symbol = @left} // early"},
        {"aiex.npu.dma_wait {symbol = @left} // left wait", ""}},
       Deadlock,
       "wait-too-early",
       "// early"},
      {"a broadcast receiver that takes too little",
       "broadcast",
       {{"%c[0, 0, 0, 0][1, 1, 1, %words]", "%c[0, 0, 0, 0][1, 1, 1, 64]"}},
       Deadlock,
       "words-not-taken",
       "%c[0"},
      {"a ring of empty BDs",
       "broadcast",
       {{"aie.runtime_sequence",
         "%m = aie.tile(0, 1)\n%e = aie.buffer(%m) : memref<4xi32>\naie.flow(%shim0, DMA : 0, %m, "
         "DMA : 0)\naie.memtile_dma(%m) {\naie.dma_start(S2MM, 0, ^bd, ^end)\n^bd:\naie.dma_bd(%e "
         ": memref<4xi32>, 0, 0)\naie.next_bd ^bd\n^end:\naie.end\n}\naie.runtime_sequence"}},
       Deadlock,
       "channel-halted",
       "aie.dma_bd"},
      {"a packet with no rule",
       "packets",
       {{"aie.rule(31, 2,", "aie.rule(31, 3,"}},
       Deadlock,
       "packet-unrouted",
       "pkt_id = 2"},
  };
}

std::vector<Case> hazards() {
  using enum Verdict;
  std::string fivePushes;
  for (int part = 0; part < 5; ++part)
    fivePushes += transfer('a', part * 8, part == 4 ? 32 : 8, part + 3) + "\n";
  const Changes sharedLocks{{"(%mem, 0) {init = 1", "(%mem, 0) {init = 2"},
                            {"%high_free, Acquire", "%low_free, Acquire"},
                            {"%high_full, Release", "%low_full, Release"},
                            {"%high_full, Acquire", "%low_full, Acquire"},
                            {"%high_free, Release", "%low_free, Release"}};
  return {
      {"a live BD rewritten",
       "pipeline",
       {{firstWait, ""}, {secondWait, std::string(secondWait) + "\n" + secondWait}},
       Hazard,
       "live-bd-rewritten",
       "%a[0, 0, 0, 64]"},
      {"a static BD rewritten",
       "pipeline",
       {{secondWait, std::string(secondWait) + "\n" + write32(0x1A0000, 32)}},
       Hazard,
       "bd-id-clash",
       "// raw"},
      {"five pushes",
       "pipeline",
       {{transfer('a', 0, 64, 0), fivePushes}},
       Hazard,
       "queue-overflow",
       "id = 7"},
      {"one wait for two tokens",
       "pipeline",
       {{firstWait, ""}, {transfer('a', 64, 64, 0), transfer('a', 64, 64, 3)}},
       Hazard,
       "stale-token",
       "%b[0, 0, 0, 64]"},
      {"no wait for the output",
       "pipeline",
       {{secondWait, ""}},
       Hazard,
       "output-not-awaited",
       "%b[0, 0, 0, 64]"},
      {"a lock that starts too high",
       "pipeline",
       {{"(%mem, 0) {init = 2", "(%mem, 0) {init = 3"},
        {"(%core, 0) {init = 1", "(%core, 0) {init = 2"}},
       Hazard,
       "data-race",
       "aie.dma_bd(%src"},
      {"a lock that drifts",
       "pipeline",
       {{"%stage_free, Release, 1", "%stage_free, Release, 40"}},
       Hazard,
       "lock-overflow",
       "// feed first"},
      {"a lock set while in use",
       "pipeline",
       {{firstWait, std::string(firstWait) + "\naiex.set_lock(%dst_free, 0)"}},
       Hazard,
       "may-hang",
       ""},
      {"a lock set at the end",
       "pipeline",
       {{secondWait, std::string(secondWait) + "\naiex.set_lock(%dst_free, 1)"}},
       Hazard,
       "lock-write-race",
       "set_lock"},
      {"a reset before the wait",
       "pipeline",
       {{secondWait, std::string("aiex.dma_channel_reset(%mem, S2MM, 0)\n") + secondWait}},
       Hazard,
       "may-hang",
       ""},
      {"a reset with data on its way",
       "pipeline",
       {{secondWait, std::string(secondWait) + "\n" + transfer('a', 0, 32, 5) +
                         "\naiex.dma_channel_reset(%mem, S2MM, 0)"}},
       Hazard,
       "reset-too-early",
       "dma_channel_reset"},
      {"a shim reset",
       "pipeline",
       {{firstWait, std::string(firstWait) + "\n" + maskWrite32(shimReaderControl, 2, 2) +
                        maskWrite32(shimReaderControl, 0, 2)}},
       Hazard,
       "shim-reset",
       "// raw"},
      {"a read without a wait",
       "tasks",
       {{"aiex.dma_await_task(%keep)", ""}},
       Hazard,
       "data-race",
       ""},
      {"a parameter written after the barrier",
       "barrier",
       {{"aiex.set_lock(%go, 1)", "aiex.set_lock(%go, 1)\naiex.npu.rtp_write(@trips, 0, 5)"}},
       Hazard,
       "data-race",
       ""},
      {"halves that overlap",
       "gather",
       {{"32, 32) // high half", "16, 32) // high half"}},
       Hazard,
       "data-race",
       ""},
      {"two writers under one pair of locks", "gather", sharedLocks, Hazard, "lock-race", ""},
      {"a wait that only buffers let pass",
       "broadcast",
       {{"4096 : i64", "48 : i64"},
        {"// both started", "aiex.npu.dma_wait {symbol = @left} // early"},
        {"aiex.npu.dma_wait {symbol = @left} // left wait", ""}},
       Hazard,
       "needs-buffering",
       "// early"},
      {"a stalled packet on a shared arbiter",
       "packets",
       {{"amsel<1>(0)", "amsel<0>(1)"}},
       Hazard,
       "may-hang",
       "// early wait"},
      {"two senders into one receiver",
       "packets",
       {{"aie.rule(31, 2, %second)", "aie.rule(31, 2, %first)"},
        {"%c[0, 0, 0, 0][1, 1, 1, 4096][0, 0, 0, 1]) {id = 3 : i64, metadata = @out1}",
         "%c[0, 0, 0, 0][1, 1, 1, 4096][0, 0, 0, 1]) {id = 3 : i64, metadata = @out0}"},
        {"{symbol = @out1}", "{symbol = @out0}"}},
       Hazard,
       "packet-order",
       "pkt_id = 2"},
      {"an output that overtakes its input",
       "pipeline",
       {{"%b[0, 0, 0, 0]", "%a[0, 0, 0, 32]"}},
       Hazard,
       "data-race",
       ""},
      {"a packet that never ends",
       "packets",
       {{"amsel<1>(0)", "amsel<0>(1)"},
        {"aiex.npu.dma_memcpy_nd(%a[0, 0, 0, 0][1, 1, 1, 4096][0, 0, 0, 1], packet = <pkt_type = "
         "0, pkt_id = 1>) {id = 0 : i64, metadata = @in0} : memref<4096xi32>",
         write32(0x1D000, 4) + write32(0x1D008, 1 << 30 | 1 << 19) +
             write32(0x1D01C, 1U << 31 | 1 << 25) + write32(0x1D214, 0)}},
       Hazard,
       "may-hang",
       ""},
      {"a burst that Phoenix lacks",
       "tasks",
       {{startSend,
         write32(0x1D0B0, 3U << 30) + write32(0x1D0BC, 1 << 25) + write32(0x1D21C, 5) + startSend}},
       DoesNotFit,
       "field-over-limit",
       ""},
      {"a size over its field",
       "pipeline",
       {{"%b[0, 0, 0, 0][1, 1, 1, 64][0, 0, 0, 1]",
         "%b[0, 0, 0, 0][1, 1, 2, 32][0, 0, 2000000, 1]"}},
       DoesNotFit,
       "field-over-limit",
       "2000000"},
  };
}

std::vector<Case> doubts() {
  using enum Verdict;
  return {
      {"a core that ends after one dispatch",
       "pipeline",
       {{"9223372036854775807", "4"}},
       Completes,
       "later-dispatch",
       "aie.dma_bd(%dst"},
      {"words left in a buffer",
       "pipeline",
       {{transfer('a', 64, 64, 0), transfer('a', 56, 72, 0)}},
       Completes,
       "left-over",
       "// fill first"},
      {"a transfer past its argument",
       "pipeline",
       {{"%b[0, 0, 0, 64]", "%b[0, 0, 0, 96]"}},
       Completes,
       "past-argument",
       "%b[0, 0, 0, 96]"},
      {"iteration without repeats",
       "tasks",
       {{startSend, write32(sendBd + 24, 3 << 17) + startSend}},
       Completes,
       "iteration-mismatch",
       "// raw"},
      {"a BD used again in mid-iteration",
       "tasks",
       {{startSend, write32(sendBd, 32) + write32(sendBd + 24, 3 << 17 | 31) +
                        write32(0x1A0654, 1 << 16 | 3) + write32(0x1A0654, 3 << 16 | 3) +
                        write32(0x1A0654, 1 << 16 | 3)}},
       Completes,
       "iteration-mismatch",
       ""},
      {"writes that overlap",
       "pipeline",
       {{"%b[0, 0, 0, 0][1, 1, 1, 64][0, 0, 0, 1]", "%b[0, 0, 0, 0][1, 1, 2, 32][0, 0, 16, 1]"}},
       Completes,
       "overlapping-writes",
       "[0, 0, 16, 1]"},
      {"an address without its window",
       "tasks",
       {{"DMA : 4", "DMA : 0"},
        {"S2MM, 4", "S2MM, 0"},
        {startKeep, maskWrite32(keepBd + 4, 0, 0x7FFFF) + startKeep}},
       Completes,
       "west-neighbour",
       "// raw"},
      {"a long transfer",
       "broadcast",
       {{"4096 : i64", "3000000000 : i64"}},
       Completes,
       "watchdog",
       "symbol = @right"},
      {"a controller ID set while the task runs",
       "tasks",
       {{startKeep, write32(keepControl + 4, 0x80000002)},
        {"aiex.dma_await_task", maskWrite32(keepControl, 26 << 8, 0x1F00) + "aiex.dma_await_task"}},
       Hazard,
       "may-hang",
       "dma_await_task"},
      {"an unknown op on a host buffer",
       "tasks",
       {{startSend, std::string("\"vendor.thing\"(%b) : (memref<256xi32>) -> ()\n") + startSend}},
       Undecided,
       "not-modelled",
       "vendor.thing"},
      {"a kernel that may take the locks behind a barrier",
       "barrier",
       {{"aie.use_lock(%free, AcquireGreaterEqual, 1)", ""},
        {"aie.use_lock(%full, Release, 1)", ""}},
       Undecided,
       "not-modelled",
       ""},
      {"a kernel that may write what is being sent",
       "barrier",
       {{"aie.use_lock(%free, AcquireGreaterEqual, 1)", ""}},
       Undecided,
       "order-unknown",
       ""},
      {"two takers that always have enough",
       "gather",
       {{"(%mem, 0) {init = 1", "(%mem, 0) {init = 4"},
        {"%high_free, Acquire", "%low_free, Acquire"},
        {"%high_free, Release", "%low_free, Release"},
        {"[1, 1, 1, 128]", "[1, 1, 1, 32]"},
        {"[1, 1, 1, 128]", "[1, 1, 1, 32]"},
        {"[1, 1, 1, 256]", "[1, 1, 1, 64]"}},
       Undecided,
       "contended-lock",
       ""},
      {"a BD that waits for an exact value",
       "gather",
       {{"%low_free, AcquireGreaterEqual", "%low_free, Acquire"},
        {"aie.use_lock(%low_free, Release, 1)", ""},
        {"[1, 1, 1, 128]", "[1, 1, 1, 32]"},
        {"[1, 1, 1, 256]", "[1, 1, 1, 64]"}},
       Completes,
       "exact-acquire",
       ""},
      {"a memtile task that mlir-aie would misplace",
       "tasks",
       {},
       Completes,
       "compiler-differs",
       "%keep = "},
      {"a packet left on a shared arbiter",
       "packets",
       {{"amsel<1>(0)", "amsel<0>(1)"},
        {"aiex.npu.dma_wait {symbol = @out1} // early wait", ""},
        {"aiex.npu.dma_wait {symbol = @out0}",
         "aiex.npu.dma_wait {symbol = @out0}\naiex.npu.dma_wait {symbol = @out1}"},
        {"%c[0, 0, 0, 0][1, 1, 1, 4096]", "%c[0, 0, 0, 0][1, 1, 1, 4095]"}},
       Undecided,
       "shared-arbiter",
       ""},
      {"an unknown poll",
       "tasks",
       {{startSend,
         std::string(
             "%r = arith.constant 2301956 : i32\naiex.npu.maskpoll(%r, %r, %r) : i32, i32, i32\n") +
             startSend}},
       Undecided,
       "not-modelled",
       "maskpoll"},
      {"a trip count that is never written",
       "barrier",
       {{"aiex.npu.rtp_write(@trips, 0, 4)", ""}},
       Undecided,
       "not-modelled",
       ""},
  };
}

// NOLINTEND(readability-function-size)

std::vector<Case> allCases() {
  std::vector<Case> cases = hangs();
  for (const auto &more : {hazards(), doubts()})
    cases.insert(cases.end(), more.begin(), more.end());
  return cases;
}

} // namespace

class VerdictTest : public QObject {
  Q_OBJECT

private slots:
  void mendedDesignsComplete() {
    for (const char *name : {"pipeline", "tasks", "broadcast", "gather", "packets", "barrier"})
      VERIFY_VERDICT(test::checkText(design(name)), Verdict::Completes);
  }

  void findsTheFirstCause_data() {
    QTest::addColumn<int>("index");
    int index = 0;
    for (const Case &row : allCases())
      QTest::newRow(row.name) << index++;
  }

  void findsTheFirstCause() {
    QFETCH(const int, index);
    const Case row = allCases()[index];
    const std::string ir = design(row.base, row.changes);
    const document::SnapshotPtr snapshot = test::checkText(ir);
    VERIFY_VERDICT(snapshot, row.verdict);
    const Problem *problem = test::findProblem(*snapshot, row.code);
    QVERIFY2(problem && (row.verdict == Verdict::Completes ||
                         problem == &snapshot->report.problems.front()),
             test::summaryOf(*snapshot));
    QVERIFY2(row.place.empty() ? problem->location.line > 0
                               : problem->location.line == test::lineOf(ir, row.place),
             test::summaryOf(*snapshot));
  }

  void findsRacesThatTheUsualTimingWins_data() {
    QTest::addColumn<QString>("path");
    for (const QFileInfo &file : QDir("tests/analysis/races").entryInfoList(QDir::Files))
      QTest::newRow(qPrintable(file.baseName())) << file.filePath();
  }

  void findsRacesThatTheUsualTimingWins() {
    QFETCH(const QString, path);
    const auto snapshot = test::checkFile(path.toStdString());
    const Problems &problems = snapshot->report.problems;
    QVERIFY2(!problems.empty() &&
                 test::lineOf(snapshot->text(), text("// expect: {0} {1}", snapshot->report.verdict,
                                                     problems.front().kind.code)) > 0,
             test::summaryOf(*snapshot));
  }

  void explainsWhoWaitsForWhom() {
    const auto snapshot =
        test::checkText(design("pipeline", {{transfer('a', 64, 64, 0), transfer('a', 64, 60, 0)}}));
    const auto &chain = snapshot->report.waitChain;
    QCOMPARE(chain.size(), 7U);
    QCOMPARE(chain.front().text, "the sequence waits for a token from shim (0,0) S2MM 0 (out)");
    QCOMPARE(chain.back().text,
             "memtile (0,1) S2MM 0 (fill) waits for words: 28 of this BD's 32 words have moved");
    QCOMPARE(snapshot->report.problems.front().message,
             "memtile (0,1) S2MM 0 (fill) expects more than the 124 words that shim (0,0) MM2S 0 "
             "(in) sends");
  }

  void aRoomPollGuardsOnePush() {
    const std::string poll = "aiex.npu.maskpoll(%status, %zero, %room) : i32, i32, i32\n";
    const auto pushes = [&](int polls) {
      std::string ir = "%status = arith.constant 0x1D228 : i32\n%zero = arith.constant 0 : "
                       "i32\n%room = arith.constant 0x400000 : i32\n";
      for (int part = 0; part < 6; ++part)
        ir += (part >= 4 && part < 4 + polls ? poll : "") +
              transfer('a', part * 8, part == 5 ? 24 : 8, part + 3) + "\n";
      return test::checkText(design("pipeline", {{transfer('a', 0, 64, 0), ir}}));
    };
    VERIFY_VERDICT(pushes(2), Verdict::Completes);
    VERIFY_VERDICT(pushes(1), Verdict::Hazard);
  }

  void aBufferCanBeStreamedInPlace() {
    VERIFY_VERDICT(test::checkText(design("pipeline", {{"%b[0, 0, 0, 0]", "%a[0, 0, 0, 0]"}})),
                   Verdict::Completes);
  }

  void aHiddenCoreIsAnIdealPartner() {
    std::string ir = design("barrier");
    const auto begin = ir.find("aie.core(%core) {");
    ir.replace(begin, ir.find("aie.runtime_sequence") - begin,
               "aie.core(%core) { aie.end } {elf_file = \"core.elf\"}\n");
    const auto snapshot = test::checkText(ir);
    VERIFY_VERDICT(snapshot, Verdict::Completes);
    QVERIFY(test::findProblem(*snapshot, "ideal-core"));
  }

  void tellsWhetherADesignCanRunAgain() {
    QVERIFY(test::checkText(design("pipeline"))->report.repeatable);
    QVERIFY(
        !test::checkText(design("pipeline", {{"9223372036854775807", "4"}}))->report.repeatable);
  }

  void warnsOfAParameterReadAhead() {
    const auto snapshot = test::checkText(
        design("barrier", {{"aie.use_lock(%go, Acquire, 1)",
                            "%ever = arith.constant 9223372036854775807 : index\nscf.for %r = %c0 "
                            "to %ever step %c1 {\naie.use_lock(%go, Acquire, 1)"},
                           {"    }\n    aie.end", "    }}\n    aie.end"}}));
    VERIFY_VERDICT(snapshot, Verdict::Completes);
    QVERIFY2(test::findProblem(*snapshot, "parameter-read-early"), test::summaryOf(*snapshot));
  }

  void comparesTheDataThatIsMoved() {
    using Result = analysis::DataComparison::Result;
    const auto original = test::checkText(design("pipeline"));
    const auto compare = [&](const Changes &changes) {
      return analysis::compareData(original->program,
                                   test::checkText(design("pipeline", changes))->program,
                                   {.dispatches = 2});
    };
    QVERIFY(compare({{transfer('a', 0, 64, 0),
                      transfer('a', 0, 24, 0) + "\n" + transfer('a', 24, 40, 5)}})
                .result == Result::Same);
    const auto transposed = compare(
        {{"%b[0, 0, 0, 64][1, 1, 1, 64][0, 0, 0, 1]", "%b[0, 0, 64, 0][1, 1, 8, 8][0, 0, 1, 8]"}});
    QVERIFY(transposed.result == Result::Different);
    QVERIFY2(transposed.detail.starts_with("word 65 of argument 1 in dispatch 1"),
             transposed.detail.c_str());
    QCOMPARE(transposed.inFirst.line, test::lineOf(design("pipeline"), "%b[0, 0, 0, 64]"));
    QCOMPARE(compare({{"9223372036854775807", "4"}}).detail, "only the first finishes dispatch 2");
  }
};

QTEST_APPLESS_MAIN(VerdictTest)
#include "VerdictTest.moc"

#include "engine/fit/Expand.h"
#include "engine/fit/ProblemKinds.h"
#include "engine/fit/Proof.h"
#include "tests/fit/Steered.h"

#include <llvm/ADT/STLExtras.h>

#include <QTest>

using namespace sluice;
using namespace sluice::test;
using document::fitDesign;
using document::SnapshotPtr;
using fit::Strategy;

Q_DECLARE_METATYPE(std::string)

namespace {

/// The BDs that a ring runs between an acquire and its release.
using Object = std::vector<std::string>;

/// Each read from each buffer in turn.
Object slicesOf(const std::vector<std::string> &buffers, const std::vector<Read> &reads) {
  Object slices;
  for (const Read &read : reads)
    for (const std::string &buffer : buffers)
      slices.push_back(text("    aie.dma_bd(%{0} : memref<64xi32>, {1}, {2})\n", buffer,
                            read.offset, read.length));
  return slices;
}

/// The relay with other rings.
std::string withRings(std::string ir, const std::vector<Object> &fills,
                      const std::vector<Object> &reads) {
  const auto blocksOf = [](const char *name, const std::vector<Object> &objects, const char *taken,
                           const char *given) {
    std::string ring;
    int count = 0;
    for (const Object &object : objects)
      for (const std::string &bd : object) {
        ring += text("  ^{0}{1}:\n", name, count++);
        if (&bd == &object.front())
          ring += text("    aie.use_lock(%{0}, AcquireGreaterEqual, 1)\n", taken);
        ring += bd;
        if (&bd == &object.back())
          ring += text("    aie.use_lock(%{0}, Release, 1)\n", given);
        ring += text("    aie.next_bd ^{0}{1}\n", name, &bd == &objects.back().back() ? 0 : count);
      }
    return ring;
  };
  const std::size_t start = ir.find("    %fill = ");
  return ir.replace(start, ir.find("  ^end:") - start,
                    "    %fill = aie.dma_start(S2MM, 0, ^fill0, ^second)\n" +
                        blocksOf("fill", fills, "free", "full") +
                        "  ^second:\n    %read = aie.dma_start(MM2S, 0, ^read0, ^end)\n" +
                        blocksOf("read", reads, "full", "free"));
}

QByteArray wholeText(const Problem &problem) { return document::describe(problem, "").c_str(); }

template <typename Action>
Commands::iterator lastOf(Commands &commands) {
  return std::prev(llvm::find_if(llvm::reverse(commands), [](const Command &command) {
                     return std::holds_alternative<Action>(command.action);
                   }).base());
}

} // namespace

/// Chains that the sequence has a hand in, the waits of remedies, and the proof that needs no data.
class SteeringTest : public QObject {
  Q_OBJECT

private slots:
  void drivesChainsThatTheSequenceSteers_data() {
    QTest::addColumn<std::string>("ir");
    for (const auto &[name, ir] : steeredDesigns())
      QTest::newRow(name) << ir;
  }

  void drivesChainsThatTheSequenceSteers() {
    QFETCH(std::string, ir);
    const SnapshotPtr original = checkText(ir);
    VERIFY_VERDICT(original, Verdict::DoesNotFit);
    for (const Strategy strategy : {Strategy::Auto, Strategy::Finite, Strategy::Reset})
      for (const fit::WaitKind wait : {fit::WaitKind::Token, fit::WaitKind::Poll}) {
        const auto remedy = fitDesign(*original, {.strategy = strategy, .wait = wait});
        VERIFY_REMEDY(remedy, original, 3);
        QVERIFY(remedy->result->report.repeatable);
        VERIFY_OK(proofOf(*remedy->result));
      }
  }

  void foldsAChainThatIsRestartedInMidIteration() {
    const SnapshotPtr original = checkText(restartedInMidIteration());
    const auto remedy = fitDesign(*original, {.strategy = Strategy::Fold});
    VERIFY_REMEDY(remedy, original, 1);
    QCOMPARE(remedy->figures.waits, 1);
    // The channel has loaded the first BD, and so moved its iteration on, when it is reset.
    QCOMPARE(countOf<cmd::WriteBd>(*remedy->result), 2 + 8);
    VERIFY_OK(proofOf(*remedy->result));
  }

  void drivesARestartedChainAsItIsFolded() {
    std::vector<Read> reads;
    for (const Read &read : scattered(30))
      reads.insert(reads.end(), {{read.offset, 2}, {read.offset + 2, 2}});
    const std::string ir =
        relay(1, reads, resetReader + pushHead + wholeTransfers(128, 240), 128, 240);
    const SnapshotPtr marked =
        checkText(replaced(ir, "^read0, ^end)", "^read0, ^end) {sluice.fold, sluice.finite}"));
    const SnapshotPtr original = checkText(ir);
    VERIFY_VERDICT(marked, Verdict::Completes);
    QVERIFY(marked->report.bdRuns < original->report.bdRuns);
    QVERIFY(!faultOf(*marked, *original, 3, 3));
  }

  void mendsTasksThatAreChangedWordByWord() {
    const SnapshotPtr original = checkText(changedWordByWord());
    VERIFY_VERDICT(original, Verdict::Hazard);
    const auto remedy = fitDesign(*original);
    VERIFY_REMEDY(remedy, original, 3);
  }

  void drivesAChainThatNoHiddenCoreBearsOn() {
    const std::string plain = longRelay(blocks(0, 2), 2);
    const SnapshotPtr original =
        checkText(declaring(replaced(plain, "npu1_1col", "npu1_2col"), R"(  %core = aie.tile(1, 2)
  %sink = aie.tile(1, 0)
  %made = aie.buffer(%core) : memref<8xi32>
  %ready = aie.lock(%core) {init = 0 : i32}
  aie.core(%core) { aie.end } {elf_file = "core.elf"}
  aie.flow(%core, DMA : 0, %sink, DMA : 0)
  aie.mem(%core) {
    %send = aie.dma_start(MM2S, 0, ^send, ^end)
  ^send:
    aie.use_lock(%ready, AcquireGreaterEqual, 1)
    aie.dma_bd(%made : memref<8xi32>, 0, 8)
    aie.next_bd ^end
  ^end:
    aie.end
  }
)"));
    QVERIFY2(findProblem(*original, "ideal-core"), summaryOf(*original));
    const auto remedy = fitDesign(*original);
    VERIFY_OK(remedy);
    VERIFY_VERDICT(remedy->result, Verdict::Completes);
    QCOMPARE(remedy->figures.waits, fitDesign(*checkText(plain))->figures.waits);
  }

  void foldsBesideAnOutOfOrderChannel() {
    std::vector<Read> reads(32, {0, 2});
    for (int index = 0; index < std::ssize(reads); ++index)
      reads[index].offset = 2 * index;
    const std::string outOfOrder =
        memtileWrite(addressOf(reg::ChannelControl{{reader.tile, Direction::S2MM, 0}}),
                     reg::ChannelControl::outOfOrder.mask());
    const auto remedy =
        fitDesign(*checkText(relay(1, reads, outOfOrder + wholeTransfers(64, 64), 64, 64)));
    VERIFY_OK(remedy);
    VERIFY_VERDICT(remedy->result, Verdict::Undecided);
    QCOMPARE(remedy->figures.peakIds, 2);
  }

  void drivesAShimChain() {
    const std::vector<Read> reads = scattered(40);
    const SnapshotPtr original = checkText(shimRing(reads));
    QCOMPARE(peakOf(*original, {{0, 0}}), 40);
    for (const Strategy strategy : {Strategy::Finite, Strategy::Reset}) {
      const auto remedy = fitDesign(*original, {.strategy = strategy});
      VERIFY_OK(remedy);
      VERIFY_VERDICT(remedy->result, Verdict::Completes);
      QVERIFY(remedy->result->report.repeatable);
      const sim::Trace &trace = remedy->result->trace;
      const std::vector<sim::BdRun> &runs = trace.find({{0, 0}, Direction::MM2S, 0})->runs;
      QCOMPARE(runs.size(), 2 * reads.size());
      const Bytes base = trace.bdOf(runs.front()).address;
      for (const auto &[index, run] : llvm::enumerate(runs))
        QCOMPARE(trace.bdOf(run).address - base,
                 toBytes(Words(reads[index % reads.size()].offset)));
    }
  }

  void saysWhatToDoAboutAChainThatStays_data() {
    QTest::addColumn<std::string>("sequence");
    QTest::addColumn<QByteArray>("advice");
    QTest::newRow("patched while it runs") << patchHead(3) << QByteArray("reset the channel first");
    QTest::newRow("out of order") << memtileWrite(addressOf(reg::ChannelControl{reader}),
                                                  reg::ChannelControl::outOfOrder.mask())
                                  << QByteArray("let it receive in order");
  }

  void saysWhatToDoAboutAChainThatStays() {
    QFETCH(std::string, sequence);
    QFETCH(QByteArray, advice);
    const auto refused = fitDesign(*checkText(longRelay(sequence + blocks(0, 1), 1)));
    QVERIFY(!refused);
    QVERIFY2(wholeText(refused.error()).contains(advice), wholeText(refused.error()));
  }

  void pollsWhereNoTokenCanBeRouted() {
    const SnapshotPtr original =
        checkText(declaring(longRelay(blocks(0, 2), 2), R"(  aie.switchbox(%mem) {
    aie.connect<DMA : 1, South : 1>
    aie.connect<DMA : 2, South : 2>
    aie.connect<DMA : 3, South : 3>
  }
)"));
    const auto remedy = fitDesign(*original);
    VERIFY_REMEDY(remedy, original, 2);
    QCOMPARE(remedy->changes.back(), "Waits by poll.");
    QVERIFY(!fitDesign(*original, {.wait = fit::WaitKind::Token}));
  }

  void tellsAtOnceOfAResetWhoseWaitHangs() {
    // The sequence clears the controller ID under which the tokens are routed.
    const std::string plain = longRelay(
        blocks(0, 1) + memtileWrite(addressOf(reg::ChannelControl{reader}), 0) + blocks(1, 1), 2);
    QVERIFY(!findProblem(*checkText(plain), problem::waitNeverPasses.code));
    const std::string ir = withResetAt(plain, "^read20");
    const SnapshotPtr snapshot = checkText(ir);
    VERIFY_VERDICT(snapshot, Verdict::Deadlock);
    const Problem &cause = snapshot->report.problems.front();
    QVERIFY2(cause.kind == problem::waitNeverPasses, summaryOf(*snapshot));
    QCOMPARE(cause.location.line, lineOf(ir, "bd_id_reset"));
  }

  void mendsATaskThatNeverEndsForOneDispatchOnly() {
    const std::string ir =
        relay(1, {{0, 64}},
              copy("in", 0, 0, "300, 1, 1, 64") + linear("out", 1, 0, 64) + awaitOutput, 64, 64);
    const SnapshotPtr original = checkText(ir);
    const auto refused = fitDesign(*original);
    QVERIFY(!refused);
    QVERIFY2(wholeText(refused.error()).contains("--single-dispatch"), wholeText(refused.error()));
    QCOMPARE(refused.error().location.line, lineOf(ir, "metadata = @in"));
    const auto remedy = fitDesign(*original, {.singleDispatch = true});
    VERIFY_REMEDY(remedy, original, 1);
  }

  void addsNoWaitForAnInputOfAHiddenCore() {
    std::string ir = contentsOf("resources/examples/matmul.mlir");
    const std::size_t core = ir.find("aie.core");
    ir.replace(core, ir.find("aie.runtime_sequence") - core,
               "aie.core(%core) { aie.end } {elf_file = \"core.elf\"}\n");
    const auto remedy = fitDesign(*checkText(replaced(
        replaced(ir, " {repeat_count = 16 : i32}", ""), "[1, 1, 1, 2048]", "[300, 1, 1, 2048]")));
    VERIFY_OK(remedy);
    VERIFY_VERDICT(remedy->result, Verdict::Completes);
    QCOMPARE(remedy->figures.waits, remedy->before.waits);
  }

  void keepsTheTasksThatAPollCounts() {
    const auto design = [](const std::vector<Read> &inputs) {
      std::string sequence = linear("out", 8, 0, 192);
      for (const Read &input : inputs)
        sequence += linear("in", input.offset / 64, input.offset, input.length);
      return checkText(
          relay(1, {{0, 64}},
                sequence + pollOf(feeder, reg::ChannelStatus::nothingWaitingMask) + awaitOutput,
                192, 192));
    };
    const SnapshotPtr original = design({{0, 64}, {64, 64}, {128, 64}});
    fit::Plan plan(1);
    plan.front().tasks[feeder.tile].mend = true;
    VERIFY_OK(fit::proveSameTransfers(original->program, plan));

    const Program wrong = design({{0, 128}, {128, 64}})->program;
    const Result<void> proof = fit::proveSameTransfers(original->program, fit::Plan(1), wrong);
    QVERIFY(!proof);
    QCOMPARE(proof.error().message, "nothing would wait for what this waits for");
  }

  void joinsNoBdsWhoseTlastCounts() {
    std::vector<Read> reads(32, {0, 2});
    for (int index = 0; index < std::ssize(reads); ++index)
      reads[index].offset = 2 * index;
    constexpr ChannelId receiver{feeder.tile, Direction::S2MM, 0};
    const std::string finishOnTlast =
        replaced(memtileWrite(addressOf(reg::ChannelControl{receiver}),
                              reg::ChannelControl::finishOnTlast.put(1)),
                 "row = 1", "row = 0");
    const auto design = [&](int words) {
      return checkText(relay(1, reads, finishOnTlast + wholeTransfers(64, words), 64, words));
    };
    const auto remedy = fitDesign(*design(64));
    VERIFY_OK(remedy);
    const sim::Trace &trace = remedy->result->trace;
    QCOMPARE(trace.bdOf(trace.find(reader)->runs.front()).length, Words(2));

    reads = {{0, 16, ", [<size = 2, stride = 0>, <size = 8, stride = 1>]"}};
    const auto split = fitDesign(*design(16));
    QVERIFY(!split);
    QVERIFY2(wholeText(split.error()).contains("TLAST after other words"),
             wholeText(split.error()));
  }

  void doesNotRearmADelayLine() {
    // Each block is answered with the one before it.
    const std::string ir =
        withRings(declaring(relay(1, {}, wholeTransfers(320, 560), 320, 560),
                            "  %other = aie.buffer(%mem) : memref<64xi32>\n"),
                  {slicesOf({"buffer"}, {{0, 64}}), slicesOf({"other"}, {{0, 64}})},
                  {slicesOf({"other"}, scattered(14)), slicesOf({"buffer"}, scattered(14))});
    const SnapshotPtr cut = checkText(withResetAt(ir, "^read14"));
    VERIFY_VERDICT(cut, Verdict::Hazard);
    QVERIFY2(findProblem(*cut, problem::cannotRearm.code), summaryOf(*cut));
  }

  void movesNoBufferThatAnotherConfigurationReads() {
    const std::vector<std::string> buffers{"low", "middle", "high"};
    const std::string filler = withRings(
        declaring(relay(1, {}, wholeTransfers(192, 1920), 192, 1920),
                  R"(  %low = aie.buffer(%mem) {address = 1024 : i32} : memref<64xi32>
  %middle = aie.buffer(%mem) {address = 4096 : i32} : memref<64xi32>
  %high = aie.buffer(%mem) {address = 12288 : i32} : memref<64xi32>
)"),
        {slicesOf(buffers, {{0, 64}})}, {slicesOf(buffers, std::vector<Read>(10, {0, 64}))});
    const std::string ir =
        replaced(filler, "(npu1_1col)", "(npu2_1col) @first") + R"(aie.device(npu2_1col) @second {
  %shim = aie.tile(0, 0)
  %mem = aie.tile(0, 1)
  %kept = aie.buffer(%mem) {address = 12288 : i32, sym_name = "kept"} : memref<64xi32>
  aie.flow(%mem, DMA : 0, %shim, DMA : 0)
  aie.shim_dma_allocation @last(%shim, S2MM, 0)
  aie.memtile_dma(%mem) {
    %send = aie.dma_start(MM2S, 0, ^send, ^end)
  ^send:
    aie.dma_bd(%kept : memref<64xi32>, 0, 64)
    aie.next_bd ^end
  ^end:
    aie.end
  }
  aie.runtime_sequence(%last: memref<64xi32>) {
    aiex.npu.dma_memcpy_nd(%last[0, 0, 0, 0][1, 1, 1, 64][0, 0, 0, 1]) {id = 0 : i64, metadata = @last} : memref<64xi32>
    aiex.npu.dma_wait {symbol = @last}
  }
}
aie.device(npu2_1col) @main {
  aie.runtime_sequence(%in: memref<192xi32>, %out: memref<1920xi32>, %last: memref<64xi32>) {
    aiex.configure @first {
      aiex.run @sequence(%in, %out) : (memref<192xi32>, memref<1920xi32>)
    }
    aiex.configure @second {
      aiex.run @sequence(%last) : (memref<64xi32>)
    }
  }
}
)";
    const SnapshotPtr marked =
        checkText(replaced(ir, "^read0, ^end)", "^read0, ^end) {sluice.fold}"));
    const Problem *cause = findProblem(*marked, problem::cannotFit.code);
    QVERIFY2(cause, summaryOf(*marked));
    QCOMPARE(cause->notes.front().location.line, lineOf(ir, "aie.dma_bd(%kept"));

    const SnapshotPtr original = checkText(ir);
    const auto remedy = fitDesign(*original);
    VERIFY_OK(remedy);
    QVERIFY(document::diff(*original, *remedy->result).data.result ==
            analysis::DataComparison::Result::Same);
    // Words that nothing stored are as good in one place as in another.
    VERIFY_OK(fitDesign(*checkText(replaced(ir, "address = 12288 : i32, sym_name = \"kept\"",
                                            "address = 65536 : i32, sym_name = \"kept\"")),
                        {.strategy = Strategy::Fold}));
  }

  void dropsOnlyWaitsThatAnotherChannelImplies_data() {
    QTest::addColumn<std::string>("sequence");
    QTest::addColumn<int>("waits");
    const auto input = [](int words) { return withToken(linear("in", 0, 0, words)); };
    const std::string output = linear("out", 1, 0, 128);
    QTest::newRow("input first") << input(128) + output + awaitInput + awaitOutput << 1;
    QTest::newRow("input last") << input(128) + output + awaitOutput + awaitInput << 1;
    QTest::newRow("its BD is used again before the output is awaited")
        << output + input(64) + awaitInput + input(64) + awaitInput + awaitOutput << 2;
    QTest::newRow("the output needs only part of it")
        << input(128) + linear("out", 1, 0, 64) + awaitOutput + awaitInput +
               linear("out", 1, 64, 64) + awaitOutput
        << 3;
  }

  void dropsOnlyWaitsThatAnotherChannelImplies() {
    QFETCH(std::string, sequence);
    QFETCH(int, waits);
    const SnapshotPtr original = checkText(relay(1, {{0, 64}}, sequence, 128, 128));
    VERIFY_VERDICT(original, Verdict::Completes);
    const SnapshotPtr shrunk = optimized(*original);
    VERIFY_VERDICT(shrunk, Verdict::Completes);
    QCOMPARE(shrunk->report.waits, waits);
    QVERIFY(shrunk->report.repeatable);
    QVERIFY(!faultOf(*shrunk, *original, 3, 5));
  }

  void keepsAWaitThatOnlyTheLeastBufferingImplies() {
    // If its stream holds 40 words, the idle sender gives the lock for which the output waits.
    const std::string sequence =
        withToken(linear("in", 0, 0, 64)) + linear("out", 1, 0, 64) + awaitOutput + awaitInput;
    const std::string ir =
        withRings(declaring(relay(1, {}, sequence, 64, 64),
                            R"(  %table = aie.buffer(%mem) : memref<64xi32> = dense<7>
  aie.flow(%mem, DMA : 1, %shim, DMA : 1)
)"),
                  {slicesOf({"buffer"}, {{0, 64}})}, {slicesOf({"table"}, {{0, 64}})});
    const SnapshotPtr original = checkText(replaced(ir, "  ^second:\n", R"(  ^second:
    %idle = aie.dma_start(MM2S, 1, ^idle, ^third)
  ^idle:
    aie.dma_bd(%table : memref<64xi32>, 0, 40)
    aie.use_lock(%full, Release, 1)
    aie.next_bd ^end
  ^third:
)"));
    VERIFY_VERDICT(original, Verdict::Completes);
    QCOMPARE(optimized(*original)->report.waits, 2);
  }

  void theProofSeesEachKindOfSlip() {
    const std::string setLock = "    aiex.set_lock(%full, 0)\n";
    const SnapshotPtr original = checkText(longRelay(blocks(0, 1) + setLock + blocks(1, 1), 2));
    fit::Plan plan(1);
    plan.front().chains[reader].finite = true;
    const Program right = fit::expand(original->program, plan, {}, {.keepsWaits = true});
    VERIFY_OK(fit::proveSameTransfers(original->program, plan, right));

    const auto verdictOn = [&](const auto &slip) {
      Program wrong = right;
      slip(*wrong.sequence);
      const Result<void> proof = fit::proveSameTransfers(original->program, plan, wrong);
      return proof ? "proven" : proof.error().message;
    };
    const auto verdictOnBd = [&](const auto &slip) {
      return verdictOn([&](Commands &sequence) {
        auto &write = std::get<cmd::WriteBd>(lastOf<cmd::WriteBd>(sequence)->action);
        Bd bd = *write.bd;
        slip(bd);
        write.bd = std::make_shared<const Bd>(bd);
      });
    };
    const std::string otherWords = "memtile (0,1) MM2S 0 would move other words or use other locks";
    QCOMPARE(verdictOnBd([](Bd &bd) { bd.address += Bytes(4); }), otherWords);
    QCOMPARE(verdictOnBd([](Bd &bd) { bd.length += Words(1); }), otherWords);
    QCOMPARE(verdictOnBd([](Bd &bd) { bd.dimensions[0].step = Words(2); }), otherWords);
    QCOMPARE(verdictOnBd([](Bd &bd) { bd.release = Release{{reader.tile, 5}}; }), otherWords);
    QCOMPARE(verdictOn([](Commands &sequence) { sequence.erase(lastOf<cmd::SetLock>(sequence)); }),
             "this command would be changed, or come too early");
    QCOMPARE(verdictOn([](Commands &sequence) {
               const auto set = lastOf<cmd::SetLock>(sequence);
               std::rotate(sequence.begin(), set, std::next(set));
             }),
             "this command would be changed, or come too early");
    QCOMPARE(verdictOn([](Commands &sequence) {
               const auto set = lastOf<cmd::SetLock>(sequence);
               std::rotate(set, std::next(set), sequence.end());
             }),
             "this task would start too early");
    QCOMPARE(verdictOn([](Commands &sequence) {
               std::erase_if(sequence, [](const Command &command) {
                 return std::holds_alternative<cmd::Sync>(command.action);
               });
             }),
             "nothing would wait for what this waits for");
  }
};

QTEST_APPLESS_MAIN(SteeringTest)
#include "SteeringTest.moc"

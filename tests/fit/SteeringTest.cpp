#include "engine/document/Export.h"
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

  void tellsAtOnceOfAMendedTaskThatNeverEnds() {
    const std::string ir = replaced(relay(1, {{0, 64}}, wholeTransfers(4096, 64), 4096, 64),
                                    "aie.tile(0, 0)", "aie.tile(0, 0) {sluice.mend}");
    const SnapshotPtr snapshot = checkText(ir);
    const Problem *cause = findProblem(*snapshot, problem::waitNeverPasses.code);
    QVERIFY2(cause, summaryOf(*snapshot));
    QCOMPARE(cause->location.line, lineOf(ir, "metadata = @in"));
  }

  void dropsOnlyWaitsThatAnotherChannelImplies_data() {
    QTest::addColumn<std::string>("sequence");
    QTest::addColumn<int>("waits");
    const auto input = [](int words) {
      return replaced(linear("in", 0, 0, words), "{id", "{issue_token = true, id");
    };
    const std::string awaitInput = "    aiex.npu.dma_wait {symbol = @in}\n";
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
    const auto exported = [&](document::ExportFormat format) {
      return exportBytes(*original, format, {.optimize = true}).value_or("");
    };
    const SnapshotPtr shrunk =
        document::analyse({"sequence", exported(document::ExportFormat::Txn),
                           document::File{"setup", exported(document::ExportFormat::Config)}});
    VERIFY_VERDICT(shrunk, Verdict::Completes);
    QCOMPARE(shrunk->report.waits, waits);
    QVERIFY(shrunk->report.repeatable);
    QVERIFY(!faultOf(*shrunk, *original, 3, 5));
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

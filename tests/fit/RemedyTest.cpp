#include "engine/binary/Blob.h"
#include "engine/document/remedy/Remedy.h"
#include "engine/fit/ProblemKinds.h"
#include "engine/sim/Simulator.h"
#include "engine/target/Text.h"
#include "tests/fit/Relay.h"

#include <QTest>

#include <future>

using namespace sluice;
using namespace sluice::test;
using document::fitDesign;
using document::SnapshotPtr;
using fit::Strategy;

Q_DECLARE_METATYPE(std::string)

namespace {

std::string exampleText(const std::string &name) {
  return contentsOf("resources/examples/" + name + ".mlir");
}

/// The gather example with five blocks, which leave its rings at their second buffer.
std::string fiveBlocks() {
  return replaced(replaced(exampleText("gather"), "[1, 1, 1, 1536]", "[1, 1, 1, 1280]"),
                  "%out[0, 0, 0, 0][1, 1, 1, 2544]", "%out[0, 0, 0, 0][1, 1, 1, 2120]");
}

} // namespace

class RemedyTest : public QObject {
  Q_OBJECT

  static void addStrategies(const char *design) {
    for (const Strategy strategy : {Strategy::Auto, Strategy::Finite, Strategy::Reset})
      QTest::addRow("%s %s", design, toString(strategy).c_str()) << std::string(design) << strategy;
  }

private slots:
  void examplesGiveTheirOutputTwice_data() {
    QTest::addColumn<std::string>("name");
    QTest::addColumn<Strategy>("strategy");
    for (const char *name : {"replay", "gather", "two_lanes"})
      addStrategies(name);
  }

  void examplesGiveTheirOutputTwice() {
    QFETCH(std::string, name);
    QFETCH(Strategy, strategy);
    const SnapshotPtr original = checkExample(name);
    VERIFY_VERDICT(original, Verdict::DoesNotFit);
    for (const fit::WaitKind wait : {fit::WaitKind::Token, fit::WaitKind::Poll}) {
      const auto remedy = fitDesign(*original, {.strategy = strategy, .wait = wait});
      VERIFY_REMEDY(remedy, original, 3);
      QVERIFY(!remedy->lowered);
      if (wait == fit::WaitKind::Poll)
        QCOMPARE(countOf<cmd::Sync>(*remedy->result), countOf<cmd::Sync>(*original));

      const Result<Program> exported = exportedProgram(*remedy->result);
      VERIFY_OK(exported);
      const auto data = [&](const char *file) {
        return sim::Memory(binary::viewOf(contentsOf("tests/data/" + name + file)));
      };
      const sim::Trace trace =
          sim::simulate(*exported, {.dispatches = 2,
                                    .data = sim::DataMode::Exact,
                                    .inputs = {{{ArgumentIndex{0}, data("/in.bin")}}}});
      QCOMPARE(trace.dispatches.size(), 2U);
      for (const sim::Dispatch &dispatch : trace.dispatches)
        QVERIFY(dispatch.arguments.at(ArgumentIndex{1}) == data("/out.bin"));
    }
  }

  void matmulGivesTheProduct_data() {
    QTest::addColumn<std::string>("name");
    QTest::addColumn<Strategy>("strategy");
    addStrategies("matmul");
  }

  void matmulGivesTheProduct() {
    QFETCH(Strategy, strategy);
    const SnapshotPtr original = checkExample("matmul");
    QCOMPARE(peakOf(*original, evenBank), 34);
    const auto remedy = fitDesign(*original, {.strategy = strategy});
    VERIFY_OK(remedy);
    VERIFY_VERDICT(remedy->result, Verdict::Completes);
    QCOMPARE(remedy->lowered, strategy == Strategy::Reset);
    QVERIFY(remedy->advice.front().find("repeat_count of at most 11") != std::string::npos);

    constexpr int rows = 32, inner = 64, columns = 512;
    std::vector<std::int32_t> a(rows * inner), b(inner * columns), product(rows * columns);
    for (int index = 0; index < std::ssize(b); ++index) {
      a[index % a.size()] = index * 7 % 23 - 11;
      b[index] = index * 5 % 31 - 15;
    }
    for (int index = 0; index < rows * columns * inner; ++index)
      product[index / inner] += a[index / inner / columns * inner + index % inner] *
                                b[index % inner * columns + index / inner % columns];
    const auto memoryOf = [](const std::vector<std::int32_t> &words) {
      return sim::Memory(
          {reinterpret_cast<const std::uint8_t *>(words.data()), words.size() * bytesPerWord});
    };
    const Result<Program> exported = exportedProgram(*remedy->result);
    VERIFY_OK(exported);
    const sim::Trace trace = sim::simulate(
        *exported,
        {.data = sim::DataMode::Exact,
         .inputs = {{{ArgumentIndex{0}, memoryOf(a)}, {ArgumentIndex{1}, memoryOf(b)}}}});
    QVERIFY(trace.dispatches.front().arguments.at(ArgumentIndex{2}) == memoryOf(product));
  }

  void replayFoldsIntoSixIdsWithoutWaits() {
    const SnapshotPtr original = checkExample("replay");
    const auto remedy = fitDesign(*original, {.strategy = Strategy::Fold});
    VERIFY_REMEDY(remedy, original, 2);
    QCOMPARE(peakOf(*remedy->result, evenBank), 6);
    QCOMPARE(remedy->figures.waits, remedy->before.waits);
  }

  void foldsEvenStridesIntoADimension() {
    std::vector<Read> reads(32, {0, 2, ", [<size = 2, stride = 32>]"});
    for (int column = 0; column < std::ssize(reads); ++column)
      reads[column].offset = column;
    const SnapshotPtr original = checkText(relay(2, reads, wholeTransfers(192, 192), 192, 192));
    const auto remedy = fitDesign(*original, {.strategy = Strategy::Fold});
    VERIFY_REMEDY(remedy, original, 2);
    QCOMPARE(peakOf(*remedy->result, {{0, 2}}), 2);
  }

  void movesAChainToTheOtherBank() {
    const SnapshotPtr original =
        checkText(relay(1, scattered(24), wholeTransfers(128, 384), 128, 384));
    QCOMPARE(peakOf(*original, evenBank), 25);
    const auto remedy = fitDesign(*original);
    VERIFY_REMEDY(remedy, original, 2);
    QCOMPARE(remedy->title, "Move fill to the other bank");
    QCOMPARE(remedy->figures.waits, 1);
  }

  void drivesACoreTile() {
    const SnapshotPtr original =
        checkText(relay(2, scattered(40), wholeTransfers(128, 640), 128, 640));
    for (const Strategy strategy : {Strategy::Finite, Strategy::Reset}) {
      const auto remedy = fitDesign(*original, {.strategy = strategy});
      VERIFY_REMEDY(remedy, original, 3);
    }
  }

  void legalisesStaticBds_data() {
    QTest::addColumn<std::string>("ir");
    QTest::newRow("size") << relay(
        2, {{0, 1024, ", [<size = 2, stride = 1>, <size = 512, stride = 2>]"}},
        wholeTransfers(1024, 1024), 1024, 1024, 1024);
    QTest::newRow("stride") << relay(
        2, {{0, 16, ", [<size = 2, stride = 9000>, <size = 8, stride = 1>]"}},
        wholeTransfers(10000, 16), 10000, 16, 10000);
    QTest::newRow("length") << relay(1, {{0, 131072}}, wholeTransfers(131072, 131072), 131072,
                                     131072, 131072);
  }

  void legalisesStaticBds() {
    QFETCH(std::string, ir);
    const SnapshotPtr original = checkText(ir);
    const auto remedy = fitDesign(*original, {.strategy = Strategy::Fold});
    VERIFY_REMEDY(remedy, original, 1);
    QCOMPARE(remedy->figures.waits, 1);
  }

  void mendsTheTasksOfTheSequence_data() {
    QTest::addColumn<std::string>("sequence");
    QTest::addColumn<int>("words");
    QTest::addColumn<std::string>("code");
    const auto each = [](int count, const auto &make) {
      std::string ops;
      for (int index = 0; index < count; ++index)
        ops += make(index);
      return ops;
    };
    const auto drain = [](int words) { return linear("out", 15, 0, words) + awaitOutput; };
    const auto block = [](int index) { return index * index * 64 % 1984; };
    QTest::newRow("eight pushes before their drain")
        << each(8, [&](int index) { return linear("in", index, block(index), 64); }) + drain(512)
        << 512 << std::string("queue-overflow");
    QTest::newRow("one ID for all")
        << each(40, [&](int index) { return linear("in", 0, block(index), 64); }) + drain(2560)
        << 2560 << std::string("live-bd-rewritten");
    QTest::newRow("more tasks than IDs")
        << each(40,
                [&](int index) {
                  return text("    %t{0} = aiex.dma_configure_task_for @in {{\n      "
                              "aie.dma_bd(%in : $in, {1}, 64)\n"
                              "      aie.end\n    }\n    aiex.dma_start_task(%t{0})\n",
                              index, block(index));
                }) +
               "    %o = aiex.dma_configure_task_for @out {\n      aie.dma_bd(%out : $out, 0, "
               "2560)\n      aie.end\n"
               "    } {issue_token = true}\n    aiex.dma_start_task(%o)\n    "
               "aiex.dma_await_task(%o)\n"
        << 2560 << std::string("bd-exhausted");
    QTest::newRow("outputs awaited at the end")
        << linear("in", 0, 0, 640) +
               each(10, [](int index) { return linear("out", 1 + index % 2, index * 64, 64); }) +
               each(10, [](int) { return awaitOutput; })
        << 640 << std::string("live-bd-rewritten");
    QTest::newRow("too many repeats") << copy("in", 0, 0, "1200, 1, 1, 8") + drain(9600) << 9600
                                      << std::string("field-over-limit");
    QTest::newRow("too many iterations")
        << "    %t = aiex.dma_configure_task_for @in {\n      aie.dma_bd(%in : $in, 0, 64, [<size "
           "= 101, stride = 3>, "
           "<size = 2, stride = 500>, <size = 2, stride = 100>, <size = 16, stride = 1>])\n      "
           "aie.end\n"
           "    } {repeat_count = 100 : i32}\n    aiex.dma_start_task(%t)\n" +
               drain(6464)
        << 6464 << std::string("field-over-limit");
    QTest::newRow("inner zero stride")
        << copy("in", 0, 0, "1, 8, 4, 64", "0, 64, 0, 1") + drain(2048) << 2048
        << std::string("field-over-limit");
  }

  void mendsTheTasksOfTheSequence() {
    QFETCH(std::string, sequence);
    QFETCH(int, words);
    QFETCH(std::string, code);
    const SnapshotPtr original = checkText(relay(1, {{0, 64}}, sequence, 2048, words));
    QVERIFY2(findProblem(*original, code), summaryOf(*original));
    QVERIFY(document::hasRemedies(*findProblem(*original, code)));
    const auto remedy = fitDesign(*original);
    VERIFY_REMEDY(remedy, original, 3);
    QVERIFY(remedy->result->source.bytes ==
            replaced(original->source.bytes, "aie.tile(0, 0)", "aie.tile(0, 0) {sluice.mend}"));
  }

  void awaitsAnOutputThatTheSequenceForgot() {
    const std::string sequence =
        linear("in", 0, 0, 128) + linear("out", 1, 0, 64) + linear("out", 2, 64, 64) + awaitOutput;
    const SnapshotPtr original = checkText(relay(1, {{0, 64}}, sequence, 128, 128));
    VERIFY_VERDICT(original, Verdict::Hazard);
    const SnapshotPtr meant = checkText(relay(1, {{0, 64}}, sequence + awaitOutput, 128, 128));
    const auto remedy = fitDesign(*original);
    VERIFY_REMEDY(remedy, meant, 3);
  }

  void rearmsRingsThatEndInMidLap() {
    const SnapshotPtr original =
        checkText(withAll(fiveBlocks(), "memref<2544xi32>", "memref<2120xi32>"));
    for (const Strategy strategy : {Strategy::Auto, Strategy::Finite, Strategy::Reset}) {
      const auto remedy = fitDesign(*original, {.strategy = strategy});
      VERIFY_REMEDY(remedy, original, 4);
    }
  }

  void refusesWhatOnlyOneDispatchSurvives() {
    const std::string ir =
        replaced(withAll(fiveBlocks(), "memref<2544xi32>", "memref<2120xi32>"),
                 "%buf0_1 : memref<256xi32>, 216", "%buf0_1 : memref<256xi32>, 215");
    const SnapshotPtr original = checkText(ir);
    const auto refused = fitDesign(*original);
    QVERIFY(!refused);
    QVERIFY2(refused.error().message.find("--single-dispatch") != std::string::npos,
             refused.error().message.c_str());
    QCOMPARE(refused.error().location.line, lineOf(ir, "%read0 = "));

    const auto remedy = fitDesign(*original, {.singleDispatch = true});
    VERIFY_REMEDY(remedy, original, 1);
    QVERIFY(findProblem(*remedy->result, problem::singleDispatch.code));
    // The permission is used only where it is needed.
    const auto repeatable = fitDesign(*checkExample("gather"), {.singleDispatch = true});
    VERIFY_OK(repeatable);
    QVERIFY(repeatable->result->report.repeatable);
  }

  void saysWhenTheDesignHangsAnyway() {
    const auto refused = fitDesign(
        *checkText(replaced(exampleText("gather"), "[1, 1, 1, 1536]", "[1, 1, 1, 1024]")));
    QVERIFY(!refused);
    QVERIFY2(
        refused.error().message.starts_with("the design does not finish even on unlimited BD IDs"),
        refused.error().message.c_str());
  }

  void honoursTheUsersResets() {
    const std::string one = withResetAt(exampleText("gather"), "^read0_1_0");
    const SnapshotPtr tooFew = checkText(one);
    VERIFY_VERDICT(tooFew, Verdict::DoesNotFit);
    QCOMPARE(peakOf(*tooFew, evenBank), 32);

    const std::string three = withResetAt(withResetAt(one, "^read0_0_9"), "^read0_1_22");
    const SnapshotPtr enough = checkText(three);
    VERIFY_VERDICT(enough, Verdict::Completes);
    QVERIFY(!faultOf(*enough, *checkExample("gather"), 2, 2));
    QVERIFY(std::ranges::any_of(*enough->program.sequence, [&](const Command &command) {
      return std::holds_alternative<cmd::Sync>(command.action) &&
             command.location.line == lineOf(three, "bd_id_reset");
    }));

    const auto completed = fitDesign(*tooFew, {.strategy = Strategy::Reset});
    VERIFY_OK(completed);
    QCOMPARE(completed->title, "Insert 2 BD-ID resets");
  }

  void locatesAResetThatCannotWork() {
    const std::string foreign = withResetAt(exampleText("replay"), "^read0_1_0", "MM2S, 2");
    const SnapshotPtr invalid = checkText(foreign);
    VERIFY_VERDICT(invalid, Verdict::Invalid);
    QCOMPARE(invalid->report.problems.front().location.line, lineOf(foreign, "bd_id_reset"));

    // The last reads of a dispatch are taken only by the next one.
    const std::string lagging =
        withResetAt(relay(1, scattered(40),
                          linear("out", 0, 0, 160) + linear("in", 1, 0, 64) + awaitOutput, 64, 160),
                    "^read20");
    const SnapshotPtr unsafe = checkText(lagging);
    QVERIFY2(unsafe->report.verdict <= Verdict::Hazard, summaryOf(*unsafe));
    const Problem *cause = findProblem(*unsafe, problem::cannotRearm.code);
    QVERIFY2(cause, summaryOf(*unsafe));
    QCOMPARE(cause->location.line, lineOf(lagging, "bd_id_reset"));
  }

  void aFittedDesignThatIsEditedIntoAHangSaysSo() {
    const auto remedy = fitDesign(*checkExample("gather"), {.strategy = Strategy::Reset});
    VERIFY_OK(remedy);
    VERIFY_VERDICT(
        checkText(replaced(remedy->result->source.bytes, "[1, 1, 1, 1536]", "[1, 1, 1, 1024]")),
        Verdict::Deadlock);
  }

  void changesOnlyWhatItMust() {
    const std::string ir = withAll(exampleText("replay"), "\n", "\r\n");
    const auto remedy = fitDesign(*checkText(ir), {.channels = {{"read0", Strategy::Reset}}});
    VERIFY_OK(remedy);
    const std::string expected =
        replaced(replaced(ir, "^read0_1_0:\r\n",
                          "^read0_1_0:\r\n      sluice.bd_id_reset(%mem, MM2S, 0)\r\n"),
                 "^after_read0)", "^after_read0) {sluice.strategy = \"reset\"}");
    QCOMPARE(remedy->result->source.bytes, expected);

    const auto again = fitDesign(*remedy->result);
    VERIFY_OK(again);
    QVERIFY(again->changes.empty());
    QCOMPARE(again->result->source.bytes, expected);
  }

  void switchesFromOneRemedyToAnother_data() {
    QTest::addColumn<std::string>("name");
    QTest::newRow("chain") << std::string("replay");
    QTest::newRow("circular copy") << std::string("iree_replay");
  }

  void switchesFromOneRemedyToAnother() {
    QFETCH(std::string, name);
    const SnapshotPtr original = checkExample(name);
    SnapshotPtr current = original;
    for (const Strategy strategy :
         {Strategy::Finite, Strategy::Fold, Strategy::Finite, Strategy::Reset, Strategy::Fold}) {
      const auto switched = fitDesign(*current, {.strategy = strategy});
      const auto direct = fitDesign(*original, {.strategy = strategy});
      VERIFY_REMEDY(switched, original, 1);
      VERIFY_OK(direct);
      current = switched->result;
      QCOMPARE(current->txnBytes, direct->result->txnBytes);
      QCOMPARE(switched->figures.peakIds, direct->figures.peakIds);
      QCOMPARE(lineOf(current->source.bytes, "sluice.bd_id_reset") > 0,
               strategy == Strategy::Reset);
      QCOMPARE(lineOf(current->source.bytes, "sluice.finite") > 0, strategy == Strategy::Finite);
      QVERIFY(fitDesign(*current, {.strategy = strategy})->changes.empty());
    }
  }

  void switchesTheRemedyOfOneChannel() {
    const SnapshotPtr original = checkExample("replay");
    const auto cut = fitDesign(*original, {.channels = {{"read0", Strategy::Reset}}});
    VERIFY_OK(cut);
    const auto folded = fitDesign(*cut->result, {.channels = {{"read0", Strategy::Fold}}});
    const auto direct = fitDesign(*original, {.channels = {{"read0", Strategy::Fold}}});
    VERIFY_OK(folded);
    VERIFY_OK(direct);
    QCOMPARE(folded->changes.front(), "Deletes the resets of read0 on memtile (0,1) MM2S 0.");
    QCOMPARE(folded->result->source.bytes,
             replaced(direct->result->source.bytes, R"(sluice.fold, sluice.strategy = "fold")",
                      R"(sluice.strategy = "fold", sluice.fold)"));
  }

  void showsThePeakOfTheRepairedBank() {
    const auto remedy = fitDesign(*checkExample("iree_replay"), {.strategy = Strategy::Fold});
    VERIFY_OK(remedy);
    QCOMPARE(std::pair(remedy->before.peakIds, remedy->before.idLimit), std::pair(34, 24));
    QCOMPARE(std::pair(remedy->figures.peakIds, remedy->figures.idLimit), std::pair(6, 24));
  }

  void listsRemediesCheapestFirst() {
    const SnapshotPtr original =
        document::analyse({"it's here/replay.mlir", exampleText("replay")});
    const document::RemedyList list = document::listRemedies(*original);
    QCOMPARE(list.remedies.size(), 3U);
    QCOMPARE(list.remedies[0].title, "Fold read0");
    QCOMPARE(list.remedies[1].title, "Make read0 finite");
    QCOMPARE(list.remedies[2].title, "Insert 1 BD-ID reset");
    QCOMPARE(
        list.remedies[1].commandLine,
        R"(sluice-cli fit 'it'\''s here/replay.mlir' -o 'it'\''s here/replay.fitted.mlir' --strategy finite)");

    const document::RemedyList forGather =
        document::listRemedies(*checkExample("gather"), ChannelId{{0, 1}, Direction::MM2S, 0});
    QVERIFY(forGather.remedies.front().commandLine.find("--channel read0=") != std::string::npos);
    QVERIFY(document::listRemedies(*list.remedies[0].result).remedies.empty());
  }

  void refusesAMistypedMark() {
    for (const char *mark : {"sluice.finit", "sluice.finite = 3", "sluice.strategy = \"fast\""}) {
      const std::string ir =
          replaced(exampleText("replay"), "^after_read0)", text("^after_read0) {{{0}}", mark));
      const SnapshotPtr snapshot = checkText(ir);
      VERIFY_VERDICT(snapshot, Verdict::Invalid);
      QCOMPARE(snapshot->report.problems.front().location.line, lineOf(ir, mark));
    }
  }

  void fitsADeviceThatAnotherLoads() {
    const std::string ir = replaced(
        replaced(exampleText("gather"), "aie.device(npu1_1col)", "aie.device(npu2_1col) @inner"),
        "  }\n}", R"(  }
  aie.device(npu2_1col) @main {
    aie.runtime_sequence(%in: memref<1536xi32>, %out: memref<2544xi32>) {
      aiex.configure @inner {
        aiex.run @sequence(%in, %out) : (memref<1536xi32>, memref<2544xi32>)
      }
    }
  }
})");
    const SnapshotPtr original = checkText(ir);
    const auto remedy = fitDesign(*original, {.strategy = Strategy::Reset});
    VERIFY_OK(remedy);
    VERIFY_VERDICT(remedy->result, Verdict::Completes);
    QVERIFY(!remedy->lowered && remedy->result->report.repeatable);
    QVERIFY(document::diff(*original, *remedy->result).data.result ==
            analysis::DataComparison::Result::Same);
  }

  void fitsIreesCircularCopies() {
    const SnapshotPtr original = checkExample("iree_replay");
    for (const Strategy strategy : {Strategy::Auto, Strategy::Finite, Strategy::Reset}) {
      const auto remedy = fitDesign(*original, {.strategy = strategy});
      VERIFY_REMEDY(remedy, original, 1);
      QCOMPARE(remedy->lowered, strategy == Strategy::Reset);
      if (strategy == Strategy::Auto)
        QCOMPARE(peakOf(*remedy->result, evenBank), 6);
    }
  }

  void placesNoWaitsAroundCodeThatItCannotSee() {
    std::string ir = exampleText("matmul");
    const std::size_t core = ir.find("aie.core");
    ir.replace(core, ir.find("aie.runtime_sequence") - core,
               "aie.core(%core) { aie.end } {elf_file = \"core.elf\"}\n");
    const SnapshotPtr original = checkText(ir);
    const auto refused = fitDesign(*original, {.strategy = Strategy::Finite});
    QVERIFY(!refused);
    QVERIFY2(refused.error().message.find("rest on a guess") != std::string::npos,
             refused.error().message.c_str());
    const auto folded = fitDesign(*original, {.strategy = Strategy::Fold});
    VERIFY_OK(folded);
    QVERIFY(folded->changes.back().starts_with("Every channel is proven to move the same words"));
  }

  void refusesAnUnknownChannel() {
    const auto refused =
        fitDesign(*checkExample("replay"), {.channels = {{"nobody", Strategy::Finite}}});
    QVERIFY(!refused && refused.error().kind == problem::badUsage);
    QVERIFY(!document::parseChannelChoice("read0=fast"));
    QCOMPARE(document::parseChannelChoice("0,1,MM2S,0=reset")->key, "0,1,MM2S,0");
  }

  void twoDocumentsKeepTheirOwnStrategies() {
    const auto fitAs = [](const std::string &strategy) {
      const std::string ir = replaced(exampleText("gather"), "  }\n}",
                                      "  } {sluice.strategy = \"" + strategy + "\"}\n}");
      const auto remedy = fitDesign(*checkText(ir));
      return remedy ? remedy->title : remedy.error().message;
    };
    std::future<std::string> finite = std::async(std::launch::async, fitAs, "finite");
    std::future<std::string> reset = std::async(std::launch::async, fitAs, "reset");
    QCOMPARE(finite.get(), "Make read0 finite");
    QCOMPARE(reset.get(), "Insert 2 BD-ID resets");
  }

  void stopsWhenAskedTo() {
    std::stop_source stop;
    stop.request_stop();
    const auto refused = fitDesign(*checkExample("gather"), {}, stop.get_token());
    QVERIFY(!refused && refused.error().kind == problem::cancelled);
  }
};

QTEST_APPLESS_MAIN(RemedyTest)
#include "RemedyTest.moc"

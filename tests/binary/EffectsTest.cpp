#include "engine/analysis/Check.h"
#include "engine/analysis/Compare.h"
#include "engine/binary/Effects.h"
#include "engine/binary/Listing.h"
#include "engine/binary/Optimize.h"
#include "engine/binary/Txn.h"
#include "tests/binary/Samples.h"

#include <QTest>

#include <random>

using namespace sluice;
using namespace sluice::binary;
using namespace sluice::test;

namespace {

template <typename T>
QString differenceOf(const T &first, const T &second, Freedoms freedoms = {}) {
  const std::optional<Difference> found = compareEffects(first, second, freedoms);
  return found ? QString::fromStdString(found->message) : QString();
}

/// As the firmware gets it.
Commands optimized(const Program &program, Optimizations optimizations = {}) {
  return decodeTxn(encodeTxn({}, optimizedSequence(program, optimizations)))->commands;
}

Commands optimized(std::initializer_list<Command> sequence) {
  return optimized(Program{.sequence = sequence});
}

std::int64_t waitsOf(const Commands &commands) {
  return std::ranges::count_if(commands, [](const Command &command) {
    return std::holds_alternative<cmd::Sync>(command.action) ||
           std::holds_alternative<cmd::Poll>(command.action);
  });
}

Command pollIdle(ChannelId channel) {
  return {cmd::Poll{addressOf(reg::ChannelStatus{channel}), 0, reg::ChannelStatus::idleMask}};
}

Bd tileBd(int block) {
  return {.memory = memtile, .address = toBytes(blockLength * block), .length = blockLength};
}

/// Few values for everything, so that writes often repeat and adjoin.
Commands randomSequence(std::mt19937 &random) {
  const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
  Commands commands;
  while (commands.size() < 60) {
    const TileId tile{0, below(3)};
    const ChannelId channel{tile, Direction::MM2S, 0};
    const int id = below(3);
    const int kind = below(12);
    for (int next = id; kind < 6 && next < id + 1 + kind % 3; ++next) {
      Bd bd{.memory = tile, .address = Bytes(64 * below(2)), .length = Words(8 + 8 * below(2))};
      bd.iteration.wrap = 1 + 2 * (below(4) / 3);
      if (tile == shim && below(5) != 0)
        bd.argument = ArgumentIndex{below(4) / 3};
      if (below(5) == 0)
        bd.packet = PacketHeader{PacketId{below(2)}};
      if (below(3) == 0)
        bd.next = BdId{next + 1};
      commands.push_back(writeBd(tile, next, bd));
    }
    if (kind == 6)
      commands.push_back(
          {cmd::Write{addressOf(reg::BdWord{tile, BdId{id}, below(3)}), 4U * below(3)}});
    else if (kind == 7)
      commands.push_back({cmd::PatchBd{shim, BdId{id}, ArgumentIndex{below(2)}, Bytes(128)}});
    else if (kind == 8)
      commands.push_back({cmd::Write{addressOf(memtile, 4 * below(3)), 1U + below(2)}});
    else if (kind > 8)
      commands.insert(commands.end(), {setControllerId(channel),
                                       push(channel, id, true, 1 + below(2)), test::sync(channel)});
  }
  return commands;
}

} // namespace

class EffectsTest : public QObject {
  Q_OBJECT

private slots:
  void bdsCountByTheirAddresses() {
    Bd strided = hostBd(0, 0);
    strided.dimensions = {{{4, Words(1)}, {4, Words(4)}}};
    strided.burst = 2;
    const Commands linear{writeBd(shim, 0, hostBd(0, 0)), push(feed, 0)};
    QCOMPARE(differenceOf<Commands>(linear, {writeBd(shim, 5, strided), push(feed, 5)}), "");
    QVERIFY(!differenceOf<Commands>(linear, {writeBd(shim, 5, strided), push(feed, 5)},
                                    {.bdIds = false})
                 .isEmpty());
    strided.dimensions[1].step = Words(8);
    QVERIFY(differenceOf<Commands>(linear, {writeBd(shim, 0, strided), push(feed, 0)})
                .contains("d1_step=8"));
    QVERIFY(differenceOf<Commands>(linear, {writeBd(shim, 0, hostBd(1, 0)), push(feed, 0)})
                .contains("arg1"));
  }

  void orderCountsOnlyAcrossPushesAndWaits() {
    const Command lock{cmd::SetLock{{memtile, 0}, 2}};
    const Command word{cmd::Write{addressOf(memtile, 8), 7}};
    const Commands original{lock, word, push(store, 0, true), test::sync(store)};
    QCOMPARE(differenceOf<Commands>(original,
                                    {word, lock, lock, push(store, 0, true), test::sync(store)}),
             "");
    QCOMPARE(
        differenceOf<Commands>(original, {word, push(store, 0, true), lock, test::sync(store)}),
        "only the first sets memtile (0,1) lock 0 to 0x2 at this point");
    QVERIFY(differenceOf<Commands>(original, {lock, word, push(store, 0, true)})
                .endsWith("nothing more"));
    QVERIFY(!differenceOf<Commands>(original, {lock, word, push(store, 0), test::sync(store)})
                 .isEmpty());
  }

  void runsCountUnlessTheChainIsARing() {
    Bd bd = tileBd(0);
    const auto pushed = [&](int runs) {
      return Commands{writeBd(memtile, 0, bd), push(store, 0, false, runs)};
    };
    QVERIFY(differenceOf(pushed(1), pushed(3)).contains("3 runs"));
    bd.next = BdId{0};
    QCOMPARE(differenceOf(pushed(1), pushed(3)), "");
  }

  void pulsesAndUnpushedBdsCount() {
    const Address control = addressOf(reg::ChannelControl{store});
    const Command release{cmd::MaskWrite{control, 0, 2}};
    QVERIFY(
        !differenceOf<Commands>({{cmd::MaskWrite{control, 2, 2}}, release}, {release}).isEmpty());
    QVERIFY(
        !differenceOf<Commands>({writeBd(memtile, 3, tileBd(0))}, {writeBd(memtile, 3, tileBd(1))})
             .isEmpty());
    QVERIFY(!differenceOf<Commands>({}, {writeBd(memtile, 3, tileBd(1))}).isEmpty());
  }

  void configurationsMayRenameLocksIfAllowed() {
    const Configuration first = copyThroughMemtile(1, 0).configurations[0];
    Configuration second = copyThroughMemtile(1, 4).configurations[0];
    QVERIFY(differenceOf(first, second).contains("acquire_lock=4"));
    QCOMPARE(differenceOf(first, second, {.lockIds = true}), "");
    std::swap(std::get<cmd::SetLock>(second.setup[0].action).value,
              std::get<cmd::SetLock>(second.setup[1].action).value);
    QVERIFY(differenceOf(first, second, {.lockIds = true}).contains("lock 0 to 0x1"));

    second = first;
    second.routing = {};
    QVERIFY(differenceOf(first, second).startsWith("only the first connects"));
    second = first;
    second.setup.pop_back();
    QVERIFY(differenceOf(second, first).startsWith("the first has nothing more"));
  }

  void rewritesOnlyWhatChanged() {
    const Commands result =
        optimized({writeBd(memtile, 0, tileBd(0)), push(store, 0), writeBd(memtile, 0, tileBd(0)),
                   push(store, 0), writeBd(memtile, 0, tileBd(1)), push(store, 0)});
    QCOMPARE(result.size(), 5U);
    QVERIFY(std::holds_alternative<cmd::WriteBd>(result[0].action));
    QCOMPARE(describe(result[3]),
             "blockwrite memtile (0,1) BD 0 word 1 = 00020010  // BD 0: address=0x40");
  }

  void rewritesTheIterationCounterAndClearsBeforeAPatch() {
    Bd iterating = tileBd(0);
    iterating.iteration = {4, blockLength};
    Commands result =
        optimized({writeBd(memtile, 0, iterating), push(store, 0), writeBd(memtile, 0, iterating)});
    QVERIFY(QString::fromStdString(describe(result.at(2)))
                .startsWith("blockwrite memtile (0,1) BD 0 word 6 = 0006000f "));

    result =
        optimized({writeBd(shim, 0, hostBd(0, 0)), push(feed, 0), writeBd(shim, 0, hostBd(0, 1))});
    QVERIFY(std::get<cmd::BlockWrite>(result.at(2).action).words ==
            (std::vector<std::uint32_t>{0, 0}));
    QCOMPARE(std::get<cmd::PatchBd>(result.at(3).action).offset.count, 64);
  }

  void joinsNeighbouringWrites() {
    const Commands bds = optimized({writeBd(memtile, 4, tileBd(0)), writeBd(memtile, 5, tileBd(1)),
                                    writeBd(memtile, 7, tileBd(2))});
    QCOMPARE(bds.size(), 2U);
    QCOMPARE(std::get<cmd::BlockWrite>(bds[0].action).words.size(), 16U);
    QCOMPARE(
        optimized({{cmd::Write{addressOf(memtile, 0), 1}}, {cmd::Write{addressOf(memtile, 4), 2}}})
            .size(),
        1U);
    const Address control = addressOf(reg::ChannelControl{store});
    QCOMPARE(optimized({{cmd::Write{control, 0}}, {cmd::Write{control + Words(1), 0x100}}}).size(),
             2U);
  }

  void keepsEachBdWithItsLocationAndCanBeRepeated() {
    Program program{.sequence =
                        Commands{writeBd(memtile, 0, tileBd(0)), writeBd(memtile, 1, tileBd(1)),
                                 writeBd(memtile, 1, tileBd(1))}};
    program.sequence->back().location = {7, 3};
    const Blob plain = encodeTxn({}, *program.sequence);
    program.sequence = optimizedSequence(program);
    QCOMPARE(program.sequence->at(2).location.line, 7);
    QVERIFY(describe(program.sequence->at(1))
                .ends_with("// sends 8 words from word 0, in the same block"));
    QVERIFY(txnSize(program.sequence->at(2)) == Bytes(0));
    QVERIFY(encodeTxn({}, optimizedSequence(program)) == encodeTxn({}, *program.sequence));
    QVERIFY(encodeTxn({}, optimizedSequence(program, {false, false, false})) == plain);
  }

  void trustsNoRegisterThatOthersCanWrite() {
    const TileId tile{0, 2};
    const Commands twice(2, writeBd(tile, 0, {.memory = tile, .length = blockLength}));
    Program program{.sequence = twice};
    QCOMPARE(optimized(program).size(), 1U);
    program.configurations[0].cores.push_back({tile});
    QCOMPARE(optimized(program).size(), 2U);

    program = {.sequence = twice};
    QVERIFY(routeFlows(program.configurations[0].routing, program.device,
                       {{{{{}, endpointOf(feed), {{tile, {Bundle::Control, 0}}}, PacketId{1}}}}})
                .empty());
    QCOMPARE(optimized(program).size(), 2U);
    QCOMPARE(optimized({twice[0], {cmd::LoadPdi{}}, twice[1]}).size(), 3U);
  }

  void dropsOnlyWaitsThatOthersImply() {
    const Command task = push(drain, 0, true);
    const Command wait = test::sync(drain);
    const Commands merged =
        optimized({task, task, push(feed, 1, true), wait, test::sync(feed), wait});
    QCOMPARE(differenceOf<Commands>(
                 merged, {push(drain, 0), task, push(feed, 1, true), test::sync(feed), wait}),
             "");
    QCOMPARE(waitsOf(optimized({task, wait, pollIdle(drain)})), 1);
    QCOMPARE(differenceOf<Commands>(optimized({task, pollIdle(drain), wait}),
                                    {push(drain, 0), pollIdle(drain)}),
             "");

    // Something depends on the first wait; a token is left for the next dispatch; a task is later.
    QCOMPARE(waitsOf(optimized({task, task, wait, writeBd(shim, 2, hostBd(0, 0)), wait})), 2);
    QCOMPARE(waitsOf(optimized({task, task, task, wait, wait})), 2);
    QCOMPARE(waitsOf(optimized({task, push(drain, 1), wait, pollIdle(drain)})), 2);
    QCOMPARE(waitsOf(optimized({pollIdle(drain), task, wait})), 2);
  }

  void optimisedSequencesHaveTheSameEffectsInEveryDispatch() {
    std::mt19937 random(5);
    Bytes saved;
    for (int round = 0; round < 300; ++round) {
      const Commands original = randomSequence(random);
      const Commands result = optimized(Program{.sequence = original}, {.dropImpliedWaits = false});
      QVERIFY(txnSize(result) <= txnSize(original));
      saved += txnSize(original) - txnSize(result);

      std::array<Commands, 2> histories;
      for (int dispatch = 0; dispatch < 3; ++dispatch) {
        llvm::append_range(histories[0], original);
        llvm::append_range(histories[1], result);
      }
      // Reaching every BD at the end compares what the last dispatch leaves behind.
      for (Commands &history : histories)
        for (int slot = 0; slot < 3 * 6; ++slot)
          history.push_back(push({{0, slot / 6}, Direction::MM2S, 0}, slot % 6));
      QCOMPARE(differenceOf(histories[0], histories[1], {.bdIds = false}), "");
    }
    QVERIFY(saved > Bytes(300 * 200));
  }

  void anOptimisedDesignStillCompletesWithTheSameData() {
    const Program original = copyThroughMemtile(6);
    Program result = original;
    result.sequence = optimized(original);
    QVERIFY(txnSize(*result.sequence) < txnSize(*original.sequence));
    QVERIFY(analysis::check(result, {.dispatches = 3}).report.verdict == Verdict::Completes);
    QVERIFY(analysis::compareData(original, result, {.dispatches = 3}).result ==
            analysis::DataComparison::Result::Same);
  }
};

QTEST_APPLESS_MAIN(EffectsTest)
#include "EffectsTest.moc"

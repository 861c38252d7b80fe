#include "engine/binary/Effects.h"
#include "engine/passes/lower/Pattern.h"
#include "engine/program/Addressing.h"
#include "engine/program/BdCodec.h"
#include "tests/support/Support.h"

#include <random>

using namespace sluice;
using namespace sluice::test;
using document::SnapshotPtr;

namespace {

std::string design(const std::string &body, const std::string &sequence) {
  return R"(aie.device(npu1) {
  %shim = aie.tile(0, 0)
  %mem = aie.tile(0, 1)
  %core = aie.tile(0, 2)
  aie.shim_dma_allocation @in(%shim, MM2S, 0)
  aie.shim_dma_allocation @out(%shim, S2MM, 0)
)" + body +
         "\n  aie.runtime_sequence(%a: memref<1048576xi32>, %h: memref<65536xbf16>, %n: index) "
         "{\n" +
         sequence + "\n  }\n}\n";
}

std::string memcpyOf(const std::string &pattern, const std::string &channel = "in") {
  return "aiex.npu.dma_memcpy_nd(%a" + pattern + ") {id = 0 : i64, metadata = @" + channel +
         "} : memref<1048576xi32>\n";
}

std::string taskOf(const std::string &name, const std::string &attributes = "") {
  return "%" + name + " = aiex.dma_configure_task_for @in {\n" +
         "aie.dma_bd(%a : memref<1048576xi32> offset = 0 len = 8)\naie.end\n} " + attributes + "\n";
}

template <typename Action>
std::vector<Action> only(const Commands &commands) {
  std::vector<Action> found;
  for (const Command &command : commands)
    if (const auto *action = std::get_if<Action>(&command.action))
      found.push_back(*action);
  return found;
}

template <typename Action>
std::vector<Action> inSequence(const SnapshotPtr &snapshot) {
  return only<Action>(snapshot->program.sequence.value_or(Commands()));
}

std::vector<int> idsOf(const std::vector<cmd::WriteBd> &writes) {
  std::vector<int> ids;
  ids.reserve(writes.size());
  for (const cmd::WriteBd &write : writes)
    ids.push_back(raw(write.id));
  return ids;
}

/// The words that `runs` runs of a BD touch, from the start of its buffer.
std::vector<std::int64_t> wordsOf(const Bd &bd, std::int64_t runs) {
  std::vector<std::int64_t> words;
  for (std::int64_t run = 0; run < runs; ++run) {
    const Words base = toWords(bd.address) + bd.iteration.step * (run % bd.iteration.wrap);
    for (AddressWalker walker(bd); !walker.done();)
      words.push_back((base + walker.next(Words(1)).offset).count);
  }
  return words;
}

std::map<std::string, Buffer> buffersOf(const SnapshotPtr &snapshot) {
  std::map<std::string, Buffer> buffers;
  for (const Buffer &buffer : snapshot->program.configurations.front().buffers)
    buffers[buffer.name] = buffer;
  return buffers;
}

} // namespace

class LowerTest : public QObject {
  Q_OBJECT

private slots:
  void aChainPastItsBankGetsOverflowIdsAndKeepsItsLocations() {
    const SnapshotPtr snapshot = checkExample("gather");
    const Configuration &configuration = snapshot->program.configurations.front();
    std::set<int> ids;
    for (const Command &command : configuration.setup) {
      const auto *write = std::get_if<cmd::WriteBd>(&command.action);
      if (write == nullptr)
        continue;
      QVERIFY(ids.insert(raw(write->id)).second);
      QVERIFY(raw(write->id) < 24 || write->id >= firstOverflowBdId);
      QVERIFY(snapshot->transferAt(command.location) != nullptr);
    }
    QCOMPARE(ids.size(), 62U);
    QCOMPARE(configuration.flows.at(0).name, std::string("in0"));
    QCOMPARE(only<cmd::SetLock>(configuration.setup).size(), 4U);
    QVERIFY(
        !traceRoute(configuration.routing, {{0, 0}, {Bundle::Control, 0}}, PacketId{15}).deadEnd);
  }

  void aMemcpyBecomesTheDocumentedWords() {
    const SnapshotPtr snapshot = checkText(design("", R"(
      aiex.npu.dma_memcpy_nd(%h[0, 0, 2, 8][3, 1, 16, 32][4096, 0, 128, 1])
        {id = 3 : i64, metadata = @in} : memref<65536xbf16>)"));
    const Bd bd = *inSequence<cmd::WriteBd>(snapshot).at(0).bd;
    QVERIFY(bd.argument == ArgumentIndex{1});
    QCOMPARE(bd.address.count, 528);
    QCOMPARE(encodeBd({0, 0}, bd), (BdWords{256, 0, 0, 16U << 20, 2U << 30 | 16U << 20 | 63,
                                            2U << 24, 2U << 20 | 2047, 1U << 25}));
    QCOMPARE(inSequence<cmd::Push>(snapshot).at(0).runs, 3);
  }

  void legalisingKeepsEveryAddress() {
    std::mt19937 random(7);
    int mended = 0;
    for (int round = 0; round < 300; ++round) {
      const TileId tile{0, int(random() % 3)};
      passes::Pattern pattern{.offset = std::int64_t(random() % 9)};
      const int count = 1 + int(random() % 3);
      const int large = int(random() % count);
      for (int level = 0; level < count; ++level)
        pattern.dimensions.push_back(
            {std::int64_t(level == large ? 200 + random() % 2000 : 1 + random() % 3),
             std::int64_t(1 + random() % 4)});
      pattern.length = pattern.volume();
      std::vector<std::int64_t> expected;
      for (std::int64_t element = 0; element < pattern.length; ++element) {
        std::int64_t address = pattern.offset;
        for (std::int64_t rest = element; const passes::Extent &extent : pattern.dimensions)
          address += std::exchange(rest, rest / extent.size) % extent.size * extent.stride;
        expected.push_back(address);
      }
      Bd bd{.memory = tile};
      VERIFY_OK(passes::applyPattern(bd, tile.kind(), pattern));
      const bool wasLegal = !checkLimits(Chip::Npu1, tile, bd);
      const std::int64_t runs = passes::factorSizes(bd, tile.kind(), round % 2 == 0);
      QCOMPARE(wordsOf(bd, runs), expected);
      mended += !wasLegal && !checkLimits(Chip::Npu1, tile, bd) ? 1 : 0;
    }
    QVERIFY(mended > 20);
  }

  void aLongIterationIsSlicedWithOneToken() {
    const SnapshotPtr snapshot =
        checkText(design("", memcpyOf("[0, 0, 0, 0][130, 1, 2, 2][16, 0, 4, 1]", "out")));
    const auto writes = inSequence<cmd::WriteBd>(snapshot);
    const auto pushes = inSequence<cmd::Push>(snapshot);
    QCOMPARE(idsOf(writes), (std::vector{0, 1, 2}));
    std::vector<std::int64_t> words;
    for (const auto [write, push] : llvm::zip(writes, pushes)) {
      llvm::append_range(words, wordsOf(*write.bd, push.runs));
      QCOMPARE(push.token, raw(write.id) == 2);
    }
    QCOMPARE(words.size(), 520U);
    QCOMPARE(words.back(), 129 * 16 + 5);
  }

  void whatOneBdCannotSayIsKept() {
    const SnapshotPtr snapshot =
        checkText(design("", memcpyOf("[0, 0, 0, 0][1, 1, 4, 8][0, 0, 0, 1]")));
    VERIFY_VERDICT(snapshot, Verdict::DoesNotFit);
    QCOMPARE(inSequence<cmd::WriteBd>(snapshot).at(0).bd->dimensions[1].step.count, 0);
  }

  void tasksReuseIdsOnceTheyAreAwaitedOrFreed() {
    const SnapshotPtr snapshot = checkText(
        design("", taskOf("p", "{issue_token = true}") + taskOf("q") + "aiex.dma_start_task(%p)\n" +
                       "aiex.dma_await_task(%p)\n" + taskOf("r") + "aiex.dma_free_task(%p)\n" +
                       taskOf("s") + "aiex.dma_free_task(%q)\n" + taskOf("t")));
    QCOMPARE(idsOf(inSequence<cmd::WriteBd>(snapshot)), (std::vector{0, 1, 0, 2, 1}));
  }

  void tasksAvoidStaticIdsAndKeepToTheirBank() {
    const SnapshotPtr snapshot = checkText(design(R"(
      %b = aie.buffer(%mem) {address = 4096 : i32} : memref<8xi32>
      aie.memtile_dma(%mem) {
        aie.dma_start(S2MM, 1, ^bd, ^end)
      ^bd:
        aie.dma_bd(%b : memref<8xi32>)
        aie.next_bd ^bd
      ^end:
        aie.end
      })",
                                                  R"(
      %t = aiex.dma_configure_task(%mem, MM2S, 1) {
        aie.dma_bd(%b : memref<8xi32>)
        aie.end
      })"));
    const cmd::WriteBd write = inSequence<cmd::WriteBd>(snapshot).at(0);
    QCOMPARE(raw(write.id), 25);
    QCOMPARE(encodeBd({0, 1}, *write.bd)[1], (0x80000U + 4096) / 4);
    QVERIFY(summaryOf(*snapshot).contains("write {bd_id = 25 : i32}"));
    QVERIFY(summaryOf(*snapshot).contains("memory of its west neighbour"));
  }

  void bdsTakeIdsThatTheSequenceDraws() {
    const SnapshotPtr snapshot = checkText(design("", R"(
      %first = aiex.dma_bd_pool_pop(0, 0) partition [8, 16) : i32
      %second = aiex.dma_bd_pool_pop(0, 0) partition [0, 16) id 3 : i32
      %t = aiex.dma_configure_task_for @in {
        aie.dma_bd(%a : memref<1048576xi32> offset = 0 len = 8) bd_id_val %first : i32
        aie.next_bd ^next
      ^next:
        aie.dma_bd(%a : memref<1048576xi32> offset = 8 len = 8) bd_id_val %second : i32
        aie.end
      }
      aiex.dma_free_task(%t)
      aiex.dma_bd_pool_push(0, 0) partition [0, 16) bd_id %second : i32
      %third = aiex.dma_bd_pool_pop(0, 0) partition [8, 16) : i32
      %u = aiex.dma_configure_task_for @in {
        aie.dma_bd(%a : memref<1048576xi32> offset = 0 len = 8) bd_id_val %third : i32
        aie.end
      })"));
    const auto writes = inSequence<cmd::WriteBd>(snapshot);
    QVERIFY2(idsOf(writes) == (std::vector{8, 3, 9}), summaryOf(*snapshot));
    QCOMPARE(writes[0].bd->next, BdId{3});
  }

  void affineAndIndexOpsAreComputed() {
    const SnapshotPtr snapshot = checkText(design("", R"(
      %zero = index.constant 0
      %one = index.constant 1
      scf.for %i = %zero to %n step %one {
        %row, %column = affine.delinearize_index %i into (2, 2) : index, index
        %start = affine.apply affine_map<(r, c) -> (c * 100 + r * 10)>(%row, %column)
        %clipped = affine.min affine_map<(s) -> (s, 105)>(%start)
        %shifted = index.add %clipped, %one
        %offset = index.casts %shifted : index to i64
      )" + memcpyOf("[0, 0, 0, %offset][1, 1, 1, 4][0, 0, 0, 1]") +
                                                          "}"),
                                           {.scalars = {{ArgumentIndex{2}, 4}}});
    std::vector<std::int64_t> offsets;
    for (const cmd::WriteBd &write : inSequence<cmd::WriteBd>(snapshot))
      offsets.push_back(toWords(write.bd->address).count);
    QVERIFY2(offsets == (std::vector<std::int64_t>{1, 101, 11, 106}), summaryOf(*snapshot));
  }

  void aResetChainNeedsItsLocksOrAnotherStart() {
    const auto frozenAfter = [](const std::string &commands) {
      const std::string ir = design(R"(
        %buffer = aie.buffer(%core) : memref<16xi32>
        %free = aie.lock(%core, 0) {init = 1 : i32}
        %full = aie.lock(%core, 1)
        aie.mem(%core) {
          aie.dma(S2MM, 0) [{
            aie.use_lock(%free, AcquireGreaterEqual, 1)
            aie.dma_bd(%buffer : memref<16xi32>)
            aie.use_lock(%full, Release, 1)
          }]
          aie.end
        })",
                                    "aiex.dma_channel_reset(%core, S2MM, 0)\n" + commands);
      const SnapshotPtr snapshot = checkText(ir);
      const Problem *found = findProblem(*snapshot, "reset-not-rearmed");
      return found != nullptr && found->location.line == lineOf(ir, "dma_channel_reset");
    };
    QVERIFY(frozenAfter(""));
    QVERIFY(frozenAfter("aiex.set_lock(%free, 1)"));
    QVERIFY(!frozenAfter("aiex.set_lock(%free, 1)\naiex.set_lock(%full, 0)"));
    QVERIFY(
        !frozenAfter("aiex.npu.push_queue(0, 2, S2MM : 0) {bd_id = 0 : i32, issue_token = false, "
                     "repeat_count = 0 : i32}"));
  }

  void aPadValueIsPartOfTheConfiguration() {
    const auto padding =
        [](const std::string &value) {
          return checkText(replaced(design(R"(%buffer = aie.buffer(%mem) : memref<16xi32>
        aie.memtile_dma(%mem) {
          aie.dma(MM2S, 1) {pad_value = )" + value +
                                               R"( : i32} [{ aie.dma_bd(%buffer : memref<16xi32>) }]
          aie.end
        })",
                                           ""),
                                    "npu1", "npu2"))
              ->program.configurations.front();
        };
    QVERIFY(!binary::compareEffects(padding("7"), padding("7")));
    QVERIFY(binary::compareEffects(padding("7"), padding("0")));
  }

  void aStrideOfZeroIsToldItsDemand() {
    const SnapshotPtr snapshot =
        checkText(design("", memcpyOf("[0, 0, 0, 0][1, 3, 5, 8][0, 8, 0, 1]")));
    const Problem *found = findProblem(*snapshot, "field-over-limit");
    QVERIFY2(found != nullptr && !found->notes.empty(), summaryOf(*snapshot));
    QVERIFY(found->notes.front().message.find("takes 15 BDs") != std::string::npos);
  }

  void anOldNpu1HasFiveColumns() {
    const std::string old = R"(aie.device(npu1) {
      %shim = aie.tile(4, 0)
      aie.flow(%shim, DMA : 0, %shim, DMA : 0)
      aie.shim_dma_allocation @in(MM2S, 0, 4)
      aie.shim_dma_allocation @out(S2MM, 0, 4)
      aiex.runtime_sequence(%a: memref<1048576xi32>) {
        aiex.npu.dma_memcpy_nd(0, 0, %a[0, 0, 0, 8][1, 1, 1, 8][0, 0, 0, 1]) {id = 1 : i64, metadata = @out} : memref<1048576xi32>
        aiex.npu.dma_memcpy_nd(0, 0, %a[0, 0, 0, 0][1, 1, 1, 8][0, 0, 0, 1]) {id = 0 : i64, metadata = @in} : memref<1048576xi32>
        aiex.npu.dma_wait {symbol = @out}
      }
    })";
    const SnapshotPtr snapshot = checkText(old);
    VERIFY_VERDICT(snapshot, Verdict::Completes);
    QCOMPARE(snapshot->program.device.columns, 5);
    QVERIFY(findProblem(*snapshot, "five-columns") != nullptr);
    VERIFY_VERDICT(checkText(replaced(old, "npu1", "npu1_4col")), Verdict::Invalid);
    VERIFY_VERDICT(checkText(replaced(old, "(MM2S, 0, 4)", "(MM2S, 0, 0)")), Verdict::DoesNotFit);
    VERIFY_VERDICT(checkText(design("%east = aie.tile(4, 2)", "")), Verdict::Invalid);
  }

  void loopsAndViewsFollowAScalarArgument() {
    const std::string ir = design("", R"(
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c64 = arith.constant 64 : index
      scf.for %i = %c0 to %n step %c1 {
        %o = arith.muli %i, %c64 : index
        %v = memref.subview %a[%o] [64] [1] : memref<1048576xi32> to memref<64xi32, strided<[1], offset: ?>>
        aiex.npu.dma_memcpy_nd(%v[0, 0, 0, 2][1, 1, 1, 8][0, 0, 0, 1]) {id = 0 : i64, metadata = @in}
          : memref<64xi32, strided<[1], offset: ?>>
      })");
    const SnapshotPtr unknown = checkText(ir);
    VERIFY_VERDICT(unknown, Verdict::Undecided);
    QVERIFY(findProblem(*unknown, "scalar-needed") && !unknown->program.sequence);

    const auto writes =
        inSequence<cmd::WriteBd>(checkText(ir, {.scalars = {{ArgumentIndex{2}, 3}}}));
    QCOMPARE(writes.size(), 3U);
    QCOMPARE(writes[2].bd->address.count, (128 + 2) * 4);

    const SnapshotPtr endless =
        checkText(ir, {.scalars = {{ArgumentIndex{2}, std::int64_t{1} << 62}}});
    QVERIFY(findProblem(*endless, "input-too-large"));
    QVERIFY(findProblem(*checkText(ir, {.scalars = {{ArgumentIndex{0}, 1}}}), "bad-usage"));
  }

  void anotherDeviceIsLoadedAndRunOnAPartOfTheArgument() {
    const SnapshotPtr snapshot = checkText(R"(module {
      aie.device(npu2) @worker {
        %shim = aie.tile(1, 0)
        aie.shim_dma_allocation @in(%shim, MM2S, 1)
        aie.runtime_sequence @go(%x: memref<8xi32>) {
          aiex.npu.dma_memcpy_nd(%x[0, 0, 0, 0][1, 1, 1, 8][0, 0, 0, 1]) {id = 0 : i64, metadata = @in} : memref<8xi32>
        }
      }
      aie.device(npu2) @host {
        aie.runtime_sequence(%unused: memref<8xi32>, %all: memref<64xi32>) {
          aiex.configure @worker {
            %v = memref.subview %all[16] [8] [1] : memref<64xi32> to memref<8xi32, strided<[1], offset: 16>>
            %p = memref.reinterpret_cast %v to offset: [0], sizes: [8], strides: [1]
              : memref<8xi32, strided<[1], offset: 16>> to memref<8xi32>
            aiex.run @go(%p) : (memref<8xi32>)
          }
        }
      }
    })");
    QCOMPARE(snapshot->device, std::string("host"));
    QVERIFY(inSequence<cmd::LoadPdi>(snapshot).at(0).configuration == ConfigurationIndex{1});
    const cmd::WriteBd write = inSequence<cmd::WriteBd>(snapshot).at(0);
    QVERIFY((write.tile == TileId{1, 0}) && write.bd->argument == ArgumentIndex{1});
    QCOMPARE(write.bd->address.count, 64);
  }

  void buffersGoRoundTheBanksOrInSequence() {
    const std::string ir = design(R"(
      %small = aie.buffer(%core) : memref<3xi32>
      %large = aie.buffer(%core) : memref<100xi32>
      %rtp = aie.buffer(%core) {sym_name = "rtp"} : memref<2xi32> = dense<[7, 9]>
      aie.core(%core) { aie.end })",
                                  "aiex.npu.rtp_write(@rtp, 1, 5)");
    const SnapshotPtr banked = checkText(ir);
    QCOMPARE(buffersOf(banked)["large"].address.count, 1024);
    QCOMPARE(buffersOf(banked)["small"].address.count, 16384);
    QCOMPARE(raw(inSequence<cmd::Write>(banked).at(0).address), 0x208004U);
    QCOMPARE(only<cmd::BlockWrite>(banked->program.configurations[0].setup).at(0).words,
             (std::vector{7U, 9U}));
    auto packed = buffersOf(checkText(ir, {.allocScheme = passes::AllocationScheme::Sequential}));
    QCOMPARE(packed["small"].address.count, 1440);
    QCOMPARE(packed["rtp"].address.count, 1472);
  }

  void logicalTilesArePlacedNextToTheirPartners() {
    const SnapshotPtr snapshot = checkText(R"(aie.device(npu1) {
      %first = aie.logical_tile<CoreTile>(?, ?)
      %loner = aie.logical_tile<CoreTile>(?, ?)
      %last = aie.logical_tile<CoreTile>(2, 5)
      %mem = aie.logical_tile<MemTile>(?, ?)
      %a = aie.buffer(%first) : memref<8xi32>
      %b = aie.buffer(%loner) : memref<8xi32>
      %m = aie.buffer(%mem) : memref<8xi32>
      aie.cascade_flow(%first, %last)
      aie.flow(%last, DMA : 0, %mem, DMA : 0)
    })");
    auto buffers = buffersOf(snapshot);
    QVERIFY((buffers["a"].tile == TileId{1, 5}));
    QVERIFY((buffers["b"].tile == TileId{0, 2}));
    QVERIFY((buffers["m"].tile == TileId{2, 1}));
    QCOMPARE(snapshot->program.configurations[0].cascades.size(), 1U);
  }

  void faultsAreLocated_data() {
    QTest::addColumn<QString>("body");
    QTest::addColumn<QString>("sequence");
    QTest::addColumn<QString>("code");
    const auto row = [](const char *name, const std::string &body, const std::string &sequence,
                        const char *code) {
      QTest::newRow(name) << QString::fromStdString(body) << QString::fromStdString(sequence)
                          << code;
    };
    std::string locks;
    for (int count = 0; count < 16; ++count)
      locks += "aie.lock(%core)\n";
    row("locks", locks + "aie.lock(%core) // here", "", "locks-exhausted");
    row("memory", "aie.buffer(%core) : memref<16385xi32> // here", "", "memory-exhausted");
    row("overlap",
        "aie.buffer(%mem) {address = 0 : i32} : memref<8xi32>\n"
        "aie.buffer(%mem) {address = 16 : i32} : memref<8xi32> // here",
        "", "broken-rule");
    row("two circuits",
        "aie.flow(%shim, DMA : 0, %mem, DMA : 0)\naie.flow(%core, DMA : 0, %mem, DMA : 0) // here",
        "", "broken-rule");
    row("await without token", "", taskOf("t") + "aiex.dma_await_task(%t) // here", "broken-rule");
    row("freed twice", "", taskOf("t") + "aiex.dma_free_task(%t)\naiex.dma_free_task(%t) // here",
        "broken-rule");
    row("half a word", "",
        "aiex.npu.dma_memcpy_nd(%h[0, 0, 0, 0][1, 1, 1, 3][0, 0, 0, 1]) "
        "{id = 0 : i64, metadata = @in} : memref<65536xbf16> // here",
        "broken-rule");
    row("huge sizes", "",
        "aiex.npu.dma_memcpy_nd(%a[0, 0, 0, 0][1, 4000000000, 4000000000, 4000000000]"
        "[0, 2, 2, 1]) {id = 0 : i64, metadata = @in} : memref<1048576xi32> // here",
        "field-over-limit");
    row("stray lock",
        "%l = aie.lock(%core)\naie.mem(%core) {\naie.use_lock(%l, Release, 1) // here\naie.end\n}",
        "", "broken-rule");
    row("newer attribute", "",
        "%t = aiex.dma_configure_task_for @in { // here\n"
        "aie.dma_bd(%a : memref<1048576xi32> offset = 0 len = 8)\naie.end\n} {out_of_order}",
        "not-modelled");
    row("shim reset", "", "aiex.dma_channel_reset(%shim, MM2S, 0) // here", "broken-rule");
    row("division", "", "%z = arith.constant 0 : i32\n%q = arith.divsi %z, %z : i32 // here",
        "broken-rule");
    row("unknown op", "", "\"aiex.npu.teleport\"() : () -> () // here", "not-modelled");
  }

  void faultsAreLocated() {
    QFETCH(QString, body);
    QFETCH(QString, sequence);
    QFETCH(QString, code);
    const std::string ir = design(body.toStdString(), sequence.toStdString());
    const SnapshotPtr snapshot = checkText(ir);
    const Problem *found = findProblem(*snapshot, code.toStdString());
    QVERIFY2(found != nullptr, summaryOf(*snapshot));
    QCOMPARE(found->location.line, lineOf(ir, "// here"));
  }
};

QTEST_APPLESS_MAIN(LowerTest)
#include "LowerTest.moc"

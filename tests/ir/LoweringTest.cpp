#include "engine/binary/Effects.h"
#include "engine/document/Export.h"
#include "engine/document/HostBuffers.h"
#include "engine/document/remedy/Remedy.h"
#include "tests/support/Support.h"

#include <cstring>
#include <numeric>

using namespace sluice;
using document::SnapshotPtr;
using ir::Syntax;
using test::replaced;

namespace {

/// A core that gives the sum of each two neighbouring words of the input. It holds one object at
/// the start of every trip but the first, unless BEFORE acquires one.
const std::string window = R"(aie.device(npu1_1col) {
  %shim = aie.tile(0, 0)
  %core = aie.tile(0, 2)
  aie.objectfifo @in(%shim, {%core}, 2 : i32) : !aie.objectfifo<memref<1xi32>>
  aie.objectfifo @out(%core, {%shim}, 2 : i32) : !aie.objectfifo<memref<1xi32>>
  aie.core(%core) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c7 = arith.constant 7 : index
    // BEFORE
    scf.for %i = %c0 to %c7 step %c1 {
      %a, %b = aie.objectfifo.acquire @in(Consume, 2) : memref<1xi32>, memref<1xi32>
      %sum = aie.objectfifo.acquire @out(Produce, 1) : memref<1xi32>
      %x = memref.load %a[%c0] : memref<1xi32>
      %y = memref.load %b[%c0] : memref<1xi32>
      %z = arith.addi %x, %y : i32
      memref.store %z, %sum[%c0] : memref<1xi32>
      aie.objectfifo.release @in(Consume, 1)
      aie.objectfifo.release @out(Produce, 1)
    }
    aie.objectfifo.release @in(Consume, 1)
    aie.end
  }
  aie.runtime_sequence(%from: memref<8xi32>, %to: memref<7xi32>) {
    aiex.npu.dma_memcpy_nd(%from[0, 0, 0, 0][1, 1, 1, 8][0, 0, 0, 1]) {id = 0 : i64, metadata = @in} : memref<8xi32>
    aiex.npu.dma_memcpy_nd(%to[0, 0, 0, 0][1, 1, 1, 7][0, 0, 0, 1]) {id = 1 : i64, metadata = @out} : memref<7xi32>
    aiex.npu.dma_wait {symbol = @out}
  }
})";

/// Sends each of two objects of bytes sixteen times, transposed in words: 34 BDs of one bank.
const std::string repeater = R"(aie.device(npu1_1col) {
  %shim = aie.tile(0, 0)
  %mem = aie.tile(0, 1)
  aie.objectfifo @in(%shim, {%mem}, 2 : i32) : !aie.objectfifo<memref<64xi8>>
  aie.objectfifo @out(%mem dimensionsToStream [<size = 4, stride = 4>, <size = 4, stride = 16>, <size = 4, stride = 1>],
                      {%shim}, 2 : i32) {repeat_count = 16 : i32} : !aie.objectfifo<memref<64xi8>>
  aie.objectfifo.link [@in] -> [@out] ([] [])
  aie.runtime_sequence(%from: memref<32xi32>, %to: memref<512xi32>) {
    aiex.npu.dma_memcpy_nd(%from[0, 0, 0, 0][1, 1, 1, 32][0, 0, 0, 1]) {id = 0 : i64, metadata = @in} : memref<32xi32>
    aiex.npu.dma_memcpy_nd(%to[0, 0, 0, 0][1, 1, 1, 512][0, 0, 0, 1]) {id = 1 : i64, metadata = @out} : memref<512xi32>
    aiex.npu.dma_wait {symbol = @out}
  }
})";

/// What argument 1 holds after a run in which argument 0 counts up from 1.
std::vector<std::int32_t> outputOf(const document::Snapshot &snapshot) {
  std::vector<std::int32_t> words(toWords(*snapshot.program.arguments.at(0).size).count);
  std::iota(words.begin(), words.end(), 1);
  sim::Memory input(toBytes(Words(std::ssize(words))));
  std::memcpy(input.bytes.data(), words.data(), input.bytes.size());
  std::ranges::fill(input.known, 1);
  const sim::Memory output = document::simulateData(snapshot, {{ArgumentIndex{0}, input}})
                                 .dispatches.back()
                                 .arguments.at(ArgumentIndex{1});
  words.resize(toWords(output.size()).count);
  std::memcpy(words.data(), output.bytes.data(), output.bytes.size());
  return words;
}

Result<std::string> plainIrOf(const std::string &text, Syntax syntax) {
  return document::exportBytes(*test::checkText(text, {.syntax = syntax}),
                               document::ExportFormat::Mlir);
}

void verifySameEffects(const std::string &text, Syntax syntax) {
  const SnapshotPtr original = test::checkText(text);
  const Result<std::string> plain = plainIrOf(text, syntax);
  VERIFY_OK(plain);
  QVERIFY(plain->find("sluice") == std::string::npos);
  const SnapshotPtr again = test::checkText(*plain);
  VERIFY_VERDICT(again, Verdict::Completes);
  for (const auto &difference :
       {binary::compareEffects(*original->program.sequence, *again->program.sequence),
        binary::compareEffects(original->program.configurations.at(0),
                               again->program.configurations.at(0))})
    QVERIFY2(!difference, difference ? difference->message.c_str() : "");
  QCOMPARE(outputOf(*again), outputOf(*original));
}

std::string fitted(const std::string &text, const document::FitRequest &request) {
  return document::fitDesign(*test::checkText(text), request).value().result->source.bytes;
}

} // namespace

class LoweringTest : public QObject {
  Q_OBJECT

private slots:
  void aCoreSlidesItsWindowRoundTheRing() {
    const std::vector<std::int32_t> sums{3, 5, 7, 9, 11, 13, 15};
    for (const std::string &text :
         {window, replaced(window, "// BEFORE",
                           "aie.objectfifo.acquire @in(Consume, 1) : memref<1xi32>")}) {
      const SnapshotPtr snapshot = test::checkText(text);
      VERIFY_VERDICT(snapshot, Verdict::Completes);
      QCOMPARE(outputOf(*snapshot), sums);

      // That generation has neither stack variables nor computed lock amounts.
      const std::string march = plainIrOf(text, Syntax::March2026).value();
      QVERIFY(march.find("alloca()") == std::string::npos &&
              march.find("Equal, %") == std::string::npos);
      QCOMPARE(outputOf(*test::checkText(march)), sums);
    }
  }

  void plainIrHasTheEffectsOfARepair_data() {
    QTest::addColumn<QByteArray>("text");
    for (const fit::Strategy strategy :
         {fit::Strategy::Auto, fit::Strategy::Finite, fit::Strategy::Reset}) {
      const std::string name = toString(strategy);
      for (const char *example : {"gather", "replay", "two_lanes"})
        QTest::addRow("%s %s", example, name.c_str()) << QByteArray::fromStdString(
            fitted(test::checkExample(example)->source.bytes, {.strategy = strategy}));
      QTest::addRow("bytes %s", name.c_str())
          << QByteArray::fromStdString(fitted(repeater, {.strategy = strategy}));
    }
    QTest::addRow("other bank") << QByteArray::fromStdString(replaced(
        replaced(repeater, "16 : i32}", "12 : i32, sluice.other_bank}"), "1, 512][", "1, 384]["));
  }
  void plainIrHasTheEffectsOfARepair() {
    QFETCH(QByteArray, text);
    verifySameEffects(text.toStdString(), Syntax::August2026);
    if (!text.contains("sluice.fold"))
      verifySameEffects(text.toStdString(), Syntax::March2026);
  }

  void aStaticBdGetsBothLockUses() {
    const std::string plain = plainIrOf(R"(aie.device(npu1_1col) {
      %mem = aie.tile(0, 1)
      %data = aie.buffer(%mem) : memref<2048xi32>
      %turn = aie.lock(%mem)
      aie.memtile_dma(%mem) {
        aie.dma_start(S2MM, 0, ^first, ^end)
      ^first:
        aie.use_lock(%turn, AcquireGreaterEqual, 1)
        aie.dma_bd(%data : memref<2048xi32>, 0, 2000, [<size = 2, stride = 1>, <size = 1000, stride = 2>])
        aie.next_bd ^second
      ^second:
        aie.dma_bd(%data : memref<2048xi32>)
        aie.use_lock(%turn, Release, 1)
        aie.next_bd ^first
      ^end:
        aie.end
      }
    })",
                                        Syntax::March2026)
                                  .value();
    QVERIFY(test::lineOf(plain, "aie.use_lock(%turn, Release, 0)") > 0);
    QVERIFY(test::lineOf(plain, "aie.use_lock(%turn, Acquire, 0) {acq_en = false}") > 0);
    QVERIFY(test::lineOf(
                plain,
                "[<size = 2, stride = 1>, <size = 2, stride = 1000>, <size = 500, stride = 2>]") >
            0);
  }

  void theSequenceWritesAFoldThatAGenerationCannotSay() {
    const std::string folded =
        fitted(test::checkExample("replay")->source.bytes, {.strategy = fit::Strategy::Fold});
    QVERIFY(test::lineOf(plainIrOf(folded, Syntax::August2026).value(), "bd_iteration") > 0);
    const Result<std::string> plain = plainIrOf(folded, Syntax::March2026);
    VERIFY_OK(plain);
    QCOMPARE(test::lineOf(*plain, "bd_iteration"), 0);
    const SnapshotPtr again = test::checkText(*plain, {.dispatches = 3});
    VERIFY_VERDICT(again, Verdict::Completes);
    QCOMPARE(outputOf(*again), outputOf(*test::checkText(folded)));
  }

  void pollsAreRefusedWhereThereAreNone() {
    const Result<std::string> plain =
        plainIrOf(fitted(test::checkExample("replay")->source.bytes,
                         {.strategy = fit::Strategy::Finite, .wait = fit::WaitKind::Poll}),
                  Syntax::August2026);
    QVERIFY(!plain && plain.error().kind.code == "not-expressible" &&
            plain.error().location.line > 0);
  }
};

QTEST_APPLESS_MAIN(LoweringTest)
#include "LoweringTest.moc"

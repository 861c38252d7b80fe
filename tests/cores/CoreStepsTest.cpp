#include "tests/cores/Bench.h"

#include <QTest>

using namespace sluice;
using sim::DataMode;
using test::Bench;

/// What the rest of the array sees of a core.
class CoreStepsTest : public QObject {
  Q_OBJECT

  static void addPlainCases() {
    QTest::newRow("locks") << R"(aie.use_lock(%x, AcquireGreaterEqual, %w2)
      aie.use_lock(%x, AcquireGreaterEqual, %w0)
      aie.use_lock(%y, Acquire, %w0)
      aie.use_lock(%y, Release, %w3))"
                           << "take x 2; await y 0; give y 3; halt";
    QTest::newRow("trips from a parameter") << R"(%word = memref.load %a[%c0] : !B
      %n = arith.index_cast %word : i32 to index
      scf.for %i = %c0 to %n step %c1 {
        aie.use_lock(%y, Release, 1)
      })" << "a:R0-1 give y 1; give y 1; halt";
    QTest::newRow("a position kept in memory") << R"(memref.store %w0, %c[%c0] : !B
      scf.for %i = %c0 to %c3 step %c1 {
        %p = memref.load %c[%c0] : !B
        %k = arith.index_cast %p : i32 to index
        %m, %l = scf.index_switch %k -> !B, index
          case 0 { scf.yield %a, %x : !B, index } default { scf.yield %b, %y : !B, index }
        scf.for %j = %c2 to %c4 step %c1 {
          memref.store %w1, %m[%j] : !B
        }
        %q = arith.xori %p, %w1 : i32
        memref.store %q, %c[%c0] : !B
        aie.use_lock(%l, Release, 1)
      })" << "a:W2-4 c.* give x 1; b:W2-4 c.* give y 1; a:W2-4 c.* give x 1; halt";
    QTest::newRow("a loop in cf") << R"(cf.br ^test(%c1 : index)
      ^test(%i: index):
        %more = arith.cmpi slt, %i, %c16 : index
        cf.cond_br %more, ^body, ^done
      ^body:
        memref.store %w0, %b[%i] : !B
        %next = arith.addi %i, %c4 : index
        cf.br ^test(%next : index)
      ^done:)" << "b:W1-14 halt";
    QTest::newRow("views at constant offsets") << R"(
      %low = memref.subview %b[0] [4] [1] : !B to memref<4xi32, strided<[1]>>
      %high = memref.subview %b[8] [4] [1] : !B to memref<4xi32, strided<[1], offset: 8>>
      linalg.copy ins(%low : memref<4xi32, strided<[1]>>) outs(%high : memref<4xi32, strided<[1], offset: 8>>))"
                                               << "b:R0-4 b:W8-12 halt";
    QTest::newRow("an index that is data") << R"(%word = memref.load %c[%c0] : !B
      %i = arith.index_cast %word : i32 to index
      memref.store %w0, %b[%i] : !B)" << "b:W0-16 c:R0-1 halt";
    QTest::newRow("a million million elements") << R"(%many = arith.constant 1000000 : index
      scf.for %i = %c0 to %many step %c1 {
        scf.for %j = %c0 to %many step %c1 {
          memref.store %w0, %b[%c3] : !B
        }
      }
      aie.use_lock(%y, Release, 1))" << "b:W3-4 give y 1; halt";
  }

  static void addEndlessAndUnknownCases() {
    QTest::newRow("an idle endless for") << R"(scf.for %i = %c0 to %forever step %c1 {
        memref.store %w0, %b[%c0] : !B
      }
      aie.use_lock(%y, Release, 1))" << "b:W0-1 halt";
    QTest::newRow("an idle endless while") << R"(%true = arith.constant true
      scf.while : () -> () { scf.condition(%true) } do { scf.yield }
      aie.use_lock(%y, Release, 1))" << "halt";
    QTest::newRow("an idle cycle") << "cf.br ^spin\n^spin:\ncf.br ^spin\n^never:" << "halt";
    QTest::newRow("polling") << R"(scf.while : () -> () {
        %word = memref.load %a[%c0] : !B
        %more = arith.cmpi ne, %word, %w0 : i32
        scf.condition(%more)
      } do { scf.yield }
      aie.use_lock(%y, Release, 1))"
                             << "a:R0-1 unknown: .* may be polling memory";
    QTest::newRow("locks that follow data") << R"(%word = memref.load %b[%c0] : !B
      %f = arith.cmpi eq, %word, %w0 : i32
      scf.if %f {
        aie.use_lock(%y, Release, 1)
      })" << "b:R0-1 unknown: what the core does next depends on unknown contents of buffer b .*";
    QTest::newRow("locks that follow a kernel") << R"(%n = func.call @count() : () -> i32
      aie.use_lock(%y, Release, %n))" << "unknown: .* depends on the result of count .*";
    QTest::newRow("a count that a kernel may have changed") << R"(func.call @update(%a) : (!B) -> ()
      %n = memref.load %a[%c0] : !B
      aie.use_lock(%y, Release, %n))" << ".* unknown: .* unknown contents of buffer a .*";
    QTest::newRow("a lock in an unknown op") << R"(vendor.repeat %c4 {
        aie.use_lock(%y, Release, 1)
      })" << "unknown: the core runs vendor.repeat, .*";
    QTest::newRow("a lock handed to a kernel") << R"(%id = arith.index_cast %y : index to i32
      func.call @signal(%id) : (i32) -> ())" << "unknown: the core hands a lock to signal.*";
    QTest::newRow("indices in memory") << R"(%cells = memref.alloca() : memref<2xindex>
      memref.store %c2, %cells[%c1] : memref<2xindex>
      memref.store %c16, %cells[%c0] : memref<2xindex>
      %n = memref.load %cells[%c1] : memref<2xindex>
      scf.parallel (%i) = (%c0) to (%n) step (%c1) {
        aie.use_lock(%y, Release, 1)
      })" << "give y 1; give y 1; halt";
    QTest::newRow("a base and an offset") << R"(%base, %offset, %size, %stride =
        memref.extract_strided_metadata %b : !B -> memref<i32>, index, index, index
      func.call @bare(%base, %offset) : (memref<i32>, index) -> ())"
                                          << "b:E0-16 halt";
    QTest::newRow("recursion") << "func.call @again() : () -> ()" << "unknown: .* recursively.*";
  }

private slots:
  void takesSteps_data() {
    QTest::addColumn<QString>("code");
    /// A regular expression. Buffer %a starts with a 2, and the others are unknown.
    QTest::addColumn<QString>("steps");
    addPlainCases();
    addEndlessAndUnknownCases();
  }

  void takesSteps() {
    QFETCH(const QString, code);
    QFETCH(const QString, steps);
    for (const DataMode mode : {DataMode::Off, DataMode::Exact}) {
      Bench bench(code.toStdString(), mode, R"(
        func.func private @count() -> i32
        func.func private @update(!B)
        func.func private @signal(i32)
        func.func private @bare(memref<i32>, index)
        func.func @again() {
          func.call @again() : () -> ()
          return
        })");
      bench.fill("a", {2});
      const QString taken = bench.run(10, true);
      QVERIFY2(QRegularExpression("^" + steps + "$").match(taken).hasMatch(), qPrintable(taken));
    }
  }

  void declaredKernelsTakeLocksAndTime() {
    const sim::KernelModels kernels{{"kernel", {Cycles(500), {{"x", 1}}, {{"y", 2}}}}};
    Bench bench(R"(scf.for %i = %c0 to %c2 step %c1 {
                     func.call @kernel(%a) : (!B) -> ()
                   })",
                DataMode::Off, "func.func private @kernel(!B)", kernels);
    QCOMPARE(bench.run(10, true), "take x 1; a:E0-16 give y 2; take x 1; a:E0-16 give y 2; halt");
    QVERIFY(bench.work >= Cycles(1000) && bench.work < Cycles(1020));

    const Configuration &configuration = bench.configuration();
    QVERIFY(sim::locksReleasedBy(configuration, configuration.cores[0], {}).empty());
    QVERIFY(sim::locksReleasedBy(configuration, configuration.cores[0], kernels) ==
            std::vector{std::ranges::find(configuration.locks, "y", &Lock::name)->id});
  }

  void aKernelThatMayDoTheLockingIsNoDeadlock() {
    const std::string design = R"(aie.device(npu1) {
      %shim = aie.tile(0, 0)
      %tile = aie.tile(0, 2)
      %result = aie.buffer(%tile) : memref<16xi32>
      %free = aie.lock(%tile) {init = 1 : i32, sym_name = "free"}
      %full = aie.lock(%tile) {sym_name = "full"}
      aie.flow(%tile, DMA : 0, %shim, DMA : 0)
      aie.shim_dma_allocation @out(%shim, S2MM, 0)
      func.func private @kernel(memref<16xi32>)
      aie.core(%tile) {
        func.call @kernel(%result) : (memref<16xi32>) -> ()
        aie.end
      }
      aie.mem(%tile) {
        aie.dma_start(MM2S, 0, ^send, ^end)
      ^send:
        aie.use_lock(%full, AcquireGreaterEqual, 1)
        aie.dma_bd(%result : memref<16xi32>)
        aie.use_lock(%free, Release, 1)
        aie.next_bd ^send
      ^end:
        aie.end
      }
      aie.runtime_sequence(%out: memref<16xi32>) {
        aiex.npu.dma_memcpy_nd(%out[0, 0, 0, 0][1, 1, 1, 16][0, 0, 0, 1]) {id = 0 : i64, metadata = @out} : memref<16xi32>
        aiex.npu.dma_wait {symbol = @out}
      }
    })";
    const auto declared = [&](sim::KernelModel model) {
      return test::checkText(design, {.kernels = {{"kernel", std::move(model)}}});
    };
    VERIFY_VERDICT(test::checkText(design), Verdict::Undecided);
    VERIFY_VERDICT(declared({.acquires = {{"free"}}, .releases = {{"full"}}}), Verdict::Completes);
    VERIFY_VERDICT(declared({.acquires = {{"free"}}}), Verdict::Deadlock);
  }

  void workFollowsTripCounts() {
    const auto workOf = [](int trips) {
      Bench bench(R"(%word = memref.load %a[%c0] : !B
                     %n = arith.index_cast %word : i32 to index
                     scf.for %i = %c0 to %n step %c1 {
                       func.call @kernel(%b) : (!B) -> ()
                     })",
                  DataMode::Off, "func.func private @kernel(!B)");
      bench.fill("a", {trips});
      bench.run();
      return bench.work.count;
    };
    // A call costs a cycle for each of the 16 words, and the loop's own test and increment one
    // each.
    QCOMPARE(workOf(1100) - workOf(100), 1000 * (16 + 2));
  }

  void onlyMemoryThatSteersIsWatched() {
    Bench bench(R"(%n = memref.load %a[%c0] : !B
                   %word = memref.load %b[%c0] : !B
                   memref.store %word, %c[%c0] : !B
                   aie.use_lock(%y, Release, %n))",
                DataMode::Off);
    QCOMPARE(std::ssize(bench.core().steeringMemory()), 1);
    QVERIFY(bench.core().steeringMemory()[0].address ==
            std::ranges::find(bench.configuration().buffers, "a", &Buffer::name)->address);
  }

  void stateRepeatsWithThePosition_data() {
    QTest::addColumn<QString>("bound");
    QTest::addColumn<QString>("amount");
    QTest::addColumn<int>("period");
    QTest::newRow("endless") << "%forever" << "%w1" << 1;
    QTest::newRow("ping and pong") << "%forever" << "%turn" << 2;
    QTest::newRow("a counter that steers") << "%forever" << "%count" << 0;
    QTest::newRow("finite") << "%c16" << "%w1" << 0;
  }

  void stateRepeatsWithThePosition() {
    QFETCH(const QString, bound);
    QFETCH(const QString, amount);
    QFETCH(const int, period);
    Bench bench(text(R"(scf.for %i = %c1 to {0} step %c1 iter_args(%turn = %w1) -> i32 {{
                          %count = arith.index_cast %i : index to i32
                          memref.store %count, %b[%c0] : !B
                          aie.use_lock(%y, Release, {1})
                          %next = arith.xori %turn, %w3 : i32
                          scf.yield %next : i32
                        })",
                     bound.toStdString(), amount.toStdString()));
    bench.run(1);
    const std::uint64_t first = bench.core().stateHash();
    for (int step = 1; step <= 4; ++step) {
      bench.run(1);
      QCOMPARE(bench.core().stateHash() == first, period != 0 && step % period == 0);
    }
  }

  void aLongLoopCanBeCancelled() {
    Bench bench(R"(%many = arith.constant 100000000 : index
                   scf.for %i = %c0 to %many step %c1 {
                     memref.store %w0, %b[%c0] : !B
                   })");
    bench.cancel();
    QCOMPARE(bench.run(), "unknown: the simulation was cancelled");
  }
};

QTEST_APPLESS_MAIN(CoreStepsTest)
#include "CoreStepsTest.moc"

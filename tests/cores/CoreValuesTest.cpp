#include "tests/cores/Bench.h"

#include <QTest>

#include <random>

using namespace sluice;
using sim::DataMode;
using test::Bench;

namespace {

/// Nested loops and branches over random index expressions, which stay inside the buffers.
class RandomCode {
public:
  explicit RandomCode(int seed) : m_random(seed) {}

  std::string block(int depth, std::vector<std::string> indices) {
    std::string code;
    for (int left = 1 + pick(4); left > 0; --left) {
      const std::string name = text("%v{0}", m_names++);
      const auto any = [&] { return indices[pick(static_cast<int>(indices.size()))]; };
      const std::string a = any();
      const std::string b = any();
      switch (pick(depth < 3 ? 7 : 4)) {
      case 0:
      case 1: {
        const std::array ops{"addi", "muli", "subi", "andi", "ori", "minsi", "maxsi", "xori"};
        code += text("{0}_ = arith.{1} {2}, {3} : index\n{0} = arith.remui {0}_, %c{4} : index\n",
                     name, ops[pick(std::ssize(ops))], a, b, pick(2) == 0 ? 16 : 3);
        indices.push_back(name);
        break;
      }
      case 2:
        code +=
            text("{0} = memref.load %a[{1}] : !B\nmemref.store {0}, %b[{2}] : !B\n", name, a, b);
        break;
      case 3:
        code += pick(3) == 0 ? "aie.use_lock(%y, Release, 1)\n"
                             : text("memref.store %w1, %c[{0}] : !B\n", a);
        break;
      case 4:
        code += text("{0} = arith.cmpi slt, {1}, {2} : index\nscf.if {0} {{\n", name, a, b);
        code += block(depth + 1, indices) + "}\n";
        break;
      default:
        code += text("scf.for {0} = {1} to {2} step %c{3} {{\n", name, a, b, 1 + pick(3));
        indices.push_back(name);
        code += block(depth + 1, indices) + "}\n";
        indices.pop_back();
      }
    }
    return code;
  }

private:
  int pick(std::int64_t count) { return static_cast<int>(m_random() % count); }

  std::mt19937 m_random;
  int m_names = 0;
};

} // namespace

/// What cores compute.
class CoreValuesTest : public QObject {
  Q_OBJECT

  static void addIntegerOps() {
    const auto binary = [](const char *op, const char *result) {
      QTest::newRow(op) << QString("%r = arith.%1 %p, %q : i32").replace("%1", op) << result;
    };
    binary("addi", "-5");
    binary("subi", "-9");
    binary("muli", "-14");
    binary("divsi", "-3");
    binary("floordivsi", "-4");
    binary("ceildivsi", "-3");
    binary("divui", "2147483644");
    binary("ceildivui", "2147483645");
    binary("remsi", "-1");
    binary("remui", "1");
    binary("andi", "0");
    binary("ori", "-5");
    binary("xori", "-5");
    binary("shli", "-28");
    binary("shrsi", "-2");
    binary("shrui", "1073741822");
    binary("minsi", "-7");
    binary("minui", "2");
    binary("maxsi", "2");
    binary("maxui", "-7");
    for (const auto &[predicate, holds] : std::map<QString, int>{{"eq", 0},
                                                                 {"ne", 1},
                                                                 {"slt", 1},
                                                                 {"sle", 1},
                                                                 {"sgt", 0},
                                                                 {"sge", 0},
                                                                 {"ult", 0},
                                                                 {"ule", 0},
                                                                 {"ugt", 1},
                                                                 {"uge", 1}}) {
      QTest::addRow("cmpi %s", qPrintable(predicate))
          << "%f = arith.cmpi " + predicate + ", %p, %q : i32\n%r = arith.extui %f : i1 to i32"
          << QString::number(holds);
      QTest::addRow("index.cmp %s", qPrintable(predicate))
          << "%i = index.casts %p : i32 to index\n%f = index.cmp " + predicate +
                 "(%i, %c2)\n%r = arith.extui %f : i1 to i32"
          << QString::number(holds);
    }
  }

  static void addOtherCases() {
    QTest::newRow("division by zero") << "%r = arith.divsi %p, %w0 : i32" << "?";
    QTest::newRow("i5 wraps") << R"(%n = arith.trunci %p : i32 to i5
      %m = arith.muli %n, %n : i5
      %r = arith.extsi %m : i5 to i32)"
                              << "-15";
    QTest::newRow("i200") << R"(%n = arith.extsi %p : i32 to i200
      %s = arith.constant 150 : i200
      %up = arith.shli %n, %s : i200
      %down = arith.shrsi %up, %s : i200
      %r = arith.trunci %down : i200 to i32)"
                          << "-7";
    QTest::newRow("high word") << "%low, %r = arith.mului_extended %p, %q : i32" << "1";
    QTest::newRow("f32") << R"(%f = arith.sitofp %p : i32 to f32
      %g = arith.constant 3.0 : f32
      %h = arith.divf %f, %g : f32
      %r = arith.bitcast %h : f32 to i32)"
                         << QString::number(std::bit_cast<int>(-7.0F / 3.0F));
    QTest::newRow("bf16 rounds to even") << R"(%f = arith.sitofp %q : i32 to bf16
      %g = arith.constant 516.0 : bf16
      %h = arith.addf %f, %g : bf16
      %e = arith.extf %h : bf16 to f32
      %r = arith.fptosi %e : f32 to i32)" << "520";
    QTest::newRow("unordered") << R"(%f = arith.sitofp %p : i32 to f32
      %nan = arith.constant 0x7FC00000 : f32
      %less = arith.cmpf olt, %f, %nan : f32
      %maybe = arith.cmpf ult, %f, %nan : f32
      %one = arith.select %less, %w1, %w2 : i32
      %r = arith.select %maybe, %one, %w3 : i32)"
                               << "2";
    QTest::newRow("affine") << R"(%i = arith.index_cast %p : i32 to index
      %j = affine.apply affine_map<(d) -> (d mod 4 + (d floordiv 2) * 10)>(%i)
      %r = arith.index_cast %j : index to i32)"
                            << "-39";
    QTest::newRow("swapping loop") << R"(%r, %s = scf.for %i = %c0 to %c16 step %c1
        iter_args(%m = %w0, %n = %w1) -> (i32, i32) {
        %sum = arith.addi %m, %n : i32
        scf.yield %n, %sum : i32, i32
      })" << "987";
    QTest::newRow("while") << R"(%r = scf.while (%n = %q) : (i32) -> i32 {
        %more = arith.cmpi ult, %n, %w16 : i32
        scf.condition(%more) %n : i32
      } do {
      ^bb0(%m: i32):
        %next = arith.muli %m, %w3 : i32
        scf.yield %next : i32
      })" << "18";
    QTest::newRow("cf.switch") << R"(cf.switch %q : i32, [default: ^j(%w0 : i32), 1: ^j(%w1 : i32),
        2: ^j(%p : i32)]
      ^j(%r: i32):)" << "-7";
    QTest::newRow("function") << R"(%once = func.call @abs(%p) : (i32) -> i32
      %twice = func.call @abs(%q) : (i32) -> i32
      %r = arith.addi %once, %twice : i32)"
                              << "9";
    QTest::newRow("global") << R"(%table = memref.get_global @table : memref<3xi32>
      %i = arith.index_cast %q : i32 to index
      %r = memref.load %table[%i] : memref<3xi32>)"
                            << "30";
    QTest::newRow("fresh stack") << R"(%cell = memref.alloca() : memref<i32>
      %r = memref.load %cell[] : memref<i32>)"
                                 << "?";
    QTest::newRow("unknown op") << "%r = vendor.magic %p : i32" << "?";
    QTest::newRow("the same on both paths") << R"(%u = memref.load %c[%c0] : !B
      %f = arith.cmpi eq, %u, %w0 : i32
      %r = scf.if %f -> i32 { scf.yield %q : i32 } else { scf.yield %w2 : i32 })"
                                            << "2";
  }

private slots:
  void computes_data() {
    QTest::addColumn<QString>("code");
    QTest::addColumn<QString>("result");
    addIntegerOps();
    addOtherCases();
  }

  void computes() {
    QFETCH(const QString, code);
    QFETCH(const QString, result);
    Bench bench("%p = memref.load %a[%c0] : !B\n%q = memref.load %a[%c1] : !B\n" +
                    code.toStdString() + "\nmemref.store %r, %b[%c0] : !B",
                DataMode::Exact, R"(
      memref.global constant @table : memref<3xi32> = dense<[10, 20, 30]>
      func.func @abs(%n: i32) -> i32 {
        %zero = arith.constant 0 : i32
        %isNegative = arith.cmpi slt, %n, %zero : i32
        cf.cond_br %isNegative, ^flip, ^keep
      ^flip:
        %m = arith.subi %zero, %n : i32
        return %m : i32
      ^keep:
        return %n : i32
      })");
    bench.fill("a", {-7, 2});
    QCOMPARE(bench.run(), "halt");
    QCOMPARE(bench.words("b", 1), result);
  }

  void addressesThroughViews_data() {
    QTest::addColumn<QString>("code");
    QTest::addColumn<QString>("result");
    QTest::newRow("copy of a transposed corner") << R"(
      %square = memref.expand_shape %a [[0, 1]] output_shape [4, 4] : !B into memref<4x4xi32>
      %corner = memref.subview %square[2, 2] [2, 2] [1, 1]
        : memref<4x4xi32> to memref<2x2xi32, strided<[4, 1], offset: 10>>
      %turned = memref.transpose %corner (i, j) -> (j, i)
        : memref<2x2xi32, strided<[4, 1], offset: 10>> to memref<2x2xi32, strided<[1, 4], offset: 10>>
      %out = memref.reinterpret_cast %b to offset: [0], sizes: [2, 2], strides: [2, 1]
        : !B to memref<2x2xi32>
      memref.copy %turned, %out : memref<2x2xi32, strided<[1, 4], offset: 10>> to memref<2x2xi32>)"
                                                 << "10 14 11 15";
    QTest::newRow("dynamic subview of a selected buffer") << R"(
      scf.for %i = %c0 to %c4 step %c1 {
        %isLow = arith.cmpi slt, %i, %c3 : index
        %from = arith.select %isLow, %a, %c : !B
        %part = memref.subview %from[%i] [4] [%c3] : !B to memref<4xi32, strided<[?], offset: ?>>
        %word = memref.load %part[%c2] : memref<4xi32, strided<[?], offset: ?>>
        memref.store %word, %b[%i] : !B
      })" << "6 7 8 ?";
    QTest::newRow("bytes viewed as words") << R"(
      %bytes = memref.alloc() : memref<16xi8>
      %word = memref.view %bytes[%c4][] : memref<16xi8> to memref<1xi32>
      %value = arith.constant 0x0403 : i32
      memref.store %value, %word[%c0] : memref<1xi32>
      affine.for %i = 0 to 4 {
        %byte = affine.load %bytes[%i + 3] : memref<16xi8>
        %wide = arith.extui %byte : i8 to i32
        affine.store %wide, %b[%i] : !B
      })" << "? 3 4 0";
    QTest::newRow("vectors pass data through") << R"(
      %v = vector.load %a[%c4] : !B, vector<2xi32>
      vector.transfer_write %v, %b[%c0] {in_bounds = [true]} : vector<2xi32>, !B
      %sum = arith.addi %v, %v : vector<2xi32>
      vector.store %sum, %b[%c1] : !B, vector<2xi32>
      memref.store %w3, %b[%c3] : !B)" << "4 ? ? 3";
    QTest::newRow("a fill and a copy of linalg") << R"(linalg.fill ins(%w3 : i32) outs(%b : !B)
      %from = memref.subview %a[5] [2] [3] : !B to memref<2xi32, strided<[3], offset: 5>>
      %to = memref.subview %b[1] [2] [1] : !B to memref<2xi32, strided<[1], offset: 1>>
      linalg.copy ins(%from : memref<2xi32, strided<[3], offset: 5>>) outs(%to : memref<2xi32, strided<[1], offset: 1>>))"
                                                 << "3 5 8 3";
    QTest::newRow("a product of matrices") << R"(linalg.fill ins(%w0 : i32) outs(%b : !B)
      %m = memref.expand_shape %a [[0, 1]] output_shape [4, 4] : !B into memref<4x4xi32>
      %p = memref.expand_shape %b [[0, 1]] output_shape [4, 4] : !B into memref<4x4xi32>
      linalg.matmul ins(%m, %m : memref<4x4xi32>, memref<4x4xi32>) outs(%p : memref<4x4xi32>))"
                                           << "56 62 68 74";
    QTest::newRow("a generic op with its index") << R"(linalg.generic {
          indexing_maps = [affine_map<(i) -> (15 - i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
          ins(%a : !B) outs(%b : !B) {
      ^element(%in: i32, %out: i32):
        %i = linalg.index 0 : index
        %position = arith.index_cast %i : index to i32
        %product = arith.muli %in, %position : i32
        linalg.yield %product : i32
      })" << "0 14 26 36";
    QTest::newRow("linalg of another version") << R"(memref.store %w1, %b[%c0] : !B
      linalg.elemwise_unary {fun = #linalg.unary_fn<abs>} ins(%a : !B) outs(%b : !B)
      linalg.generic {indexing_maps = [], iterator_types = []} outs(%b : !B) {
      }
      memref.store %w2, %b[%c1] : !B)" << "? 2 ? ?";
    QTest::newRow("a branch on unknown data") << R"(
      scf.for %i = %c0 to %c4 step %c1 {
        memref.store %w1, %b[%i] : !B
      }
      %u = memref.load %c[%c0] : !B
      %f = arith.cmpi eq, %u, %w0 : i32
      scf.if %f {
        memref.store %w2, %b[%c2] : !B
      })" << "1 1 ? 1";
  }

  void addressesThroughViews() {
    QFETCH(const QString, code);
    QFETCH(const QString, result);
    Bench bench(code.toStdString());
    bench.fill("a", {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15});
    QCOMPARE(bench.run(), "halt");
    QCOMPARE(bench.words("b", 4), result);
  }

  void kernelOutputIsUnknownButAnInputReadAgainIsKept() {
    Bench bench(R"(func.call @kernel(%a, %b) : (!B, !B) -> ()
                   %again = memref.load %a[%c0] : !B
                   memref.store %again, %b[%c1] : !B)",
                DataMode::Exact, "func.func private @kernel(!B, !B)");
    bench.fill("a", {7});
    QCOMPARE(bench.run(1, true), "a:R0-1 a:E0-16 b:E0-16 b:W1-2 halt");
    QCOMPARE(bench.words("b", 2), "? 7");
  }

  void kernelWithOneOperandWorksInPlace() {
    Bench bench(R"(func.call @kernel(%a) : (!B) -> ()
                   %again = memref.load %a[%c0] : !B
                   memref.store %again, %b[%c0] : !B)",
                DataMode::Exact, "func.func private @kernel(!B)");
    bench.fill("a", {7});
    bench.run();
    QCOMPARE(bench.words("b", 1), "?");
  }

  void fingerprintFollowsInputsAndScalarsButNotLeftovers() {
    const auto outputs = [](const char *scalar, const std::vector<int> &inputs) {
      Bench bench(text(R"(scf.for %i = %c0 to %forever step %c1 {{
                            aie.use_lock(%x, AcquireGreaterEqual, 1)
                            scf.for %k = %c0 to %c2 step %c1 {{
                              aie.use_lock(%y, AcquireGreaterEqual, 1)
                              func.call @accumulate(%a, %b, {0}) : (!B, !B, i32) -> ()
                            }
                            aie.use_lock(%y, Release, 1)
                          })",
                       scalar),
                  DataMode::Fingerprint, "func.func private @accumulate(!B, !B, i32)");
      QStringList all;
      for (std::size_t next = 0; next < inputs.size(); all << bench.words("b", 4)) {
        bench.run(2);
        for (int call = 0; call < 2; ++call) {
          bench.fill("a", std::vector(16, inputs[next++]));
          bench.run(1);
        }
      }
      return all;
    };
    const QStringList results = outputs("%w1", {1, 2, 9, 2, 1, 2});
    QVERIFY(!results[0].contains('?'));
    QVERIFY(results[1] != results[0]);
    QCOMPARE(results[2], results[0]);
    QVERIFY(outputs("%w2", {1, 2})[0] != results[0]);
  }

  void aReductionIsOnlyFingerprintedForAComparison() {
    const auto sumOf = [](sim::DataMode mode, std::int32_t first) {
      Bench bench(R"(linalg.fill ins(%w0 : i32) outs(%b : !B)
        %sum = memref.subview %b[0] [1] [1] : !B to memref<i32, strided<[]>>
        linalg.dot ins(%a, %a : !B, !B) outs(%sum : memref<i32, strided<[]>>))",
                  mode);
      bench.fill("a", {first, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1});
      bench.run();
      return bench.words("b", 1);
    };
    QCOMPARE(sumOf(sim::DataMode::Exact, 3), "24");
    QCOMPARE(sumOf(sim::DataMode::Exact, -3), "24");
    QVERIFY(sumOf(sim::DataMode::Fingerprint, 3) != sumOf(sim::DataMode::Fingerprint, -3));
  }

  void streamsCarryValues() {
    Bench bench(R"(%in = aie.get_stream(%w1 : i32) : i32
                   %wide = arith.extsi %in : i32 to i512
                   aie.put_cascade(%wide : i512))");
    QCOMPARE(bench.run(1), "get 1 1");
    bench.core().payload() = sim::Memory(std::vector<std::uint8_t>{0xFE, 0xFF, 0xFF, 0xFF});
    QCOMPARE(bench.run(1), "put 0 16");
    std::vector<std::uint8_t> extended(64, 0xFF);
    extended[0] = 0xFE;
    QVERIFY(bench.core().payload() == sim::Memory(extended));
  }

  /// Summaries are what data off goes by, so they must cover what really happens.
  void stepsCoverEveryWriteAndAreTheSameWithDataOff() {
    for (int seed = 0; seed < 300; ++seed) {
      const std::string code = RandomCode(seed).block(0, {"%c0", "%c1", "%c3", "%c4"});
      Bench exact(code);
      Bench off(code, DataMode::Off);
      exact.fill("a", std::vector(16, 5));
      const QString steps = exact.run(10'000, true);
      QVERIFY2(steps == off.run(10'000, true) && exact.work == off.work, code.c_str());
      for (const char *name : {"b", "c"}) {
        QStringList words = exact.words(name, 16).split(' ');
        for (const auto &match :
             QRegularExpression(name + QString(":W(\\d+)-(\\d+)")).globalMatch(steps))
          std::fill(words.begin() + match.captured(1).toInt(),
                    words.begin() + match.captured(2).toInt(), "?");
        QVERIFY2(words.count("?") == 16, code.c_str());
      }
    }
  }
};

QTEST_APPLESS_MAIN(CoreValuesTest)
#include "CoreValuesTest.moc"

// Qt's headers are precompiled, and MLIR has functions of this name.
#undef emit

#include "engine/ir/Editor.h"
#include "engine/ir/Locations.h"
#include "engine/ir/Writer.h"
#include "engine/ir/aie/ArrayOps.h"
#include "engine/ir/aie/DmaOps.h"
#include "tests/support/Support.h"

#include <random>

using namespace sluice;
using ir::Field;
using test::replaced;

namespace {

const std::string march = R"(aie.device(npu1_1col) {
  %mem = aie.tile(0, 1)
  %buf = aie.buffer(%mem) : memref<64xi32>
  %free = aie.lock(%mem, 0) {init = 0x2 : i32, sym_name = "free"}
  %full = aie.lock(%mem, 1)
  aie.objectfifo @f(%mem, {%mem}, 2 : i32) : !aie.objectfifo<memref<8xi32>>
  aie.memtile_dma(%mem) {
    %fill = aie.dma_start(S2MM, 0, ^first, ^done)
  ^first:
    aie.use_lock(%free, AcquireGreaterEqual, 1)
    aie.dma_bd(%buf : memref<64xi32>, 0, 32, [<size = 4, stride = 8>, <size = 8, stride = 1>]) // ping
    aie.use_lock(%full, Release, 1)
    aie.next_bd ^first
  ^done:
    aie.end
  }
}
)";

const std::string august = R"(aie.device(npu1_1col) {
  %mem = aie.tile(0, 1)
  %buf = aie.buffer(%mem) : memref<64xi32>
  %free = aie.lock(%mem, 0)
  aie.memtile_dma(%mem) {
    %one = arith.constant 1 : i32
    aie.dma_start(S2MM, 0, ^first, ^done)
  ^first:
    aie.use_lock(%free, AcquireGreaterEqual, %one)
    aie.dma_bd(%buf : memref<64xi32> len = %one)
    aie.use_lock(%free, Release, %one)
    aie.next_bd ^first
  ^done:
    aie.end
  }
}
)";

std::string everywhere(const std::string &text, llvm::StringRef from, llvm::StringRef to) {
  return llvm::join(llvm::split(text, from), to);
}

/// A text while it is edited.
struct Session {
  explicit Session(std::string original)
      : text(std::move(original)), source(ir::read(text, {.mapSource = true})), editor(source) {}

  template <typename Op>
  Op find(std::size_t index = 0) {
    std::vector<Op> ops;
    source.module->walk([&](Op op) { ops.push_back(op); });
    return ops.at(index);
  }
  std::string result() { return ir::applied(text, editor.changes()); }

  std::string text;
  ir::Source source;
  ir::Editor editor;
};

std::string firstProblemOf(const std::string &text) {
  const ir::Source source = ir::read(text);
  if (source.problems.empty())
    return "none";
  const Problem &problem = source.problems.front();
  return std::string(problem.kind.code) + " " + std::to_string(problem.location.line) + ": " +
         problem.message;
}

} // namespace

#define COMPARE_TEXT(actual, expected)                                                             \
  QCOMPARE(QByteArray::fromStdString(actual), QByteArray::fromStdString(expected))

class TextTest : public QObject {
  Q_OBJECT

private slots:
  void readsAFileHoweverItWasSaved() {
    const auto printed = [](const std::string &text) {
      const ir::Source source = ir::read(text);
      return source.module ? ir::write(*source.module, source.syntax) : firstProblemOf(text);
    };
    const std::string banner = "// -----// IR Dump After Pass (pass) //----- //\n";
    const std::string earlier = banner + august;
    const std::vector<std::string> variants{"\xEF\xBB\xBF" + march,
                                            everywhere(march, "\n", "\r\n"),
                                            everywhere(march, "\n", "\r"),
                                            everywhere(march, "  ", "\t"),
                                            "// Größe: 64 \"Wörter\n" + march,
                                            "module {\n" + march + "}",
                                            "module { module {\n" + march + "}}",
                                            banner + march,
                                            earlier + banner + march,
                                            "hal.executable private @kernel {\n" + march + "}",
                                            replaced(march, "aie.end", "aie.end loc(#here)") +
                                                "#here = loc(\"design.py\":3:1)\n"};
    for (const std::string &variant : variants)
      COMPARE_TEXT(printed(variant), printed(march));
  }

  void everyKindOfLineEndCountsOnce() {
    for (const char *end : {"\n", "\r\n", "\r", "\r\r\n"}) {
      const ir::Source source = ir::read(
          everywhere("aie.device(npu1) {\n// \"\n\n  %t = aie.tile(9, 0)\n}\n", "\n", end));
      QCOMPARE(source.problems.at(0).location, (SourceLocation{4, 8}));
    }
  }

  void namesWhatIsNoDesign_data() {
    QTest::addColumn<QByteArray>("text");
    QTest::addColumn<QByteArray>("expected");
    QTest::newRow("empty") << QByteArray() << QByteArray("no-design 1: there is no aie.device");
    QTest::newRow("python") << QByteArray("import aie\ndef f(): pass")
                            << QByteArray("no-design 1: this is a Python");
    QTest::newRow("air") << QByteArray("air.herd @h tile () in ()")
                         << QByteArray("no-design 1: this is AIR");
    QTest::newRow("tensors") << QByteArray("%0 = tensor.empty()")
                             << QByteArray("no-design 1: this IR is from before");
    QTest::newRow("loose") << QByteArray("%t = aie.tile(7, 3)")
                           << QByteArray("no-design 1: these ops are in no aie.device");
    QTest::newRow("versal") << QByteArray("\naie.device(xcvc1902) {}")
                            << QByteArray("unsupported-device 2: xcvc1902 is a Versal");
    QTest::newRow("utf-16") << QByteArray("\xFF\xFEm\0o\0", 6)
                            << QByteArray("syntax 1: this is binary data or UTF-16");
    QTest::newRow("coloured") << QByteArray("\n\x1B[1mmodule")
                              << QByteArray("syntax 2: the text holds a terminal's");
    QTest::newRow("deep") << QByteArray("module {\n").repeated(100'000)
                          << QByteArray("input-too-large 101: brackets");
  }
  void namesWhatIsNoDesign() {
    QFETCH(QByteArray, text);
    QFETCH(QByteArray, expected);
    QCOMPARE(QByteArray::fromStdString(firstProblemOf(text.toStdString())).left(expected.size()),
             expected);
  }

  void problemsStandInTheTextAndCiteTheirOrigin() {
    const ir::Source source = ir::read(
        replaced(march, "aie.tile(0, 1)", R"(aie.tile(9, 1) loc("iron:mem"("design.py":11:4)))"));
    QCOMPARE(source.problems.size(), 1U);
    QVERIFY((source.problems.front().location == SourceLocation{2, 10}));
    COMPARE_TEXT(source.problems.front().notes.at(0).message,
                 "generated from iron:mem (design.py:11:4)");
  }

  void aDamagedFileIsReadOrGetsALocatedError() {
    const std::string whole = test::contentsOf("tests/lit/aie/unknown.mlir") + august;
    std::mt19937 random(1);
    for (int round = 0; round < 300; ++round) {
      std::string text = whole;
      text.erase(random() % text.size(), round % 3 == 0 ? text.size() : 1 + random() % 8);
      const ir::Source source = ir::read(text, {.mapSource = true});
      QVERIFY2(source.module || source.problems.at(0).location.line > 0, text.c_str());
    }
  }

  void aBrokenRuleCanBeMended() {
    const std::string broken = replaced(march, "stride = 8", "stride = 80");
    QVERIFY(!ir::read(broken).module);
    const ir::Source source = ir::read(broken, {.mapSource = true, .keepBroken = true});
    QVERIFY(source.module && source.problems.at(0).isError());
  }

  void anOpsRangeEndsWithItsType() {
    Session session(march);
    mlir::Operation *fifo = session.source.map->opAt(march.find("@f"));
    COMPARE_TEXT(std::string(session.source.map->rangeOf(fifo)->in(march)),
                 "aie.objectfifo @f(%mem, {%mem}, 2 : i32) : !aie.objectfifo<memref<8xi32>>");
  }

  void aFieldEditChangesOnlyItsToken() {
    Session session("\xEF\xBB\xBF" + march);
    session.editor.setNumber(session.find<aie::DmaBdOp>(), Field::Stride, 16, 0);
    session.editor.setNumber(session.find<aie::LockOp>(), Field::LockInit, 26);
    session.editor.setNumber(session.find<aie::DmaStartOp>(), Field::Direction,
                             raw(Direction::MM2S));
    session.editor.setOperand(session.find<aie::UseLockOp>(), Field::Lock,
                              session.find<aie::LockOp>(1));
    COMPARE_TEXT(session.result(),
                 replaced(replaced(replaced(replaced(session.text, "stride = 8", "stride = 16"),
                                            "0x2", "0x1A"),
                                   "S2MM", "MM2S"),
                          "(%free, Acq", "(%full, Acq"));
  }

  void aFieldThatWasLeftOutIsAdded() {
    Session session(march);
    session.editor.setNumber(session.find<aie::DmaStartOp>(), Field::RepeatCount, 4);
    session.editor.setNumber(session.find<aie::LockOp>(1), Field::LockInit, 3);
    COMPARE_TEXT(session.result(), replaced(replaced(march, "^done)", "^done, repeat_count = 4)"),
                                            "(%mem, 1)", "(%mem, 1) {init = 3 : i32}"));
  }

  void aSharedConstantIsLeftAlone() {
    Session session(august);
    session.editor.setNumber(session.find<aie::DmaBdOp>(), Field::Length, 8);
    session.editor.setNumber(session.find<aie::UseLockOp>(1), Field::LockAmount, 2);
    COMPARE_TEXT(
        session.result(),
        replaced(replaced(august, "len = %one)", "len = 8)\n    %c2_i32 = arith.constant 2 : i32"),
                 "Release, %one", "Release, %c2_i32"));
  }

  void attributesComeAndGoWithoutATrace() {
    Session adding(march);
    mlir::Builder builder(adding.source.context.get());
    adding.editor.setAttribute(adding.find<aie::DeviceOp>(), "sluice.wait",
                               builder.getStringAttr("poll"));
    for (mlir::Operation *op : {&*adding.find<aie::BufferOp>(), &*adding.find<aie::LockOp>()})
      for (const char *name : {"a", "b"})
        adding.editor.setAttribute(op, name, builder.getUnitAttr());
    const std::string added = adding.result();
    COMPARE_TEXT(added,
                 replaced(replaced(replaced(march, "\n}\n", "\n} {sluice.wait = \"poll\"}\n"),
                                   "(%mem) :", "(%mem) {a, b} :"),
                          "\"free\"}", "\"free\", a, b}"));

    Session removing(added);
    removing.editor.setAttribute(removing.find<aie::DeviceOp>(), "sluice.wait", nullptr);
    for (mlir::Operation *op : {&*removing.find<aie::BufferOp>(), &*removing.find<aie::LockOp>()})
      for (const char *name : {"a", "b"})
        removing.editor.setAttribute(op, name, nullptr);
    COMPARE_TEXT(removing.result(), march);
  }

  void newOpsFollowTheFilesHabits() {
    const auto habits = [](const std::string &text) {
      return everywhere(everywhere(text, "  ", "\t"), "\n", "\r\n");
    };
    Session session(habits(march));
    auto next = session.find<aie::NextBdOp>();
    mlir::OpBuilder builder(next);
    mlir::Block *block = builder.createBlock(session.find<aie::DmaStartOp>().getNextStart());
    aie::DmaBdOp::create(builder, next.getLoc(), session.find<aie::BufferOp>(), 32, 32);
    aie::NextBdOp::create(builder, next.getLoc(), next.getDest());
    next->setSuccessor(block, 0);
    session.editor.modified(next);
    session.editor.erase(session.find<aie::UseLockOp>());
    COMPARE_TEXT(
        session.result(),
        habits(replaced(replaced(march, "    aie.use_lock(%free, AcquireGreaterEqual, 1)\n", ""),
                        "aie.next_bd ^first",
                        "aie.next_bd ^bd\n  ^bd:\n    aie.dma_bd(%buf : memref<64xi32>, 32, 32)\n  "
                        "  aie.next_bd ^first")));
  }

  void aMovedOpKeepsItsTextAndComment() {
    Session session(march);
    auto bd = session.find<aie::DmaBdOp>();
    session.editor.moved(bd, mlir::OpBuilder(session.find<aie::NextBdOp>()).clone(*bd));
    session.editor.erase(bd);
    const std::string release = "    aie.use_lock(%full, Release, 1)\n";
    COMPARE_TEXT(session.result(), replaced(replaced(march, release, ""), "    aie.dma_bd",
                                            release + "    aie.dma_bd"));
  }

  void anEmptiedRegionOfAListIsRefilledInPlace() {
    const std::string text = R"(aie.device(npu1) {
  %mem = aie.tile(0, 1)
  %buf = "aie.buffer"(%mem) <{address = 0 : i32, sym_name = "b"}> : (index) -> memref<64xi32>
  aie.memtile_dma(%mem) {
    aie.dma(S2MM, 0) [{
      aie.dma_bd(%buf : memref<64xi32>, 0, 1)
    }, {
      aie.dma_bd(%buf : memref<64xi32>, 0, 2)
    }]
    aie.end
  }
})";
    Session session(text);
    auto old = session.find<aie::DmaBdOp>(1);
    mlir::OpBuilder builder(old);
    aie::DmaBdOp::create(builder, old.getLoc(), old.getBuffer(), 0, 3);
    session.editor.erase(old);
    session.editor.setAttribute(session.find<aie::BufferOp>(), "address", nullptr);
    COMPARE_TEXT(session.result(),
                 replaced(replaced(text, "0, 2)", "0, 3)"), "address = 0 : i32, ", ""));
  }

  void anEmptyDeviceCanBeFilled() {
    Session session("aie.device(npu2) {}\n");
    auto builder = mlir::OpBuilder::atBlockBegin(session.find<aie::DeviceOp>().getBody());
    const mlir::Value tile = aie::TileOp::create(builder, builder.getUnknownLoc(), TileId{0, 1});
    aie::LockOp::create(builder, ir::named("my lock", builder.getUnknownLoc()), tile, 0, 1, "");
    COMPARE_TEXT(session.result(), "aie.device(npu2) {\n  %tile_0_1 = aie.tile(0, 1)\n"
                                   "  %my_lock = aie.lock(%tile_0_1, 0) {init = 1 : i32}\n}\n");
  }
};

QTEST_APPLESS_MAIN(TextTest)
#include "TextTest.moc"

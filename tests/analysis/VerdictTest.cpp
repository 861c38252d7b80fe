#include "engine/analysis/Compare.h"
#include "engine/target/Text.h"
#include "tests/analysis/VerdictCases.h"
#include "tests/support/Support.h"

#include <QDir>
#include <QTest>

using namespace sluice;
using test::allCases;
using test::Case;
using test::Changes;
using test::design;
using test::transfer;

class VerdictTest : public QObject {
  Q_OBJECT

private slots:
  void mendedDesignsComplete() {
    for (const auto &entry : std::filesystem::directory_iterator("tests/analysis/designs"))
      VERIFY_VERDICT(test::checkFile(entry.path()), Verdict::Completes);
  }

  void anUnfinishedObjectIsNotMissedAfterAReload() {
    VERIFY_VERDICT(test::checkFile("tests/analysis/reload-after-running-ahead.mlir"),
                   Verdict::Completes);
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

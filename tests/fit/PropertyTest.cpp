#include "engine/document/remedy/Remedy.h"
#include "engine/program/ProblemKinds.h"
#include "tests/fit/Generator.h"
#include "tests/fit/Trial.h"
#include "tests/support/Support.h"

#include <QTest>

using namespace sluice;

/// By default a quick slice of short chains. SLUICE_FIT_DESIGNS=N takes N designs of full size,
/// from seed SLUICE_FIT_FIRST on.
class PropertyTest : public QObject {
  Q_OBJECT

private slots:
  void fitsEveryDesignThatCompletesOnUnlimitedIds_data() {
    QTest::addColumn<int>("seed");
    QTest::addColumn<int>("longestChain");
    const int count = qEnvironmentVariableIntValue("SLUICE_FIT_DESIGNS");
    const int first = qEnvironmentVariableIntValue("SLUICE_FIT_FIRST");
    for (int seed = first; seed < first + (count > 0 ? count : 12); ++seed)
      QTest::addRow("seed %d", seed) << seed << (count > 0 ? 2000 : 120);
  }

  void fitsEveryDesignThatCompletesOnUnlimitedIds() {
    QFETCH(int, seed);
    QFETCH(int, longestChain);
    const document::SnapshotPtr original =
        test::checkText(test::generateDesign(seed, longestChain));
    for (const Problem &found : original->report.problems)
      QVERIFY2(found.kind == problem::bdExhausted || found.kind.verdict == Verdict::Completes,
               test::summaryOf(*original));

    std::map<fit::Strategy, Cycles> times;
    using enum fit::Strategy;
    const fit::WaitKind wait = seed % 4 == 3 ? fit::WaitKind::Poll : fit::WaitKind::Token;
    for (const fit::Strategy strategy : {Auto, Finite, Reset}) {
      const auto remedy = document::fitDesign(*original, {.strategy = strategy, .wait = wait}, {},
                                              document::Detail::ReportOnly);
      const QByteArray name = toString(strategy).c_str();
      QVERIFY2(remedy, remedy ? name : name + ": " + remedy.error().message.c_str());
      VERIFY_VERDICT(remedy->result, Verdict::Completes);
      QVERIFY2(remedy->result->report.repeatable, name);
      const auto fault = test::faultOf(*remedy->result, *original, 2, 1);
      QVERIFY2(!fault, name + ": " + fault.value_or("").c_str());
      times[strategy] = remedy->figures.cycles;
    }
    QVERIFY(times[Auto] <= std::min(times[Finite], times[Reset]));
  }
};

QTEST_APPLESS_MAIN(PropertyTest)
#include "PropertyTest.moc"

#include "engine/document/remedy/Remedy.h"
#include "engine/program/ProblemKinds.h"
#include "tests/fit/Generator.h"
#include "tests/fit/Trial.h"
#include "tests/support/Support.h"

#include <QTest>

using namespace sluice;

/// By default a quick slice of short chains. SLUICE_FIT_DESIGNS=N takes N designs with long ones,
/// from seed SLUICE_FIT_FIRST on. The strategies and the kinds of wait take turns.
class PropertyTest : public QObject {
  Q_OBJECT

  static constexpr int quickChain = 120;

private slots:
  void fitsEveryDesignThatCompletesOnUnlimitedIds_data() {
    QTest::addColumn<int>("seed");
    QTest::addColumn<int>("longestChain");
    const int count = qEnvironmentVariableIntValue("SLUICE_FIT_DESIGNS");
    const int first = qEnvironmentVariableIntValue("SLUICE_FIT_FIRST");
    for (int seed = first; seed < first + (count > 0 ? count : 24); ++seed)
      QTest::addRow("seed %d", seed) << seed << (count > 0 ? 2000 : quickChain);
  }

  void fitsEveryDesignThatCompletesOnUnlimitedIds() {
    QFETCH(int, seed);
    QFETCH(int, longestChain);
    const document::SnapshotPtr original =
        test::checkText(test::generateDesign(seed, {longestChain, 32}));
    for (const Problem &found : original->report.problems)
      QVERIFY2(found.kind == problem::bdExhausted || found.kind.verdict == Verdict::Completes,
               test::summaryOf(*original));

    const fit::Strategy strategy =
        std::array{fit::Strategy::Auto, fit::Strategy::Finite, fit::Strategy::Reset}[seed % 3];
    const fit::WaitKind wait = seed % 4 == 3 ? fit::WaitKind::Poll : fit::WaitKind::Token;
    const auto fitBy = [&](fit::Strategy chosen) {
      return document::fitDesign(*original, {.strategy = chosen, .wait = wait}, {},
                                 document::Detail::ReportOnly);
    };
    const auto remedy = fitBy(strategy);
    VERIFY_OK(remedy);
    VERIFY_VERDICT(remedy->result, Verdict::Completes);
    QVERIFY(remedy->result->report.repeatable);
    const auto fault = test::faultOf(*remedy->result, *original, 2, 1);
    QVERIFY2(!fault, fault.value_or("").c_str());

    if (strategy == fit::Strategy::Auto && longestChain == quickChain)
      for (const fit::Strategy other : {fit::Strategy::Finite, fit::Strategy::Reset}) {
        const auto rival = fitBy(other);
        VERIFY_OK(rival);
        QVERIFY(remedy->figures.cycles <= rival->figures.cycles);
      }
  }
};

QTEST_APPLESS_MAIN(PropertyTest)
#include "PropertyTest.moc"

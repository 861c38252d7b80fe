#include "engine/document/remedy/Remedy.h"
#include "engine/program/ProblemKinds.h"
#include "engine/target/Text.h"
#include "tests/fit/Generator.h"
#include "tests/fit/Trial.h"
#include "tests/support/Support.h"

#include <QTest>

#include <random>

using namespace sluice;

namespace {

/// What the designs so far have had.
struct Coverage {
  void add(const document::Snapshot &design) {
    std::map<TileId, int> channels;
    for (const sim::ChannelTrace &channel : design.trace.channels)
      if (channel.id.tile.kind() == TileKind::Memtile) {
        ++channels[channel.id.tile];
        chainLengths.insert(std::ssize(design.trace.chainOf(channel.tasks.front())));
      }
    columns.insert(std::ssize(channels));
    for (const auto &[tile, count] : channels)
      channelsOfAMemtile.insert(count);
    const Configuration &configuration = design.program.configurations.front();
    withCores += !configuration.cores.empty();
    withBroadcasts += std::ranges::any_of(design.trace.inboxes, [&](const sim::Inbox &inbox) {
      return std::ranges::count(
                 design.trace.inboxes, inbox.deliveries.front().sender,
                 [](const sim::Inbox &each) { return each.deliveries.front().sender; }) > 1;
    });
    tooLarge += design.report.verdict == Verdict::DoesNotFit;
  }

  std::set<std::int64_t> columns;
  std::set<std::int64_t> channelsOfAMemtile;
  std::set<std::int64_t> chainLengths;
  int withCores = 0;
  int withBroadcasts = 0;
  int tooLarge = 0;
};

} // namespace

/// By default a quick slice of short chains. SLUICE_FIT_DESIGNS=N takes N designs with long ones,
/// from seed SLUICE_FIT_FIRST on. The strategies and the kinds of wait take turns.
class PropertyTest : public QObject {
  Q_OBJECT

  static constexpr int quickChain = 120;
  static constexpr int timings = 3;

  Coverage m_coverage;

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

    m_coverage.add(*original);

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
    // A timing's kind follows from its number too, and must not keep in step with the strategy.
    const auto fault =
        test::faultOf(*remedy->result, *original, 2, timings, std::mt19937(seed)() / 2);
    QVERIFY2(!fault, fault.value_or("").c_str());
    VERIFY_OK(test::proofOf(*remedy->result));

    if (strategy == fit::Strategy::Auto && longestChain == quickChain)
      for (const fit::Strategy other : {fit::Strategy::Finite, fit::Strategy::Reset}) {
        const auto rival = fitBy(other);
        VERIFY_OK(rival);
        QVERIFY(remedy->figures.cycles <= rival->figures.cycles);
      }
  }

  void theDesignsSpanTheirRanges() {
    const auto &[columns, channels, lengths, withCores, withBroadcasts, tooLarge] = m_coverage;
    if (columns.empty())
      QSKIP("no design was generated");
    qInfo("%s", text("{0} did not fit, {1} had cores and {2} broadcasts; columns: {3}; channels of "
                     "a memtile: {4}; chains of {5} to {6} BDs",
                     tooLarge, withCores, withBroadcasts,
                     llvm::make_range(columns.begin(), columns.end()),
                     llvm::make_range(channels.begin(), channels.end()), *lengths.begin(),
                     *lengths.rbegin())
                    .c_str());
    if (qEnvironmentVariableIntValue("SLUICE_FIT_DESIGNS") < 2000)
      return;
    QCOMPARE(columns.size(), 4U);
    QCOMPARE(channels.size(), 12U);
    QVERIFY(*lengths.begin() <= 2 && *lengths.rbegin() >= 2000);
    QVERIFY(withCores > 0 && withBroadcasts > 0);
  }
};

QTEST_APPLESS_MAIN(PropertyTest)
#include "PropertyTest.moc"

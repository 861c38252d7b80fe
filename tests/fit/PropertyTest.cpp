#include "engine/document/remedy/Remedy.h"
#include "engine/program/ProblemKinds.h"
#include "engine/target/Text.h"
#include "tests/fit/Generator.h"
#include "tests/fit/Steered.h"

#include <QTest>

#include <deque>
#include <random>

using namespace sluice;
using namespace sluice::test;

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

/// A relay whose sequence moves its blocks in chunks of any size, with tasks, waits, polls and
/// restarts in any order that finishes. IDs are taken at random, so many are hazards.
std::string randomRelay(std::uint32_t seed) {
  std::mt19937 random(seed);
  const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
  const int reads = std::array{2, 8, 40}[below(3)];
  const int blockCount = 1 + below(8);
  const int ids = 1 + below(8);
  const bool restarts = below(3) == 0;
  struct Side {
    std::string name;
    int block;
    int pushed = 0;
    int proven = 0;
    int tasks = 0;
    /// Where the tasks end whose tokens are still to be taken.
    std::deque<int> tokens;
  } input{"in", 64}, output{"out", 8 * reads};

  std::string sequence;
  const auto push = [&](Side &side, bool token) {
    const int words =
        std::min(side.block / 2 * (1 + below(4)), blockCount * side.block - side.pushed);
    if (words == 0)
      return;
    const int id = (&side == &output ? 8 : 0) + side.tasks++ % ids;
    const std::string transfer = linear(side.name, id, side.pushed, words);
    sequence += token && &side == &input ? withToken(transfer) : transfer;
    side.pushed += words;
    if (token)
      side.tokens.push_back(side.pushed);
  };
  // The relay holds one block.
  const auto reach = [&](const Side &side) {
    return &side == &input ? (output.pushed / output.block + 1) * input.block
                           : input.pushed / input.block * output.block;
  };
  const auto await = [&](Side &side) {
    if (side.tokens.empty() || side.tokens.front() > reach(side))
      return;
    sequence += &side == &input ? awaitInput : awaitOutput;
    side.proven = side.tokens.front();
    side.tokens.pop_front();
  };
  while (output.proven < blockCount * output.block || !input.tokens.empty()) {
    switch (below(8)) {
    case 0:
      push(input, below(2) == 0);
      break;
    case 1:
      push(output, true);
      break;
    case 2:
    case 3:
      await(input);
      break;
    case 4:
    case 5:
      await(output);
      break;
    case 6:
      if (below(4) == 0 && input.pushed <= reach(input))
        sequence += pollOf(feeder, std::array{reg::ChannelStatus::idleMask,
                                              reg::ChannelStatus::nothingWaitingMask,
                                              reg::ChannelStatus::queueRoomMask}[below(3)]);
      break;
    default:
      if (restarts && input.pushed == 0 && !sequence.ends_with(pushHead))
        sequence += resetReader + pushHead;
    }
  }
  return relay(1, scattered(reads), sequence, blockCount * input.block, blockCount * output.block);
}

/// The strategies and the kinds of wait take turns.
fit::Request requestOf(int seed) {
  return {.strategy = std::array{fit::Strategy::Auto, fit::Strategy::Finite,
                                 fit::Strategy::Reset}[seed % 3],
          .wait = seed % 4 == 3 ? fit::WaitKind::Poll : fit::WaitKind::Token};
}

} // namespace

/// By default a quick slice of short chains. SLUICE_FIT_DESIGNS=N takes N designs with long ones,
/// from seed SLUICE_FIT_FIRST on.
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
    const document::SnapshotPtr original = checkText(generateDesign(seed, {longestChain, 32}));
    for (const Problem &found : original->report.problems)
      QVERIFY2(found.kind == problem::bdExhausted || found.kind.verdict == Verdict::Completes,
               summaryOf(*original));

    m_coverage.add(*original);

    const fit::Request request = requestOf(seed);
    const auto fitBy = [&](fit::Strategy chosen) {
      return document::fitDesign(*original, {.strategy = chosen, .wait = request.wait}, {},
                                 document::Detail::ReportOnly);
    };
    const auto remedy = fitBy(*request.strategy);
    VERIFY_OK(remedy);
    VERIFY_VERDICT(remedy->result, Verdict::Completes);
    QVERIFY(remedy->result->report.repeatable);
    // A timing's kind follows from its number too, and must not keep in step with the strategy.
    const auto fault = faultOf(*remedy->result, *original, 2, timings, std::mt19937(seed)() / 2);
    QVERIFY2(!fault, fault.value_or("").c_str());
    VERIFY_OK(proofOf(*remedy->result));

    if (request.strategy == fit::Strategy::Auto && longestChain == quickChain)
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

  /// SLUICE_FIT_SEQUENCES=N takes more.
  void mendsAndShrinksRandomSequences() {
    const int count = std::max(qEnvironmentVariableIntValue("SLUICE_FIT_SEQUENCES"), 60);
    int mended = 0;
    int shrunk = 0;
    for (int seed = 0; seed < count; ++seed) {
      const std::string ir = randomRelay(seed);
      const auto context = qScopeGuard([&] {
        if (QTest::currentTestFailed())
          qInfo("seed %d:\n%s", seed, ir.substr(ir.find("aie.runtime_sequence")).c_str());
      });
      const document::SnapshotPtr original = checkText(ir);
      const auto remedy = document::fitDesign(*original, requestOf(seed));
      VERIFY_OK(remedy);
      // A restart can overtake the last release of the dispatch before, in the original too.
      const bool repeatable = remedy->result->report.repeatable;
      QVERIFY(repeatable || (!original->report.repeatable && lineOf(ir, resetReader) > 0));
      const int dispatches = repeatable ? 3 : 1;
      VERIFY_REMEDY(remedy, original, dispatches);
      VERIFY_OK(proofOf(*remedy->result));
      mended += lineOf(remedy->result->source.bytes, "sluice.mend") > 0;

      const document::SnapshotPtr shorter = optimized(*remedy->result);
      VERIFY_VERDICT(shorter, Verdict::Completes);
      QVERIFY(shorter->report.repeatable || !repeatable);
      const auto fault = faultOf(*shorter, *original, dispatches, timings, timings);
      QVERIFY2(!fault, fault.value_or("").c_str());
      shrunk += shorter->report.waits < original->report.waits;
    }
    qInfo("%d were mended, and %d have fewer waits than they were written with", mended, shrunk);
    QVERIFY(mended > 0 && shrunk > 0);
  }
};

QTEST_APPLESS_MAIN(PropertyTest)
#include "PropertyTest.moc"

#include "engine/analysis/Check.h"
#include "engine/analysis/Footprint.h"
#include "engine/program/Addressing.h"
#include "engine/program/routing/Router.h"
#include "engine/sim/Simulator.h"

#include <llvm/Support/Endian.h>

#include <QTest>

#include <random>
#include <set>

using namespace sluice;

namespace {

constexpr TileId shim{0, 0};
constexpr TileId memtile{0, 1};
constexpr ChannelId hostReader{shim, Direction::MM2S, 0};
constexpr ChannelId hostWriter{shim, Direction::S2MM, 0};
constexpr ChannelId filler{memtile, Direction::S2MM, 0};
constexpr ChannelId drainer{memtile, Direction::MM2S, 0};
constexpr LockId full{memtile, 0};

void start(Commands &commands, ChannelId channel, const Bd &bd, std::int64_t runs = 1) {
  const BdId id{raw(channel.direction)};
  commands.push_back({cmd::WriteBd{channel.tile, id, std::make_shared<const Bd>(bd)}});
  commands.push_back({cmd::Push{channel, id, runs, channel == hostWriter}});
}

/// Argument 0 goes into a memtile, and what `runs` runs of `pattern` read there into argument 1.
Program roundTrip(Words stored, Bd pattern, std::int64_t runs = 1) {
  Program program{.device = {Chip::Npu1, 1}, .sequence = Commands{}};
  Configuration &configuration = program.configurations.front();
  configuration.flows = {{.source = endpointOf(hostReader), .destinations = {endpointOf(filler)}},
                         {.source = endpointOf(drainer), .destinations = {endpointOf(hostWriter)}}};
  const std::vector<RouteRequest> requests{{configuration.flows[0]}, {configuration.flows[1]}};
  if (!routeFlows(configuration.routing, program.device, requests).empty() ||
      !addTokenRoute(configuration.routing, program.device, shim))
    qFatal("the flows cannot be routed");

  pattern.memory = memtile;
  pattern.acquire = Acquire{full};
  start(configuration.setup, filler,
        {.memory = memtile, .length = stored, .release = Release{full, static_cast<int>(runs)}});
  start(configuration.setup, drainer, pattern, runs);
  Commands &sequence = *program.sequence;
  sequence.push_back(
      {cmd::Write{addressOf(reg::ChannelControl{hostWriter}),
                  reg::ChannelControl::controllerId.put(raw(controllerIdOf(shim)))}});
  start(sequence, hostReader, {.memory = shim, .argument = ArgumentIndex{0}, .length = stored});
  start(sequence, hostWriter,
        {.memory = shim, .argument = ArgumentIndex{1}, .length = pattern.length * runs});
  sequence.push_back({cmd::Sync{hostWriter}});
  return program;
}

/// The output for the input 1, 2, 3 and so on. Unknown words are -1.
std::vector<int> outputOf(const Program &program, Words input) {
  std::vector<std::uint8_t> bytes(toBytes(input).count);
  for (int word = 0; word < input.count; ++word)
    llvm::support::endian::write32le(&bytes[word * bytesPerWord], word + 1);
  const sim::Trace trace =
      sim::simulate(program, {.data = sim::DataMode::Exact,
                              .inputs = {{{ArgumentIndex{0}, sim::Memory(bytes)}}}});
  const sim::Memory &output = trace.dispatches.front().arguments.at(ArgumentIndex{1});
  std::vector<int> words;
  for (std::size_t at = 0; at < output.bytes.size(); at += bytesPerWord)
    words.push_back(output.known[at] != 0
                        ? static_cast<int>(llvm::support::endian::read32le(&output.bytes[at]))
                        : -1);
  return words;
}

Bd randomBd(std::mt19937 &random) {
  Bd bd{.address = toBytes(Words(random() % 40)), .length = Words(1 + random() % 60)};
  for (int level = 0; level < maxDimensions; ++level)
    bd.dimensions[level] = {
        .wrap = level + 1 == maxDimensions ? 0 : static_cast<std::int64_t>(random() % 6),
        .step = Words(1 + random() % (level == 0 ? 2 : 24))};
  return bd;
}

std::vector<std::int64_t> addressesOf(const Bd &bd) {
  std::vector<std::int64_t> addresses;
  for (AddressWalker walker(bd); !walker.done();) {
    const Stretch stretch = walker.next(Words(7));
    for (std::int64_t index = 0; index < stretch.count.count; ++index)
      addresses.push_back((toWords(bd.address) + stretch.offset + stretch.step * index).count);
  }
  return addresses;
}

} // namespace

class SimulatorTest : public QObject {
  Q_OBJECT

private slots:
  void generatesAddressesInFourDimensions() {
    const Bd pattern{.length = Words(16),
                     .dimensions = {{{2, Words(8)}, {2, Words(4)}, {2, Words(2)}, {0, Words(1)}}}};
    QCOMPARE(outputOf(roundTrip(Words(16), pattern), Words(16)),
             (std::vector{1, 9, 5, 13, 3, 11, 7, 15, 2, 10, 6, 14, 4, 12, 8, 16}));
  }

  void padsWithZeros() {
    const Bd pattern{.length = Words(12),
                     .dimensions = {{{2, Words(1), 1, 1}, {2, Words(2), 0, 1}}}};
    QCOMPARE(outputOf(roundTrip(Words(4), pattern), Words(4)),
             (std::vector{0, 1, 2, 0, 0, 3, 4, 0, 0, 0, 0, 0}));
  }

  void iteratesTheBaseOverRepeats() {
    const Bd pattern{.length = Words(2), .iteration = {3, Words(4), 1}};
    QCOMPARE(outputOf(roundTrip(Words(12), pattern, 4), Words(12)),
             (std::vector{5, 6, 9, 10, 1, 2, 5, 6}));
  }

  void oneBlockWriteCanPushOneBdToTwoChannels() {
    Program program = roundTrip(Words(2), {.length = Words(2)});
    const auto bd = static_cast<std::uint32_t>(raw(hostReader.direction));
    program.sequence->push_back(
        {cmd::BlockWrite{addressOf(reg::ChannelQueue{hostReader}), {bd, 0, bd}}});
    const sim::Trace trace = sim::simulate(program);
    for (const int index : {0, 1}) {
      const sim::Task &task = trace.find({shim, Direction::MM2S, index})->tasks.back();
      QCOMPARE(trace.chainOf(task).size(), 1U);
      QVERIFY(!task.endless);
    }
  }

  void neverInventsData() {
    QCOMPARE(outputOf(roundTrip(Words(2), {.length = Words(3)}), Words(2)),
             (std::vector{1, 2, -1}));
  }

  // Measured on Phoenix by the author of xdna-emu (MIT licence),
  // data/hw-shim-throughput-2026-05-25.csv.
  void timesMatchMeasuredShimTransfers_data() {
    QTest::addColumn<int>("words");
    QTest::addColumn<int>("read");
    QTest::addColumn<int>("write");
    QTest::newRow("2048") << 2048 << 3421 << 2217;
    QTest::newRow("4096") << 4096 << 5304 << 4261;
    QTest::newRow("8192") << 8192 << 9121 << 8357;
    QTest::newRow("16384") << 16384 << 17963 << 16525;
  }

  void timesMatchMeasuredShimTransfers() {
    QFETCH(const int, words);
    QFETCH(const int, read);
    QFETCH(const int, write);
    const Program program = roundTrip(Words(words), {.length = Words(words)});
    const sim::Trace trace = sim::simulate(program);
    const sim::Task &reading = trace.find(hostReader)->tasks.front();
    const Cycles writing =
        trace.find(hostWriter)->tasks.front().ended - trace.find(drainer)->runs.front().acquired;
    QVERIFY(std::abs((reading.ended - reading.pushed).count - read) * 10 <= read);
    QVERIFY(std::abs(writing.count - write) * 10 <= write);
  }

  void givesUpOnTooManyEvents() {
    const Program program = roundTrip(Words(4), {.length = Words(4)}, 60);
    const analysis::Checked checked = analysis::check(program, {.eventLimit = 30});
    QVERIFY(checked.report.verdict == Verdict::Undecided);
    QCOMPARE(checked.report.problems.front().kind.code, "event-limit");
  }

  void namesTheBottleneck() {
    const Program program = roundTrip(Words(100), {.length = Words(100)}, 50);
    const analysis::Report report = analysis::check(program).report;
    QCOMPARE(report.channels.front().moved.count, 5000);
    for (const analysis::ChannelTime &time : report.channels)
      QVERIFY(time.moving + time.waitingForLock + time.waitingForStream + time.idle ==
              report.cycles);
  }

  void summariesOfPatternsAreExact() {
    std::mt19937 random(7);
    for (int round = 0; round < 3000; ++round) {
      const Bd first = randomBd(random);
      const Bd second = randomBd(random);
      const auto addresses = addressesOf(first);
      const std::set<std::int64_t> distinct(addresses.begin(), addresses.end());
      QCOMPARE((toWords(first.address) + extentOf(first)).count, *distinct.rbegin() + 1);
      QCOMPARE(addressesOf(withNormalDimensions(first)), addresses);
      const analysis::Footprint footprint(first, 0);
      QCOMPARE(footprint.overlapsItself(), distinct.size() < addresses.size());
      QCOMPARE(footprint.firstOverlap({second, 0}).has_value(),
               std::ranges::any_of(addressesOf(second), [&](std::int64_t address) {
                 return distinct.contains(address);
               }));
    }
  }
};

QTEST_APPLESS_MAIN(SimulatorTest)
#include "SimulatorTest.moc"

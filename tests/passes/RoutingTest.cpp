#include "engine/program/ProblemKinds.h"
#include "engine/program/routing/Router.h"
#include "engine/program/routing/Switches.h"

#include <QTest>

#include <random>

using namespace sluice;

namespace {

constexpr Device npu1{Chip::Npu1, 4};
constexpr Device oneColumn{Chip::Npu1, 1};

Endpoint dma(int column, int row, int channel) { return {{column, row}, {Bundle::Dma, channel}}; }

RouteRequest circuit(Endpoint source, std::vector<Endpoint> destinations) {
  return {{.source = source, .destinations = std::move(destinations)}};
}

RouteRequest packet(int id, Endpoint source, std::vector<Endpoint> destinations) {
  return {{.source = source, .destinations = std::move(destinations), .packet = PacketId{id}}};
}

Route tokensOf(const Routing &routing, TileId tile) {
  return traceRoute(routing, {tile, {Bundle::Control, 0}}, controllerIdOf(tile));
}

/// Whether the flow reaches its destinations, and nothing else, over legal crossings.
bool delivers(const Routing &routing, const Flow &flow) {
  const Route route = traceRoute(routing, flow.source, flow.packet);
  std::vector<Endpoint> reached;
  for (const Branch &branch : route.branches) {
    reached.push_back(branch.destination);
    for (const Hop &hop : branch.hops)
      if (!canConnect(hop.tile.kind(), switchPortOf({hop.tile, hop.in}, Side::Slave),
                      switchPortOf({hop.tile, hop.out}, Side::Master)))
        return false;
  }
  return !route.deadEnd && !route.ambiguousAt &&
         std::ranges::is_permutation(reached, flow.destinations);
}

bool routesAll(Routing &routing, Device device, const std::vector<RouteRequest> &requests) {
  return routeFlows(routing, device, requests).empty() &&
         std::ranges::all_of(requests, [&](const RouteRequest &request) {
           return delivers(routing, request.flow);
         });
}

std::vector<Endpoint> shuffledChannels(Device device, std::mt19937 &random) {
  std::vector<Endpoint> channels;
  for (int column = 0; column < device.columns; ++column)
    for (int row = 0; row < rowCount; ++row)
      for (int index = 0; index < resourcesOf(TileId{column, row}.kind()).channelsPerDirection;
           ++index)
        channels.push_back(dma(column, row, index));
  std::ranges::shuffle(channels, random);
  return channels;
}

} // namespace

class RoutingTest : public QObject {
  Q_OBJECT

private slots:
  void followsHandWrittenRegisters() {
    Routing routing;
    for (const auto &[offset, value] :
         std::map<std::uint32_t, std::uint32_t>{{0x1B0118, 0xC0000000},
                                                {0x1B0260, 0x1A1F0135},
                                                {0x1B0028, 0xC0000045},
                                                {0x3F144, 0xC0000000},
                                                {0x3F310, 0x1A1F0135},
                                                {0x3F008, 0xC0000045}})
      routing.registers[Address{offset}] = value;
    const Route route = tokensOf(routing, {0, 1});
    QCOMPARE(route.branches.size(), 1U);
    QVERIFY(route.branches[0].destination == tokenSinkOf(0));
    QCOMPARE(route.branches[0].hops.size(), 2U);
    QCOMPARE(route.branches[0].hops[1].arbiter, 5);
    QVERIFY(route.packetSwitched && route.branches[0].keepsHeader);
    QVERIFY(traceRoute(routing, {{0, 1}, {Bundle::Control, 0}}, PacketId{3}).deadEnd);
  }

  void shimChannelsNeedTheMultiplexer() {
    Routing routing;
    QVERIFY(
        routesAll(routing, oneColumn,
                  {circuit(dma(0, 0, 1), {dma(0, 1, 0)}), circuit(dma(0, 1, 0), {dma(0, 0, 0)})}));
    QCOMPARE(routing.registers.at(Address{0x1F000}), 0x4000U);
    QCOMPARE(routing.registers.at(Address{0x1F004}), 0x10U);
    routing.registers.erase(Address{0x1F004});
    QVERIFY(traceRoute(routing, dma(0, 1, 0), std::nullopt).deadEnd);
  }

  void loopsBetweenChannelsOfOneMemtile() {
    Routing routing;
    QVERIFY(routesAll(routing, oneColumn, {circuit(dma(0, 1, 0), {dma(0, 1, 3)})}));
  }

  void refusesEndsThatClash() {
    const auto kindOf = [](const std::vector<RouteRequest> &requests) {
      Routing routing;
      const Problems problems = routeFlows(routing, npu1, requests);
      return problems.size() == 1 ? problems[0].kind.code : "";
    };
    QCOMPARE(kindOf({circuit(dma(0, 2, 0), {dma(0, 1, 0)}), circuit(dma(0, 3, 0), {dma(0, 1, 0)})}),
             problem::brokenRule.code);
    QCOMPARE(
        kindOf({circuit(dma(0, 2, 0), {dma(0, 1, 0)}), packet(1, dma(0, 2, 0), {dma(0, 1, 1)})}),
        problem::brokenRule.code);
    QCOMPARE(kindOf({circuit(dma(0, 0, 2), {dma(0, 1, 0)})}), problem::channelsExhausted.code);
  }

  void reportsTheFlowThatHasNoLane() {
    std::vector<RouteRequest> requests(5);
    for (int index = 0; index < 5; ++index)
      requests[index] = circuit(dma(0, 2 + index / 2, index % 2), {dma(0, 1, index)});
    Routing routing;
    const Problems problems = routeFlows(routing, oneColumn, requests);
    QCOMPARE(problems.size(), 1U);
    QVERIFY(problems[0].kind == problem::routesExhausted);
    QCOMPARE(recoverFlows(routing).size(), 4U);
    routing = {};
    QVERIFY(routesAll(routing, npu1, requests));
  }

  void packetsShareLanesWhenTheyMust() {
    for (const bool oneId : {false, true}) {
      std::vector<RouteRequest> requests(8);
      for (int index = 0; index < 8; ++index)
        requests[index] = packet(oneId ? 7 : index, dma(0, 2 + index / 2, index % 2),
                                 {dma(0, 1, oneId ? 0 : index % 6)});
      Routing routing;
      QVERIFY(routesAll(routing, oneColumn, requests));
    }
  }

  void unrelatedPacketFlowsShareNoArbiter() {
    std::vector<RouteRequest> requests(4);
    for (int index = 0; index < 4; ++index)
      requests[index] = packet(index, dma(0, 2 + index, 0), {dma(0, 1, index)});
    Routing routing;
    QVERIFY(routesAll(routing, oneColumn, requests));
    std::set<std::pair<TileId, int>> arbiters;
    for (const RouteRequest &request : requests) {
      const Route route = traceRoute(routing, request.flow.source, request.flow.packet);
      QVERIFY(!route.branches[0].keepsHeader);
      for (const Hop &hop : route.branches[0].hops)
        QVERIFY(arbiters.emplace(hop.tile, *hop.arbiter).second);
    }
  }

  void everyTileGetsATokenRouteOverOneLane() {
    const std::vector requests{circuit(dma(0, 2, 0), {dma(0, 1, 0)}),
                               circuit(dma(0, 3, 0), {dma(0, 1, 1)}),
                               circuit(dma(0, 4, 0), {dma(0, 1, 2)})};
    Routing routing;
    QVERIFY(routesAll(routing, oneColumn, requests));
    for (int row = 0; row < rowCount; ++row)
      QVERIFY(addTokenRoute(routing, oneColumn, {0, row}));
    const Routing complete = routing;
    for (int row = 0; row < rowCount; ++row) {
      QVERIFY(tokensOf(routing, {0, row}).branches.at(0).destination == tokenSinkOf(0));
      QVERIFY(addTokenRoute(routing, oneColumn, {0, row}));
    }
    QVERIFY(routing == complete);
    QVERIFY(routesAll(routing, oneColumn, requests));
  }

  void aTokenCircuitMakesRoomForOthers() {
    Routing routing;
    switches::connect(routing, {0, 0}, {Bundle::Control, 0}, {Bundle::South, 0});
    QVERIFY(addTokenRoute(routing, oneColumn, {0, 1}));
    QVERIFY(tokensOf(routing, {0, 1}).branches.at(0).destination == tokenSinkOf(0));
    const Route shim = traceRoute(routing, {{0, 0}, {Bundle::Control, 0}}, PacketId{0});
    QVERIFY(shim.branches.at(0).destination == tokenSinkOf(0));
  }

  void aFailedTokenRouteChangesNothing() {
    std::vector<RouteRequest> requests(4);
    for (int index = 0; index < 4; ++index)
      requests[index] = circuit(dma(0, 2 + index, 0), {dma(0, 1, index)});
    Routing routing;
    QVERIFY(routesAll(routing, oneColumn, requests));
    const Routing before = routing;
    QVERIFY(!addTokenRoute(routing, oneColumn, {0, 2}));
    QVERIFY(routing == before);
  }

  void randomDesignsAreRoutedInTwoStepsAndRecovered() {
    for (unsigned seed = 0; seed < 40; ++seed) {
      std::mt19937 random(seed);
      const std::vector<Endpoint> sources = shuffledChannels(npu1, random);
      std::vector<Endpoint> sinks = shuffledChannels(npu1, random);
      std::vector<RouteRequest> requests;
      for (int index = 0; index < 24; ++index) {
        const std::vector<Endpoint> taken(sinks.end() - 1 - int(random() % 2), sinks.end());
        sinks.resize(sinks.size() - taken.size());
        requests.push_back(index % 3 == 0 ? packet(int(random() % 4), sources[index], taken)
                                          : circuit(sources[index], taken));
      }
      Routing routing;
      QVERIFY(routesAll(routing, npu1, {requests.begin(), requests.begin() + 12}));
      QVERIFY2(routesAll(routing, npu1, requests), qPrintable(QString::number(seed)));
      const std::vector<Flow> recovered = recoverFlows(routing);
      QCOMPARE(recovered.size(), requests.size());
      for (const Flow &flow : recovered)
        QVERIFY(delivers(routing, flow));
    }
  }
};

QTEST_APPLESS_MAIN(RoutingTest)
#include "RoutingTest.moc"

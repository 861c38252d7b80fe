#include "engine/program/routing/Router.h"

#include "engine/program/ProblemKinds.h"
#include "engine/program/routing/PathFinder.h"
#include "engine/program/routing/Switches.h"
#include "engine/target/Text.h"

#include <ranges>

namespace sluice {

namespace {

using switches::Mode;
using switches::Net;

bool reaches(const Route &route, Endpoint destination) {
  return llvm::any_of(route.branches, [&](const Branch &branch) {
    return llvm::any_of(branch.hops,
                        [&](const Hop &hop) { return Endpoint{hop.tile, hop.out} == destination; });
  });
}

/// Turns requests into nets, leaving out what is routed already, and refusing ends that clash.
class NetBuilder {
public:
  NetBuilder(Routing &routing, Device device) : m_routing(routing), m_device(device) {}

  Result<void> add(const RouteRequest &request) {
    const Flow &flow = request.flow;
    if (flow.packet && (raw(*flow.packet) < 0 || raw(*flow.packet) >= packetIdCount))
      return fail(problem::brokenRule,
                  text("packet ID {0} is not between 0 and {1}", *flow.packet, packetIdCount - 1));
    const Result<Endpoint> source = switchEndpoint(flow.source, Side::Slave);
    if (!source)
      return tl::unexpected(source.error());
    const Route existing = traceRoute(m_routing, flow.source, flow.packet);
    for (const Endpoint destination : flow.destinations) {
      const Result<Endpoint> sink = switchEndpoint(destination, Side::Master);
      if (!sink)
        return tl::unexpected(sink.error());
      if (request.keepHeader)
        switches::setKeepsHeader(m_routing, *sink, *request.keepHeader);
      if (reaches(existing, destination))
        continue;
      if (auto claimed = claim(flow, *source, *sink, destination); !claimed)
        return claimed;
      if (request.keepHeader)
        m_keepHeader[*sink] = *request.keepHeader;
      joinShim(flow.source, Direction::MM2S);
      joinShim(destination, Direction::S2MM);
      const auto [entry, isNew] = m_netOf.try_emplace({*source, flow.packet}, m_nets.size());
      if (isNew) {
        m_nets.push_back({.sources = {*source}, .packet = flow.packet});
        m_flows.push_back(&flow);
      }
      if (!llvm::is_contained(m_nets[entry->second].sinks, Net::Sink{*sink}))
        m_nets[entry->second].sinks.push_back({*sink});
    }
    return {};
  }

  Problems route() {
    mergeFanIns();
    for (Net &net : m_nets)
      for (Net::Sink &sink : net.sinks)
        sink.keepHeader = keepsHeader(sink.master);
    Problems problems;
    for (const std::size_t net : switches::routeNets(m_routing, m_device, m_nets)) {
      const Flow &flow = *m_flows[net];
      problems.push_back(
          {.kind = problem::routesExhausted,
           .message = text("no route is left from {0} to {1}: the switches on the way have too few "
                           "{2}",
                           flow.source, flow.destinations.front(),
                           flow.packet ? "lanes, rules or arbiters" : "lanes"),
           .location = flow.location,
           .tile = flow.source.tile});
    }
    return problems;
  }

private:
  [[nodiscard]] Result<Endpoint> switchEndpoint(Endpoint endpoint, Side side) const {
    const Port port = switchPortOf(endpoint, side);
    if (m_device.contains(endpoint.tile) && portIndexOf(endpoint.tile.kind(), side, port))
      return Endpoint{endpoint.tile, port};
    const bool lacksChannel =
        m_device.contains(endpoint.tile) && port.bundle == Bundle::Dma && port.lane >= 0;
    return fail(lacksChannel ? problem::channelsExhausted : problem::brokenRule,
                text("a flow cannot {0} at {1}: there is no such port",
                     side == Side::Slave ? "begin" : "end", endpoint));
  }

  /// A port carries one circuit, or any number of packet flows.
  Result<void> claim(const Flow &flow, Endpoint source, Endpoint sink, Endpoint destination) {
    const Mode mode = flow.packet ? Mode::Packet : Mode::Circuit;
    const Mode sourceMode =
        m_sourceModes.try_emplace(source, switches::modeOfSlave(m_routing, source)).first->second;
    if (sourceMode != Mode::Off && sourceMode != mode)
      return fail(problem::brokenRule,
                  text("{0} cannot send both a circuit and a packet flow", flow.source));
    const Mode fixed = switches::masterOf(m_routing, sink).mode;
    const Flow &first = *m_firstInto.try_emplace(sink, &flow).first->second;
    const bool shares = flow.packet
                            ? first.packet && fixed != Mode::Circuit
                            : !first.packet && first.source == flow.source && fixed == Mode::Off;
    if (!shares)
      return fail(problem::brokenRule,
                  text("{0} already receives another flow; only packet flows can share a port",
                       destination));
    m_sourceModes[source] = mode;
    return {};
  }

  void joinShim(Endpoint endpoint, Direction direction) {
    if (endpoint.tile.kind() == TileKind::Shim && endpoint.port.bundle == Bundle::Dma)
      switches::join(m_routing, {endpoint.tile, direction, endpoint.port.lane});
  }

  /// The choice belongs to the port, not to one of the flows into it.
  [[nodiscard]] bool keepsHeader(Endpoint sink) const {
    if (const auto asked = m_keepHeader.find(sink); asked != m_keepHeader.end())
      return asked->second;
    const switches::Master master = switches::masterOf(m_routing, sink);
    return master.mode == Mode::Packet ? !master.dropsHeader : switches::keepsHeaderByDefault(sink);
  }

  /// Packets with one ID and one sink may share lanes, if they go on together from there.
  void mergeFanIns() {
    std::vector<Net> nets;
    std::vector<const Flow *> flows;
    std::map<std::pair<Endpoint, PacketId>, std::size_t> fanIns;
    for (auto [net, flow] : llvm::zip(m_nets, m_flows)) {
      if (net.packet && net.sinks.size() == 1) {
        const auto [entry, isNew] =
            fanIns.try_emplace({net.sinks.front().master, *net.packet}, nets.size());
        if (!isNew) {
          nets[entry->second].sources.push_back(net.sources.front());
          continue;
        }
      }
      nets.push_back(std::move(net));
      flows.push_back(flow);
    }
    m_nets = std::move(nets);
    m_flows = std::move(flows);
  }

  Routing &m_routing;
  Device m_device;
  std::vector<Net> m_nets;
  /// By net, the first flow that asked for it.
  std::vector<const Flow *> m_flows;
  std::map<std::pair<Endpoint, std::optional<PacketId>>, std::size_t> m_netOf;
  std::map<Endpoint, Mode> m_sourceModes;
  std::map<Endpoint, const Flow *> m_firstInto;
  std::map<Endpoint, bool> m_keepHeader;
};

/// IREE sends a shim's tokens over a circuit, which leaves no room for another tile's. A rule that
/// takes every ID does the same, whatever the shim's controller ID.
void shareTokenSink(Routing &routing, int column) {
  const Endpoint sink = tokenSinkOf(column);
  const Endpoint control{sink.tile, {Bundle::Control, 0}};
  const Route route = traceRoute(routing, control, std::nullopt);
  if (route.packetSwitched || route.branches.size() != 1 ||
      route.branches.front().destination != sink || route.branches.front().hops.size() != 1)
    return;
  for (int arbiter = arbitersPerSwitch - 1; arbiter >= 0; --arbiter) {
    const auto usesArbiter = [&](int index) {
      const switches::Master master =
          switches::masterOf(routing, {sink.tile, *portAt(TileKind::Shim, Side::Master, index)});
      return master.mode == Mode::Packet && master.arbiter == arbiter;
    };
    if (llvm::any_of(std::views::iota(0, portCountOf(TileKind::Shim, Side::Master)), usesArbiter))
      continue;
    if (switches::addRule(routing, control, {.selector = {arbiter, 0}}))
      switches::accept(routing, sink, {arbiter, 0}, true);
    return;
  }
}

} // namespace

Problems routeFlows(Routing &routing, Device device, std::span<const RouteRequest> requests) {
  Problems problems;
  NetBuilder builder(routing, device);
  for (const RouteRequest &request : requests) {
    if (Result<void> added = builder.add(request); !added) {
      added.error().location = request.flow.location;
      problems.push_back(std::move(added.error()));
    }
  }
  llvm::append_range(problems, builder.route());
  return problems;
}

Result<void> addTokenRoute(Routing &routing, Device device, TileId tile) {
  const RouteRequest request{{.source = {tile, {Bundle::Control, 0}},
                              .destinations = {tokenSinkOf(tile.column)},
                              .packet = controllerIdOf(tile)},
                             true};
  const auto deliversTokens = [&](const Routing &candidate) {
    const Route route = traceRoute(candidate, request.flow.source, request.flow.packet);
    return !route.deadEnd && llvm::any_of(route.branches, [&](const Branch &branch) {
      return branch.destination == tokenSinkOf(tile.column) && branch.keepsHeader;
    });
  };
  if (deliversTokens(routing))
    return {};
  Routing attempt = routing;
  shareTokenSink(attempt, tile.column);
  if (!routeFlows(attempt, device, {&request, 1}).empty() || !deliversTokens(attempt))
    return fail(problem::routesExhausted,
                text("no route is left for the tokens of {0}; polls need none", tile));
  routing = std::move(attempt);
  return {};
}

} // namespace sluice

#include "engine/ir/Locations.h"
#include "engine/ir/aiex/ShorthandOps.h"
#include "engine/passes/lower/Configuration.h"
#include "engine/program/routing/Router.h"
#include "engine/program/routing/Switches.h"
#include "engine/target/Text.h"

#include <llvm/ADT/TypeSwitch.h>

namespace sluice::passes {

namespace {

Endpoint endpointAt(mlir::Value tile, Port port) {
  return {aie::tileIdOf(tile).value_or(TileId{-1, -1}), port};
}

template <typename EndOp>
std::vector<Endpoint> endpointsIn(mlir::Operation *parent) {
  std::vector<Endpoint> ends;
  for (EndOp end : parent->getRegion(0).getOps<EndOp>())
    ends.push_back(endpointAt(end.getTile(), end.getPort()));
  return ends;
}

std::vector<RouteRequest> requestsOf(aie::DeviceOp device) {
  std::vector<RouteRequest> requests;
  const auto request = [&](mlir::Operation *op, Endpoint source, std::vector<Endpoint> destinations,
                           std::optional<std::int64_t> id = {},
                           std::optional<bool> keepHeader = {}) {
    requests.push_back({{.source = source,
                         .destinations = std::move(destinations),
                         .packet = id ? std::optional(PacketId{narrow(*id)}) : std::nullopt,
                         .location = ir::locationOf(op)},
                        keepHeader});
  };
  for (mlir::Operation &op : *device.getBody()) {
    llvm::TypeSwitch<mlir::Operation *>(&op)
        .Case([&](aie::FlowOp flow) {
          request(flow, endpointAt(flow.getSource(), flow.getSourcePort()),
                  {endpointAt(flow.getDest(), flow.getDestPort())});
        })
        .Case([&](aie::PacketFlowOp flow) {
          for (const Endpoint source : endpointsIn<aie::PacketSourceOp>(flow))
            request(flow, source, endpointsIn<aie::PacketDestOp>(flow), flow.getID(),
                    flow.getKeepPktHeader());
        })
        .Case([&](aiex::MulticastOp flow) {
          request(flow, endpointAt(flow.getTile(), flow.getPort()),
                  endpointsIn<aiex::MulticastDestOp>(flow));
        })
        .Case([&](aiex::BroadcastPacketOp flow) {
          for (aiex::BroadcastIdOp id : flow.getPorts().getOps<aiex::BroadcastIdOp>())
            request(id, endpointAt(flow.getTile(), flow.getPort()),
                    endpointsIn<aiex::BroadcastDestOp>(id), id.getID());
        });
  }
  return requests;
}

/// Reads the switch settings that a design spells out.
class SwitchReader {
public:
  explicit SwitchReader(Routing &routing) : m_routing(routing) {}

  Result<void> read(aie::DeviceOp device) {
    for (aie::SwitchboxOp box : device.getOps<aie::SwitchboxOp>()) {
      m_tile = aie::tileIdOf(box.getTile()).value_or(TileId{});
      m_locations[m_tile] = ir::locationOf(box);
      for (mlir::Operation &op : *box.getBody())
        llvm::TypeSwitch<mlir::Operation *>(&op)
            .Case<aie::ConnectOp, aie::MasterSetOp, aie::PacketRulesOp>(
                [&](auto setting) { set(setting); });
    }
    for (aie::ShimMuxOp mux : device.getOps<aie::ShimMuxOp>()) {
      m_tile = aie::tileIdOf(mux.getTile()).value_or(TileId{});
      for (const aie::ConnectOp connect : mux.getOps<aie::ConnectOp>())
        join(connect);
    }
    if (m_checks.problem())
      return tl::unexpected(*m_checks.problem());
    return {};
  }

  [[nodiscard]] SourceLocation locationOf(TileId tile) const {
    const auto found = m_locations.find(tile);
    return found == m_locations.end() ? SourceLocation{} : found->second;
  }

private:
  bool exists(mlir::Operation *op, Side side, Port port) {
    const bool found = portIndexOf(m_tile.kind(), side, port).has_value();
    if (!found)
      m_checks.reject(op, text("the switch of {0} has no {1} {2} {3}", m_tile,
                               side == Side::Slave ? "input" : "output", port.bundle, port.lane));
    return found;
  }

  switches::Selector selectorOf(mlir::Operation *user, mlir::Value value) {
    auto amsel = value.getDefiningOp<aie::AmselOp>();
    if (amsel && amsel.getArbiterID() >= 0 && amsel.getArbiterID() < arbitersPerSwitch &&
        amsel.getMsel() >= 0 && amsel.getMsel() < selectorsPerArbiter)
      return {narrow(amsel.getArbiterID()), narrow(amsel.getMsel())};
    m_checks.reject(
        user, text("this needs an aie.amsel with an arbiter below {0} and a selector below {1}",
                   arbitersPerSwitch, selectorsPerArbiter));
    return {};
  }

  void set(aie::ConnectOp op) {
    if (exists(op, Side::Slave, op.getSourcePort()) && exists(op, Side::Master, op.getDestPort()))
      switches::connect(m_routing, m_tile, op.getSourcePort(), op.getDestPort());
  }

  void set(aie::MasterSetOp op) {
    const Endpoint master{m_tile, op.getDestPort()};
    if (!exists(op, Side::Master, master.port))
      return;
    for (const mlir::Value amsel : op.getAmsels())
      switches::accept(m_routing, master, selectorOf(op, amsel),
                       op.getKeepPktHeader().value_or(switches::keepsHeaderByDefault(master)));
  }

  void set(aie::PacketRulesOp op) {
    if (!exists(op, Side::Slave, op.getSourcePort()))
      return;
    for (aie::RuleOp rule : op.getOps<aie::RuleOp>())
      if (!switches::addRule(
              m_routing, {m_tile, op.getSourcePort()},
              {narrow(rule.getMask()), narrow(rule.getValue()), selectorOf(rule, rule.getAmsel())}))
        m_checks.reject(rule, text("a port has only {0} rules", rulesPerPort),
                        problem::routesExhausted);
  }

  /// Each lane is wired to one channel, whichever the op names.
  void join(aie::ConnectOp op) {
    const bool sends = op.getSourceBundle() == Bundle::Dma;
    if (!sends && op.getDestBundle() != Bundle::Dma)
      return;
    const int lane = (sends ? op.getDestPort() : op.getSourcePort()).lane;
    for (int index = 0; index < resourcesOf(TileKind::Shim).channelsPerDirection; ++index) {
      const ChannelId channel{m_tile, sends ? Direction::MM2S : Direction::S2MM, index};
      if (switchPortOf(endpointOf(channel), sends ? Side::Slave : Side::Master).lane == lane) {
        switches::join(m_routing, channel);
        return;
      }
    }
    m_checks.reject(op, "a shim's MM2S channels are wired to North 3 and 7 of its multiplexer, and "
                        "its S2MM channels to North 2 and 3");
  }

  Routing &m_routing;
  TileId m_tile;
  std::map<TileId, SourceLocation> m_locations;
  Evaluator m_checks;
};

/// Like mlir-aie, gives the tokens of each shim a route, and those of no other tile.
void routeShimTokens(Routing &routing, const DeviceIndex &device) {
  std::vector<RouteRequest> requests;
  for (aie::TileOp op : device.op().getOps<aie::TileOp>())
    if (const TileId tile = op.getId(); tile.kind() == TileKind::Shim)
      requests.push_back({{.source = {tile, {Bundle::Control, 0}},
                           .destinations = {tokenSinkOf(tile.column)},
                           .packet = device.controllerId(tile)},
                          true});
  // Where the design has put those ports to another use, a wait for a token will show it.
  routeFlows(routing, device.target(), requests);
}

std::string nameOf(const Flow &flow, const Configuration &configuration) {
  std::string name;
  const auto consider = [&](Endpoint end, Direction direction) {
    const auto found = configuration.channelNames.find({end.tile, direction, end.port.lane});
    if (end.port.bundle == Bundle::Dma && found != configuration.channelNames.end() &&
        (name.empty() || end.tile.kind() == TileKind::Shim))
      name = found->second;
  };
  consider(flow.source, Direction::MM2S);
  for (const Endpoint destination : flow.destinations)
    consider(destination, Direction::S2MM);
  return name;
}

/// One flow for each source and packet ID, without those that only carry a shim's tokens.
std::vector<Flow> mergeFlows(const std::vector<Flow> &flows, const Configuration &configuration) {
  std::vector<Flow> merged;
  std::map<std::pair<Endpoint, std::optional<PacketId>>, std::size_t> positions;
  for (const Flow &flow : flows) {
    if (flow.source.port.bundle == Bundle::Control && flow.source.tile.kind() == TileKind::Shim &&
        flow.destinations == std::vector{tokenSinkOf(flow.source.tile.column)})
      continue;
    const auto [position, isNew] = positions.try_emplace({flow.source, flow.packet}, merged.size());
    if (isNew)
      merged.push_back({.source = flow.source, .packet = flow.packet, .location = flow.location});
    std::vector<Endpoint> &destinations = merged[position->second].destinations;
    for (const Endpoint destination : flow.destinations)
      if (!llvm::is_contained(destinations, destination))
        destinations.push_back(destination);
  }
  for (Flow &flow : merged)
    flow.name = nameOf(flow, configuration);
  return merged;
}

} // namespace

Result<void> addRoutes(Configuration &configuration, const DeviceIndex &device,
                       Problems &problems) {
  SwitchReader reader(configuration.routing);
  if (Result<void> read = reader.read(device.op()); !read)
    return read;
  const std::vector<Flow> spelledOut = recoverFlows(configuration.routing);
  const std::vector<RouteRequest> requests = requestsOf(device.op());
  llvm::append_range(problems, routeFlows(configuration.routing, device.target(), requests));
  routeShimTokens(configuration.routing, device);

  std::vector<Flow> flows;
  const auto exists = [&](Endpoint end, Side side = Side::Master) {
    return device.target().contains(end.tile) &&
           portIndexOf(end.tile.kind(), side, switchPortOf(end, side));
  };
  for (const RouteRequest &request : requests)
    if (exists(request.flow.source, Side::Slave) && llvm::all_of(request.flow.destinations, exists))
      flows.push_back(request.flow);
  for (Flow flow : spelledOut) {
    // A routed design keeps its packet flows, which know their IDs better than the rules do.
    const auto declares = [&](const RouteRequest &request) {
      return request.flow.packet && request.flow.source == flow.source;
    };
    flow.location = reader.locationOf(flow.source.tile);
    if (llvm::none_of(requests, declares))
      flows.push_back(std::move(flow));
  }
  configuration.flows = mergeFlows(flows, configuration);
  return {};
}

} // namespace sluice::passes

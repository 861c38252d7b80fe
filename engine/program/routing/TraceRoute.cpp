#include "engine/program/routing/Router.h"
#include "engine/program/routing/Switches.h"

#include <set>

namespace sluice {

namespace {

using switches::Mode;

constexpr int shimChannels = resourcesOf(TileKind::Shim).channelsPerDirection;

bool isShimDma(Endpoint endpoint) {
  return endpoint.tile.kind() == TileKind::Shim && endpoint.port.bundle == Bundle::Dma;
}

class Tracer {
public:
  explicit Tracer(const Routing &routing) : m_routing(routing) {}

  Route trace(Endpoint source, std::optional<PacketId> packet) && {
    const Endpoint slave{source.tile, switchPortOf(source, Side::Slave)};
    if (!exists(slave) ||
        (isShimDma(source) &&
         !switches::isJoined(m_routing, {source.tile, Direction::MM2S, source.port.lane})))
      m_route.deadEnd = source;
    else
      cross(slave, source.port, packet, true);
    return std::move(m_route);
  }

private:
  static bool exists(Endpoint slave) {
    return Device{.columns = maxColumnCount}.contains(slave.tile) &&
           portIndexOf(slave.tile.kind(), Side::Slave, slave.port).has_value();
  }

  void noteDeadEnd(Endpoint at) {
    if (!m_route.deadEnd)
      m_route.deadEnd = at;
  }

  /// The selector of the first rule that takes the packet.
  std::optional<switches::Selector> select(Endpoint slave, std::optional<PacketId> packet) {
    m_route.packetSwitched = true;
    std::optional<switches::Selector> chosen;
    for (const switches::Rule &rule : switches::rulesOf(m_routing, slave)) {
      if (!packet || !rule.matches(*packet))
        continue;
      if (!chosen)
        chosen = rule.selector;
      else if (*chosen != rule.selector && !m_route.ambiguousAt)
        m_route.ambiguousAt = slave;
    }
    return chosen;
  }

  /// `shownAs` is the slave as users know it.
  void cross(Endpoint slave, Port shownAs, std::optional<PacketId> packet, bool keepsHeader) {
    // Rules can send a packet round in a circle, or along two paths that meet again.
    if (!m_visited.insert(slave).second) {
      m_route.ambiguousAt = m_route.ambiguousAt.value_or(slave);
      return;
    }
    const TileKind kind = slave.tile.kind();
    const Mode mode = switches::modeOfSlave(m_routing, slave);
    const auto selector = mode == Mode::Packet ? select(slave, packet) : std::nullopt;
    const int slaveIndex = *portIndexOf(kind, Side::Slave, slave.port);
    bool taken = false;
    for (int index = 0; index < portCountOf(kind, Side::Master) && mode != Mode::Off; ++index) {
      const Endpoint out{slave.tile, *portAt(kind, Side::Master, index)};
      const switches::Master master = switches::masterOf(m_routing, out);
      const bool fed = mode == Mode::Packet
                           ? selector && master.accepts(*selector)
                           : master.mode == Mode::Circuit && master.slave == slaveIndex;
      if (!fed)
        continue;
      taken = true;
      m_hops.push_back({slave.tile, shownAs, out.port,
                        selector ? std::optional(selector->arbiter) : std::nullopt});
      leave(out, master.dropsHeader ? std::nullopt : packet, keepsHeader && !master.dropsHeader);
      m_hops.pop_back();
    }
    if (!taken)
      noteDeadEnd({slave.tile, shownAs});
  }

  void leave(Endpoint master, std::optional<PacketId> packet, bool keepsHeader) {
    if (const std::optional<Endpoint> next = slaveFedBy(master)) {
      if (exists(*next))
        cross(*next, next->port, packet, keepsHeader);
      else
        noteDeadEnd(master);
      return;
    }
    // The FIFO hands its words back to the same switch.
    if (master.port.bundle == Bundle::Fifo &&
        switches::modeOfSlave(m_routing, master) != Mode::Off) {
      cross(master, master.port, packet, keepsHeader);
      return;
    }
    for (int index = 0; index < shimChannels && master.tile.kind() == TileKind::Shim; ++index) {
      const ChannelId channel{master.tile, Direction::S2MM, index};
      if (master.port != switchPortOf(endpointOf(channel), Side::Master))
        continue;
      if (!switches::isJoined(m_routing, channel)) {
        noteDeadEnd(master);
        return;
      }
      m_hops.back().out = endpointOf(channel).port;
    }
    m_route.branches.push_back({{master.tile, m_hops.back().out}, m_hops, keepsHeader});
  }

  const Routing &m_routing;
  Route m_route;
  std::vector<Hop> m_hops;
  std::set<Endpoint> m_visited;
};

/// The ports of a tile at which a stream can begin.
std::vector<Endpoint> sourcesOf(TileId tile) {
  std::vector<Endpoint> sources;
  for (int index = 0; index < shimChannels && tile.kind() == TileKind::Shim; ++index)
    sources.push_back({tile, {Bundle::Dma, index}});
  for (int index = 0; index < portCountOf(tile.kind(), Side::Slave); ++index) {
    const Port port = *portAt(tile.kind(), Side::Slave, index);
    if (llvm::is_contained({Bundle::Core, Bundle::Dma, Bundle::Trace, Bundle::Control},
                           port.bundle))
      sources.push_back({tile, port});
  }
  return sources;
}

void appendFlowsFrom(std::vector<Flow> &flows, const Routing &routing, Endpoint source) {
  std::set<std::vector<Endpoint>> seen;
  const auto append = [&](std::optional<PacketId> packet) {
    const Route route = traceRoute(routing, source, packet);
    if (route.packetSwitched && !packet)
      return false;
    std::vector<Endpoint> destinations;
    destinations.reserve(route.branches.size());
    for (const Branch &branch : route.branches)
      destinations.push_back(branch.destination);
    std::ranges::sort(destinations);
    if (!destinations.empty() && seen.insert(destinations).second)
      flows.push_back({.source = source, .destinations = destinations, .packet = packet});
    return true;
  };
  if (append(std::nullopt))
    return;
  for (int id = 0; id < packetIdCount; ++id)
    append(PacketId{id});
}

} // namespace

Route traceRoute(const Routing &routing, Endpoint source, std::optional<PacketId> packet) {
  return Tracer(routing).trace(source, packet);
}

std::vector<Flow> recoverFlows(const Routing &routing) {
  std::set<TileId> tiles;
  for (const auto &[address, value] : routing.registers)
    tiles.insert(tileOf(address));
  std::vector<Flow> flows;
  for (const TileId tile : tiles)
    for (const Endpoint source : sourcesOf(tile))
      appendFlowsFrom(flows, routing, source);
  return flows;
}

} // namespace sluice

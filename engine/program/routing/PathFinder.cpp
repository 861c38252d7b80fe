#include "engine/program/routing/PathFinder.h"

#include "engine/program/routing/PacketRules.h"
#include "engine/program/routing/Switches.h"

#include <numeric>
#include <queue>
#include <set>

namespace sluice::switches {

namespace {

/// Numbers the slaves, or the masters, of all switches.
using Node = int;
constexpr Node noNode = -1;

using Cost = std::int64_t;
constexpr Cost hopCost = 10;
/// Packets prefer a lane that related packets use, but would go two hops further to avoid others.
constexpr Cost newPacketLaneCost = 1;
constexpr Cost strangerCost = 25;
constexpr Cost conflictCost = 30;
constexpr int maxRounds = 120;

Node nodeOf(Endpoint endpoint, Side side) {
  return (endpoint.tile.column * rowCount + endpoint.tile.row) * maxPortsPerSide +
         *portIndexOf(endpoint.tile.kind(), side, endpoint.port);
}

TileId tileAt(Node node) {
  const int tile = node / maxPortsPerSide;
  return {tile / rowCount, tile % rowCount};
}

Endpoint endpointAt(Node node, Side side) {
  const TileId tile = tileAt(node);
  return {tile, *portAt(tile.kind(), side, node % maxPortsPerSide)};
}

Cost distance(TileId from, TileId to) {
  return hopCost * (std::abs(from.column - to.column) + std::abs(from.row - to.row));
}

/// Packets that share an end wait for each other wherever they are routed.
bool areRelated(const Net &first, const Net &second) {
  return first.sources == second.sources || first.sinks == second.sinks;
}

class PathFinder {
public:
  PathFinder(const Routing &routing, Device device, std::span<const Net> nets)
      : m_fixed(routing), m_nets(nets), m_trees(nets.size()),
        m_lanes(device.columns * rowCount * maxPortsPerSide), m_visits(m_lanes.size()) {
    for (Node node = 0; node < std::ssize(m_lanes); ++node)
      if (node % maxPortsPerSide < portCountOf(tileAt(node).kind(), Side::Master))
        describeLane(node, device);
    reserveEnds();
    for (const TileKind kind : {TileKind::Shim, TileKind::Memtile, TileKind::Core})
      for (int slave = 0; slave < portCountOf(kind, Side::Slave); ++slave)
        for (int master = 0; master < portCountOf(kind, Side::Master); ++master)
          if (canConnect(kind, *portAt(kind, Side::Slave, slave),
                         *portAt(kind, Side::Master, master)))
            m_crossbars[raw(kind)][slave].push_back(master);
  }

  std::vector<std::size_t> run(Routing &routing) {
    std::vector<std::size_t> unsettled(m_nets.size());
    std::iota(unsettled.begin(), unsettled.end(), 0);
    for (int round = 0;; ++round) {
      m_pressure = conflictCost + round * hopCost;
      if (round < maxRounds) {
        for (const std::size_t net : unsettled)
          reroute(net);
      } else {
        giveUp(unsettled.back());
      }
      unsettled = findConflicts();
      if (!unsettled.empty())
        continue;
      Routing attempt = m_fixed;
      unsettled = write(attempt);
      if (unsettled.empty()) {
        routing = std::move(attempt);
        return m_failed;
      }
    }
  }

private:
  struct Crossing {
    Node slave;
    Node master;
  };

  /// A master and the wire behind it.
  struct Lane {
    /// The slave at its far end, if nets may pass through.
    Node next = noNode;
    /// Settings that were there before carry packets on it.
    bool packetsOnly = false;
    /// Grows in each round that ends with a fight over it.
    Cost history = 0;
    llvm::SmallVector<std::size_t, 2> users;
  };

  struct Visit {
    int search = 0;
    Cost cost = 0;
    Crossing from{noNode, noNode};
  };

  /// A slave to go on from, or without one the last crossing of a whole path.
  struct Candidate {
    Cost estimate;
    Cost remaining;
    Node slave;
    Crossing from;

    bool operator>(const Candidate &other) const {
      return std::tie(estimate, remaining, from.master) >
             std::tie(other.estimate, other.remaining, other.from.master);
    }
  };

  void describeLane(Node node, Device device) {
    const Endpoint port = endpointAt(node, Side::Master);
    const std::optional<Endpoint> next = slaveFedBy(port);
    if (!next || !device.contains(next->tile) ||
        !portIndexOf(next->tile.kind(), Side::Slave, next->port))
      return;
    const Master master = masterOf(m_fixed, port);
    const Mode slave = modeOfSlave(m_fixed, *next);
    if (master.mode == Mode::Circuit || master.dropsHeader || slave == Mode::Circuit)
      return;
    m_lanes[node] = {nodeOf(*next, Side::Slave), master.mode != Mode::Off || slave != Mode::Off};
  }

  /// A flow may begin or end between two switches. No other passes there.
  void reserveEnds() {
    std::vector<bool> isSource(m_lanes.size());
    for (const Net &net : m_nets) {
      for (const Endpoint source : net.sources)
        isSource[nodeOf(source, Side::Slave)] = true;
      for (const Net::Sink &sink : net.sinks)
        m_lanes[nodeOf(sink.master, Side::Master)].next = noNode;
    }
    for (Lane &lane : m_lanes)
      if (lane.next != noNode && isSource[lane.next])
        lane.next = noNode;
  }

  /// Rules tell packets apart by their IDs alone.
  [[nodiscard]] bool clash(std::size_t first, std::size_t second) const {
    return !m_nets[first].packet || !m_nets[second].packet ||
           m_nets[first].packet == m_nets[second].packet;
  }

  [[nodiscard]] Cost costOf(const Lane &lane, std::size_t net) const {
    Cost cost = hopCost + lane.history;
    if (m_nets[net].packet && lane.users.empty() && !lane.packetsOnly)
      cost += newPacketLaneCost;
    bool strangers = false;
    for (const std::size_t user : lane.users) {
      if (clash(net, user))
        cost += m_pressure;
      else
        strangers = strangers || !areRelated(m_nets[net], m_nets[user]);
    }
    return strangers ? cost + strangerCost : cost;
  }

  enum class Passage : std::uint8_t { Closed, Open, LeadsToSink };

  /// What the settings that were there before do with this net on a lane that they use.
  [[nodiscard]] Passage fixedPassage(const Lane &lane, const Net &net, Node sink) const {
    if (!net.packet)
      return Passage::Closed;
    const Endpoint slave = endpointAt(lane.next, Side::Slave);
    const auto rules = rulesOf(m_fixed, slave);
    if (llvm::none_of(rules, [&](const Rule &rule) { return rule.matches(*net.packet); }))
      return rules.size() < rulesPerPort ? Passage::Open : Passage::Closed;
    const Route route = traceRoute(m_fixed, slave, net.packet);
    if (route.deadEnd || route.ambiguousAt || route.branches.size() != 1)
      return Passage::Closed;
    const Endpoint end = route.branches.front().destination;
    return nodeOf({end.tile, switchPortOf(end, Side::Master)}, Side::Master) == sink
               ? Passage::LeadsToSink
               : Passage::Closed;
  }

  void expand(Node slave, std::size_t net, Node sink) {
    const TileId tile = tileAt(slave);
    const Node firstPort = slave - slave % maxPortsPerSide;
    const bool merges = m_nets[net].sinks.size() == 1;
    for (const int port : m_crossbars[raw(tile.kind())][slave % maxPortsPerSide]) {
      const Crossing crossing{slave, firstPort + port};
      const Lane &lane = m_lanes[crossing.master];
      if (crossing.master == sink)
        m_queue.push({m_visits[slave].cost, 0, noNode, crossing});
      if (lane.next == noNode)
        continue;
      const Cost remaining = distance(tileAt(lane.next), tileAt(sink));
      Passage passage = lane.packetsOnly ? fixedPassage(lane, m_nets[net], sink) : Passage::Open;
      if (llvm::is_contained(lane.users, net))
        passage = merges ? Passage::LeadsToSink : Passage::Closed;
      if (passage == Passage::LeadsToSink)
        m_queue.push({m_visits[slave].cost + hopCost + remaining, 0, noNode, crossing});
      else if (passage == Passage::Open)
        reach(lane.next, m_visits[slave].cost + costOf(lane, net), remaining, crossing);
    }
  }

  void reach(Node slave, Cost cost, Cost remaining, Crossing from) {
    Visit &visit = m_visits[slave];
    if (visit.search == m_search && visit.cost <= cost)
      return;
    visit = {m_search, cost, from};
    m_queue.push({cost + remaining, remaining, slave, from});
  }

  /// A* search, which adds the cheapest path from one of `starts` to the net's tree.
  bool grow(std::size_t net, std::span<const Node> starts, Node sink) {
    ++m_search;
    m_queue = {};
    for (const Node start : starts)
      reach(start, 0, distance(tileAt(start), tileAt(sink)), {noNode, noNode});
    while (!m_queue.empty()) {
      const Candidate best = m_queue.top();
      m_queue.pop();
      if (best.slave != noNode) {
        if (best.estimate - best.remaining == m_visits[best.slave].cost)
          expand(best.slave, net, sink);
        continue;
      }
      for (Crossing step = best.from; step.slave != noNode; step = m_visits[step.slave].from) {
        m_trees[net].push_back(step);
        if (!llvm::is_contained(m_lanes[step.master].users, net))
          m_lanes[step.master].users.push_back(net);
      }
      return true;
    }
    return false;
  }

  void ripUp(std::size_t net) {
    for (const Crossing crossing : m_trees[net])
      llvm::erase(m_lanes[crossing.master].users, net);
    m_trees[net].clear();
  }

  void giveUp(std::size_t net) {
    ripUp(net);
    m_failed.push_back(net);
  }

  void reroute(std::size_t net) {
    ripUp(net);
    for (const Endpoint source : m_nets[net].sources) {
      std::vector<Net::Sink> sinks = m_nets[net].sinks;
      std::ranges::sort(sinks, {}, [&](const Net::Sink &sink) {
        return std::pair(distance(source.tile, sink.master.tile), sink.master);
      });
      std::vector<Node> starts{nodeOf(source, Side::Slave)};
      for (const Net::Sink &sink : sinks) {
        if (!grow(net, starts, nodeOf(sink.master, Side::Master))) {
          giveUp(net);
          return;
        }
        starts.clear();
        for (const Crossing crossing : m_trees[net])
          starts.push_back(crossing.slave);
      }
    }
  }

  std::vector<std::size_t> findConflicts() {
    std::set<std::size_t> nets;
    for (Lane &lane : m_lanes) {
      if (lane.next == noNode || lane.users.size() < 2)
        continue;
      bool fought = false;
      for (const std::size_t user : lane.users) {
        if (llvm::any_of(lane.users,
                         [&](std::size_t other) { return other != user && clash(user, other); })) {
          nets.insert(user);
          fought = true;
        }
      }
      lane.history += fought ? hopCost : 0;
    }
    return {nets.begin(), nets.end()};
  }

  /// Returns the nets of a switch that has too few rules or selectors for them.
  std::vector<std::size_t> write(Routing &routing) {
    std::map<TileId, std::vector<PacketCrossing>> packetCrossings;
    for (const auto [net, tree] : llvm::zip(m_nets, m_trees)) {
      for (const Crossing crossing : tree) {
        const Port slave = endpointAt(crossing.slave, Side::Slave).port;
        const Endpoint master = endpointAt(crossing.master, Side::Master);
        const auto sink = std::ranges::find(net.sinks, master, &Net::Sink::master);
        if (net.packet)
          packetCrossings[master.tile].push_back(
              {slave, *net.packet, master.port, sink == net.sinks.end() || sink->keepHeader});
        else
          connect(routing, master.tile, slave, master.port);
      }
    }
    for (const auto &[tile, crossings] : packetCrossings)
      if (const auto culprit = layPacketCrossings(routing, tile, crossings))
        return discourage(tile, crossings[*culprit]);
    return {};
  }

  /// Makes the lanes into and out of a crossing dearer, and returns the nets that make it.
  std::vector<std::size_t> discourage(TileId tile, const PacketCrossing &crossing) {
    const Node slave = nodeOf({tile, crossing.slave}, Side::Slave);
    for (Lane &lane : m_lanes)
      lane.history += lane.next == slave ? hopCost : 0;
    Lane &out = m_lanes[nodeOf({tile, crossing.master}, Side::Master)];
    out.history += hopCost;
    return {out.users.begin(), out.users.end()};
  }

  const Routing &m_fixed;
  std::span<const Net> m_nets;
  /// By net.
  std::vector<std::vector<Crossing>> m_trees;
  /// By master.
  std::vector<Lane> m_lanes;
  /// By slave. An entry counts only for the search that made it.
  std::vector<Visit> m_visits;
  /// By kind of tile and slave, the masters that it can feed.
  std::array<std::array<llvm::SmallVector<int, maxPortsPerSide>, maxPortsPerSide>, 3> m_crossbars;
  std::priority_queue<Candidate, std::vector<Candidate>, std::greater<>> m_queue;
  int m_search = 0;
  Cost m_pressure = conflictCost;
  std::vector<std::size_t> m_failed;
};

} // namespace

std::vector<std::size_t> routeNets(Routing &routing, Device device, std::span<const Net> nets) {
  if (nets.empty())
    return {};
  return PathFinder(routing, device, nets).run(routing);
}

} // namespace sluice::switches

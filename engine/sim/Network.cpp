#include "engine/sim/Network.h"

#include "engine/sim/ProblemKinds.h"
#include "engine/target/Text.h"

#include <llvm/ADT/Hashing.h>
#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <ranges>

namespace sluice::sim {
namespace {

Words roomAt(const Path::End &end) {
  return end.capacity + end.mailbox->demand - end.mailbox->fill;
}

bool isPortOfCore(Endpoint endpoint, TileId tile) {
  return endpoint.tile == tile && endpoint.port.bundle == Bundle::Core;
}

void enlist(llvm::SmallVectorImpl<Agent *> &waiters, Agent *agent) {
  if (!llvm::is_contained(waiters, agent))
    waiters.push_back(agent);
}

/// Keeps the last `kept` bytes and adds the first `added` of `fresh`.
void refill(std::vector<std::uint8_t> &contents, Bytes kept, const std::vector<std::uint8_t> &fresh,
            Bytes added) {
  contents.erase(contents.begin(), contents.end() - kept.count);
  contents.insert(contents.end(), fresh.begin(), fresh.begin() + added.count);
}

std::optional<Problem> faultOf(const Route &route, Endpoint source,
                               std::optional<PacketId> packet) {
  if (route.packetSwitched && !packet)
    return Problem{problem::notModelled,
                   text("{0} sends into a packet route without a header, so its data decides where "
                        "it goes",
                        source)};
  // Only an option of aiecc lays the routes from a shim to the tiles' control ports.
  const auto isControllerId = [&](int row) {
    return packet == controllerIdOf({source.tile.column, row});
  };
  if (route.branches.empty() && source.tile.kind() == TileKind::Shim &&
      std::ranges::any_of(std::views::iota(0, rowCount), isControllerId))
    return Problem{
        problem::notModelled,
        text("control packets, sent by {0} to controller {1}, are not modelled", source, *packet)};
  if (route.ambiguousAt)
    return Problem{
        problem::packetUnrouted,
        text("the rules at {0} disagree on where packet {1} goes", *route.ambiguousAt, *packet)};
  if (route.packetSwitched && route.deadEnd)
    return Problem{problem::packetUnrouted, text("packet {0} from {1} has no way on from {2}",
                                                 *packet, source, *route.deadEnd)};
  for (const Branch &branch : route.branches) {
    const Bundle bundle = branch.destination.port.bundle;
    if (bundle == Bundle::Control)
      return Problem{problem::notModelled, text("control packets, sent to {0}, are not modelled",
                                                branch.destination.tile)};
    if (bundle != Bundle::Dma && bundle != Bundle::Core)
      return Problem{problem::notModelled,
                     text("a stream leaves the model at {0}", branch.destination)};
  }
  return std::nullopt;
}

} // namespace

Network::Network(Trace &trace, Scheduler &scheduler, const Settings &settings, const Timing &timing)
    : m_trace(trace), m_scheduler(scheduler), m_timing(timing),
      m_most(settings.buffering == Buffering::Most), m_movesData(settings.data != DataMode::Off) {}

void Network::load(const Configuration &configuration) {
  m_routing = configuration.routing;
  m_cascades = configuration.cascades;
  forgetPaths();
  for (Mailbox &mailbox : m_mailboxes) {
    Inbox &inbox = m_trace.inboxes[mailbox.traceIndex];
    std::erase_if(inbox.deliveries,
                  [&](const Delivery &delivery) { return delivery.receiverStart >= inbox.taken; });
    if (!inbox.deliveries.empty())
      inbox.deliveries.back().length = inbox.taken - inbox.deliveries.back().receiverStart;
    mailbox = {.traceIndex = mailbox.traceIndex, .receiver = mailbox.receiver};
  }
  for (auto &[id, arbiter] : m_arbiters)
    arbiter = {};
}

std::uint32_t Network::readRegister(Address address) const {
  const auto found = m_routing.registers.find(address);
  return found == m_routing.registers.end() ? 0 : found->second;
}

void Network::writeRegister(Address address, std::uint32_t value) {
  m_routing.registers[address] = value;
  forgetPaths();
}

void Network::forgetPaths() {
  m_pathFrom.clear();
  m_tokenRoutes.clear();
  ++m_generation;
}

void Network::forgetCore(TileId tile) {
  std::erase_if(m_mailboxAt, [&](const auto &entry) { return isPortOfCore(entry.first, tile); });
  forgetPaths();
}

bool Network::holdsWordsForCore(TileId tile) const {
  return llvm::any_of(m_mailboxAt, [&](const auto &entry) {
    return isPortOfCore(entry.first, tile) && entry.second->fill > Words(0);
  });
}

Mailbox &Network::newMailbox(Endpoint endpoint) {
  m_trace.inboxes.push_back({.at = endpoint});
  return m_mailboxes.emplace_back(Mailbox{.traceIndex = static_cast<int>(m_mailboxes.size())});
}

Mailbox &Network::mailboxAt(Endpoint endpoint) {
  Mailbox *&mailbox = m_mailboxAt[endpoint];
  if (!mailbox)
    mailbox = &newMailbox(endpoint);
  return *mailbox;
}

Mailbox &Network::mailboxOf(Endpoint endpoint, Agent &receiver) {
  Mailbox &mailbox = mailboxAt(endpoint);
  mailbox.receiver = &receiver;
  m_trace.inboxes[mailbox.traceIndex].receiver = receiver.id();
  return mailbox;
}

const Path &Network::pathFrom(Endpoint source, std::optional<PacketId> packet, AgentId sender) {
  const Path *&path = m_pathFrom[{source, packet}];
  if (!path)
    path = &m_paths.emplace_back(source.port.lane < 0 ? resolveCascade(source.tile)
                                                      : resolve(source, packet, sender));
  return *path;
}

Path Network::resolve(Endpoint source, std::optional<PacketId> packet, AgentId sender) {
  const Route route = traceRoute(m_routing, source, packet);
  Path path{.fault = faultOf(route, source, packet)};
  if (path.fault)
    return path;

  PacketUse use{sender, packet.value_or(PacketId{})};
  for (const Branch &branch : route.branches) {
    addEnd(path, source, route, branch);
    use.inboxes.push_back(path.ends.back().mailbox->traceIndex);
    for (const Hop &hop : branch.hops)
      if (hop.arbiter && !llvm::is_contained(use.arbiters, ArbiterId{hop.tile, *hop.arbiter}))
        use.arbiters.push_back({hop.tile, *hop.arbiter});
  }
  if (route.deadEnd || route.branches.empty())
    path.ends.push_back({&newMailbox(route.deadEnd.value_or(source)), Words(0), Cycles(0), true});
  if (!use.arbiters.empty()) {
    for (const ArbiterId arbiter : use.arbiters)
      path.arbiters.push_back(&m_arbiters[arbiter]);
    path.packetUse = static_cast<int>(m_trace.packets.size());
    m_trace.packets.push_back(std::move(use));
  }
  return path;
}

void Network::addEnd(Path &path, Endpoint source, const Route &route, const Branch &branch) {
  const std::int64_t switches = std::max<std::int64_t>(std::ssize(branch.hops), 1);
  // Buffers that a stream shares with other branches or packets cannot be counted on.
  const bool hasRouteToItself = route.branches.size() == 1 && !route.packetSwitched;
  const Words least =
      m_timing.leastInLastSwitch + m_timing.leastPerSwitch * (hasRouteToItself ? switches - 1 : 0);
  const Words most = m_timing.mostPerSwitch * switches + m_timing.mostInDmas +
                     (source.tile.kind() == TileKind::Shim ? m_timing.mostInShimReader : Words(0));
  Mailbox &mailbox = mailboxAt(branch.destination);
  Words &recorded = m_trace.inboxes[mailbox.traceIndex].mostCapacity;
  recorded = std::max(recorded, most);
  path.ends.push_back(
      {&mailbox, m_most ? most : least, m_timing.hop * switches, branch.keepsHeader});
}

Path Network::resolveCascade(TileId source) {
  const Port cascadePort{Bundle::Core, -1};
  const auto cascade = std::ranges::find(m_cascades, source, &Cascade::from);
  if (cascade == m_cascades.end())
    return {.ends = {{&newMailbox({source, cascadePort}), Words(0), Cycles(0), true}}};
  Mailbox &mailbox = mailboxAt({cascade->to, cascadePort});
  m_trace.inboxes[mailbox.traceIndex].mostCapacity = m_timing.mostInCascade;
  return {.ends = {{&mailbox, m_most ? m_timing.mostInCascade : m_timing.leastInCascade, Cycles(1),
                    true}}};
}

bool Network::deliversToken(TileId tile, PacketId controller) {
  const auto [entry, isNew] = m_tokenRoutes.try_emplace({tile, controller}, false);
  if (!isNew)
    return entry->second;
  const Route route = traceRoute(m_routing, {tile, {Bundle::Control, 0}}, controller);
  for (const Branch &branch : route.branches) {
    if (branch.destination != tokenSinkOf(tile.column) || !branch.keepsHeader)
      continue;
    entry->second = !route.deadEnd && !route.ambiguousAt;
    for (const Hop &hop : branch.hops)
      if (hop.arbiter)
        m_trace.tokenArbiters.insert({hop.tile, *hop.arbiter});
  }
  return entry->second;
}

bool Network::tryOpen(Outlet &outlet, int run) {
  const Path &path = *outlet.path;
  for (Arbiter *arbiter : path.arbiters) {
    if (arbiter->holder && arbiter->holder != outlet.sender) {
      enlist(arbiter->waiters, outlet.sender);
      return false;
    }
  }
  for (Arbiter *arbiter : path.arbiters)
    arbiter->holder = outlet.sender;
  if (path.packetUse >= 0)
    m_trace.packets[path.packetUse].runs.push_back(run);
  return true;
}

void Network::close(Outlet &outlet) {
  for (Arbiter *arbiter : outlet.path->arbiters) {
    if (arbiter->holder != outlet.sender)
      continue;
    arbiter->holder = nullptr;
    for (Agent *waiter : llvm::reverse(arbiter->waiters))
      m_scheduler.wake(*waiter);
    arbiter->waiters.clear();
  }
}

Words Network::room(Outlet &outlet) {
  Words least(std::numeric_limits<std::int64_t>::max());
  for (const Path::End &end : outlet.path->ends) {
    least = std::min(least, roomAt(end));
    if (least <= Words(0)) {
      enlist(end.mailbox->blockedSenders, outlet.sender);
      return Words(0);
    }
  }
  return least;
}

void Network::send(Outlet &outlet, Words count, Cycles finish, const Memory &words, bool isHeader) {
  for (const Path::End &end : outlet.path->ends) {
    if (isHeader && !end.keepsHeader)
      continue;
    Mailbox &mailbox = *end.mailbox;
    Inbox &inbox = m_trace.inboxes[mailbox.traceIndex];
    Delivery *last = inbox.deliveries.empty() ? nullptr : &inbox.deliveries.back();
    if (last && last->sender == outlet.sender->id() &&
        last->senderStart + last->length == outlet.sent)
      last->length += count;
    else
      inbox.deliveries.push_back(
          {outlet.sender->id(), outlet.sent, inbox.taken + mailbox.fill, count});

    if (m_movesData) {
      refill(mailbox.contents.bytes, toBytes(mailbox.fill), words.bytes, toBytes(count));
      refill(mailbox.contents.known, toBytes(mailbox.fill), words.known, toBytes(count));
    }
    mailbox.fill += count;
    mailbox.capacity = end.capacity;
    mailbox.lastArrival = finish + end.latency;
    if (mailbox.demand > Words(0))
      mailbox.receiver->takeWords();
  }
  outlet.sent += count;
}

Network::Taken Network::take(Mailbox &mailbox, Words wanted) {
  const Words count = std::min(wanted, mailbox.fill);
  const Bytes offset = mailbox.contents.size() - toBytes(mailbox.fill);
  mailbox.fill -= count;
  mailbox.demand = wanted - count;
  m_trace.inboxes[mailbox.traceIndex].taken += count;
  for (Agent *sender : mailbox.blockedSenders)
    m_scheduler.wake(*sender);
  mailbox.blockedSenders.clear();
  return {count, mailbox.lastArrival - Cycles(mailbox.fill.count / m_timing.streamWordsPerCycle),
          offset};
}

Stall Network::stallOf(const Outlet &outlet) const {
  Stall stall{.agent = outlet.sender->id(), .kind = Stall::Kind::Space};
  for (const Arbiter *arbiter : outlet.path->arbiters) {
    if (arbiter->holder && arbiter->holder != outlet.sender) {
      stall.kind = Stall::Kind::Arbiter;
      stall.holder = arbiter->holder->id();
      return stall;
    }
  }
  for (const Path::End &end : outlet.path->ends) {
    if (roomAt(end) > Words(0))
      continue;
    // A dead end has no capacity, and is reported by leaving the endpoint empty.
    if (end.capacity > Words(0))
      stall.endpoint = m_trace.inboxes[end.mailbox->traceIndex].at;
    break;
  }
  return stall;
}

bool Network::holdsBackSenders() const {
  return !m_most && std::ranges::any_of(m_mailboxes, [](const Mailbox &mailbox) {
    return !mailbox.blockedSenders.empty();
  });
}

std::uint64_t Network::stateHash() const {
  std::uint64_t hash = 0;
  for (const Mailbox &mailbox : m_mailboxes)
    if (mailbox.fill != Words(0))
      hash += llvm::hash_combine(mailbox.traceIndex, mailbox.fill.count);
  return hash;
}

} // namespace sluice::sim

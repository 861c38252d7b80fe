#include "engine/binary/Effects.h"

#include "engine/binary/BdTable.h"
#include "engine/binary/Listing.h"
#include "engine/binary/Txn.h"
#include "engine/program/Addressing.h"
#include "engine/program/routing/Router.h"
#include "engine/target/Switch.h"
#include "engine/target/Text.h"

#include <algorithm>
#include <set>

namespace sluice::binary {
namespace {

struct Link {
  BdId id;
  Bd bd;
  SourceLocation location;
};

/// The BDs that a push reaches, as they stand at that moment.
using Chain = std::vector<Link>;

/// A ring never ends, so the number of runs that it is pushed with means nothing.
bool isRing(const Chain &chain) {
  return std::ranges::any_of(chain,
                             [&](const Link &link) { return chain.back().bd.next == link.id; });
}

struct Written {
  std::uint32_t value = 0;
  std::uint32_t mask = 0;
  SourceLocation location;
};

using Writes = std::map<Address, Written>;

/// A command whose place in the order matters, and the plain writes since the one before.
struct Event {
  Writes before;
  /// Empty for the end of the list.
  std::optional<Command> command;
  Chain chain;
  std::optional<std::uint32_t> controllerId;
};

struct History {
  std::vector<Event> events{1};
  BdTable bds;
};

class Recorder {
public:
  History record(const Commands &commands) && {
    for (const Command &command : commands) {
      m_history.bds.apply(command);
      if (std::holds_alternative<cmd::WriteBd>(command.action) ||
          std::holds_alternative<cmd::PatchBd>(command.action))
        continue;
      if (std::holds_alternative<cmd::Push>(command.action) ||
          !visitRaw(command, [](const auto &) {}))
        addEvent(command);
      else
        forEachWrite(command,
                     [&](const cmd::MaskWrite &write) { addWrite(write, command.location); });
    }
    return std::move(m_history);
  }

private:
  void addEvent(const Command &command) {
    Event &event = m_history.events.back();
    event.command = command;
    if (const auto *push = std::get_if<cmd::Push>(&command.action)) {
      m_history.bds.run(*push, [&](BdId id, const BdTable::Slot &slot) {
        event.chain.push_back({id, slot.bd, slot.location});
      });
      if (const auto id = m_controllerIds.find(push->channel);
          push->token && id != m_controllerIds.end())
        event.controllerId = id->second;
    }
    m_history.events.emplace_back();
  }

  void addWrite(cmd::MaskWrite write, SourceLocation location) {
    using Control = reg::ChannelControl;
    const Register target = registerAt(write.address);
    if (std::holds_alternative<reg::BdWord>(target))
      return;
    if (std::holds_alternative<reg::ChannelQueue>(target)) {
      Commands lifted;
      appendLifted(lifted, {cmd::Write{write.address, write.value}, location});
      addEvent(lifted.front());
      return;
    }
    if (const auto *control = std::get_if<Control>(&target)) {
      if (Control::controllerId.get(write.mask) != 0)
        m_controllerIds[control->channel] = Control::controllerId.get(write.value);
      write.mask &= Control::reset.mask() | Control::pauseStream.mask() |
                    Control::outOfOrder.mask() | Control::compression.mask() |
                    Control::finishOnTlast.mask();
      write.value &= write.mask;
    }
    // A pulse leaves no trace in the register, so it must be an event.
    if (std::holds_alternative<reg::CoreControl>(target) ||
        (std::holds_alternative<Control>(target) && Control::reset.get(write.value) != 0)) {
      addEvent({write, location});
    } else if (write.mask != 0) {
      Written &written = m_history.events.back().before[write.address];
      written = {applied(write, written.value), written.mask | write.mask, location};
    }
  }

  History m_history;
  std::map<ChannelId, std::uint32_t> m_controllerIds;
};

/// A one-to-one mapping that grows as pairs are met.
template <typename Name>
class Renaming {
public:
  bool pair(const Name &first, const Name &second) {
    return m_forward.emplace(first, second).first->second == second &&
           m_backward.emplace(second, first).first->second == first;
  }
  /// What the second list calls `name`, which is from the first unless `second` is set.
  [[nodiscard]] std::optional<Name> inSecond(const Name &name, bool second) const {
    if (second)
      return m_backward.contains(name) ? std::optional(name) : std::nullopt;
    const auto found = m_forward.find(name);
    return found == m_forward.end() ? std::nullopt : std::optional(found->second);
  }

private:
  std::map<Name, Name> m_forward;
  std::map<Name, Name> m_backward;
};

Bd normalised(const Bd &original, TileId tile) {
  Bd bd = withNormalDimensions(original);
  // A padded BD keeps its dimensions, of which those outside one that never wraps do nothing.
  const auto endless = std::ranges::find(bd.dimensions, 0, &Dimension::wrap);
  if (endless != bd.dimensions.end())
    std::fill(endless + 1, bd.dimensions.end(), Dimension{});
  if (bd.iteration.wrap <= 1)
    bd.iteration = {};
  if (bd.release && bd.release->value == 0)
    bd.release.reset();
  if (tile.kind() == TileKind::Shim)
    bd.memory = tile;
  bd.next.reset();
  bd.burst = bd.axCache = 0;
  return bd;
}

SourceLocation locationOf(const Event &event) {
  return event.command ? event.command->location : SourceLocation{};
}

std::string describeEvent(const Event &event) {
  if (!event.command)
    return "nothing more";
  std::string line = describe(*event.command);
  line.erase(
      std::unique(line.begin(), line.end(), [](char a, char b) { return a == ' ' && b == ' '; }),
      line.end());
  return "'" + line + "'";
}

class Comparison {
public:
  explicit Comparison(Freedoms freedoms) : m_freedoms(freedoms) {}

  std::optional<Difference> events(const Event &first, const Event &second) {
    const auto *push = first.command ? std::get_if<cmd::Push>(&first.command->action) : nullptr;
    const auto *other = second.command ? std::get_if<cmd::Push>(&second.command->action) : nullptr;
    const auto differ = [&](const std::string &what) {
      return Difference{text("the first has {0} where the second has {1}{2}", describeEvent(first),
                             describeEvent(second), what),
                        locationOf(first), locationOf(second)};
    };
    if (!push || !other)
      return sameWords(first, second) ? std::nullopt : std::optional(differ(""));
    if (push->channel != other->channel || (push->runs != other->runs && !isRing(first.chain)) ||
        push->token != other->token)
      return differ("");
    if (first.controllerId && second.controllerId && first.controllerId != second.controllerId)
      return differ(", under another controller ID");

    // Walking in step until a pair comes again lets a ring equal the same ring unrolled.
    std::optional<BdId> left = push->first;
    std::optional<BdId> right = other->first;
    const auto leftLinks = byId(first.chain);
    const auto rightLinks = byId(second.chain);
    for (std::set<std::pair<BdId, BdId>> seen;
         left && right && seen.emplace(*left, *right).second;) {
      const Link *a = leftLinks.lookup(raw(*left));
      const Link *b = rightLinks.lookup(raw(*right));
      if (!a && !b && left == right)
        return std::nullopt;
      if (!a || !b)
        return differ(", and they do not reach the same written BDs");
      if (auto found = links(push->channel.tile, *a, *b))
        return found;
      left = a->bd.next;
      right = b->bd.next;
    }
    if (left.has_value() != right.has_value())
      return differ(", and one chain ends before the other");
    return std::nullopt;
  }

  std::optional<Difference> links(TileId tile, const Link &first, const Link &second) {
    Bd a = normalised(first.bd, tile);
    const Bd b = normalised(second.bd, tile);
    const auto renameLock = [&](auto &use, const auto &other) {
      if (m_freedoms.lockIds && use && other && use->lock.tile == other->lock.tile) {
        if (!m_locks.pair(use->lock, other->lock))
          return false;
        use->lock = other->lock;
      }
      return true;
    };
    bool same = renameLock(a.acquire, b.acquire) && renameLock(a.release, b.release) &&
                (m_freedoms.bdIds || first.id == second.id);
    if (m_freedoms.addresses && tile.kind() != TileKind::Shim) {
      same = same && m_addresses.pair({a.memory, a.address}, {b.memory, b.address});
      a.memory = b.memory;
      a.address = b.address;
    }
    if (same && a == b)
      return std::nullopt;
    return Difference{
        text("on {0}, the first has BD {1} with {2} where the second has BD {3} with {4}", tile,
             first.id, describe(tile, first.bd), second.id, describe(tile, second.bd)),
        first.location, second.location};
  }

  /// Call this after the chains, which establish the renamings.
  [[nodiscard]] std::optional<Difference> writes(const Writes &first, const Writes &second) const {
    const std::array sides{comparable(first, false), comparable(second, true)};
    for (const bool inSecond : {false, true})
      for (const auto &[key, origin] : sides[inSecond])
        if (sides[inSecond].count(key) != sides[!inSecond].count(key))
          return Difference{text("only the {0} sets {1} to {2:x} at this point",
                                 inSecond ? "second" : "first", describe(origin.first),
                                 std::get<1>(key)),
                            inSecond ? SourceLocation{} : origin.second,
                            inSecond ? origin.second : SourceLocation{}};
    return std::nullopt;
  }

private:
  /// From address, value and mask to the real address and the location.
  using Comparable = std::multimap<std::tuple<Address, std::uint32_t, std::uint32_t>,
                                   std::pair<Address, SourceLocation>>;

  /// A lock or word that is free to move, and that no BD pins down, is known only by its tile.
  [[nodiscard]] Comparable comparable(const Writes &all, bool second) const {
    Comparable result;
    for (const auto &[address, written] : all) {
      const Register target = registerAt(address);
      const TileId tile = tileOf(address);
      Address key = address;
      if (const auto *lock = std::get_if<reg::LockValue>(&target); lock && m_freedoms.lockIds)
        key = addressOf(
            reg::LockValue{m_locks.inSecond(lock->lock, second).value_or(LockId{tile, -1})});
      else if (m_freedoms.addresses && std::holds_alternative<reg::DataMemory>(target))
        key = addressOf(tile, 0);
      result.emplace(std::tuple(key, written.value, written.mask),
                     std::pair(address, written.location));
    }
    return result;
  }

  static llvm::SmallDenseMap<int, const Link *> byId(const Chain &chain) {
    llvm::SmallDenseMap<int, const Link *> links;
    for (const Link &link : chain)
      links[raw(link.id)] = &link;
    return links;
  }

  static bool sameWords(const Event &first, const Event &second) {
    if (!first.command || !second.command)
      return !first.command && !second.command;
    return encodeTxn({}, {*first.command}) == encodeTxn({}, {*second.command});
  }

  Freedoms m_freedoms;
  Renaming<LockId> m_locks;
  Renaming<std::pair<TileId, Bytes>> m_addresses;
};

/// BDs that no push of the list reaches may still belong to a chain that runs already.
std::optional<Difference> compareUnpushed(Comparison &comparison, const BdTable &first,
                                          const BdTable &second) {
  for (const bool inSecond : {false, true})
    for (const auto &[key, slot] : (inSecond ? second : first).slots()) {
      if (slot.pushed)
        continue;
      const BdTable::Slots &others = (inSecond ? first : second).slots();
      const auto other = others.find(key);
      if (other == others.end() || other->second.bd.next != slot.bd.next)
        return Difference{text("the two leave BD {0} of {1} differently", key.second, key.first),
                          inSecond ? SourceLocation{} : slot.location,
                          inSecond ? slot.location : SourceLocation{}};
      const BdTable::Slot &a = inSecond ? other->second : slot;
      const BdTable::Slot &b = inSecond ? slot : other->second;
      if (auto found = comparison.links(key.first, {key.second, a.bd, a.location},
                                        {key.second, b.bd, b.location}))
        return found;
    }
  return std::nullopt;
}

/// Where words arrive, and whether a packet's header does.
using Arrivals = std::set<std::pair<Endpoint, bool>>;

Arrivals arrivalsOf(const Routing &routing, Endpoint source, std::optional<PacketId> packet) {
  const Route route = traceRoute(routing, source, packet);
  Arrivals arrivals;
  for (const Branch &branch : route.branches)
    arrivals.emplace(branch.destination, !route.packetSwitched || branch.keepsHeader);
  return arrivals;
}

/// Rules match under masks, so a route may carry spare IDs. One that works in both is enough.
std::optional<Flow> flowMissingFrom(const Routing &other, const Routing &routing) {
  for (const Flow &flow : recoverFlows(routing)) {
    if (flow.source.port.bundle == Bundle::Control || flow.destinations.empty())
      continue;
    const Arrivals arrivals = arrivalsOf(routing, flow.source, flow.packet);
    bool found = arrivalsOf(other, flow.source, flow.packet) == arrivals;
    for (int id = 0; flow.packet && !found && id < packetIdCount; ++id)
      found = arrivalsOf(routing, flow.source, PacketId{id}) == arrivals &&
              arrivalsOf(other, flow.source, PacketId{id}) == arrivals;
    if (!found)
      return flow;
  }
  return std::nullopt;
}

/// What a setup leaves behind. The order among channels does not matter there.
struct Outcome {
  std::map<ChannelId, std::vector<Event>> tasks;
  Writes locksAndControls;
};

Outcome outcomeOf(const Configuration &configuration) {
  Outcome outcome;
  History history = Recorder().record(configuration.setup);
  for (Event &event : history.events) {
    for (const auto &[address, written] : event.before) {
      const Register target = registerAt(address);
      if (!std::holds_alternative<reg::LockValue>(target) &&
          !std::holds_alternative<reg::ChannelControl>(target) && !holdsPadValue(address))
        continue;
      Written &state = outcome.locksAndControls[address];
      state = {applied({address, written.value, written.mask}, state.value), allBits,
               written.location};
    }
    if (const auto *push = event.command ? std::get_if<cmd::Push>(&event.command->action) : nullptr)
      outcome.tasks[push->channel].push_back(event);
  }
  std::erase_if(outcome.locksAndControls,
                [](const auto &entry) { return entry.second.value == 0; });
  return outcome;
}

} // namespace

std::optional<Difference> compareEffects(const Commands &first, const Commands &second,
                                         Freedoms freedoms) {
  const History a = Recorder().record(first);
  const History b = Recorder().record(second);
  Comparison comparison(freedoms);
  // Each list ends in an event without a command, which differs from any other.
  for (const auto &[left, right] : llvm::zip(a.events, b.events))
    if (auto found = comparison.events(left, right))
      return found;
  if (auto found = compareUnpushed(comparison, a.bds, b.bds))
    return found;
  for (const auto &[left, right] : llvm::zip(a.events, b.events))
    if (auto found = comparison.writes(left.before, right.before))
      return found;
  return std::nullopt;
}

std::optional<Difference> compareEffects(const Configuration &first, const Configuration &second,
                                         Freedoms freedoms) {
  for (const bool inSecond : {false, true})
    if (const auto flow = inSecond ? flowMissingFrom(first.routing, second.routing)
                                   : flowMissingFrom(second.routing, first.routing))
      return Difference{
          text("only the {0} connects {1} to {2}{3}", inSecond ? "second" : "first", flow->source,
               flow->destinations.front(),
               flow->destinations.size() > 1
                   ? text(" and {0}", plural(std::ssize(flow->destinations) - 1, "other port"))
                   : ""),
          first.location, second.location};

  Outcome a = outcomeOf(first);
  Outcome b = outcomeOf(second);
  for (const auto &[channel, tasks] : b.tasks)
    a.tasks.try_emplace(channel);
  Comparison comparison(freedoms);
  for (auto &[channel, tasks] : a.tasks) {
    std::vector<Event> &others = b.tasks[channel];
    const std::size_t count = std::max(tasks.size(), others.size());
    tasks.resize(count);
    others.resize(count);
    for (const auto &[left, right] : llvm::zip(tasks, others)) {
      if (auto found = comparison.events(left, right))
        return found;
      for (const Link &link : left.chain)
        if (link.bd.packet && channel.direction == Direction::MM2S &&
            arrivalsOf(first.routing, endpointOf(channel), link.bd.packet->id) !=
                arrivalsOf(second.routing, endpointOf(channel), link.bd.packet->id))
          return Difference{
              text("packet {0} from {1} goes to different places", link.bd.packet->id, channel),
              link.location, locationOf(right)};
    }
  }
  return comparison.writes(a.locksAndControls, b.locksAndControls);
}

} // namespace sluice::binary

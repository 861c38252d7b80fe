#include "engine/program/routing/PacketRules.h"

#include "engine/program/routing/Switches.h"

#include <bit>
#include <bitset>
#include <set>

namespace sluice::switches {

namespace {

/// One bit for each master of the switch.
using MasterSet = std::uint32_t;
using IdSet = std::bitset<packetIdCount>;

IdSet idsMatching(const Rule &rule) {
  IdSet ids;
  for (int id = 0; id < packetIdCount; ++id)
    ids[id] = rule.matches(PacketId{id});
  return ids;
}

/// The rule that takes the most of `wanted` and none of `forbidden`, and of those the narrowest.
Rule bestRule(IdSet wanted, IdSet forbidden) {
  constexpr int exact = packetIdCount - 1;
  const int first = std::countr_zero(wanted.to_ulong());
  Rule best{exact, first};
  std::size_t bestCount = 1;
  for (int mask = exact; mask >= 0 && wanted.count() > 1; --mask) {
    const Rule rule{mask, first & mask};
    const IdSet ids = idsMatching(rule);
    const std::size_t count = (ids & wanted).count();
    const bool narrower = std::popcount(unsigned(mask)) > std::popcount(unsigned(best.mask));
    if ((ids & forbidden).none() && (count > bestCount || (count == bestCount && narrower))) {
      best = rule;
      bestCount = count;
    }
  }
  return best;
}

class PacketSwitch {
public:
  PacketSwitch(Routing &routing, TileId tile, std::span<const PacketCrossing> crossings)
      : m_routing(routing), m_tile(tile), m_crossings(crossings) {
    for (const PacketCrossing &crossing : crossings)
      m_fanOuts[crossing.slave][crossing.id] |= bitOf(crossing.master);
    readSettings();
  }

  std::optional<std::size_t> lay() {
    for (const MasterSet group : groups())
      if (!assignSelectors(group))
        return lastCrossing(
            [&](const PacketCrossing &crossing) { return (bitOf(crossing.master) & group) != 0; });
    for (const PacketCrossing &crossing : m_crossings)
      accept(m_routing, {m_tile, crossing.master},
             m_selectors.at(m_fanOuts[crossing.slave][crossing.id]), crossing.keepHeader);
    for (const auto &[slave, fanOuts] : m_fanOuts)
      if (!addRules(slave, fanOuts))
        return lastCrossing(
            [&](const PacketCrossing &crossing) { return crossing.slave == slave; });
    return std::nullopt;
  }

private:
  struct Arbiter {
    /// Who accepts each selector that is in use.
    std::array<std::optional<MasterSet>, selectorsPerArbiter> selectors;
    MasterSet masters = 0;
    /// The ports whose packets it serves.
    std::set<Port> slaves;

    [[nodiscard]] std::size_t room() const { return llvm::count(selectors, std::nullopt); }
  };

  [[nodiscard]] MasterSet bitOf(Port master) const {
    return MasterSet{1} << *portIndexOf(m_tile.kind(), Side::Master, master);
  }

  template <typename Predicate>
  std::size_t lastCrossing(Predicate predicate) const {
    std::size_t index = m_crossings.size() - 1;
    while (!predicate(m_crossings[index]))
      --index;
    return index;
  }

  void readSettings() {
    const TileKind kind = m_tile.kind();
    for (int index = 0; index < portCountOf(kind, Side::Slave); ++index) {
      const Port slave = *portAt(kind, Side::Slave, index);
      for (const Rule &rule : rulesOf(m_routing, {m_tile, slave})) {
        if (rule.selector.arbiter >= arbitersPerSwitch)
          continue;
        m_arbiters[rule.selector.arbiter].selectors[rule.selector.index] = 0;
        m_arbiters[rule.selector.arbiter].slaves.insert(slave);
      }
    }
    for (int index = 0; index < portCountOf(kind, Side::Master); ++index) {
      const Master master = masterOf(m_routing, {m_tile, *portAt(kind, Side::Master, index)});
      if (master.mode != Mode::Packet || master.arbiter >= arbitersPerSwitch)
        continue;
      Arbiter &arbiter = m_arbiters[master.arbiter];
      arbiter.masters |= MasterSet{1} << index;
      for (auto [selector, accepting] : llvm::enumerate(arbiter.selectors))
        if ((master.selectors >> selector & 1) != 0)
          accepting = accepting.value_or(0) | MasterSet{1} << index;
    }
  }

  /// A master has one arbiter, and so has a broadcast. That ties masters together into groups.
  [[nodiscard]] std::vector<MasterSet> groups() const {
    std::vector<MasterSet> found;
    for (const auto &fanOuts : llvm::make_second_range(m_fanOuts)) {
      for (MasterSet group : llvm::make_second_range(fanOuts)) {
        for (const MasterSet other : found)
          group |= (other & group) != 0 ? other : 0;
        std::erase_if(found, [&](MasterSet other) { return (other & group) != 0; });
        found.push_back(group);
      }
    }
    std::ranges::sort(found, {}, [](MasterSet set) { return std::pair(-std::popcount(set), set); });
    return found;
  }

  /// The arbiter that one of the group has already. Else an idle one, and failing that one that
  /// serves the same slaves, whose packets take turns anyway.
  Arbiter *chooseArbiter(MasterSet group, const std::set<Port> &slaves, std::size_t selectors) {
    const auto holdsGroup = [&](const Arbiter &arbiter) { return (arbiter.masters & group) != 0; };
    if (const auto holders = llvm::count_if(m_arbiters, holdsGroup); holders > 0)
      return holders == 1 ? &*llvm::find_if(m_arbiters, holdsGroup) : nullptr;
    return &*std::ranges::min_element(m_arbiters, {}, [&](const Arbiter &arbiter) {
      return std::tuple(arbiter.room() < selectors, arbiter.room() < selectorsPerArbiter,
                        arbiter.slaves != slaves, arbiter.slaves.size());
    });
  }

  bool assignSelectors(MasterSet group) {
    std::set<MasterSet> sets;
    std::set<Port> slaves;
    for (const auto &[slave, fanOuts] : m_fanOuts) {
      for (const MasterSet set : llvm::make_second_range(fanOuts)) {
        if ((set & group) != 0) {
          sets.insert(set);
          slaves.insert(slave);
        }
      }
    }
    Arbiter *arbiter = chooseArbiter(group, slaves, sets.size());
    if (arbiter == nullptr)
      return false;
    arbiter->masters |= group;
    arbiter->slaves.merge(slaves);
    for (const MasterSet set : sets) {
      auto *selector = llvm::find(arbiter->selectors, set);
      if (selector == arbiter->selectors.end())
        selector = llvm::find(arbiter->selectors, std::nullopt);
      if (selector == arbiter->selectors.end())
        return false;
      *selector = set;
      m_selectors[set] = {static_cast<int>(arbiter - m_arbiters.data()),
                          static_cast<int>(selector - arbiter->selectors.begin())};
    }
    return true;
  }

  /// No ID that passes the port may match two rules: which of them wins is not documented.
  bool addRules(Port port, const std::map<PacketId, MasterSet> &fanOuts) {
    const Endpoint slave{m_tile, port};
    IdSet taken;
    for (const Rule &rule : rulesOf(m_routing, slave))
      taken |= idsMatching(rule);
    std::map<MasterSet, IdSet> idsBySet;
    for (const auto [id, set] : fanOuts) {
      if (taken[raw(id)])
        return false;
      idsBySet[set].set(raw(id));
      taken.set(raw(id));
    }
    for (const auto [set, ids] : idsBySet) {
      for (IdSet left = ids; left.any();) {
        Rule rule = bestRule(left, taken & ~ids);
        rule.selector = m_selectors.at(set);
        if (!addRule(m_routing, slave, rule))
          return false;
        left &= ~idsMatching(rule);
      }
    }
    return true;
  }

  Routing &m_routing;
  TileId m_tile;
  std::span<const PacketCrossing> m_crossings;
  std::map<Port, std::map<PacketId, MasterSet>> m_fanOuts;
  std::array<Arbiter, arbitersPerSwitch> m_arbiters;
  std::map<MasterSet, Selector> m_selectors;
};

} // namespace

std::optional<std::size_t> layPacketCrossings(Routing &routing, TileId tile,
                                              std::span<const PacketCrossing> crossings) {
  return PacketSwitch(routing, tile, crossings).lay();
}

} // namespace sluice::switches

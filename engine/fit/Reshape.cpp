#include "engine/fit/Fold.h"
#include "engine/fit/ProblemKinds.h"
#include "engine/program/routing/Switches.h"
#include "engine/target/Text.h"

#include <algorithm>

namespace sluice::fit {
namespace {

using Registers = decltype(Routing::registers);

int portOf(ChannelId channel, Side side) {
  return *portIndexOf(channel.tile.kind(), side, endpointOf(channel).port);
}

bool isRouted(const Routing &routing, ChannelId channel) {
  return (channel.direction == Direction::S2MM
              ? switches::masterOf(routing, endpointOf(channel)).mode
              : switches::modeOfSlave(routing, endpointOf(channel))) != switches::Mode::Off;
}

void moveRegister(Registers &registers, Address from, Address to) {
  if (auto entry = registers.extract(from))
    registers[to] = entry.mapped();
}

void moveRoutes(Routing &routing, ChannelId from, ChannelId to) {
  const TileId tile = from.tile;
  if (from.direction == Direction::S2MM) {
    moveRegister(routing.registers, addressOf(reg::SwitchMaster{tile, portOf(from, Side::Master)}),
                 addressOf(reg::SwitchMaster{tile, portOf(to, Side::Master)}));
    return;
  }
  const int before = portOf(from, Side::Slave);
  const int after = portOf(to, Side::Slave);
  moveRegister(routing.registers, addressOf(reg::SwitchSlave{tile, before}),
               addressOf(reg::SwitchSlave{tile, after}));
  for (int slot = 0; slot < rulesPerPort; ++slot)
    moveRegister(routing.registers, addressOf(reg::SwitchRule{tile, before, slot}),
                 addressOf(reg::SwitchRule{tile, after, slot}));
  for (int index = 0; index < portCountOf(tile.kind(), Side::Master); ++index) {
    const Port port = *portAt(tile.kind(), Side::Master, index);
    const switches::Master master = switches::masterOf(routing, {tile, port});
    if (master.mode == switches::Mode::Circuit && master.slave == before)
      switches::connect(routing, tile, endpointOf(to).port, port);
  }
}

/// Within a memtile, a stream reaches only the DMA channel of its own number.
bool staysInTile(const StaticChains &statics, ChannelId channel) {
  return std::ranges::any_of(statics.rest.flows, [&](const Flow &flow) {
    return flow.source.tile == channel.tile &&
           std::ranges::any_of(flow.destinations, [&](Endpoint destination) {
             return destination.tile == channel.tile &&
                    (channel.direction == Direction::MM2S ? flow.source : destination) ==
                        endpointOf(channel);
           });
  });
}

bool usesNeighbours(const std::vector<Chain> &chains, TileId tile) {
  return std::ranges::any_of(chains, [&](const Chain &chain) {
    return std::ranges::any_of(chain.links, [&](const Link &link) {
      return link.bd.memory != tile || (link.bd.acquire && link.bd.acquire->lock.tile != tile) ||
             (link.bd.release && link.bd.release->lock.tile != tile);
    });
  });
}

/// Whether a channel has registers of its own set up, such as its padding word, or sends a token.
bool isSetUp(const StaticChains &statics, ChannelId channel) {
  for (const Command &command : statics.rest.setup)
    for (const RawWrite &write : rawWritesOf(command)) {
      const auto *control = std::get_if<reg::ChannelControl>(&write.target);
      const auto *other = std::get_if<reg::Other>(&write.target);
      if (write.setBits != 0 &&
          ((control && control->channel == channel) || (other && other->tile == channel.tile)))
        return true;
    }
  return statics.surroundings.settings.contains(channel.tile);
}

} // namespace

std::optional<ChannelId> placeInOtherBank(const StaticChains &statics, ChannelId channel) {
  if (channel.tile.kind() != TileKind::Memtile || statics.steered.contains(channel) ||
      staysInTile(statics, channel) || isSetUp(statics, channel))
    return std::nullopt;
  const bool needsNeighbours = usesNeighbours(statics.chains.at(channel), channel.tile);
  const int channels = resourcesOf(TileKind::Memtile).channelsPerDirection;
  for (int index = 1 - channel.index % 2; index < channels; index += 2) {
    const ChannelId other{channel.tile, channel.direction, index};
    if (!statics.chains.contains(other) && !statics.surroundings.channels.contains(other) &&
        !isRouted(statics.rest.routing, other) && (!needsNeighbours || reachesNeighbours(other)))
      return other;
  }
  return std::nullopt;
}

void moveChannel(StaticChains &statics, ChannelId from, ChannelId to) {
  const auto rekey = [&](auto &byChannel) {
    if (auto entry = byChannel.extract(from))
      byChannel[to] = std::move(entry.mapped());
  };
  rekey(statics.chains);
  rekey(statics.rest.channelNames);
  for (Chain &chain : statics.chains.at(to))
    for (Link &link : chain.links)
      link.id.reset();
  for (Flow &flow : statics.rest.flows) {
    if (from.direction == Direction::S2MM)
      std::ranges::replace(flow.destinations, endpointOf(from), endpointOf(to));
    else if (flow.source == endpointOf(from))
      flow.source = endpointOf(to);
  }
  moveRoutes(statics.rest.routing, from, to);
}

std::map<ChannelId, ChannelId> reshape(StaticChains &statics, const Directives &directives,
                                       Problems &problems) {
  const auto ignore = [&](ChannelId channel, std::string message) {
    problems.push_back({problem::remedyIgnored,
                        std::move(message),
                        directives.chains.at(channel).location,
                        {},
                        channel.tile,
                        channel});
  };
  for (const auto &[channel, directive] : directives.chains) {
    if (statics.pinned.contains(channel) && directive.isActive())
      ignore(channel, statics.whyPinned(channel));
    else if (directive.fold && !statics.isRestatable(channel))
      ignore(channel,
             text("the chain of {0} is not folded: the sequence writes or starts single BDs of it",
                  channel));
  }
  // A reset names a place in the chain as written.
  for (const ChannelId channel : longestFirst(statics))
    if (const auto own = directives.chains.find(channel);
        own != directives.chains.end() && own->second.fold && own->second.resets.empty())
      fold(statics, channel);

  std::map<ChannelId, ChannelId> moves;
  for (const auto &[channel, directive] : directives.chains) {
    if (!directive.otherBank || !statics.chains.contains(channel))
      continue;
    if (const std::optional<ChannelId> place = placeInOtherBank(statics, channel)) {
      moveChannel(statics, channel, *place);
      moves[channel] = *place;
    } else {
      ignore(channel, text("no channel of another bank can take over from {0}", channel));
    }
  }
  return moves;
}

} // namespace sluice::fit

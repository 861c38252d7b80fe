#pragma once

#include "engine/program/routing/Routing.h"

#include <span>

namespace sluice::switches {

/// Packets with this ID go from a slave to a master of one switch.
struct PacketCrossing {
  Port slave;
  PacketId id;
  Port master;
  bool keepHeader = true;
};

/// Adds the arbiters, selectors and rules that make these crossings, to those that the switch has.
/// If they do not suffice, returns the index of a crossing that is in the way, and leaves the
/// switch half set.
std::optional<std::size_t> layPacketCrossings(Routing &routing, TileId tile,
                                              std::span<const PacketCrossing> crossings);

} // namespace sluice::switches

#pragma once

#include "engine/program/Command.h"
#include "engine/target/Device.h"
#include "engine/target/Ports.h"

#include <map>
#include <optional>
#include <vector>

namespace sluice {

/// The state of the stream switches and shim multiplexers. Absent registers are 0.
struct Routing {
  std::map<Address, std::uint32_t> registers;

  bool operator==(const Routing &) const = default;
};

/// One crossing of one switch.
struct Hop {
  TileId tile;
  Port in;
  Port out;
  /// Of a packet-switched crossing. It serves one packet at a time.
  std::optional<int> arbiter;
};

struct Branch {
  Endpoint destination;
  /// From the source's switch to the destination's.
  std::vector<Hop> hops;
  /// Whether a packet's header word reaches the destination.
  bool keepsHeader = true;
};

/// Where the words from one source go. A word moves only when every branch can take it.
struct Route {
  std::vector<Branch> branches;
  /// Some path ends at a port that is not connected, or has no rule for the packet ID.
  std::optional<Endpoint> deadEnd;
  /// Some switch on the way reads packet headers.
  bool packetSwitched = false;
  /// A port on the way whose matching rules send the packet ID to different places.
  std::optional<Endpoint> ambiguousAt;
};

/// Follows the switches from `source`, for words with the given header or with none.
Route traceRoute(const Routing &routing, Endpoint source, std::optional<PacketId> packet);

/// Lays a packet route for the tokens of `tile`, under controllerIdOf(tile), unless it has one.
/// Existing routes keep their endpoints. On failure `routing` is unchanged.
Result<void> addTokenRoute(Routing &routing, Device device, TileId tile);

} // namespace sluice

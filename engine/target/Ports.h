#pragma once

#include "engine/target/Ids.h"

namespace sluice {

/// A group of ports of a stream switch.
enum class Bundle : std::uint8_t { Core, Dma, Fifo, South, West, North, East, Trace, Control };

struct Port {
  Bundle bundle = Bundle::Dma;
  int lane = 0;

  constexpr auto operator<=>(const Port &) const = default;
};

/// Where a stream begins or ends. A shim's DMA channels are Dma ports here, although the hardware
/// reaches them through South ports and a multiplexer.
struct Endpoint {
  TileId tile;
  Port port;

  constexpr auto operator<=>(const Endpoint &) const = default;
};

constexpr Endpoint endpointOf(ChannelId channel) {
  return {channel.tile, {Bundle::Dma, channel.index}};
}

/// The port at which the firmware takes the tokens of a column.
constexpr Endpoint tokenSinkOf(int column) { return {{column, 0}, {Bundle::South, 0}}; }

std::string toString(Bundle bundle);
std::string toString(Endpoint endpoint);

} // namespace sluice

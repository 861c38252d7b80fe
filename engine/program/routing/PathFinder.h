#pragma once

#include "engine/program/routing/Routing.h"

#include <span>

namespace sluice::switches {

/// Either a broadcast from one source, or packets with one ID from several sources to one sink.
/// Ports are those of the switches themselves.
struct Net {
  struct Sink {
    Endpoint master;
    bool keepHeader = true;

    bool operator==(const Sink &) const = default;
  };

  std::vector<Endpoint> sources;
  std::vector<Sink> sinks;
  std::optional<PacketId> packet;
};

/// Routes by negotiated congestion: every net takes its cheapest path, and lanes that are fought
/// over grow dearer until one side gives way. Returns the indices of the nets that it had to leave
/// out.
std::vector<std::size_t> routeNets(Routing &routing, Device device, std::span<const Net> nets);

} // namespace sluice::switches

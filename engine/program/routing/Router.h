#pragma once

#include "engine/program/Program.h"

#include <span>

namespace sluice {

struct RouteRequest {
  Flow flow;
  /// Whether the destinations of a packet flow receive its header. By default DMAs do not.
  std::optional<bool> keepHeader;
};

/// Sets switches and multiplexers so that every flow reaches its destinations, around the settings
/// that `routing` has already. Requests with one source and packet ID form one broadcast. Packet
/// flows that have neither source nor destination in common get their own lanes and arbiters while
/// there are enough. Flows that cannot be routed are reported and left out.
Problems routeFlows(Routing &routing, Device device, std::span<const RouteRequest> requests);

/// The unnamed connections that the switches make, by source. Packet IDs that lead from one source
/// to the same destinations count as one flow, under the lowest of them.
std::vector<Flow> recoverFlows(const Routing &routing);

} // namespace sluice

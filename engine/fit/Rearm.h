#pragma once

#include "engine/fit/StaticChains.h"
#include "engine/fit/Trips.h"

namespace sluice::fit {

/// Whether each ring of `midLap`, from where a dispatch leaves it, does just what it does from its
/// start but for one exchange of buffers that nobody else can notice. That spares a comparison with
/// data. `driven` holds those rings, and all other chains that `statics` does not.
bool rearmingOnlySwapsBuffers(const StaticChains &statics,
                              const std::map<ChannelId, std::vector<Chain>> &driven,
                              std::span<const ChannelId> midLap,
                              const std::map<ChannelId, Trip> &trips);

} // namespace sluice::fit

#pragma once

#include "engine/fit/StaticChains.h"
#include "engine/fit/Trips.h"

/// Buffers keep their contents from one dispatch or configuration to the next. A remedy that lets a
/// chain find them in another place is safe only if nobody relies on that.
namespace sluice::fit {

/// Whether each ring of `midLap`, from where a dispatch leaves it, does just what it does from its
/// start but for one exchange of buffers that nobody can notice. That spares a comparison with
/// data. `driven` holds those rings, and all other chains that `statics` does not. In `reference`
/// all of them are static.
bool rearmingOnlySwapsBuffers(const StaticChains &statics,
                              const std::map<ChannelId, std::vector<Chain>> &driven,
                              std::span<const ChannelId> midLap,
                              const std::map<ChannelId, Trip> &trips, const Program &reference,
                              const sim::Settings &settings);

/// Fails if `folded` has moved a buffer of `written` on a tile whose contents one configuration
/// leaves to another.
Result<void> checkMovedBuffers(const Program &written, const Program &folded,
                               const sim::Settings &settings);

} // namespace sluice::fit

#pragma once

#include "engine/fit/StaticChains.h"

/// The remedies that need no waits, and so work for endless rings too.
namespace sluice::fit {

/// Restates the channel's chains in as few BDs as it can, all within their limits. For that it may
/// lay their buffers back to back and count their locks in smaller units, in the other chains too.
/// Returns whether anything changed.
bool fold(StaticChains &statics, ChannelId channel);

/// The order in which channels are folded. The longest comes first, because a fold of one chain can
/// rule out that of its partner.
std::vector<ChannelId> longestFirst(const StaticChains &statics);

/// Whether all BDs and repeat counts are within their limits, as StaticChains writes them.
bool isLegal(const StaticChains &statics, ChannelId channel);

/// The free channel of the memtile's other bank that could take over, if there is one.
std::optional<ChannelId> placeInOtherBank(const StaticChains &statics, ChannelId channel);

/// Moves the chains, with their flows and routes, to the channel that placeInOtherBank() gave.
void moveChannel(StaticChains &statics, ChannelId from, ChannelId to);

/// Carries out all `fold` and `otherBank` directives. Returns where each moved channel went.
std::map<ChannelId, ChannelId> reshape(StaticChains &statics, const Directives &directives,
                                       Problems &problems);

} // namespace sluice::fit

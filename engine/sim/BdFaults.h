#pragma once

#include "engine/sim/Fabric.h"

namespace sluice::sim {

/// Reports what is wrong with running this BD on this channel. Returns false if the channel halts.
bool clearToRun(Fabric &fabric, ChannelId channel, const BdVersion &version);

} // namespace sluice::sim

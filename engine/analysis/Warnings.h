#pragma once

#include "engine/analysis/Narrator.h"

namespace sluice::analysis {

/// What the verdict assumes, and what is legal but seldom meant.
Problems findWarnings(const Narrator &narrator);

/// Says what a finished sequence leaves in queues and streams.
Problems findLeftOvers(const Narrator &narrator);

} // namespace sluice::analysis

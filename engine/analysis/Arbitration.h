#pragma once

#include "engine/analysis/Narrator.h"

namespace sluice::analysis {

/// Reports packets whose order at a receiver is not fixed, or that may hold an arbiter while they
/// wait for something that needs one.
Problems checkArbitration(const Narrator &narrator, const HappensBefore &order);

} // namespace sluice::analysis

#pragma once

#include "engine/analysis/Narrator.h"

namespace sluice::analysis {

/// Reports packets whose order at a receiver is not fixed, or that may hold an arbiter while they
/// wait for something that needs one.
Problems checkArbitration(const Narrator &narrator, const HappensBefore &order);

/// Whether some receiver got its senders' words in another order in `other`, a run of the same
/// program.
bool mergesDiffer(const sim::Trace &trace, const sim::Trace &other);

} // namespace sluice::analysis

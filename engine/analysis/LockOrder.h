#pragma once

#include "engine/analysis/Narrator.h"

namespace sluice::analysis {

/// Adds which releases each acquire needs under every timing, and returns the locks that are
/// contended, can overflow or are overwritten in use. All other dependencies must be in `order`.
Problems orderLocks(const Narrator &narrator, HappensBefore &order);

} // namespace sluice::analysis

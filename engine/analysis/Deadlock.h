#pragma once

#include "engine/analysis/Narrator.h"
#include "engine/analysis/Report.h"
#include "engine/sim/Settings.h"

namespace sluice::analysis {

struct Hang {
  /// Names the first cause. Its notes are the chain of waits.
  Problem problem;
  std::vector<WaitEdge> chain;
};

/// Follows the waits of a stuck trace from the firmware to a cycle or a dead end.
Hang explainHang(const Narrator &narrator, const sim::KernelModels &kernels);

} // namespace sluice::analysis

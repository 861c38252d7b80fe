#pragma once

#include "engine/program/ProblemKinds.h"

namespace sluice::problem {

/// IREE had not finished laying out the transfers when it wrote this file. Pass the dump that
/// `--mlir-print-ir-after=iree-amdaie-assign-packet-ids` gives.
inline constexpr ProblemKind earlyStage{"early-stage", Verdict::Invalid};

} // namespace sluice::problem

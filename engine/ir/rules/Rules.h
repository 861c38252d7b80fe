#pragma once

#include "engine/ir/aie/ArrayOps.h"

namespace sluice::ir {

/// Checks, in one walk, the rules that tie a device's ops to each other and to the hardware, and
/// reports the first that is broken. Shortages and values over a field's limit break no rule: such
/// designs must open, so that they can be repaired.
mlir::LogicalResult checkRules(aie::DeviceOp device);

} // namespace sluice::ir

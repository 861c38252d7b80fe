#pragma once

#include "engine/ir/aie/ArrayOps.h"
#include "engine/program/Problem.h"

namespace sluice::passes {

/// Replaces the `aie.trace` ops of a device by packet flows to a shim and by commands in its
/// sequences, which may gain an argument for the trace buffer. Tiles must be placed, and fifos not
/// yet lowered.
Result<void> lowerTraces(aie::DeviceOp device);

/// `--lower-traces`.
void registerTracePasses();

} // namespace sluice::passes

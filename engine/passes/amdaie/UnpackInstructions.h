#pragma once

#include "engine/ir/aie/ArrayOps.h"
#include "engine/program/Problem.h"

namespace sluice::passes {

/// Replaces the device's `npu_instructions`, if it has any, by raw commands in its sequence. Where
/// the dump leaves their words out, the empty sequence goes too, as it would complete.
Result<void> unpackInstructions(aie::DeviceOp device);

} // namespace sluice::passes

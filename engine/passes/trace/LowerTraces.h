#pragma once

#include "engine/ir/aie/ArrayOps.h"
#include "engine/program/Problem.h"

namespace sluice::passes {

/// With two, the traces take the shim's channels in turn, if both are free. The second stores
/// behind the first, so the host's buffer is twice `buffer_size`.
enum class TraceChannels : std::uint8_t { One, Two };

/// Replaces the `aie.trace` ops of a device by packet flows to a shim and by commands in its
/// sequences, which may gain an argument for the trace buffer. Tiles must be placed, and fifos not
/// yet lowered.
Result<void> lowerTraces(aie::DeviceOp device, Problems &problems,
                         TraceChannels channels = TraceChannels::One);

/// `--lower-traces`, `--lower-traces-two-channels` and `--move-traces-aside`.
void registerTracePasses();

} // namespace sluice::passes

#pragma once

#include "engine/ir/aie/ArrayOps.h"
#include "engine/program/Problem.h"

namespace sluice::passes {

/// On each `aie.dma_start` and flow that is made of a fifo: the fifo's name.
inline constexpr llvm::StringLiteral fifoNameAttribute = "sluice.fifo";

/// Objects and BDs that the fifos of one device may expand to.
inline constexpr std::int64_t maxFifoExpansion = 200'000;

/// Replaces the device's object fifos by buffers, locks, flows, DMA chains and lock operations in
/// the cores, each at the location of its fifo. Tiles must be placed.
///
/// Locks get the IDs that the generation of the text gave them: at once for older ones, and
/// otherwise none, to be numbered in text order. A fifo's shim end becomes an allocation of the
/// fifo's name, so the sequences need no change.
Result<void> lowerFifos(aie::DeviceOp device);

/// `--lower-fifos`.
void registerFifoPasses();

} // namespace sluice::passes

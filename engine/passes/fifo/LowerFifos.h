#pragma once

#include "engine/ir/aie/ArrayOps.h"
#include "engine/program/Problem.h"

namespace sluice::passes {

/// On each `aie.dma_start`, flow and allocation that is made of a fifo: the fifo's name.
inline constexpr llvm::StringLiteral fifoNameAttribute = "sluice.fifo";

/// Replaces the device's object fifos by buffers, locks, flows, DMA chains and lock operations in
/// the cores, each at the location of its fifo. Tiles must be placed.
///
/// Locks get the IDs that the generation of the text gave them (AieDialect::syntax): at once for
/// older ones, and otherwise none, to be numbered in text order. A fifo's shim end becomes an
/// allocation, to which the sequences then refer.
Result<void> lowerFifos(aie::DeviceOp device);

/// `--lower-fifos`.
void registerFifoPasses();

} // namespace sluice::passes

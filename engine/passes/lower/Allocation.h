#pragma once

#include "engine/ir/aie/ArrayOps.h"
#include "engine/passes/LowerOptions.h"
#include "engine/program/Problem.h"

/// The steps that make a device concrete, in the order in which they run. Each changes nothing the
/// second time. Each fails with a broken rule, and adds shortages to `problems` where it can go on.
namespace sluice::passes {

/// Replaces each `aie.logical_tile` by an `aie.tile`.
Result<void> placeTiles(aie::DeviceOp device);

/// Numbers the module's scratchpad parameters, gives each one that a core reads a buffer, and makes
/// sequences hand them over before those cores start.
Result<void> lowerScratchpad(aie::DeviceOp device);

/// Locks for which no ID is left are numbered on past the tile's last.
Result<void> assignLockIds(aie::DeviceOp device, Problems &problems);

/// What a `sluice.bd_id_reset` does to the numbering.
enum class Resets : std::uint8_t {
  /// The channel's BDs after it take the IDs of those before it.
  Honour,
  /// Every BD gets an ID of its own, so that the chain can be run as it is written.
  Ignore
};

/// Sets `bd_id` and `next_bd_id` in static chains. BDs for which no ID is left get overflow IDs.
Result<void> assignBdIds(aie::DeviceOp device, Resets resets);

/// What the address of a buffer is a multiple of, unless it says `aligned = false`.
constexpr Bytes busWidthOf(TileKind kind) { return Bytes(kind == TileKind::Memtile ? 4 : 32); }

/// Buffers that do not fit lie past the end of their tile's memory.
Result<void> assignAddresses(aie::DeviceOp device, AllocationScheme scheme, Problems &problems);

} // namespace sluice::passes

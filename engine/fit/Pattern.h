#pragma once

#include "engine/program/Bd.h"
#include "engine/target/Device.h"

#include <optional>
#include <vector>

/// Other ways to say the addresses of one BD. Iteration is the caller's business.
namespace sluice::fit {

/// One BD with the same addresses whose sizes and strides are within the tile's limits.
std::optional<Bd> refactored(TileKind kind, const Bd &bd);

/// One BD that does the work of `count` runs of `bd`, each `stride` beyond the one before.
std::optional<Bd> withOuterDimension(TileKind kind, const Bd &bd, std::int64_t count, Words stride);

/// BDs within the tile's limits that together do what `bd` does: the first acquires and sends the
/// packet header, the last releases. Just `bd` if it needs no change or none would help.
std::vector<Bd> legalised(Chip chip, TileId tile, const Bd &bd);

} // namespace sluice::fit

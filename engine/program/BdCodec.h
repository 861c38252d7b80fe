#pragma once

#include "engine/program/Bd.h"
#include "engine/program/Problem.h"
#include "engine/target/Device.h"

#include <array>
#include <cstdint>

namespace sluice {

/// A BD as its registers hold it. A core tile uses only the first six words.
using BdWords = std::array<std::uint32_t, 8>;

constexpr int bdWordCount(TileKind kind) { return kind == TileKind::Core ? 6 : 8; }

/// The first value of `bd` that its field on `tile` cannot hold, in words that name the field and
/// its limit. Overflow BD IDs are not reported: they are a shortage, not a fault of one BD.
std::optional<Problem> checkLimits(Chip chip, TileId tile, const Bd &bd);

/// Values must be within their limits. The address of a BD with an argument is left at 0, for the
/// firmware to patch.
BdWords encodeBd(TileId tile, const Bd &bd);

Bd decodeBd(TileId tile, const BdWords &words);

} // namespace sluice

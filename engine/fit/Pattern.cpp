#include "engine/fit/Pattern.h"

#include "engine/program/Addressing.h"
#include "engine/program/BdCodec.h"
#include "engine/program/NumIters.h"
#include "engine/target/BdFields.h"

#include <llvm/ADT/SmallVector.h>

#include <algorithm>

namespace sluice::fit {
namespace {

/// A BD that needs more is left for the check to report.
constexpr std::size_t maxPieces = 1 << 18;

struct Axis {
  std::int64_t size;
  Words step;
};

/// Innermost first.
using Axes = llvm::SmallVector<Axis, maxDimensions + 1>;

/// A whole rectangular pattern.
struct Block {
  Words offset;
  Axes axes;
};

std::int64_t volumeOf(const Axes &axes) {
  std::int64_t volume = 1;
  for (const Axis &axis : axes)
    volume *= axis.size;
  return volume;
}

bool isPadded(const Bd &bd) {
  return std::ranges::any_of(bd.dimensions, [](const Dimension &dimension) {
    return dimension.padBefore != 0 || dimension.padAfter != 0;
  });
}

void addOuter(Axes &axes, Axis outer) {
  if (outer.size == 1)
    return;
  if (!axes.empty() && axes.back().step * axes.back().size == outer.step)
    axes.back().size *= outer.size;
  else
    axes.push_back(outer);
}

/// One block, unless the length ends the BD in the middle of a row or plane.
llvm::SmallVector<Block, 1> blocksOf(const Bd &bd) {
  Axes axes;
  for (const Dimension &dimension : withNormalDimensions(bd).dimensions) {
    axes.push_back({dimension.wrap, dimension.step});
    if (dimension.wrap == 0)
      break;
  }
  // When the outermost counter wraps, the pattern starts again.
  if (axes.back().size != 0)
    axes.push_back({0, Words(0)});

  llvm::SmallVector<Block, 1> blocks;
  Words offset;
  for (std::int64_t left = bd.length.count; left > 0;) {
    const Words step = axes.pop_back_val().step;
    const std::int64_t inner = volumeOf(axes);
    if (left < inner)
      continue;
    blocks.push_back({offset, axes});
    addOuter(blocks.back().axes, {left / inner, step});
    offset += step * (left / inner);
    left %= inner;
  }
  return blocks;
}

std::int64_t largestDivisor(std::int64_t number, std::int64_t limit) {
  std::int64_t divisor = std::min(number, limit);
  while (number % divisor != 0)
    --divisor;
  return divisor;
}

/// Splits an inner size that is over its limit into factors, if there are dimensions to spare.
std::optional<Bd> withAxes(TileKind kind, Bd bd, Axes axes) {
  const FieldLimits steps = limitsOf(BdField::Step0, kind);
  const std::int64_t maxWrap = limitsOf(BdField::Wrap0, kind).most;
  bd.length = Words(volumeOf(axes));
  bd.dimensions = {};
  if (!limitsOf(BdField::Length, kind).contains(bd.length.count))
    return std::nullopt;
  for (int level = 0; level < std::ssize(axes); ++level) {
    const Axis axis = axes[level];
    if (level == resourcesOf(kind).dimensions || !steps.contains(axis.step.count))
      return std::nullopt;
    bd.dimensions[level].step = axis.step;
    if (level + 1 == std::ssize(axes))
      break;
    const std::int64_t wrap = largestDivisor(axis.size, maxWrap);
    bd.dimensions[level].wrap = wrap;
    if (wrap != axis.size)
      axes.insert(axes.begin() + level + 1, {axis.size / wrap, axis.step * wrap});
  }
  return bd;
}

/// Unrolls repeats, and cuts the outermost axis into the longest parts that one BD can say.
bool appendPieces(TileKind kind, const Bd &model, Block block, std::vector<Bd> &pieces) {
  if (pieces.size() >= maxPieces)
    return false;
  if (std::optional<Bd> whole = withAxes(kind, model, block.axes)) {
    whole->address += toBytes(block.offset);
    pieces.push_back(*whole);
    return true;
  }
  NumIters iterations;
  for (const Axis &axis : block.axes)
    iterations.add({axis.size, axis.step.count});
  if (iterations.innerRank() < block.axes.size()) {
    block.axes.truncate(iterations.innerRank());
    for (std::int64_t index = 0; index < iterations.count(); ++index)
      if (!appendPieces(kind, model, {block.offset + Words(iterations.offsetOf(index)), block.axes},
                        pieces))
        return false;
    return true;
  }
  const Axis outer = block.axes.pop_back_val();
  const auto part = [&](std::int64_t size) {
    Axes axes = block.axes;
    addOuter(axes, {size, outer.step});
    return axes;
  };
  std::int64_t chunk = limitsOf(BdField::Length, kind).most / volumeOf(block.axes);
  if (chunk < 2 || chunk >= outer.size || !withAxes(kind, model, part(chunk)))
    chunk = 1;
  for (std::int64_t index = 0; index < outer.size; index += chunk)
    if (!appendPieces(
            kind, model,
            {block.offset + outer.step * index, part(std::min(chunk, outer.size - index))}, pieces))
      return false;
  return true;
}

} // namespace

std::optional<Bd> refactored(TileKind kind, const Bd &bd) {
  return withOuterDimension(kind, bd, 1, {});
}

std::optional<Bd> withOuterDimension(TileKind kind, const Bd &bd, std::int64_t count,
                                     Words stride) {
  if (isPadded(bd))
    return std::nullopt;
  auto blocks = blocksOf(bd);
  if (blocks.size() != 1)
    return std::nullopt;
  addOuter(blocks.front().axes, {count, stride});
  return withAxes(kind, bd, blocks.front().axes);
}

std::vector<Bd> legalised(Chip chip, TileId tile, const Bd &bd) {
  if (isPadded(bd) || bd.compressed || !checkLimits(chip, tile, bd))
    return {bd};
  Bd model = bd;
  model.acquire.reset();
  model.release.reset();
  model.packet.reset();
  // A packet keeps its arbiter until TLAST.
  model.suppressTlast |= bd.packet.has_value();

  std::vector<Bd> pieces;
  for (const Block &block : blocksOf(bd))
    if (!appendPieces(tile.kind(), model, block, pieces))
      return {bd};
  if (pieces.empty())
    return {bd};
  pieces.front().acquire = bd.acquire;
  pieces.front().packet = bd.packet;
  pieces.back().release = bd.release;
  pieces.back().suppressTlast = bd.suppressTlast;
  return pieces;
}

} // namespace sluice::fit

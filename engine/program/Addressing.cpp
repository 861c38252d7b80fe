#include "engine/program/Addressing.h"

#include <llvm/ADT/SmallVector.h>
#include <llvm/Support/MathExtras.h>

#include <algorithm>

namespace sluice {
namespace {

bool isPadded(const Bd &bd) {
  return std::ranges::any_of(bd.dimensions, [](const Dimension &dimension) {
    return dimension.padBefore != 0 || dimension.padAfter != 0;
  });
}

/// The steps after which a counter returns to 0; 0 if it never does.
std::int64_t periodOf(const Dimension &dimension) {
  return dimension.wrap == 0 ? 0 : dimension.padBefore + dimension.wrap + dimension.padAfter;
}

} // namespace

AddressWalker::AddressWalker(const Bd &bd) : m_bd(&bd), m_left(bd.length) {}

Stretch AddressWalker::next(Words limit) {
  const auto &dimensions = m_bd->dimensions;
  Stretch stretch{.step = dimensions[0].step, .count = std::min(limit, m_left)};
  for (int level = 0; level < maxDimensions; ++level) {
    const Dimension &dimension = dimensions[level];
    const std::int64_t index = m_counters[level] - dimension.padBefore;
    stretch.padding |= index < 0 || (dimension.wrap != 0 && index >= dimension.wrap);
    stretch.offset += dimension.step * index;
    if (dimension.wrap == 0)
      break;
  }

  const Dimension &inner = dimensions[0];
  for (const std::int64_t border :
       {std::int64_t{inner.padBefore}, inner.wrap == 0 ? 0 : inner.padBefore + inner.wrap,
        periodOf(inner)})
    if (border > m_counters[0])
      stretch.count = std::min(stretch.count, Words(border - m_counters[0]));

  m_left -= stretch.count;
  m_counters[0] += stretch.count.count;
  for (int level = 0; level < maxDimensions && m_counters[level] == periodOf(dimensions[level]);
       ++level) {
    m_counters[level] = 0;
    if (level + 1 < maxDimensions)
      ++m_counters[level + 1];
  }
  return stretch;
}

Words extentOf(const Bd &bd) {
  if (bd.length == Words(0))
    return {};
  // The furthest word either has the last word's index at every level, or falls one short of it at
  // some level and is at the end of every level inside that.
  std::int64_t remaining = bd.length.count - 1;
  Words furthest;
  Words wholeInner;
  for (const Dimension &dimension : bd.dimensions) {
    const std::int64_t period = periodOf(dimension);
    const std::int64_t position = period == 0 ? remaining : remaining % period;
    std::int64_t index = std::max<std::int64_t>(position - dimension.padBefore, 0);
    if (period != 0)
      index = std::min(index, dimension.wrap - 1);
    furthest += dimension.step * index;
    if (position > dimension.padBefore)
      furthest =
          std::max(furthest, wholeInner + dimension.step *
                                              std::min(index, position - dimension.padBefore - 1));
    if (period == 0 || remaining < period)
      break;
    wholeInner += dimension.step * (dimension.wrap - 1);
    remaining /= period;
  }
  return furthest + Words(1);
}

Bytes endOf(const Bd &bd) {
  return bd.address + toBytes(extentOf(bd) + bd.iteration.step * (bd.iteration.wrap - 1));
}

bool isContiguous(const Bd &bd) {
  return !isPadded(bd) && withNormalDimensions(bd).dimensions == Bd{}.dimensions;
}

Bd withNormalDimensions(Bd bd) {
  if (isPadded(bd))
    return bd;
  llvm::SmallVector<Dimension, maxDimensions> kept;
  std::int64_t remaining = bd.length.count;
  for (const Dimension &dimension : bd.dimensions) {
    if (remaining <= 1)
      break;
    if (dimension.wrap == 1)
      continue;
    const std::int64_t wrap = dimension.wrap >= remaining ? 0 : dimension.wrap;
    if (!kept.empty() && kept.back().step * kept.back().wrap == dimension.step)
      kept.back().wrap *= wrap;
    else
      kept.push_back({.wrap = wrap, .step = dimension.step});
    if (wrap == 0)
      break;
    remaining = llvm::divideCeilSigned(remaining, wrap);
  }
  bd.dimensions = {};
  std::ranges::copy(kept, bd.dimensions.begin());
  return bd;
}

} // namespace sluice

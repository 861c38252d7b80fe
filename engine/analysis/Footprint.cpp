#include "engine/analysis/Footprint.h"

#include "engine/program/Addressing.h"

#include <llvm/ADT/SmallVector.h>
#include <llvm/Support/MathExtras.h>

#include <algorithm>

namespace sluice::analysis {
namespace {

struct Axis {
  std::int64_t count;
  Words step;
};

/// The dimensions that a run steps along. Counts may be too high where there is padding.
llvm::SmallVector<Axis, maxDimensions> axesOf(const Bd &bd) {
  llvm::SmallVector<Axis, maxDimensions> axes;
  std::int64_t remaining = bd.length.count;
  for (const Dimension &dimension : bd.dimensions) {
    const std::int64_t count =
        dimension.wrap == 0 ? remaining : std::min(dimension.wrap, remaining);
    if (count > 1)
      axes.push_back({count, dimension.step});
    if (dimension.wrap == 0 || remaining <= 1)
      break;
    remaining = llvm::divideCeilSigned(remaining, dimension.wrap);
  }
  return axes;
}

} // namespace

Footprint::Footprint(const Bd &bd, int iteration)
    : Footprint(bd.address + toBytes(bd.iteration.step * iteration), toBytes(extentOf(bd))) {
  if (isContiguous(bd))
    return;
  m_pattern = &bd;
  // The period that is least filled tells neighbouring tiles of a matrix apart.
  double leastFill = 1;
  const auto axes = axesOf(bd);
  for (const Axis &candidate : axes) {
    if (candidate.step <= Words(1))
      continue;
    Words width(1);
    for (const Axis &axis : axes)
      if (axis.step.count % candidate.step.count != 0)
        width += axis.step * (axis.count - 1);
    const double fill =
        static_cast<double>(width.count) / static_cast<double>(candidate.step.count);
    if (fill < leastFill) {
      leastFill = fill;
      m_period = toBytes(candidate.step);
      m_width = toBytes(width);
    }
  }
}

bool Footprint::mayOverlap(const Footprint &other) const {
  if (m_begin >= other.m_end || other.m_begin >= m_end)
    return false;
  const std::int64_t period = std::max(m_period, other.m_period).count;
  if (period == 0 || (m_period != other.m_period && std::min(m_period, other.m_period) != Bytes(0)))
    return true;
  const Bytes ahead(llvm::mod((other.m_begin - m_begin).count, period));
  return ahead < m_width || ahead + other.m_width > Bytes(period);
}

Footprint::Pieces Footprint::pieces() const {
  if (!m_pattern)
    return {{m_begin, m_end}};
  constexpr std::int64_t mostPieces = 2'000'000;
  Pieces pieces;
  std::int64_t visited = 0;
  for (AddressWalker walker(*m_pattern); !walker.done();) {
    const Stretch stretch = walker.next(m_pattern->length);
    const bool dense = stretch.step == Words(1) || stretch.padding;
    visited += dense ? 1 : stretch.count.count;
    if (visited > mostPieces)
      return {};
    if (stretch.padding)
      continue;
    for (std::int64_t index = 0; index < (dense ? 1 : stretch.count.count); ++index) {
      const Bytes begin = m_begin + toBytes(stretch.offset + stretch.step * index);
      pieces.emplace_back(begin, begin + toBytes(dense ? stretch.count : Words(1)));
    }
  }
  std::ranges::sort(pieces);
  return pieces;
}

std::optional<Bytes> Footprint::firstOverlap(const Footprint &other) const {
  if (!mayOverlap(other))
    return std::nullopt;
  const Pieces mine = pieces();
  const Pieces theirs = other.pieces();
  if (mine.empty() || theirs.empty())
    return std::max(m_begin, other.m_begin);
  for (auto left = mine.begin(), right = theirs.begin();
       left != mine.end() && right != theirs.end();) {
    if (left->second <= right->first)
      ++left;
    else if (right->second <= left->first)
      ++right;
    else
      return std::max(left->first, right->first);
  }
  return std::nullopt;
}

bool Footprint::overlapsItself() const {
  if (!m_pattern)
    return false;
  auto axes = axesOf(*m_pattern);
  std::ranges::sort(axes, {}, &Axis::step);
  Words reach(1);
  const bool nested = std::ranges::all_of(axes, [&](const Axis &axis) {
    return axis.step >= std::exchange(reach, reach + axis.step * (axis.count - 1));
  });
  if (nested)
    return false;
  const Pieces all = pieces();
  return std::ranges::adjacent_find(all, [](const auto &left, const auto &right) {
           return left.second > right.first;
         }) != all.end();
}

bool Footprint::operator==(const Footprint &other) const {
  if (m_begin != other.m_begin || m_end != other.m_end)
    return false;
  if (!m_pattern || !other.m_pattern)
    return m_pattern == other.m_pattern;
  return m_pattern->length == other.m_pattern->length &&
         m_pattern->dimensions == other.m_pattern->dimensions;
}

} // namespace sluice::analysis

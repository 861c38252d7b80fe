#pragma once

#include "engine/program/Addressing.h"

#include <llvm/ADT/SmallVector.h>
#include <llvm/Support/MathExtras.h>

namespace sluice {

/// How many BDs a pattern takes. No BD has a stride of 0, so each index of the innermost axis with
/// that stride, and of the axes outside it, needs a BD of its own.
class NumIters {
public:
  /// In any one unit. The size is positive.
  struct Axis {
    std::int64_t size;
    std::int64_t stride;
  };

  /// Axes are added from the inside out.
  void add(Axis axis) {
    if (m_unrolled.empty() && axis.stride != 0)
      ++m_innerRank;
    else
      m_unrolled.push_back(axis);
  }

  /// How many axes stay in each BD.
  [[nodiscard]] std::size_t innerRank() const { return m_innerRank; }

  [[nodiscard]] std::int64_t count() const {
    std::int64_t product = 1;
    for (const Axis &axis : m_unrolled)
      product *= axis.size;
    return product;
  }

  /// Where one of the BDs begins, from the start of the pattern.
  [[nodiscard]] std::int64_t offsetOf(std::int64_t iteration) const {
    std::int64_t offset = 0;
    for (const Axis &axis : m_unrolled) {
      offset += iteration % axis.size * axis.stride;
      iteration /= axis.size;
    }
    return offset;
  }

private:
  std::size_t m_innerRank = 0;
  llvm::SmallVector<Axis, maxDimensions> m_unrolled;
};

/// For a BD that is written with a stride of 0. A row or plane that its length cuts short counts
/// whole.
inline NumIters numItersOf(const Bd &bd) {
  NumIters iterations;
  std::int64_t left = bd.length.count;
  for (const Dimension &dimension : withNormalDimensions(bd).dimensions) {
    if (left <= 1)
      break;
    const std::int64_t size = dimension.wrap == 0 ? left : dimension.wrap;
    iterations.add({size, dimension.step.count});
    left = llvm::divideCeilSigned(left, size);
  }
  return iterations;
}

} // namespace sluice

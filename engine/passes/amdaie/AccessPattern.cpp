#include "engine/passes/amdaie/AccessPattern.h"

#include "engine/target/Device.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

namespace sluice::amdaie {

namespace {

/// IREE merges up to this size on every kind of tile.
constexpr std::int64_t largestMergedSize = 1023;
/// A host address has 48 bits.
constexpr std::uint64_t mostElements = std::uint64_t{1} << 48;

} // namespace

std::optional<AccessPattern> AccessPattern::from(llvm::ArrayRef<std::int64_t> numbers) {
  const std::size_t rank = numbers.size() / 3;
  AccessPattern pattern;
  pattern.m_blank = rank == 0;
  pattern.m_sizes.assign(numbers.slice(rank, rank));
  pattern.m_strides.assign(numbers.take_back(rank));

  std::uint64_t offset = 0;
  std::uint64_t length = 1;
  std::uint64_t reach = 0;
  for (const auto [start, size, stride] : llvm::zip(numbers, pattern.m_sizes, pattern.m_strides)) {
    offset = llvm::SaturatingMultiplyAdd<std::uint64_t>(start, stride, offset);
    reach = llvm::SaturatingMultiplyAdd<std::uint64_t>(size, stride, reach);
    length = llvm::SaturatingMultiply<std::uint64_t>(length, std::max<std::int64_t>(size, 1));
  }
  if (llvm::any_of(numbers, [](std::int64_t number) { return number < 0; }) ||
      std::max({offset, length, reach}) > mostElements)
    return std::nullopt;
  pattern.m_offset = static_cast<std::int64_t>(offset);
  if (llvm::is_contained(pattern.m_sizes, 0)) {
    pattern.m_sizes = {0};
    pattern.m_strides = {1};
  }
  return pattern;
}

std::int64_t AccessPattern::length() const { return m_blank ? 0 : llvm::product_of(m_sizes); }

std::int64_t AccessPattern::repetitions() const {
  std::int64_t product = 1;
  for (const auto [size, stride] : llvm::zip(m_sizes, m_strides))
    product *= stride == 0 ? size : 1;
  return product;
}

bool AccessPattern::divideRepetitions(std::int64_t factor) {
  for (const auto [size, stride] : llvm::zip(m_sizes, m_strides)) {
    const std::int64_t part = std::min(size, factor);
    if (factor == 1 || size == 1)
      continue;
    if (stride != 0 || part == 0 || std::max(size, factor) % part != 0)
      return false;
    size /= part;
    factor /= part;
  }
  return factor == 1 || m_blank;
}

void AccessPattern::fold(TileKind kind) {
  const auto highest = static_cast<std::size_t>(resourcesOf(kind).dimensions);
  List sizes;
  List strides;
  for (const auto [size, stride] : llvm::reverse(llvm::zip(m_sizes, m_strides))) {
    if (size == 1)
      continue;
    const bool adjoins = !sizes.empty() && stride == sizes.back() * strides.back();
    if (adjoins && (sizes.size() == highest ||
                    (sizes.size() < highest && sizes.back() * size <= largestMergedSize))) {
      sizes.back() *= size;
    } else {
      sizes.push_back(size);
      strides.push_back(stride);
    }
  }
  m_sizes.assign(sizes.rbegin(), sizes.rend());
  m_strides.assign(strides.rbegin(), strides.rend());
}

NumIters AccessPattern::iterations() const {
  NumIters iterations;
  for (const auto [size, stride] : llvm::reverse(llvm::zip(m_sizes, m_strides)))
    iterations.add({size, stride});
  return iterations;
}

AccessPattern AccessPattern::iteration(std::int64_t iteration) const {
  const NumIters all = iterations();
  AccessPattern part = inner(m_sizes.size() - all.innerRank());
  part.m_offset += all.offsetOf(iteration);
  return part;
}

AccessPattern AccessPattern::inner(std::size_t count) const {
  AccessPattern part = *this;
  part.m_sizes.assign(llvm::ArrayRef(m_sizes).drop_front(count));
  part.m_strides.assign(llvm::ArrayRef(m_strides).drop_front(count));
  return part;
}

} // namespace sluice::amdaie

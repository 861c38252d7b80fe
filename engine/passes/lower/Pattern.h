#pragma once

#include "engine/program/Bd.h"
#include "engine/program/Problem.h"

#include <llvm/ADT/SmallVector.h>

namespace sluice::passes {

/// One dimension as the IR writes it. Strides count elements, and so do the innermost size and
/// pads.
struct Extent {
  std::int64_t size = 1;
  std::int64_t stride = 0;
  std::int64_t padBefore = 0;
  std::int64_t padAfter = 0;
};

/// The addresses of a transfer, in elements.
struct Pattern {
  std::int64_t elementBits = 32;
  std::int64_t offset = 0;
  std::int64_t length = 0;
  /// Innermost first. None for a linear transfer.
  llvm::SmallVector<Extent, maxDimensions> dimensions;
  Extent iteration;
  std::int64_t currentIteration = 0;

  /// The elements that the dimensions span, with or without padding.
  [[nodiscard]] std::int64_t volume(bool padded = false) const;
};

/// The product of two numbers from the text, or one that applyPattern() refuses if it is too large.
std::int64_t boundedProduct(std::int64_t first, std::int64_t second);

/// Sets the length, dimensions and iteration of `bd`, and adds the offset to its address. Fails
/// where the pattern is not made of whole words. Values over their limits are kept, unless dropping
/// or merging dimensions mends them.
Result<void> applyPattern(Bd &bd, TileKind kind, const Pattern &pattern);

/// Splits sizes that are over their limit among the unused dimensions, if that is enough. With
/// `mayRepeat`, the outermost may become the BD's iteration. Returns how many runs then make up
/// one.
std::int64_t factorSizes(Bd &bd, TileKind kind, bool mayRepeat);

} // namespace sluice::passes

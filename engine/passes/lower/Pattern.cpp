#include "engine/passes/lower/Pattern.h"

#include "engine/program/Addressing.h"
#include "engine/program/ProblemKinds.h"
#include "engine/target/BdFields.h"
#include "engine/target/Text.h"

#include <llvm/Support/MathExtras.h>

namespace sluice::passes {

namespace {

constexpr std::int64_t bitsPerWord = 8 * bytesPerWord;
/// Beyond any address, and small enough to be summed and scaled without overflow.
constexpr std::int64_t tooLarge = std::int64_t{1} << 48;

bool dimensionsFit(const Bd &bd, TileKind kind) {
  for (const auto [level, dimension] : llvm::enumerate(bd.dimensions)) {
    const auto limits = [&](BdField field) {
      return limitsOf(inDimension(field, int(level)), kind);
    };
    if (!limits(BdField::Wrap0).contains(dimension.wrap) ||
        !limits(BdField::Step0).contains(dimension.step.count))
      return false;
  }
  return true;
}

/// Turns elements into words, and remembers the first number that it could not.
class WordConverter {
public:
  explicit WordConverter(std::int64_t elementBits) : m_elementBits(elementBits) {}

  /// For numbers that count rows, planes or runs.
  std::int64_t count(std::int64_t value, const char *what, std::int64_t least) {
    if (value < least)
      refuse(problem::brokenRule,
             text("the {0} is {1}, but must be at least {2}", what, value, least));
    else if (value >= tooLarge)
      refuse(problem::fieldOverLimit, text("the {0} is larger than any memory", what));
    return m_problem ? least : value;
  }

  Words words(std::int64_t elements, const char *what, std::int64_t least = 0) {
    const std::int64_t bits = count(elements, what, least) * m_elementBits;
    if (bits % bitsPerWord != 0)
      refuse(problem::brokenRule,
             text("the {0} is {1} of {2} bits, but a DMA moves only whole 32-bit words", what,
                  plural(elements, "element"), m_elementBits));
    return Words(bits / bitsPerWord);
  }

  Bytes address(Bytes base, std::int64_t offset) {
    const std::int64_t bits = base.count * 8 + count(offset, "offset", 0) * m_elementBits;
    if (bits % bitsPerWord != 0)
      refuse(problem::brokenRule,
             text("the transfer starts at byte {0}, but a DMA moves only whole 32-bit words",
                  bits / 8));
    return Bytes(bits / 8);
  }

  static int small(std::int64_t value) {
    return static_cast<int>(std::min<std::int64_t>(value, 1 << 20));
  }

  Dimension innermost(const Extent &extent) {
    if (m_elementBits > bitsPerWord && extent.stride != 1 && extent.size != 1)
      refuse(problem::brokenRule, "the innermost stride of elements wider than 32 bits must be 1");
    const bool adjacent = extent.stride == 1 || extent.size == 1;
    return {words(extent.size, "innermost size", 1).count,
            adjacent ? Words(1) : words(extent.stride, "innermost stride"),
            small(words(extent.padBefore, "innermost padding").count),
            small(words(extent.padAfter, "innermost padding").count)};
  }

  Dimension outer(const Extent &extent, bool steps) {
    return {count(extent.size, "size of a dimension", 1),
            steps ? words(extent.stride, "stride of a dimension") : Words(1),
            small(count(extent.padBefore, "padding", 0)),
            small(count(extent.padAfter, "padding", 0))};
  }

  Result<void> result() && {
    if (m_problem)
      return tl::unexpected(std::move(*m_problem));
    return {};
  }

private:
  void refuse(ProblemKind kind, std::string message) {
    if (!m_problem)
      m_problem = Problem{kind, std::move(message)};
  }

  std::int64_t m_elementBits;
  std::optional<Problem> m_problem;
};

/// Rows that are no whole words can still be moved if one follows the other.
llvm::SmallVector<Extent, maxDimensions> withWholeRows(const Pattern &pattern) {
  llvm::SmallVector<Extent, maxDimensions> extents = pattern.dimensions;
  while (extents.size() > 1 &&
         boundedProduct(extents[0].size, pattern.elementBits) % bitsPerWord != 0 &&
         extents[0].size > 0 && extents[0].stride == 1 && extents[1].stride == extents[0].size &&
         pattern.volume(true) == pattern.volume()) {
    extents[0].size = boundedProduct(extents[0].size, extents[1].size);
    extents.erase(extents.begin() + 1);
  }
  return extents;
}

/// Moves the outermost of the `used` dimensions into the iteration, and returns its size.
std::optional<std::int64_t> iterateOutermost(Bd &bd, TileKind kind, int used) {
  std::int64_t inner = 1;
  for (int level = 0; level + 1 < used; ++level)
    inner *= bd.dimensions[level].wrap;
  const Iteration iteration{bd.length.count / inner, bd.dimensions[used - 1].step};
  if (bd.length.count % inner != 0 ||
      !limitsOf(BdField::IterationWrap, kind).contains(iteration.wrap) ||
      !limitsOf(BdField::IterationStep, kind).contains(iteration.step.count))
    return std::nullopt;
  bd.iteration = iteration;
  bd.length = Words(inner);
  bd.dimensions[used - 1] = {};
  bd.dimensions[used - 2].wrap = 0;
  return iteration.wrap;
}

/// `bd` is in normal form, so its last dimension in use is the first without a wrap.
std::optional<std::int64_t> factor(Bd &bd, TileKind kind, bool mayRepeat) {
  if (dimensionsFit(bd, kind))
    return 1;
  auto &dimensions = bd.dimensions;
  const std::int64_t limit = limitsOf(BdField::Wrap0, kind).most;
  const auto *last = std::ranges::find(dimensions, 0, &Dimension::wrap);
  const int used = static_cast<int>(last - dimensions.begin()) + 1;
  const auto *large = llvm::find_if(dimensions, [&](const Dimension &d) { return d.wrap > limit; });
  if (large == dimensions.end()) {
    const auto runs = mayRepeat && used > 1 && used <= maxDimensions
                          ? iterateOutermost(bd, kind, used)
                          : std::nullopt;
    return dimensionsFit(bd, kind) ? runs : std::nullopt;
  }
  const auto level = large - dimensions.begin();
  for (std::int64_t inner = limit; inner > 1 && used < maxDimensions; --inner) {
    if (large->wrap % inner != 0)
      continue;
    Bd split = bd;
    std::shift_right(split.dimensions.begin() + level, split.dimensions.end(), 1);
    split.dimensions[level] = {inner, large->step};
    split.dimensions[level + 1] = {large->wrap / inner,
                                   Words(boundedProduct(large->step.count, inner))};
    if (const auto runs = factor(split, kind, mayRepeat)) {
      bd = split;
      return runs;
    }
  }
  return std::nullopt;
}

} // namespace

std::int64_t boundedProduct(std::int64_t first, std::int64_t second) {
  std::int64_t product = 0;
  return llvm::MulOverflow(first, second, product) != 0 ? tooLarge
                                                        : std::clamp(product, -tooLarge, tooLarge);
}

std::int64_t Pattern::volume(bool padded) const {
  std::int64_t elements = 1;
  for (const Extent &extent : dimensions) {
    const std::int64_t pads =
        boundedProduct(extent.padBefore, 1) + boundedProduct(extent.padAfter, 1);
    elements = boundedProduct(elements, boundedProduct(extent.size, 1) + (padded ? pads : 0));
  }
  return elements;
}

Result<void> applyPattern(Bd &bd, TileKind kind, const Pattern &pattern) {
  if (pattern.elementBits <= 0 || pattern.elementBits > 4096)
    return fail(problem::brokenRule, "a DMA cannot move elements of this type");
  if (pattern.dimensions.size() > maxDimensions)
    return fail(problem::brokenRule, text("a BD has at most {0} dimensions, not {1}", maxDimensions,
                                          pattern.dimensions.size()));
  WordConverter convert(pattern.elementBits);
  const bool overruns = pattern.length > pattern.volume(true);
  const llvm::SmallVector<Extent, maxDimensions> extents = withWholeRows(pattern);
  for (const auto [level, extent] : llvm::enumerate(extents))
    bd.dimensions[level] = level == 0 ? convert.innermost(extent)
                                      : convert.outer(extent, extent.size != 1 || overruns);
  bd.address = convert.address(bd.address, pattern.offset);
  bd.length = convert.words(pattern.length, "length");
  if (convert.count(pattern.iteration.size, "outermost size", 1) > 1 &&
      pattern.iteration.stride != 0)
    bd.iteration = {
        pattern.iteration.size, convert.words(pattern.iteration.stride, "outermost stride"),
        WordConverter::small(convert.count(pattern.currentIteration, "current iteration", 0))};
  if (Result<void> converted = std::move(convert).result(); !converted)
    return converted;
  if (pattern.volume() >= tooLarge)
    return fail(problem::fieldOverLimit, "the sizes span more than any memory");

  // The outermost dimension of a tile has no wrap.
  const int outermost = resourcesOf(kind).dimensions - 1;
  if (std::ssize(extents) == outermost + 1)
    bd.dimensions[outermost].wrap = 0;
  const bool stepsAreSmall = std::ranges::all_of(bd.dimensions, [](const Dimension &dimension) {
    return boundedProduct(dimension.step.count, dimension.wrap) < tooLarge;
  });
  if (!stepsAreSmall)
    return fail(problem::fieldOverLimit, "the strides span more than any memory");
  if (pattern.dimensions.empty())
    return {};
  // A shim bursts only in linear BDs.
  if (kind == TileKind::Shim && isContiguous(bd)) {
    bd.dimensions = {};
  } else if (!dimensionsFit(bd, kind)) {
    if (const Bd normal = withNormalDimensions(bd); dimensionsFit(normal, kind))
      bd = normal;
  }
  return {};
}

std::int64_t factorSizes(Bd &bd, TileKind kind, bool mayRepeat) {
  const bool padded = std::ranges::any_of(bd.dimensions, [](const Dimension &dimension) {
    return dimension.padBefore != 0 || dimension.padAfter != 0;
  });
  if (padded || dimensionsFit(bd, kind))
    return 1;
  Bd factored = withNormalDimensions(bd);
  const std::optional<std::int64_t> runs = factor(factored, kind, mayRepeat);
  if (runs)
    bd = factored;
  return runs.value_or(1);
}

} // namespace sluice::passes

#include "engine/document/edit/Pattern.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

namespace sluice::document::edit {
namespace {

/// Without axes of size 1, and with those that adjoin made one.
std::vector<Step> simplified(std::span<const Step> axes) {
  std::vector<Step> fewer;
  for (const Step &axis : axes) {
    if (axis.size == 1)
      continue;
    if (!fewer.empty() && fewer.back().stride == axis.size * axis.stride)
      fewer.back() = {fewer.back().size * axis.size, axis.stride};
    else
      fewer.push_back(axis);
  }
  return fewer;
}

/// A pattern as `count` equal blocks. The stride of a single block is left open.
struct Blocks {
  std::int64_t count;
  std::optional<std::int64_t> stride;
  std::vector<Step> block;
};

/// Those that need fewer axes come first.
std::vector<Blocks> waysToSee(const Pattern &pattern) {
  std::vector<Step> written =
      pattern.axes.empty() ? std::vector<Step>{{pattern.length, 1}} : pattern.axes;
  std::erase_if(written, [](const Step &axis) { return axis.size == 1; });
  std::vector<Blocks> ways;
  for (const std::vector<Step> &axes : {simplified(written), written})
    if (!axes.empty())
      ways.push_back(
          {axes.front().size, axes.front().stride, simplified(std::span(axes).subspan(1))});
  ways.push_back({1, std::nullopt, simplified(written)});
  return ways;
}

} // namespace

bool Pattern::isKnown() const {
  return offset != unknown && length != unknown && llvm::none_of(axes, [](const Step &axis) {
           return axis.size == unknown || axis.stride == unknown;
         });
}

std::int64_t volumeOf(std::span<const Step> axes) {
  std::int64_t volume = 1;
  for (const Step &axis : axes)
    if (axis.size == unknown || llvm::MulOverflow(volume, axis.size, volume) != 0)
      return unknown;
  return volume;
}

std::optional<std::pair<Pattern, Pattern>> halvesOf(const Pattern &whole, std::int64_t grain) {
  const std::vector<Step> axes =
      whole.axes.empty() ? std::vector<Step>{{whole.length, 1}} : whole.axes;
  const auto cut = llvm::find_if(axes, [](const Step &axis) { return axis.size > 1; });
  if (cut == axes.end())
    return std::nullopt;
  const std::int64_t unit = cut + 1 == axes.end() ? grain : 1;
  const std::int64_t head = cut->size / unit / 2 * unit;
  if (head == 0)
    return std::nullopt;

  const auto part = [&](std::int64_t from, std::int64_t size) {
    Pattern half{whole.offset + from * cut->stride, whole.length / cut->size * size, whole.axes};
    if (!half.axes.empty())
      half.axes[cut - axes.begin()].size = size;
    return half;
  };
  return std::pair(part(0, head), part(head, cut->size - head));
}

std::optional<Pattern> joined(const Pattern &first, const Pattern &second) {
  const std::int64_t distance = second.offset - first.offset;
  for (const Blocks &a : waysToSee(first)) {
    for (const Blocks &b : waysToSee(second)) {
      const std::int64_t stride = a.stride.value_or(b.stride.value_or(distance));
      if (a.block != b.block || b.stride.value_or(stride) != stride || stride < 0 ||
          distance != a.count * stride)
        continue;
      Pattern both{first.offset, first.length + second.length, {{a.count + b.count, stride}}};
      llvm::append_range(both.axes, a.block);
      if (both.axes.size() == 1 && stride == 1)
        both.axes.clear();
      return both;
    }
  }
  return std::nullopt;
}

} // namespace sluice::document::edit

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

/// Padded patterns join only along one of their own axes, where no padding comes between them.
std::optional<Pattern> joinedPadded(const Pattern &first, const Pattern &second) {
  const std::size_t rank = first.axes.size();
  if (second.axes.size() != rank || first.pads.size() != rank || second.pads.size() != rank)
    return std::nullopt;
  for (std::size_t i = 0; i < rank; ++i) {
    Pattern both = first;
    both.length += second.length;
    both.axes[i].size += second.axes[i].size;
    both.pads[i].after = second.pads[i].after;
    Pattern rest = first;
    rest.offset += first.axes[i].size * first.axes[i].stride;
    rest.length = second.length;
    rest.axes[i].size = second.axes[i].size;
    rest.pads[i] = {0, second.pads[i].after};
    if (rest == second && first.pads[i].after == 0)
      return both;
    if (first.axes[i].size != 1 || first.pads[i] != Pad{})
      break;
  }
  return std::nullopt;
}

} // namespace

std::vector<Step> Pattern::paddedAxes() const {
  std::vector<Step> padded = axes;
  for (auto [axis, pad] : llvm::zip(padded, pads))
    axis.size += axis.size == unknown ? 0 : pad.before + pad.after;
  return padded;
}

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
  const std::size_t at = cut - axes.begin();
  const std::int64_t unit = at + 1 == axes.size() ? grain : 1;
  const std::int64_t head = cut->size / unit / 2 * unit;
  // The padding of an axis further out goes around both halves together.
  if (head == 0 || !llvm::all_of(llvm::ArrayRef(whole.pads).take_front(at),
                                 [](const Pad &pad) { return pad == Pad{}; }))
    return std::nullopt;

  const auto part = [&](std::int64_t from, std::int64_t size, std::int64_t Pad::*atTheCut) {
    Pattern half{whole.offset + from * cut->stride, size, whole.axes, whole.pads};
    if (at < half.pads.size())
      half.pads[at].*atTheCut = 0;
    if (!half.axes.empty()) {
      half.axes[at].size = size;
      half.length = volumeOf(half.paddedAxes());
    }
    return half;
  };
  return std::pair(part(0, head, &Pad::after), part(head, cut->size - head, &Pad::before));
}

std::optional<Pattern> joined(const Pattern &first, const Pattern &second) {
  if (!first.pads.empty() || !second.pads.empty())
    return joinedPadded(first, second);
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

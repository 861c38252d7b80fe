#pragma once

#include "engine/document/Edit.h"

#include <limits>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace sluice::document::edit {

/// A number that the sequence computes.
inline constexpr std::int64_t unknown = std::numeric_limits<std::int64_t>::min();

/// What a memtile sends around the steps of one axis, counted in such steps.
struct Pad {
  std::int64_t before = 0;
  std::int64_t after = 0;

  bool operator==(const Pad &) const = default;
};

/// The elements that a transfer visits.
struct Pattern {
  std::int64_t offset = 0;
  std::int64_t length = 0;
  /// Outermost first, and empty for a linear transfer.
  std::vector<Step> axes;
  /// One for each axis, or none. The length counts them.
  std::vector<Pad> pads;

  [[nodiscard]] bool isKnown() const;
  /// The axes with their padding added to their sizes.
  [[nodiscard]] std::vector<Step> paddedAxes() const;
  bool operator==(const Pattern &) const = default;
};

/// The product of the sizes. Unknown if one of them is, or if it overflows.
std::int64_t volumeOf(std::span<const Step> axes);

/// Two patterns that visit the elements of `whole` in its order, each a multiple of `grain` long.
/// Empty if there are none. Its length must be the volume of its padded axes, if it has any.
std::optional<std::pair<Pattern, Pattern>> halvesOf(const Pattern &whole, std::int64_t grain);

/// A pattern of as few axes as possible that visits the elements of `first` and then of `second`.
/// Its outermost stride may be 0.
std::optional<Pattern> joined(const Pattern &first, const Pattern &second);

} // namespace sluice::document::edit

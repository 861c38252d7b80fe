#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace sluice::ir {

/// Bytes [begin, end) of the user's text, a byte-order mark and carriage returns included.
struct ByteRange {
  std::size_t begin = 0;
  std::size_t end = 0;

  [[nodiscard]] constexpr std::size_t size() const { return end - begin; }
  [[nodiscard]] constexpr std::string_view in(std::string_view text) const {
    return text.substr(begin, size());
  }
  constexpr bool operator==(const ByteRange &) const = default;
};

struct TextChange {
  ByteRange range;
  std::string replacement;
};

using TextChanges = std::vector<TextChange>;

/// The ranges are in `text` and must not overlap. Insertions at one place keep their order.
std::string applied(std::string_view text, TextChanges changes);

} // namespace sluice::ir

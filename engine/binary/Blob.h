#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace sluice::binary {

/// The contents of a binary file.
using Blob = std::vector<std::uint8_t>;
using BlobView = std::span<const std::uint8_t>;

inline BlobView viewOf(std::string_view bytes) {
  return {reinterpret_cast<const std::uint8_t *>(bytes.data()), bytes.size()};
}

inline std::string_view charsOf(BlobView bytes) {
  return {reinterpret_cast<const char *>(bytes.data()), bytes.size()};
}

} // namespace sluice::binary

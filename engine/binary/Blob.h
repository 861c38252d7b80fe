#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace sluice::binary {

/// The contents of a binary file.
using Blob = std::vector<std::uint8_t>;
using BlobView = std::span<const std::uint8_t>;

} // namespace sluice::binary

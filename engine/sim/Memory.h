#pragma once

#include "engine/target/Units.h"

#include <cstdint>
#include <span>
#include <vector>

namespace sluice::sim {

/// The contents of a tile's data memory or of a host buffer. A byte is unknown until something
/// known is stored in it: memory is not cleared at load, and a kernel's output is never invented.
struct Memory {
  std::vector<std::uint8_t> bytes;
  /// One entry per byte: 1 if it is known, else 0.
  std::vector<std::uint8_t> known;

  Memory() = default;
  /// All unknown.
  explicit Memory(Bytes size) : bytes(size.count), known(size.count) {}
  /// All known.
  explicit Memory(std::span<const std::uint8_t> contents)
      : bytes(contents.begin(), contents.end()), known(contents.size(), 1) {}

  [[nodiscard]] Bytes size() const { return Bytes(std::ssize(bytes)); }
  bool operator==(const Memory &) const = default;
};

} // namespace sluice::sim

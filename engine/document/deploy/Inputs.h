#pragma once

#include "engine/binary/Blob.h"
#include "engine/program/Program.h"

namespace sluice::deploy {

/// What a host buffer holds before a run.
struct Input {
  enum class Pattern : std::uint8_t {
    Zeros,
    /// The elements 0, 1, 2 and so on, in the buffer's element type.
    Counting,
    /// Random bits for integers, and numbers between -1 and 1 for floating-point types.
    Random,
    /// `contents`, then zeros.
    Given
  };

  Pattern pattern = Pattern::Counting;
  std::uint32_t seed = 0;
  binary::Blob contents;
};

/// The first `size` bytes of `input`.
binary::Blob contentsOf(const Input &input, const Layout &layout, Bytes size);

/// What the sequence does with one host buffer.
struct HostUse {
  /// As declared, or as far as transfers reach if that is more.
  Bytes size;
  bool read = false;
  bool written = false;
};

/// By ArgumentIndex.
std::vector<HostUse> hostUseOf(const Program &program);

} // namespace sluice::deploy

#pragma once

#include <cstdint>

namespace sluice::ir {

/// The generations in which the `aie` dialects are written, oldest first. No compiler accepts more
/// than one, and a file does not say which it is in.
enum class Syntax : std::uint8_t {
  /// iree-amd-aie's fork, in which a repeat count of 1 means once.
  Iree,
  /// `dma_memcpy_nd` begins with two coordinates.
  January2025,
  /// The four columns of npu1 are called `npu1_4col`.
  May2025,
  /// `aiex.runtime_sequence`; an allocation's name refers to a `memref.global`.
  September2025,
  /// `aie.runtime_sequence`; an allocation names its column by number.
  December2025,
  March2026,
  /// Lock amounts and the numbers of commands are SSA values; `dma_bd` has keywords.
  August2026,
  /// `objectfifo.acquire` gives the objects themselves, and the compiler guards full queues.
  AfterAugust2026,
};

/// The two compilers whose dialects are both called `aie`.
enum class Compiler : std::uint8_t { MlirAie, Iree };

} // namespace sluice::ir

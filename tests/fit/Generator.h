#pragma once

#include <cstdint>
#include <string>

namespace sluice::test {

struct DesignScale {
  /// In BDs.
  int longestChain = 2000;
  /// In words, from 32 up. No BD of a tile is longer.
  int largestObject = 4096;
};

/// The IR of a design that completes on unlimited BD IDs, in every dispatch: one to four columns of
/// up to twelve memtile channels, with chains that replay, gather,
/// scatter, distribute, join and broadcast, coupled by locks, relays and cores, and fed in batches.
/// Argument 0 is its input and argument 1 its output. The same seed gives the same design.
std::string generateDesign(std::uint32_t seed, DesignScale scale = {});

} // namespace sluice::test

#pragma once

#include "engine/target/Ids.h"
#include "engine/target/Units.h"

#include <array>
#include <optional>

namespace sluice {

/// One counter of a BD's address generator.
struct Dimension {
  /// The counter returns to 0 here and advances the next. At 0 it never does, which freezes all
  /// outer dimensions. The tile's outermost dimension has no wrap.
  std::int64_t wrap = 0;
  Words step{1};
  /// In words for dimension 0, and in whole inner rows or planes for the others.
  int padBefore = 0;
  int padAfter = 0;

  bool operator==(const Dimension &) const = default;
};

/// Moves a BD's base by `step` at each of its runs, and back to the start after `wrap` of them.
struct Iteration {
  std::int64_t wrap = 1;
  Words step{1};
  int current = 0;

  bool operator==(const Iteration &) const = default;
};

struct Acquire {
  enum class Mode : std::uint8_t {
    /// Waits for at least `value`, then subtracts it.
    Take,
    /// Waits for exactly `value`, and leaves it.
    Equal
  };

  LockId lock;
  int value = 1;
  Mode mode = Mode::Take;

  bool operator==(const Acquire &) const = default;
};

struct Release {
  LockId lock;
  int value = 1;

  bool operator==(const Release &) const = default;
};

struct PacketHeader {
  PacketId id{};
  int type = 0;
  /// The BD that an out-of-order receiver runs for this packet.
  BdId outOfOrderBd{};

  bool operator==(const PacketHeader &) const = default;
};

inline constexpr int maxDimensions = 4;

/// A buffer descriptor in real values, which may be more than its fields can hold.
struct Bd {
  /// The tile whose memory is accessed: the BD's own, or for a memtile one beside it.
  TileId memory;
  /// The host buffer of a shim BD. Without one, `address` is an absolute host address.
  std::optional<ArgumentIndex> argument;
  /// From the start of `memory` or of `argument`.
  Bytes address;
  /// Includes padding, but not the packet header.
  Words length;
  /// Innermost first. The defaults are a linear copy.
  std::array<Dimension, maxDimensions> dimensions;
  Iteration iteration;
  std::optional<Acquire> acquire;
  std::optional<Release> release;
  std::optional<PacketHeader> packet;
  std::optional<BdId> next;
  bool valid = true;
  bool suppressTlast = false;
  bool compressed = false;
  /// Shim only, as encoded.
  int burst = 0;
  int axCache = 0;

  bool operator==(const Bd &) const = default;
};

} // namespace sluice

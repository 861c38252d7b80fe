#pragma once

#include "engine/program/Bd.h"

#include <array>

namespace sluice {

/// Words that a BD moves one after the other: `count` of them, `step` apart, from `offset` on.
struct Stretch {
  /// From the BD's base, before iteration. Meaningless for padding.
  Words offset;
  Words step;
  Words count;
  bool padding = false;
};

/// Generates the addresses of one run of a BD, as the hardware does.
class AddressWalker {
public:
  /// `bd` outlives the walker.
  explicit AddressWalker(const Bd &bd);

  [[nodiscard]] bool done() const { return m_left == Words(0); }
  /// The next stretch, of at most `limit` words. There must be one.
  Stretch next(Words limit);

private:
  const Bd *m_bd;
  Words m_left;
  /// Each counts padding too.
  std::array<std::int64_t, maxDimensions> m_counters{};
};

/// From the BD's base to just past the furthest word that one run touches.
Words extentOf(const Bd &bd);

/// The address just past the furthest byte that any iteration touches.
Bytes endOf(const Bd &bd);

/// Whether a run touches consecutive words in rising order, with no padding.
bool isContiguous(const Bd &bd);

/// The BD with its dimensions in a normal form, so that BDs which generate the same addresses in
/// different ways compare equal: unused and unit dimensions dropped, and adjoining ones merged. Its
/// wraps may exceed the hardware's. A padded BD is returned as it is.
Bd withNormalDimensions(Bd bd);

} // namespace sluice

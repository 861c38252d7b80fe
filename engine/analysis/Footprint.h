#pragma once

#include "engine/program/Bd.h"

#include <vector>

namespace sluice::analysis {

/// The bytes of one memory that an access touches.
class Footprint {
public:
  Footprint(Bytes address, Bytes size) : m_begin(address), m_end(address + size), m_width(size) {}
  /// `bd` outlives the footprint.
  Footprint(const Bd &bd, int iteration);

  [[nodiscard]] Bytes begin() const { return m_begin; }
  [[nodiscard]] Bytes end() const { return m_end; }
  /// Every byte lies in the first width() bytes of a period. With a period of 0, there is one.
  [[nodiscard]] Bytes period() const { return m_period; }
  [[nodiscard]] Bytes width() const { return m_width; }

  /// Quick, and true whenever they overlap.
  [[nodiscard]] bool mayOverlap(const Footprint &other) const;
  /// The first byte that they share. Exact for all but patterns of millions of pieces, whose bounds
  /// are compared.
  [[nodiscard]] std::optional<Bytes> firstOverlap(const Footprint &other) const;
  /// Whether one run stores two words at one address.
  [[nodiscard]] bool overlapsItself() const;

  bool operator==(const Footprint &other) const;

private:
  using Pieces = std::vector<std::pair<Bytes, Bytes>>;

  /// Sorted. Empty if there are too many.
  [[nodiscard]] Pieces pieces() const;

  Bytes m_begin;
  Bytes m_end;
  /// Null if every byte between the bounds is touched, once.
  const Bd *m_pattern = nullptr;
  Bytes m_period;
  Bytes m_width;
};

} // namespace sluice::analysis

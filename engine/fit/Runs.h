#pragma once

#include "engine/fit/Chain.h"

#include <llvm/ADT/SmallVector.h>

#include <unordered_set>

namespace sluice::fit {

/// BD runs that one channel may have in one dispatch if the sequence drives it.
inline constexpr std::int64_t maxDrivenRuns = 4'000'000;

/// Keeps one copy of each BD less its address, so that runs compare by pointer.
class Shapes {
public:
  /// Valid as long as this object.
  const Bd *of(Bd bd);

private:
  struct Hash {
    std::size_t operator()(const Bd &bd) const;
  };

  std::unordered_set<Bd, Hash> m_shapes;
};

/// One execution of a BD, with its iteration worked into the address.
struct Run {
  /// How it follows the run before it.
  enum class Entry : std::uint8_t {
    /// Both are pieces of one BD of the source.
    SameLink,
    NextLink,
    /// It starts a task, or the chain has gone back.
    Jump
  };

  const Bd *shape;
  Bytes address;
  SourceLocation location;
  /// Of its link, counted along all the chains that were unrolled.
  int position = 0;
  Entry entry = Entry::NextLink;

  [[nodiscard]] Bd bd() const;
};

using Runs = std::vector<Run>;

/// Turns chains into runs that are within their tile's limits, splitting BDs where need be.
class Unroller {
public:
  Unroller(Chip chip, TileId tile, Shapes &shapes) : m_chip(chip), m_tile(tile), m_shapes(shapes) {}

  /// Appends the first `count` executions of the chains' BDs, or all if there are fewer. False if
  /// `runs` would then hold more than maxDrivenRuns.
  [[nodiscard]] bool append(std::span<const Chain> chains, std::int64_t count, Runs &runs);

private:
  Chip m_chip;
  TileId m_tile;
  Shapes &m_shapes;
};

/// The start of some runs, said as a chain of `period` BDs that is run `times` times.
struct Repeat {
  int period = 0;
  std::int64_t times = 1;
  /// One for each BD, or none if no BD iterates. All are back at their start after the last time.
  llvm::SmallVector<Iteration, 0> iterations;

  [[nodiscard]] std::int64_t runs() const { return period * times; }
  /// Unnumbered.
  [[nodiscard]] std::vector<Link> linksOf(std::span<const Run> runs) const;
};

/// The longest repeat with that period. `runs` has at least `period` entries.
Repeat findRepeat(TileKind kind, std::span<const Run> runs, int period, std::int64_t maxTimes);

} // namespace sluice::fit

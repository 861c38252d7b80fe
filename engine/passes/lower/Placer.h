#pragma once

#include "engine/program/Problem.h"
#include "engine/target/Device.h"

#include <array>
#include <set>
#include <vector>

namespace sluice::passes {

/// Tiles to place, and what ties them together. Indices refer to `tiles`.
struct Netlist {
  struct Tile {
    TileKind kind;
    std::optional<int> column;
    std::optional<int> row;
    /// By Direction, the channels that are named by their numbers.
    std::array<std::set<int>, 2> channels;
    SourceLocation location;
  };

  struct Stream {
    enum class Kind : std::uint8_t {
      /// Its channels are among those that the tiles name.
      Flow,
      /// Takes a further channel at each end.
      Fifo,
      /// Takes none if its two cores share memory.
      ShareableFifo
    };

    Kind kind;
    std::size_t source;
    std::vector<std::size_t> sinks;
  };

  struct Neighbours {
    enum class Kind : std::uint8_t { UsesMemoryOf, CascadesTo };

    Kind kind;
    std::size_t first;
    std::size_t second;
  };

  std::vector<Tile> tiles;
  std::vector<Stream> streams;
  std::vector<Neighbours> neighbours;
};

/// Cores fill the columns from the first, each on a tile of its own. Memtiles and shims go near the
/// cores that they serve, and share a tile while its channels last.
Result<std::vector<TileId>> place(Device device, const Netlist &netlist);

} // namespace sluice::passes

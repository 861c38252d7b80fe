#pragma once

#include "engine/target/Ids.h"
#include "engine/target/Units.h"

#include <array>

namespace sluice {

/// npu1 is Phoenix and Hawk Point; npu2 is Strix, Strix Halo and Krackan.
enum class Chip : std::uint8_t { Npu1, Npu2 };

inline constexpr int rowCount = 6;
inline constexpr int maxColumnCount = 8;
/// Tasks that can wait on a channel.
inline constexpr int queueDepth = 4;
/// Runs of its chain that one task can ask for.
inline constexpr int maxTaskRuns = 256;
inline constexpr int maxLockValue = 63;

/// The partition that a design is written for.
struct Device {
  Chip chip = Chip::Npu1;
  int columns = 4;

  [[nodiscard]] constexpr bool contains(TileId tile) const {
    return tile.column >= 0 && tile.column < columns && tile.row >= 0 && tile.row < rowCount;
  }
  constexpr bool operator==(const Device &) const = default;
};

/// mlir-aie's current name for the device, such as "npu1" or "npu2_4col".
std::string toString(Device device);

struct TileResources {
  Bytes memory;
  int channelsPerDirection;
  int bds;
  int locks;
  /// Of a BD's address pattern, iteration not counted.
  int dimensions;
};

constexpr TileResources resourcesOf(TileKind kind) {
  constexpr std::array<TileResources, 3> table{{{Bytes(0), 2, 16, 16, 3},
                                                {Bytes(512 * 1024), 6, 48, 64, 4},
                                                {Bytes(64 * 1024), 2, 16, 16, 3}}};
  return table[raw(kind)];
}

struct BdRange {
  BdId first;
  int count;

  [[nodiscard]] constexpr bool contains(BdId id) const {
    return raw(id) >= raw(first) && raw(id) < raw(first) + count;
  }
};

constexpr BdRange idsOf(BankId bank) {
  const int bds = resourcesOf(bank.tile.kind()).bds;
  if (bank.bank == Bank::Whole)
    return {BdId{0}, bds};
  return {BdId{bank.bank == Bank::Odd ? bds / 2 : 0}, bds / 2};
}

/// Only these memtile channels reach the memory and locks of the memtiles on either side.
constexpr bool reachesNeighbours(ChannelId channel) {
  return channel.tile.kind() == TileKind::Memtile && channel.index < 4;
}

/// The packet ID that tokens from this tile carry by convention.
constexpr PacketId controllerIdOf(TileId tile) {
  constexpr std::array<int, rowCount> byRow{15, 26, 27, 29, 30, 31};
  return PacketId{byRow[tile.row]};
}

} // namespace sluice

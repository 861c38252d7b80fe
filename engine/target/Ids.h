#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <type_traits>

namespace sluice {

/// The number behind an ID.
template <typename Id>
  requires std::is_enum_v<Id>
constexpr std::underlying_type_t<Id> raw(Id id) {
  return static_cast<std::underlying_type_t<Id>>(id);
}

enum class TileKind : std::uint8_t { Shim, Memtile, Core };

/// Columns count from the partition's first. Column -1 is the neighbour to its west.
struct TileId {
  int column = 0;
  int row = 0;

  [[nodiscard]] constexpr TileKind kind() const {
    if (row == 0)
      return TileKind::Shim;
    return row == 1 ? TileKind::Memtile : TileKind::Core;
  }
  constexpr auto operator<=>(const TileId &) const = default;
};

/// S2MM stores a stream in memory; MM2S sends memory as a stream. The values are the hardware's.
enum class Direction : std::uint8_t { S2MM = 0, MM2S = 1 };

struct ChannelId {
  TileId tile;
  Direction direction = Direction::S2MM;
  int index = 0;

  constexpr auto operator<=>(const ChannelId &) const = default;
};

/// A slot in a tile's table of buffer descriptors.
enum class BdId : int {};

/// BDs for which no ID is left are numbered from here, uniquely per tile, so that a design that
/// does not fit can still be simulated. No register field can hold such a number.
inline constexpr BdId firstOverflowBdId{64};

/// A memtile's even channels share one half of its BD IDs and its odd channels the other.
enum class Bank : std::uint8_t { Whole, Even, Odd };

struct BankId {
  TileId tile;
  Bank bank = Bank::Whole;

  constexpr auto operator<=>(const BankId &) const = default;
};

constexpr BankId bankOf(ChannelId channel) {
  if (channel.tile.kind() != TileKind::Memtile)
    return {channel.tile, Bank::Whole};
  return {channel.tile, channel.index % 2 == 0 ? Bank::Even : Bank::Odd};
}

struct LockId {
  TileId tile;
  int index = 0;

  constexpr auto operator<=>(const LockId &) const = default;
};

/// The five bits of a packet header that the switches route by.
enum class PacketId : int {};

/// The position of a host buffer among the sequence's arguments.
enum class ArgumentIndex : int {};

/// The names that messages and views use: "memtile (0,1)", "MM2S", "memtile (0,1) MM2S 0",
/// "memtile (0,1) even bank", "memtile (0,1) lock 3".
std::string toString(TileKind kind);
std::string toString(TileId tile);
std::string toString(Direction direction);
std::string toString(ChannelId channel);
std::string toString(Bank bank);
std::string toString(BankId bank);
std::string toString(LockId lock);

} // namespace sluice

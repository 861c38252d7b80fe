#include "engine/target/Ids.h"

#include "engine/target/Text.h"

#include <array>

namespace sluice {

std::string toString(TileKind kind) {
  constexpr std::array names{"shim", "memtile", "core tile"};
  return names[raw(kind)];
}

std::string toString(TileId tile) {
  // Listings name a tile on each of millions of lines, and formatting would take half their time.
  return toString(tile.kind()) + " (" + std::to_string(tile.column) + "," +
         std::to_string(tile.row) + ")";
}

std::string toString(Direction direction) { return direction == Direction::S2MM ? "S2MM" : "MM2S"; }

std::string toString(ChannelId channel) {
  return toString(channel.tile) + " " + toString(channel.direction) + " " +
         std::to_string(channel.index);
}

std::string toString(Bank bank) {
  constexpr std::array names{"whole", "even", "odd"};
  return names[raw(bank)];
}

std::string toString(BankId bank) {
  return bank.bank == Bank::Whole ? toString(bank.tile)
                                  : text("{0} {1} bank", bank.tile, bank.bank);
}

std::string toString(LockId lock) { return text("{0} lock {1}", lock.tile, lock.index); }

} // namespace sluice

#include "engine/target/Ids.h"

#include "engine/target/Text.h"

#include <array>

namespace sluice {

std::string toString(TileKind kind) {
  constexpr std::array names{"shim", "memtile", "core tile"};
  return names[raw(kind)];
}

std::string toString(TileId tile) {
  return text("{0} ({1},{2})", tile.kind(), tile.column, tile.row);
}

std::string toString(Direction direction) { return direction == Direction::S2MM ? "S2MM" : "MM2S"; }

std::string toString(ChannelId channel) {
  return text("{0} {1} {2}", channel.tile, channel.direction, channel.index);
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

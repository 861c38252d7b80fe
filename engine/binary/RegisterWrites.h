#pragma once

#include "engine/program/BdCodec.h"
#include "engine/program/Command.h"
#include "engine/target/Device.h"

#include <llvm/ADT/STLExtras.h>

namespace sluice::binary {

inline constexpr std::uint32_t allBits = ~std::uint32_t{0};

/// Holds the word with which an npu2 memtile's MM2S channel pads.
inline Address padValueAddress(ChannelId channel) {
  return addressOf(channel.tile, 0xA06E0U) + Words(channel.index);
}

inline bool holdsPadValue(Address address) {
  const TileId tile = tileOf(address);
  const int channels = resourcesOf(TileKind::Memtile).channelsPerDirection;
  return tile.kind() == TileKind::Memtile &&
         address >= padValueAddress({tile, Direction::MM2S, 0}) &&
         address < padValueAddress({tile, Direction::MM2S, channels});
}

inline cmd::Write asWrite(const cmd::Push &push) {
  using Queue = reg::ChannelQueue;
  return {addressOf(Queue{push.channel}),
          Queue::firstBd(push.channel.tile.kind()).put(raw(push.first)) |
              Queue::runsLessOne.put(push.runs - 1) | Queue::token.put(push.token)};
}

inline cmd::Write asWrite(const cmd::SetLock &set) {
  return {addressOf(reg::LockValue{set.lock}), reg::LockValue::value.put(set.value)};
}

/// Calls `handler` with the Write, MaskWrite or BlockWrite that `command` comes down to, and
/// returns whether there is one. The patch of a WriteBd is left out.
template <typename Handler>
bool visitRaw(const Command &command, Handler &&handler) {
  return std::visit(
      [&]<typename Action>(const Action &action) {
        if constexpr (std::is_same_v<Action, cmd::WriteBd>) {
          const BdWords words = encodeBd(action.tile, *action.bd);
          handler(
              cmd::BlockWrite{addressOf(reg::BdWord{action.tile, action.id, 0}),
                              {words.begin(), words.begin() + bdWordCount(action.tile.kind())}});
        } else if constexpr (requires { asWrite(action); }) {
          handler(asWrite(action));
        } else if constexpr (llvm::is_one_of<Action, cmd::Write, cmd::MaskWrite,
                                             cmd::BlockWrite>::value) {
          handler(action);
        } else {
          return false;
        }
        return true;
      },
      command.action);
}

/// Calls `handler` with a MaskWrite for each register that `command` writes, in order.
template <typename Handler>
void forEachWrite(const Command &command, Handler &&handler) {
  visitRaw(
      command,
      Overloaded{[&](const cmd::Write &write) {
                   handler(cmd::MaskWrite{write.address, write.value, allBits});
                 },
                 [&](const cmd::MaskWrite &write) {
                   if (write.mask != 0)
                     handler(cmd::MaskWrite{write.address, write.value & write.mask, write.mask});
                 },
                 [&](const cmd::BlockWrite &block) {
                   for (std::int64_t index = 0; index < std::ssize(block.words); ++index)
                     handler(
                         cmd::MaskWrite{block.address + Words(index), block.words[index], allBits});
                 }});
}

constexpr std::uint32_t applied(const cmd::MaskWrite &write, std::uint32_t old) {
  return (old & ~write.mask) | (write.value & write.mask);
}

/// Whether `command` writes a register of this kind.
template <typename Kind>
bool writesTo(const Command &command) {
  if (std::holds_alternative<cmd::WriteBd>(command.action))
    return std::is_same_v<Kind, reg::BdWord>;
  bool found = false;
  forEachWrite(command, [&](const cmd::MaskWrite &write) {
    found = found || std::holds_alternative<Kind>(registerAt(write.address));
  });
  return found;
}

/// The core whose control register `command` sets `bit` of.
inline std::optional<TileId> coreSetBy(const Command &command, BitField bit) {
  std::optional<TileId> core;
  forEachWrite(command, [&](const cmd::MaskWrite &write) {
    if (bit.get(write.value) != 0 &&
        std::holds_alternative<reg::CoreControl>(registerAt(write.address)))
      core = tileOf(write.address);
  });
  return core;
}

} // namespace sluice::binary

#include "engine/target/Registers.h"

#include "engine/target/Device.h"

#include <llvm/Support/MathExtras.h>

#include <array>
#include <optional>

namespace sluice {
namespace {

/// `count` equal groups of registers, `stride` bytes apart.
struct Block {
  std::uint32_t base = 0;
  std::uint32_t stride = 1;
  std::uint32_t count = 0;

  struct Place {
    int index;
    /// Bytes into the group.
    std::uint32_t rest;
  };

  [[nodiscard]] constexpr std::optional<Place> find(std::uint32_t offset) const {
    if (offset < base || offset - base >= stride * count)
      return std::nullopt;
    return Place{static_cast<int>((offset - base) / stride), (offset - base) % stride};
  }
  [[nodiscard]] constexpr std::uint32_t at(int index) const { return base + stride * index; }
};

struct RegisterMap {
  Block bds;
  std::uint32_t bdBytes;
  /// By Direction. A channel's queue follows its control register.
  std::array<Block, 2> controls;
  std::array<Block, 2> statuses;
  Block locks;
  Block lockRequests;
  Block streamSwitch;
  Block multiplexers;
  Block program;
};

constexpr std::array<RegisterMap, 3> mapsByKind{{
    {.bds = {0x1D000, 0x20, 16},
     .bdBytes = 32,
     .controls = {{{0x1D200, 8, 2}, {0x1D210, 8, 2}}},
     .statuses = {{{0x1D220, 4, 2}, {0x1D228, 4, 2}}},
     .locks = {0x14000, 0x10, 16},
     .lockRequests = {0x40000, 0x400, 16},
     .streamSwitch = {0x3F000, 0x400, 1},
     .multiplexers = {0x1F000, 4, 2}},
    {.bds = {0xA0000, 0x20, 48},
     .bdBytes = 32,
     .controls = {{{0xA0600, 8, 6}, {0xA0630, 8, 6}}},
     .statuses = {{{0xA0660, 4, 6}, {0xA0680, 4, 6}}},
     .locks = {0xC0000, 0x10, 64},
     .lockRequests = {0xD0000, 0x400, 64},
     .streamSwitch = {0xB0000, 0x400, 1}},
    {.bds = {0x1D000, 0x20, 16},
     .bdBytes = 24,
     .controls = {{{0x1DE00, 8, 2}, {0x1DE10, 8, 2}}},
     .statuses = {{{0x1DF00, 4, 2}, {0x1DF10, 4, 2}}},
     .locks = {0x1F000, 0x10, 16},
     .lockRequests = {0x40000, 0x400, 16},
     .streamSwitch = {0x3F000, 0x400, 1},
     .program = {0x20000, 0x4000, 1}},
}};

constexpr std::uint32_t coreControlOffset = 0x32000;
constexpr BitField requestValue{2, 7};
constexpr BitField requestAcquires{9, 1};

const RegisterMap &mapOf(TileId tile) { return mapsByKind[raw(tile.kind())]; }

} // namespace

Register registerAt(Address address) {
  const TileId tile = tileOf(address);
  if (tile.row >= rowCount)
    return reg::Other{tile};
  const RegisterMap &map = mapOf(tile);
  // The bus ignores the lowest two bits.
  const std::uint32_t offset = offsetOf(address) & ~3U;

  if (const auto bd = map.bds.find(offset); bd && bd->rest < map.bdBytes)
    return reg::BdWord{tile, BdId{bd->index}, static_cast<int>(bd->rest / bytesPerWord)};
  for (const Direction direction : {Direction::S2MM, Direction::MM2S}) {
    if (const auto control = map.controls[raw(direction)].find(offset)) {
      const ChannelId channel{tile, direction, control->index};
      if (control->rest == 0)
        return reg::ChannelControl{channel};
      return reg::ChannelQueue{channel};
    }
    if (const auto status = map.statuses[raw(direction)].find(offset))
      return reg::ChannelStatus{{tile, direction, status->index}};
  }
  if (const auto lock = map.locks.find(offset); lock && lock->rest == 0)
    return reg::LockValue{{tile, lock->index}};
  if (const auto request = map.lockRequests.find(offset))
    return reg::LockRequest{
        {tile, request->index},
        requestAcquires.get(request->rest) != 0,
        llvm::SignExtend32<requestValue.width>(requestValue.get(request->rest))};
  if (Bytes(offset) < resourcesOf(tile.kind()).memory)
    return reg::DataMemory{tile, Bytes(offset)};
  if (const auto code = map.program.find(offset))
    return reg::ProgramMemory{tile, Bytes(code->rest)};
  if (map.streamSwitch.find(offset) || map.multiplexers.find(offset))
    return reg::Switch{tile};
  if (tile.kind() == TileKind::Core && offset == coreControlOffset)
    return reg::CoreControl{tile};
  return reg::Other{tile};
}

Address addressOf(const reg::BdWord &word) {
  return addressOf(word.tile, mapOf(word.tile).bds.at(raw(word.id))) + Words(word.word);
}

Address addressOf(const reg::ChannelControl &control) {
  const auto [tile, direction, index] = control.channel;
  return addressOf(tile, mapOf(tile).controls[raw(direction)].at(index));
}

Address addressOf(const reg::ChannelQueue &queue) {
  return addressOf(reg::ChannelControl{queue.channel}) + Words(1);
}

Address addressOf(const reg::ChannelStatus &status) {
  const auto [tile, direction, index] = status.channel;
  return addressOf(tile, mapOf(tile).statuses[raw(direction)].at(index));
}

Address addressOf(const reg::LockValue &lock) {
  return addressOf(lock.lock.tile, mapOf(lock.lock.tile).locks.at(lock.lock.index));
}

Address addressOf(const reg::CoreControl &control) {
  return addressOf(control.tile, coreControlOffset);
}

} // namespace sluice

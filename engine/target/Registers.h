#pragma once

#include "engine/target/Ids.h"
#include "engine/target/Units.h"

#include <cstdint>
#include <variant>

namespace sluice {

/// A byte address in the array: column << 25 | row << 20 | offset.
enum class Address : std::uint32_t {};

constexpr Address addressOf(TileId tile, std::uint32_t offset) {
  return Address{static_cast<std::uint32_t>(tile.column) << 25 |
                 static_cast<std::uint32_t>(tile.row) << 20 | offset};
}
constexpr TileId tileOf(Address address) {
  return {static_cast<int>(raw(address) >> 25), static_cast<int>(raw(address) >> 20 & 0x1F)};
}
constexpr std::uint32_t offsetOf(Address address) { return raw(address) & 0xFFFFF; }
constexpr Address operator+(Address address, Words words) {
  return Address{raw(address) + static_cast<std::uint32_t>(toBytes(words).count)};
}

/// Bits of one register.
struct BitField {
  int low = 0;
  int width = 0;

  [[nodiscard]] constexpr std::uint32_t maximum() const {
    return static_cast<std::uint32_t>((std::uint64_t{1} << width) - 1);
  }
  [[nodiscard]] constexpr std::uint32_t mask() const { return maximum() << low; }
  [[nodiscard]] constexpr std::uint32_t get(std::uint32_t word) const {
    return word >> low & maximum();
  }
  [[nodiscard]] constexpr std::uint32_t put(std::uint32_t value) const {
    return (value & maximum()) << low;
  }
};

namespace reg {

struct BdWord {
  TileId tile;
  BdId id;
  int word;
};
struct ChannelControl {
  ChannelId channel;
  /// On a shim this bit pauses memory traffic.
  static constexpr BitField reset{1, 1};
  static constexpr BitField pauseStream{2, 1};
  static constexpr BitField outOfOrder{3, 1};
  static constexpr BitField compression{4, 1};
  static constexpr BitField controllerId{8, 5};
  static constexpr BitField finishOnTlast{16, 2};
};
struct ChannelQueue {
  ChannelId channel;
  static constexpr BitField runsLessOne{16, 8};
  static constexpr BitField token{31, 1};
  static constexpr BitField firstBd(TileKind kind) {
    return {0, kind == TileKind::Memtile ? 6 : 4};
  }
};
struct ChannelStatus {
  ChannelId channel;
  /// The masks of the three useful polls, each of which waits for the value 0.
  static constexpr std::uint32_t idleMask = 0x0078003C;
  static constexpr std::uint32_t queueRoomMask = 0x00400000;
  static constexpr std::uint32_t nothingWaitingMask = 0x00700000;
};
struct LockValue {
  LockId lock;
  static constexpr BitField value{0, 6};
};
/// Reading this register acquires or releases, as a BD would with the same signed value.
struct LockRequest {
  LockId lock;
  bool acquire;
  int value;
};
struct DataMemory {
  TileId tile;
  Bytes offset;
};
struct ProgramMemory {
  TileId tile;
  Bytes offset;
};
struct CoreControl {
  TileId tile;
  static constexpr BitField enable{0, 1};
  static constexpr BitField reset{1, 1};
};
/// A master, slave or slot register of the stream switch, or a shim's multiplexer.
struct Switch {
  TileId tile;
};
/// Trace, event, timer and all other registers, which do not affect the movement of data.
struct Other {
  TileId tile;
};

} // namespace reg

using Register = std::variant<reg::BdWord, reg::ChannelControl, reg::ChannelQueue,
                              reg::ChannelStatus, reg::LockValue, reg::LockRequest, reg::DataMemory,
                              reg::ProgramMemory, reg::CoreControl, reg::Switch, reg::Other>;

Register registerAt(Address address);

Address addressOf(const reg::BdWord &word);
Address addressOf(const reg::ChannelControl &control);
Address addressOf(const reg::ChannelQueue &queue);
Address addressOf(const reg::ChannelStatus &status);
Address addressOf(const reg::LockValue &lock);
Address addressOf(const reg::CoreControl &control);

} // namespace sluice

#pragma once

#include "engine/target/Ports.h"
#include "engine/target/Registers.h"

#include <optional>

namespace sluice {

/// A slave port feeds a switch; a master port leaves it.
enum class Side : std::uint8_t { Slave, Master };

/// No switch has more ports on one side.
inline constexpr int maxPortsPerSide = 25;
inline constexpr int arbitersPerSwitch = 6;
inline constexpr int selectorsPerArbiter = 4;
inline constexpr int rulesPerPort = 4;
inline constexpr int packetIdCount = 32;

/// The position of a port among the registers of its side. A shim's switch has no Dma ports: see
/// switchPortOf().
std::optional<int> portIndexOf(TileKind kind, Side side, Port port);
std::optional<Port> portAt(TileKind kind, Side side, int index);
int portCountOf(TileKind kind, Side side);

/// Whether the crossbar has a path between two ports that exist.
bool canConnect(TileKind kind, Port slave, Port master);

/// The port of the switch itself: for a shim's DMA channel the South port behind the multiplexer,
/// and otherwise the endpoint's own.
Port switchPortOf(Endpoint endpoint, Side side);

/// The slave that a master is wired to, which may lie outside the partition. Empty if the master
/// leads into its own tile, or out of the array.
std::optional<Endpoint> slaveFedBy(Endpoint master);

namespace reg {

struct SwitchMaster {
  TileId tile;
  int port;
  static constexpr BitField enable{31, 1};
  static constexpr BitField packetMode{30, 1};
  static constexpr BitField dropHeader{7, 1};
  /// In circuit mode.
  static constexpr BitField slave{0, 5};
  /// In packet mode, with one bit for each selector that the port accepts.
  static constexpr BitField arbiter{0, 3};
  static constexpr BitField selectors{3, 4};
};
struct SwitchSlave {
  TileId tile;
  int port;
  static constexpr BitField enable{31, 1};
  static constexpr BitField packetMode{30, 1};
};
struct SwitchRule {
  TileId tile;
  int port;
  int slot;
  static constexpr BitField id{24, 5};
  static constexpr BitField mask{16, 5};
  static constexpr BitField enable{8, 1};
  static constexpr BitField selector{4, 2};
  static constexpr BitField arbiter{0, 3};
};
/// The two bits that join a shim's DMA channel to its South port.
struct ShimMux {
  ChannelId channel;
  static constexpr std::uint32_t toDma = 1;

  [[nodiscard]] constexpr BitField field() const {
    return {channel.direction == Direction::MM2S ? 10 + 4 * channel.index : 4 + 2 * channel.index,
            2};
  }
};

} // namespace reg

Address addressOf(const reg::SwitchMaster &master);
Address addressOf(const reg::SwitchSlave &slave);
Address addressOf(const reg::SwitchRule &rule);
Address addressOf(const reg::ShimMux &mux);

} // namespace sluice

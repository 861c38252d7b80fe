#include "engine/target/Ports.h"

#include "engine/target/Device.h"
#include "engine/target/Switch.h"
#include "engine/target/Text.h"

#include <llvm/ADT/STLExtras.h>

#include <array>
#include <numeric>

namespace sluice {

namespace {

/// The bundles in the order of their registers.
constexpr std::array bundles{Bundle::Core,  Bundle::Dma,   Bundle::Control,
                             Bundle::Fifo,  Bundle::South, Bundle::West,
                             Bundle::North, Bundle::East,  Bundle::Trace};

using LaneCounts = std::array<int, bundles.size()>;

const LaneCounts &laneCountsOf(TileKind kind, Side side) {
  static constexpr std::array<std::array<LaneCounts, 2>, 3> table{{
      {{{0, 0, 1, 1, 8, 4, 4, 4, 1}, {0, 0, 1, 1, 6, 4, 6, 4, 0}}},
      {{{0, 6, 1, 0, 6, 0, 4, 0, 1}, {0, 6, 1, 0, 4, 0, 6, 0, 0}}},
      {{{1, 2, 1, 1, 6, 4, 4, 4, 2}, {1, 2, 1, 1, 4, 4, 6, 4, 0}}},
  }};
  return table[raw(kind)][raw(side)];
}

bool isVertical(Port port) { return port.bundle == Bundle::North || port.bundle == Bundle::South; }

bool canConnectInShim(Port slave, Port master) {
  switch (slave.bundle) {
  case Bundle::Control:
    return master.bundle != Bundle::Control;
  case Bundle::Trace:
    return master.bundle == Bundle::South || master.bundle == Bundle::Fifo ||
           master == Port{Bundle::West, 0} || master == Port{Bundle::East, 0};
  case Bundle::South:
    return true;
  default:
    return slave.bundle != master.bundle || slave.lane == master.lane;
  }
}

bool canConnectInMemtile(Port slave, Port master) {
  constexpr Port lastChannel{Bundle::Dma, 5};
  switch (slave.bundle) {
  case Bundle::Control:
    return isVertical(master) || master == lastChannel;
  case Bundle::Trace:
    return master.bundle == Bundle::South || master == lastChannel;
  case Bundle::Dma:
    return master.bundle != Bundle::Dma || slave.lane == master.lane;
  default:
    return !isVertical(master) || slave.lane == master.lane;
  }
}

bool canConnectInCore(Port slave, Port master) {
  switch (slave.bundle) {
  case Bundle::Core:
    return master.bundle != Bundle::Core;
  case Bundle::Control:
    return master.bundle != Bundle::Control && master.bundle != Bundle::Dma;
  case Bundle::Trace:
    return master.bundle == Bundle::South || master.bundle == Bundle::Fifo ||
           master == Port{Bundle::Dma, 0};
  default:
    return slave.bundle != master.bundle || slave.lane == master.lane;
  }
}

Address switchAddress(TileId tile, int offset) {
  const std::uint32_t base = tile.kind() == TileKind::Memtile ? 0xB0000 : 0x3F000;
  return addressOf(tile, base + static_cast<std::uint32_t>(offset));
}

} // namespace

std::string toString(Bundle bundle) {
  constexpr std::array names{"Core",  "DMA",  "FIFO",  "South",      "West",
                             "North", "East", "Trace", "TileControl"};
  return names[raw(bundle)];
}

std::string toString(Endpoint endpoint) {
  return text("{0} {1} {2}", endpoint.tile, endpoint.port.bundle, endpoint.port.lane);
}

std::optional<int> portIndexOf(TileKind kind, Side side, Port port) {
  int first = 0;
  for (const auto [bundle, lanes] : llvm::zip(bundles, laneCountsOf(kind, side))) {
    if (bundle == port.bundle && port.lane >= 0 && port.lane < lanes)
      return first + port.lane;
    first += lanes;
  }
  return std::nullopt;
}

std::optional<Port> portAt(TileKind kind, Side side, int index) {
  for (const auto [bundle, lanes] : llvm::zip(bundles, laneCountsOf(kind, side))) {
    if (index >= 0 && index < lanes)
      return Port{bundle, index};
    index -= lanes;
  }
  return std::nullopt;
}

int portCountOf(TileKind kind, Side side) {
  const LaneCounts &lanes = laneCountsOf(kind, side);
  return std::accumulate(lanes.begin(), lanes.end(), 0);
}

bool canConnect(TileKind kind, Port slave, Port master) {
  if (kind == TileKind::Shim)
    return canConnectInShim(slave, master);
  return kind == TileKind::Memtile ? canConnectInMemtile(slave, master)
                                   : canConnectInCore(slave, master);
}

Port switchPortOf(Endpoint endpoint, Side side) {
  const auto [bundle, lane] = endpoint.port;
  if (endpoint.tile.kind() != TileKind::Shim || bundle != Bundle::Dma || lane < 0 ||
      lane >= resourcesOf(TileKind::Shim).channelsPerDirection)
    return endpoint.port;
  return {Bundle::South, side == Side::Slave ? 3 + 4 * lane : 2 + lane};
}

std::optional<Endpoint> slaveFedBy(Endpoint master) {
  const auto [column, row] = master.tile;
  const int lane = master.port.lane;
  switch (master.port.bundle) {
  case Bundle::North:
    return Endpoint{{column, row + 1}, {Bundle::South, lane}};
  case Bundle::South:
    if (row == 0)
      return std::nullopt;
    return Endpoint{{column, row - 1}, {Bundle::North, lane}};
  case Bundle::West:
    return Endpoint{{column - 1, row}, {Bundle::East, lane}};
  case Bundle::East:
    return Endpoint{{column + 1, row}, {Bundle::West, lane}};
  default:
    return std::nullopt;
  }
}

Address addressOf(const reg::SwitchMaster &master) {
  return switchAddress(master.tile, 4 * master.port);
}

Address addressOf(const reg::SwitchSlave &slave) {
  return switchAddress(slave.tile, 0x100 + 4 * slave.port);
}

Address addressOf(const reg::SwitchRule &rule) {
  return switchAddress(rule.tile, 0x200 + 0x10 * rule.port + 4 * rule.slot);
}

Address addressOf(const reg::ShimMux &mux) {
  return addressOf(mux.channel.tile,
                   mux.channel.direction == Direction::MM2S ? 0x1F000U : 0x1F004U);
}

} // namespace sluice

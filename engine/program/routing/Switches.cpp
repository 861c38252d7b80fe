#include "engine/program/routing/Switches.h"

namespace sluice::switches {

namespace {

using reg::SwitchMaster;
using reg::SwitchRule;
using reg::SwitchSlave;

int indexOf(Endpoint endpoint, Side side) {
  return *portIndexOf(endpoint.tile.kind(), side, endpoint.port);
}

Address masterAddress(Endpoint master) {
  return addressOf(SwitchMaster{master.tile, indexOf(master, Side::Master)});
}

Address slaveAddress(Endpoint slave) {
  return addressOf(SwitchSlave{slave.tile, indexOf(slave, Side::Slave)});
}

Address ruleAddress(Endpoint slave, int slot) {
  return addressOf(SwitchRule{slave.tile, indexOf(slave, Side::Slave), slot});
}

std::uint32_t read(const Routing &routing, Address address) {
  const auto found = routing.registers.find(address);
  return found == routing.registers.end() ? 0 : found->second;
}

template <typename Register>
Mode modeOf(std::uint32_t word) {
  if (Register::enable.get(word) == 0)
    return Mode::Off;
  return Register::packetMode.get(word) == 0 ? Mode::Circuit : Mode::Packet;
}

int get(BitField field, std::uint32_t word) { return static_cast<int>(field.get(word)); }

} // namespace

Master masterOf(const Routing &routing, Endpoint master) {
  const std::uint32_t word = read(routing, masterAddress(master));
  const Mode mode = modeOf<SwitchMaster>(word);
  return {.mode = mode,
          .slave = get(SwitchMaster::slave, word),
          .arbiter = get(SwitchMaster::arbiter, word),
          .selectors = mode == Mode::Packet ? SwitchMaster::selectors.get(word) : 0,
          .dropsHeader = mode == Mode::Packet && SwitchMaster::dropHeader.get(word) != 0};
}

Mode modeOfSlave(const Routing &routing, Endpoint slave) {
  return modeOf<SwitchSlave>(read(routing, slaveAddress(slave)));
}

llvm::SmallVector<Rule, rulesPerPort> rulesOf(const Routing &routing, Endpoint slave) {
  llvm::SmallVector<Rule, rulesPerPort> rules;
  for (int slot = 0; slot < rulesPerPort; ++slot) {
    const std::uint32_t word = read(routing, ruleAddress(slave, slot));
    if (SwitchRule::enable.get(word) != 0)
      rules.push_back({get(SwitchRule::mask, word),
                       get(SwitchRule::id, word),
                       {get(SwitchRule::arbiter, word), get(SwitchRule::selector, word)}});
  }
  return rules;
}

bool isJoined(const Routing &routing, ChannelId shimChannel) {
  const reg::ShimMux mux{shimChannel};
  return mux.field().get(read(routing, addressOf(mux))) == reg::ShimMux::toDma;
}

void connect(Routing &routing, TileId tile, Port slave, Port master) {
  routing.registers[slaveAddress({tile, slave})] = SwitchSlave::enable.mask();
  routing.registers[masterAddress({tile, master})] =
      SwitchMaster::enable.mask() | SwitchMaster::slave.put(indexOf({tile, slave}, Side::Slave));
}

void accept(Routing &routing, Endpoint master, Selector selector, bool keepHeader) {
  const std::uint32_t selectors = masterOf(routing, master).selectors | 1U << selector.index;
  routing.registers[masterAddress(master)] =
      SwitchMaster::enable.mask() | SwitchMaster::packetMode.mask() |
      SwitchMaster::dropHeader.put(keepHeader ? 0 : 1) |
      SwitchMaster::arbiter.put(selector.arbiter) | SwitchMaster::selectors.put(selectors);
}

void setKeepsHeader(Routing &routing, Endpoint master, bool keepHeader) {
  if (masterOf(routing, master).mode != Mode::Packet)
    return;
  std::uint32_t &word = routing.registers[masterAddress(master)];
  word =
      (word & ~SwitchMaster::dropHeader.mask()) | SwitchMaster::dropHeader.put(keepHeader ? 0 : 1);
}

bool addRule(Routing &routing, Endpoint slave, Rule rule) {
  for (int slot = 0; slot < rulesPerPort; ++slot) {
    std::uint32_t &word = routing.registers[ruleAddress(slave, slot)];
    if (SwitchRule::enable.get(word) != 0)
      continue;
    word = SwitchRule::enable.mask() | SwitchRule::id.put(rule.value) |
           SwitchRule::mask.put(rule.mask) | SwitchRule::arbiter.put(rule.selector.arbiter) |
           SwitchRule::selector.put(rule.selector.index);
    routing.registers[slaveAddress(slave)] =
        SwitchSlave::enable.mask() | SwitchSlave::packetMode.mask();
    return true;
  }
  return false;
}

void join(Routing &routing, ChannelId shimChannel) {
  const reg::ShimMux mux{shimChannel};
  std::uint32_t &word = routing.registers[addressOf(mux)];
  word = (word & ~mux.field().mask()) | mux.field().put(reg::ShimMux::toDma);
}

bool keepsHeaderByDefault(Endpoint master) {
  return master.port.bundle != Bundle::Dma &&
         (master.tile.kind() != TileKind::Shim || master.port.bundle != Bundle::South);
}

} // namespace sluice::switches

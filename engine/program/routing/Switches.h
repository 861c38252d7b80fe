#pragma once

#include "engine/program/routing/Routing.h"
#include "engine/target/Switch.h"

#include <llvm/ADT/SmallVector.h>

/// Reads and writes the registers of a Routing. Ports are those of the switch itself, and exist.
namespace sluice::switches {

enum class Mode : std::uint8_t { Off, Circuit, Packet };

/// Where a rule sends packets: to each master on the arbiter that accepts the selector.
struct Selector {
  int arbiter = 0;
  int index = 0;

  bool operator==(const Selector &) const = default;
};

struct Rule {
  int mask = 0;
  int value = 0;
  Selector selector;

  [[nodiscard]] bool matches(PacketId id) const { return ((raw(id) ^ value) & mask) == 0; }
};

struct Master {
  Mode mode = Mode::Off;
  /// The index of a circuit's slave.
  int slave = 0;
  int arbiter = 0;
  /// One bit for each selector.
  std::uint32_t selectors = 0;
  bool dropsHeader = false;

  [[nodiscard]] bool accepts(Selector selector) const {
    return mode == Mode::Packet && arbiter == selector.arbiter &&
           (selectors >> selector.index & 1) != 0;
  }
};

Master masterOf(const Routing &routing, Endpoint master);
Mode modeOfSlave(const Routing &routing, Endpoint slave);
llvm::SmallVector<Rule, rulesPerPort> rulesOf(const Routing &routing, Endpoint slave);
/// Whether the multiplexer joins this shim channel to the switch.
bool isJoined(const Routing &routing, ChannelId shimChannel);

void connect(Routing &routing, TileId tile, Port slave, Port master);
/// Puts the master in packet mode on the selector's arbiter, keeping the selectors that it had.
void accept(Routing &routing, Endpoint master, Selector selector, bool keepHeader);
/// Does nothing to a master that is not in packet mode.
void setKeepsHeader(Routing &routing, Endpoint master, bool keepHeader);
/// Puts the slave in packet mode. False if all its slots are taken.
[[nodiscard]] bool addRule(Routing &routing, Endpoint slave, Rule rule);
void join(Routing &routing, ChannelId shimChannel);

/// Unless a flow says otherwise, its header is dropped on the way into memory.
bool keepsHeaderByDefault(Endpoint master);

} // namespace sluice::switches

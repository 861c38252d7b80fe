#pragma once

#include "engine/program/Bd.h"
#include "engine/program/BdCodec.h"
#include "engine/program/Problem.h"
#include "engine/target/Registers.h"
#include "engine/target/Timing.h"

#include <algorithm>
#include <memory>
#include <variant>
#include <vector>

namespace sluice {

/// Which of a Program's configurations.
enum class ConfigurationIndex : int {};

namespace cmd {

/// Writes a whole BD and, if it has an argument, patches its address.
struct WriteBd {
  /// How a TXN gets that effect. Anything but the default relies on the commands before this one,
  /// so only binary::optimizedSequence() sets it, and a sequence that is changed must pass through
  /// that again.
  struct Sent {
    /// The words [first, end) go out, as far as the tile has them. The others are right already.
    std::uint8_t first = 0;
    std::uint8_t end = 8;
    /// They continue the block write of the WriteBd before.
    bool joined = false;
    /// False if the BD still holds its argument's address.
    bool patches = true;

    [[nodiscard]] constexpr int wordsOn(TileKind kind) const {
      return std::min<int>(end, bdWordCount(kind)) - first;
    }
    bool operator==(const Sent &) const = default;
  };

  TileId tile;
  BdId id;
  std::shared_ptr<const Bd> bd;
  Sent sent;
};

/// Points a shim BD that is already written at a host buffer.
struct PatchBd {
  TileId tile;
  BdId id;
  ArgumentIndex argument;
  Bytes offset;
};

/// Queues a task that runs the chain at `first` `runs` times.
struct Push {
  ChannelId channel;
  BdId first;
  std::int64_t runs = 1;
  bool token = false;
};

/// Waits for one token of this channel from each tile of a rectangle, whose corner is its tile.
struct Sync {
  ChannelId channel;
  int columns = 1;
  int rows = 1;
};

struct SetLock {
  LockId lock;
  int value;
};

struct Write {
  Address address;
  std::uint32_t value;
};

struct MaskWrite {
  Address address;
  std::uint32_t value;
  std::uint32_t mask;
};

struct BlockWrite {
  Address address;
  std::vector<std::uint32_t> words;
};

/// Waits until (register & mask) == value.
struct Poll {
  Address address;
  std::uint32_t value;
  std::uint32_t mask;
};

/// Stops the array and applies another configuration. Data memory keeps its contents.
struct LoadPdi {
  /// Empty if the PDI is not part of the Program.
  std::optional<ConfigurationIndex> configuration;
  /// The operands of the TXN op.
  std::uint32_t id = 0;
  std::uint32_t size = 0;
  std::uint64_t address = 0;
};

/// A TXN op that is exported as it is and not simulated. Whoever makes one that could change the
/// outcome also adds a `notModelled` problem.
struct Verbatim {
  std::vector<std::uint32_t> words;
};

} // namespace cmd

/// One step of the firmware, or of a configuration. Only Sync and Poll block.
struct Command {
  std::variant<cmd::WriteBd, cmd::PatchBd, cmd::Push, cmd::Sync, cmd::SetLock, cmd::Write,
               cmd::MaskWrite, cmd::BlockWrite, cmd::Poll, cmd::LoadPdi, cmd::Verbatim>
      action;
  SourceLocation location;
};

using Commands = std::vector<Command>;

/// The time that the firmware spends on it, waiting apart.
Cycles costOf(const Command &command, const Timing &timing);

/// Appends a raw write or patch in its most specific form that encodes to the same words: a queue
/// write as a Push, a whole BD as a WriteBd, a patch of the BD just written as part of its WriteBd.
/// Other commands are appended as they are.
void appendLifted(Commands &commands, Command command);

/// Lets std::visit take a list of lambdas.
template <typename... Handlers>
struct Overloaded : Handlers... {
  using Handlers::operator()...;
};

} // namespace sluice

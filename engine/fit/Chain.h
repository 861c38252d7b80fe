#pragma once

#include "engine/program/Program.h"
#include "engine/sim/Polls.h"

#include <llvm/ADT/SmallVector.h>

#include <map>
#include <optional>
#include <span>
#include <vector>

namespace sluice::fit {

/// A BD of a chain. Its `next` is empty: the chain gives the order.
struct Link {
  Bd bd;
  /// Empty until it is numbered.
  std::optional<BdId> id;
  SourceLocation location;
};

/// One task, with its BDs in the order in which they run.
struct Chain {
  std::vector<Link> links;
  /// The link that follows the last one. With it, the task never ends.
  std::optional<int> loopsTo;
  std::int64_t runs = 1;
  bool token = false;
  SourceLocation location;

  [[nodiscard]] bool iterates() const;

  /// BD runs after which the loop, iteration included, is back at its start. Saturates.
  [[nodiscard]] std::int64_t lap() const;
};

/// The BDs of a channel's chains.
int countLinks(std::span<const Chain> chains);

/// Appends the writes and pushes of a chain whose links are all numbered.
void appendChain(Commands &commands, ChannelId channel, const Chain &chain);

using Slot = std::pair<TileId, BdId>;

/// The BD slots of all tiles, as a list of commands leaves them.
class BdTable {
public:
  /// Ignores a command that writes no BD.
  void apply(const Command &command);
  /// Null if it was never written.
  [[nodiscard]] const Bd *find(Slot slot) const;
  /// The chain as it stands now. Empty if it leads to a slot that holds no valid BD.
  [[nodiscard]] std::optional<Chain> chainOf(const cmd::Push &push, SourceLocation location) const;
  /// Moves the iteration counters on as the whole task does. Where an endless task leaves a counter
  /// is not known, so that slot then holds no valid BD.
  void finish(TileId tile, const Chain &chain);

private:
  void applyWord(const reg::BdWord &word, const cmd::MaskWrite &write, SourceLocation location);

  std::map<Slot, Link> m_slots;
};

/// The commands of the sequence that run under one configuration.
struct Epoch {
  /// Empty after the load of a PDI that the Program does not have.
  std::optional<int> configuration;
  /// Positions in the sequence. The command at `end`, if there is one, is the next load.
  std::size_t begin = 0;
  std::size_t end = 0;

  [[nodiscard]] std::span<const Command> of(const Program &program) const {
    return std::span(*program.sequence).subspan(begin, end - begin);
  }
};

/// None for a program without a sequence.
std::vector<Epoch> epochsOf(const Program &program);

/// Whether all BD IDs, fields and repeat counts are within the hardware's limits.
bool isEncodable(const Program &program);

/// A register that a raw write changes, and the bits that it sets there.
struct RawWrite {
  Register target;
  std::uint32_t setBits;
};

/// None for a command that is not a raw write. Of a block in data memory, only its first word.
std::vector<RawWrite> rawWritesOf(const Command &command);

/// The slots that a command writes or patches, in whole or in part.
llvm::SmallVector<Slot, 1> slotsWrittenBy(const Command &command);

/// Whether the channel stores into host memory.
inline bool isOutput(ChannelId channel) {
  return channel.tile.kind() == TileKind::Shim && channel.direction == Direction::S2MM;
}

cmd::Poll idlePollOf(ChannelId channel);

/// Empty for any other command.
std::optional<sim::QueuePoll> queuePollOf(const Command &command);

/// The channels from each of which it takes a token.
llvm::SmallVector<ChannelId, 1> channelsOf(const cmd::Sync &sync);

/// Whether the write does more to a channel than to reset it or to set its controller ID. A shim
/// has no reset: that bit pauses it.
bool changesMode(const reg::ChannelControl &control, std::uint32_t setBits);

} // namespace sluice::fit

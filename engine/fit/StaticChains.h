#pragma once

#include "engine/fit/Chain.h"
#include "engine/fit/Directives.h"

#include <set>
#include <string>

namespace sluice::fit {

/// What stays as it is while a configuration's chains are restated: the sequence, the cores, and
/// the chains that those reach into.
struct Surroundings {
  /// IDs below firstOverflowBdId that are not ours to give.
  std::map<TileId, std::set<BdId>> reservedIds;
  std::set<ChannelId> channels;
  std::set<LockId> locks;
  /// Tiles whose memory is accessed at addresses that cannot change.
  std::set<TileId> memories;
  /// Tiles with settings that may name a channel, such as its padding word or a trace event.
  std::set<TileId> settings;
  /// The receiving channels that end their BDs at TLAST or run out of order.
  std::set<Endpoint> framedReceivers;
};

/// What the sequence does to a channel that has a static chain: it resets it, pushes to it, waits
/// for it or writes its BDs.
struct Steering {
  /// The ID by which the sequence knows the chain.
  BdId head{};
  bool resets = false;
  /// It writes none of the BDs, and pushes nothing but the whole chain. So the chain may be said in
  /// another way.
  bool onlyRestarts = true;
};

/// A configuration taken apart into the chains that may be restated and all the rest.
struct StaticChains {
  /// `directives` tell which tiles' tasks will be renumbered.
  StaticChains(const Program &program, int configuration, const Directives &directives);

  Chip chip;
  /// Its setup lacks the commands of `chains`.
  Configuration rest;
  std::map<ChannelId, std::vector<Chain>> chains;
  /// Some of the channels of `chains`. They stay on their channels.
  std::map<ChannelId, Steering> steered;
  /// Why each other channel with a static chain cannot be touched, and what to do about it.
  std::map<ChannelId, std::string> pinned;
  Surroundings surroundings;
  /// The locks that folds count in parts of an object. One that they no longer use has 0.
  std::map<LockId, int> lockParts;

  /// Whether the chain may be folded, or cut at places that are counted in its BDs.
  [[nodiscard]] bool isRestatable(ChannelId channel) const {
    return !steered.contains(channel) || steered.at(channel).onlyRestarts;
  }

  /// Whether a switch or a receiver may act on the TLAST with which the channel ends each BD.
  [[nodiscard]] bool isFramed(ChannelId sender) const;

  [[nodiscard]] std::string whyPinned(ChannelId channel) const;
  /// IDs of the bank that are not reserved.
  [[nodiscard]] std::vector<BdId> usableIds(BankId bank) const;
  /// Whether nothing but the BDs of `chains` and the initial value concerns the lock or the memory.
  [[nodiscard]] bool owns(LockId lock) const;
  [[nodiscard]] bool ownsMemoryOf(TileId tile) const;
  /// The position of the buffer that holds this byte.
  [[nodiscard]] std::optional<std::size_t> bufferAt(TileId tile, Bytes address) const;
  /// The position of the buffer that holds all that the BD touches, in any iteration.
  [[nodiscard]] std::optional<std::size_t> bufferOf(const Bd &bd) const;

  /// Gives buffers, by their positions, new addresses.
  void moveBuffers(const std::map<std::size_t, Bytes> &addresses);
  /// Gives a free ID to each link that has none or an overflow ID, while there are any.
  void number();
  /// After number().
  [[nodiscard]] std::vector<BdId> freeIds(BankId bank) const;
  [[nodiscard]] Configuration configuration() const;
  /// Appends a command of the sequence. If that starts a static chain again, it is made to start
  /// the chain as it is now.
  void appendStep(Commands &commands, Command command) const;

  /// An overflow ID that the tile has not used yet.
  BdId takeOverflowId(TileId tile);

private:
  struct Interference;

  void note(const Command &command, const Directives &directives);
  std::map<Slot, ChannelId> readChains();
  void noteSteering(ChannelId channel, const Interference &sequence, bool mended);
  [[nodiscard]] bool coresReach(TileId tile) const;

  /// Positions in `rest.buffers`, by where they start.
  std::map<std::pair<TileId, Bytes>, std::size_t> m_buffers;
  /// How many overflow IDs are taken.
  std::map<TileId, int> m_overflow;
};

} // namespace sluice::fit

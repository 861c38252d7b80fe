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
};

/// A configuration taken apart into the chains that may be restated and all the rest.
struct StaticChains {
  /// `directives` tell which tiles' tasks will be renumbered.
  StaticChains(const Program &program, int configuration, const Directives &directives);

  Chip chip;
  /// Its setup lacks the commands of `chains`.
  Configuration rest;
  std::map<ChannelId, std::vector<Chain>> chains;
  /// Why each other channel with a static chain cannot be touched.
  std::map<ChannelId, std::string> pinned;
  Surroundings surroundings;

  /// IDs of the bank that are not reserved.
  [[nodiscard]] std::vector<BdId> usableIds(BankId bank) const;
  /// Whether nothing but the BDs of `chains` and the initial value concerns the lock or the memory.
  [[nodiscard]] bool owns(LockId lock) const;
  [[nodiscard]] bool ownsMemoryOf(TileId tile) const;
  /// The position of the buffer that holds all that the BD touches, in any iteration.
  [[nodiscard]] std::optional<std::size_t> bufferOf(const Bd &bd) const;

  /// Gives a free ID to each link that has none or an overflow ID, while there are any.
  void number();
  /// After number().
  [[nodiscard]] std::vector<BdId> freeIds(BankId bank) const;
  [[nodiscard]] Configuration configuration() const;

  /// An overflow ID that the tile has not used yet.
  BdId takeOverflowId(TileId tile);

private:
  void note(const Command &command, bool renumbered);
  [[nodiscard]] bool coresReach(TileId tile) const;

  /// How many overflow IDs are taken.
  std::map<TileId, int> m_overflow;
  /// Channels that the sequence pushes or resets, or that take their BDs from packet headers.
  std::map<ChannelId, std::string> m_steered;
};

} // namespace sluice::fit

#pragma once

#include "engine/binary/RegisterWrites.h"
#include "engine/program/Addressing.h"
#include "engine/target/BdFields.h"

#include <llvm/ADT/DenseSet.h>

#include <map>
#include <utility>

namespace sluice::binary {

/// What the BD slots of all tiles hold as commands go by, however those are spelled.
class BdTable {
public:
  struct Slot {
    Bd bd;
    BdWords words{};
    /// Of the last write.
    SourceLocation location;
    /// Whether a task has reached it since then.
    bool pushed = false;
  };
  using Slots = std::map<std::pair<TileId, BdId>, Slot>;

  void apply(const Command &command) {
    if (const auto *write = std::get_if<cmd::WriteBd>(&command.action)) {
      m_slots[{write->tile, write->id}] = {*write->bd, encodeBd(write->tile, *write->bd),
                                           command.location};
    } else if (const auto *patch = std::get_if<cmd::PatchBd>(&command.action)) {
      Slot &slot = m_slots[{patch->tile, patch->id}];
      slot = {decodeBd(patch->tile, slot.words), slot.words, command.location};
      slot.bd.argument = patch->argument;
      slot.bd.address = patch->offset;
    } else {
      forEachWrite(command, [&](const cmd::MaskWrite &word) { store(word, command.location); });
    }
  }

  /// Calls `visit` with the ID and slot of each written BD that the task reaches, once each. Then
  /// their iteration counters stand as the task leaves them.
  template <typename Visitor>
  void run(const cmd::Push &push, Visitor &&visit) {
    const TileId tile = push.channel.tile;
    const FieldPlace counter = infoOf(BdField::IterationCurrent).placeOn(tile.kind());
    llvm::SmallDenseSet<int, 32> seen;
    for (std::optional<BdId> id = push.first; id && seen.insert(raw(*id)).second;) {
      const auto found = m_slots.find({tile, *id});
      if (found == m_slots.end())
        return;
      Slot &slot = found->second;
      visit(*id, std::as_const(slot));
      slot.pushed = true;
      if (Iteration &iteration = slot.bd.iteration; iteration.wrap > 1) {
        iteration.current = static_cast<int>((iteration.current + push.runs) % iteration.wrap);
        slot.words[counter.word] =
            applied({{}, counter.bits().put(iteration.current), counter.bits().mask()},
                    slot.words[counter.word]);
      }
      id = slot.bd.next;
    }
  }

  [[nodiscard]] const Slots &slots() const { return m_slots; }

private:
  void store(const cmd::MaskWrite &write, SourceLocation location) {
    const Register target = registerAt(write.address);
    const auto *word = std::get_if<reg::BdWord>(&target);
    if (!word)
      return;
    Slot &slot = m_slots[{word->tile, word->id}];
    slot.words[word->word] = applied(write, slot.words[word->word]);
    Bd bd = decodeBd(word->tile, slot.words);
    if (slot.bd.argument && !overwrites(BdField::Address, *word, write) &&
        !overwrites(BdField::AddressHigh, *word, write)) {
      bd.argument = slot.bd.argument;
      bd.address = slot.bd.address;
    }
    slot = {bd, slot.words, location};
  }

  static bool overwrites(BdField field, const reg::BdWord &word, const cmd::MaskWrite &write) {
    const FieldPlace place = infoOf(field).placeOn(word.tile.kind());
    return place.word == word.word && (place.bits().mask() & write.mask) != 0;
  }

  Slots m_slots;
};

} // namespace sluice::binary

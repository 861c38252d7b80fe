#include "engine/sim/BdTable.h"

#include "engine/program/BdCodec.h"

#include <llvm/ADT/Hashing.h>

namespace sluice::sim {

StoredBd *&BdTable::slot(TileId tile, BdId id) {
  std::vector<StoredBd *> &slots = m_slots[tile];
  if (raw(id) >= std::ssize(slots))
    slots.resize(raw(id) + 1);
  return slots[raw(id)];
}

Bd BdTable::contentsOf(TileId tile, BdId id) {
  const StoredBd *stored = slot(tile, id);
  if (!stored)
    return decodeBd(tile, {});
  Bd bd = *stored->bd;
  bd.iteration.current = stored->iteration;
  return bd;
}

void BdTable::write(TileId tile, BdId id, std::shared_ptr<const Bd> bd, StepIndex step) {
  std::vector<BdVersion> &versions = m_fabric.trace.bds;
  StoredBd *&stored = slot(tile, id);
  // A command that writes several words of one BD makes one version.
  if (!stored || versions[raw(stored->version)].writtenBy != step) {
    stored = &m_versions.emplace_back(
        StoredBd{.version = BdVersionIndex{static_cast<int>(versions.size())}});
    versions.push_back({.tile = tile, .id = id, .writtenBy = step});
  }
  stored->bd = bd.get();
  stored->iteration = bd->iteration.current;
  versions[raw(stored->version)].bd = std::move(bd);
}

void BdTable::writeWords(const reg::BdWord &first, std::span<const std::uint32_t> values,
                         std::uint32_t mask, StepIndex step) {
  const Bd old = contentsOf(first.tile, first.id);
  BdWords words = encodeBd(first.tile, old);
  int end = first.word;
  for (const std::uint32_t value : values) {
    words[end] = (words[end] & ~mask) | (value & mask);
    ++end;
  }
  Bd bd = decodeBd(first.tile, words);
  // A patched address survives unless the word that holds its low bits is written.
  constexpr int shimAddressWord = 1;
  if (old.argument && (first.word > shimAddressWord || end <= shimAddressWord)) {
    bd.argument = old.argument;
    bd.address = old.address;
  }
  write(first.tile, first.id, std::make_shared<const Bd>(bd), step);
}

void BdTable::patch(const cmd::PatchBd &patch, StepIndex step) {
  Bd bd = contentsOf(patch.tile, patch.id);
  bd.argument = patch.argument;
  bd.address = patch.offset;
  write(patch.tile, patch.id, std::make_shared<const Bd>(bd), step);
}

int BdTable::recordChain(TileId tile, Task &task) {
  std::vector<BdVersionIndex> &chains = m_fabric.trace.chains;
  task.chainBegin = static_cast<int>(chains.size());
  int loopTarget = 0;
  for (std::optional<BdId> id = task.first; id;) {
    if (!slot(tile, *id))
      write(tile, *id, std::make_shared<const Bd>(decodeBd(tile, {})), task.pushedBy);
    StoredBd &stored = *slot(tile, *id);
    if (stored.link >= task.chainBegin) {
      task.endless = true;
      loopTarget = stored.link;
      break;
    }
    stored.link = static_cast<int>(chains.size());
    chains.push_back(stored.version);
    id = stored.bd->valid ? stored.bd->next : std::nullopt;
  }
  task.chainEnd = static_cast<int>(chains.size());
  m_fabric.events += (task.chainEnd - task.chainBegin) / 8;
  return loopTarget;
}

std::uint64_t BdTable::stateHash() const {
  std::uint64_t hash = 0;
  for (const auto &[tile, slots] : m_slots)
    for (const StoredBd *stored : slots)
      if (stored && stored->iteration != stored->bd->iteration.current)
        hash += llvm::hash_combine(raw(stored->version), stored->iteration);
  return hash;
}

} // namespace sluice::sim

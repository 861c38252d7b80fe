#include "engine/fit/StaticChains.h"

#include "engine/program/Addressing.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>

namespace sluice::fit {
namespace {

using Slot = std::pair<TileId, BdId>;

/// The slot that a command writes, patches or starts.
std::optional<Slot> slotOf(const Command &command) {
  if (const auto *write = std::get_if<cmd::WriteBd>(&command.action))
    return Slot{write->tile, write->id};
  if (const auto *patch = std::get_if<cmd::PatchBd>(&command.action))
    return Slot{patch->tile, patch->id};
  if (const auto *push = std::get_if<cmd::Push>(&command.action))
    return Slot{push->channel.tile, push->first};
  return std::nullopt;
}

} // namespace

StaticChains::StaticChains(const Program &program, int configuration, const Directives &directives)
    : chip(program.device.chip), rest(program.configurations[configuration]) {
  for (const Epoch &epoch : epochsOf(program)) {
    if (epoch.configuration != configuration)
      continue;
    for (const Command &command : epoch.of(program)) {
      const std::optional<Slot> slot = slotOf(command);
      const auto tasks = slot ? directives.tasks.find(slot->first) : directives.tasks.end();
      note(command, tasks != directives.tasks.end() && tasks->second.mend);
    }
  }

  BdTable table;
  std::map<Slot, ChannelId> users;
  for (const Command &command : rest.setup) {
    table.apply(command);
    if (const auto slot = slotOf(command); slot && slot->second >= firstOverflowBdId)
      m_overflow[slot->first] =
          std::max(m_overflow[slot->first], raw(slot->second) - raw(firstOverflowBdId) + 1);
    for (const RawWrite &write : rawWritesOf(command)) {
      if (const auto *word = std::get_if<reg::BdWord>(&write.target))
        surroundings.reservedIds[word->tile].insert(word->id);
      else if (const auto *lock = std::get_if<reg::LockValue>(&write.target))
        surroundings.locks.insert(lock->lock);
      else if (const auto *control = std::get_if<reg::ChannelControl>(&write.target);
               control && (write.setBits & ~reg::ChannelControl::controllerId.mask() &
                           ~reg::ChannelControl::reset.mask()) != 0)
        m_steered[control->channel] = "the channel runs in a special mode";
    }
    const auto *push = std::get_if<cmd::Push>(&command.action);
    if (!push)
      continue;
    std::optional<Chain> chain = table.chainOf(*push, command.location);
    if (!chain) {
      pinned[push->channel] = "it leads to a BD that is not written whole";
      continue;
    }
    for (const Link &link : chain->links)
      if (const auto [user, isFirst] =
              users.emplace(Slot{push->channel.tile, *link.id}, push->channel);
          !isFirst)
        pinned[push->channel] = pinned[user->second] = "it shares BDs with another task";
    chains[push->channel].push_back(std::move(*chain));
  }

  for (const auto &[slot, channel] : users) {
    if (const auto steered = m_steered.find(channel); steered != m_steered.end())
      pinned[channel] = steered->second;
    else if (surroundings.reservedIds[slot.first].contains(slot.second))
      pinned[channel] = "other commands write or start its BDs";
  }
  for (const auto &[channel, reason] : pinned)
    chains.erase(channel);

  std::erase_if(rest.setup, [&](const Command &command) {
    if (const auto *push = std::get_if<cmd::Push>(&command.action))
      return chains.contains(push->channel);
    const std::optional<Slot> slot = slotOf(command);
    const auto user = slot ? users.find(*slot) : users.end();
    return user != users.end() && chains.contains(user->second);
  });
  for (const Command &command : rest.setup)
    if (slotOf(command))
      note(command, false);
}

void StaticChains::note(const Command &command, bool renumbered) {
  if (const std::optional<Slot> slot = slotOf(command)) {
    const auto [tile, id] = *slot;
    if (id >= firstOverflowBdId)
      m_overflow[tile] = std::max(m_overflow[tile], raw(id) - raw(firstOverflowBdId) + 1);
    else if (!renumbered)
      surroundings.reservedIds[tile].insert(id);
  }
  if (const auto *write = std::get_if<cmd::WriteBd>(&command.action)) {
    surroundings.memories.insert(write->bd->memory);
    if (write->bd->acquire)
      surroundings.locks.insert(write->bd->acquire->lock);
    if (write->bd->release)
      surroundings.locks.insert(write->bd->release->lock);
  } else if (const auto *push = std::get_if<cmd::Push>(&command.action)) {
    surroundings.channels.insert(push->channel);
    m_steered.try_emplace(push->channel, "the sequence starts tasks on its channel too");
  } else if (const auto *set = std::get_if<cmd::SetLock>(&command.action)) {
    surroundings.locks.insert(set->lock);
  } else if (const auto *sync = std::get_if<cmd::Sync>(&command.action)) {
    m_steered.try_emplace(sync->channel, "the sequence waits for its token");
  } else if (const auto *poll = std::get_if<cmd::Poll>(&command.action)) {
    std::visit(
        Overloaded{[&](const reg::LockValue &lock) { surroundings.locks.insert(lock.lock); },
                   [&](const reg::LockRequest &lock) { surroundings.locks.insert(lock.lock); },
                   [&](const reg::DataMemory &word) { surroundings.memories.insert(word.tile); },
                   [&](const reg::ChannelStatus &status) {
                     m_steered.try_emplace(status.channel, "the sequence polls its channel");
                   },
                   [](const auto &) {}},
        registerAt(poll->address));
  }
  for (const RawWrite &write : rawWritesOf(command))
    std::visit(
        Overloaded{[&](const reg::BdWord &word) {
                     surroundings.reservedIds[word.tile].insert(word.id);
                     surroundings.memories.insert(word.tile);
                   },
                   [&](const reg::LockValue &lock) { surroundings.locks.insert(lock.lock); },
                   [&](const reg::DataMemory &word) { surroundings.memories.insert(word.tile); },
                   [&](const reg::ChannelControl &control) {
                     if ((write.setBits & ~reg::ChannelControl::controllerId.mask()) != 0)
                       m_steered[control.channel] = "the sequence resets or controls its channel";
                   },
                   [](const auto &) {}},
        write.target);
}

std::vector<BdId> StaticChains::usableIds(BankId bank) const {
  const BdRange range = idsOf(bank);
  const auto reserved = surroundings.reservedIds.find(bank.tile);
  std::vector<BdId> ids;
  for (BdId id = range.first; range.contains(id); id = BdId{raw(id) + 1})
    if (reserved == surroundings.reservedIds.end() || !reserved->second.contains(id))
      ids.push_back(id);
  return ids;
}

bool StaticChains::coresReach(TileId tile) const {
  return tile.kind() == TileKind::Core && std::ranges::any_of(rest.cores, [&](const Core &core) {
           return std::abs(core.tile.column - tile.column) + std::abs(core.tile.row - tile.row) <=
                  1;
         });
}

bool StaticChains::owns(LockId lock) const {
  return !coresReach(lock.tile) && !surroundings.locks.contains(lock);
}

bool StaticChains::ownsMemoryOf(TileId tile) const {
  return tile.kind() != TileKind::Shim && !coresReach(tile) &&
         !surroundings.memories.contains(tile);
}

std::optional<std::size_t> StaticChains::bufferOf(const Bd &bd) const {
  const Bytes end =
      bd.address + toBytes(extentOf(bd) + bd.iteration.step * (bd.iteration.wrap - 1));
  for (const auto &[index, buffer] : llvm::enumerate(rest.buffers))
    if (buffer.tile == bd.memory && bd.address >= buffer.address &&
        end <= buffer.address + buffer.size)
      return index;
  return std::nullopt;
}

std::vector<BdId> StaticChains::freeIds(BankId bank) const {
  std::vector<BdId> ids = usableIds(bank);
  for (const auto &[channel, tasks] : chains)
    if (channel.tile == bank.tile)
      for (const Chain &chain : tasks)
        for (const Link &link : chain.links)
          std::erase(ids, link.id);
  return ids;
}

void StaticChains::number() {
  for (auto &[channel, tasks] : chains) {
    const std::vector<BdId> free = freeIds(bankOf(channel));
    auto next = free.begin();
    for (Chain &chain : tasks)
      for (Link &link : chain.links) {
        if (link.id && *link.id < firstOverflowBdId)
          continue;
        if (next != free.end())
          link.id = *next++;
        else if (!link.id)
          link.id = takeOverflowId(channel.tile);
      }
  }
}

BdId StaticChains::takeOverflowId(TileId tile) {
  return BdId{raw(firstOverflowBdId) + m_overflow[tile]++};
}

Configuration StaticChains::configuration() const {
  Configuration whole = rest;
  for (const auto &[channel, tasks] : chains)
    for (const Chain &chain : tasks) {
      // Tasks that run the same BDs one after the other make up for too high a repeat count.
      const bool splits = chain.runs <= std::int64_t{queueDepth} * maxTaskRuns;
      appendChain(whole.setup, channel, chain);
      while (splits && std::get<cmd::Push>(whole.setup.back().action).runs > maxTaskRuns) {
        Command later = whole.setup.back();
        std::get<cmd::Push>(later.action).runs -= maxTaskRuns;
        whole.setup.back().action = cmd::Push{channel, *chain.links.front().id, maxTaskRuns};
        whole.setup.push_back(std::move(later));
      }
    }
  return whole;
}

} // namespace sluice::fit

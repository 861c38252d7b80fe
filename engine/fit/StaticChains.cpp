#include "engine/fit/StaticChains.h"

#include "engine/program/Addressing.h"
#include "engine/target/Text.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>

namespace sluice::fit {
namespace {

/// The slot that a command writes whole, patches or starts.
std::optional<Slot> slotOf(const Command &command) {
  if (const auto *write = std::get_if<cmd::WriteBd>(&command.action))
    return Slot{write->tile, write->id};
  if (const auto *patch = std::get_if<cmd::PatchBd>(&command.action))
    return Slot{patch->tile, patch->id};
  if (const auto *push = std::get_if<cmd::Push>(&command.action))
    return Slot{push->channel.tile, push->first};
  return std::nullopt;
}

void noteReach(Surroundings &surroundings, const Bd &bd) {
  surroundings.memories.insert(bd.memory);
  if (bd.acquire)
    surroundings.locks.insert(bd.acquire->lock);
  if (bd.release)
    surroundings.locks.insert(bd.release->lock);
}

void noteFraming(Surroundings &surroundings, const RawWrite &write) {
  using Control = reg::ChannelControl;
  if (const auto *control = std::get_if<Control>(&write.target);
      control && control->channel.direction == Direction::S2MM &&
      (write.setBits & (Control::finishOnTlast.mask() | Control::outOfOrder.mask())) != 0)
    surroundings.framedReceivers.insert(endpointOf(control->channel));
}

/// Why the chain of a channel that gets this write cannot be touched, if so.
std::optional<std::string> objectionTo(const reg::ChannelControl &control, std::uint32_t setBits) {
  if (reg::ChannelControl::outOfOrder.get(setBits) != 0)
    return "the channel is out-of-order, so packet headers name its BDs by ID; give it fewer BDs, "
           "or "
           "let it receive in order";
  if (changesMode(control, setBits))
    return "the channel is paused, compresses or ends its BDs at TLAST, which is not modelled; "
           "give "
           "it fewer BDs, or leave its control register alone";
  return std::nullopt;
}

} // namespace

/// What the sequence does to channels and BD slots.
struct StaticChains::Interference {
  void note(const Command &command);

  std::set<Slot> written;
  /// The first BD and the runs of each kind of task.
  std::map<ChannelId, std::set<std::pair<BdId, std::int64_t>>> pushes;
  std::set<ChannelId> awaited;
  std::set<ChannelId> reset;
  std::map<ChannelId, std::string> objections;
};

void StaticChains::Interference::note(const Command &command) {
  for (const Slot &slot : slotsWrittenBy(command))
    written.insert(slot);
  if (const auto *push = std::get_if<cmd::Push>(&command.action)) {
    pushes[push->channel].insert({push->first, push->runs});
  } else if (const auto *sync = std::get_if<cmd::Sync>(&command.action)) {
    for (const ChannelId channel : channelsOf(*sync))
      awaited.insert(channel);
  } else if (const auto *poll = std::get_if<cmd::Poll>(&command.action)) {
    const Register target = registerAt(poll->address);
    if (const auto *status = std::get_if<reg::ChannelStatus>(&target))
      awaited.insert(status->channel);
  }
  for (const RawWrite &write : rawWritesOf(command)) {
    if (const auto *queue = std::get_if<reg::ChannelQueue>(&write.target))
      objections[queue->channel] = "the sequence writes part of its queue register; use a push";
    const auto *control = std::get_if<reg::ChannelControl>(&write.target);
    if (!control)
      continue;
    if (std::optional<std::string> objection = objectionTo(*control, write.setBits))
      objections[control->channel] = std::move(*objection);
    else if (reg::ChannelControl::reset.get(write.setBits) != 0)
      reset.insert(control->channel);
  }
}

StaticChains::StaticChains(const Program &program, int configuration, const Directives &directives)
    : chip(program.device.chip), rest(program.configurations[configuration]) {
  moveBuffers({});
  const std::map<Slot, ChannelId> users = readChains();
  Interference sequence;
  for (const Epoch &epoch : epochsOf(program)) {
    if (epoch.configuration != configuration)
      continue;
    for (const Command &command : epoch.of(program)) {
      sequence.note(command);
      note(command, directives);
    }
  }
  for (const auto &[channel, objection] : sequence.objections)
    if (chains.contains(channel))
      pinned[channel] = objection;
  for (const auto &[channel, tasks] : sequence.pushes)
    for (const BdId first : llvm::make_first_range(tasks))
      if (const auto user = users.find({channel.tile, first});
          user != users.end() && user->second != channel && !directives.mends(channel.tile))
        pinned[user->second] = text(
            "the sequence starts its BD {0} on {1}; give that task another ID", first, channel);
  for (const ChannelId channel : llvm::make_first_range(pinned))
    chains.erase(channel);
  for (const ChannelId channel : llvm::make_first_range(chains))
    noteSteering(channel, sequence, directives.mends(channel.tile));

  std::erase_if(rest.setup, [&](const Command &command) {
    if (const auto *push = std::get_if<cmd::Push>(&command.action))
      return chains.contains(push->channel);
    const std::optional<Slot> slot = slotOf(command);
    const auto user = slot ? users.find(*slot) : users.end();
    return user != users.end() && chains.contains(user->second);
  });
  for (const Command &command : rest.setup)
    if (slotOf(command))
      note(command, {});
}

/// Returns the channel whose chain each slot belongs to.
std::map<Slot, ChannelId> StaticChains::readChains() {
  BdTable table;
  std::map<Slot, ChannelId> users;
  std::map<ChannelId, std::string> objections;
  for (const Command &command : rest.setup) {
    table.apply(command);
    if (const auto slot = slotOf(command); slot && slot->second >= firstOverflowBdId)
      m_overflow[slot->first] =
          std::max(m_overflow[slot->first], raw(slot->second) - raw(firstOverflowBdId) + 1);
    for (const RawWrite &write : rawWritesOf(command)) {
      noteFraming(surroundings, write);
      if (const auto *word = std::get_if<reg::BdWord>(&write.target))
        surroundings.reservedIds[word->tile].insert(word->id);
      else if (const auto *lock = std::get_if<reg::LockValue>(&write.target))
        surroundings.locks.insert(lock->lock);
      else if (const auto *control = std::get_if<reg::ChannelControl>(&write.target))
        if (std::optional<std::string> objection = objectionTo(*control, write.setBits))
          objections[control->channel] = std::move(*objection);
    }
    const auto *push = std::get_if<cmd::Push>(&command.action);
    if (!push)
      continue;
    std::optional<Chain> chain = table.chainOf(*push, command.location);
    if (!chain) {
      pinned[push->channel] = "it leads to a BD that is not valid; write all of its BDs";
      continue;
    }
    for (const Link &link : chain->links)
      if (const auto [user, isFirst] =
              users.emplace(Slot{push->channel.tile, *link.id}, push->channel);
          !isFirst)
        pinned[push->channel] = pinned[user->second] =
            "it shares BDs with another task; give each task its own";
    chains[push->channel].push_back(std::move(*chain));
  }
  for (const auto &[slot, channel] : users)
    if (surroundings.reservedIds[slot.first].contains(slot.second))
      pinned[channel] = "raw writes set its BDs; write them as dma_bd ops";
  for (auto &[channel, objection] : objections)
    if (chains.contains(channel) || pinned.contains(channel))
      pinned[channel] = std::move(objection);
  return users;
}

void StaticChains::noteSteering(ChannelId channel, const Interference &sequence, bool mended) {
  const std::vector<Chain> &own = chains.at(channel);
  const auto pushes = sequence.pushes.find(channel);
  const bool pushed = pushes != sequence.pushes.end();
  std::vector<const Link *> links;
  for (const Chain &chain : own)
    llvm::append_range(links, llvm::make_pointer_range(chain.links));
  // On a mended tile, the tasks of other channels get IDs of their own.
  const bool written = (pushed || !mended) && std::ranges::any_of(links, [&](const Link *link) {
                         return sequence.written.contains({channel.tile, *link->id});
                       });
  const bool resets = sequence.reset.contains(channel);
  if (!pushed && !written && !resets && !sequence.awaited.contains(channel))
    return;

  const BdId head = *links.front()->id;
  // A reset leaves iteration counters where they are, so such a chain goes on and does not restart.
  const bool onlyRestarts =
      !written && (!pushed || (own.size() == 1 && !own.front().iterates() &&
                               pushes->second == std::set{std::pair(head, own.front().runs)}));
  steered[channel] = {head, resets, onlyRestarts};
  for (const Link *link : links) {
    surroundings.reservedIds[channel.tile].erase(*link->id);
    if (!onlyRestarts)
      noteReach(surroundings, link->bd);
  }
}

void StaticChains::note(const Command &command, const Directives &directives) {
  const auto reserve = [&](TileId tile, BdId id) {
    if (id >= firstOverflowBdId)
      m_overflow[tile] = std::max(m_overflow[tile], raw(id) - raw(firstOverflowBdId) + 1);
    else if (!directives.mends(tile))
      surroundings.reservedIds[tile].insert(id);
  };
  if (const std::optional<Slot> slot = slotOf(command))
    reserve(slot->first, slot->second);
  if (const auto *write = std::get_if<cmd::WriteBd>(&command.action)) {
    noteReach(surroundings, *write->bd);
  } else if (const auto *push = std::get_if<cmd::Push>(&command.action)) {
    surroundings.channels.insert(push->channel);
  } else if (const auto *set = std::get_if<cmd::SetLock>(&command.action)) {
    surroundings.locks.insert(set->lock);
  } else if (const auto *poll = std::get_if<cmd::Poll>(&command.action)) {
    std::visit(
        Overloaded{[&](const reg::LockValue &lock) { surroundings.locks.insert(lock.lock); },
                   [&](const reg::LockRequest &lock) { surroundings.locks.insert(lock.lock); },
                   [&](const reg::DataMemory &word) { surroundings.memories.insert(word.tile); },
                   [](const auto &) {}},
        registerAt(poll->address));
  }
  for (const RawWrite &write : rawWritesOf(command)) {
    noteFraming(surroundings, write);
    std::visit(
        Overloaded{[&](const reg::BdWord &word) {
                     reserve(word.tile, word.id);
                     surroundings.memories.insert(word.tile);
                   },
                   [&](const reg::LockValue &lock) { surroundings.locks.insert(lock.lock); },
                   [&](const reg::DataMemory &word) { surroundings.memories.insert(word.tile); },
                   [&](const reg::Other &other) { surroundings.settings.insert(other.tile); },
                   [](const auto &) {}},
        write.target);
  }
}

bool StaticChains::isFramed(ChannelId sender) const {
  const auto heedsTlast = [&](Endpoint receiver) {
    return surroundings.framedReceivers.contains(receiver) ||
           (receiver.port.bundle == Bundle::Core &&
            std::ranges::any_of(rest.cores, [&](const Core &core) {
              return core.tile == receiver.tile && !core.code;
            }));
  };
  return sender.direction == Direction::MM2S &&
         std::ranges::any_of(rest.flows, [&](const Flow &flow) {
           return flow.source == endpointOf(sender) &&
                  (flow.packet || std::ranges::any_of(flow.destinations, heedsTlast));
         });
}

std::string StaticChains::whyPinned(ChannelId channel) const {
  return text("the chain of {0} stays as written: {1}", channel, pinned.at(channel));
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

std::optional<std::size_t> StaticChains::bufferAt(TileId tile, Bytes address) const {
  const auto later = m_buffers.upper_bound({tile, address});
  if (later == m_buffers.begin())
    return std::nullopt;
  const std::size_t index = std::prev(later)->second;
  const Buffer &buffer = rest.buffers[index];
  return buffer.tile == tile && address < buffer.address + buffer.size ? std::optional(index)
                                                                       : std::nullopt;
}

std::optional<std::size_t> StaticChains::bufferOf(const Bd &bd) const {
  const std::optional<std::size_t> index = bufferAt(bd.memory, bd.address);
  return index && endOf(bd) <= rest.buffers[*index].address + rest.buffers[*index].size
             ? index
             : std::nullopt;
}

void StaticChains::moveBuffers(const std::map<std::size_t, Bytes> &addresses) {
  for (const auto &[index, address] : addresses)
    rest.buffers[index].address = address;
  m_buffers.clear();
  for (const auto &[index, buffer] : llvm::enumerate(rest.buffers))
    if (buffer.size > Bytes(0))
      m_buffers.try_emplace({buffer.tile, buffer.address}, index);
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

void StaticChains::appendStep(Commands &commands, Command command) const {
  auto *push = std::get_if<cmd::Push>(&command.action);
  const auto steering = push ? steered.find(push->channel) : steered.end();
  if (steering != steered.end() && push->first == steering->second.head &&
      chains.contains(push->channel)) {
    const Chain &chain = chains.at(push->channel).front();
    push->first = *chain.links.front().id;
    if (steering->second.onlyRestarts) {
      push->runs = chain.runs;
      // Only writing a BD puts its iteration counter back.
      if (steering->second.resets && chain.iterates()) {
        appendChain(commands, push->channel, chain);
        commands.pop_back();
      }
    }
  }
  commands.push_back(std::move(command));
}

} // namespace sluice::fit

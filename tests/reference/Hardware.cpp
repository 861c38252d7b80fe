#include "tests/reference/Hardware.h"

#include "engine/program/BdCodec.h"
#include "engine/target/Text.h"
#include "engine/target/Timing.h"

#include <llvm/Support/Endian.h>

#include <algorithm>
#include <bit>

namespace sluice::reference {
namespace {

Word knownWord(std::uint32_t value) {
  Word word{.known = {1, 1, 1, 1}};
  llvm::support::endian::write32le(word.bytes.data(), value);
  return word;
}

void store(sim::Memory &memory, std::int64_t at, const Word &word) {
  std::ranges::copy(word.bytes, memory.bytes.begin() + at);
  std::ranges::copy(word.known, memory.known.begin() + at);
}

Word fetch(const sim::Memory &memory, std::int64_t at) {
  Word word;
  if (at + bytesPerWord <= memory.size().count) {
    std::copy_n(memory.bytes.begin() + at, bytesPerWord, word.bytes.begin());
    std::copy_n(memory.known.begin() + at, bytesPerWord, word.known.begin());
  }
  return word;
}

} // namespace

Hardware::Hardware(const Program &program, const sim::Settings &settings, std::uint32_t seed,
                   Run &result)
    : m_program(program), m_result(result), m_random(seed),
      m_routing(program.configurations.front().routing) {
  const Configuration &configuration = program.configurations.front();
  for (const Command &command : configuration.setup)
    step(command);
  m_loading = false;
  for (const Core &core : configuration.cores) {
    if (core.code)
      m_cores.push_back({{configuration, core, settings,
                          [this](TileId tile) -> sim::Memory & { return memoryOf(tile); }}});
    else
      lack("a core without code");
  }
}

bool Hardware::fail(std::string why) {
  if (!m_result.failure)
    m_result.failure = std::move(why);
  return false;
}

bool Hardware::lack(const char *what) {
  m_result.unsupported |= !m_result.failure;
  return fail(text("the reference lacks {0}", what));
}

sim::Memory &Hardware::memoryOf(TileId tile) {
  return m_memories.try_emplace(tile, resourcesOf(tile.kind()).memory).first->second;
}

Hardware::Channel &Hardware::channelAt(ChannelId id) {
  const auto found = std::ranges::find(m_channels, id, &Channel::id);
  return found != m_channels.end() ? *found : m_channels.emplace_back(Channel{id});
}

bool Hardware::acquire(const Acquire &acquire) {
  int &value = m_locks[acquire.lock];
  if (m_overflowed.contains(acquire.lock))
    return fail(text("{0} overflowed", acquire.lock));
  if (acquire.mode == Acquire::Mode::Equal)
    return value == acquire.value;
  if (value < acquire.value)
    return false;
  value -= acquire.value;
  return true;
}

void Hardware::release(const Release &release) {
  int &value = m_locks[release.lock];
  value += release.value;
  if (value < 0 || value > maxLockValue)
    m_overflowed.insert(release.lock);
}

bool Hardware::step(CoreState &core) {
  if (!core.step) {
    core.step = &core.interpreter.next();
    return true;
  }
  const bool done =
      std::visit(Overloaded{[](const sim::core::Halt &) { return false; },
                            [&](const Acquire &action) { return acquire(action); },
                            [&](const Release &action) {
                              release(action);
                              return true;
                            },
                            [&](const auto &) { return lack("core streams and unknown code"); }},
                 core.step->action);
  if (done)
    core.step = nullptr;
  return done;
}

bool Hardware::step(Channel &channel) {
  if (channel.tasks.empty())
    return false;
  if (!channel.bd)
    return load(channel);
  if (!channel.acquired)
    return channel.acquired = !channel.bd->acquire || acquire(*channel.bd->acquire);
  if (channel.moved < channel.bd->length.count)
    return moveWord(channel);
  finishBd(channel);
  return true;
}

bool Hardware::load(Channel &channel) {
  const BdId id = channel.current.value_or(channel.tasks.front().first);
  const auto stored = m_bds.find({channel.id.tile, id});
  if (stored == m_bds.end() || !stored->second.valid ||
      (id < firstOverflowBdId && !idsOf(bankOf(channel.id)).contains(id)))
    return fail(text("{0} cannot run BD {1}", channel.id, id));
  channel.current = id;
  channel.bd = stored->second;
  Iteration &iteration = stored->second.iteration;
  iteration.current = static_cast<int>((iteration.current + 1) % iteration.wrap);
  channel.acquired = channel.headerSent = false;
  channel.moved = 0;
  return true;
}

std::pair<sim::Memory *, std::int64_t> Hardware::addressOf(const Channel &channel) {
  const Bd &bd = *channel.bd;
  std::int64_t word = bd.iteration.step.count * bd.iteration.current;
  std::int64_t rest = channel.moved;
  for (const Dimension &dimension : bd.dimensions) {
    const std::int64_t span = dimension.padBefore + dimension.wrap + dimension.padAfter;
    const std::int64_t index = (dimension.wrap == 0 ? rest : rest % span) - dimension.padBefore;
    if (index < 0 || (dimension.wrap != 0 && index >= dimension.wrap))
      return {nullptr, 0};
    word += index * dimension.step.count;
    if (dimension.wrap == 0)
      break;
    rest /= span;
  }
  sim::Memory &memory = channel.id.tile.kind() == TileKind::Shim
                            ? m_host[bd.argument.value_or(ArgumentIndex{-1})]
                            : memoryOf(bd.memory);
  return {&memory, bd.address.count + word * bytesPerWord};
}

bool Hardware::open(Channel &channel) {
  const auto packet = channel.bd->packet ? std::optional(channel.bd->packet->id) : std::nullopt;
  const auto [entry, isNew] = m_routes.try_emplace({channel.id, packet});
  auto &[outlets, arbiters] = entry->second;
  if (isNew) {
    const Route route = traceRoute(m_routing, endpointOf(channel.id), packet);
    if (route.packetSwitched && !packet)
      return lack("headers taken from data");
    const Timing timing = timingOf(m_program.device.chip);
    for (const Branch &branch : route.branches) {
      if (branch.destination.port.bundle != Bundle::Dma)
        return lack("streams to anything but a channel");
      const std::int64_t switches = std::ssize(branch.hops);
      const Words least = timing.leastInLastSwitch + timing.leastPerSwitch * (switches - 1);
      const Words most =
          timing.mostPerSwitch * switches + timing.mostInDmas +
          (channel.id.tile.kind() == TileKind::Shim ? timing.mostInShimReader : Words(0));
      const std::array depths{least.count, most.count,
                              std::uniform_int_distribution(least.count, most.count)(m_random)};
      outlets.push_back({&m_fifos[branch.destination],
                         static_cast<std::size_t>(depths[m_random() % depths.size()]),
                         branch.keepsHeader});
      for (const Hop &hop : branch.hops)
        if (hop.arbiter)
          arbiters.emplace_back(hop.tile, *hop.arbiter);
    }
    if (route.deadEnd || route.branches.empty())
      outlets.push_back({&m_fifos[{}], 0, true});
  }
  for (const auto &arbiter : arbiters)
    if (m_arbiters[arbiter] && m_arbiters[arbiter] != &channel)
      return false;
  for (const auto &arbiter : arbiters)
    m_arbiters[arbiter] = &channel;
  channel.outlets = &outlets;
  channel.arbiters = arbiters;
  return true;
}

bool Hardware::moveWord(Channel &channel) {
  if (channel.id.direction == Direction::S2MM) {
    std::deque<Word> &fifo = m_fifos[endpointOf(channel.id)];
    if (fifo.empty())
      return false;
    if (const auto [memory, at] = addressOf(channel); memory) {
      if (at + bytesPerWord > memory->size().count) {
        memory->bytes.resize(at + bytesPerWord);
        memory->known.resize(at + bytesPerWord);
      }
      store(*memory, at, fifo.front());
    }
    fifo.pop_front();
    ++channel.moved;
    return true;
  }

  if (!channel.outlets && !open(channel))
    return false;
  if (std::ranges::any_of(*channel.outlets,
                          [](const Outlet &outlet) { return outlet.fifo->size() >= outlet.depth; }))
    return false;
  const bool isHeader = channel.bd->packet && !std::exchange(channel.headerSent, true);
  Word word = knownWord(channel.padding);
  if (isHeader) {
    const TileId tile = channel.id.tile;
    const std::uint32_t header = raw(channel.bd->packet->id) | channel.bd->packet->type << 12 |
                                 tile.row << 16 | tile.column << 21;
    word = knownWord(header | (std::popcount(header) % 2 == 0 ? 1U << 31 : 0));
  } else {
    if (const auto [memory, at] = addressOf(channel); memory)
      word = fetch(*memory, at);
    ++channel.moved;
  }
  for (const Outlet &outlet : *channel.outlets)
    if (!isHeader || outlet.keepsHeader)
      outlet.fifo->push_back(word);
  return true;
}

void Hardware::finishBd(Channel &channel) {
  if (channel.bd->suppressTlast && !channel.arbiters.empty())
    lack("packets that span BDs");
  for (const auto &arbiter : std::exchange(channel.arbiters, {}))
    m_arbiters[arbiter] = nullptr;
  channel.outlets = nullptr;
  if (channel.bd->release)
    release(*channel.bd->release);
  channel.current = channel.bd->next;
  channel.bd.reset();
  if (channel.current || --channel.tasks.front().runs > 0)
    return;

  if (channel.tasks.front().token) {
    const PacketId controller{
        static_cast<int>(reg::ChannelControl::controllerId.get(channel.control))};
    for (const Branch &branch :
         traceRoute(m_routing, {channel.id.tile, {Bundle::Control, 0}}, controller).branches)
      if (branch.destination == tokenSinkOf(channel.id.tile.column) && branch.keepsHeader)
        ++channel.tokens;
  }
  channel.tasks.pop_front();
}

Bd &Hardware::rewrite(TileId tile, BdId id) {
  for (const Channel &channel : m_channels) {
    if (channel.id.tile != tile)
      continue;
    for (const Task &task : channel.tasks) {
      // A task that has moved its last word has nothing more to read.
      if (&task == &channel.tasks.front() && task.runs == 1 && channel.bd && !channel.bd->next &&
          channel.acquired && channel.moved == channel.bd->length.count)
        continue;
      std::set<BdId> seen;
      for (std::optional<BdId> next = task.first; next && seen.insert(*next).second;) {
        const auto stored = m_bds.find({tile, *next});
        next = stored == m_bds.end() ? std::nullopt : stored->second.next;
      }
      if (seen.contains(id))
        fail(text("BD {0} of {1} was written while {2} used it", id, tile, channel.id));
    }
  }
  return m_bds.try_emplace({tile, id}, decodeBd(tile, {})).first->second;
}

void Hardware::push(ChannelId id, Task task) {
  Channel &channel = channelAt(id);
  const bool started = channel.bd || channel.current;
  if (std::ssize(channel.tasks) - (started ? 1 : 0) >= queueDepth)
    fail(text("a push to {0} was lost", id));
  channel.tasks.push_back(task);
}

bool Hardware::sync(const cmd::Sync &sync) {
  std::vector<Channel *> senders;
  for (int column = 0; column < sync.columns; ++column) {
    for (int row = 0; row < sync.rows; ++row) {
      const TileId tile{sync.channel.tile.column + column, sync.channel.tile.row + row};
      senders.push_back(&channelAt({tile, sync.channel.direction, sync.channel.index}));
    }
  }
  if (std::ranges::any_of(senders, [](const Channel *sender) { return sender->tokens == 0; }))
    return false;
  for (Channel *sender : senders)
    --sender->tokens;
  return true;
}

bool Hardware::poll(const cmd::Poll &poll) {
  const Register polled = registerAt(poll.address);
  const auto *status = std::get_if<reg::ChannelStatus>(&polled);
  if (!status)
    return lack("polls of anything but a channel's status");
  const Channel &channel = channelAt(status->channel);
  const bool started = channel.bd || channel.current;
  const auto waiting = static_cast<std::uint32_t>(channel.tasks.size() - (started ? 1 : 0));
  const std::uint32_t value = waiting << 20 | (channel.tasks.empty() ? 0 : 1U << 19);
  return (value & poll.mask) == poll.value;
}

void Hardware::write(Address address, std::uint32_t value, std::uint32_t mask) {
  const auto merged = [&](std::uint32_t old) { return (old & ~mask) | (value & mask); };
  if (mask == 0)
    return;
  std::visit(
      Overloaded{[&](const reg::BdWord &word) {
                   Bd &bd = rewrite(word.tile, word.id);
                   const Bd old = bd;
                   BdWords words = encodeBd(word.tile, bd);
                   words[word.word] = merged(words[word.word]);
                   bd = decodeBd(word.tile, words);
                   if (old.argument && word.word != 1) {
                     bd.argument = old.argument;
                     bd.address = old.address;
                   }
                 },
                 [&](const reg::ChannelControl &control) {
                   Channel &channel = channelAt(control.channel);
                   channel.control = merged(channel.control);
                   if (reg::ChannelControl::reset.get(channel.control))
                     channel = {.id = channel.id,
                                .control = channel.control,
                                .padding = channel.padding,
                                .tokens = channel.tokens};
                 },
                 [&](const reg::ChannelQueue &queue) {
                   push(queue.channel, {BdId{static_cast<int>(value & 0x3F)},
                                        (value >> 16 & 0xFF) + 1, value >> 31 != 0});
                 },
                 [&](const reg::LockValue &lock) {
                   m_locks[lock.lock] = static_cast<int>(merged(m_locks[lock.lock]) & maxLockValue);
                 },
                 [&](const reg::DataMemory &word) {
                   sim::Memory &memory = memoryOf(word.tile);
                   const Word old = fetch(memory, word.offset.count);
                   store(memory, word.offset.count,
                         knownWord(merged(llvm::support::endian::read32le(old.bytes.data()))));
                 },
                 [&](const reg::Switch &) {
                   m_routing.registers[address] = merged(m_routing.registers[address]);
                 },
                 [&](const reg::CoreControl &) {
                   if (!m_loading)
                     lack("core resets");
                 },
                 [&](const auto &) {
                   for (int index = 0; index < resourcesOf(TileKind::Memtile).channelsPerDirection;
                        ++index)
                     if (tileOf(address).kind() == TileKind::Memtile &&
                         std::cmp_equal(offsetOf(address), 0xA06E0 + 4 * index))
                       channelAt({tileOf(address), Direction::MM2S, index}).padding = value;
                 }},
      registerAt(address));
}

bool Hardware::step(const Command &command) {
  bool passed = true;
  std::visit(
      Overloaded{
          [&](const cmd::WriteBd &bd) { rewrite(bd.tile, bd.id) = *bd.bd; },
          [&](const cmd::PatchBd &patch) {
            Bd &bd = rewrite(patch.tile, patch.id);
            bd.argument = patch.argument;
            bd.address = patch.offset;
          },
          [&](const cmd::Push &task) { push(task.channel, {task.first, task.runs, task.token}); },
          [&](const cmd::Sync &wait) { passed = sync(wait); },
          [&](const cmd::Poll &wait) { passed = poll(wait); },
          [&](const cmd::SetLock &set) { m_locks[set.lock] = set.value; },
          [&](const cmd::Write &word) { write(word.address, word.value, ~0U); },
          [&](const cmd::MaskWrite &word) { write(word.address, word.value, word.mask); },
          [&](const cmd::BlockWrite &block) {
            for (std::int64_t index = 0; index < std::ssize(block.words); ++index)
              write(block.address + Words(index), block.words[index], ~0U);
          },
          [&](const auto &) { lack("reconfiguration and opaque ops"); }},
      command.action);
  return passed;
}

} // namespace sluice::reference

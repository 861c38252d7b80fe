#include "tests/reference/Hardware.h"

#include "engine/program/BdCodec.h"
#include "engine/sim/Trace.h"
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

bool Hardware::Path::hasRoom() const {
  return std::ranges::all_of(
      outlets, [](const Outlet &outlet) { return outlet.fifo->size() < outlet.depth; });
}

void Hardware::Path::send(const Word &word, bool isHeader) const {
  for (const Outlet &outlet : outlets)
    if (!isHeader || outlet.keepsHeader)
      outlet.fifo->push_back(word);
}

Hardware::Hardware(const Program &program, const sim::Settings &settings, std::uint32_t seed,
                   Run &result)
    : m_program(program), m_settings(settings), m_result(result), m_random(seed) {
  for (const Configuration &configuration : program.configurations)
    for (const Core &core : configuration.cores)
      if (std::ranges::count(m_cores, core.tile, &CoreState::tile) == 0)
        m_cores.push_back({core.tile});
  configure(ConfigurationIndex{0});
}

void Hardware::configure(ConfigurationIndex index) {
  m_configuration = &m_program.configurations[raw(index)];
  m_routing = m_configuration->routing;
  for (Channel &channel : m_channels)
    channel = {channel.id};
  m_bds.clear();
  m_locks.clear();
  m_overflowed.clear();
  m_paths.clear();
  m_fifos.clear();
  m_arbiters.clear();

  m_loading = true;
  for (const Command &command : m_configuration->setup)
    step(command);
  m_loading = false;
  for (CoreState &core : m_cores) {
    const auto found = std::ranges::find(m_configuration->cores, core.tile, &Core::tile);
    core = {core.tile, found == m_configuration->cores.end() ? nullptr : &*found};
    control(core, reg::CoreControl::enable.mask());
  }
}

void Hardware::control(CoreState &core, std::uint32_t value) {
  if (reg::CoreControl::reset.get(value)) {
    core = {core.tile, core.program};
  } else if (core.program && !core.program->code) {
    lack("a core without code");
  } else if (core.program && !core.interpreter) {
    core.interpreter.emplace(*m_configuration, *core.program, m_settings,
                             [this](TileId tile) -> sim::Memory & { return memoryOf(tile); });
  }
  core.control = value;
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

bool Hardware::acquire(const Acquire &acquire, int &value) {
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
  if (!core.interpreter || !reg::CoreControl::enable.get(core.control))
    return false;
  if (!core.step) {
    core.step = &core.interpreter->next();
    core.moved = {};
    return true;
  }
  const auto endStep = [&] {
    core.step = nullptr;
    return true;
  };
  const auto countWord = [&](const auto &transfer) {
    core.moved += Words(1);
    return core.moved < sim::wordsOf(transfer) || endStep();
  };
  return std::visit(
      Overloaded{
          [](const sim::core::Halt &) { return false; },
          [&](const Acquire &action) { return acquire(action, m_locks[action.lock]) && endStep(); },
          [&](const Release &action) {
            release(action);
            return endStep();
          },
          [&](const sim::core::Put &action) { return put(core, action) && countWord(action); },
          [&](const sim::core::Get &action) { return get(core, action) && countWord(action); },
          [&](const sim::core::Unknown &) { return lack("unknown code"); }},
      core.step->action);
}

bool Hardware::put(CoreState &core, const sim::core::Put &put) {
  const Path &path = pathFrom({core.tile, sim::portOf(put)}, std::nullopt);
  if (!path.hasRoom())
    return false;
  path.send(fetch(core.interpreter->payload(), toBytes(core.moved).count));
  return true;
}

bool Hardware::get(CoreState &core, const sim::core::Get &get) {
  std::deque<Word> &fifo = m_fifos[{core.tile, sim::portOf(get)}];
  if (fifo.empty())
    return false;
  sim::Memory &payload = core.interpreter->payload();
  if (core.moved == Words(0))
    payload = sim::Memory(toBytes(sim::wordsOf(get)));
  store(payload, toBytes(core.moved).count, fifo.front());
  fifo.pop_front();
  return true;
}

bool Hardware::step(Channel &channel) {
  if (channel.tasks.empty())
    return false;
  if (!channel.bd)
    return load(channel);
  if (!channel.acquired)
    return channel.acquired = !channel.bd->acquire || acquire(*channel.bd->acquire, *channel.lock);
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
  channel.lock = channel.bd->acquire ? &m_locks[channel.bd->acquire->lock] : nullptr;
  if (channel.id.direction == Direction::S2MM)
    channel.fifo = &m_fifos[endpointOf(channel.id)];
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
  const std::int64_t address = bd.address.count + word * bytesPerWord;
  if (channel.id.tile.kind() != TileKind::Shim && address >= memory.size().count)
    fail(text("{0} went past its memory", channel.id));
  return {&memory, address};
}

std::size_t Hardware::depthBetween(Words least, Words most) {
  const std::array depths{least.count, most.count,
                          std::uniform_int_distribution(least.count, most.count)(m_random)};
  return depths[m_random() % depths.size()];
}

Hardware::Path Hardware::cascadeFrom(TileId tile) {
  const Timing timing = timingOf(m_program.device.chip);
  for (const Cascade &cascade : m_configuration->cascades)
    if (cascade.from == tile)
      return {{{&m_fifos[{cascade.to, {Bundle::Core, -1}}],
                depthBetween(timing.leastInCascade, timing.mostInCascade)}}};
  return {{{&m_fifos[{}], 0}}};
}

const Hardware::Path &Hardware::pathFrom(Endpoint source, std::optional<PacketId> packet) {
  const auto [entry, isNew] = m_paths.try_emplace({source, packet});
  Path &path = entry->second;
  if (!isNew)
    return path;
  if (source.port.lane < 0)
    return path = cascadeFrom(source.tile);

  const Route route = traceRoute(m_routing, source, packet);
  if (route.packetSwitched && !packet)
    lack("headers taken from data");
  const Timing timing = timingOf(m_program.device.chip);
  for (const Branch &branch : route.branches) {
    if (const Bundle bundle = branch.destination.port.bundle;
        bundle != Bundle::Dma && bundle != Bundle::Core)
      lack("streams to anything but a channel or a core");
    const std::int64_t switches = std::ssize(branch.hops);
    const Words least = timing.leastInLastSwitch + timing.leastPerSwitch * (switches - 1);
    const Words most = timing.mostPerSwitch * switches + timing.mostInDmas +
                       (source.tile.kind() == TileKind::Shim ? timing.mostInShimReader : Words(0));
    path.outlets.push_back(
        {&m_fifos[branch.destination], depthBetween(least, most), branch.keepsHeader});
    for (const Hop &hop : branch.hops)
      if (hop.arbiter)
        path.arbiters.emplace_back(hop.tile, *hop.arbiter);
  }
  if (route.deadEnd || route.branches.empty())
    path.outlets.push_back({&m_fifos[{}], 0});
  return path;
}

bool Hardware::open(Channel &channel) {
  const auto packet = channel.bd->packet ? std::optional(channel.bd->packet->id) : std::nullopt;
  const Path &path = pathFrom(endpointOf(channel.id), packet);
  for (const auto &arbiter : path.arbiters)
    if (m_arbiters[arbiter] && m_arbiters[arbiter] != &channel)
      return false;
  for (const auto &arbiter : path.arbiters)
    m_arbiters[arbiter] = &channel;
  channel.path = &path;
  return true;
}

bool Hardware::moveWord(Channel &channel) {
  if (channel.id.direction == Direction::S2MM) {
    std::deque<Word> &fifo = *channel.fifo;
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

  if ((!channel.path && !open(channel)) || !channel.path->hasRoom())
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
  channel.path->send(word, isHeader);
  return true;
}

void Hardware::finishBd(Channel &channel) {
  if (const Path *path = std::exchange(channel.path, nullptr)) {
    if (channel.bd->suppressTlast && !path->arbiters.empty())
      lack("packets that span BDs");
    for (const auto &arbiter : path->arbiters)
      m_arbiters[arbiter] = nullptr;
  }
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
  if (const auto *lock = std::get_if<reg::LockValue>(&polled))
    return (static_cast<std::uint32_t>(m_locks[lock->lock]) & poll.mask) == poll.value;
  const auto *status = std::get_if<reg::ChannelStatus>(&polled);
  if (!status)
    return lack("polls of anything but a channel's status or a lock's value");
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
                 [&](const reg::CoreControl &target) {
                   for (CoreState &core : m_cores)
                     if (core.tile == target.tile && !m_loading)
                       control(core, merged(core.control));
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
          [&](const cmd::LoadPdi &pdi) {
            if (pdi.configuration)
              configure(*pdi.configuration);
            else
              lack("PDIs from elsewhere");
          },
          [&](const cmd::Verbatim &) { lack("opaque ops"); }},
      command.action);
  return passed;
}

} // namespace sluice::reference

#include "engine/sim/Machine.h"

#include "engine/sim/Polls.h"
#include "engine/sim/ProblemKinds.h"
#include "engine/target/Text.h"

#include <llvm/Support/Endian.h>

#include <algorithm>

namespace sluice::sim {
namespace {

constexpr std::uint32_t allBits = ~0U;
/// An array that is still busy after this many events, or as many as came before, runs for ever.
constexpr std::int64_t eventsToSettle = 100'000;
/// A wait is given up when the channel waited for has done nothing for this many events.
constexpr std::int64_t eventsWithoutProgress = 4'000'000;

constexpr std::uint32_t merged(std::uint32_t old, std::uint32_t value, std::uint32_t mask) {
  return (old & ~mask) | (value & mask);
}

template <typename Visit>
void forEachChannel(const cmd::Sync &sync, Visit visit) {
  for (int column = 0; column < sync.columns; ++column) {
    for (int row = 0; row < sync.rows; ++row) {
      ChannelId channel = sync.channel;
      channel.tile = {channel.tile.column + column, channel.tile.row + row};
      visit(channel);
    }
  }
}

/// Stands in the trace for the loading of the first configuration.
const Command &powerOn() {
  static const Command command{cmd::LoadPdi{ConfigurationIndex{0}}};
  return command;
}

} // namespace

Machine::Machine(const Program &program, const Settings &settings)
    : m_fabric(program, settings), m_jitter(settings.timingSeed, 0) {
  m_fabric.trace.commands.push_back({&powerOn(), Cycles(0), Cycles(0)});
  load(ConfigurationIndex{0});
}

StepIndex Machine::currentStep() const {
  return StepIndex{static_cast<int>(m_fabric.trace.commands.size()) - 1};
}

const DmaChannel *Machine::find(ChannelId channel) const {
  const auto found = m_channels.find(channel);
  return found == m_channels.end() ? nullptr : found->second.engine.get();
}

bool Machine::advance() {
  Trace &trace = m_fabric.trace;
  if (m_fabric.events > m_fabric.settings.eventLimit)
    trace.outcome = Outcome::LimitReached;
  else if (++m_advances % 1024 == 0 && m_fabric.settings.stop.stop_requested())
    trace.outcome = Outcome::Cancelled;
  if (trace.outcome != Outcome::Finished || m_fabric.scheduler.atRest())
    return false;
  m_fabric.scheduler.advance();
  return true;
}

void Machine::runFor(Cycles duration) {
  Scheduler &scheduler = m_fabric.scheduler;
  const Cycles until = m_fabric.now() + duration;
  while (!scheduler.atRest() && scheduler.nextTime() <= until)
    if (!advance())
      return;
  scheduler.skipTo(until);
}

void Machine::settle() {
  const std::int64_t limit = m_fabric.events + std::max(eventsToSettle, m_fabric.events);
  while (m_fabric.events < limit && advance()) {
  }
  if (m_fabric.network.holdsBackSenders())
    m_fabric.trace.exhaustive = false;
}

void Machine::awaitDispatch() {
  Scheduler &scheduler = m_fabric.scheduler;
  const Cycles until = m_fabric.now() + m_fabric.timing.dispatchGap;
  while (!scheduler.atRest() && scheduler.nextTime() <= until && advance()) {
  }
}

void Machine::beforeIntervening() {
  if (m_loading)
    return;
  if (m_fabric.settings.patientFirmware &&
      !std::ranges::count(m_fabric.trace.faults, problem::eventLimit, &Problem::kind)) {
    settle();
    if (!m_fabric.scheduler.atRest())
      m_fabric.report({problem::eventLimit,
                       "this command changes the array while part of it runs on without end",
                       m_fabric.trace.commands.back().command->location});
  }
  if (!m_fabric.scheduler.atRest() || m_fabric.network.holdsBackSenders())
    m_fabric.trace.exhaustive = false;
}

std::optional<ChannelId> Machine::blockerOf(const Command &command) const {
  std::optional<ChannelId> blocker;
  if (const auto *sync = std::get_if<cmd::Sync>(&command.action)) {
    forEachChannel(*sync, [&](ChannelId channel) {
      if (const DmaChannel *engine = find(channel); !blocker && !(engine && engine->hasToken()))
        blocker = channel;
    });
  } else if (const auto *poll = std::get_if<cmd::Poll>(&command.action)) {
    const PollMeaning meaning = meaningOf(*poll);
    if (const auto *queue = std::get_if<QueuePoll>(&meaning))
      if (const DmaChannel *engine = find(queue->channel);
          engine && engine->pendingTasks() > queue->pendingTasks)
        blocker = queue->channel;
  }
  return blocker;
}

bool Machine::wouldPass(const Command &command) const {
  if (const auto *poll = std::get_if<cmd::Poll>(&command.action)) {
    const PollMeaning meaning = meaningOf(*poll);
    if (const auto *acquire = std::get_if<Acquire>(&meaning))
      return m_fabric.locks.wouldAcquire(*acquire);
  }
  return !blockerOf(command);
}

bool Machine::waitFor(const Command &command) {
  while (!wouldPass(command)) {
    const std::optional<ChannelId> blocker = blockerOf(command);
    if (!blocker) {
      if (!advance())
        return false;
      continue;
    }
    // Only the end of one of the channel's tasks can let the command pass.
    const DmaChannel *engine = find(*blocker);
    if (!engine || engine->pendingTasks() == 0 || engine->runsEndlessTask()) {
      settle();
      return false;
    }
    std::int64_t progress = engine->progress();
    std::int64_t patience = m_fabric.events + eventsWithoutProgress;
    for (const int pending = engine->pendingTasks(); engine->pendingTasks() == pending;) {
      if (m_fabric.events > patience) {
        if (engine->progress() == progress)
          m_fabric.trace.outcome = Outcome::LimitReached;
        progress = engine->progress();
        patience = m_fabric.events + eventsWithoutProgress;
      }
      if (!advance())
        return false;
    }
  }
  return true;
}

bool Machine::execute(const Command &command) {
  std::vector<CommandRun> &commands = m_fabric.trace.commands;
  const std::size_t step = commands.size();
  commands.push_back({&command, m_fabric.now(), never});
  ++m_fabric.events;
  runFor(costOf(command, m_fabric.timing) + m_jitter.next());
  if (m_fabric.trace.outcome != Outcome::Finished || !waitFor(command))
    return false;
  apply(command);
  commands[step].ended = m_fabric.now();
  return true;
}

void Machine::notModelled(std::string what) {
  m_fabric.report({problem::notModelled, std::move(what) + " is not modelled",
                   m_fabric.trace.commands.back().command->location});
}

void Machine::apply(const Command &command) {
  std::visit(
      Overloaded{[&](const cmd::WriteBd &bd) { m_bds.write(bd.tile, bd.id, bd.bd, currentStep()); },
                 [&](const cmd::PatchBd &patch) { m_bds.patch(patch, currentStep()); },
                 [&](const cmd::SetLock &set) { setLock(set.lock, set.value, allBits); },
                 [&](const cmd::Write &word) { write(word.address, word.value, allBits); },
                 [&](const cmd::MaskWrite &word) { write(word.address, word.value, word.mask); },
                 [](const cmd::Verbatim &) {}, [&](const auto &action) { apply(action); }},
      command.action);
}

void Machine::apply(const cmd::BlockWrite &block) {
  const std::span words(block.words);
  for (std::int64_t index = 0; index < std::ssize(words);) {
    const Address address = block.address + Words(index);
    const Register target = registerAt(address);
    if (const auto *first = std::get_if<reg::BdWord>(&target)) {
      const auto count = std::min<std::int64_t>(bdWordCount(first->tile.kind()) - first->word,
                                                std::ssize(words) - index);
      m_bds.writeWords(*first, words.subspan(index, count), allBits, currentStep());
      index += count;
    } else {
      write(address, words[index++], allBits);
    }
  }
}

void Machine::apply(const cmd::Push &push) {
  ChannelSlot &slot = m_channels[push.channel];
  if (reg::ChannelControl::reset.get(slot.registers.control))
    notModelled(text("a push to {0} while it is held in reset", push.channel));
  if (!slot.engine)
    slot.engine = std::make_unique<DmaChannel>(m_fabric, m_bds, push.channel, slot.registers);
  slot.engine->push(push, currentStep());
}

void Machine::apply(const cmd::Sync &sync) {
  forEachChannel(sync,
                 [&](ChannelId channel) { m_channels[channel].engine->takeToken(currentStep()); });
}

void Machine::apply(const cmd::Poll &poll) {
  LockTable &locks = m_fabric.locks;
  const int step = raw(currentStep());
  std::visit(Overloaded{[&](std::monostate) {
                          notModelled(text("a poll of register {0:x} under mask {1:x}",
                                           raw(poll.address), poll.mask));
                        },
                        [](const QueuePoll &) {},
                        [&](const Acquire &acquire) {
                          locks.tryAcquire(locks[acquire.lock], acquire, {}, step, nullptr);
                        },
                        [&](const Release &release) {
                          locks.release(locks[release.lock], release.value, {}, step);
                        }},
             meaningOf(poll));
}

void Machine::apply(const cmd::LoadPdi &pdi) {
  if (!pdi.configuration) {
    notModelled("loading a PDI that is not part of the design");
    return;
  }
  beforeIntervening();
  load(*pdi.configuration);
}

void Machine::load(ConfigurationIndex index) {
  const StepIndex step = currentStep();
  for (auto &[channel, slot] : m_channels) {
    slot.registers = {};
    if (slot.engine) {
      slot.engine->reset(step);
      slot.engine->dropTokens();
    }
  }
  for (auto &[tile, slot] : m_cores)
    if (slot.agent)
      slot.agent->stop(step);
  m_cores.clear();
  m_bds.clear();
  m_fabric.steeringMemory.clear();
  m_fabric.trace.configuration = index;

  const Configuration &configuration = m_fabric.configuration();
  m_fabric.network.load(configuration);
  m_fabric.locks.load(m_fabric.program, configuration, m_fabric.settings.kernels, step);
  m_loading = true;
  for (const Command &command : configuration.setup) {
    m_fabric.trace.commands.push_back({&command, m_fabric.now(), m_fabric.now()});
    ++m_fabric.events;
    apply(command);
  }
  m_loading = false;
  for (const Core &core : configuration.cores)
    start(m_cores[core.tile] = {&core, reg::CoreControl::enable.mask()});
}

void Machine::start(CoreSlot &slot) {
  if (m_coreAgents.size() == std::numeric_limits<std::uint16_t>::max())
    m_fabric.trace.outcome = Outcome::LimitReached;
  else if (slot.core->code)
    slot.agent = &m_coreAgents.emplace_back(m_fabric, *slot.core, currentStep());
}

void Machine::setLock(LockId lock, std::uint32_t value, std::uint32_t mask) {
  beforeIntervening();
  LockTable::State &state = m_fabric.locks[lock];
  m_fabric.locks.set(state,
                     static_cast<int>(reg::LockValue::value.get(merged(state.value, value, mask))),
                     currentStep());
}

void Machine::write(Address address, std::uint32_t value, std::uint32_t mask) {
  if (mask == 0)
    return;
  std::visit(
      Overloaded{
          [&](const reg::BdWord &word) {
            m_bds.writeWords(word, {&value, 1}, mask, currentStep());
          },
          [&](const reg::ChannelControl &control) { writeControl(control.channel, value, mask); },
          [&](const reg::ChannelQueue &queue) {
            using Queue = reg::ChannelQueue;
            const std::uint32_t word = value & mask;
            apply(cmd::Push{
                queue.channel,
                BdId{static_cast<int>(Queue::firstBd(queue.channel.tile.kind()).get(word))},
                Queue::runsLessOne.get(word) + 1, Queue::token.get(word) != 0});
          },
          [&](const reg::LockValue &lock) { setLock(lock.lock, value, mask); },
          [&](const reg::DataMemory &word) { writeMemory(word, value, mask); },
          [&](const reg::CoreControl &control) { writeCoreControl(control.tile, value, mask); },
          [&](const reg::ProgramMemory &) {
            if (!m_loading)
              notModelled("writing a core's program from the sequence");
          },
          [&](const reg::Switch &) { writeSwitch(address, value, mask); },
          [&](const auto &) { writeOther(address, value); }},
      registerAt(address));
}

void Machine::writeControl(ChannelId channel, std::uint32_t value, std::uint32_t mask) {
  using Control = reg::ChannelControl;
  ChannelSlot &slot = m_channels[channel];
  const std::uint32_t control = merged(slot.registers.control, value, mask);
  const bool isShim = channel.tile.kind() == TileKind::Shim;
  if (isShim && Control::pauseStream.get(control))
    notModelled(text("pausing {0}", channel));
  if (isShim && Control::reset.get(control)) {
    m_fabric.report({problem::shimReset,
                     text("{0} has no reset: this pauses it, and its queue stays", channel),
                     m_fabric.trace.commands.back().command->location,
                     {},
                     channel.tile,
                     channel});
  } else if (slot.engine && Control::reset.get(control)) {
    beforeIntervening();
    slot.engine->reset(currentStep());
  } else if (const std::uint32_t changed =
                 (control ^ slot.registers.control) & ~Control::reset.mask();
             slot.engine && changed != 0) {
    // A token takes the controller ID that stands when its task ends. Patient firmware shows one
    // that can leave too early; nothing shows one that can leave too late.
    const bool owesTokens = slot.engine->owesTokens();
    if (owesTokens)
      beforeIntervening();
    const PacketId controller{static_cast<int>(Control::controllerId.get(control))};
    if ((owesTokens && !m_fabric.network.deliversToken(channel.tile, controller)) ||
        (changed & ~Control::controllerId.mask()) != 0)
      notModelled(text("changing the control register of {0} while it may be busy", channel));
  }
  slot.registers.control = control;
}

void Machine::writeCoreControl(TileId tile, std::uint32_t value, std::uint32_t mask) {
  using Control = reg::CoreControl;
  const auto found = m_cores.find(tile);
  if (m_loading || found == m_cores.end() || !found->second.core->code)
    return;
  CoreSlot &slot = found->second;
  slot.control = merged(slot.control, value, mask);
  beforeIntervening();
  if (slot.agent &&
      (slot.control & (Control::reset.mask() | Control::enable.mask())) != Control::enable.mask() &&
      (slot.agent->isMidTransfer() || m_fabric.network.holdsWordsForCore(tile)))
    notModelled(text("stopping the core of {0} while words are on their way to or from it", tile));
  if (Control::reset.get(slot.control)) {
    if (slot.agent)
      std::exchange(slot.agent, nullptr)->stop(currentStep());
  } else if (Control::enable.get(slot.control)) {
    if (!slot.agent)
      start(slot);
  } else if (slot.agent && slot.agent->hasHalted()) {
    slot.agent->stop(currentStep());
  } else if (slot.agent) {
    notModelled(text("pausing the core of {0}", tile));
  }
}

void Machine::writeMemory(const reg::DataMemory &word, std::uint32_t value, std::uint32_t mask) {
  namespace endian = llvm::support::endian;
  constexpr std::uint32_t allKnown = 0x01010101;
  const std::int64_t at = word.offset.count / bytesPerWord * bytesPerWord;
  Memory &memory = m_fabric.memoryOf(word.tile);
  beforeIntervening();
  const bool wasKnown = endian::read32le(&memory.known[at]) == allKnown;
  const std::uint32_t old = endian::read32le(&memory.bytes[at]);
  endian::write32le(&memory.bytes[at], merged(old, value, mask));
  if (mask == allBits)
    endian::write32le(&memory.known[at], allKnown);
  if (!m_loading)
    m_fabric.trace.memoryWrites.push_back(
        {currentStep(), word.tile, Bytes(at), wasKnown && merged(old, value, mask) == old});
}

void Machine::writeSwitch(Address address, std::uint32_t value, std::uint32_t mask) {
  const std::uint32_t old = m_fabric.network.readRegister(address);
  if (merged(old, value, mask) == old)
    return;
  beforeIntervening();
  m_fabric.network.writeRegister(address, merged(old, value, mask));
  // Even a route that is only added can join a stream that is in use.
  for (const auto &[channel, slot] : m_channels) {
    const DmaChannel *engine = slot.engine.get();
    if (engine && (engine->facesDeadEnd() || engine->owesTokens() || engine->hasSent()))
      notModelled("changing routes while they may be in use");
  }
}

void Machine::writeOther(Address address, std::uint32_t value) {
  // npu2 keeps the word that each memtile MM2S pads with here.
  constexpr std::uint32_t firstPadRegister = 0xA06E0;
  const TileId tile = tileOf(address);
  const std::uint32_t index = (offsetOf(address) - firstPadRegister) / bytesPerWord;
  if (m_fabric.program.device.chip == Chip::Npu2 && tile.kind() == TileKind::Memtile &&
      std::cmp_less(index, resourcesOf(TileKind::Memtile).channelsPerDirection))
    m_channels[{tile, Direction::MM2S, static_cast<int>(index)}].registers.padding = value;
}

std::optional<std::uint64_t> Machine::stateHash() const {
  if (!m_fabric.scheduler.atRest())
    return std::nullopt;
  std::uint64_t hash = m_fabric.locks.stateHash() + m_fabric.network.stateHash() +
                       m_bds.stateHash() + raw(m_fabric.trace.configuration);
  for (const auto &[channel, slot] : m_channels)
    hash += slot.engine ? slot.engine->stateHash() : 0;
  for (const auto &[tile, slot] : m_cores)
    hash += slot.agent ? slot.agent->stateHash() : 0;
  return hash;
}

Trace Machine::finish() {
  Trace &trace = m_fabric.trace;
  const CommandRun last = trace.commands.back();
  if (trace.outcome == Outcome::Finished && last.ended == never) {
    trace.outcome = Outcome::Stuck;
    Stall stall{.kind = Stall::Kind::Token,
                .location = last.command->location,
                .channel = blockerOf(*last.command),
                .since = last.began};
    if (const auto *poll = std::get_if<cmd::Poll>(&last.command->action)) {
      const PollMeaning meaning = meaningOf(*poll);
      stall.kind = stall.channel ? Stall::Kind::Poll : Stall::Kind::Lock;
      if (const auto *acquire = std::get_if<Acquire>(&meaning))
        stall.acquire = *acquire;
    }
    trace.stalls.push_back(stall);
  }
  if (m_fabric.network.holdsBackSenders())
    trace.exhaustive = false;
  for (auto &[channel, slot] : m_channels)
    if (slot.engine)
      slot.engine->finish();
  for (CoreAgent &core : m_coreAgents)
    core.finish();
  trace.end = m_fabric.now();
  trace.atRest = m_fabric.scheduler.atRest();
  return std::move(trace);
}

} // namespace sluice::sim

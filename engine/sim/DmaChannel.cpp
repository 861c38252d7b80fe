#include "engine/sim/DmaChannel.h"

#include "engine/sim/BdFaults.h"
#include "engine/sim/ProblemKinds.h"
#include "engine/target/Text.h"

#include <llvm/ADT/Hashing.h>

#include <algorithm>
#include <bit>

namespace sluice::sim {
namespace {

/// Data moves in pieces that stay in the processor's cache.
constexpr Words dataChunk(8192);
/// Moving this many words takes about as long to simulate as one BD run.
constexpr int wordsPerEvent = 256;
constexpr Bytes largestHostBuffer(std::int64_t{1} << 30);

std::uint32_t headerWord(TileId source, const PacketHeader &packet) {
  const auto word = static_cast<std::uint32_t>(raw(packet.id) | packet.type << 12 |
                                               source.row << 16 | source.column << 21);
  return std::popcount(word) % 2 == 0 ? word | 1U << 31 : word;
}

} // namespace

DmaChannel::DmaChannel(Fabric &fabric, BdTable &bds, ChannelId channel,
                       const ChannelRegisters &registers)
    : Agent({AgentId::Kind::Channel, static_cast<std::uint16_t>(fabric.trace.channels.size())}),
      m_fabric(fabric), m_bds(bds), m_channel(channel), m_registers(registers),
      m_jitter(fabric.settings.timingSeed, id().index + 1) {
  fabric.trace.channels.push_back({.id = channel});
  if (channel.direction == Direction::S2MM)
    m_mailbox = &fabric.network.mailboxOf(endpointOf(channel), *this);
}

void DmaChannel::push(const cmd::Push &push, StepIndex step) {
  Task task{step, push.first, push.runs, push.token, m_fabric.now()};
  m_loopTargets.push_back(m_bds.recordChain(m_channel.tile, task));
  trace().tasks.push_back(task);
  m_tokensOwed += push.token ? 1 : 0;
  if (m_phase == Phase::Idle)
    m_fabric.scheduler.wake(*this);
}

void DmaChannel::reset(StepIndex step) {
  ChannelTrace &channel = trace();
  if (hasOpenRun()) {
    notePartialRun();
    channel.runs.back().abandoned = true;
    channel.runs.back().ended = m_fabric.now();
  }
  for (; m_task < std::ssize(channel.tasks); ++m_task) {
    Task &task = channel.tasks[m_task];
    task.resetBy = step;
    task.ended = m_fabric.now();
    if (task.started == never)
      task.firstRun = task.endRun = runIndex() + 1;
  }
  m_loopTargets.clear();
  m_tokensOwed = 0;
  m_phase = Phase::Idle;
  m_busyUntil = m_fabric.now();
  m_packetOpen = false;
  if (m_mailbox)
    m_mailbox->demand = {};
  if (m_outlet.path)
    m_fabric.network.close(m_outlet);
}

void DmaChannel::takeToken(StepIndex step) {
  trace().tasks[m_tokens.front()].awaitedBy = step;
  m_tokens.pop_front();
  m_tokensOwed = std::max(m_tokensOwed - 1, 0);
}

bool DmaChannel::runsEndlessTask() const {
  return !m_loopTargets.empty() && trace().tasks[m_task].endless;
}

std::int64_t DmaChannel::progress() const {
  return runIndex() +
         (m_mailbox ? m_fabric.trace.inboxes[m_mailbox->traceIndex].taken : m_outlet.sent).count;
}

void DmaChannel::resume() {
  for (bool goesOn = true; goesOn;) {
    switch (m_phase) {
    case Phase::Idle:
      goesOn = startTask();
      break;
    case Phase::Load:
      goesOn = m_fabric.now() >= m_busyUntil && load();
      break;
    case Phase::Acquire:
      goesOn = acquire();
      break;
    case Phase::Open:
      goesOn = open();
      break;
    case Phase::Header:
      goesOn = sendHeader();
      break;
    case Phase::Move:
      goesOn = !m_mailbox && send();
      break;
    case Phase::Finish:
      goesOn = m_fabric.now() >= m_busyUntil && finishRun();
      break;
    case Phase::Halted:
    case Phase::Spinning:
      return;
    }
  }
}

bool DmaChannel::sleepUntil(Cycles time, Phase next) {
  // Every step takes a cycle, so that a ring of empty BDs cannot stop the clock.
  m_busyUntil = std::max(time, m_fabric.now() + Cycles(1)) + m_jitter.next();
  m_phase = next;
  m_fabric.scheduler.wakeAt(m_busyUntil, *this);
  return false;
}

bool DmaChannel::halt(Problem fault) {
  fault.location = location();
  fault.tile = m_channel.tile;
  fault.channel = m_channel;
  m_fabric.report(std::move(fault));
  m_phase = Phase::Halted;
  return false;
}

SourceLocation DmaChannel::location() const {
  return m_fabric.trace.locationOf(trace().runs.back());
}

bool DmaChannel::startTask() {
  if (m_loopTargets.empty())
    return false;
  Task &task = trace().tasks[m_task];
  task.started = m_fabric.now();
  task.firstRun = task.endRun = runIndex() + 1;
  m_runsLeft = task.runs;
  m_link = task.chainBegin;

  const Timing &timing = m_fabric.timing;
  Cycles ready = task.started + timing.taskStart;
  // A shim fetches ahead for the tasks in its queue.
  if (m_channel.tile.kind() == TileKind::Shim)
    ready =
        std::max(ready, task.pushed + (m_mailbox ? timing.shimWriteStart : timing.shimReadStart));
  return sleepUntil(ready, Phase::Load);
}

bool DmaChannel::load() {
  ChannelTrace &channel = trace();
  m_stored = &m_bds[m_fabric.trace.chains[m_link]];
  const Bd &bd = *m_stored->bd;
  channel.runs.push_back({never, never, never, m_stored->version,
                          static_cast<std::uint8_t>(m_stored->iteration), false});
  ++channel.tasks[m_task].endRun;
  ++m_fabric.events;
  m_left = bd.length;
  m_sentBeforeRun = m_outlet.sent;
  if (++m_stored->iteration >= bd.iteration.wrap)
    m_stored->iteration = 0;

  if (m_stored->clearedFor != this) {
    if (!clearToRun(m_fabric, m_channel, m_fabric.trace.bds[raw(m_stored->version)])) {
      m_phase = Phase::Halted;
      return false;
    }
    if (m_stored->clearedFor && bd.iteration.wrap > 1)
      return halt(
          {problem::notModelled, "a BD whose iteration two channels advance is not modelled"});
    m_stored->clearedFor = this;
    m_stored->acquired = bd.acquire ? &m_fabric.locks[bd.acquire->lock] : nullptr;
    m_stored->released = bd.release ? &m_fabric.locks[bd.release->lock] : nullptr;
  }
  using Control = reg::ChannelControl;
  if (m_registers.control &
      (Control::outOfOrder.mask() | Control::finishOnTlast.mask() | Control::compression.mask()))
    return halt({problem::notModelled,
                 text("{0} is set to out-of-order, finish-on-TLAST or compressed operation, which "
                      "is not modelled",
                      m_channel)});
  m_phase = Phase::Acquire;
  return true;
}

bool DmaChannel::acquire() {
  if (m_stored->acquired && !m_fabric.locks.tryAcquire(*m_stored->acquired, *m_stored->bd->acquire,
                                                       id(), runIndex(), this))
    return false;
  trace().runs.back().acquired = m_fabric.now();
  m_busyUntil = m_fabric.now();
  if (m_left == Words(0))
    return sleepUntil(m_busyUntil, Phase::Finish);

  m_phase = m_mailbox ? Phase::Move : Phase::Open;
  prepareData();
  if (m_phase == Phase::Move)
    takeWords();
  return m_phase == Phase::Open;
}

void DmaChannel::prepareData() {
  if (!m_fabric.movesData() && (!m_mailbox || m_fabric.steeringMemory.empty()))
    return;
  const Bd &bd = *m_stored->bd;
  const Bytes base = bd.address + toBytes(bd.iteration.step * trace().runs.back().iteration);
  const bool onHost = m_channel.tile.kind() == TileKind::Shim;
  if (!m_fabric.movesData()) {
    for (auto [steering, end] = m_fabric.steeringMemory.equal_range(bd.memory); steering != end;
         ++steering) {
      const Bytes from = std::max(base, steering->second.address);
      const Bytes to =
          std::min(base + toBytes(extentOf(bd)), steering->second.address + steering->second.size);
      if (from < to)
        std::fill_n(m_fabric.memoryOf(bd.memory).known.begin() + from.count, (to - from).count, 0);
    }
    return;
  }

  // Absolute host addresses share one memory that stays empty.
  Memory &memory = onHost ? m_fabric.hostMemories[bd.argument.value_or(ArgumentIndex{-1})]
                          : m_fabric.memoryOf(bd.memory);
  if (const Bytes end = base + toBytes(extentOf(bd));
      bd.argument && m_mailbox && end > memory.size()) {
    if (end > largestHostBuffer) {
      halt({problem::inputTooLarge,
            "a host buffer of more than 1 GiB cannot be simulated with data"});
      return;
    }
    memory.bytes.resize(end.count);
    memory.known.resize(end.count);
  }
  m_mover.emplace(bd, memory, base, m_registers.padding);
}

bool DmaChannel::open() {
  const Bd &bd = *m_stored->bd;
  Network &network = m_fabric.network;
  m_headerIsData = m_packetOpen;
  const auto packet = bd.packet ? std::optional(bd.packet->id) : std::nullopt;
  if (!m_packetOpen && (m_pathGeneration != network.generation() || m_pathPacket != packet)) {
    m_outlet.path = &network.pathFrom(endpointOf(m_channel), packet, id());
    m_pathGeneration = network.generation();
    m_pathPacket = packet;
  }
  if (m_outlet.path->fault)
    return halt(*m_outlet.path->fault);
  if (!m_outlet.path->arbiters.empty() && !network.tryOpen(m_outlet, runIndex()))
    return false;
  m_phase = bd.packet ? Phase::Header : Phase::Move;
  return true;
}

bool DmaChannel::sendHeader() {
  if (m_fabric.network.room(m_outlet) == Words(0))
    return false;
  if (m_fabric.movesData())
    putWord(m_outgoing, headerWord(m_channel.tile, *m_stored->bd->packet));
  m_busyUntil = std::max(m_busyUntil, m_fabric.now()) + Cycles(1);
  m_fabric.network.send(m_outlet, Words(1), m_busyUntil, m_outgoing, !m_headerIsData);
  m_phase = Phase::Move;
  return true;
}

bool DmaChannel::send() {
  while (m_left > Words(0)) {
    Words count = std::min(m_left, m_fabric.network.room(m_outlet));
    if (count == Words(0))
      return false;
    if (m_fabric.movesData()) {
      if (m_fabric.events > m_fabric.settings.eventLimit)
        return false;
      count = std::min(count, dataChunk);
      m_mover->gather(count, m_outgoing);
      m_fabric.events += count.count / wordsPerEvent;
    }
    Cycles duration = m_fabric.timeToStream(count);
    if (m_channel.tile.kind() == TileKind::Shim)
      duration += Cycles(duration.count * m_fabric.timing.shimReadSlowdownPercent / 100);
    const Cycles start = std::max(m_busyUntil, m_fabric.now());
    m_busyUntil = start + duration;
    noteMoved(count, start, m_outlet.path->ends.front().capacity);
    m_fabric.network.send(m_outlet, count, m_busyUntil, m_outgoing);
  }
  return sleepUntil(m_busyUntil, Phase::Finish);
}

void DmaChannel::takeWords() {
  const Network::Taken taken = m_fabric.network.take(*m_mailbox, m_left);
  if (taken.count == Words(0))
    return;
  if (m_fabric.movesData())
    m_mover->scatter(taken.count, m_mailbox->contents, taken.offset);
  const Cycles duration = m_fabric.timeToStream(taken.count);
  m_busyUntil = std::max(std::max(m_busyUntil, m_fabric.now()) + duration, taken.arrival);
  noteMoved(taken.count, m_busyUntil - duration, m_mailbox->capacity);
  if (m_left == Words(0))
    sleepUntil(m_busyUntil, Phase::Finish);
}

void DmaChannel::noteMoved(Words count, Cycles start, Words capacity) {
  m_left -= count;
  // Words that only fill or drain the route's buffers do not end the wait for the stream.
  Cycles &moving = trace().runs.back().moving;
  if (moving == never && (m_left == Words(0) || m_stored->bd->length - m_left > capacity))
    moving = start;
}

bool DmaChannel::finishRun() {
  const Bd &bd = *m_stored->bd;
  ChannelTrace &channel = trace();
  BdRun &run = channel.runs.back();
  run.ended = m_fabric.now();
  run.moving = std::min(run.moving, run.ended);
  if (m_outlet.path && !m_outlet.path->arbiters.empty()) {
    m_packetOpen = bd.suppressTlast;
    if (!m_packetOpen)
      m_fabric.network.close(m_outlet);
  }
  if (m_stored->released)
    m_fabric.locks.release(*m_stored->released, bd.release->value, id(), runIndex());

  m_phase = Phase::Load;
  const Task &task = channel.tasks[m_task];
  if (++m_link < task.chainEnd)
    return true;
  m_link = task.endless ? m_loopTargets.front() : task.chainBegin;
  if (!task.endless && --m_runsLeft <= 0)
    endTask();
  else if (task.endless && bd.length == Words(0) && chainIsInert())
    m_phase = Phase::Spinning;
  return true;
}

bool DmaChannel::chainIsInert() const {
  return std::ranges::all_of(m_fabric.trace.chainOf(trace().tasks[m_task]),
                             [&](BdVersionIndex version) {
                               const Bd &bd = *m_fabric.trace.bds[raw(version)].bd;
                               return bd.length == Words(0) && !bd.acquire && !bd.release;
                             });
}

void DmaChannel::endTask() {
  Task &task = trace().tasks[m_task];
  task.ended = m_fabric.now();
  if (task.token) {
    const PacketId controller{
        static_cast<int>(reg::ChannelControl::controllerId.get(m_registers.control))};
    task.tokenLost = !m_fabric.network.deliversToken(m_channel.tile, controller);
    if (!task.tokenLost)
      m_tokens.push_back(m_task);
  }
  ++m_task;
  m_loopTargets.pop_front();
  m_phase = Phase::Idle;
}

void DmaChannel::notePartialRun() {
  trace().partialRuns[runIndex()] =
      m_mailbox ? m_stored->bd->length - m_left : m_outlet.sent - m_sentBeforeRun;
}

void DmaChannel::finish() {
  if (!hasOpenRun())
    return;
  notePartialRun();
  ChannelTrace &channel = trace();
  channel.movedInLastRun = m_stored->bd->length - m_left;
  if (m_phase == Phase::Finish)
    return;

  Stall stall{.agent = id(), .kind = Stall::Kind::Fault};
  if (m_phase == Phase::Acquire) {
    stall.kind = Stall::Kind::Lock;
    stall.acquire = m_stored->bd->acquire;
  } else if (m_phase != Phase::Halted && m_mailbox) {
    stall.kind = Stall::Kind::Words;
    stall.endpoint = endpointOf(m_channel);
  } else if (m_phase != Phase::Halted) {
    stall = m_fabric.network.stallOf(m_outlet);
  }
  stall.location = location();
  stall.since = std::min(m_busyUntil, m_fabric.now());
  m_fabric.trace.stalls.push_back(stall);
}

std::uint64_t DmaChannel::stateHash() const {
  if (m_phase == Phase::Idle && m_tokens.empty())
    return 0;
  return llvm::hash_combine(id().index, m_phase, m_link, m_runsLeft, m_left.count, m_tokens.size(),
                            m_loopTargets.size());
}

} // namespace sluice::sim

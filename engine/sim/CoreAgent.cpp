#include "engine/sim/CoreAgent.h"

#include "engine/sim/ProblemKinds.h"
#include "engine/target/Text.h"

#include <llvm/ADT/Hashing.h>

#include <algorithm>

namespace sluice::sim {
namespace {

using Action = decltype(CoreStep::action);

/// The numbers that tell one action from another of the same kind.
std::array<int, 5> keyOf(const Action &action) {
  using Key = std::array<int, 5>;
  const auto ofTransfer = [](const auto &transfer) {
    return Key{portOf(transfer).lane, static_cast<int>(transfer.words.count)};
  };
  return std::visit(Overloaded{[](const Acquire &use) {
                                 return Key{use.lock.tile.column, use.lock.tile.row, use.lock.index,
                                            use.value, raw(use.mode)};
                               },
                               [](const Release &use) {
                                 return Key{use.lock.tile.column, use.lock.tile.row, use.lock.index,
                                            use.value};
                               },
                               [&](const core::Put &put) { return ofTransfer(put); },
                               [&](const core::Get &get) { return ofTransfer(get); },
                               [](const auto &) { return Key{}; }},
                    action);
}

} // namespace

CoreAgent::CoreAgent(Fabric &fabric, const Core &core, StepIndex step)
    : Agent({AgentId::Kind::Core, static_cast<std::uint16_t>(fabric.trace.cores.size())}),
      m_fabric(fabric), m_tile(core.tile),
      m_interpreter(std::in_place, fabric.configuration(), core, fabric.settings,
                    [&fabric](TileId tile) -> Memory & { return fabric.memoryOf(tile); }),
      m_jitter(fabric.settings.timingSeed, id().index + 1000) {
  fabric.trace.cores.push_back({.tile = core.tile, .startedBy = step, .location = core.location});
  for (const CoreAccess &access : m_interpreter->steeringMemory())
    fabric.steeringMemory.emplace(access.tile, access);
  fabric.scheduler.wake(*this);
}

void CoreAgent::stop(StepIndex step) {
  trace().stoppedBy = trace().stoppedBy.value_or(step);
  m_phase = Phase::Halted;
  if (m_mailbox)
    m_mailbox->demand = {};
  if (m_mailbox || m_outlet.path)
    m_fabric.network.forgetCore(m_tile);
  m_step = nullptr;
  m_interpreter.reset();
  m_operations.shrink_and_clear();
}

bool CoreAgent::isMidTransfer() const {
  if (m_phase != Phase::Transfer)
    return false;
  const auto *put = std::get_if<core::Put>(&m_step->action);
  return m_left > Words(0) &&
         m_left < (put ? wordsOf(*put) : wordsOf(std::get<core::Get>(m_step->action)));
}

void CoreAgent::resume() {
  if (m_phase == Phase::Act || m_phase == Phase::Transfer) {
    if (m_fabric.now() < trace().runs.back().arrived ||
        !std::visit([this](const auto &action) { return act(action); }, m_step->action))
      return;
    trace().runs.back().done = m_fabric.now();
    if (m_phase != Phase::Halted)
      m_phase = Phase::Fetch;
  }
  if (m_phase == Phase::Fetch)
    fetch();
}

void CoreAgent::fetch() {
  m_step = &m_interpreter->next();
  ++m_fabric.events;
  // A kernel's declared cost is the user's, and must not overflow the clock.
  constexpr Cycles longestStep(std::int64_t{1} << 38);
  const Cycles arrival =
      m_fabric.now() + std::clamp(m_step->work, Cycles(1), longestStep) + m_jitter.next();
  const int operation = intern(*m_step);
  trace().runs.push_back({m_fabric.now(), arrival, never, operation});
  m_phase = Phase::Act;
  m_fabric.scheduler.wakeAt(arrival, *this);
}

int CoreAgent::intern(const CoreStep &step) {
  const auto key = keyOf(step.action);
  std::uint64_t hash = step.location.line * 1021 + key[2] * 67 + key[3];
  for (const CoreAccess &access : step.accesses)
    hash = hash * 1'000'003 + access.address.count;
  // DenseMap reserves the two largest keys.
  llvm::SmallVector<int, 1> &candidates = m_operations[hash >> 1];

  std::vector<CoreOperation> &operations = trace().operations;
  for (const int candidate : candidates) {
    const CoreOperation &operation = operations[candidate];
    if (operation.location == step.location && operation.action.index() == step.action.index() &&
        keyOf(operation.action) == key && operation.accesses == step.accesses)
      return candidate;
  }
  candidates.push_back(static_cast<int>(operations.size()));
  operations.push_back({step.accesses, step.action, step.location});
  m_locks.push_back(std::visit(
      [this](const auto &action) -> LockTable::State * {
        if constexpr (requires { action.lock; })
          return &m_fabric.locks[action.lock];
        return nullptr;
      },
      step.action));
  return candidates.back();
}

bool CoreAgent::act(const core::Halt & /*halt*/) {
  m_phase = Phase::Halted;
  return true;
}

bool CoreAgent::act(const Acquire &acquire) {
  return m_fabric.locks.tryAcquire(*m_locks[trace().runs.back().operation], acquire, id(),
                                   runIndex(), this);
}

bool CoreAgent::act(const Release &release) {
  m_fabric.locks.release(*m_locks[trace().runs.back().operation], release.value, id(), runIndex());
  return true;
}

bool CoreAgent::act(const core::Put &put) {
  Network &network = m_fabric.network;
  if (m_phase == Phase::Act) {
    m_outlet.path = &network.pathFrom({m_tile, portOf(put)}, std::nullopt, id());
    if (m_outlet.path->fault)
      return lose(*m_outlet.path->fault);
    m_phase = Phase::Transfer;
    m_left = wordsOf(put);
    m_outgoing = m_interpreter->payload();
    m_outgoing.bytes.resize(toBytes(m_left).count);
    m_outgoing.known.resize(toBytes(m_left).count);
  }
  while (m_left > Words(0)) {
    const Words count = std::min(m_left, network.room(m_outlet));
    if (count == Words(0))
      return false;
    network.send(m_outlet, count, m_fabric.now(), m_outgoing);
    m_left -= count;
    for (auto *sent : {&m_outgoing.bytes, &m_outgoing.known})
      sent->erase(sent->begin(), sent->begin() + toBytes(count).count);
  }
  return true;
}

bool CoreAgent::act(const core::Get &get) {
  if (m_phase == Phase::Act) {
    m_mailbox = &m_fabric.network.mailboxOf({m_tile, portOf(get)}, *this);
    m_phase = Phase::Transfer;
    m_left = wordsOf(get);
    m_interpreter->payload() = Memory(toBytes(m_left));
    takeWords();
  }
  return m_left == Words(0);
}

void CoreAgent::takeWords() {
  const Network::Taken taken = m_fabric.network.take(*m_mailbox, m_left);
  if (m_fabric.movesData()) {
    Memory &payload = m_interpreter->payload();
    const std::int64_t at = (payload.size() - toBytes(m_left)).count;
    const Memory &contents = m_mailbox->contents;
    const std::int64_t size = toBytes(taken.count).count;
    std::copy_n(contents.bytes.begin() + taken.offset.count, size, payload.bytes.begin() + at);
    std::copy_n(contents.known.begin() + taken.offset.count, size, payload.known.begin() + at);
  }
  m_left -= taken.count;
  if (m_left == Words(0))
    m_fabric.scheduler.wake(*this);
}

bool CoreAgent::act(const core::Unknown &unknown) {
  return lose({problem::notModelled,
               text("what the core of {0} does next is not known: {1}", m_tile, unknown.reason)});
}

bool CoreAgent::lose(Problem fault) {
  fault.location = m_step->location;
  fault.tile = m_tile;
  m_fabric.report(std::move(fault));
  m_phase = Phase::Lost;
  return false;
}

void CoreAgent::finish() {
  if (m_phase == Phase::Halted || m_phase == Phase::Fetch ||
      m_fabric.now() < trace().runs.back().arrived)
    return;
  Stall stall{.agent = id(), .kind = Stall::Kind::Fault};
  if (m_phase != Phase::Lost) {
    if (const auto *acquire = std::get_if<Acquire>(&m_step->action)) {
      stall.kind = Stall::Kind::Lock;
      stall.acquire = *acquire;
    } else if (const auto *get = std::get_if<core::Get>(&m_step->action)) {
      stall.kind = Stall::Kind::Words;
      stall.endpoint = Endpoint{m_tile, portOf(*get)};
    } else if (m_phase == Phase::Transfer) {
      stall = m_fabric.network.stallOf(m_outlet);
    } else {
      return;
    }
  }
  stall.location = m_step->location;
  stall.since = trace().runs.back().arrived;
  m_fabric.trace.stalls.push_back(stall);
}

std::uint64_t CoreAgent::stateHash() const {
  return llvm::hash_combine(m_tile.column, m_tile.row, m_phase,
                            m_interpreter ? m_interpreter->stateHash() : 0);
}

} // namespace sluice::sim

#include "engine/sim/cores/CoreInterpreter.h"

#include "engine/sim/cores/CoreMemory.h"
#include "engine/sim/cores/Summary.h"
#include "engine/target/Text.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StableHashing.h>

#include <map>
#include <set>

namespace sluice::sim {

using namespace code;
using namespace core;
using llvm::stable_hash_combine;

namespace {

/// A loop with this many trips to go outlasts any number of dispatches that is simulated.
constexpr std::uint64_t tripsOfEndlessLoop = 1 << 20;
/// With data on, a loop that would take longer than the watchdog allows is summarised too.
constexpr Cycles mostWorkToRun{2'000'000'000};
/// How often the code may go round a loop that has no summary, within one step.
constexpr std::int64_t mostLapsWithDataOff = 1 << 20;
constexpr std::int64_t mostLapsWithDataOn = 1 << 24;
constexpr std::int64_t mostLapsInTrap = 64;
constexpr std::int64_t lapsBetweenStopChecks = 1 << 12;

std::vector<const KernelModel *> modelsOf(const CoreCode &code, const KernelModels &kernels) {
  std::vector<const KernelModel *> models;
  for (const Call &call : code.calls) {
    const auto found = kernels.find(call.name);
    models.push_back(found != kernels.end() ? &found->second : nullptr);
  }
  return models;
}

/// Whether the core's code uses no lock of its tile's DMAs, although they wait on one that no core
/// names. Its kernels are then likely to do the locking.
bool leavesLockingToKernels(const Configuration &configuration, const Core &core) {
  const auto isLeftOver = [&](LockId lock) {
    return llvm::none_of(configuration.cores, [&](const Core &each) {
      return each.code && llvm::is_contained(each.code->locks, lock);
    });
  };
  bool waitsInVain = false;
  for (const Command &command : configuration.setup) {
    const auto *write = std::get_if<cmd::WriteBd>(&command.action);
    if (write == nullptr || write->tile != core.tile)
      continue;
    const Bd &bd = *write->bd;
    if ((bd.acquire && llvm::is_contained(core.code->locks, bd.acquire->lock)) ||
        (bd.release && llvm::is_contained(core.code->locks, bd.release->lock)))
      return false;
    waitsInVain |= bd.acquire && isLeftOver(bd.acquire->lock);
  }
  return waitsInVain;
}

/// The calls that are declared to use locks, or are suspected of it.
llvm::BitVector lockingCallsOf(const Configuration &configuration, const Core &core,
                               const CoreCode &code, std::span<const KernelModel *const> models) {
  const bool isUndeclared = llvm::all_of(models, [](const KernelModel *model) { return !model; });
  const bool suspectsKernels = isUndeclared && leavesLockingToKernels(configuration, core);
  llvm::BitVector locking;
  for (const auto [call, model] : llvm::zip(code.calls, models))
    locking.push_back(call.handedLock || (suspectsKernels && call.kind == Call::Kind::Kernel) ||
                      (model != nullptr && !(model->acquires.empty() && model->releases.empty())));
  return locking;
}

std::optional<LockId> lockNamed(const Configuration &configuration, std::string_view name) {
  const auto found = std::ranges::find(configuration.locks, name, &Lock::name);
  return found != configuration.locks.end() ? std::optional(found->id) : std::nullopt;
}

std::uint64_t hashOf(const llvm::APInt &bits) {
  return stable_hash_combine(llvm::ArrayRef(bits.getRawData(), bits.getNumWords()));
}

/// A short cut for what addresses and loops are made of. Returns false if it does not apply.
bool computeWords(const Instruction &instruction, Values &values) {
  const Opcode opcode = instruction.opcode;
  if (opcode != Opcode::Add && opcode != Opcode::Multiply && opcode != Opcode::LessSigned &&
      opcode != Opcode::Equal)
    return false;
  const Value &a = values[raw(instruction.operands[0])];
  const Value &b = values[raw(instruction.operands[1])];
  Value &result = values[raw(instruction.result)];
  if (!a.known || !b.known || !a.bits.isSingleWord())
    return false;
  const std::uint64_t x = a.bits.getZExtValue();
  const std::uint64_t y = b.bits.getZExtValue();
  if (opcode == Opcode::Add)
    result.bits = x + y;
  else if (opcode == Opcode::Multiply)
    result.bits = x * y;
  else
    result.bits = (opcode == Opcode::Equal ? x == y : a.number() < b.number()) ? 1 : 0;
  result.known = true;
  return true;
}

} // namespace

class CoreInterpreter::State {
public:
  State(const Configuration &configuration, const Core &core, const Settings &settings,
        MemoryOfTile memoryOf)
      : m_configuration(configuration),
        m_code(settings.data == DataMode::Fingerprint && core.code->coarse ? *core.code->coarse
                                                                           : *core.code),
        m_settings(settings), m_flow(m_code), m_models(modelsOf(m_code, settings.kernels)),
        m_slice(m_flow, lockingCallsOf(configuration, core, m_code, m_models)),
        m_summariser(m_flow, m_slice, m_models),
        m_memory(configuration, m_flow, m_slice, settings.data, std::move(memoryOf)) {
    for (const RegisterInfo &info : m_code.registers)
      m_values.push_back({info.bits, info.constant});
  }

  const CoreStep &next();
  Memory &payload() { return m_payload; }
  [[nodiscard]] const CoreMemory &memory() const { return m_memory; }
  std::uint64_t stateHash();

private:
  using Action = decltype(CoreStep::action);
  /// Whether the step goes on after an instruction or a branch.
  enum class Next : std::uint8_t { Continue, Yield };

  Next runBlock();
  Next execute(const Instruction &instruction);
  void compute(const Instruction &instruction);
  Next access(const Instruction &instruction);
  Next useLock(const Instruction &instruction);
  Next transfer(const Instruction &instruction);
  Next call(const Instruction &instruction);
  Next runCall(const Instruction &instruction);

  Next branch();
  Next skip(const Summary &summary, const Instruction *cause);
  Next take(const Edge &edge);
  Next closeLoop(SourceLocation location);

  void account(Cycles work);
  void account(const Extent &extent);
  void account(const Summary &summary);
  Next yield(Action action, SourceLocation location);
  Next finish(Action action, SourceLocation location);
  /// Ends the program because `what` depends on a value that is not known.
  Next giveUp(std::string_view what, const Value &value, SourceLocation location);

  Value &valueOf(Reg reg) { return m_values[raw(reg)]; }
  [[nodiscard]] bool isCovered() const { return m_coveredFrom <= m_block && m_block < m_coveredTo; }

  const Configuration &m_configuration;
  const CoreCode &m_code;
  const Settings &m_settings;
  ControlFlow m_flow;
  std::vector<const KernelModel *> m_models;
  Slice m_slice;
  Summariser m_summariser;
  CoreMemory m_memory;

  Values m_values;
  int m_block = 0;
  std::size_t m_instruction = 0;
  /// How many of the current call's lock uses are done.
  std::size_t m_callPhase = 0;
  /// The Get whose value arrives in the payload.
  const Instruction *m_receiver = nullptr;
  bool m_finished = false;
  /// With data on, the blocks of a loop that is being run but whose summary is already in the step.
  /// That makes steps the same in every mode.
  int m_coveredFrom = 0;
  int m_coveredTo = 0;
  /// Backward edges taken in this step: all of them, and those outside covered loops.
  std::int64_t m_laps = 0;
  std::int64_t m_uncoveredLaps = 0;

  CoreStep m_step;
  Memory m_payload;
  Values m_arguments;
  std::vector<Extent> m_operands;
};

const CoreStep &CoreInterpreter::State::next() {
  m_step.work = {};
  m_laps = m_uncoveredLaps = 0;
  if (const Instruction *get = std::exchange(m_receiver, nullptr)) {
    Value &value = valueOf(get->result);
    value.origin = get;
    value.known = read(m_payload.bytes, m_payload.known, value.bits);
  }
  if (!m_finished)
    while (runBlock() == Next::Continue && branch() == Next::Continue) {
    }
  m_memory.takeAccesses(m_step.accesses);
  return m_step;
}

auto CoreInterpreter::State::runBlock() -> Next {
  const std::span<const Instruction> instructions = m_code.blocks[m_block].instructions;
  Cycles work;
  Next next = Next::Continue;
  for (std::size_t index = m_instruction; next == Next::Continue && index < instructions.size();) {
    const Instruction &instruction = instructions[index++];
    work += Cycles(instruction.opcode == Opcode::Call ? 0 : 1);
    if (computeWords(instruction, m_values))
      continue;
    m_instruction = index;
    next = execute(instruction);
  }
  account(work);
  return next;
}

auto CoreInterpreter::State::execute(const Instruction &instruction) -> Next {
  if (isPure(instruction.opcode)) {
    compute(instruction);
    return Next::Continue;
  }
  switch (instruction.opcode) {
  case Opcode::Load:
  case Opcode::Store:
    return access(instruction);
  case Opcode::Take:
  case Opcode::AwaitEqual:
  case Opcode::Release:
    return useLock(instruction);
  case Opcode::Call:
    return call(instruction);
  case Opcode::Stop:
    return finish(Unknown{"the core " + m_code.obstacles[instruction.detail]},
                  instruction.location);
  default:
    return transfer(instruction);
  }
}

void CoreInterpreter::State::compute(const Instruction &instruction) {
  Value &result = valueOf(instruction.result);
  const Value &a = valueOf(instruction.operands[0]);
  if (a.known && instruction.opcode == Opcode::Select) {
    result = valueOf(instruction.operands[a.bits.isZero() ? 2 : 1]);
    return;
  }
  const Value &b = instruction.operands[1] == Reg::None ? a : valueOf(instruction.operands[1]);
  if (!a.known || !b.known)
    return result.forget(a.known ? b.origin : a.origin);
  std::optional<llvm::APInt> bits = evaluate(instruction, a.bits, b.bits, b.bits);
  if (!bits)
    return result.forget(&instruction);
  result.bits = std::move(*bits);
  result.known = true;
}

auto CoreInterpreter::State::access(const Instruction &instruction) -> Next {
  const Value &storage = valueOf(instruction.operands[0]);
  const Value &offset = valueOf(instruction.operands[1]);
  if (!storage.known)
    return giveUp("which buffer the core uses", storage, instruction.location);
  const bool isLoad = instruction.opcode == Opcode::Load;
  Extent extent{static_cast<int>(storage.number()), 0, farAway,
                isLoad ? CoreAccess::Kind::Read : CoreAccess::Kind::Write};
  if (offset.known) {
    extent.begin = std::clamp(offset.number(), -farAway, farAway);
    extent.end = extent.begin + instruction.bytes();
  }
  account(extent);

  if (isLoad) {
    Value &result = valueOf(instruction.result);
    result.origin = offset.known ? &instruction : offset.origin;
    result.known = offset.known && m_memory.load(extent.storage, extent.begin, result.bits);
  } else if (offset.known) {
    m_memory.store(extent.storage, extent.begin, valueOf(instruction.operands[2]));
  } else {
    m_memory.clobber(extent);
  }
  return Next::Continue;
}

auto CoreInterpreter::State::useLock(const Instruction &instruction) -> Next {
  const Value &which = valueOf(instruction.operands[0]);
  const Value &amount = valueOf(instruction.operands[1]);
  if (!which.known || !amount.known)
    return giveUp("the core's use of a lock", which.known ? amount : which, instruction.location);
  if (which.bits.uge(m_code.locks.size()))
    return finish(Unknown{"the core uses a number as a lock"}, instruction.location);
  const LockId lock = m_code.locks[which.number()];
  const auto value = static_cast<int>(amount.number());
  if (instruction.opcode == Opcode::AwaitEqual)
    return yield(Acquire{lock, value, Acquire::Mode::Equal}, instruction.location);
  if (value == 0)
    return Next::Continue;
  if (instruction.opcode == Opcode::Release)
    return yield(Release{lock, value}, instruction.location);
  m_memory.acquired(lock);
  return yield(Acquire{lock, value}, instruction.location);
}

auto CoreInterpreter::State::transfer(const Instruction &instruction) -> Next {
  const Opcode opcode = instruction.opcode;
  const Value &port = valueOf(instruction.operands[0]);
  if (!port.known)
    return giveUp("which stream the core uses", port, instruction.location);
  const Link link =
      opcode == Opcode::PutStream || opcode == Opcode::GetStream ? Link::Stream : Link::Cascade;
  const Words words(llvm::divideCeilSigned(instruction.bytes(), bytesPerWord));
  m_payload.bytes.assign(toBytes(words).count, 0);
  m_payload.known.assign(toBytes(words).count, 0);
  if (opcode == Opcode::GetStream || opcode == Opcode::GetCascade) {
    m_receiver = &instruction;
    return yield(Get{link, static_cast<int>(port.number()), words}, instruction.location);
  }
  write(std::span(m_payload.bytes).first(instruction.bytes()), m_payload.known,
        valueOf(instruction.operands[1]));
  return yield(Put{link, static_cast<int>(port.number()), words}, instruction.location);
}

auto CoreInterpreter::State::call(const Instruction &instruction) -> Next {
  const Call &call = m_code.calls[instruction.detail];
  const KernelModel *model = m_models[instruction.detail];
  const std::size_t acquires = model != nullptr ? model->acquires.size() : 0;
  const std::size_t uses = acquires + (model != nullptr ? model->releases.size() : 0);
  if (uses == 0 && m_slice.isObservable(instruction))
    return finish(
        Unknown{
            text("the core {0} {1}; declare what that acquires and releases",
                 std::string_view(call.handedLock ? "hands a lock to"
                                                  : "uses none of its DMAs' locks, unless through"),
                 call.name)},
        instruction.location);

  const std::size_t phase = m_callPhase++;
  if (phase == acquires && runCall(instruction) == Next::Yield)
    return Next::Yield;
  if (phase == uses) {
    m_callPhase = 0;
    return Next::Continue;
  }
  --m_instruction;
  const auto &use = phase < acquires ? model->acquires[phase] : model->releases[phase - acquires];
  const std::optional<LockId> lock = lockNamed(m_configuration, use.lock);
  if (!lock)
    return finish(Unknown{text("{0} is declared to use the lock {1}, which the design lacks",
                               call.name, use.lock)},
                  instruction.location);
  if (phase >= acquires)
    return yield(Release{*lock, use.value}, instruction.location);
  m_memory.acquired(*lock);
  return yield(Acquire{*lock, use.value}, instruction.location);
}

auto CoreInterpreter::State::runCall(const Instruction &instruction) -> Next {
  const Call &call = m_code.calls[instruction.detail];
  std::int64_t largest = 0;
  m_operands.clear();
  for (const Call::Span &span : call.spans) {
    const Value &storage = valueOf(span.storage);
    const Value &offset = valueOf(span.offset);
    const Value &size = valueOf(span.size);
    if (!storage.known)
      return giveUp("which buffer the core uses", storage, instruction.location);
    const auto bytes = size.known ? std::clamp<std::int64_t>(size.number(), 0, farAway) : farAway;
    const auto begin = offset.known ? std::clamp(offset.number(), -farAway, farAway) : 0;
    largest = std::max(largest, bytes);
    account(m_operands.emplace_back(Extent{static_cast<int>(storage.number()), begin,
                                           offset.known ? begin + bytes : farAway, kindOf(span)}));
  }
  account(costOf(call, m_models[instruction.detail], largest));

  std::optional<std::uint64_t> scalars;
  if (m_settings.data == DataMode::Fingerprint &&
      llvm::all_of(call.scalars, [&](Reg reg) { return valueOf(reg).known; })) {
    scalars = llvm::xxh3_64bits(call.name);
    for (const Reg reg : call.scalars)
      scalars = stable_hash_combine(*scalars, hashOf(valueOf(reg).bits));
  }
  m_memory.call(call, m_operands, scalars);
  for (const Reg result : call.results)
    valueOf(result).forget(&instruction);
  return Next::Continue;
}

auto CoreInterpreter::State::branch() -> Next {
  const Block &block = m_code.blocks[m_block];
  if (block.edges.empty())
    return finish(Halt{}, block.location);
  if (block.edges.size() == 1)
    return take(block.edges[0]);

  const Value &condition = valueOf(block.condition);
  const bool entersIdleLoop = m_flow.loopAt(m_block) != nullptr && !m_slice.branchSteers(m_block) &&
                              !isCovered() && !condition.bits.isZero();
  if (entersIdleLoop || !condition.known) {
    if (const Summary *summary = m_summariser.summarise(m_block, m_values)) {
      account(*summary);
      if (!condition.known || m_settings.data == DataMode::Off || summary->endless ||
          summary->work > mostWorkToRun)
        return skip(*summary, condition.known ? nullptr : condition.origin);
      m_coveredFrom = m_block;
      m_coveredTo = m_flow.regionOf(m_block)->end;
    } else if (!condition.known) {
      return giveUp("what the core does next", condition, block.location);
    }
  }
  return take(block.edges[condition.bits.isZero() ? 1 : 0]);
}

auto CoreInterpreter::State::skip(const Summary &summary, const Instruction *cause) -> Next {
  for (const Extent &extent : summary.extents)
    if (extent.kind != CoreAccess::Kind::Read)
      m_memory.clobber(extent);
  const Block &block = m_code.blocks[m_block];
  if (summary.endless)
    return finish(Halt{}, block.location);

  const auto forget = [&](Reg reg) { valueOf(reg).forget(cause); };
  const Region &region = *m_flow.regionOf(m_block);
  if (region.loop) {
    llvm::for_each(block.parameters, forget);
    valueOf(block.condition).bits.clearAllBits();
    return take(block.edges[1]);
  }
  for (const Block &skipped :
       llvm::ArrayRef(m_code.blocks).slice(0, region.end).slice(m_block + 1)) {
    llvm::for_each(skipped.parameters, forget);
    for (const Instruction &instruction : skipped.instructions)
      m_code.forEachResult(instruction, forget);
  }
  for (const auto [parameter, result] :
       llvm::zip(m_code.blocks[region.end].parameters, summary.results)) {
    Value &value = valueOf(parameter);
    value.forget(cause);
    if (result.isSingle())
      value = {llvm::APInt(value.bits.getBitWidth(), result.low, /*isSigned=*/true), true};
  }
  m_block = region.end;
  m_instruction = 0;
  return Next::Continue;
}

auto CoreInterpreter::State::take(const Edge &edge) -> Next {
  const std::vector<Reg> &parameters = m_code.blocks[edge.target].parameters;
  const auto isParameter = [&](Reg reg) { return m_flow.definitionOf(reg).block == edge.target; };
  if (edge.target > m_block || llvm::none_of(edge.arguments, isParameter)) {
    for (std::size_t index = 0; index < parameters.size(); ++index)
      valueOf(parameters[index]) = valueOf(edge.arguments[index]);
  } else {
    m_arguments.clear();
    for (const Reg argument : edge.arguments)
      m_arguments.push_back(valueOf(argument));
    for (const auto [parameter, argument] : llvm::zip(parameters, m_arguments))
      valueOf(parameter) = std::move(argument);
  }

  const int from = std::exchange(m_block, edge.target);
  m_instruction = 0;
  if (!isCovered())
    m_coveredTo = 0;
  if (m_block > from)
    return Next::Continue;

  return closeLoop(m_code.blocks[from].location);
}

auto CoreInterpreter::State::closeLoop(SourceLocation location) -> Next {
  if (++m_laps % lapsBetweenStopChecks == 0 && m_settings.stop.stop_requested())
    return finish(Unknown{"the simulation was cancelled"}, location);
  m_uncoveredLaps += isCovered() ? 0 : 1;
  if (m_uncoveredLaps > mostLapsInTrap && m_slice.isTrap(m_block))
    return finish(Halt{}, location);
  if (m_uncoveredLaps >
      (m_settings.data == DataMode::Off ? mostLapsWithDataOff : mostLapsWithDataOn))
    return finish(Unknown{"the core goes round this loop without using a lock or a stream, and "
                          "may be polling memory"},
                  location);
  return Next::Continue;
}

void CoreInterpreter::State::account(Cycles work) {
  if (!isCovered())
    m_step.work += work;
}

void CoreInterpreter::State::account(const Extent &extent) {
  if (!isCovered())
    m_memory.record(extent);
}

void CoreInterpreter::State::account(const Summary &summary) {
  account(summary.work);
  for (const Extent &extent : summary.extents)
    account(extent);
}

auto CoreInterpreter::State::yield(Action action, SourceLocation location) -> Next {
  m_step.action = std::move(action);
  m_step.location = location;
  return Next::Yield;
}

auto CoreInterpreter::State::finish(Action action, SourceLocation location) -> Next {
  m_finished = true;
  return yield(std::move(action), location);
}

auto CoreInterpreter::State::giveUp(std::string_view what, const Value &value,
                                    SourceLocation location) -> Next {
  std::string cause = "an undefined value";
  if (const Instruction *origin = value.origin) {
    if (origin->opcode == Opcode::Call)
      cause = "the result of " + m_code.calls[origin->detail].name;
    else if (origin->opcode == Opcode::Load && valueOf(origin->operands[0]).known)
      cause = "unknown contents of " +
              m_memory.nameOf(static_cast<int>(valueOf(origin->operands[0]).number()));
    else if (isObservable(origin->opcode))
      cause = "a value that it receives";
    cause += text(" (line {0})", origin->location.line);
  }
  return finish(Unknown{text("{0} depends on {1}", what, cause)}, location);
}

std::uint64_t CoreInterpreter::State::stateHash() {
  if (m_finished)
    return 0;
  std::uint64_t hash =
      stable_hash_combine(m_block, m_instruction, m_callPhase, m_memory.stateHash());
  for (const Reg reg : m_slice.liveAt(m_block, m_instruction)) {
    const CountedLoop *loop = m_flow.loopAt(m_flow.definitionOf(reg).block);
    const bool isEndlessCounter = loop != nullptr && loop->counter == reg &&
                                  tripsLeft(*loop, m_values) >= tripsOfEndlessLoop &&
                                  m_slice.onlyCounts(reg);
    const bool isOnItsWay = m_receiver != nullptr && m_receiver->result == reg;
    if (!isEndlessCounter && !isOnItsWay && valueOf(reg).known)
      hash = stable_hash_combine(hash, raw(reg), hashOf(valueOf(reg).bits));
  }
  return hash;
}

CoreInterpreter::CoreInterpreter(const Configuration &configuration, const Core &core,
                                 const Settings &settings, MemoryOfTile memoryOf)
    : m_state(std::make_unique<State>(configuration, core, settings, std::move(memoryOf))) {}
CoreInterpreter::CoreInterpreter(CoreInterpreter &&) noexcept = default;
CoreInterpreter &CoreInterpreter::operator=(CoreInterpreter &&) noexcept = default;
CoreInterpreter::~CoreInterpreter() = default;

const CoreStep &CoreInterpreter::next() { return m_state->next(); }

Memory &CoreInterpreter::payload() { return m_state->payload(); }

const std::vector<CoreAccess> &CoreInterpreter::steeringMemory() const {
  return m_state->memory().watchedMemory();
}

std::uint64_t CoreInterpreter::stateHash() const { return m_state->stateHash(); }

std::vector<LockId> locksReleasedBy(const Configuration &configuration, const Core &core,
                                    const KernelModels &kernels) {
  if (!core.code)
    return {};
  const CoreCode &code = *core.code;
  const ControlFlow flow(code);
  std::set<LockId> locks;
  for (const Block &block : code.blocks)
    for (const Instruction &instruction : block.instructions)
      if (instruction.opcode == Opcode::Release)
        for (const int lock : flow.choicesOf(instruction.operands[0]))
          if (lock >= 0 && lock < std::ssize(code.locks))
            locks.insert(code.locks[lock]);
  for (const KernelModel *model : modelsOf(code, kernels))
    if (model != nullptr)
      for (const KernelModel::LockUse &use : model->releases)
        if (const std::optional<LockId> lock = lockNamed(configuration, use.lock))
          locks.insert(*lock);
  return {locks.begin(), locks.end()};
}

} // namespace sluice::sim

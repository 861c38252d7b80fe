#include "engine/sim/Simulator.h"

#include "engine/sim/Machine.h"

#include <algorithm>

namespace sluice::sim {
namespace {

void fillHostBuffers(Fabric &fabric, int dispatch) {
  const auto &inputs = fabric.settings.inputs;
  // Entries stay, since a transfer that outlives its dispatch points at one.
  for (auto &[argument, memory] : fabric.hostMemories)
    memory = {};
  if (!inputs.empty())
    for (const auto &[argument, memory] :
         inputs[std::min<std::size_t>(dispatch, inputs.size() - 1)])
      fabric.hostMemories[argument] = memory;
}

std::map<ArgumentIndex, Memory> readHostBuffers(Fabric &fabric, bool isLastDispatch) {
  std::map<ArgumentIndex, Memory> buffers;
  for (auto &[argument, memory] : fabric.hostMemories)
    buffers[argument] = isLastDispatch ? std::exchange(memory, {}) : Memory(memory);
  buffers.erase(ArgumentIndex{-1});
  constexpr Bytes largestPadded(std::int64_t{1} << 30);
  for (int index = 0; index < std::ssize(fabric.program.arguments); ++index) {
    Memory &memory = buffers[ArgumentIndex{index}];
    const Bytes declared = fabric.program.arguments[index].size.value_or(Bytes(0));
    if (declared > memory.size() && declared <= largestPadded) {
      memory.bytes.resize(declared.count);
      memory.known.resize(declared.count);
    }
  }
  return buffers;
}

bool runDispatch(Machine &machine, int dispatch) {
  Fabric &fabric = machine.fabric();
  Trace &trace = fabric.trace;
  const std::optional<std::uint64_t> before = machine.stateHash();
  if (fabric.movesData())
    fillHostBuffers(fabric, dispatch);
  trace.dispatches.push_back({StepIndex{static_cast<int>(trace.commands.size())}, fabric.now()});
  const bool finished = std::ranges::all_of(
      *fabric.program.sequence, [&](const Command &command) { return machine.execute(command); });
  if (fabric.movesData())
    trace.dispatches.back().arguments =
        readHostBuffers(fabric, dispatch + 1 == fabric.settings.dispatches);
  if (!finished)
    return false;
  trace.dispatches.back().ended = fabric.now();
  machine.settle();
  trace.dispatches.back().restoredState = before && before == machine.stateHash();
  return true;
}

} // namespace

Trace simulate(const Program &program, const Settings &settings) {
  Machine machine(program, settings);
  machine.awaitDispatch();
  if (!program.sequence) {
    machine.settle();
    return machine.finish();
  }
  for (int dispatch = 0; dispatch < settings.dispatches && runDispatch(machine, dispatch);)
    ++dispatch;
  return machine.finish();
}

Simulator::Simulator(const Program &program, const Settings &settings)
    : m_machine(std::make_unique<Machine>(program, settings)) {
  m_machine->awaitDispatch();
}

Simulator::~Simulator() = default;

bool Simulator::wouldPass(const Command &command) const { return m_machine->wouldPass(command); }

bool Simulator::execute(const Command &command) {
  if (m_machine->execute(command))
    return true;
  m_machine->fabric().trace.commands.pop_back();
  return false;
}

bool Simulator::advance() { return m_machine->advance(); }

void Simulator::settle() { m_machine->settle(); }

std::map<ArgumentIndex, Memory> &Simulator::hostBuffers() {
  return m_machine->fabric().hostMemories;
}

Cycles Simulator::now() const { return m_machine->fabric().now(); }

const Trace &Simulator::trace() const { return m_machine->fabric().trace; }

} // namespace sluice::sim

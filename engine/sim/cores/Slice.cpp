#include "engine/sim/cores/Slice.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetVector.h>

#include <map>

namespace sluice::sim::core {

using namespace code;

Slice::Slice(const ControlFlow &flow, llvm::BitVector lockingCalls)
    : m_flow(flow), m_code(flow.code()), m_lockingCalls(std::move(lockingCalls)),
      m_registers(m_code.registers.size()), m_branches(m_code.blocks.size()),
      m_storages(m_code.storages.size()), m_escapes(m_code.blocks.size()),
      m_writers(m_code.storages.size()) {
  seed();
  while (!m_pending.empty()) {
    const Reg reg = m_pending.back();
    m_pending.pop_back();
    follow(reg);
  }
  findWatched();
  findTraps();
}

bool Slice::isObservable(const Instruction &instruction) const {
  return code::isObservable(instruction.opcode) ||
         (instruction.opcode == Opcode::Call && m_lockingCalls[instruction.detail]);
}

void Slice::seed() {
  for (int index = 0; index < std::ssize(m_code.blocks); ++index) {
    const Block &block = m_code.blocks[index];
    if (m_flow.closesOpenLoop(index))
      needBlock(index);
    if (block.edges.size() == 2 && !m_flow.regionOf(index))
      needBranch(index);
    for (const Instruction &instruction : block.instructions) {
      if (isObservable(instruction))
        needBlock(index);
      forEachSteeringUse(instruction, [&](Reg reg) { needRegister(reg); });
      if (instruction.opcode != Opcode::Load)
        m_code.forEachStorage(instruction, [&](Reg reg) {
          for (const int storage : m_flow.choicesOf(reg))
            m_writers[storage].push_back({index, &instruction});
        });
    }
  }
}

void Slice::forEachSteeringUse(const Instruction &instruction,
                               CoreCode::RegisterVisitor visit) const {
  const auto [a, b, c] = instruction.operands;
  switch (instruction.opcode) {
  case Opcode::PutStream:
  case Opcode::GetStream:
    return visit(a);
  case Opcode::Take:
  case Opcode::AwaitEqual:
  case Opcode::Release:
    return m_code.forEachOperand(instruction, visit);
  case Opcode::Store:
    if (m_storages.any() &&
        llvm::any_of(m_flow.choicesOf(a), [&](int storage) { return m_storages[storage]; }))
      return m_code.forEachOperand(instruction, visit);
    break;
  default:
    if (instruction.result != Reg::None && m_registers[raw(instruction.result)])
      return m_code.forEachOperand(instruction, visit);
  }
  m_code.forEachStorage(instruction, visit);
}

void Slice::forEachSteeringUse(int block, CoreCode::RegisterVisitor visit) const {
  if (m_branches[block])
    visit(m_code.blocks[block].condition);
  for (const Edge &edge : m_code.blocks[block].edges)
    for (const auto [parameter, argument] :
         llvm::zip(m_code.blocks[edge.target].parameters, edge.arguments))
      if (m_registers[raw(parameter)])
        visit(argument);
}

void Slice::follow(Reg reg) {
  const Definition &definition = m_flow.definitionOf(reg);
  if (definition.block < 0)
    return;
  needBlock(definition.block);
  if (const Instruction *instruction = definition.instruction) {
    forEachSteeringUse(*instruction, [&](Reg operand) { needRegister(operand); });
    if (instruction->opcode == Opcode::Load)
      for (const int storage : m_flow.choicesOf(instruction->operands[0]))
        needStorage(storage);
    return;
  }
  for (const ControlFlow::Entry &entry : m_flow.entriesOf(definition.block)) {
    needRegister(entry.edge->arguments[definition.parameter]);
    needBlock(entry.from);
    // A counted loop leaves by its second edge in any case.
    if (m_code.blocks[entry.from].edges.size() == 2 && m_flow.loopAt(entry.from) == nullptr)
      needBranch(entry.from);
  }
}

void Slice::needRegister(Reg reg) {
  if (m_registers[raw(reg)])
    return;
  m_registers.set(raw(reg));
  m_pending.push_back(reg);
}

void Slice::needBlock(int block) { needBranch(m_flow.controllerOf(block)); }

void Slice::needBranch(int block) {
  for (; block >= 0 && !m_branches[block]; block = m_flow.controllerOf(block)) {
    m_branches.set(block);
    needRegister(m_code.blocks[block].condition);
  }
}

void Slice::needStorage(int storage) {
  if (m_storages[storage])
    return;
  m_storages.set(storage);
  for (const Writer &writer : m_writers[storage]) {
    needBlock(writer.block);
    forEachSteeringUse(*writer.instruction, [&](Reg reg) { needRegister(reg); });
  }
}

void Slice::findWatched() {
  m_watched = m_storages;
  llvm::SetVector<Reg> sources;
  for (int block = 0; block < std::ssize(m_code.blocks); ++block)
    if (const CountedLoop *loop = m_flow.loopAt(block))
      sources.insert_range(std::array{loop->bound, loop->step});
  for (std::size_t next = 0; next < sources.size(); ++next) {
    const Instruction *instruction = m_flow.definitionOf(sources[next]).instruction;
    if (instruction == nullptr)
      continue;
    if (isPure(instruction->opcode))
      m_code.forEachOperand(*instruction, [&](Reg reg) { sources.insert(reg); });
    else if (instruction->opcode == Opcode::Load)
      for (const int storage : m_flow.choicesOf(instruction->operands[0]))
        m_watched.set(storage);
  }
}

void Slice::findTraps() {
  llvm::SetVector<int> escaping;
  for (const auto [index, block] : llvm::enumerate(m_code.blocks))
    if (block.edges.empty() ||
        llvm::any_of(block.instructions, [&](const Instruction &i) { return isObservable(i); }))
      escaping.insert(static_cast<int>(index));
  for (std::size_t next = 0; next < escaping.size(); ++next) {
    m_escapes.set(escaping[next]);
    for (const ControlFlow::Entry &entry : m_flow.entriesOf(escaping[next]))
      escaping.insert(entry.from);
  }
}

std::vector<Reg> Slice::liveAt(int block, std::size_t instruction) const {
  // A value that is read in another block than its own is live wherever a search backwards from
  // there arrives before it meets the definition.
  const auto isAhead = [&](Reg reg) {
    const Definition &definition = m_flow.definitionOf(reg);
    return definition.block == block && definition.instruction != nullptr &&
           definition.instruction >= m_code.blocks[block].instructions.data() + instruction;
  };
  llvm::SetVector<Reg> live;
  std::map<Reg, llvm::SetVector<int>> liveOnEntry;
  for (int index = 0; index < std::ssize(m_code.blocks); ++index) {
    bool isNext = false;
    const auto use = [&](Reg reg) {
      const int home = m_flow.definitionOf(reg).block;
      if (home >= 0 && home != index)
        liveOnEntry[reg].insert(index);
      if (home >= 0 && isNext && !isAhead(reg))
        live.insert(reg);
    };
    for (const auto [position, each] : llvm::enumerate(m_code.blocks[index].instructions)) {
      isNext = index == block && position >= instruction;
      forEachSteeringUse(each, use);
    }
    isNext = index == block;
    forEachSteeringUse(index, use);
  }
  for (auto &[reg, blocks] : liveOnEntry)
    for (std::size_t next = 0; next < blocks.size() && !isAhead(reg); ++next)
      for (const ControlFlow::Entry &entry : m_flow.entriesOf(blocks[next])) {
        if (entry.from == block)
          live.insert(reg);
        if (entry.from != m_flow.definitionOf(reg).block)
          blocks.insert(entry.from);
      }
  return {live.begin(), live.end()};
}

bool Slice::onlyCounts(Reg counter) const {
  const Definition &definition = m_flow.definitionOf(counter);
  llvm::SmallSetVector<Reg, 4> counts;
  counts.insert(counter);
  int expected = 1;
  for (const ControlFlow::Entry &entry : m_flow.entriesOf(definition.block))
    if (entry.from >= definition.block)
      expected += counts.insert(entry.edge->arguments[definition.parameter]) ? 2 : 1;

  // The test reads the counter, each increment does, and each back edge reads an increment.
  int uses = 0;
  const auto count = [&](Reg reg) { uses += counts.contains(reg) ? 1 : 0; };
  for (int index = 0; index < std::ssize(m_code.blocks); ++index) {
    for (const Instruction &instruction : m_code.blocks[index].instructions)
      forEachSteeringUse(instruction, count);
    forEachSteeringUse(index, count);
  }
  return uses == expected;
}

} // namespace sluice::sim::core

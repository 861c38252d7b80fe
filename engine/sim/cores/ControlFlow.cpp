#include "engine/sim/cores/ControlFlow.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetVector.h>

namespace sluice::sim::core {

using namespace code;

ControlFlow::ControlFlow(const CoreCode &code)
    : m_code(code), m_definitions(code.registers.size()), m_entries(code.blocks.size()),
      m_regions(code.blocks.size()), m_controllers(code.blocks.size(), -1) {
  const int count = static_cast<int>(code.blocks.size());
  for (int index = 0; index < count; ++index) {
    const Block &block = code.blocks[index];
    for (const auto [position, parameter] : llvm::enumerate(block.parameters))
      m_definitions[raw(parameter)] = {index, nullptr, static_cast<int>(position)};
    for (const Instruction &instruction : block.instructions)
      code.forEachResult(instruction,
                         [&](Reg reg) { m_definitions[raw(reg)] = {index, &instruction}; });
    for (const Edge &edge : block.edges)
      m_entries[edge.target].push_back({index, &edge});
  }

  std::vector<int> open;
  for (int index = 0; index < count; ++index) {
    while (!open.empty() && m_regions[open.back()]->end <= index)
      open.pop_back();
    if (!open.empty())
      m_controllers[index] = open.back();
    if (code.blocks[index].edges.size() != 2)
      continue;
    m_regions[index] = findLoop(index);
    if (!m_regions[index])
      m_regions[index] = findJoin(index);
    if (m_regions[index])
      open.push_back(index);
  }
}

bool ControlFlow::closesOpenLoop(int block) const {
  return llvm::any_of(m_code.blocks[block].edges, [&](const Edge &edge) {
    return edge.target <= block && loopAt(edge.target) == nullptr;
  });
}

std::vector<int> ControlFlow::choicesOf(Reg reg) const {
  std::vector<int> choices;
  llvm::SmallSetVector<Reg, 8> sources;
  sources.insert(reg);
  for (std::size_t next = 0; next < sources.size(); ++next) {
    const Reg source = sources[next];
    const Definition &definition = definitionOf(source);
    if (const llvm::APInt *constant = m_code.constantOf(source)) {
      choices.push_back(static_cast<int>(constant->getSExtValue()));
    } else if (definition.instruction == nullptr && definition.block >= 0) {
      for (const Entry &entry : m_entries[definition.block])
        sources.insert(entry.edge->arguments[definition.parameter]);
    } else if (definition.instruction != nullptr &&
               definition.instruction->opcode == Opcode::Select) {
      sources.insert(definition.instruction->operands[1]);
      sources.insert(definition.instruction->operands[2]);
    }
  }
  return choices;
}

bool ControlFlow::isSelfContained(int test, int end) const {
  const auto inside = [&](int block) { return test <= block && block < end; };
  for (int index = test + 1; index < end; ++index) {
    const std::vector<Edge> &edges = m_code.blocks[index].edges;
    if (edges.empty() ||
        !llvm::all_of(edges, [&](const Edge &edge) { return inside(edge.target); }) ||
        !llvm::all_of(m_entries[index], [&](const Entry &entry) { return inside(entry.from); }))
      return false;
  }
  return m_code.blocks[test].edges[0].target == test + 1 &&
         !inside(m_code.blocks[test].edges[1].target);
}

std::optional<Region> ControlFlow::findLoop(int test) const {
  const Block &block = m_code.blocks[test];
  if (block.instructions.size() != 1 || m_entries[test].empty())
    return std::nullopt;
  const Instruction &compare = block.instructions[0];
  if (compare.result != block.condition ||
      (compare.opcode != Opcode::LessSigned && compare.opcode != Opcode::LessUnsigned))
    return std::nullopt;
  CountedLoop loop{compare.operands[0], compare.operands[1], Reg::None,
                   compare.opcode == Opcode::LessSigned};
  const Definition &counter = definitionOf(loop.counter);
  if (counter.block != test || m_code.registers[raw(loop.counter)].bits.getBitWidth() > 64)
    return std::nullopt;

  for (const Entry &entry : m_entries[test]) {
    if (entry.from < test)
      continue;
    const Instruction *next = definitionOf(entry.edge->arguments[counter.parameter]).instruction;
    if (next == nullptr || next->opcode != Opcode::Add || next->operands[0] != loop.counter ||
        (loop.step != Reg::None && loop.step != next->operands[1]))
      return std::nullopt;
    loop.step = next->operands[1];
  }
  const int end = m_entries[test].back().from + 1;
  if (loop.step == Reg::None || definitionOf(loop.step).block >= test ||
      definitionOf(loop.bound).block >= test || !isSelfContained(test, end))
    return std::nullopt;
  return Region{end, loop};
}

std::optional<Region> ControlFlow::findJoin(int branch) const {
  int end = branch + 1;
  for (int index = branch; index < end; ++index) {
    const std::vector<Edge> &edges = m_code.blocks[index].edges;
    if (edges.empty())
      return std::nullopt;
    for (const Edge &edge : edges) {
      if (edge.target <= branch)
        return std::nullopt;
      end = std::max(end, edge.target);
    }
  }
  return Region{end, std::nullopt};
}

} // namespace sluice::sim::core

#include "engine/program/CodeBuilder.h"

#include "engine/target/Device.h"

#include <llvm/ADT/STLExtras.h>

namespace sluice::code {

CodeBuilder::CodeBuilder() { addBlock(); }

std::shared_ptr<const CoreCode> CodeBuilder::finish(std::shared_ptr<const CoreCode> coarse) {
  m_code.coarse = std::move(coarse);
  m_code.blocks[m_current].location = m_location;
  m_code.sortBlocks();
  for (const Reg storage : m_loadedFrom)
    if (const llvm::APInt *number = m_code.constantOf(storage))
      m_code.storages[number->getZExtValue()].loaded = true;
  if (!llvm::all_of(m_loadedFrom, [&](Reg storage) { return m_code.constantOf(storage); }))
    for (Storage &storage : m_code.storages)
      storage.loaded = true;
  return std::make_shared<const CoreCode>(std::move(m_code));
}

unsigned CodeBuilder::widthOf(Reg reg) const {
  return m_code.registers[raw(reg)].bits.getBitWidth();
}

Reg CodeBuilder::fresh(unsigned width) {
  m_code.registers.push_back({llvm::APInt(width, 0)});
  m_depths.push_back(m_preheaders.size());
  return static_cast<Reg>(m_code.registers.size() - 1);
}

Reg CodeBuilder::constant(const llvm::APInt &bits) {
  const auto [entry, isNew] = m_constants.try_emplace(bits);
  if (isNew) {
    entry->second = fresh(bits.getBitWidth());
    m_code.registers.back() = {bits, true};
  }
  return entry->second;
}

Reg CodeBuilder::lock(LockId id) {
  const auto [entry, isNew] = m_locks.try_emplace(id);
  if (isNew) {
    entry->second = fresh(indexWidth);
    m_code.registers.back() = {llvm::APInt(indexWidth, m_code.locks.size()), true};
    m_code.locks.push_back(id);
  }
  return entry->second;
}

Reg CodeBuilder::buffer(int position) {
  const auto [entry, isNew] = m_buffers.try_emplace(position);
  if (isNew) {
    entry->second = index(std::ssize(m_code.storages));
    m_code.storages.push_back({position});
  }
  return entry->second;
}

Reg CodeBuilder::allocate(Bytes size, std::vector<std::uint8_t> contents) {
  m_allocated += size;
  if (m_allocated > resourcesOf(TileKind::Core).memory * 64)
    m_code.storages.emplace_back();
  else
    m_code.storages.push_back({std::nullopt, size, std::move(contents)});
  return index(std::ssize(m_code.storages) - 1);
}

std::optional<Reg> CodeBuilder::simplify(const Instruction &instruction) const {
  const auto [a, b, c] = instruction.operands;
  const llvm::APInt *second = b == Reg::None ? nullptr : m_code.constantOf(b);
  switch (instruction.opcode) {
  case Opcode::Add:
  case Opcode::Subtract:
    return second != nullptr && second->isZero() ? std::optional(a) : std::nullopt;
  case Opcode::Multiply:
    return second != nullptr && second->isOne() ? std::optional(a) : std::nullopt;
  case Opcode::ResizeSigned:
  case Opcode::ResizeUnsigned:
    return widthOf(a) == instruction.width ? std::optional(a) : std::nullopt;
  case Opcode::Select:
    if (const llvm::APInt *condition = m_code.constantOf(a))
      return condition->isZero() ? c : b;
    return b == c ? std::optional(b) : std::nullopt;
  default:
    return std::nullopt;
  }
}

Reg CodeBuilder::compute(Instruction instruction) {
  auto &[a, b, c] = instruction.operands;
  const bool commutes = instruction.opcode == Opcode::Add ||
                        instruction.opcode == Opcode::Multiply || instruction.opcode == Opcode::And;
  if (commutes && m_code.constantOf(a) != nullptr)
    std::swap(a, b);
  if (const std::optional<Reg> same = simplify(instruction))
    return *same;

  const llvm::APInt *first = m_code.constantOf(a);
  const llvm::APInt *second = b == Reg::None ? first : m_code.constantOf(b);
  if (first != nullptr && second != nullptr)
    if (const std::optional<llvm::APInt> bits = evaluate(instruction, *first, *second, *second))
      return constant(*bits);

  std::size_t depth = 0;
  for (const Reg operand : instruction.operands)
    if (operand != Reg::None && m_code.constantOf(operand) == nullptr)
      depth = std::max(depth, m_depths[raw(operand)]);
  instruction.result = fresh(instruction.width);
  m_depths.back() = std::min(depth, m_preheaders.size());
  append(instruction, depth < m_preheaders.size() ? m_preheaders[depth] : m_current);
  return instruction.result;
}

Reg CodeBuilder::compute(Opcode opcode, Reg a, Reg b, int detail) {
  const bool compares =
      opcode == Opcode::Equal || opcode == Opcode::LessSigned || opcode == Opcode::LessUnsigned;
  return compute({opcode, Reg::None, {a, b, Reg::None}, compares ? 1 : widthOf(a), detail});
}

Reg CodeBuilder::select(Reg condition, Reg ifTrue, Reg ifFalse) {
  return compute({Opcode::Select, Reg::None, {condition, ifTrue, ifFalse}, widthOf(ifTrue)});
}

Reg CodeBuilder::resize(Reg value, unsigned width, bool isSigned) {
  const Opcode opcode = isSigned ? Opcode::ResizeSigned : Opcode::ResizeUnsigned;
  return compute({opcode, Reg::None, {value, Reg::None, Reg::None}, width});
}

void CodeBuilder::append(Instruction instruction, int block) {
  instruction.location = m_location;
  m_code.blocks[block].instructions.push_back(instruction);
}

Reg CodeBuilder::load(Reg storage, Reg offset, unsigned width) {
  const Reg result = fresh(width);
  append({Opcode::Load, result, {storage, offset, Reg::None}, width});
  m_loadedFrom.push_back(storage);
  return result;
}

void CodeBuilder::store(Reg storage, Reg offset, Reg value) {
  append({Opcode::Store, Reg::None, {storage, offset, value}, widthOf(value)});
}

void CodeBuilder::call(Call call) {
  append({.opcode = Opcode::Call, .detail = static_cast<int>(m_code.calls.size())});
  m_code.calls.push_back(std::move(call));
}

void CodeBuilder::useLock(Opcode opcode, Reg lock, Reg amount) {
  append({opcode, Reg::None, {lock, amount, Reg::None}});
}

void CodeBuilder::put(Opcode opcode, Reg port, Reg value) {
  append({opcode, Reg::None, {port, value, Reg::None}, widthOf(value)});
}

Reg CodeBuilder::get(Opcode opcode, Reg port, unsigned width) {
  const Reg result = fresh(width);
  append({opcode, result, {port, Reg::None, Reg::None}, width});
  return result;
}

void CodeBuilder::stop(std::string obstacle) {
  append({.opcode = Opcode::Stop, .detail = static_cast<int>(m_code.obstacles.size())});
  m_code.obstacles.push_back(std::move(obstacle));
}

int CodeBuilder::addBlock(llvm::ArrayRef<Reg> parameters) {
  m_code.blocks.push_back({{parameters.begin(), parameters.end()}});
  return static_cast<int>(m_code.blocks.size() - 1);
}

void CodeBuilder::jump(Edge edge) {
  m_code.blocks[m_current].edges.push_back(std::move(edge));
  halt();
}

void CodeBuilder::branch(Reg condition, Edge ifTrue, Edge ifFalse) {
  if (const llvm::APInt *constant = m_code.constantOf(condition))
    return jump(std::move(constant->isZero() ? ifFalse : ifTrue));
  m_code.blocks[m_current].condition = condition;
  m_code.blocks[m_current].edges = {std::move(ifTrue), std::move(ifFalse)};
  halt();
}

void CodeBuilder::halt() {
  m_code.blocks[m_current].location = m_location;
  // Whatever is appended before the next moveTo() cannot be reached.
  m_current = addBlock();
}

Regs CodeBuilder::loop(const Range &range, llvm::ArrayRef<Reg> carried, LoopBody body) {
  const SourceLocation location = m_location;
  m_preheaders.push_back(m_current);
  Regs parameters;
  for (const Reg reg : carried)
    parameters.push_back(fresh(widthOf(reg)));
  const Reg counter = fresh(widthOf(range.first));
  const auto with = [](llvm::ArrayRef<Reg> values, Reg last) {
    std::vector<Reg> all = values.vec();
    all.push_back(last);
    return all;
  };
  const int test = addBlock(with(parameters, counter));
  const int inside = addBlock();
  const int after = addBlock();

  jump({test, with(carried, range.first)});
  moveTo(test);
  branch(compute(range.isSigned ? Opcode::LessSigned : Opcode::LessUnsigned, counter, range.bound),
         {inside}, {after});
  moveTo(inside);
  const Regs next = body(counter, parameters);
  setLocation(location);
  jump({test, with(next, add(counter, range.step))});
  moveTo(after);
  m_preheaders.pop_back();
  for (const Reg parameter : parameters)
    m_depths[raw(parameter)] = m_preheaders.size();
  return parameters;
}

void CodeBuilder::loop(const Range &range, llvm::function_ref<void(Reg)> body) {
  loop(range, {}, [&](Reg counter, llvm::ArrayRef<Reg>) {
    body(counter);
    return Regs{};
  });
}

} // namespace sluice::code

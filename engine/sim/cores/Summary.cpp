#include "engine/sim/cores/Summary.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Support/CheckedArithmetic.h>

#include <algorithm>

namespace sluice::sim::core {

using namespace code;

namespace {

constexpr std::size_t answersKept = 16;
/// Generators say "for ever" with 2^31 - 1, 2^32 - 1 or 2^63 - 1 trips.
constexpr std::uint64_t endlessTrips = (std::uint64_t{1} << 31) - 1;
/// Far beyond the watchdog, and far from overflowing a time.
constexpr double mostWork = 1e12;

Interval intervalOf(const llvm::APInt &bits) {
  return bits.getBitWidth() <= 64 ? Interval{bits.getSExtValue(), bits.getSExtValue()} : Interval{};
}

Interval intervalOf(const Value &value) {
  return value.known ? intervalOf(value.bits) : Interval{};
}

Interval hull(Interval a, Interval b) { return {std::min(a.low, b.low), std::max(a.high, b.high)}; }

/// For an operation whose extremes lie at the corners.
template <typename Operation>
Interval atCorners(Interval a, Interval b, Operation operation) {
  std::optional<Interval> result;
  for (const std::int64_t x : {a.low, a.high})
    for (const std::int64_t y : {b.low, b.high}) {
      const std::optional<std::int64_t> value = operation(x, y);
      if (!value)
        return {};
      result = hull(result.value_or(Interval{*value, *value}), {*value, *value});
    }
  return *result;
}

/// For the operations that are simple only if neither operand is negative.
Interval combineNaturals(Opcode opcode, Interval a, Interval b) {
  switch (opcode) {
  case Opcode::DivideSigned:
  case Opcode::DivideUnsigned:
    return b.low > 0 ? Interval{a.low / b.high, llvm::divideCeilSigned(a.high, b.low)} : Interval{};
  case Opcode::ShiftLeft:
    return atCorners(a, b, [](std::int64_t x, std::int64_t y) {
      return y < 63 ? llvm::checkedMul(x, std::int64_t{1} << y) : std::nullopt;
    });
  case Opcode::ShiftRightSigned:
  case Opcode::ShiftRightUnsigned:
    return b.high < 64 ? Interval{a.low >> b.high, a.high >> b.low} : Interval{};
  default:
    return {};
  }
}

/// Ignores the width of the result.
Interval combine(Opcode opcode, Interval a, Interval b) {
  switch (opcode) {
  case Opcode::Add:
    return atCorners(a, b, llvm::checkedAdd<std::int64_t>);
  case Opcode::Subtract:
    return atCorners(a, b, llvm::checkedSub<std::int64_t>);
  case Opcode::Multiply:
    return atCorners(a, b, llvm::checkedMul<std::int64_t>);
  case Opcode::MinimumSigned:
    return {std::min(a.low, b.low), std::min(a.high, b.high)};
  case Opcode::MaximumSigned:
    return {std::max(a.low, b.low), std::max(a.high, b.high)};
  case Opcode::ResizeSigned:
    return a;
  case Opcode::ResizeUnsigned:
    return a.low >= 0 ? a : Interval{};
  case Opcode::And:
    return b.low >= 0 ? Interval{0, b.high} : Interval{};
  case Opcode::RemainderUnsigned:
    return b.low > 0 ? Interval{0, b.high - 1} : Interval{};
  case Opcode::RemainderSigned:
    return a.low >= 0 && b.low > 0 ? Interval{0, std::min(a.high, b.high - 1)} : Interval{};
  default:
    return a.low >= 0 && b.low >= 0 ? combineNaturals(opcode, a, b) : Interval{};
  }
}

std::uint64_t tripsBetween(std::int64_t first, std::int64_t bound, std::int64_t step) {
  if (first >= bound)
    return 0;
  return llvm::divideCeil(static_cast<std::uint64_t>(bound) - static_cast<std::uint64_t>(first),
                          static_cast<std::uint64_t>(step));
}

} // namespace

Cycles costOf(const Call &call, const KernelModel *model, std::int64_t largest) {
  if (model != nullptr && model->cost)
    return *model->cost;
  const bool isSized = call.kind != Call::Kind::SingleOp && largest < farAway;
  return Cycles(std::max<std::int64_t>(1, isSized ? largest / bytesPerWord : 0));
}

std::optional<std::uint64_t> tripsLeft(const CountedLoop &loop, const Values &values) {
  const Value &counter = values[raw(loop.counter)];
  const Value &bound = values[raw(loop.bound)];
  const Value &step = values[raw(loop.step)];
  if (!counter.known || !bound.known || !step.known || !step.bits.isStrictlyPositive())
    return std::nullopt;
  if (loop.isSigned ? counter.bits.sge(bound.bits) : counter.bits.uge(bound.bits))
    return 0;
  return llvm::divideCeil((bound.bits - counter.bits).getZExtValue(), step.bits.getZExtValue());
}

Summariser::Summariser(const ControlFlow &flow, const Slice &slice,
                       const std::vector<const KernelModel *> &models)
    : m_flow(flow), m_code(flow.code()), m_slice(slice), m_models(models),
      m_memos(m_code.blocks.size()), m_frequencies(m_code.blocks.size()) {
  for (const RegisterInfo &info : m_code.registers)
    m_intervals.push_back(info.constant ? core::intervalOf(info.bits) : Interval{});
}

const Summary *Summariser::summarise(int block, const Values &values) {
  RegionMemo &memo = m_memos[block];
  if (!memo.examined)
    examine(block, memo);
  if (!memo.quiet)
    return nullptr;

  const auto intervalNow = [&](Reg reg) { return core::intervalOf(values[raw(reg)]); };
  const auto inputs = llvm::map_range(memo.inputs, intervalNow);
  auto answer = llvm::find_if(memo.answers,
                              [&](const Answer &kept) { return llvm::equal(kept.inputs, inputs); });
  if (answer == memo.answers.end()) {
    if (memo.answers.size() < answersKept)
      memo.answers.emplace_back();
    answer = memo.answers.begin() + static_cast<std::ptrdiff_t>(memo.oldest++ % answersKept);
    answer->inputs.assign(inputs.begin(), inputs.end());
    for (const Reg input : memo.inputs)
      m_intervals[raw(input)] = intervalNow(input);
    answer->summary = walk(block);
  }
  return answer->summary ? &*answer->summary : nullptr;
}

void Summariser::examine(int branch, RegionMemo &memo) const {
  memo.examined = true;
  const std::optional<Region> &region = m_flow.regionOf(branch);
  if (!region)
    return;
  llvm::SetVector<Reg> inputs;
  const auto read = [&](Reg reg) {
    const int home = m_flow.definitionOf(reg).block;
    if (home >= 0 && home <= branch)
      inputs.insert(reg);
  };
  for (int index = branch; index < region->end; ++index) {
    const Block &block = m_code.blocks[index];
    if (index != branch && m_flow.closesOpenLoop(index))
      return;
    if (index != branch || region->loop)
      for (const Instruction &instruction : block.instructions) {
        if (m_slice.isObservable(instruction))
          return;
        m_code.forEachOperand(instruction, read);
      }
    if (block.edges.size() == 2)
      read(block.condition);
    for (const Edge &edge : block.edges)
      llvm::for_each(edge.arguments, read);
  }
  memo.quiet = true;
  memo.inputs.assign(inputs.begin(), inputs.end());
}

std::optional<Summary> Summariser::walk(int branch) {
  const Region &region = *m_flow.regionOf(branch);
  m_summary = {};
  m_work = 0;
  std::fill(m_frequencies.begin() + branch, m_frequencies.begin() + region.end, 0);
  if (!region.loop)
    m_frequencies[region.end] = 0;
  m_frequencies[branch] = 1;

  llvm::SmallVector<int> loops;
  for (int index = branch; index < region.end; ++index) {
    if (m_frequencies[index] > 0 && m_flow.loopAt(index) != nullptr) {
      if (!enterLoop(index, index == branch))
        return std::nullopt;
      loops.push_back(index);
    } else if (m_frequencies[index] > 0) {
      if (index != branch)
        for (const Instruction &instruction : m_code.blocks[index].instructions)
          if (!visit(instruction, m_frequencies[index]))
            return std::nullopt;
      followEdges(index);
    }
    while (!loops.empty() && loops.back() != branch &&
           m_flow.regionOf(loops.back())->end == index + 1)
      leaveLoop(loops.pop_back_val());
  }

  if (!region.loop)
    for (const Reg parameter : m_code.blocks[region.end].parameters)
      m_summary.results.push_back(intervalOf(parameter));
  if (!m_summary.endless)
    m_summary.work = Cycles(static_cast<std::int64_t>(std::min(m_work, mostWork)));
  return std::move(m_summary);
}

bool Summariser::enterLoop(int test, bool outermost) {
  const CountedLoop &loop = *m_flow.loopAt(test);
  const Interval first = intervalOf(loop.counter);
  const Interval bound = intervalOf(loop.bound);
  const Interval step = intervalOf(loop.step);
  if (step.low <= 0)
    return false;

  Interval counter;
  double trips = 1;
  if (loop.isSigned || (first.low >= 0 && bound.low >= 0)) {
    const std::uint64_t least = tripsBetween(first.high, bound.low, step.high);
    const std::uint64_t most = tripsBetween(first.low, bound.high, step.low);
    const unsigned width = m_code.registers[raw(loop.counter)].bits.getBitWidth();
    if (least >= endlessTrips) {
      m_summary.endless = true;
      if (!outermost)
        return false;
    } else if (most > 0 && bound.isSingle() && bound.high - 1 > llvm::maxIntN(width) - step.high) {
      return false; // The counter could wrap round.
    }
    trips = most < endlessTrips ? static_cast<double>(least + most) / 2
                                : static_cast<double>(std::max<std::uint64_t>(least, 1));
    if (most > 0)
      counter = {first.low, bound.high - 1};
    if (most > 0 && first.isSingle() && step.isSingle())
      counter.high = static_cast<std::int64_t>(static_cast<std::uint64_t>(first.low) +
                                               ((most - 1) * static_cast<std::uint64_t>(step.low)));
  }

  const Block &block = m_code.blocks[test];
  for (const Reg parameter : block.parameters)
    m_intervals[raw(parameter)] = parameter == loop.counter ? counter : Interval{};
  m_intervals[raw(block.condition)] = {};
  m_work += m_frequencies[test] * trips;
  if (trips > 0)
    follow(block.edges[0], m_frequencies[test] * trips);
  return true;
}

void Summariser::leaveLoop(int test) {
  m_intervals[raw(m_flow.loopAt(test)->counter)] = {};
  if (const Edge &exit = m_code.blocks[test].edges[1]; exit.target > test)
    follow(exit, m_frequencies[test]);
}

void Summariser::followEdges(int block) {
  const std::vector<Edge> &edges = m_code.blocks[block].edges;
  llvm::ArrayRef<Edge> taken = edges;
  if (edges.size() == 2)
    if (const Interval condition = intervalOf(m_code.blocks[block].condition); condition.isSingle())
      taken = edges[condition.low != 0 ? 0 : 1];
  for (const Edge &edge : taken)
    if (edge.target > block)
      follow(edge, m_frequencies[block] / static_cast<double>(taken.size()));
}

void Summariser::follow(const Edge &edge, double frequency) {
  const bool isFirst = m_frequencies[edge.target] == 0;
  // A block that can be reached keeps a frequency above 0, however unlikely it is.
  m_frequencies[edge.target] += std::clamp(frequency, 1e-9, mostWork);
  for (const auto [parameter, argument] :
       llvm::zip(m_code.blocks[edge.target].parameters, edge.arguments))
    m_intervals[raw(parameter)] =
        isFirst ? intervalOf(argument) : hull(intervalOf(parameter), intervalOf(argument));
}

bool Summariser::visit(const Instruction &instruction, double frequency) {
  m_code.forEachResult(instruction, [&](Reg result) {
    m_intervals[raw(result)] = isPure(instruction.opcode) ? evaluate(instruction) : Interval{};
  });
  if (instruction.opcode != Opcode::Call) {
    m_work += frequency;
    return isPure(instruction.opcode) ||
           addExtent(instruction.operands[0], instruction.operands[1], instruction.bytes(),
                     instruction.opcode == Opcode::Load ? CoreAccess::Kind::Read
                                                        : CoreAccess::Kind::Write);
  }

  const Call &call = m_code.calls[instruction.detail];
  std::int64_t largest = 0;
  for (const Call::Span &span : call.spans) {
    const std::int64_t size = std::clamp<std::int64_t>(intervalOf(span.size).high, 0, farAway);
    largest = std::max(largest, size);
    if (!addExtent(span.storage, span.offset, size, kindOf(span)))
      return false;
  }
  m_work +=
      frequency * static_cast<double>(costOf(call, m_models[instruction.detail], largest).count);
  return true;
}

bool Summariser::addExtent(Reg storage, Reg offset, std::int64_t size, CoreAccess::Kind kind) {
  const Interval start = intervalOf(offset);
  m_summary.extents.push_back({static_cast<int>(intervalOf(storage).low),
                               std::clamp(start.low, -farAway, farAway),
                               std::clamp(start.high, -farAway, farAway) + size, kind});
  return intervalOf(storage).isSingle();
}

Interval Summariser::evaluate(const Instruction &instruction) const {
  std::array<Interval, 3> operands;
  std::array<llvm::APInt, 3> singles;
  bool allSingle = true;
  for (const auto [index, reg] : llvm::enumerate(instruction.operands)) {
    if (reg == Reg::None)
      continue;
    operands[index] = intervalOf(reg);
    allSingle = allSingle && operands[index].isSingle();
    if (allSingle)
      singles[index] = llvm::APInt(m_code.registers[raw(reg)].bits.getBitWidth(),
                                   operands[index].low, /*isSigned=*/true);
  }
  const auto [a, b, c] = operands;
  if (allSingle) {
    const auto result = code::evaluate(instruction, singles[0], singles[1], singles[2]);
    return result ? core::intervalOf(*result) : Interval{};
  }
  if (instruction.opcode == Opcode::Select && a.isSingle())
    return a.low != 0 ? b : c;
  const Interval result =
      instruction.opcode == Opcode::Select ? hull(b, c) : combine(instruction.opcode, a, b);
  const bool fits = instruction.width <= 64 && llvm::isIntN(instruction.width, result.low) &&
                    llvm::isIntN(instruction.width, result.high);
  return fits ? result : Interval{};
}

Interval Summariser::intervalOf(Reg reg) const { return m_intervals[raw(reg)]; }

} // namespace sluice::sim::core

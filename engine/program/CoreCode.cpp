#include "engine/program/CoreCode.h"

#include <llvm/ADT/APSInt.h>
#include <llvm/ADT/STLExtras.h>

namespace sluice::code {

using llvm::APFloat;
using llvm::APInt;

namespace {

constexpr APFloat::roundingMode nearest = APFloat::rmNearestTiesToEven;

APInt truth(bool holds) { return {1, holds ? 1U : 0U}; }

std::optional<APInt> divide(const Instruction &instruction, const APInt &a, const APInt &b) {
  if (b.isZero())
    return std::nullopt;
  const auto rounding = static_cast<APInt::Rounding>(instruction.detail);
  switch (instruction.opcode) {
  case Opcode::DivideSigned:
    if (a.isMinSignedValue() && b.isAllOnes())
      return std::nullopt;
    return llvm::APIntOps::RoundingSDiv(a, b, rounding);
  case Opcode::DivideUnsigned:
    return llvm::APIntOps::RoundingUDiv(a, b, rounding);
  case Opcode::RemainderSigned:
    return a.srem(b);
  default:
    return a.urem(b);
  }
}

std::optional<APInt> shift(Opcode opcode, const APInt &a, const APInt &b) {
  if (b.uge(a.getBitWidth()))
    return std::nullopt;
  if (opcode == Opcode::ShiftLeft)
    return a.shl(b);
  return opcode == Opcode::ShiftRightSigned ? a.ashr(b) : a.lshr(b);
}

std::optional<APInt> evaluateFloat(const Instruction &instruction, const APInt &a, const APInt &b) {
  const llvm::fltSemantics &format = APFloat::EnumToSemantics(instruction.format);
  const bool flag = instruction.detail != 0;
  if (instruction.opcode == Opcode::IntegerToFloat) {
    APFloat result(format);
    result.convertFromAPInt(a, flag, nearest);
    return result.bitcastToAPInt();
  }

  APFloat x(format, a);
  bool inexact = false;
  if (instruction.opcode == Opcode::FloatToFloat) {
    x.convert(APFloat::EnumToSemantics(static_cast<APFloat::Semantics>(instruction.detail)),
              nearest, &inexact);
    return x.bitcastToAPInt();
  }
  if (instruction.opcode == Opcode::FloatToInteger) {
    llvm::APSInt result(instruction.width, !flag);
    if (x.convertToInteger(result, APFloat::rmTowardZero, &inexact) == APFloat::opInvalidOp)
      return std::nullopt;
    return result;
  }

  const APFloat y(format, b);
  switch (instruction.opcode) {
  case Opcode::FloatAdd:
    return (x + y).bitcastToAPInt();
  case Opcode::FloatSubtract:
    return (x - y).bitcastToAPInt();
  case Opcode::FloatMultiply:
    return (x * y).bitcastToAPInt();
  case Opcode::FloatDivide:
    return (x / y).bitcastToAPInt();
  case Opcode::FloatRemainder:
    x.mod(y);
    return x.bitcastToAPInt();
  case Opcode::FloatMinimum:
    return (flag ? minimum(x, y) : minnum(x, y)).bitcastToAPInt();
  case Opcode::FloatMaximum:
    return (flag ? maximum(x, y) : maxnum(x, y)).bitcastToAPInt();
  default:
    return truth(((instruction.detail >> x.compare(y)) & 1) != 0);
  }
}

} // namespace

std::optional<APInt> evaluate(const Instruction &instruction, const APInt &a, const APInt &b,
                              const APInt &c) {
  switch (instruction.opcode) {
  case Opcode::Add:
    return a + b;
  case Opcode::Subtract:
    return a - b;
  case Opcode::Multiply:
    return a * b;
  case Opcode::DivideSigned:
  case Opcode::DivideUnsigned:
  case Opcode::RemainderSigned:
  case Opcode::RemainderUnsigned:
    return divide(instruction, a, b);
  case Opcode::And:
    return a & b;
  case Opcode::Or:
    return a | b;
  case Opcode::Xor:
    return a ^ b;
  case Opcode::ShiftLeft:
  case Opcode::ShiftRightSigned:
  case Opcode::ShiftRightUnsigned:
    return shift(instruction.opcode, a, b);
  case Opcode::MinimumSigned:
    return llvm::APIntOps::smin(a, b);
  case Opcode::MaximumSigned:
    return llvm::APIntOps::smax(a, b);
  case Opcode::Equal:
    return truth(a == b);
  case Opcode::LessSigned:
    return truth(a.slt(b));
  case Opcode::LessUnsigned:
    return truth(a.ult(b));
  case Opcode::ResizeSigned:
    return a.sextOrTrunc(instruction.width);
  case Opcode::ResizeUnsigned:
    return a.zextOrTrunc(instruction.width);
  case Opcode::Select:
    return a.isZero() ? c : b;
  default:
    return evaluateFloat(instruction, a, b);
  }
}

} // namespace sluice::code

namespace sluice {

using code::Opcode;
using code::Reg;

void CoreCode::forEachOperand(const code::Instruction &instruction, RegisterVisitor visit) const {
  for (const Reg operand : instruction.operands)
    if (operand != Reg::None)
      visit(operand);
  if (instruction.opcode != Opcode::Call)
    return;
  llvm::for_each(calls[instruction.detail].scalars, visit);
  for (const code::Call::Span &span : calls[instruction.detail].spans)
    llvm::for_each(std::array{span.storage, span.offset, span.size}, visit);
}

void CoreCode::forEachResult(const code::Instruction &instruction, RegisterVisitor visit) const {
  if (instruction.opcode == Opcode::Call)
    llvm::for_each(calls[instruction.detail].results, visit);
  else if (instruction.result != Reg::None)
    visit(instruction.result);
}

void CoreCode::forEachStorage(const code::Instruction &instruction, RegisterVisitor visit) const {
  if (instruction.opcode == Opcode::Load || instruction.opcode == Opcode::Store)
    visit(instruction.operands[0]);
  if (instruction.opcode == Opcode::Call)
    for (const code::Call::Span &span : calls[instruction.detail].spans)
      visit(span.storage);
}

void CoreCode::sortBlocks() {
  struct Visit {
    int block;
    std::size_t edgesLeft;
  };
  std::vector<int> postorder;
  std::vector<bool> seen(blocks.size());
  std::vector<Visit> path{{0, blocks[0].edges.size()}};
  seen[0] = true;
  while (!path.empty()) {
    Visit &visit = path.back();
    if (visit.edgesLeft == 0) {
      postorder.push_back(visit.block);
      path.pop_back();
    } else if (const int next = blocks[visit.block].edges[--visit.edgesLeft].target; !seen[next]) {
      seen[next] = true;
      path.push_back({next, blocks[next].edges.size()});
    }
  }

  std::vector<int> position(blocks.size());
  std::vector<code::Block> sorted;
  for (const int block : llvm::reverse(postorder)) {
    position[block] = static_cast<int>(sorted.size());
    sorted.push_back(std::move(blocks[block]));
  }
  for (code::Block &block : sorted)
    for (code::Edge &edge : block.edges)
      edge.target = position[edge.target];
  blocks = std::move(sorted);
}

} // namespace sluice

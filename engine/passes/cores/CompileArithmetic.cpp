#include "engine/passes/cores/CoreCompiler.h"

#include <llvm/ADT/StringSwitch.h>
#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/Index/IR/IndexOps.h>
#include <mlir/IR/Matchers.h>

namespace sluice::passes::cores {

using llvm::APFloat;
using llvm::APInt;
using Rounding = APInt::Rounding;

namespace {

/// Twice the widest vector of any core.
constexpr std::int64_t widestValue = 4096;

struct Rule {
  Opcode opcode;
  int detail = 0;
};

constexpr Rule rounded(Opcode opcode, Rounding rounding) {
  return {opcode, static_cast<int>(rounding)};
}

/// The ops of `arith` and `index` that are one instruction, by their name within the dialect.
std::optional<Rule> ruleFor(llvm::StringRef name) {
  using enum Opcode;
  return llvm::StringSwitch<std::optional<Rule>>(name)
      .Cases({"addi", "add"}, Rule{Add})
      .Cases({"subi", "sub"}, Rule{Subtract})
      .Cases({"muli", "mul"}, Rule{Multiply})
      .Cases({"divsi", "divs"}, rounded(DivideSigned, Rounding::TOWARD_ZERO))
      .Cases({"ceildivsi", "ceildivs"}, rounded(DivideSigned, Rounding::UP))
      .Cases({"floordivsi", "floordivs"}, rounded(DivideSigned, Rounding::DOWN))
      .Cases({"divui", "divu"}, rounded(DivideUnsigned, Rounding::DOWN))
      .Cases({"ceildivui", "ceildivu"}, rounded(DivideUnsigned, Rounding::UP))
      .Cases({"remsi", "rems"}, Rule{RemainderSigned})
      .Cases({"remui", "remu"}, Rule{RemainderUnsigned})
      .Cases({"andi", "and"}, Rule{And})
      .Cases({"ori", "or"}, Rule{Or})
      .Cases({"xori", "xor"}, Rule{Xor})
      .Cases({"shli", "shl"}, Rule{ShiftLeft})
      .Cases({"shrsi", "shrs"}, Rule{ShiftRightSigned})
      .Cases({"shrui", "shru"}, Rule{ShiftRightUnsigned})
      .Cases({"minsi", "mins"}, Rule{MinimumSigned})
      .Cases({"maxsi", "maxs"}, Rule{MaximumSigned})
      .Cases({"extsi", "trunci", "index_cast", "casts", "bitcast"}, Rule{ResizeSigned})
      .Cases({"extui", "index_castui", "castu"}, Rule{ResizeUnsigned})
      .Case("addf", Rule{FloatAdd})
      .Case("subf", Rule{FloatSubtract})
      .Case("mulf", Rule{FloatMultiply})
      .Case("divf", Rule{FloatDivide})
      .Case("remf", Rule{FloatRemainder})
      .Case("minimumf", Rule{FloatMinimum, 1})
      .Case("maximumf", Rule{FloatMaximum, 1})
      .Case("minnumf", Rule{FloatMinimum})
      .Case("maxnumf", Rule{FloatMaximum})
      .Case("cmpf", Rule{FloatCompare})
      .Cases({"extf", "truncf"}, Rule{FloatToFloat})
      .Case("fptosi", Rule{FloatToInteger, 1})
      .Case("fptoui", Rule{FloatToInteger})
      .Case("sitofp", Rule{IntegerToFloat, 1})
      .Case("uitofp", Rule{IntegerToFloat})
      .Default(std::nullopt);
}

APFloat::Semantics formatOf(mlir::Type type) {
  return APFloat::SemanticsToEnum(llvm::cast<mlir::FloatType>(type).getFloatSemantics());
}

/// The APFloat::cmpResults for which the predicate holds, as bits.
int outcomesOf(mlir::arith::CmpFPredicate predicate) {
  const APFloat one(1.0);
  const APFloat two(2.0);
  const APFloat nan = APFloat::getNaN(one.getSemantics());
  int outcomes = 0;
  for (const auto &[a, b] : {std::pair(one, two), {one, one}, {two, one}, {one, nan}})
    if (mlir::arith::applyCmpPredicate(predicate, a, b))
      outcomes |= 1 << a.compare(b);
  return outcomes;
}

Reg applyRule(Rule rule, mlir::Operation *op, Bindings &bindings) {
  code::Instruction instruction{.opcode = rule.opcode, .detail = rule.detail};
  llvm::copy(bindings.numbersOf(op->getOperands()), instruction.operands.begin());
  const mlir::Type result = op->getResult(0).getType();
  instruction.width = *widthOf(result);
  if (rule.opcode >= Opcode::FloatAdd)
    instruction.format =
        formatOf(rule.opcode == Opcode::IntegerToFloat ? result : op->getOperand(0).getType());
  if (rule.opcode == Opcode::FloatToFloat)
    instruction.detail = formatOf(result);
  if (auto compare = llvm::dyn_cast<mlir::arith::CmpFOp>(op))
    instruction.detail = outcomesOf(compare.getPredicate());

  // Kernels are handed locks as integers. Their values are the hardware's, not the bytecode's.
  if (op->getNumOperands() == 1 && bindings.locks.contains(instruction.operands[0]))
    return *bindings.locks.insert(bindings.builder().fresh(instruction.width)).first;
  return bindings.builder().compute(instruction);
}

Reg compare(mlir::arith::CmpIPredicate predicate, Reg a, Reg b, code::CodeBuilder &code) {
  using enum mlir::arith::CmpIPredicate;
  const auto isAny = [&](std::initializer_list<mlir::arith::CmpIPredicate> predicates) {
    return llvm::is_contained(predicates, predicate);
  };
  Opcode opcode = isAny({slt, sle, sgt, sge}) ? Opcode::LessSigned : Opcode::LessUnsigned;
  if (isAny({eq, ne}))
    opcode = Opcode::Equal;
  if (isAny({sgt, sle, ugt, ule}))
    std::swap(a, b);
  const Reg result = code.compute(opcode, a, b);
  return isAny({ne, sle, sge, ule, uge}) ? code.negate(result) : result;
}

/// The results of the ops that take several instructions. Empty for any other.
Regs expand(llvm::StringRef name, mlir::Operation *op, Bindings &bindings) {
  code::CodeBuilder &code = bindings.builder();
  const Regs operands = bindings.numbersOf(op->getOperands());
  const Reg a = operands.front();
  const Reg b = operands.back();
  const unsigned width = code.widthOf(a);
  if (auto cmpi = llvm::dyn_cast<mlir::arith::CmpIOp>(op))
    return {compare(cmpi.getPredicate(), a, b, code)};
  // The two dialects number their predicates alike.
  if (auto cmp = llvm::dyn_cast<mlir::index::CmpOp>(op))
    return {compare(static_cast<mlir::arith::CmpIPredicate>(cmp.getPred()), a, b, code)};
  if (name == "minui" || name == "minu")
    return {code.select(code.compute(Opcode::LessUnsigned, a, b), a, b)};
  if (name == "maxui" || name == "maxu")
    return {code.select(code.compute(Opcode::LessUnsigned, a, b), b, a)};
  if (name == "negf")
    return {code.compute(Opcode::Xor, a, code.constant(APInt::getSignMask(width)))};
  if (name == "absf")
    return {code.compute(Opcode::And, a, code.constant(APInt::getSignedMaxValue(width)))};
  if (name == "absi")
    return {code.compute(Opcode::MaximumSigned, a,
                         code.compute(Opcode::Subtract, code.constant(APInt(width, 0)), a))};
  if (name == "addui_extended") {
    const Reg sum = code.add(a, b);
    return {sum, code.compute(Opcode::LessUnsigned, sum, a)};
  }
  if (name == "mulsi_extended" || name == "mului_extended") {
    const bool isSigned = name == "mulsi_extended";
    const Reg product =
        code.multiply(code.resize(a, 2 * width, isSigned), code.resize(b, 2 * width, isSigned));
    const Reg high =
        code.compute(Opcode::ShiftRightUnsigned, product, code.constant(APInt(2 * width, width)));
    return {code.resize(product, width, false), code.resize(high, width, false)};
  }
  return {};
}

bool compileConstant(mlir::Operation *op, Bindings &bindings) {
  const std::optional<unsigned> width = widthOf(op->getResult(0).getType());
  APInt bits;
  if (APFloat number(0.0); mlir::matchPattern(op, mlir::m_ConstantFloat(&number)))
    bits = number.bitcastToAPInt();
  else if (!mlir::matchPattern(op, mlir::m_ConstantInt(&bits)))
    return false;
  if (!width)
    return false;
  // A vector matches if all its elements are the same.
  bindings.bind(op->getResult(0), bindings.builder().constant(APInt::getSplat(*width, bits)));
  return true;
}

Reg compileAffine(mlir::AffineExpr expression, llvm::ArrayRef<Reg> dimensions,
                  llvm::ArrayRef<Reg> symbols, code::CodeBuilder &code) {
  if (const auto constant = llvm::dyn_cast<mlir::AffineConstantExpr>(expression))
    return code.index(constant.getValue());
  if (const auto dimension = llvm::dyn_cast<mlir::AffineDimExpr>(expression))
    return dimensions[dimension.getPosition()];
  if (const auto symbol = llvm::dyn_cast<mlir::AffineSymbolExpr>(expression))
    return symbols[symbol.getPosition()];
  const auto binary = llvm::cast<mlir::AffineBinaryOpExpr>(expression);
  const Reg a = compileAffine(binary.getLHS(), dimensions, symbols, code);
  const Reg b = compileAffine(binary.getRHS(), dimensions, symbols, code);
  const auto divide = [&](Rounding rounding) {
    return code.compute(Opcode::DivideSigned, a, b, static_cast<int>(rounding));
  };
  switch (expression.getKind()) {
  case mlir::AffineExprKind::Add:
    return code.add(a, b);
  case mlir::AffineExprKind::Mul:
    return code.multiply(a, b);
  case mlir::AffineExprKind::FloorDiv:
    return divide(Rounding::DOWN);
  case mlir::AffineExprKind::CeilDiv:
    return divide(Rounding::UP);
  default:
    return code.compute(Opcode::RemainderUnsigned,
                        code.add(code.compute(Opcode::RemainderSigned, a, b), b), b);
  }
}

bool compileAffineOp(llvm::StringRef name, mlir::Operation *op, Bindings &bindings) {
  if (name != "apply" && name != "min" && name != "max")
    return false;
  const Regs results = cores::compileAffine(
      op->getAttrOfType<mlir::AffineMapAttr>("map").getValue(), op->getOperands(), bindings);
  Reg result = results.front();
  for (const Reg other : llvm::drop_begin(results))
    result = bindings.builder().compute(
        name == "min" ? Opcode::MinimumSigned : Opcode::MaximumSigned, result, other);
  bindings.bind(op->getResult(0), result);
  return true;
}

} // namespace

std::optional<unsigned> widthOf(mlir::Type type) {
  if (type.isIndex())
    return code::indexWidth;
  std::int64_t count = 1;
  if (const auto vector = llvm::dyn_cast<mlir::VectorType>(type); vector && !vector.isScalable()) {
    count = vector.getNumElements();
    type = vector.getElementType();
  }
  if (!type.isIntOrFloat() || count < 1 || count > widestValue)
    return std::nullopt;
  const std::int64_t width = count * type.getIntOrFloatBitWidth();
  return width > 0 && width <= widestValue ? std::optional<unsigned>(width) : std::nullopt;
}

Regs compileAffine(mlir::AffineMap map, llvm::ArrayRef<Reg> inputs, code::CodeBuilder &code) {
  return llvm::map_to_vector<4>(map.getResults(), [&](mlir::AffineExpr expression) {
    return compileAffine(expression, inputs, inputs.drop_front(map.getNumDims()), code);
  });
}

Regs compileAffine(mlir::AffineMap map, mlir::ValueRange operands, Bindings &bindings) {
  return compileAffine(map, bindings.numbersOf(operands), bindings.builder());
}

bool compileArithmetic(mlir::Operation *op, Bindings &bindings) {
  if (!op->isRegistered())
    return false;
  if (op->hasTrait<mlir::OpTrait::ConstantLike>())
    return compileConstant(op, bindings);
  if (auto select = llvm::dyn_cast<mlir::arith::SelectOp>(op);
      select && select.getCondition().getType().isInteger()) {
    const Reg condition = bindings.numberOf(select.getCondition());
    Regs parts;
    for (const auto [ifTrue, ifFalse] : llvm::zip(bindings.partsOf(select.getTrueValue()),
                                                  bindings.partsOf(select.getFalseValue())))
      parts.push_back(bindings.builder().select(condition, ifTrue, ifFalse));
    bindings.bind(select.getResult(), parts);
    return true;
  }

  const auto [dialect, name] = op->getName().getStringRef().split('.');
  if (dialect == "affine")
    return compileAffineOp(name, op, bindings);
  const auto isScalar = [](mlir::Type type) { return type.isIntOrIndexOrFloat() && widthOf(type); };
  if ((dialect != "arith" && dialect != "index" && dialect != "math") ||
      op->getNumOperands() == 0 || op->hasAttr("roundingmode") ||
      !llvm::all_of(op->getOperandTypes(), isScalar) ||
      !llvm::all_of(op->getResultTypes(), isScalar))
    return false;
  const std::optional<Rule> rule = ruleFor(name);
  const Regs results = rule ? Regs{applyRule(*rule, op, bindings)} : expand(name, op, bindings);
  if (!results.empty())
    bindings.bindPassed(op->getResults(), results);
  return !results.empty();
}

} // namespace sluice::passes::cores

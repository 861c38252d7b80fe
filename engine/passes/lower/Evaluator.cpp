#include "engine/passes/lower/Evaluator.h"

#include "engine/ir/Locations.h"
#include "engine/ir/aie/ArrayOps.h"
#include "engine/passes/lower/Pattern.h"
#include "engine/passes/lower/ProblemKinds.h"
#include "engine/target/Text.h"

#include <llvm/ADT/TypeSwitch.h>
#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/MemRef/IR/MemRef.h>
#include <mlir/IR/OwningOpRef.h>

namespace sluice::passes {

namespace {

namespace arith = mlir::arith;
namespace memref = mlir::memref;
using llvm::APInt;

bool isDivision(mlir::Operation *op) {
  return llvm::isa<arith::DivSIOp, arith::DivUIOp, arith::RemSIOp, arith::RemUIOp,
                   arith::CeilDivSIOp, arith::CeilDivUIOp, arith::FloorDivSIOp>(op);
}

/// A division's second operand is not 0.
std::optional<APInt> applyBinary(mlir::Operation *op, const APInt &a, const APInt &b) {
  using namespace llvm::APIntOps;
  return llvm::TypeSwitch<mlir::Operation *, std::optional<APInt>>(op)
      .Case([&](arith::AddIOp) { return a + b; })
      .Case([&](arith::SubIOp) { return a - b; })
      .Case([&](arith::MulIOp) { return a * b; })
      .Case([&](arith::DivSIOp) { return a.sdiv(b); })
      .Case([&](arith::DivUIOp) { return a.udiv(b); })
      .Case([&](arith::RemSIOp) { return a.srem(b); })
      .Case([&](arith::RemUIOp) { return a.urem(b); })
      .Case([&](arith::CeilDivSIOp) { return RoundingSDiv(a, b, APInt::Rounding::UP); })
      .Case([&](arith::CeilDivUIOp) { return RoundingUDiv(a, b, APInt::Rounding::UP); })
      .Case([&](arith::FloorDivSIOp) { return RoundingSDiv(a, b, APInt::Rounding::DOWN); })
      .Case([&](arith::AndIOp) { return a & b; })
      .Case([&](arith::OrIOp) { return a | b; })
      .Case([&](arith::XOrIOp) { return a ^ b; })
      .Case([&](arith::ShLIOp) { return a.shl(b); })
      .Case([&](arith::ShRSIOp) { return a.ashr(b); })
      .Case([&](arith::ShRUIOp) { return a.lshr(b); })
      .Case([&](arith::MinSIOp) { return smin(a, b); })
      .Case([&](arith::MinUIOp) { return umin(a, b); })
      .Case([&](arith::MaxSIOp) { return smax(a, b); })
      .Case([&](arith::MaxUIOp) { return umax(a, b); })
      .Case([&](arith::CmpIOp compare) {
        return APInt(1, arith::applyCmpPredicate(compare.getPredicate(), a, b) ? 1 : 0);
      })
      .Default(std::nullopt);
}

std::optional<APInt> applyCast(mlir::Operation *op, const APInt &value) {
  const unsigned width = widthOf(op->getResult(0).getType());
  if (llvm::isa<arith::ExtSIOp, arith::TruncIOp, arith::IndexCastOp>(op))
    return value.sextOrTrunc(width);
  if (llvm::isa<arith::ExtUIOp, arith::IndexCastUIOp>(op))
    return value.zextOrTrunc(width);
  return std::nullopt;
}

bool isRowMajor(mlir::MemRefType type) {
  llvm::SmallVector<std::int64_t> strides;
  std::int64_t offset = 0;
  if (mlir::failed(type.getStridesAndOffset(strides, offset)))
    return false;
  std::int64_t expected = 1;
  for (const auto [size, stride] : llvm::reverse(llvm::zip(type.getShape(), strides))) {
    if (size != 1 && stride != expected)
      return false;
    expected = boundedProduct(expected, size);
  }
  return true;
}

} // namespace

unsigned widthOf(mlir::Type type) { return type.isIndex() ? 64 : type.getIntOrFloatBitWidth(); }

bool isMachineInteger(mlir::Type type) {
  return type.isIntOrIndex() && widthOf(type) > 0 && widthOf(type) <= 64;
}

llvm::SmallVector<std::int64_t, 1> foldNumbers(mlir::Operation *op,
                                               llvm::ArrayRef<std::int64_t> operands) {
  if (!llvm::all_of(op->getOperandTypes(), isMachineInteger))
    return {};
  llvm::SmallVector<mlir::Attribute> constants;
  for (const auto [type, number] : llvm::zip(op->getOperandTypes(), operands))
    constants.push_back(
        mlir::IntegerAttr::get(type, APInt(64, number, true).sextOrTrunc(widthOf(type))));
  // Folding may rewrite an op in place, and a loop runs this one again with other numbers.
  const mlir::OwningOpRef<mlir::Operation *> copy = op->clone();
  llvm::SmallVector<mlir::OpFoldResult> folded;
  if (mlir::failed(copy.get()->fold(constants, folded)))
    return {};
  llvm::SmallVector<std::int64_t, 1> numbers;
  for (mlir::OpFoldResult result : folded) {
    const auto operand = llvm::find(op->getOperands(), llvm::dyn_cast<mlir::Value>(result));
    if (operand != op->operand_end())
      result = constants[operand - op->operand_begin()];
    const auto number =
        llvm::dyn_cast_if_present<mlir::IntegerAttr>(llvm::dyn_cast<mlir::Attribute>(result));
    if (!number || !isMachineInteger(number.getType()))
      return {};
    numbers.push_back(number.getValue().getSExtValue());
  }
  return numbers;
}

std::int64_t numberOrZero(mlir::IntegerAttr attribute) {
  return attribute ? aie::numberOf(attribute) : 0;
}

int narrow(std::int64_t number) {
  constexpr std::int64_t bound = 1 << 30;
  return static_cast<int>(std::clamp(number, -bound, bound));
}

Evaluator::Datum Evaluator::datumOf(mlir::Value value) const {
  if (const auto found = m_data.find(value); found != m_data.end())
    return found->second;
  if (const std::optional<std::int64_t> constant = aie::constantOf(value))
    return *constant;
  if (auto buffer = value.getDefiningOp<aie::BufferOp>(); buffer && buffer.getAddress())
    return Place{.tile = aie::tileIdOf(buffer.getTile()), .address = Bytes(*buffer.getAddress())};
  if (auto external = value.getDefiningOp<aie::ExternalBufferOp>())
    return Place{.address = Bytes(boundedProduct(external.getAddress().value_or(0), 1))};
  if (auto lock = value.getDefiningOp<aie::LockOp>(); lock && lock.getLockID())
    if (const std::optional<TileId> tile = aie::tileIdOf(lock.getTile()))
      return LockId{*tile, narrow(*lock.getLockID())};
  return Unknown{value};
}

bool Evaluator::evaluate(mlir::Operation *op) {
  if (llvm::isa<arith::ConstantOp, memref::GetGlobalOp>(op))
    return true;
  const llvm::StringRef dialect = op->getName().getDialectNamespace();
  const bool isIndexing = (dialect == "affine" || dialect == "index") && op->getNumRegions() == 0 &&
                          llvm::all_of(op->getOperandTypes(), isMachineInteger);
  const bool isView = llvm::isa<mlir::ViewLikeOpInterface>(op);
  if (!isIndexing &&
      (op->getNumResults() != 1 || op->getNumOperands() == 0 || (!isView && dialect != "arith")))
    return false;
  for (const mlir::Value operand : op->getOperands()) {
    if (const Datum datum = datumOf(operand); std::holds_alternative<Unknown>(datum)) {
      for (const mlir::Value result : op->getResults())
        bind(result, datum);
      return true;
    }
  }
  if (isIndexing)
    computeIndices(op);
  else
    bind(op->getResult(0),
         (isView ? computeView(op) : computeInteger(op)).value_or(Unknown{op->getResult(0)}));
  return true;
}

void Evaluator::computeIndices(mlir::Operation *op) {
  const auto results =
      foldNumbers(op, llvm::map_to_vector<4>(op->getOperands(), [&](mlir::Value operand) {
                    return number(operand, op);
                  }));
  for (const auto [position, result] : llvm::enumerate(op->getResults()))
    bind(result, results.empty() ? Datum(Unknown{result}) : results[position]);
}

std::optional<Evaluator::Datum> Evaluator::computeInteger(mlir::Operation *op) {
  if (auto select = llvm::dyn_cast<arith::SelectOp>(op))
    return datumOf(number(select.getCondition(), op) != 0 ? select.getTrueValue()
                                                          : select.getFalseValue());
  if (op->getNumOperands() > 2 || !llvm::all_of(op->getOperandTypes(), isMachineInteger) ||
      !isMachineInteger(op->getResult(0).getType()))
    return std::nullopt;
  const auto operand = [&](unsigned index) {
    const mlir::Value value = op->getOperand(index);
    return APInt(64, number(value, op), true).sextOrTrunc(widthOf(value.getType()));
  };
  if (isDivision(op) && operand(1).isZero()) {
    reject(op, "division by zero");
    return std::nullopt;
  }
  const std::optional<APInt> result = op->getNumOperands() == 1
                                          ? applyCast(op, operand(0))
                                          : applyBinary(op, operand(0), operand(1));
  return result ? std::optional<Datum>(result->getSExtValue()) : std::nullopt;
}

std::optional<Evaluator::Datum> Evaluator::computeView(mlir::Operation *op) {
  const mlir::Value source = llvm::cast<mlir::ViewLikeOpInterface>(op).getViewSource();
  Place viewed = place(source, op);
  llvm::SmallVector<std::int64_t> strides;
  std::int64_t sourceOffset = 0;
  if (const auto type = llvm::dyn_cast<mlir::MemRefType>(source.getType());
      type && mlir::failed(type.getStridesAndOffset(strides, sourceOffset)))
    return std::nullopt;

  std::int64_t elements = 0;
  if (auto subview = llvm::dyn_cast<memref::SubViewOp>(op)) {
    if (!isRowMajor(subview.getType()) || llvm::any_of(strides, mlir::ShapedType::isDynamic))
      reject(op, "a BD addresses its buffer as one piece, but this view has gaps");
    for (const auto [offset, stride] : llvm::zip(subview.getMixedOffsets(), strides))
      elements += boundedProduct(number(offset, op), stride);
  } else if (auto cast = llvm::dyn_cast<memref::ReinterpretCastOp>(op)) {
    // Compilers write offset 0 to make a subview's type plain, not to go back to its base.
    const std::int64_t offset = boundedProduct(number(cast.getMixedOffsets().front(), op), 1);
    if (offset != 0 && mlir::ShapedType::isDynamic(sourceOffset))
      return std::nullopt;
    elements = offset == 0 ? 0 : offset - boundedProduct(sourceOffset, 1);
  } else if (auto view = llvm::dyn_cast<memref::ViewOp>(op)) {
    elements = number(view.getByteShift(), op);
  }
  const std::int64_t bits = boundedProduct(elements, aie::elementBitsOf(source.getType()));
  if (bits % 8 != 0)
    reject(op, "this view does not begin at a whole byte");
  viewed.address = Bytes(boundedProduct(viewed.address.count + bits / 8, 1));
  return viewed;
}

template <typename Kind>
std::optional<Kind> Evaluator::expect(mlir::Value value, mlir::Operation *user, const char *what) {
  const Datum datum = datumOf(value);
  if (const auto *found = std::get_if<Kind>(&datum))
    return *found;
  const auto *unknown = std::get_if<Unknown>(&datum);
  if (unknown == nullptr || !std::is_same_v<Kind, std::int64_t>) {
    reject(user, text("an operand of {0} is not {1}", user->getName().getStringRef(), what));
  } else if (const auto argument = llvm::dyn_cast<mlir::BlockArgument>(unknown->origin)) {
    reject(user,
           text("this depends on scalar argument {0} of the sequence; give it with --arg {0}=VALUE",
                argument.getArgNumber()),
           problem::scalarNeeded);
  } else {
    reject(user,
           text("this depends on the result of {0}, which is not modelled",
                unknown->origin.getDefiningOp()->getName().getStringRef()),
           problem::notModelled);
  }
  return std::nullopt;
}

std::int64_t Evaluator::number(mlir::OpFoldResult number, mlir::Operation *user) {
  if (const auto value = llvm::dyn_cast_if_present<mlir::Value>(number))
    return expect<std::int64_t>(value, user, "a number").value_or(0);
  return aie::constantOf(number).value_or(0);
}

llvm::SmallVector<std::int64_t, 4> Evaluator::numbers(llvm::ArrayRef<std::int64_t> literals,
                                                      mlir::ValueRange dynamic,
                                                      mlir::Operation *user) {
  llvm::SmallVector<std::int64_t, 4> list(literals);
  auto next = dynamic.begin();
  for (std::int64_t &entry : list)
    if (mlir::ShapedType::isDynamic(entry) && next != dynamic.end())
      entry = number(*next++, user);
  return list;
}

Place Evaluator::place(mlir::Value memref, mlir::Operation *user) {
  // A view at an unknown offset is as unknown as that offset.
  const Datum datum = datumOf(memref);
  if (const auto *unknown = std::get_if<Unknown>(&datum);
      unknown != nullptr && unknown->origin.getType().isIntOrIndex())
    number(unknown->origin, user);
  return expect<Place>(memref, user, "a buffer, an argument of the sequence or a view of one")
      .value_or(Place{});
}

LockId Evaluator::lock(mlir::Value lock, mlir::Operation *user) {
  return expect<LockId>(lock, user, "a lock of the device").value_or(LockId{});
}

std::optional<TaskIndex> Evaluator::task(mlir::Value task, mlir::Operation *user) {
  return expect<TaskIndex>(task, user, "a task");
}

void Evaluator::reject(mlir::Operation *op, std::string message, ProblemKind kind) {
  if (!m_problem)
    m_problem = Problem{kind, std::move(message), ir::locationOf(op)};
}

} // namespace sluice::passes

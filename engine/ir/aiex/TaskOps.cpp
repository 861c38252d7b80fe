#include "engine/ir/aiex/TaskOps.h"

#include "engine/ir/aie/Format.h"

namespace sluice::aiex {

// The generated parsers and printers call the directives of aie/Format.h by their bare names.
using namespace aie;

namespace {

using llvm::ArrayRef;
using mlir::failure;
using mlir::OpAsmParser;
using mlir::OpAsmPrinter;
using mlir::OperationState;
using mlir::OpFoldResult;
using mlir::ParseResult;
using mlir::success;

constexpr std::size_t memcpyDimensions = 4;

template <typename Task>
OpFoldResult repeatCountOf(Task task) {
  if (task.getRepeatCountVal())
    return task.getRepeatCountVal();
  return aie::literalAttr(task.getContext(), task.getRepeatCount());
}

/// `[0, 16)`.
ParseResult parsePartition(OpAsmParser &parser, mlir::DenseI32ArrayAttr &partition) {
  markSince(parser, ir::Syntax::AfterAugust2026);
  std::array<std::int32_t, 2> bounds{};
  if (parser.parseLSquare() || parser.parseInteger(bounds[0]) || parser.parseComma() ||
      parser.parseInteger(bounds[1]) || parser.parseRParen())
    return failure();
  partition = parser.getBuilder().getDenseI32ArrayAttr(bounds);
  return success();
}

void printPartition(OpAsmPrinter &printer, mlir::Operation * /*op*/,
                    mlir::DenseI32ArrayAttr partition) {
  printer << '[' << partition[0] << ", " << partition[1] << ')';
}

} // namespace

void AiexDialect::addTaskOps() {
  addOperations<
#define GET_OP_LIST
#include "engine/ir/aiex/TaskOps.Ops.cpp.inc"
      >();
}

void MemcpyOp::build(mlir::OpBuilder &builder, OperationState &state, mlir::Value memref,
                     ArrayRef<std::int64_t> offsets, ArrayRef<std::int64_t> sizes,
                     ArrayRef<std::int64_t> strides, llvm::StringRef channel, BdId id) {
  state.addOperands(memref);
  auto &copy = state.getOrAddProperties<Properties>();
  copy.operandSegmentSizes = {1, 0, 0, 0};
  copy.static_offsets = builder.getDenseI64ArrayAttr(offsets);
  copy.static_sizes = builder.getDenseI64ArrayAttr(sizes);
  copy.static_strides = builder.getDenseI64ArrayAttr(strides);
  copy.metadata = mlir::FlatSymbolRefAttr::get(builder.getContext(), channel);
  copy.id = builder.getI64IntegerAttr(raw(id));
}

ParseResult MemcpyOp::parse(OpAsmParser &parser, OperationState &state) {
  auto &copy = state.getOrAddProperties<Properties>();
  auto &counts = copy.operandSegmentSizes = {1, 0, 0, 0};
  if (parser.parseLParen())
    return failure();
  if (llvm::isDigit(*parser.getCurrentLocation().getPointer())) {
    // Two coordinates, which never had any effect.
    aie::markUntil(parser, ir::Syntax::January2025);
    std::int64_t ignored = 0;
    if (parser.parseInteger(ignored) || parser.parseComma() || parser.parseInteger(ignored) ||
        parser.parseComma())
      return failure();
  }
  aie::markField(parser, ir::Field::Buffer);
  OpAsmParser::UnresolvedOperand memref;
  mlir::Type type;
  if (parser.parseOperand(memref) ||
      aie::parseNumberList(parser, state, ir::Field::Offset, copy.static_offsets, counts[1]) ||
      aie::parseNumberList(parser, state, ir::Field::Size, copy.static_sizes, counts[2]) ||
      aie::parseNumberList(parser, state, ir::Field::Stride, copy.static_strides, counts[3]) ||
      (mlir::succeeded(parser.parseOptionalComma()) &&
       (parser.parseKeyword("packet") || parser.parseEqual() ||
        parser.parseCustomAttributeWithFallback(copy.packet))) ||
      parser.parseRParen() || aie::parseDictionary(parser, state) || parser.parseColonType(type) ||
      parser.resolveOperand(memref, type, state.operands))
    return failure();
  std::rotate(state.operands.begin(), state.operands.end() - 1, state.operands.end());
  return success();
}

void MemcpyOp::print(OpAsmPrinter &printer) {
  printer << (aie::syntaxOf(*this) == ir::Syntax::January2025 ? "(0, 0, " : "(") << getMemref();
  aie::printNumberList(printer, getStaticOffsets(), getDynamicOffsets());
  aie::printNumberList(printer, getStaticSizes(), getDynamicSizes());
  aie::printNumberList(printer, getStaticStrides(), getDynamicStrides());
  if (getPacket()) {
    printer << ", packet = ";
    printer.printStrippedAttrOrType(getPacketAttr());
  }
  printer << ')';
  aie::printDictionary(printer, *this,
                       {"static_offsets", "static_sizes", "static_strides", "packet"});
  printer << " : " << getMemref().getType();
}

mlir::LogicalResult MemcpyOp::verify() {
  if (getStaticOffsets().size() != memcpyDimensions ||
      getStaticSizes().size() != memcpyDimensions || getStaticStrides().size() != memcpyDimensions)
    return emitError("a dma_memcpy_nd needs four offsets, four sizes and four strides");
  return failure(
      mlir::failed(
          aie::verifyList(*this, "offsets", getStaticOffsetsAttr(), getDynamicOffsets())) ||
      mlir::failed(aie::verifyList(*this, "sizes", getStaticSizesAttr(), getDynamicSizes())) ||
      mlir::failed(aie::verifyList(*this, "strides", getStaticStridesAttr(), getDynamicStrides())));
}

llvm::SmallVector<OpFoldResult, 4> MemcpyOp::getMixedOffsets() {
  return aie::mixedList(getStaticOffsetsAttr(), getDynamicOffsets());
}

llvm::SmallVector<OpFoldResult, 4> MemcpyOp::getMixedSizes() {
  return aie::mixedList(getStaticSizesAttr(), getDynamicSizes());
}

llvm::SmallVector<OpFoldResult, 4> MemcpyOp::getMixedStrides() {
  return aie::mixedList(getStaticStridesAttr(), getDynamicStrides());
}

void ConfigureTaskOp::build(mlir::OpBuilder &builder, OperationState &state, mlir::Value tile,
                            Direction direction, int channel) {
  aie::buildAnyOp(state, builder.getIndexType(), tile, {}, 1);
  auto &task = state.getOrAddProperties<Properties>();
  task.operandSegmentSizes = {1, 0, 0};
  task.direction = builder.getI32IntegerAttr(raw(direction));
  task.channel = builder.getI32IntegerAttr(channel);
}

OpFoldResult ConfigureTaskOp::getMixedRepeatCount() { return repeatCountOf(*this); }

OpFoldResult ConfigureTaskForOp::getMixedRepeatCount() { return repeatCountOf(*this); }

OpFoldResult StartTaskOp::getMixedRepeatCount() {
  return aie::operandOr(getOperands(), 1, getRepeatCountAttr());
}

ParseResult ConfigureOp::parse(OpAsmParser &parser, OperationState &state) {
  if (parser.parseAttribute(state.getOrAddProperties<Properties>().symbol))
    return failure();
  mlir::Region &body = *state.addRegion();
  if (parser.getNumResults() != 0)
    state.addTypes(parser.getBuilder().getIndexType());
  else if (parser.parseRegion(body))
    return failure();
  if (body.empty())
    body.emplaceBlock();
  return aie::parseDictionary(parser, state);
}

void ConfigureOp::print(OpAsmPrinter &printer) {
  printer << ' ' << getSymbolAttr() << ' ';
  printer.printRegion(getBodyRegion());
  aie::printDictionary(printer, *this, {"symbol"});
}

ParseResult RunOp::parse(OpAsmParser &parser, OperationState &state) {
  if (*parser.getCurrentLocation().getPointer() == '%' &&
      (aie::parseHandle(parser, state) || parser.parseArrow()))
    return failure();
  llvm::SmallVector<OpAsmParser::UnresolvedOperand> arguments;
  llvm::SmallVector<mlir::Type> types;
  const auto parseType = [&] { return parser.parseType(types.emplace_back()); };
  return failure(
      parser.parseAttribute(state.getOrAddProperties<Properties>().runtime_sequence_symbol) ||
      parser.parseOperandList(arguments, OpAsmParser::Delimiter::Paren) ||
      (mlir::succeeded(parser.parseOptionalColon()) &&
       parser.parseCommaSeparatedList(OpAsmParser::Delimiter::Paren, parseType)) ||
      parser.resolveOperands(arguments, types, parser.getNameLoc(), state.operands) ||
      aie::parseDictionary(parser, state));
}

void RunOp::print(OpAsmPrinter &printer) {
  printer << ' ' << getRuntimeSequenceSymbolAttr() << '(' << getArgs() << ") : ("
          << getArgs().getTypes() << ')';
  aie::printDictionary(printer, *this, {"runtime_sequence_symbol"});
}

} // namespace sluice::aiex

#define GET_OP_CLASSES
#include "engine/ir/aiex/TaskOps.Ops.cpp.inc"

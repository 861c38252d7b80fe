#include "engine/ir/aie/DmaOps.h"

#include "engine/ir/aie/Format.h"
#include "engine/ir/aie/ParseLog.h"

namespace sluice::aie {
namespace {

using ir::Field;
using ir::Syntax;
using llvm::ArrayRef;
using llvm::StringRef;
using mlir::failure;
using mlir::OpAsmParser;
using mlir::OpAsmPrinter;
using mlir::OpBuilder;
using mlir::OperationState;
using mlir::OpFoldResult;
using mlir::ParseResult;
using mlir::success;
using mlir::Value;

/// The groups of a dma_bd's operands.
enum BdOperands : std::uint8_t { Buffer, Offset, Length, Sizes, Strides };

bool takes(OpAsmParser &parser, StringRef keyword) {
  return mlir::succeeded(parser.parseOptionalKeyword(keyword));
}

/// `[<size = 4, stride = 16>, ...]`.
ParseResult parseDimensions(OpAsmParser &parser, DmaBdOp::Properties &bd) {
  llvm::SmallVector<std::int64_t, 4> sizes;
  llvm::SmallVector<std::int64_t, 4> strides;
  const auto parseEntry = [&]() -> ParseResult {
    std::array<std::optional<std::int64_t>, 2> values;
    const auto mark = [&](int key) {
      markField(parser, key == 0 ? Field::Size : Field::Stride, static_cast<int>(sizes.size()));
    };
    if (parseKeyed(parser, {"size", "stride"}, values, mark))
      return failure();
    sizes.push_back(*values[0]);
    strides.push_back(*values[1]);
    return success();
  };
  if (parser.parseCommaSeparatedList(OpAsmParser::Delimiter::Square, parseEntry))
    return failure();
  bd.static_sizes = parser.getBuilder().getDenseI64ArrayAttr(sizes);
  bd.static_strides = parser.getBuilder().getDenseI64ArrayAttr(strides);
  return success();
}

/// `offset, len, DIMS, PADS, pad_value = v`, which may end after any of them.
ParseResult parsePositionalBd(OpAsmParser &parser, DmaBdOp::Properties &bd) {
  markSince(parser, Syntax::January2025);
  markUntil(parser, Syntax::March2026);
  const auto more = [&] { return mlir::succeeded(parser.parseOptionalComma()); };
  markField(parser, Field::Offset);
  if (parseNumber(parser, bd.static_offset))
    return failure();
  if (!more())
    return success();
  markField(parser, Field::Length);
  if (parseNumber(parser, bd.static_len) || (more() && parseDimensions(parser, bd)) ||
      (more() && parser.parseCustomAttributeWithFallback(bd.pad_dimensions)))
    return failure();
  return failure(more() && (parser.parseKeyword("pad_value") || parser.parseEqual() ||
                            parseNumber(parser, bd.pad_value)));
}

/// `offset = o len = l sizes = [..] strides = [..] pad PADS`, each of which may be left out.
ParseResult parseKeywordBd(OpAsmParser &parser, OperationState &state, DmaBdOp::Properties &bd) {
  const char *start = parser.getCurrentLocation().getPointer();
  const auto number = [&](Field field, mlir::IntegerAttr &literal, BdOperands group) {
    if (parser.parseEqual())
      return failure();
    markField(parser, field);
    if (parseNumberOrValue(parser, state, literal))
      return failure();
    bd.operandSegmentSizes[group] = literal ? 0 : 1;
    return success();
  };
  const auto list = [&](Field field, mlir::DenseI64ArrayAttr &literals, BdOperands group) {
    return failure(parser.parseEqual() ||
                   parseNumberList(parser, state, field, literals, bd.operandSegmentSizes[group]));
  };
  if ((takes(parser, "offset") && mlir::failed(number(Field::Offset, bd.static_offset, Offset))) ||
      (takes(parser, "len") && mlir::failed(number(Field::Length, bd.static_len, Length))) ||
      (takes(parser, "sizes") && mlir::failed(list(Field::Size, bd.static_sizes, Sizes))) ||
      (takes(parser, "strides") && mlir::failed(list(Field::Stride, bd.static_strides, Strides))) ||
      (takes(parser, "pad") && parser.parseCustomAttributeWithFallback(bd.pad_dimensions)) ||
      (takes(parser, "pad_value") && (parser.parseEqual() || parseNumber(parser, bd.pad_value))))
    return failure();
  if (parser.getCurrentLocation().getPointer() != start)
    markSince(parser, Syntax::August2026);
  return success();
}

/// `bd_id_val %id : i32`, which may be left out.
ParseResult parseRunTimeId(OpAsmParser &parser, OperationState &state, DmaBdOp::Properties &bd) {
  if (!takes(parser, "bd_id_val"))
    return success();
  markSince(parser, Syntax::AfterAugust2026);
  ++bd.operandSegmentSizes[Strides];
  OpAsmParser::UnresolvedOperand id;
  mlir::IntegerType type;
  return failure(parser.parseOperand(id) || parser.parseColonType(type) ||
                 parser.resolveOperand(id, parser.getBuilder().getI32Type(), state.operands));
}

/// Null for a linear transfer.
DimensionsAttr dimensionsOf(DmaBdOp bd) {
  if (!bd.getStaticSizes() || bd.getStaticSizes()->empty())
    return {};
  llvm::SmallVector<DimensionAttr> dimensions;
  for (const auto [size, stride] : llvm::zip(*bd.getStaticSizes(), *bd.getStaticStrides()))
    dimensions.push_back(DimensionAttr::get(bd.getContext(), size, stride));
  return DimensionsAttr::get(bd.getContext(), dimensions);
}

void printKeywordBd(OpAsmPrinter &printer, DmaBdOp bd) {
  if (bd.getDynamicOffset() || bd.getStaticOffset()) {
    printer << " offset = ";
    printNumberOrValue(printer, bd.getMixedOffset());
  }
  if (bd.getDynamicLen() || bd.getStaticLen()) {
    printer << " len = ";
    printNumberOrValue(printer, bd.getMixedLength());
  }
  if (bd.getStaticSizes() && !bd.getStaticSizes()->empty()) {
    printer << " sizes = ";
    printNumberList(printer, *bd.getStaticSizes(), bd.getDynamicSizes());
    printer << " strides = ";
    printNumberList(printer, *bd.getStaticStrides(), bd.getDynamicStrides());
  }
  if (bd.getPadDimensions()) {
    printer << " pad ";
    printer.printStrippedAttrOrType(bd.getPadDimensionsAttr());
  }
  if (bd.getPadValue() != 0)
    printer << " pad_value = " << bd.getPadValue();
}

void printPositionalBd(OpAsmPrinter &printer, DmaBdOp bd) {
  const DimensionsAttr dimensions = dimensionsOf(bd);
  if (!dimensions && !bd.getStaticLen() && !bd.getStaticOffset())
    return;
  printer << ", " << bd.getStaticOffset().value_or(0);
  if (!dimensions && !bd.getStaticLen())
    return;
  printer << ", " << constantOf(bd.getMixedLength()).value_or(0);
  if (!dimensions)
    return;
  printer << ", ";
  printer.printStrippedAttrOrType(dimensions);
  if (!bd.getPadDimensions())
    return;
  printer << ", ";
  printer.printStrippedAttrOrType(bd.getPadDimensionsAttr());
  if (bd.getPadValue() != 0)
    printer << ", pad_value = " << bd.getPadValue();
}

} // namespace

void AieDialect::addDmaOps() {
  addOperations<
#define GET_OP_LIST
#include "engine/ir/aie/DmaOps.Ops.cpp.inc"
      >();
}

mlir::Operation *createDmaContainer(OpBuilder &builder, mlir::Location location, Value tile) {
  const auto kind = tileKindOf(tile);
  if (kind == TileKind::Shim)
    return ShimDmaOp::create(builder, location, tile);
  if (kind == TileKind::Memtile)
    return MemtileDmaOp::create(builder, location, tile);
  return MemOp::create(builder, location, tile);
}

void DmaStartOp::build(OpBuilder &builder, OperationState &state, Direction direction, int channel,
                       mlir::Block *firstBd, mlir::Block *nextStart, std::int64_t repeatCount) {
  state.addTypes(builder.getI1Type());
  state.addSuccessors({firstBd, nextStart});
  auto &properties = state.getOrAddProperties<Properties>();
  properties.channel_dir = builder.getI32IntegerAttr(raw(direction));
  properties.channel_index = builder.getI32IntegerAttr(channel);
  if (repeatCount != 0)
    properties.repeat_count = literalAttr(builder.getContext(), repeatCount);
}

ParseResult DmaStartOp::parse(OpAsmParser &parser, OperationState &state) {
  auto &properties = state.getOrAddProperties<Properties>();
  mlir::Block *firstBd = nullptr;
  mlir::Block *nextStart = nullptr;
  if (parser.parseLParen() ||
      parseChannel(parser, properties.channel_dir, properties.channel_index) ||
      parser.parseComma() || parser.parseSuccessor(firstBd) || parser.parseComma() ||
      parser.parseSuccessor(nextStart))
    return failure();
  if (mlir::succeeded(parser.parseOptionalComma())) {
    if (parser.parseKeyword("repeat_count") || parser.parseEqual())
      return failure();
    markField(parser, Field::RepeatCount);
    if (parseNumber(parser, properties.repeat_count))
      return failure();
  }
  keepName(parser, state);
  state.addTypes(parser.getBuilder().getI1Type());
  state.addSuccessors({firstBd, nextStart});
  return failure(parser.parseRParen() || parseDictionary(parser, state));
}

void DmaStartOp::print(OpAsmPrinter &printer) {
  printer << '(';
  printChannel(printer, *this, getChannelDirAttr(), getChannelIndexAttr());
  printer << ", " << getFirstBd() << ", " << getNextStart();
  if (getRepeatCount() != 0)
    printer << ", repeat_count = " << spelledRepeatCount(*this, getRepeatCount());
  printer << ')';
  printDictionary(
      printer, *this,
      {"channel_dir", "channel_index", "repeat_count", getPadValue() == 0 ? "pad_value" : ""});
}

void DmaBdOp::build(OpBuilder &builder, OperationState &state, Value buffer, std::int64_t offset,
                    std::int64_t length, ArrayRef<std::int64_t> sizes,
                    ArrayRef<std::int64_t> strides) {
  state.addOperands(buffer);
  auto &bd = state.getOrAddProperties<Properties>();
  bd.operandSegmentSizes = {1, 0, 0, 0, 0};
  bd.static_offset = literalAttr(builder.getContext(), offset);
  bd.static_len = literalAttr(builder.getContext(), length);
  if (!sizes.empty()) {
    bd.static_sizes = builder.getDenseI64ArrayAttr(sizes);
    bd.static_strides = builder.getDenseI64ArrayAttr(strides);
  }
}

ParseResult DmaBdOp::parse(OpAsmParser &parser, OperationState &state) {
  auto &bd = state.getOrAddProperties<Properties>();
  bd.operandSegmentSizes = {1, 0, 0, 0, 0};
  OpAsmParser::UnresolvedOperand buffer;
  mlir::Type type;
  if (parser.parseLParen())
    return failure();
  markField(parser, Field::Buffer);
  if (parser.parseOperand(buffer) || parser.parseColonType(type) ||
      parser.resolveOperand(buffer, type, state.operands) ||
      (mlir::succeeded(parser.parseOptionalComma()) ? parsePositionalBd(parser, bd)
                                                    : parseKeywordBd(parser, state, bd)) ||
      parser.parseRParen() || parseRunTimeId(parser, state, bd) || parseDictionary(parser, state))
    return failure();
  if (state.attributes.get("len"))
    if (ParseLog *log = parser.getContext()->getLoadedDialect<AieDialect>()->parseLog)
      log->lengthInDictionary = true;
  return success();
}

void DmaBdOp::print(OpAsmPrinter &printer) {
  printer << '(' << getBuffer() << " : " << getBuffer().getType();
  mlir::NamedAttrList attributes((*this)->getAttrDictionary());
  const Syntax syntax = syntaxOf(*this);
  if (syntax >= Syntax::August2026 || getNumOperands() > 1) {
    printKeywordBd(printer, *this);
  } else if (syntax != Syntax::Iree || getPadDimensions()) {
    printPositionalBd(printer, *this);
  } else {
    if (getStaticOffset().value_or(0) != 0)
      attributes.set("offset", getStaticOffsetAttr());
    attributes.set("len", literalAttr(getContext(), constantOf(getMixedLength()).value_or(0)));
    if (const DimensionsAttr dimensions = dimensionsOf(*this))
      attributes.set("dimensions", dimensions);
  }
  printer << ')';
  if (const Value id = getBdIdVal())
    printer << " bd_id_val " << id << " : i32";
  printer.printOptionalAttrDict(attributes,
                                {"operandSegmentSizes", "static_offset", "static_len",
                                 "static_sizes", "static_strides", "pad_dimensions", "pad_value",
                                 getBurstLength() == 0 ? "burst_length" : ""});
}

mlir::LogicalResult DmaBdOp::verify() {
  if (mlir::failed(verifyList(*this, "sizes", getStaticSizesAttr(), getDynamicSizes())) ||
      mlir::failed(verifyList(*this, "strides", getStaticStridesAttr(), getDynamicStrides())))
    return failure();
  const std::size_t sizes = getStaticSizes().value_or(ArrayRef<std::int64_t>()).size();
  const std::size_t strides = getStaticStrides().value_or(ArrayRef<std::int64_t>()).size();
  if (sizes != strides)
    return emitError() << "this BD needs as many strides as sizes, but has " << strides << " and "
                       << sizes;
  return success();
}

Value DmaBdOp::getBdIdVal() {
  const mlir::OperandRange values = getLastValues();
  return !values.empty() && values.back().getType().isInteger(32) ? values.back() : Value();
}

OpFoldResult DmaBdOp::getMixedOffset() {
  if (getDynamicOffset())
    return getDynamicOffset();
  return getStaticOffsetAttr() ? getStaticOffsetAttr() : literalAttr(getContext(), 0);
}

OpFoldResult DmaBdOp::getMixedLength() {
  if (getDynamicLen())
    return getDynamicLen();
  if (getStaticLenAttr() || !sizeOf(getBuffer().getType()))
    return getStaticLenAttr();
  return literalAttr(getContext(), getBuffer().getType().getNumElements());
}

llvm::SmallVector<OpFoldResult, 4> DmaBdOp::getMixedSizes() {
  return mixedList(getStaticSizesAttr(), getDynamicSizes());
}

llvm::SmallVector<OpFoldResult, 4> DmaBdOp::getMixedStrides() {
  return mixedList(getStaticStridesAttr(), getDynamicStrides());
}

void DmaBdOp::assignOffset(std::int64_t offset) {
  getDynamicOffsetMutable().clear();
  setStaticOffsetAttr(literalAttr(getContext(), offset));
}

void DmaBdOp::assignLength(std::int64_t length) {
  getDynamicLenMutable().clear();
  setStaticLenAttr(literalAttr(getContext(), length));
}

void DmaBdOp::assignDimensions(ArrayRef<std::int64_t> sizes, ArrayRef<std::int64_t> strides) {
  getDynamicStridesMutable().clear();
  getDynamicSizesMutable().clear();
  const auto listOf = [&](ArrayRef<std::int64_t> numbers) {
    return numbers.empty() ? nullptr : mlir::DenseI64ArrayAttr::get(getContext(), numbers);
  };
  setStaticSizesAttr(listOf(sizes));
  setStaticStridesAttr(listOf(strides));
}

void DmaBdOp::assignDimensions(DimensionsAttr dimensions) {
  llvm::SmallVector<std::int64_t, 4> sizes;
  llvm::SmallVector<std::int64_t, 4> strides;
  for (const DimensionAttr dimension :
       dimensions ? dimensions.getValue() : ArrayRef<DimensionAttr>()) {
    sizes.push_back(dimension.getSize());
    strides.push_back(dimension.getStride());
  }
  assignDimensions(sizes, strides);
}

void UseLockOp::build(OpBuilder &builder, OperationState &state, Value lock, LockAction action,
                      std::int64_t amount) {
  state.addOperands(lock);
  auto &properties = state.getOrAddProperties<Properties>();
  properties.action = builder.getI32IntegerAttr(raw(action));
  properties.value = literalAttr(builder.getContext(), amount);
}

void UseLockOp::build(OpBuilder &builder, OperationState &state, Value lock, LockAction action,
                      Value amount) {
  state.addOperands({lock, amount});
  state.getOrAddProperties<Properties>().action = builder.getI32IntegerAttr(raw(action));
}

ParseResult UseLockOp::parse(OpAsmParser &parser, OperationState &state) {
  auto &properties = state.getOrAddProperties<Properties>();
  if (parser.parseLParen())
    return failure();
  markField(parser, Field::Lock);
  if (parseHandle(parser, state) || parser.parseComma() ||
      parseKeyword(parser, properties.action, Keywords::LockAction))
    return failure();
  bool more = mlir::succeeded(parser.parseOptionalComma());
  const char next = *parser.getCurrentLocation().getPointer();
  if (more && !llvm::isAlpha(next) && next != '"') {
    markField(parser, Field::LockAmount);
    if (parseNumberOrValue(parser, state, properties.value))
      return failure();
    more = mlir::succeeded(parser.parseOptionalComma());
  }
  return failure((more && parseKeyword(parser, properties.blocking, Keywords::Blocking)) ||
                 parser.parseRParen() || parseDictionary(parser, state));
}

void UseLockOp::print(OpAsmPrinter &printer) {
  printer << '(' << getLock() << ", ";
  printKeyword(printer, *this, getActionAttr(), Keywords::LockAction);
  printer << ", ";
  printNumberOrValue(printer, getMixedAmount());
  if (getBlocking()) {
    printer << ", ";
    printKeyword(printer, *this, getBlockingAttr(), Keywords::Blocking);
  }
  printer << ')';
  printDictionary(printer, *this, {"action", "value", "blocking", getAcqEn() ? "acq_en" : ""});
}

OpFoldResult UseLockOp::getMixedAmount() {
  if (getDynamicValue())
    return getDynamicValue();
  return getValueAttr() ? getValueAttr() : literalAttr(getContext(), 1);
}

ParseResult BdChainOp::parse(OpAsmParser &parser, OperationState &state) {
  llvm::SmallVector<OpAsmParser::Argument> arguments;
  return failure(parser.parseSymbolName(state.getOrAddProperties<Properties>().sym_name) ||
                 parseNamedArguments(parser, arguments) ||
                 parser.parseRegion(*state.addRegion(), arguments) ||
                 parseDictionary(parser, state));
}

void BdChainOp::print(OpAsmPrinter &printer) {
  printer << ' ';
  printer.printSymbolName(getSymName());
  printArguments(printer, getBody());
  printer << ' ';
  printer.printRegion(getBody(), false);
  printDictionary(printer, *this, {"sym_name"});
}

void ShimDmaAllocationOp::build(OpBuilder &builder, OperationState &state, StringRef name,
                                Value tile, Direction direction, int channel) {
  state.addOperands(tile);
  auto &properties = state.getOrAddProperties<Properties>();
  properties.sym_name = builder.getStringAttr(name);
  properties.channel_dir = builder.getI32IntegerAttr(raw(direction));
  properties.channel_index = builder.getI64IntegerAttr(channel);
}

ParseResult ShimDmaAllocationOp::parse(OpAsmParser &parser, OperationState &state) {
  auto &properties = state.getOrAddProperties<Properties>();
  if (parser.parseSymbolName(properties.sym_name) || parser.parseLParen())
    return failure();
  const bool hasTile = *parser.getCurrentLocation().getPointer() == '%';
  return failure((hasTile && (parseHandle(parser, state) || parser.parseComma())) ||
                 parseChannel(parser, properties.channel_dir, properties.channel_index) ||
                 (!hasTile && (parser.parseComma() || parseNumber(parser, properties.col))) ||
                 (mlir::succeeded(parser.parseOptionalComma()) &&
                  parser.parseCustomAttributeWithFallback(properties.packet)) ||
                 parser.parseRParen() || parseDictionary(parser, state));
}

void ShimDmaAllocationOp::print(OpAsmPrinter &printer) {
  std::optional<std::int64_t> column = getCol();
  if (getTile() && syntaxOf(*this) <= Syntax::December2025)
    if (const auto tile = tileIdOf(getTile()))
      column = tile->column;
  printer << ' ';
  printer.printSymbolName(getSymName());
  printer << '(';
  if (!column)
    printer << getTile() << ", ";
  printChannel(printer, *this, getChannelDirAttr(), getChannelIndexAttr());
  if (column)
    printer << ", " << *column;
  if (getPacket()) {
    printer << ", ";
    printer.printStrippedAttrOrType(getPacketAttr());
  }
  printer << ')';
  printDictionary(
      printer, *this,
      {"sym_name", "channel_dir", "channel_index", "col", "packet", getPlio() ? "" : "plio"});
}

} // namespace sluice::aie

#define GET_OP_CLASSES
#include "engine/ir/aie/DmaOps.Ops.cpp.inc"

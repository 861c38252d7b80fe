#include "engine/ir/aiex/CommandOps.h"

#include "engine/ir/aie/Format.h"

namespace sluice::aiex {

// The generated parsers and printers call the directives of aie/Format.h by their bare names.
using namespace aie;

namespace {

using aie::Keywords;
using mlir::failure;
using mlir::IntegerAttr;
using mlir::LogicalResult;
using mlir::OpAsmParser;
using mlir::OpAsmPrinter;
using mlir::OpBuilder;
using mlir::OperationState;
using mlir::ParseResult;
using mlir::success;

ParseResult parseFunction(OpAsmParser &parser, IntegerAttr &function) {
  return parseKeyword(parser, function, Keywords::ScratchpadFunction);
}

void printFunction(OpAsmPrinter &printer, mlir::Operation *op, IntegerAttr function) {
  printKeyword(printer, op, function, Keywords::ScratchpadFunction);
}

/// The op holds its numbers either all as operands or all as these attributes.
LogicalResult verifyNumbers(mlir::Operation *op, llvm::ArrayRef<llvm::StringRef> names) {
  if (op->getNumOperands() == names.size())
    return success();
  if (op->getNumOperands() != 0)
    return op->emitOpError() << "takes " << names.size() << " operands";
  for (const llvm::StringRef name : names)
    if (!op->getInherentAttr(name).value_or(nullptr))
      return op->emitOpError() << "needs the attribute '" << name << "'";
  return success();
}

/// `: i32, i32`, with a type for each operand.
ParseResult parseOperandTypes(OpAsmParser &parser, OperationState &state) {
  if (state.operands.empty())
    return success();
  llvm::SmallVector<mlir::Type> types;
  return parser.parseColonTypeList(types);
}

void printOperandTypes(OpAsmPrinter &printer, mlir::Operation *op) {
  if (op->getNumOperands() != 0)
    printer << " : " << op->getOperandTypes();
}

ParseResult parseValue(OpAsmParser &parser, mlir::SmallVectorImpl<mlir::Value> &operands) {
  OpAsmParser::UnresolvedOperand value;
  return failure(parser.parseOperand(value) ||
                 parser.resolveOperand(value, parser.getBuilder().getI32Type(), operands));
}

template <typename Op>
auto &buildWrite(OpBuilder &builder, OperationState &state, std::uint32_t address,
                 std::uint32_t value) {
  auto &properties = state.getOrAddProperties<typename Op::Properties>();
  properties.address = builder.getUI32IntegerAttr(address);
  properties.value = builder.getUI32IntegerAttr(value);
  return properties;
}

template <typename Op>
auto &buildOnChannel(OpBuilder &builder, OperationState &state, ChannelId channel) {
  auto &properties = state.getOrAddProperties<typename Op::Properties>();
  properties.column = builder.getI32IntegerAttr(channel.tile.column);
  properties.row = builder.getI32IntegerAttr(channel.tile.row);
  properties.direction = builder.getI32IntegerAttr(raw(channel.direction));
  properties.channel = builder.getI32IntegerAttr(channel.index);
  return properties;
}

} // namespace

void AiexDialect::addCommandOps() {
  addOperations<
#define GET_OP_LIST
#include "engine/ir/aiex/CommandOps.Ops.cpp.inc"
      >();
}

void Write32Op::build(OpBuilder &builder, OperationState &state, std::uint32_t address,
                      std::uint32_t value) {
  buildWrite<Write32Op>(builder, state, address, value);
}

LogicalResult Write32Op::verify() { return verifyNumbers(*this, {"address", "value"}); }

void MaskWrite32Op::build(OpBuilder &builder, OperationState &state, std::uint32_t address,
                          std::uint32_t value, std::uint32_t mask) {
  buildWrite<MaskWrite32Op>(builder, state, address, value).mask = builder.getUI32IntegerAttr(mask);
}

LogicalResult MaskWrite32Op::verify() { return verifyNumbers(*this, {"address", "value", "mask"}); }

void MaskPollOp::build(OpBuilder &builder, OperationState &state, std::uint32_t address,
                       std::uint32_t value, std::uint32_t mask) {
  buildWrite<MaskPollOp>(builder, state, address, value).mask = builder.getUI32IntegerAttr(mask);
}

LogicalResult MaskPollOp::verify() { return verifyNumbers(*this, {"address", "value", "mask"}); }

void BlockWriteOp::build(OpBuilder &builder, OperationState &state, std::uint32_t address,
                         mlir::Value data) {
  state.addOperands(data);
  state.getOrAddProperties<Properties>().address = builder.getUI32IntegerAttr(address);
}

void SyncOp::build(OpBuilder &builder, OperationState &state, ChannelId channel) {
  auto &properties = buildOnChannel<SyncOp>(builder, state, channel);
  properties.column_num = properties.row_num = builder.getI32IntegerAttr(1);
}

LogicalResult SyncOp::verify() {
  return verifyNumbers(*this, {"column", "row", "direction", "channel", "column_num", "row_num"});
}

void PushQueueOp::build(OpBuilder &builder, OperationState &state, ChannelId channel, BdId bd,
                        int repeatCount, bool issueToken) {
  auto &properties = buildOnChannel<PushQueueOp>(builder, state, channel);
  properties.bd_id = builder.getI32IntegerAttr(raw(bd));
  properties.repeat_count = builder.getI32IntegerAttr(repeatCount);
  properties.issue_token = builder.getBoolAttr(issueToken);
}

ParseResult PushQueueOp::parse(OpAsmParser &parser, OperationState &state) {
  auto &push = state.getOrAddProperties<Properties>();
  if (parser.parseLParen() || aie::parseNumber(parser, push.column) || parser.parseComma() ||
      aie::parseNumber(parser, push.row) || parser.parseComma())
    return failure();
  aie::markField(parser, ir::Field::Direction);
  if (parseKeyword(parser, push.direction, Keywords::Direction) || parser.parseColon())
    return failure();
  aie::markField(parser, ir::Field::Channel);
  if (aie::parseNumber(parser, push.channel) || parser.parseRParen())
    return failure();
  if (mlir::succeeded(parser.parseOptionalKeyword("bd_id"))) {
    aie::markField(parser, ir::Field::BdId);
    if (parseValue(parser, state.operands) || parser.parseKeyword("repeat"))
      return failure();
    aie::markField(parser, ir::Field::RepeatCount);
    if (parseValue(parser, state.operands))
      return failure();
    // Generic form has the repeat count first.
    std::swap(state.operands[0], state.operands[1]);
  }
  return failure(aie::parseDictionary(parser, state) || parseOperandTypes(parser, state));
}

void PushQueueOp::print(OpAsmPrinter &printer) {
  printer << '(' << getColumn() << ", " << getRow() << ", " << toString(getDirection()) << " : "
          << getChannel() << ')';
  mlir::NamedAttrList attributes((*this)->getAttrDictionary());
  if (getNumbers().empty())
    attributes.set("repeat_count", aie::literalAttr(getContext(), aie::spelledRepeatCount(
                                                                      *this, *getRepeatCount())));
  else
    printer << " bd_id " << getNumbers()[1] << " repeat " << getNumbers()[0];
  printer.printOptionalAttrDict(attributes, {"column", "row", "direction", "channel"});
  printOperandTypes(printer, *this);
}

LogicalResult PushQueueOp::verify() { return verifyNumbers(*this, {"repeat_count", "bd_id"}); }

ChannelId PushQueueOp::getChannelId() {
  return {{static_cast<int>(getColumn()), static_cast<int>(getRow())},
          getDirection(),
          static_cast<int>(getChannel())};
}

void AddressPatchOp::build(OpBuilder &builder, OperationState &state, std::uint32_t address,
                           ArgumentIndex argument, std::int64_t offset) {
  auto &properties = state.getOrAddProperties<Properties>();
  properties.addr = builder.getUI32IntegerAttr(address);
  properties.arg_idx = builder.getI32IntegerAttr(raw(argument));
  properties.arg_plus = builder.getI32IntegerAttr(static_cast<std::int32_t>(offset));
}

ParseResult AddressPatchOp::parse(OpAsmParser &parser, OperationState &state) {
  mlir::Type type;
  if (mlir::succeeded(parser.parseOptionalLParen()) &&
      (parseValue(parser, state.operands) || parser.parseColonType(type) || parser.parseRParen() ||
       (mlir::succeeded(parser.parseOptionalKeyword("addr")) &&
        (parseValue(parser, state.operands) || parser.parseColonType(type)))))
    return failure();
  // Generic form has the register first.
  std::ranges::reverse(state.operands);
  return aie::parseDictionary(parser, state);
}

void AddressPatchOp::print(OpAsmPrinter &printer) {
  if (!getNumbers().empty())
    printer << '(' << getNumbers().back() << " : i32)";
  if (getNumbers().size() == 2)
    printer << " addr " << getNumbers().front() << " : i32";
  aie::printDictionary(printer, *this, {});
}

LogicalResult AddressPatchOp::verify() {
  return getNumbers().size() == 2 ? success() : verifyNumbers(*this, {"arg_plus"});
}

mlir::OpFoldResult AddressPatchOp::getMixedAddr() {
  if (getNumbers().size() == 2)
    return getNumbers().front();
  return getAddrAttr();
}

mlir::OpFoldResult AddressPatchOp::getMixedArgPlus() {
  if (getNumbers().empty())
    return getArgPlusAttr();
  return getNumbers().back();
}

ParseResult RtpWriteOp::parse(OpAsmParser &parser, OperationState &state) {
  auto &write = state.getOrAddProperties<Properties>();
  return failure(parser.parseLParen() || parser.parseAttribute(write.buffer) ||
                 parser.parseComma() || aie::parseNumber(parser, write.index) ||
                 parser.parseComma() || aie::parseNumberOrValue(parser, state, write.value) ||
                 parser.parseRParen() || aie::parseDictionary(parser, state) ||
                 parseOperandTypes(parser, state));
}

void RtpWriteOp::print(OpAsmPrinter &printer) {
  printer << '(' << getBufferAttr() << ", " << getIndex() << ", ";
  aie::printNumberOrValue(printer, getMixedValue());
  printer << ')';
  aie::printDictionary(printer, *this, {"buffer", "index", "value"});
  printOperandTypes(printer, *this);
}

LogicalResult RtpWriteOp::verify() { return verifyNumbers(*this, {"value"}); }

ParseResult WriteBdOp::parse(OpAsmParser &parser, OperationState &state) {
  return aie::parseDictionary(parser, state);
}

void WriteBdOp::print(OpAsmPrinter &printer) {
  // The compilers require every field but the burst length, even where it is 0.
  mlir::NamedAttrList attributes((*this)->getAttrDictionary());
  for (const llvm::StringRef name : getAttributeNames())
    if (name != "burst_length" && !attributes.get(name))
      attributes.set(name, aie::literalAttr(getContext(), 0));
  printer.printOptionalAttrDict(attributes);
}

} // namespace sluice::aiex

#define GET_OP_CLASSES
#include "engine/ir/aiex/CommandOps.Ops.cpp.inc"

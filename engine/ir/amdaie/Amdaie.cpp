#include "engine/ir/amdaie/Amdaie.h"

#include "engine/ir/aie/Format.h"
#include "engine/ir/amdaie/Dialects.h"
#include "engine/ir/amdaie/Hal.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/TypeSwitch.h>
#include <mlir/IR/DialectImplementation.h>

namespace sluice::amdaie {
namespace {

using llvm::StringRef;
using mlir::failure;
using mlir::LogicalResult;
using mlir::OpAsmParser;
using mlir::OpAsmPrinter;
using mlir::Operation;
using mlir::ParseResult;
using mlir::ShapedType;
using mlir::success;

constexpr std::array<StringRef, 2> directions{"S2MM", "MM2S"};
constexpr std::array<StringRef, 2> fifoPorts{"Produce", "Consume"};
constexpr std::array<StringRef, 3> lockActions{"Acquire", "AcquireGreaterOrEqual", "Release"};
constexpr std::array<StringRef, 4> accesses{"None", "Read", "Write", "Any"};
constexpr std::array<StringRef, 3> opcodes{"write", "read", "write_read"};
constexpr std::array<StringRef, 12> portTypes{"CORE",
                                              "DMA",
                                              "CTRL",
                                              "FIFO",
                                              "SOUTH",
                                              "WEST",
                                              "NORTH",
                                              "EAST",
                                              "TRACE",
                                              "UCTRLR",
                                              "SS_PORT_TYPE_MAX",
                                              "NOC"};

/// A keyword that is stored as its position in `words`.
ParseResult parseWord(OpAsmParser &parser, mlir::IntegerAttr &value,
                      llvm::ArrayRef<StringRef> words) {
  const llvm::SMLoc start = parser.getCurrentLocation();
  std::string word;
  (void)parser.parseOptionalKeywordOrString(&word);
  const auto *found = llvm::find(words, word);
  if (found == words.end())
    return parser.emitError(start) << "expected one of " << llvm::join(words, ", ");
  value = parser.getBuilder().getI32IntegerAttr(static_cast<int>(found - words.begin()));
  return success();
}

void printWord(OpAsmPrinter &printer, Operation * /*op*/, mlir::IntegerAttr value,
               llvm::ArrayRef<StringRef> words) {
  printer << words[value.getInt()];
}

ParseResult parseResultName(OpAsmParser &parser, mlir::StringAttr &name) {
  const StringRef written = parser.getNumResults() == 1 ? parser.getResultName(0).first : "";
  if (!written.empty() && !llvm::isDigit(written.front()))
    name = parser.getBuilder().getStringAttr(written);
  return success();
}

void printResultName(OpAsmPrinter & /*printer*/, Operation * /*op*/, mlir::StringAttr /*name*/) {}

using Operands = llvm::SmallVectorImpl<OpAsmParser::UnresolvedOperand>;
using Literals = mlir::DenseI64ArrayAttr;

ParseResult parseList(OpAsmParser &parser, Literals &literals, Operands &values, ir::Field field,
                      int firstField) {
  llvm::SmallVector<std::int64_t> numbers;
  const auto parseNumber = [&]() -> ParseResult {
    aie::markField(parser, field, firstField + static_cast<int>(numbers.size()));
    OpAsmParser::UnresolvedOperand value;
    const mlir::OptionalParseResult isValue = parser.parseOptionalOperand(value);
    numbers.push_back(ShapedType::kDynamic);
    if (!isValue.has_value())
      return parser.parseInteger(numbers.back());
    values.push_back(value);
    return *isValue;
  };
  if (parser.parseCommaSeparatedList(OpAsmParser::Delimiter::Square, parseNumber))
    return failure();
  literals = parser.getBuilder().getDenseI64ArrayAttr(numbers);
  return success();
}

ParseResult parsePattern(OpAsmParser &parser, Literals &offsets, Operands &offsetValues,
                         Literals &sizes, Operands &sizeValues, Literals &strides,
                         Operands &strideValues, int firstField) {
  return failure(parseList(parser, offsets, offsetValues, ir::Field::Offset, firstField) ||
                 parseList(parser, sizes, sizeValues, ir::Field::Size, firstField) ||
                 parseList(parser, strides, strideValues, ir::Field::Stride, firstField));
}

void printPattern(OpAsmPrinter &printer, Operation * /*op*/, Literals offsets,
                  mlir::ValueRange offsetValues, Literals sizes, mlir::ValueRange sizeValues,
                  Literals strides, mlir::ValueRange strideValues, int /*firstField*/) {
  aie::printNumberList(printer, offsets, offsetValues);
  printer << ' ';
  aie::printNumberList(printer, sizes, sizeValues);
  printer << ' ';
  aie::printNumberList(printer, strides, strideValues);
}

LogicalResult verifyPattern(Operation *op, const WrittenPattern &pattern) {
  const auto isNegative = [](std::int64_t number) {
    return ShapedType::isStatic(number) && number < 0;
  };
  for (const auto [literals, values] : llvm::zip(pattern.literals, pattern.values)) {
    if (literals.size() != pattern.literals.front().size())
      return op->emitOpError("needs as many sizes and strides as offsets");
    if (llvm::any_of(literals, isNegative) || llvm::any_of(values, [](mlir::Value value) {
          return aie::constantOf(value).value_or(0) < 0;
        }))
      return op->emitOpError("has a negative offset, size or stride");
    if (mlir::failed(
            aie::verifyList(op, "pattern", Literals::get(op->getContext(), literals), values)))
      return failure();
  }
  return success();
}

template <typename Op>
LogicalResult verifyPatterns(Op op) {
  return success(mlir::succeeded(verifyPattern(op, op.getTargetPattern())) &&
                 mlir::succeeded(verifyPattern(op, op.getSourcePattern())));
}

/// `S2MM, 1, repeat_count = 2`, which follows the tile of a start from before July 2025.
ParseResult parseOldChannel(OpAsmParser &parser, DmaStartOp::Properties &start) {
  return failure(parseWord(parser, start.channel_dir, directions) || parser.parseComma() ||
                 aie::parseNumber(parser, start.channel_index) ||
                 (mlir::succeeded(parser.parseOptionalComma()) &&
                  (parser.parseKeyword("repeat_count") || parser.parseEqual() ||
                   aie::parseNumber(parser, start.repeat_count))));
}

ParseResult parseAsync(OpAsmParser &parser, mlir::Type &token) {
  if (mlir::succeeded(parser.parseOptionalKeyword("async")))
    token = TokenType::get(parser.getContext());
  return success();
}

void printAsync(OpAsmPrinter &printer, Operation * /*op*/, mlir::Type token) {
  printer << (token ? " async" : "");
}

ParseResult parseEndTokens(OpAsmParser &parser, llvm::SmallVectorImpl<mlir::Type> &tokens) {
  if (mlir::succeeded(parser.parseOptionalKeyword("async_target")))
    tokens.push_back(TargetTokenType::get(parser.getContext()));
  if (mlir::succeeded(parser.parseOptionalKeyword("async_source")))
    tokens.push_back(SourceTokenType::get(parser.getContext()));
  return success();
}

void printEndTokens(OpAsmPrinter &printer, Operation * /*op*/, mlir::TypeRange tokens) {
  for (const mlir::Type token : tokens)
    printer << (llvm::isa<TargetTokenType>(token) ? " async_target" : " async_source");
}

/// IREE prints this word before a copy's dictionary, but reads only one without it.
ParseResult parseAttributesWord(OpAsmParser &parser,
                                OpAsmParser::UnresolvedOperand /*connection*/) {
  (void)parser.parseOptionalKeyword("attributes");
  return success();
}

void printAttributesWord(OpAsmPrinter & /*printer*/, Operation * /*op*/,
                         mlir::Value /*connection*/) {}

ParseResult parseEndTypes(OpAsmParser &parser, mlir::Type &target, mlir::Type &source) {
  const auto parseEnd = [&](StringRef key, mlir::Type &type) -> ParseResult {
    return failure(mlir::succeeded(parser.parseOptionalKeyword(key)) &&
                   (parser.parseEqual() || parser.parseType(type)));
  };
  return failure(mlir::succeeded(parser.parseOptionalColon()) &&
                 (parseEnd("target_type", target) || parseEnd("source_type", source)));
}

void printEndTypes(OpAsmPrinter &printer, Operation * /*op*/, mlir::Type target,
                   mlir::Type source) {
  if (target || source)
    printer << " :";
  if (target)
    printer << " target_type = " << target;
  if (source)
    printer << " source_type = " << source;
}

} // namespace

std::optional<Bundle> bundleOf(PortType type) {
  constexpr std::array bundles{Bundle::Core,  Bundle::Dma,   Bundle::Control,
                               Bundle::Fifo,  Bundle::South, Bundle::West,
                               Bundle::North, Bundle::East,  Bundle::Trace};
  return raw(type) < bundles.size() ? std::optional(bundles[raw(type)]) : std::nullopt;
}

ParseResult DmaStartOp::parse(OpAsmParser &parser, mlir::OperationState &state) {
  const auto parseOperand = [&] { return aie::parseHandle(parser, state); };
  const auto parseRest = [&] {
    return *parser.getCurrentLocation().getPointer() == '{'
               ? parser.parseCommaSeparatedList(OpAsmParser::Delimiter::Braces, parseOperand)
               : parseOldChannel(parser, state.getOrAddProperties<Properties>());
  };
  state.addTypes(parser.getBuilder().getI1Type());
  return failure(parser.parseLParen() || parseOperand() ||
                 (mlir::succeeded(parser.parseOptionalComma()) && parseRest()) ||
                 parser.parseRParen() || parser.parseRegion(*state.addRegion()) ||
                 aie::parseDictionary(parser, state));
}

void DmaStartOp::print(OpAsmPrinter &printer) {
  printer << '(' << getChannel();
  if (!getConnections().empty())
    printer << ", {" << getConnections() << '}';
  printer << ") ";
  printer.printRegion(getChain());
  aie::printDictionary(printer, *this, {getRepeatCount() == 1 ? "repeat_count" : ""});
}

LogicalResult WorkgroupOp::verifyRegions() {
  if (!llvm::isa<ControlCodeOp>(getBody()->back()))
    return emitOpError("must end with amdaie.controlcode");
  return success();
}

LogicalResult FlowOp::verify() {
  if (getSources().size() > 1 && getTargets().size() > 1)
    return emitOpError("cannot have both several sources and several targets");
  if (!getIsPacketFlow() && (getPacketId() || getKeepPktHeader()))
    return emitOpError("has packet_id or keep_pkt_header, but is no packet flow");
  return success();
}

LogicalResult CircularCopyOp::verify() { return verifyPatterns(*this); }
LogicalResult NpuCopyOp::verify() { return verifyPatterns(*this); }
LogicalResult EarlyOnceCopyOp::verify() { return verifyPatterns(*this); }
LogicalResult EarlyCircularCopyOp::verify() { return verifyPatterns(*this); }
LogicalResult HalfCopyOp::verify() { return verifyPattern(*this, getPattern()); }

LogicalResult PushOp::verify() {
  if (getRepeatCount() < 1)
    return emitOpError("counts runs, so its repeat_count is at least 1");
  return success();
}

LogicalResult ControlPacketOp::verify() {
  std::int64_t words = getLength();
  if (const auto array = llvm::dyn_cast_if_present<mlir::DenseArrayAttr>(getDataAttr()))
    words = array.size();
  else if (const auto elements = llvm::dyn_cast_if_present<mlir::ElementsAttr>(getDataAttr()))
    words = elements.getNumElements();
  if (words != getLength())
    return emitOpError() << "has a length of " << getLength() << ", but " << words
                         << " words of data";
  return success();
}

} // namespace sluice::amdaie

#include "engine/ir/amdaie/Amdaie.Dialect.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "engine/ir/amdaie/Amdaie.Attrs.cpp.inc"

#define GET_TYPEDEF_CLASSES
#include "engine/ir/amdaie/Amdaie.Types.cpp.inc"

#define GET_OP_CLASSES
#include "engine/ir/amdaie/Amdaie.Ops.cpp.inc"

namespace sluice::amdaie {

void AmdaieDialect::initialize() {
  addAttributes<DimensionsAttr>();
  addTypes<FifoType, TokenType, SourceTokenType, TargetTokenType>();
  addOperations<
#define GET_OP_LIST
#include "engine/ir/amdaie/Amdaie.Ops.cpp.inc"
      >();
  allowUnknownOperations();
}

/// Attributes that steer only IREE's own passes are kept as text.
mlir::Attribute AmdaieDialect::parseAttribute(mlir::DialectAsmParser &parser,
                                              mlir::Type type) const {
  StringRef mnemonic;
  mlir::Attribute attribute;
  if (generatedAttributeParser(parser, &mnemonic, type, attribute).has_value())
    return attribute;
  return mlir::OpaqueAttr::get(mlir::StringAttr::get(getContext(), getNamespace()),
                               parser.getFullSymbolSpec(), mlir::NoneType::get(getContext()));
}

void AmdaieDialect::printAttribute(mlir::Attribute attribute,
                                   mlir::DialectAsmPrinter &printer) const {
  (void)generatedAttributePrinter(attribute, printer);
}

void registerDialects(mlir::DialectRegistry &registry) {
  registry.insert<AmdaieDialect, hal::HalDialect>();
}

} // namespace sluice::amdaie

#include "engine/ir/aie/Format.h"

#include "engine/ir/Locations.h"
#include "engine/ir/aie/ParseLog.h"

#include <llvm/ADT/StringExtras.h>

namespace sluice::aie {
namespace {

using llvm::StringRef;
using mlir::failure;
using mlir::IntegerAttr;
using mlir::OpAsmParser;
using mlir::ParseResult;
using mlir::success;

/// A name is empty where the enum has a gap, or a member that NPUs lack.
llvm::SmallVector<StringRef, 12> namesOf(Keywords set) {
  switch (set) {
  case Keywords::Direction:
    return {"S2MM", "MM2S"};
  case Keywords::Bundle:
    return {"Core", "DMA", "FIFO", "South", "West",       "North",
            "East", "",    "",     "Trace", "TileControl"};
  case Keywords::LockAction:
    return {"Acquire", "Release", "AcquireGreaterEqual"};
  case Keywords::Blocking:
    return {"NonBlocking", "Blocking"};
  case Keywords::FifoPort:
    return {"Produce", "Consume"};
  case Keywords::TileKind:
    return {"CoreTile", "MemTile", "ShimNOCTile", "ShimPLTile"};
  case Keywords::TraceMode:
    return {"Event-Time", "Event-PC", "Execution"};
  case Keywords::TraceUnit:
    return {"core", "mem", "shimtile", "memtile"};
  case Keywords::ComboLogic:
    return {"AND", "AND_NOT", "OR", "OR_NOT"};
  case Keywords::Edge:
    return {"", "RISING", "FALLING", "BOTH"};
  case Keywords::ScratchpadFunction:
    return {"mul", "incr", "decr"};
  }
  return {};
}

constexpr StringRef controlBundle = "TileControl";

/// The current name of a bundle that IREE writes in capitals, or that has been renamed.
StringRef currentBundleName(mlir::AsmParser &parser, StringRef word) {
  if (word == "Ctrl") {
    markUntil(parser, ir::Syntax::January2025);
    return controlBundle;
  }
  for (const StringRef name : namesOf(Keywords::Bundle)) {
    if (word == name)
      return name;
    if (word == (name == controlBundle ? "CTRL" : name.upper())) {
      markUntil(parser, ir::Syntax::Iree);
      return name;
    }
  }
  return word;
}

ParseLog *logOf(mlir::AsmParser &parser) {
  return parser.getContext()->getLoadedDialect<AieDialect>()->parseLog;
}

mlir::Location withName(StringRef name, mlir::Location location) {
  return name.empty() || llvm::isDigit(name.front()) ? location : ir::named(name, location);
}

} // namespace

ir::Syntax syntaxOf(mlir::Operation *op) {
  return op->getContext()->getLoadedDialect<AieDialect>()->syntax;
}

void setSyntax(mlir::MLIRContext &context, ir::Syntax syntax) {
  context.getLoadedDialect<AieDialect>()->syntax = syntax;
}

void markField(OpAsmParser &parser, ir::Field field, int index) {
  if (ParseLog *log = logOf(parser); log && log->recordsFields)
    log->fields.push_back(
        {parser.getNameLoc().getPointer(), field, index, parser.getCurrentLocation().getPointer()});
}

void markSince(mlir::AsmParser &parser, ir::Syntax syntax) {
  if (ParseLog *log = logOf(parser))
    log->since(syntax);
}

void markUntil(mlir::AsmParser &parser, ir::Syntax syntax) {
  if (ParseLog *log = logOf(parser))
    log->until(syntax);
}

void keepName(OpAsmParser &parser, mlir::OperationState &state) {
  if (parser.getNumResults() == 1)
    state.location = withName(parser.getResultName(0).first, state.location);
}

ParseResult parseNamedArguments(OpAsmParser &parser,
                                llvm::SmallVectorImpl<OpAsmParser::Argument> &arguments) {
  if (parser.parseArgumentList(arguments, OpAsmParser::Delimiter::Paren, true, true))
    return failure();
  for (OpAsmParser::Argument &argument : arguments)
    argument.sourceLoc = withName(argument.ssaName.name.drop_front(),
                                  parser.getEncodedSourceLoc(argument.ssaName.location));
  return success();
}

void printArguments(mlir::OpAsmPrinter &printer, mlir::Region &region) {
  printer << '(';
  llvm::interleaveComma(region.getArguments(), printer, [&](mlir::BlockArgument argument) {
    printer.printRegionArgument(argument);
  });
  printer << ')';
}

ParseResult parseDictionary(OpAsmParser &parser, mlir::OperationState &state) {
  const llvm::SMLoc start = parser.getCurrentLocation();
  if (parser.parseOptionalAttrDict(state.attributes))
    return failure();
  if (state.attributes.empty())
    return success();
  return state.name.verifyInherentAttrs(state.attributes, [&] { return parser.emitError(start); });
}

void printDictionary(mlir::OpAsmPrinter &printer, mlir::Operation *op,
                     llvm::ArrayRef<StringRef> elided) {
  llvm::SmallVector<StringRef, 16> all(elided);
  all.push_back("operandSegmentSizes");
  printer.printOptionalAttrDict(op->getAttrs(), all);
}

ParseResult parseHandle(OpAsmParser &parser, mlir::OperationState &state) {
  OpAsmParser::UnresolvedOperand handle;
  return failure(parser.parseOperand(handle) ||
                 parser.resolveOperand(handle, parser.getBuilder().getIndexType(), state.operands));
}

ParseResult parseNumber(mlir::AsmParser &parser, IntegerAttr &number) {
  std::int64_t value = 0;
  if (parser.parseInteger(value))
    return failure();
  number = literalAttr(parser.getContext(), value);
  return success();
}

ParseResult parseNumberOrValue(OpAsmParser &parser, mlir::OperationState &state,
                               IntegerAttr &literal) {
  OpAsmParser::UnresolvedOperand value;
  const mlir::OptionalParseResult found = parser.parseOptionalOperand(value);
  if (!found.has_value())
    return parseNumber(parser, literal);
  return failure(*found ||
                 parser.resolveOperand(value, parser.getBuilder().getI32Type(), state.operands));
}

void printNumberOrValue(mlir::OpAsmPrinter &printer, mlir::OpFoldResult number) {
  if (const auto value = llvm::dyn_cast<mlir::Value>(number))
    printer << value;
  else
    printer << *constantOf(number);
}

ParseResult parseNumberList(OpAsmParser &parser, mlir::OperationState &state, ir::Field field,
                            mlir::DenseI64ArrayAttr &literals, std::int32_t &valueCount) {
  const ParseLog *log = logOf(parser);
  llvm::SmallVector<std::int64_t, 4> numbers;
  const auto parseEntry = [&]() -> ParseResult {
    if (log && log->recordsFields)
      markField(parser, field, static_cast<int>(numbers.size()));
    OpAsmParser::UnresolvedOperand value;
    const mlir::OptionalParseResult found = parser.parseOptionalOperand(value);
    if (!found.has_value())
      return parser.parseInteger(numbers.emplace_back());
    numbers.push_back(mlir::ShapedType::kDynamic);
    ++valueCount;
    return failure(*found ||
                   parser.resolveOperand(value, parser.getBuilder().getI64Type(), state.operands));
  };
  if (parser.parseCommaSeparatedList(OpAsmParser::Delimiter::Square, parseEntry))
    return failure();
  literals = parser.getBuilder().getDenseI64ArrayAttr(numbers);
  return success();
}

void printNumberList(mlir::OpAsmPrinter &printer, llvm::ArrayRef<std::int64_t> literals,
                     mlir::ValueRange values) {
  auto value = values.begin();
  printer << '[';
  llvm::interleaveComma(literals, printer, [&](std::int64_t literal) {
    if (mlir::ShapedType::isDynamic(literal))
      printer << *value++;
    else
      printer << literal;
  });
  printer << ']';
}

llvm::SmallVector<mlir::OpFoldResult, 4> mixedList(mlir::DenseI64ArrayAttr literals,
                                                   mlir::ValueRange values) {
  llvm::SmallVector<mlir::OpFoldResult, 4> list;
  if (!literals)
    return list;
  mlir::Builder builder(literals.getContext());
  auto value = values.begin();
  for (const std::int64_t literal : literals.asArrayRef()) {
    if (mlir::ShapedType::isDynamic(literal))
      list.push_back(*value++);
    else
      list.push_back(builder.getI64IntegerAttr(literal));
  }
  return list;
}

mlir::LogicalResult verifyList(mlir::Operation *op, StringRef what,
                               mlir::DenseI64ArrayAttr literals, mlir::ValueRange values) {
  const std::size_t open =
      literals ? llvm::count(literals.asArrayRef(), mlir::ShapedType::kDynamic) : 0;
  if (open == values.size())
    return success();
  return op->emitError() << "the " << what << " leave " << open << " places open for "
                         << values.size() << " SSA values";
}

ParseResult parseKeyed(mlir::AsmParser &parser, llvm::ArrayRef<StringRef> keys,
                       llvm::MutableArrayRef<std::optional<std::int64_t>> values,
                       llvm::function_ref<void(int)> onValue) {
  const llvm::SMLoc start = parser.getCurrentLocation();
  const auto parseEntry = [&]() -> ParseResult {
    const llvm::SMLoc place = parser.getCurrentLocation();
    StringRef key;
    if (parser.parseKeyword(&key) || parser.parseEqual())
      return failure();
    const auto position = static_cast<std::size_t>(llvm::find(keys, key) - keys.begin());
    if (position == keys.size())
      return parser.emitError(place) << "expected " << llvm::join(keys, " or ");
    if (onValue)
      onValue(static_cast<int>(position));
    return parser.parseInteger(values[position].emplace());
  };
  if (parser.parseCommaSeparatedList(OpAsmParser::Delimiter::LessGreater, parseEntry))
    return failure();
  for (const auto [key, value] : llvm::zip(keys, values))
    if (!value)
      return parser.emitError(start) << "needs a value for " << key;
  return success();
}

ParseResult parseKeyword(mlir::AsmParser &parser, IntegerAttr &value, Keywords set) {
  const llvm::SMLoc start = parser.getCurrentLocation();
  auto names = namesOf(set);
  std::string word;
  if (mlir::succeeded(parser.parseOptionalKeywordOrString(&word)) && !word.empty()) {
    const StringRef name = set == Keywords::Bundle ? currentBundleName(parser, word) : word;
    if (const auto *found = llvm::find(names, name); found != names.end()) {
      value = parser.getBuilder().getI32IntegerAttr(static_cast<int>(found - names.begin()));
      return success();
    }
  }
  llvm::erase(names, "");
  return parser.emitError(start) << "expected " << llvm::join(llvm::drop_end(names), ", ") << " or "
                                 << names.back();
}

void printKeyword(mlir::OpAsmPrinter &printer, mlir::Operation *op, IntegerAttr value,
                  Keywords set) {
  const auto names = namesOf(set);
  const auto position = static_cast<std::size_t>(numberOf(value));
  const StringRef name = position < names.size() ? names[position] : "";
  if (set == Keywords::Bundle && syntaxOf(op) == ir::Syntax::Iree)
    printer << (name == controlBundle ? "CTRL" : name.upper());
  else
    printer.printKeywordOrString(name);
}

ParseResult parsePort(OpAsmParser &parser, IntegerAttr &bundle, IntegerAttr &lane, int end) {
  if (parseKeyword(parser, bundle, Keywords::Bundle) || parser.parseColon())
    return failure();
  markField(parser, ir::Field::Channel, end);
  return parseNumber(parser, lane);
}

void printPort(mlir::OpAsmPrinter &printer, mlir::Operation *op, IntegerAttr bundle,
               IntegerAttr lane, int /*end*/) {
  printKeyword(printer, op, bundle, Keywords::Bundle);
  printer << " : " << numberOf(lane);
}

ParseResult parseChannel(OpAsmParser &parser, IntegerAttr &direction, IntegerAttr &index) {
  markField(parser, ir::Field::Direction);
  if (parseKeyword(parser, direction, Keywords::Direction) || parser.parseComma())
    return failure();
  markField(parser, ir::Field::Channel);
  return parseNumber(parser, index);
}

void printChannel(mlir::OpAsmPrinter &printer, mlir::Operation *op, IntegerAttr direction,
                  IntegerAttr index) {
  printKeyword(printer, op, direction, Keywords::Direction);
  printer << ", " << numberOf(index);
}

std::int64_t spelledRepeatCount(mlir::Operation *op, std::int64_t count) {
  return syntaxOf(op) == ir::Syntax::Iree ? count + 1 : count;
}

} // namespace sluice::aie

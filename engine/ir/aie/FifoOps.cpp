#include "engine/ir/aie/FifoOps.h"

#include "engine/ir/aie/Format.h"

namespace sluice::aie {
namespace {

using mlir::ArrayAttr;
using mlir::failure;
using mlir::OpAsmParser;
using mlir::OpAsmPrinter;
using mlir::ParseResult;
using mlir::success;

/// `[0, 32] []`. Until mid-2024 links had no offsets.
ParseResult parseLinkOffsets(OpAsmParser &parser, ArrayAttr &source, ArrayAttr &destination) {
  if (*parser.getCurrentLocation().getPointer() == ')') {
    markUntil(parser, ir::Syntax::January2025);
    source = destination = parser.getBuilder().getArrayAttr({});
    return success();
  }
  return failure(parser.parseAttribute(source) || parser.parseAttribute(destination));
}

void printLinkOffsets(OpAsmPrinter &printer, mlir::Operation * /*op*/, ArrayAttr source,
                      ArrayAttr destination) {
  printer << source << ' ' << destination;
}

/// `%tile keyword DIMS`, where the dimensions may be left out. IREE's fork has the old keyword.
ParseResult parseEnd(OpAsmParser &parser, mlir::OperationState &state, llvm::StringRef keyword,
                     llvm::StringRef oldKeyword, DimensionsAttr &dimensions) {
  dimensions = DimensionsAttr::get(parser.getContext(), {});
  if (parseHandle(parser, state))
    return failure();
  if (mlir::succeeded(parser.parseOptionalKeyword(oldKeyword)))
    markUntil(parser, ir::Syntax::January2025);
  else if (mlir::failed(parser.parseOptionalKeyword(keyword)))
    return success();
  return parser.parseCustomAttributeWithFallback(dimensions);
}

ParseResult parseDepth(OpAsmParser &parser, mlir::Attribute &depth) {
  llvm::SmallVector<mlir::Attribute> depths;
  const auto parseEntry = [&] {
    markField(parser, ir::Field::Depth, static_cast<int>(depths.size()));
    return parser.parseAttribute(depths.emplace_back());
  };
  const bool isList = *parser.getCurrentLocation().getPointer() == '[';
  if (isList ? parser.parseCommaSeparatedList(OpAsmParser::Delimiter::Square, parseEntry)
             : parseEntry())
    return failure();
  depth = isList ? parser.getBuilder().getArrayAttr(depths) : depths.front();
  return success();
}

ParseResult parseFifoType(OpAsmParser &parser, mlir::TypeAttr &attribute) {
  FifoType type;
  if (parser.parseType(type))
    return failure();
  attribute = mlir::TypeAttr::get(type);
  return success();
}

} // namespace

void AieDialect::addFifoOps() {
  addOperations<
#define GET_OP_LIST
#include "engine/ir/aie/FifoOps.Ops.cpp.inc"
      >();
}

ParseResult FifoOp::parse(OpAsmParser &parser, mlir::OperationState &state) {
  auto &fifo = state.getOrAddProperties<Properties>();
  llvm::SmallVector<DimensionsAttr> consumers;
  const auto parseConsumer = [&] {
    return parseEnd(parser, state, "dimensionsFromStream", "fromStream", consumers.emplace_back());
  };
  if (parser.parseSymbolName(fifo.sym_name) || parser.parseLParen() ||
      parseEnd(parser, state, "dimensionsToStream", "toStream", fifo.dimensionsToStream) ||
      parser.parseComma() ||
      parser.parseCommaSeparatedList(OpAsmParser::Delimiter::Braces, parseConsumer) ||
      parser.parseComma() || parseDepth(parser, fifo.elemNumber) || parser.parseRParen() ||
      parseDictionary(parser, state) || parser.parseColon() ||
      parseFifoType(parser, fifo.elemType) ||
      (mlir::succeeded(parser.parseOptionalArrow()) &&
       parseFifoType(parser, fifo.consumerElemType)))
    return failure();
  fifo.dimensionsFromStreamPerConsumer = DimensionListsAttr::get(parser.getContext(), consumers);
  return failure(mlir::succeeded(parser.parseOptionalEqual()) &&
                 parser.parseAttribute(fifo.initValues));
}

void FifoOp::print(OpAsmPrinter &printer) {
  const auto printEnd = [&](int end) {
    printer << getTile(end);
    if (const DimensionsAttr dimensions = getDimensions(end)) {
      printer << (end == 0 ? " dimensionsToStream " : " dimensionsFromStream ");
      printer.printStrippedAttrOrType(dimensions);
    }
  };
  printer << ' ';
  printer.printSymbolName(getSymName());
  printer << '(';
  printEnd(0);
  printer << ", {";
  llvm::interleaveComma(llvm::seq(1, getEndCount()), printer, printEnd);
  printer << "}, " << getElemNumber() << ')';
  printDictionary(printer, *this,
                  {"sym_name", "elemNumber", "elemType", "consumerElemType", "dimensionsToStream",
                   "dimensionsFromStreamPerConsumer", "initValues", getVia_DMA() ? "" : "via_DMA",
                   getPlio() ? "" : "plio",
                   getDisableSynchronization() ? "" : "disable_synchronization"});
  printer << " : " << getElemTypeAttr();
  if (getConsumerElemTypeAttr())
    printer << " -> " << getConsumerElemTypeAttr();
  if (getInitValuesAttr())
    printer << " = " << getInitValuesAttr();
}

mlir::LogicalResult FifoOp::verify() {
  const std::size_t consumers = getConsumerTiles().size();
  if (consumers == 0)
    return emitError("a fifo needs a consumer");
  const auto depths = llvm::dyn_cast<ArrayAttr>(getElemNumber());
  if (depths ? depths.size() != consumers + 1 || !llvm::all_of(depths, isNumber)
             : !isNumber(getElemNumber()))
    return emitError("a fifo needs one depth, or one for its producer and one for each consumer");
  const auto dimensions = getDimensionsFromStreamPerConsumer();
  if ((dimensions && !dimensions->empty() && dimensions->size() != consumers) ||
      (getConsDmaChannels() && getConsDmaChannels()->size() != consumers) ||
      (getConsPorts() && (getConsPorts()->size() != consumers ||
                          !llvm::all_of(*getConsPorts(), llvm::IsaPred<EndPortAttr>))))
    return emitError(
        "a fifo's lists of channels, ports and dimensions need an entry for each consumer");
  return success();
}

std::int64_t FifoOp::getDepth(int end) {
  const auto depths = llvm::dyn_cast<ArrayAttr>(getElemNumber());
  return *constantOf(depths ? depths[end] : getElemNumber());
}

mlir::MemRefType FifoOp::getObjectType(int end) {
  const mlir::TypeAttr type =
      end > 0 && getConsumerElemTypeAttr() ? getConsumerElemTypeAttr() : getElemTypeAttr();
  return llvm::cast<FifoType>(type.getValue()).getElementType();
}

DimensionsAttr FifoOp::getDimensions(int end) {
  DimensionsAttr dimensions;
  if (end == 0)
    dimensions = getDimensionsToStreamAttr();
  else if (const auto lists = getDimensionsFromStreamPerConsumer(); lists && !lists->empty())
    dimensions = (*lists)[end - 1];
  return dimensions && !dimensions.empty() ? dimensions : nullptr;
}

std::optional<Port> FifoOp::getPinnedPort(int end) {
  constexpr std::int64_t bothEnds = 2;
  if (getAieStream() == bothEnds || getAieStream() == std::min(end, 1))
    return Port{Bundle::Core, static_cast<int>(getAieStreamPort().value_or(0))};

  EndPortAttr port = end == 0 ? getProdPortAttr() : nullptr;
  std::int64_t channel = end == 0 ? getProdDmaChannel().value_or(-1) : -1;
  if (end > 0 && getConsPorts())
    port = llvm::cast<EndPortAttr>((*getConsPorts())[end - 1]);
  if (end > 0 && getConsDmaChannels())
    channel = (*getConsDmaChannels())[end - 1];
  if (port && port.getBundle() == Bundle::Core)
    return Port{Bundle::Core, static_cast<int>(std::max<std::int64_t>(port.getLane(), 0))};
  if (port)
    channel = port.getLane();
  if (channel == -1)
    return std::nullopt;
  return Port{Bundle::Dma, static_cast<int>(channel)};
}

} // namespace sluice::aie

#define GET_OP_CLASSES
#include "engine/ir/aie/FifoOps.Ops.cpp.inc"

#include "engine/ir/aie/ArrayOps.h"

#include "engine/ir/Locations.h"
#include "engine/ir/aie/Format.h"
#include "engine/ir/aie/ParseLog.h"
#include "engine/ir/rules/Rules.h"
#include "engine/program/ProblemKinds.h"

namespace sluice::aie {
namespace {

using llvm::StringRef;
using mlir::failure;
using mlir::OpAsmParser;
using mlir::OpAsmPrinter;
using mlir::OpBuilder;
using mlir::OperationState;
using mlir::ParseResult;
using mlir::success;

struct DeviceName {
  StringRef name;
  /// Empty for a device that Sluice does not model.
  std::optional<Device> device;
  ir::Syntax until = ir::Syntax::AfterAugust2026;
};

constexpr Device npu1(int columns) { return {Chip::Npu1, columns}; }
constexpr Device npu2(int columns) { return {Chip::Npu2, columns}; }

/// By the number in generic form, as far as npu2_7col.
constexpr std::array<DeviceName, 21> deviceNames{{{""},
                                                  {"xcvc1902"},
                                                  {"xcve2302"},
                                                  {"xcve2802"},
                                                  {"npu1", npu1(4)},
                                                  {"npu1_1col", npu1(1)},
                                                  {"npu1_2col", npu1(2)},
                                                  {"npu1_3col", npu1(3)},
                                                  {"npu2", npu2(8)},
                                                  {"npu2_1col", npu2(1)},
                                                  {"npu2_2col", npu2(2)},
                                                  {"npu2_3col", npu2(3)},
                                                  {"npu2_4col", npu2(4)},
                                                  {"npu2_5col", npu2(5)},
                                                  {"npu2_6col", npu2(6)},
                                                  {"npu2_7col", npu2(7)},
                                                  {"npu1_4col", npu1(4), ir::Syntax::May2025},
                                                  {"npu4", npu2(8), ir::Syntax::Iree},
                                                  {"ipu", npu1(4), ir::Syntax::January2025},
                                                  {"npu", npu1(4), ir::Syntax::January2025},
                                                  {"npu1", npu1(5)}}};

std::int64_t deviceNumberOf(Device device) {
  return std::ranges::find(deviceNames, device, &DeviceName::device) - deviceNames.begin();
}

mlir::LogicalResult refuseDevice(mlir::Location location, StringRef name) {
  return ir::emitProblem(location, problem::unsupportedDevice)
         << (name.starts_with("xc") ? name + " is a Versal device, not a Ryzen AI NPU"
                                    : "'" + name + "' is not a device that Sluice knows")
         << "; generate the design for npu1 (Phoenix, Hawk Point) or npu2 (Strix, Krackan)";
}

ParseResult parseCoordinate(OpAsmParser &parser, mlir::IntegerAttr &coordinate) {
  return mlir::succeeded(parser.parseOptionalQuestion()) ? success()
                                                         : parseNumber(parser, coordinate);
}

void printCoordinate(OpAsmPrinter &printer, mlir::Operation * /*op*/,
                     mlir::IntegerAttr coordinate) {
  if (coordinate)
    printer << numberOf(coordinate);
  else
    printer << '?';
}

/// `@name(%tile`, where the name is optional and new.
ParseResult parseNameAndTile(OpAsmParser &parser, OperationState &state, mlir::StringAttr &name) {
  if (mlir::succeeded(parser.parseOptionalSymbolName(name)))
    markSince(parser, ir::Syntax::AfterAugust2026);
  keepName(parser, state);
  return failure(parser.parseLParen() || parseHandle(parser, state));
}

void printNameUnless(OpAsmPrinter &printer, StringRef name, StringRef usual) {
  if (name == usual)
    return;
  printer << ' ';
  printer.printSymbolName(name);
}

} // namespace

void AieDialect::addArrayOps() {
  addOperations<
#define GET_OP_LIST
#include "engine/ir/aie/ArrayOps.Ops.cpp.inc"
      >();
}

void DeviceOp::build(OpBuilder &builder, OperationState &state, Device device, StringRef name) {
  auto &properties = state.getOrAddProperties<Properties>();
  properties.device = literalAttr(builder.getContext(), deviceNumberOf(device));
  properties.sym_name = builder.getStringAttr(name);
  ensureTerminator(*state.addRegion(), builder, state.location);
}

ParseResult DeviceOp::parse(OpAsmParser &parser, OperationState &state) {
  auto &properties = state.getOrAddProperties<Properties>();
  if (parser.parseLParen())
    return failure();
  const mlir::Location namePlace = parser.getEncodedSourceLoc(parser.getCurrentLocation());
  std::string name;
  if (parser.parseKeywordOrString(&name) || parser.parseRParen())
    return failure();
  const auto *known = std::ranges::find(deviceNames, StringRef(name), &DeviceName::name);
  if (known == deviceNames.end() || !known->device)
    return refuseDevice(namePlace, name);
  markUntil(parser, known->until);
  if (ParseLog *log = parser.getContext()->getLoadedDialect<AieDialect>()->parseLog)
    log->namesFourColumns |= name == "npu1_4col";
  properties.device = literalAttr(parser.getContext(), deviceNumberOf(*known->device));

  (void)parser.parseOptionalSymbolName(properties.sym_name);
  mlir::Region &body = *state.addRegion();
  if (parser.parseRegion(body) || parseDictionary(parser, state))
    return failure();
  ensureTerminator(body, parser.getBuilder(), state.location);
  return success();
}

void DeviceOp::print(OpAsmPrinter &printer) {
  std::string name = toString(getTarget());
  if (getTarget() == npu1(4) && syntaxOf(*this) <= ir::Syntax::May2025)
    name = "npu1_4col";
  else if (getTarget() == npu2(8) && syntaxOf(*this) == ir::Syntax::Iree)
    name = "npu4";
  printer << '(' << name << ')';
  printNameUnless(printer, getName(), "main");
  printer << ' ';
  printer.printRegion(getBodyRegion(), false, false);
  printDictionary(printer, *this, {"device", "sym_name"});
}

Device DeviceOp::getTarget() { return *deviceNames[getDevice()].device; }

bool DeviceOp::widenToFifthColumn() {
  const bool usesIt = getTarget() == npu1(4) &&
                      llvm::any_of(getBodyRegion().getOps<TileOp>(),
                                   [](TileOp tile) { return constantOf(tile.getColAttr()) == 4; });
  if (usesIt)
    setDevice(deviceNumberOf(npu1(5)));
  return usesIt;
}

mlir::LogicalResult DeviceOp::checkTarget(mlir::Location location, std::int64_t device) {
  if (device < 1 || device >= std::ssize(deviceNames))
    return refuseDevice(location, std::to_string(device));
  return deviceNames[device].device ? success() : refuseDevice(location, deviceNames[device].name);
}

mlir::LogicalResult DeviceOp::verifyRegions() {
  return failure(mlir::failed(checkTarget(getLoc(), getDevice())) ||
                 mlir::failed(ir::checkRules(*this)));
}

void TileOp::build(OpBuilder &builder, OperationState &state, TileId id) {
  auto &properties = state.getOrAddProperties<Properties>();
  properties.col = builder.getI32IntegerAttr(id.column);
  properties.row = builder.getI32IntegerAttr(id.row);
  state.addTypes(builder.getIndexType());
}

TileKind LogicalTileOp::getKind() {
  constexpr std::array kinds{TileKind::Core, TileKind::Memtile, TileKind::Shim, TileKind::Shim};
  return kinds[getTileType()];
}

void BufferOp::build(OpBuilder &builder, OperationState &state, mlir::MemRefType type,
                     mlir::Value tile, StringRef name) {
  buildAnyOp(state, type, tile, {}, 0);
  if (!name.empty())
    state.getOrAddProperties<Properties>().sym_name = builder.getStringAttr(name);
}

ParseResult BufferOp::parse(OpAsmParser &parser, OperationState &state) {
  auto &properties = state.getOrAddProperties<Properties>();
  mlir::MemRefType type;
  if (parseNameAndTile(parser, state, properties.sym_name) || parser.parseRParen() ||
      parseDictionary(parser, state) || parser.parseColonType(type))
    return failure();
  state.addTypes(type);
  if (mlir::failed(parser.parseOptionalEqual()))
    return success();
  if (!sizeOf(type))
    return parser.emitError(parser.getNameLoc(), "needs a static shape");
  return parser.parseAttribute(properties.initial_value,
                               mlir::RankedTensorType::get(type.getShape(), type.getElementType()));
}

void BufferOp::print(OpAsmPrinter &printer) {
  printer << '(' << getTile() << ')';
  printDictionary(printer, *this, {"initial_value", getAligned() ? "aligned" : ""});
  printer << " : " << getType();
  if (getInitialValueAttr()) {
    printer << " = ";
    printer.printAttributeWithoutType(getInitialValueAttr());
  }
}

void LockOp::build(OpBuilder &builder, OperationState &state, mlir::Value tile,
                   std::optional<int> id, std::int64_t init, StringRef name) {
  buildAnyOp(state, builder.getIndexType(), tile, {}, 0);
  auto &properties = state.getOrAddProperties<Properties>();
  if (id)
    properties.lockID = builder.getI32IntegerAttr(*id);
  properties.init = literalAttr(builder.getContext(), init);
  if (!name.empty())
    properties.sym_name = builder.getStringAttr(name);
}

ParseResult LockOp::parse(OpAsmParser &parser, OperationState &state) {
  auto &properties = state.getOrAddProperties<Properties>();
  if (parseNameAndTile(parser, state, properties.sym_name))
    return failure();
  if (mlir::succeeded(parser.parseOptionalComma())) {
    markField(parser, ir::Field::LockId);
    if (parseNumber(parser, properties.lockID))
      return failure();
  }
  state.addTypes(parser.getBuilder().getIndexType());
  return failure(parser.parseRParen() || parseDictionary(parser, state));
}

void LockOp::print(OpAsmPrinter &printer) {
  printer << '(' << getTile();
  if (getLockID())
    printer << ", " << *getLockID();
  printer << ')';
  mlir::NamedAttrList attributes((*this)->getAttrDictionary());
  if (getInitAttr() && syntaxOf(*this) == ir::Syntax::Iree)
    attributes.set(
        "init", mlir::Builder(getContext()).getI8IntegerAttr(static_cast<std::int8_t>(getInit())));
  printer.printOptionalAttrDict(attributes, {"lockID"});
}

ParseResult RuntimeSequenceOp::parse(OpAsmParser &parser, OperationState &state) {
  if (StringRef(parser.getNameLoc().getPointer(), 4) == "aiex")
    markUntil(parser, ir::Syntax::September2025);
  else
    markSince(parser, ir::Syntax::December2025);
  (void)parser.parseOptionalSymbolName(state.getOrAddProperties<Properties>().sym_name);
  llvm::SmallVector<OpAsmParser::Argument> arguments;
  mlir::Region &body = *state.addRegion();
  if (parseNamedArguments(parser, arguments) ||
      (mlir::succeeded(parser.parseOptionalKeyword("attributes")) &&
       parseDictionary(parser, state)) ||
      parser.parseRegion(body, arguments))
    return failure();
  if (body.empty())
    body.emplaceBlock();
  return success();
}

void RuntimeSequenceOp::print(OpAsmPrinter &printer) {
  printNameUnless(printer, getName(), "sequence");
  printArguments(printer, getBodyRegion());
  printer.printOptionalAttrDictWithKeyword((*this)->getAttrs(), {"sym_name"});
  printer << ' ';
  printer.printRegion(getBodyRegion(), false);
}

void FlowOp::build(OpBuilder &builder, OperationState &state, mlir::Value source, Port from,
                   mlir::Value dest, Port to) {
  state.addOperands({source, dest});
  auto &properties = state.getOrAddProperties<Properties>();
  properties.source_bundle = bundleAttr(builder.getContext(), from.bundle);
  properties.source_channel = builder.getI32IntegerAttr(from.lane);
  properties.dest_bundle = bundleAttr(builder.getContext(), to.bundle);
  properties.dest_channel = builder.getI32IntegerAttr(to.lane);
}

void PacketFlowOp::build(OpBuilder &builder, OperationState &state, PacketId id, bool keepHeader) {
  auto &properties = state.getOrAddProperties<Properties>();
  properties.ID = builder.getI8IntegerAttr(static_cast<std::int8_t>(raw(id)));
  if (keepHeader)
    properties.keep_pkt_header = builder.getBoolAttr(true);
  ensureTerminator(*state.addRegion(), builder, state.location);
}

} // namespace sluice::aie

#define GET_OP_CLASSES
#include "engine/ir/aie/ArrayOps.Ops.cpp.inc"

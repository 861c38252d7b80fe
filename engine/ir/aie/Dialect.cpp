#include "engine/ir/aie/Dialect.h"

#include "engine/ir/aie/Aie.Dialect.cpp.inc"
#include "engine/ir/aie/ArrayOps.h"
#include "engine/ir/aie/Format.h"
#include "engine/ir/aiex/Dialect.h"

#include <llvm/ADT/TypeSwitch.h>
#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/IR/DialectImplementation.h>

#define GET_ATTRDEF_CLASSES
#include "engine/ir/aie/Aie.Attrs.cpp.inc"

#define GET_TYPEDEF_CLASSES
#include "engine/ir/aie/Aie.Types.cpp.inc"

namespace sluice::aie {
namespace {

using mlir::AsmParser;
using mlir::AsmPrinter;
using mlir::Attribute;
using Numbers2 = std::array<std::optional<std::int64_t>, 2>;

/// By the number in generic form. The gaps are bundles that only Versal devices have.
constexpr std::array<std::optional<Bundle>, 11> bundles{
    Bundle::Core, Bundle::Dma,  Bundle::Fifo, Bundle::South, Bundle::West,   Bundle::North,
    Bundle::East, std::nullopt, std::nullopt, Bundle::Trace, Bundle::Control};

} // namespace

void AieDialect::initialize() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "engine/ir/aie/Aie.Attrs.cpp.inc"
      >();
  addTypes<FifoType, SubviewType>();
  addArrayOps();
  addDmaOps();
  addFifoOps();
  addTraceOps();
  allowUnknownOperations();
}

Attribute AieDialect::parseAttribute(mlir::DialectAsmParser &parser, mlir::Type type) const {
  llvm::StringRef mnemonic;
  Attribute attribute;
  if (generatedAttributeParser(parser, &mnemonic, type, attribute).has_value())
    return attribute;
  return mlir::OpaqueAttr::get(parser.getBuilder().getStringAttr(getNamespace()),
                               parser.getFullSymbolSpec(), parser.getBuilder().getNoneType());
}

void AieDialect::printAttribute(Attribute attribute, mlir::DialectAsmPrinter &printer) const {
  (void)generatedAttributePrinter(attribute, printer);
}

Attribute DimensionAttr::parse(AsmParser &parser, mlir::Type /*type*/) {
  Numbers2 values;
  if (parseKeyed(parser, {"size", "stride"}, values))
    return {};
  return get(parser.getContext(), *values[0], *values[1]);
}

void DimensionAttr::print(AsmPrinter &printer) const {
  printer << "<size = " << getSize() << ", stride = " << getStride() << '>';
}

Attribute PadAttr::parse(AsmParser &parser, mlir::Type /*type*/) {
  Numbers2 values;
  if (parseKeyed(parser, {"const_pad_before", "const_pad_after"}, values))
    return {};
  return get(parser.getContext(), *values[0], *values[1]);
}

void PadAttr::print(AsmPrinter &printer) const {
  printer << "<const_pad_before = " << getBefore() << ", const_pad_after = " << getAfter() << '>';
}

Attribute PacketAttr::parse(AsmParser &parser, mlir::Type /*type*/) {
  Numbers2 values{0, -1};
  if (parseKeyed(parser, {"pkt_type", "pkt_id"}, values))
    return {};
  return get(parser.getContext(), *values[0], *values[1]);
}

void PacketAttr::print(AsmPrinter &printer) const {
  printer << "<pkt_type = " << getPacketType();
  if (getId() != -1)
    printer << ", pkt_id = " << getId();
  printer << '>';
}

Attribute IterationAttr::parse(AsmParser &parser, mlir::Type /*type*/) {
  std::array<std::optional<std::int64_t>, 3> values{std::nullopt, std::nullopt, 0};
  if (parseKeyed(parser, {"size", "stride", "current"}, values))
    return {};
  return get(parser.getContext(), *values[0], *values[1], *values[2]);
}

void IterationAttr::print(AsmPrinter &printer) const {
  printer << "<size = " << getSize() << ", stride = " << getStride()
          << ", current = " << getCurrent() << '>';
}

Attribute TraceEventAttr::parse(AsmParser &parser, mlir::Type /*type*/) {
  std::string family;
  std::string event;
  if (parser.parseLess() || parser.parseKeywordOrString(&event))
    return {};
  if (mlir::succeeded(parser.parseOptionalColon())) {
    family = event;
    if (parser.parseColon() || parser.parseKeywordOrString(&event))
      return {};
  }
  return parser.parseGreater() ? Attribute() : get(parser.getContext(), family, event);
}

void TraceEventAttr::print(AsmPrinter &printer) const {
  printer << '<';
  if (getFamily().empty())
    printer.printString(getEvent());
  else
    printer << getFamily() << "::" << getEvent();
  printer << '>';
}

Attribute TransportAttr::parse(AsmParser &parser, mlir::Type /*type*/) {
  llvm::StringRef mode;
  PacketAttr packet;
  bool outOfOrder = false;
  if (parser.parseLess() || parser.parseKeyword(&mode))
    return {};
  while (mlir::succeeded(parser.parseOptionalComma())) {
    const bool isPacket = mlir::succeeded(parser.parseOptionalKeyword("packet"));
    if ((!isPacket && parser.parseKeyword("out_of_order")) || parser.parseEqual() ||
        (isPacket ? parser.parseCustomAttributeWithFallback(packet)
                  : parser.parseInteger(outOfOrder)))
      return {};
  }
  return parser.parseGreater() ? Attribute() : get(parser.getContext(), mode, packet, outOfOrder);
}

void TransportAttr::print(AsmPrinter &printer) const {
  printer << '<' << getMode();
  if (getPacket())
    printer << ", packet = " << getPacket();
  printer << (getOutOfOrder() ? ", out_of_order = true>" : ">");
}

Attribute EndPortAttr::parse(AsmParser &parser, mlir::Type /*type*/) {
  mlir::IntegerAttr bundle;
  std::int64_t lane = -1;
  if (parser.parseLess() || parseKeyword(parser, bundle, Keywords::Bundle) ||
      (mlir::succeeded(parser.parseOptionalColon()) && parser.parseInteger(lane)) ||
      parser.parseGreater())
    return {};
  return get(parser.getContext(), bundleOf(bundle), lane);
}

void EndPortAttr::print(AsmPrinter &printer) const {
  printer << (getBundle() == Bundle::Core ? "<Core" : "<DMA");
  if (getLane() != -1)
    printer << " : " << getLane();
  printer << '>';
}

std::optional<TileId> tileIdOf(mlir::Value tile) {
  if (auto op = tile.getDefiningOp<TileOp>())
    return op.getId();
  return std::nullopt;
}

std::optional<TileKind> tileKindOf(mlir::Value tile) {
  if (const auto id = tileIdOf(tile))
    return id->kind();
  if (auto op = tile.getDefiningOp<LogicalTileOp>())
    return op.getKind();
  return std::nullopt;
}

bool coreReaches(TileId core, TileId owner) {
  if (core.kind() != TileKind::Core || owner.kind() != TileKind::Core)
    return false;
  if (owner.column == core.column)
    return std::abs(owner.row - core.row) <= 1;
  return owner.row == core.row && owner.column == core.column - 1;
}

std::int64_t elementBitsOf(mlir::Type memref) {
  const auto shaped = llvm::dyn_cast<mlir::ShapedType>(memref);
  const mlir::Type element = shaped ? shaped.getElementType() : memref;
  if (element.isIntOrFloat())
    return element.getIntOrFloatBitWidth();
  if (element.isIndex())
    return 32;
  if (const auto block = llvm::dyn_cast<aiex::BlockFloatType>(element))
    return block.getBits();
  if (const auto vector = llvm::dyn_cast<mlir::VectorType>(element))
    return vector.getNumElements() * elementBitsOf(vector);
  if (const auto complex = llvm::dyn_cast<mlir::ComplexType>(element))
    return 2 * elementBitsOf(complex.getElementType());
  return 0;
}

std::optional<Bytes> sizeOf(mlir::Type memref) {
  const auto shaped = llvm::dyn_cast<mlir::ShapedType>(memref);
  if (!shaped || !shaped.hasStaticShape())
    return std::nullopt;
  std::int64_t bits = elementBitsOf(shaped);
  for (const std::int64_t extent : shaped.getShape())
    if (llvm::MulOverflow(bits, extent, bits) != 0)
      return std::nullopt;
  return Bytes(llvm::divideCeilSigned(bits, 8));
}

std::optional<std::int64_t> constantOf(mlir::OpFoldResult number) {
  auto attribute = llvm::dyn_cast_if_present<Attribute>(number);
  if (const auto value = llvm::dyn_cast_if_present<mlir::Value>(number))
    if (auto constant = value.getDefiningOp<mlir::arith::ConstantOp>())
      attribute = constant.getValue();
  if (!attribute || !isNumber(attribute))
    return std::nullopt;
  return numberOf(llvm::cast<mlir::IntegerAttr>(attribute));
}

mlir::IntegerAttr literalAttr(mlir::MLIRContext *context, std::int64_t number) {
  return mlir::IntegerAttr::get(mlir::IntegerType::get(context, llvm::isInt<32>(number) ? 32 : 64),
                                number);
}

bool isNumber(Attribute attribute) {
  const auto integer = llvm::dyn_cast<mlir::IntegerAttr>(attribute);
  return integer &&
         (integer.getType().isIndex() || integer.getType().getIntOrFloatBitWidth() <= 64) &&
         !integer.getType().isInteger(0);
}

bool isNumberBelow(Attribute attribute, std::int64_t limit) {
  const auto number = constantOf(attribute);
  return number && *number >= 0 && *number < limit;
}

std::int64_t numberOf(mlir::IntegerAttr attribute) {
  const llvm::APInt value = attribute.getValue();
  if (value.getBitWidth() == 1 || attribute.getType().isUnsignedInteger())
    return static_cast<std::int64_t>(value.getZExtValue());
  return value.getSExtValue();
}

bool isBundle(Attribute attribute) {
  return isNumberBelow(attribute, bundles.size()) && bundles[*constantOf(attribute)];
}

Bundle bundleOf(mlir::IntegerAttr attribute) { return *bundles[numberOf(attribute)]; }

mlir::IntegerAttr bundleAttr(mlir::MLIRContext *context, Bundle bundle) {
  return literalAttr(context, llvm::find(bundles, bundle) - bundles.begin());
}

mlir::OpFoldResult operandOr(mlir::OperandRange operands, unsigned position,
                             mlir::IntegerAttr literal) {
  if (position < operands.size())
    return operands[position];
  return literal;
}

void buildAnyOp(mlir::OperationState &state, mlir::TypeRange types, mlir::ValueRange operands,
                llvm::ArrayRef<mlir::NamedAttribute> attributes, int regions) {
  state.addTypes(types);
  state.addOperands(operands);
  state.addAttributes(attributes);
  for (int i = 0; i < regions; ++i)
    state.addRegion();
}

} // namespace sluice::aie

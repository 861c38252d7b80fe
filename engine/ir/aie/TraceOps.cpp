#include "engine/ir/aie/TraceOps.h"

#include "engine/ir/aie/Format.h"

namespace sluice::aie {
namespace {

using mlir::OpAsmParser;
using mlir::OpAsmPrinter;
using mlir::ParseResult;

ParseResult parseTraceUnit(OpAsmParser &parser, mlir::IntegerAttr &unit) {
  return parseKeyword(parser, unit, Keywords::TraceUnit);
}

void printTraceUnit(OpAsmPrinter &printer, mlir::Operation *op, mlir::IntegerAttr unit) {
  printKeyword(printer, op, unit, Keywords::TraceUnit);
}

/// A number, or an event's name.
ParseResult parseRegisterValue(OpAsmParser &parser, mlir::Attribute &value) {
  std::string event;
  if (mlir::succeeded(parser.parseOptionalString(&event))) {
    value = parser.getBuilder().getStringAttr(event);
    return mlir::success();
  }
  return parser.parseAttribute(value, parser.getBuilder().getI32Type());
}

void printRegisterValue(OpAsmPrinter &printer, mlir::Operation * /*op*/, mlir::Attribute value) {
  printer.printAttributeWithoutType(value);
}

/// A dictionary, or the older `buffer_size = 8192 arg_idx = 4 routing = single`.
ParseResult parseHostSettings(OpAsmParser &parser, mlir::NamedAttrList &settings) {
  llvm::StringRef key;
  while (mlir::succeeded(parser.parseOptionalKeyword(
      &key, {"buffer_size", "arg_idx", "routing", "egress_shim_col", "reuse_output_buffer"}))) {
    mlir::IntegerAttr number;
    if (parser.parseEqual() ||
        (key == "routing" ? parser.parseKeyword("single") : parseNumber(parser, number)))
      return mlir::failure();
    if (key == "reuse_output_buffer")
      settings.set(key, parser.getBuilder().getBoolAttr(numberOf(number) != 0));
    else if (number)
      settings.set(key, number);
  }
  const llvm::SMLoc start = parser.getCurrentLocation();
  if (parser.parseOptionalAttrDict(settings))
    return mlir::failure();
  return mlir::OperationName(TraceHostConfigOp::getOperationName(), parser.getContext())
      .verifyInherentAttrs(settings, [&] { return parser.emitError(start); });
}

void printHostSettings(OpAsmPrinter &printer, mlir::Operation * /*op*/,
                       mlir::DictionaryAttr settings) {
  printer.printAttribute(settings);
}

} // namespace

void AieDialect::addTraceOps() {
  addOperations<
#define GET_OP_LIST
#include "engine/ir/aie/TraceOps.Ops.cpp.inc"
      >();
}

} // namespace sluice::aie

#define GET_OP_CLASSES
#include "engine/ir/aie/TraceOps.Ops.cpp.inc"

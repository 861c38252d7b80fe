#include "engine/ir/amdaie/Hal.h"

#include <llvm/ADT/TypeSwitch.h>
#include <mlir/IR/DialectImplementation.h>

namespace sluice::hal {
namespace {

using mlir::OpAsmParser;
using mlir::OpAsmPrinter;
using mlir::ParseResult;

mlir::Attribute keptAsText(mlir::MLIRContext *context, llvm::StringRef text) {
  return mlir::OpaqueAttr::get(mlir::StringAttr::get(context, HalDialect::getDialectNamespace()),
                               text, mlir::NoneType::get(context));
}

ParseResult parseVisibility(OpAsmParser &parser, mlir::StringAttr &visibility) {
  if (llvm::StringRef word; mlir::succeeded(parser.parseOptionalKeyword(&word)))
    visibility = parser.getBuilder().getStringAttr(word);
  return mlir::success();
}

void printVisibility(OpAsmPrinter &printer, mlir::Operation * /*op*/, mlir::StringAttr visibility) {
  if (visibility)
    printer << ' ' << visibility.getValue();
}

/// An attribute, or the part of a `#hal.pipeline.layout` that stands in angle brackets.
ParseResult parseLayout(OpAsmParser &parser, mlir::Attribute &layout) {
  const char *begin = parser.getCurrentLocation().getPointer();
  if (mlir::failed(parser.parseOptionalLess()))
    return parser.parseAttribute(layout);
  const auto parseEntry = [&]() -> ParseResult {
    llvm::StringRef word;
    mlir::Attribute value;
    return mlir::failure(parser.parseKeyword(&word) || parser.parseEqual() ||
                         (parser.parseOptionalKeyword(&word) && parser.parseAttribute(value)));
  };
  if (parser.parseCommaSeparatedList(parseEntry))
    return mlir::failure();
  const std::string inside(begin, parser.getCurrentLocation().getPointer());
  layout = keptAsText(parser.getContext(), "pipeline.layout" + inside + ">");
  return parser.parseGreater();
}

void printLayout(OpAsmPrinter &printer, mlir::Operation * /*op*/, mlir::Attribute layout) {
  printer << layout;
}

ParseResult parseFlags(OpAsmParser &parser, mlir::StringAttr &flags) {
  std::string word;
  const ParseResult parsed = parser.parseKeywordOrString(&word);
  flags = parser.getBuilder().getStringAttr(word);
  return parsed;
}

void printFlags(OpAsmPrinter &printer, mlir::Operation * /*op*/, mlir::StringAttr flags) {
  printer.printKeywordOrString(flags.getValue());
}

} // namespace
} // namespace sluice::hal

#include "engine/ir/amdaie/Hal.Dialect.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "engine/ir/amdaie/Hal.Attrs.cpp.inc"

#define GET_OP_CLASSES
#include "engine/ir/amdaie/Hal.Ops.cpp.inc"

namespace sluice::hal {

void HalDialect::initialize() {
  addAttributes<TargetAttr>();
  addOperations<VariantOp, SubspanOp>();
  allowUnknownOperations();
  allowUnknownTypes();
}

mlir::Attribute HalDialect::parseAttribute(mlir::DialectAsmParser &parser, mlir::Type type) const {
  llvm::StringRef mnemonic;
  mlir::Attribute attribute;
  if (generatedAttributeParser(parser, &mnemonic, type, attribute).has_value())
    return attribute;
  return keptAsText(getContext(), parser.getFullSymbolSpec());
}

void HalDialect::printAttribute(mlir::Attribute attribute, mlir::DialectAsmPrinter &printer) const {
  (void)generatedAttributePrinter(attribute, printer);
}

} // namespace sluice::hal

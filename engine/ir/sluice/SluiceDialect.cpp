#include "engine/ir/sluice/SluiceDialect.h"

#include "engine/ir/sluice/AttributeNames.h"
#include "engine/ir/sluice/Sluice.Dialect.cpp.inc"

#include <llvm/ADT/StringExtras.h>

#define GET_OP_CLASSES
#include "engine/ir/sluice/Sluice.Ops.cpp.inc"

namespace sluice::ir {
namespace {

mlir::LogicalResult expectWord(mlir::Operation *op, mlir::NamedAttribute attribute,
                               llvm::ArrayRef<llvm::StringRef> words, bool mayStandAlone) {
  const auto word = llvm::dyn_cast<mlir::StringAttr>(attribute.getValue());
  if ((word && llvm::is_contained(words, word.getValue())) ||
      (mayStandAlone && llvm::isa<mlir::UnitAttr>(attribute.getValue())))
    return mlir::success();
  mlir::InFlightDiagnostic error = op->emitError(attribute.getName().getValue()) << " takes ";
  if (mayStandAlone)
    error << (words.empty() ? "no value" : "no value or ");
  if (!words.empty())
    error << "one of \"" << llvm::join(words, "\", \"") << '"';
  return error;
}

} // namespace

void SluiceDialect::initialize() { addOperations<BdIdResetOp>(); }

mlir::LogicalResult SluiceDialect::verifyOperationAttribute(mlir::Operation *op,
                                                            mlir::NamedAttribute attribute) {
  const llvm::StringRef name = attribute.getName().getValue();
  if (name == mark::strategy)
    return expectWord(op, attribute, {"auto", "fold", "finite", "reset"}, false);
  if (name == mark::wait)
    return expectWord(op, attribute, {"token", "poll"}, false);
  if (name == mark::fold || name == mark::otherBank || name == mark::finite)
    return expectWord(op, attribute, {mark::producer, mark::consumers}, true);
  if (name == mark::mend || name == mark::singleDispatch)
    return expectWord(op, attribute, {}, true);
  // Lowerings leave attributes of their own, so only a likely slip is refused.
  constexpr unsigned slip = 2;
  for (const llvm::StringRef known : {mark::strategy, mark::wait, mark::fold, mark::otherBank,
                                      mark::finite, mark::mend, mark::singleDispatch})
    if (name.edit_distance_insensitive(known) <= slip)
      return op->emitError(name) << " is not known; did you mean " << known << '?';
  return mlir::success();
}

void BdIdResetOp::build(mlir::OpBuilder &builder, mlir::OperationState &state, mlir::Value tile,
                        Direction direction, int channel) {
  state.addOperands(tile);
  Properties &properties = state.getOrAddProperties<Properties>();
  properties.channel_dir = builder.getI32IntegerAttr(raw(direction));
  properties.channel_index = builder.getI32IntegerAttr(channel);
}

mlir::ParseResult BdIdResetOp::parse(mlir::OpAsmParser &parser, mlir::OperationState &result) {
  mlir::OpAsmParser::UnresolvedOperand tile;
  std::string direction;
  int channel = 0;
  if (parser.parseLParen() || parser.parseOperand(tile) || parser.parseComma())
    return mlir::failure();
  const llvm::SMLoc directionAt = parser.getCurrentLocation();
  if (parser.parseKeywordOrString(&direction) || parser.parseComma() ||
      parser.parseInteger(channel) || parser.parseRParen() ||
      parser.parseOptionalAttrDict(result.attributes) ||
      parser.resolveOperand(tile, parser.getBuilder().getIndexType(), result.operands))
    return mlir::failure();
  const bool sends = direction == toString(Direction::MM2S);
  if (!sends && direction != toString(Direction::S2MM))
    return parser.emitError(directionAt, "expected S2MM or MM2S");
  Properties &properties = result.getOrAddProperties<Properties>();
  properties.channel_dir =
      parser.getBuilder().getI32IntegerAttr(raw(sends ? Direction::MM2S : Direction::S2MM));
  properties.channel_index = parser.getBuilder().getI32IntegerAttr(channel);
  return mlir::success();
}

void BdIdResetOp::print(mlir::OpAsmPrinter &printer) {
  printer << '(' << getTile() << ", " << toString(getChannelDir()) << ", " << getChannelIndex()
          << ')';
  printer.printOptionalAttrDict((*this)->getDiscardableAttrDictionary().getValue());
}

mlir::LogicalResult BdIdResetOp::verify() {
  const bool besideBd = llvm::any_of(*(*this)->getBlock(), [](mlir::Operation &op) {
    return op.getName().stripDialect() == "dma_bd";
  });
  return besideBd ? mlir::success() : emitError("a reset belongs in a block that has a dma_bd");
}

} // namespace sluice::ir

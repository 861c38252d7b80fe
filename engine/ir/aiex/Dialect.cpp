#include "engine/ir/aiex/Dialect.h"

#include "engine/ir/aie/Format.h"
#include "engine/ir/aiex/Aiex.Dialect.cpp.inc"
#include "engine/ir/aiex/ShorthandOps.h"

#include <llvm/ADT/StringSwitch.h>
#include <llvm/ADT/TypeSwitch.h>
#include <mlir/IR/DialectImplementation.h>

#define GET_TYPEDEF_CLASSES
#include "engine/ir/aiex/Aiex.Types.cpp.inc"

namespace sluice::aiex {

// The generated parsers and printers call the directives of aie/Format.h by their bare names.
using namespace aie;

namespace {

/// 0 for a format that does not exist.
int bitsOfBlock(llvm::StringRef format) {
  return llvm::StringSwitch<int>(format)
      .Case("v8bfp16ebs8", 72)
      .Case("v16bfp16ebs16", 136)
      .Default(0);
}

mlir::ParseResult parseOldSequence(mlir::OpAsmParser &parser, mlir::OperationState &state) {
  state.name = mlir::OperationName(aie::RuntimeSequenceOp::getOperationName(), parser.getContext());
  return aie::RuntimeSequenceOp::parse(parser, state);
}

} // namespace

void AiexDialect::initialize() {
  addTypes<BlockFloatType>();
  addOperations<
#define GET_OP_LIST
#include "engine/ir/aiex/ShorthandOps.Ops.cpp.inc"
      >();
  addCommandOps();
  addTaskOps();
  allowUnknownOperations();
}

std::optional<AiexDialect::ParseOpHook>
AiexDialect::getParseOperationHook(llvm::StringRef name) const {
  if (name == "aiex.runtime_sequence")
    return ParseOpHook(parseOldSequence);
  return std::nullopt;
}

mlir::LogicalResult BlockFloatType::verify(llvm::function_ref<mlir::InFlightDiagnostic()> emitError,
                                           llvm::StringRef format) {
  if (bitsOfBlock(format) == 0)
    return emitError() << "the block float formats are v8bfp16ebs8 and v16bfp16ebs16, not "
                       << format;
  return mlir::success();
}

int BlockFloatType::getBits() const { return bitsOfBlock(getFormat()); }

} // namespace sluice::aiex

#define GET_OP_CLASSES
#include "engine/ir/aiex/ShorthandOps.Ops.cpp.inc"

#pragma once

#include "engine/ir/Syntax.h"

#include <mlir/IR/Operation.h>

#include <string>

/// What the writer and the editor share.
namespace sluice::ir {

mlir::OpPrintingFlags printingFlags();

/// A name for a value, without the `%`, that says what it is. Empty if a number will do.
std::string suggestedNameOf(mlir::Value value);

/// Replaces the unknown ops, `root` included, by placeholders that print their text.
void maskUnknownOps(mlir::Operation *root);

/// Makes the changes to printed text that no op's printer can, since they concern its name.
std::string polished(llvm::StringRef printed, Syntax syntax);

} // namespace sluice::ir

#pragma once

#include "engine/ir/Syntax.h"
#include "engine/program/Problem.h"

#include <mlir/IR/BuiltinOps.h>

#include <string>

namespace sluice::ir {

/// Changes `op`, and the ops inside it, to hold their numbers as that generation does: as literals
/// or as SSA values. A number that is not constant stays an SSA value. Returns the constants that
/// it had to put in front of `op`.
llvm::SmallVector<mlir::Operation *> respell(mlir::Operation *op, Syntax syntax);

/// The text of the module in that generation. The module is left as it is.
std::string write(mlir::ModuleOp module, Syntax syntax);
/// The same, with the location of the op that each line, from the first, belongs to.
std::string write(mlir::ModuleOp module, Syntax syntax, std::vector<SourceLocation> &lines);

} // namespace sluice::ir

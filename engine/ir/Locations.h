#pragma once

#include "engine/program/Problem.h"

#include <mlir/IR/Diagnostics.h>
#include <mlir/IR/Location.h>
#include <mlir/IR/Value.h>

namespace sluice::ir {

/// The place in the user's text. Passes keep it by giving new ops the location of their cause.
SourceLocation locationOf(mlir::Location location);
SourceLocation locationOf(mlir::Operation *op);

/// What the user's text calls a buffer, lock, start or argument of a sequence, without the `%`.
/// Empty for other values, and for those that are only numbered.
llvm::StringRef nameOf(mlir::Value value);
/// A location that gives that name to the result of a new op, also when it is printed.
mlir::Location named(llvm::StringRef name, mlir::Location location);

/// Reports an error that ProblemCollector turns into a problem of the given kind.
mlir::InFlightDiagnostic emitProblem(mlir::Location location, ProblemKind kind);

/// While it lives, the context's diagnostics become problems. Errors are of the given kind unless
/// they come from emitProblem.
class ProblemCollector {
public:
  ProblemCollector(mlir::MLIRContext &context, Problems &problems, ProblemKind kind);

private:
  mlir::ScopedDiagnosticHandler m_handler;
};

} // namespace sluice::ir

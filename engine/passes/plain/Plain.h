#pragma once

#include "engine/ir/Syntax.h"
#include "engine/passes/Lower.h"

namespace sluice::passes {

struct PlainOptions {
  ir::Syntax syntax = ir::Syntax::August2026;
  /// Write the sequence as raw commands even if it could stay as it is.
  bool rawSequence = false;
};

/// Why an export that needs the commands of the program's sequence does not get them.
Problem whyNoSequence(const Program &program, ProblemKind kind);

/// The design as IR that mlir-aie of that generation compiles to the same effects, with nothing of
/// Sluice's in it. Addresses, lock IDs and BD IDs are pinned, and all routes are left to it as
/// flows. Where remedies changed the sequence, or mlir-aie would lower it wrongly, it is raw
/// commands.
///
/// `module` is what lower() made `lowered` of, and is used up. `expanded` is that program with its
/// remedies carried out, and must fit. Fails if the generation has no way to say something.
Result<std::string> plainIrOf(mlir::ModuleOp module, const Lowered &lowered,
                              const Program &expanded, PlainOptions options);

} // namespace sluice::passes

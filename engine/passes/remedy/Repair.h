#pragma once

#include "engine/fit/Search.h"
#include "engine/passes/LowerOptions.h"

#include <llvm/ADT/STLFunctionalExtras.h>
#include <mlir/IR/BuiltinOps.h>

namespace sluice::passes {

/// A verified plan for a module, and what it started from.
struct Repair {
  /// Not expanded.
  Program program;
  /// What the module says already, for each configuration.
  fit::Plan before;
  fit::Solution solution;
};

/// Leaves the module as it is.
Result<Repair> findRepair(mlir::ModuleOp module, const LowerOptions &options,
                          const fit::Request &request, const sim::Settings &settings);

/// Whether a chain of the module has a remedy.
bool hasRemediedChains(mlir::ModuleOp module);

/// How what a module has already is changed.
struct MarkEdits {
  /// A null attribute removes the entry.
  llvm::function_ref<void(mlir::Operation *, llvm::StringRef, mlir::Attribute)> set;
  llvm::function_ref<void(mlir::Operation *)> erase;
};

/// Brings the module's attributes and resets in line with the repair. Returns false, having changed
/// nothing, if the module has no place for one of them: an objectfifo has none for a reset.
bool markAsWritten(mlir::ModuleOp module, const Repair &repair, MarkEdits edits);

/// Lowers the module to explicit chains, which have a place for every remedy, and marks those.
Result<void> lowerAndMark(mlir::ModuleOp module, const LowerOptions &options, const Repair &repair);

/// sluice-fit, sluice-fold, sluice-make-finite and sluice-insert-resets.
void registerRemedyPasses();

} // namespace sluice::passes

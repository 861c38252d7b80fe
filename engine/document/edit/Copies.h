#pragma once

#include "engine/document/edit/Draft.h"

/// Keeps the BD IDs, tokens and waits of amdaie control code in step with its copies.
namespace sluice::document::edit {

/// Refuses all but a copy that is one task of a shim by itself.
Result<void> checkSingleTask(const Draft &draft, mlir::Operation *copy);

/// Replaces the first pattern that the copy has.
void assignCopyPattern(mlir::Operation *copy, llvm::ArrayRef<std::int64_t> offsets,
                       llvm::ArrayRef<std::int64_t> sizes, llvm::ArrayRef<std::int64_t> strides);

/// With the waits for it, and its BD ID if nothing else has that.
Result<void> removeCopy(Draft &draft, mlir::Operation *copy);

/// The twin has an ID of its own, and a wait wherever the original has one.
Result<mlir::Operation *> duplicateCopy(Draft &draft, mlir::Operation *copy);

} // namespace sluice::document::edit

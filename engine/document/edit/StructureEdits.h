#pragma once

#include "engine/document/edit/Draft.h"

/// The steps of deleting and duplicating, of which splitting and merging are made too.
namespace sluice::document::edit {

/// As chainOf(), with a refusal where there is none.
Result<Chain> runningChainOf(aie::DmaBdOp bd);

/// For an op that takes the place and the name of `dma`.
mlir::Location namedLike(const Draft &draft, aie::DmaOp dma);

/// Takes a BD out of a chain of blocks that has others.
void unlink(Draft &draft, aie::DmaBdOp bd);

/// Does nothing unless `from` has such a use and `to` has none.
void moveLockUse(Draft &draft, SetLock::Role role, aie::DmaBdOp from, aie::DmaBdOp to);

/// The waits that take the tokens of a `dma_memcpy_nd`. A channel gives them in the order of its
/// pushes.
llvm::SmallSetVector<mlir::Operation *, 2> waitsFor(const Draft &draft, mlir::Operation *memcpy);

/// Returns the copy, which follows `op`. BDs in blocks that share their locks are one group: the
/// first acquires and the second releases.
Result<mlir::Operation *> duplicate(Draft &draft, mlir::Operation *op, bool sharesLocks);

} // namespace sluice::document::edit

#pragma once

#include "engine/ir/aie/Dialect.h"

#define GET_OP_CLASSES
#include "engine/ir/aie/DmaOps.Ops.h.inc"

namespace sluice::aie {

/// Whether this is an `aie.mem`, `aie.memtile_dma` or `aie.shim_dma`. Each has its tile as its one
/// operand and its blocks in its one region.
inline bool isDmaContainer(mlir::Operation *op) {
  return llvm::isa<MemOp, MemtileDmaOp, ShimDmaOp>(op);
}

/// The container that suits the kind of tile, without blocks.
mlir::Operation *createDmaContainer(mlir::OpBuilder &builder, mlir::Location location,
                                    mlir::Value tile);

} // namespace sluice::aie

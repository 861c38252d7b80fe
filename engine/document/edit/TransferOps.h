#pragma once

#include "engine/document/edit/Pattern.h"
#include "engine/ir/aie/ArrayOps.h"
#include "engine/ir/aie/DmaOps.h"
#include "engine/ir/aiex/TaskOps.h"

/// Reads transfers, their chains and their channels from a module as it was written.
namespace sluice::document::edit {

/// The BDs that one start or task runs.
struct Chain {
  /// A `dma_start`, `dma`, `bd_chain` or task.
  mlir::Operation *head = nullptr;
  /// In the order in which they first run.
  std::vector<aie::DmaBdOp> bds;
  bool circular = false;
};

/// Empty if `op` is not the head of one.
std::optional<Chain> chainFrom(mlir::Operation *op);
/// The first that runs it.
std::optional<Chain> chainOf(aie::DmaBdOp bd);

bool isTask(mlir::Operation *op);
bool isWait(mlir::Operation *op);
bool isReset(mlir::Operation *op);

/// The acquire or release in the BD's block, or null.
aie::UseLockOp lockUseOf(aie::DmaBdOp bd, SetLock::Role role);

/// A channel of a tile that may not be placed yet.
struct ChannelRef {
  mlir::Value tile;
  Direction direction;
  int index;

  /// Two ops may declare the same tile.
  bool operator==(const ChannelRef &other) const;
};

/// The channel that the op's own text names by number.
std::optional<ChannelRef> numberedChannelOf(mlir::Operation *op);
/// The allocation or fifo that gives the op its channel, or null.
mlir::StringAttr channelSymbolOf(mlir::Operation *op);

/// Of a `dma_bd`, of a fifo's producer, or of a `dma_memcpy_nd`, whose offset is the sum over its
/// dimensions and whose length counts all four.
Pattern patternOf(mlir::Operation *op);

/// The fourth axis of a BD in a task is its iteration, which the length does not count.
bool iterates(mlir::Operation *op, std::size_t axisCount);

} // namespace sluice::document::edit

#pragma once

#include "engine/document/edit/Pattern.h"
#include "engine/ir/aie/ArrayOps.h"
#include "engine/ir/aie/DmaOps.h"
#include "engine/ir/aie/FifoOps.h"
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

bool hasBothLocks(aie::DmaBdOp bd);

/// What a block says about its BD: all but its constants and its link to the next.
llvm::SmallVector<mlir::Operation *> contentsOf(mlir::Block *block);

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

/// A pattern that is written with an offset for each axis.
struct ListedPattern {
  std::vector<std::int64_t> offsets;
  std::vector<Step> axes;
  /// The index of its first ir::Field::Offset, Size and Stride.
  int firstField = 0;
  /// Of an amdaie copy: the fifo, and the first channel, of this end.
  mlir::Value fifo;
  mlir::Value channel;
};

/// Whether this is an amdaie copy. Its workgroup must be finished before its patterns are read.
bool isCopy(mlir::Operation *op);

/// That of a `dma_memcpy_nd`, or those that a copy has, the source's first.
llvm::SmallVector<ListedPattern, 2> listedPatternsOf(mlir::Operation *op);

/// Of a `dma_bd`, or the first listed one, whose offset is the sum over its
/// axes and whose length counts them all.
Pattern patternOf(mlir::Operation *op);
/// End 0 is the producer.
std::vector<Step> axesOf(aie::FifoOp fifo, int end);

/// The fourth axis of a BD in a task is its iteration, which the length does not count.
bool iterates(mlir::Operation *op, std::size_t axisCount);

} // namespace sluice::document::edit

#pragma once

#include "engine/ir/amdaie/Amdaie.h"
#include "engine/passes/amdaie/AccessPattern.h"
#include "engine/program/Problem.h"

#include <mlir/IR/BuiltinOps.h>

/// What both steps of the lowering read from a workgroup.
namespace sluice::amdaie {

/// The workgroups of a module. Fails, naming the pass that has yet to run, unless every tile is
/// placed, every fifo has buffers, and every connection has channels and a flow. Everything else
/// here relies on that.
Result<std::vector<WorkgroupOp>> finishedWorkgroups(mlir::ModuleOp module);

/// For an op that only one of IREE's passes, `iree-amdaie-PASS`, can mend.
tl::unexpected<Problem> tooEarly(mlir::Operation *op, std::string_view what, std::string_view pass);
tl::unexpected<Problem> broken(mlir::Operation *op, std::string message);

/// Of a tile, or of a buffer, lock or channel.
TileId tileOf(mlir::Value value);
ChannelId channelOf(mlir::Value channel);

/// What one tile holds of a fifo.
struct FifoPart {
  llvm::SmallVector<mlir::Value> buffers;
  /// They count empty and full buffers.
  mlir::Value producerLock;
  mlir::Value consumerLock;
};
Result<FifoPart> partOf(FromBuffersOp fifo, TileId tile, mlir::Operation *user);

/// One end of a circular copy, a copy or half a copy.
struct CopyEnd {
  mlir::Operation *op;
  ConnectionOp connection;
  Direction direction;
  mlir::Value fifo;
  mlir::ValueRange channels;
  /// The offsets, sizes and strides in one list, in which ShapedType::kDynamic stands for the next
  /// of the values.
  llvm::SmallVector<std::int64_t, 12> literals;
  llvm::SmallVector<mlir::Value, 2> values;
  /// These may be null.
  mlir::Value bd;
  mlir::Value token;

  [[nodiscard]] bool isHost() const { return !fifo.getDefiningOp<FromBuffersOp>(); }
};

/// The source first. None for an op that is no copy.
llvm::SmallVector<CopyEnd, 2> endsOf(mlir::Operation *op);

using NumberOf = llvm::function_ref<std::optional<std::int64_t>(mlir::Value)>;
Result<AccessPattern> patternOf(const CopyEnd &end, NumberOf numberOf);

/// The ID in the headers that a connection's source sends, if it sends any.
std::optional<std::int64_t> packetIdOf(ConnectionOp connection);

/// Hands on the attributes by which the file asks for remedies.
void copyMarks(mlir::Operation *from, mlir::Operation *to);

} // namespace sluice::amdaie

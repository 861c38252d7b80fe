#pragma once

#include "engine/ir/aie/ArrayOps.h"
#include "engine/ir/aie/DmaOps.h"
#include "engine/passes/lower/Evaluator.h"
#include "engine/passes/lower/Pattern.h"

/// Reads BD blocks, wherever they stand: in a static chain, in a task or in a template.
namespace sluice::passes {

/// What mlir-aie's sequences ask of the host's caches.
inline constexpr int runTimeAxCache = 2;

/// Null if the block has none.
aie::DmaBdOp bdOf(mlir::Block &block);
/// Of the BD in a static block, once IDs are assigned.
BdId idOf(mlir::Block &block);

/// The block of the BD that runs when control reaches `block`. Null where the chain ends there.
mlir::Block *bdBlockAt(mlir::Block *block);
/// The block of the BD that follows the one in `block`, or null.
mlir::Block *bdBlockAfter(mlir::Block *block);

/// An `aie.dma_start` or `aie.dma`.
struct StaticTask {
  mlir::Operation *start;
  ChannelId channel;
  std::int64_t runs;
  std::uint32_t padValue;
  /// Each once, in the order in which they first run.
  std::vector<mlir::Block *> blocks;
};

/// In the order in which they are queued. A start that nothing leads to is none. Tiles must be
/// placed.
std::vector<StaticTask> staticTasksOf(aie::DeviceOp device);

/// Visits the ops of a device in text order, nested ones too, but not those of its sequences.
template <typename Op, typename Visitor>
void forEachStatic(aie::DeviceOp device, Visitor visit) {
  device->walk<mlir::WalkOrder::PreOrder>([&](mlir::Operation *op) {
    if (auto wanted = llvm::dyn_cast<Op>(op))
      visit(wanted);
    return llvm::isa<aie::RuntimeSequenceOp>(op) ? mlir::WalkResult::skip()
                                                 : mlir::WalkResult::advance();
  });
}

/// Where BDs are written. In a sequence, a fourth dimension that the length leaves out iterates.
enum class BdOrigin : std::uint8_t { Configuration, Sequence };

struct BdContext {
  Chip chip;
  ChannelId channel;
  BdOrigin origin;
};

/// A BD at `place` with this pattern, and without locks, packet or successor.
Bd makeBd(Evaluator &values, mlir::Operation *op, const BdContext &context, Place place,
          const Pattern &pattern, std::int64_t burstLength);

/// The BD of a block that has one, without its successor.
Bd readBd(Evaluator &values, mlir::Block &block, const BdContext &context);

/// The code for bursts of that many bytes, or for the largest at 0.
int burstCodeOf(Evaluator &values, mlir::Operation *op, Chip chip, TileKind kind,
                std::int64_t bytes);

/// Rejects an op with an attribute that changes its transfers in a way that Sluice cannot lower.
void rejectUnmodelled(Evaluator &values, mlir::Operation *op);

std::optional<PacketHeader> headerOf(aie::PacketAttr packet);

/// Why the channel does not exist, if it does not.
std::optional<std::string> whyMissing(Device device, ChannelId channel);

} // namespace sluice::passes

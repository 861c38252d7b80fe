#include "engine/document/edit/TransferOps.h"

#include "engine/ir/aiex/CommandOps.h"
#include "engine/ir/sluice/SluiceDialect.h"
#include "engine/passes/amdaie/Workgroup.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/ADT/TypeSwitch.h>

namespace sluice::document::edit {
namespace {

std::int64_t numberOf(mlir::OpFoldResult number) {
  return aie::constantOf(number).value_or(unknown);
}

template <typename Op>
std::vector<Step> axesOf(Op op) {
  std::vector<Step> axes;
  for (const auto [size, stride] : llvm::zip(op.getMixedSizes(), op.getMixedStrides()))
    axes.push_back({numberOf(size), numberOf(stride)});
  return axes;
}

ListedPattern patternOf(const amdaie::CopyEnd &end) {
  std::vector<std::int64_t> numbers;
  auto value = end.values.begin();
  for (const std::int64_t literal : end.literals)
    numbers.push_back(mlir::ShapedType::isDynamic(literal) ? numberOf(*value++) : literal);
  const std::size_t rank = numbers.size() / 3;
  ListedPattern pattern{.offsets = {numbers.begin(), numbers.begin() + rank}, .fifo = end.fifo};
  for (std::size_t i = 0; i < rank; ++i)
    pattern.axes.push_back({numbers[rank + i], numbers[2 * rank + i]});
  if (end.direction == Direction::MM2S && !llvm::isa<amdaie::HalfCopyOp>(end.op))
    pattern.firstField = amdaie::sourceFieldIndex;
  if (!end.channels.empty())
    pattern.channel = end.channels.front();
  return pattern;
}

std::int64_t offsetOf(const ListedPattern &pattern) {
  std::int64_t sum = 0;
  for (const auto [steps, axis] : llvm::zip(pattern.offsets, pattern.axes)) {
    std::int64_t term = 0;
    if (steps == 0 || axis.stride == 0)
      continue;
    if (steps == unknown || axis.stride == unknown ||
        llvm::MulOverflow(steps, axis.stride, term) != 0 || llvm::AddOverflow(sum, term, sum) != 0)
      return unknown;
  }
  return sum;
}

void follow(mlir::Block *block, Chain &chain) {
  llvm::SmallPtrSet<mlir::Block *, 16> seen;
  while (block != nullptr && seen.insert(block).second) {
    llvm::append_range(chain.bds, block->getOps<aie::DmaBdOp>());
    auto next = block->empty() ? nullptr : llvm::dyn_cast<aie::NextBdOp>(block->back());
    block = next ? next.getDest() : nullptr;
  }
  chain.circular = block != nullptr;
}

} // namespace

std::optional<Chain> chainFrom(mlir::Operation *op) {
  Chain chain{op};
  if (auto start = llvm::dyn_cast<aie::DmaStartOp>(op)) {
    follow(start.getFirstBd(), chain);
  } else if (auto dma = llvm::dyn_cast<aie::DmaOp>(op)) {
    for (mlir::Region &region : dma.getBds())
      llvm::append_range(chain.bds, region.getOps<aie::DmaBdOp>());
    chain.circular = dma.getLoop();
  } else if ((isTask(op) || llvm::isa<aie::BdChainOp>(op)) && !op->getRegion(0).empty()) {
    follow(&op->getRegion(0).front(), chain);
  } else {
    return std::nullopt;
  }
  return chain;
}

std::optional<Chain> chainOf(aie::DmaBdOp bd) {
  if (!aie::isDmaContainer(bd->getParentOp()))
    return chainFrom(bd->getParentOp());
  for (const aie::DmaStartOp start : bd->getParentRegion()->getOps<aie::DmaStartOp>())
    if (std::optional<Chain> chain = chainFrom(start); llvm::is_contained(chain->bds, bd))
      return chain;
  return std::nullopt;
}

bool isTask(mlir::Operation *op) {
  return llvm::isa<aiex::ConfigureTaskOp, aiex::ConfigureTaskForOp>(op);
}

bool isWait(mlir::Operation *op) {
  return llvm::isa<aiex::DmaWaitOp, aiex::AwaitTaskOp, aiex::SyncOp, aiex::MaskPollOp,
                   amdaie::WaitOp, amdaie::SyncOp>(op);
}

bool isReset(mlir::Operation *op) { return llvm::isa<ir::BdIdResetOp>(op); }

aie::UseLockOp lockUseOf(aie::DmaBdOp bd, SetLock::Role role) {
  for (aie::UseLockOp use : bd->getBlock()->getOps<aie::UseLockOp>())
    if (use.isRelease() == (role == SetLock::Role::Release))
      return use;
  return nullptr;
}

bool hasBothLocks(aie::DmaBdOp bd) {
  return lockUseOf(bd, SetLock::Role::Acquire) && lockUseOf(bd, SetLock::Role::Release);
}

llvm::SmallVector<mlir::Operation *> contentsOf(mlir::Block *block) {
  llvm::SmallVector<mlir::Operation *> contents;
  for (mlir::Operation &op : *block)
    if (!op.hasTrait<mlir::OpTrait::ConstantLike>() && !op.hasTrait<mlir::OpTrait::IsTerminator>())
      contents.push_back(&op);
  return contents;
}

bool ChannelRef::operator==(const ChannelRef &other) const {
  const std::optional<TileId> id = aie::tileIdOf(tile);
  return direction == other.direction && index == other.index &&
         (tile == other.tile || (id && id == aie::tileIdOf(other.tile)));
}

std::optional<ChannelRef> numberedChannelOf(mlir::Operation *op) {
  using Found = std::optional<ChannelRef>;
  return llvm::TypeSwitch<mlir::Operation *, Found>(op)
      .Case<aie::DmaStartOp, aie::DmaOp>([](auto start) {
        return ChannelRef{start->getParentOp()->getOperand(0), start.getChannelDir(),
                          static_cast<int>(start.getChannelIndex())};
      })
      .Case<aie::ShimDmaAllocationOp, ir::BdIdResetOp>([](auto named) {
        return ChannelRef{named.getTile(), named.getChannelDir(),
                          static_cast<int>(named.getChannelIndex())};
      })
      .Case<aiex::ConfigureTaskOp, aiex::StartBdChainOp, aiex::ChannelResetOp>([](auto task) {
        return ChannelRef{task.getTile(), task.getDirection(), static_cast<int>(task.getChannel())};
      })
      .Default(Found());
}

mlir::StringAttr channelSymbolOf(mlir::Operation *op) {
  if (auto memcpy = llvm::dyn_cast<aiex::MemcpyOp>(op))
    return memcpy.getMetadataAttr().getAttr();
  auto task = llvm::dyn_cast<aiex::ConfigureTaskForOp>(op);
  return task ? task.getAllocAttr().getAttr() : nullptr;
}

bool isCopy(mlir::Operation *op) {
  return llvm::isa<amdaie::CircularCopyOp, amdaie::NpuCopyOp, amdaie::HalfCopyOp>(op);
}

llvm::SmallVector<ListedPattern, 2> listedPatternsOf(mlir::Operation *op) {
  if (auto memcpy = llvm::dyn_cast<aiex::MemcpyOp>(op)) {
    const auto offsets = llvm::map_to_vector(memcpy.getMixedOffsets(), numberOf);
    return {{{offsets.begin(), offsets.end()}, axesOf(memcpy)}};
  }
  llvm::SmallVector<ListedPattern, 2> patterns;
  for (const amdaie::CopyEnd &end : amdaie::endsOf(op))
    if (!end.literals.empty())
      patterns.push_back(patternOf(end));
  return patterns;
}

std::vector<Step> axesOf(aie::FifoOp fifo, int end) {
  std::vector<Step> axes;
  if (const aie::DimensionsAttr dimensions = fifo.getDimensions(end))
    for (const aie::DimensionAttr dimension : dimensions)
      axes.push_back({dimension.getSize(), dimension.getStride()});
  return axes;
}

Pattern patternOf(mlir::Operation *op) {
  if (auto bd = llvm::dyn_cast<aie::DmaBdOp>(op)) {
    Pattern pattern{numberOf(bd.getMixedOffset()), numberOf(bd.getMixedLength()), axesOf(bd)};
    if (const aie::PadsAttr pads = bd.getPadDimensionsAttr())
      for (const aie::PadAttr pad : pads)
        pattern.pads.push_back({pad.getBefore(), pad.getAfter()});
    return pattern;
  }
  ListedPattern listed = listedPatternsOf(op).front();
  return {offsetOf(listed), volumeOf(listed.axes), std::move(listed.axes)};
}

bool iterates(mlir::Operation *op, std::size_t axisCount) {
  mlir::Operation *parent = op->getParentOp();
  return axisCount == maxDimensions && llvm::isa<aie::DmaBdOp>(op) &&
         (isTask(parent) || llvm::isa<aie::BdChainOp>(parent));
}

} // namespace sluice::document::edit

#include "engine/passes/lower/Chains.h"

#include "engine/ir/Reader.h"
#include "engine/target/BdFields.h"
#include "engine/target/Text.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/SmallPtrSet.h>

namespace sluice::passes {

namespace {

constexpr std::int64_t shortestBurst = 64;

/// Attributes of newer compilers that change what a transfer does.
constexpr std::array unmodelledAttributes{"length_parameter", "out_of_order", "out_of_order_id"};

mlir::Block *jumpTargetOf(mlir::Block &block) {
  auto jump = block.empty() ? nullptr : llvm::dyn_cast<aie::NextBdOp>(block.back());
  return jump ? jump.getDest() : nullptr;
}

std::vector<mlir::Block *> chainFrom(mlir::Block *first) {
  std::vector<mlir::Block *> blocks;
  llvm::SmallPtrSet<mlir::Block *, 16> seen;
  for (mlir::Block *block = bdBlockAt(first); block != nullptr && seen.insert(block).second;
       block = bdBlockAfter(block))
    blocks.push_back(block);
  return blocks;
}

/// Nearest first.
llvm::SetVector<mlir::Block *> reachableIn(mlir::Region &region) {
  llvm::SetVector<mlir::Block *> blocks;
  blocks.insert(&region.front());
  for (std::size_t next = 0; next < blocks.size(); ++next)
    blocks.insert_range(blocks[next]->getSuccessors());
  return blocks;
}

template <typename Start>
StaticTask taskOf(Start start, TileId tile, mlir::Block *first) {
  return {start,
          {tile, start.getChannelDir(), narrow(start.getChannelIndex())},
          narrow(start.getRepeatCount()) + 1,
          static_cast<std::uint32_t>(start.getPadValue()),
          chainFrom(first)};
}

void readPadding(Evaluator &values, aie::DmaBdOp op, ChannelId channel, Pattern &pattern) {
  const aie::PadsAttr pads = op.getPadDimensionsAttr();
  if (!pads || pads.empty())
    return;
  if (channel.tile.kind() != TileKind::Memtile || channel.direction != Direction::MM2S)
    values.reject(op, text("only a memtile's MM2S channels can pad, not {0}", channel));
  if (pads.size() > pattern.dimensions.size())
    values.reject(op, text("padding needs a size and a stride for each of its {0}",
                           plural(std::int64_t(pads.size()), "dimension")));
  for (auto [extent, pad] : llvm::zip(pattern.dimensions, llvm::reverse(pads))) {
    extent.padBefore = pad.getBefore();
    extent.padAfter = pad.getAfter();
  }
}

Pattern patternOf(Evaluator &values, aie::DmaBdOp op, const BdContext &context) {
  Pattern pattern{.elementBits = aie::elementBitsOf(op.getBuffer().getType())};
  pattern.offset = op.getDynamicOffset() ? values.number(op.getDynamicOffset(), op)
                                         : op.getStaticOffset().value_or(0);
  const auto sizes = values.numbers(op.getStaticSizes().value_or(llvm::ArrayRef<std::int64_t>()),
                                    op.getDynamicSizes(), op);
  const auto strides = values.numbers(
      op.getStaticStrides().value_or(llvm::ArrayRef<std::int64_t>()), op.getDynamicStrides(), op);
  for (const auto [size, stride] : llvm::zip(llvm::reverse(sizes), llvm::reverse(strides)))
    pattern.dimensions.push_back({size, stride});
  readPadding(values, op, context.channel, pattern);

  const mlir::OpFoldResult length = op.getMixedLength();
  if (!length && pattern.dimensions.empty())
    values.reject(op, "a BD needs a length where its buffer's size is unknown");
  pattern.length = values.number(length, op);
  const auto spansAll = [&] {
    return pattern.length == pattern.volume() || pattern.length == pattern.volume(true);
  };
  if (const aie::IterationAttr iteration = op.getIterationAttr()) {
    pattern.iteration = {iteration.getSize(), iteration.getStride()};
    pattern.currentIteration = iteration.getCurrent();
  } else if (context.origin == BdOrigin::Sequence && pattern.dimensions.size() == maxDimensions &&
             (!spansAll() || pattern.dimensions.back().size == 1)) {
    pattern.iteration = pattern.dimensions.pop_back_val();
  }
  if (!length)
    pattern.length = pattern.volume(true);
  if (context.origin == BdOrigin::Sequence && !pattern.dimensions.empty() && !spansAll())
    values.reject(op, text("the length is {0}, but the three innermost sizes span {1}; a fourth "
                           "size counts runs of the BD",
                           plural(pattern.length, "element"), pattern.volume(true)));
  return pattern;
}

void readLock(Evaluator &values, aie::UseLockOp use, Bd &bd) {
  const LockId lock = values.lock(use.getLock(), use);
  const int amount = narrow(values.number(use.getMixedAmount(), use));
  if (use.isRelease() ? bd.release.has_value() : bd.acquire.has_value())
    values.reject(use, text("a BD can {0} only one lock", use.isRelease() ? "release" : "acquire"));
  if (use.isRelease()) {
    if (amount != 0)
      bd.release = Release{lock, amount};
  } else if (use.getAction() == aie::LockAction::Acquire && use.getAcqEn()) {
    bd.acquire = Acquire{lock, amount, Acquire::Mode::Equal};
  } else if (use.getAcqEn() && amount != 0) {
    bd.acquire = Acquire{lock, amount, Acquire::Mode::Take};
  }
}

} // namespace

aie::DmaBdOp bdOf(mlir::Block &block) {
  const auto bds = block.getOps<aie::DmaBdOp>();
  return bds.empty() ? nullptr : *bds.begin();
}

BdId idOf(mlir::Block &block) { return BdId{narrow(*bdOf(block).getBdId())}; }

mlir::Block *bdBlockAt(mlir::Block *block) {
  llvm::SmallPtrSet<mlir::Block *, 4> seen;
  while (block != nullptr && !bdOf(*block))
    block = seen.insert(block).second ? jumpTargetOf(*block) : nullptr;
  return block;
}

mlir::Block *bdBlockAfter(mlir::Block *block) {
  auto dma = llvm::dyn_cast<aie::DmaOp>(block->getParentOp());
  if (!dma)
    return bdBlockAt(jumpTargetOf(*block));
  const unsigned next = block->getParent()->getRegionNumber() + 1;
  if (next == dma->getNumRegions() && !dma.getLoop())
    return nullptr;
  return bdBlockAt(&dma->getRegion(next % dma->getNumRegions()).front());
}

std::vector<StaticTask> staticTasksOf(aie::DeviceOp device) {
  std::vector<StaticTask> tasks;
  for (mlir::Operation &container : *device.getBody()) {
    const std::optional<TileId> tile =
        aie::isDmaContainer(&container) ? aie::tileIdOf(container.getOperand(0)) : std::nullopt;
    if (!tile)
      continue;
    for (mlir::Block *block : reachableIn(container.getRegion(0))) {
      for (mlir::Operation &op : *block) {
        if (auto start = llvm::dyn_cast<aie::DmaStartOp>(op))
          tasks.push_back(taskOf(start, *tile, start.getFirstBd()));
        else if (auto dma = llvm::dyn_cast<aie::DmaOp>(op); dma && dma->getNumRegions() > 0)
          tasks.push_back(taskOf(dma, *tile, &dma->getRegion(0).front()));
      }
    }
  }
  return tasks;
}

int burstCodeOf(Evaluator &values, mlir::Operation *op, Chip chip, TileKind kind,
                std::int64_t bytes) {
  const int largest = static_cast<int>(limitsOf(BdField::Burst, kind, chip).most);
  if (bytes == 0)
    return largest;
  if (kind != TileKind::Shim)
    values.reject(op, "only a shim's BDs have a burst length");
  for (int code = 0; code <= largest; ++code)
    if (bytes == shortestBurst << code)
      return code;
  values.reject(op,
                text("the burst length is {0} bytes, but must be a power of two from {1} to {2}",
                     bytes, shortestBurst, shortestBurst << largest));
  return largest;
}

Bd makeBd(Evaluator &values, mlir::Operation *op, const BdContext &context, Place place,
          const Pattern &pattern, std::int64_t burstLength) {
  rejectUnmodelled(values, op);
  const TileId tile = context.channel.tile;
  const bool isShim = tile.kind() == TileKind::Shim;
  if (isShim == place.tile.has_value())
    values.reject(op, isShim
                          ? text("{0} reaches only host memory, not that of {1}", tile, *place.tile)
                          : text("{0} cannot reach host memory; only shims do", tile));
  Bd bd{.memory = place.tile.value_or(tile),
        .argument = place.argument,
        .address = place.address,
        .burst = burstCodeOf(values, op, context.chip, tile.kind(), burstLength),
        .axCache = isShim && context.origin == BdOrigin::Sequence ? runTimeAxCache : 0};
  if (Result<void> applied = applyPattern(bd, tile.kind(), pattern); !applied)
    values.reject(op, std::move(applied.error().message), applied.error().kind);
  return bd;
}

Bd readBd(Evaluator &values, mlir::Block &block, const BdContext &context) {
  aie::DmaBdOp op = bdOf(block);
  Bd extras;
  for (mlir::Operation &other : block) {
    if (auto use = llvm::dyn_cast<aie::UseLockOp>(other))
      readLock(values, use, extras);
    else if (auto packet = llvm::dyn_cast<aie::DmaBdPacketOp>(other))
      extras.packet = {PacketId{narrow(packet.getPacketId())}, narrow(packet.getPacketType())};
    else if (llvm::isa<aie::DmaBdOp>(other) && &other != op)
      values.reject(&other, "a block holds one BD; continue with aie.next_bd to another block");
    else if (!other.isRegistered() && ir::mayUseHardware(&other))
      values.reject(&other, text("{0} is not known in a BD", other.getName().getStringRef()),
                    problem::notModelled);
    else if (&other != op && other.getNumResults() > 0)
      values.evaluate(&other);
  }
  const Place place = values.place(op.getBuffer(), op);
  Bd bd = makeBd(values, op, context, place, patternOf(values, op, context),
                 numberOrZero(op.getBurstLengthAttr()));
  bd.acquire = extras.acquire;
  bd.release = extras.release;
  bd.packet = op.getPacketAttr() ? headerOf(op.getPacketAttr()) : extras.packet;
  if (const std::optional<std::int64_t> next = op.getNextBdId()) {
    if (*next < 0 ||
        (*next >= resourcesOf(context.channel.tile.kind()).bds && !bdBlockAfter(&block)))
      values.reject(op, text("{0} has no BD {1} to continue with", context.channel.tile, *next));
    bd.next = BdId{narrow(*next)};
  }
  return bd;
}

void rejectUnmodelled(Evaluator &values, mlir::Operation *op) {
  for (const mlir::NamedAttribute attribute : op->getDiscardableAttrs())
    if (llvm::is_contained(unmodelledAttributes, attribute.getName().getValue()))
      values.reject(op, text("the attribute {0} is not modelled", attribute.getName().getValue()),
                    problem::notModelled);
}

std::optional<PacketHeader> headerOf(aie::PacketAttr packet) {
  if (!packet)
    return std::nullopt;
  return PacketHeader{PacketId{narrow(packet.getId())}, narrow(packet.getPacketType())};
}

std::optional<std::string> whyMissing(Device device, ChannelId channel) {
  if (!device.contains(channel.tile))
    return text("{0} has no tile ({1},{2})", device, channel.tile.column, channel.tile.row);
  if (device.chip == Chip::Npu1 && device.columns > Device{}.columns &&
      channel.tile == TileId{0, 0})
    return "the first of npu1's five columns has no shim DMA";
  const int channels = resourcesOf(channel.tile.kind()).channelsPerDirection;
  if (channel.index < 0 || channel.index >= channels)
    return text("{0} does not exist: the tile has {1} channels each way", channel, channels);
  return std::nullopt;
}

} // namespace sluice::passes

#include "engine/ir/aie/DmaOps.h"
#include "engine/ir/aie/FifoOps.h"
#include "engine/ir/aie/Format.h"
#include "engine/ir/aiex/CommandOps.h"
#include "engine/ir/aiex/ShorthandOps.h"
#include "engine/ir/aiex/TaskOps.h"
#include "engine/ir/rules/Checker.h"

#include <llvm/ADT/TypeSwitch.h>

namespace sluice::ir {
namespace {

using mlir::Block;
using mlir::Operation;

constexpr std::int64_t bitsPerWord = 32;

/// The channel that runs some BDs, as far as it is known.
struct Runner {
  TileKind kind;
  std::optional<TileId> tile;
  Direction direction;
  int index;
};

bool isWholeWords(std::int64_t elements, std::int64_t bits) {
  return (elements % bitsPerWord) * (bits % bitsPerWord) % bitsPerWord == 0;
}

void checkReach(Checker &checker, Operation *op, mlir::Value resource, const Runner &runner) {
  const auto owner = ownerOf(resource);
  if (!owner || !runner.tile || *owner == *runner.tile)
    return;
  const ChannelId channel{*runner.tile, runner.direction, runner.index};
  checker.require(reachesNeighbours(channel) && owner->row == runner.tile->row &&
                      std::abs(owner->column - runner.tile->column) == 1,
                  op, "{0} cannot reach the memory and locks of {1}", channel, *owner);
}

void checkPadding(Checker &checker, aie::DmaBdOp bd, const Runner &runner, std::int64_t length) {
  const auto pads = bd.getPadDimensions().value_or(llvm::ArrayRef<aie::PadAttr>());
  if (pads.empty())
    return;
  const auto sizes = bd.getMixedSizes();
  if (!checker.require(runner.kind == TileKind::Memtile && runner.direction == Direction::MM2S, bd,
                       "only a memtile's MM2S channels can pad") ||
      !checker.require(pads.size() == sizes.size(), bd,
                       "padding needs one entry for each of the BD's {0}",
                       plural(std::ssize(sizes), "dimension")))
    return;
  double padded = 1;
  for (const auto [pad, size] : llvm::zip(pads, sizes)) {
    checker.require(pad.getBefore() >= 0 && pad.getAfter() >= 0, bd, "padding cannot be negative");
    padded *= static_cast<double>(pad.getBefore()) + static_cast<double>(pad.getAfter()) +
              static_cast<double>(aie::constantOf(size).value_or(1));
  }
  checker.require(padded <= static_cast<double>(length), bd,
                  "with its padding this pattern is longer than the BD's {0} elements", length);
  const std::int64_t bits = aie::elementBitsOf(bd.getBuffer().getType());
  checker.require(isWholeWords(pads.back().getBefore(), bits) &&
                      isWholeWords(pads.back().getAfter(), bits),
                  bd, "the innermost padding must be whole words");
}

void checkPattern(Checker &checker, aie::DmaBdOp bd, std::int64_t bits) {
  const auto sizes = bd.getMixedSizes();
  const auto strides = bd.getMixedStrides();
  double furthest = 0;
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    const auto size = aie::constantOf(sizes[i]);
    const auto stride = aie::constantOf(strides[i]);
    if (!checker.require(size && stride, bd,
                         "the sizes and strides of a static BD must be constants") ||
        !checker.require(*size >= 1 && *stride >= 0, bd,
                         "sizes must be positive, and strides cannot be negative"))
      return;
    furthest += static_cast<double>(*size - 1) * static_cast<double>(*stride);
    if (i + 1 < sizes.size())
      checker.require(*size == 1 || isWholeWords(*stride, bits), bd,
                      "a stride of {0} elements of {1} bits is not whole words", *stride, bits);
    else if (bits != bitsPerWord)
      checker.require(
          *stride == 1 && isWholeWords(*size, bits), bd,
          "with elements of {0} bits, the innermost dimension must be whole words with stride 1",
          bits);
  }
  const std::int64_t elements = bd.getBuffer().getType().getNumElements();
  checker.require(
      sizes.empty() || furthest < static_cast<double>(elements), bd,
      "this pattern reaches {0:f0} elements past its start, and the buffer has only {1}", furthest,
      elements);
}

/// Dimensions that the tile lacks can be merged away only if the length stays within the pattern.
void checkRank(Checker &checker, aie::DmaBdOp bd, TileKind kind, std::int64_t length) {
  const auto sizes = bd.getMixedSizes();
  double spanned = 1;
  for (const mlir::OpFoldResult size : sizes)
    spanned *= static_cast<double>(aie::constantOf(size).value_or(1));
  checker.require(
      std::ssize(sizes) <= resourcesOf(kind).dimensions || static_cast<double>(length) <= spanned,
      bd, "a {0}'s BD has {1} dimensions; these {2} do not merge, as the length runs past them",
      kind, resourcesOf(kind).dimensions, sizes.size());
}

void checkStaticBd(Checker &checker, aie::DmaBdOp bd, const Runner &runner) {
  Operation *buffer = bd.getBuffer().getDefiningOp();
  const auto offset = aie::constantOf(bd.getMixedOffset());
  const auto length = aie::constantOf(bd.getMixedLength());
  const std::int64_t bits = aie::elementBitsOf(bd.getBuffer().getType());
  if (!checker.require(llvm::isa_and_present<aie::BufferOp, aie::ExternalBufferOp>(buffer), bd,
                       "a static BD needs an aie.buffer or an aie.external_buffer") ||
      !checker.require(llvm::isa<aie::ExternalBufferOp>(buffer) == (runner.kind == TileKind::Shim),
                       bd, "a shim moves external buffers, and only a shim does") ||
      !checker.require(offset && length, bd,
                       "the offset and length of a static BD must be constants") ||
      !checker.require(llvm::isUInt<40>(*offset) && llvm::isUInt<40>(*length), bd,
                       "a BD's offset and length must be from 0 to 2^40"))
    return;
  checker.require(isWholeWords(*length, bits), bd,
                  "a length of {0} elements of {1} bits is not whole words", *length, bits);
  auto local = llvm::dyn_cast<aie::BufferOp>(buffer);
  const std::int64_t address = local ? local.getAddress().value_or(0) : 0;
  checker.require((address % bytesPerWord * 8 + *offset % bitsPerWord * bits) % bitsPerWord == 0,
                  bd, "this BD does not start at a whole word");
  checkPattern(checker, bd, bits);
  checkPadding(checker, bd, runner, *length);
  checkRank(checker, bd, runner.kind, *length);
  checker.require(!bd.getBdIdVal(), bd, "only a task's BD can have a run-time ID");
  checker.require(bd.getBurstLength() == 0 || runner.kind == TileKind::Shim, bd,
                  "only a shim's BDs have a burst length");
  if (const auto iteration = bd.getIteration()) {
    checker.require(iteration->getSize() >= 1 && iteration->getCurrent() >= 0 &&
                        iteration->getCurrent() < iteration->getSize(),
                    bd, "an iteration needs a positive size, and a current step below it");
    checker.require(iteration->getStride() >= 1 && isWholeWords(iteration->getStride(), bits), bd,
                    "an iteration's stride must be a positive number of whole words");
  }
  for (const auto id : {bd.getBdId(), bd.getNextBdId()}) {
    checker.require(id.value_or(0) >= 0, bd, "BD IDs are numbered from 0");
    if (id >= resourcesOf(runner.kind).bds && id < raw(firstOverflowBdId))
      checker.report(problem::fieldOverLimit, bd,
                     text("a {0} has BD IDs 0 to {1}, so there is no BD {2}", runner.kind,
                          resourcesOf(runner.kind).bds - 1, *id));
  }
}

/// What holds for the block of a BD, in a container or in a task.
void checkBdBlock(Checker &checker, Block &block, const std::optional<Runner> &runner,
                  bool isStatic) {
  int bds = 0;
  std::array<int, 2> lockUses{};
  for (Operation &op : block) {
    if (auto bd = llvm::dyn_cast<aie::DmaBdOp>(op)) {
      checker.require(++bds == 1, bd, "a block holds one BD; start another with aie.next_bd");
      checker.requirePacket(bd, bd.getPacketAttr());
      if (isStatic)
        checkStaticBd(checker, bd, *runner);
      else
        checker.require(!bd.getIteration() || aie::syntaxOf(bd) == Syntax::AfterAugust2026, bd,
                        "a task's BD has no iteration attribute; give it a fourth size and stride");
    } else if (auto use = llvm::dyn_cast<aie::UseLockOp>(op)) {
      checker.require(++lockUses[use.isRelease() ? 1 : 0] == 1, use, "a BD can {0} only one lock",
                      use.isRelease() ? "release" : "acquire");
      checker.require(!isStatic || aie::constantOf(use.getMixedAmount()), use,
                      "in a static BD a lock's amount must be a constant");
    } else if (auto packet = llvm::dyn_cast<aie::DmaBdPacketOp>(op)) {
      checker.requirePacket(packet, aie::PacketAttr::get(op.getContext(), packet.getPacketType(),
                                                         packet.getPacketId()));
    }
    if (runner && llvm::isa<aie::DmaBdOp, aie::UseLockOp>(op))
      checkReach(checker, &op, op.getOperand(0), *runner);
  }
  if (bds == 0 && lockUses != std::array<int, 2>{})
    checker.require(false, &block.front(), "a DMA uses a lock only in the block of an aie.dma_bd");
}

void checkTerminators(Checker &checker, mlir::Region &body) {
  for (Block &block : body)
    checker.require(llvm::isa<aie::DmaStartOp, aie::NextBdOp, aie::EndOp>(block.back()),
                    &block.back(), "a block of BDs ends in aie.dma_start, aie.next_bd or aie.end");
}

template <typename Start>
std::optional<Runner> runnerOf(Checker &checker, Start start, mlir::Value tile) {
  const TileKind kind = *aie::tileKindOf(tile);
  checker.require(start.getRepeatCount() >= 0, start, "a repeat count cannot be negative");
  checker.require(start.getPadValue() == 0 ||
                      (kind == TileKind::Memtile && start.getChannelDir() == Direction::MM2S &&
                       checker.target.chip == Chip::Npu2),
                  start, "only the MM2S channels of npu2's memtiles have a pad value");
  if (!checker.requireChannel(start, kind, start.getChannelIndex()))
    return std::nullopt;
  return Runner{kind, aie::tileIdOf(tile), start.getChannelDir(),
                static_cast<int>(start.getChannelIndex())};
}

void checkContainer(Checker &checker, Operation *container, TileKind kind) {
  const mlir::Value tile = container->getOperand(0);
  if (!checker.requireTile(container, tile, kind) ||
      !checker.require(container->getParentOp() == checker.device, container,
                       "a DMA program belongs directly in the device"))
    return;
  mlir::Region &body = container->getRegion(0);
  checkTerminators(checker, body);
  llvm::DenseSet<Block *> seen;
  for (Operation &op : body.getOps()) {
    if (auto start = llvm::dyn_cast<aie::DmaStartOp>(op)) {
      const auto runner = runnerOf(checker, start, tile);
      for (Block *block = start.getFirstBd(); runner && block && seen.insert(block).second;) {
        checkBdBlock(checker, *block, runner, true);
        auto next = llvm::dyn_cast<aie::NextBdOp>(block->back());
        block = next ? next.getDest() : nullptr;
      }
    } else if (auto dma = llvm::dyn_cast<aie::DmaOp>(op)) {
      checker.require(body.hasOneBlock(), dma,
                      "aie.dma cannot share a DMA program with aie.dma_start");
      checker.require(!dma.getBds().empty(), dma, "aie.dma needs a BD");
      const auto runner = runnerOf(checker, dma, tile);
      for (mlir::Region &bd : dma.getBds())
        if (checker.require(!bd.getOps<aie::DmaBdOp>().empty(), dma,
                            "each region of aie.dma needs an aie.dma_bd"))
          checkBdBlock(checker, bd.front(), runner, true);
    }
  }
}

void checkUseLock(Checker &checker, aie::UseLockOp use) {
  const mlir::Value lock = use.getLock();
  checker.require(!lock.getDefiningOp() ||
                      !llvm::isa<aie::TileOp, aie::BufferOp>(lock.getDefiningOp()),
                  use, "aie.use_lock needs an aie.lock");
  checker.require(!llvm::isa<aie::DeviceOp, aie::RuntimeSequenceOp>(use->getParentOp()), use,
                  "only cores and BDs use locks; a sequence can set one with aiex.set_lock");
}

void checkRearmBinding(Checker &checker, aie::RearmBindingOp binding) {
  const std::size_t channels = binding.getChannelTiles().size();
  const auto heads = binding.getHeadBdIds();
  const auto repeats = binding.getRepeatCounts();
  if (!checker.require(binding.getChannelDirs().size() == channels &&
                           binding.getChannelIndices().size() == channels &&
                           binding.getLockInits().size() == binding.getLocks().size() &&
                           heads.has_value() == repeats.has_value() &&
                           (!heads || (heads->size() == channels && repeats->size() == channels)),
                       binding,
                       "a binding's lists need an entry for each of its channels or locks"))
    return;
  for (const auto [tile, direction, index] :
       llvm::zip(binding.getChannelTiles(), binding.getChannelDirs(), binding.getChannelIndices()))
    if (checker.requireTile(binding, tile) &&
        checker.requireChannel(binding, *aie::tileKindOf(tile), index))
      checker.require(aie::tileKindOf(tile) != TileKind::Shim && (direction == 0 || direction == 1),
                      binding,
                      "a binding's channels are on memtiles and core tiles, with direction 0 or 1");
  for (const mlir::Value lock : binding.getLocks())
    checker.require(lock.getDefiningOp<aie::LockOp>() != nullptr, binding, "expected an aie.lock");
}

void checkArguments(Checker &checker, Operation *call, mlir::ValueRange given,
                    mlir::Region &callee) {
  if (!checker.require(given.size() == callee.getNumArguments(), call, "expected {0}, not {1}",
                       plural(callee.getNumArguments(), "argument"), given.size()))
    return;
  for (const auto [index, value] : llvm::enumerate(given))
    checker.require(value.getType() == callee.getArgument(index).getType(), call,
                    "argument {0} is a {1}, not a {2}", index, value.getType(),
                    callee.getArgument(index).getType());
}

void checkTask(Checker &checker, Operation *task, const std::optional<Runner> &runner) {
  checkTerminators(checker, task->getRegion(0));
  if (checker.require(!task->getRegion(0).empty(), task, "a task needs a BD"))
    for (Block &block : task->getRegion(0))
      checkBdBlock(checker, block, runner, false);
}

aie::DeviceOp deviceNamed(Checker &checker, Operation *user, mlir::FlatSymbolRefAttr name) {
  aie::DeviceOp found;
  if (Block *module = checker.device->getBlock())
    for (aie::DeviceOp device : module->getOps<aie::DeviceOp>())
      if (device.getName() == name.getValue())
        found = device;
  checker.require(found != nullptr, user, "there is no device called @{0}", name.getValue());
  return found;
}

void checkConfigure(Checker &checker, aiex::ConfigureOp configure) {
  aie::DeviceOp device = deviceNamed(checker, configure, configure.getSymbolAttr());
  // A device that comes later has not been verified yet.
  if (!device || !device.getDeviceAttr() || device->getNumRegions() != 1)
    return;
  checker.require(device.getTarget().chip == checker.target.chip, configure,
                  "@{0} is for {1}, and this device for {2}", device.getName(), device.getTarget(),
                  checker.target);
  configure.walk([&](aiex::RunOp run) {
    aie::RuntimeSequenceOp callee;
    for (auto sequence : device.getBodyRegion().getOps<aie::RuntimeSequenceOp>())
      if (sequence.getName() == run.getRuntimeSequenceSymbol() && sequence->getNumRegions() == 1)
        callee = sequence;
    if (checker.require(callee != nullptr, run, "@{0} has no sequence called @{1}",
                        device.getName(), run.getRuntimeSequenceSymbol()))
      checkArguments(checker, run, run.getArgs(), callee.getBodyRegion());
  });
}

} // namespace

bool checkDmaOp(Checker &checker, Operation *op) {
  bool handled = true;
  llvm::TypeSwitch<Operation *>(op)
      .Case([&](aie::DmaBdOp) {
        Operation *parent = op->getParentOp();
        checker.require(aie::isDmaContainer(parent) || !parent->isRegistered() ||
                            llvm::isa<aiex::ConfigureTaskForOp, aiex::ConfigureTaskOp, aie::DmaOp,
                                      aie::BdChainOp>(parent),
                        op, "a BD belongs in a DMA program, a task or a bd_chain");
      })
      .Case([&](aie::UseLockOp use) { checkUseLock(checker, use); })
      .Case([&](aie::MemOp) { checkContainer(checker, op, TileKind::Core); })
      .Case([&](aie::MemtileDmaOp) { checkContainer(checker, op, TileKind::Memtile); })
      .Case([&](aie::ShimDmaOp) { checkContainer(checker, op, TileKind::Shim); })
      .Case([&](aie::BdChainOp) { checkTask(checker, op, std::nullopt); })
      .Case([&](aie::ShimDmaAllocationOp allocation) {
        checker.requireTile(op, allocation.getTile(), TileKind::Shim);

        checker.requirePacket(op, allocation.getPacketAttr());
      })
      .Case([&](aie::RearmBindingOp binding) { checkRearmBinding(checker, binding); })
      .Default([&](Operation *) { handled = false; });
  return handled;
}

void checkSequenceOp(Checker &checker, Operation *op) {
  if (auto configure = llvm::dyn_cast<aiex::ConfigureOp>(op))
    return checkConfigure(checker, configure);
  if (llvm::isa<aiex::RunOp>(op))
    checker.require(op->getParentOfType<aiex::ConfigureOp>() != nullptr, op,
                    "aiex.run belongs in an aiex.configure");
  // Inside a configure, names are those of the other device.
  if (op->getParentOfType<aiex::ConfigureOp>())
    return;
  const auto checkChain = [&](auto start) {
    if (auto chain = checker.requireSymbol<aie::BdChainOp>(op, start.getSymbolAttr(), "bd_chain"))
      checkArguments(checker, op, start.getArgs(), chain.getBody());
  };
  const auto onChannel = [&](auto user) {
    return checker.requireTile(op, user.getTile()) &&
           checker.requireChannel(op, *aie::tileKindOf(user.getTile()), user.getChannel());
  };
  llvm::TypeSwitch<Operation *>(op)
      .Case([&](aiex::MemcpyOp copy) { checker.requirePacket(op, copy.getPacketAttr()); })
      .Case([&](aiex::DmaWaitOp wait) {
        checker.requireSymbol<Operation *>(op, wait.getSymbolAttr(), "fifo or shim_dma_allocation");
      })
      .Case([&](aiex::ConfigureTaskForOp) { checkTask(checker, op, std::nullopt); })
      .Case([&](aiex::ConfigureTaskOp task) {
        if (onChannel(task) && checker.requirePacket(op, task.getPacketAttr()))
          checkTask(checker, op,
                    Runner{*aie::tileKindOf(task.getTile()), aie::tileIdOf(task.getTile()),
                           task.getDirection(), static_cast<int>(task.getChannel())});
      })
      .Case([&](aiex::StartBdChainOp start) {
        onChannel(start);
        checkChain(start);
      })
      .Case([&](aiex::StartBdChainForOp start) { checkChain(start); })
      .Case([&](aiex::RtpWriteOp write) {
        checker.requireSymbol<aie::BufferOp>(op, write.getBufferAttr(), "buffer");
      })
      .Case([&](aiex::SetLockOp set) {
        checker.require(set.getLock().getDefiningOp<aie::LockOp>() != nullptr, op,
                        "aiex.set_lock needs an aie.lock");
        checker.require(set.getValue() >= 0 && set.getValue() <= maxLockValue, op,
                        "a lock holds 0 to {0}", maxLockValue);
      })
      .Case([&](aiex::ChannelResetOp reset) {
        if (onChannel(reset))
          checker.require(aie::tileKindOf(reset.getTile()) != TileKind::Shim, op,
                          "a shim's channels cannot be reset");
      })
      .Case([&](aiex::CoreResetOp reset) {
        checker.requireTile(op, reset.getTile(), TileKind::Core);
      })
      .Case([&](aiex::ReadScratchpadParameterOp) {
        checker.require(op->getParentOfType<aie::CoreOp>() != nullptr, op,
                        "only a core can read a scratchpad parameter");
        checker.require(op->getResult(0).getType() != mlir::Float32Type::get(op->getContext()), op,
                        "a scratchpad parameter loses its top two bits, so it cannot be an f32");
      })
      .Case<aiex::MulticastOp, aiex::MulticastDestOp, aiex::BroadcastPacketOp,
            aiex::BroadcastDestOp>(
          [&](Operation *) { checker.requireTile(op, op->getOperand(0)); });
}

} // namespace sluice::ir

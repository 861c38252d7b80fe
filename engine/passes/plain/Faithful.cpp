#include "engine/passes/plain/Faithful.h"

#include "engine/ir/aie/Format.h"
#include "engine/ir/aiex/CommandOps.h"
#include "engine/ir/aiex/ShorthandOps.h"
#include "engine/ir/aiex/TaskOps.h"
#include "engine/passes/lower/Chains.h"
#include "engine/target/BdFields.h"

#include <llvm/ADT/TypeSwitch.h>
#include <mlir/Dialect/SCF/IR/SCF.h>

namespace sluice::passes {
namespace {

using ir::Syntax;
using mlir::Operation;

/// Whether one shim BD holds the pattern dimension for dimension. Sluice merges and splits them
/// until it does, where mlir-aie fails, or makes slices that each send a token.
template <typename Op>
bool fitsAsWritten(Op op, Syntax syntax) {
  auto sizes = mlir::getConstantIntValues(op.getMixedSizes());
  auto strides = mlir::getConstantIntValues(op.getMixedStrides());
  if (!sizes || !strides)
    return false;
  if (sizes->empty())
    return true;
  sizes->insert(sizes->begin(), maxDimensions - sizes->size(), 1);
  strides->insert(strides->begin(), maxDimensions - strides->size(), 0);
  const std::int64_t bits = aie::elementBitsOf(op->getOperand(0).getType());
  const auto most = [](BdField field) { return limitsOf(field, TileKind::Shim).most; };
  const auto steps = llvm::ArrayRef(*strides).drop_back(strides->back() == 1 ? 1 : 0);
  const bool stepsFit = llvm::all_of(steps, [&](std::int64_t stride) {
    const std::int64_t step = boundedProduct(stride, bits);
    return step >= 0 && step % bitsPerWord == 0 && step / bitsPerWord <= most(BdField::Step0);
  });
  const auto inner = llvm::ArrayRef(*sizes).drop_front();
  const auto innerStrides = llvm::ArrayRef(*strides).drop_front();
  const bool isLinear = isContiguous(inner, innerStrides) &&
                        (syntax >= Syntax::August2026 || innerStrides.take_front(2).equals({0, 0}));
  const bool wrapsFit = inner[1] <= most(BdField::Wrap0) &&
                        boundedProduct(inner[2], bits) / bitsPerWord <= most(BdField::Wrap0);
  return stepsFit && (isLinear || wrapsFit) && boundedProduct(inner[2], bits) % bitsPerWord == 0 &&
         sizes->front() <= most(BdField::IterationWrap);
}

/// Its tasks have no empty BDs and no successors by number, and a fourth dimension is always the
/// iteration, which the length leaves out.
bool suitsATask(aie::DmaBdOp bd) {
  const auto sizes = *mlir::getConstantIntValues(bd.getMixedSizes());
  return !bd.getIteration() && !bd.getNextBdId() && aie::constantOf(bd.getMixedLength()) != 0 &&
         (sizes.size() < maxDimensions ||
          aie::constantOf(bd.getMixedLength()) == sizes[1] * sizes[2] * sizes[3]);
}

/// Each block must be a start, a BD that runs, or the end; and starts must all be of one kind.
bool hasPlainBlocks(Operation *container, const llvm::DenseSet<mlir::Block *> &running) {
  mlir::Region &body = container->getRegion(0);
  if (const auto dmas = body.getOps<aie::DmaOp>(); !dmas.empty())
    return body.hasOneBlock() && llvm::all_of(dmas, [](aie::DmaOp dma) {
             return llvm::all_of(dma.getBds(), [](mlir::Region &bd) {
               return llvm::range_size(bd.getOps<aie::UseLockOp>()) == 2;
             });
           });
  return llvm::all_of(body, [&](mlir::Block &block) {
    if (auto start = llvm::dyn_cast<aie::DmaStartOp>(block.back()))
      return !bdOf(block) && bdOf(*start.getFirstBd()) &&
             (block.isEntryBlock() || !block.hasNoPredecessors());
    return bdOf(block) ? running.contains(&block) : block.getNumSuccessors() == 0;
  });
}

bool usesScalars(aie::RuntimeSequenceOp sequence) {
  return llvm::any_of(sequence.getBody()->getArguments(), [](mlir::Value value) {
    return !llvm::isa<mlir::BaseMemRefType>(value.getType()) && !value.use_empty();
  });
}

} // namespace

bool isContiguous(llvm::ArrayRef<std::int64_t> sizes, llvm::ArrayRef<std::int64_t> strides) {
  std::int64_t covered = 1;
  for (const auto [size, stride] : llvm::zip(llvm::reverse(sizes), llvm::reverse(strides))) {
    if (size != 1 && stride != covered)
      return false;
    covered = boundedProduct(covered, size);
  }
  return strides.back() == 1;
}

bool compilesFaithfully(aie::RuntimeSequenceOp sequence, Syntax syntax, bool isCalled) {
  const auto isFaithful = [&](Operation *op) {
    return llvm::TypeSwitch<Operation *, bool>(op)
        .Case([](aiex::ConfigureTaskOp task) {
          return aie::tileKindOf(task.getTile()) == TileKind::Shim;
        })
        .Case([](aiex::StartBdChainOp task) {
          return aie::tileKindOf(task.getTile()) == TileKind::Shim;
        })
        .Case([&](aiex::PushQueueOp push) {
          return push.getChannelId().tile.kind() != TileKind::Memtile ||
                 syntax >= Syntax::August2026;
        })
        .Case([&](aiex::MemcpyOp memcpy) {
          return fitsAsWritten(memcpy, syntax) &&
                 aie::elementBitsOf(memcpy.getMemref().getType()) <= bitsPerWord;
        })
        .Case([&](aie::DmaBdOp bd) { return fitsAsWritten(bd, syntax) && suitsATask(bd); })
        .Case([&](aiex::AddressPatchOp) { return !isCalled; })
        .Case<aie::UseLockOp, aiex::BdPoolPopOp, aiex::MaskPollOp>(
            [](Operation *) { return false; })
        .Default(true);
  };
  const auto isFaithfulWithin = [&](Operation *root) {
    return !root->walk([&](Operation *op) {
                  return isFaithful(op) ? mlir::WalkResult::advance()
                                        : mlir::WalkResult::interrupt();
                })
                .wasInterrupted();
  };
  // Its binaries leave out what depends on a scalar.
  const Syntax written = aie::syntaxOf(sequence);
  return written <= syntax && written != Syntax::Iree && !usesScalars(sequence) &&
         isFaithfulWithin(sequence) &&
         llvm::all_of(sequence->getBlock()->getOps<aie::BdChainOp>(), isFaithfulWithin);
}

bool isTooNewFor(Syntax syntax, aie::RuntimeSequenceOp sequence) {
  if (aie::syntaxOf(sequence) <= syntax)
    return false;
  const bool isMarch = syntax < Syntax::August2026;
  bool found = isMarch && usesScalars(sequence);
  sequence.walk([&](Operation *op) {
    const bool needsAugust =
        llvm::isa_and_present<mlir::scf::SCFDialect>(op->getDialect()) ||
        llvm::isa<aiex::BdPoolPopOp, aiex::ChannelResetOp, aiex::ChannelResetForOp,
                  aiex::CoreResetOp, aiex::CreateScratchpadOp, aiex::SyncScratchpadOp>(op);
    found |= llvm::isa<aiex::MaskPollOp>(op) || (isMarch && needsAugust);
  });
  return found;
}

bool takesStrides(aie::DmaBdOp bd, TileKind kind) {
  const auto sizes = mlir::getConstantIntValues(bd.getMixedSizes());
  const auto strides = mlir::getConstantIntValues(bd.getMixedStrides());
  if (!sizes || !strides || sizes->empty())
    return sizes && strides;
  const mlir::BaseMemRefType type = bd.getBuffer().getType();
  const std::int64_t elements = type.hasStaticShape() ? type.getNumElements() : 0;
  std::int64_t last = 0;
  for (const auto [size, stride] : llvm::zip(*sizes, *strides)) {
    if (stride < 1 || stride > elements)
      return false;
    last += boundedProduct(size - 1, stride);
  }
  return last < elements && std::ssize(*sizes) <= resourcesOf(kind).dimensions &&
         (aie::elementBitsOf(type) == bitsPerWord ||
          (strides->back() == 1 && sizes->back() * aie::elementBitsOf(type) % bitsPerWord == 0));
}

std::set<TileId> tilesWithOddPrograms(aie::DeviceOp device) {
  std::set<TileId> odd;
  llvm::DenseSet<mlir::Block *> running;
  for (const StaticTask &task : staticTasksOf(device))
    for (mlir::Block *block : task.blocks) {
      running.insert(block);
      if (!takesStrides(bdOf(*block), task.channel.tile.kind()))
        odd.insert(task.channel.tile);
    }
  std::set<TileId> seen;
  for (Operation &op : *device.getBody())
    if (aie::isDmaContainer(&op))
      if (const TileId tile = *aie::tileIdOf(op.getOperand(0));
          !seen.insert(tile).second || !hasPlainBlocks(&op, running))
        odd.insert(tile);
  std::erase_if(odd, [](TileId tile) { return tile.kind() == TileKind::Shim; });
  return odd;
}

} // namespace sluice::passes

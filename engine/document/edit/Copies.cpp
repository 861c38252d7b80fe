#include "engine/document/edit/Copies.h"

#include "engine/document/edit/Channels.h"
#include "engine/ir/Locations.h"
#include "engine/passes/amdaie/Workgroup.h"
#include "engine/target/Text.h"

#include <mlir/Dialect/Arith/IR/Arith.h>

namespace sluice::document::edit {
namespace {

/// The op that gives the copy's end on the host its ID, or null.
amdaie::BdIdOp idOf(mlir::Operation *copy) {
  for (const amdaie::CopyEnd &end : amdaie::endsOf(copy))
    if (end.bd && end.isHost())
      return end.bd.getDefiningOp<amdaie::BdIdOp>();
  return nullptr;
}

Result<void> checkOnlyAwaited(mlir::Operation *copy) {
  for (mlir::Operation *user : copy->getUsers())
    if (!llvm::isa<amdaie::WaitOp>(user))
      return refuse(text("its result is handed on, on line {0}", ir::locationOf(user).line), copy);
  return {};
}

Result<void> checkUnchained(mlir::Operation *copy) {
  auto half = llvm::dyn_cast<amdaie::HalfCopyOp>(copy);
  if (half && (half.getNextBd() || (half.getStartBd() && half.getStartBd() != half.getBd())))
    return refuse("IREE has chained it to other copies by their BD IDs; open the IR from before "
                  "iree-amdaie-insert-dma-bd-chain",
                  copy);
  return checkOnlyAwaited(copy);
}

/// If the transfers are known, so is all that amdaie::endsOf() relies on.
Result<void> checkKnown(const Draft &draft, mlir::Operation *copy) {
  if (draft.snapshot().transferAt(ir::locationOf(copy)) == nullptr)
    return refuse("this copy has no pattern on a channel", copy);
  return {};
}

} // namespace

Result<void> checkSingleTask(const Draft &draft, mlir::Operation *copy) {
  return checkKnown(draft, copy).and_then([&]() -> Result<void> {
    if (llvm::isa<amdaie::CircularCopyOp>(copy))
      return refuse("a connection has one circular copy, and no more", copy);
    if (listedPatternsOf(copy).size() != 1 || !idOf(copy))
      return refuse("this copy is not one BD of a shim", copy);
    return checkUnchained(copy);
  });
}

void assignCopyPattern(mlir::Operation *copy, llvm::ArrayRef<std::int64_t> offsets,
                       llvm::ArrayRef<std::int64_t> sizes, llvm::ArrayRef<std::int64_t> strides) {
  const auto assignToEnd = [&](auto op) {
    if (op.getSourceStaticSizes().empty()) {
      op.clearTargetPattern();
      op.setTargetStaticOffsets(offsets);
      op.setTargetStaticSizes(sizes);
      op.setTargetStaticStrides(strides);
    } else {
      op.clearSourcePattern();
      op.setSourceStaticOffsets(offsets);
      op.setSourceStaticSizes(sizes);
      op.setSourceStaticStrides(strides);
    }
  };
  if (auto half = llvm::dyn_cast<amdaie::HalfCopyOp>(copy)) {
    half.clearPattern();
    half.setStaticOffsets(offsets);
    half.setStaticSizes(sizes);
    half.setStaticStrides(strides);
  } else if (auto circular = llvm::dyn_cast<amdaie::CircularCopyOp>(copy)) {
    assignToEnd(circular);
  } else {
    assignToEnd(llvm::cast<amdaie::NpuCopyOp>(copy));
  }
}

Result<void> removeCopy(Draft &draft, mlir::Operation *copy) {
  return checkKnown(draft, copy).and_then([&] { return checkUnchained(copy); }).map([&] {
    while (!copy->use_empty()) {
      mlir::OpOperand &token = *copy->use_begin();
      mlir::Operation *wait = token.getOwner();
      wait->eraseOperand(token.getOperandNumber());
      if (wait->getNumOperands() == 0)
        draft.erase(wait);
      else
        draft.touch(wait);
    }
    const amdaie::BdIdOp id = idOf(copy);
    draft.erase(copy);
    if (id && id->use_empty())
      draft.erase(id);
  });
}

Result<mlir::Operation *> duplicateCopy(Draft &draft, mlir::Operation *copy) {
  if (Result<void> single = checkSingleTask(draft, copy); !single)
    return tl::unexpected(single.error());
  const std::optional<BdId> unused = unusedIdBeside(draft, copy);
  if (!unused)
    return refuse("no BD ID of its shim is known to be free for another transfer", copy);

  mlir::OpBuilder builder = after(copy);
  const auto named = [&](const char *name) { return ir::named(name, copy->getLoc()); };
  amdaie::BdIdOp oldId = idOf(copy);
  const mlir::Value number =
      mlir::arith::ConstantIndexOp::create(builder, builder.getUnknownLoc(), raw(*unused));
  const mlir::Value id =
      amdaie::BdIdOp::create(builder, named("bd"), mlir::TypeRange(oldId.getType()),
                             mlir::ValueRange{oldId.getTile(), number});
  mlir::Operation *twin = draft.copy(builder, copy);
  twin->setLoc(named("copy"));
  twin->replaceUsesOfWith(oldId, id);
  for (const auto [token, twinToken] : llvm::zip(copy->getResults(), twin->getResults())) {
    for (mlir::Operation *wait : token.getUsers()) {
      builder = after(wait);
      amdaie::WaitOp::create(builder, wait->getLoc(), mlir::TypeRange(),
                             mlir::ValueRange(twinToken));
    }
  }
  return twin;
}

} // namespace sluice::document::edit

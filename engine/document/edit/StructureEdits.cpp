#include "engine/document/edit/StructureEdits.h"

#include "engine/document/edit/Channels.h"
#include "engine/document/edit/Copies.h"
#include "engine/ir/Locations.h"
#include "engine/ir/sluice/SluiceDialect.h"
#include "engine/target/Text.h"

#include <mlir/IR/IRMapping.h>

#include <queue>
#include <set>

namespace sluice::document::edit {
namespace {

using Role = SetLock::Role;

/// An `aie.dma` has a fixed number of regions, so it is made anew with `count` copies of one.
aie::DmaBdOp repeatRegion(Draft &draft, aie::DmaBdOp bd, int count) {
  auto dma = llvm::cast<aie::DmaOp>(bd->getParentOp());
  mlir::OperationState state(namedLike(draft, dma), dma->getName(), {}, dma->getResultTypes(),
                             dma->getAttrDictionary().getValue());
  mlir::OpBuilder builder(dma);
  aie::DmaBdOp last;
  for (mlir::Region &region : dma->getRegions()) {
    const bool isChosen = &region == bd->getParentRegion();
    for (int i = 0; i < (isChosen ? count : 1); ++i) {
      mlir::IRMapping mapping;
      region.cloneInto(state.addRegion(), mapping);
      auto twin = *state.regions.back()->getOps<aie::DmaBdOp>().begin();
      twin.removeNextBdIdAttr();
      last = isChosen ? twin : last;
    }
  }
  mlir::Operation *remade = builder.create(state);
  dma->replaceAllUsesWith(remade);
  draft.erase(dma);
  return last;
}

/// Makes all that led to `block` go where its terminator goes.
void bypass(Draft &draft, mlir::Block *block) {
  mlir::Operation *link = block->getTerminator();
  for (mlir::BlockOperand &use : llvm::make_early_inc_range(block->getUses())) {
    mlir::Operation *owner = use.getOwner();
    for (const aie::DmaBdOp bd : owner->getBlock()->getOps<aie::DmaBdOp>())
      draft.removeAttribute(bd, "next_bd_id");
    if (link->getNumSuccessors() == 1) {
      use.set(link->getSuccessor(0));
      draft.touch(owner);
    } else {
      mlir::OpBuilder(owner).clone(*link);
      draft.erase(owner);
    }
  }
}

/// Adds a block after that of `bd`, with copies of `contents`, and returns the BD among them.
aie::DmaBdOp insertAfter(Draft &draft, aie::DmaBdOp bd,
                         llvm::ArrayRef<mlir::Operation *> contents) {
  mlir::Block *block = bd->getBlock();
  mlir::OpBuilder builder(draft.context());
  mlir::Block *added = builder.createBlock(block->getParent(), std::next(block->getIterator()));
  for (mlir::Operation *op : contents)
    if (!isReset(op))
      draft.copy(builder, op);
  mlir::Operation *link = block->getTerminator();
  builder.clone(*link);
  if (link->getNumSuccessors() == 1) {
    link->setSuccessor(added, 0);
    draft.touch(link);
  } else {
    builder.setInsertionPoint(link);
    aie::NextBdOp::create(builder, builder.getUnknownLoc(), added);
    draft.erase(link);
  }

  const aie::DmaBdOp twin = *added->getOps<aie::DmaBdOp>().begin();
  draft.removeAttribute(twin, "bd_id");
  draft.removeAttribute(bd, "next_bd_id");
  return twin;
}

/// A user that cannot go with the task, such as the yield of a loop, or null.
mlir::Operation *keeperOf(mlir::Operation *task) {
  for (mlir::Operation *user : task->getUsers())
    if (!llvm::isa<aiex::StartTaskOp, aiex::AwaitTaskOp, aiex::FreeTaskOp>(user))
      return user;
  return nullptr;
}

void eraseWithUsers(Draft &draft, mlir::Operation *op) {
  while (!op->use_empty())
    eraseWithUsers(draft, *op->user_begin());
  draft.erase(op);
}

void eraseStart(Draft &draft, aie::DmaStartOp start) {
  mlir::Operation *container = start->getParentOp();
  mlir::Block *rest = start.getNextStart();
  mlir::OpBuilder builder(start);
  builder.clone(*rest->getTerminator());
  draft.erase(start);

  llvm::SmallSetVector<mlir::Block *, 32> reached;
  reached.insert(&container->getRegion(0).front());
  for (std::size_t i = 0; i < reached.size(); ++i)
    reached.insert_range(reached[i]->getSuccessors());
  llvm::SmallVector<mlir::Block *> dead;
  for (mlir::Block &block : container->getRegion(0))
    if (!reached.contains(&block))
      dead.push_back(&block);
  for (mlir::Block *block : dead)
    block->dropAllReferences();
  for (mlir::Block *block : dead)
    draft.erase(block);
  if (reached.size() == 1 && contentsOf(reached.front()).empty() && container->use_empty())
    draft.erase(container);
}

/// Erases a start, a task or a `dma_memcpy_nd`, and all that is of no use without it.
void eraseWhole(Draft &draft, mlir::Operation *op) {
  const auto device = op->getParentOfType<aie::DeviceOp>();
  const std::optional<ChannelRef> channel = channelOf(op);
  if (llvm::isa<aiex::MemcpyOp>(op))
    for (mlir::Operation *wait : waitsFor(draft, op))
      draft.erase(wait);
  if (auto start = llvm::dyn_cast<aie::DmaStartOp>(op))
    eraseStart(draft, start);
  else
    eraseWithUsers(draft, op);
  if (channel)
    dropIdleFlows(draft, device, *channel);
}

Result<void> removeBd(Draft &draft, aie::DmaBdOp bd) {
  if (std::optional<Chain> chain = chainOf(bd); chain && chain->bds.size() == 1) {
    if (mlir::Operation *keeper = keeperOf(chain->head))
      return refuse(text("its task is handed on, on line {0}", ir::locationOf(keeper).line), bd);
    eraseWhole(draft, chain->head);
    return {};
  }
  if (llvm::isa<aie::DmaOp>(bd->getParentOp())) {
    repeatRegion(draft, bd, 0);
    return {};
  }
  return runningChainOf(bd).map([&](const Chain &chain) {
    // A lock that guards a group of BDs passes to the next of the group.
    const auto at = llvm::find(chain.bds, bd);
    if (!lockUseOf(bd, Role::Release) && at + 1 != chain.bds.end())
      moveLockUse(draft, Role::Acquire, bd, at[1]);
    else if (!lockUseOf(bd, Role::Acquire) && at != chain.bds.begin())
      moveLockUse(draft, Role::Release, bd, at[-1]);
    unlink(draft, bd);
  });
}

Result<void> removeFifo(Draft &draft, aie::FifoOp fifo) {
  const std::vector<mlir::Operation *> users =
      symbolUsers(fifo->getParentOfType<aie::DeviceOp>(), fifo.getSymName());
  for (mlir::Operation *user : users) {
    if (mlir::Operation *keeper = keeperOf(user))
      return refuse(text("a task of @{0} is handed on, on line {1}", fifo.getSymName(),
                         ir::locationOf(keeper).line),
                    fifo);
    auto link = llvm::dyn_cast<aie::FifoLinkOp>(user);
    if (user->getParentOfType<aie::CoreOp>() ||
        (link && link.getFifoIns().size() + link.getFifoOuts().size() > 2))
      return refuse(
          text("@{0} is still used on line {1}", fifo.getSymName(), ir::locationOf(user).line),
          fifo);
  }
  for (mlir::Operation *user : users)
    eraseWithUsers(draft, user);
  draft.erase(fifo);
  return {};
}

/// The copy has an ID of its own, and a wait wherever the original has one.
Result<mlir::Operation *> duplicateMemcpy(Draft &draft, aiex::MemcpyOp memcpy) {
  const std::optional<BdId> id = unusedIdBeside(draft, memcpy);
  if (!id)
    return refuse("no BD ID of its shim is known to be free for another transfer", memcpy);
  for (mlir::Operation *wait : waitsFor(draft, memcpy)) {
    mlir::OpBuilder builder = after(wait);
    draft.copy(builder, wait);
  }
  mlir::OpBuilder builder = after(memcpy);
  auto twin = llvm::cast<aiex::MemcpyOp>(draft.copy(builder, memcpy));
  twin.setId(raw(*id));
  return twin.getOperation();
}

} // namespace

Result<Chain> runningChainOf(aie::DmaBdOp bd) {
  std::optional<Chain> chain = chainOf(bd);
  if (!chain)
    return refuse("no start runs this BD", bd);
  return std::move(*chain);
}

mlir::Location namedLike(const Draft &draft, aie::DmaOp dma) {
  const std::string name = draft.parsed().map->nameOf(dma.getResult());
  return ir::named(dma.getSymName().value_or(llvm::StringRef(name).ltrim('%')), dma.getLoc());
}

void unlink(Draft &draft, aie::DmaBdOp bd) {
  mlir::Block *block = bd->getBlock();
  bypass(draft, block);
  if (!block->isEntryBlock())
    return draft.erase(block);
  for (mlir::Operation *op : contentsOf(block))
    draft.erase(op);
}

void moveLockUse(Draft &draft, Role role, aie::DmaBdOp from, aie::DmaBdOp to) {
  const aie::UseLockOp use = lockUseOf(from, role);
  if (!use || lockUseOf(to, role))
    return;
  mlir::OpBuilder builder = role == Role::Release ? after(to) : mlir::OpBuilder(to);
  draft.move(builder, use);
}

llvm::SmallSetVector<mlir::Operation *, 2> waitsFor(const Draft &draft, mlir::Operation *memcpy) {
  std::map<ChannelId, std::queue<SourceLocation>> tokens;
  std::set<SourceLocation> locations;
  for (const Command &command : sequenceOf(draft.snapshot())) {
    if (const auto *push = std::get_if<cmd::Push>(&command.action); push && push->token)
      tokens[push->channel].push(command.location);
    const auto *sync = std::get_if<cmd::Sync>(&command.action);
    if (sync == nullptr || tokens[sync->channel].empty())
      continue;
    if (tokens[sync->channel].front() == ir::locationOf(memcpy) && sync->columns * sync->rows == 1)
      locations.insert(command.location);
    tokens[sync->channel].pop();
  }
  llvm::SmallSetVector<mlir::Operation *, 2> waits;
  for (const SourceLocation location : locations)
    if (const Result<mlir::Operation *> wait = draft.find(location); wait && isWait(*wait))
      waits.insert(*wait);
  return waits;
}

Result<mlir::Operation *> duplicate(Draft &draft, mlir::Operation *op, bool sharesLocks) {
  if (auto memcpy = llvm::dyn_cast<aiex::MemcpyOp>(op))
    return duplicateMemcpy(draft, memcpy);
  if (isCopy(op))
    return duplicateCopy(draft, op);
  auto bd = llvm::dyn_cast<aie::DmaBdOp>(op);
  if (!bd)
    return refuse("only a BD, a dma_memcpy_nd or a copy can be duplicated", op);
  if (llvm::isa<aie::DmaOp>(bd->getParentOp())) {
    aie::DmaBdOp twin = repeatRegion(draft, bd, 2);
    twin.removeBdIdAttr();
    return twin.getOperation();
  }
  return runningChainOf(bd).map([&](const Chain &) {
    llvm::SmallVector<mlir::Operation *> contents = contentsOf(bd->getBlock());
    if (sharesLocks)
      llvm::erase_if(contents, llvm::IsaPred<aie::UseLockOp>);
    aie::DmaBdOp twin = insertAfter(draft, bd, contents);
    // Where the text picks IDs, the compiler's choice could be one that a later task names.
    if (const std::optional<BdId> id = unusedIdBeside(draft, bd); id && bd.getBdId())
      twin.setBdId(raw(*id));
    if (sharesLocks)
      moveLockUse(draft, Role::Release, bd, twin);
    return static_cast<mlir::Operation *>(twin);
  });
}

Result<void> apply(Draft &draft, const Remove &edit) {
  return draft.find(edit.what).and_then([&](mlir::Operation *op) -> Result<void> {
    if (auto bd = llvm::dyn_cast<aie::DmaBdOp>(op))
      return removeBd(draft, bd);
    if (auto fifo = llvm::dyn_cast<aie::FifoOp>(op))
      return removeFifo(draft, fifo);
    if (isCopy(op))
      return removeCopy(draft, op);
    if (llvm::isa<aiex::MemcpyOp>(op))
      eraseWhole(draft, op);
    else if (isWait(op) || isReset(op))
      draft.erase(op);
    else
      return refuse("this op can be deleted only in the text", op);
    return {};
  });
}

Result<void> apply(Draft &draft, const Duplicate &edit) {
  return draft.find(edit.transfer)
      .and_then([&](mlir::Operation *op) {
        auto bd = llvm::dyn_cast<aie::DmaBdOp>(op);
        return duplicate(draft, op, bd && !hasBothLocks(bd));
      })
      .map([](mlir::Operation *) {});
}

Result<void> apply(Draft &draft, const InsertReset &edit) {
  return draft.find(edit.transfer).and_then([&](mlir::Operation *op) -> Result<void> {
    auto bd = llvm::dyn_cast<aie::DmaBdOp>(op);
    const std::optional<Chain> chain = bd ? chainOf(bd) : std::nullopt;
    if (!chain || !llvm::isa<aie::DmaStartOp, aie::DmaOp>(chain->head))
      return refuse("a reset goes before a dma_bd of a chain that starts when the design is loaded",
                    op);
    mlir::Operation *first = contentsOf(op->getBlock()).front();
    if (isReset(first))
      return refuse("there is a reset here already", first);
    const ChannelRef channel = *numberedChannelOf(chain->head);
    draft.context()->loadDialect<ir::SluiceDialect>();
    mlir::OpBuilder builder(first);
    ir::BdIdResetOp::create(builder, builder.getUnknownLoc(), channel.tile, channel.direction,
                            channel.index);
    return {};
  });
}

} // namespace sluice::document::edit

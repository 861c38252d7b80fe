#include "engine/document/edit/Channels.h"
#include "engine/ir/Locations.h"
#include "engine/ir/aie/FifoOps.h"
#include "engine/ir/sluice/SluiceDialect.h"
#include "engine/target/Text.h"

#include <mlir/IR/IRMapping.h>

#include <numeric>
#include <queue>
#include <set>

namespace sluice::document::edit {
namespace {

using Role = SetLock::Role;

Result<Chain> linkedChainOf(aie::DmaBdOp bd) {
  std::optional<Chain> chain = chainOf(bd);
  if (!chain)
    return refuse("no start runs this BD", bd);
  if (llvm::isa<aie::DmaOp>(chain->head))
    return refuse("each BD of an aie.dma takes and gives a lock, so it cannot be split or merged",
                  bd);
  return std::move(*chain);
}

/// An `aie.dma` has a fixed number of regions, so it is made anew with `count` copies of one.
aie::DmaBdOp repeatRegion(Draft &draft, aie::DmaBdOp bd, int count) {
  mlir::Operation *dma = bd->getParentOp();
  mlir::OperationState state(dma->getLoc(), dma->getName(), {}, dma->getResultTypes(),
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

/// Takes a BD out of a chain that has others.
void unlink(Draft &draft, aie::DmaBdOp bd) {
  mlir::Block *block = bd->getBlock();
  bypass(draft, block);
  if (!block->isEntryBlock())
    return draft.erase(block);
  for (mlir::Operation *op : contentsOf(block))
    draft.erase(op);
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

void moveLockUse(Draft &draft, Role role, aie::DmaBdOp from, aie::DmaBdOp to) {
  const aie::UseLockOp use = lockUseOf(from, role);
  if (!use || lockUseOf(to, role))
    return;
  mlir::OpBuilder builder = role == Role::Release ? after(to) : mlir::OpBuilder(to);
  draft.move(builder, use);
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

/// The waits that take the tokens of a `dma_memcpy_nd`. A channel gives them in the order of its
/// pushes.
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
  return linkedChainOf(bd).map([&](const Chain &chain) {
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

std::optional<BdId> unusedIdBeside(const Draft &draft, mlir::Operation *op) {
  const Transfer *transfer = draft.snapshot().transferAt(ir::locationOf(op));
  if (!draft.snapshot().hasProgram || transfer == nullptr || transfer->channels.empty())
    return std::nullopt;
  const std::vector<BdId> ids = unusedIds(draft.snapshot(), bankOf(transfer->channels.front()));
  return ids.empty() ? std::nullopt : std::optional(ids.front());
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

Result<mlir::Operation *> duplicate(Draft &draft, mlir::Operation *op, bool sharesLocks) {
  if (auto memcpy = llvm::dyn_cast<aiex::MemcpyOp>(op))
    return duplicateMemcpy(draft, memcpy);
  auto bd = llvm::dyn_cast<aie::DmaBdOp>(op);
  if (!bd)
    return refuse("only a dma_bd or a dma_memcpy_nd can be duplicated", op);
  if (llvm::isa<aie::DmaOp>(bd->getParentOp()) && !sharesLocks) {
    aie::DmaBdOp twin = repeatRegion(draft, bd, 2);
    twin.removeBdIdAttr();
    return twin.getOperation();
  }
  return linkedChainOf(bd).map([&](const Chain &) {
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

/// The pattern of one run, if it alone says what the op moves.
Result<Pattern> plainPatternOf(mlir::Operation *op) {
  if (!llvm::isa<aie::DmaBdOp, aiex::MemcpyOp>(op))
    return refuse("only a dma_bd or a dma_memcpy_nd can be split or merged", op);
  Pattern pattern = patternOf(op);
  if (!pattern.isKnown())
    return refuse("the sequence computes some of its numbers", op);
  if (op->getAttr("pad_dimensions") || op->getAttr("packet") ||
      !op->getBlock()->getOps<aie::DmaBdPacketOp>().empty())
    return refuse("its padding or packet header belongs to the BD as a whole", op);
  if (iterates(op, pattern.axes.size()) && pattern.axes.front().size == 1)
    pattern.axes.erase(pattern.axes.begin());
  if (op->getAttr("iteration") || op->getAttr("offset_parameter") ||
      iterates(op, pattern.axes.size()))
    return refuse("it moves other data at each run", op);
  if (!pattern.axes.empty() && volumeOf(pattern.axes) != pattern.length)
    return refuse("its length is not the product of its sizes", op);
  return pattern;
}

/// The op that moves the same buffer next on the same channel.
Result<mlir::Operation *> partnerOf(mlir::Operation *op) {
  if (auto bd = llvm::dyn_cast<aie::DmaBdOp>(op))
    return linkedChainOf(bd).and_then([&](const Chain &chain) -> Result<mlir::Operation *> {
      if (chain.bds.back() == bd)
        return refuse("it is the last BD of its chain", op);
      const aie::DmaBdOp next = llvm::find(chain.bds, bd)[1];
      if (lockUseOf(bd, Role::Release) || lockUseOf(next, Role::Acquire) ||
          !next->getBlock()->getSinglePredecessor() ||
          llvm::any_of(contentsOf(next->getBlock()), isReset))
        return refuse("a lock, a reset or a loop comes between it and the next BD", op);
      return static_cast<mlir::Operation *>(next);
    });
  for (mlir::Operation *next = op->getNextNode(); next != nullptr && !isWait(next);
       next = next->getNextNode())
    if (llvm::isa<aiex::MemcpyOp>(next) && channelSymbolOf(next) == channelSymbolOf(op))
      return next;
  return refuse("no other transfer follows on its channel before the next wait", op);
}

} // namespace

Result<void> apply(Draft &draft, const Remove &edit) {
  return draft.find(edit.what).and_then([&](mlir::Operation *op) -> Result<void> {
    if (auto bd = llvm::dyn_cast<aie::DmaBdOp>(op))
      return removeBd(draft, bd);
    if (auto fifo = llvm::dyn_cast<aie::FifoOp>(op))
      return removeFifo(draft, fifo);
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

Result<void> apply(Draft &draft, const Split &edit) {
  const Result<mlir::Operation *> op = draft.find(edit.transfer);
  const Result<Pattern> pattern = op.and_then(plainPatternOf);
  if (!pattern)
    return tl::unexpected(pattern.error());
  const std::int64_t bits =
      std::max<std::int64_t>(aie::elementBitsOf((*op)->getOperand(0).getType()), 1);
  const auto halves = halvesOf(*pattern, std::lcm(bits, 8 * bytesPerWord) / bits);
  if (!halves)
    return refuse("it is too short to be split into whole words", *op);
  return duplicate(draft, *op, /*sharesLocks=*/true)
      .and_then([&](mlir::Operation *twin) { return draft.setPattern(twin, halves->second); })
      .and_then([&] { return draft.setPattern(*op, halves->first); });
}

Result<void> apply(Draft &draft, const Merge &edit) {
  const Result<mlir::Operation *> op = draft.find(edit.transfer);
  const Result<Pattern> first = op.and_then(plainPatternOf);
  const Result<mlir::Operation *> next =
      first.and_then([&](const Pattern &) { return partnerOf(*op); });
  const Result<Pattern> second = next.and_then(plainPatternOf);
  if (!second)
    return tl::unexpected(second.error());
  if ((*op)->getOperand(0) != (*next)->getOperand(0))
    return refuse("the next transfer on its channel moves another buffer", *op);
  const std::optional<Pattern> both = joined(*first, *second);
  if (!both)
    return refuse("no single pattern of sizes and strides covers it and the next transfer", *op);

  auto bd = llvm::dyn_cast<aie::DmaBdOp>(*op);
  const Transfer *transfer = draft.snapshot().transferAt(edit.transfer);
  if (transfer == nullptr || std::ssize(both->axes) > transfer->maxAxes ||
      iterates(*op, both->axes.size()))
    return refuse(
        text("together they need {0} dimensions, more than this BD has", both->axes.size()), *op);
  if (!both->axes.empty() && both->axes.front().stride == 0 && bd)
    return refuse("both move the same words, and a BD's stride cannot be 0", *op);

  if (bd) {
    moveLockUse(draft, Role::Release, llvm::cast<aie::DmaBdOp>(*next), bd);
    unlink(draft, llvm::cast<aie::DmaBdOp>(*next));
    return draft.setPattern(*op, *both);
  }
  // One token is left, so one of the two waits goes: the earlier, which came before all had moved.
  const auto ownWaits = waitsFor(draft, *op);
  if (!waitsFor(draft, *next).empty())
    for (mlir::Operation *wait : ownWaits)
      draft.erase(wait);
  if (llvm::cast<aiex::MemcpyOp>(*next).getIssueToken() &&
      !llvm::cast<aiex::MemcpyOp>(*op).getIssueToken())
    draft.editor().setAttribute(*op, "issue_token", mlir::BoolAttr::get(draft.context(), true));
  draft.erase(*next);
  return draft.setPattern(*op, *both);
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

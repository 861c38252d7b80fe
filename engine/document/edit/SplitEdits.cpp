#include "engine/document/edit/Channels.h"
#include "engine/document/edit/Copies.h"
#include "engine/document/edit/StructureEdits.h"
#include "engine/ir/Locations.h"
#include "engine/ir/amdaie/Amdaie.h"
#include "engine/target/Text.h"

#include <numeric>

namespace sluice::document::edit {
namespace {

using Role = SetLock::Role;

/// What a transfer moves in one run, and how it moves on from run to run.
struct Run {
  Pattern pattern;
  /// The fourth axis of a task's BD. Each BD of a chain counts its own iterations, so two halves
  /// that both have it stay in step.
  std::optional<Step> iteration;
  /// The header that it sends first.
  std::optional<PacketHeader> packet;

  /// `part` as the op says it.
  [[nodiscard]] Pattern withIteration(Pattern part) const {
    if (!iteration)
      return part;
    if (part.axes.empty())
      part.axes = {{part.length, 1}};
    part.axes.insert(part.axes.begin(), maxDimensions - 1 - part.axes.size(), {1, 0});
    part.axes.insert(part.axes.begin(), *iteration);
    return part;
  }
};

/// Two BDs send two headers, which changes the data only where a header is delivered.
Result<std::optional<PacketHeader>> droppedHeaderOf(const Snapshot &snapshot, mlir::Operation *op) {
  const SourceLocation location = ir::locationOf(op);
  std::optional<PacketHeader> header;
  const auto search = [&](std::span<const Command> commands) {
    bool isWritten = false;
    for (const Command &command : commands)
      if (const auto *write = std::get_if<cmd::WriteBd>(&command.action);
          write && command.location == location) {
        header = write->bd->packet;
        isWritten = true;
      }
    return isWritten;
  };
  bool isWritten = search(sequenceOf(snapshot));
  for (const Configuration &configuration : snapshot.program.configurations)
    isWritten = search(configuration.setup) || isWritten;
  if (!isWritten &&
      (op->getAttr("packet") || !op->getBlock()->getOps<aie::DmaBdPacketOp>().empty()))
    return refuse("where its packet header goes is not known", op);

  const Transfer *transfer = snapshot.transferAt(location);
  if (!header || transfer == nullptr)
    return header;
  for (const Configuration &configuration : snapshot.program.configurations)
    for (const ChannelId channel : transfer->channels)
      if (channel.direction == Direction::MM2S &&
          llvm::any_of(traceRoute(configuration.routing, endpointOf(channel), header->id).branches,
                       std::mem_fn(&Branch::keepsHeader)))
        return refuse("its receiver keeps packet headers, and each BD sends one", op);
  return header;
}

Result<Run> runOf(const Draft &draft, mlir::Operation *op) {
  if (Result<void> single = isCopy(op) ? checkSingleTask(draft, op) : Result<void>(); !single)
    return tl::unexpected(single.error());
  if (!llvm::isa<aie::DmaBdOp, aiex::MemcpyOp>(op) && !isCopy(op))
    return refuse("only a BD, a dma_memcpy_nd or a copy can be split or merged", op);
  Run run{patternOf(op)};
  Pattern &pattern = run.pattern;
  if (!pattern.isKnown())
    return refuse("the sequence computes some of its numbers", op);
  if (iterates(op, pattern.axes.size())) {
    if (pattern.axes.front().size > 1)
      run.iteration = pattern.axes.front();
    pattern.axes.erase(pattern.axes.begin());
  }
  if (!pattern.pads.empty() && (run.iteration || pattern.pads.size() != pattern.axes.size()))
    return refuse("its padding does not match its dimensions", op);
  if (!pattern.axes.empty() && volumeOf(pattern.paddedAxes()) != pattern.length)
    return refuse("its length is not the product of its sizes", op);
  return droppedHeaderOf(draft.snapshot(), op).map([&](std::optional<PacketHeader> header) {
    run.packet = header;
    return std::move(run);
  });
}

mlir::Value bufferOf(mlir::Operation *op) {
  return isCopy(op) ? listedPatternsOf(op).front().fifo : op->getOperand(0);
}

mlir::Type typeMovedBy(mlir::Operation *op) {
  const mlir::Type type = bufferOf(op).getType();
  return isCopy(op) ? llvm::cast<amdaie::FifoType>(type).getElementType() : type;
}

/// Each region of an `aie.dma` must take and give a lock, which the halves of a BD do not. So the
/// tile's whole program is said with starts and blocks, which cannot stand beside an `aie.dma`.
/// Returns what takes the place of `bd`.
mlir::Operation *restateWithStarts(Draft &draft, mlir::Operation *bd) {
  mlir::Block *link = bd->getParentOp()->getBlock();
  mlir::Region *program = link->getParent();
  const auto dmas = llvm::to_vector(link->getOps<aie::DmaOp>());
  if (link->mightHaveTerminator())
    draft.erase(link->getTerminator());
  mlir::OpBuilder builder(draft.context());
  const mlir::Location nowhere = builder.getUnknownLoc();
  mlir::Block *end = builder.createBlock(program, program->end());
  aie::EndOp::create(builder, nowhere);

  mlir::Operation *restated = nullptr;
  for (aie::DmaOp dma : dmas) {
    std::vector<mlir::Block *> blocks(dma.getBds().size());
    std::ranges::generate(blocks, [&] { return builder.createBlock(end); });
    mlir::Block *next = dma == dmas.back() ? end : builder.createBlock(end);
    blocks.push_back(dma.getLoop() && !blocks.empty() ? blocks.front() : end);

    builder.setInsertionPointToEnd(link);
    auto start = aie::DmaStartOp::create(builder, namedLike(draft, dma), dma.getChannelDir(),
                                         static_cast<int>(dma.getChannelIndex()), blocks.front(),
                                         next, dma.getRepeatCount());
    if (dma.getPadValue() != 0)
      start.setPadValueAttr(dma.getPadValueAttr());
    start->setDiscardableAttrs(dma->getDiscardableAttrDictionary());
    for (const auto [index, region] : llvm::enumerate(dma.getBds())) {
      builder.setInsertionPointToEnd(blocks[index]);
      for (mlir::Operation *op : contentsOf(&region.front())) {
        mlir::Operation *twin = draft.copy(builder, op);
        draft.editor().moved(op, twin);
        restated = op == bd ? twin : restated;
      }
      aie::NextBdOp::create(builder, nowhere, blocks[index + 1]);
    }
    link = next;
  }
  for (const aie::DmaOp dma : dmas)
    draft.erase(dma);
  return restated;
}

bool sharesChannel(mlir::Operation *op, mlir::Operation *other) {
  if (op->getName() != other->getName())
    return false;
  if (!isCopy(op))
    return channelSymbolOf(op) == channelSymbolOf(other);
  const auto ends = listedPatternsOf(other);
  return !ends.empty() && ends.front().channel == listedPatternsOf(op).front().channel;
}

/// The op that moves data next on the same channel.
Result<mlir::Operation *> partnerOf(mlir::Operation *op) {
  if (auto bd = llvm::dyn_cast<aie::DmaBdOp>(op))
    return runningChainOf(bd).and_then([&](const Chain &chain) -> Result<mlir::Operation *> {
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
    if (sharesChannel(op, next))
      return next;
  return refuse("no other transfer follows on its channel before the next wait", op);
}

/// The pattern with which one op does the work of `op` and `next`.
Result<Pattern> patternOfBoth(const Draft &draft, mlir::Operation *op, const Run &first,
                              mlir::Operation *next, const Run &second) {
  if (bufferOf(op) != bufferOf(next) || (isCopy(op) && op->getOperand(0) != next->getOperand(0)))
    return refuse("the next transfer on its channel moves another buffer", op);
  const auto differsIn = [&](const char *name) { return op->getAttr(name) != next->getAttr(name); };
  if (first.iteration != second.iteration || first.packet != second.packet ||
      llvm::any_of(
          std::array{"iteration", "offset_parameter", "offset_state_table_idx", "pad_value"},
          differsIn))
    return refuse("the next transfer has another iteration, packet header or offset parameter", op);
  const std::optional<Pattern> both = joined(first.pattern, second.pattern);
  if (!both)
    return refuse("no single pattern of sizes and strides covers it and the next transfer", op);

  const Transfer *transfer = draft.snapshot().transferAt(ir::locationOf(op));
  if (transfer == nullptr || std::ssize(both->axes) > transfer->maxAxes ||
      iterates(op, both->axes.size()))
    return refuse(
        text("together they need {0} dimensions, more than this BD has", both->axes.size()), op);
  if (!both->axes.empty() && both->axes.front().stride == 0 && llvm::isa<aie::DmaBdOp>(op))
    return refuse("both move the same words, and a BD's stride cannot be 0", op);
  return first.withIteration(*both);
}

/// Leaves one of the two, and returns it. One token is left too, so one of two waits goes: the
/// earlier, which came before all had moved.
Result<mlir::Operation *> absorb(Draft &draft, mlir::Operation *op, mlir::Operation *next) {
  if (auto bd = llvm::dyn_cast<aie::DmaBdOp>(op)) {
    moveLockUse(draft, Role::Release, llvm::cast<aie::DmaBdOp>(next), bd);
    unlink(draft, llvm::cast<aie::DmaBdOp>(next));
    return op;
  }
  if (isCopy(op)) {
    if (!next->use_empty())
      std::swap(op, next);
    return removeCopy(draft, next).map([&] { return op; });
  }
  const auto ownWaits = waitsFor(draft, op);
  if (!waitsFor(draft, next).empty())
    for (mlir::Operation *wait : ownWaits)
      draft.erase(wait);
  if (llvm::cast<aiex::MemcpyOp>(next).getIssueToken() &&
      !llvm::cast<aiex::MemcpyOp>(op).getIssueToken())
    draft.editor().setAttribute(op, "issue_token", mlir::BoolAttr::get(draft.context(), true));
  draft.erase(next);
  return op;
}

} // namespace

Result<void> apply(Draft &draft, const Split &edit) {
  const Result<mlir::Operation *> found = draft.find(edit.transfer);
  const Result<Run> run = found.and_then([&](mlir::Operation *op) { return runOf(draft, op); });
  if (!run)
    return tl::unexpected(run.error());
  mlir::Operation *op = *found;
  const std::int64_t bits = std::max<std::int64_t>(aie::elementBitsOf(typeMovedBy(op)), 1);
  const auto halves = halvesOf(run->pattern, std::lcm(bits, 8 * bytesPerWord) / bits);
  if (!halves)
    return refuse(run->pattern.pads.empty()
                      ? "it is too short to be split into whole words"
                      : "it is too short to be split, or its padding goes around the whole",
                  op);
  if (llvm::isa<aie::DmaOp>(op->getParentOp())) {
    if (llvm::any_of(op->getParentOp()->getBlock()->getOps<aie::DmaOp>(),
                     [](aie::DmaOp dma) { return !dma->use_empty(); }))
      return refuse("the result of an aie.dma of its tile is used", op);
    op = restateWithStarts(draft, op);
  }
  return duplicate(draft, op, /*sharesLocks=*/true)
      .and_then([&](mlir::Operation *twin) {
        return draft.setPattern(twin, run->withIteration(halves->second));
      })
      .and_then([&] { return draft.setPattern(op, run->withIteration(halves->first)); });
}

Result<void> apply(Draft &draft, const Merge &edit) {
  const auto read = [&](mlir::Operation *op) { return runOf(draft, op); };
  const Result<mlir::Operation *> op = draft.find(edit.transfer);
  const Result<Run> first = op.and_then(read);
  const Result<mlir::Operation *> next =
      first.and_then([&](const Run &) { return partnerOf(*op); });
  return next.and_then(read)
      .and_then([&](const Run &second) { return patternOfBoth(draft, *op, *first, *next, second); })
      .and_then([&](const Pattern &both) {
        return absorb(draft, *op, *next).and_then([&](mlir::Operation *left) {
          return draft.setPattern(left, both);
        });
      });
}

} // namespace sluice::document::edit

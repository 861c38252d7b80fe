#include "engine/document/ProblemKinds.h"
#include "engine/document/edit/Draft.h"
#include "engine/ir/Locations.h"

#include <mlir/IR/Dominance.h>

namespace sluice::document::edit {
namespace {

/// The locks of a BD go with it if it has both, and otherwise stay at the ends of their group.
Result<void> moveBd(Draft &draft, aie::DmaBdOp bd, aie::DmaBdOp anchor, Move::Side side) {
  const std::vector<aie::DmaBdOp> old = chainOf(bd).value_or(Chain()).bds;
  if (!llvm::is_contained(old, anchor))
    return refuse("a BD can move only within its chain", bd);

  std::vector<aie::DmaBdOp> order = old;
  std::erase(order, bd);
  order.insert(llvm::find(order, anchor) + (side == Move::Side::After ? 1 : 0), bd);

  const auto places = llvm::make_filter_range(
      llvm::zip(old, order), [](auto pair) { return std::get<0>(pair) != std::get<1>(pair); });
  const bool withLocks =
      llvm::all_of(places, [](auto pair) { return hasBothLocks(std::get<0>(pair)); });
  std::vector<std::pair<aie::DmaBdOp, llvm::SmallVector<mlir::Operation *>>> moves;
  for (const auto [place, arriving] : places) {
    llvm::SmallVector<mlir::Operation *> contents = contentsOf(arriving->getBlock());
    llvm::erase_if(contents, [&](mlir::Operation *op) {
      return isReset(op) || (!withLocks && llvm::isa<aie::UseLockOp>(op));
    });
    moves.emplace_back(place, std::move(contents));
  }
  for (auto &[place, contents] : moves) {
    mlir::OpBuilder builder(place);
    for (mlir::Operation *op : contents) {
      mlir::Operation *twin = draft.copy(builder, op);
      // IDs belong to the place in the chain.
      if (auto moved = llvm::dyn_cast<aie::DmaBdOp>(twin)) {
        moved.setBdIdAttr(place.getBdIdAttr());
        moved.setNextBdIdAttr(place.getNextBdIdAttr());
      }
      draft.editor().moved(op, twin);
    }
  }
  for (const auto &[place, contents] : moves)
    for (mlir::Operation *op : contents)
      draft.erase(op);

  return {};
}

Result<void> moveReset(Draft &draft, mlir::Operation *reset, mlir::Operation *anchor,
                       Move::Side side) {
  const auto neighbours = reset->getBlock()->getOps<aie::DmaBdOp>();
  if (neighbours.empty() || !llvm::is_contained(chainOf(*neighbours.begin()).value_or(Chain()).bds,
                                                llvm::dyn_cast<aie::DmaBdOp>(anchor)))
    return refuse("a reset can move only to another BD of its chain", reset);
  const llvm::SmallVector<mlir::Operation *> contents = contentsOf(anchor->getBlock());
  mlir::OpBuilder builder =
      side == Move::Side::After ? after(contents.back()) : mlir::OpBuilder(contents.front());
  draft.move(builder, reset);
  return {};
}

/// A BD stands for its task: the op that configures it, then its start if it has just one.
llvm::SmallVector<mlir::Operation *, 2> stepsOf(mlir::Operation *op) {
  if (!isTask(op->getParentOp()))
    return {op};
  llvm::SmallVector<mlir::Operation *, 2> steps{op->getParentOp()};
  llvm::copy_if(op->getParentOp()->getUsers(), std::back_inserter(steps),
                llvm::IsaPred<aiex::StartTaskOp>);
  steps.resize(steps.size() == 2 ? 2 : 1);
  return steps;
}

Result<void> moveInSequence(Draft &draft, mlir::Operation *op, mlir::Operation *anchor,
                            Move::Side side) {
  const auto sequence = op->getParentOfType<aie::RuntimeSequenceOp>();
  if (sequence ? !sequence->isProperAncestor(anchor) : op->getBlock() != anchor->getBlock())
    return refuse("it can move only within its sequence", op);
  const llvm::SmallVector<mlir::Operation *, 2> anchors = stepsOf(anchor);
  mlir::Operation *beside = side == Move::Side::After ? anchors.back() : anchors.front();
  if (llvm::is_contained(stepsOf(op), beside))
    return {};
  const SourceLocation location = ir::locationOf(op);
  llvm::SmallVector<mlir::Operation *, 2> moved;
  for (mlir::Operation *step : stepsOf(op)) {
    mlir::OpBuilder builder = !moved.empty()              ? after(moved.back())
                              : side == Move::Side::After ? after(beside)
                                                          : mlir::OpBuilder(beside);
    moved.push_back(draft.move(builder, step));
  }

  const mlir::DominanceInfo dominance;
  bool ordered = true;
  for (mlir::Operation *step : moved) {
    step->walk([&](mlir::Operation *user) {
      for (const mlir::Value operand : user->getOperands())
        ordered = ordered && dominance.properlyDominates(operand, user);
    });
    for (mlir::Operation *user : step->getUsers())
      ordered = ordered && dominance.properlyDominates(step, user);
  }
  if (!ordered)
    return fail(problem::cannotEdit, "there, a task or a value would be used before it is defined",
                location);
  return {};
}

} // namespace

Result<void> apply(Draft &draft, const Move &edit) {
  const Result<mlir::Operation *> op = draft.find(edit.what);
  const Result<mlir::Operation *> anchor = draft.find(edit.anchor);
  if (!op || !anchor)
    return tl::unexpected(op ? anchor.error() : op.error());
  if (*op == *anchor)
    return {};
  if (isReset(*op))
    return moveReset(draft, *op, *anchor, edit.side);
  mlir::Operation *parent = (*op)->getParentOp();
  if (auto bd = llvm::dyn_cast<aie::DmaBdOp>(*op);
      bd && (!isTask(parent) || parent == (*anchor)->getParentOp()))
    return moveBd(draft, bd, llvm::dyn_cast<aie::DmaBdOp>(*anchor), edit.side);
  return moveInSequence(draft, *op, *anchor, edit.side);
}

} // namespace sluice::document::edit

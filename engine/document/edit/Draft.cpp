#include "engine/document/edit/Draft.h"

#include "engine/document/Parsed.h"
#include "engine/document/ProblemKinds.h"
#include "engine/document/edit/Copies.h"
#include "engine/ir/Locations.h"
#include "engine/target/Text.h"

#include <mlir/Dialect/Arith/IR/Arith.h>

#include <numeric>

namespace sluice::document {
namespace edit {
namespace {

mlir::Operation *constantBehind(mlir::Value value) {
  return value.getDefiningOp<mlir::arith::ConstantOp>();
}

/// Whether `constant` dominates `user` however the blocks of a chain are linked.
bool isAvailable(mlir::Operation *constant, mlir::Operation *user) {
  mlir::Block *home = constant->getBlock();
  if (mlir::Operation *ancestor = home->findAncestorOpInBlock(*user))
    return constant->isBeforeInBlock(ancestor);
  return home->isEntryBlock() && home->getParent()->isAncestor(user->getParentRegion());
}

void giveOwnConstant(mlir::OpOperand &operand) {
  operand.set(
      mlir::OpBuilder(operand.getOwner()).clone(*constantBehind(operand.get()))->getResult(0));
}

/// Only the outermost of the four entries may repeat with a stride of 0.
void padToFour(std::vector<Step> &axes) {
  const bool repeats = axes.size() > 1 && axes.front().stride == 0;
  axes.insert(axes.begin() + (repeats ? 1 : 0), maxDimensions - axes.size(), {1, 0});
}

/// The hardware starts at the sum of offset times stride. This changes as few entries as it can.
std::optional<std::vector<std::int64_t>> offsetsFor(std::int64_t offset, std::span<const Step> axes,
                                                    std::vector<std::int64_t> entries) {
  std::int64_t missing = offset;
  for (const auto [entry, axis] : llvm::zip(entries, axes))
    missing -= entry * axis.stride;
  std::vector<std::size_t> widestFirst(axes.size());
  std::iota(widestFirst.begin(), widestFirst.end(), 0);
  std::ranges::sort(widestFirst, {}, [&](std::size_t i) { return std::pair(-axes[i].stride, i); });
  std::erase_if(widestFirst, [&](std::size_t i) { return axes[i].stride <= 0; });
  for (const std::size_t i : widestFirst) {
    if (missing % axes[i].stride == 0 && entries[i] + missing / axes[i].stride >= 0) {
      entries[i] += missing / axes[i].stride;
      return entries;
    }
  }
  std::ranges::fill(entries, 0);
  for (const std::size_t i : widestFirst) {
    entries[i] = offset / axes[i].stride;
    offset %= axes[i].stride;
  }
  return offset == 0 ? std::optional(entries) : std::nullopt;
}

std::vector<std::int64_t> each(std::span<const Step> axes, std::int64_t Step::*member) {
  std::vector<std::int64_t> numbers;
  for (const Step &axis : axes)
    numbers.push_back(axis.*member);
  return numbers;
}

} // namespace

tl::unexpected<Problem> refuse(std::string why, mlir::Operation *op) {
  return fail(problem::cannotEdit, std::move(why), ir::locationOf(op));
}

Draft::Draft(const Snapshot &snapshot, ir::Source parsed)
    : m_snapshot(snapshot), m_parsed(std::move(parsed)) {}

Result<mlir::Operation *> Draft::find(SourceLocation location) const {
  mlir::Operation *found = nullptr;
  m_parsed.module.get()->walk([&](mlir::Operation *op) {
    if (ir::locationOf(op) != location || !wasRead(op))
      return mlir::WalkResult::advance();
    found = op;
    return mlir::WalkResult::interrupt();
  });
  if (found == nullptr)
    return fail(problem::cannotEdit, "there is no op here", location);
  return found;
}

bool Draft::wasRead(mlir::Operation *op) const { return m_parsed.map->rangeOf(op).has_value(); }

void Draft::touch(mlir::Operation *op) { m_editor.modified(op); }

void Draft::removeAttribute(mlir::Operation *op, llvm::StringRef name) {
  if (!op->getAttr(name))
    return;
  if (wasRead(op))
    m_editor.setAttribute(op, name, nullptr);
  else {
    op->removeAttr(name);
    touch(op);
  }
}

mlir::Operation *Draft::copy(mlir::OpBuilder &builder, mlir::Operation *op) {
  mlir::Operation *twin = builder.clone(*op);
  twin->walk([](mlir::Operation *user) {
    for (mlir::OpOperand &operand : user->getOpOperands())
      if (mlir::Operation *constant = constantBehind(operand.get());
          constant && !isAvailable(constant, user))
        giveOwnConstant(operand);
  });
  return twin;
}

mlir::Operation *Draft::move(mlir::OpBuilder &builder, mlir::Operation *op) {
  mlir::Operation *twin = copy(builder, op);
  m_editor.moved(op, twin);
  for (mlir::Operation *user : op->getUsers())
    touch(user);
  op->replaceAllUsesWith(twin);
  erase(op);
  return twin;
}

void Draft::erase(mlir::Operation *op) {
  llvm::SmallSetVector<mlir::Operation *, 4> constants;
  for (const mlir::Value operand : op->getOperands())
    if (mlir::Operation *constant = constantBehind(operand);
        constant && constant->getBlock() == op->getBlock())
      constants.insert(constant);
  m_editor.erase(op);
  for (mlir::Operation *constant : constants)
    if (constant->use_empty())
      m_editor.erase(constant);
}

void Draft::erase(mlir::Block *block) {
  block->dropAllReferences();
  for (const auto constant : block->getOps<mlir::arith::ConstantOp>()) {
    for (mlir::OpOperand &use : llvm::make_early_inc_range(constant->getUses())) {
      touch(use.getOwner());
      giveOwnConstant(use);
    }
  }
  m_editor.erase(block);
}

Result<void> Draft::setPattern(mlir::Operation *op, const Pattern &pattern) {
  const Pattern old = patternOf(op);
  if ((!wasRead(op) || pattern.axes.size() != old.axes.size()) &&
      !Pattern{.axes = pattern.axes}.isKnown())
    return refuse("the sequence computes some of its sizes or strides", op);
  if (llvm::isa<aiex::MemcpyOp>(op) || isCopy(op))
    return setListedPattern(op, pattern);
  setBdPattern(llvm::cast<aie::DmaBdOp>(op), pattern);
  return {};
}

void Draft::setAxes(mlir::Operation *op, std::span<const Step> old, std::span<const Step> axes,
                    int firstField) {
  for (const auto [index, before, after] : llvm::enumerate(old, axes)) {
    if (after.size != before.size)
      m_editor.setNumber(op, ir::Field::Size, after.size, firstField + static_cast<int>(index));
    if (after.stride != before.stride)
      m_editor.setNumber(op, ir::Field::Stride, after.stride, firstField + static_cast<int>(index));
  }
}

void Draft::setBdPattern(aie::DmaBdOp bd, const Pattern &pattern) {
  const Pattern old = patternOf(bd);
  const bool newOffset = pattern.offset != old.offset && pattern.offset != unknown;
  const bool newLength = pattern.length != old.length && pattern.length != unknown;
  if (wasRead(bd) && pattern.axes.size() == old.axes.size() && pattern.pads == old.pads) {
    if (newOffset)
      m_editor.setNumber(bd, ir::Field::Offset, pattern.offset);
    if (newLength)
      m_editor.setNumber(bd, ir::Field::Length, pattern.length);
    setAxes(bd, old.axes, pattern.axes);
    return;
  }
  if (newOffset)
    bd.assignOffset(pattern.offset);
  if (newLength)
    bd.assignLength(pattern.length);
  bd.assignDimensions(each(pattern.axes, &Step::size), each(pattern.axes, &Step::stride));
  llvm::SmallVector<aie::PadAttr, maxDimensions> pads;
  for (const Pad &pad : pattern.pads)
    pads.push_back(aie::PadAttr::get(context(), pad.before, pad.after));
  bd.setPadDimensionsAttr(pads.empty() ? nullptr : aie::PadsAttr::get(context(), pads));
  touch(bd);
}

Result<void> Draft::setListedPattern(mlir::Operation *op, Pattern pattern) {
  const ListedPattern old = listedPatternsOf(op).front();
  if (pattern.axes.empty())
    pattern.axes = {{pattern.length, 1}};
  if (!isCopy(op))
    padToFour(pattern.axes);

  const bool keepsTokens = wasRead(op) && pattern.axes.size() == old.axes.size();
  std::optional<std::vector<std::int64_t>> offsets = old.offsets;
  if (pattern.axes.size() != old.axes.size())
    offsets.emplace(pattern.axes.size());
  if (pattern.isKnown() && !llvm::is_contained(old.offsets, unknown))
    offsets = offsetsFor(pattern.offset, pattern.axes, *offsets);
  else if (!keepsTokens || pattern.offset != patternOf(op).offset)
    return refuse("the sequence computes its offset", op);
  if (!offsets)
    return refuse(text("its offsets count strides, and none add up to {0}", pattern.offset), op);

  if (keepsTokens) {
    for (const auto [index, before, after] : llvm::enumerate(old.offsets, *offsets))
      if (after != before)
        m_editor.setNumber(op, ir::Field::Offset, after, old.firstField + static_cast<int>(index));
    setAxes(op, old.axes, pattern.axes, old.firstField);
    return {};
  }
  if (isCopy(op)) {
    assignCopyPattern(op, *offsets, each(pattern.axes, &Step::size),
                      each(pattern.axes, &Step::stride));
    touch(op);
    return {};
  }
  auto memcpy = llvm::cast<aiex::MemcpyOp>(op);
  memcpy.getDynamicOffsetsMutable().clear();
  memcpy.getDynamicSizesMutable().clear();
  memcpy.getDynamicStridesMutable().clear();
  memcpy.setStaticOffsets(*offsets);
  memcpy.setStaticSizes(each(pattern.axes, &Step::size));
  memcpy.setStaticStrides(each(pattern.axes, &Step::stride));
  return {};
}

std::string Draft::finish() { return ir::applied(m_parsed.map->text(), m_editor.changes()); }

template <typename Kind>
Result<std::string> textAfter(const Snapshot &snapshot, const Kind &edit) {
  return parse(snapshot, Purpose::Editing).and_then([&](ir::Source parsed) {
    Draft draft(snapshot, std::move(parsed));
    return apply(draft, edit).map([&] { return draft.finish(); });
  });
}

namespace {

const char *nameOf(Field field) {
  constexpr std::array names{"channel",       "offset",        "length",  "size", "stride",
                             "acquire value", "release value", "repeats", "depth"};
  static_assert(names.size() == raw(Field::Depth) + 1);
  return names[raw(field)];
}

} // namespace
} // namespace edit

Result<std::string> applyEdit(const Snapshot &snapshot, const Edit &edit) {
  return std::visit([&](const auto &kind) { return edit::textAfter(snapshot, kind); }, edit);
}

std::string labelOf(const Edit &edit) {
  using namespace edit;
  return std::visit<std::string>(
      Overloaded{
          [](const SetNumber &set) { return text("Change {0}", nameOf(set.field)); },
          [](const SetAxes &) { return "Change dimensions"; },
          [](const SetLock &) { return "Change lock"; },
          [](const SetBuffer &) { return "Change buffer"; },
          [](const Add &) { return "Add transfer"; }, [](const Remove &) { return "Delete"; },
          [](const Duplicate &) { return "Duplicate transfer"; },
          [](const Move &) { return "Move"; }, [](const Split &) { return "Split transfer"; },
          [](const Merge &) { return "Merge transfers"; },
          [](const InsertReset &) { return "Insert reset"; }},
      edit);
}

} // namespace sluice::document

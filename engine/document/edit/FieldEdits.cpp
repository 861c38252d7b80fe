#include "engine/document/ProblemKinds.h"
#include "engine/document/edit/Channels.h"
#include "engine/target/Text.h"

namespace sluice::document {
namespace edit {
namespace {

/// More than any field holds, and small enough that the product of two cannot overflow.
constexpr std::int64_t maxNumber = std::numeric_limits<std::int32_t>::max();

struct Target {
  const Transfer *transfer;
  mlir::Operation *op;
};

Result<Target> targetAt(const Draft &draft, SourceLocation location, int end = 0) {
  const Transfer *transfer = draft.snapshot().transferAt(location);
  if (transfer == nullptr)
    return fail(problem::cannotEdit, "there is no transfer here", location);
  if (end != 0 && (end < 0 || end >= std::ssize(transfer->ends)))
    return fail(problem::cannotEdit, "this transfer has no such end", location);
  return draft.find(location).map([&](mlir::Operation *op) { return Target{transfer, op}; });
}

std::optional<Number> numberIn(const Transfer &transfer, const SetNumber &edit) {
  std::vector<Axis> axes = transfer.axes;
  llvm::append_range(axes, transfer.targetAxes);
  const bool hasAxis = edit.axis >= 0 && edit.axis < std::ssize(axes);
  const auto valueOf = [](const std::optional<LockUse> &use) {
    return use ? std::optional(use->value) : std::nullopt;
  };
  switch (edit.field) {
  case Field::Channel:
    return transfer.channel;
  case Field::Offset:
    return transfer.offset;
  case Field::Length:
    return transfer.length;
  case Field::Size:
    return hasAxis ? std::optional(axes[edit.axis].size) : std::nullopt;
  case Field::Stride:
    return hasAxis ? std::optional(axes[edit.axis].stride) : std::nullopt;
  case Field::AcquireValue:
    return valueOf(transfer.acquire);
  case Field::ReleaseValue:
    return valueOf(transfer.release);
  case Field::Repeats:
    return transfer.repeats;
  case Field::Depth:
    return transfer.depth;
  }
  llvm_unreachable("unknown field");
}

/// The axes that a length counts, each with its padding.
std::vector<Step> countedAxes(mlir::Operation *op, const Pattern &pattern) {
  std::vector<Step> axes = pattern.paddedAxes();
  if (iterates(op, axes.size()))
    axes.erase(axes.begin());
  return axes;
}

std::int64_t iterationsOf(mlir::Operation *op, const std::vector<Step> &axes) {
  return iterates(op, axes.size()) ? axes.front().size : 1;
}

void setFifoAxes(Draft &draft, aie::FifoOp fifo, int end, std::span<const Step> axes) {
  mlir::MLIRContext *context = draft.context();
  llvm::SmallVector<aie::DimensionAttr, maxDimensions> steps;
  for (const Step &axis : axes)
    steps.push_back(aie::DimensionAttr::get(context, axis.size, axis.stride));
  llvm::SmallVector<aie::DimensionsAttr> ends;
  for (int each = 0; each < fifo.getEndCount(); ++each)
    ends.push_back(fifo.getDimensions(each) ? fifo.getDimensions(each)
                                            : aie::DimensionsAttr::get(context, {}));
  ends[end] = aie::DimensionsAttr::get(context, steps);
  fifo.setDimensionsToStreamAttr(ends.front());
  fifo.setDimensionsFromStreamPerConsumerAttr(
      aie::DimensionListsAttr::get(context, llvm::ArrayRef(ends).drop_front()));
  draft.touch(fifo);
}

Result<void> reshape(Draft &draft, Target target, std::vector<Step> axes) {
  const Pattern old = patternOf(target.op);
  Pattern pattern{old.offset, old.length, std::move(axes)};
  // Axes come and go at the outside, and the others keep their padding.
  if (!old.pads.empty())
    pattern.pads.resize(pattern.axes.size());
  for (auto [pad, former] : llvm::zip(llvm::reverse(pattern.pads), llvm::reverse(old.pads)))
    pad = former;
  if (!pattern.axes.empty())
    pattern.length = volumeOf(countedAxes(target.op, pattern));
  if (!llvm::isa<aiex::MemcpyOp>(target.op) && Pattern{.axes = pattern.axes}.isKnown() &&
      (pattern.length == unknown || pattern.length > maxNumber))
    return refuse(text("its length would be over {0} elements", maxNumber), target.op);

  // A task runs its BD once for each iteration only if its repeat count says so.
  const std::int64_t iterations = iterationsOf(target.op, pattern.axes);
  const std::optional<Number> &repeats = target.transfer->repeats;
  if (repeats && repeats->editable() && iterations != unknown && iterations != repeats->value &&
      repeats->value == iterationsOf(target.op, old.axes) && isTask(target.op->getParentOp()))
    draft.editor().setNumber(target.op->getParentOp(), ir::Field::RepeatCount, iterations - 1);
  return draft.setPattern(target.op, pattern);
}

Result<void> setLength(Draft &draft, mlir::Operation *op, std::int64_t length) {
  Pattern pattern = patternOf(op);
  pattern.length = length;
  const std::vector<Step> counted = countedAxes(op, pattern);
  if (counted.empty())
    return draft.setPattern(op, pattern);
  const auto outermost = std::find_if(counted.begin(), counted.end() - 1,
                                      [](const Step &axis) { return axis.size != 1; });
  const std::int64_t inner = volumeOf({outermost + 1, counted.end()});
  if (outermost->size == unknown || inner <= 0)
    return refuse("the sequence computes its sizes, which the length must match", op);
  Step &axis = pattern.axes[pattern.axes.size() - (counted.end() - outermost)];
  axis.size += length / inner - outermost->size;
  if (length % inner != 0 || axis.size < 1)
    return refuse(
        text("the length must be a multiple of {0}, the product of the inner sizes", inner), op);
  return draft.setPattern(op, pattern);
}

/// The ends that were deepest get the new depth, and none stays deeper.
void setDepth(Draft &draft, aie::FifoOp fifo, std::int64_t deepest, std::int64_t depth) {
  const int depths = llvm::isa<mlir::ArrayAttr>(fifo.getElemNumber()) ? fifo.getEndCount() : 1;
  for (int end = 0; end < depths; ++end)
    if (fifo.getDepth(end) >= std::min(deepest, depth) && fifo.getDepth(end) != depth)
      draft.editor().setNumber(fifo, ir::Field::Depth, depth, end);
}

Result<void> setAxis(Draft &draft, Target target, const SetNumber &edit) {
  const bool isSize = edit.field == Field::Size;
  auto fifo = llvm::dyn_cast<aie::FifoOp>(target.op);
  std::vector<Step> axes = fifo ? axesOf(fifo, edit.end) : patternOf(target.op).axes;
  if (fifo) {
    (isSize ? axes[edit.axis].size : axes[edit.axis].stride) = edit.value;
    setFifoAxes(draft, fifo, edit.end, axes);
    return {};
  }
  if (isSize && llvm::isa<aie::DmaBdOp>(target.op)) {
    axes[edit.axis].size = edit.value;
    return reshape(draft, target, axes);
  }
  // Nothing else depends on it.
  int index = edit.axis;
  if (index >= std::ssize(axes))
    index -= static_cast<int>(axes.size());
  else if (isCopy(target.op))
    index += listedPatternsOf(target.op).front().firstField;
  draft.editor().setNumber(target.op, isSize ? ir::Field::Size : ir::Field::Stride, edit.value,
                           index);
  return {};
}

mlir::Operation *headOf(mlir::Operation *op) {
  auto bd = llvm::dyn_cast<aie::DmaBdOp>(op);
  return bd ? chainOf(bd)->head : op;
}

Result<void> setNumber(Draft &draft, Target target, const SetNumber &edit) {
  mlir::Operation *op = target.op;
  const bool isFifo = llvm::isa<aie::FifoOp>(op);
  switch (edit.field) {
  case Field::Channel:
    if (!isFifo)
      return setChannel(draft, headOf(op), static_cast<int>(edit.value));
    pinChannel(draft, llvm::cast<aie::FifoOp>(op), edit.end, static_cast<int>(edit.value));
    return {};
  case Field::Length:
    return setLength(draft, op, edit.value);
  case Field::Offset: {
    Pattern pattern = patternOf(op);
    pattern.offset = edit.value;
    return draft.setPattern(op, pattern);
  }
  case Field::Size:
  case Field::Stride:
    return setAxis(draft, target, edit);
  case Field::AcquireValue:
  case Field::ReleaseValue: {
    const auto role =
        edit.field == Field::AcquireValue ? SetLock::Role::Acquire : SetLock::Role::Release;
    draft.editor().setNumber(lockUseOf(llvm::cast<aie::DmaBdOp>(op), role), ir::Field::LockAmount,
                             edit.value);
    return {};
  }
  case Field::Repeats:
    draft.editor().setNumber(headOf(op), ir::Field::RepeatCount, edit.value - (isFifo ? 0 : 1));
    return {};
  case Field::Depth:
    setDepth(draft, llvm::cast<aie::FifoOp>(op), target.transfer->depth->value, edit.value);
    return {};
  }
  llvm_unreachable("unknown field");
}

/// The buffer or lock of that name, which must be declared before `user`.
Result<mlir::Value> declared(const Draft &draft, const std::vector<Declaration> &declarations,
                             const std::string &name, Target user) {
  for (const Declaration &declaration : declarations) {
    if (declaration.name != name || declaration.device != user.transfer->device)
      continue;
    if (declaration.location > user.transfer->location)
      return refuse(text("%{0} is declared only after this transfer, on line {1}", name,
                         declaration.location.line),
                    user.op);
    return draft.find(declaration.location).map([](mlir::Operation *op) -> mlir::Value {
      return op->getResult(0);
    });
  }
  return refuse(text("the device declares no %{0}", name), user.op);
}

Result<Target> lockableAt(const Draft &draft, SourceLocation location) {
  return targetAt(draft, location).and_then([](Target target) -> Result<Target> {
    if (!target.transfer->takesLocks)
      return refuse("only a dma_bd of a chain or a task has a buffer and locks of its own",
                    target.op);
    return target;
  });
}

std::vector<std::string> reachable(const std::vector<Declaration> &declarations,
                                   const Transfer &transfer) {
  std::vector<std::string> names;
  if (!transfer.takesLocks || transfer.channels.empty())
    return names;
  const ChannelId channel = transfer.channels.front();
  for (const Declaration &declaration : declarations)
    if (declaration.device == transfer.device && declaration.location < transfer.location &&
        declaration.tile.row == channel.tile.row &&
        std::abs(declaration.tile.column - channel.tile.column) <=
            (reachesNeighbours(channel) ? 1 : 0))
      names.push_back(declaration.name);
  return names;
}

} // namespace

Result<void> apply(Draft &draft, const SetNumber &edit) {
  return targetAt(draft, edit.transfer, edit.end).and_then([&](Target target) -> Result<void> {
    const std::optional<Number> number = numberIn(target.transfer->atEnd(edit.end), edit);
    if (!number)
      return refuse("this transfer has no such field", target.op);
    if (!number->editable())
      return refuse(text("this field cannot be changed. {0}",
                         llvm::StringRef(number->fixedBecause).rtrim('.')),
                    target.op);
    if (edit.value == number->value)
      return {};
    const std::int64_t least = edit.field == Field::Stride ? 0 : number->least;
    if (edit.value < least ||
        edit.value > (edit.field == Field::Channel ? number->most : maxNumber))
      return refuse(text("the value must be from {0} to {1}", least, number->most), target.op);
    return setNumber(draft, target, edit);
  });
}

Result<void> apply(Draft &draft, const SetAxes &edit) {
  return targetAt(draft, edit.transfer, edit.end).and_then([&](Target target) -> Result<void> {
    const int maxAxes = target.transfer->atEnd(edit.end).maxAxes;
    if (maxAxes == 0 || std::ssize(edit.axes) > maxAxes)
      return refuse(text("this transfer can have {0}", plural(maxAxes, "dimension")), target.op);
    for (const Step &axis : edit.axes)
      if (axis.size < 1 || axis.stride < 0 || std::max(axis.size, axis.stride) > maxNumber)
        return refuse(text("sizes must be from 1 and strides from 0, up to {0}", maxNumber),
                      target.op);
    if (llvm::any_of(target.transfer->axes, [](const Axis &axis) {
          return !axis.size.editable() || !axis.stride.editable();
        }))
      return refuse("the sequence computes some of its sizes or strides", target.op);
    auto fifo = llvm::dyn_cast<aie::FifoOp>(target.op);
    if (!fifo)
      return reshape(draft, target, edit.axes);
    setFifoAxes(draft, fifo, edit.end, edit.axes);
    return {};
  });
}

Result<void> apply(Draft &draft, const SetLock &edit) {
  return lockableAt(draft, edit.transfer).and_then([&](Target target) -> Result<void> {
    const aie::UseLockOp use = lockUseOf(llvm::cast<aie::DmaBdOp>(target.op), edit.role);
    if (edit.lock.empty()) {
      if (use)
        draft.erase(use);
      return {};
    }
    return declared(draft, draft.snapshot().locks, edit.lock, target).map([&](mlir::Value lock) {
      if (use)
        return draft.editor().setOperand(use, ir::Field::Lock, lock);
      const bool releases = edit.role == SetLock::Role::Release;
      mlir::OpBuilder builder(target.op);
      if (releases)
        builder.setInsertionPointAfter(target.op);
      aie::UseLockOp::create(
          builder, builder.getUnknownLoc(), lock,
          releases ? aie::LockAction::Release : aie::LockAction::AcquireGreaterEqual, 1);
    });
  });
}

Result<void> apply(Draft &draft, const SetBuffer &edit) {
  return lockableAt(draft, edit.transfer).and_then([&](Target target) {
    return declared(draft, draft.snapshot().buffers, edit.buffer, target)
        .map([&](mlir::Value buffer) {
          auto bd = llvm::cast<aie::DmaBdOp>(target.op);
          if (buffer.getType() == bd.getBuffer().getType())
            return draft.editor().setOperand(bd, ir::Field::Buffer, buffer);
          bd.getBufferMutable().set(buffer);
          draft.touch(bd);
        });
  });
}

} // namespace edit

std::vector<std::string> lockChoices(const Snapshot &snapshot, const Transfer &transfer) {
  return edit::reachable(snapshot.locks, transfer);
}

std::vector<std::string> bufferChoices(const Snapshot &snapshot, const Transfer &transfer) {
  return edit::reachable(snapshot.buffers, transfer);
}

} // namespace sluice::document

#pragma once

#include "engine/document/edit/TransferOps.h"
#include "engine/ir/Editor.h"

namespace sluice::document::edit {

tl::unexpected<Problem> refuse(std::string why, mlir::Operation *op);

inline mlir::OpBuilder after(mlir::Operation *op) {
  return {op->getBlock(), std::next(op->getIterator())};
}

/// A module that is being edited, with the steps that several edits share. Each step tells the
/// editor what it did, and works on ops that were read and on new ones alike.
class Draft {
public:
  /// `parsed` has a map. `snapshot` is of the same design, and outlives the draft.
  Draft(const Snapshot &snapshot, ir::Source parsed);

  [[nodiscard]] const Snapshot &snapshot() const { return m_snapshot; }
  [[nodiscard]] const ir::Source &parsed() const { return m_parsed; }
  [[nodiscard]] mlir::MLIRContext *context() const { return m_parsed.context.get(); }
  ir::Editor &editor() { return m_editor; }

  [[nodiscard]] Result<mlir::Operation *> find(SourceLocation location) const;
  /// Whether the text has it, as opposed to an edit having made it.
  [[nodiscard]] bool wasRead(mlir::Operation *op) const;

  void touch(mlir::Operation *op);
  void removeAttribute(mlir::Operation *op, llvm::StringRef name);
  /// Also copies those of its constants that are not available at the new place.
  mlir::Operation *copy(mlir::OpBuilder &builder, mlir::Operation *op);
  /// Returns the op that takes its place.
  mlir::Operation *move(mlir::OpBuilder &builder, mlir::Operation *op);
  /// With those constants of its block that only it used.
  void erase(mlir::Operation *op);
  /// Ops elsewhere that use its constants get their own.
  void erase(mlir::Block *block);

  /// Changes the numbers that differ, and leaves unknown ones alone.
  Result<void> setPattern(mlir::Operation *op, const Pattern &pattern);

  /// The new text. The draft is spent afterwards.
  std::string finish();

private:
  void setBdPattern(aie::DmaBdOp bd, const Pattern &pattern);
  Result<void> setListedPattern(mlir::Operation *op, Pattern pattern);
  void setAxes(mlir::Operation *op, std::span<const Step> old, std::span<const Step> axes,
               int firstField = 0);

  const Snapshot &m_snapshot;
  ir::Source m_parsed;
  ir::Editor m_editor{m_parsed};
};

/// The edits, each in the file of its kind.
/// @{
Result<void> apply(Draft &draft, const SetNumber &edit);
Result<void> apply(Draft &draft, const SetAxes &edit);
Result<void> apply(Draft &draft, const SetLock &edit);
Result<void> apply(Draft &draft, const SetBuffer &edit);
Result<void> apply(Draft &draft, const Remove &edit);
Result<void> apply(Draft &draft, const Duplicate &edit);
Result<void> apply(Draft &draft, const Move &edit);
Result<void> apply(Draft &draft, const Split &edit);
Result<void> apply(Draft &draft, const Merge &edit);
Result<void> apply(Draft &draft, const InsertReset &edit);
Result<std::string> textAfter(const Snapshot &snapshot, const Add &edit);
/// @}

} // namespace sluice::document::edit

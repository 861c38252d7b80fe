#pragma once

#include "engine/ir/Reader.h"

#include <llvm/ADT/SetVector.h>

namespace sluice::ir {

/// Turns edits into the least changes to the user's text, in its generation of syntax and with its
/// names, indentation and line ends.
///
/// Change the module with builders and setters as usual. New ops and blocks are found by
/// changes(); say only which of those that were read you modify or erase. The Source must have a
/// map, and is spent afterwards: read the changed text again.
class Editor {
public:
  explicit Editor(Source &source);

  /// Sets a field in the module and in the text. Only its token changes if it has one, and never a
  /// constant that it shares. For Field::Direction the number is the enum's.
  void setNumber(mlir::Operation *op, Field field, std::int64_t number, int index = 0);
  /// For Field::Lock and Field::Buffer.
  void setOperand(mlir::Operation *op, Field field, mlir::Value value);
  /// Changes one entry of the op's dictionary. A null attribute removes it.
  void setAttribute(mlir::Operation *op, llvm::StringRef name, mlir::Attribute attribute);

  /// The op is printed anew, with whatever is inside it, even if it was moved.
  void modified(mlir::Operation *op);
  /// Use these instead of the op's and the block's own erase().
  void erase(mlir::Operation *op);
  void erase(mlir::Block *block);

  /// To move an op, clone it, call this and erase it. The clone keeps its comment and, if it can,
  /// its text.
  void moved(mlir::Operation *from, mlir::Operation *to);

  /// Call this once, at the end.
  [[nodiscard]] TextChanges changes();

private:
  class Printer;

  /// A token that is to be replaced: by `text`, or else by the name of a value, which may be new.
  struct TokenChange {
    ByteRange range;
    std::string text;
    mlir::Value value;
  };
  struct OpChanges {
    /// If set, the others are void.
    bool printAnew = false;
    std::vector<TokenChange> tokens;
    llvm::SetVector<mlir::StringAttr> attributes;
  };

  struct MovedText {
    std::string op;
    std::string comment;
  };

  void changeToken(mlir::Operation *op, TokenChange change);
  void eraseText(std::optional<ByteRange> range);

  Source &m_source;
  llvm::DenseMap<mlir::Operation *, OpChanges> m_changes;
  llvm::DenseMap<mlir::Operation *, MovedText> m_moved;
  std::vector<ByteRange> m_erased;
  /// What was read but has no text of its own, such as implicit terminators and entry blocks.
  llvm::DenseSet<mlir::Operation *> m_implicitOps;
  llvm::DenseSet<mlir::Block *> m_implicitBlocks;
};

} // namespace sluice::ir

#pragma once

#include "engine/ir/SourceMap.h"
#include "engine/program/Problem.h"

#include <llvm/ADT/StringMap.h>
#include <mlir/IR/BuiltinOps.h>
#include <mlir/IR/Dialect.h>
#include <mlir/IR/OpImplementation.h>

#include <map>

namespace sluice::ir {

class Masks;

/// The dialect of the one op, `_._`, that stands for a custom op that Sluice does not know. It is
/// read as an unregistered op of the real name, and prints the real op's text.
class MaskDialect : public mlir::Dialect {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(MaskDialect)

  explicit MaskDialect(mlir::MLIRContext *context);
  static constexpr llvm::StringLiteral getDialectNamespace() { return "_"; }
  static constexpr llvm::StringLiteral opName = "_._";
  /// The op's own text, in which `%$n` is operand n.
  static constexpr llvm::StringLiteral textAttribute = "sluice.text";

  std::optional<ParseOpHook> getParseOperationHook(llvm::StringRef name) const override;
  llvm::unique_function<void(mlir::Operation *, mlir::OpAsmPrinter &)>
  getOperationPrinter(mlir::Operation *op) const override;

  /// Set while they are parsed.
  const Masks *masks = nullptr;
};

/// MLIR refuses a custom op that it does not know. So each time that it does, such ops are covered
/// by placeholders of the same length and the text is parsed again. A file without any pays
/// nothing.
class Masks {
public:
  /// `masked` starts as a copy of `text`, and is what the parser reads.
  Masks(llvm::StringRef text, std::string &masked) : m_text(text), m_masked(masked) {}

  [[nodiscard]] bool empty() const { return m_masks.empty(); }

  /// Given the error that stopped the parser, and the offsets of it and its first note: whether
  /// another attempt will get further. If not, the error's message may be improved.
  bool learn(mlir::MLIRContext &context, Problem &error, std::size_t offset,
             std::size_t noteOffset);

  mlir::ParseResult parse(mlir::OpAsmParser &parser, mlir::OperationState &state) const;

  /// Gives each placeholder its operands and its text, and spells out the aliases inside attributes
  /// of unknown dialects, so that the module can be printed without the file's definitions.
  void finish(mlir::ModuleOp module, const SourceMap &map) const;

private:
  struct Mask {
    std::size_t end;
    std::string name;
    /// What follows the last colon, from which the results' types are guessed.
    ByteRange signature;
  };

  bool coverAll(mlir::MLIRContext &context, Problem &error, std::size_t offset);
  /// Covers the op whose name is at `certain`, and those from `offset` on whose names match.
  /// Returns whether there was one.
  bool coverEach(std::size_t offset, ByteRange certain, llvm::StringRef prefix,
                 llvm::function_ref<bool(llvm::StringRef)> matches);
  bool quoteSymbolNames();
  void cover(ByteRange name, const std::string &opName);
  bool correctType(const Problem &error, std::size_t use, std::size_t definition);
  [[nodiscard]] std::string keyOf(const Mask &mask, std::size_t result) const;
  [[nodiscard]] std::string withoutAliases(llvm::StringRef text, int depth = 0) const;

  llvm::StringRef m_text;
  std::string &m_masked;
  /// By the offset of the op's name.
  std::map<std::size_t, Mask> m_masks;
  /// Types of results that their uses gave away, by keyOf().
  llvm::StringMap<std::string> m_corrections;
  mutable std::optional<llvm::StringMap<llvm::StringRef>> m_aliases;
};

} // namespace sluice::ir

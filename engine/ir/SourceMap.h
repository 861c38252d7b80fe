#pragma once

#include "engine/ir/Field.h"
#include "engine/ir/TextChange.h"

#include <llvm/ADT/DenseMap.h>
#include <mlir/IR/Operation.h>

#include <optional>

namespace mlir {
class AsmParserState;
} // namespace mlir

namespace sluice::aie {
struct ParseLog;
} // namespace sluice::aie

namespace sluice::ir {

enum class Spelling : std::uint8_t { Decimal, Hexadecimal, Keyword, Quoted, Value };

/// The one token that gives a field its value, without any `: i32`.
struct FieldToken {
  ByteRange range;
  Spelling spelling;
};

/// Where each op, block and value that was read stands in the user's text. It knows nothing of
/// those that are made later.
class SourceMap {
public:
  /// `parsed` is the copy of `text`, masked but of the same length, that `state` points into.
  SourceMap(std::string text, const char *parsed, const mlir::AsmParserState &state,
            const aie::ParseLog &log);

  [[nodiscard]] std::string_view text() const { return m_text; }

  /// From the first result's name to the last token, regions and `loc(...)` included.
  [[nodiscard]] std::optional<ByteRange> rangeOf(mlir::Operation *op) const;
  /// The label, `^` included. Empty for an entry block that has none.
  [[nodiscard]] std::optional<ByteRange> rangeOf(mlir::Block *block) const;
  /// As a use is written, such as "%buffer" or "%0#1". Empty if the text gives it no name.
  [[nodiscard]] std::string nameOf(mlir::Value value) const;
  /// Empty if the field is left out.
  [[nodiscard]] std::optional<FieldToken> find(mlir::Operation *op, Field field,
                                               int index = 0) const;
  /// A whole entry of the op's dictionaries, as in `init = 1 : i32`.
  [[nodiscard]] std::optional<ByteRange> findAttribute(mlir::Operation *op,
                                                       llvm::StringRef name) const;
  /// The op's own dictionary, braces included.
  [[nodiscard]] std::optional<ByteRange> findDictionary(mlir::Operation *op) const;
  /// That, and the properties of generic form.
  [[nodiscard]] std::vector<ByteRange> dictionariesOf(mlir::Operation *op) const;
  /// The names in the `<{...}>` of generic form.
  [[nodiscard]] std::vector<llvm::StringRef> propertiesOf(mlir::Operation *op) const;
  /// The innermost op that holds this byte.
  [[nodiscard]] mlir::Operation *opAt(std::size_t offset) const;

  /// Call this before erasing what was read. It covers all that is inside.
  void forget(mlir::Operation *op);
  void forget(mlir::Block *block);
  /// Lets a new op stand for the text of one that was read.
  void transfer(mlir::Operation *from, mlir::Operation *to);

private:
  struct OpText {
    ByteRange range;
    std::size_t name;
  };
  struct FieldStart {
    std::size_t opName;
    Field field;
    int index;
    std::size_t begin;
  };

  void forgetOnly(mlir::Block *block);

  std::string m_text;
  llvm::DenseMap<mlir::Operation *, OpText> m_ops;
  llvm::DenseMap<mlir::Block *, ByteRange> m_labels;
  /// With the position in its group of results, or -1 if it is alone.
  llvm::DenseMap<mlir::Value, std::pair<ByteRange, int>> m_names;
  /// Sorted by opName.
  std::vector<FieldStart> m_fields;
};

} // namespace sluice::ir

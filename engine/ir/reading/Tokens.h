#pragma once

#include "engine/ir/TextChange.h"

#include <llvm/ADT/StringRef.h>

#include <optional>

/// Just enough of MLIR's lexical grammar to find one's way in text that need not parse.
namespace sluice::ir {

/// The first token at or after `offset`, past spaces and comments: a string, a name with its sigil,
/// a number with its sign, `->`, or one other character. Empty at the end of the text.
ByteRange tokenAt(llvm::StringRef text, std::size_t offset);

/// The same, but an opening bracket comes with all that it encloses.
ByteRange groupAt(llvm::StringRef text, std::size_t offset);

inline llvm::StringRef slice(llvm::StringRef text, ByteRange range) {
  return text.slice(range.begin, range.end);
}

/// The parts of `range` between its outermost commas.
std::vector<ByteRange> listIn(llvm::StringRef text, ByteRange range);

/// The tokens and bracketed groups of an op, from its name up to any `loc(...)`.
std::vector<ByteRange> partsOf(llvm::StringRef text, ByteRange op);

std::size_t lineStartOf(llvm::StringRef text, std::size_t offset);
llvm::StringRef indentAt(llvm::StringRef text, std::size_t offset);
/// The end of the line, before its line end, if only spaces or a comment follow `offset` on it.
std::optional<std::size_t> bareLineEnd(llvm::StringRef text, std::size_t offset);

} // namespace sluice::ir

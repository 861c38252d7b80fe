#pragma once

#include "engine/binary/Blob.h"
#include "engine/binary/ProblemKinds.h"
#include "engine/target/Text.h"

#include <llvm/Support/Endian.h>

namespace sluice::binary {

using WordList = std::vector<std::uint32_t>;
using WordView = std::span<const std::uint32_t>;

/// Whether `size` bytes from `offset` on lie inside. Safe for any two numbers.
constexpr bool holds(BlobView blob, std::uint64_t offset, std::uint64_t size) {
  return offset <= blob.size() && size <= blob.size() - offset;
}

/// The bytes must lie inside.
template <typename Integer = std::uint32_t>
Integer load(BlobView blob, std::size_t offset) {
  return llvm::support::endian::read<Integer>(&blob[offset], llvm::endianness::little);
}

template <typename Integer = std::uint32_t>
void store(Blob &blob, std::size_t offset, std::type_identity_t<Integer> value) {
  llvm::support::endian::write<Integer>(&blob[offset], value, llvm::endianness::little);
}

/// Leaves out a partial word at the end.
inline WordList wordsOf(BlobView blob) {
  WordList words(blob.size() / bytesPerWord);
  for (std::size_t index = 0; index < words.size(); ++index)
    words[index] = load(blob, index * bytesPerWord);
  return words;
}

inline Blob blobOf(WordView words) {
  Blob blob(words.size_bytes());
  for (std::size_t index = 0; index < words.size(); ++index)
    store(blob, index * bytesPerWord, words[index]);
  return blob;
}

inline tl::unexpected<Problem> damaged(std::string_view format, std::uint64_t byte,
                                       std::string_view what) {
  return fail(problem::badBinary, text("at byte {0} of the {1}: {2}", byte, format, what));
}

} // namespace sluice::binary

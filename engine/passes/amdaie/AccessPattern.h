#pragma once

#include "engine/program/NumIters.h"
#include "engine/target/Ids.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/SmallVector.h>

#include <optional>

namespace sluice::amdaie {

/// One end of a copy, in elements. A stride of 0 means "again".
class AccessPattern {
public:
  /// Outermost first.
  using List = llvm::SmallVector<std::int64_t, 4>;

  /// From the offsets, sizes and strides, one after the other. Empty if a number is negative, or if
  /// they come to more than any memory holds.
  static std::optional<AccessPattern> from(llvm::ArrayRef<std::int64_t> numbers);

  /// Written as `[] [] []`, for an end that is described elsewhere.
  [[nodiscard]] bool isBlank() const { return m_blank; }
  [[nodiscard]] std::int64_t offset() const { return m_offset; }
  [[nodiscard]] const List &sizes() const { return m_sizes; }
  [[nodiscard]] const List &strides() const { return m_strides; }
  /// How many elements it moves.
  [[nodiscard]] std::int64_t length() const;
  /// How often it moves each of them.
  [[nodiscard]] std::int64_t repetitions() const;

  /// Takes a factor out of the outermost repeats. Returns false if they do not have it.
  [[nodiscard]] bool divideRepetitions(std::int64_t factor);
  /// Drops dimensions of size 1, and merges adjoining ones as far as IREE does.
  void fold(TileKind kind);

  /// How many BDs one buffer takes.
  [[nodiscard]] std::int64_t numIters() const { return iterations().count(); }
  /// What BD number `iteration` of those moves.
  [[nodiscard]] AccessPattern iteration(std::int64_t iteration) const;
  /// Without its `count` outermost dimensions.
  [[nodiscard]] AccessPattern inner(std::size_t count) const;
  [[nodiscard]] bool isLinear() const { return m_sizes.empty() || m_strides == List{1}; }

private:
  [[nodiscard]] NumIters iterations() const;

  bool m_blank = true;
  std::int64_t m_offset = 0;
  List m_sizes;
  List m_strides;
};

} // namespace sluice::amdaie

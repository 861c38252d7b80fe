#pragma once

#include "engine/program/BdCodec.h"
#include "engine/target/BdFields.h"

namespace sluice {

/// A BD field by field, in real values. A memtile's addresses and lock IDs include the offset that
/// selects its west neighbour, itself or its east neighbour.
class BdValues {
public:
  BdValues(TileId tile, const Bd &bd);
  BdValues(TileKind kind, const BdWords &words);

  [[nodiscard]] std::int64_t operator[](BdField field) const { return m_values[raw(field)]; }

private:
  std::int64_t &at(BdField field) { return m_values[raw(field)]; }
  void setPattern(TileKind kind, const Bd &bd);

  std::array<std::int64_t, bdFieldCount> m_values{};
};

} // namespace sluice

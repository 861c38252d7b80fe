#pragma once

#include "engine/target/Device.h"

#include <bitset>

namespace sluice::passes {

/// The BD IDs of one tile.
class BdPool {
public:
  using Ids = std::bitset<raw(firstOverflowBdId)>;

  [[nodiscard]] bool isTaken(BdId id) const { return id < firstOverflowBdId && m_taken[raw(id)]; }
  [[nodiscard]] const Ids &taken() const { return m_taken; }

  void claim(BdId id) {
    if (id < firstOverflowBdId)
      m_taken.set(raw(id));
    else
      m_nextOverflow = std::max(m_nextOverflow, raw(id) + 1);
  }

  /// The lowest free ID of the range that is not to be avoided, or else a new overflow ID.
  BdId take(BdRange range, const Ids &avoided = {}) {
    int id = raw(range.first);
    while (range.contains(BdId{id}) && (m_taken[id] || avoided[id]))
      ++id;
    const BdId chosen{range.contains(BdId{id}) ? id : m_nextOverflow};
    claim(chosen);
    return chosen;
  }

  void release(BdId id) {
    if (id < firstOverflowBdId)
      m_taken.reset(raw(id));
  }

  /// A pool with every ID free, whose overflow IDs come after those of this one.
  [[nodiscard]] BdPool successor() const {
    BdPool pool = *this;
    pool.m_taken.reset();
    return pool;
  }

private:
  Ids m_taken;
  int m_nextOverflow = raw(firstOverflowBdId);
};

} // namespace sluice::passes

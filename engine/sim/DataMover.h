#pragma once

#include "engine/program/Addressing.h"
#include "engine/sim/Memory.h"

namespace sluice::sim {

/// Copies the words of one BD run between memory and the stream. Words outside the memory read as
/// unknown and are not stored.
class DataMover {
public:
  /// `base` includes the run's iteration. `bd` and `memory` outlive the mover.
  DataMover(const Bd &bd, Memory &memory, Bytes base, std::uint32_t padding)
      : m_walker(bd), m_memory(&memory), m_base(base), m_padding(padding) {}

  /// Fills the start of `stream` with the run's next words.
  void gather(Words count, Memory &stream);
  void scatter(Words count, const Memory &stream, Bytes from);

private:
  /// Calls visit(address, position in the stream, size) for each piece that lies in memory, and
  /// pad(position, size) for padding.
  template <typename Visit, typename Pad>
  void walk(Words count, Visit visit, Pad pad);

  AddressWalker m_walker;
  Memory *m_memory;
  Bytes m_base;
  std::uint32_t m_padding;
};

/// Makes `stream` start with one known word.
void putWord(Memory &stream, std::uint32_t word);

} // namespace sluice::sim

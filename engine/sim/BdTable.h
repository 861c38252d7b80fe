#pragma once

#include "engine/sim/Fabric.h"

#include <deque>
#include <map>
#include <vector>

namespace sluice::sim {

/// One version of a BD, with what its runs need looked up once.
struct StoredBd {
  const Bd *bd;
  BdVersionIndex version;
  /// The hardware keeps this counter in the BD, and advances it at each load.
  int iteration;
  LockTable::State *acquired = nullptr;
  LockTable::State *released = nullptr;
  /// The channel that was last found able to run it.
  const Agent *clearedFor = nullptr;
  /// Its last position in Trace::chains.
  int link = -1;
};

/// The BD slots of all tiles.
class BdTable {
public:
  explicit BdTable(Fabric &fabric) : m_fabric(fabric) {}

  void write(TileId tile, BdId id, std::shared_ptr<const Bd> bd, StepIndex step);
  /// Writes the bits of `mask` in consecutive words of one BD.
  void writeWords(const reg::BdWord &first, std::span<const std::uint32_t> values,
                  std::uint32_t mask, StepIndex step);
  void patch(const cmd::PatchBd &patch, StepIndex step);
  void clear() { m_slots.clear(); }

  /// Fixes the task's chain as it stands now. A later write to a BD that the task reaches is a
  /// hazard whatever the timing, so the task is simulated as it was meant. Returns the position in
  /// Trace::chains that an endless chain loops back to.
  int recordChain(TileId tile, Task &task);

  StoredBd &operator[](BdVersionIndex version) { return m_versions[raw(version)]; }
  [[nodiscard]] std::uint64_t stateHash() const;

private:
  StoredBd *&slot(TileId tile, BdId id);
  /// With the iteration counter as it stands now.
  Bd contentsOf(TileId tile, BdId id);

  Fabric &m_fabric;
  std::deque<StoredBd> m_versions;
  std::map<TileId, std::vector<StoredBd *>> m_slots;
};

} // namespace sluice::sim

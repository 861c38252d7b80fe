#pragma once

#include "engine/passes/lower/BdPool.h"
#include "engine/passes/lower/Chains.h"

#include <map>

namespace sluice::passes {

/// What is looked up in an allocated device, again and again, while it is lowered.
class DeviceIndex {
public:
  explicit DeviceIndex(aie::DeviceOp device);

  [[nodiscard]] aie::DeviceOp op() const { return m_device; }
  [[nodiscard]] Device target() const { return m_target; }
  [[nodiscard]] const std::vector<StaticTask> &staticTasks() const { return m_tasks; }
  /// Null if nothing has that name. A fifo's name finds the allocation of its shim end.
  [[nodiscard]] mlir::Operation *lookUp(mlir::StringAttr name) const {
    return m_symbols.lookup(name);
  }
  /// The packet ID that the tile's tokens carry.
  [[nodiscard]] PacketId controllerId(TileId tile) const;
  /// The IDs that the tile's static chains hold.
  [[nodiscard]] BdPool staticBds(TileId tile) const;

private:
  aie::DeviceOp m_device;
  Device m_target;
  std::vector<StaticTask> m_tasks;
  llvm::DenseMap<mlir::StringAttr, mlir::Operation *> m_symbols;
  std::map<TileId, PacketId> m_controllerIds;
};

/// The name that users know an allocation by: without what the lowering of a fifo appends.
llvm::StringRef plainNameOf(aie::ShimDmaAllocationOp allocation);

} // namespace sluice::passes

#pragma once

#include "engine/ir/aie/ArrayOps.h"
#include "engine/passes/amdaie/Workgroup.h"

#include <mlir/IR/IRMapping.h>

#include <map>

namespace sluice::amdaie {

/// The `aie.device` that takes a workgroup's place, and what its values have become.
class DeviceBuilder {
public:
  explicit DeviceBuilder(aie::DeviceOp device);

  /// Builds at the end of the device.
  mlir::OpBuilder atEnd();
  /// What a tile, buffer or lock has become. It is converted when it is first asked for.
  mlir::Value convert(mlir::Value value);

  /// Appends the blocks of a start's chain that hold BDs or lead to them. Where it ends, it goes to
  /// `end` if that is given. Returns the first.
  Result<mlir::Block *> convertChain(DmaStartOp start, mlir::Region &into, mlir::Block *end);
  void convertUseLock(UseLockOp op, mlir::OpBuilder &builder);

private:
  mlir::OpBuilder afterDeclarations();
  mlir::Value convertTile(TileOp op);
  mlir::Value convertLock(LockOp op);
  Result<void> convertInChain(mlir::Operation *op, mlir::OpBuilder &builder);

  aie::DeviceOp m_device;
  /// After the tiles, buffers and locks so far.
  mlir::Operation *m_lastDeclaration = nullptr;
  std::map<TileId, aie::TileOp> m_tiles;
  std::map<std::pair<TileId, std::int64_t>, aie::LockOp> m_locks;
  mlir::IRMapping m_values;
};

/// Appends the sequence that the control code amounts to, with its loops unrolled.
Result<void> convertControlCode(ControlCodeOp code, llvm::StringRef name, DeviceBuilder &device);

/// Appends the core, with its fifos' acquires and releases as lock operations.
Result<void> convertCore(CoreOp core, DeviceBuilder &device);

} // namespace sluice::amdaie

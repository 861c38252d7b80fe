#pragma once

#include <cstdint>

namespace sluice::ir {

/// A part of an op's text that can be edited by itself.
enum class Field : std::uint8_t {
  /// `dma_bd`, `dma_memcpy_nd`.
  Buffer,
  /// `dma_bd`; `dma_memcpy_nd`, indexed from the outermost dimension.
  Offset,
  /// `dma_bd`.
  Length,
  /// `dma_bd`, `dma_memcpy_nd`, indexed from the outermost dimension.
  Size,
  Stride,
  /// `dma_start`, `dma`, `shim_dma_allocation`, `dma_configure_task`, `dma_start_bd_chain`,
  /// `push_queue`, `dma_channel_reset`.
  Direction,
  /// The same ops; `packet_source` and `packet_dest`; `flow`, whose destination has index 1.
  Channel,
  /// `use_lock`.
  Lock,
  LockAmount,
  /// `lock`.
  LockId,
  LockInit,
  /// `dma_start`, `dma`, tasks, `push_queue`, `objectfifo`.
  RepeatCount,
  /// `objectfifo`, indexed from the producer where each end has its own.
  Depth,
  /// `dma_bd`, `dma_memcpy_nd`, `push_queue`.
  BdId,
};

} // namespace sluice::ir

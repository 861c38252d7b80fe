// Two inputs fill the halves of a memtile buffer, each under its own pair of locks.
aie.device(npu1_1col) {
  %shim = aie.tile(0, 0)
  %mem = aie.tile(0, 1)
  %both = aie.buffer(%mem) : memref<64xi32>
  %low_free = aie.lock(%mem, 0) {init = 1 : i32}
  %low_full = aie.lock(%mem, 1) {init = 0 : i32}
  %high_free = aie.lock(%mem, 2) {init = 1 : i32}
  %high_full = aie.lock(%mem, 3) {init = 0 : i32}
  aie.flow(%shim, DMA : 0, %mem, DMA : 0)
  aie.flow(%shim, DMA : 1, %mem, DMA : 1)
  aie.flow(%mem, DMA : 0, %shim, DMA : 0)
  aie.shim_dma_allocation @low(%shim, MM2S, 0)
  aie.shim_dma_allocation @high(%shim, MM2S, 1)
  aie.shim_dma_allocation @out(%shim, S2MM, 0)
  aie.memtile_dma(%mem) {
    %0 = aie.dma_start(S2MM, 0, ^low, ^second)
  ^low:
    aie.use_lock(%low_free, AcquireGreaterEqual, 1)
    aie.dma_bd(%both : memref<64xi32>, 0, 32)
    aie.use_lock(%low_full, Release, 1)
    aie.next_bd ^low
  ^second:
    %1 = aie.dma_start(S2MM, 1, ^high, ^third)
  ^high:
    aie.use_lock(%high_free, AcquireGreaterEqual, 1)
    aie.dma_bd(%both : memref<64xi32>, 32, 32) // high half
    aie.use_lock(%high_full, Release, 1)
    aie.next_bd ^high
  ^third:
    %2 = aie.dma_start(MM2S, 0, ^read_low, ^end)
  ^read_low:
    aie.use_lock(%low_full, AcquireGreaterEqual, 1)
    aie.dma_bd(%both : memref<64xi32>, 0, 32)
    aie.use_lock(%low_free, Release, 1)
    aie.next_bd ^read_high
  ^read_high:
    aie.use_lock(%high_full, AcquireGreaterEqual, 1)
    aie.dma_bd(%both : memref<64xi32>, 32, 32)
    aie.use_lock(%high_free, Release, 1)
    aie.next_bd ^read_low
  ^end:
    aie.end
  }
  aie.runtime_sequence(%a: memref<128xi32>, %b: memref<128xi32>, %c: memref<256xi32>) {
    aiex.npu.dma_memcpy_nd(%a[0, 0, 0, 0][1, 1, 1, 128][0, 0, 0, 1]) {id = 0 : i64, metadata = @low} : memref<128xi32>
    aiex.npu.dma_memcpy_nd(%b[0, 0, 0, 0][1, 1, 1, 128][0, 0, 0, 1]) {id = 1 : i64, metadata = @high} : memref<128xi32>
    aiex.npu.dma_memcpy_nd(%c[0, 0, 0, 0][1, 1, 1, 256][0, 0, 0, 1]) {id = 2 : i64, metadata = @out} : memref<256xi32>
    aiex.npu.dma_wait {symbol = @out}
  }
}

// A relay whose BDs each take a lock of one memtile and give a lock of the other.
module {
  aie.device(npu1_2col) {
    %shim = aie.tile(0, 0)
    %west = aie.tile(0, 1)
    %east = aie.tile(1, 1)
    %stage = aie.buffer(%west) {sym_name = "stage"} : memref<64xi32>
    %empty = aie.lock(%west, 0) {init = 1 : i32}
    %full = aie.lock(%east, 1) {init = 0 : i32}
    aie.flow(%shim, DMA : 0, %west, DMA : 0)
    aie.flow(%west, DMA : 0, %shim, DMA : 0)
    aie.memtile_dma(%west) {
      %0 = aie.dma_start(S2MM, 0, ^write, ^next)
    ^write:
      aie.use_lock(%empty, AcquireGreaterEqual, 1)
      aie.dma_bd(%stage : memref<64xi32>, 0, 64)
      aie.use_lock(%full, Release, 1)
      aie.next_bd ^write
    ^next:
      %1 = aie.dma_start(MM2S, 0, ^read, ^end)
    ^read:
      aie.use_lock(%full, AcquireGreaterEqual, 1)
      aie.dma_bd(%stage : memref<64xi32>, 0, 64)
      aie.use_lock(%empty, Release, 1)
      aie.next_bd ^read
    ^end:
      aie.end
    }
    aie.shim_dma_allocation @in(%shim, MM2S, 0)
    aie.shim_dma_allocation @out(%shim, S2MM, 0)
    aie.runtime_sequence(%in: memref<128xi32>, %out: memref<128xi32>) {
      aiex.npu.dma_memcpy_nd(%in[0, 0, 0, 0][1, 1, 1, 128][0, 0, 0, 1]) {id = 0 : i64, metadata = @in} : memref<128xi32>
      aiex.npu.dma_memcpy_nd(%out[0, 0, 0, 0][1, 1, 1, 128][0, 0, 0, 1]) {id = 1 : i64, metadata = @out} : memref<128xi32>
      aiex.npu.dma_wait {symbol = @out}
    }
  }
}

// A relay that pads each block with a value other than 0.
module {
  aie.device(npu2_1col) {
    %shim = aie.tile(0, 0)
    %mem = aie.tile(0, 1)
    %stage = aie.buffer(%mem) {sym_name = "stage"} : memref<64xi32>
    %empty = aie.lock(%mem, 0) {init = 1 : i32}
    %full = aie.lock(%mem, 1) {init = 0 : i32}
    aie.flow(%shim, DMA : 0, %mem, DMA : 0)
    aie.flow(%mem, DMA : 0, %shim, DMA : 0)
    aie.memtile_dma(%mem) {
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
      aie.dma_bd(%stage : memref<64xi32>, 0, 64, [<size = 62, stride = 1>], [<const_pad_before = 1, const_pad_after = 1>], pad_value = 7)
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

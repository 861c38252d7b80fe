// A reset that comes before the first acquire leaves a count, and a second run overwrites the block.
// expect: undecided contended-lock
aie.device(npu1_1col) {
  %shim = aie.tile(0, 0)
  %mem = aie.tile(0, 1)
  %block = aie.buffer(%mem) : memref<8xi32>
  %free = aie.lock(%mem, 0) {init = 2 : i32}
  %full = aie.lock(%mem, 1) {init = 0 : i32}
  aie.flow(%shim, DMA : 0, %mem, DMA : 0)
  aie.flow(%mem, DMA : 0, %shim, DMA : 0)
  aie.shim_dma_allocation @in(%shim, MM2S, 0)
  aie.shim_dma_allocation @out(%shim, S2MM, 0)
  aie.memtile_dma(%mem) {
    %fill = aie.dma_start(S2MM, 0, ^fill, ^second)
  ^fill:
    aie.use_lock(%free, AcquireGreaterEqual, 1)
    aie.dma_bd(%block : memref<8xi32>, 0, 8) {bd_id = 0 : i32}
    aie.use_lock(%full, Release, 1)
    aie.next_bd ^fill
  ^second:
    %send = aie.dma_start(MM2S, 0, ^send, ^end)
  ^send:
    aie.use_lock(%full, AcquireGreaterEqual, 1)
    aie.dma_bd(%block : memref<8xi32>, 0, 8)
    aie.next_bd ^end
  ^end:
    aie.end
  }
  aie.runtime_sequence(%a: memref<16xi32>, %b: memref<8xi32>) {
    aiex.npu.maskwrite32 {address = 0x1A0600 : ui32, value = 2 : ui32, mask = 2 : ui32}
    aiex.npu.maskwrite32 {address = 0x1A0600 : ui32, value = 0 : ui32, mask = 2 : ui32}
    aiex.npu.write32 {address = 0x1A0604 : ui32, value = 0 : ui32}
    aiex.npu.dma_memcpy_nd(%a[0, 0, 0, 0][1, 1, 1, 16][0, 0, 0, 1]) {id = 0 : i64, metadata = @in} : memref<16xi32>
    aiex.npu.dma_memcpy_nd(%b[0, 0, 0, 0][1, 1, 1, 8][0, 0, 0, 1]) {id = 1 : i64, metadata = @out} : memref<8xi32>
    aiex.npu.dma_wait {symbol = @out}
  }
}

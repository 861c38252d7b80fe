// Which half of the block is filled depends on whether the channel loaded its BD before the reset.
// expect: hazard reset-too-early
aie.device(npu1_1col) {
  %shim = aie.tile(0, 0)
  %mem = aie.tile(0, 1)
  %block = aie.buffer(%mem) : memref<64xi32>
  %full = aie.lock(%mem, 1) {init = 0 : i32}
  aie.flow(%shim, DMA : 0, %mem, DMA : 0)
  aie.flow(%mem, DMA : 0, %shim, DMA : 0)
  aie.shim_dma_allocation @in(%shim, MM2S, 0)
  aie.shim_dma_allocation @out(%shim, S2MM, 0)
  aie.memtile_dma(%mem) {
    %fill = aie.dma_start(S2MM, 0, ^fill, ^next)
  ^fill:
    aie.dma_bd(%block : memref<64xi32>, 0, 32) {bd_id = 0 : i32, iteration = #aie.bd_iteration<size = 2, stride = 32, current = 0>}
    aie.use_lock(%full, Release, 1)
    aie.next_bd ^end
  ^next:
    %send = aie.dma_start(MM2S, 0, ^send, ^end)
  ^send:
    aie.use_lock(%full, AcquireGreaterEqual, 1)
    aie.dma_bd(%block : memref<64xi32>, 0, 64) {bd_id = 1 : i32}
    aie.next_bd ^send
  ^end:
    aie.end
  }
  aie.runtime_sequence(%a: memref<128xi32>, %b: memref<128xi32>) {
    aiex.npu.maskwrite32 {address = 0x1A0600 : ui32, value = 2 : ui32, mask = 2 : ui32}
    aiex.npu.maskwrite32 {address = 0x1A0600 : ui32, value = 0 : ui32, mask = 2 : ui32}
    aiex.npu.write32 {address = 0x1A0604 : ui32, value = 0 : ui32}
    aiex.npu.dma_memcpy_nd(%a[0, 0, 0, 0][1, 1, 1, 32][0, 0, 0, 1]) {id = 0 : i64, metadata = @in} : memref<128xi32>
    aiex.npu.dma_memcpy_nd(%b[0, 0, 0, 0][1, 1, 1, 64][0, 0, 0, 1]) {id = 1 : i64, metadata = @out} : memref<128xi32>
    aiex.npu.dma_wait {symbol = @out}
  }
}

// A ring's last word is proven moved before its reset, but not the release that a poll needs.
// expect: hazard reset-too-early
aie.device(npu1_1col) {
  %shim = aie.tile(0, 0)
  %mem = aie.tile(0, 1)
  %buf = aie.buffer(%mem) : memref<16xi32>
  %a = aie.lock(%mem, 0) {init = 1 : i32}
  %z = aie.lock(%mem, 1) {init = 0 : i32}
  aie.flow(%mem, DMA : 0, %shim, DMA : 0)
  aie.shim_dma_allocation @out(%shim, S2MM, 0)
  aie.memtile_dma(%mem) {
    %s = aie.dma_start(MM2S, 0, ^b, ^end)
  ^b:
    aie.use_lock(%a, AcquireGreaterEqual, 1)
    aie.dma_bd(%buf : memref<16xi32>, 0, 16)
    aie.use_lock(%z, Release, 1)
    aie.next_bd ^b
  ^end:
    aie.end
  }
  aie.runtime_sequence(%b: memref<16xi32>) {
    aiex.npu.dma_memcpy_nd(%b[0, 0, 0, 0][1, 1, 1, 16][0, 0, 0, 1]) {id = 0 : i64, metadata = @out} : memref<16xi32>
    aiex.npu.dma_wait {symbol = @out}
    aiex.npu.maskwrite32 {address = 656944 : ui32, column = 0 : i32, row = 1 : i32, value = 2 : ui32, mask = 2 : ui32}
    aiex.npu.maskwrite32 {address = 656944 : ui32, column = 0 : i32, row = 1 : i32, value = 0 : ui32, mask = 2 : ui32}
    aiex.npu.maskpoll {address = 786448 : ui32, column = 0 : i32, row = 1 : i32, value = 1 : ui32, mask = 63 : ui32}
  }
}

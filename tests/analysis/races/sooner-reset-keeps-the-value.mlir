// The poll for a lock at 0 passes only if the reset comes before the release.
// expect: hazard may-hang
aie.device(npu1_1col) {
  %shim = aie.tile(0, 0)
  %mem = aie.tile(0, 1)
  %block = aie.buffer(%mem) : memref<4xi32>
  %count = aie.lock(%mem, 0) {init = 0 : i32}
  aie.flow(%mem, DMA : 0, %shim, DMA : 0)
  aie.memtile_dma(%mem) {
    %send = aie.dma_start(MM2S, 0, ^send, ^end)
  ^send:
    aie.dma_bd(%block : memref<4xi32>, 0, 4)
    aie.use_lock(%count, Release, 1)
    aie.next_bd ^stall
  ^stall:
    aie.use_lock(%count, AcquireGreaterEqual, 2)
    aie.dma_bd(%block : memref<4xi32>, 0, 4)
    aie.next_bd ^end
  ^end:
    aie.end
  }
  aie.runtime_sequence() {
    aiex.npu.maskwrite32 {address = 0x1A0630 : ui32, value = 2 : ui32, mask = 2 : ui32}
    aiex.npu.maskwrite32 {address = 0x1A0630 : ui32, value = 0 : ui32, mask = 2 : ui32}
    aiex.npu.maskpoll {address = 0x1C0000 : ui32, value = 0 : ui32, mask = 63 : ui32}
  }
}

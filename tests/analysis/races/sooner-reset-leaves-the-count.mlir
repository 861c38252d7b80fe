// The second start finds its count only if the reset comes before the first takes it.
// expect: hazard may-hang
aie.device(npu1_1col) {
  %shim = aie.tile(0, 0)
  %mem = aie.tile(0, 1)
  %block = aie.buffer(%mem) : memref<4xi32>
  %count = aie.lock(%mem, 0) {init = 1 : i32}
  aie.flow(%mem, DMA : 0, %shim, DMA : 0)
  aie.memtile_dma(%mem) {
    %send = aie.dma_start(MM2S, 0, ^send, ^end)
  ^send:
    aie.use_lock(%count, AcquireGreaterEqual, 1)
    aie.dma_bd(%block : memref<4xi32>, 0, 4) {bd_id = 0 : i32}
    aie.next_bd ^end
  ^end:
    aie.end
  }
  aie.runtime_sequence() {
    aiex.npu.maskwrite32 {address = 0x1A0630 : ui32, value = 2 : ui32, mask = 2 : ui32}
    aiex.npu.maskwrite32 {address = 0x1A0630 : ui32, value = 0 : ui32, mask = 2 : ui32}
    aiex.npu.write32 {address = 0x1A0634 : ui32, value = 0 : ui32}
    aiex.npu.maskpoll {address = 0x1A0680 : ui32, value = 0 : ui32, mask = 0x78003C : ui32}
  }
}

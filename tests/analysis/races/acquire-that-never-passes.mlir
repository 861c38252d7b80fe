// Two channels wait for one count. Under the usual timing the one that nobody waits for never gets it.
// expect: hazard lock-race
aie.device(npu1_1col) {
  %shim = aie.tile(0, 0)
  %mem = aie.tile(0, 1)
  %block = aie.buffer(%mem) : memref<16xi32>
  %full = aie.lock(%mem, 0) {init = 0 : i32}
  aie.flow(%shim, DMA : 0, %mem, DMA : 0)
  aie.flow(%mem, DMA : 0, %shim, DMA : 0)
  aie.flow(%mem, DMA : 1, %shim, DMA : 1)
  aie.shim_dma_allocation @in(%shim, MM2S, 0)
  aie.shim_dma_allocation @out(%shim, S2MM, 0)
  aie.memtile_dma(%mem) {
    %fill = aie.dma_start(S2MM, 0, ^fill, ^second)
  ^fill:
    aie.dma_bd(%block : memref<16xi32>, 0, 16)
    aie.use_lock(%full, Release, 1)
    aie.next_bd ^end
  ^second:
    %steal = aie.dma_start(MM2S, 1, ^steal, ^third)
  ^steal:
    aie.use_lock(%full, AcquireGreaterEqual, 1)
    aie.dma_bd(%block : memref<16xi32>, 0, 16)
    aie.next_bd ^end
  ^third:
    %send = aie.dma_start(MM2S, 0, ^send, ^end)
  ^send:
    aie.use_lock(%full, AcquireGreaterEqual, 1)
    aie.dma_bd(%block : memref<16xi32>, 0, 16)
    aie.next_bd ^end
  ^end:
    aie.end
  }
  aie.runtime_sequence(%a: memref<16xi32>, %b: memref<16xi32>) {
    aiex.npu.dma_memcpy_nd(%a[0, 0, 0, 0][1, 1, 1, 16][0, 0, 0, 1]) {id = 0 : i64, metadata = @in} : memref<16xi32>
    aiex.npu.dma_memcpy_nd(%b[0, 0, 0, 0][1, 1, 1, 16][0, 0, 0, 1]) {id = 1 : i64, metadata = @out} : memref<16xi32>
    aiex.npu.dma_wait {symbol = @out}
  }
}

// When it is reloaded, a core has run ahead and cleared a sum for an input that never comes.
module {
aie.device(npu2) @second {
  %shim = aie.tile(0, 0)
  %core = aie.tile(0, 2)
  %kept = aie.buffer(%core) {address = 4096 : i32} : memref<16xi32>
  %done = aie.lock(%core, 0) {init = 0 : i32}
  aie.flow(%core, DMA : 0, %shim, DMA : 0)
  func.func private @clear(memref<16xi32>)
  aie.core(%core) {
    func.call @clear(%kept) : (memref<16xi32>) -> ()
    aie.use_lock(%done, Release, 1)
    aie.end
  }
  aie.mem(%core) {
    %send = aie.dma_start(MM2S, 0, ^send, ^end)
  ^send:
    aie.use_lock(%done, AcquireGreaterEqual, 1)
    aie.dma_bd(%kept : memref<16xi32>, 0, 16)
    aie.next_bd ^end
  ^end:
    aie.end
  }
}
aie.device(npu2) @main {
  %shim = aie.tile(0, 0)
  %core = aie.tile(0, 2)
  %kept = aie.buffer(%core) {address = 4096 : i32} : memref<16xi32>
  aie.shim_dma_allocation @out(%shim, S2MM, 0)
  %room = aie.lock(%core, 0) {init = 1 : i32}
  %input = aie.lock(%core, 1) {init = 0 : i32}
  func.func private @clear(memref<16xi32>)
  aie.core(%core) {
    aie.use_lock(%room, AcquireGreaterEqual, 1)
    func.call @clear(%kept) : (memref<16xi32>) -> ()
    aie.use_lock(%input, AcquireGreaterEqual, 1)
    aie.end
  }
  aie.runtime_sequence(%b: memref<16xi32>) {
    aiex.npu.load_pdi {device_ref = @second}
    aiex.npu.dma_memcpy_nd(%b[0, 0, 0, 0][1, 1, 1, 16][0, 0, 0, 1]) {id = 1 : i64, metadata = @out} : memref<16xi32>
    aiex.npu.dma_wait {symbol = @out}
  }
}
}

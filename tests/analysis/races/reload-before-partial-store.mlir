// The next configuration replaces only one word of what a core of the last may not have stored.
// expect: hazard reset-too-early
module {
aie.device(npu2) @second {
  %shim = aie.tile(0, 0)
  %core = aie.tile(0, 2)
  %kept = aie.buffer(%core) {address = 4096 : i32} : memref<16xi32>
  %done = aie.lock(%core, 0) {init = 0 : i32}
  aie.flow(%core, DMA : 0, %shim, DMA : 0)
  aie.core(%core) {
    %first = arith.constant 0 : index
    %one = arith.constant 1 : i32
    memref.store %one, %kept[%first] : memref<16xi32>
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
  aie.core(%core) {
    %seven = arith.constant 7 : i32
    affine.for %i = 0 to 16 {
      memref.store %seven, %kept[%i] : memref<16xi32>
    }
    aie.end
  }
  aie.runtime_sequence(%b: memref<16xi32>) {
    aiex.npu.load_pdi {device_ref = @second}
    aiex.npu.dma_memcpy_nd(%b[0, 0, 0, 0][1, 1, 1, 16][0, 0, 0, 1]) {id = 1 : i64, metadata = @out} : memref<16xi32>
    aiex.npu.dma_wait {symbol = @out}
  }
}
}

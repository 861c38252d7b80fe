// A core that is slow reads the new trip count, and takes a channel's lock.
// expect: hazard data-race
aie.device(npu1_1col) {
  %shim = aie.tile(0, 0)
  %core = aie.tile(0, 2)
  %dst = aie.buffer(%core) {address = 4096 : i32} : memref<16xi32>
  %p = aie.buffer(%core) {sym_name = "p", address = 8192 : i32} : memref<1xi32> = dense<0>
  %l = aie.lock(%core, 0) {init = 0 : i32}
  %k = aie.lock(%core, 1) {init = 1 : i32}
  aie.flow(%core, DMA : 0, %shim, DMA : 0)
  aie.shim_dma_allocation @out(%shim, S2MM, 0)
  aie.core(%core) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %v = arith.constant 7 : i32
    %w = memref.load %p[%c0] : memref<1xi32>
    %n = arith.index_cast %w : i32 to index
    scf.for %i = %c0 to %n step %c1 {
    aie.use_lock(%k, AcquireGreaterEqual, 1)
    }

    aie.end
  }
  aie.runtime_sequence(%b: memref<16xi32>) {
    aiex.npu.rtp_write(@p, 0, 1)

    %t = aiex.dma_configure_task(%core, MM2S, 0) {
      aie.use_lock(%k, AcquireGreaterEqual, 1)
      aie.dma_bd(%dst : memref<16xi32>, 0, 16) {bd_id = 0 : i32}
      aie.use_lock(%l, Release, 1)
      aie.end
    }
    aiex.dma_start_task(%t)
    aiex.npu.dma_memcpy_nd(%b[0, 0, 0, 0][1, 1, 1, 16][0, 0, 0, 1]) {id = 0 : i64, metadata = @out} : memref<16xi32>
    aiex.npu.dma_wait {symbol = @out}
  }
}

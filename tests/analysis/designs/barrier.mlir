// A core reads its trip count from a parameter, behind a barrier that is never released.
aie.device(npu1_1col) {
  %shim = aie.tile(0, 0)
  %core = aie.tile(0, 2)
  %trips = aie.buffer(%core) {sym_name = "trips"} : memref<1xi32>
  %dst = aie.buffer(%core) : memref<16xi32>
  %go = aie.lock(%core, 0) {init = 0 : i32}
  %free = aie.lock(%core, 1) {init = 1 : i32}
  %full = aie.lock(%core, 2) {init = 0 : i32}
  func.func private @produce(memref<16xi32>, index)
  aie.flow(%core, DMA : 0, %shim, DMA : 0)
  aie.shim_dma_allocation @out(%shim, S2MM, 0)
  aie.mem(%core) {
    %give = aie.dma_start(MM2S, 0, ^give, ^end)
  ^give:
    aie.use_lock(%full, AcquireGreaterEqual, 1)
    aie.dma_bd(%dst : memref<16xi32>, 0, 16)
    aie.use_lock(%free, Release, 1)
    aie.next_bd ^give
  ^end:
    aie.end
  }
  aie.core(%core) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    aie.use_lock(%go, Acquire, 1)
    %word = memref.load %trips[%c0] : memref<1xi32>
    %count = arith.index_cast %word : i32 to index
    scf.for %i = %c0 to %count step %c1 {
      aie.use_lock(%free, AcquireGreaterEqual, 1)
      func.call @produce(%dst, %i) : (memref<16xi32>, index) -> ()
      aie.use_lock(%full, Release, 1)
    }
    aie.end
  }
  aie.runtime_sequence(%b: memref<64xi32>) {
    aiex.npu.rtp_write(@trips, 0, 4)
    aiex.set_lock(%go, 1)
    aiex.npu.dma_memcpy_nd(%b[0, 0, 0, 0][1, 1, 1, 64][0, 0, 0, 1]) {id = 0 : i64, metadata = @out} : memref<64xi32>
    aiex.npu.dma_wait {symbol = @out}
  }
}

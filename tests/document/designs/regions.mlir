// Chains in the spelling that has a region for each BD.
module {
  aie.device(npu1_1col) {
    %shim = aie.tile(0, 0)
    %mem = aie.tile(0, 1)
    %ping = aie.buffer(%mem) : memref<8xi32>
    %pong = aie.buffer(%mem) : memref<8xi32>
    %free = aie.lock(%mem, 0) {init = 2 : i32}
    %full = aie.lock(%mem, 1) {init = 0 : i32}
    aie.flow(%shim, DMA : 0, %mem, DMA : 0)
    aie.flow(%mem, DMA : 0, %shim, DMA : 0)
    aie.shim_dma_allocation @in(%shim, MM2S, 0)
    aie.shim_dma_allocation @out(%shim, S2MM, 0)
    aie.memtile_dma(%mem) {
      %fill = aie.dma(S2MM, 0) [{
        aie.use_lock(%free, AcquireGreaterEqual, 1)
        aie.dma_bd(%ping : memref<8xi32>)
        aie.use_lock(%full, Release, 1)
      }, {
        aie.use_lock(%free, AcquireGreaterEqual, 1)
        aie.dma_bd(%pong : memref<8xi32>)
        aie.use_lock(%full, Release, 1)
      }]
      %send = aie.dma(MM2S, 0) [{
        aie.use_lock(%full, AcquireGreaterEqual, 1)
        aie.dma_bd(%ping : memref<8xi32>)
        aie.use_lock(%free, Release, 1)
      }, {
        aie.use_lock(%full, AcquireGreaterEqual, 1)
        aie.dma_bd(%pong : memref<8xi32>)
        aie.use_lock(%free, Release, 1)
      }]
      aie.end
    }
    aie.runtime_sequence(%a: memref<16xi32>, %b: memref<16xi32>) {
      aiex.npu.dma_memcpy_nd(%a[0, 0, 0, 0][1, 1, 1, 16][0, 0, 0, 1]) {id = 0 : i64, metadata = @in} : memref<16xi32>
      aiex.npu.dma_memcpy_nd(%b[0, 0, 0, 0][1, 1, 1, 16][0, 0, 0, 1]) {id = 1 : i64, metadata = @out} : memref<16xi32>
      aiex.npu.dma_wait {symbol = @out}
    }
  }
}

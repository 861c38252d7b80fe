// The core passes on one word and drops the next. Reset too early, it passes that one on instead.
// expect: hazard reset-too-early
aie.device(npu1_1col) {
  %shim = aie.tile(0, 0)
  %core = aie.tile(0, 2)
  aie.flow(%shim, DMA : 0, %core, Core : 0)
  aie.flow(%core, Core : 0, %shim, DMA : 0)
  aie.shim_dma_allocation @in(%shim, MM2S, 0)
  aie.shim_dma_allocation @out(%shim, S2MM, 0)
  aie.core(%core) {
    %port = arith.constant 0 : i32
    %kept = aie.get_stream(%port : i32) : i32
    aie.put_stream(%port : i32, %kept : i32)
    %dropped = aie.get_stream(%port : i32) : i32
    aie.end
  }
  aie.runtime_sequence(%a: memref<4xi32>, %b: memref<2xi32>) {
    aiex.npu.dma_memcpy_nd(%a[0, 0, 0, 0][1, 1, 1, 2][0, 0, 0, 1]) {id = 0 : i64, metadata = @in} : memref<4xi32>
    aiex.npu.dma_memcpy_nd(%b[0, 0, 0, 0][1, 1, 1, 1][0, 0, 0, 1]) {id = 1 : i64, metadata = @out} : memref<2xi32>
    aiex.npu.dma_wait {symbol = @out}
    aiex.npu.maskwrite32 {address = 204800 : ui32, column = 0 : i32, row = 2 : i32, value = 2 : ui32, mask = 3 : ui32}
    aiex.npu.maskwrite32 {address = 204800 : ui32, column = 0 : i32, row = 2 : i32, value = 1 : ui32, mask = 3 : ui32}
    aiex.npu.dma_memcpy_nd(%a[0, 0, 0, 2][1, 1, 1, 2][0, 0, 0, 1]) {id = 2 : i64, metadata = @in} : memref<4xi32>
    aiex.npu.dma_memcpy_nd(%b[0, 0, 0, 1][1, 1, 1, 1][0, 0, 0, 1]) {id = 1 : i64, metadata = @out} : memref<2xi32>
    aiex.npu.dma_wait {symbol = @out}
  }
}

// One input is broadcast to two shims, which store it.
aie.device(npu1_2col) {
  %shim0 = aie.tile(0, 0)
  %shim1 = aie.tile(1, 0)
  aie.flow(%shim0, DMA : 0, %shim0, DMA : 0)
  aie.flow(%shim0, DMA : 0, %shim1, DMA : 0)
  aie.shim_dma_allocation @in(%shim0, MM2S, 0)
  aie.shim_dma_allocation @left(%shim0, S2MM, 0)
  aie.shim_dma_allocation @right(%shim1, S2MM, 0)
  aie.runtime_sequence(%a: memref<4096xi32>, %b: memref<4096xi32>, %c: memref<4096xi32>) {
    %words = arith.constant 4096 : i64
    aiex.npu.dma_memcpy_nd(%a[0, 0, 0, 0][1, 1, 1, %words][0, 0, 0, 1]) {id = 0 : i64, metadata = @in} : memref<4096xi32>
    aiex.npu.dma_memcpy_nd(%b[0, 0, 0, 0][1, 1, 1, %words][0, 0, 0, 1]) {id = 1 : i64, metadata = @left} : memref<4096xi32>
    // both started
    aiex.npu.dma_memcpy_nd(%c[0, 0, 0, 0][1, 1, 1, %words][0, 0, 0, 1]) {id = 2 : i64, metadata = @right} : memref<4096xi32>
    aiex.npu.dma_wait {symbol = @left} // left wait
    aiex.npu.dma_wait {symbol = @right}
  }
}

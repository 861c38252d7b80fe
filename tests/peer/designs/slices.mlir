// A shim that sends to itself, and takes 100 blocks in one transfer: more than a BD can iterate.
module {
  aie.device(npu1_1col) {
    %shim = aie.tile(0, 0)
    aie.flow(%shim, DMA : 0, %shim, DMA : 0)
    aie.shim_dma_allocation @in(%shim, MM2S, 0)
    aie.shim_dma_allocation @out(%shim, S2MM, 0)
    aie.runtime_sequence(%in: memref<800xi32>, %out: memref<6400xi32>) {
      aiex.npu.dma_memcpy_nd(%in[0, 0, 0, 0][1, 1, 1, 800][0, 0, 0, 1]) {id = 0 : i64, metadata = @in} : memref<800xi32>
      aiex.npu.dma_memcpy_nd(%out[0, 0, 0, 0][100, 2, 2, 2][64, 20, 6, 2]) {id = 1 : i64, metadata = @out} : memref<6400xi32>
      aiex.npu.dma_wait {symbol = @out}
    }
  }
}

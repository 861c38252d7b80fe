// One core takes words from its stream and hands them down the cascade. The next sends them out.
aie.device(npu1_1col) {
  %shim = aie.tile(0, 0)
  %upper = aie.tile(0, 3)
  %lower = aie.tile(0, 2)
  aie.flow(%shim, DMA : 0, %upper, Core : 0)
  aie.cascade_flow(%upper, %lower)
  aie.flow(%lower, Core : 0, %shim, DMA : 0)
  aie.shim_dma_allocation @in(%shim, MM2S, 0)
  aie.shim_dma_allocation @out(%shim, S2MM, 0)
  aie.core(%upper) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %rounds = arith.constant 9223372036854775807 : index
    %port = arith.constant 0 : i32
    scf.for %round = %c0 to %rounds step %c1 {
      %word = aie.get_stream(%port : i32) : i32
      %wide = arith.extui %word : i32 to i512
      aie.put_cascade(%wide : i512)
    }
    aie.end
  }
  aie.core(%lower) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %rounds = arith.constant 9223372036854775807 : index
    %port = arith.constant 0 : i32
    scf.for %round = %c0 to %rounds step %c1 {
      %wide = aie.get_cascade() : i512
      %word = arith.trunci %wide : i512 to i32
      aie.put_stream(%port : i32, %word : i32)
    }
    aie.end
  }
  aie.runtime_sequence(%a: memref<128xi32>, %b: memref<128xi32>) {
    aiex.npu.dma_memcpy_nd(%a[0, 0, 0, 0][1, 1, 1, 64][0, 0, 0, 1]) {id = 0 : i64, metadata = @in} : memref<128xi32>
    aiex.npu.dma_memcpy_nd(%b[0, 0, 0, 0][1, 1, 1, 64][0, 0, 0, 1]) {id = 1 : i64, metadata = @out} : memref<128xi32>
    aiex.npu.dma_wait {symbol = @out}
    aiex.npu.dma_memcpy_nd(%a[0, 0, 0, 64][1, 1, 1, 64][0, 0, 0, 1]) {id = 0 : i64, metadata = @in} : memref<128xi32>
    aiex.npu.dma_memcpy_nd(%b[0, 0, 0, 64][1, 1, 1, 64][0, 0, 0, 1]) {id = 2 : i64, metadata = @out} : memref<128xi32>
    aiex.npu.dma_wait {symbol = @out}
  }
}

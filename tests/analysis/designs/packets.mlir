// Both readers of a shim send a packet to its two writers, through separate arbiters.
aie.device(npu1_1col) {
  %shim = aie.tile(0, 0)
  aie.shim_mux(%shim) {
    aie.connect<DMA : 0, North : 3>
    aie.connect<DMA : 1, North : 7>
    aie.connect<North : 2, DMA : 0>
    aie.connect<North : 3, DMA : 1>
  }
  aie.switchbox(%shim) {
    %first = aie.amsel<0>(0)
    %second = aie.amsel<1>(0)
    aie.masterset(South : 2, %first)
    aie.masterset(South : 3, %second)
    aie.packet_rules(South : 3) {
      aie.rule(31, 1, %first)
    }
    aie.packet_rules(South : 7) {
      aie.rule(31, 2, %second)
    }
  }
  aie.shim_dma_allocation @in0(%shim, MM2S, 0)
  aie.shim_dma_allocation @in1(%shim, MM2S, 1)
  aie.shim_dma_allocation @out0(%shim, S2MM, 0)
  aie.shim_dma_allocation @out1(%shim, S2MM, 1)
  aie.runtime_sequence(%a: memref<4096xi32>, %b: memref<4096xi32>, %c: memref<4096xi32>) {
    aiex.npu.dma_memcpy_nd(%a[0, 0, 0, 0][1, 1, 1, 4096][0, 0, 0, 1], packet = <pkt_type = 0, pkt_id = 1>) {id = 0 : i64, metadata = @in0} : memref<4096xi32>
    aiex.npu.dma_memcpy_nd(%a[0, 0, 0, 0][1, 1, 1, 4096][0, 0, 0, 1], packet = <pkt_type = 0, pkt_id = 2>) {id = 1 : i64, metadata = @in1} : memref<4096xi32>
    aiex.npu.dma_memcpy_nd(%c[0, 0, 0, 0][1, 1, 1, 4096][0, 0, 0, 1]) {id = 3 : i64, metadata = @out1} : memref<4096xi32>
    aiex.npu.dma_wait {symbol = @out1} // early wait
    aiex.npu.dma_memcpy_nd(%b[0, 0, 0, 0][1, 1, 1, 4096][0, 0, 0, 1]) {id = 2 : i64, metadata = @out0} : memref<4096xi32>
    aiex.npu.dma_wait {symbol = @out0}
  }
}

// The next configuration sends what a channel of the last may not have stored.
// expect: hazard reset-too-early
module {
aie.device(npu2) @second {
  %shim = aie.tile(0, 0)
  %core = aie.tile(0, 2)
  %dst = aie.buffer(%core) {address = 4096 : i32} : memref<16xi32>
  aie.flow(%core, DMA : 0, %shim, DMA : 0)
  aie.mem(%core) {
    %s = aie.dma_start(MM2S, 0, ^b, ^end)
  ^b:
    aie.dma_bd(%dst : memref<16xi32>, 0, 16)
    aie.next_bd ^end
  ^end:
    aie.end
  }
}
aie.device(npu2) @main {
  %shim = aie.tile(0, 0)
  %core = aie.tile(0, 2)
  %dst = aie.buffer(%core) {address = 4096 : i32} : memref<16xi32>
  %oth = aie.buffer(%core) {address = 8192 : i32} : memref<16xi32>
  aie.flow(%shim, DMA : 0, %core, DMA : 0)
  aie.shim_dma_allocation @in(%shim, MM2S, 0)
  aie.shim_dma_allocation @out(%shim, S2MM, 0)
  aie.mem(%core) {
    %s = aie.dma_start(S2MM, 0, ^b, ^end)
  ^b:
    aie.dma_bd(%dst : memref<16xi32>, 0, 16)
    aie.next_bd ^c
  ^c:
    aie.dma_bd(%oth : memref<16xi32>, 0, 16)
    aie.next_bd ^end
  ^end:
    aie.end
  }
  aie.runtime_sequence(%a: memref<32xi32>, %b: memref<16xi32>) {
    aiex.npu.dma_memcpy_nd(%a[0, 0, 0, 0][1, 1, 1, 32][0, 0, 0, 1]) {id = 0 : i64, metadata = @in} : memref<32xi32>
    aiex.npu.load_pdi {device_ref = @second}
    aiex.npu.dma_memcpy_nd(%b[0, 0, 0, 0][1, 1, 1, 16][0, 0, 0, 1]) {id = 1 : i64, metadata = @out} : memref<16xi32>
    aiex.npu.dma_wait {symbol = @out}
  }
}
}

// A finite task is reset with no wait. It ends first only if it is quick.
// expect: hazard reset-too-early
aie.device(npu1_2col) {
  %shim = aie.tile(0, 0)
  %mem = aie.tile(0, 1)
  %store = aie.buffer(%mem) {address = 0 : i32} : memref<16xi32>
  aie.flow(%shim, DMA : 0, %mem, DMA : 4)
  aie.flow(%mem, DMA : 4, %shim, DMA : 0)
  aie.packet_flow(26) {
    aie.packet_source<%mem, TileControl : 0>
    aie.packet_dest<%shim, South : 0>
  } {keep_pkt_header = true}
  aie.shim_dma_allocation @in(%shim, MM2S, 0)
  aie.shim_dma_allocation @out(%shim, S2MM, 0)
  aie.runtime_sequence(%a: memref<16xi32>, %b: memref<16xi32>) {
    %keep = aiex.dma_configure_task(%mem, S2MM, 4) {
      aie.dma_bd(%store : memref<16xi32>, 0, 16) {bd_id = 2 : i32}
      aie.end
    } {issue_token = true}
    %send = aiex.dma_configure_task(%mem, MM2S, 4) {
      aie.dma_bd(%store : memref<16xi32>, 0, 16) {bd_id = 3 : i32}
      aie.end
    }
    aiex.dma_start_task(%keep)
    aiex.npu.dma_memcpy_nd(%a[0, 0, 0, 0][1, 1, 1, 16][0, 0, 0, 1]) {id = 0 : i64, metadata = @in} : memref<16xi32>
    aiex.dma_await_task(%keep)
    aiex.dma_start_task(%send)
    aiex.npu.dma_memcpy_nd(%b[0, 0, 0, 0][1, 1, 1, 16][0, 0, 0, 1]) {id = 1 : i64, metadata = @out} : memref<16xi32>
    aiex.npu.maskwrite32 {address = 656976 : ui32, column = 0 : i32, row = 1 : i32, value = 2 : ui32, mask = 2 : ui32}
    aiex.npu.maskwrite32 {address = 656976 : ui32, column = 0 : i32, row = 1 : i32, value = 0 : ui32, mask = 2 : ui32}
    aiex.npu.dma_wait {symbol = @out}
  }
}

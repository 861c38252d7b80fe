// Sends each block back in two halves, through two buffers of a memtile.
module {
  aie.device(npu1_1col) {
    %shim = aie.tile(0, 0)
    %mem = aie.tile(0, 1)
    %ping = aie.buffer(%mem) {sym_name = "ping"} : memref<8x8xi32>
    %pong = aie.buffer(%mem) {sym_name = "pong"} : memref<8x8xi32>
    %free = aie.lock(%mem, 0) {init = 2 : i32}
    %full = aie.lock(%mem, 1) {init = 0 : i32}
    aie.flow(%shim, DMA : 0, %mem, DMA : 0)
    aie.flow(%mem, DMA : 0, %shim, DMA : 0)
    aie.shim_dma_allocation @in(%shim, MM2S, 0)
    aie.shim_dma_allocation @out(%shim, S2MM, 0)
    aie.memtile_dma(%mem) {
      %fill = aie.dma_start(S2MM, 0, ^fillPing, ^next)
    ^fillPing:
      aie.use_lock(%free, AcquireGreaterEqual, 1)
      aie.dma_bd(%ping : memref<8x8xi32>)  // whole
      aie.use_lock(%full, Release, 1)
      aie.next_bd ^fillPong
    ^fillPong:
      aie.use_lock(%free, AcquireGreaterEqual, 1)
      aie.dma_bd(%pong : memref<8x8xi32>, 0, 64)
      aie.use_lock(%full, Release, 1)
      aie.next_bd ^fillPing
    ^next:
      %send = aie.dma_start(MM2S, 0, ^low, ^end)
    ^low:
      aie.use_lock(%full, AcquireGreaterEqual, 1)
      aie.dma_bd(%ping : memref<8x8xi32>, 0, 32)
      aie.next_bd ^high
    ^high:
      aie.dma_bd(%ping : memref<8x8xi32>, 0x20, 32)
      aie.use_lock(%free, Release, 1)
      aie.next_bd ^turned
    ^turned:
      aie.use_lock(%full, AcquireGreaterEqual, 1)
      aie.dma_bd(%pong : memref<8x8xi32>, 0, 64, [<size = 8, stride = 1>, <size = 8, stride = 8>])
      aie.use_lock(%free, Release, 1)
      aie.next_bd ^low
    ^end:
      aie.end
    }
    aie.runtime_sequence(%a: memref<256xi32>, %b: memref<256xi32>) {
      aiex.npu.dma_memcpy_nd(%a[0, 0, 0, 0][1, 1, 4, 64][0, 0, 64, 1]) {id = 0 : i64, metadata = @in} : memref<256xi32>
      aiex.npu.dma_memcpy_nd(%b[0, 0, 0, 0][1, 1, 1, 256][0, 0, 0, 1]) {id = 1 : i64, metadata = @out} : memref<256xi32>
      aiex.npu.dma_wait {symbol = @out}
    }
  }
}

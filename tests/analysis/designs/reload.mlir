// One configuration stores a block and echoes it. The next reads it back in two halves, last first.
module {
  aie.device(npu2) @second {
    %shim = aie.tile(0, 0)
    %mem = aie.tile(0, 1)
    %block = aie.buffer(%mem) {address = 4096 : i32} : memref<64xi32>
    aie.flow(%mem, DMA : 0, %shim, DMA : 0)
    aie.memtile_dma(%mem) {
      %send = aie.dma_start(MM2S, 0, ^last, ^end)
    ^last:
      aie.dma_bd(%block : memref<64xi32>, 32, 32)
      aie.next_bd ^first
    ^first:
      aie.dma_bd(%block : memref<64xi32>, 0, 32)
      aie.next_bd ^end
    ^end:
      aie.end
    }
  }
  aie.device(npu2) @main {
    %shim = aie.tile(0, 0)
    %mem = aie.tile(0, 1)
    %block = aie.buffer(%mem) {address = 4096 : i32} : memref<64xi32>
    %free = aie.lock(%mem, 0) {init = 1 : i32}
    %full = aie.lock(%mem, 1) {init = 0 : i32}
    aie.flow(%shim, DMA : 0, %mem, DMA : 0)
    aie.flow(%mem, DMA : 0, %shim, DMA : 0)
    aie.shim_dma_allocation @in(%shim, MM2S, 0)
    aie.shim_dma_allocation @out(%shim, S2MM, 0)
    aie.memtile_dma(%mem) {
      %fill = aie.dma_start(S2MM, 0, ^fill, ^next)
    ^fill:
      aie.use_lock(%free, AcquireGreaterEqual, 1)
      aie.dma_bd(%block : memref<64xi32>, 0, 64)
      aie.use_lock(%full, Release, 1)
      aie.next_bd ^fill
    ^next:
      %echo = aie.dma_start(MM2S, 0, ^echo, ^end)
    ^echo:
      aie.use_lock(%full, AcquireGreaterEqual, 1)
      aie.dma_bd(%block : memref<64xi32>, 0, 64)
      aie.use_lock(%free, Release, 1)
      aie.next_bd ^echo
    ^end:
      aie.end
    }
    aie.runtime_sequence(%a: memref<64xi32>, %b: memref<128xi32>) {
      aiex.npu.dma_memcpy_nd(%a[0, 0, 0, 0][1, 1, 1, 64][0, 0, 0, 1]) {id = 0 : i64, metadata = @in} : memref<64xi32>
      aiex.npu.dma_memcpy_nd(%b[0, 0, 0, 0][1, 1, 1, 64][0, 0, 0, 1]) {id = 1 : i64, metadata = @out} : memref<128xi32>
      aiex.npu.dma_wait {symbol = @out}
      aiex.npu.load_pdi {device_ref = @second}
      aiex.npu.dma_memcpy_nd(%b[0, 0, 0, 64][1, 1, 1, 64][0, 0, 0, 1]) {id = 1 : i64, metadata = @out} : memref<128xi32>
      aiex.npu.dma_wait {symbol = @out}
    }
  }
}

// A relay through a memtile and a core tile, in chains that Sluice takes and mlir-aie does not.
module {
  aie.device(npu1_1col) {
    %shim = aie.tile(0, 0)
    %mem = aie.tile(0, 1)
    %tile = aie.tile(0, 2)
    %stage = aie.buffer(%mem) {sym_name = "stage"} : memref<1200xi32>
    %unaligned = aie.buffer(%tile) {address = 4100 : i32, sym_name = "unaligned"} : memref<1200xi32>
    %empty = aie.lock(%mem, 0) {init = 1 : i32}
    %full = aie.lock(%mem, 1) {init = 0 : i32}
    %free = aie.lock(%tile, 0) {init = 1 : i32}
    %taken = aie.lock(%tile, 1) {init = 0 : i32}
    aie.flow(%shim, DMA : 0, %mem, DMA : 0)
    aie.flow(%mem, DMA : 0, %tile, DMA : 0)
    aie.flow(%tile, DMA : 0, %shim, DMA : 0)
    aie.memtile_dma(%mem) {
      %0 = aie.dma_start(S2MM, 0, ^head, ^read)
    ^head:  // Only an acquire.
      aie.use_lock(%empty, AcquireGreaterEqual, 1)
      aie.dma_bd(%stage : memref<1200xi32>, 0, 400)
      aie.next_bd ^middle
    ^middle:  // An acquire of nothing.
      aie.use_lock(%empty, AcquireGreaterEqual, 0)
      aie.dma_bd(%stage : memref<1200xi32>, 400, 400)
      aie.use_lock(%full, Release, 0)
      aie.next_bd ^tail
    ^tail:  // Only a release.
      aie.dma_bd(%stage : memref<1200xi32>, 800, 400)
      aie.use_lock(%full, Release, 1)
      aie.next_bd ^head
    ^read:
      %1 = aie.dma_start(MM2S, 0, ^transpose, ^end)
    ^transpose:  // A size above 512.
      aie.use_lock(%full, AcquireGreaterEqual, 1)
      aie.dma_bd(%stage : memref<1200xi32>, 0, 1200, [<size = 2, stride = 1>, <size = 600, stride = 2>])
      aie.use_lock(%empty, Release, 1)
      aie.next_bd ^transpose
    ^end:
      aie.end
    }
    aie.mem(%tile) {
      %0 = aie.dma_start(S2MM, 0, ^jump, ^end)
    ^jump:  // No BD.
      aie.next_bd ^write
    ^write:  // A stride of 0 that is never taken.
      aie.use_lock(%free, AcquireGreaterEqual, 1)
      aie.dma_bd(%unaligned : memref<1200xi32>, 0, 1200, [<size = 1, stride = 0>, <size = 6, stride = 200>, <size = 200, stride = 1>])
      aie.use_lock(%taken, Release, 1)
      aie.next_bd ^write
    ^end:
      aie.end
    }
    // A second program for the tile.
    aie.mem(%tile) {
      %0 = aie.dma_start(MM2S, 0, ^read, ^end)
    ^read:  // An outermost size that the field of a core tile does not hold.
      aie.use_lock(%taken, AcquireGreaterEqual, 1)
      aie.dma_bd(%unaligned : memref<1200xi32>, 0, 1200, [<size = 300, stride = 1>, <size = 4, stride = 300>])
      aie.use_lock(%free, Release, 1)
      aie.next_bd ^read
    ^end:
      aie.end
    }
    aie.shim_dma_allocation @in(%shim, MM2S, 0)
    aie.shim_dma_allocation @out(%shim, S2MM, 0)
    aie.runtime_sequence(%in: memref<1200xi32>, %out: memref<1200xi32>) {
      aiex.npu.dma_memcpy_nd(%in[0, 0, 0, 0][1, 1, 1, 1200][0, 0, 0, 1]) {id = 0 : i64, metadata = @in} : memref<1200xi32>
      aiex.npu.dma_memcpy_nd(%out[0, 0, 0, 0][1, 1, 1, 1200][0, 0, 0, 1]) {id = 1 : i64, metadata = @out} : memref<1200xi32>
      aiex.npu.dma_wait {symbol = @out}
    }
  }
}

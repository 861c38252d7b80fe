// One configuration's core copies a block and echoes it. The next doubles the copy and sends it.
module {
  aie.device(npu2) @second {
    %shim = aie.tile(0, 0)
    %core = aie.tile(0, 2)
    %copy = aie.buffer(%core) {address = 8192 : i32} : memref<16xi32>
    %doubled = aie.lock(%core, 0) {init = 0 : i32}
    aie.flow(%core, DMA : 0, %shim, DMA : 0)
    aie.core(%core) {
      affine.for %i = 0 to 16 {
        %old = memref.load %copy[%i] : memref<16xi32>
        %new = arith.addi %old, %old : i32
        memref.store %new, %copy[%i] : memref<16xi32>
      }
      aie.use_lock(%doubled, Release, 1)
      aie.end
    }
    aie.mem(%core) {
      %send = aie.dma_start(MM2S, 0, ^send, ^end)
    ^send:
      aie.use_lock(%doubled, AcquireGreaterEqual, 1)
      aie.dma_bd(%copy : memref<16xi32>, 0, 16)
      aie.next_bd ^end
    ^end:
      aie.end
    }
  }
  aie.device(npu2) @main {
    %shim = aie.tile(0, 0)
    %core = aie.tile(0, 2)
    %block = aie.buffer(%core) {address = 4096 : i32} : memref<16xi32>
    %copy = aie.buffer(%core) {address = 8192 : i32} : memref<16xi32>
    %filled = aie.lock(%core, 0) {init = 0 : i32}
    %copied = aie.lock(%core, 1) {init = 0 : i32}
    aie.flow(%shim, DMA : 0, %core, DMA : 0)
    aie.flow(%core, DMA : 0, %shim, DMA : 0)
    aie.shim_dma_allocation @in(%shim, MM2S, 0)
    aie.shim_dma_allocation @out(%shim, S2MM, 0)
    aie.core(%core) {
      aie.use_lock(%filled, AcquireGreaterEqual, 1)
      affine.for %i = 0 to 16 {
        %word = memref.load %block[%i] : memref<16xi32>
        memref.store %word, %copy[%i] : memref<16xi32>
      }
      aie.use_lock(%copied, Release, 1)
      aie.end
    }
    aie.mem(%core) {
      %fill = aie.dma_start(S2MM, 0, ^fill, ^next)
    ^fill:
      aie.dma_bd(%block : memref<16xi32>, 0, 16)
      aie.use_lock(%filled, Release, 1)
      aie.next_bd ^end
    ^next:
      %echo = aie.dma_start(MM2S, 0, ^echo, ^end)
    ^echo:
      aie.use_lock(%copied, AcquireGreaterEqual, 1)
      aie.dma_bd(%block : memref<16xi32>, 0, 16)
      aie.next_bd ^end
    ^end:
      aie.end
    }
    aie.runtime_sequence(%a: memref<16xi32>, %b: memref<32xi32>) {
      aiex.npu.dma_memcpy_nd(%a[0, 0, 0, 0][1, 1, 1, 16][0, 0, 0, 1]) {id = 0 : i64, metadata = @in} : memref<16xi32>
      aiex.npu.dma_memcpy_nd(%b[0, 0, 0, 0][1, 1, 1, 16][0, 0, 0, 1]) {id = 1 : i64, metadata = @out} : memref<32xi32>
      aiex.npu.dma_wait {symbol = @out}
      aiex.npu.load_pdi {device_ref = @second}
      aiex.npu.dma_memcpy_nd(%b[0, 0, 0, 16][1, 1, 1, 16][0, 0, 0, 1]) {id = 1 : i64, metadata = @out} : memref<32xi32>
      aiex.npu.dma_wait {symbol = @out}
    }
  }
}

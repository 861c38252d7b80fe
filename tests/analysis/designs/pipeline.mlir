// Two batches of 64 words go through a memtile and a core that adds one.
aie.device(npu1_1col) {
  %shim = aie.tile(0, 0)
  %mem = aie.tile(0, 1)
  %core = aie.tile(0, 2)
  %stage0 = aie.buffer(%mem) : memref<32xi32>
  %stage1 = aie.buffer(%mem) : memref<32xi32>
  %stage_free = aie.lock(%mem, 0) {init = 2 : i32}
  %stage_full = aie.lock(%mem, 1) {init = 0 : i32}
  %src = aie.buffer(%core) : memref<32xi32>
  %dst = aie.buffer(%core) : memref<32xi32>
  %src_free = aie.lock(%core, 0) {init = 1 : i32}
  %src_full = aie.lock(%core, 1) {init = 0 : i32}
  %dst_free = aie.lock(%core, 2) {init = 1 : i32}
  %dst_full = aie.lock(%core, 3) {init = 0 : i32}
  aie.flow(%shim, DMA : 0, %mem, DMA : 0)
  aie.flow(%mem, DMA : 0, %core, DMA : 0)
  aie.flow(%core, DMA : 0, %shim, DMA : 0)
  aie.shim_dma_allocation @in(%shim, MM2S, 0)
  aie.shim_dma_allocation @out(%shim, S2MM, 0)
  aie.memtile_dma(%mem) {
    %fill = aie.dma_start(S2MM, 0, ^fill0, ^next)
  ^fill0:
    aie.use_lock(%stage_free, AcquireGreaterEqual, 1)
    aie.dma_bd(%stage0 : memref<32xi32>, 0, 32) // fill first
    aie.use_lock(%stage_full, Release, 1)
    aie.next_bd ^fill1
  ^fill1:
    aie.use_lock(%stage_free, AcquireGreaterEqual, 1)
    aie.dma_bd(%stage1 : memref<32xi32>, 0, 32) // fill second
    aie.use_lock(%stage_full, Release, 1)
    aie.next_bd ^fill0
  ^next:
    %feed = aie.dma_start(MM2S, 0, ^feed0, ^end)
  ^feed0:
    aie.use_lock(%stage_full, AcquireGreaterEqual, 1)
    aie.dma_bd(%stage0 : memref<32xi32>, 0, 32) // feed first
    aie.use_lock(%stage_free, Release, 1)
    aie.next_bd ^feed1
  ^feed1:
    aie.use_lock(%stage_full, AcquireGreaterEqual, 1)
    aie.dma_bd(%stage1 : memref<32xi32>, 0, 32) // feed second
    aie.use_lock(%stage_free, Release, 1)
    aie.next_bd ^feed0
  ^end:
    aie.end
  }
  aie.mem(%core) {
    %take = aie.dma_start(S2MM, 0, ^take, ^next)
  ^take:
    aie.use_lock(%src_free, AcquireGreaterEqual, 1)
    aie.dma_bd(%src : memref<32xi32>, 0, 32)
    aie.use_lock(%src_full, Release, 1)
    aie.next_bd ^take
  ^next:
    %give = aie.dma_start(MM2S, 0, ^give, ^end)
  ^give:
    aie.use_lock(%dst_full, AcquireGreaterEqual, 1)
    aie.dma_bd(%dst : memref<32xi32>, 0, 32)
    aie.use_lock(%dst_free, Release, 1)
    aie.next_bd ^give
  ^end:
    aie.end
  }
  aie.core(%core) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c32 = arith.constant 32 : index
    %rounds = arith.constant 9223372036854775807 : index
    %one = arith.constant 1 : i32
    scf.for %round = %c0 to %rounds step %c1 {
      aie.use_lock(%src_full, AcquireGreaterEqual, 1)
      aie.use_lock(%dst_free, AcquireGreaterEqual, 1)
      scf.for %i = %c0 to %c32 step %c1 {
        %x = memref.load %src[%i] : memref<32xi32>
        %y = arith.addi %x, %one : i32
        memref.store %y, %dst[%i] : memref<32xi32>
      }
      aie.use_lock(%src_free, Release, 1)
      aie.use_lock(%dst_full, Release, 1)
    }
    aie.end
  }
  aie.runtime_sequence(%a: memref<128xi32>, %b: memref<128xi32>) {
    aiex.npu.dma_memcpy_nd(%a[0, 0, 0, 0][1, 1, 1, 64][0, 0, 0, 1]) {id = 0 : i64, metadata = @in} : memref<128xi32>
    aiex.npu.dma_memcpy_nd(%b[0, 0, 0, 0][1, 1, 1, 64][0, 0, 0, 1]) {id = 1 : i64, metadata = @out} : memref<128xi32>
    aiex.npu.dma_wait {symbol = @out} // first wait
    aiex.npu.dma_memcpy_nd(%a[0, 0, 0, 64][1, 1, 1, 64][0, 0, 0, 1]) {id = 0 : i64, metadata = @in} : memref<128xi32>
    aiex.npu.dma_memcpy_nd(%b[0, 0, 0, 64][1, 1, 1, 64][0, 0, 0, 1]) {id = 2 : i64, metadata = @out} : memref<128xi32>
    aiex.npu.dma_wait {symbol = @out} // second wait
  }
}

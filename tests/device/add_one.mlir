// A core adds 1 to a word that passes through its tile. Places are left to the compiler.
aie.device(npu1_1col) {
  %shim = aie.tile(0, 0)
  %tile = aie.tile(0, 2)
  %in = aie.buffer(%tile) {sym_name = "in"} : memref<16xi32>
  %out = aie.buffer(%tile) {sym_name = "out"} : memref<16xi32>
  %room = aie.lock(%tile) {init = 1 : i32, sym_name = "room"}
  %full = aie.lock(%tile) {init = 0 : i32, sym_name = "full"}
  %done = aie.lock(%tile) {init = 0 : i32, sym_name = "done"}
  aie.flow(%shim, DMA : 0, %tile, DMA : 0)
  aie.flow(%tile, DMA : 0, %shim, DMA : 0)
  aie.shim_dma_allocation @feed(%shim, MM2S, 0)
  aie.shim_dma_allocation @drain(%shim, S2MM, 0)
  %core = aie.core(%tile) {
    %c0 = arith.constant 0 : index
    %one = arith.constant 1 : i32
    aie.use_lock(%full, AcquireGreaterEqual, 1)
    %x = memref.load %in[%c0] : memref<16xi32>
    %y = arith.addi %x, %one : i32
    memref.store %y, %out[%c0] : memref<16xi32>
    aie.use_lock(%done, Release, 1)
    aie.end
  }
  %mem = aie.mem(%tile) {
    %0 = aie.dma_start(S2MM, 0, ^receive, ^second)
  ^receive:
    aie.use_lock(%room, AcquireGreaterEqual, 1)
    aie.dma_bd(%in : memref<16xi32>, 0, 16)
    aie.use_lock(%full, Release, 1)
    aie.next_bd ^receive
  ^second:
    %1 = aie.dma_start(MM2S, 0, ^send, ^end)
  ^send:
    aie.use_lock(%done, AcquireGreaterEqual, 1)
    aie.dma_bd(%out : memref<16xi32>, 0, 16)
    aie.use_lock(%room, Release, 1)
    aie.next_bd ^send
  ^end:
    aie.end
  }
  aie.runtime_sequence(%a: memref<32xi32>, %b: memref<16xi32>) {
    aiex.npu.dma_memcpy_nd(%a[0, 0, 0, 0][1, 1, 1, 16][0, 0, 0, 1]) {id = 0 : i64, metadata = @feed} : memref<32xi32>
    aiex.npu.dma_memcpy_nd(%b[0, 0, 0, 0][1, 1, 1, 16][0, 0, 0, 1]) {id = 1 : i64, metadata = @drain} : memref<16xi32>
    aiex.npu.dma_wait {symbol = @drain}
  }
}

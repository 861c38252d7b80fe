// RUN: sluice-opt --assign-bd-ids %s | FileCheck %s
// RUN: sluice-opt --assign-bd-ids --assign-bd-ids %s | FileCheck %s

// The even channel's BDs go round the ID that is written out.
// CHECK: aie.dma_start(S2MM, 0
// CHECK: {bd_id = 1 : i32, next_bd_id = 0 : i32}
// CHECK: {bd_id = 0 : i32}

// The odd channel starts at 24, and again after each reset, where its chain is cut.
// CHECK: aie.dma_start(MM2S, 1
// CHECK: {bd_id = 24 : i32, next_bd_id = 25 : i32}
// CHECK: {bd_id = 25 : i32}
// CHECK: sluice.bd_id_reset
// CHECK: {bd_id = 24 : i32, next_bd_id = 25 : i32}
// CHECK: {bd_id = 25 : i32, next_bd_id = 26 : i32}
// CHECK: {bd_id = 26 : i32}
aie.device(npu1_1col) {
  %mem = aie.tile(0, 1)
  %buffer = aie.buffer(%mem) : memref<64xi32>
  aie.memtile_dma(%mem) {
    aie.dma_start(S2MM, 0, ^first, ^next)
  ^first:
    aie.dma_bd(%buffer : memref<64xi32>, 0, 32)
    aie.next_bd ^second
  ^second:
    aie.dma_bd(%buffer : memref<64xi32>, 32, 32) {bd_id = 0 : i32}
    aie.next_bd ^end
  ^next:
    aie.dma_start(MM2S, 1, ^bd0, ^end)
  ^bd0:
    aie.dma_bd(%buffer : memref<64xi32>, 0, 8)
    aie.next_bd ^bd1
  ^bd1:
    aie.dma_bd(%buffer : memref<64xi32>, 8, 8)
    aie.next_bd ^bd2
  ^bd2:
    sluice.bd_id_reset(%mem, MM2S, 1)
    aie.dma_bd(%buffer : memref<64xi32>, 16, 8)
    aie.next_bd ^bd3
  ^bd3:
    aie.dma_bd(%buffer : memref<64xi32>, 24, 8)
    aie.next_bd ^bd4
  ^bd4:
    aie.dma_bd(%buffer : memref<64xi32>, 32, 8)
    aie.next_bd ^bd0
  ^end:
    aie.end
  }
}

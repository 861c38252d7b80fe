// RUN: sluice-opt --allocate %s | FileCheck %s
// RUN: sluice-opt --allocate %s | sluice-opt --allocate | FileCheck %s
// RUN: sluice-opt --place-tiles --assign-lock-ids --assign-addresses %s | FileCheck %s

// CHECK: %[[WORKER:.*]] = aie.tile(1, 2)
// CHECK: aie.tile(1, 1)
// CHECK: aie.lock(%[[WORKER]], 1)
// CHECK: aie.lock(%[[WORKER]], 0)
// CHECK: aie.buffer(%[[WORKER]]) {address = 16384 : i32, mem_bank = 1 : i32}
// CHECK: aie.buffer(%[[WORKER]]) {address = 2048 : i32, mem_bank = 0 : i32}
aie.device(npu1) {
  %worker = aie.logical_tile<CoreTile>(1, ?)
  %staging = aie.logical_tile<MemTile>(?, ?)
  %unnumbered = aie.lock(%worker)
  %numbered = aie.lock(%worker, 0)
  %small = aie.buffer(%worker) : memref<8xi32>
  %large = aie.buffer(%worker) : memref<64xi32>
  aie.flow(%staging, DMA : 0, %worker, DMA : 0)
  aie.core(%worker) {
    aie.end
  } {stack_size = 2048 : i32}
}

// RUN: sluice-opt %s --lower-fifos --syntax 2026-03 --split-input-file | FileCheck %s

// A distribute: the input owns the objects, with a pair of locks and a BD for each segment.
// CHECK-LABEL: @distribute
// CHECK-DAG: %wide_cons_buff_1 = aie.buffer(%tile_0_1) {{.*}} memref<96xi32>
// CHECK-DAG: %wide_cons_prod_lock_1 = aie.lock(%tile_0_1) {init = 2
// CHECK-DAG: %low_cons_buff_2 = aie.buffer(%tile_0_2) {{.*}} memref<32xi32>
// CHECK: aie.shim_dma_allocation @wide(%tile_0_0, MM2S, 0)
// CHECK: aie.flow(%tile_0_1, DMA : 0, %tile_0_2, DMA : 0) {sluice.fifo = "low"}
// CHECK: aie.flow(%tile_0_1, DMA : 1, %tile_0_3, DMA : 0) {sluice.fifo = "high"}
// CHECK: aie.flow(%tile_0_1, DMA : 1, %tile_0_4, DMA : 0) {sluice.fifo = "high"}
// CHECK: aie.dma_start(S2MM, 0,
// CHECK: aie.use_lock(%wide_cons_prod_lock_0, AcquireGreaterEqual, 1)
// CHECK-NEXT: aie.dma_bd(%wide_cons_buff_0 : memref<96xi32>, 0, 32)
// CHECK: aie.use_lock(%wide_cons_prod_lock_1, AcquireGreaterEqual, 1)
// CHECK-NEXT: aie.dma_bd(%wide_cons_buff_0 : memref<96xi32>, 32, 64)
// CHECK: aie.dma_start(MM2S, 0, {{.*}} sluice.fold}
// CHECK: aie.dma_bd(%wide_cons_buff_0 : memref<96xi32>, 0, 32, [<size = 4, stride = 1>, <size = 8, stride = 4>])
// CHECK: aie.dma_start(MM2S, 1,
// CHECK: aie.use_lock(%wide_cons_cons_lock_1, AcquireGreaterEqual, 1)
// CHECK-NEXT: aie.dma_bd(%wide_cons_buff_0 : memref<96xi32>, 32, 64)
// CHECK-NEXT: aie.use_lock(%wide_cons_prod_lock_1, Release, 1)
aie.device(npu1_1col) @distribute {
  %shim = aie.tile(0, 0)
  %mem = aie.tile(0, 1)
  %a = aie.tile(0, 2)
  %b = aie.tile(0, 3)
  %c = aie.tile(0, 4)
  aie.objectfifo @wide(%shim, {%mem}, 2 : i32) : !aie.objectfifo<memref<96xi32>>
  aie.objectfifo @low(%mem dimensionsToStream [<size = 4, stride = 1>, <size = 8, stride = 4>], {%a}, [2, 3]) {sluice.fold} : !aie.objectfifo<memref<32xi32>>
  aie.objectfifo @high(%mem, {%b, %c}, 2 : i32) : !aie.objectfifo<memref<64xi32>>
  aie.objectfifo.link [@wide] -> [@low, @high] ([] [0, 32])
}

// -----

// A join whose output repeats: every input gives three turns, and each turn sends every segment.
// CHECK-LABEL: @join
// CHECK: %both_prod_lock_1 = aie.lock(%tile_0_1) {init = 3
// CHECK: aie.memtile_dma
// CHECK: aie.use_lock(%both_cons_lock_0, Release, 3)
// CHECK: aie.use_lock(%both_cons_lock_1, Release, 3)
// CHECK: aie.dma_start(MM2S, 0,
// CHECK: aie.dma_bd(%both_buff_0 : memref<16xi32>, 0, 8)
// CHECK: aie.dma_bd(%both_buff_0 : memref<16xi32>, 8, 8)
// CHECK: aie.dma_bd(%both_buff_0 : memref<16xi32>, 0, 8)
// CHECK: aie.dma_bd(%both_buff_0 : memref<16xi32>, 8, 8)
// CHECK: aie.dma_bd(%both_buff_0 : memref<16xi32>, 0, 8)
// CHECK: aie.dma_bd(%both_buff_0 : memref<16xi32>, 8, 8)
// CHECK-NOT: both_buff_0
aie.device(npu1_1col) @join {
  %shim = aie.tile(0, 0)
  %mem = aie.tile(0, 1)
  %a = aie.tile(0, 2)
  %b = aie.tile(0, 3)
  aie.objectfifo @left(%a, {%mem}, 1 : i32) : !aie.objectfifo<memref<8xi32>>
  aie.objectfifo @right(%b, {%mem}, 1 : i32) : !aie.objectfifo<memref<8xi32>>
  aie.objectfifo @both(%mem, {%shim}, 1 : i32) {repeat_count = 3 : i32} : !aie.objectfifo<memref<16xi32>>
  aie.objectfifo.link [@left, @right] -> [@both] ([0, 8] [])
}

// -----

// What overfills a memtile goes to its neighbour, and initial values are sent a number of times.
// CHECK-LABEL: @spill
// CHECK-DAG: %big_buff_0 = aie.buffer(%tile_0_1)
// CHECK-DAG: %big_buff_1 = aie.buffer(%tile_1_1)
// CHECK-DAG: %table_buff_0 = aie.buffer(%tile_0_1) {{.*}} = dense<[1, 2]>
// CHECK: %table = aie.dma_start(MM2S, 1, ^[[BD:.*]], ^{{.*}}, repeat_count = 4)
// CHECK-NEXT: ^[[BD]]:
// CHECK-NEXT: aie.dma_bd(%table_buff_0
// CHECK-NEXT: aie.next_bd ^[[END:.*]]
// CHECK-NEXT: ^[[END]]:
// CHECK-NEXT: aie.end
// CHECK: %big = aie.dma_start(MM2S, 0,
aie.device(npu1) @spill {
  %shim = aie.tile(0, 0)
  %mem = aie.tile(0, 1)
  aie.objectfifo @table(%mem, {%shim}, 1 : i32) {iter_count = 5 : i32} : !aie.objectfifo<memref<2xi32>> = [dense<[1, 2]> : memref<2xi32>]
  aie.objectfifo @big(%mem, {%shim}, 2 : i32) : !aie.objectfifo<memref<100000xi32>>
}

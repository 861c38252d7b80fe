// Generic form of either generation, whose BDs have different properties.
// RUN: sluice-opt %s --syntax 2026-08 2>&1 | FileCheck %s

// CHECK: warning: the attribute 'cache_hint' of aie.dma_bd is not modelled
// CHECK: aie.device(npu1_1col)
// CHECK: aie.dma_start(MM2S, 2, ^bb1, ^bb3)
// CHECK: aie.dma_bd(%b : memref<64xi32> offset = 4 len = 8 sizes = [4, 2] strides = [8, 1])
// CHECK: aie.dma_bd(%b : memref<64xi32> offset = 16 len = 32)
"aie.device"() <{device = 5 : i32}> ({
  %0 = "aie.tile"() <{col = 0 : i32, row = 1 : i32}> : () -> index
  %1 = "aie.buffer"(%0) <{sym_name = "b"}> : (index) -> memref<64xi32>
  %2 = "aie.memtile_dma"(%0) ({
    %3 = "aie.dma_start"()[^bb1, ^bb3] <{channel_dir = 1 : i32, channel_index = 2 : i32}> : () -> i1
  ^bb1:
    "aie.dma_bd"(%1) <{dimensions = #aie<bd_dim_layout_array[<size = 4, stride = 8>, <size = 2, stride = 1>]>, len = 8 : i32, offset = 4 : i32}> : (memref<64xi32>) -> ()
    "aie.next_bd"()[^bb2] : () -> ()
  ^bb2:
    "aie.dma_bd"(%1) <{cache_hint = 1, operandSegmentSizes = array<i32: 1, 0, 0, 0, 0>, static_len = 32 : i32, static_offset = 16 : i32}> : (memref<64xi32>) -> ()
    "aie.next_bd"()[^bb1] : () -> ()
  ^bb3:
    "aie.end"() : () -> ()
  }) : (index) -> index
  "aie.end"() : () -> ()
}) : () -> ()

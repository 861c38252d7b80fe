// IREE's fork numbers devices and bundles in its own way, and shows itself by its 8-bit numbers.
// RUN: sluice-opt %s --syntax 2026-03 | FileCheck %s
// RUN: sed 's/device = 8/device = 9/' %s | sluice-opt --syntax 2026-03 | FileCheck %s --check-prefix=STRIX
// RUN: sed 's/: i8/: i32/g' %s | not sluice-opt 2>&1 | FileCheck %s --check-prefix=UNSURE

// CHECK: aie.device(npu1) {
// STRIX: aie.device(npu2) {
// UNSURE: :[[@LINE+1]]:1: error: mlir-aie numbered its devices anew
"aie.device"() <{device = 8 : i32}> ({
  %0 = "aie.tile"() <{col = 0 : i8, row = 0 : i8}> : () -> index
  // CHECK: aie.flow(%tile_0_0, TileControl : 0, %tile_0_0, South : 0)
  "aie.flow"(%0, %0) <{dest_bundle = 4 : i32, dest_channel = 0 : i8, source_bundle = 2 : i32, source_channel = 0 : i8}> : (index, index) -> ()
  // CHECK: aie.shim_dma_allocation @shim_0(%tile_0_0, MM2S, 1)
  "aie.shim_dma_allocation"() <{channel_dir = 1 : i32, channel_index = 1 : i64, col = 0 : i64, plio = false, sym_name = @shim_0}> : () -> ()
  // CHECK: aie.runtime_sequence @main() {
  "aiex.runtime_sequence"() <{sym_name = "main"}> ({
    // CHECK-NEXT: repeat_count = 2 : i32
    "aiex.npu.push_queue"() <{bd_id = 0 : i32, channel = 1 : i32, column = 0 : i32, direction = 1 : i32, issue_token = false, repeat_count = 3 : i32, row = 0 : i32}> : () -> ()
  }) : () -> ()
  "aie.end"() : () -> ()
}) : () -> ()

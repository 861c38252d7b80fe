// To IREE a repeat count of 3 is three runs, and to mlir-aie four.
// RUN: not sluice-opt %s 2>&1 | FileCheck %s --check-prefix=ASKS
// RUN: sluice-opt %s --fork iree --syntax 2026-03 | FileCheck %s -DCOUNT=2
// RUN: sluice-opt %s --fork mlir-aie --syntax 2026-03 | FileCheck %s -DCOUNT=3
// RUN: sluice-opt %s --fork iree | FileCheck %s -DCOUNT=3
// Each of these signs settles it.
// RUN: sed 's/(npu1_4col)/(npu4)/' %s | sluice-opt --syntax 2026-03 | FileCheck %s -DCOUNT=2
// RUN: sed 's/(%%t, 0)$/& {init = 1 : i8}/' %s | sluice-opt --syntax 2026-03 | FileCheck %s -DCOUNT=2
// RUN: sed 's/(%%t, 0)$/& {init = 1 : i32}/' %s | sluice-opt --syntax 2026-03 | FileCheck %s -DCOUNT=3

aie.device(npu1_4col) {
  %t = aie.tile(0, 1)
  %b = aie.buffer(%t) : memref<8xi32>
  %l = aie.lock(%t, 0)
  aie.memtile_dma(%t) {
    // CHECK: repeat_count = [[COUNT]])
    // ASKS: :[[@LINE+1]]:5: error: this repeat count means one run more to mlir-aie than to iree-amd-aie
    aie.dma_start(MM2S, 0, ^bd, ^end, repeat_count = 3)
  ^bd:
    aie.dma_bd(%b : memref<8xi32>) {len = 8 : i32}
    aie.next_bd ^end
  ^end:
    aie.end
  }
}

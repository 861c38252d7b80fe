// A design that only asks for more than the hardware has must open, so that it can be repaired.
// RUN: sluice-opt %s --cse --canonicalize | FileCheck %s

aie.device(npu1_1col) {
  %t = aie.tile(0, 2)
  %b = aie.buffer(%t) : memref<100000xi32>
  %l = aie.lock(%t)
  aie.mem(%t) {
    // CHECK: repeat_count = 1000
    aie.dma_start(MM2S, 0, ^first, ^end, repeat_count = 1000)
  // Equal BDs are no common subexpression.
  // CHECK-COUNT-2: len = 8000 sizes = [2, 4000] strides = [0, 20]
  ^first:
    aie.dma_bd(%b : memref<100000xi32> len = 8000 sizes = [2, 4000] strides = [0, 20])
    aie.next_bd ^second
  ^second:
    aie.dma_bd(%b : memref<100000xi32> len = 8000 sizes = [2, 4000] strides = [0, 20])
    aie.use_lock(%l, Release, 1)
    aie.next_bd ^end
  ^end:
    aie.end
  }
}

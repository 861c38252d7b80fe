// RUN: not sluice-opt --assign-addresses %s 2>&1 | FileCheck %s

aie.device(npu1_1col) {
  %core = aie.tile(0, 2)
  %large = aie.buffer(%core) : memref<12288xi32>
  // CHECK: out-of-memory.mlir:[[@LINE+2]]:{{[0-9]+}}: error: core tile (0,2) needs 81920 bytes of memory and has 65536
  // CHECK: note: large takes 49152 bytes
  %small = aie.buffer(%core) : memref<8192xi32>
}

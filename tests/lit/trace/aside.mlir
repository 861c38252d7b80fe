// RUN: sluice-opt %s --move-traces-aside --lower-traces-two-channels --syntax 2026-03 | FileCheck %s
// RUN: sed 's/^ *aie.trace.host_config.*//' %s | sluice-opt --lower-traces 2>&1 | FileCheck %s --check-prefix=LOST

aie.device(npu1) {
  %first = aie.tile(0, 2)
  %second = aie.tile(1, 2)
  aie.core(%first) { aie.end }
  aie.core(%second) { aie.end }
  // LOST: :[[@LINE+1]]:3: warning: nothing receives this trace
  aie.trace @one(%first) {
    aie.trace.start broadcast=15
    aie.trace.stop broadcast=14
  }
  aie.trace @two(%second) {
    aie.trace.start broadcast=15
    aie.trace.stop broadcast=14
  }
  // CHECK: aie.runtime_sequence(%trace: memref<8192xi8>)
  // CHECK: address_patch {{.*}} arg_plus = 0
  // CHECK-NEXT: push_queue(2, 0, S2MM : 1) {bd_id = 15
  // CHECK: address_patch {{.*}} arg_plus = 4096
  // CHECK-NEXT: push_queue(2, 0, S2MM : 0) {bd_id = 14
  aie.runtime_sequence() {
    aie.trace.host_config {buffer_size = 4096 : i32}
    aie.trace.start_config @one
    aie.trace.start_config @two
  }
  // CHECK: aie.packet_dest<%tile_2_0, DMA : 1>
  // CHECK: aie.packet_dest<%tile_2_0, DMA : 0>
}

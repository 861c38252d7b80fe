// RUN: sluice-opt %s --lower-traces --syntax 2026-03 | FileCheck %s
// RUN: sed 's/"LOCK_STALL"/"LOCK_STALE"/' %s | not sluice-opt --lower-traces 2>&1 | FileCheck %s --check-prefix=TYPO

aie.device(npu1_1col) {
  %core = aie.tile(0, 2)
  aie.trace @stalls(%core) {
    aie.trace.mode "Event-PC"
    aie.trace.port<0> port=DMA channel=0 direction=S2MM
    // TYPO: :[[@LINE+1]]:5: error: this trace unit of core tile (0,2) has no event called 'LOCK_STALE'
    aie.trace.event<"LOCK_STALL">
    aie.trace.event<CoreEventAIE2::PORT_RUNNING_0>
    aie.trace.start broadcast=15
    aie.trace.stop broadcast=14
  }
  // CHECK: aie.runtime_sequence(%trace: memref<4096xi8>)
  aie.runtime_sequence() {
    aie.trace.host_config {buffer_size = 4096 : i32}
    aie.trace.start_config @stalls
    // The triggers, the packet, the port and the events: 0x797A0001, 1, 0x21 and 0x4B1A.
    // CHECK-NEXT: write32 {address = 2310352 : ui32, value = 2038038529 : ui32}
    // CHECK-NEXT: write32 {address = 2310356 : ui32, value = 1 : ui32}
    // CHECK-NEXT: write32 {address = 2359040 : ui32, value = 33 : ui32}
    // CHECK-NEXT: write32 {address = 2310368 : ui32, value = 19226 : ui32}
    // CHECK: writebd {bd_id = 15 : i32, buffer_length = 1024 : i32
    // CHECK-NEXT: address_patch {{.*}} arg_idx = 0
    // CHECK-NEXT: push_queue(0, 0, S2MM : 1) {bd_id = 15
    // The shim starts the traces with event 127 before the work, and stops them with 126 after it.
    // CHECK: write32 {address = 213000 : ui32, value = 127 : ui32}
    // CHECK-NEXT: aiex.npu.preempt
    // CHECK: write32 {address = 213000 : ui32, value = 126 : ui32}
    aiex.npu.preempt {level = 0 : ui8}
  }
  // CHECK: aie.packet_flow(1)
  // CHECK-NEXT: aie.packet_source<%tile_0_2, Trace : 0>
  // CHECK-NEXT: aie.packet_dest<%tile_0_0, DMA : 1>
}

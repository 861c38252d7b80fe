// RUN: sluice-opt %s --cse --canonicalize --cse | FileCheck %s

// A BD slot is mutable state: equal updates are not merged, and none passes a use.

// CHECK-LABEL: aie.memtile_dma
// CHECK: sluice.bd_id_reset
// CHECK-NEXT: aie.dma_bd
// CHECK-NEXT: sluice.bd_id_reset
// CHECK: sluice.bd_id_reset
// CHECK-NEXT: aie.dma_bd

// CHECK-LABEL: aie.runtime_sequence
// CHECK: %[[FIRST:.*]] = aiex.dma_configure_task
// CHECK: aiex.dma_start_task(%[[FIRST]])
// CHECK-NEXT: aiex.dma_await_task(%[[FIRST]])
// CHECK-NEXT: %[[SECOND:.*]] = aiex.dma_configure_task
// CHECK: aiex.dma_start_task(%[[SECOND]])
// CHECK-NEXT: aiex.dma_await_task(%[[SECOND]])
// CHECK-NEXT: aiex.npu.write32
// CHECK-NEXT: aiex.npu.push_queue
// CHECK-NEXT: aiex.npu.sync
// CHECK-NEXT: aiex.npu.write32
// CHECK-NEXT: aiex.npu.push_queue
// CHECK-NEXT: aiex.npu.sync

aie.device(npu1_1col) {
  %mem = aie.tile(0, 1)
  %buffer = aie.buffer(%mem) : memref<64xi32>
  aie.memtile_dma(%mem) {
    %read = aie.dma_start(MM2S, 0, ^first, ^end)
  ^first:
    sluice.bd_id_reset(%mem, MM2S, 0)
    aie.dma_bd(%buffer : memref<64xi32>, 0, 32)
    sluice.bd_id_reset(%mem, MM2S, 0)
    aie.next_bd ^second
  ^second:
    sluice.bd_id_reset(%mem, MM2S, 0)
    aie.dma_bd(%buffer : memref<64xi32>, 32, 32)
    aie.next_bd ^first
  ^end:
    aie.end
  }
  aie.runtime_sequence() {
    %first = aiex.dma_configure_task(%mem, MM2S, 2) {
      aie.dma_bd(%buffer : memref<64xi32>, 0, 64) {bd_id = 4 : i32}
      aie.end
    } {issue_token = true}
    aiex.dma_start_task(%first)
    aiex.dma_await_task(%first)
    %second = aiex.dma_configure_task(%mem, MM2S, 2) {
      aie.dma_bd(%buffer : memref<64xi32>, 0, 64) {bd_id = 4 : i32}
      aie.end
    } {issue_token = true}
    aiex.dma_start_task(%second)
    aiex.dma_await_task(%second)

    aiex.npu.write32 {address = 0xA0080 : ui32, column = 0 : i32, row = 1 : i32, value = 16 : ui32}
    aiex.npu.push_queue(0, 1, MM2S : 2) {bd_id = 4 : i32, issue_token = true, repeat_count = 0 : i32}
    aiex.npu.sync {channel = 2 : i32, column = 0 : i32, column_num = 1 : i32, direction = 1 : i32, row = 1 : i32, row_num = 1 : i32}
    aiex.npu.write32 {address = 0xA0080 : ui32, column = 0 : i32, row = 1 : i32, value = 16 : ui32}
    aiex.npu.push_queue(0, 1, MM2S : 2) {bd_id = 4 : i32, issue_token = true, repeat_count = 0 : i32}
    aiex.npu.sync {channel = 2 : i32, column = 0 : i32, column_num = 1 : i32, direction = 1 : i32, row = 1 : i32, row_num = 1 : i32}
  }
}

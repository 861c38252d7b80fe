// One design, written as in January 2025, comes out in each generation and reads back the same.
// RUN: sluice-opt %s | FileCheck %s --check-prefixes=ALL,LITERAL,OLD
// RUN: sluice-opt %s --syntax 2026-03 | tee %t.march | FileCheck %s --check-prefixes=ALL,LITERAL,NEW
// RUN: sluice-opt %s --syntax 2026-08 | tee %t.august | FileCheck %s --check-prefixes=ALL,VALUE,NEW
// RUN: sluice-opt %t.march | diff - %t.march
// RUN: sluice-opt %t.august | diff - %t.august
// RUN: sluice-opt %t.august --syntax 2026-03 | FileCheck %s --check-prefixes=ALL,LITERAL,NEW

// OLD: aie.device(npu1_4col)
// NEW: aie.device(npu1)
aie.device(npu1_4col) {
  %shim = aie.tile(0, 0)
  %mem = aie.tile(0, 1)
  // ALL: %rows = aie.buffer(%tile_0_1) {sym_name = "rows"} : memref<2x2xi32> = dense<{{\[}}[1, 2], [3, 4]]>
  %rows = aie.buffer(%mem) {sym_name = "rows"} : memref<2x2xi32> = dense<[[1, 2], [3, 4]]>
  // ALL: %full = aie.lock(%tile_0_1, 3) {init = 1 : i32}
  %full = aie.lock(%mem, 0x3) {init = 1 : i32}
  // ALL: aie.flow(%tile_0_1, DMA : 0, %tile_0_0, DMA : 1)
  aie.flow(%mem, "DMA" : 0, %shim, DMA : 1)
  // ALL: aie.packet_source<%tile_0_1, TileControl : 0>
  aie.packet_flow(26) {
    aie.packet_source<%mem, Ctrl : 0>
    aie.packet_dest<%shim, South : 0>
  } {keep_pkt_header = true}
  // OLD: memref.global "public" @out
  // OLD: aie.shim_dma_allocation @out(S2MM, 1, 0)
  // NEW-NOT: memref.global
  // NEW: aie.shim_dma_allocation @out(%tile_0_0, S2MM, 1)
  memref.global "public" @out : memref<4xi32>
  aie.shim_dma_allocation @out(S2MM, 1, 0)

  // ALL: aie.dma_start(MM2S, 0, ^bb1, ^bb2, repeat_count = 3)
  // LITERAL: aie.use_lock(%full, AcquireGreaterEqual, 1)
  // LITERAL: aie.dma_bd(%rows : memref<2x2xi32>, 0, 6, [<size = 2, stride = 1>, <size = 2, stride = 2>], [<const_pad_before = 1, const_pad_after = 0>, <const_pad_before = 0, const_pad_after = 0>])
  // VALUE: aie.use_lock(%full, AcquireGreaterEqual, %c1_i32)
  // VALUE: aie.dma_bd(%rows : memref<2x2xi32> offset = 0 len = 6 sizes = [2, 2] strides = [1, 2] pad [<const_pad_before = 1,
  aie.memtile_dma(%mem) {
    aie.dma_start(MM2S, 0, ^send, ^end, repeat_count = 3)
  ^send:
    aie.use_lock(%full, AcquireGreaterEqual)
    aie.dma_bd(%rows : memref<2x2xi32>, 0, 6, [<size = 2, stride = 1>, <stride = 2, size = 2>],
               [<const_pad_before = 1, const_pad_after = 0>, <const_pad_before = 0, const_pad_after = 0>])
    aie.next_bd ^end
  ^end:
    aie.end
  }

  // OLD: aiex.runtime_sequence(%host: memref<24xi32>)
  // NEW: aie.runtime_sequence(%host: memref<24xi32>)
  aiex.runtime_sequence(%host: memref<24xi32>) {
    // OLD: aiex.npu.dma_memcpy_nd(0, 0, %host[0, 0, 0, 0][1, 1, 1, 24][0, 0, 0, 1])
    // NEW: aiex.npu.dma_memcpy_nd(%host[0, 0, 0, 0][1, 1, 1, 24][0, 0, 0, 1])
    aiex.npu.dma_memcpy_nd(0, 0, %host[0, 0, 0, 0][1, 1, 1, 24][0, 0, 0, 1]) {id = 0 : i64, metadata = @out} : memref<24xi32>
    // LITERAL: aiex.npu.write32 {address = 16 : ui32, value = 2147483648 : ui32}
    // VALUE: aiex.npu.write32(%c16_i32, %c-2147483648_i32) : i32, i32
    aiex.npu.write32 {address = 16 : ui32, value = 0x80000000 : ui32}
    // LITERAL: aiex.npu.push_queue(0, 0, S2MM : 1) {bd_id = 5 : i32, issue_token = true, repeat_count = 7 : i32}
    // VALUE: aiex.npu.push_queue(0, 0, S2MM : 1) bd_id %c5_i32 repeat %c7_i32 {issue_token = true} : i32, i32
    aiex.npu.push_queue(0, 0, S2MM : 1) {bd_id = 5 : i32, issue_token = true, repeat_count = 7 : i32}
    // LITERAL: aiex.npu.address_patch {addr = 118788 : ui32, arg_idx = 0 : i32, arg_plus = 16 : i32}
    // VALUE: aiex.npu.address_patch(%c16_i32 : i32) {addr = 118788 : ui32, arg_idx = 0 : i32}
    aiex.npu.address_patch {addr = 118788 : ui32, arg_idx = 0 : i32, arg_plus = 16 : i32}
    // LITERAL: aiex.npu.rtp_write(@rows, 2, 7)
    // VALUE: aiex.npu.rtp_write(@rows, 2, %c7_i32) : i32
    aiex.npu.rtp_write(@rows, 2, 7)
    // LITERAL: aiex.npu.sync {channel = 1 : i32, column = 0 : i32, column_num = 1 : i32, direction = 0 : i32, row = 0 : i32, row_num = 1 : i32}
    // VALUE: aiex.npu.sync(%c0_i32, %c0_i32, %c0_i32, %c1_i32, %c1_i32, %c1_i32) : i32, i32, i32, i32, i32, i32
    aiex.npu.sync {channel = 1 : i32, column = 0 : i32, column_num = 1 : i32, direction = 0 : i32, row = 0 : i32, row_num = 1 : i32}
  }
}

// Every op here is written as the printer writes it.
// RUN: sluice-opt %s > %t
// RUN: grep -v '^//' %s | diff - %t
module {
  aiex.scratchpad_parameter @shift : i32
  aie.device(npu2) @worker {
    %tile_0_0 = aie.tile(0, 0)
    %tile_0_2 = aie.tile(0, 2) {allocation_scheme = "basic-sequential"}
    %tile_1_2 = aie.tile(1, 2)
    %0 = aie.logical_tile<MemTile> (1, ?)
    %blocks = aie.buffer(%tile_0_2) {sym_name = "blocks"} : memref<8x!aiex.bfp<"v8bfp16ebs8">>
    %far = aie.external_buffer {address = 4096 : i64, sym_name = "far"} : memref<16xi32>
    aie.cascade_flow(%tile_0_2, %tile_1_2)
    aie.objectfifo @in(%tile_0_0, {%0 dimensionsFromStream [<size = 16, stride = 1>]}, [2, 3]) : !aie.objectfifo<memref<16xi32>>
    aie.objectfifo @on(%0, {%tile_0_2}, 1 : i32) {transport = #aie.transport<dma, packet = #aie.packet_info<pkt_type = 0>>} : !aie.objectfifo<memref<16xi32>> -> !aie.objectfifo<memref<8xi32>>
    aie.objectfifo.link [@in] -> [@on] ([] [])
    aie.objectfifo.register_external_buffers @in(%tile_0_0, {%far}) : (memref<16xi32>)
    %1 = aie.switchbox(%tile_1_2) {
      aie.connect<South : 3, North : 1>
      %3 = aie.amsel<1> (2)
      %4 = aie.masterset(DMA : 0, %3) {keep_pkt_header = true}
      aie.packet_rules(West : 2) {
        aie.rule(31, 4, %3)
      }
    }
    %2 = aie.core(%tile_0_2) {
      %3:2 = aie.objectfifo.acquire @on(Consume, 2) : memref<8xi32>, memref<8xi32>
      %4 = aiex.read_scratchpad_parameter @shift : i32
      aie.put_stream(%4 : i32, %4 : i32)
      aie.objectfifo.release @on(Consume, 2)
      aie.end
    } {link_with = "kernel.o"}
    aie.bd_chain @whole(%from: memref<16xi32>) {
      aie.dma_bd(%from : memref<16xi32>)
      aie.end
    }
    aie.runtime_sequence @feed(%data: memref<16xi32>, %n: i32) {
      %3 = aiex.dma_configure_task(%tile_0_0, MM2S, 1, <pkt_type = 1, pkt_id = 2>) repeat %n : i32 {
        aie.dma_bd(%data : memref<16xi32> offset = %n len = 8)
        aie.end
      } {issue_token = true}
      aiex.dma_start_task(%3) {no_token}
      aiex.npu.maskpoll(%n, %n, %n) {column = 0 : i32, row = 0 : i32} : i32, i32, i32
      aiex.dma_free_task(%3)
      %4 = aiex.dma_start_bd_chain_for @whole(%data) : (memref<16xi32>) for @in
      aiex.dma_channel_reset(%tile_0_2, S2MM, 0)
    }
  }
  aie.device(npu2) {
    aie.runtime_sequence(%all: memref<16xi32>, %count: i32) {
      aiex.configure @worker {
        aiex.run @feed(%all, %count) : (memref<16xi32>, i32)
      }
    }
  }
}

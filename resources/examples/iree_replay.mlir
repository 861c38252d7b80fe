// A schedule as iree-amd-aie has it after iree-amdaie-assign-packet-ids.
//
// The host sends 4 blocks of 1024 words. A block is 4 pieces of 256, and the core needs each piece
// 4 times in a row; it returns the sum of those 16. No BD can repeat a piece, so %feed takes 16 BDs
// for each of the memtile's 2 buffers. With the 2 of %load, the even bank needs 34 IDs and has 24.
!host_in = !amdaie.logicalobjectfifo<memref<4096xi32>>
!host_out = !amdaie.logicalobjectfifo<memref<1024xi32>>
!blocks = !amdaie.logicalobjectfifo<memref<1024xi32, 1>, 2>
!pieces = !amdaie.logicalobjectfifo<memref<256xi32, 2>, 2>
!object = !amdaie.logicalobjectfifo<memref<256xi32, 2>>
#layout = #hal.pipeline.layout<bindings = [#hal.pipeline.binding<storage_buffer, ReadOnly>, #hal.pipeline.binding<storage_buffer>]>
#target = #hal.executable.target<"amd-aie", "amdaie-pdi-fb", {target_device = "npu1_4col"}>
module attributes {hal.executable.target = #target} {
  func.func @replay() {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c16 = arith.constant 16 : index
    %c256 = arith.constant 256 : index
    %forever = arith.constant 9223372036854775807 : index
    %zero = arith.constant 0 : i32
    amdaie.workgroup {
      %shim = amdaie.tile(%c0, %c0)
      %memtile = amdaie.tile(%c0, %c1)
      %compute = amdaie.tile(%c0, %c2)

      %block0 = amdaie.buffer(%memtile) : memref<1024xi32, 1>
      %block1 = amdaie.buffer(%memtile) : memref<1024xi32, 1>
      %block_free = amdaie.lock(%memtile(0), 2)
      %block_full = amdaie.lock(%memtile(1), 0)
      %piece0 = amdaie.buffer(%compute) : memref<256xi32, 2>
      %piece1 = amdaie.buffer(%compute) : memref<256xi32, 2>
      %piece_free = amdaie.lock(%compute(0), 2)
      %piece_full = amdaie.lock(%compute(1), 0)
      %sum0 = amdaie.buffer(%compute) : memref<256xi32, 2>
      %sum_free = amdaie.lock(%compute(2), 1)
      %sum_full = amdaie.lock(%compute(3), 0)

      %in = amdaie.logicalobjectfifo.placeholder{%shim} : !host_in
      %out = amdaie.logicalobjectfifo.placeholder{%shim} : !host_out
      %blocks = amdaie.logicalobjectfifo.from_buffers({%block0, %block1}, {%block_free}, {%block_full}) : memref<1024xi32, 1>, memref<1024xi32, 1> -> !blocks
      %pieces = amdaie.logicalobjectfifo.from_buffers({%piece0, %piece1}, {%piece_free}, {%piece_full}) : memref<256xi32, 2>, memref<256xi32, 2> -> !pieces
      %sums = amdaie.logicalobjectfifo.from_buffers({%sum0}, {%sum_free}, {%sum_full}) : memref<256xi32, 2> -> !object

      %shim_tx = amdaie.channel(%shim, 0, port_type = DMA, direction = MM2S)
      %shim_rx = amdaie.channel(%shim, 0, port_type = DMA, direction = S2MM)
      %memtile_tx = amdaie.channel(%memtile, 0, port_type = DMA, direction = MM2S)
      %memtile_rx = amdaie.channel(%memtile, 0, port_type = DMA, direction = S2MM)
      %compute_tx = amdaie.channel(%compute, 0, port_type = DMA, direction = MM2S)
      %compute_rx = amdaie.channel(%compute, 0, port_type = DMA, direction = S2MM)
      %load_flow = amdaie.flow({%shim_tx} -> {%memtile_rx}) {is_packet_flow = false}
      %feed_flow = amdaie.flow({%memtile_tx} -> {%compute_rx}) {is_packet_flow = false}
      %store_flow = amdaie.flow({%compute_tx} -> {%shim_rx}) {is_packet_flow = false}
      %load = amdaie.connection(%blocks {%memtile_rx}, %in {%shim_tx}, flow = %load_flow) : (!blocks, !host_in)
      %feed = amdaie.connection(%pieces {%compute_rx}, %blocks {%memtile_tx}, flow = %feed_flow) : (!pieces, !blocks)
      %store = amdaie.connection(%out {%shim_rx}, %sums {%compute_tx}, flow = %store_flow) : (!host_out, !object)

      %core = amdaie.core(%compute, in : [%feed], out : [%store]) {
        scf.for %block = %c0 to %forever step %c1 {
          %sum_object = amdaie.logicalobjectfifo.acquire(%store, Produce) {size = 1 : i32} -> !object
          %sum = amdaie.logicalobjectfifo.access(%sum_object, Write) : !object -> memref<256xi32, 2>
          scf.for %i = %c0 to %c256 step %c1 {
            memref.store %zero, %sum[%i] : memref<256xi32, 2>
          }
          scf.for %n = %c0 to %c16 step %c1 {
            %piece_object = amdaie.logicalobjectfifo.acquire(%feed, Consume) {size = 1 : i32} -> !object
            %piece = amdaie.logicalobjectfifo.access(%piece_object, Read) : !object -> memref<256xi32, 2>
            scf.for %i = %c0 to %c256 step %c1 {
              %old = memref.load %sum[%i] : memref<256xi32, 2>
              %term = memref.load %piece[%i] : memref<256xi32, 2>
              %new = arith.addi %old, %term : i32
              memref.store %new, %sum[%i] : memref<256xi32, 2>
            }
            amdaie.logicalobjectfifo.release(%feed, Consume) {size = 1 : i32}
          }
          amdaie.logicalobjectfifo.release(%store, Produce) {size = 1 : i32}
        }
        amdaie.end
      }

      amdaie.controlcode {
        %input = hal.interface.binding.subspan layout(#layout) binding(0) alignment(64) offset(%c0) flags(ReadOnly) : memref<4096xi32>
        %output = hal.interface.binding.subspan layout(#layout) binding(1) alignment(64) offset(%c0) : memref<1024xi32>
        %source = amdaie.logicalobjectfifo.from_memref %input, {%shim} : memref<4096xi32> -> !host_in
        %sink = amdaie.logicalobjectfifo.from_memref %output, {%shim} : memref<1024xi32> -> !host_out
        %0 = amdaie.npu.circular_dma_cpy_nd %load([0] [1024] [1], [] [] [])
        %1 = amdaie.npu.circular_dma_cpy_nd %feed([0, 0, 0] [4, 4, 256] [0, 0, 1], [0, 0, 0] [4, 4, 256] [256, 0, 1])
        %2 = amdaie.npu.circular_dma_cpy_nd %store([] [] [], [0] [256] [1])
        %bd0 = amdaie.bd_id(%shim, %c0)
        %bd1 = amdaie.bd_id(%shim, %c1)
        %sent = amdaie.npu.dma_cpy_nd async_source %load([] [] [], %source[0] [4096] [1] bd_id = %bd0) : source_type = !host_in
        %received = amdaie.npu.dma_cpy_nd async_target %store(%sink[0] [1024] [1] bd_id = %bd1, [] [] []) : target_type = !host_out
        amdaie.npu.dma_wait(%sent : !amdaie.async_source_token)
        amdaie.npu.dma_wait(%received : !amdaie.async_target_token)
        amdaie.end
      }
    }
    return
  }
}

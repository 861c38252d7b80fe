// As aiecc leaves a design: routed, with the shim's token route. Packets 2 and 3 pass one rule, and
// the sequence drives the chain that sends them.
module {
  aie.device(npu1_1col) {
    %shim = aie.tile(0, 0)
    %mem = aie.tile(0, 1)
    %stage = aie.buffer(%mem) {address = 0 : i32, mem_bank = 0 : i32, sym_name = "stage"} : memref<64xi32>
    %empty = aie.lock(%mem, 0) {init = 1 : i32}
    %full = aie.lock(%mem, 1) {init = 0 : i32}
    %mux = aie.shim_mux(%shim) {
      aie.connect<DMA : 0, North : 3>
      aie.connect<North : 2, DMA : 0>
    }
    %lower = aie.switchbox(%shim) {
      aie.connect<South : 3, North : 1>
      %data = aie.amsel<0> (0)
      %tokens = aie.amsel<5> (3)
      %0 = aie.masterset(South : 2, %data)
      %1 = aie.masterset(South : 0, %tokens) {keep_pkt_header = true}
      aie.packet_rules(North : 2) {
        aie.rule(30, 2, %data)
      }
      aie.packet_rules(TileControl : 0) {
        aie.rule(31, 15, %tokens)
      }
    }
    %upper = aie.switchbox(%mem) {
      aie.connect<South : 1, DMA : 0>
      %data = aie.amsel<0> (0)
      %0 = aie.masterset(South : 2, %data)
      aie.packet_rules(DMA : 0) {
        aie.rule(30, 2, %data)
      }
    }
    aie.wire(%mux : North, %lower : South)
    aie.wire(%lower : North, %upper : South)
    aie.memtile_dma(%mem) {
      %0 = aie.dma_start(S2MM, 0, ^write, ^next)
    ^write:
      aie.use_lock(%empty, AcquireGreaterEqual, 1)
      aie.dma_bd(%stage : memref<64xi32>, 0, 64)
      aie.use_lock(%full, Release, 1)
      aie.next_bd ^write
    ^next:
      %1 = aie.dma_start(MM2S, 0, ^high, ^end) {sluice.finite}
    ^high:
      aie.use_lock(%full, AcquireGreaterEqual, 1)
      aie.dma_bd(%stage : memref<64xi32>, 32, 32) {packet = #aie.packet_info<pkt_type = 0, pkt_id = 2>}
      aie.next_bd ^low
    ^low:
      aie.dma_bd(%stage : memref<64xi32>, 0, 32) {packet = #aie.packet_info<pkt_type = 0, pkt_id = 3>}
      aie.use_lock(%empty, Release, 1)
      aie.next_bd ^high
    ^end:
      aie.end
    }
    aie.shim_dma_allocation @in(%shim, MM2S, 0)
    aie.shim_dma_allocation @out(%shim, S2MM, 0)
    aie.runtime_sequence(%in: memref<128xi32>, %out: memref<128xi32>) {
      aiex.npu.dma_memcpy_nd(%in[0, 0, 0, 0][1, 1, 1, 128][0, 0, 0, 1]) {id = 0 : i64, metadata = @in} : memref<128xi32>
      aiex.npu.dma_memcpy_nd(%out[0, 0, 0, 0][1, 1, 1, 128][0, 0, 0, 1]) {id = 1 : i64, metadata = @out} : memref<128xi32>
      aiex.npu.dma_wait {symbol = @out}
    }
  }
}

// RUN: sluice-opt --amdaie-build-chains %s | FileCheck %s --check-prefix=CHAINS
// RUN: sluice-opt --amdaie-build-chains %s -o %t
// RUN: sluice-opt --amdaie-build-chains %t | diff %t -
// RUN: sluice-opt --amdaie-to-aie --syntax 2026-03 %t | FileCheck %s --check-prefix=AIE
// RUN: not sluice-opt --amdaie-to-aie %s 2>&1 | FileCheck %s --check-prefix=EARLY

// Each half of the buffer is sent twice, which takes four BDs.

// CHAINS:      amdaie.memtile_dma(
// CHAINS-NEXT:   amdaie.dma_start(
// CHAINS-NEXT:     amdaie.next_bd ^bb1
// CHAINS:          amdaie.use_lock(%{{.*}}, AcquireGreaterOrEqual(1))
// CHAINS-NEXT:     amdaie.dma_bd({{.*}}) {len = 32 : i32}
// CHAINS:          amdaie.dma_bd({{.*}}) {len = 32 : i32}
// CHAINS:          amdaie.dma_bd({{.*}}) {len = 32 : i32, offset = 32 : i32}
// CHAINS:          amdaie.dma_bd({{.*}}) {len = 32 : i32, offset = 32 : i32}
// CHAINS-NEXT:     amdaie.use_lock(%{{.*}}, Release(1))
// CHAINS-NEXT:     amdaie.next_bd ^bb1
// CHAINS-NEXT:   } {sluice.finite}
// CHAINS:      amdaie.npu.circular_dma_cpy_nd {{.*}} {num_iters = array<i64: 0, 4>, sluice.finite}

// AIE:         aie.device(npu2) @halves
// AIE:           aie.flow(%{{.*}}, DMA : 1, %{{.*}}, DMA : 0)
// AIE:           aie.memtile_dma(
// AIE-NEXT:        aie.dma_start(MM2S, 1, ^bb1, ^{{.*}}) {sluice.finite}
// AIE:             aie.use_lock(%{{.*}}, AcquireGreaterEqual, 1)
// AIE-COUNT-2:     aie.dma_bd(%{{.*}} : memref<64xi32, 1>, 0, 32)
// AIE-COUNT-2:     aie.dma_bd(%{{.*}} : memref<64xi32, 1>, 32, 32)
// AIE-NEXT:        aie.use_lock(%{{.*}}, Release, 1)
// AIE-NEXT:        aie.next_bd ^bb1
// AIE:           aie.runtime_sequence @halves
// AIE-NOT:     amdaie

!host = !amdaie.logicalobjectfifo<memref<128xi32>>
!staged = !amdaie.logicalobjectfifo<memref<64xi32, 1>>
module attributes {hal.executable.target = #hal.executable.target<"amd-aie", "amdaie-pdi-fb", {target_device = "npu4"}>} {
  func.func @halves() {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    amdaie.workgroup {
      %shim = amdaie.tile(%c0, %c0)
      %memtile = amdaie.tile(%c0, %c1)
      %data = amdaie.buffer(%memtile) : memref<64xi32, 1>
      %free = amdaie.lock(%memtile(0), 1)
      %full = amdaie.lock(%memtile(1), 0)
      %host = amdaie.logicalobjectfifo.placeholder{%shim} : !host
      %staged = amdaie.logicalobjectfifo.from_buffers({%data}, {%free}, {%full}) : memref<64xi32, 1> -> !staged
      %from_host = amdaie.channel(%shim, 0, port_type = DMA, direction = MM2S)
      %to_host = amdaie.channel(%shim, 0, port_type = DMA, direction = S2MM)
      %fill = amdaie.channel(%memtile, 0, port_type = DMA, direction = S2MM)
      %drain = amdaie.channel(%memtile, 1, port_type = DMA, direction = MM2S)
      %down = amdaie.flow({%drain} -> {%to_host}) {is_packet_flow = false}
      %up = amdaie.flow({%from_host} -> {%fill}) {is_packet_flow = false}
      %out = amdaie.connection(%host {%to_host}, %staged {%drain}, flow = %down) : (!host, !staged)
      %in = amdaie.connection(%staged {%fill}, %host {%from_host}, flow = %up) : (!staged, !host)
      amdaie.controlcode {
        // EARLY: [[@LINE+1]]:14: error: this copy has no chains yet
        %0 = amdaie.npu.circular_dma_cpy_nd %out([] [] [], [0, 0, 0] [2, 2, 32] [32, 0, 1]) {sluice.finite}
        %1 = amdaie.npu.circular_dma_cpy_nd %in([0] [64] [1], [] [] [])
        amdaie.end
      }
    }
    return
  }
}

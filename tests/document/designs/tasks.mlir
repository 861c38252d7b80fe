// Fifos, tasks in a loop, and a constant that several fields share.
module {
  aie.device(npu2) {
    %shim = aie.tile(0, 0)
    %mem = aie.tile(0, 1)
    aie.objectfifo @in(%shim, {%mem}, 2 : i32) : !aie.objectfifo<memref<32xi32>>
    aie.objectfifo @out(%mem, {%shim}, 2 : i32) : !aie.objectfifo<memref<32xi32>>
    aie.objectfifo.link [@in] -> [@out] ([] [])
    aie.runtime_sequence(%a: memref<64xi32>, %b: memref<64xi32>) {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c3 = arith.constant 3 : index
      %all = arith.constant 64 : i32
      scf.for %i = %c0 to %c3 step %c1 {
        %push = aiex.dma_configure_task_for @in {
          aie.dma_bd(%a : memref<64xi32> offset = 0 len = %all)
          aie.end
        }
        aiex.dma_start_task(%push)
        %pull = aiex.dma_configure_task_for @out {
          aie.dma_bd(%b : memref<64xi32> offset = 0 len = %all)
          aie.end
        } {issue_token = true}
        aiex.dma_start_task(%pull)
        aiex.dma_await_task(%pull)
        aiex.dma_free_task(%push)
      }
    }
  }
}

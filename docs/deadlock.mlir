// The schedule of the guide's second job. It compiles, and would hang an NPU.
module {
  aie.device(npu1_1col) {
    func.func private @scale(memref<256xi32>, memref<256xi32>)
    %shim = aie.tile(0, 0)
    %mem = aie.tile(0, 1)
    %tile = aie.tile(0, 2)
    aie.objectfifo @load(%shim, {%mem}, 2 : i32) : !aie.objectfifo<memref<256xi32>>
    aie.objectfifo @feed(%mem, {%tile}, 2 : i32) : !aie.objectfifo<memref<256xi32>>
    aie.objectfifo.link [@load] -> [@feed]([] [])
    aie.objectfifo @result(%tile, {%shim}, 2 : i32) : !aie.objectfifo<memref<256xi32>>
    %core = aie.core(%tile) {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %many = arith.constant 4294967295 : index
      scf.for %i = %c0 to %many step %c1 {
        %a = aie.objectfifo.acquire @feed(Consume, 1) : !aie.objectfifosubview<memref<256xi32>>
        %x = aie.objectfifo.subview.access %a[0] : !aie.objectfifosubview<memref<256xi32>> -> memref<256xi32>
        %b = aie.objectfifo.acquire @result(Produce, 1) : !aie.objectfifosubview<memref<256xi32>>
        %y = aie.objectfifo.subview.access %b[0] : !aie.objectfifosubview<memref<256xi32>> -> memref<256xi32>
        func.call @scale(%x, %y) : (memref<256xi32>, memref<256xi32>) -> ()
        aie.objectfifo.release @feed(Consume, 1)
        aie.objectfifo.release @result(Produce, 1)
      }
      aie.end
    }
    aie.runtime_sequence(%in: memref<2048xi32>, %out: memref<2048xi32>) {
      aiex.npu.dma_memcpy_nd(%out[0, 0, 0, 0][1, 1, 1, 2048][0, 0, 0, 1]) {id = 0 : i64, metadata = @result} : memref<2048xi32>
      aiex.npu.dma_memcpy_nd(%in[0, 0, 0, 0][1, 1, 1, 1024][0, 0, 0, 1]) {id = 1 : i64, metadata = @load} : memref<2048xi32>
      aiex.npu.dma_wait {symbol = @result}
      aiex.npu.dma_memcpy_nd(%in[0, 0, 0, 1024][1, 1, 1, 1024][0, 0, 0, 1]) {id = 2 : i64, metadata = @load} : memref<2048xi32>
    }
  }
}

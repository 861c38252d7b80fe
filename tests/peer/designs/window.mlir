// A core that slides a window over a fifo, so that how many objects it takes is known only as it runs.
module {
  aie.device(npu2_1col) {
    %shim = aie.tile(0, 0)
    %tile = aie.tile(0, 2)
    aie.objectfifo @in(%shim, {%tile}, 3 : i32) : !aie.objectfifo<memref<1xi32>>
    aie.objectfifo @out(%tile, {%shim}, 2 : i32) : !aie.objectfifo<memref<1xi32>>
    %core = aie.core(%tile) {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c7 = arith.constant 7 : index
      %for_ever = arith.constant 9223372036854775807 : index
      scf.for %dispatch = %c0 to %for_ever step %c1 {
        scf.for %i = %c0 to %c7 step %c1 {
          %pair = aie.objectfifo.acquire @in(Consume, 2) : !aie.objectfifosubview<memref<1xi32>>
          %old = aie.objectfifo.subview.access %pair[0] : !aie.objectfifosubview<memref<1xi32>> -> memref<1xi32>
          %new = aie.objectfifo.subview.access %pair[1] : !aie.objectfifosubview<memref<1xi32>> -> memref<1xi32>
          %slot = aie.objectfifo.acquire @out(Produce, 1) : !aie.objectfifosubview<memref<1xi32>>
          %result = aie.objectfifo.subview.access %slot[0] : !aie.objectfifosubview<memref<1xi32>> -> memref<1xi32>
          %a = memref.load %old[%c0] : memref<1xi32>
          %b = memref.load %new[%c0] : memref<1xi32>
          %difference = arith.subi %b, %a : i32
          memref.store %difference, %result[%c0] : memref<1xi32>
          aie.objectfifo.release @in(Consume, 1)
          aie.objectfifo.release @out(Produce, 1)
        }
        aie.objectfifo.release @in(Consume, 1)
      }
      aie.end
    }
    aie.runtime_sequence(%in: memref<8xi32>, %out: memref<7xi32>) {
      aiex.npu.dma_memcpy_nd(%in[0, 0, 0, 0][1, 1, 1, 8][0, 0, 0, 1]) {id = 0 : i64, metadata = @in} : memref<8xi32>
      aiex.npu.dma_memcpy_nd(%out[0, 0, 0, 0][1, 1, 1, 7][0, 0, 0, 1]) {id = 1 : i64, metadata = @out} : memref<7xi32>
      aiex.npu.dma_wait {symbol = @out}
    }
  }
}

// C (32 x 512) = A (32 x 64) times B (64 x 512), on one core. Both operands stay in the memtile,
// which sends A again for each of B's 16 blocks of columns: 16 repeats of 2 buffers are 32 BDs.
module {
  aie.device(npu1_1col) {
    %shim = aie.tile(0, 0)
    %mem = aie.tile(0, 1)
    %core = aie.tile(0, 2)

    aie.objectfifo @inA(%shim, {%mem}, 2 : i32) : !aie.objectfifo<memref<32x64xi32>>
    aie.objectfifo @A(%mem, {%core}, 2 : i32) {repeat_count = 16 : i32} : !aie.objectfifo<memref<32x64xi32>>
    aie.objectfifo.link [@inA] -> [@A] ([] [])

    aie.objectfifo @inB(%shim, {%mem}, 1 : i32) : !aie.objectfifo<memref<64x512xi32>>
    aie.objectfifo @B(%mem dimensionsToStream [<size = 16, stride = 32>, <size = 64, stride = 512>, <size = 32, stride = 1>], {%core}, 2 : i32) : !aie.objectfifo<memref<64x32xi32>>
    aie.objectfifo.link [@inB] -> [@B] ([] [])

    aie.objectfifo @C(%core, {%shim}, 2 : i32) : !aie.objectfifo<memref<32x32xi32>>

    aie.core(%core) {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c32 = arith.constant 32 : index
      %c64 = arith.constant 64 : index
      %forever = arith.constant 9223372036854775807 : index
      %zero = arith.constant 0 : i32
      scf.for %block = %c0 to %forever step %c1 {
        %viewA = aie.objectfifo.acquire @A(Consume, 1) : !aie.objectfifosubview<memref<32x64xi32>>
        %a = aie.objectfifo.subview.access %viewA[0] : !aie.objectfifosubview<memref<32x64xi32>> -> memref<32x64xi32>
        %viewB = aie.objectfifo.acquire @B(Consume, 1) : !aie.objectfifosubview<memref<64x32xi32>>
        %b = aie.objectfifo.subview.access %viewB[0] : !aie.objectfifosubview<memref<64x32xi32>> -> memref<64x32xi32>
        %viewC = aie.objectfifo.acquire @C(Produce, 1) : !aie.objectfifosubview<memref<32x32xi32>>
        %c = aie.objectfifo.subview.access %viewC[0] : !aie.objectfifosubview<memref<32x32xi32>> -> memref<32x32xi32>
        scf.for %row = %c0 to %c32 step %c1 {
          scf.for %column = %c0 to %c32 step %c1 {
            %sum = scf.for %k = %c0 to %c64 step %c1 iter_args(%partial = %zero) -> (i32) {
              %x = memref.load %a[%row, %k] : memref<32x64xi32>
              %y = memref.load %b[%k, %column] : memref<64x32xi32>
              %product = arith.muli %x, %y : i32
              %next = arith.addi %partial, %product : i32
              scf.yield %next : i32
            }
            memref.store %sum, %c[%row, %column] : memref<32x32xi32>
          }
        }
        aie.objectfifo.release @A(Consume, 1)
        aie.objectfifo.release @B(Consume, 1)
        aie.objectfifo.release @C(Produce, 1)
      }
      aie.end
    }

    aie.runtime_sequence(%a: memref<32x64xi32>, %b: memref<64x512xi32>, %c: memref<32x512xi32>) {
      aiex.npu.dma_memcpy_nd(%a[0, 0, 0, 0][1, 1, 1, 2048][0, 0, 0, 1]) {id = 0 : i64, metadata = @inA} : memref<32x64xi32>
      aiex.npu.dma_memcpy_nd(%b[0, 0, 0, 0][1, 1, 1, 32768][0, 0, 0, 1]) {id = 1 : i64, metadata = @inB} : memref<64x512xi32>
      aiex.npu.dma_memcpy_nd(%c[0, 0, 0, 0][1, 16, 32, 32][0, 32, 512, 1]) {id = 2 : i64, metadata = @C} : memref<32x512xi32>
      aiex.npu.dma_wait {symbol = @C}
    }
  }
}

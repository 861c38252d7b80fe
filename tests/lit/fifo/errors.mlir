// RUN: not sluice-opt %s --lower-fifos --split-input-file 2>&1 | FileCheck %s

aie.device(npu1_1col) {
  %mem = aie.tile(0, 1)
  %core = aie.tile(0, 2)
  aie.objectfifo @a(%mem, {%core}, 2 : i32) : !aie.objectfifo<memref<8xi32>>
  aie.objectfifo @b(%mem, {%core}, 2 : i32) : !aie.objectfifo<memref<8xi32>>
  // CHECK: :[[@LINE+2]]:3: error: core tile (0,2) has no S2MM channel left for @c: it has 2
  // CHECK: :[[@LINE-3]]:3: note: @a has channel 0
  aie.objectfifo @c(%mem, {%core}, 2 : i32) : !aie.objectfifo<memref<8xi32>>
}

// -----

aie.device(npu1_1col) {
  %mem = aie.tile(0, 1)
  %core = aie.tile(0, 2)
  // CHECK: :[[@LINE+1]]:3: error: with @a, the fifos' depths and repeat counts come to more than
  aie.objectfifo @a(%mem, {%core}, 2 : i32) {repeat_count = 2000000000 : i32} : !aie.objectfifo<memref<8xi32>>
}

// -----

aie.device(npu1_1col) {
  %mem = aie.tile(0, 1)
  %core = aie.tile(0, 2)
  aie.objectfifo @a(%mem, {%core}, 2 : i32) : !aie.objectfifo<memref<8xi32>>
  aie.core(%core) {
    %c1 = arith.constant 1 : index
    scf.for %i = %c1 to %c1 step %c1 {
      %object = aie.objectfifo.acquire @a(Consume, 1) : memref<8xi32>
      // CHECK: :[[@LINE+1]]:7: error: this loop releases more objects of @a than it acquires
      aie.objectfifo.release @a(Consume, 2)
    }
    aie.end
  }
}

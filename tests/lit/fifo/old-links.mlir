// Links had no offsets until mid-2024, and IREE's fork still says `toStream`.
// RUN: sluice-opt %s --syntax 2026-03 | FileCheck %s

aie.device(npu1_4col) {
  %shim = aie.tile(0, 0)
  %mem = aie.tile(0, 1)
  %first = aie.tile(0, 2)
  %second = aie.tile(0, 3)
  aie.objectfifo @all(%shim, {%mem}, 2 : i32) : !aie.objectfifo<memref<48xi32>>
  // CHECK: dimensionsToStream [<size = 16, stride = 1>], {%tile_0_2 dimensionsFromStream [<size = 16, stride = 1>]}
  aie.objectfifo @low(%mem toStream [<size = 16, stride = 1>], {%first fromStream [<size = 16, stride = 1>]}, 2 : i32) : !aie.objectfifo<memref<16xi32>>
  aie.objectfifo @high(%mem, {%second}, 2 : i32) : !aie.objectfifo<memref<32xi32>>
  // CHECK: [@all] -> [@low, @high] ([] [0, 16])
  aie.objectfifo.link [@all] -> [@low, @high] ()
}

// Compiled cores depend on lock IDs, and the generations give the same fifos different ones.
// RUN: sluice-opt %s --lower-fifos --assign-lock-ids | FileCheck %s -DFIRST=2 -DSECOND=0
// RUN: sed 's/aie.runtime_sequence/aiex.runtime_sequence/' %s \
// RUN:   | sluice-opt --lower-fifos --assign-lock-ids | FileCheck %s -DFIRST=0 -DSECOND=2

// Neighbours share memory: that of the consumer where only the producer reaches across.
// CHECK-DAG: %first_prod_lock_0 = aie.lock(%tile_0_2, [[FIRST]]) {init = 3
// CHECK-DAG: %second_prod_lock_0 = aie.lock(%tile_0_2, [[SECOND]]) {init = 1
// CHECK-NOT: aie.flow
aie.device(npu1) {
  %west = aie.tile(0, 2)
  %east = aie.tile(1, 2)
  aie.objectfifo @first(%west, {%east}, 3 : i32) : !aie.objectfifo<memref<8xi32>>
  aie.objectfifo @second(%east, {%west}, 1 : i32) : !aie.objectfifo<memref<8xi32>>
  aie.runtime_sequence() {
  }
}

// Ops and attributes that Sluice does not know keep their text, and their values stay connected.
// RUN: sluice-opt %s | tee %t | FileCheck %s
// RUN: sluice-opt %t | FileCheck %s

#same = affine_map<(d0) -> (d0)>
#unroll = #llvm.loop_unroll<disable = true>
#loop = #llvm.loop_annotation<unroll = #unroll>
aie.device(npu1) {
  %t = aie.tile(0, 2)
  %data = aie.buffer(%t) {vendor.hint = #aie.future<1, 2>} : memref<32xi16>
  // CHECK: {vendor.hint = #aie.future<1, 2>}
  aie.core(%t) {
    %c0 = arith.constant 0 : index
    %x = vector.load %data[%c0] : memref<32xi16>, vector<32xi16>
    // CHECK: %[[X:.*]] = vector.load
    // CHECK: %[[WIDE:.*]] = aievec.mul_elem %[[X]], %[[X]] : vector<32xi16>, vector<32xi16>, vector<32xi32>
    %wide = aievec.mul_elem %x, %x : vector<32xi16>, vector<32xi16>, vector<32xi32>
    // Only its use tells this result's type.
    // CHECK: %[[NARROW:.*]] = aievec.narrow %[[WIDE]] : vector<32xi32>
    %narrow = aievec.narrow %wide : vector<32xi32>
    // CHECK: vector.store %[[NARROW]], %data
    vector.store %narrow, %data[%c0] : memref<32xi16>, vector<32xi16>
    // CHECK: vendor.map {order = [affine_map<(d0) -> (d0)>]}
    // CHECK-NEXT: outs(%data : memref<32xi16>) {
    // CHECK-NEXT: ^bb0(%[[OLD:.*]]: i16):
    // CHECK-NEXT: vendor.yield %[[OLD]] : i16
    vendor.map {order = [#same]}
        outs(%data : memref<32xi16>) {
    ^bb0(%x0: i16):
      vendor.yield %x0 : i16
    }
    // CHECK: #llvm.loop_annotation<unroll = #llvm.loop_unroll<disable = true>>
    scf.for %i = %c0 to %c0 step %c0 {
    } {loop_annotation = #loop}
    aie.end
  }
}

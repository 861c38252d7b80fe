// RUN: sluice-opt %S/../../../resources/examples/replay.mlir --sluice-fit | FileCheck %s --check-prefix=FOLD
// RUN: sluice-opt %S/../../../resources/examples/replay.mlir --sluice-fold | FileCheck %s --check-prefix=FOLD
// RUN: sluice-opt %S/../../../resources/examples/gather.mlir --sluice-make-finite | FileCheck %s --check-prefix=FINITE
// RUN: sluice-opt %S/../../../resources/examples/gather.mlir --sluice-insert-resets | FileCheck %s --check-prefix=RESET
// RUN: not sluice-opt %S/../../../resources/examples/gather.mlir --sluice-fold 2>&1 | FileCheck %s --check-prefix=REFUSED
// RUN: sluice-opt %s --sluice-fit | FileCheck %s --check-prefix=FITS

// FOLD: aie.dma_start(MM2S, 0, {{.*}}) {sluice.fold}
// FINITE: aie.dma_start(MM2S, 0, {{.*}}) {sluice.finite}
// FINITE: sluice.strategy = "finite"
// RESET-COUNT-2: sluice.bd_id_reset(%{{.*}}, MM2S, 0)
// RESET-NOT: sluice.bd_id_reset
// REFUSED: gather.mlir:28:16: error: memtile (0,1) even bank would still need 30 of 24 BD IDs
// FITS-NOT: sluice.

aie.device(npu1_1col) {
  %shim = aie.tile(0, 0)
  aie.runtime_sequence() {
  }
}

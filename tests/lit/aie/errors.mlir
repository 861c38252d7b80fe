// RUN: not sluice-opt %s --split-input-file 2>&1 | FileCheck %s

aie.device(npu1_1col) {
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: npu1_1col has no tile (1,2)
  %t = aie.tile(1, 2)
}

// -----

// CHECK: :[[@LINE+1]]:12: error: xcve2802 is a Versal device
aie.device(xcve2802) {
}

// -----

aie.device(npu1) {
  %m = aie.tile(0, 1)
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: there is no op called 'aie.flw'; did you mean 'aie.flow'?
  aie.flw(%m, DMA : 0, %m, DMA : 0)
}

// -----

aie.device(npu1) {
  %m = aie.tile(0, 1)
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: 'aie.flow' expected Core, DMA,
  aie.flow(%m, PLIO : 0, %m, DMA : 0)
}

// -----

aie.device(npu1) {
  %s = aie.tile(0, 0)
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: a shim has no memory
  %b = aie.buffer(%s) : memref<4xi32>
}

// -----

aie.device(npu1) {
  %m = aie.tile(0, 1)
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: aie.mem needs a core tile, not a memtile
  aie.mem(%m) { aie.end }
}

// -----

aie.device(npu1) {
  %c = aie.tile(0, 2)
  %east = aie.tile(1, 2)
  %l = aie.lock(%east)
  aie.core(%c) {
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: the core on core tile (0,2) cannot reach the memory and locks of core tile (1,2)
    aie.use_lock(%l, Release, 1)
    aie.end
  }
}

// -----

aie.device(npu1) {
  %m = aie.tile(0, 1)
  %b = aie.buffer(%m) : memref<64xi32>
  %l = aie.lock(%m)
  aie.memtile_dma(%m) {
    aie.dma_start(MM2S, 4, ^bd, ^end)
  ^bd:
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: this pattern reaches 67 elements past its start, and the buffer has only 64
    aie.dma_bd(%b : memref<64xi32> len = 8 sizes = [2, 4] strides = [64, 1])
    aie.next_bd ^bd
  ^end:
    aie.end
  }
}

// -----

aie.device(npu1) {
  %m = aie.tile(0, 1)
  %b = aie.buffer(%m) : memref<64xi16>
  %l = aie.lock(%m)
  aie.memtile_dma(%m) {
    aie.dma_start(MM2S, 4, ^bd, ^end)
  ^bd:
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: a length of 3 elements of 16 bits is not whole words
    aie.dma_bd(%b : memref<64xi16> len = 3)
    aie.next_bd ^bd
  ^end:
    aie.end
  }
}

// -----

aie.device(npu1) {
  %m = aie.tile(0, 1)
  %b = aie.buffer(%m) : memref<64xi32>
  %l = aie.lock(%m)
  aie.memtile_dma(%m) {
    aie.dma_start(MM2S, 4, ^bd, ^end)
  ^bd:
    aie.dma_bd(%b : memref<64xi32>)
    aie.use_lock(%l, Release)
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: a BD can release only one lock
    aie.use_lock(%l, Release)
    aie.next_bd ^bd
  ^end:
    aie.end
  }
}

// -----

aie.device(npu1) {
  %m = aie.tile(0, 1)
  %east = aie.tile(1, 1)
  %far = aie.buffer(%east) : memref<4xi32>
  %b = aie.buffer(%m) : memref<64xi32>
  %l = aie.lock(%m)
  aie.memtile_dma(%m) {
    aie.dma_start(MM2S, 4, ^bd, ^end)
  ^bd:
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: memtile (0,1) MM2S 4 cannot reach the memory and locks of memtile (1,1)
    aie.dma_bd(%far : memref<4xi32>)
    aie.next_bd ^bd
  ^end:
    aie.end
  }
}

// -----

aie.device(npu1) {
  %c = aie.tile(0, 2)
  aie.switchbox(%c) {
    aie.connect<DMA : 0, North : 1>
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: output North 1 is driven twice
    aie.connect<DMA : 1, North : 1>
  }
}

// -----

aie.device(npu1) {
  %s = aie.tile(0, 0)
  %m = aie.tile(0, 1)
  %c = aie.tile(0, 2)
  aie.objectfifo @a(%s, {%c}, 2 : i32) : !aie.objectfifo<memref<8xi32>>
  aie.objectfifo @b(%m, {%c}, 2 : i32) : !aie.objectfifo<memref<8xi32>>
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: @a does not end on the tile where @b begins
  aie.objectfifo.link [@a] -> [@b] ([] [])
}

// -----

aie.device(npu1) {
  %s = aie.tile(0, 0)
  %c = aie.tile(0, 2)
  aie.objectfifo @a(%s, {%c}, 2 : i32) : !aie.objectfifo<memref<8xi32>>
  aie.core(%c) {
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: this core's tile is not a producer of @a
    aie.objectfifo.release @a(Produce, 1)
    aie.end
  }
}

// -----

aie.device(npu1) {
  aie.runtime_sequence() {
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: there is no fifo or shim_dma_allocation called @out
    aiex.npu.dma_wait {symbol = @out}
  }
}

// -----

aie.device(npu1) {
  %m = aie.tile(0, 1)
  aie.memtile_dma(%m) {
    // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: a block of BDs ends in aie.dma_start, aie.next_bd or aie.end
    aie.finish
  }
}

// -----

aie.device(npu1) {
  %m = aie.tile(0, 1)
  aie.memtile_dma(%m) {
    // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: there is no op called 'aie.ned'; did you mean 'aie.end'?
    aie.ned
  }
}

// -----

aie.device(npu1) {
  %m = aie.tile(0, 1)
  aie.switchbox(%m) {
    // CHECK: :[[@LINE+1]]:{{[0-9]+}}: warning: aie.bypass is not modelled
    aie.bypass<South : 0>
  }
}

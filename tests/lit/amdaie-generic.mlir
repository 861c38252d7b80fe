// What --mlir-print-op-generic gives, and what IREE prints when a pass fails.
// RUN: sluice-opt %s | FileCheck %s
// RUN: sluice-opt %s --amdaie-build-chains --amdaie-to-aie --syntax 2026-03 | FileCheck %s --check-prefix=AIE

!host = !amdaie.logicalobjectfifo<memref<64xi32>>
!local = !amdaie.logicalobjectfifo<memref<16xi32, 2>>
"hal.executable"() <{sym_name = "dispatch", sym_visibility = "private"}> ({
"hal.executable.variant"() <{sym_name = "pdi", target = #hal.executable.target<"amd-aie", "amdaie-pdi-fb", {target_device = "npu4"}>}> ({
"builtin.module"() ({
"func.func"() <{function_type = () -> (), sym_name = "feed"}> ({
  %0 = "arith.constant"() <{value = 0 : index}> : () -> index
  %2 = "arith.constant"() <{value = 2 : index}> : () -> index
  // AIE: aie.device(npu2) @feed
  "amdaie.workgroup"() ({
    %shim = "amdaie.tile"(%0, %0) : (index, index) -> index
    %tile = "amdaie.tile"(%0, %2) : (index, index) -> index
    %buffer = "amdaie.buffer"(%tile) : (index) -> memref<16xi32, 2>
    // CHECK: amdaie.lock(%{{.*}}(4), 1)
    %free = "amdaie.lock"(%tile) <{init_value = 1 : i8, value = 4 : i8}> : (index) -> index
    %full = "amdaie.lock"(%tile) <{init_value = 0 : i8, value = 5 : i8}> : (index) -> index
    %to = "amdaie.logicalobjectfifo.from_buffers"(%buffer, %free, %full) <{operandSegmentSizes = array<i32: 1, 1, 1>}> : (memref<16xi32, 2>, index, index) -> !local
    %from = "amdaie.logicalobjectfifo.placeholder"(%shim) : (index) -> !host
    // CHECK: amdaie.channel(%{{.*}}, 1, port_type = DMA, direction = MM2S)
    %tx = "amdaie.channel"(%shim) <{direction = 1 : i32, port_type = 1 : i32, value = 1 : i8}> : (index) -> index
    %rx = "amdaie.channel"(%tile) <{direction = 0 : i32, port_type = 1 : i32, value = 0 : i8}> : (index) -> index
    %flow = "amdaie.flow"(%tx, %rx) <{is_packet_flow = false, operandSegmentSizes = array<i32: 1, 1>}> : (index, index) -> index
    %link = "amdaie.connection"(%to, %rx, %from, %tx, %flow) <{connection_type = #amdaie<connection_type Circuit>, operandSegmentSizes = array<i32: 1, 1, 1, 1, 1>}> : (!local, index, !host, index, index) -> index
    %core = "amdaie.core"(%tile, %link) <{link_with = "kernel.o", operandSegmentSizes = array<i32: 1, 1, 0>, stack_size = 2048 : i32}> ({
      %object = "amdaie.logicalobjectfifo.acquire"(%link) <{port = 1 : i32, size = 1 : i32}> : (index) -> !local
      // CHECK: amdaie.logicalobjectfifo.access(%{{.*}}, Read)
      %data = "amdaie.logicalobjectfifo.access"(%object) <{access_type = 1 : i32}> : (!local) -> memref<16xi32, 2>
      // AIE: aie.use_lock(%{{.*}}, Release, 1)
      // AIE: {link_with = "kernel.o", stack_size = 2048 : i32}
      "amdaie.use_lock"(%free) <{action = 2 : i32, value = 1 : i8}> : (index) -> ()
      "amdaie.end"() : () -> ()
    }) : (index, index) -> index
    "amdaie.controlcode"() ({
      // CHECK: circular_dma_cpy_nd %{{.*}}([0, 0] [%c2, 8] [8, 1], [] [] [])
      %ring = "amdaie.npu.circular_dma_cpy_nd"(%link, %2) <{operandSegmentSizes = array<i32: 1, 0, 1, 0, 0, 0, 0>, source_static_offsets = array<i64>, source_static_sizes = array<i64>, source_static_strides = array<i64>, target_static_offsets = array<i64: 0, 0>, target_static_sizes = array<i64: -9223372036854775808, 8>, target_static_strides = array<i64: 8, 1>}> : (index, index) -> index
      %binding = "hal.interface.binding.subspan"(%0) <{alignment = 64 : index, binding = 1 : index, descriptor_flags = 3 : i32, operandSegmentSizes = array<i32: 1, 0>}> : (index) -> memref<64xi32>
      %input = "amdaie.logicalobjectfifo.from_memref"(%binding, %shim) : (memref<64xi32>, index) -> !host
      %id = "amdaie.bd_id"(%shim, %2) : (index, index) -> index
      // AIE: aie.dma_bd(%arg1 : memref<64xi32>, 2, 16) {bd_id = 2
      "amdaie.npu.dma_cpy_nd"(%link, %input, %2, %id) <{operandSegmentSizes = array<i32: 1, 0, 0, 0, 0, 0, 1, 1, 0, 0, 1>, source_static_offsets = array<i64: -9223372036854775808>, source_static_sizes = array<i64: 16>, source_static_strides = array<i64: 1>, target_static_offsets = array<i64>, target_static_sizes = array<i64>, target_static_strides = array<i64>}> : (index, !host, index, index) -> ()
      // AIE: aie.dma_bd(%arg1 : memref<64xi32>, 32, 16) {bd_id = 2
      "amdaie.npu.half_dma_cpy_nd"(%link, %input, %id, %tx) <{operandSegmentSizes = array<i32: 1, 1, 0, 0, 0, 1, 1, 0, 0>, static_offsets = array<i64: 32>, static_sizes = array<i64: 16>, static_strides = array<i64: 1>}> : (index, !host, index, index) -> ()
      "amdaie.end"() : () -> ()
    }) : () -> ()
  }) : () -> ()
  "func.return"() : () -> ()
}) : () -> ()
}) : () -> ()
"hal.executable.variant_end"() : () -> ()
}) : () -> ()
"hal.executable_end"() : () -> ()
}) : () -> ()

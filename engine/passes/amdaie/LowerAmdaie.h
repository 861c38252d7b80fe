#pragma once

#include "engine/program/Problem.h"

#include <mlir/IR/BuiltinOps.h>

#include <string_view>

namespace sluice::passes {

/// Gives each circular copy its rings, in `amdaie.memtile_dma` and `amdaie.mem`, and notes its
/// numIters on it. A copy that control code makes on a memtile or a core tile becomes a finite
/// `amdaie.dma_start`. A second call changes nothing.
Result<void> buildAmdaieChains(mlir::ModuleOp module);

/// Replaces each workgroup, whose chains have been built, by an `aie.device` that is named after
/// its function, op for op. Its control code becomes the sequence. Where the file names no target,
/// `target` may, as "npu1" does; the device then has that name.
Result<void> convertAmdaieToAie(mlir::ModuleOp module, std::string_view target = {});

/// Both steps, and the checks that the reader makes on `aie`. Costs nothing without `amdaie` ops.
Result<void> lowerAmdaie(mlir::ModuleOp module, std::string_view target = {});

void registerAmdaiePasses();

} // namespace sluice::passes

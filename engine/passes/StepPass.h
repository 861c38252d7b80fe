#pragma once

#include "engine/ir/aie/ArrayOps.h"
#include "engine/program/Problem.h"

#include <functional>

namespace sluice::passes {

/// Changes a module or one of its devices, and may add problems that do not stop it.
/// @{
using ModuleStep = std::function<Result<void>(mlir::ModuleOp, Problems &)>;
using DeviceStep = std::function<Result<void>(aie::DeviceOp, Problems &)>;
/// @}

/// Makes a step a pass of sluice-opt, under `--name`. Its problems become diagnostics, and any
/// error fails the pass. Both strings must outlive the program.
/// @{
void registerModuleStep(llvm::StringRef name, llvm::StringRef description, ModuleStep step);
void registerDeviceStep(llvm::StringRef name, llvm::StringRef description, DeviceStep step);
/// @}

} // namespace sluice::passes

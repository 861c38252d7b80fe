#pragma once

#include "engine/fit/Directives.h"
#include "engine/passes/LowerOptions.h"
#include "engine/program/Program.h"

#include <mlir/IR/BuiltinOps.h>

namespace sluice::passes {

struct Lowered {
  /// Chains that `directives` manage are still plain rings here, with overflow IDs if need be.
  Program program;
  /// By configuration.
  fit::Plan directives;
  /// What was lowered. `sequence` is empty if the device has none.
  std::string device;
  std::string sequence;
  /// What could have been.
  std::vector<DeviceOutline> outline;
};

/// The devices and sequences on offer. Works on a module at any stage.
std::vector<DeviceOutline> outlineOf(mlir::ModuleOp module);

/// Brings every device of a verified module, in place, to explicit `aie` chains on placed tiles,
/// with lock IDs, BD IDs and buffer addresses. Ops keep their locations, and a second call changes
/// nothing. Returns the shortages and warnings, or fails with the first broken rule.
Result<Problems> allocate(mlir::ModuleOp module, const LowerOptions &options = {});

/// Allocates the devices that take part in place, so clone `module` first to keep it as written,
/// and builds their Program. Shortages go into Program::problems where a Program can still be made;
/// otherwise the result is the problem that prevented it, whose kind gives the verdict.
Result<Lowered> lower(mlir::ModuleOp module, const LowerOptions &options = {});

} // namespace sluice::passes

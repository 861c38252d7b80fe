#pragma once

#include "engine/passes/LowerOptions.h"
#include "engine/passes/lower/DeviceIndex.h"
#include "engine/program/Program.h"

namespace sluice::passes {

/// A device that is part of the Program.
struct LoadedDevice {
  const DeviceIndex *index;
  ConfigurationIndex configuration;
  /// The number by which a TXN loads it: its position in the module, from 1.
  std::uint32_t pdiId;
};

/// Makes the device of that name part of the Program, unless it is.
using DeviceLoader = llvm::function_ref<Result<LoadedDevice>(mlir::StringAttr name)>;

/// Runs a sequence of `device`, loops and all, and sets the Program's arguments and sequence. If it
/// breaks a rule or depends on an unknown value, the Program gets that problem and no sequence.
Result<void> lowerSequence(aie::RuntimeSequenceOp sequence, const DeviceIndex &device,
                           DeviceLoader load, const LowerOptions &options, Program &program);

} // namespace sluice::passes

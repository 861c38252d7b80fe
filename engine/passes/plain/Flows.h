#pragma once

#include "engine/ir/Syntax.h"
#include "engine/ir/aie/ArrayOps.h"
#include "engine/program/Program.h"

namespace sluice::passes {

/// Whether mlir-aie's router takes the device's flows and switch settings. It cannot route a design
/// a second time, as it lays each shim's token route itself, and a fixed circuit cannot fork.
bool routesAsWritten(aie::DeviceOp device, ir::Syntax syntax);

/// Replaces the device's flows and switch settings by flows that connect what `configuration` does.
/// Fails if the sequence changes switches, whose lanes would then be others.
Result<void> restateFlows(aie::DeviceOp device, const Configuration &configuration,
                          const Commands &sequence);

} // namespace sluice::passes

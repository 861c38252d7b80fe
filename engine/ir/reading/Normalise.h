#pragma once

#include "engine/ir/Reader.h"
#include "engine/ir/aie/ParseLog.h"

namespace sluice::ir {

/// Finds the generation of a module that is not yet verified, and brings it to the one form that
/// Source promises. Errors are diagnostics; what is not modelled goes into the source's problems.
mlir::LogicalResult normalise(Source &source, aie::ParseLog &log, std::optional<Compiler> compiler);

} // namespace sluice::ir

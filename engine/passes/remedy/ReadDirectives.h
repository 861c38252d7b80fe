#pragma once

#include "engine/fit/Directives.h"

namespace mlir {
class Operation;
}

namespace sluice::passes {

/// Reads the `sluice` attributes and resets of an `aie.device` whose tiles are placed and whose
/// objectfifos are lowered.
Result<fit::Directives> readDirectives(mlir::Operation *device);

} // namespace sluice::passes

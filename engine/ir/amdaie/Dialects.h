#pragma once

#include <mlir/IR/DialectRegistry.h>

namespace sluice::amdaie {

/// Adds `amdaie` and `hal`.
void registerDialects(mlir::DialectRegistry &registry);

} // namespace sluice::amdaie

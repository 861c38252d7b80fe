#pragma once

#include <mlir/IR/MLIRContext.h>

#include <memory>

namespace sluice::ir {

/// A single-threaded context in which every dialect that Sluice reads loads on demand.
std::unique_ptr<mlir::MLIRContext> createContext();

} // namespace sluice::ir

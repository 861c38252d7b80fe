#pragma once

#include "engine/program/Program.h"

#include <mlir/IR/Operation.h>
#include <mlir/IR/SymbolTable.h>

#include <memory>
#include <optional>

namespace sluice::passes {

/// What the code of a core needs to know about the device around it.
struct CoreSurroundings {
  /// For the result of an aie.buffer, its position in Configuration::buffers.
  llvm::function_ref<std::optional<int>(mlir::Value)> bufferIndex;
  /// For the result of an aie.lock, its number.
  llvm::function_ref<std::optional<LockId>(mlir::Value)> lockId;
  /// Where an op stands in the user's text.
  llvm::function_ref<SourceLocation(mlir::Operation *)> locate;
  /// Shared by all cores, so that each table is built once.
  mlir::SymbolTableCollection &symbols;
};

/// Compiles the body of an aie.core whose fifos are lowered, with the local functions that it
/// calls. Returns null for a core that is only an `elf_file`. An op that is not modelled is no
/// problem by itself: the simulator stops at it if the core's locking depends on it.
std::shared_ptr<const CoreCode>
compileCore(mlir::Operation *core, const CoreSurroundings &surroundings, Problems &problems);

} // namespace sluice::passes

#pragma once

#include "engine/document/Snapshot.h"
#include "engine/ir/Reader.h"

namespace sluice::document {

/// The functions that have no body, sorted by name.
std::vector<std::string> kernelsOf(mlir::ModuleOp module);

/// Fills in the transfers, markers and declarations as the text has them. `parsed` has a
/// map, and is not lowered yet.
void outlineSource(const ir::Source &parsed, Snapshot &snapshot);

/// Adds what only the program and its trace can tell: the channels that were assigned, how often
/// each transfer runs, and the BDs that no known op stands for.
void outlineProgram(Snapshot &snapshot);

} // namespace sluice::document

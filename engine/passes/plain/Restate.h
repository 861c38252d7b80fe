#pragma once

#include "engine/ir/aie/ArrayOps.h"
#include "engine/program/Program.h"

/// Writes parts of a Program back into the module that it came from.
namespace sluice::passes {

inline constexpr const char *noRawForm =
    "this command cannot be written as a raw one, which the rest of the sequence needs";

/// Declares the tile if the device has not.
mlir::Value tileAt(aie::DeviceOp device, TileId id);

/// The failure for a static chain that mlir-aie has no words for. `what` completes "a BD of X".
tl::unexpected<Problem> refuseChain(ChannelId channel, const std::string &what,
                                    mlir::Location location);

/// Makes the device's buffers, locks and static chains, from which `before` was built, say what
/// `after` does. Tiles on which nothing changed keep their ops, if mlir-aie takes them.
Result<void> restateConfiguration(aie::DeviceOp device, const Configuration &before,
                                  const Configuration &after);

/// Replaces the sequence's body by the program's commands, one op for each.
Result<void> restateSequence(aie::RuntimeSequenceOp sequence, const Program &program,
                             ir::Syntax syntax);

} // namespace sluice::passes

#pragma once

#include "engine/document/Snapshot.h"

#include <optional>
#include <string>

namespace sluice::test {

/// The design as a device gets it: its exported binaries, read back, with the code of its cores.
Result<Program> exportedProgram(const document::Snapshot &snapshot);

/// Runs the exported binaries of `fitted` on the word-by-word reference, under `timings` random
/// timings, and says how their outputs fail to be those of `original` on unlimited IDs. Each
/// dispatch gets other inputs.
std::optional<std::string> faultOf(const document::Snapshot &fitted,
                                   const document::Snapshot &original, int dispatches,
                                   std::uint32_t timings, std::uint32_t firstTiming = 0);

/// The proof without data, of the remedies that the file has.
Result<void> proofOf(const document::Snapshot &fitted);

/// The design as its binaries are after `export --optimize`.
document::SnapshotPtr optimized(const document::Snapshot &design);

} // namespace sluice::test

#pragma once

#include "engine/binary/Blob.h"
#include "engine/program/Program.h"

/// The files of a Program. Its IDs and field values must be within the hardware's limits.
namespace sluice::binary {

/// The sequence as a TXN. Fails if there is none.
Result<Blob> exportSequence(const Program &program);

/// The first configuration as a TXN. It has core programs only if it was read from a binary.
Blob exportConfiguration(const Program &program);

/// An xclbin of the first configuration. Fails if that needs core programs which it does not hold.
Result<Blob> exportXclbin(const Program &program);

/// A copy of `xclbin` with the locks, BDs, channels and routes of the Program's first
/// configuration. Core programs, memory contents and all other registers stay. Whether the cores
/// suit the new configuration is for the caller to establish.
Result<Blob> rewriteXclbin(BlobView xclbin, const Program &program);

} // namespace sluice::binary

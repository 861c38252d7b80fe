#pragma once

#include "engine/binary/Txn.h"
#include "engine/program/Program.h"

/// The files of a Program. Its IDs and field values must be within the hardware's limits.
namespace sluice::binary {

/// FullElf only for a Program that was read from such a TXN.
Loader loaderOf(const Program &program);

/// The sequence as a TXN for that loader. Fails if there is none.
Result<Blob> exportSequence(const Program &program);

/// The first configuration as a TXN. It has core programs only if it was read from a binary.
Blob exportConfiguration(const Program &program);

/// The first core whose compiled program is not part of the setup.
std::optional<Core> coreWithoutProgram(const Configuration &configuration);

/// Fails if the sequence loads a PDI, as a kernel of an xclbin has only the one that it starts
/// with.
Result<void> checkSingleConfiguration(const Program &program);

/// An xclbin of the first configuration. Fails if that has a core without a program, or is wider
/// than a partition can be.
Result<Blob> exportXclbin(const Program &program);

/// Fails if a command writes outside the first `columns` columns, which an xclbin reserves.
Result<void> checkWidth(const Commands &commands, int columns);

/// A copy of `xclbin` with the locks, BDs, channels and routes of the Program's first
/// configuration. Core programs, memory contents and all other registers stay. Whether the cores
/// suit the new configuration is for the caller to establish. `kernel` counts among
/// Xclbin::kernels().
Result<Blob> rewriteXclbin(BlobView xclbin, const Program &program, std::size_t kernel = 0);

} // namespace sluice::binary

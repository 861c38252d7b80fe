#pragma once

#include "engine/program/ProblemKinds.h"

namespace sluice::problem {

/// A TXN, CDO, PDI or xclbin is cut short, damaged, or of a version that Sluice does not read. The
/// message gives the byte offset. Build or copy the file again.
inline constexpr ProblemKind badBinary{"bad-binary", Verdict::Invalid};
/// Sluice does not compile cores. Give it the design's xclbin, or pass `export --mlir` to aiecc.
inline constexpr ProblemKind needsCorePrograms{"needs-core-programs", Verdict::Invalid};
/// A TXN patches buffer 5 or higher without the 0x80000000 that it needs with an xclbin, as one
/// made for a full ELF does. `export` keeps its patches as they are; `run`, which uses an xclbin,
/// adds it.
inline constexpr ProblemKind fullElfPatches{"full-elf-patches", Verdict::Completes};

} // namespace sluice::problem

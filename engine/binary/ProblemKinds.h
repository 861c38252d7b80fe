#pragma once

#include "engine/program/ProblemKinds.h"

namespace sluice::problem {

/// A TXN, CDO, PDI or xclbin is cut short, damaged, or of a version that Sluice does not read. The
/// message gives the byte offset. Build or copy the file again.
inline constexpr ProblemKind badBinary{"bad-binary", Verdict::Invalid};
/// Sluice does not compile cores. Give it the design's xclbin, or pass `export --mlir` to aiecc.
inline constexpr ProblemKind needsCorePrograms{"needs-core-programs", Verdict::Invalid};

} // namespace sluice::problem

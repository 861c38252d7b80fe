#pragma once

#include "engine/program/ProblemKinds.h"

namespace sluice::problem {

/// The file holds no `aie.device` or `amdaie.workgroup`, usually because it is from too early a
/// stage of compilation. The message says which file to pass instead.
inline constexpr ProblemKind noDesign{"no-design", Verdict::Invalid};
/// Either mlir-aie or iree-amd-aie could have written the file, and they count repeats differently.
/// Say which did.
inline constexpr ProblemKind ambiguousCompiler{"ambiguous-compiler", Verdict::Invalid};
/// The file holds the IR dumps of several passes, and only the last was read. Delete those after
/// the one that you mean.
inline constexpr ProblemKind severalDumps{"several-dumps", Verdict::Completes};

} // namespace sluice::problem

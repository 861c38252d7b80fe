#pragma once

#include "engine/program/ProblemKinds.h"

namespace sluice::problem {

/// The chosen generation of mlir-aie has no way to say something that the design needs. The message
/// names another generation or another remedy that does.
inline constexpr ProblemKind notExpressible{"not-expressible", Verdict::Invalid};

} // namespace sluice::problem

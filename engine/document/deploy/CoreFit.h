#pragma once

#include "engine/document/deploy/Deploy.h"

/// A core's program has addresses and lock IDs compiled in, and an xclbin names none of them.
namespace sluice::deploy {

/// Fails, with the reason, unless the cores of `compiled` can be trusted to suit `design`.
Result<void> checkCoresFit(const Design &design, const Configuration &compiled);

/// Whether loading `compiled` does all that loading the Program's own configuration would.
bool standsInFor(const Configuration &compiled, const Program &program);

} // namespace sluice::deploy

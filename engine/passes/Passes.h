#pragma once

namespace sluice::passes {

/// Makes every pass of this layer known to MLIR's command line, for sluice-opt.
void registerPasses();

} // namespace sluice::passes

#pragma once

#include "engine/device/ProblemKinds.h"

namespace sluice::problem {

/// The schedule can hang, and a hung Phoenix may need a reboot. Mend it, or run it with `--force`.
inline constexpr ProblemKind mayHang{"may-hang", Verdict::Hazard};
/// The cores in the xclbin were, or may have been, compiled for other addresses, locks or routes.
/// Open the allocated IR that it was built from, or compile the design again.
inline constexpr ProblemKind xclbinMismatch{"xclbin-mismatch", Verdict::Invalid};
/// aiecc did not produce an xclbin. Its log says why.
inline constexpr ProblemKind compilerFailed{"compiler-failed", Verdict::Invalid};
/// The device's output is not the simulator's. Please report this, with the design.
inline constexpr ProblemKind outputDiffers{"output-differs", Verdict::Hazard};

} // namespace sluice::problem

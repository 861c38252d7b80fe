#pragma once

#include "engine/program/ProblemKinds.h"

namespace sluice::problem {

/// The edit does not apply to this transfer, or cannot be said in the file's terms. Nothing was
/// changed; the source can still be edited as text.
inline constexpr ProblemKind cannotEdit{"cannot-edit", Verdict::Invalid};
/// The design has nothing to write in this format, or does not fit. The message says what to do.
inline constexpr ProblemKind cannotExport{"cannot-export", Verdict::Invalid};
/// A raw or `.npy` file does not suit the sequence's argument: check its size, type and order.
inline constexpr ProblemKind badHostBuffer{"bad-host-buffer", Verdict::Invalid};
/// A cost or locks were declared for a kernel that the file does not have. Check its name.
inline constexpr ProblemKind unknownKernel{"unknown-kernel", Verdict::Completes};
/// The self-test ran nothing, or a run did not give the simulator's output. Its report says which.
inline constexpr ProblemKind selftestFailed{"selftest-failed", Verdict::Invalid};
/// Outputs were asked for, but the simulated sequence does not finish. Mend the problems before it.
inline constexpr ProblemKind noOutput{"no-output", Verdict::Undecided};
/// Part of an output was never written, or depends on an external kernel or on an input that was
/// not given. Those bytes are saved as zeros.
inline constexpr ProblemKind unknownOutput{"unknown-output", Verdict::Completes};

} // namespace sluice::problem

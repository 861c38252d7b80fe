#pragma once

#include "engine/program/ProblemKinds.h"

namespace sluice::problem {

/// No remedy of the chosen strategy makes the design fit. The message says what stands in the way;
/// nothing was changed.
inline constexpr ProblemKind cannotFit{"cannot-fit", Verdict::DoesNotFit};
/// A wait that a reset or a finite chain needs would never pass. Move or remove the reset, or see
/// what its channel is waiting for.
inline constexpr ProblemKind waitNeverPasses{"wait-never-passes", Verdict::Deadlock};
/// Every dispatch restarts a finite chain or a mended task, but the original would go on from
/// elsewhere. Move whole laps and tasks in each dispatch, or allow a single dispatch only.
inline constexpr ProblemKind cannotRearm{"cannot-rearm", Verdict::Hazard};
/// Tasks and waits had to be planned without knowing when a core takes its locks. Open the IR that
/// has the core's code, or fold the chain instead.
inline constexpr ProblemKind waitsUnproven{"waits-unproven", Verdict::Undecided};
/// A `sluice` attribute or reset does not apply to this chain or tile, which is left as written.
inline constexpr ProblemKind remedyIgnored{"remedy-ignored", Verdict::Completes};
/// The design was fitted for one dispatch. Load it again before each run.
inline constexpr ProblemKind singleDispatch{"single-dispatch", Verdict::Completes};

} // namespace sluice::problem

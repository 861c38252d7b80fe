#pragma once

#include "engine/program/ProblemKinds.h"

namespace sluice::problem {

/// The logical tiles cannot all be placed: too few tiles, or their cascades and shared buffers ask
/// for neighbours that do not exist. Free some coordinates, or use a wider device.
inline constexpr ProblemKind tilesExhausted{"tiles-exhausted", Verdict::DoesNotFit};

/// The sequence depends on a scalar argument. Give its value with `--arg N=V`.
inline constexpr ProblemKind scalarNeeded{"scalar-needed", Verdict::Undecided};

/// The file has several devices or sequences, and Sluice took the first. Choose another with
/// `--device` or `--sequence`.
inline constexpr ProblemKind severalChoices{"several-choices", Verdict::Completes};

/// Sluice's export is right, but mlir-aie would compile this text into something else that can
/// hang. Follow the message, or compile what `export --mlir` writes.
inline constexpr ProblemKind compilerDiffers{"compiler-differs", Verdict::Completes};

/// A buffer could not be put into the `mem_bank` that it names, and lies elsewhere.
inline constexpr ProblemKind bankIgnored{"bank-ignored", Verdict::Completes};

} // namespace sluice::problem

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

/// The design uses the fifth column of an old `npu1`. It can be checked and exported as a TXN, but
/// no driver of today gives it so wide a partition.
inline constexpr ProblemKind fiveColumns{"five-columns", Verdict::Completes};

/// The sequence resets a channel, and nothing starts its chain again or restores its locks, so
/// whoever waits on them next hangs. Use `aiex.dma_channel_reset_for`, or set the locks and push.
inline constexpr ProblemKind resetNotRearmed{"reset-not-rearmed", Verdict::Hazard};

/// A trace unit is set up, but no route leads its packets anywhere. Add an `aie.trace.host_config`
/// to the sequence, or a packet flow from the unit.
inline constexpr ProblemKind traceUnrouted{"trace-unrouted", Verdict::Completes};

} // namespace sluice::problem

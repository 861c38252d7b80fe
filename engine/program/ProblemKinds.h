#pragma once

#include "engine/program/Problem.h"

/// The kinds that more than one layer reports.
namespace sluice::problem {

/// A file cannot be read or written. The old contents are untouched.
inline constexpr ProblemKind fileError{"file-error", Verdict::Invalid};
/// An option or argument does not suit the command or the file.
inline constexpr ProblemKind badUsage{"bad-usage", Verdict::Invalid};
/// The text is not well-formed IR.
inline constexpr ProblemKind syntax{"syntax", Verdict::Invalid};
/// The design breaks a rule of the dialect or of the hardware, which the message names.
inline constexpr ProblemKind brokenRule{"broken-rule", Verdict::Invalid};
/// The input is past one of the stated limits.
inline constexpr ProblemKind inputTooLarge{"input-too-large", Verdict::Invalid};
/// The design is for a device other than npu1 or npu2.
inline constexpr ProblemKind unsupportedDevice{"unsupported-device", Verdict::Invalid};

/// A tile or bank needs more BD IDs at once than it has. `fit` repairs this.
inline constexpr ProblemKind bdExhausted{"bd-exhausted", Verdict::DoesNotFit};
/// A tile needs more DMA channels than it has. Spread the transfers over more tiles, or join them.
inline constexpr ProblemKind channelsExhausted{"channels-exhausted", Verdict::DoesNotFit};
/// A tile needs more locks than it has.
inline constexpr ProblemKind locksExhausted{"locks-exhausted", Verdict::DoesNotFit};
/// A tile's buffers do not fit its memory. Lower a depth or a size, or move a buffer.
inline constexpr ProblemKind memoryExhausted{"memory-exhausted", Verdict::DoesNotFit};
/// The stream switches have no room for a flow.
inline constexpr ProblemKind routesExhausted{"routes-exhausted", Verdict::DoesNotFit};
/// A length, size, stride or repeat is more than its register field holds. `fit` can split most.
inline constexpr ProblemKind fieldOverLimit{"field-over-limit", Verdict::DoesNotFit};

/// The design uses something that the simulator does not follow, which the message names.
inline constexpr ProblemKind notModelled{"not-modelled", Verdict::Undecided};
/// The work was stopped before it had a result.
inline constexpr ProblemKind cancelled{"cancelled", Verdict::Undecided};

} // namespace sluice::problem

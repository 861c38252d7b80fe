#pragma once

#include "engine/program/Problem.h"

/// The kinds that more than one layer reports.
namespace sluice::problem {

inline constexpr ProblemKind fileError{"file-error", Verdict::Invalid};
inline constexpr ProblemKind badUsage{"bad-usage", Verdict::Invalid};
inline constexpr ProblemKind syntax{"syntax", Verdict::Invalid};
inline constexpr ProblemKind brokenRule{"broken-rule", Verdict::Invalid};
inline constexpr ProblemKind inputTooLarge{"input-too-large", Verdict::Invalid};
inline constexpr ProblemKind unsupportedDevice{"unsupported-device", Verdict::Invalid};

inline constexpr ProblemKind bdExhausted{"bd-exhausted", Verdict::DoesNotFit};
inline constexpr ProblemKind channelsExhausted{"channels-exhausted", Verdict::DoesNotFit};
inline constexpr ProblemKind locksExhausted{"locks-exhausted", Verdict::DoesNotFit};
inline constexpr ProblemKind memoryExhausted{"memory-exhausted", Verdict::DoesNotFit};
inline constexpr ProblemKind routesExhausted{"routes-exhausted", Verdict::DoesNotFit};
inline constexpr ProblemKind fieldOverLimit{"field-over-limit", Verdict::DoesNotFit};

inline constexpr ProblemKind notModelled{"not-modelled", Verdict::Undecided};
inline constexpr ProblemKind cancelled{"cancelled", Verdict::Undecided};

} // namespace sluice::problem

#pragma once

#include "engine/fit/Directives.h"
#include "engine/program/Program.h"
#include "engine/sim/Settings.h"

namespace sluice::fit {

/// Shows without data that the plan's result can do nothing that `program` could not on unlimited
/// IDs, whatever its cores compute: each channel moves the same words between the same locks, and
/// neither a task nor another command comes earlier than a wait or command that it came after.
///
/// It covers one dispatch. That the next starts as the first is for expand() to report. `program`
/// is not expanded. Fails with the first difference.
Result<void> proveSameTransfers(const Program &program, const Plan &plan,
                                const sim::Settings &settings = {});

/// The same for a given result, with all its waits, of the plan's folds and moves.
Result<void> proveSameTransfers(const Program &program, const Plan &plan, const Program &result);

} // namespace sluice::fit

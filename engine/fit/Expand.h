#pragma once

#include "engine/fit/Directives.h"
#include "engine/program/Program.h"
#include "engine/sim/Settings.h"

namespace sluice::fit {

struct Trips;

struct Expansion {
  /// Those of withUnlimitedIds() in observedDispatches dispatches, if the caller has them.
  const Trips *trips = nullptr;
  /// Keeps the waits that only the flow of data implies.
  bool keepsWaits = false;
};

/// Carries out the directives on a program in which every chain is still as its source wrote it,
/// with overflow IDs where a bank ran out. Costs nothing if none is active. What cannot be carried
/// out is left as it was and added to the program's problems.
///
/// Of `settings`, only the kernels, the event limit and the stop token count.
Program expand(Program program, const Plan &plan, const sim::Settings &settings = {},
               Expansion expansion = {});

/// What a result is compared with: the program as written, except that the tasks of the tiles which
/// the plan mends all have BDs of their own.
Program withUnlimitedIds(Program program, const Plan &plan);

} // namespace sluice::fit

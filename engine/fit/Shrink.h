#pragma once

#include "engine/program/Program.h"
#include "engine/sim/Settings.h"

namespace sluice::fit {

/// binary::optimizedSequence(), which sees only the commands, less the waits that the flow of data
/// implies: an input is over once the output that needs all of it is. Of `settings`, only the
/// kernels, the event limit and the stop token count.
Commands shrunkSequence(const Program &program, const sim::Settings &settings);

} // namespace sluice::fit

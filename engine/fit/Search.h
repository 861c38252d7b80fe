#pragma once

#include "engine/fit/Request.h"
#include "engine/sim/Settings.h"

namespace sluice::fit {

/// A plan whose result was encoded, decoded again, checked for up to three dispatches and compared
/// with the original.
struct Solution {
  /// All that the file said already, and more.
  Plan plan;
  /// What expand() makes of it.
  Program program;
  /// Why the data could not be compared, as with cores whose code is not visible. The transfers
  /// were then proven to be the same instead.
  std::optional<std::string> uncompared;
};

/// Finds the fastest plan that the request allows. `program` is not expanded, and `plan` is what
/// its file says. Of `settings`, only the kernels, the event limit and the stop token count.
Result<Solution> search(const Program &program, const Plan &plan, const Request &request,
                        const sim::Settings &settings = {});

/// Whether a remedy can bear on this kind of problem.
bool isRemediable(ProblemKind kind);

/// The program with its setups and sequence as a device would get them: encoded and decoded again.
/// Its IDs and field values must be within the hardware's limits.
Result<Program> throughBinaries(Program program);

} // namespace sluice::fit

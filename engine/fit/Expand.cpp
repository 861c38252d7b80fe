#include "engine/fit/Expand.h"

#include "engine/fit/ProblemKinds.h"

#include <algorithm>

namespace sluice::fit {

Program expand(Program program, const Plan &plan, const sim::Settings &) {
  if (std::ranges::any_of(plan, &Directives::isActive))
    program.problems.push_back({problem::notModelled, "remedies cannot be expanded yet"});
  return program;
}

} // namespace sluice::fit

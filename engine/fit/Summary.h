#pragma once

#include "engine/fit/Directives.h"
#include "engine/program/Program.h"

namespace sluice::fit {

/// What a plan adds to a file's own directives, in words.
struct Summary {
  std::string title;
  /// One sentence for each change. Empty if the plan adds no remedy.
  std::vector<std::string> changes;
  /// What to change in the IRON program instead, one sentence each.
  std::vector<std::string> advice;
};

/// `program` is not expanded.
Summary summarise(const Program &program, const Plan &before, const Plan &after);

} // namespace sluice::fit

#pragma once

#include "engine/fit/Directives.h"
#include "engine/program/Program.h"

#include <set>

namespace sluice::fit {

/// How a plan differs from a file's own directives, in words.
struct Summary {
  std::string title;
  /// One sentence for each change. Empty if the remedies are the same.
  std::vector<std::string> changes;
  /// What to change in the IRON program instead, one sentence each.
  std::vector<std::string> advice;
  /// Those whose chains or tasks change.
  std::set<BankId> banks;
};

/// `program` is not expanded.
Summary summarise(const Program &program, const Plan &before, const Plan &after);

} // namespace sluice::fit

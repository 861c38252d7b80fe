#include "engine/program/Problem.h"

#include <algorithm>
#include <array>

namespace sluice {

std::string toString(Verdict verdict) {
  constexpr std::array names{"invalid", "does-not-fit", "deadlock",
                             "hazard",  "undecided",    "completes"};
  return names[raw(verdict)];
}

Verdict verdictOf(const Problems &problems) {
  Verdict verdict = Verdict::Completes;
  for (const Problem &problem : problems)
    verdict = std::min(verdict, problem.kind.verdict);
  return verdict;
}

} // namespace sluice

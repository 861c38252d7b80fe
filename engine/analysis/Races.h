#pragma once

#include "engine/analysis/Narrator.h"

#include <vector>

namespace sluice::analysis {

/// Two accesses to the same memory that nothing orders. `first` came first in the trace.
struct Race {
  Problem problem;
  Event first;
  Event second;
};

/// At most one for each pair of agents and memory.
std::vector<Race> findRaces(const Narrator &narrator, const HappensBefore &order);

/// Warns where a core reads a parameter that a later dispatch, with another value, would race with.
Problems findEarlyParameterReads(const Narrator &narrator, const HappensBefore &order);

/// Whether in `other`, a run of the same program, `race.second` began before `race.first` was over.
bool showsRace(const sim::Trace &trace, const Race &race, const sim::Trace &other);

} // namespace sluice::analysis

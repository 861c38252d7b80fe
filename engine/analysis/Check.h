#pragma once

#include "engine/analysis/Report.h"
#include "engine/program/Program.h"
#include "engine/sim/Settings.h"
#include "engine/sim/Trace.h"

namespace sluice::analysis {

struct Checked {
  /// The run that the report's moments refer to. Valid as long as the Program is.
  sim::Trace trace;
  Report report;
};

/// Simulates as often as the verdict needs. The report includes the Program's own problems, and
/// checks BD IDs and field limits. `settings.buffering` and `settings.timingSeed` are ignored.
Checked check(const Program &program, const sim::Settings &settings = {});

} // namespace sluice::analysis

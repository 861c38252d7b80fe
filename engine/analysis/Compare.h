#pragma once

#include "engine/analysis/Report.h"
#include "engine/program/Program.h"
#include "engine/sim/Settings.h"

#include <string>

namespace sluice::analysis {

struct DataComparison {
  enum class Result : std::uint8_t { Same, Different, Undecided };

  Result result = Result::Undecided;
  /// Where they first differ, or why that cannot be told.
  std::string detail;
  /// Of the transfer in each schedule that stored the first differing word.
  SourceLocation inFirst;
  SourceLocation inSecond;
};

/// Whether two schedules hand the host the same outputs in each of `settings.dispatches`
/// dispatches, given the same inputs, which differ from one dispatch to the next. External kernels
/// count as functions of their operands. This compares one timing of each: that all timings agree
/// is for check() to show. A dispatch that neither finishes ends the comparison.
DataComparison compareData(const Program &first, const Program &second,
                           const sim::Settings &settings);

} // namespace sluice::analysis

#pragma once

#include "engine/program/Problem.h"

#include <string>
#include <vector>

namespace sluice::test {

/// Pairs of old and new text.
using Changes = std::vector<std::pair<std::string, std::string>>;

/// tests/analysis/designs/NAME.mlir.
std::string design(std::string_view name, const Changes &changes = {});
/// A line of the sequence of the design "pipeline".
std::string transfer(char argument, int offset, int words, int id);

/// Breaks a design that completes, and names the problem that must come first.
struct Case {
  const char *name;
  const char *base;
  Changes changes;
  Verdict verdict;
  std::string_view code;
  /// Text on the line that the problem points at.
  std::string_view place;
};

std::vector<Case> allCases();

} // namespace sluice::test

#pragma once

#include "engine/ir/Syntax.h"
#include "engine/passes/LowerOptions.h"
#include "engine/sim/Settings.h"

#include <map>
#include <optional>
#include <string>

namespace sluice::document {

using Syntax = ir::Syntax;

/// IREE has a dialect of its own called `aie`, which counts repeats differently.
using Fork = ir::Compiler;

/// What a file leaves open.
struct Options {
  /// Symbol names. Empty picks the one that the host would run.
  std::string device;
  std::string sequence;
  /// The sequence's scalar arguments, by their position among all of its arguments.
  std::map<ArgumentIndex, std::int64_t> scalars;
  int dispatches = 1;
  passes::AllocationScheme allocScheme = passes::AllocationScheme::Automatic;
  /// Of IR that a remedy or an export writes. Empty keeps the file's.
  std::optional<Syntax> syntax;
  /// Empty tells it from the file. Where that fails and matters, the problem is
  /// `ambiguous-compiler`.
  std::optional<Fork> fork;
  sim::KernelModels kernels;

  bool operator==(const Options &) const = default;
};

/// For simulating without data.
sim::Settings settingsOf(const Options &options, std::stop_token stop = {});

} // namespace sluice::document

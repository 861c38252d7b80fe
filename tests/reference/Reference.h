#pragma once

#include "engine/program/Program.h"
#include "engine/sim/Settings.h"

#include <optional>
#include <string>
#include <vector>

/// A slow model of the hardware to test the simulator and the analysis against. It moves one word
/// at a time, reads BDs when their turn comes and loses pushes to full queues. Of the simulator it
/// shares only the interpreter of core code.
namespace sluice::reference {

using HostBuffers = std::map<ArgumentIndex, sim::Memory>;

struct Run {
  /// What went wrong, such as a hang or a lost push.
  std::optional<std::string> failure;
  /// The failure is the model's: the program uses something that it lacks.
  bool unsupported = false;
  /// At the end of each dispatch that finished.
  std::vector<HostBuffers> outputs;
};

/// Runs under one random order of events, with random stream depths within the hardware's range.
/// Of `settings` it uses the dispatches, inputs, kernels and data mode. A host buffer that has no
/// input starts unknown.
Run run(const Program &program, const sim::Settings &settings, std::uint32_t seed);

/// The first of `seeds` runs that fails or whose outputs differ from the first's; else the first.
Run tryToBreak(const Program &program, const sim::Settings &settings, int seeds);

} // namespace sluice::reference

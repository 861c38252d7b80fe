#pragma once

#include "engine/document/deploy/Deploy.h"

namespace sluice::deploy {

struct SelftestResult {
  /// Whether something ran, and all that ran gave the simulator's output.
  bool passed = false;
  /// Plain text for the owner of the NPU to send in.
  std::string report;
};

/// Runs the bundled examples under each strategy, safest first, and stops at the first that
/// fails. `log` gets each line of the report before the next run starts, so that a report
/// which is written as it comes survives a machine that hangs.
SelftestResult selftest(const device::Host &host, const Log &log = {},
                        const std::stop_token &stop = {});

} // namespace sluice::deploy

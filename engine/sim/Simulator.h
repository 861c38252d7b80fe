#pragma once

#include "engine/program/Program.h"
#include "engine/sim/Settings.h"
#include "engine/sim/Trace.h"

#include <memory>

namespace sluice::sim {

/// Loads the first configuration and runs the sequence `settings.dispatches` times. Queues never
/// overflow here and any BD ID will do: the analysis finds what the hardware would not stand.
Trace simulate(const Program &program, const Settings &settings = {});

class Machine;

/// An array whose firmware is the caller, for building a sequence by watching what it does.
class Simulator {
public:
  /// Loads the first configuration and lets it come to rest. The sequence is ignored. Both
  /// references outlive the simulator.
  Simulator(const Program &program, const Settings &settings);
  ~Simulator();

  /// Whether `command` would go through without waiting. Only a Sync or Poll can fail to.
  [[nodiscard]] bool wouldPass(const Command &command) const;

  /// Runs `command`, and the array for as long as that takes. Returns false if it blocks for ever;
  /// it is then withdrawn, and the array is at rest. `command` must outlive the trace.
  bool execute(const Command &command);

  /// Lets the array's next event happen. Returns false if it is at rest or past the event limit.
  bool advance();

  /// Runs the array until it is at rest, as between dispatches.
  void settle();

  /// With data on, the caller is the host too. Entries must not be removed.
  std::map<ArgumentIndex, Memory> &hostBuffers();

  [[nodiscard]] Cycles now() const;
  /// So far. It has no stalls.
  [[nodiscard]] const Trace &trace() const;

private:
  std::unique_ptr<Machine> m_machine;
};

} // namespace sluice::sim

#pragma once

#include "engine/sim/LockTable.h"
#include "engine/sim/Network.h"
#include "engine/sim/Scheduler.h"
#include "engine/target/Timing.h"

#include <llvm/Support/MathExtras.h>

#include <map>
#include <set>

namespace sluice::sim {

/// What the channels, the cores and the firmware of one simulation share.
struct Fabric {
  Fabric(const Program &simulated, const Settings &chosen)
      : program(simulated), settings(chosen), timing(timingOf(simulated.device.chip)),
        locks(trace, scheduler), network(trace, scheduler, chosen, timing) {}

  [[nodiscard]] Cycles now() const { return scheduler.now(); }
  [[nodiscard]] bool movesData() const { return settings.data != DataMode::Off; }
  [[nodiscard]] const Configuration &configuration() const {
    return program.configurations[raw(trace.configuration)];
  }
  [[nodiscard]] Cycles timeToStream(Words words) const {
    return Cycles(timing.streamWordsPerCycle == 1
                      ? words.count
                      : llvm::divideCeilSigned(words.count, timing.streamWordsPerCycle));
  }

  /// The reference stays valid.
  Memory &memoryOf(TileId tile) {
    return tileMemories.try_emplace(tile, resourcesOf(tile.kind()).memory).first->second;
  }

  /// Records a fault, unless one of its kind was found at the same place.
  void report(Problem fault) {
    if (!reported.emplace(fault.kind.code, fault.location).second)
      return;
    fault.moment = now();
    trace.faults.push_back(std::move(fault));
  }

  const Program &program;
  const Settings &settings;
  const Timing timing;
  Trace trace;
  Scheduler scheduler;
  LockTable locks;
  Network network;
  std::map<TileId, Memory> tileMemories;
  std::map<ArgumentIndex, Memory> hostMemories;
  /// Memory that steers a core, by the tile that it is on.
  std::multimap<TileId, CoreAccess> steeringMemory;
  /// BD runs and core steps so far. Moving data counts too, so that the limit bounds the time.
  std::int64_t events = 0;
  std::set<std::pair<std::string_view, SourceLocation>> reported;
};

} // namespace sluice::sim

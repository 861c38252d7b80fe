#pragma once

#include "engine/sim/Memory.h"
#include "engine/target/Ids.h"

#include <map>
#include <stop_token>
#include <string>
#include <vector>

namespace sluice::sim {

/// How many words the routes hold. The real figure lies between the two.
enum class Buffering : std::uint8_t { Least, Most };

enum class DataMode : std::uint8_t {
  /// Only what steers cores is computed.
  Off,
  /// All words move and all scalar code runs. What an external kernel may write becomes unknown.
  Exact,
  /// As Exact, but a kernel writes a hash of what it may read, so that two schedules with the same
  /// kernels can be compared. The outputs mean nothing else.
  Fingerprint
};

/// What the user declares about an external kernel.
struct KernelModel {
  struct LockUse {
    /// The name of a Lock.
    std::string lock;
    int value = 1;

    bool operator==(const LockUse &) const = default;
  };

  /// Of one call. Without it, a call costs a cycle for each word of its largest operand.
  std::optional<Cycles> cost;
  /// Taken on entry and given on return.
  std::vector<LockUse> acquires;
  std::vector<LockUse> releases;

  bool operator==(const KernelModel &) const = default;
};

/// By function name.
using KernelModels = std::map<std::string, KernelModel, std::less<>>;

struct Settings {
  int dispatches = 1;
  Buffering buffering = Buffering::Least;
  /// The firmware lets the array come to rest before each command that overwrites or discards its
  /// state, so that whatever can come before such a command does.
  bool patientFirmware = false;
  DataMode data = DataMode::Off;
  /// What the host stores in its buffers before each dispatch. Entry d serves dispatch d, and the
  /// last serves any later ones. Other buffers start unknown.
  std::vector<std::map<ArgumentIndex, Memory>> inputs;
  KernelModels kernels;
  /// If not 0, seeds a different speed for every channel and core, to try another order of events.
  std::uint32_t timingSeed = 0;
  /// Of BD runs and core steps together.
  std::int64_t eventLimit = 20'000'000;
  std::stop_token stop;
};

} // namespace sluice::sim

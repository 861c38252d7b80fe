#pragma once

#include "engine/program/Program.h"

#include <cstdint>
#include <optional>
#include <string>

namespace sluice::test {

struct Mutant {
  Program program;
  std::string change;
  /// It adds a reset, reload or lock write at any place. One that is not ordered against the array
  /// is a hazard even if both orders happen to end well.
  bool intervenes = false;
};

/// One seeded slip: a wait, release, acquire or token route dropped, a length or a lock's start
/// value or a repeat changed, a BD ID reused, a command moved, or an intervention added. Empty if
/// it finds nothing to act on.
std::optional<Mutant> mutate(const Program &program, std::uint32_t seed);

} // namespace sluice::test

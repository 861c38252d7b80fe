#pragma once

#include "engine/program/Program.h"

#include <cstdint>
#include <optional>
#include <string>

namespace sluice::test {

struct Mutant {
  Program program;
  std::string change;
};

/// One seeded slip: a wait, release, acquire or token route dropped, a length or a lock's start
/// value changed, a BD ID reused, or a wait moved up. Empty if it finds nothing to act on.
std::optional<Mutant> mutate(const Program &program, std::uint32_t seed);

} // namespace sluice::test

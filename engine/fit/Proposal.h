#pragma once

#include "engine/fit/Request.h"
#include "engine/fit/Trips.h"

namespace sluice::fit {

/// The remedies that a proposal may use on a chain.
struct Means {
  enum class Cut : std::uint8_t { None, Finite, Reset };

  bool fold = false;
  bool otherBank = false;
  Cut cut = Cut::None;
};

/// Marks the tiles whose tasks need more IDs than there are, or have fields over their limits.
void markOversizedTasks(const Program &program, Plan &plan);

/// Adds to the wishes what should make every bank fit, cheapest first. `automatic` serves the
/// chains whose strategy is Auto. Fails with the bank that stays short.
Result<Plan> propose(const Program &program, const Wishes &wishes, const Trips &trips,
                     Means automatic);

} // namespace sluice::fit

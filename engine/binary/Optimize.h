#pragma once

#include "engine/program/Program.h"

namespace sluice::binary {

struct Optimizations {
  /// Of a BD that is written again, and of a channel's control register.
  bool onlyChangedWords = true;
  bool combineWrites = true;
  bool dropImpliedWaits = true;
};

/// A sequence with the effects of the Program's, in every dispatch, whose TXN is no larger. Each
/// command keeps its location, and each WriteBd stays one, with a new WriteBd::sent. The Program
/// must have a sequence, with IDs and field values within the hardware's limits.
Commands optimizedSequence(const Program &program, Optimizations optimizations = {});

} // namespace sluice::binary

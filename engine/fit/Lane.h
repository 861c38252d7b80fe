#pragma once

#include "engine/fit/Directives.h"
#include "engine/fit/Runs.h"
#include "engine/fit/Script.h"

namespace sluice::fit {

/// Consecutive runs of a lane. No task reaches from one batch into the next.
struct Batch {
  /// Just past its last run.
  std::size_t end = 0;
  Step releasedAt = 0;
  /// The user's Sync that waits for it.
  std::optional<Step> awaitedAt;
  /// Of the reset that ends it, or else of its chain.
  SourceLocation location;
  /// The channel is reset after it, so it must be proven over by then.
  bool endsAtReset = false;
};

/// All that one channel has to do in one epoch, when the sequence drives it.
struct Lane {
  ChannelId channel;
  Runs runs;
  std::vector<Batch> batches;
  /// Each batch is one task, BD for BD, because the user chose the cuts.
  bool fixedCuts = false;
  /// The epoch ends only when the lane has.
  bool awaitedAtEnd = true;
  /// Its share of the bank.
  std::vector<BdId> ids;
};

/// One push of a lane, with the writes that prepare it.
struct Task {
  Commands writes;
  cmd::Push push;
  Step releasedAt = 0;
  std::optional<Step> awaitedAt;
  /// The earlier task that must be proven over first, to free IDs or a place in the queue.
  std::optional<int> after;
  /// For its push and for a wait on it.
  SourceLocation location;
};

/// Divides `capacity` IDs among the lanes of one bank so that they need the fewest waits. The sum
/// exceeds the capacity only if their cuts leave no choice.
std::vector<int> shareBank(std::span<Lane *const> lanes, int capacity, WaitKind wait);

/// Cuts a lane into tasks, and gives them IDs and tokens. Whatever the timing, no task rewrites a
/// BD or needs a place in the queue before a task that it comes `after` has given it up.
std::vector<Task> tasksOf(const Lane &lane, WaitKind wait);

} // namespace sluice::fit

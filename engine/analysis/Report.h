#pragma once

#include "engine/program/Problem.h"
#include "engine/sim/Trace.h"

#include <optional>
#include <vector>

namespace sluice::analysis {

/// The time for which one BD holds its ID: from its write until its last task is over.
struct BdLifetime {
  /// From firstOverflowBdId up if it got none.
  BdId id;
  sim::BdVersionIndex version;
  ChannelId channel;
  Cycles from;
  /// The trace's end if it is never freed.
  Cycles until;
};

struct BankHolder {
  ChannelId channel;
  int ids;
};

struct UseSample {
  Cycles time;
  int held;
};

struct BankUse {
  BankId bank;
  int limit;
  int peak;
  Cycles peakMoment;
  /// At the peak, largest first.
  std::vector<BankHolder> holders;
  /// Sorted by `from`.
  std::vector<BdLifetime> lifetimes;
  /// A step function, sorted by time.
  std::vector<UseSample> samples;
};

/// How a channel spent the dispatches.
struct ChannelTime {
  ChannelId channel;
  Words moved;
  Cycles moving;
  Cycles waitingForLock;
  Cycles waitingForStream;
  Cycles idle;
};

/// One link of a deadlock: `waiter` cannot go on until `supplier` does.
struct WaitEdge {
  TileId waiter;
  /// Empty where nobody can supply it.
  std::optional<TileId> supplier;
  std::string text;
  SourceLocation location;
};

struct Report {
  Verdict verdict = Verdict::Invalid;
  /// Worst first, and first cause first among equals.
  Problems problems;
  /// Every bank in use, sorted by BankId.
  std::vector<BankUse> banks;
  /// The busiest first: it is the bottleneck.
  std::vector<ChannelTime> channels;
  /// From the firmware's wait to the cycle or dead end. Empty unless the sequence is stuck.
  std::vector<WaitEdge> waitChain;
  /// Syncs and polls in the sequence.
  std::int64_t waits = 0;
  std::int64_t bdRuns = 0;
  /// An estimate, for all dispatches.
  Cycles cycles;
  /// The array ends as it began, or at least three dispatches in a row are as safe as the first.
  bool repeatable = false;
};

} // namespace sluice::analysis

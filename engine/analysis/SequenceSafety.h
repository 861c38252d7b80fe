#pragma once

#include "engine/analysis/Narrator.h"

#include <vector>

namespace sluice::analysis {

/// How one version of a BD holds its ID.
struct BdTenure {
  /// The first that reaches it. Empty if no task does.
  std::optional<ChannelId> channel;
  /// The step at which the firmware knows its last task to be over, or writes the slot again.
  std::optional<sim::StepIndex> freedBy;
};

struct SequenceSafety {
  Problems problems;
  /// By sim::BdVersionIndex.
  std::vector<BdTenure> tenures;
  /// Every task of the sequence is proven over when it ends.
  bool leavesNoTask = true;
};

/// Walks the commands with what the firmware knows at each: whether a BD may be written, a task
/// pushed, a channel reset, and the sequence end.
SequenceSafety checkSequence(const Narrator &narrator, const HappensBefore &order);

} // namespace sluice::analysis

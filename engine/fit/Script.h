#pragma once

#include "engine/fit/Chain.h"
#include "engine/fit/Directives.h"

#include <llvm/ADT/STLFunctionalExtras.h>

namespace sluice::fit {

/// A position in Script::steps.
using Step = std::size_t;

/// A task of the user's sequence, with its BDs as they stood when it was pushed.
struct Job {
  ChannelId channel;
  Chain chain;
  /// It may start from this step on.
  Step releasedAt = 0;
  /// The Sync that takes its token.
  std::optional<Step> awaitedAt;
};

/// The commands of one epoch, with the tasks of the tiles to be mended taken out.
struct Script {
  /// A Sync that concerns a mended tile names one channel only.
  Commands steps;
  /// In the order of their pushes.
  std::vector<Job> jobs;
};

/// Also re-factors the BDs of tiles to be folded. A tile that cannot be mended keeps its commands,
/// loses its directive and gets a problem.
Script scriptOf(const Program &program, const Epoch &epoch, Directives &directives,
                Problems &problems);

/// Appends the script with an overflow ID for each BD of each job. That is what its author meant,
/// were there no limit to IDs or queues.
void appendUnlimited(Commands &commands, Script script,
                     llvm::function_ref<BdId(TileId)> takeOverflowId);

} // namespace sluice::fit

#pragma once

#include "engine/fit/StaticChains.h"

namespace sluice::fit {

/// A position in Script::steps.
using Step = std::size_t;

/// A task of the user's design, with its BDs as they stood when it was pushed.
struct Job {
  ChannelId channel;
  Chain chain;
  /// It may start from this step on.
  Step releasedAt = 0;
  /// The Sync that takes its token.
  std::optional<Step> awaitedAt;
  /// The configuration pushed it, and not the sequence.
  bool isStatic = false;
  /// Its channel is reset before it gets another.
  bool endsAtReset = false;
};

/// The commands of one epoch, less the tasks of the tiles to be mended and of the steered chains to
/// be driven.
struct Script {
  /// A Sync that concerns a job names one channel only.
  Commands steps;
  /// In the order of their pushes.
  std::vector<Job> jobs;
  /// The channels whose jobs need not run to their ends, since they are static, endless or reset.
  std::set<ChannelId> openEnded;
  /// The channels whose jobs receive a trace, which never fills them.
  std::set<ChannelId> traces;
  /// The channels that are polled for how many tasks they hold. With jobs joined, such a poll would
  /// prove less.
  std::set<ChannelId> counted;
};

/// Also re-factors the BDs of tiles to be folded. Fails with the channel that cannot be driven, or
/// with only the tile if that cannot be mended.
Result<Script> scriptOf(const Program &program, const Epoch &epoch, const StaticChains &statics,
                        const Directives &directives);

/// Gives the jobs that start a static chain the BDs which that has after folding.
void followFolds(Script &script, const StaticChains &statics);

/// Appends the script with an overflow ID for each BD of each job. That is what its author meant,
/// were there no limit to IDs or queues, and its outputs are awaited at the end.
void appendUnlimited(Commands &commands, const Script &script, StaticChains &statics);

} // namespace sluice::fit

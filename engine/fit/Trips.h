#pragma once

#include "engine/fit/Chain.h"
#include "engine/sim/Settings.h"

namespace sluice::fit {

/// What one channel does in one epoch on unlimited IDs.
struct Trip {
  /// The BD runs that the epoch needs when it comes first after loading.
  std::int64_t firstRuns = 0;
  /// Those of each later dispatch. The first may differ, as a ring runs ahead into free buffers.
  /// Empty if the later ones differ from each other, or one has to finish the work of another.
  std::optional<std::int64_t> steadyRuns;
  /// Of each of the first dispatches, for messages.
  std::vector<std::int64_t> runsByDispatch;
  /// How far each task gets in the first dispatch, the static ones first.
  std::vector<std::int64_t> runsByTask;
  /// In each later dispatch the sequence's tasks get as far, and those from before the dispatch as
  /// far as the static ones did.
  bool tasksRepeat = true;
  /// The first dispatch comes to rest with a task that is not over.
  bool leavesTask = false;
  /// When it first moves a word.
  Cycles start = never;
};

struct Trips {
  /// By epoch. Channels that never run are missing.
  std::vector<std::map<ChannelId, Trip>> channels;
  /// How many dispatches finished, of those that were tried.
  int dispatches = 0;
  /// The tiles that streams and locks connect with a lock which was taken to be always free, since
  /// a core's code is not visible. Each has the tile of such a lock.
  std::map<TileId, TileId> guessed;
  /// What the run met that is not modelled.
  std::optional<Problem> unmodelled;
};

/// The dispatches that show a design's steady state.
inline constexpr int observedDispatches = 3;

/// Runs a program that has a sequence, letting it come to rest after each epoch. Fails at the
/// event limit.
Result<Trips> measureTrips(const Program &program, int dispatches, const sim::Settings &settings);

} // namespace sluice::fit

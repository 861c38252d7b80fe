#include "engine/fit/Trips.h"

#include "engine/fit/ProblemKinds.h"
#include "engine/program/routing/Router.h"
#include "engine/sim/Simulator.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>

namespace sluice::fit {
namespace {

/// Where a channel stands at rest.
struct Progress {
  std::int64_t loaded = 0;
  std::int64_t finished = 0;
  /// Of the run that has not finished.
  Words moved;
  std::size_t tasks = 0;
};

Progress progressOf(const sim::ChannelTrace &channel) {
  const bool open = !channel.runs.empty() && channel.runs.back().ended == never;
  return {std::ssize(channel.runs), std::ssize(channel.runs) - open,
          open ? channel.movedInLastRun : Words(0), channel.tasks.size()};
}

/// Of the task's runs in [begin, end), those that no reset cut short.
std::int64_t runsOf(const sim::ChannelTrace &channel, const sim::Task &task, std::int64_t begin,
                    std::int64_t end) {
  begin = std::max<std::int64_t>(begin, task.firstRun);
  end = std::min<std::int64_t>(end, task.endRun);
  return begin < end ? end - begin - channel.runs[end - 1].abandoned : 0;
}

/// The runs from `begin` to the last that has ended, less those that a reset cut short.
std::int64_t finishedSince(const sim::ChannelTrace &channel, std::int64_t begin) {
  return progressOf(channel).finished - begin -
         std::distance(channel.partialRuns.lower_bound(static_cast<int>(begin)),
                       channel.partialRuns.end());
}

bool tasksRepeat(const sim::ChannelTrace &channel, const Progress &before, const Progress &now,
                 std::span<const std::int64_t> first) {
  const std::size_t pushed = now.tasks - before.tasks;
  if (pushed > first.size())
    return false;
  const auto runs = [&](const sim::Task &task) {
    return runsOf(channel, task, before.finished, now.finished);
  };
  const std::span tasks(channel.tasks);
  return std::ranges::equal(tasks.last(pushed), first.last(pushed), {}, runs) &&
         llvm::sum_of(llvm::map_range(tasks.first(before.tasks), runs)) ==
             llvm::sum_of(first.first(first.size() - pushed));
}

/// Spreads from the tiles of the ideal locks to all that can hold them up or be held up by them.
std::map<TileId, TileId> guessedTilesOf(const Program &program, const sim::Trace &trace) {
  std::map<TileId, TileId> guessed;
  for (const sim::LockTrace &lock : trace.locks)
    if (lock.ideal)
      guessed.emplace(lock.id.tile, lock.id.tile);
  if (guessed.empty())
    return guessed;

  std::set<std::pair<TileId, TileId>> ties;
  for (const sim::BdVersion &version : trace.bds) {
    const Bd &bd = *version.bd;
    for (const TileId other : {bd.memory, bd.acquire ? bd.acquire->lock.tile : version.tile,
                               bd.release ? bd.release->lock.tile : version.tile})
      ties.emplace(version.tile, other);
  }
  for (const Configuration &configuration : program.configurations) {
    for (const Flow &flow : recoverFlows(configuration.routing))
      for (const Endpoint destination : flow.destinations)
        ties.emplace(flow.source.tile, destination.tile);
    for (const Core &core : configuration.cores) {
      const auto [column, row] = core.tile;
      for (const TileId other :
           {TileId{column - 1, row}, TileId{column, row - 1}, TileId{column, row + 1}})
        if (other.kind() == TileKind::Core)
          ties.emplace(core.tile, other);
    }
  }
  for (std::size_t known = 0; std::exchange(known, guessed.size()) < guessed.size();)
    for (const auto &[one, other] : ties) {
      if (guessed.contains(one))
        guessed.emplace(other, guessed.at(one));
      else if (guessed.contains(other))
        guessed.emplace(one, guessed.at(other));
    }
  return guessed;
}

class TripCounter {
public:
  TripCounter(const Program &program, const sim::Settings &settings)
      : m_program(program), m_epochs(epochsOf(program)), m_simulator(program, settings) {
    trips.channels.resize(m_epochs.size());
  }

  /// False if the sequence gets stuck.
  bool runFirst();
  bool runAgain();
  [[nodiscard]] const sim::Trace &trace() const { return m_simulator.trace(); }

  Trips trips;

private:
  bool run(const Epoch &epoch);

  const Program &m_program;
  std::vector<Epoch> m_epochs;
  sim::Simulator m_simulator;
  /// At the end of the last epoch that ran.
  std::map<ChannelId, Progress> m_progress;
};

bool TripCounter::run(const Epoch &epoch) {
  const bool loaded =
      epoch.begin == 0 || m_simulator.execute((*m_program.sequence)[epoch.begin - 1]);
  const bool finished =
      loaded && std::ranges::all_of(epoch.of(m_program), [&](const Command &command) {
        return m_simulator.execute(command);
      });
  m_simulator.settle();
  return finished;
}

bool TripCounter::runFirst() {
  for (std::size_t index = 0; index < m_epochs.size(); ++index) {
    const bool finished = run(m_epochs[index]);
    for (const sim::ChannelTrace &channel : trace().channels) {
      const Progress now = progressOf(channel);
      // A load abandons the run that was open.
      const Progress before = std::exchange(m_progress[channel.id], now);
      if (now.loaded == before.loaded)
        continue;
      // Where the design is stuck, the run that waits is kept, so that it can say what for.
      const bool needsOpenRun = !finished || now.moved > Words(0);
      const std::int64_t end = needsOpenRun ? now.loaded : now.finished;
      Trip &trip = trips.channels[index][channel.id] = {
          .firstRuns = end - before.loaded,
          .runsByDispatch = {finishedSince(channel, before.loaded)},
          .leavesTask = channel.tasks.back().ended == never,
          .start = channel.runs[before.loaded].moving};
      for (const sim::Task &task : std::span(channel.tasks).subspan(before.tasks))
        trip.runsByTask.push_back(runsOf(channel, task, before.loaded, end));
    }
    if (!finished)
      return false;
  }
  return true;
}

bool TripCounter::runAgain() {
  if (!std::ranges::all_of(m_epochs, [&](const Epoch &epoch) { return run(epoch); }))
    return false;
  // A sequence that loads a configuration starts its rings afresh each time.
  if (m_epochs.size() > 1)
    return true;
  for (const sim::ChannelTrace &channel : trace().channels) {
    const Progress now = progressOf(channel);
    const Progress before = std::exchange(m_progress[channel.id], now);
    Trip &trip = trips.channels.front()[channel.id];
    const std::int64_t runs = finishedSince(channel, before.finished);
    const bool isSecond = trip.runsByDispatch.size() == 1;
    const bool steady =
        isSecond ? runs <= trip.runsByDispatch.front() && (runs > 0 || trip.firstRuns == 0)
                 : trip.steadyRuns == runs && now.moved == before.moved;
    trip.steadyRuns = steady ? std::optional(runs) : std::nullopt;
    trip.runsByDispatch.push_back(runs);
    trip.tasksRepeat = trip.tasksRepeat && tasksRepeat(channel, before, now, trip.runsByTask);
  }
  return true;
}

} // namespace

Result<Trips> measureTrips(const Program &program, int dispatches, const sim::Settings &settings) {
  TripCounter counter(program, settings);
  Trips &trips = counter.trips;
  for (bool finished = counter.runFirst(); finished && ++trips.dispatches < dispatches;)
    finished = counter.runAgain();

  if (settings.stop.stop_requested())
    return fail(problem::cancelled, "cancelled");
  if (counter.trace().outcome == sim::Outcome::LimitReached)
    return fail(problem::inputTooLarge,
                "the design runs past the simulator's event limit, so no remedy can be checked");
  trips.guessed = guessedTilesOf(program, counter.trace());
  if (const Problems &faults = counter.trace().faults; verdictOf(faults) == Verdict::Undecided)
    trips.unmodelled = *std::ranges::min_element(
        faults, {}, [](const Problem &fault) { return fault.kind.verdict; });
  return std::move(trips);
}

} // namespace sluice::fit

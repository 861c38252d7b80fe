#include "engine/fit/Trips.h"

#include "engine/fit/ProblemKinds.h"
#include "engine/sim/Simulator.h"

#include <algorithm>

namespace sluice::fit {
namespace {

/// Where a channel stands at rest.
struct Progress {
  std::int64_t loaded = 0;
  std::int64_t finished = 0;
  /// Of the run that has not finished.
  Words moved;
};

Progress progressOf(const sim::ChannelTrace &channel) {
  const bool open = !channel.runs.empty() && channel.runs.back().ended == never;
  return {std::ssize(channel.runs), std::ssize(channel.runs) - open,
          open ? channel.movedInLastRun : Words(0)};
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
      const std::int64_t before = std::exchange(m_progress[channel.id], now).loaded;
      if (now.loaded == before)
        continue;
      // Where the design is stuck, the run that waits is kept, so that it can say what for.
      const bool needsOpenRun = !finished || now.moved > Words(0);
      trips.channels[index][channel.id] = {.firstRuns =
                                               (needsOpenRun ? now.loaded : now.finished) - before,
                                           .runsByDispatch = {now.finished - before},
                                           .start = channel.runs[before].moving};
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
    const std::int64_t runs = now.finished - before.finished;
    const bool isSecond = trip.runsByDispatch.size() == 1;
    const bool steady =
        isSecond ? runs <= trip.runsByDispatch.front() && (runs > 0 || trip.firstRuns == 0)
                 : trip.steadyRuns == runs && now.moved == before.moved;
    trip.steadyRuns = steady ? std::optional(runs) : std::nullopt;
    trip.runsByDispatch.push_back(runs);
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
  trips.guessed = std::ranges::any_of(counter.trace().locks, &sim::LockTrace::ideal) ||
                  verdictOf(counter.trace().faults) == Verdict::Undecided;
  return std::move(trips);
}

} // namespace sluice::fit

#include "engine/fit/Expand.h"

#include "engine/analysis/Compare.h"
#include "engine/analysis/Resets.h"
#include "engine/binary/Optimize.h"
#include "engine/fit/Fold.h"
#include "engine/fit/Placer.h"
#include "engine/fit/ProblemKinds.h"
#include "engine/fit/Rearm.h"
#include "engine/fit/Shrink.h"
#include "engine/fit/Trips.h"
#include "engine/target/Text.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <limits>

namespace sluice::fit {
namespace {

/// One configuration while it is worked on.
struct Stage {
  /// By the channels that the chains have after moving.
  Directives directives;
  StaticChains statics;
  /// Taken out of `statics`.
  std::map<ChannelId, std::vector<Chain>> driven;
};

/// Whether the jobs before and after it have to stay apart.
bool isBarrier(const Command &command) {
  return std::holds_alternative<cmd::Sync>(command.action) ||
         std::holds_alternative<cmd::Poll>(command.action) ||
         analysis::resetBy(command.action).channel;
}

std::set<LockId> locksOf(const std::vector<Chain> &chains) {
  std::set<LockId> locks;
  for (const Chain &chain : chains)
    for (const Link &link : chain.links) {
      if (link.bd.acquire)
        locks.insert(link.bd.acquire->lock);
      if (link.bd.release)
        locks.insert(link.bd.release->lock);
    }
  return locks;
}

/// Whether the chains are back at their start after so many BD runs.
bool makesWholeLaps(const std::vector<Chain> &chains, std::int64_t runs) {
  const Chain &first = chains.front();
  return runs == 0 ||
         (chains.size() == 1 && first.loopsTo.value_or(0) == 0 && runs % first.lap() == 0);
}

/// Makes batches of the lane's runs from `first` on, the last of which is `last`. A batch ends at
/// each reset. With fixed cuts it also ends where the chain goes back, since the IDs start again
/// there.
void cutAtResets(Lane &lane, std::size_t first, std::span<const Reset> resets, Batch last) {
  const auto resetAt = [&](int position) {
    const auto found = std::ranges::lower_bound(resets, position, {}, &Reset::position);
    return found != resets.end() && found->position == position ? &*found : nullptr;
  };
  for (std::size_t index = first + 1; index < lane.runs.size() && !resets.empty(); ++index) {
    const Run &run = lane.runs[index];
    if (run.entry == Run::Entry::SameLink)
      continue;
    const Reset *reset = resetAt(lane.runs[index - 1].position + 1);
    reset = reset ? reset : resetAt(run.position);
    if (reset || (lane.fixedCuts && run.entry == Run::Entry::Jump))
      lane.batches.push_back({.end = index,
                              .releasedAt = last.releasedAt,
                              .location = reset ? reset->location : last.location});
  }
  last.end = lane.runs.size();
  lane.batches.push_back(last);
}

SourceLocation locationOf(const ChainDirective &directive) {
  return directive.resets.empty() ? directive.location : directive.resets.front().location;
}

tl::unexpected<Problem> tooManyRuns(ChannelId channel, SourceLocation location) {
  return fail(
      problem::inputTooLarge,
      text("{0} has more than {1} BD runs in a dispatch, too many to drive from the sequence",
           channel, maxDrivenRuns),
      location);
}

/// How many of its BD runs each of a channel's jobs gets through.
std::vector<std::int64_t> lengthsOf(std::span<const Job *const> jobs, const Trip &trip,
                                    bool steady) {
  std::vector<std::int64_t> lengths = trip.runsByTask;
  lengths.resize(jobs.size());
  // In the first dispatch a ring runs ahead into free buffers.
  if (steady && jobs.size() == 1 && !jobs.front()->endsAtReset)
    lengths.front() = *trip.steadyRuns;
  return lengths;
}

class Expander {
public:
  Expander(Program program, Plan plan, const sim::Settings &settings, Expansion expansion);

  /// The program with every chain still static, and the mended tasks on overflow IDs.
  [[nodiscard]] Program unlimited();
  Program run() &&;

private:
  Result<void> readScripts(const Plan &plan);
  Result<void> measure(const Program &reference);
  Result<void> drive(const Program &reference);
  void shrink(Program &program) const;
  void noteGuess(const Feed &feed, const Script &script);
  void noteRearming(const Program &reference);
  void takeDrivenChains(Stage &stage);
  void rearmPartners(Stage &stage);
  bool checkSteady(ChannelId channel, const Trip &trip, SourceLocation location);
  [[nodiscard]] bool endsInEpoch(const Trip &trip) const;
  Result<Lane> laneOf(ChannelId channel, const Stage &stage, const Trip &trip);
  bool mayAwait(const Job &last, const Trip &trip);
  Result<Lane> laneOf(std::span<const Job *const> jobs, const Script &script,
                      std::span<const int> barriersBefore, const Stage &stage, const Trip &trip);
  Result<std::vector<Lane>> lanesOf(std::size_t epoch);
  Result<std::vector<Feed>> feedsOf(std::size_t epoch);

  /// Whether the rings have to carry on from one dispatch to the next.
  [[nodiscard]] bool isRepeated() const { return m_trips.dispatches > 1 && m_epochs.size() == 1; }

  Program m_program;
  sim::Settings m_settings;
  Expansion m_expansion;
  std::vector<Epoch> m_epochs;
  std::vector<Script> m_scripts;
  std::vector<Stage> m_stages;
  Trips m_trips;
  Shapes m_shapes;
  /// Driven chains that a dispatch leaves in the middle of a lap.
  std::vector<ChannelId> m_midLap;
  /// A job that a dispatch leaves unfinished, and that the next would carry on with.
  const Job *m_carriedOver = nullptr;
};

Expander::Expander(Program program, Plan plan, const sim::Settings &settings, Expansion expansion)
    : m_program(std::move(program)),
      m_settings{
          .kernels = settings.kernels, .eventLimit = settings.eventLimit, .stop = settings.stop},
      m_expansion(expansion), m_epochs(epochsOf(m_program)) {
  plan.resize(m_program.configurations.size());
  for (Result<void> read; !(read = readScripts(plan));) {
    const Problem &refusal = m_program.problems.emplace_back(read.error());
    Directives &own = plan[*m_epochs[m_scripts.size()].configuration];
    if (refusal.channel) {
      own.chains.at(*refusal.channel).finite = false;
      own.chains.at(*refusal.channel).resets.clear();
    } else {
      own.tasks.at(*refusal.tile).mend = false;
    }
  }
  for (const auto &[stage, own] : llvm::zip(m_stages, plan))
    for (const auto &[from, to] : reshape(stage.statics, own, m_program.problems)) {
      stage.directives.chains.erase(from);
      stage.directives.chains[to] = own.chains.at(from);
    }
  for (const auto &[epoch, script] : llvm::zip(m_epochs, m_scripts))
    followFolds(script, m_stages[epoch.configuration.value_or(0)].statics);
}

/// On failure, m_scripts has those of the epochs before the one at fault.
Result<void> Expander::readScripts(const Plan &plan) {
  m_stages.clear();
  m_scripts.clear();
  for (const auto &[index, own] : llvm::enumerate(plan))
    m_stages.emplace_back(own, StaticChains(m_program, static_cast<int>(index), own));
  for (const Epoch &epoch : m_epochs) {
    const Stage &stage = m_stages[epoch.configuration.value_or(0)];
    Result<Script> script = scriptOf(m_program, epoch, stage.statics,
                                     epoch.configuration ? stage.directives : Directives{});
    if (!script)
      return tl::unexpected(script.error());
    m_scripts.push_back(std::move(*script));
  }
  return {};
}

Program Expander::unlimited() {
  Program program{.device = m_program.device,
                  .configurations = {},
                  .arguments = m_program.arguments,
                  .problems = m_program.problems};
  for (Stage &stage : m_stages) {
    stage.statics.number();
    program.configurations.push_back(stage.statics.configuration());
  }
  if (m_program.sequence)
    program.sequence.emplace();
  for (const auto &[epoch, script] : llvm::zip(m_epochs, m_scripts)) {
    if (epoch.begin > 0)
      program.sequence->push_back((*m_program.sequence)[epoch.begin - 1]);
    appendUnlimited(*program.sequence, script, m_stages[epoch.configuration.value_or(0)].statics);
  }
  return program;
}

void Expander::takeDrivenChains(Stage &stage) {
  for (const auto &[channel, directive] : stage.directives.chains)
    if (directive.isDriven() && stage.statics.chains.contains(channel))
      stage.driven.insert(stage.statics.chains.extract(channel));
  if (isRepeated() && &stage == &m_stages.front())
    rearmPartners(stage);
  // The IDs of a ring that stays were given out around those that are now free.
  for (auto &[channel, chains] : stage.statics.chains)
    if (stage.statics.isRestatable(channel) && llvm::any_of(stage.driven, [&](const auto &lane) {
          return bankOf(lane.first) == bankOf(channel);
        }))
      for (Chain &chain : chains)
        for (Link &link : chain.links)
          link.id.reset();
  stage.statics.number();
}

/// A driven chain starts each dispatch at its first buffer. Where its ring would not, the rings
/// that share those buffers have to start again too.
void Expander::rearmPartners(Stage &stage) {
  const auto endsMidLap = [&](ChannelId channel, const std::vector<Chain> &chains) {
    const Trip &trip = m_trips.channels.front()[channel];
    return !stage.statics.steered.contains(channel) && trip.steadyRuns &&
           !makesWholeLaps(chains, *trip.steadyRuns);
  };
  for (const auto &[channel, chains] : stage.driven)
    if (endsMidLap(channel, chains))
      m_midLap.push_back(channel);
  for (std::size_t next = 0; next < m_midLap.size(); ++next) {
    const std::set<LockId> locks = locksOf(stage.driven.at(m_midLap[next]));
    for (const auto &[channel, chains] : llvm::make_early_inc_range(stage.statics.chains))
      if (endsMidLap(channel, chains) &&
          std::ranges::any_of(locksOf(chains), [&](LockId lock) { return locks.contains(lock); })) {
        m_midLap.push_back(channel);
        stage.directives.chains[channel] = {.finite = true, .location = chains.front().location};
        stage.driven.insert(stage.statics.chains.extract(channel));
      }
  }
}

/// Whether the channel does the same in each dispatch. Reports it if it should, and does not.
bool Expander::checkSteady(ChannelId channel, const Trip &trip, SourceLocation location) {
  if (isRepeated() && !trip.steadyRuns)
    m_program.problems.push_back(
        {problem::cannotRearm,
         text("one sequence cannot drive {0} in every dispatch: it finishes {1} BD runs in the "
              "first ones",
              channel,
              llvm::join(llvm::map_range(trip.runsByDispatch,
                                         [](auto runs) { return std::to_string(runs); }),
                         ", ")),
         location,
         {},
         channel.tile,
         channel});
  return isRepeated() && trip.steadyRuns;
}

/// What follows, be it a dispatch or a load, must not find a lane still at work.
bool Expander::endsInEpoch(const Trip &trip) const {
  return isRepeated() ? trip.steadyRuns.has_value()
                      : m_epochs.size() > 1 && !trip.runsByDispatch.empty() &&
                            trip.firstRuns == trip.runsByDispatch.front();
}

Result<Lane> Expander::laneOf(ChannelId channel, const Stage &stage, const Trip &trip) {
  const std::vector<Chain> &chains = stage.driven.at(channel);
  const ChainDirective &directive = stage.directives.chains.at(channel);
  const bool steady = checkSteady(channel, trip, locationOf(directive));
  Lane lane{.channel = channel, .fixedCuts = !directive.finite, .awaitedAtEnd = endsInEpoch(trip)};
  if (!Unroller(m_program.device.chip, channel.tile, m_shapes)
           .append(chains, steady ? *trip.steadyRuns : trip.firstRuns, lane.runs))
    return tooManyRuns(channel, directive.location);
  cutAtResets(lane, 0, directive.resets, {.location = chains.front().location});
  return lane;
}

/// Whether the epoch may end with a wait for the user's own tasks, of which this is the last.
bool Expander::mayAwait(const Job &last, const Trip &trip) {
  const ChannelId channel = last.channel;
  if (trip.leavesTask && m_trips.dispatches > 0) {
    if (isRepeated())
      m_program.problems.push_back(
          {problem::cannotRearm,
           text("the tasks of {0} do not finish within a dispatch, so the next would find their "
                "BDs in use; let both ends of the stream move the same number of words",
                channel),
           last.chain.location,
           {},
           channel.tile,
           channel});
    return false;
  }
  // A core that is not visible may take less than it is offered.
  return isOutput(channel) || !m_trips.guessed.contains(channel.tile);
}

/// Jobs with no barrier between their pushes become one batch, which needs fewer places in the
/// queue.
Result<Lane> Expander::laneOf(std::span<const Job *const> jobs, const Script &script,
                              std::span<const int> barriersBefore, const Stage &stage,
                              const Trip &trip) {
  const ChannelId channel = jobs.front()->channel;
  const bool isStatic = stage.driven.contains(channel);
  const ChainDirective directive =
      isStatic ? stage.directives.chains.at(channel) : ChainDirective{.finite = true};
  Lane lane{.channel = channel, .fixedCuts = !directive.finite};
  std::vector<std::int64_t> lengths(jobs.size(), std::numeric_limits<std::int64_t>::max());
  if (script.openEnded.contains(channel)) {
    lengths = lengthsOf(jobs, trip, checkSteady(channel, trip, jobs.front()->chain.location));
    lane.awaitedAtEnd = endsInEpoch(trip);
    // A chain that is started again and has not moved yet is as it was when it was loaded.
    const bool startsAfresh =
        !isStatic || lengths.front() == 0 ||
        (stage.statics.isRestatable(channel) && !jobs.back()->isStatic && lengths.back() == 0);
    if (isRepeated() && !(trip.tasksRepeat && startsAfresh))
      m_carriedOver = jobs.back();
  } else if (!script.traces.contains(channel)) {
    lane.awaitedAtEnd = mayAwait(*jobs.back(), trip);
  }
  const bool joins = !lane.fixedCuts && !script.counted.contains(channel);

  for (const auto &[job, length] : llvm::zip(jobs, lengths)) {
    const std::size_t first = lane.runs.size();
    if (!Unroller(m_program.device.chip, channel.tile, m_shapes)
             .append({&job->chain, 1},
                     job->awaitedAt ? std::numeric_limits<std::int64_t>::max() : length, lane.runs))
      return tooManyRuns(channel, job->chain.location);
    if (lane.runs.size() > first) {
      if (first > 0 && joins && !lane.batches.back().awaitedAt &&
          barriersBefore[lane.batches.back().releasedAt] == barriersBefore[job->releasedAt])
        lane.batches.pop_back();
      cutAtResets(lane, first, directive.resets,
                  {.releasedAt = job->releasedAt,
                   .awaitedAt = job->awaitedAt,
                   .location = job->chain.location});
    }
    if (job->endsAtReset && !lane.batches.empty())
      lane.batches.back().endsAtReset = true;
  }
  return lane;
}

Result<std::vector<Lane>> Expander::lanesOf(std::size_t epoch) {
  const Stage &stage = m_stages[*m_epochs[epoch].configuration];
  const Script &script = m_scripts[epoch];
  std::vector<int> barriersBefore{0};
  for (const Command &step : script.steps)
    barriersBefore.push_back(barriersBefore.back() + isBarrier(step));
  std::map<ChannelId, std::vector<const Job *>> jobsOf;
  for (const ChannelId channel : llvm::make_first_range(stage.driven))
    jobsOf.try_emplace(channel);
  for (const Job &job : script.jobs)
    jobsOf[job.channel].push_back(&job);

  std::vector<Lane> lanes;
  for (const auto &[channel, jobs] : jobsOf) {
    const Trip &trip = m_trips.channels[epoch][channel];
    Result<Lane> lane = jobs.empty() ? laneOf(channel, stage, trip)
                                     : laneOf(jobs, script, barriersBefore, stage, trip);
    if (!lane)
      return tl::unexpected(lane.error());
    lane->awaitedAtEnd &= !script.traces.contains(channel);
    if (!lane->runs.empty())
      lanes.push_back(std::move(*lane));
  }
  return lanes;
}

Result<std::vector<Feed>> Expander::feedsOf(std::size_t epoch) {
  if (!m_epochs[epoch].configuration || m_epochs[epoch].begin == m_epochs[epoch].end)
    return {};
  Stage &stage = m_stages[*m_epochs[epoch].configuration];
  std::map<ChannelId, Trip> &trips = m_trips.channels[epoch];
  Result<std::vector<Lane>> lanes = lanesOf(epoch);
  if (!lanes)
    return tl::unexpected(lanes.error());
  std::ranges::sort(*lanes, {}, [&](const Lane &lane) {
    return std::pair(trips[lane.channel].start, lane.channel);
  });

  std::map<BankId, std::vector<Lane *>> banks;
  for (Lane &lane : *lanes)
    banks[bankOf(lane.channel)].push_back(&lane);
  const WaitKind wait = stage.directives.wait;
  for (const auto &[bank, members] : banks) {
    const std::vector<BdId> free = stage.statics.freeIds(bank);
    auto next = free.begin();
    for (const auto &[lane, share] :
         llvm::zip(members, shareBank(members, static_cast<int>(free.size()), wait)))
      while (std::ssize(lane->ids) < share)
        lane->ids.push_back(next != free.end() ? *next++ : stage.statics.takeOverflowId(bank.tile));
  }

  std::vector<Feed> feeds;
  for (const Lane &lane : *lanes) {
    feeds.push_back({lane.channel, tasksOf(lane, wait), lane.awaitedAtEnd,
                     !stage.driven.contains(lane.channel)});
    if (std::ranges::none_of(feeds.back().tasks, [](const Task &task) { return task.push.token; }))
      continue;
    if (auto laid = addTokenRoute(stage.statics.rest.routing, m_program.device, lane.channel.tile);
        !laid)
      return fail(laid.error().kind, laid.error().message, lane.batches.front().location);
  }
  return feeds;
}

/// Reports it if starting every lane afresh in each dispatch changes the data.
void Expander::noteRearming(const Program &reference) {
  const Stage &stage = m_stages.front();
  const std::map<ChannelId, Trip> &trips = m_trips.channels.front();
  if (!m_carriedOver &&
      rearmingOnlySwapsBuffers(stage.statics, stage.driven, m_midLap, trips, reference, m_settings))
    return;
  sim::Settings settings = m_settings;
  settings.dispatches = m_trips.dispatches;
  const analysis::DataComparison comparison = analysis::compareData(reference, m_program, settings);
  if (comparison.result == analysis::DataComparison::Result::Same)
    return;
  const ChannelId channel = m_midLap.empty() ? m_carriedOver->channel : m_midLap.front();
  m_program.problems.push_back(
      {problem::cannotRearm,
       m_midLap.empty()
           ? text(
                 "a dispatch leaves {0} with a task that the next carries on with, and that cannot "
                 "be started from its beginning instead",
                 channel)
           : text("a dispatch leaves {0} in the middle of a lap, after {1} of a ring of {2}, and "
                  "the "
                  "next cannot start it from the beginning",
                  channel, plural(*trips.at(channel).steadyRuns, "BD run"),
                  stage.driven.at(channel).front().lap()),
       m_midLap.empty() ? m_carriedOver->chain.location
                        : locationOf(stage.directives.chains.at(channel)),
       {{comparison.detail, comparison.inFirst}},
       channel.tile,
       channel});
}

/// Reports the first lane whose length or refills depend on what the simulation could not see.
void Expander::noteGuess(const Feed &feed, const Script &script) {
  const bool isAsWritten =
      feed.mended && !script.openEnded.contains(feed.channel) &&
      std::ranges::none_of(feed.tasks, [](const Task &task) { return task.after.has_value(); });
  const auto hidden = m_trips.guessed.find(feed.channel.tile);
  if (isAsWritten || (hidden == m_trips.guessed.end() && !m_trips.unmodelled) ||
      std::ranges::count(m_program.problems, problem::waitsUnproven, &Problem::kind) > 0)
    return;
  Problem &guess = m_program.problems.emplace_back(
      problem::waitsUnproven, text("the tasks and waits of {0} rest on a guess, ", feed.channel),
      feed.tasks.front().location);
  if (hidden != m_trips.guessed.end()) {
    guess.message += text("since no visible code releases the locks of {0}; open the IR that has "
                          "the cores' code instead of an ELF file, or fold",
                          hidden->second);
  } else {
    guess.message += "since part of the design is not modelled; remove that part, or fold";
    guess.notes.push_back({m_trips.unmodelled->message, m_trips.unmodelled->location});
  }
}

Result<void> Expander::measure(const Program &reference) {
  const bool once = m_stages.front().directives.singleDispatch || m_epochs.size() > 1;
  const bool reshaped = std::ranges::any_of(m_stages, [](const Stage &stage) {
    return std::ranges::any_of(llvm::make_second_range(stage.directives.chains),
                               [](const ChainDirective &own) { return own.fold || own.otherBank; });
  });
  Result<Trips> trips = m_expansion.trips && !once && !reshaped
                            ? *m_expansion.trips
                            : measureTrips(reference, once ? 1 : observedDispatches, m_settings);
  return trips.map([&](Trips &measured) { m_trips = std::move(measured); });
}

void Expander::shrink(Program &program) const {
  if (program.sequence && isEncodable(program))
    program.sequence = m_expansion.keepsWaits ? binary::optimizedSequence(program)
                                              : shrunkSequence(program, m_settings);
}

Result<void> Expander::drive(const Program &reference) {
  if (Result<void> measured = measure(reference); !measured)
    return measured;
  for (Stage &stage : m_stages)
    takeDrivenChains(stage);
  std::vector<std::vector<Feed>> feeds;
  for (std::size_t epoch = 0; epoch < m_epochs.size(); ++epoch) {
    Result<std::vector<Feed>> own = feedsOf(epoch);
    if (!own)
      return tl::unexpected(own.error());
    for (const Feed &feed : *own)
      noteGuess(feed, m_scripts[epoch]);
    feeds.push_back(std::move(*own));
  }
  for (const auto &[stage, configuration] : llvm::zip(m_stages, m_program.configurations))
    configuration = stage.statics.configuration();

  Placer placer(m_program, m_settings);
  for (const auto &[epoch, script, own] : llvm::zip(m_epochs, m_scripts, feeds)) {
    if (epoch.begin > 0)
      placer.append((*m_program.sequence)[epoch.begin - 1]);
    const Stage &stage = m_stages[epoch.configuration.value_or(0)];
    placer.place(std::move(script.steps), std::move(own), stage.statics, stage.directives.wait);
  }
  if (m_settings.stop.stop_requested())
    return fail(problem::cancelled, "cancelled");
  const bool hangs = !placer.problems.empty();
  llvm::append_range(m_program.problems, placer.problems);
  m_program.sequence = std::move(placer).takeSequence();
  if (!hangs)
    shrink(m_program);

  if (m_stages.front().directives.singleDispatch)
    m_program.problems.push_back(
        {problem::singleDispatch,
         "the design is right for one dispatch only; load it again before each run",
         m_program.configurations.front().location});
  noteRearming(reference);
  return {};
}

Program Expander::run() && {
  Program reference = unlimited();
  if (const Result<void> kept = checkMovedBuffers(m_program, reference, m_settings); !kept)
    for (Program *each : {&m_program, &reference})
      each->problems.push_back(kept.error());
  std::optional<SourceLocation> driven;
  for (const Stage &stage : m_stages)
    for (const auto &[channel, directive] : stage.directives.chains)
      if (directive.isDriven() && stage.statics.chains.contains(channel) && !driven)
        driven = locationOf(directive);
  if (!driven &&
      std::ranges::all_of(m_scripts, [](const Script &script) { return script.jobs.empty(); })) {
    shrink(reference);
    return reference;
  }

  Result<void> result = m_program.sequence ? drive(reference)
                                           : fail(problem::remedyIgnored,
                                                  "there is no sequence to drive this chain from");
  if (result)
    return std::move(m_program);
  if (result.error().location.line == 0)
    result.error().location = driven.value_or(SourceLocation{});
  reference.problems.push_back(result.error());
  return reference;
}

} // namespace

Program expand(Program program, const Plan &plan, const sim::Settings &settings,
               Expansion expansion) {
  if (std::ranges::none_of(plan, &Directives::isActive))
    return program;
  return Expander(std::move(program), plan, settings, expansion).run();
}

Program withUnlimitedIds(Program program, const Plan &plan) {
  Plan mends;
  for (const Directives &directives : plan) {
    Directives &own = mends.emplace_back();
    for (const auto &[tile, tasks] : directives.tasks)
      own.tasks[tile].mend = tasks.mend;
  }
  if (std::ranges::none_of(mends, &Directives::isActive))
    return program;
  return Expander(std::move(program), mends, {}, {}).unlimited();
}

} // namespace sluice::fit

#include "engine/fit/Expand.h"

#include "engine/analysis/Compare.h"
#include "engine/binary/Optimize.h"
#include "engine/fit/Fold.h"
#include "engine/fit/Placer.h"
#include "engine/fit/ProblemKinds.h"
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

bool isWait(const Command &command) {
  return std::holds_alternative<cmd::Sync>(command.action) ||
         std::holds_alternative<cmd::Poll>(command.action);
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

/// A batch ends at each reset. With fixed cuts it also ends where the chain goes back, since the
/// IDs start again there.
void cutAtResets(Lane &lane, const std::vector<Reset> &resets, SourceLocation chain) {
  const auto resetAt = [&](int position) {
    const auto found = std::ranges::lower_bound(resets, position, {}, &Reset::position);
    return found != resets.end() && found->position == position ? &*found : nullptr;
  };
  for (std::size_t index = 1; index < lane.runs.size() && !resets.empty(); ++index) {
    const Run &run = lane.runs[index];
    if (run.entry == Run::Entry::SameLink)
      continue;
    const Reset *reset = resetAt(lane.runs[index - 1].position + 1);
    reset = reset ? reset : resetAt(run.position);
    if (reset || (lane.fixedCuts && run.entry == Run::Entry::Jump))
      lane.batches.push_back({.end = index, .location = reset ? reset->location : chain});
  }
  lane.batches.push_back({.end = lane.runs.size(), .location = chain});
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

class Expander {
public:
  Expander(Program program, const Plan &plan, const sim::Settings &settings);

  /// The program with every chain still static, and the mended tasks on overflow IDs.
  [[nodiscard]] Program unlimited();
  Program run() &&;

private:
  Result<void> drive(const Program &reference);
  void takeDrivenChains(Stage &stage);
  void rearmPartners(Stage &stage);
  Result<Lane> laneOf(ChannelId channel, const Stage &stage, const Trip &trip);
  Result<std::vector<Lane>> lanesOf(const Script &script);
  Result<std::vector<Feed>> feedsOf(std::size_t epoch);
  bool rearmingOnlySwapsBuffers();
  void compareLaterDispatches(const Program &reference);
  /// Whether the rings have to carry on from one dispatch to the next.
  [[nodiscard]] bool isRepeated() const { return m_trips.dispatches > 1 && m_epochs.size() == 1; }

  Program m_program;
  sim::Settings m_settings;
  std::vector<Epoch> m_epochs;
  std::vector<Script> m_scripts;
  std::vector<Stage> m_stages;
  Trips m_trips;
  Shapes m_shapes;
  /// Driven chains that a dispatch leaves in the middle of a lap.
  std::vector<ChannelId> m_midLap;
};

Expander::Expander(Program program, const Plan &plan, const sim::Settings &settings)
    : m_program(std::move(program)),
      m_settings{
          .kernels = settings.kernels, .eventLimit = settings.eventLimit, .stop = settings.stop},
      m_epochs(epochsOf(m_program)) {
  Plan directives = plan;
  directives.resize(m_program.configurations.size());
  for (const Epoch &epoch : m_epochs) {
    Directives none;
    m_scripts.push_back(scriptOf(m_program, epoch,
                                 epoch.configuration ? directives[*epoch.configuration] : none,
                                 m_program.problems));
  }
  for (auto [index, own] : llvm::enumerate(directives)) {
    Stage &stage =
        m_stages.emplace_back(own, StaticChains(m_program, static_cast<int>(index), own));
    for (const auto &[from, to] : reshape(stage.statics, own, m_program.problems)) {
      stage.directives.chains.erase(from);
      stage.directives.chains[to] = own.chains.at(from);
    }
  }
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
    StaticChains &statics = m_stages[epoch.configuration.value_or(0)].statics;
    appendUnlimited(*program.sequence, script,
                    [&](TileId tile) { return statics.takeOverflowId(tile); });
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
    if (llvm::any_of(stage.driven,
                     [&](const auto &lane) { return bankOf(lane.first) == bankOf(channel); }))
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
    return trip.steadyRuns && !makesWholeLaps(chains, *trip.steadyRuns);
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

Result<Lane> Expander::laneOf(ChannelId channel, const Stage &stage, const Trip &trip) {
  const std::vector<Chain> &chains = stage.driven.at(channel);
  const ChainDirective &directive = stage.directives.chains.at(channel);
  const bool steady = isRepeated() && trip.steadyRuns;
  if (isRepeated() && !steady)
    m_program.problems.push_back(
        {problem::cannotRearm,
         text("one sequence cannot drive {0} in every dispatch: it finishes {1} BD runs in the "
              "first ones",
              channel,
              llvm::join(llvm::map_range(trip.runsByDispatch,
                                         [](auto runs) { return std::to_string(runs); }),
                         ", ")),
         locationOf(directive),
         {},
         channel.tile,
         channel});
  // What follows, be it a dispatch or a load, must not find the lane still at work.
  const bool endsBeforeLoad = m_epochs.size() > 1 && !trip.runsByDispatch.empty() &&
                              trip.firstRuns == trip.runsByDispatch.front();
  Lane lane{
      .channel = channel, .fixedCuts = !directive.finite, .awaitedAtEnd = steady || endsBeforeLoad};
  if (!Unroller(m_program.device.chip, channel.tile, m_shapes)
           .append(chains, steady ? *trip.steadyRuns : trip.firstRuns, lane.runs))
    return tooManyRuns(channel, directive.location);
  cutAtResets(lane, directive.resets, chains.front().location);
  return lane;
}

/// Jobs with no wait between their pushes become one batch, which needs fewer places in the queue.
Result<std::vector<Lane>> Expander::lanesOf(const Script &script) {
  std::vector<int> waitsBefore{0};
  for (const Command &step : script.steps)
    waitsBefore.push_back(waitsBefore.back() + isWait(step));
  std::vector<Lane> lanes;
  for (const Job &job : script.jobs) {
    auto lane = std::ranges::find(lanes, job.channel, &Lane::channel);
    if (lane == lanes.end())
      lane = lanes.insert(lane, Lane{.channel = job.channel});
    if (!Unroller(m_program.device.chip, job.channel.tile, m_shapes)
             .append({&job.chain, 1}, std::numeric_limits<std::int64_t>::max(), lane->runs))
      return tooManyRuns(job.channel, job.chain.location);
    if (!lane->batches.empty() && !lane->batches.back().awaitedAt &&
        waitsBefore[lane->batches.back().releasedAt] == waitsBefore[job.releasedAt])
      lane->batches.pop_back();
    lane->batches.push_back({lane->runs.size(), job.releasedAt, job.awaitedAt, job.chain.location});
  }
  return lanes;
}

Result<std::vector<Feed>> Expander::feedsOf(std::size_t epoch) {
  if (!m_epochs[epoch].configuration || m_epochs[epoch].begin == m_epochs[epoch].end)
    return {};
  Stage &stage = m_stages[*m_epochs[epoch].configuration];
  std::map<ChannelId, Trip> &trips = m_trips.channels[epoch];
  Result<std::vector<Lane>> lanes = lanesOf(m_scripts[epoch]);
  if (!lanes)
    return tl::unexpected(lanes.error());
  for (const auto &[channel, chains] : stage.driven) {
    Result<Lane> lane = laneOf(channel, stage, trips[channel]);
    if (!lane)
      return tl::unexpected(lane.error());
    if (!lane->runs.empty())
      lanes->push_back(std::move(*lane));
  }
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

/// Whether each ring, from where a dispatch leaves it, does just what it does from its start but
/// for one exchange of buffers that nobody else can notice. That spares a comparison with data.
bool Expander::rearmingOnlySwapsBuffers() {
  const Stage &stage = m_stages.front();
  const StaticChains &statics = stage.statics;
  std::map<std::size_t, std::size_t> swaps;
  for (const ChannelId channel : m_midLap) {
    const std::vector<Chain> &chains = stage.driven.at(channel);
    const Trip &trip = m_trips.channels.front().at(channel);
    const std::int64_t lap = chains.front().lap();
    const std::int64_t shift = *trip.steadyRuns % lap;
    Runs runs;
    if (chains.front().loopsTo != 0 || trip.firstRuns != trip.steadyRuns ||
        !Unroller(statics.chip, channel.tile, m_shapes).append(chains, lap, runs) ||
        std::ssize(runs) != lap)
      return false;
    for (const auto &[index, run] : llvm::enumerate(runs)) {
      const Run &later = runs[(index + shift) % lap];
      const auto from = statics.bufferOf(run.bd());
      const auto to = statics.bufferOf(later.bd());
      if (run.shape != later.shape || !from || !to ||
          swaps.emplace(*from, *to).first->second != to ||
          run.address - statics.rest.buffers[*from].address !=
              later.address - statics.rest.buffers[*to].address)
        return false;
    }
  }

  std::set<TileId> tiles;
  for (const std::size_t buffer : llvm::make_first_range(swaps))
    tiles.insert(statics.rest.buffers[buffer].tile);
  bool unnoticed =
      std::ranges::all_of(tiles, [&](TileId tile) { return statics.ownsMemoryOf(tile); });
  for (const Command &command : statics.rest.setup)
    for (const RawWrite &write : rawWritesOf(command))
      if (const auto *contents = std::get_if<reg::DataMemory>(&write.target))
        unnoticed &= !tiles.contains(contents->tile);
  for (const auto *group : {&statics.chains, &stage.driven})
    for (const auto &[channel, chains] : *group)
      for (const Chain &chain : chains)
        for (const Link &link : chain.links)
          if (tiles.contains(link.bd.memory) && !llvm::is_contained(m_midLap, channel)) {
            const std::optional<std::size_t> buffer = statics.bufferOf(link.bd);
            unnoticed &= buffer && !swaps.contains(*buffer);
          }
  return unnoticed;
}

void Expander::compareLaterDispatches(const Program &reference) {
  sim::Settings settings = m_settings;
  settings.dispatches = m_trips.dispatches;
  const analysis::DataComparison comparison = analysis::compareData(reference, m_program, settings);
  if (comparison.result == analysis::DataComparison::Result::Same)
    return;
  const ChannelId channel = m_midLap.front();
  const Stage &stage = m_stages.front();
  m_program.problems.push_back(
      {problem::cannotRearm,
       text(
           "a dispatch leaves {0} in the middle of a lap, after {1} of a ring of {2}, and the next "
           "cannot start it from the beginning",
           channel, plural(*m_trips.channels.front().at(channel).steadyRuns, "BD run"),
           stage.driven.at(channel).front().lap()),
       locationOf(stage.directives.chains.at(channel)),
       {{comparison.detail, comparison.inFirst}},
       channel.tile,
       channel});
}

Result<void> Expander::drive(const Program &reference) {
  const bool once = m_stages.front().directives.singleDispatch;
  Result<Trips> trips =
      measureTrips(reference, once || m_epochs.size() > 1 ? 1 : observedDispatches, m_settings);
  if (!trips)
    return tl::unexpected(trips.error());
  m_trips = std::move(*trips);

  for (Stage &stage : m_stages)
    takeDrivenChains(stage);
  std::vector<std::vector<Feed>> feeds;
  std::optional<SourceLocation> firstDriven;
  for (std::size_t epoch = 0; epoch < m_epochs.size(); ++epoch) {
    Result<std::vector<Feed>> own = feedsOf(epoch);
    if (!own)
      return tl::unexpected(own.error());
    for (const Feed &feed : *own)
      if (!firstDriven && (!feed.mended || std::ranges::any_of(feed.tasks, [](const Task &task) {
            return task.after.has_value();
          })))
        firstDriven = feed.tasks.front().location;
    feeds.push_back(std::move(*own));
  }
  for (const auto &[stage, configuration] : llvm::zip(m_stages, m_program.configurations))
    configuration = stage.statics.configuration();

  Placer placer(m_program, m_settings);
  for (const auto &[epoch, script, own] : llvm::zip(m_epochs, m_scripts, feeds)) {
    if (epoch.begin > 0)
      placer.append((*m_program.sequence)[epoch.begin - 1]);
    placer.place(std::move(script.steps), std::move(own),
                 m_stages[epoch.configuration.value_or(0)].directives.wait);
  }
  if (m_settings.stop.stop_requested())
    return fail(problem::cancelled, "cancelled");
  const bool hangs = !placer.problems.empty();
  llvm::append_range(m_program.problems, placer.problems);
  m_program.sequence = std::move(placer).takeSequence();
  if (!hangs && isEncodable(m_program))
    m_program.sequence = binary::optimizedSequence(m_program);

  if (firstDriven && m_trips.guessed)
    m_program.problems.push_back(
        {problem::waitsUnproven,
         "the length and the waits of this channel's tasks rest on a guess, because what a core or "
         "command does is not known",
         *firstDriven});
  if (once)
    m_program.problems.push_back(
        {problem::singleDispatch,
         "the design is right for one dispatch only; load it again before each run",
         m_program.configurations.front().location});
  if (!m_midLap.empty() && !rearmingOnlySwapsBuffers())
    compareLaterDispatches(reference);
  return {};
}

Program Expander::run() && {
  Program reference = unlimited();
  std::optional<SourceLocation> driven;
  for (const Stage &stage : m_stages)
    for (const auto &[channel, directive] : stage.directives.chains)
      if (directive.isDriven() && stage.statics.chains.contains(channel) && !driven)
        driven = locationOf(directive);
  if (!driven &&
      std::ranges::all_of(m_scripts, [](const Script &script) { return script.jobs.empty(); }))
    return reference;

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

Program expand(Program program, const Plan &plan, const sim::Settings &settings) {
  if (std::ranges::none_of(plan, &Directives::isActive))
    return program;
  return Expander(std::move(program), plan, settings).run();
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
  return Expander(std::move(program), mends, {}).unlimited();
}

} // namespace sluice::fit

#include "engine/fit/Script.h"

#include "engine/analysis/Resets.h"
#include "engine/binary/Txn.h"
#include "engine/fit/Pattern.h"
#include "engine/fit/ProblemKinds.h"
#include "engine/program/BdCodec.h"
#include "engine/target/Text.h"

#include <llvm/ADT/STLExtras.h>

#include <deque>

namespace sluice::fit {
namespace {

bool isSameTask(const Job &first, const Job &second) {
  return first.chain.loopsTo == second.chain.loopsTo &&
         std::ranges::equal(first.chain.links, second.chain.links, {}, &Link::bd, &Link::bd);
}

std::map<ChannelId, const Job *> lastJobsOf(const Script &script) {
  std::map<ChannelId, const Job *> last;
  for (const Job &job : script.jobs)
    last[job.channel] = &job;
  return last;
}

class ScriptReader {
public:
  ScriptReader(const Configuration &configuration, const StaticChains &statics,
               const Directives &directives);

  Result<Script> read(std::span<const Command> commands);
  /// Reads the commands again, as the next dispatch finds the BDs.
  Result<void> checkNextDispatch(std::span<const Command> commands, const Script &first);

private:
  [[nodiscard]] bool isDriven(ChannelId channel) const { return m_driven.contains(channel); }
  /// Whether its tasks become jobs.
  [[nodiscard]] bool takes(ChannelId channel) const {
    return isDriven(channel) || (m_directives.mends(channel.tile) && !m_static.contains(channel));
  }
  /// Whether the commands that write it are taken out.
  [[nodiscard]] bool takes(Slot slot) const {
    const auto ring = m_rings.find(slot);
    return m_directives.mends(slot.first) || (ring != m_rings.end() && isDriven(ring->second));
  }
  [[nodiscard]] tl::unexpected<Problem> refuse(ChannelId channel, std::string_view reason,
                                               SourceLocation location) const;
  Result<void> readCommand(Command command);
  Result<void> readBdWrite(Command command, std::span<const Slot> slots);
  Result<void> readPush(const cmd::Push &push, SourceLocation location);
  Result<void> readSync(const cmd::Sync &sync, SourceLocation location);
  Result<void> readControl(const Command &command);
  void add(Job job);

  const StaticChains &m_statics;
  const Directives &m_directives;
  Script m_script;
  BdTable m_table;
  std::set<ChannelId> m_static;
  /// Those of them that are steered and driven.
  std::set<ChannelId> m_driven;
  /// The slots of the static chains and of endless jobs, which may be running at any time.
  std::map<Slot, ChannelId> m_rings;
  /// Writes to those slots that were taken out, and that no job has used yet.
  std::map<Slot, SourceLocation> m_unusedWrites;
  /// The slots that the sequence has written whole. What others hold depends on earlier dispatches.
  std::set<Slot> m_fresh;
  bool m_usesOldBds = false;
  /// The jobs whose tokens are still to be taken, oldest first.
  std::map<ChannelId, std::deque<std::size_t>> m_tokens;
  std::map<ChannelId, std::size_t> m_lastJobs;
};

ScriptReader::ScriptReader(const Configuration &configuration, const StaticChains &statics,
                           const Directives &directives)
    : m_statics(statics), m_directives(directives) {
  for (const auto &[channel, directive] : directives.chains)
    if (directive.isDriven() && statics.steered.contains(channel))
      m_driven.insert(channel);
  for (const Command &command : configuration.setup) {
    m_table.apply(command);
    const auto *push = std::get_if<cmd::Push>(&command.action);
    if (!push)
      continue;
    m_static.insert(push->channel);
    Chain chain = m_table.chainOf(*push, command.location).value_or(Chain{});
    for (const Link &link : chain.links)
      m_rings[{push->channel.tile, *link.id}] = push->channel;
    m_table.finish(push->channel.tile, chain);
    if (isDriven(push->channel))
      add({.channel = push->channel, .chain = std::move(chain), .isStatic = true});
  }
}

tl::unexpected<Problem> ScriptReader::refuse(ChannelId channel, std::string_view reason,
                                             SourceLocation location) const {
  const bool driven = isDriven(channel);
  return tl::unexpected(
      Problem{problem::remedyIgnored,
              driven ? text("the chain of {0} stays as written: {1}", channel, reason)
                     : text("the tasks of {0} stay as written: {1}", channel.tile, reason),
              location,
              {},
              channel.tile,
              driven ? std::optional(channel) : std::nullopt});
}

void ScriptReader::add(Job job) {
  if (job.isStatic || job.chain.loopsTo)
    m_script.openEnded.insert(job.channel);
  if (job.chain.token)
    m_tokens[job.channel].push_back(m_script.jobs.size());
  m_lastJobs[job.channel] = m_script.jobs.size();
  m_script.jobs.push_back(std::move(job));
}

Result<Script> ScriptReader::read(std::span<const Command> commands) {
  for (const Command &command : commands)
    if (const Result<void> done = readCommand(command); !done)
      return tl::unexpected(done.error());
  m_tokens.clear();
  m_lastJobs.clear();
  if (m_unusedWrites.empty())
    return std::exchange(m_script, {});
  const auto &[slot, location] = *m_unusedWrites.begin();
  return refuse(m_rings.at(slot),
                "this changes a BD of a chain that has started; reset the channel first, and push "
                "the chain again afterwards",
                location);
}

Result<void> ScriptReader::checkNextDispatch(std::span<const Command> commands,
                                             const Script &first) {
  if (!m_usesOldBds || m_directives.singleDispatch)
    return {};
  return read(commands).and_then([&](const Script &second) -> Result<void> {
    for (const auto &[job, again] :
         llvm::zip(llvm::reverse(first.jobs), llvm::reverse(second.jobs)))
      if (!isSameTask(job, again))
        return refuse(
            job.channel,
            "the next dispatch finds this task's BDs changed; write them whole before the "
            "push, or allow a single dispatch (--single-dispatch)",
            job.chain.location);
    return {};
  });
}

Result<void> ScriptReader::readCommand(Command command) {
  if (const auto slots = slotsWrittenBy(command); !slots.empty())
    return readBdWrite(std::move(command), slots);
  if (const auto *push = std::get_if<cmd::Push>(&command.action))
    return readPush(*push, command.location);
  if (const auto *sync = std::get_if<cmd::Sync>(&command.action))
    return readSync(*sync, command.location);
  return readControl(command).map([&] { m_script.steps.push_back(std::move(command)); });
}

Result<void> ScriptReader::readBdWrite(Command command, std::span<const Slot> slots) {
  const TileId tile = slots.front().first;
  auto *whole = std::get_if<cmd::WriteBd>(&command.action);
  if (whole)
    m_fresh.insert(slots.front());
  const bool changesExcess = !whole && !std::holds_alternative<cmd::PatchBd>(command.action) &&
                             std::ranges::any_of(slots, [&](Slot slot) {
                               const Bd *bd = m_table.find(slot);
                               return bd && checkLimits(m_statics.chip, slot.first, *bd);
                             });
  m_table.apply(command);

  const auto isTaken = [&](Slot slot) { return takes(slot); };
  const auto taken = std::ranges::find_if(slots, isTaken);
  if (taken == slots.end()) {
    if (whole && m_directives.tasks.contains(tile) && m_directives.tasks.at(tile).fold &&
        checkLimits(m_statics.chip, tile, *whole->bd))
      if (const std::optional<Bd> bd = refactored(tile.kind(), *whole->bd))
        whole->bd = std::make_shared<const Bd>(*bd);
    m_script.steps.push_back(std::move(command));
    return {};
  }
  const ChannelId concerned = m_rings.contains(*taken) ? m_rings.at(*taken) : ChannelId{tile};
  if (changesExcess)
    return refuse(
        concerned,
        "this writes a register of a BD that its registers cannot hold; write the BD whole",
        command.location);
  if (!std::ranges::all_of(slots, isTaken) ||
      !std::ranges::all_of(rawWritesOf(command), [](const RawWrite &write) {
        return std::holds_alternative<reg::BdWord>(write.target);
      }))
    return refuse(concerned, "this block writes other registers along with a BD; split it",
                  command.location);
  for (const Slot &slot : slots)
    if (m_rings.contains(slot))
      m_unusedWrites.try_emplace(slot, command.location);
  return {};
}

Result<void> ScriptReader::readPush(const cmd::Push &push, SourceLocation location) {
  const TileId tile = push.channel.tile;
  std::optional<Chain> chain = m_table.chainOf(push, location);
  if (chain)
    m_table.finish(tile, *chain);
  if (!takes(push.channel)) {
    // What such a task needs of the sequence's BDs would be taken out.
    if (m_directives.mends(tile) &&
        (m_statics.pinned.contains(push.channel) || !m_statics.isRestatable(push.channel)))
      return refuse(push.channel,
                    "this one's channel also has a static chain; make that chain finite too",
                    location);
    m_script.steps.push_back({push, location});
    return {};
  }
  if (!chain)
    return refuse(push.channel,
                  "this task reaches a BD that is not written, or whose iteration an endless task "
                  "has moved on; write the BD before the push",
                  location);
  for (const Link &link : chain->links) {
    const Slot slot{tile, *link.id};
    m_usesOldBds |= !m_fresh.contains(slot);
    m_unusedWrites.erase(slot);
    if (chain->loopsTo && takes(slot))
      m_rings.try_emplace(slot, push.channel);
  }
  add({push.channel, std::move(*chain), m_script.steps.size()});
  return {};
}

Result<void> ScriptReader::readSync(const cmd::Sync &sync, SourceLocation location) {
  const auto channels = channelsOf(sync);
  if (std::ranges::none_of(channels, [&](ChannelId channel) { return takes(channel); })) {
    m_script.steps.push_back({sync, location});
    return {};
  }
  for (const ChannelId channel : channels) {
    if (takes(channel)) {
      std::deque<std::size_t> &tokens = m_tokens[channel];
      if (tokens.empty() || m_script.jobs[tokens.front()].chain.loopsTo)
        return refuse(channel, "no task sends the token that this waits for", location);
      m_script.jobs[tokens.front()].awaitedAt = m_script.steps.size();
      tokens.pop_front();
    }
    m_script.steps.push_back({cmd::Sync{channel}, location});
  }
  return {};
}

Result<void> ScriptReader::readControl(const Command &command) {
  if (const auto *opaque = std::get_if<cmd::Verbatim>(&command.action);
      opaque && !binary::isInert(*opaque))
    for (const auto &[tile, tasks] : m_directives.tasks)
      if (tasks.mend)
        return refuse({tile}, "this command is not modelled, and may name a BD by its ID",
                      command.location);
  for (const RawWrite &write : rawWritesOf(command))
    if (const auto *control = std::get_if<reg::ChannelControl>(&write.target);
        control && takes(control->channel) && changesMode(*control, write.setBits))
      return refuse(control->channel,
                    "this pauses a channel or changes its mode, which is not modelled",
                    command.location);
  if (const std::optional<sim::QueuePoll> poll = queuePollOf(command);
      poll && poll->pendingTasks > 0)
    m_script.counted.insert(poll->channel);
  if (const std::optional<ChannelId> reset = analysis::resetBy(command.action).channel;
      reset && takes(*reset)) {
    m_script.openEnded.insert(*reset);
    if (const auto last = m_lastJobs.find(*reset); last != m_lastJobs.end())
      m_script.jobs[last->second].endsAtReset = true;
  }
  return {};
}

} // namespace

Result<Script> scriptOf(const Program &program, const Epoch &epoch, const StaticChains &statics,
                        const Directives &directives) {
  const Configuration unknown;
  ScriptReader reader(epoch.configuration ? program.configurations[*epoch.configuration] : unknown,
                      statics, directives);
  Result<Script> script = reader.read(epoch.of(program));
  if (!script)
    return script;
  const std::map<ChannelId, const Job *> lastJobs = lastJobsOf(*script);
  for (const ChannelId channel : llvm::make_first_range(lastJobs))
    if (channel.direction == Direction::S2MM && analysis::receivesTrace(program, channel))
      script->traces.insert(channel);
  // A load puts the BDs back.
  if (epoch.end - epoch.begin == program.sequence->size())
    if (const Result<void> same = reader.checkNextDispatch(epoch.of(program), *script); !same)
      return tl::unexpected(same.error());
  return script;
}

void followFolds(Script &script, const StaticChains &statics) {
  std::map<ChannelId, std::size_t> started;
  for (Job &job : script.jobs)
    if (statics.steered.contains(job.channel) && statics.isRestatable(job.channel)) {
      const Chain &chain =
          statics.chains.at(job.channel)[job.isStatic ? started[job.channel]++ : 0];
      job.chain.links = chain.links;
      job.chain.runs = chain.runs;
    }
}

void appendUnlimited(Commands &commands, const Script &script, StaticChains &statics) {
  auto job = script.jobs.begin();
  for (Step step = 0; step <= script.steps.size(); ++step) {
    for (; job != script.jobs.end() && job->releasedAt == step; ++job) {
      if (job->isStatic)
        continue;
      Chain chain = job->chain;
      for (Link &link : chain.links)
        link.id = statics.takeOverflowId(job->channel.tile);
      chain.token = job->awaitedAt.has_value();
      appendChain(commands, job->channel, chain);
    }
    if (step < script.steps.size())
      statics.appendStep(commands, script.steps[step]);
  }
  for (const auto &[channel, last] : lastJobsOf(script))
    if (isOutput(channel) && !last->awaitedAt && !script.openEnded.contains(channel) &&
        !script.traces.contains(channel))
      commands.push_back({idlePollOf(channel), last->chain.location});
}

} // namespace sluice::fit

#include "engine/analysis/Resources.h"

#include "engine/analysis/ProblemKinds.h"
#include "engine/program/BdCodec.h"
#include "engine/target/Text.h"
#include "engine/target/Timing.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>

namespace sluice::analysis {
namespace {

struct Change {
  sim::StepIndex step;
  /// -1 sorts first: an ID that is freed can be taken in the same step.
  int delta;
  ChannelId channel;

  bool operator<(const Change &other) const {
    return std::tie(step, delta) < std::tie(other.step, other.delta);
  }
};

void sweep(const sim::Trace &trace, std::vector<Change> &changes, BankUse &use) {
  std::sort(changes.begin(), changes.end());
  int held = 0;
  std::size_t peakAt = 0;
  for (const auto &[index, change] : llvm::enumerate(changes)) {
    held += change.delta;
    const Cycles time = trace.step(change.step).ended;
    if (!use.samples.empty() && use.samples.back().time == time)
      use.samples.pop_back();
    use.samples.push_back({time, held});
    if (held > use.peak) {
      use.peak = held;
      use.peakMoment = time;
      peakAt = index;
    }
  }
  std::map<ChannelId, int> holders;
  for (const Change &change : std::span(changes).first(peakAt + 1))
    holders[change.channel] += change.delta;
  for (const auto &[channel, ids] : holders)
    if (ids > 0)
      use.holders.push_back({channel, ids});
  std::ranges::sort(use.holders, {}, [](const BankHolder &holder) {
    return std::pair(-holder.ids, holder.channel);
  });
}

/// The BDs of one bank that got no ID.
struct Shortage {
  std::set<BdId> ids;
  SourceLocation first;
};

class FitCheck {
public:
  explicit FitCheck(const Narrator &narrator) : m_narrator(narrator) {}

  void scan(const Commands &commands) {
    for (const Command &command : commands) {
      if (const auto *write = std::get_if<cmd::WriteBd>(&command.action)) {
        if (auto problem = checkLimits(m_narrator.program().device.chip, write->tile, *write->bd))
          report(std::move(*problem), command.location, write->tile);
        if (write->id >= firstOverflowBdId)
          m_unnumbered.try_emplace({write->tile, write->id}, command.location);
      } else if (const auto *push = std::get_if<cmd::Push>(&command.action);
                 push && push->runs > maxTaskRuns) {
        report({problem::fieldOverLimit,
                text("a task can run at most {0} times, not {1}", maxTaskRuns, push->runs)},
               command.location, push->channel.tile);
      }
    }
  }

  /// BDs that the sequence puts together from single words.
  void scanAssembled(const sim::Trace &trace) {
    for (const sim::BdVersionIndex index : trace.chains) {
      const sim::BdVersion &version = trace.bds[raw(index)];
      const Command &writer = *trace.step(version.writtenBy).command;
      if (!std::holds_alternative<cmd::WriteBd>(writer.action))
        if (auto problem = checkLimits(m_narrator.program().device.chip, version.tile, *version.bd))
          report(std::move(*problem), writer.location, version.tile);
    }
  }

  Problems finish(std::vector<BankUse> &banks) && {
    std::map<BankId, Shortage> shortages;
    for (const BankUse &bank : banks) {
      for (const BdLifetime &lifetime : bank.lifetimes) {
        if (lifetime.id < firstOverflowBdId)
          continue;
        const auto unnumbered = m_unnumbered.find({bank.bank.tile, lifetime.id});
        Shortage &shortage = shortages[bank.bank];
        if (shortage.ids.empty() && unnumbered != m_unnumbered.end())
          shortage.first = unnumbered->second;
        shortage.ids.insert(lifetime.id);
      }
    }
    Problems problems;
    for (BankUse &bank : banks) {
      const auto shortage = shortages.find(bank.bank);
      if (shortage == shortages.end())
        continue;
      problems.push_back(describe(bank, shortage->second));
      std::erase_if(m_unnumbered,
                    [&](const auto &entry) { return entry.first.first == bank.bank.tile; });
    }
    std::set<TileId> reported;
    for (const auto &[slot, location] : m_unnumbered)
      if (reported.insert(slot.first).second)
        problems.push_back({problem::bdExhausted,
                            text("{0} has no BD ID left for this transfer", slot.first),
                            location,
                            {},
                            slot.first});
    llvm::append_range(problems, m_problems);
    return problems;
  }

private:
  void report(Problem problem, SourceLocation location, TileId tile) {
    constexpr std::size_t mostReported = 20;
    if (m_problems.size() == mostReported ||
        std::ranges::count(m_problems, location, &Problem::location) > 0)
      return;
    problem.location = location;
    problem.tile = tile;
    m_problems.push_back(std::move(problem));
  }

  [[nodiscard]] Problem describe(BankUse &bank, const Shortage &shortage) const {
    const int inUse = bank.peak;
    if (inUse <= bank.limit)
      bank.peak = bank.limit + static_cast<int>(shortage.ids.size());
    Problem problem{problem::bdExhausted,
                    text("{0} needs {1} BD IDs and has {2}: {3} short", bank.bank, bank.peak,
                         bank.limit, bank.peak - bank.limit),
                    shortage.first,
                    {},
                    bank.bank.tile,
                    bank.holders.front().channel,
                    bank.peakMoment};
    const sim::Trace &trace = m_narrator.trace();
    for (const BankHolder &holder : bank.holders) {
      const sim::ChannelTrace *channel = trace.find(holder.channel);
      const sim::Task *task = channel ? &channel->tasks.front() : nullptr;
      problem.notes.push_back(
          {text("{0} holds {1}{2}", m_narrator.name(holder.channel), holder.ids,
                task && task->endless ? ", for ever, as its chain is a ring" : ""),
           task ? trace.step(task->pushedBy).command->location : SourceLocation{}});
    }
    if (inUse <= bank.limit)
      problem.notes.push_back({text(
          "only {0} are in use at once; the others belong to tasks that are over but not yet freed",
          inUse)});
    if (bank.bank.bank != Bank::Whole)
      problem.notes.push_back({text("channels {0} of both directions share this bank",
                                    bank.bank.bank == Bank::Even ? "0, 2 and 4" : "1, 3 and 5")});
    return problem;
  }

  const Narrator &m_narrator;
  std::map<std::pair<TileId, BdId>, SourceLocation> m_unnumbered;
  Problems m_problems;
};

} // namespace

std::vector<BankUse> bankUseOf(const sim::Trace &trace, std::span<const BdTenure> tenures) {
  std::map<BankId, std::pair<BankUse, std::vector<Change>>> banks;
  for (const auto &[index, tenure] :
       llvm::enumerate(tenures.first(std::min(tenures.size(), trace.bds.size())))) {
    if (!tenure.channel)
      continue;
    const sim::BdVersion &version = trace.bds[index];
    auto &[use, changes] = banks[bankOf(*tenure.channel)];
    const bool freed = tenure.freedBy && raw(*tenure.freedBy) < std::ssize(trace.commands) &&
                       trace.step(*tenure.freedBy).ended != never;
    use.lifetimes.push_back({version.id, sim::BdVersionIndex{static_cast<int>(index)},
                             *tenure.channel, trace.step(version.writtenBy).ended,
                             freed ? trace.step(*tenure.freedBy).ended : trace.end});
    changes.push_back({version.writtenBy, 1, *tenure.channel});
    if (freed)
      changes.push_back({*tenure.freedBy, -1, *tenure.channel});
  }
  std::vector<BankUse> uses;
  for (auto &[bank, entry] : banks) {
    auto &[use, changes] = entry;
    use.bank = bank;
    use.limit = idsOf(bank).count;
    sweep(trace, changes, use);
    uses.push_back(std::move(use));
  }
  return uses;
}

Problems checkFit(const Narrator &narrator, std::vector<BankUse> &banks) {
  FitCheck check(narrator);
  for (const Configuration &configuration : narrator.program().configurations)
    check.scan(configuration.setup);
  if (narrator.program().sequence)
    check.scan(*narrator.program().sequence);
  check.scanAssembled(narrator.trace());
  return std::move(check).finish(banks);
}

std::vector<ChannelTime> channelTimesOf(const sim::Trace &trace, Chip chip) {
  const Cycles from = trace.dispatches.empty() ? Cycles(0) : trace.dispatches.front().began;
  const Cycles until =
      trace.dispatches.empty() ? trace.end : std::min(trace.dispatches.back().ended, trace.end);
  const auto within = [&](Cycles begin, Cycles end) {
    return std::clamp(end, from, until) - std::clamp(begin, from, until);
  };
  std::vector<ChannelTime> times;
  for (const sim::ChannelTrace &channel : trace.channels) {
    ChannelTime time{channel.id};
    Cycles busy;
    for (const sim::Task &task : channel.tasks) {
      Cycles loaded = task.started;
      for (const sim::BdRun &run :
           std::span(channel.runs).subspan(task.firstRun, task.endRun - task.firstRun)) {
        const Cycles acquired = std::min(run.acquired, run.ended);
        const Bd &bd = trace.bdOf(run);
        if (bd.acquire)
          time.waitingForLock += within(loaded, acquired);
        busy += within(loaded, run.ended);
        if (!run.abandoned && run.ended != never)
          time.moved += bd.length;
        loaded = run.ended;
      }
    }
    time.moved += channel.movedInLastRun;
    time.moving = std::min(Cycles(time.moved.count / timingOf(chip).streamWordsPerCycle),
                           busy - time.waitingForLock);
    time.waitingForStream = busy - time.waitingForLock - time.moving;
    time.idle = until - from - busy;
    times.push_back(time);
  }
  std::ranges::sort(times, {}, [](const ChannelTime &time) {
    return std::pair(-time.moving.count, time.channel);
  });
  return times;
}

} // namespace sluice::analysis

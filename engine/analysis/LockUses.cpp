#include "engine/analysis/LockUses.h"

#include "engine/sim/Polls.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>

namespace sluice::analysis {
namespace {

using sim::AgentId;
using Kind = LockUse::Kind;

/// A BD has its lock before it moves words. For others, the acquire is the whole step.
Event acquireEvent(AgentId agent, int run) {
  return {agent, run, agent.kind == AgentId::Kind::Channel ? Phase::Ready : Phase::Moved};
}

LockUse useOf(const sim::Trace &trace, const sim::LockEvent &event) {
  const AgentId agent = event.agent();
  if (event.kind == sim::LockEvent::Kind::Set)
    return {{agent, event.run, Phase::Done}, Kind::Set, event.valueAfter};

  const auto ofAcquire = [&](const Acquire &acquire) {
    return LockUse{acquireEvent(agent, event.run),
                   acquire.mode == Acquire::Mode::Take ? Kind::Take : Kind::Equal, acquire.value};
  };
  const auto ofRelease = [&](const Release &release) {
    return LockUse{{agent, event.run, Phase::Done}, Kind::Release, release.value};
  };
  const bool acquires = event.kind == sim::LockEvent::Kind::Acquire;
  if (agent.kind == AgentId::Kind::Channel) {
    const Bd &bd = trace.bdOf(trace.channels[agent.index].runs[event.run]);
    return acquires ? ofAcquire(*bd.acquire) : ofRelease(*bd.release);
  }
  const auto ofAction = [&](const auto &action) {
    return acquires ? ofAcquire(std::get<Acquire>(action)) : ofRelease(std::get<Release>(action));
  };
  if (agent.kind == AgentId::Kind::Firmware)
    return ofAction(sim::meaningOf(std::get<cmd::Poll>(trace.commands[event.run].command->action)));
  const sim::CoreTrace &core = trace.cores[agent.index];
  return ofAction(core.operations[core.runs[event.run].operation].action);
}

struct Miss {
  LockUse use;
  /// The reset that ended the wait, or the end of Trace::commands.
  sim::StepIndex until;
};

/// By lock, in the order in which the waits ended.
std::map<LockId, std::vector<Miss>> missesOf(const sim::Trace &trace) {
  const sim::StepIndex end{static_cast<int>(trace.commands.size())};
  std::map<LockId, std::vector<Miss>> misses;
  const auto add = [&](AgentId agent, std::int64_t run, const Acquire *acquire,
                       std::optional<sim::StepIndex> reset) {
    if (acquire)
      misses[acquire->lock].push_back(
          {{acquireEvent(agent, static_cast<int>(run)),
            acquire->mode == Acquire::Mode::Take ? Kind::MissedTake : Kind::MissedEqual,
            acquire->value},
           reset.value_or(end)});
  };
  for (const auto &[index, channel] : llvm::enumerate(trace.channels))
    for (const sim::Task &task : channel.tasks)
      if (task.endRun > task.firstRun && channel.runs[task.endRun - 1].acquired == never)
        if (const Bd &bd = trace.bdOf(channel.runs[task.endRun - 1]); bd.acquire)
          add(channelAgent(index), task.endRun - 1, &*bd.acquire, task.resetBy);
  for (const auto &[index, core] : llvm::enumerate(trace.cores))
    if (!core.runs.empty() && core.runs.back().done == never)
      add(coreAgent(index), std::ssize(core.runs) - 1,
          std::get_if<Acquire>(&core.operations[core.runs.back().operation].action),
          core.stoppedBy);
  if (!trace.commands.empty() && trace.commands.back().ended == never)
    if (const auto *poll = std::get_if<cmd::Poll>(&trace.commands.back().command->action)) {
      const sim::PollMeaning meaning = sim::meaningOf(*poll);
      add({}, raw(end) - 1, std::get_if<Acquire>(&meaning), std::nullopt);
    }
  for (auto &[lock, ofLock] : misses)
    std::ranges::sort(ofLock, {}, &Miss::until);
  return misses;
}

bool isAfter(const sim::Trace &trace, const sim::LockEvent &event, sim::StepIndex step) {
  if (event.kind == sim::LockEvent::Kind::Set)
    return event.run >= raw(step);
  return raw(step) < std::ssize(trace.commands) && trace.timeOf(event) > trace.step(step).ended;
}

} // namespace

std::vector<std::vector<LockUse>> lockUsesOf(const sim::Trace &trace) {
  std::map<LockId, std::vector<Miss>> missesByLock = missesOf(trace);
  std::vector<std::vector<LockUse>> all;
  for (const sim::LockTrace &lock : trace.locks) {
    const std::vector<Miss> &misses = missesByLock[lock.id];
    std::vector<LockUse> &uses = all.emplace_back();
    uses.reserve(lock.events.size() + misses.size());
    const auto add = [&](const LockUse &use) {
      if (use.value != 0 || use.kind == Kind::Set || use.waitsForValue())
        uses.push_back(use);
    };
    auto miss = misses.begin();
    for (const sim::LockEvent &event : lock.events) {
      for (; miss != misses.end() && isAfter(trace, event, miss->until); ++miss)
        add(miss->use);
      add(useOf(trace, event));
    }
    for (; miss != misses.end(); ++miss)
      add(miss->use);
  }
  return all;
}

std::optional<sim::StepIndex> resetOf(const sim::Trace &trace, Event event) {
  if (event.agent.kind == AgentId::Kind::Channel)
    return trace.channels[event.agent.index].taskOf(event.run()).resetBy;
  if (event.agent.kind == AgentId::Kind::Core)
    return trace.cores[event.agent.index].stoppedBy;
  return std::nullopt;
}

bool hasResets(const sim::Trace &trace) {
  return llvm::any_of(trace.cores, [](const auto &core) { return core.stoppedBy.has_value(); }) ||
         llvm::any_of(trace.channels, [](const sim::ChannelTrace &channel) {
           return llvm::any_of(channel.tasks,
                               [](const auto &task) { return task.resetBy.has_value(); });
         });
}

} // namespace sluice::analysis

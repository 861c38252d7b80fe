#include "engine/fit/Shrink.h"

#include "engine/analysis/Dependencies.h"
#include "engine/analysis/LockOrder.h"
#include "engine/binary/Optimize.h"
#include "engine/fit/Chain.h"
#include "engine/sim/Simulator.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <deque>

namespace sluice::fit {
namespace {

using analysis::Phase;
using sim::StepIndex;

/// The channel of a Sync for one token, or of a poll for idleness.
std::optional<ChannelId> awaitedBy(const Command &command) {
  if (const auto *sync = std::get_if<cmd::Sync>(&command.action))
    return sync->columns == 1 && sync->rows == 1 ? std::optional(sync->channel) : std::nullopt;
  const std::optional<sim::QueuePoll> queue = queuePollOf(command);
  return queue && queue->pendingTasks == 0 ? std::optional(queue->channel) : std::nullopt;
}

/// Whether another channel can show that a task of this one is over, given the task's last BD. Only
/// its release tells that a receiver has stored its words, and a sender's release comes after
/// anything that its words can prove.
bool othersCanProve(ChannelId channel, const Bd &last) {
  return (channel.direction == Direction::S2MM) == last.release.has_value();
}

/// Whether another channel is awaited between the push of a task that others can prove and the
/// firmware's next action after the wait for it. That spares most sequences the simulation.
bool hasCandidates(const Commands &sequence) {
  struct Task {
    std::size_t pushedAt = 0;
    bool provable = false;
  };
  struct Channel {
    std::deque<Task> tokens;
    Task last;
    std::size_t awaitedAt = 0;
  };
  std::map<ChannelId, Channel> channels;
  std::map<TileId, std::array<const Bd *, raw(firstOverflowBdId)>> tables;
  std::map<ChannelId, std::size_t> provableSince;
  for (const auto &[position, command] : llvm::enumerate(sequence)) {
    if (const std::optional<ChannelId> id = awaitedBy(command)) {
      Channel &channel = channels[*id];
      Task task = channel.last;
      if (std::holds_alternative<cmd::Sync>(command.action) && !channel.tokens.empty()) {
        task = channel.tokens.front();
        channel.tokens.pop_front();
      }
      channel.awaitedAt = position;
      if (task.provable)
        provableSince.try_emplace(*id, task.pushedAt);
      for (const auto &[subject, since] : provableSince)
        for (const auto &[witness, other] : channels)
          if (witness != subject && other.awaitedAt > since)
            return true;
      continue;
    }
    provableSince.clear();
    if (const auto *write = std::get_if<cmd::WriteBd>(&command.action)) {
      tables[write->tile][raw(write->id)] = write->bd.get();
    } else if (const auto *push = std::get_if<cmd::Push>(&command.action)) {
      const auto &table = tables[push->channel.tile];
      const Bd *last = table[raw(push->first) % table.size()];
      for (std::size_t length = 1; last && last->next && length < table.size(); ++length)
        last = table[raw(*last->next) % table.size()];
      Channel &channel = channels[push->channel];
      channel.last = {position, last && othersCanProve(push->channel, *last)};
      if (push->token)
        channel.tokens.push_back(channel.last);
    }
  }
  return false;
}

/// Finds the waits that tell the firmware nothing, in any dispatch of a trace, which it does not
/// know anyway by the time it next acts.
class WaitJudge {
public:
  WaitJudge(const Commands &sequence, const sim::Trace &trace,
            const analysis::HappensBefore &order);

  /// Each with the push whose token it takes, or with itself if it is a poll.
  std::map<std::size_t, std::size_t> impliedWaits() &&;

private:
  struct Wait {
    StepIndex step;
    const sim::ChannelTrace *channel;
    const sim::Task *task;
  };

  [[nodiscard]] std::size_t positionOf(StepIndex step) const {
    return m_trace.step(step).command - m_sequence.data();
  }
  [[nodiscard]] std::optional<Wait> waitAt(StepIndex step) const;
  void judge(std::span<Wait> neighbours, StepIndex dispatchStart);

  const Commands &m_sequence;
  const sim::Trace &m_trace;
  analysis::HappensBefore::Cut m_known;
  std::map<std::pair<StepIndex, ChannelId>, const sim::Task *> m_tokens;
  std::map<std::size_t, std::size_t> m_implied;
  std::set<std::size_t> m_needed;
};

WaitJudge::WaitJudge(const Commands &sequence, const sim::Trace &trace,
                     const analysis::HappensBefore &order)
    : m_sequence(sequence), m_trace(trace), m_known(order) {
  for (const sim::ChannelTrace &channel : trace.channels)
    for (const sim::Task &task : channel.tasks)
      if (task.awaitedBy)
        m_tokens[{*task.awaitedBy, channel.id}] = &task;
}

std::optional<WaitJudge::Wait> WaitJudge::waitAt(StepIndex step) const {
  const Command &command = *m_trace.step(step).command;
  const std::optional<ChannelId> id = awaitedBy(command);
  const sim::ChannelTrace *channel = id ? m_trace.find(*id) : nullptr;
  if (!channel)
    return std::nullopt;
  if (std::holds_alternative<cmd::Sync>(command.action))
    return Wait{step, channel, m_tokens.at({step, *id})};
  const auto later = std::ranges::lower_bound(channel->tasks, step, {}, &sim::Task::pushedBy);
  if (later == channel->tasks.begin())
    return std::nullopt;
  return Wait{step, channel, &*std::prev(later)};
}

/// Only a task that ends later can imply another, so those come first.
void WaitJudge::judge(std::span<Wait> neighbours, StepIndex dispatchStart) {
  if (neighbours.empty())
    return;
  m_known.extend({StepIndex{raw(neighbours.front().step) - 1}, Phase::Done});
  std::ranges::sort(neighbours, std::greater{},
                    [](const Wait &wait) { return std::pair(wait.task->ended, wait.step); });
  for (const auto &[step, channel, task] : neighbours) {
    const std::size_t position = positionOf(step);
    if (task->resetBy) {
      m_needed.insert(position);
      continue;
    }
    const sim::AgentId agent = analysis::channelAgent(channel - m_trace.channels.data());
    const int run = task->endRun - 1;
    const Command &push = *m_trace.step(task->pushedBy).command;
    const bool isOwn = task->pushedBy >= dispatchStart &&
                       std::holds_alternative<cmd::Push>(push.action) &&
                       std::less_equal{}(m_sequence.data(), &push) &&
                       std::less{}(&push, m_sequence.data() + position);
    const Phase over = channel->id.direction == Direction::S2MM ? Phase::Done : Phase::Moved;
    if (isOwn && othersCanProve(channel->id, m_trace.bdOf(channel->runs[run])) &&
        m_known.contains({agent, run, over})) {
      m_implied[position] = task->awaitedBy == step ? positionOf(task->pushedBy) : position;
    } else {
      m_needed.insert(position);
      m_known.extend({agent, run, Phase::Done});
    }
  }
}

std::map<std::size_t, std::size_t> WaitJudge::impliedWaits() && {
  auto dispatch = m_trace.dispatches.begin();
  std::vector<Wait> neighbours;
  for (int index = raw(dispatch->firstStep); index < std::ssize(m_trace.commands); ++index) {
    const StepIndex step{index};
    const bool startsDispatch =
        std::next(dispatch) != m_trace.dispatches.end() && std::next(dispatch)->firstStep == step;
    const std::optional<Wait> wait = waitAt(step);
    if (!wait || startsDispatch) {
      judge(neighbours, dispatch->firstStep);
      neighbours.clear();
    }
    dispatch += startsDispatch;
    if (wait)
      neighbours.push_back(*wait);
    else if (awaitedBy(*m_trace.step(step).command))
      m_needed.insert(positionOf(step));
  }
  judge(neighbours, dispatch->firstStep);
  std::erase_if(m_implied, [&](const auto &wait) { return m_needed.contains(wait.first); });
  return std::move(m_implied);
}

/// A run whose last dispatch leaves the array as it found it, so that all later ones do the same.
/// All that can happen does, since a release that only more buffering allows weakens what an
/// acquire proves. Empty unless all of the design is visible and its events have but one order.
std::optional<sim::Trace> steadyRunOf(const Program &program, const sim::Settings &given) {
  sim::Settings settings{.buffering = sim::Buffering::Most,
                         .patientFirmware = true,
                         .kernels = given.kernels,
                         .eventLimit = given.eventLimit,
                         .stop = given.stop};
  // The first may differ, as rings run ahead into free buffers.
  for (settings.dispatches = 1; settings.dispatches <= 2; ++settings.dispatches) {
    sim::Trace trace = sim::simulate(program, settings);
    if (trace.outcome != sim::Outcome::Finished || verdictOf(trace.faults) != Verdict::Completes ||
        !trace.packets.empty() || std::ranges::any_of(trace.locks, &sim::LockTrace::ideal))
      break;
    if (trace.dispatches.back().restoredState)
      return trace;
  }
  return std::nullopt;
}

std::map<std::size_t, std::size_t> impliedWaitsOf(const Program &program,
                                                  const sim::Settings &settings) {
  if (verdictOf(program.problems) != Verdict::Completes || !hasCandidates(*program.sequence))
    return {};
  const std::optional<sim::Trace> trace = steadyRunOf(program, settings);
  if (!trace)
    return {};
  analysis::HappensBefore order(*trace);
  analysis::addFirmwareDependencies(*trace, order);
  analysis::addStreamDependencies(*trace, order);
  if (verdictOf(analysis::orderLocks({program, *trace, *trace}, order)) != Verdict::Completes)
    return {};
  return WaitJudge(*program.sequence, *trace, order).impliedWaits();
}

} // namespace

Commands shrunkSequence(const Program &program, const sim::Settings &settings) {
  const std::map<std::size_t, std::size_t> implied = impliedWaitsOf(program, settings);
  if (implied.empty())
    return binary::optimizedSequence(program);
  Program pruned = program;
  Commands &sequence = *pruned.sequence;
  for (const std::size_t source : llvm::make_second_range(implied))
    if (auto *push = std::get_if<cmd::Push>(&sequence[source].action))
      push->token = false;
  Commands kept;
  for (auto [position, command] : llvm::enumerate(sequence))
    if (!implied.contains(position))
      kept.push_back(std::move(command));
  sequence = std::move(kept);
  return binary::optimizedSequence(pruned);
}

} // namespace sluice::fit

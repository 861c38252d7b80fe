#include "engine/analysis/SequenceSafety.h"

#include "engine/analysis/Dependencies.h"
#include "engine/analysis/ProblemKinds.h"
#include "engine/analysis/Resets.h"
#include "engine/sim/Polls.h"
#include "engine/target/Text.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <set>

namespace sluice::analysis {
namespace {

using sim::StepIndex;

struct TaskRef {
  int channel;
  int task;
};

class SequenceWalk {
public:
  SequenceWalk(const Narrator &narrator, const HappensBefore &order)
      : m_narrator(narrator), m_trace(narrator.trace()), m_order(order), m_known(order),
        m_resets(narrator, order, m_known), m_queues(m_trace.channels.size()),
        m_users(m_trace.bds.size()) {
    m_result.tenures.resize(m_trace.bds.size());
    for (int channel = 0; channel < std::ssize(m_queues); ++channel) {
      const auto &tasks = m_trace.channels[channel].tasks;
      m_queues[channel].provenBy.resize(tasks.size());
      for (int task = 0; task < std::ssize(tasks); ++task) {
        m_pushes.push_back({channel, task});
        if (tasks[task].resetBy)
          m_resetSteps.try_emplace(*tasks[task].resetBy);
      }
    }
    std::ranges::sort(m_pushes, {}, [&](TaskRef ref) { return taskOf(ref).pushedBy; });
    for (const auto &[index, core] : llvm::enumerate(m_trace.cores))
      if (core.stoppedBy)
        m_resetSteps[*core.stoppedBy].push_back(coreAgent(index));
  }

  SequenceSafety walk() && {
    auto push = m_pushes.begin();
    int version = 0;
    auto dispatch = m_trace.dispatches.begin();
    for (int index = 0;
         index < std::ssize(m_trace.commands) && m_trace.commands[index].ended != never; ++index) {
      m_step = StepIndex{index};
      learn(m_trace.commands[index].command->action);
      for (; version < std::ssize(m_trace.bds) && m_trace.bds[version].writtenBy == m_step;
           ++version)
        checkWrite(sim::BdVersionIndex{version});
      for (; push != m_pushes.end() && taskOf(*push).pushedBy == m_step; ++push)
        checkPush(*push);
      for (; dispatch != m_trace.dispatches.end() && endsHere(dispatch); ++dispatch)
        checkEnd(std::next(dispatch) == m_trace.dispatches.end());
    }
    for (auto [tenure, users] : llvm::zip(m_result.tenures, m_users))
      settle(tenure, users);
    return std::move(m_result);
  }

private:
  struct Queue {
    int pushed = 0;
    int proven = 0;
    /// The most that can be waiting, by the last poll and the pushes since.
    int waitingByPoll = std::numeric_limits<int>::max() / 2;
    std::vector<std::optional<StepIndex>> provenBy;
  };

  [[nodiscard]] const sim::Task &taskOf(TaskRef ref) const {
    return m_trace.channels[ref.channel].tasks[ref.task];
  }
  [[nodiscard]] Event here() const { return {m_step, Phase::Moved}; }
  [[nodiscard]] std::string nameOf(int channel) const {
    return m_narrator.name(channelAgent(channel));
  }
  [[nodiscard]] Note pushNote(TaskRef ref, std::string message) const {
    return m_narrator.note({taskOf(ref).pushedBy, Phase::Done}, std::move(message));
  }

  [[nodiscard]] bool endsHere(std::vector<sim::Dispatch>::const_iterator dispatch) const {
    const auto next = std::next(dispatch);
    const auto end =
        next == m_trace.dispatches.end() ? std::ssize(m_trace.commands) : raw(next->firstStep);
    return dispatch->ended != never && raw(m_step) + 1 == end;
  }

  /// One problem of a kind stands for the rest on its channel or core.
  bool isFirst(ProblemKind kind, sim::AgentId subject) {
    return m_reported.emplace(kind.code, m_order.threadOf(subject)).second;
  }

  void report(ProblemKind kind, sim::AgentId subject, std::string message,
              std::vector<Note> notes) {
    m_result.problems.push_back(
        m_narrator.problem(kind, here(), subject, std::move(message), std::move(notes)));
  }

  /// Reports a hazard that comes from `ref` not being proven over.
  void reportUnproven(ProblemKind kind, TaskRef ref, std::string message, std::vector<Note> notes) {
    const sim::Task &task = taskOf(ref);
    const auto &tasks = m_trace.channels[ref.channel].tasks;
    for (int earlier = ref.task - 1; task.token && earlier >= 0; --earlier) {
      const std::optional<StepIndex> wait = tasks[earlier].awaitedBy;
      if (!wait || *wait > m_step)
        continue;
      if (*wait > task.pushedBy && kind != problem::queueOverflow) {
        kind = problem::staleToken;
        notes.push_back(m_narrator.note(
            {*wait, Phase::Moved},
            "this wait does not cover it: a wait takes the channel's oldest token"));
        notes.push_back(pushNote({ref.channel, earlier}, "which is that of the task pushed here"));
      }
      break;
    }
    report(kind, channelAgent(ref.channel), std::move(message), std::move(notes));
  }

  void learn(const decltype(Command::action) &action) {
    const auto *poll = std::get_if<cmd::Poll>(&action);
    const Reset reset = resetBy(action);
    const bool resets = reset.wholeArray || reset.channel || m_resetSteps.contains(m_step);
    if (!poll && !resets && !std::holds_alternative<cmd::Sync>(action))
      return;
    m_known.extend(here());
    if (resets) {
      checkReset(reset);
      m_known.extend({m_step, Phase::Done});
    }
    if (poll) {
      const sim::PollMeaning meaning = sim::meaningOf(*poll);
      if (const auto *queue = std::get_if<sim::QueuePoll>(&meaning))
        if (const sim::ChannelTrace *channel = m_trace.find(queue->channel))
          m_queues[channel - m_trace.channels.data()].waitingByPoll =
              std::max(queue->pendingTasks - 1, 0);
    }
    for (int channel = 0; channel < std::ssize(m_queues); ++channel) {
      Queue &queue = m_queues[channel];
      while (queue.proven < queue.pushed && isOver({channel, queue.proven}))
        queue.provenBy[queue.proven++] = m_step;
    }
  }

  [[nodiscard]] bool isOver(TaskRef ref) const {
    const sim::Task &task = taskOf(ref);
    if (task.resetBy)
      return *task.resetBy <= m_step;
    return task.ended != never &&
           m_known.contains({channelAgent(ref.channel), task.endRun - 1, Phase::Moved});
  }

  void checkWrite(sim::BdVersionIndex index) {
    const sim::BdVersion &version = m_trace.bds[raw(index)];
    const auto [slot, isNew] = m_slots.try_emplace(
        {version.tile.column * rowCount + version.tile.row, raw(version.id)}, raw(index));
    if (isNew)
      return;
    const int old = std::exchange(slot->second, raw(index));
    m_result.tenures[old].freedBy = m_step;
    for (const TaskRef user : m_users[old]) {
      if (user.task < m_queues[user.channel].proven)
        continue;
      const bool isStatic = m_trace.dispatches.empty() ||
                            taskOf(user).pushedBy < m_trace.dispatches.front().firstStep;
      const ProblemKind kind = isStatic ? problem::bdIdClash : problem::liveBdRewritten;
      if (!isFirst(kind, channelAgent(user.channel)))
        continue;
      reportUnproven(
          kind, user,
          text("BD {0} of {1} is written while {2} may still need it", version.id, version.tile,
               nameOf(user.channel)),
          {pushNote(user, taskOf(user).endless ? "the chain started here reaches it, and never ends"
                                               : "the task pushed here reaches it, and no wait "
                                                 "since proves it over; if it is slow, "
                                                 "it runs the new contents")});
    }
  }

  void checkPush(TaskRef ref) {
    Queue &queue = m_queues[ref.channel];
    const int unproven = queue.pushed - queue.proven;
    if (std::min(unproven, queue.waitingByPoll) >= queueDepth &&
        isFirst(problem::queueOverflow, channelAgent(ref.channel)))
      reportUnproven(
          problem::queueOverflow, {ref.channel, queue.proven},
          text("a task is pushed to {0} while {1} earlier ones are not proven over; a full queue "
               "loses it",
               nameOf(ref.channel), unproven),
          {pushNote({ref.channel, queue.proven},
                    "the oldest of them is pushed here; if it is slow, the others wait behind it"),
           {"mlir-aie compilers after August 2026 poll for room before such a push by "
            "themselves"}});
    ++queue.pushed;
    ++queue.waitingByPoll;

    for (const sim::BdVersionIndex version : m_trace.chainOf(taskOf(ref))) {
      auto &users = m_users[raw(version)];
      llvm::erase_if(users, [&](TaskRef user) { return user.channel == ref.channel; });
      users.push_back(ref);
    }
  }

  /// The last word of the tasks pushed so far, if the firmware cannot know that it has moved.
  [[nodiscard]] std::optional<Event> unprovenWord(int channel) const {
    const sim::ChannelTrace &runs = m_trace.channels[channel];
    int endRun = 0;
    for (int task = m_queues[channel].pushed - 1; task >= m_queues[channel].proven && endRun == 0;
         --task)
      endRun = runs.tasks[task].endRun;
    const Event word = lastWordOf(m_trace, channelAgent(channel), endRun);
    return m_known.contains(word) ? std::nullopt : std::optional(word);
  }

  void checkReset(const Reset &reset) {
    for (int channel = 0; channel < std::ssize(m_queues); ++channel) {
      Queue &queue = m_queues[channel];
      const bool named =
          queue.pushed > 0 && (reset.channel == m_trace.channels[channel].id ||
                               taskOf({channel, queue.pushed - 1}).resetBy == m_step);
      if (!named && !reset.wholeArray)
        continue;
      const std::optional<Event> word = unprovenWord(channel);
      const auto lost =
          m_resets.workLostBy(channelAgent(channel), queue.pushed, word, reset.wholeArray, m_step);
      if (lost && isFirst(problem::resetTooEarly, lost->agent))
        report(problem::resetTooEarly, lost->agent,
               text("{0} is reset while it may still be at work", nameOf(channel)),
               {m_narrator.note(
                   *lost,
                   "no wait proves this transfer over; if it is slow, the reset cuts it short")});
      while (queue.proven < queue.pushed)
        queue.provenBy[queue.proven++] = m_step;
    }
    for (const sim::AgentId core : m_resetSteps[m_step])
      if (const auto lost = m_resets.workLostBy(core, reset.wholeArray, m_step);
          lost && isFirst(problem::resetTooEarly, core))
        report(
            problem::resetTooEarly, lost->agent,
            text("{0} is stopped while its work may still be needed", m_narrator.name(lost->agent)),
            {m_narrator.note(*lost, "no wait proves that it has got this far")});
  }

  void checkEnd(bool isLastDispatch) {
    for (int channel = 0; channel < std::ssize(m_queues); ++channel) {
      Queue &queue = m_queues[channel];
      const ChannelId id = m_trace.channels[channel].id;
      if (queue.proven == queue.pushed)
        continue;
      const bool isOutput = id.tile.kind() == TileKind::Shim && id.direction == Direction::S2MM;
      if (isOutput && receivesTrace(m_narrator.program(), id)) {
        while (queue.proven < queue.pushed)
          queue.provenBy[queue.proven++] = m_step;
        continue;
      }
      const TaskRef last{channel, queue.pushed - 1};
      if (taskOf(last).pushedBy >= m_trace.dispatches.front().firstStep)
        m_result.leavesNoTask = false;
      // An endless chain's later words belong to later dispatches.
      if (!isOutput || (taskOf({channel, queue.proven}).endless && !isLastDispatch))
        continue;
      if (const auto word = unprovenWord(channel);
          word && isFirst(problem::outputNotAwaited, word->agent)) {
        const sim::ChannelTrace &runs = m_trace.channels[channel];
        const TaskRef writer{channel,
                             static_cast<int>(&runs.taskOf(word->run()) - runs.tasks.data())};
        reportUnproven(
            problem::outputNotAwaited, writer,
            text("the sequence can end before {0} has written its output", nameOf(channel)),
            {m_narrator.note({m_step, Phase::Done},
                             "the run is reported complete here, and the host reads its buffers")});
        m_result.problems.back().location = m_narrator.locationOf(*word);
      }
    }
  }

  void settle(BdTenure &tenure, std::span<const TaskRef> users) const {
    if (users.empty())
      return;
    tenure.channel = m_trace.channels[users.front().channel].id;
    StepIndex lastProof{};
    for (const TaskRef user : users) {
      const std::optional<StepIndex> proof = m_queues[user.channel].provenBy[user.task];
      if (!proof)
        return;
      lastProof = std::max(lastProof, *proof);
    }
    tenure.freedBy = std::min(lastProof, tenure.freedBy.value_or(lastProof));
  }

  const Narrator &m_narrator;
  const sim::Trace &m_trace;
  const HappensBefore &m_order;

  /// What must have happened for the firmware to be at `m_step`.
  HappensBefore::Cut m_known;
  ResetCheck m_resets;
  StepIndex m_step{};
  std::vector<Queue> m_queues;
  std::vector<TaskRef> m_pushes;
  /// Each with the cores that it stops.
  std::map<StepIndex, std::vector<sim::AgentId>> m_resetSteps;
  /// By tile and BD ID, the version in the slot.
  llvm::DenseMap<std::pair<int, int>, int> m_slots;
  /// By version, the last task of each channel that reaches it.
  std::vector<llvm::SmallVector<TaskRef, 1>> m_users;
  std::set<std::pair<std::string_view, int>> m_reported;
  SequenceSafety m_result;
};

} // namespace

SequenceSafety checkSequence(const Narrator &narrator, const HappensBefore &order) {
  return SequenceWalk(narrator, order).walk();
}

} // namespace sluice::analysis

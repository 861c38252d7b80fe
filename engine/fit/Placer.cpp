#include "engine/fit/Placer.h"

#include "engine/analysis/Resets.h"
#include "engine/fit/ProblemKinds.h"
#include "engine/target/Text.h"

#include <algorithm>

namespace sluice::fit {

void Placer::append(Command command) {
  m_sequence.push_back(std::move(command));
  m_stuck = m_stuck || !m_simulator.execute(m_sequence.back());
}

Commands Placer::takeSequence() && {
  return {std::make_move_iterator(m_sequence.begin()), std::make_move_iterator(m_sequence.end())};
}

bool Placer::isOver(const Cursor &cursor, int task) const {
  return task < cursor.proven ||
         (task < cursor.pushed &&
          m_simulator.trace().channels[cursor.traced].tasks[cursor.firstTraced + task].ended !=
              never);
}

bool Placer::hasReleasedWork(const Cursor &cursor) const {
  return cursor.pushed < std::ssize(cursor.feed.tasks) &&
         cursor.feed.tasks[cursor.pushed].releasedAt <= m_step;
}

bool Placer::canPush(const Cursor &cursor) const {
  if (!hasReleasedWork(cursor))
    return false;
  const std::optional<int> after = cursor.feed.tasks[cursor.pushed].after;
  return !after || isOver(cursor, *after);
}

Placer::Cursor *Placer::cursorOf(ChannelId channel) {
  const auto found = std::ranges::find(m_cursors, channel,
                                       [](const Cursor &cursor) { return cursor.feed.channel; });
  return found == m_cursors.end() ? nullptr : &*found;
}

/// Returns early if the array comes to rest. Every lane with work left then has an unfinished task,
/// so the design would stand still at this step on unlimited IDs too.
void Placer::feedUntil(llvm::function_ref<bool()> done) {
  while (!m_stuck && !done()) {
    // The lane with the fewest tasks still to run is the nearest to starving.
    Cursor *neediest = nullptr;
    int fewest = 0;
    for (Cursor &cursor : m_cursors) {
      if (!canPush(cursor))
        continue;
      int running = 0;
      while (!isOver(cursor, cursor.pushed - 1 - running))
        ++running;
      if (!neediest || running < fewest) {
        neediest = &cursor;
        fewest = running;
      }
    }
    if (neediest)
      push(*neediest);
    else if (!m_simulator.advance())
      return;
  }
}

void Placer::push(Cursor &cursor) {
  Task &task = cursor.feed.tasks[cursor.pushed];
  const ChannelId channel = cursor.feed.channel;
  if (task.after)
    prove(cursor, *task.after);
  if (!std::exchange(cursor.hasControllerId, true) &&
      std::ranges::any_of(cursor.feed.tasks, [](const Task &each) { return each.push.token; })) {
    constexpr BitField field = reg::ChannelControl::controllerId;
    append({cmd::MaskWrite{addressOf(reg::ChannelControl{channel}),
                           field.put(raw(controllerIdOf(channel.tile))), field.mask()},
            task.location});
  }
  for (Command &write : task.writes)
    append(std::move(write));
  append({task.push, task.location});
  if (cursor.pushed++ == 0 && !m_stuck) {
    const sim::ChannelTrace *traced = m_simulator.trace().find(channel);
    cursor.traced = traced - m_simulator.trace().channels.data();
    cursor.firstTraced = traced->tasks.size() - 1;
  }
}

/// Tokens are taken in the order in which they were sent.
void Placer::sync(Cursor &cursor, int task, const SourceLocation *location) {
  for (; cursor.synced <= task; ++cursor.synced)
    if (const Task &sender = cursor.feed.tasks[cursor.synced]; sender.push.token)
      append({cmd::Sync{cursor.feed.channel}, location ? *location : sender.location});
  cursor.proven = std::max(cursor.proven, task + 1);
}

void Placer::prove(Cursor &cursor, int task) {
  if (task < cursor.proven)
    return;
  const bool wasStuck = m_stuck;
  const bool finished = !wasStuck && isOver(cursor, task);
  const ChannelId channel = cursor.feed.channel;
  const SourceLocation location = cursor.feed.tasks[task].location;
  if (m_wait == WaitKind::Token) {
    sync(cursor, task);
  } else {
    append({idlePollOf(channel), location});
    cursor.proven = cursor.pushed;
  }
  if (m_stuck && !wasStuck)
    problems.push_back(
        {problem::waitNeverPasses,
         finished ? text("the token of {0} cannot reach the firmware here; wait by poll instead",
                         channel)
                  : text("the wait for {0} here never passes: the BDs before it cannot finish "
                         "within this dispatch",
                         channel),
         location,
         {},
         channel.tile,
         channel});
}

/// Runs all that the lane has been given so far, as its channel is about to be reset.
void Placer::drain(Cursor &cursor) {
  feedUntil([&] { return !hasReleasedWork(cursor) && isOver(cursor, cursor.pushed - 1); });
  while (hasReleasedWork(cursor))
    push(cursor);
  prove(cursor, cursor.pushed - 1);
  cursor.hasControllerId = false;
}

void Placer::placeStep(Command command, const StaticChains &statics) {
  for (Cursor &cursor : m_cursors)
    while (cursor.feed.mended && !m_stuck && canPush(cursor))
      push(cursor);

  if (const auto *write = std::get_if<cmd::MaskWrite>(&command.action);
      write && write->mask == reg::ChannelControl::controllerId.mask()) {
    // A lane sets its controller ID once.
    const Register target = registerAt(write->address);
    if (const auto *control = std::get_if<reg::ChannelControl>(&target);
        control && cursorOf(control->channel))
      return;
  } else if (const auto *wait = std::get_if<cmd::Sync>(&command.action)) {
    if (Cursor *cursor = cursorOf(wait->channel)) {
      const std::vector<Task> &tasks = cursor->feed.tasks;
      const auto awaited =
          std::ranges::find_if(tasks.begin() + cursor->synced, tasks.end(), [&](const Task &task) {
            return task.awaitedAt >= m_step || task.releasedAt > m_step;
          });
      // A refill has taken this token already.
      if (awaited == tasks.end() || awaited->awaitedAt != m_step)
        return;
      const int task = static_cast<int>(awaited - tasks.begin());
      feedUntil([&] { return isOver(*cursor, task); });
      while (cursor->pushed <= task)
        push(*cursor);
      sync(*cursor, task, &command.location);
      return;
    }
    feedUntil([&] { return m_simulator.wouldPass(command); });
  } else if (const auto *poll = std::get_if<cmd::Poll>(&command.action)) {
    // A poll of a lane's channel means all the tasks that the user has pushed there so far.
    const Register target = registerAt(poll->address);
    const auto *status = std::get_if<reg::ChannelStatus>(&target);
    const Cursor *cursor = status ? cursorOf(status->channel) : nullptr;
    feedUntil(
        [&] { return (!cursor || !hasReleasedWork(*cursor)) && m_simulator.wouldPass(command); });
  } else if (const std::optional<ChannelId> reset = analysis::resetBy(command.action).channel) {
    if (Cursor *cursor = cursorOf(*reset))
      drain(*cursor);
  }
  Commands restated;
  statics.appendStep(restated, std::move(command));
  for (Command &each : restated)
    append(std::move(each));
}

void Placer::finishEpoch() {
  feedUntil([&] {
    return std::ranges::none_of(m_cursors,
                                [&](const Cursor &cursor) { return hasReleasedWork(cursor); });
  });
  for (Cursor &cursor : m_cursors)
    while (hasReleasedWork(cursor))
      push(cursor);
  for (Cursor &cursor : m_cursors)
    if (cursor.feed.awaitedAtEnd)
      prove(cursor, cursor.pushed - 1);
}

void Placer::place(Commands steps, std::vector<Feed> feeds, const StaticChains &statics,
                   WaitKind wait) {
  m_wait = wait;
  m_cursors.clear();
  for (Feed &feed : feeds)
    m_cursors.push_back({std::move(feed)});
  for (m_step = 0; m_step < steps.size(); ++m_step)
    placeStep(std::move(steps[m_step]), statics);
  finishEpoch();
}

} // namespace sluice::fit

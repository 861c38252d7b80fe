#pragma once

#include "engine/program/Command.h"
#include "engine/target/Device.h"

#include <variant>

namespace sluice::sim {

/// Passes once no more than `pendingTasks` are queued or running.
struct QueuePoll {
  ChannelId channel;
  int pendingTasks;

  /// How many of the tasks pushed before it are over when it passes. A channel looks ahead: a task
  /// that has left the queue may not have ended its predecessor.
  [[nodiscard]] std::int64_t tasksOver(std::int64_t pushed) const {
    return pendingTasks == 0 ? pushed : std::max<std::int64_t>(pushed - pendingTasks - 1, 0);
  }
};

/// What a poll waits for, if it is of a kind that is modelled.
using PollMeaning = std::variant<std::monostate, QueuePoll, Acquire, Release>;

inline PollMeaning meaningOf(const cmd::Poll &poll) {
  return std::visit(
      Overloaded{[&](const reg::ChannelStatus &status) -> PollMeaning {
                   using Status = reg::ChannelStatus;
                   if (poll.value != 0)
                     return {};
                   if (poll.mask == Status::idleMask)
                     return QueuePoll{status.channel, 0};
                   if (poll.mask == Status::nothingWaitingMask)
                     return QueuePoll{status.channel, 1};
                   if (poll.mask == Status::queueRoomMask)
                     return QueuePoll{status.channel, queueDepth};
                   return {};
                 },
                 [&](const reg::LockValue &lock) -> PollMeaning {
                   if (reg::LockValue::value.get(poll.mask) != maxLockValue ||
                       poll.value > maxLockValue)
                     return {};
                   return Acquire{lock.lock, static_cast<int>(poll.value), Acquire::Mode::Equal};
                 },
                 [&](const reg::LockRequest &request) -> PollMeaning {
                   if (poll.mask != 1 || poll.value != 1)
                     return {};
                   if (!request.acquire)
                     return Release{request.lock, request.value};
                   return request.value < 0
                              ? Acquire{request.lock, -request.value, Acquire::Mode::Take}
                              : Acquire{request.lock, request.value, Acquire::Mode::Equal};
                 },
                 [](const auto &) -> PollMeaning { return {}; }},
      registerAt(poll.address));
}

} // namespace sluice::sim

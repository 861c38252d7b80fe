#include "engine/sim/Trace.h"

#include <algorithm>

namespace sluice::sim {

const Task &ChannelTrace::taskOf(int run) const {
  // Tasks that have not started come last, and have no runs.
  return *std::partition_point(tasks.begin(), tasks.end(), [run](const Task &task) {
    return (task.started != never || task.resetBy) && task.endRun <= run;
  });
}

Cycles ChannelTrace::loadedAt(int run) const {
  const Task &task = taskOf(run);
  return run == task.firstRun ? task.started : runs[run - 1].ended;
}

Cycles Trace::timeOf(const LockEvent &event) const {
  switch (event.agentKind) {
  case AgentId::Kind::Channel: {
    const BdRun &run = channels[event.agentIndex].runs[event.run];
    return event.kind == LockEvent::Kind::Acquire ? run.acquired : run.ended;
  }
  case AgentId::Kind::Core:
    return cores[event.agentIndex].runs[event.run].done;
  case AgentId::Kind::Firmware:
    break;
  }
  return commands[event.run].ended;
}

const ChannelTrace *Trace::find(ChannelId channel) const {
  const auto found = std::ranges::find(channels, channel, &ChannelTrace::id);
  return found == channels.end() ? nullptr : &*found;
}

std::int64_t Trace::bdRunCount() const {
  std::int64_t count = 0;
  for (const ChannelTrace &channel : channels)
    count += std::ssize(channel.runs) - std::ssize(channel.partialRuns);
  return count;
}

} // namespace sluice::sim

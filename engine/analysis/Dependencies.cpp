#include "engine/analysis/Dependencies.h"

#include "engine/sim/Polls.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>

namespace sluice::analysis {

using sim::AgentId;
using sim::Trace;

namespace {

void addTaskDependencies(const sim::ChannelTrace &channel, AgentId agent, HappensBefore &order) {
  HappensBefore::Writer writer(order);
  HappensBefore::Writer resets(order);
  for (const sim::Task &task : channel.tasks) {
    if (task.endRun > task.firstRun)
      writer.add({task.pushedBy, Phase::Done}, {agent, task.firstRun, Phase::Begun});
    if (task.awaitedBy)
      writer.add({agent, task.endRun - 1, Phase::Done}, {*task.awaitedBy, Phase::Moved});
    if (task.resetBy && task.endRun > 0)
      resets.add({agent, task.endRun - 1, Phase::Done}, {*task.resetBy, Phase::Done});
  }
}

void addPollDependencies(const Trace &trace, HappensBefore &order) {
  HappensBefore::Writer writer(order);
  for (int index = 0; index < std::ssize(trace.commands); ++index) {
    const sim::CommandRun &step = trace.commands[index];
    const auto *poll = std::get_if<cmd::Poll>(&step.command->action);
    if (!poll || step.ended == never)
      continue;
    const sim::PollMeaning meaning = sim::meaningOf(*poll);
    const auto *queue = std::get_if<sim::QueuePoll>(&meaning);
    const sim::ChannelTrace *channel = queue ? trace.find(queue->channel) : nullptr;
    if (!channel)
      continue;
    const auto pushed =
        std::ranges::partition_point(
            channel->tasks, [&](const sim::Task &task) { return raw(task.pushedBy) < index; }) -
        channel->tasks.begin();
    if (const std::int64_t over = queue->tasksOver(pushed); over > 0)
      writer.add({channelAgent(channel - trace.channels.data()),
                  channel->tasks[over - 1].endRun - 1, Phase::Done},
                 {sim::StepIndex{index}, Phase::Moved});
  }
}

/// Adds the dependencies of one delivery.
void connect(const sim::Delivery &delivery, const WordLedger &sent, const WordLedger &taken,
             std::optional<Words> capacity, HappensBefore::Writer &writer) {
  const Words shift = delivery.senderStart - delivery.receiverStart;
  const Words end = std::min(delivery.receiverStart + delivery.length, taken.total());
  std::size_t sender = sent.entryOf(delivery.senderStart + Words(1));
  const std::size_t firstSender = sender;
  if (delivery.receiverStart < end) {
    for (std::size_t index = taken.entryOf(delivery.receiverStart + Words(1));
         index < taken.entries().size() && taken.beginOf(index) < end; ++index) {
      const WordLedger::Entry &entry = taken.entries()[index];
      if (const Words begin = taken.beginOf(index); begin >= delivery.receiverStart)
        writer.add(sent.eventAt(begin + shift + Words(1), sender),
                   {taken.agent(), entry.run, Phase::FirstWord});
      if (entry.complete)
        writer.add(sent.eventAt(std::min(entry.end, end) + shift, sender),
                   {taken.agent(), entry.run, Phase::Moved});
    }
  }
  if (!capacity)
    return;
  std::optional<std::size_t> receiver;
  for (const WordLedger::Entry &entry : llvm::drop_begin(sent.entries(), firstSender)) {
    if (entry.end > delivery.senderStart + delivery.length)
      break;
    const Words mustBeTaken = entry.end - shift - *capacity;
    if (!entry.complete || mustBeTaken <= Words(0))
      continue;
    if (!receiver)
      receiver = taken.entryOf(mustBeTaken);
    writer.add(taken.eventAt(mustBeTaken, *receiver), {sent.agent(), entry.run, Phase::Moved});
  }
}

} // namespace

WordLedger::WordLedger(const Trace &trace, AgentId agent, std::optional<Port> receivingPort)
    : m_agent(agent) {
  const auto append = [this](int run, Words words, bool complete) {
    if (words > Words(0))
      m_entries.push_back({total() + words, run, complete});
  };
  if (agent.kind == AgentId::Kind::Channel) {
    const sim::ChannelTrace &channel = trace.channels[agent.index];
    m_entries.reserve(channel.runs.size());
    for (int index = 0; index < std::ssize(channel.runs); ++index) {
      const sim::BdRun &run = channel.runs[index];
      const Bd &bd = trace.bdOf(run);
      const Words whole = bd.length + Words(bd.packet && !receivingPort ? 1 : 0);
      const Words moved =
          run.abandoned || run.ended == never ? channel.partialRuns.at(index) : whole;
      append(index, moved, moved == whole);
    }
    return;
  }

  const sim::CoreTrace &core = trace.cores[agent.index];
  for (int index = 0; index < std::ssize(core.runs); ++index) {
    const auto &action = core.operations[core.runs[index].operation].action;
    const bool complete = core.runs[index].done != never;
    // An unfinished transfer counts in full, which is harmless: nothing can depend on its end.
    if (const auto *put = std::get_if<sim::core::Put>(&action); put && !receivingPort)
      append(index, sim::wordsOf(*put), complete);
    else if (const auto *get = std::get_if<sim::core::Get>(&action);
             get && receivingPort == sim::portOf(*get))
      append(index, sim::wordsOf(*get), complete);
  }
}

std::size_t WordLedger::entryOf(Words count) const {
  return std::ranges::lower_bound(m_entries, count, {}, &Entry::end) - m_entries.begin();
}

Event WordLedger::eventAt(Words count, std::size_t &hint) const {
  while (hint < m_entries.size() && m_entries[hint].end < count)
    ++hint;
  if (hint == m_entries.size())
    return {};
  const Entry &entry = m_entries[hint];
  return {m_agent, entry.run,
          entry.complete && entry.end == count ? Phase::Moved : Phase::FirstWord};
}

Event lastWordOf(const Trace &trace, AgentId channel, int endRun) {
  const sim::ChannelTrace &runs = trace.channels[channel.index];
  for (int run = endRun - 1; run >= 0; --run) {
    const auto partial = runs.partialRuns.find(run);
    if ((partial == runs.partialRuns.end() ? trace.bdOf(runs.runs[run]).length : partial->second) >
        Words(0))
      return {channel, run, Phase::Moved};
  }
  Event none;
  none.agent = channel;
  return none;
}

void addFirmwareDependencies(const Trace &trace, HappensBefore &order) {
  for (const auto &[index, channel] : llvm::enumerate(trace.channels))
    addTaskDependencies(channel, channelAgent(index), order);
  addPollDependencies(trace, order);

  HappensBefore::Writer writer(order);
  for (const auto &[index, core] : llvm::enumerate(trace.cores)) {
    writer.add({core.startedBy, Phase::Done}, {coreAgent(index), 0, Phase::Begun});
    if (core.stoppedBy)
      writer.add({coreAgent(index), static_cast<int>(core.runs.size()), Phase::Begun},
                 {*core.stoppedBy, Phase::Done});
  }
}

void addStreamDependencies(const Trace &trace, HappensBefore &order) {
  std::map<AgentId, WordLedger> senders;
  // A core's port has an inbox for each start.
  std::map<Endpoint, HappensBefore::Writer> writers;
  for (const sim::Inbox &inbox : trace.inboxes) {
    if (!inbox.receiver || inbox.deliveries.empty())
      continue;
    const WordLedger taken(trace, *inbox.receiver, inbox.at.port);
    // With several senders, how much of the route is left for one depends on their order.
    const bool oneSender =
        std::ranges::all_of(inbox.deliveries, [&](const sim::Delivery &delivery) {
          return delivery.sender == inbox.deliveries.front().sender;
        });
    HappensBefore::Writer &writer = writers.try_emplace(inbox.at, order).first->second;
    for (const sim::Delivery &delivery : inbox.deliveries) {
      const WordLedger &sent =
          senders.try_emplace(delivery.sender, trace, delivery.sender, std::nullopt).first->second;
      connect(delivery, sent, taken, oneSender ? std::optional(inbox.mostCapacity) : std::nullopt,
              writer);
    }
  }
}

} // namespace sluice::analysis

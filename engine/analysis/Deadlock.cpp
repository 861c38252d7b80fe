#include "engine/analysis/Deadlock.h"

#include "engine/analysis/Dependencies.h"
#include "engine/analysis/ProblemKinds.h"
#include "engine/sim/cores/CoreInterpreter.h"
#include "engine/target/Text.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>

namespace sluice::analysis {
namespace {

using sim::AgentId;
using sim::Stall;

/// Who is waited for next, or the reason why nobody can help.
using Lead = std::variant<AgentId, Problem>;

class HangExplainer {
public:
  HangExplainer(const Narrator &narrator, const sim::KernelModels &kernels)
      : m_narrator(narrator), m_trace(narrator.trace()), m_kernels(kernels) {
    const Commands &sequence = *narrator.program().sequence;
    m_later = std::span(sequence).subspan(m_trace.commands.back().command - sequence.data() + 1);
  }

  Hang explain() && {
    std::vector<AgentId> waiters;
    Lead lead = AgentId{};
    while (const auto *agent = std::get_if<AgentId>(&lead)) {
      const auto seen = std::ranges::find(waiters, *agent);
      if (seen != waiters.end()) {
        lead = cycleOf({seen, waiters.end()});
        break;
      }
      waiters.push_back(*agent);
      const Stall &stall = *stallOf(*agent);
      lead = follow(stall);
      const auto *supplier = std::get_if<AgentId>(&lead);
      m_hang.chain.back().supplier = supplier ? m_narrator.tileOf(*supplier) : m_supplierTile;
    }

    Problem &problem = m_hang.problem = std::get<Problem>(std::move(lead));
    const Stall &last = *stallOf(waiters.back());
    if (problem.location.line == 0)
      problem.location = last.location;
    problem.moment = m_narrator.momentOf(
        {sim::StepIndex{static_cast<int>(m_trace.commands.size())}, Phase::Begun});
    if (!problem.tile)
      problem.tile = m_hang.chain.back().waiter;
    if (!problem.channel)
      problem.channel = last.agent.kind == AgentId::Kind::Channel
                            ? m_trace.channels[last.agent.index].id
                            : last.channel;
    std::vector<Note> notes;
    notes.reserve(m_hang.chain.size());
    for (const WaitEdge &edge : m_hang.chain)
      notes.push_back({edge.text, edge.location, problem.moment});
    problem.notes.insert(problem.notes.begin(), notes.begin(), notes.end());
    return std::move(m_hang);
  }

private:
  [[nodiscard]] const Stall *stallOf(AgentId agent) const {
    const auto found = std::ranges::find(m_trace.stalls, agent, &Stall::agent);
    return found == m_trace.stalls.end() ? nullptr : &*found;
  }
  [[nodiscard]] AgentId agentOf(const sim::ChannelTrace &channel) const {
    return channelAgent(&channel - m_trace.channels.data());
  }
  [[nodiscard]] std::optional<AgentId> runningCoreAt(TileId tile) const {
    for (const auto &[index, core] : llvm::enumerate(m_trace.cores))
      if (core.tile == tile && !core.stoppedBy)
        return coreAgent(index);
    return std::nullopt;
  }

  template <typename Action, typename Predicate>
  [[nodiscard]] const Command *findLater(Predicate matches) const {
    const auto found = std::ranges::find_if(m_later, [&](const Command &command) {
      const auto *action = std::get_if<Action>(&command.action);
      return action && matches(*action);
    });
    return found == m_later.end() ? nullptr : &*found;
  }

  [[nodiscard]] Problem tooEarly(const Command &needed, const std::string &what) const {
    return {problem::waitTooEarly,
            text("this wait cannot pass until {0}, which the sequence does only after it", what),
            m_trace.commands.back().command->location,
            {{text("only here {0}", what), needed.location}}};
  }

  [[nodiscard]] Problem cycleOf(std::span<const AgentId> members) const {
    std::vector<std::string> names;
    bool holdsArbiter = false;
    for (const AgentId member : members) {
      names.push_back(m_narrator.name(member));
      holdsArbiter |= stallOf(member)->kind == Stall::Kind::Arbiter;
    }
    if (names.size() == 1)
      return {problem::lockNeverReleased,
              text("{0} waits for a lock that only it releases", names.front())};
    const std::string last = names.back();
    names.pop_back();
    return {problem::waitCycle, text("{0} and {1} wait for each other{2}", llvm::join(names, ", "),
                                     last, holdsArbiter ? ", through a packet arbiter" : "")};
  }

  void say(const Stall &stall, const std::string &what) {
    m_supplierTile.reset();
    const TileId tile = m_narrator.tileOf(stall.agent)
                            .value_or(TileId{stall.channel ? stall.channel->tile.column : 0, 0});
    m_hang.chain.push_back(
        {tile, {}, text("{0} {1}", m_narrator.name(stall.agent), what), stall.location});
  }

  /// ", at word 3 of 64" for a channel.
  [[nodiscard]] std::string progressOf(AgentId agent) const {
    if (agent.kind != AgentId::Kind::Channel)
      return {};
    const sim::ChannelTrace &channel = m_trace.channels[agent.index];
    return text(": {0} of this BD's {1} have moved", channel.movedInLastRun,
                plural(m_trace.bdOf(channel.runs.back()).length.count, "word"));
  }

  Lead follow(const Stall &stall) {
    switch (stall.kind) {
    case Stall::Kind::Token:
    case Stall::Kind::Poll:
      say(stall, text(stall.kind == Stall::Kind::Token ? "waits for a token from {0}"
                                                       : "polls the status of {0}",
                      m_narrator.name(*stall.channel)));
      return followTask(*stall.channel);
    case Stall::Kind::Lock:
      return followLock(stall);
    case Stall::Kind::Words:
      say(stall, "waits for words" + progressOf(stall.agent));
      return followSender(stall);
    case Stall::Kind::Space:
      say(stall, "waits for room in its stream" + progressOf(stall.agent));
      if (!stall.endpoint)
        return Problem{problem::notConnected, text("{0} sends into a stream that leads nowhere",
                                                   m_narrator.name(stall.agent))};
      return followPeer(stall, *stall.endpoint, Direction::S2MM);
    case Stall::Kind::Arbiter:
      say(stall, text("waits for a packet arbiter that {0} holds", m_narrator.name(*stall.holder)));
      if (stallOf(*stall.holder))
        return *stall.holder;
      return Problem{
          problem::channelHalted,
          text(
              "{0} never ends its packet, as its last BD suppresses TLAST, and so keeps an arbiter",
              m_narrator.name(*stall.holder))};
    case Stall::Kind::Fault:
      break;
    }
    say(stall, "has halted");
    const auto fault = std::ranges::find_if(m_trace.faults, [&](const Problem &found) {
      return found.location == stall.location && found.kind.verdict != Verdict::Completes;
    });
    if (fault == m_trace.faults.end())
      return Problem{problem::channelHalted, text("{0} has halted", m_narrator.name(stall.agent))};
    Problem cause = *fault;
    if (cause.isError())
      cause.kind.verdict = std::min(cause.kind.verdict, Verdict::Deadlock);
    return cause;
  }

  Lead followTask(ChannelId id) {
    m_supplierTile = id.tile;
    const std::string name = m_narrator.name(id);
    const sim::ChannelTrace *channel = m_trace.find(id);
    const std::span<const sim::Task> tasks =
        channel ? std::span(channel->tasks) : std::span<const sim::Task>();
    const auto pushOf = [&](const sim::Task &task) {
      return m_trace.step(task.pushedBy).command->location;
    };
    const bool polls = std::holds_alternative<cmd::Poll>(m_trace.commands.back().command->action);
    bool willSignal = false;
    for (const sim::Task &task : tasks) {
      if (task.tokenLost && !polls)
        return Problem{
            problem::tokenUnrouted,
            text("the token of {0} has no route to the firmware under the channel's controller ID",
                 name),
            {},
            {{"the task pushed here has ended and sent it", pushOf(task)}}};
      if (task.ended == never && task.endless && !willSignal)
        return Problem{problem::waitOnEndlessChain,
                       text("the sequence waits for {0}, whose chain loops and never ends", name),
                       {},
                       {{"the chain is started here", pushOf(task)}}};
      willSignal |= task.ended == never && (task.token || polls);
    }
    if (willSignal)
      return busy(agentOf(*channel));
    if (!tasks.empty() && tasks.back().resetBy && tasks.back().token)
      return wasReset(*channel);
    if (const Command *push = findLater<cmd::Push>(
            [&](const cmd::Push &later) { return later.channel == id && later.token; });
        push && tasks.empty())
      return tooEarly(*push, text("a task with a token is pushed to {0}", name));
    return Problem{
        problem::waitWithoutToken,
        text("the sequence waits for a token from {0}, but {1}", name,
             tasks.empty()
                 ? std::string("no task was pushed there")
                 : text("its {0} asked for {1}, and every one has been waited for",
                        plural(std::ssize(tasks), "task"),
                        plural(std::ranges::count(tasks, true, &sim::Task::token), "token")))};
  }

  /// An agent that has work. If it does not wait either, it runs for ever without helping.
  [[nodiscard]] Lead busy(AgentId agent) const {
    if (stallOf(agent))
      return agent;
    if (!m_trace.atRest)
      return Problem{problem::eventLimit, text("{0} runs on for ever", m_narrator.name(agent))};
    return Problem{problem::channelHalted,
                   text("{0} loops over BDs of no words", m_narrator.name(agent)),
                   m_narrator.locationOf({agent, 0, Phase::Begun})};
  }

  [[nodiscard]] Problem wasReset(const sim::ChannelTrace &channel) const {
    return {problem::channelHalted,
            text("{0} is reset and not started again", m_narrator.name(channel.id)),
            m_trace.step(*channel.tasks.back().resetBy).command->location,
            {},
            channel.id.tile,
            channel.id};
  }

  Lead followSender(const Stall &stall) {
    const Endpoint receiver = *stall.endpoint;
    std::vector<Endpoint> sources;
    const Configuration &configuration = m_narrator.configuration();
    for (const Flow &flow : configuration.flows)
      if (llvm::is_contained(flow.destinations, receiver))
        sources.push_back(flow.source);
    for (const Cascade &cascade : configuration.cascades)
      if (receiver.port.lane < 0 && cascade.to == receiver.tile)
        sources.push_back({cascade.from, receiver.port});
    if (sources.empty())
      return Problem{problem::notConnected, text("{0} waits for words, but no flow leads to it",
                                                 m_narrator.name(stall.agent))};

    // Of several senders, one that is stuck explains more than one that is done.
    Lead lead = followPeer(stall, sources.front(), Direction::MM2S);
    for (const Endpoint source : llvm::drop_begin(sources))
      if (const auto *found = std::get_if<Problem>(&lead);
          found && found->kind == problem::wordsMissing)
        lead = followPeer(stall, source, Direction::MM2S);
    return lead;
  }

  /// The other end of the stalled agent's stream, which is to send or to take.
  Lead followPeer(const Stall &stall, Endpoint peer, Direction direction) {
    m_supplierTile = peer.tile;
    const bool sends = direction == Direction::MM2S;
    const ProblemKind kind = sends ? problem::wordsMissing : problem::wordsNotTaken;
    const std::string waiter = m_narrator.name(stall.agent);
    if (peer.port.bundle == Bundle::Core) {
      const std::optional<AgentId> core = runningCoreAt(peer.tile);
      if (core && stallOf(*core))
        return *core;
      if (!core && std::ranges::count(m_narrator.configuration().cores, peer.tile, &Core::tile) > 0)
        return Problem{problem::notModelled,
                       text("{0} depends on a stream of the core of {1}, whose code is not visible",
                            waiter, peer.tile)};
      return Problem{kind, text("{0} waits for the core of {1}, which {2}", waiter, peer.tile,
                                core ? "has ended" : "has no program")};
    }
    if (peer.port.bundle != Bundle::Dma)
      return Problem{problem::notModelled,
                     text("{0} waits for words from {1}, which is not modelled", waiter, peer)};

    const ChannelId id{peer.tile, direction, peer.port.lane};
    const std::string name = m_narrator.name(id);
    const sim::ChannelTrace *channel = m_trace.find(id);
    if (channel && channel->tasks.back().ended == never)
      return busy(agentOf(*channel));
    if (const Command *push =
            findLater<cmd::Push>([&](const cmd::Push &later) { return later.channel == id; }))
      return tooEarly(*push, text("{0} is given {1} task", name, channel ? "another" : "a"));
    if (!channel)
      return Problem{kind, text("{0} waits for {1}, which is never started", waiter, name)};
    if (channel->tasks.back().resetBy)
      return wasReset(*channel);
    const WordLedger moved(m_trace, agentOf(*channel),
                           sends ? std::nullopt : std::optional(peer.port));
    return Problem{kind,
                   text(sends ? "{0} expects more than the {1} that {2} sends"
                              : "{0} sends more than the {1} that {2} takes",
                        waiter, plural(moved.total().count, "word"), name),
                   m_trace.locationOf(channel->runs.back()),
                   {},
                   id.tile,
                   id};
  }

  Lead followLock(const Stall &stall) {
    const Acquire &acquire = *stall.acquire;
    const std::string name = m_narrator.name(acquire.lock);
    const auto lock = std::ranges::find(m_trace.locks, acquire.lock, &sim::LockTrace::id);
    std::map<AgentId, int> releases;
    int value = 0;
    int acquired = 0;
    for (const sim::LockEvent &event : lock == m_trace.locks.end()
                                           ? std::span<const sim::LockEvent>()
                                           : std::span(lock->events)) {
      value = event.valueAfter; // NOLINT(bugprone-signed-char-misuse): a number
      if (event.kind == sim::LockEvent::Kind::Release)
        ++releases[event.agent()];
      acquired += event.kind == sim::LockEvent::Kind::Acquire ? 1 : 0;
    }
    say(stall, text("waits for {0} to be {1} {2}; it is {3}, after {4}", name,
                    acquire.mode == Acquire::Mode::Take ? "at least" : "exactly", acquire.value,
                    value, plural(acquired, "acquire")));

    // Of those that could still release it, the one that is furthest behind is to blame.
    const std::vector<AgentId> releasers = releasersOf(acquire.lock);
    const auto rank = [&](AgentId agent) {
      return std::tuple(!stallOf(agent), agent == stall.agent, releases[agent]);
    };
    const auto best = std::ranges::min_element(releasers, {}, rank);
    if (best != releasers.end() && stallOf(*best) && *best != stall.agent)
      return *best;
    if (const Command *set = findLater<cmd::SetLock>(
            [&](const cmd::SetLock &later) { return later.lock == acquire.lock; }))
      return tooEarly(*set, name + " is set");
    for (const AgentId agent : releasers) {
      if (agent.kind != AgentId::Kind::Channel || stallOf(agent))
        continue;
      const sim::ChannelTrace &channel = m_trace.channels[agent.index];
      if (const Command *push = findLater<cmd::Push>(
              [&](const cmd::Push &later) { return later.channel == channel.id; }))
        return tooEarly(*push, text("{0} is given another task", m_narrator.name(channel.id)));
      if (channel.tasks.back().resetBy)
        return wasReset(channel);
    }
    if (const Command *write = findLater<cmd::WriteBd>([&](const cmd::WriteBd &later) {
          return later.bd->release && later.bd->release->lock == acquire.lock;
        }))
      return tooEarly(*write, text("a BD that releases {0} is set up", name));

    const std::string waiter = m_narrator.name(stall.agent);
    if (best == releasers.end())
      return Problem{problem::lockNeverReleased,
                     text("{0} waits for {1}, which nothing releases", waiter, name)};
    if (*best == stall.agent)
      return stall.agent;
    m_supplierTile = m_narrator.tileOf(*best);
    return Problem{problem::lockNeverReleased,
                   text("{0} waits for {1}, but {2} has ended after {3}", waiter, name,
                        m_narrator.name(*best), plural(releases[*best], "release"))};
  }

  [[nodiscard]] std::vector<AgentId> releasersOf(LockId lock) const {
    std::vector<AgentId> releasers;
    for (const sim::ChannelTrace &channel : m_trace.channels) {
      const auto releases = [&](const sim::Task &task) {
        // Of a channel that has work, only that work counts.
        return (task.ended == never || channel.tasks.back().ended != never) &&
               std::ranges::any_of(m_trace.chainOf(task), [&](sim::BdVersionIndex version) {
                 const auto &release = m_trace.bds[raw(version)].bd->release;
                 return release && release->lock == lock;
               });
      };
      if (std::ranges::any_of(channel.tasks, releases))
        releasers.push_back(agentOf(channel));
    }
    const Configuration &configuration = m_narrator.configuration();
    for (const Core &core : configuration.cores)
      if (const auto agent = runningCoreAt(core.tile);
          agent && llvm::is_contained(sim::locksReleasedBy(configuration, core, m_kernels), lock))
        releasers.push_back(*agent);
    return releasers;
  }

  const Narrator &m_narrator;
  const sim::Trace &m_trace;
  const sim::KernelModels &m_kernels;
  /// The commands after the one that blocks.
  std::span<const Command> m_later;
  /// Of the dead end that the last wait leads to.
  std::optional<TileId> m_supplierTile;
  Hang m_hang;
};

} // namespace

Hang explainHang(const Narrator &narrator, const sim::KernelModels &kernels) {
  return HangExplainer(narrator, kernels).explain();
}

} // namespace sluice::analysis

#include "engine/analysis/Races.h"

#include "engine/analysis/Footprint.h"
#include "engine/analysis/ProblemKinds.h"
#include "engine/analysis/WordOrder.h"
#include "engine/target/Text.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <set>

namespace sluice::analysis {
namespace {

using sim::AgentId;
using sim::Trace;
using Access = sim::CoreAccess::Kind;

/// A tile's memory or a host buffer.
using Space = std::variant<TileId, ArgumentIndex>;

/// The runs in which one agent touches the same bytes in the same way.
struct Site {
  AgentId agent;
  Access access;
  Footprint footprint;
  llvm::SmallVector<int, 2> runs;

  [[nodiscard]] Event beginOf(int run) const {
    constexpr std::array byKind{Phase::Done, Phase::FirstWord, Phase::Begun};
    return {agent, run, byKind[raw(agent.kind)]};
  }
  [[nodiscard]] Event endOf(int run) const {
    constexpr std::array byKind{Phase::Done, Phase::Moved, Phase::Ready};
    return {agent, run, byKind[raw(agent.kind)]};
  }
};

/// When the agent's access in this run began and ended. `never` if the trace has no such run.
std::pair<Cycles, Cycles> spanOf(const Trace &trace, AgentId agent, int run) {
  if (agent.kind == AgentId::Kind::Firmware && run < std::ssize(trace.commands))
    return {trace.commands[run].ended, trace.commands[run].ended};
  if (agent.kind == AgentId::Kind::Channel && run < std::ssize(trace.channels[agent.index].runs)) {
    const sim::BdRun &times = trace.channels[agent.index].runs[run];
    return {times.moving, times.ended};
  }
  if (agent.kind == AgentId::Kind::Core && run < std::ssize(trace.cores[agent.index].runs)) {
    const sim::CoreRun &times = trace.cores[agent.index].runs[run];
    return {times.began, times.arrived};
  }
  return {never, never};
}

class SiteIndex {
public:
  explicit SiteIndex(const Trace &trace) : m_trace(trace) {
    for (const sim::LockTrace &lock : trace.locks)
      if (lock.ideal)
        m_idealLocks.insert(lock.id);
    // A host buffer that is only read needs no sites.
    for (const sim::ChannelTrace &channel : trace.channels)
      if (channel.id.tile.kind() == TileKind::Shim && channel.id.direction == Direction::S2MM)
        for (const sim::BdRun &run : channel.runs)
          if (const auto argument = trace.bdOf(run).argument)
            m_writtenArguments.insert(*argument);
    for (std::size_t channel = 0; channel < trace.channels.size(); ++channel)
      addChannel(channelAgent(channel));
    for (std::size_t core = 0; core < trace.cores.size(); ++core)
      addCore(coreAgent(core));
    m_byBounds.clear();
    for (const sim::MemoryWrite &write : trace.memoryWrites)
      add(siteOf(write.tile, {}, Access::Write, {write.address, Bytes(bytesPerWord)}),
          raw(write.step));
  }

  [[nodiscard]] const std::map<Space, std::deque<Site>> &spaces() const { return m_spaces; }

private:
  static void add(Site &site, int run) {
    if (site.runs.empty() || site.runs.back() != run)
      site.runs.push_back(run);
  }

  Site &siteOf(Space space, AgentId agent, Access access, const Footprint &footprint) {
    std::deque<Site> &sites = m_spaces[space];
    auto &candidates = m_byBounds[{&sites, footprint.begin().count}];
    for (Site *site : candidates)
      if (site->access == access && site->footprint == footprint)
        return *site;
    return *candidates.emplace_back(&sites.emplace_back(Site{agent, access, footprint}));
  }

  void addChannel(AgentId agent) {
    const sim::ChannelTrace &channel = m_trace.channels[agent.index];
    const Access access = channel.id.direction == Direction::S2MM ? Access::Write : Access::Read;
    m_byBounds.clear();
    llvm::DenseMap<std::pair<int, int>, Site *> ofVersion;
    for (int index = 0; index < std::ssize(channel.runs); ++index) {
      const sim::BdRun &run = channel.runs[index];
      const Bd &bd = m_trace.bdOf(run);
      const bool onHost = channel.id.tile.kind() == TileKind::Shim;
      if ((onHost && !(bd.argument && m_writtenArguments.contains(*bd.argument))) ||
          bd.length == Words(0) ||
          ((run.abandoned || run.ended == never) && channel.partialRuns.at(index) == Words(0)))
        continue;
      const auto [entry, isNew] = ofVersion.try_emplace({raw(run.version), run.iteration}, nullptr);
      // An ideal partner is trusted to guard its buffers.
      if (isNew && !(bd.acquire && m_idealLocks.contains(bd.acquire->lock)))
        entry->second = &siteOf(onHost ? Space(*bd.argument) : Space(bd.memory), agent, access,
                                {bd, run.iteration});
      if (entry->second)
        add(*entry->second, index);
    }
  }

  void addCore(AgentId agent) {
    const sim::CoreTrace &core = m_trace.cores[agent.index];
    m_byBounds.clear();
    std::vector<llvm::SmallVector<Site *, 3>> ofOperation;
    for (const sim::CoreOperation &operation : core.operations) {
      auto &sites = ofOperation.emplace_back();
      for (const sim::CoreAccess &access : operation.accesses)
        sites.push_back(&siteOf(access.tile, agent, access.kind, {access.address, access.size}));
    }
    for (int run = 0; run < std::ssize(core.runs); ++run)
      for (Site *site : ofOperation[core.runs[run].operation])
        add(*site, run);
  }

  const Trace &m_trace;
  std::set<LockId> m_idealLocks;
  std::set<ArgumentIndex> m_writtenArguments;
  std::map<Space, std::deque<Site>> m_spaces;
  /// The sites of the agent in hand, by space and first byte.
  llvm::DenseMap<std::pair<const std::deque<Site> *, std::int64_t>, llvm::SmallVector<Site *, 1>>
      m_byBounds;
};

class RaceFinder {
public:
  RaceFinder(const Narrator &narrator, const HappensBefore &order)
      : m_narrator(narrator), m_trace(narrator.trace()), m_order(order),

        m_wordOrder(m_trace, order) {}

  void search(Space space, const std::deque<Site> &sites) {
    std::vector<const Site *> sorted;
    sorted.reserve(sites.size());
    for (const Site &site : sites)
      sorted.push_back(&site);
    std::ranges::sort(sorted, {}, [](const Site *site) { return site->footprint.begin(); });

    std::map<AgentId, std::vector<const Site *>> open;
    std::set<std::pair<AgentId, AgentId>> racing;
    for (const Site *site : sorted) {
      for (auto &[agent, others] : open) {
        if (agent == site->agent || racing.contains(std::minmax(agent, site->agent)))
          continue;
        std::erase_if(others, [&](const Site *other) {
          return other->footprint.end() <= site->footprint.begin();
        });
        for (const Site *other : others) {
          if ((site->access == Access::Read && other->access == Access::Read) ||
              !site->footprint.mayOverlap(other->footprint) || !compare(space, *site, *other))
            continue;
          racing.insert(std::minmax(agent, site->agent));
          break;
        }
      }
      open[site->agent].push_back(site);
    }
  }

  std::vector<Race> takeRaces() { return std::move(m_races); }

private:
  /// A run of each site that is neither before nor after the other.
  [[nodiscard]] std::optional<std::pair<int, int>> unorderedRuns(const Site &few,
                                                                 const Site &many) const {
    auto next = many.runs.begin();
    for (const int run : few.runs) {
      const auto isBefore = [&](int other) {
        return m_order.ordered(many.endOf(other), few.beginOf(run));
      };
      // The times are only a guess at where the run falls among the others.
      const Cycles time = spanOf(m_trace, few.agent, run).second;
      const auto cameEarlier = [&](int other) {
        return spanOf(m_trace, many.agent, other).second < time;
      };
      const auto known = next;
      std::ptrdiff_t reach = 2;
      while (reach < many.runs.end() - next && cameEarlier(next[reach]))
        reach *= 4;
      next =
          std::partition_point(next, next + std::min(reach, many.runs.end() - next), cameEarlier);
      while (next != known && !isBefore(*std::prev(next)))
        --next;
      for (; next != many.runs.end() && !m_order.ordered(few.endOf(run), many.beginOf(*next));
           ++next)
        if (!isBefore(*next) && !isHarmless(few, run, many, *next) &&
            !isHarmless(many, *next, few, run))
          return std::pair(run, *next);
    }
    return std::nullopt;
  }

  [[nodiscard]] bool isHarmless(const Site &reader, int read, const Site &writer, int write) const {
    if (reader.access != Access::Read)
      return false;
    // A core may read a parameter that keeps its value.
    if (writer.agent.kind == AgentId::Kind::Firmware && reader.agent.kind == AgentId::Kind::Core)
      return std::ranges::all_of(std::ranges::equal_range(m_trace.memoryWrites,
                                                          sim::StepIndex{write}, {},
                                                          &sim::MemoryWrite::step),
                                 &sim::MemoryWrite::unchanged);
    return reader.agent.kind == AgentId::Kind::Channel &&
           writer.agent.kind == AgentId::Kind::Channel && reader.footprint == writer.footprint &&
           !reader.footprint.overlapsItself() &&
           m_wordOrder.trails(writer.beginOf(write), reader.beginOf(read));
  }

  bool compare(Space space, const Site &one, const Site &another) {
    const Site *first = one.runs.size() <= another.runs.size() ? &one : &another;
    const Site *second = first == &one ? &another : &one;
    auto runs = unorderedRuns(*first, *second);
    const std::optional<Bytes> shared =
        runs ? one.footprint.firstOverlap(another.footprint) : std::nullopt;
    if (!shared)
      return false;
    if (spanOf(m_trace, second->agent, runs->second) < spanOf(m_trace, first->agent, runs->first)) {
      std::swap(first, second);
      std::swap(runs->first, runs->second);
    }
    const std::string memory =
        std::holds_alternative<TileId>(space)
            ? m_narrator.name(std::get<TileId>(space), *shared)
            : text("{0} at byte {1}", m_narrator.name(std::get<ArgumentIndex>(space)), *shared);
    m_races.push_back({describe(memory, *first, runs->first, *second, runs->second),
                       first->endOf(runs->first), second->beginOf(runs->second)});
    return true;
  }

  [[nodiscard]] Problem describe(const std::string &memory, const Site &first, int firstRun,
                                 const Site &second, int secondRun) const {
    constexpr std::array verbs{"read", "write", "use"};
    constexpr std::array participles{"reading", "writing", "using"};
    const std::string firstName = m_narrator.name(first.agent);
    const std::string secondName = m_narrator.name(second.agent);
    Problem problem = m_narrator.problem(
        problem::dataRace, second.beginOf(secondRun), second.agent,
        text("{0} can {1} {2} while {3} is {4} it", secondName, verbs[raw(second.access)], memory,
             firstName, participles[raw(first.access)]),
        {m_narrator.note(first.endOf(firstRun), text("if {0} is slow here", firstName)),
         m_narrator.note(second.beginOf(secondRun),
                         text("no lock or wait keeps {0} from going ahead here", secondName))});

    const bool streamsInPlace =
        first.agent.kind == AgentId::Kind::Channel && first.access == Access::Read &&
        first.footprint == second.footprint &&
        m_order.ordered(first.beginOf(firstRun), second.beginOf(secondRun)) &&
        m_order.ordered(first.endOf(firstRun), second.endOf(secondRun));
    if (streamsInPlace) {
      problem.kind = problem::orderUnknown;
      problem.notes.push_back({"the write follows the read through the array, which is safe if no "
                               "word overtakes its own read"});
    } else if (first.access != Access::Write && second.access != Access::Write) {
      problem.kind = problem::orderUnknown;
      problem.notes.push_back({"that is safe only if the kernel does not write there"});
    }
    return problem;
  }

  const Narrator &m_narrator;
  const Trace &m_trace;
  const HappensBefore &m_order;

  mutable WordOrder m_wordOrder;
  std::vector<Race> m_races;
};

} // namespace

std::vector<Race> findRaces(const Narrator &narrator, const HappensBefore &order) {
  const SiteIndex index(narrator.trace());
  RaceFinder finder(narrator, order);
  for (const auto &[space, sites] : index.spaces())
    finder.search(space, sites);
  return finder.takeRaces();
}

Problems findEarlyParameterReads(const Narrator &narrator, const HappensBefore &order) {
  const Trace &trace = narrator.trace();
  HappensBefore::Cut needed(order);
  needed.extend({sim::StepIndex{static_cast<int>(trace.commands.size()) - 1}, Phase::Done});
  for (const auto &[index, core] : llvm::enumerate(trace.cores)) {
    const AgentId agent = coreAgent(index);
    for (int run = needed.reached(agent) / Event::phases + 1;
         !core.stoppedBy && run < std::ssize(core.runs); ++run) {
      for (const sim::CoreAccess &access : core.operations[core.runs[run].operation].accesses) {
        const auto write =
            std::ranges::find_if(trace.memoryWrites, [&](const sim::MemoryWrite &word) {
              return word.tile == access.tile && word.address >= access.address &&
                     word.address < access.address + access.size;
            });
        if (access.kind == Access::Read && write != trace.memoryWrites.end())
          return {narrator.problem(
              problem::parameterReadEarly, {agent, run, Phase::Begun}, agent,
              text("{0} reads {1} again before the next dispatch can write it, so only the same "
                   "value is safe there",
                   narrator.name(agent), narrator.name(write->tile, write->address)),
              {narrator.note({write->step, Phase::Done}, "the sequence writes it here")})};
      }
    }
  }
  return {};
}

bool showsRace(const Trace &trace, const Race &race, const Trace &other) {
  const auto spanIn = [&](Event event) -> std::pair<Cycles, Cycles> {
    AgentId agent = event.agent;
    if (agent.kind == AgentId::Kind::Channel) {
      const sim::ChannelTrace *channel = other.find(trace.channels[agent.index].id);
      if (!channel)
        return {never, never};
      agent = channelAgent(channel - other.channels.data());
    } else if (agent.kind == AgentId::Kind::Core && agent.index >= other.cores.size()) {
      return {never, never};
    }
    return spanOf(other, agent, event.run());
  };
  return spanIn(race.second).first < spanIn(race.first).second;
}

} // namespace sluice::analysis

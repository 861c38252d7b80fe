#include "engine/analysis/Races.h"

#include "engine/analysis/ProblemKinds.h"
#include "engine/analysis/Sites.h"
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

/// When the access began and ended. `never` if the trace has no such run.
std::pair<Cycles, Cycles> spanOf(const Trace &trace, Visit visit) {
  const auto [agent, run] = visit;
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

    std::map<int, PassedSites> passedByThread;
    std::set<std::pair<int, int>> racing;
    for (const Site *site : sorted) {
      const auto races = [&](const Site &other) {
        return (site->access != Access::Read || other.access != Access::Read) &&
               compare(space, *site, other);
      };
      for (auto &[thread, passed] : passedByThread)
        if (thread != site->thread && !racing.contains(std::minmax(thread, site->thread)) &&
            passed.anyNear(site->footprint, races))
          racing.insert(std::minmax(thread, site->thread));
      passedByThread[site->thread].add(*site);
    }
  }

  std::vector<Race> takeRaces() { return std::move(m_races); }

private:
  /// A visit of each site that is neither before nor after the other.
  [[nodiscard]] std::optional<std::pair<Visit, Visit>> unorderedVisits(const Site &few,
                                                                       const Site &many) const {
    const Visit *next = many.visits.begin();
    const Visit *const end = many.visits.end();
    for (const Visit visit : few.visits) {
      const auto isBefore = [&](Visit other) {
        return m_order.ordered(other.end(), visit.begin());
      };
      // The times are only a guess at where the visit falls among the others.
      const Cycles time = spanOf(m_trace, visit).second;
      const auto cameEarlier = [&](Visit other) { return spanOf(m_trace, other).second < time; };
      const Visit *const known = next;
      std::ptrdiff_t reach = 2;
      while (reach < end - next && cameEarlier(next[reach]))
        reach *= 4;
      next = std::partition_point(next, next + std::min(reach, end - next), cameEarlier);
      while (next != known && !isBefore(*std::prev(next)))
        --next;
      for (; next != end && !m_order.ordered(visit.end(), next->begin()); ++next)
        if (!isBefore(*next) && !isHarmless(few, visit, many, *next) &&
            !isHarmless(many, *next, few, visit))
          return std::pair(visit, *next);
    }
    return std::nullopt;
  }

  [[nodiscard]] bool isHarmless(const Site &reader, Visit read, const Site &writer,
                                Visit write) const {
    if (reader.access != Access::Read)
      return false;
    // A core may read a parameter that keeps its value.
    if (write.agent.kind == AgentId::Kind::Firmware && read.agent.kind == AgentId::Kind::Core)
      return std::ranges::all_of(std::ranges::equal_range(m_trace.memoryWrites,
                                                          sim::StepIndex{write.run}, {},
                                                          &sim::MemoryWrite::step),
                                 &sim::MemoryWrite::unchanged);
    return read.agent.kind == AgentId::Kind::Channel &&
           write.agent.kind == AgentId::Kind::Channel && reader.footprint == writer.footprint &&
           !reader.footprint.overlapsItself() && m_wordOrder.trails(write.begin(), read.begin());
  }

  bool compare(Space space, const Site &one, const Site &another) {
    const Site *first = one.visits.size() <= another.visits.size() ? &one : &another;
    const Site *second = first == &one ? &another : &one;
    const auto visits = unorderedVisits(*first, *second);
    const std::optional<Bytes> shared =
        visits ? one.footprint.firstOverlap(another.footprint) : std::nullopt;
    if (!shared)
      return false;
    auto [earlier, later] = *visits;
    if (spanOf(m_trace, later) < spanOf(m_trace, earlier)) {
      std::swap(first, second);
      std::swap(earlier, later);
    }
    const std::string memory =
        std::holds_alternative<TileId>(space)
            ? m_narrator.name(std::get<TileId>(space), *shared)
            : text("{0} at byte {1}", m_narrator.name(std::get<ArgumentIndex>(space)), *shared);
    m_races.push_back(
        {describe(memory, *first, earlier, *second, later), earlier.end(), later.begin()});
    return true;
  }

  [[nodiscard]] Problem describe(const std::string &memory, const Site &first, Visit earlier,
                                 const Site &second, Visit later) const {
    constexpr std::array verbs{"read", "write", "use"};
    constexpr std::array participles{"reading", "writing", "using"};
    const std::string firstName = m_narrator.name(earlier.agent);
    const std::string secondName = m_narrator.name(later.agent);
    Problem problem = m_narrator.problem(
        problem::dataRace, later.begin(), later.agent,
        text("{0} can {1} {2} while {3} is {4} it", secondName, verbs[raw(second.access)], memory,
             firstName, participles[raw(first.access)]),
        {m_narrator.note(earlier.end(), text("if {0} is slow here", firstName)),
         m_narrator.note(later.begin(),
                         text("no lock or wait keeps {0} from going ahead here", secondName))});

    const bool streamsInPlace =
        earlier.agent.kind == AgentId::Kind::Channel && first.access == Access::Read &&
        first.footprint == second.footprint && m_order.ordered(earlier.begin(), later.begin()) &&
        m_order.ordered(earlier.end(), later.end());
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
  RaceFinder finder(narrator, order);
  for (const auto &[space, sites] : sitesOf(narrator.trace(), order))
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
    return spanOf(other, {agent, event.run()});
  };
  return spanIn(race.second).first < spanIn(race.first).second;
}

} // namespace sluice::analysis

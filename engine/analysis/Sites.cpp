#include "engine/analysis/Sites.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

#include <set>

namespace sluice::analysis {
namespace {

using sim::AgentId;
using Access = sim::CoreAccess::Kind;

class SiteCollector {
public:
  SiteCollector(const sim::Trace &trace, const HappensBefore &order)
      : m_trace(trace), m_order(order) {
    for (const sim::LockTrace &lock : trace.locks)
      if (lock.ideal)
        m_idealLocks.insert(lock.id);
    for (const sim::ChannelTrace &channel : trace.channels)
      if (channel.id.tile.kind() == TileKind::Shim && channel.id.direction == Direction::S2MM)
        for (const sim::BdRun &run : channel.runs)
          if (const auto argument = trace.bdOf(run).argument)
            m_writtenArguments.insert(*argument);
  }

  std::map<Space, std::deque<Site>> collect() && {
    for (std::size_t channel = 0; channel < m_trace.channels.size(); ++channel) {
      addChannel(channelAgent(channel));
      m_byBounds.clear();
    }
    for (std::size_t core = 0; core < m_trace.cores.size(); ++core)
      addCore(coreAgent(core));
    for (const sim::MemoryWrite &write : m_trace.memoryWrites)
      add(siteOf(write.tile, {}, Access::Write, {write.address, Bytes(bytesPerWord)}),
          {{}, raw(write.step)});
    return std::move(m_spaces);
  }

private:
  static void add(Site &site, Visit visit) {
    if (site.visits.empty() || site.visits.back() != visit)
      site.visits.push_back(visit);
  }

  Site &siteOf(Space space, AgentId agent, Access access, const Footprint &footprint) {
    const int thread = m_order.threadOf(agent);
    std::deque<Site> &sites = m_spaces[space];
    auto &candidates = m_byBounds[{&sites, footprint.begin().count}];
    for (Site *site : candidates)
      if (site->thread == thread && site->access == access && site->footprint == footprint)
        return *site;
    return *candidates.emplace_back(&sites.emplace_back(Site{thread, access, footprint}));
  }

  void addChannel(AgentId agent) {
    const sim::ChannelTrace &channel = m_trace.channels[agent.index];
    const Access access = channel.id.direction == Direction::S2MM ? Access::Write : Access::Read;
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
        add(*entry->second, {agent, index});
    }
  }

  void addCore(AgentId agent) {
    const sim::CoreTrace &core = m_trace.cores[agent.index];
    std::vector<llvm::SmallVector<Site *, 3>> ofOperation;
    for (const sim::CoreOperation &operation : core.operations) {
      auto &sites = ofOperation.emplace_back();
      for (const sim::CoreAccess &access : operation.accesses)
        sites.push_back(&siteOf(access.tile, agent, access.kind, {access.address, access.size}));
    }
    for (int run = 0; run < std::ssize(core.runs); ++run)
      for (Site *site : ofOperation[core.runs[run].operation])
        add(*site, {agent, run});
  }

  const sim::Trace &m_trace;
  const HappensBefore &m_order;
  std::set<LockId> m_idealLocks;
  std::set<ArgumentIndex> m_writtenArguments;
  std::map<Space, std::deque<Site>> m_spaces;
  /// The sites that can still be visited, by space and first byte.
  llvm::DenseMap<std::pair<const std::deque<Site> *, std::int64_t>, llvm::SmallVector<Site *, 1>>
      m_byBounds;
};

Bytes phaseOf(Bytes address, Bytes period) {
  return Bytes(period == Bytes(0) ? 0 : llvm::mod(address.count, period.count));
}

} // namespace

std::map<Space, std::deque<Site>> sitesOf(const sim::Trace &trace, const HappensBefore &order) {
  return SiteCollector(trace, order).collect();
}

void PassedSites::add(const Site &site) {
  const Footprint &footprint = site.footprint;
  Group &group = m_byPeriod[footprint.period()];
  group.widest = std::max(group.widest, footprint.width());
  group.byPhase.emplace(phaseOf(footprint.begin(), footprint.period()), &site);
}

bool PassedSites::anyNear(const Footprint &footprint, llvm::function_ref<bool(const Site &)> test) {
  const auto anyWithin = [&](Group &group, Bytes from, Bytes to) {
    for (auto entry = group.byPhase.lower_bound(from);
         entry != group.byPhase.end() && entry->first <= to;) {
      const Site &site = *entry->second;
      if (site.footprint.end() <= footprint.begin())
        entry = group.byPhase.erase(entry);
      else if (site.footprint.mayOverlap(footprint) && test(site))
        return true;
      else
        ++entry;
    }
    return false;
  };
  std::erase_if(m_byPeriod, [](const auto &entry) { return entry.second.byPhase.empty(); });
  for (auto &[period, group] : m_byPeriod) {
    const Bytes reach = group.widest + footprint.width();
    const bool inStep = footprint.period() == period || footprint.period() == Bytes(0);
    if (!inStep || reach >= period) {
      if (anyWithin(group, Bytes(0), period))
        return true;
      continue;
    }
    const Bytes from = phaseOf(footprint.begin() - group.widest, period);
    if (anyWithin(group, from, from + reach) || anyWithin(group, Bytes(0), from + reach - period))
      return true;
  }
  return false;
}

} // namespace sluice::analysis

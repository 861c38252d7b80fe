#include "engine/analysis/HappensBefore.h"

#include <algorithm>
#include <map>

namespace sluice::analysis {

int HappensBefore::Link::neededAt(int position) const {
  if (needs.empty() || position < needs.front().first)
    return -1;
  if (position >= needs.back().first)
    return needs.back().second;
  // Schedules are periodic, so interpolation lands on or beside the entry.
  const std::int64_t last = std::ssize(needs) - 1;
  const std::int64_t guess =
      last * (position - needs.front().first) / (needs.back().first - needs.front().first);
  std::int64_t low = guess;
  std::int64_t high = guess + 1;
  for (std::int64_t stride = 1; needs[low].first > position; stride *= 4)
    low = std::max<std::int64_t>(low - stride, 0);
  for (std::int64_t stride = 1; needs[high].first <= position; stride *= 4)
    high = std::min(high + stride, last);
  return std::prev(std::partition_point(needs.begin() + low, needs.begin() + high,
                                        [&](const auto &need) { return need.first <= position; }))
      ->second;
}

void HappensBefore::Writer::add(Event earlier, Event later) {
  if (earlier.agent == later.agent || earlier.position < 0)
    return;
  const Place needer = m_order->placeOf(later);
  const Place target = m_order->placeOf(earlier);
  Link *&link = m_links[{needer.thread, target.thread}];
  if (!link) {
    link = &m_order->m_storage.emplace_back(Link{target.thread});
    m_order->m_links[needer.thread].push_back(link);
  }
  auto &needs = link->needs;
  if (needs.empty() ||
      (needs.back().first < needer.position && needs.back().second < target.position))
    needs.emplace_back(needer.position, target.position);
  else
    needs.back().second = std::max(needs.back().second, target.position);

  if (earlier.agent.kind != sim::AgentId::Kind::Core)
    return;
  const sim::CoreTrace &core = m_order->m_trace.cores[earlier.agent.index];
  if (core.stoppedBy && earlier.run() < std::ssize(core.runs)) {
    int &last = link->neededOfStopped[earlier.agent.index];
    last = std::max(last, earlier.position);
  }
}

void HappensBefore::Writer::withdrawAll() {
  for (const auto &[threads, link] : m_links) {
    std::erase(m_order->m_links[threads.first], link);
    *link = Link{link->target};
  }
  m_links.clear();
}

void HappensBefore::Cut::extend(Event event, std::optional<Event> goal) {
  const Place start = m_order->placeOf(event);
  if (m_reached[start.thread] >= start.position)
    return;
  m_reached[start.thread] = start.position;
  m_pending.assign(1, start.thread);
  for (std::size_t next = 0; next < m_pending.size() && !(goal && contains(*goal)); ++next) {
    const int thread = m_pending[next];
    for (const Link *link : m_order->m_links[thread]) {
      const int needed = link->neededAt(m_reached[thread]);
      if (needed > m_reached[link->target]) {
        m_reached[link->target] = needed;
        m_pending.push_back(link->target);
      }
    }
  }
}

void HappensBefore::Cut::clear() { std::ranges::fill(m_reached, -1); }

HappensBefore::HappensBefore(const sim::Trace &trace)
    : m_trace(trace), m_links(placeCores()), m_scratch(*this) {}

int HappensBefore::placeCores() {
  int threads = 1 + static_cast<int>(m_trace.channels.size());
  std::map<TileId, Place> next;
  for (const sim::CoreTrace &core : m_trace.cores) {
    const auto [entry, isNew] = next.try_emplace(core.tile, Place{threads, 0});
    threads += isNew ? 1 : 0;
    m_coreStarts.push_back(entry->second);
    // Being stopped counts as one more run.
    entry->second.position += (static_cast<int>(core.runs.size()) + 1) * Event::phases;
  }
  return threads;
}

bool HappensBefore::ordered(Event earlier, Event later) const {
  const Place target = placeOf(earlier);
  const Place needer = placeOf(later);
  if (target.thread == needer.thread)
    return target.position <= needer.position;
  for (const Link *link : m_links[needer.thread])
    if (link->target == target.thread && link->neededAt(needer.position) >= target.position)
      return true;
  m_scratch.clear();
  m_scratch.extend(later, earlier);
  return m_scratch.contains(earlier);
}

Event HappensBefore::lastNeededOf(sim::AgentId core) const {
  Event last;
  last.agent = core;
  for (const auto &links : m_links)
    for (const Link *link : links)
      if (link->target == threadOf(core))
        last.position = std::max(last.position, link->neededOfStopped.lookup_or(core.index, -1));
  return last;
}

} // namespace sluice::analysis

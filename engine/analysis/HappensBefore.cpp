#include "engine/analysis/HappensBefore.h"

#include <algorithm>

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
  const int needer = m_order->indexOf(later.agent);
  const int target = m_order->indexOf(earlier.agent);
  Link *&link = m_links[{needer, target}];
  if (!link) {
    link = &m_order->m_storage.emplace_back(Link{target});
    m_order->m_links[needer].push_back(link);
  }
  auto &needs = link->needs;
  if (needs.empty() ||
      (needs.back().first < later.position && needs.back().second < earlier.position))
    needs.emplace_back(later.position, earlier.position);
  else
    needs.back().second = std::max(needs.back().second, earlier.position);
}

void HappensBefore::Writer::withdrawAll() {
  for (const auto &[agents, link] : m_links) {
    std::erase(m_order->m_links[agents.first], link);
    link->needs = {};
  }
  m_links.clear();
}

void HappensBefore::Cut::extend(Event event, std::optional<Event> goal) {
  const int start = m_order->indexOf(event.agent);
  if (m_reached[start] >= event.position)
    return;
  m_reached[start] = event.position;
  m_pending.assign(1, start);
  for (std::size_t next = 0; next < m_pending.size() && !(goal && contains(*goal)); ++next) {
    const int agent = m_pending[next];
    for (const Link *link : m_order->m_links[agent]) {
      const int needed = link->neededAt(m_reached[agent]);
      if (needed > m_reached[link->target]) {
        m_reached[link->target] = needed;
        m_pending.push_back(link->target);
      }
    }
  }
}

void HappensBefore::Cut::clear() { std::ranges::fill(m_reached, -1); }

HappensBefore::HappensBefore(const sim::Trace &trace)
    : m_firstOfKind{0, 1, 1 + static_cast<int>(trace.channels.size())},
      m_links(1 + trace.channels.size() + trace.cores.size()), m_scratch(*this) {}

bool HappensBefore::ordered(Event earlier, Event later) const {
  if (earlier.agent == later.agent)
    return earlier.position <= later.position;
  const int target = indexOf(earlier.agent);
  for (const Link *link : m_links[indexOf(later.agent)])
    if (link->target == target && link->neededAt(later.position) >= earlier.position)
      return true;
  m_scratch.clear();
  m_scratch.extend(later, earlier);
  return m_scratch.contains(earlier);
}

Event HappensBefore::lastNeededOf(sim::AgentId agent, int endRun) const {
  Event last;
  last.agent = agent;
  for (const auto &links : m_links)
    for (const Link *link : links)
      if (link->target == indexOf(agent) && link->needs.back().second < endRun * Event::phases)
        last.position = std::max(last.position, link->needs.back().second);
  return last;
}

} // namespace sluice::analysis

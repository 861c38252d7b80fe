#pragma once

#include "engine/analysis/Dependencies.h"

#include <map>

namespace sluice::analysis {

/// Orders single words of two transfers that run at the same time, as when a buffer is streamed
/// through the array and back onto itself.
class WordOrder {
public:
  WordOrder(const sim::Trace &trace, const HappensBefore &order) : m_trace(trace), m_order(order) {}

  /// Whether the S2MM run of `writer` cannot store its n-th word before the MM2S run of `reader`
  /// has sent its n-th.
  bool trails(Event writer, Event reader);

private:
  const WordLedger &ledgerOf(sim::AgentId agent, std::optional<Port> receivingPort);
  /// How many words `sender` must have sent for all of `cut` to happen.
  Words sentFor(const HappensBefore::Cut &cut, sim::AgentId sender);

  const sim::Trace &m_trace;
  const HappensBefore &m_order;
  std::map<std::pair<sim::AgentId, std::optional<Port>>, WordLedger> m_ledgers;
};

} // namespace sluice::analysis

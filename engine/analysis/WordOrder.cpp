#include "engine/analysis/WordOrder.h"

#include <algorithm>

namespace sluice::analysis {
namespace {

using sim::AgentId;
using sim::Delivery;

std::size_t entryOfRun(const WordLedger &ledger, int run) {
  return std::ranges::lower_bound(ledger.entries(), run, {}, &WordLedger::Entry::run) -
         ledger.entries().begin();
}

/// The delivery that holds word number `count` of the inbox.
const Delivery &deliveryOf(const sim::Inbox &inbox, Words count) {
  return *std::prev(
      std::ranges::lower_bound(inbox.deliveries, count, {}, &Delivery::receiverStart));
}

} // namespace

const WordLedger &WordOrder::ledgerOf(AgentId agent, std::optional<Port> receivingPort) {
  return m_ledgers.try_emplace({agent, receivingPort}, m_trace, agent, receivingPort).first->second;
}

Words WordOrder::sentFor(const HappensBefore::Cut &cut, AgentId sender) {
  Words sent;
  for (const sim::Inbox &inbox : m_trace.inboxes) {
    if (!inbox.receiver || inbox.deliveries.empty() || inbox.deliveries.front().sender != sender)
      continue;
    const WordLedger &taken = ledgerOf(*inbox.receiver, inbox.at.port);
    const auto moved =
        std::ranges::partition_point(taken.entries(), [&](const WordLedger::Entry &entry) {
          return entry.complete && cut.contains({taken.agent(), entry.run, Phase::Moved});
        });
    if (moved == taken.entries().begin())
      continue;
    const Words count = std::prev(moved)->end;
    if (const Delivery &delivery = deliveryOf(inbox, count); delivery.sender == sender)
      sent = std::max(sent, delivery.senderStart + count - delivery.receiverStart);
  }
  return sent;
}

bool WordOrder::trails(Event writer, Event reader) {
  const sim::Inbox &inbox =
      *std::ranges::find(m_trace.inboxes, writer.agent, &sim::Inbox::receiver);
  const WordLedger &stored = ledgerOf(writer.agent, inbox.at.port);
  const std::size_t write = entryOfRun(stored, writer.run());
  const WordLedger &read = ledgerOf(reader.agent, std::nullopt);
  const bool hasHeader =
      m_trace.bdOf(m_trace.channels[reader.agent.index].runs[reader.run()]).packet.has_value();
  const Words readStart = read.beginOf(entryOfRun(read, reader.run())) + Words(hasHeader ? 1 : 0);

  // Each run that supplies the writer can begin only once its words have been read.
  HappensBefore::Cut cut(m_order);
  const Words begin = stored.beginOf(write);
  const Words end = stored.entries()[write].end;
  for (Words at = begin; at < end;) {
    const Delivery &delivery = deliveryOf(inbox, at + Words(1));
    const Words shift = delivery.senderStart - delivery.receiverStart;
    const WordLedger &supplied = ledgerOf(delivery.sender, std::nullopt);
    const WordLedger::Entry &entry = supplied.entries()[supplied.entryOf(at + shift + Words(1))];
    const Words until =
        std::min({entry.end - shift, delivery.receiverStart + delivery.length, end});
    cut.extend({delivery.sender, entry.run, Phase::FirstWord});
    const bool isOwnWord = delivery.sender == reader.agent && at + shift >= readStart + at - begin;
    if (!isOwnWord && sentFor(cut, reader.agent) < readStart + until - begin)
      return false;
    at = until;
  }
  return true;
}

} // namespace sluice::analysis

#include "engine/analysis/Arbitration.h"

#include "engine/analysis/Dependencies.h"
#include "engine/analysis/ProblemKinds.h"
#include "engine/target/Text.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>

namespace sluice::analysis {
namespace {

using sim::AgentId;

class ArbitrationCheck {
public:
  ArbitrationCheck(const Narrator &narrator, const HappensBefore &order)
      : m_narrator(narrator), m_trace(narrator.trace()), m_order(order) {}

  Problems run() {
    Problems problems;
    for (int inbox = 0; inbox < std::ssize(m_trace.inboxes); ++inbox)
      if (auto problem = checkMerge(inbox))
        problems.push_back(std::move(*problem));
    if (!problems.empty())
      return problems;

    std::map<sim::ArbiterId, std::set<AgentId>> users;
    for (const sim::PacketUse &use : m_trace.packets)
      for (const sim::ArbiterId arbiter : use.arbiters)
        users[arbiter].insert(use.sender);
    for (const sim::ArbiterId arbiter : m_trace.tokenArbiters)
      users[arbiter].insert(AgentId{});
    for (const sim::PacketUse &use : m_trace.packets) {
      const auto shared = std::ranges::find_if(
          use.arbiters, [&](sim::ArbiterId arbiter) { return users[arbiter].size() > 1; });
      if (shared == use.arbiters.end())
        continue;
      m_sharers.emplace_back(&use, *shared);
      for (const sim::ArbiterId arbiter : use.arbiters)
        m_blocksTokens |= m_trace.tokenArbiters.contains(arbiter);
    }
    for (const auto &[use, arbiter] : m_sharers)
      if (auto problem = checkHolding(*use, arbiter))
        return {std::move(*problem)};
    return {};
  }

private:
  const WordLedger &sentBy(AgentId sender) {
    return m_sent.try_emplace(sender, m_trace, sender, std::nullopt).first->second;
  }
  const WordLedger &takenAt(int inbox) {
    const sim::Inbox &at = m_trace.inboxes[inbox];
    return m_taken.try_emplace(inbox, m_trace, *at.receiver, at.at.port).first->second;
  }

  /// An event of the receiver that shows word number `count` to have been taken.
  std::optional<Event> takingOf(int inbox, Words count) {
    if (!m_trace.inboxes[inbox].receiver || count > takenAt(inbox).total())
      return std::nullopt;
    const WordLedger &taken = takenAt(inbox);
    return Event(taken.agent(), taken.entries()[taken.entryOf(count)].run, Phase::Moved);
  }

  /// One sender's words are sure to come before another's only if they have been taken: a sender
  /// that is done may still have them in its own buffers.
  std::optional<Problem> checkMerge(int inbox) {
    const auto &deliveries = m_trace.inboxes[inbox].deliveries;
    for (std::size_t index = 1; index < deliveries.size(); ++index) {
      const sim::Delivery &earlier = deliveries[index - 1];
      const sim::Delivery &later = deliveries[index];
      if (earlier.sender == later.sender)
        continue;
      const auto eventOf = [&](AgentId sender, Words count) {
        const WordLedger &sent = sentBy(sender);
        return Event(sender, sent.entries()[sent.entryOf(count)].run, Phase::Ready);
      };
      const Event second = eventOf(later.sender, later.senderStart + Words(1));
      if (const auto taking = takingOf(inbox, later.receiverStart);
          taking && m_order.ordered(*taking, second))
        continue;
      return m_narrator.problem(
          problem::sharedArbiter, second, later.sender,
          text("packets from {0} and {1} can reach {2} in either order",
               m_narrator.name(earlier.sender), m_narrator.name(later.sender),
               m_trace.inboxes[inbox].at),
          {m_narrator.note(eventOf(earlier.sender, earlier.senderStart + earlier.length),
                           "nothing waits for this packet to be stored before the other is sent")});
    }
    return std::nullopt;
  }

  /// Where the last word of `run` falls among the words of `inbox`.
  Words lastWordAt(int inbox, AgentId sender, int run, std::size_t &delivery) {
    // For a word that was not sent, or that a reload discarded.
    constexpr Words nowhere(std::numeric_limits<std::int64_t>::max());
    const auto &entries = sentBy(sender).entries();
    const auto entry = std::ranges::lower_bound(entries, run, {}, &WordLedger::Entry::run);
    const Words end = entry == entries.end() ? sentBy(sender).total() : entry->end;
    const auto &deliveries = m_trace.inboxes[inbox].deliveries;
    for (; delivery < deliveries.size(); ++delivery)
      if (const sim::Delivery &part = deliveries[delivery];
          part.sender == sender && part.senderStart + part.length >= end)
        return part.senderStart < end ? part.receiverStart + end - part.senderStart : nowhere;
    return nowhere;
  }

  /// A packet lets go of its arbiters once its receivers are ready for its last word. That is sure
  /// if their readiness needs no traffic through a shared arbiter but what was over when it began.
  std::optional<Problem> checkHolding(const sim::PacketUse &use, sim::ArbiterId arbiter) {
    HappensBefore::Cut atStart(m_order);
    HappensBefore::Cut atEnd(m_order);
    std::vector<std::size_t> deliveries(use.inboxes.size());
    for (const int run : use.runs) {
      const Event start(use.sender, run, Phase::Ready);
      atStart.extend(start);
      atEnd.extend(start);
      // Without TLAST the packet goes on into the next BD, which may never come.
      bool drains = use.sender.kind != AgentId::Kind::Channel ||
                    !m_trace.bdOf(m_trace.channels[use.sender.index].runs[run]).suppressTlast;
      for (auto [inbox, delivery] : llvm::zip(use.inboxes, deliveries)) {
        const auto taking = takingOf(inbox, lastWordAt(inbox, use.sender, run, delivery));
        drains &= taking.has_value();
        if (taking)
          atEnd.extend({taking->agent, taking->run(), Phase::Ready});
      }
      const std::optional<AgentId> rival = rivalOf(use, atStart, atEnd);
      if (drains && !rival)
        continue;
      const std::string holder = m_narrator.name(use.sender);
      return m_narrator.problem(
          problem::sharedArbiter, start, use.sender,
          rival ? text("a packet from {0} can hold arbiter {1} of {2} while its receiver waits for "
                       "{3}, which may need that arbiter",
                       holder, arbiter.index, arbiter.tile, m_narrator.name(*rival))
                : text("a packet from {0} is not sure to end, and holds arbiter {1} of {2}, "
                       "which other flows use",
                       holder, arbiter.index, arbiter.tile));
    }
    return std::nullopt;
  }

  /// Whose traffic `atEnd` needs beyond `atStart`.
  [[nodiscard]] std::optional<AgentId> rivalOf(const sim::PacketUse &use,
                                               const HappensBefore::Cut &atStart,
                                               const HappensBefore::Cut &atEnd) const {
    for (const auto &[other, arbiter] : m_sharers) {
      if (other->sender == use.sender)
        continue;
      for (const int inbox : other->inboxes) {
        const std::optional<AgentId> receiver = m_trace.inboxes[inbox].receiver;
        if (!receiver || llvm::is_contained(use.inboxes, inbox))
          continue;
        // Only the phases in which words are taken count.
        const auto wordsKnown = [&](const HappensBefore::Cut &cut) {
          const int position = cut.reached(*receiver);
          const int phase = position % Event::phases;
          return position < 0
                     ? 0
                     : position / Event::phases * 2 + std::clamp(phase - raw(Phase::Ready), 0, 2);
        };
        if (wordsKnown(atEnd) > wordsKnown(atStart))
          return other->sender;
      }
    }
    if (m_blocksTokens)
      for (int step = atStart.reached({}) / Event::phases + 1;
           step <= atEnd.reached({}) / Event::phases; ++step)
        if (std::holds_alternative<cmd::Sync>(m_trace.commands[step].command->action))
          return AgentId{};
    return std::nullopt;
  }

  const Narrator &m_narrator;
  const sim::Trace &m_trace;
  const HappensBefore &m_order;
  std::map<AgentId, WordLedger> m_sent;
  std::map<int, WordLedger> m_taken;
  /// Each use that shares an arbiter, with one that it shares.
  std::vector<std::pair<const sim::PacketUse *, sim::ArbiterId>> m_sharers;
  bool m_blocksTokens = false;
};

} // namespace

Problems checkArbitration(const Narrator &narrator, const HappensBefore &order) {
  return ArbitrationCheck(narrator, order).run();
}

bool mergesDiffer(const sim::Trace &trace, const sim::Trace &other) {
  const auto sameSender = [&](const sim::Delivery &left, const sim::Delivery &right) {
    return left.sender.kind != AgentId::Kind::Channel ||
           right.sender.kind != AgentId::Kind::Channel ||
           trace.channels[left.sender.index].id == other.channels[right.sender.index].id;
  };
  return std::ranges::any_of(trace.inboxes, [&](const sim::Inbox &inbox) {
    return std::ranges::any_of(other.inboxes, [&](const sim::Inbox &twin) {
      if (!inbox.receiver || !twin.receiver || twin.at != inbox.at)
        return false;
      const auto [left, right] =
          std::ranges::mismatch(inbox.deliveries, twin.deliveries, sameSender);
      return left != inbox.deliveries.end() && right != twin.deliveries.end() &&
             left->receiverStart < inbox.taken;
    });
  });
}

} // namespace sluice::analysis

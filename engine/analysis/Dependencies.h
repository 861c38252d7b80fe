#pragma once

#include "engine/analysis/HappensBefore.h"

#include <map>

namespace sluice::analysis {

/// The words that crossed one end of a stream, and the runs that moved them.
class WordLedger {
public:
  struct Entry {
    /// Cumulative.
    Words end;
    int run;
    bool complete;
  };

  /// All that `agent` sent; or if `receivingPort` is given, all that it took there.
  WordLedger(const sim::Trace &trace, sim::AgentId agent, std::optional<Port> receivingPort);

  [[nodiscard]] sim::AgentId agent() const { return m_agent; }
  /// Only runs that moved words have one.
  [[nodiscard]] const std::vector<Entry> &entries() const { return m_entries; }
  [[nodiscard]] Words total() const { return m_entries.empty() ? Words(0) : m_entries.back().end; }
  [[nodiscard]] Words beginOf(std::size_t entry) const {
    return entry == 0 ? Words(0) : m_entries[entry - 1].end;
  }
  /// The entry that moved word number `count`, which is from 1 to total().
  [[nodiscard]] std::size_t entryOf(Words count) const;
  /// What has happened once `count` words have crossed. `hint` is an entry no later than theirs,
  /// and is moved up to it.
  [[nodiscard]] Event eventAt(Words count, std::size_t &hint) const;

private:
  sim::AgentId m_agent;
  std::vector<Entry> m_entries;
};

/// The last event of the channel's runs before `endRun` at which words crossed the stream.
Event lastWordOf(const sim::Trace &trace, sim::AgentId channel, int endRun);

/// Adds what channels and cores need of the firmware, and what its waits and resets imply.
void addFirmwareDependencies(const sim::Trace &trace, HappensBefore &order);

/// Adds that a word is sent before it is taken, and that a stream holds only so many.
void addStreamDependencies(const sim::Trace &trace, HappensBefore &order);

} // namespace sluice::analysis

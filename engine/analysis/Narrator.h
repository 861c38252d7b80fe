#pragma once

#include "engine/analysis/HappensBefore.h"
#include "engine/program/Program.h"

namespace sluice::analysis {

/// Puts the events of one trace into words. Moments are those of the trace that the user sees,
/// which may have been run with another timing.
class Narrator {
public:
  /// All three outlive the narrator.
  Narrator(const Program &program, const sim::Trace &trace, const sim::Trace &shown)
      : m_program(program), m_trace(trace), m_shown(shown) {}

  [[nodiscard]] const Program &program() const { return m_program; }
  [[nodiscard]] const sim::Trace &trace() const { return m_trace; }
  /// The one that is loaded when the trace ends.
  [[nodiscard]] const Configuration &configuration() const {
    return m_program.configurations[raw(m_trace.configuration)];
  }

  [[nodiscard]] std::string name(sim::AgentId agent) const;
  [[nodiscard]] std::string name(ChannelId channel) const;
  [[nodiscard]] std::string name(LockId lock) const;
  /// The buffer at this address, or the address.
  [[nodiscard]] std::string name(TileId tile, Bytes address) const;
  [[nodiscard]] std::string name(ArgumentIndex argument) const;

  /// Empty for the firmware.
  [[nodiscard]] std::optional<TileId> tileOf(sim::AgentId agent) const;
  [[nodiscard]] SourceLocation locationOf(Event event) const;
  [[nodiscard]] Cycles momentOf(Event event) const;

  [[nodiscard]] Note note(Event event, std::string message) const {
    return {std::move(message), locationOf(event), momentOf(event)};
  }
  /// A problem that occurs at `event`, and concerns `subject`.
  [[nodiscard]] Problem problem(ProblemKind kind, Event event, sim::AgentId subject,
                                std::string message, std::vector<Note> notes = {}) const;

private:
  const Program &m_program;
  const sim::Trace &m_trace;
  const sim::Trace &m_shown;
};

} // namespace sluice::analysis

#include "engine/analysis/Narrator.h"

#include "engine/target/Text.h"

#include <algorithm>

namespace sluice::analysis {

using Kind = sim::AgentId::Kind;

std::string Narrator::name(sim::AgentId agent) const {
  if (agent.kind == Kind::Channel)
    return name(m_trace.channels[agent.index].id);
  if (agent.kind == Kind::Firmware)
    return "the sequence";
  const TileId tile = m_trace.cores[agent.index].tile;
  return text("core ({0},{1})", tile.column, tile.row);
}

std::string Narrator::name(ChannelId channel) const {
  const auto &names = configuration().channelNames;
  const auto found = names.find(channel);
  return found == names.end() || found->second.empty() ? toString(channel)
                                                       : text("{0} ({1})", channel, found->second);
}

std::string Narrator::name(LockId lock) const {
  const auto &locks = configuration().locks;
  const auto found = std::ranges::find(locks, lock, &Lock::id);
  return found == locks.end() || found->name.empty() ? toString(lock) : "lock " + found->name;
}

std::string Narrator::name(TileId tile, Bytes address) const {
  for (const Buffer &buffer : configuration().buffers)
    if (buffer.tile == tile && buffer.address <= address &&
        address < buffer.address + buffer.size && !buffer.name.empty())
      return text("buffer {0} of {1}", buffer.name, tile);
  return text("address {0:x} of {1}", address, tile);
}

std::string Narrator::name(ArgumentIndex argument) const {
  const auto &arguments = m_program.arguments;
  return raw(argument) < std::ssize(arguments) && !arguments[raw(argument)].name.empty()
             ? text("argument {0} ({1})", argument, arguments[raw(argument)].name)
             : text("argument {0}", argument);
}

std::optional<TileId> Narrator::tileOf(sim::AgentId agent) const {
  if (agent.kind == Kind::Firmware)
    return std::nullopt;
  return agent.kind == Kind::Channel ? m_trace.channels[agent.index].id.tile
                                     : m_trace.cores[agent.index].tile;
}

SourceLocation Narrator::locationOf(Event event) const {
  if (event.agent.kind == Kind::Firmware)
    return m_trace.commands[event.run()].command->location;
  if (event.agent.kind == Kind::Channel)
    return m_trace.locationOf(m_trace.channels[event.agent.index].runs[event.run()]);
  const sim::CoreTrace &core = m_trace.cores[event.agent.index];
  const SourceLocation location = core.operations[core.runs[event.run()].operation].location;
  return location.line > 0 ? location : core.location;
}

Cycles Narrator::momentOf(Event event) const {
  const int run = event.run();
  Cycles moment = never;
  if (event.agent.kind == Kind::Firmware) {
    if (run < std::ssize(m_shown.commands))
      moment = m_shown.commands[run].began;
  } else if (event.agent.kind == Kind::Channel) {
    const sim::ChannelTrace *channel = m_shown.find(m_trace.channels[event.agent.index].id);
    if (channel && run < std::ssize(channel->runs))
      moment = channel->runs[run].moving;
  } else if (event.agent.index < m_shown.cores.size()) {
    if (const auto &runs = m_shown.cores[event.agent.index].runs; run < std::ssize(runs))
      moment = runs[run].began;
  }
  return std::min(moment, m_shown.end);
}

Problem Narrator::problem(ProblemKind kind, Event event, sim::AgentId subject, std::string message,
                          std::vector<Note> notes) const {
  Problem result{kind, std::move(message), locationOf(event), std::move(notes), tileOf(subject)};
  result.moment = momentOf(event);
  if (subject.kind == Kind::Channel)
    result.channel = m_trace.channels[subject.index].id;
  return result;
}

} // namespace sluice::analysis

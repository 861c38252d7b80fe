#include "engine/analysis/Resets.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <set>

namespace sluice::analysis {

namespace {

using Access = sim::CoreAccess::Kind;

/// Whether a step lies between an acquire and another that never passes. A core that runs ahead
/// there prepares an object, such as the sum of a matmul, and never finishes it.
bool isScrap(const sim::CoreTrace &core, int run) {
  const auto acquires = [&](int index) {
    return std::holds_alternative<Acquire>(core.operations[core.runs[index].operation].action);
  };
  return run > 0 && core.runs[run].done == never && acquires(run) && acquires(run - 1);
}

} // namespace

Reset resetBy(const decltype(Command::action) &action) {
  const auto ofWrite = [](Address address, std::uint32_t setBits) -> Reset {
    if (reg::ChannelControl::reset.get(setBits) == 0 || tileOf(address).kind() == TileKind::Shim)
      return {};
    const Register written = registerAt(address);
    const auto *control = std::get_if<reg::ChannelControl>(&written);
    return control ? Reset{.channel = control->channel} : Reset{};
  };
  return std::visit(
      Overloaded{
          [](const cmd::LoadPdi &load) { return Reset{load.configuration.has_value()}; },
          [&](const cmd::Write &word) { return ofWrite(word.address, word.value); },
          [&](const cmd::MaskWrite &word) { return ofWrite(word.address, word.value & word.mask); },
          [&](const cmd::BlockWrite &block) {
            Reset reset;
            for (std::int64_t index = 0; index < std::ssize(block.words) && !reset.channel; ++index)
              reset = ofWrite(block.address + Words(index), block.words[index]);
            return reset;
          },
          [](const auto &) { return Reset{}; }},
      action);
}

bool receivesTrace(const Program &program, ChannelId channel) {
  bool fed = false;
  for (const Configuration &configuration : program.configurations) {
    for (const Flow &flow : configuration.flows) {
      if (!llvm::is_contained(flow.destinations, endpointOf(channel)))
        continue;
      if (flow.source.port.bundle != Bundle::Trace)
        return false;
      fed = true;
    }
  }
  return fed;
}

auto ResetCheck::firstUseOf(const Footprint &part, const Store &store, Cycles since) const -> Use {
  Use first{.time = never, .bytes = part};
  const auto consider = [&](Use use) {
    // Within one step of a core, the order of its accesses is not known.
    const bool winsTie = use.reads != store.isScrap;
    if (use.time != never && (use.time < first.time || (use.time == first.time && winsTie)))
      first = use;
  };
  const auto touches = [&](TileId tile, const Footprint &bytes) {
    return tile == store.tile && part.mayOverlap(bytes) && store.bytes.mayOverlap(bytes);
  };
  for (const sim::ChannelTrace &channel : m_trace.channels) {
    const bool reads = channel.id.direction == Direction::MM2S;
    const auto later = std::ranges::partition_point(
        channel.runs, [&](const sim::BdRun &run) { return run.ended <= since; });
    for (auto run = later; run != channel.runs.end() && run->moving <= first.time; ++run) {
      const Bd &bd = m_trace.bdOf(*run);
      if (bd.memory != store.tile)
        continue;
      const Footprint bytes(bd, run->iteration);
      // A write with gaps replaces only what was stored in the same pattern.
      if (touches(bd.memory, bytes) &&
          (reads || bytes == store.bytes || bytes.end() - bytes.begin() == toBytes(bd.length)))
        consider({run->moving, bytes, reads});
    }
  }
  for (const sim::CoreTrace &core : m_trace.cores) {
    const auto later = std::ranges::lower_bound(core.runs, since, {}, &sim::CoreRun::began);
    for (auto run = later; run != core.runs.end() && run->began <= first.time; ++run)
      for (const sim::CoreAccess &access : core.operations[run->operation].accesses)
        if (const Footprint bytes(access.address, access.size); touches(access.tile, bytes))
          consider({run->began, bytes,
                    access.kind == Access::Either ? !store.isScrap : access.kind == Access::Read});
  }
  return first;
}

bool ResetCheck::isReadAfter(sim::StepIndex step, const Store &store) const {
  std::vector<std::pair<Bytes, Bytes>> kept{{store.bytes.begin(), store.bytes.end()}};
  while (!kept.empty()) {
    const auto [begin, end] = kept.back();
    kept.pop_back();
    const Use use = firstUseOf({begin, end - begin}, store, m_trace.step(step).ended);
    if (use.reads)
      return true;
    if (begin < use.bytes.begin())
      kept.emplace_back(begin, use.bytes.begin());
    if (use.bytes.end() < end)
      kept.emplace_back(use.bytes.end(), end);
  }
  return false;
}

bool ResetCheck::isReleaseNeeded(Event run, LockId lock, sim::StepIndex step) const {
  using Kind = sim::LockEvent::Kind;
  const auto &events = std::ranges::find(m_trace.locks, lock, &sim::LockTrace::id)->events;
  const auto sameTime =
      std::ranges::lower_bound(events, m_trace.channels[run.agent.index].runs[run.run()].ended, {},
                               [&](const sim::LockEvent &event) { return m_trace.timeOf(event); });
  const auto release = std::find_if(sameTime, events.end(), [&](const sim::LockEvent &event) {
    return event.kind == Kind::Release && event.agent() == run.agent && event.run == run.run();
  });
  const auto set = std::find_if(
      release, events.end(), [](const sim::LockEvent &event) { return event.kind == Kind::Set; });
  // Whether an earlier acquire races with that write is checked with the lock.
  return std::any_of(release, set, [&](const sim::LockEvent &event) {
    return event.kind == Kind::Acquire &&
           (set == events.end() || m_trace.timeOf(event) >= m_trace.step(step).ended);
  });
}

bool ResetCheck::isRunAfter(sim::StepIndex step, sim::BdVersionIndex version) const {
  const TileId tile = m_trace.bds[raw(version)].tile;
  return llvm::any_of(m_trace.channels, [&](const sim::ChannelTrace &channel) {
    const auto later = std::ranges::upper_bound(channel.tasks, step, {}, &sim::Task::pushedBy);
    return channel.id.tile == tile &&
           std::any_of(later, channel.tasks.end(), [&](const sim::Task &task) {
             return llvm::is_contained(m_trace.chainOf(task), version);
           });
  });
}

std::optional<Event> ResetCheck::workLostBy(sim::AgentId channel, int tasks,
                                            std::optional<Event> unprovenWord, bool wholeArray,
                                            sim::StepIndex step) const {
  const sim::ChannelTrace &runs = m_trace.channels[channel.index];
  // When everything is reloaded, only what was to be stored can be missed.
  if (wholeArray) {
    if (!unprovenWord || runs.id.direction != Direction::S2MM)
      return std::nullopt;
    if (runs.id.tile.kind() == TileKind::Shim)
      return receivesTrace(m_program, runs.id) ? std::nullopt : unprovenWord;
    std::set<std::pair<sim::BdVersionIndex, int>> seen;
    for (int index = unprovenWord->run();
         index >= 0 && !m_known.contains({channel, index, Phase::Moved}); --index) {
      const sim::BdRun &run = runs.runs[index];
      const Bd &bd = m_trace.bdOf(run);
      if (seen.emplace(run.version, run.iteration).second &&
          isReadAfter(step, {bd.memory, {bd, run.iteration}}))
        return Event(channel, index, Phase::Moved);
    }
    return std::nullopt;
  }
  if (unprovenWord)
    return unprovenWord;
  for (int index = runs.tasks[tasks - 1].endRun - 1; index >= 0; --index) {
    const Event done(channel, index, Phase::Done);
    if (m_known.contains(done))
      break;
    const sim::BdRun &run = runs.runs[index];
    const auto &release = m_trace.bdOf(run).release;
    // Loading a BD advances its iteration counter, which the reset leaves as it is.
    if (const Event loaded(channel, index, Phase::Begun); m_trace.bdOf(run).iteration.wrap > 1 &&
                                                          !m_known.contains(loaded) &&
                                                          isRunAfter(step, run.version))
      return loaded;
    if (!run.abandoned && (runs.taskOf(index).awaitedBy > step ||
                           (release && isReleaseNeeded(done, release->lock, step))))
      return done;
  }
  return std::nullopt;
}

std::optional<Event> ResetCheck::workLostBy(sim::AgentId core, bool wholeArray,
                                            sim::StepIndex step) const {
  const sim::CoreTrace &runs = m_trace.cores[core.index];
  const int endRun = static_cast<int>(runs.runs.size());
  if (const Event needed = m_order.lastNeededOf(core); !wholeArray && !m_known.contains(needed))
    return needed;
  // A word that the core has not taken stays in the stream for its next start.
  for (int index = endRun - 1;
       !wholeArray && index >= 0 && !m_known.contains({core, index, Phase::Moved}); --index)
    if (const sim::CoreRun &run = runs.runs[index];
        run.done != never &&
        std::holds_alternative<sim::core::Get>(runs.operations[run.operation].action))
      return Event(core, index, Phase::Moved);
  for (int index = endRun - 1; index >= 0 && !m_known.contains({core, index, Phase::Ready});
       --index)
    for (const sim::CoreAccess &access : runs.operations[runs.runs[index].operation].accesses)
      if (access.kind != Access::Read &&
          isReadAfter(step, {access.tile, {access.address, access.size}, isScrap(runs, index)}))
        return Event(core, index, Phase::Ready);
  return std::nullopt;
}

} // namespace sluice::analysis

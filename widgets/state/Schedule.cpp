#include "widgets/state/Schedule.h"

#include "engine/target/Timing.h"

#include <llvm/ADT/IntEqClasses.h>

#include <algorithm>
#include <set>

namespace sluice::widgets {
namespace {

/// The source first.
std::vector<ChannelId> channelsOf(const Flow &flow) {
  std::vector<ChannelId> channels;
  if (const auto source = channelAt(flow.source, Direction::MM2S))
    channels.push_back(*source);
  for (const Endpoint destination : flow.destinations) {
    if (const auto channel = channelAt(destination, Direction::S2MM))
      channels.push_back(*channel);
  }
  return channels;
}

/// For each group of tiles, the lowest number that no earlier group has on any of them. There are
/// only a few colours, and it matters most that the flows of one tile differ.
std::vector<int> colourApart(const std::vector<std::set<TileId>> &groups) {
  std::map<TileId, std::set<int>> taken;
  std::vector<int> colours;
  for (const std::set<TileId> &tiles : groups) {
    int colour = 0;
    while (std::ranges::any_of(tiles, [&](TileId tile) { return taken[tile].contains(colour); }))
      ++colour;
    for (const TileId tile : tiles)
      taken[tile].insert(colour);
    colours.push_back(colour);
  }
  return colours;
}

} // namespace

std::optional<ChannelId> mainChannelOf(const document::Transfer &transfer) {
  if (transfer.channels.empty())
    return std::nullopt;
  // The BDs of a fifo's end on a shim are the sequence's.
  const bool startsOnShim = transfer.channels.front().tile.kind() == TileKind::Shim;
  return transfer
      .channels[startsOnShim && transfer.ends.size() > 1 && transfer.channels.size() > 1 ? 1 : 0];
}

std::optional<ChannelId> channelAt(Endpoint end, Direction direction) {
  if (end.port.bundle != Bundle::Dma)
    return std::nullopt;
  return ChannelId{end.tile, direction, end.port.lane};
}

Schedule::Schedule(const document::Snapshot &analysed)
    : snapshot(analysed), program(analysed.program), trace(analysed.trace), report(analysed.report),
      m_wordsPerCycle(timingOf(program.device.chip).streamWordsPerCycle) {
  for (const sim::ChannelTrace &channel : trace.channels) {
    m_channels[channel.id].trace = &channel;
    m_queues.push_back(queueDepthOf(channel));
  }
  for (const sim::LockTrace &lock : trace.locks)
    m_locks[lock.id] = &lock;
  for (const Configuration &configuration : program.configurations)
    addConfiguration(configuration);
  if (program.configurations.size() > 1) {
    for (const sim::CommandRun &step : trace.commands) {
      const auto *load = std::get_if<cmd::LoadPdi>(&step.command->action);
      // Those that only clear the array before the first real one are not worth a look.
      if (load && load->configuration &&
          !(m_loads.empty() && m_configurations.front().wires.empty() &&
            wires(*load->configuration).empty()))
        m_loads.emplace_back(step.began, *load->configuration);
    }
  }
  for (const analysis::BankUse &use : report.banks)
    m_banks.emplace_back(use);
  std::ranges::sort(m_banks, isWorse, &BankRows::use);
  colourChannels();

  for (const auto &[id, facts] : m_channels)
    m_tiles[id.tile].channels.push_back(id);
  for (const sim::CoreTrace &core : trace.cores)
    m_tiles[core.tile].cores.push_back(&core);
  for (const auto &[id, lock] : m_locks) {
    // Every fifo sets up locks on its shim, which nothing uses.
    if (id.tile.kind() != TileKind::Shim || lock->events.size() > 1 || isDeadlocked(id.tile))
      m_tiles[id.tile].locks.push_back(lock);
  }
  for (const BankRows &bank : m_banks)
    m_tiles[bank.use().bank.tile].banks.push_back(&bank);
  for (auto &[id, tile] : m_tiles)
    std::ranges::sort(tile.banks, {}, [](const BankRows *bank) { return bank->use().bank; });
}

void Schedule::addConfiguration(const Configuration &configuration) {
  m_configurations.emplace_back();
  for (const Lock &lock : configuration.locks)
    m_configurations.back().locks[lock.id] = &lock;
  for (const Buffer &buffer : configuration.buffers)
    m_tiles.try_emplace(buffer.tile);
  for (const Core &core : configuration.cores)
    m_tiles.try_emplace(core.tile);
  for (const auto &[channel, name] : configuration.channelNames) {
    if (m_channels[channel].name.isEmpty())
      m_channels[channel].name = QString::fromStdString(name);
  }

  std::set<Endpoint> declared;
  for (const Flow &flow : configuration.flows) {
    declared.insert(flow.source);
    addWire({flow, traceRoute(configuration.routing, flow.source, flow.packet)});
  }
  // Binaries and hand-routed designs have switch settings and no flows.
  for (const sim::ChannelTrace &channel : trace.channels) {
    const Endpoint source = endpointOf(channel.id);
    if (channel.id.direction != Direction::MM2S || channel.runs.empty() ||
        declared.contains(source))
      continue;
    Wire wire{{.source = source, .location = trace.locationOf(channel.runs.front())}, {}};
    if (const auto &header = trace.bdOf(channel.runs.front()).packet)
      wire.flow.packet = header->id;
    wire.route = traceRoute(configuration.routing, source, wire.flow.packet);
    for (const Branch &branch : wire.route.branches)
      wire.flow.destinations.push_back(branch.destination);
    if (!wire.route.branches.empty())
      addWire(std::move(wire));
  }
}

void Schedule::addWire(Wire wire) {
  ConfigurationFacts &configuration = m_configurations.back();
  const std::vector<ChannelId> channels = channelsOf(wire.flow);
  for (const ChannelId channel : channels) {
    ChannelFacts &facts = m_channels[channel];
    if (facts.name.isEmpty())
      facts.name = QString::fromStdString(wire.flow.name);
    facts.flowLocation = wire.flow.location;
    for (const ChannelId other : channels) {
      if (other != channel && !wire.route.packetSwitched && find(other))
        configuration.peers[channel].push_back(find(other));
    }
  }
  configuration.wires.push_back(std::move(wire));
}

/// Channels carry the same data if a flow joins them, or if they pass buffers with a lock.
void Schedule::colourChannels() {
  // Senders before receivers, so that a design's inputs get the first colours.
  std::map<ChannelId, unsigned> numbers;
  for (const Direction direction : {Direction::MM2S, Direction::S2MM}) {
    for (const auto &[id, facts] : m_channels) {
      if (id.direction == direction && id.tile.kind() == TileKind::Shim)
        numbers.emplace(id, numbers.size());
    }
  }
  for (const auto &[id, facts] : m_channels)
    numbers.emplace(id, numbers.size());

  llvm::IntEqClasses groups(numbers.size());
  for (const ConfigurationFacts &configuration : m_configurations) {
    for (const Wire &wire : configuration.wires) {
      const std::vector<ChannelId> channels = channelsOf(wire.flow);
      for (const ChannelId channel : channels)
        groups.join(numbers[channels.front()], numbers[channel]);
    }
  }
  std::map<LockId, unsigned> firstUser;
  for (const analysis::BankUse &bank : report.banks) {
    for (const analysis::BdLifetime &lifetime : bank.lifetimes) {
      const Bd &bd = *trace.bds[raw(lifetime.version)].bd;
      const auto use = [&](LockId lock) {
        if (const auto user = numbers.find(lifetime.channel); user != numbers.end())
          groups.join(user->second, firstUser.try_emplace(lock, user->second).first->second);
      };
      if (bd.acquire)
        use(bd.acquire->lock);
      if (bd.release)
        use(bd.release->lock);
    }
  }
  groups.compress();
  std::vector<std::set<TileId>> tiles(groups.getNumClasses());
  for (const auto &[id, number] : numbers)
    tiles[groups[number]].insert(id.tile);
  const std::vector<int> colours = colourApart(tiles);
  for (auto &[id, facts] : m_channels)
    facts.flowIndex = colours[groups[numbers[id]]];
}

ConfigurationIndex Schedule::configurationAt(Cycles time) const {
  const int next = firstAfter(int(m_loads.size()), [&](int i) { return m_loads[i].first; }, time);
  if (next > 0)
    return m_loads[next - 1].second;
  // A design that loads all of its configurations itself starts with an empty one.
  const bool startsEmpty = !m_loads.empty() && m_configurations.front().wires.empty();
  return startsEmpty ? m_loads.front().second : ConfigurationIndex{0};
}

const Configuration &Schedule::configuration(ConfigurationIndex index) const {
  return program.configurations[raw(index)];
}

const std::vector<Wire> &Schedule::wires(ConfigurationIndex index) const {
  return m_configurations[raw(index)].wires;
}

const sim::ChannelTrace *Schedule::find(ChannelId channel) const {
  const auto found = m_channels.find(channel);
  return found != m_channels.end() ? found->second.trace : nullptr;
}

const sim::LockTrace *Schedule::find(LockId lock) const {
  const auto found = m_locks.find(lock);
  return found != m_locks.end() ? found->second : nullptr;
}

const Lock *Schedule::declarationOf(LockId lock, Cycles time) const {
  const auto &locks = m_configurations[raw(configurationAt(time))].locks;
  const auto found = locks.find(lock);
  return found != locks.end() ? found->second : nullptr;
}

const StepSeries &Schedule::queueOf(const sim::ChannelTrace &channel) const {
  return m_queues[&channel - trace.channels.data()];
}

QString Schedule::nameOf(ChannelId channel) const {
  const auto found = m_channels.find(channel);
  return found != m_channels.end() ? found->second.name : QString();
}

int Schedule::flowIndexOf(ChannelId channel) const {
  const auto found = m_channels.find(channel);
  return found != m_channels.end() ? found->second.flowIndex : 0;
}

SourceLocation Schedule::locationOf(ChannelId channel) const {
  const auto found = m_channels.find(channel);
  if (found == m_channels.end())
    return {};
  const ChannelFacts &facts = found->second;
  return facts.trace && !facts.trace->runs.empty() ? trace.locationOf(facts.trace->runs.front())
                                                   : facts.flowLocation;
}

SourceLocation Schedule::locationOf(sim::BdVersionIndex version) const {
  return trace.step(trace.bds[raw(version)].writtenBy).command->location;
}

Selection Schedule::largestHolderOf(const BankRows &bank) const {
  const auto &holders = bank.use().holders;
  if (holders.empty())
    return {.bank = bank.use().bank};
  return {.location = locationOf(holders.front().channel), .channel = holders.front().channel};
}

SourceLocation Schedule::locationOf(const BankRows &bank) const {
  return largestHolderOf(bank).location;
}

SourceLocation Schedule::locationOf(TileId tile) const {
  const auto found = m_tiles.find(tile);
  if (found == m_tiles.end())
    return {};
  const TileUse &use = found->second;
  if (!use.cores.empty())
    return use.cores.front()->location;
  return use.channels.empty() ? SourceLocation{} : locationOf(use.channels.front());
}

SourceLocation Schedule::locationOf(Cascade cascade, ConfigurationIndex index) const {
  for (const document::Declaration &declared : snapshot.cascades)
    if (declared.tile == cascade.from && declared.device < std::ssize(snapshot.devices) &&
        snapshot.devices[declared.device].name == configuration(index).name)
      return declared.location;
  return locationOf(cascade.from);
}

Selection Schedule::subjectOfLine(int line) const {
  if (const document::Transfer *transfer = snapshot.transferOnLine(line))
    return {.location = transfer->location, .channel = mainChannelOf(*transfer)};
  const auto onLine = [&](const auto &things) {
    const auto found =
        std::ranges::find(things, line, [](const auto &thing) { return thing.location.line; });
    return found != things.end() ? &*found : nullptr;
  };
  for (const Configuration &configuration : program.configurations) {
    if (const Flow *flow = onLine(configuration.flows))
      return {.location = flow->location,
              .tile = flow->source.tile,
              .channel = channelAt(flow->source, Direction::MM2S)};
    if (const Lock *lock = onLine(configuration.locks))
      return {.location = lock->location, .lock = lock->id};
    if (const Buffer *buffer = onLine(configuration.buffers))
      return {.location = buffer->location, .tile = buffer->tile};
    if (const Core *core = onLine(configuration.cores))
      return {.location = core->location, .tile = core->tile};
    if (const Command *command = onLine(configuration.setup))
      return subjectOf(*command);
  }
  if (const Command *command = program.sequence ? onLine(*program.sequence) : nullptr)
    return subjectOf(*command);
  for (const sim::CoreTrace &core : trace.cores) {
    if (const sim::CoreOperation *operation = onLine(core.operations))
      return {.location = operation->location, .tile = core.tile};
  }
  return {.location = {line, 1}};
}

bool Schedule::isMarker(SourceLocation location, document::Marker::Kind kind) const {
  const auto found =
      std::ranges::lower_bound(snapshot.markers, location, {}, &document::Marker::location);
  return found != snapshot.markers.end() && found->location == location && found->kind == kind;
}

bool Schedule::isDeadlocked(TileId tile) const {
  return std::ranges::any_of(report.waitChain, [&](const analysis::WaitEdge &edge) {
    return edge.waiter == tile || edge.supplier == tile;
  });
}

std::span<const sim::ChannelTrace *const> Schedule::pacersOf(const sim::ChannelTrace &channel,
                                                             int run, const Phases &phases) const {
  // Crossing the array takes less than this.
  constexpr Cycles latency(100);
  const Cycles least = unhinderedTime(channel.runs[run]);
  if (phases.stopped != never &&
      phases.stopped - phases.moving < Cycles(least.count * 5 / 4) + latency)
    return {};
  const auto &peers = m_configurations[raw(configurationAt(phases.moving))].peers;
  const auto found = peers.find(channel.id);
  if (found == peers.end())
    return {};
  return found->second;
}

Moment Schedule::momentOf(const sim::ChannelTrace &channel, Cycles time) const {
  const Moment own = channelAt(trace, channel, time);
  if (own.activity != Activity::Busy)
    return own;
  for (const sim::ChannelTrace *pacer :
       pacersOf(channel, *own.run, phasesOf(trace, channel, *own.run))) {
    const Moment other = channelAt(trace, *pacer, time);
    if (other.activity != Activity::Busy)
      return {
          Activity::WaitsForStream,
          own.run,
          {std::max(own.span.from, other.span.from), std::min(own.span.until, other.span.until)}};
  }
  return own;
}

const sim::CoreTrace &Schedule::coreOf(const TileUse &tile, Cycles time) const {
  const int next = firstAfter(
      int(tile.cores.size()), [&](int i) { return trace.step(tile.cores[i]->startedBy).began; },
      time);
  return *tile.cores[std::max(0, next - 1)];
}

} // namespace sluice::widgets

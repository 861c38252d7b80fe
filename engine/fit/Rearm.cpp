#include "engine/fit/Rearm.h"

#include "engine/binary/RegisterWrites.h"
#include "engine/fit/ProblemKinds.h"
#include "engine/fit/Runs.h"
#include "engine/program/Addressing.h"
#include "engine/sim/Simulator.h"
#include "engine/target/Text.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>

namespace sluice::fit {
namespace {

using Concern = llvm::function_ref<bool(const Bd &)>;

/// The first run of a BD in one iteration, or a word that the firmware stores.
struct Access {
  /// The loads before it.
  std::ptrdiff_t epoch;
  /// When a store is over, or a read may begin.
  Cycles time;
  bool reads;
  std::variant<const sim::BdRun *, Address> what;
};

void forEachWord(const Bd &bd, std::int64_t iteration, llvm::function_ref<void(Address)> visit) {
  const Address base = addressOf(bd.memory, static_cast<std::uint32_t>(bd.address.count)) +
                       bd.iteration.step * iteration;
  for (AddressWalker walker(bd); !walker.done();) {
    const Stretch stretch = walker.next(bd.length);
    for (std::int64_t word = 0; word < stretch.count.count && !stretch.padding; ++word)
      visit(base + (stretch.offset + stretch.step * word));
  }
}

/// In order of time.
std::vector<Access> accessesOf(const sim::Trace &trace, Concern concerns) {
  std::vector<Access> accesses;
  std::vector<sim::StepIndex> loads;
  for (const auto &[index, step] : llvm::enumerate(trace.commands))
    if (std::holds_alternative<cmd::LoadPdi>(step.command->action))
      loads.push_back(static_cast<sim::StepIndex>(index));
    else if (binary::writesTo<reg::DataMemory>(*step.command))
      binary::forEachWrite(*step.command, [&](const cmd::MaskWrite &write) {
        accesses.push_back({std::ssize(loads), step.began, false, write.address});
      });
  for (const sim::ChannelTrace &channel : trace.channels) {
    const bool reads = channel.id.direction == Direction::MM2S;
    llvm::DenseSet<std::pair<int, int>> seen;
    for (const sim::BdRun &run : channel.runs)
      if (const Cycles time = reads ? run.acquired : run.ended;
          time != never && (reads || !run.abandoned) &&
          seen.insert({raw(run.version), run.iteration}).second && concerns(trace.bdOf(run)))
        accesses.push_back(
            {std::ranges::upper_bound(loads, trace.versionOf(run).writtenBy) - loads.begin(), time,
             reads, &run});
  }
  std::ranges::sort(accesses, {}, [](const Access &access) {
    return std::tuple(access.epoch, access.time, access.reads);
  });
  return accesses;
}

/// A BD that sends a word in the first dispatch which something stores, but which nothing has
/// stored since the last load.
std::optional<SourceLocation>
findReadOfOldContents(const Program &program, const sim::Settings &settings, Concern concerns) {
  const sim::Trace trace = sim::simulate(program, settings);
  const std::vector<Access> accesses = accessesOf(trace, concerns);
  llvm::DenseSet<std::uint32_t> stored;
  for (const Access &access : accesses)
    if (const auto *word = std::get_if<Address>(&access.what))
      stored.insert(raw(*word));
  // A ring may get to some of its BDs only in a later dispatch.
  std::set<sim::BdVersionIndex> stores;
  for (const sim::ChannelTrace &channel : trace.channels)
    if (channel.id.direction == Direction::S2MM)
      for (const sim::Task &task : channel.tasks)
        stores.insert(trace.chainOf(task).begin(), trace.chainOf(task).end());
  for (const sim::BdVersionIndex version : stores)
    if (const Bd &bd = *trace.bds[raw(version)].bd; concerns(bd))
      for (std::int64_t step = 0; step < std::max<std::int64_t>(bd.iteration.wrap, 1); ++step)
        forEachWord(bd, step, [&](Address word) { stored.insert(raw(word)); });

  llvm::DenseSet<std::uint32_t> fresh;
  std::ptrdiff_t epoch = 0;
  for (const Access &access : accesses) {
    if (std::exchange(epoch, access.epoch) != access.epoch)
      fresh.clear();
    if (const auto *word = std::get_if<Address>(&access.what)) {
      fresh.insert(raw(*word));
      continue;
    }
    const sim::BdRun &run = *std::get<const sim::BdRun *>(access.what);
    bool isOld = false;
    forEachWord(trace.bdOf(run), run.iteration, [&](Address word) {
      if (access.reads)
        isOld |= !fresh.contains(raw(word)) && stored.contains(raw(word));
      else
        fresh.insert(raw(word));
    });
    if (isOld)
      return trace.locationOf(run);
  }
  return std::nullopt;
}

} // namespace

bool rearmingOnlySwapsBuffers(const StaticChains &statics,
                              const std::map<ChannelId, std::vector<Chain>> &driven,
                              std::span<const ChannelId> midLap,
                              const std::map<ChannelId, Trip> &trips, const Program &reference,
                              const sim::Settings &settings) {
  Shapes shapes;
  std::map<std::size_t, std::size_t> swaps;
  for (const ChannelId channel : midLap) {
    const std::vector<Chain> &chains = driven.at(channel);
    const Trip &trip = trips.at(channel);
    const std::int64_t lap = chains.front().lap();
    const std::int64_t shift = *trip.steadyRuns % lap;
    Runs runs;
    if (chains.front().loopsTo != 0 || trip.firstRuns != trip.steadyRuns ||
        !Unroller(statics.chip, channel.tile, shapes).append(chains, lap, runs) ||
        std::ssize(runs) != lap)
      return false;
    for (const auto &[index, run] : llvm::enumerate(runs)) {
      const Run &later = runs[(index + shift) % lap];
      const auto from = statics.bufferOf(run.bd());
      const auto to = statics.bufferOf(later.bd());
      if (run.shape != later.shape || !from || !to ||
          swaps.emplace(*from, *to).first->second != to ||
          run.address - statics.rest.buffers[*from].address !=
              later.address - statics.rest.buffers[*to].address)
        return false;
    }
  }

  std::set<TileId> tiles;
  for (const std::size_t buffer : llvm::make_first_range(swaps))
    tiles.insert(statics.rest.buffers[buffer].tile);
  bool unnoticed =
      std::ranges::all_of(tiles, [&](TileId tile) { return statics.ownsMemoryOf(tile); });
  for (const Command &command : statics.rest.setup)
    for (const RawWrite &write : rawWritesOf(command))
      if (const auto *contents = std::get_if<reg::DataMemory>(&write.target))
        unnoticed &= !tiles.contains(contents->tile);
  for (const auto *group : {&statics.chains, &driven})
    for (const auto &[channel, chains] : *group)
      for (const Chain &chain : chains)
        for (const Link &link : chain.links)
          if (tiles.contains(link.bd.memory) && !llvm::is_contained(midLap, channel)) {
            const std::optional<std::size_t> buffer = statics.bufferOf(link.bd);
            unnoticed &= buffer && !swaps.contains(*buffer);
          }
  const auto isSwapped = [&](const Bd &bd) {
    const std::optional<std::size_t> buffer = statics.bufferOf(bd);
    return buffer && swaps.contains(*buffer);
  };
  return unnoticed && (swaps.empty() || !findReadOfOldContents(reference, settings, isSwapped));
}

Result<void> checkMovedBuffers(const Program &written, const Program &folded,
                               const sim::Settings &settings) {
  std::map<TileId, std::set<const Configuration *>> users;
  std::map<TileId, const Buffer *> moved;
  for (const auto &[before, after] : llvm::zip(written.configurations, folded.configurations))
    for (const auto &[buffer, now] : llvm::zip(before.buffers, after.buffers)) {
      users[buffer.tile].insert(&before);
      if (buffer.address != now.address)
        moved.emplace(buffer.tile, &buffer);
    }
  for (const auto &[tile, buffer] : moved) {
    if (users.at(tile).size() < 2)
      continue;
    const std::optional<SourceLocation> read =
        findReadOfOldContents(written, settings, [&](const Bd &bd) { return bd.memory == tile; });
    // What a core of another configuration reads is not traced.
    if (!read && tile.kind() != TileKind::Core)
      continue;
    Problem refusal{problem::cannotFit,
                    text("a fold would move this buffer, but one configuration may leave data in "
                         "{0} for another; make the chain finite instead",
                         tile),
                    buffer->location};
    if (read)
      refusal.notes.push_back({"this sends words that were stored before the last load", *read});
    return tl::unexpected(std::move(refusal));
  }
  return {};
}

} // namespace sluice::fit

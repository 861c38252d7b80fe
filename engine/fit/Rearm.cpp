#include "engine/fit/Rearm.h"

#include "engine/fit/Runs.h"

#include <llvm/ADT/STLExtras.h>

namespace sluice::fit {

bool rearmingOnlySwapsBuffers(const StaticChains &statics,
                              const std::map<ChannelId, std::vector<Chain>> &driven,
                              std::span<const ChannelId> midLap,
                              const std::map<ChannelId, Trip> &trips) {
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
  return unnoticed;
}

} // namespace sluice::fit

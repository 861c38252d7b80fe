#include "engine/fit/Fold.h"

#include "engine/fit/Pattern.h"
#include "engine/fit/Runs.h"
#include "engine/program/Addressing.h"
#include "engine/program/BdCodec.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetVector.h>

#include <algorithm>

namespace sluice::fit {
namespace {

/// A longer lap is not searched for repeats.
constexpr std::int64_t maxFoldedLap = 1 << 17;

/// New addresses for some buffers, by their position in Configuration::buffers.
using Relocation = std::map<std::size_t, Bytes>;

/// A reader or writer that holds one object for several repeats can take and give it in as many
/// parts, if everybody else counts in those parts too.
struct LockSplit {
  LockId acquired;
  LockId released;
  int parts;
};

/// A way to say a chain, and what else must change for it.
struct Folding {
  std::vector<Link> links;
  /// How often they run for one lap of the original.
  std::int64_t times = 1;
  Relocation relocation;
  std::optional<LockSplit> split;
};

class Folder {
public:
  Folder(StaticChains &statics, ChannelId channel, Chain &chain)
      : m_statics(statics), m_channel(channel), m_chain(chain) {}

  bool run();

private:
  void forEachOtherBd(const auto &visit) const;
  std::set<LockId> dropBatons(Runs &runs);
  [[nodiscard]] Runs merged(const Runs &runs);
  [[nodiscard]] Relocation backToBack(const Runs &runs) const;
  [[nodiscard]] int objectLength(const Runs &runs) const;
  [[nodiscard]] bool canSplit(const LockSplit &split) const;
  void consider(const Runs &runs, const Relocation &relocation);
  bool tryPeriod(const Runs &runs, int period, Folding folding);
  void relocate(const Relocation &relocation);
  void splitLocks(const LockSplit &split);

  StaticChains &m_statics;
  ChannelId m_channel;
  Chain &m_chain;
  Shapes m_shapes;
  /// How many laps a finite chain makes, and the most that its queue allows each of them to take.
  std::int64_t m_laps = 1;
  std::int64_t m_maxTimes = maxFoldedLap;
  Folding m_best;
};

void Folder::forEachOtherBd(const auto &visit) const {
  for (auto &[channel, chains] : m_statics.chains)
    for (Chain &chain : chains)
      if (&chain != &m_chain)
        for (Link &link : chain.links)
          visit(link.bd);
}

/// Removes uses of locks that do nothing. mlir-aie wants both lock ops on a BD or neither, so
/// chains written for it pass a private lock from each BD to the next. Returns those locks.
std::set<LockId> Folder::dropBatons(Runs &runs) {
  const auto passesOn = [&](std::size_t index) {
    const auto &release = runs[index].shape->release;
    return index + 1 < runs.size() && release && release->value > 0 &&
           runs[index + 1].shape->acquire == Acquire{release->lock, release->value};
  };
  std::set<LockId> needed;
  forEachOtherBd([&](const Bd &bd) {
    if (bd.acquire)
      needed.insert(bd.acquire->lock);
    if (bd.release)
      needed.insert(bd.release->lock);
  });
  for (std::size_t index = 0; index < runs.size(); ++index) {
    const Bd &bd = *runs[index].shape;
    if (bd.acquire && (index == 0 || !passesOn(index - 1) || !m_statics.owns(bd.acquire->lock)))
      needed.insert(bd.acquire->lock);
    if (bd.release && !passesOn(index))
      needed.insert(bd.release->lock);
  }
  std::set<LockId> batons;
  for (Run &run : runs) {
    Bd bd = *run.shape;
    if (bd.acquire && !needed.contains(bd.acquire->lock))
      batons.insert(bd.acquire->lock);
    if (bd.acquire &&
        (!needed.contains(bd.acquire->lock) || bd.acquire == Acquire{bd.acquire->lock, 0}))
      bd.acquire.reset();
    if (bd.release && (!needed.contains(bd.release->lock) || bd.release->value == 0))
      bd.release.reset();
    run.shape = m_shapes.of(bd);
  }
  return batons;
}

/// Joins neighbours that differ only by an even stride, until none are left.
Runs Folder::merged(const Runs &runs) {
  const auto pattern = [&](const Run &run) {
    Bd bd = withNormalDimensions(*run.shape);
    bd.acquire.reset();
    bd.release.reset();
    return bd;
  };
  const bool framed = m_statics.isFramed(m_channel);
  Runs result;
  for (std::size_t first = 0; first < runs.size();) {
    const Bd &shape = *runs[first].shape;
    const Bd model = pattern(runs[first]);
    Run joined = runs[first];
    std::size_t end = first + 1;
    const bool bordersPacket = shape.packet || (framed && !shape.suppressTlast);
    for (; end < runs.size() && !bordersPacket && !shape.compressed; ++end) {
      const Bytes stride = runs[first + 1].address - runs[first].address;
      if (runs[end - 1].shape->release || runs[end].shape->acquire ||
          runs[end].address - runs[end - 1].address != stride || pattern(runs[end]) != model)
        break;
      std::optional<Bd> bd =
          withOuterDimension(m_channel.tile.kind(), shape,
                             static_cast<std::int64_t>(end - first + 1), toWords(stride));
      if (!bd)
        break;
      bd->release = runs[end].shape->release;
      joined.shape = m_shapes.of(*bd);
    }
    result.push_back(joined);
    first = end;
  }
  return result.size() < runs.size() ? merged(result) : result;
}

/// Empty if the buffers cannot move, or need not.
Relocation Folder::backToBack(const Runs &runs) const {
  const std::vector<Buffer> &buffers = m_statics.rest.buffers;
  const TileId tile = runs.front().shape->memory;
  bool movable = m_statics.ownsMemoryOf(tile);
  forEachOtherBd(
      [&](const Bd &bd) { movable = movable && (bd.memory != tile || m_statics.bufferOf(bd)); });
  llvm::SetVector<std::size_t> order;
  Bytes total;
  for (const Run &run : runs) {
    const std::optional<std::size_t> buffer = m_statics.bufferOf(run.bd());
    if (!movable || !buffer || buffers[*buffer].tile != tile ||
        buffers[*buffer].size.count % bytesPerWord != 0)
      return {};
    if (order.insert(*buffer))
      total += buffers[*buffer].size;
  }

  std::vector<std::pair<Bytes, Bytes>> taken;
  for (const auto &[index, buffer] : llvm::enumerate(buffers))
    if (buffer.tile == tile && !order.contains(index))
      taken.emplace_back(buffer.address, buffer.address + buffer.size);
  std::ranges::sort(taken);
  Bytes start;
  for (const auto &[begin, end] : taken)
    if (start + total > begin)
      start = std::max(start, toBytes(toWords(end + Bytes(bytesPerWord - 1))));
  if (order.size() < 2 || start + total > resourcesOf(tile.kind()).memory)
    return {};

  Relocation relocation;
  for (const std::size_t index : order)
    relocation[index] = std::exchange(start, start + buffers[index].size);
  return relocation;
}

/// The runs from an acquire of one object to its release, if all objects are alike; else 0.
int Folder::objectLength(const Runs &runs) const {
  const auto last =
      std::ranges::find_if(runs, [](const Run &run) { return run.shape->release.has_value(); });
  const std::optional<Acquire> acquire = runs.front().shape->acquire;
  if (last == runs.end() || !acquire || acquire != Acquire{acquire->lock, 1} ||
      last->shape->release->value != 1)
    return 0;
  const std::size_t length = last - runs.begin() + 1;
  for (const auto &[index, run] : llvm::enumerate(runs))
    if (run.shape->acquire != (index % length == 0 ? acquire : std::nullopt) ||
        run.shape->release != ((index + 1) % length == 0 ? last->shape->release : std::nullopt))
      return 0;
  return runs.size() % length == 0 ? static_cast<int>(length) : 0;
}

/// Parts of several releasers could add up to a whole that nobody has given, and parts of several
/// acquirers could leave each with less than a whole. So this chain must be the only one of each.
bool Folder::canSplit(const LockSplit &split) const {
  bool possible = split.acquired != split.released && m_statics.owns(split.acquired) &&
                  m_statics.owns(split.released);
  int objects = 0;
  for (const Command &command : m_statics.rest.setup)
    if (const auto *set = std::get_if<cmd::SetLock>(&command.action);
        set && (set->lock == split.acquired || set->lock == split.released))
      objects += set->value;
  forEachOtherBd([&](const Bd &bd) {
    if (bd.acquire && (bd.acquire->lock == split.acquired || bd.acquire->lock == split.released))
      possible &= bd.acquire->lock == split.released && bd.acquire->mode == Acquire::Mode::Take &&
                  bd.acquire->value <= objects;
    if (bd.release && (bd.release->lock == split.acquired || bd.release->lock == split.released))
      possible &= bd.release->lock == split.acquired && bd.release->value <= objects;
  });
  return possible && objects * split.parts <= maxLockValue;
}

bool Folder::tryPeriod(const Runs &runs, int period, Folding folding) {
  const Repeat repeat = findRepeat(m_channel.tile.kind(), runs, period, m_maxTimes);
  if (repeat.runs() != std::ssize(runs))
    return false;
  folding.links = repeat.linksOf(runs);
  folding.times = repeat.times;
  m_best = std::move(folding);
  return true;
}

/// Keeps the shortest period that beats the best so far.
void Folder::consider(const Runs &runs, const Relocation &relocation) {
  const int object = objectLength(runs);
  for (int period = 1; period < std::ssize(m_best.links) && period <= std::ssize(runs); ++period) {
    if (std::ssize(runs) % period != 0)
      continue;
    if (tryPeriod(runs, period, {.relocation = relocation}))
      return;
    if (object <= period || object % period != 0)
      continue;
    const Acquire acquire = *runs.front().shape->acquire;
    const Release release = *runs.back().shape->release;
    const LockSplit split{acquire.lock, release.lock, object / period};
    if (!canSplit(split))
      continue;
    Runs parts = runs;
    for (auto [index, run] : llvm::enumerate(parts)) {
      Bd bd = *run.shape;
      bd.acquire = index % period == 0 ? std::optional(acquire) : std::nullopt;
      bd.release = (index + 1) % period == 0 ? std::optional(release) : std::nullopt;
      run.shape = m_shapes.of(bd);
    }
    if (tryPeriod(parts, period, {.relocation = relocation, .split = split}))
      return;
  }
}

void Folder::relocate(const Relocation &relocation) {
  if (relocation.empty())
    return;
  const std::vector<Buffer> &buffers = m_statics.rest.buffers;
  forEachOtherBd([&](Bd &bd) {
    if (const auto buffer = m_statics.bufferOf(bd); buffer && relocation.contains(*buffer))
      bd.address += relocation.at(*buffer) - buffers[*buffer].address;
  });
  const auto follow = [&](Address &address) {
    const Bytes offset(offsetOf(address));
    if (const auto buffer = m_statics.bufferAt(tileOf(address), offset);
        buffer && relocation.contains(*buffer)) {
      const Bytes moved = offset + relocation.at(*buffer) - buffers[*buffer].address;
      address = addressOf(tileOf(address), static_cast<std::uint32_t>(moved.count));
    }
  };
  for (Command &command : m_statics.rest.setup)
    std::visit(
        [&](auto &action) {
          if constexpr (requires { follow(action.address); })
            follow(action.address);
        },
        command.action);
  m_statics.moveBuffers(relocation);
}

void Folder::splitLocks(const LockSplit &split) {
  const auto scale = [&](auto &use) {
    if (use.lock == split.acquired || use.lock == split.released)
      use.value *= split.parts;
  };
  forEachOtherBd([&](Bd &bd) {
    if (bd.acquire)
      scale(*bd.acquire);
    if (bd.release)
      scale(*bd.release);
  });
  for (Command &command : m_statics.rest.setup)
    if (auto *set = std::get_if<cmd::SetLock>(&command.action))
      scale(*set);
  for (const LockId lock : {split.acquired, split.released})
    m_statics.lockParts.try_emplace(lock, 1).first->second *= split.parts;
}

bool Folder::run() {
  const auto isOverLimit = [&](const Link &link) {
    return checkLimits(m_statics.chip, m_channel.tile, link.bd).has_value();
  };
  const bool needsChange =
      std::ranges::any_of(m_chain.links, isOverLimit) || m_chain.runs > maxTaskRuns;
  if (m_chain.loopsTo.value_or(0) != 0) {
    for (Link &link : m_chain.links)
      if (isOverLimit(link))
        link.bd = refactored(m_channel.tile.kind(), link.bd).value_or(link.bd);
    return needsChange;
  }
  std::int64_t lap = m_chain.lap();
  if (!m_chain.loopsTo) {
    const std::int64_t total = m_chain.runs * std::ssize(m_chain.links);
    lap = total % lap == 0 ? lap : total;
    m_laps = total / std::max<std::int64_t>(lap, 1);
    const bool alone =
        m_statics.chains.at(m_channel).size() == 1 && !m_statics.steered.contains(m_channel);
    m_maxTimes = (alone ? queueDepth : 1) * maxTaskRuns / std::max<std::int64_t>(m_laps, 1);
  }
  Runs runs;
  if (lap == 0 || lap > maxFoldedLap ||
      !Unroller(m_statics.chip, m_channel.tile, m_shapes).append({&m_chain, 1}, lap, runs) ||
      std::ssize(runs) > maxFoldedLap)
    return false;
  const std::set<LockId> batons = dropBatons(runs);

  // The least invasive way comes first, since only a shorter one replaces it.
  tryPeriod(runs, static_cast<int>(runs.size()), {});
  consider(runs, {});
  consider(merged(runs), {});
  if (const Relocation relocation = backToBack(runs); !relocation.empty()) {
    for (Run &run : runs) {
      const std::size_t buffer = *m_statics.bufferOf(run.bd());
      run.address += relocation.at(buffer) - m_statics.rest.buffers[buffer].address;
    }
    consider(runs, relocation);
    consider(merged(runs), relocation);
  }

  if (!needsChange && m_best.links.size() >= m_chain.links.size())
    return false;
  for (const LockId baton : batons)
    m_statics.lockParts[baton] = 0;
  relocate(m_best.relocation);
  if (m_best.split)
    splitLocks(*m_best.split);
  m_chain.links = std::move(m_best.links);
  m_chain.runs = m_chain.loopsTo ? 1 : m_laps * m_best.times;
  return true;
}

} // namespace

bool fold(StaticChains &statics, ChannelId channel) {
  if (!statics.isRestatable(channel))
    return false;
  bool changed = false;
  for (Chain &chain : statics.chains.at(channel))
    changed |= Folder(statics, channel, chain).run();
  return changed;
}

std::vector<ChannelId> longestFirst(const StaticChains &statics) {
  std::vector<ChannelId> order;
  llvm::append_range(order, llvm::make_first_range(statics.chains));
  std::ranges::sort(order, {}, [&](ChannelId channel) {
    return std::pair(-countLinks(statics.chains.at(channel)), channel);
  });
  return order;
}

bool isLegal(const StaticChains &statics, ChannelId channel) {
  std::int64_t tasks = 0;
  for (const Chain &chain : statics.chains.at(channel)) {
    tasks += llvm::divideCeilSigned(chain.runs, maxTaskRuns);
    for (const Link &link : chain.links)
      if (checkLimits(statics.chip, channel.tile, link.bd))
        return false;
  }
  return tasks <= std::max<std::int64_t>(queueDepth, std::ssize(statics.chains.at(channel)));
}

} // namespace sluice::fit

#include "engine/fit/Runs.h"

#include "engine/fit/Pattern.h"
#include "engine/target/BdFields.h"

#include <llvm/ADT/Hashing.h>

#include <algorithm>

namespace sluice::fit {

std::size_t Shapes::Hash::operator()(const Bd &bd) const {
  const auto &axes = bd.dimensions;
  return llvm::hash_combine(bd.length.count, axes[0].wrap, axes[0].step.count, axes[1].wrap,
                            axes[1].step.count, axes[2].step.count, bd.memory.column, bd.memory.row,
                            bd.acquire ? bd.acquire->lock.index : -1,
                            bd.release ? bd.release->lock.index : -1);
}

const Bd *Shapes::of(Bd bd) {
  bd.address = {};
  return &*m_shapes.insert(bd).first;
}

Bd Run::bd() const {
  Bd bd = *shape;
  bd.address = address;
  return bd;
}

bool Unroller::append(std::span<const Chain> chains, std::int64_t count, Runs &runs) {
  int firstPosition = 0;
  for (const Chain &chain : chains) {
    // The pieces of link i, before iteration, are pieces[starts[i]] to pieces[starts[i + 1] - 1].
    llvm::SmallVector<Run, 4> pieces;
    llvm::SmallVector<std::size_t, 5> starts{0};
    for (const Link &link : chain.links) {
      Bd plain = link.bd;
      plain.iteration = {};
      for (const Bd &piece : legalised(m_chip, m_tile, plain))
        pieces.push_back({m_shapes.of(piece), piece.address, link.location,
                          firstPosition + static_cast<int>(starts.size()) - 1,
                          Run::Entry::SameLink});
      starts.push_back(pieces.size());
    }

    for (std::int64_t round = 0; count > 0 && (chain.loopsTo || round < chain.runs); ++round) {
      const std::size_t first = round == 0 ? 0 : chain.loopsTo.value_or(0);
      for (std::size_t index = first; index < chain.links.size() && count > 0; ++index, --count) {
        if (std::ssize(runs) > maxDrivenRuns)
          return false;
        const Iteration &iteration = chain.links[index].bd.iteration;
        const std::int64_t step =
            iteration.wrap > 1 ? (iteration.current + round) % iteration.wrap : 0;
        const std::size_t begin = runs.size();
        runs.insert(runs.end(), pieces.begin() + starts[index], pieces.begin() + starts[index + 1]);
        for (Run &run : std::span(runs).subspan(begin))
          run.address += toBytes(iteration.step * step);
        runs[begin].entry = index == first ? Run::Entry::Jump : Run::Entry::NextLink;
      }
    }
    firstPosition += static_cast<int>(chain.links.size());
  }
  return true;
}

std::vector<Link> Repeat::linksOf(std::span<const Run> runs) const {
  std::vector<Link> links;
  links.reserve(period);
  for (int index = 0; index < period; ++index) {
    links.push_back({runs[index].bd(), std::nullopt, runs[index].location});
    if (!iterations.empty())
      links.back().bd.iteration = iterations[index];
  }
  return links;
}

Repeat findRepeat(TileKind kind, std::span<const Run> runs, int period, std::int64_t maxTimes) {
  Repeat repeat{.period = period};
  maxTimes = std::min(maxTimes, std::ssize(runs) / period);
  if (maxTimes < 2 || runs[period].shape != runs[0].shape)
    return repeat;

  const FieldLimits steps = limitsOf(BdField::IterationStep, kind);
  const std::int64_t maxWrap = limitsOf(BdField::IterationWrap, kind).most;
  // A wrap is 0 for as long as the BD's address has only been seen to rise.
  llvm::SmallVector<Iteration, 24> seen(period, Iteration{.wrap = 0});
  const auto follows = [&](int index, std::int64_t time) {
    const Run &first = runs[index];
    const Run &run = runs[time * period + index];
    if (run.shape != first.shape)
      return false;
    Iteration &iteration = seen[index];
    const Words distance = toWords(run.address - first.address);
    if (iteration.wrap != 0)
      return distance == iteration.step * (time % iteration.wrap);
    if (distance == Words(0)) {
      iteration.wrap = time;
      return true;
    }
    if (time == 1)
      iteration.step = distance;
    return time < maxWrap && steps.contains(iteration.step.count) &&
           distance == iteration.step * time;
  };

  for (std::int64_t time = 1; time < maxTimes; ++time) {
    int index = 0;
    bool atStart = true;
    for (; index < period && follows(index, time); ++index)
      atStart &= seen[index].wrap == 0 || (time + 1) % seen[index].wrap == 0;
    if (index < period)
      break;
    if (atStart)
      repeat.times = time + 1;
  }
  if (repeat.times == 1)
    return repeat;
  for (Iteration &iteration : seen)
    if (iteration.wrap == 0 || iteration.wrap > repeat.times)
      iteration.wrap = repeat.times;
  repeat.iterations.assign(seen.begin(), seen.end());
  return repeat;
}

} // namespace sluice::fit

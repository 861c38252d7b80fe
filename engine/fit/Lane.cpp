#include "engine/fit/Lane.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/Sequence.h>

#include <algorithm>
#include <deque>
#include <limits>

namespace sluice::fit {
namespace {

/// The runs from which a lane's need of IDs is judged.
constexpr std::size_t sampleRuns = 512;
/// A loop that takes more than its half of the IDs stalls the channel for the next refill, so it
/// has to save at least this many.
constexpr std::int64_t worthwhileTimes = 4;
/// How many tasks back a chain is looked for that is still in the table.
constexpr int residentTasks = 8;

/// The repeat that covers the most runs from the start, if that beats a plain chain of `budget`
/// BDs.
std::optional<Repeat> bestRepeat(TileKind kind, std::span<const Run> runs, int budget, int share) {
  std::optional<Repeat> best;
  for (int period = 1; period <= std::min<std::int64_t>(share, std::ssize(runs) / 2); ++period) {
    if (runs[period].shape != runs[0].shape)
      continue;
    Repeat repeat = findRepeat(kind, runs, period, maxTaskRuns);
    const bool coversAll = repeat.runs() == std::ssize(runs);
    if (repeat.times > 1 && (!best || repeat.runs() > best->runs()) &&
        (coversAll ||
         (period <= budget ? repeat.runs() > budget : repeat.times >= worthwhileTimes)))
      best = std::move(repeat);
    if (coversAll)
      break;
  }
  return best;
}

/// The next task of a batch whose cuts are free.
Repeat nextRepeat(TileKind kind, std::span<const Run> runs, int budget, int share) {
  if (std::optional<Repeat> repeat = bestRepeat(kind, runs, budget, share))
    return std::move(*repeat);
  if (std::ssize(runs) <= budget)
    return {static_cast<int>(runs.size())};
  // It ends early where a loop begins that is worth two tasks.
  for (int length = 1; length < budget; ++length)
    if (const auto later = bestRepeat(kind, runs.subspan(length), budget, budget);
        later && later->runs() > 2 * budget)
      return {length};
  return {budget};
}

/// Calls `visit(batch, runs, repeat)` for each task, up to about `limit` runs. With tokens a task
/// takes half of the IDs, so that the other half runs while it is written. An idle poll passes only
/// when nothing runs, so there a task takes them all.
void forEachCut(const Lane &lane, int share, WaitKind wait, std::size_t limit, const auto &visit) {
  const TileKind kind = lane.channel.tile.kind();
  std::size_t position = 0;
  int previous = 0;
  for (const Batch &batch : lane.batches) {
    const std::size_t end = std::min(batch.end, limit);
    while (position < end) {
      const auto runs = std::span(lane.runs).subspan(position, end - position);
      int budget = share;
      if (wait == WaitKind::Token && lane.runs.size() - position + previous > std::size_t(share))
        budget = std::clamp(share - previous, std::max(share / 2, 1), (share + 1) / 2);
      const Repeat repeat = lane.fixedCuts ? Repeat{static_cast<int>(runs.size())}
                                           : nextRepeat(kind, runs, budget, share);
      position += repeat.runs();
      previous = repeat.period;
      visit(batch, runs, repeat);
    }
  }
}

int leastShare(const Lane &lane) {
  std::size_t longest = 1;
  std::size_t begin = 0;
  if (lane.fixedCuts)
    for (const Batch &batch : lane.batches)
      longest = std::max(longest, batch.end - std::exchange(begin, batch.end));
  return static_cast<int>(longest);
}

/// Roughly the number of waits, with a wait that leaves the channel idle counting for more.
double costOf(const Lane &lane, int share, WaitKind wait) {
  const std::size_t sample =
      lane.fixedCuts ? lane.runs.size() : std::min(sampleRuns, lane.runs.size());
  double tasks = 0;
  int previous = 0;
  forEachCut(lane, share, wait, sample, [&](const Batch &, auto, const Repeat &repeat) {
    const bool idles = previous + repeat.period > share;
    tasks += idles ? 2.5 : 1;
    previous = repeat.period;
  });
  // Among equals, the longer lane gets the IDs.
  const auto runs = static_cast<double>(lane.runs.size());
  return tasks * runs / static_cast<double>(sample) + 1e-3 * runs / share;
}

/// Numbers the tasks of one lane, always taking the IDs that have been out of use the longest.
class TaskBuilder {
public:
  TaskBuilder(const Lane &lane, WaitKind wait) : m_lane(lane), m_wait(wait) {
    for (const BdId id : lane.ids)
      m_slots.push_back({id});
  }

  void add(const Batch &batch, std::span<const Run> runs, const Repeat &repeat);
  std::vector<Task> finish() &&;

private:
  /// A BD's shape, address, iteration wrap and step, and the place of the next or -1.
  using Content = std::tuple<const Bd *, std::int64_t, std::int64_t, std::int64_t, int>;
  struct Place {
    BdId id;
    Content content;
    int lastTask = -1;
  };
  using Places = llvm::SmallVector<int, 24>;

  [[nodiscard]] Content contentOf(std::span<const Run> runs, const Repeat &repeat,
                                  const Places &places, std::size_t index) const;
  std::shared_ptr<const Bd> bdOf(const Content &content);
  [[nodiscard]] Places placesFor(std::span<const Run> runs, const Repeat &repeat) const;
  [[nodiscard]] int choiceOfWait(int needed) const;

  const Lane &m_lane;
  WaitKind m_wait;
  std::vector<Place> m_slots;
  /// A ring comes back to the same few BDs, which are then shared.
  llvm::DenseMap<Content, std::shared_ptr<const Bd>> m_bds;
  std::vector<Task> m_tasks;
  /// Those of the last few tasks.
  std::deque<Places> m_recent;
  /// The last task that is known to be over when the next one is prepared.
  int m_proven = -1;
};

TaskBuilder::Content TaskBuilder::contentOf(std::span<const Run> runs, const Repeat &repeat,
                                            const Places &places, std::size_t index) const {
  const Iteration iteration = repeat.iterations.empty() ? Iteration{} : repeat.iterations[index];
  return {runs[index].shape, runs[index].address.count, iteration.wrap, iteration.step.count,
          index + 1 < places.size() ? places[index + 1] : -1};
}

std::shared_ptr<const Bd> TaskBuilder::bdOf(const Content &content) {
  std::shared_ptr<const Bd> &known = m_bds[content];
  if (!known) {
    const auto &[shape, address, wrap, step, next] = content;
    Bd bd = *shape;
    bd.address = Bytes(address);
    bd.iteration = {wrap, Words(step)};
    if (next >= 0)
      bd.next = m_slots[next].id;
    known = std::make_shared<const Bd>(bd);
  }
  return known;
}

TaskBuilder::Places TaskBuilder::placesFor(std::span<const Run> runs, const Repeat &repeat) const {
  for (const Places &places : m_recent)
    if (std::ssize(places) == repeat.period &&
        llvm::all_of(llvm::seq(places.size()), [&](std::size_t index) {
          return m_slots[places[index]].content == contentOf(runs, repeat, places, index);
        }))
      return places;
  Places places = llvm::to_vector<24>(llvm::seq<int>(static_cast<int>(m_slots.size())));
  // Among slots that are free anyway the lowest come first, which keeps writes side by side.
  std::ranges::sort(places, {}, [&](int place) {
    return std::pair(std::max(m_slots[place].lastTask, m_proven), place);
  });
  places.resize(repeat.period);
  std::ranges::sort(places);
  return places;
}

/// A token that the user waits for anyway serves best. Otherwise half the queue is freed at once.
int TaskBuilder::choiceOfWait(int needed) const {
  const int last = static_cast<int>(m_tasks.size()) - 1;
  if (m_wait == WaitKind::Poll)
    return last;
  for (int task = needed; task < last; ++task)
    if (m_tasks[task].awaitedAt)
      return task;
  return std::max(needed, last - queueDepth / 2);
}

void TaskBuilder::add(const Batch &batch, std::span<const Run> runs, const Repeat &repeat) {
  const int index = static_cast<int>(m_tasks.size());
  for (int earlier = m_proven + 1; earlier < index; ++earlier)
    if (m_tasks[earlier].awaitedAt && *m_tasks[earlier].awaitedAt < batch.releasedAt)
      m_proven = earlier;

  const Places places = placesFor(runs, repeat);
  Task task{.push = {m_lane.channel, m_slots[places.front()].id, repeat.times},
            .releasedAt = batch.releasedAt,
            .location = batch.location};
  int needed = index - queueDepth;
  task.writes.reserve(places.size());
  for (std::size_t link = 0; link < places.size(); ++link) {
    Place &slot = m_slots[places[link]];
    if (const Content content = contentOf(runs, repeat, places, link);
        std::exchange(slot.content, content) != content) {
      needed = std::max(needed, slot.lastTask);
      task.writes.push_back(
          {cmd::WriteBd{m_lane.channel.tile, slot.id, bdOf(content)}, runs[link].location});
    }
    slot.lastTask = index;
  }
  if (needed > m_proven) {
    m_proven = choiceOfWait(needed);
    task.after = m_proven;
    m_tasks[m_proven].push.token |= m_wait == WaitKind::Token;
  }
  if (std::ssize(runs) == repeat.runs()) {
    task.awaitedAt = batch.awaitedAt;
    task.push.token = batch.awaitedAt || (batch.endsAtReset && m_wait == WaitKind::Token);
  }
  m_tasks.push_back(std::move(task));
  m_recent.push_back(places);
  if (m_recent.size() > residentTasks)
    m_recent.pop_front();
}

std::vector<Task> TaskBuilder::finish() && {
  if (m_lane.awaitedAtEnd && m_wait == WaitKind::Token && !m_tasks.empty())
    m_tasks.back().push.token = true;
  return std::move(m_tasks);
}

} // namespace

std::vector<int> shareBank(std::span<Lane *const> lanes, int capacity, WaitKind wait) {
  std::vector<int> shares;
  int spare = capacity;
  for (const Lane *lane : lanes) {
    shares.push_back(leastShare(*lane));
    spare -= shares.back();
  }
  if (spare <= 0)
    return shares;
  if (lanes.size() == 1)
    return {capacity};

  // best[n] is the cheapest way to give n spare IDs to the lanes so far.
  struct Split {
    double cost = std::numeric_limits<double>::infinity();
    std::vector<int> extras;
  };
  std::vector<Split> best(spare + 1, Split{.cost = 0});
  for (const auto &[lane, least] : llvm::zip(lanes, shares)) {
    std::vector<Split> next(spare + 1);
    for (int extra = 0; extra <= spare; ++extra) {
      const double cost = costOf(*lane, least + extra, wait);
      for (int total = extra; total <= spare; ++total)
        if (const Split &before = best[total - extra]; before.cost + cost < next[total].cost) {
          next[total] = {before.cost + cost, before.extras};
          next[total].extras.push_back(extra);
        }
    }
    best = std::move(next);
  }
  for (auto [share, extra] : llvm::zip(shares, best.back().extras))
    share += extra;
  return shares;
}

std::vector<Task> tasksOf(const Lane &lane, WaitKind wait) {
  TaskBuilder builder(lane, wait);
  forEachCut(lane, static_cast<int>(lane.ids.size()), wait, lane.runs.size(),
             [&](const Batch &batch, std::span<const Run> runs, const Repeat &repeat) {
               builder.add(batch, runs, repeat);
             });
  return std::move(builder).finish();
}

} // namespace sluice::fit

// Dependencies are first taken from the order in which things happened, and then checked against
// each other. That is not circular: at the first moment at which a real run departs from them, all
// the dependencies that a check relied on have held.

#include "engine/analysis/LockOrder.h"

#include "engine/analysis/LockUses.h"
#include "engine/analysis/ProblemKinds.h"
#include "engine/target/Text.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>

namespace sluice::analysis {
namespace {

using Use = LockUse;

/// The releases of one thread between two writes of a lock.
struct Supply {
  int thread;
  /// Each with the total up to and including it.
  std::vector<std::pair<Event, std::int64_t>> releases;
  /// How many can have happened before the acquire in hand, and how many must have.
  std::size_t possible = 0;
  std::size_t necessary = 0;

  [[nodiscard]] std::int64_t totalOf(std::size_t count) const {
    return count == 0 ? 0 : releases[count - 1].second;
  }
};

template <typename Entry>
Entry &entryOf(llvm::SmallVectorImpl<Entry> &entries, int thread) {
  const auto found = std::ranges::find(entries, thread, &Entry::thread);
  return found != entries.end() ? *found : entries.emplace_back(Entry{thread});
}

/// The uses of a lock from one write of its value to the next.
struct Epoch {
  int initial;
  std::optional<Event> set;
  std::span<const Use> uses;
};

class LockAnalysis {
public:
  /// How far the releases of other agents are assumed to run ahead of an acquire.
  enum class Lead : std::uint8_t { AsObserved, AsOrderAllows, Unlimited };

  LockAnalysis(const Narrator &narrator, LockId lock, std::vector<Use> uses, HappensBefore &order)
      : m_narrator(narrator), m_lock(lock), m_order(order), m_writer(order),
        m_uses(std::move(uses)), m_exact(llvm::any_of(m_uses, [](const Use &use) {
          return use.waitsForValue() || use.value < 0;
        })) {}

  /// Replaces this lock's dependencies. Returns whether they are now weaker.
  bool derive(Lead lead) {
    if (lead != Lead::AsObserved && !m_hasSeveralSuppliers && !m_contention &&
        m_forestalled.empty())
      return false;
    HappensBefore::Writer writer(m_order);
    std::int64_t strength = 0;
    forEachEpoch([&](const Epoch &epoch) { strength += derive(epoch, lead, writer); });
    m_writer.withdrawAll();
    m_writer = std::move(writer);
    return std::exchange(m_strength, strength) != strength;
  }

  /// A take that is not sure to come before its agent's reset may leave its count to a later one.
  /// To a wait for an exact value, a release that is not sure to come matters too.
  void findRefunds() {
    std::map<sim::StepIndex, std::vector<const Use *>> changesByReset;
    for (Use &use : m_uses) {
      if (use.kind == Use::Kind::Set) {
        changesByReset.clear();
        continue;
      }
      const std::optional<sim::StepIndex> ownReset = resetOf(m_narrator.trace(), use.event);
      use.refund = 0;
      std::erase_if(changesByReset, [&](const auto &entry) {
        const auto &[reset, changes] = entry;
        if (!use.isAcquire() || reset == ownReset ||
            !m_order.ordered({reset, Phase::Done}, use.event))
          return false;
        for (const Use *change : changes) {
          if (m_order.ordered(change->event, {reset, Phase::Moved}))
            continue;
          use.refund += change->kind == Use::Kind::Take ? change->value : 0;
          if (const Use *&kept = m_forestalled[&use]; !kept || kept->kind != Use::Kind::Take)
            kept = change;
        }
        return true;
      });
      if (ownReset && (use.kind == Use::Kind::Take || (m_exact && use.kind == Use::Kind::Release)))
        changesByReset[*ownReset].push_back(&use);
    }
  }

  /// Returns whether the lock is newly found to be contended.
  bool findContention() {
    if (m_contention)
      return false;
    m_contention = overtaking();
    if (!m_contention)
      m_contention = unsettledValue();
    return m_contention.has_value();
  }

  void report(Problems &problems) const {
    if (auto race = writeRace())
      problems.push_back(std::move(*race));
    std::optional<Problem> overflow;
    if (llvm::any_of(m_uses, [](const Use &use) { return use.isAcquire() && !use.isMissed(); }))
      forEachEpoch([&](const Epoch &epoch) {
        if (!overflow)
          overflow = overflowIn(epoch);
      });
    if (overflow)
      problems.push_back(std::move(*overflow));
    if (m_contention)
      problems.push_back(*m_contention);
  }

private:
  [[nodiscard]] int threadOf(const Use &use) const { return m_order.threadOf(use.event.agent); }

  template <typename Visit>
  void forEachEpoch(Visit visit) const {
    Epoch epoch{.initial = 0};
    for (auto begin = m_uses.begin();;) {
      const auto end = std::ranges::find(begin, m_uses.end(), Use::Kind::Set, &Use::kind);
      epoch.uses = {begin, end};
      if (!epoch.uses.empty())
        visit(epoch);
      if (end == m_uses.end())
        return;
      epoch = {end->value, end->event};
      begin = std::next(end);
    }
  }

  /// Returns a figure that falls whenever a dependency is weakened.
  std::int64_t derive(const Epoch &epoch, Lead lead, HappensBefore::Writer &writer) {
    struct Demand {
      int thread;
      std::int64_t taken = 0;
    };
    llvm::SmallVector<Supply, 1> supplies;
    for (const Use &use : epoch.uses) {
      if (use.kind == Use::Kind::Release && use.value > 0) {
        Supply &supply = entryOf(supplies, threadOf(use));
        supply.releases.emplace_back(use.event, supply.totalOf(supply.releases.size()) + use.value);
      }
    }
    m_hasSeveralSuppliers |= supplies.size() > 1;

    llvm::SmallVector<Demand, 1> demands;
    llvm::SmallVector<std::size_t, 1> observed(supplies.size());
    std::int64_t taken = 0;
    std::int64_t strength = 0;
    std::optional<Event> lastChange;
    for (const Use &use : epoch.uses) {
      if (use.isMissed())
        continue;
      const std::size_t threadsBefore = demands.size();
      Demand &demand = entryOf(demands, threadOf(use));
      // The firmware was patient: whatever came after its write could not have come before.
      if (epoch.set && demands.size() > threadsBefore)
        writer.add(*epoch.set, use.event);

      if (use.kind == Use::Kind::Equal) {
        if (lastChange && !m_contention)
          writer.add(*lastChange, use.event);
        continue;
      }
      lastChange = use.event;
      if (use.kind == Use::Kind::Release) {
        if (use.value > 0)
          ++observed[&entryOf(supplies, threadOf(use)) - supplies.data()];
        continue;
      }
      taken += use.value - use.refund;
      demand.taken += use.value - use.refund;
      for (auto [supply, seen] : llvm::zip(supplies, observed))
        widen(supply, seen, use.event, lead);
      strength += require(supplies, (m_contention ? demand.taken : taken) - epoch.initial,
                          use.event, writer);
    }
    return strength;
  }

  void widen(Supply &supply, std::size_t observed, Event acquire, Lead lead) const {
    supply.possible = lead == Lead::Unlimited || m_contention ? supply.releases.size()
                                                              : std::max(supply.possible, observed);
    if (lead == Lead::AsOrderAllows)
      while (supply.possible < supply.releases.size() &&
             !m_order.ordered(acquire, supply.releases[supply.possible].first))
        ++supply.possible;
  }

  /// An acquire needs of each supplier whatever all the others together cannot have given.
  static std::int64_t require(llvm::SmallVectorImpl<Supply> &supplies, std::int64_t needed,
                              Event acquire, HappensBefore::Writer &writer) {
    std::int64_t possible = 0;
    for (const Supply &supply : supplies)
      possible += supply.totalOf(supply.possible);
    std::int64_t strength = 0;
    for (Supply &supply : supplies) {
      const std::int64_t share = needed - (possible - supply.totalOf(supply.possible));
      while (supply.necessary > 0 && supply.totalOf(supply.necessary - 1) >= share)
        --supply.necessary;
      for (; supply.necessary < supply.releases.size() && supply.totalOf(supply.necessary) < share;
           ++supply.necessary)
        // Each start of a core must get to its part of the total.
        if (const std::size_t next = supply.necessary;
            next > 0 && supply.releases[next - 1].first.agent != supply.releases[next].first.agent)
          writer.add(supply.releases[next - 1].first, acquire);
      if (supply.necessary > 0)
        writer.add(supply.releases[supply.necessary - 1].first, acquire);
      strength += static_cast<std::int64_t>(supply.necessary);
    }
    return strength;
  }

  /// An acquire that can arrive before another agent has taken a count, or before an earlier value
  /// is gone, can pass sooner than it did. That holds across writes of the lock too.
  [[nodiscard]] std::optional<Problem> overtaking() const {
    std::optional<Event> lastTake;
    // By value, the change that last ended it.
    std::array<std::optional<Event>, maxLockValue + 1> endedBy;
    int value = 0;
    for (const Use &use : m_uses) {
      if (use.isAcquire() && use.value >= 0 && use.value <= maxLockValue) {
        const std::optional<Event> &rival = use.waitsForValue() ? endedBy[use.value] : lastTake;
        if (rival && !m_order.ordered(*rival, use.event.previous()))
          return contention(*rival, use.event);
      }
      if (use.kind == Use::Kind::Set)
        value = std::clamp(use.value, 0, maxLockValue);
      if (use.kind != Use::Kind::Take && use.kind != Use::Kind::Release)
        continue;
      const int change = use.kind == Use::Kind::Take ? -use.value : use.value;
      if (change < 0)
        lastTake = use.event;
      endedBy[value] = use.event;
      value = std::clamp(value + std::clamp(change, -maxLockValue, maxLockValue), 0, maxLockValue);
    }
    return std::nullopt;
  }

  /// Counts can be added and taken in any order. With a wait for an exact value, the order of all
  /// changes must be fixed, and so must the count that a reset leaves.
  [[nodiscard]] std::optional<Problem> unsettledValue() const {
    std::optional<Event> lastChange;
    llvm::SmallVector<Event> passedSinceChange;
    std::optional<Event> lostTake;
    std::optional<Event> lostRelease;
    for (const Use &use : m_uses) {
      if (const auto found = m_forestalled.find(&use); found != m_forestalled.end())
        (found->second->kind == Use::Kind::Take ? lostTake : lostRelease) = found->second->event;
      if (lostTake && use.isAcquire() && (m_exact || use.isMissed()))
        return leftByReset(*lostTake, use.event);
      // An acquire that passed needs the release, and that is checked with the reset.
      if (lostRelease && use.kind == Use::Kind::MissedEqual)
        return leftByReset(*lostRelease, use.event);
      if (use.kind == Use::Kind::Set) {
        lostTake = lostRelease = std::nullopt;
        lastChange.reset();
        passedSinceChange.clear();
      } else if (use.kind == Use::Kind::Equal) {
        passedSinceChange.push_back(use.event);
      } else if (!use.isMissed()) {
        if (m_exact && lastChange && !m_order.ordered(*lastChange, use.event))
          return contention(*lastChange, use.event);
        for (const Event passed : passedSinceChange)
          if (!m_order.ordered(passed, use.event))
            return contention(passed, use.event);
        passedSinceChange.clear();
        lastChange = use.event;
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] Problem contention(Event first, Event second) const {
    return m_narrator.problem(
        problem::contendedLock, second, second.agent,
        text("{0} and {1} compete for {2}, and nothing fixes who comes first",
             m_narrator.name(first.agent), m_narrator.name(second.agent), m_narrator.name(m_lock)),
        {m_narrator.note(first, text("{0} uses it here", m_narrator.name(first.agent)))});
  }

  [[nodiscard]] Problem leftByReset(Event change, Event acquire) const {
    return m_narrator.problem(
        problem::contendedLock, acquire, acquire.agent,
        text("what {0} finds in {1} depends on how far {2} got before it was reset",
             m_narrator.name(acquire.agent), m_narrator.name(m_lock),
             m_narrator.name(change.agent)),
        {m_narrator.note(change,
                         "no wait proves that this use of the lock comes before the reset")});
  }

  [[nodiscard]] std::optional<Problem> overflowIn(const Epoch &epoch) const {
    std::int64_t given = epoch.initial;
    std::int64_t value = epoch.initial;
    // The takes that the releases so far need to have happened, to stay within the limit.
    std::int64_t taken = 0;
    auto take = epoch.uses.begin();
    for (auto use = epoch.uses.begin(); use != epoch.uses.end(); ++use) {
      given += use->refund;
      if (use->kind == Use::Kind::Take)
        value -= use->value;
      if (use->kind != Use::Kind::Release)
        continue;
      given += use->value;
      value += use->value;
      bool safe = value >= 0;
      for (; safe && given - taken > maxLockValue; ++take) {
        take = std::ranges::find(take, use, Use::Kind::Take, &Use::kind);
        safe = take != use && m_order.ordered(take->event, use->event);
        if (safe)
          taken += take->value;
      }
      if (!safe)
        return m_narrator.problem(
            problem::lockOverflow, use->event, use->event.agent,
            text("{0} can take {1} {2}, and counts are lost", m_narrator.name(use->event.agent),
                 m_narrator.name(m_lock), value < 0 ? "below 0" : "past 63"),
            {{text("by then {0} have been released, and only {1} are sure to have been acquired",
                   given - epoch.initial, taken)}});
    }
    return std::nullopt;
  }

  /// A wait for an exact value that is overtaken by a write passes when the value is next written.
  /// That is harmless unless the sequence needs it to have passed before then.
  [[nodiscard]] bool canPassLater(const Use &wait, std::span<const Use> fromWrite) const {
    const auto restored = std::ranges::find_if(fromWrite, [&](const Use &use) {
      return use.kind == Use::Kind::Set && use.value == wait.value;
    });
    const sim::StepIndex last{static_cast<int>(m_narrator.trace().commands.size()) - 1};
    return !m_order.ordered(wait.event, restored == fromWrite.end() ? Event(last, Phase::Moved)
                                                                    : restored->event);
  }

  [[nodiscard]] std::optional<Problem> writeRace() const {
    struct Latest {
      int thread;
      const Use *change = nullptr;
      const Use *wait = nullptr;
    };
    llvm::SmallVector<Latest, 2> latest;
    for (const auto &[index, use] : llvm::enumerate(m_uses)) {
      if (use.isMissed())
        continue;
      if (use.kind != Use::Kind::Set) {
        Latest &entry = entryOf(latest, threadOf(use));
        (use.kind == Use::Kind::Equal ? entry.wait : entry.change) = &use;
        continue;
      }
      for (Latest &entry : latest) {
        for (const Use **earlier : {&entry.change, &entry.wait}) {
          if (!*earlier || m_order.ordered((*earlier)->event, use.event))
            *earlier = nullptr;
          else if (earlier == &entry.change ||
                   !canPassLater(**earlier, std::span(m_uses).subspan(index)))
            return writeRace(**earlier, use);
        }
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] Problem writeRace(const Use &use, const Use &write) const {
    const std::string user = m_narrator.name(use.event.agent);
    const char *verb = use.kind == Use::Kind::Release ? "releases" : "acquires";
    return m_narrator.problem(
        problem::lockWriteRace, write.event, use.event.agent,
        text("the sequence sets {0} to {1} while {2} may be using it", m_narrator.name(m_lock),
             write.value, user),
        {m_narrator.note(
            use.event,
            text("{0} {1} it here, before or after the write; the value that results differs", user,
                 verb))});
  }

  const Narrator &m_narrator;
  LockId m_lock;
  HappensBefore &m_order;
  HappensBefore::Writer m_writer;
  std::vector<Use> m_uses;
  /// Its value matters, and not only whether that is high enough.
  bool m_exact;
  bool m_hasSeveralSuppliers = false;
  /// For the first acquire after a reset, a change that the reset may have forestalled.
  llvm::DenseMap<const Use *, const Use *> m_forestalled;
  std::int64_t m_strength = 0;
  std::optional<Problem> m_contention;
};

} // namespace

Problems orderLocks(const Narrator &narrator, HappensBefore &order) {
  using Lead = LockAnalysis::Lead;
  std::deque<LockAnalysis> locks;
  for (auto [lock, uses] : llvm::zip(narrator.trace().locks, lockUsesOf(narrator.trace())))
    if (!lock.ideal)
      locks.emplace_back(narrator, lock.id, std::move(uses), order).derive(Lead::AsObserved);

  // Weakening one lock's dependencies can undo another's. If that goes on, assume the worst.
  constexpr int patientRounds = 6;
  const bool resets = hasResets(narrator.trace());
  bool weakened = true;
  for (int round = 0; weakened; ++round) {
    weakened = false;
    for (LockAnalysis &lock : locks) {
      if (resets)
        lock.findRefunds();
      weakened |= lock.findContention();
      weakened |= lock.derive(round < patientRounds ? Lead::AsOrderAllows : Lead::Unlimited);
    }
  }

  Problems problems;
  for (const LockAnalysis &lock : locks)
    lock.report(problems);
  return problems;
}

} // namespace sluice::analysis

#pragma once

#include "engine/sim/Trace.h"

#include <llvm/ADT/DenseMap.h>

#include <deque>
#include <vector>

namespace sluice::analysis {

/// The steps of a BD run, a core's step or a command, in order.
enum class Phase : std::uint8_t {
  Begun,
  /// A BD has its lock. A core has finished computing.
  Ready,
  FirstWord,
  /// All words have crossed the stream. A core's or the firmware's wait has passed.
  Moved,
  /// Its release, token or write has taken effect.
  Done
};

/// A point in the life of one agent.
struct Event {
  static constexpr int phases = 5;

  sim::AgentId agent;
  /// Rises with run and phase. At -1 nothing has happened.
  int position = -1;

  Event() = default;
  Event(sim::AgentId who, int run, Phase phase) : agent(who), position(run * phases + raw(phase)) {}
  Event(sim::StepIndex step, Phase phase) : Event(sim::AgentId{}, raw(step), phase) {}

  [[nodiscard]] int run() const { return position / phases; }
  /// The agent's event before this one.
  [[nodiscard]] Event previous() const {
    Event event = *this;
    --event.position;
    return event;
  }
};

inline sim::AgentId channelAgent(std::size_t index) {
  return {sim::AgentId::Kind::Channel, static_cast<std::uint16_t>(index)};
}
inline sim::AgentId coreAgent(std::size_t index) {
  return {sim::AgentId::Kind::Core, static_cast<std::uint16_t>(index)};
}

/// The order of a trace's events that holds under every timing.
///
/// A thread is the firmware, a channel, or all starts of one tile's core, which follow each other.
/// Its events are ordered, and what it needs of another only ever grows. So the dependencies
/// between two threads are a sorted list, the past of an event is one position per thread, and a
/// query costs a few binary searches however long the trace is.
class HappensBefore {
  struct Place {
    int thread;
    int position;
  };

  struct Link {
    int target;
    /// An event from `first` on needs the target's event `second`. Both rise.
    std::vector<std::pair<int, int>> needs;
    /// By each start of the target that is stopped, the position of its last event that is needed.
    /// `needs` leaves out what a later start implies.
    llvm::DenseMap<int, int> neededOfStopped{0};

    [[nodiscard]] int neededAt(int position) const;
  };

public:
  /// Adds dependencies from one cause, such as one lock.
  class Writer {
  public:
    explicit Writer(HappensBefore &order) : m_order(&order) {}

    /// For each pair of threads, `later` must not fall from one call to the next.
    void add(Event earlier, Event later);
    void withdrawAll();

  private:
    HappensBefore *m_order;
    llvm::SmallDenseMap<std::pair<int, int>, Link *, 4> m_links;
  };

  /// A set of events that includes the past of each.
  class Cut {
  public:
    explicit Cut(const HappensBefore &order)
        : m_order(&order), m_reached(order.m_links.size(), -1) {}

    /// Adds `event` and its past. Stops early, leaving the cut incomplete, once it has `goal`.
    void extend(Event event, std::optional<Event> goal = std::nullopt);
    void clear();
    [[nodiscard]] bool contains(Event event) const {
      return reached(event.agent) >= event.position;
    }
    [[nodiscard]] int reached(sim::AgentId agent) const {
      const Place first = m_order->firstPlaceOf(agent);
      return std::max(m_reached[first.thread] - first.position, -1);
    }

  private:
    const HappensBefore *m_order;
    std::vector<int> m_reached;
    std::vector<int> m_pending;
  };

  /// Starts with no dependencies between agents.
  explicit HappensBefore(const sim::Trace &trace);
  HappensBefore(const HappensBefore &) = delete;

  /// Whether `later` cannot happen unless `earlier` has.
  [[nodiscard]] bool ordered(Event earlier, Event later) const;

  /// The last event of a core that is stopped on which another agent depends.
  [[nodiscard]] Event lastNeededOf(sim::AgentId core) const;

  /// Events of one thread are always ordered.
  [[nodiscard]] int threadOf(sim::AgentId agent) const { return firstPlaceOf(agent).thread; }

private:
  [[nodiscard]] Place firstPlaceOf(sim::AgentId agent) const {
    if (agent.kind == sim::AgentId::Kind::Core)
      return m_coreStarts[agent.index];
    return {agent.kind == sim::AgentId::Kind::Channel ? 1 + agent.index : 0, 0};
  }
  [[nodiscard]] Place placeOf(Event event) const {
    const Place first = firstPlaceOf(event.agent);
    return {first.thread, event.position < 0 ? -1 : first.position + event.position};
  }
  /// Fills m_coreStarts, and returns the number of threads.
  int placeCores();

  const sim::Trace &m_trace;
  std::vector<Place> m_coreStarts;
  std::deque<Link> m_storage;
  /// By the thread that needs.
  std::vector<std::vector<const Link *>> m_links;
  mutable Cut m_scratch;
};

} // namespace sluice::analysis

#pragma once

#include "engine/sim/Trace.h"

#include <queue>
#include <random>
#include <vector>

namespace sluice::sim {

/// A channel or a core.
class Agent {
public:
  explicit Agent(AgentId id) : m_id(id) {}
  Agent(const Agent &) = delete;
  Agent &operator=(const Agent &) = delete;
  virtual ~Agent() = default;

  [[nodiscard]] AgentId id() const { return m_id; }

  /// Does what can be done now. It is harmless to call this when nothing can.
  virtual void resume() = 0;
  /// Takes the words that have just reached its mailbox, which it had asked for.
  virtual void takeWords() = 0;

private:
  AgentId m_id;
};

/// The clock, and who is to be resumed when.
class Scheduler {
public:
  [[nodiscard]] Cycles now() const { return m_now; }
  [[nodiscard]] bool atRest() const { return m_ready.empty() && m_sleepers.empty(); }
  /// There must be an event.
  [[nodiscard]] Cycles nextTime() const { return m_ready.empty() ? m_sleepers.top().time : m_now; }

  void wake(Agent &agent) { m_ready.push_back(&agent); }
  void wakeAt(Cycles time, Agent &agent) { m_sleepers.push({time, &agent}); }

  /// Resumes one agent. There must be an event.
  void advance() {
    Agent *agent = nullptr;
    if (m_ready.empty()) {
      m_now = m_sleepers.top().time;
      agent = m_sleepers.top().agent;
      m_sleepers.pop();
    } else {
      agent = m_ready.back();
      m_ready.pop_back();
    }
    agent->resume();
  }

  /// No event may be due before `time`.
  void skipTo(Cycles time) { m_now = time; }

private:
  struct Sleeper {
    Cycles time;
    Agent *agent;

    bool operator<(const Sleeper &other) const { return time.count > other.time.count; }
  };

  Cycles m_now;
  std::vector<Agent *> m_ready;
  std::priority_queue<Sleeper> m_sleepers;
};

/// The extra delays of one agent under a timing seed. Agents differ by orders of magnitude, since
/// races show when one side is far ahead.
class Jitter {
public:
  Jitter(std::uint32_t seed, std::uint32_t agent) : m_random(seed * 7919 + agent * 104'729 + 1) {
    if (seed == 0)
      return;
    m_random.discard(4);
    m_scale = std::int64_t{1} << (m_random() % 4 * 6);
  }

  Cycles next() { return m_scale == 0 ? Cycles(0) : Cycles(m_random() % m_scale); }

private:
  std::minstd_rand m_random;
  std::int64_t m_scale = 0;
};

} // namespace sluice::sim

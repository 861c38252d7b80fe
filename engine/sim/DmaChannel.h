#pragma once

#include "engine/sim/BdTable.h"
#include "engine/sim/DataMover.h"
#include "engine/sim/Fabric.h"

#include <deque>
#include <optional>

namespace sluice::sim {

/// The registers of a channel that outlast its tasks.
struct ChannelRegisters {
  std::uint32_t control = 0;
  std::uint32_t padding = 0;
};

/// Runs the tasks of one channel: for each BD it loads, acquires, moves and releases.
class DmaChannel final : public Agent {
public:
  /// Adds itself to the trace. All references outlive it.
  DmaChannel(Fabric &fabric, BdTable &bds, ChannelId channel, const ChannelRegisters &registers);

  void push(const cmd::Push &push, StepIndex step);
  /// Empties the queue and abandons the current BD.
  void reset(StepIndex step);

  [[nodiscard]] bool hasToken() const { return !m_tokens.empty(); }
  void takeToken(StepIndex step);
  void dropTokens() { m_tokens.clear(); }
  /// Whether, under some timing, a token may be yet to leave.
  [[nodiscard]] bool owesTokens() const { return m_tokensOwed > 0; }
  /// Tasks that are queued or running.
  [[nodiscard]] int pendingTasks() const { return static_cast<int>(m_loopTargets.size()); }
  [[nodiscard]] bool runsEndlessTask() const;
  [[nodiscard]] bool hasSent() const { return m_outlet.sent > Words(0); }
  /// Whether it is trying to send where no route leads.
  [[nodiscard]] bool facesDeadEnd() const {
    return hasOpenRun() && m_outlet.path && !m_outlet.path->fault &&
           m_outlet.path->ends.back().capacity == Words(0);
  }
  /// Grows whenever the channel does anything.
  [[nodiscard]] std::int64_t progress() const;

  void resume() override;
  void takeWords() override;

  /// Completes the trace, once the simulation is over.
  void finish();
  [[nodiscard]] std::uint64_t stateHash() const;

private:
  enum class Phase : std::uint8_t {
    Idle,
    Load,
    Acquire,
    Open,
    Header,
    Move,
    Finish,
    Halted,
    Spinning
  };

  [[nodiscard]] ChannelTrace &trace() const { return m_fabric.trace.channels[id().index]; }
  [[nodiscard]] int runIndex() const { return static_cast<int>(trace().runs.size()) - 1; }
  [[nodiscard]] bool hasOpenRun() const {
    return m_phase > Phase::Load && m_phase != Phase::Spinning;
  }
  /// Whether the running chain neither moves a word nor touches a lock.
  [[nodiscard]] bool chainIsInert() const;
  [[nodiscard]] SourceLocation location() const;

  /// Each of these returns whether the channel can go on at once.
  bool startTask();
  bool load();
  bool acquire();
  bool open();
  bool sendHeader();
  bool send();
  bool finishRun();
  bool sleepUntil(Cycles time, Phase next);
  bool halt(Problem fault);

  void prepareData();
  void noteMoved(Words count, Cycles start, Words capacity);
  void endTask();
  void notePartialRun();

  Fabric &m_fabric;
  BdTable &m_bds;
  ChannelId m_channel;
  const ChannelRegisters &m_registers;
  Jitter m_jitter;

  /// Of each pending task, the running one first.
  std::deque<int> m_loopTargets;
  /// The tasks whose tokens the firmware has not yet taken.
  std::deque<int> m_tokens;
  /// Asked for since the last reset, and not yet taken.
  int m_tokensOwed = 0;
  int m_task = 0;
  std::int64_t m_runsLeft = 0;
  /// Into Trace::chains.
  int m_link = 0;

  Phase m_phase = Phase::Idle;
  Cycles m_busyUntil;
  StoredBd *m_stored = nullptr;
  Words m_left;
  std::optional<DataMover> m_mover;

  Mailbox *m_mailbox = nullptr;
  Outlet m_outlet{this};
  Words m_sentBeforeRun;
  /// What the outlet's path was looked up for.
  std::optional<PacketId> m_pathPacket;
  int m_pathGeneration = -1;
  /// The last BD suppressed TLAST, so that the next one continues its packet.
  bool m_packetOpen = false;
  bool m_headerIsData = false;
  Memory m_outgoing;
};

} // namespace sluice::sim

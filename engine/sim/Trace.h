#pragma once

#include "engine/program/Program.h"
#include "engine/sim/Memory.h"
#include "engine/sim/cores/CoreStep.h"

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <vector>

namespace sluice::sim {

/// A position in Trace::commands.
enum class StepIndex : int {};
/// A position in Trace::bds.
enum class BdVersionIndex : int {};

/// Something that runs in order: the firmware, a channel or a core.
struct AgentId {
  enum class Kind : std::uint8_t { Firmware, Channel, Core };

  Kind kind = Kind::Firmware;
  /// Into Trace::channels or Trace::cores.
  std::uint16_t index = 0;

  auto operator<=>(const AgentId &) const = default;
};

/// One command as executed. A configuration's setup takes no time.
struct CommandRun {
  /// Points into the Program.
  const Command *command;
  Cycles began;
  /// `never` if it still blocks.
  Cycles ended;
};

/// The contents of a BD slot from one write to the next.
struct BdVersion {
  TileId tile;
  BdId id;
  std::shared_ptr<const Bd> bd;
  StepIndex writtenBy;
};

/// One execution of one BD. It waits for its lock from ChannelTrace::loadedAt() until `acquired`,
/// for the stream until `moving`, and then moves words until `ended`. A time is `never` if the run
/// did not get that far.
struct BdRun {
  Cycles acquired;
  Cycles moving;
  Cycles ended;
  BdVersionIndex version;
  /// The value of the BD's iteration counter for this run.
  std::uint8_t iteration;
  /// Cut short by a channel reset, at `ended`.
  bool abandoned;
};

/// One push.
struct Task {
  StepIndex pushedBy;
  BdId first;
  std::int64_t runs;
  bool token;
  Cycles pushed;
  Cycles started = never;
  Cycles ended = never;
  /// Its BD runs so far are [firstRun, endRun) of the channel's.
  int firstRun = 0;
  int endRun = 0;
  /// The Sync that consumed its token.
  std::optional<StepIndex> awaitedBy;
  /// The command that discarded it by resetting the channel, at `ended`.
  std::optional<StepIndex> resetBy;
  /// Its token had no route to the firmware.
  bool tokenLost = false;
  /// The BDs that it reaches, as they stood at the push, are [chainBegin, chainEnd) of
  /// Trace::chains.
  int chainBegin = 0;
  int chainEnd = 0;
  /// Its chain loops, so that it never ends.
  bool endless = false;
};

struct ChannelTrace {
  ChannelId id;
  std::vector<Task> tasks;
  std::vector<BdRun> runs;
  /// Of the last run, if it has not ended.
  Words movedInLastRun;
  /// The words, headers included, that crossed the stream in each run that was cut short or has
  /// not ended.
  std::map<int, Words> partialRuns;

  /// The task that run `run` belongs to.
  [[nodiscard]] const Task &taskOf(int run) const;
  /// When the channel turned to run `run`.
  [[nodiscard]] Cycles loadedAt(int run) const;
};

/// A step of a core, less its cost. Equal ones are stored once.
struct CoreOperation {
  std::vector<CoreAccess> accesses;
  decltype(CoreStep::action) action;
  SourceLocation location;
};

/// A core computes from `began` until `arrived`, then waits until its action is `done`.
struct CoreRun {
  Cycles began;
  Cycles arrived;
  Cycles done;
  /// Into CoreTrace::operations.
  int operation;
};

/// One start of one core. A core that is reset or loaded again has another.
struct CoreTrace {
  TileId tile;
  StepIndex startedBy;
  std::optional<StepIndex> stoppedBy;
  SourceLocation location;
  std::vector<CoreOperation> operations;
  std::vector<CoreRun> runs;
};

/// A use of a lock. Its amount and time are those of the agent's run.
struct LockEvent {
  enum class Kind : std::uint8_t { Acquire, Release, Set };

  /// Into the agent's runs, or Trace::commands for the firmware.
  int run;
  std::uint16_t agentIndex;
  AgentId::Kind agentKind : 4;
  Kind kind : 4;
  /// Saturated to this type.
  std::int8_t valueAfter;

  [[nodiscard]] AgentId agent() const { return {agentKind, agentIndex}; }
};

struct LockTrace {
  LockId id;
  /// In the order in which they took effect.
  std::vector<LockEvent> events;
  /// No visible code releases it, and a core whose code is not visible could: every acquire passes.
  bool ideal = false;
};

/// The words that a core's Put or Get moves. A cascade is 512 bits wide.
template <typename Transfer>
Words wordsOf(const Transfer &transfer) {
  return transfer.link == core::Link::Cascade ? Words(16) : transfer.words;
}

/// The port of a core's Put or Get. The cascade, which bypasses the switch, counts as lane -1.
template <typename Transfer>
Port portOf(const Transfer &transfer) {
  return {Bundle::Core, transfer.link == core::Link::Cascade ? -1 : transfer.port};
}

/// Consecutive words that one agent received from one other. Word counts are cumulative per agent,
/// headers included, so that they can be matched with runs.
struct Delivery {
  AgentId sender;
  Words senderStart;
  Words receiverStart;
  Words length;
};

/// What arrived at one S2MM channel or core port, whether or not it was taken.
struct Inbox {
  Endpoint at;
  /// Empty if nothing ever ran there.
  std::optional<AgentId> receiver;
  /// In order of arrival.
  std::vector<Delivery> deliveries;
  Words taken;
  /// The most that its route can hold, by Buffering::Most.
  Words mostCapacity;
};

struct ArbiterId {
  TileId tile;
  int index;

  auto operator<=>(const ArbiterId &) const = default;
};

/// Runs of a sender that held packet arbiters.
struct PacketUse {
  AgentId sender;
  PacketId packet;
  std::vector<ArbiterId> arbiters;
  /// Into Trace::inboxes.
  std::vector<int> inboxes;
  std::vector<int> runs;
};

/// A word of data memory that the sequence wrote.
struct MemoryWrite {
  StepIndex step;
  TileId tile;
  Bytes address;
  /// It held this value already.
  bool unchanged;
};

struct Dispatch {
  StepIndex firstStep;
  Cycles began;
  /// `never` if the sequence did not finish.
  Cycles ended = never;
  /// Once the array had come to rest, its locks, channels and cores stood as before the dispatch.
  bool restoredState = false;
  /// With data on, the host buffers as the host finds them when the sequence ends.
  std::map<ArgumentIndex, Memory> arguments;
};

/// What an agent was waiting for when the simulation ended.
struct Stall {
  enum class Kind : std::uint8_t { Lock, Words, Space, Arbiter, Token, Poll, Fault };

  AgentId agent;
  Kind kind;
  SourceLocation location;
  /// Kind::Lock.
  std::optional<Acquire> acquire;
  /// Words: where it receives. Space: the receiver that is full; empty if the route leads nowhere.
  std::optional<Endpoint> endpoint;
  /// Token and Poll: the channel waited for.
  std::optional<ChannelId> channel;
  /// Arbiter: who holds it.
  std::optional<AgentId> holder;
  Cycles since;
};

enum class Outcome : std::uint8_t { Finished, Stuck, LimitReached, Cancelled };

/// What happened in one simulation. Valid as long as its Program is.
struct Trace {
  Outcome outcome = Outcome::Finished;
  /// The time of the last event.
  Cycles end;
  std::vector<Dispatch> dispatches;
  std::vector<CommandRun> commands;
  std::vector<BdVersion> bds;
  /// These four are in order of first use.
  std::vector<ChannelTrace> channels;
  std::vector<CoreTrace> cores;
  std::vector<LockTrace> locks;
  std::vector<Inbox> inboxes;
  std::vector<PacketUse> packets;
  /// Those that tokens passed.
  std::set<ArbiterId> tokenArbiters;
  std::vector<BdVersionIndex> chains;
  std::vector<MemoryWrite> memoryWrites;
  std::vector<Stall> stalls;
  /// The one that is loaded at the end.
  ConfigurationIndex configuration{};
  /// With the most buffering and patient firmware, the same events would have happened.
  bool exhaustive = true;
  /// Nothing more could happen. Part of an array can run on for ever.
  bool atRest = true;
  /// Faults that the hardware would flag or that end the model, such as an invalid BD.
  Problems faults;

  [[nodiscard]] const BdVersion &versionOf(const BdRun &run) const { return bds[raw(run.version)]; }
  [[nodiscard]] const Bd &bdOf(const BdRun &run) const { return *versionOf(run).bd; }
  [[nodiscard]] const CommandRun &step(StepIndex index) const { return commands[raw(index)]; }
  /// Where the run's BD stands in the source.
  [[nodiscard]] SourceLocation locationOf(const BdRun &run) const {
    return step(versionOf(run).writtenBy).command->location;
  }
  [[nodiscard]] std::span<const BdVersionIndex> chainOf(const Task &task) const {
    return std::span(chains).subspan(task.chainBegin, task.chainEnd - task.chainBegin);
  }
  [[nodiscard]] Cycles timeOf(const LockEvent &event) const;
  /// Null if the channel was never pushed.
  [[nodiscard]] const ChannelTrace *find(ChannelId channel) const;
  [[nodiscard]] std::int64_t bdRunCount() const;
};

} // namespace sluice::sim

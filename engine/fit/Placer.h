#pragma once

#include "engine/fit/Lane.h"
#include "engine/sim/Simulator.h"

#include <deque>

namespace sluice::fit {

/// The tasks of one lane.
struct Feed {
  ChannelId channel;
  std::vector<Task> tasks;
  bool awaitedAtEnd = true;
  /// Its tasks were the user's pushes, and keep their places among the other commands if they can.
  bool mended = false;
};

/// Weaves tasks into a sequence by being the firmware of a simulated array. It only ever waits for
/// a task that has already finished, with the least buffering and with none of the later commands.
class Placer {
public:
  /// Both references outlive the placer.
  Placer(const Program &program, const sim::Settings &settings) : m_simulator(program, settings) {}

  /// Appends one epoch. `feeds` come in the order in which the design first needs them.
  void place(Commands steps, std::vector<Feed> feeds, const StaticChains &statics, WaitKind wait);
  /// Appends a load.
  void append(Command command);

  Commands takeSequence() &&;

  /// About waits of our own that never pass.
  Problems problems;

private:
  struct Cursor {
    Feed feed;
    /// Tasks that are pushed, and those of them that are known to be over.
    int pushed = 0;
    int proven = 0;
    /// Tasks before this one have no token outstanding.
    int synced = 0;
    /// Where its tasks are in the trace, once there are any.
    std::size_t traced = 0;
    std::size_t firstTraced = 0;
    bool hasControllerId = false;
  };

  [[nodiscard]] bool isOver(const Cursor &cursor, int task) const;
  [[nodiscard]] bool canPush(const Cursor &cursor) const;
  [[nodiscard]] bool hasReleasedWork(const Cursor &cursor) const;
  Cursor *cursorOf(ChannelId channel);
  void feedUntil(llvm::function_ref<bool()> done);
  void push(Cursor &cursor);
  void sync(Cursor &cursor, int task, const SourceLocation *location = nullptr);
  void prove(Cursor &cursor, int task);
  void drain(Cursor &cursor);
  void placeStep(Command command, const StaticChains &statics);
  void finishEpoch();

  sim::Simulator m_simulator;
  /// The simulator points into it.
  std::deque<Command> m_sequence;
  std::vector<Cursor> m_cursors;
  WaitKind m_wait = WaitKind::Token;
  Step m_step = 0;
  /// A command has blocked for ever, so the rest is appended without being run.
  bool m_stuck = false;
};

} // namespace sluice::fit

#pragma once

#include "engine/sim/Scheduler.h"
#include "engine/sim/Settings.h"
#include "engine/target/Timing.h"

#include <llvm/ADT/SmallVector.h>

#include <deque>
#include <map>

namespace sluice::sim {

/// The receiving end of a stream. It stands for all the buffering of the route that leads to it.
struct Mailbox {
  /// Into Trace::inboxes.
  int traceIndex = 0;
  Agent *receiver = nullptr;
  /// Words that the receiver would take at once.
  Words demand;
  /// Words that were sent and not yet taken.
  Words fill;
  /// Of the last word sent.
  Cycles lastArrival;
  /// Of the route that the last word came by.
  Words capacity;
  /// With data on, the last `fill` words are those waiting.
  Memory contents;
  llvm::SmallVector<Agent *, 2> blockedSenders;
};

struct Arbiter {
  Agent *holder = nullptr;
  llvm::SmallVector<Agent *, 2> waiters;
};

/// A Route, resolved for simulation.
struct Path {
  struct End {
    Mailbox *mailbox;
    Words capacity;
    Cycles latency;
    bool keepsHeader;
  };

  llvm::SmallVector<End, 1> ends;
  llvm::SmallVector<Arbiter *, 0> arbiters;
  /// Into Trace::packets, if it has arbiters.
  int packetUse = -1;
  /// Why what is sent here cannot be followed, if it cannot.
  std::optional<Problem> fault;
};

/// The sending end of a stream.
struct Outlet {
  Agent *sender;
  const Path *path = nullptr;
  /// Since the start of the simulation, headers included.
  Words sent;
};

/// The streams of the array, as cumulative word counts.
class Network {
public:
  Network(Trace &trace, Scheduler &scheduler, const Settings &settings, const Timing &timing);

  /// Replaces all routes, and discards the words in them.
  void load(const Configuration &configuration);
  [[nodiscard]] std::uint32_t readRegister(Address address) const;
  void writeRegister(Address address, std::uint32_t value);
  /// Changes whenever a Path may have.
  [[nodiscard]] int generation() const { return m_generation; }

  /// These references stay valid.
  Mailbox &mailboxOf(Endpoint endpoint, Agent &receiver);
  const Path &pathFrom(Endpoint source, std::optional<PacketId> packet, AgentId sender);
  /// A core that starts again has new ports.
  void forgetCore(TileId tile);
  [[nodiscard]] bool holdsWordsForCore(TileId tile) const;

  /// Whether a token from `tile` with this ID reaches the firmware.
  bool deliversToken(TileId tile, PacketId controller);

  /// Takes all arbiters of the outlet's path, or has the sender woken when it might.
  bool tryOpen(Outlet &outlet, int run);
  void close(Outlet &outlet);

  /// How many words can be sent now. If none, the sender is woken when that changes.
  Words room(Outlet &outlet);
  /// The last word leaves at `finish`. With data on, `words` holds them.
  void send(Outlet &outlet, Words count, Cycles finish, const Memory &words, bool isHeader = false);

  struct Taken {
    Words count;
    /// Of the last of them.
    Cycles arrival;
    /// Into the mailbox's contents, until the next send.
    Bytes offset;
  };
  /// Takes up to `wanted` words. The rest becomes the mailbox's demand.
  Taken take(Mailbox &mailbox, Words wanted);

  /// What the outlet waits for: an arbiter, or space.
  [[nodiscard]] Stall stallOf(const Outlet &outlet) const;
  [[nodiscard]] bool holdsBackSenders() const;
  [[nodiscard]] std::uint64_t stateHash() const;

private:
  Mailbox &newMailbox(Endpoint endpoint);
  Mailbox &mailboxAt(Endpoint endpoint);
  Path resolve(Endpoint source, std::optional<PacketId> packet, AgentId sender);
  Path resolveCascade(TileId source);
  void addEnd(Path &path, Endpoint source, const Route &route, const Branch &branch);
  void forgetPaths();

  Trace &m_trace;
  Scheduler &m_scheduler;
  const Timing &m_timing;
  bool m_most;
  bool m_movesData;
  Routing m_routing;
  std::vector<Cascade> m_cascades;
  int m_generation = 0;
  std::deque<Mailbox> m_mailboxes;
  std::deque<Path> m_paths;
  std::map<Endpoint, Mailbox *> m_mailboxAt;
  std::map<std::pair<Endpoint, std::optional<PacketId>>, const Path *> m_pathFrom;
  std::map<std::pair<TileId, PacketId>, bool> m_tokenRoutes;
  std::map<ArbiterId, Arbiter> m_arbiters;
};

} // namespace sluice::sim

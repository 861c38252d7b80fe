#pragma once

#include "engine/program/Program.h"
#include "engine/sim/cores/CoreInterpreter.h"
#include "tests/reference/Reference.h"

#include <deque>
#include <random>
#include <set>

namespace sluice::reference {

struct Word {
  std::array<std::uint8_t, bytesPerWord> bytes{};
  std::array<std::uint8_t, bytesPerWord> known{};
};

/// The array, without its firmware.
class Hardware {
public:
  struct Task {
    BdId first;
    std::int64_t runs;
    bool token;
  };

  struct Outlet {
    std::deque<Word> *fifo;
    std::size_t depth;
    bool keepsHeader;
  };

  struct Channel {
    ChannelId id;
    std::uint32_t control = 0;
    /// The running one first.
    std::deque<Task> tasks;
    std::uint32_t padding = 0;
    int tokens = 0;
    /// The BD that is loaded, or is to be loaded next.
    std::optional<BdId> current;
    std::optional<Bd> bd;
    bool acquired = false;
    bool headerSent = false;
    std::int64_t moved = 0;
    const std::vector<Outlet> *outlets = nullptr;
    std::vector<std::pair<TileId, int>> arbiters;
  };

  struct CoreState {
    sim::CoreInterpreter interpreter;
    const sim::CoreStep *step = nullptr;
  };

  Hardware(const Program &program, const sim::Settings &settings, std::uint32_t seed, Run &result);

  /// Each returns whether it did anything.
  bool step(Channel &channel);
  bool step(CoreState &core);
  bool step(const Command &command);

  Channel &channelAt(ChannelId id);
  std::mt19937 &random() { return m_random; }
  std::deque<Channel> &channels() { return m_channels; }
  std::deque<CoreState> &cores() { return m_cores; }
  HostBuffers &host() { return m_host; }

private:
  bool fail(std::string why);
  bool lack(const char *what);
  sim::Memory &memoryOf(TileId tile);

  bool acquire(const Acquire &acquire);
  void release(const Release &release);
  bool load(Channel &channel);
  bool open(Channel &channel);
  bool moveWord(Channel &channel);
  void finishBd(Channel &channel);
  /// Null for padding.
  std::pair<sim::Memory *, std::int64_t> addressOf(const Channel &channel);

  Bd &rewrite(TileId tile, BdId id);
  bool poll(const cmd::Poll &poll);
  bool sync(const cmd::Sync &sync);
  void push(ChannelId id, Task task);
  void write(Address address, std::uint32_t value, std::uint32_t mask);

  const Program &m_program;
  Run &m_result;
  std::mt19937 m_random;
  bool m_loading = true;
  Routing m_routing;
  std::deque<Channel> m_channels;
  std::deque<CoreState> m_cores;
  std::map<std::pair<TileId, BdId>, Bd> m_bds;
  std::map<LockId, int> m_locks;
  std::set<LockId> m_overflowed;
  std::map<TileId, sim::Memory> m_memories;
  HostBuffers m_host;
  std::map<Endpoint, std::deque<Word>> m_fifos;
  std::map<std::pair<ChannelId, std::optional<PacketId>>,
           std::pair<std::vector<Outlet>, std::vector<std::pair<TileId, int>>>>
      m_routes;
  std::map<std::pair<TileId, int>, const Channel *> m_arbiters;
};

} // namespace sluice::reference

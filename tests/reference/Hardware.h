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

  struct Path {
    std::vector<Outlet> outlets;
    std::vector<std::pair<TileId, int>> arbiters;

    [[nodiscard]] bool hasRoom() const;
    void send(const Word &word, bool isHeader = false) const;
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
    /// Set while it holds the path's arbiters.
    const Path *path = nullptr;
    /// Looked up once, since a blocked channel is asked at every step.
    int *lock = nullptr;
    std::deque<Word> *fifo = nullptr;
  };

  /// One for each tile that has a core in any configuration.
  struct CoreState {
    TileId tile;
    /// Of the configuration that is loaded.
    const Core *program = nullptr;
    std::uint32_t control = 0;
    /// Empty while it is held in reset.
    std::optional<sim::CoreInterpreter> interpreter;
    const sim::CoreStep *step = nullptr;
    /// Of the step's Put or Get.
    Words moved;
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

  bool acquire(const Acquire &acquire, int &value);
  void release(const Release &release);
  const Path &pathFrom(Endpoint source, std::optional<PacketId> packet);
  Path cascadeFrom(TileId tile);
  std::size_t depthBetween(Words least, Words most);
  bool put(CoreState &core, const sim::core::Put &put);
  bool get(CoreState &core, const sim::core::Get &get);
  bool load(Channel &channel);
  bool open(Channel &channel);
  bool moveWord(Channel &channel);
  void finishBd(Channel &channel);
  /// Null for padding.
  std::pair<sim::Memory *, std::int64_t> addressOf(const Channel &channel);

  void configure(ConfigurationIndex index);
  void control(CoreState &core, std::uint32_t value);
  Bd &rewrite(TileId tile, BdId id);
  bool poll(const cmd::Poll &poll);
  bool sync(const cmd::Sync &sync);
  void push(ChannelId id, Task task);
  void write(Address address, std::uint32_t value, std::uint32_t mask);

  const Program &m_program;
  const sim::Settings &m_settings;
  const Configuration *m_configuration = nullptr;
  Run &m_result;
  std::mt19937 m_random;
  bool m_loading = false;
  Routing m_routing;
  std::deque<Channel> m_channels;
  std::deque<CoreState> m_cores;
  std::map<std::pair<TileId, BdId>, Bd> m_bds;
  std::map<LockId, int> m_locks;
  std::set<LockId> m_overflowed;
  std::map<TileId, sim::Memory> m_memories;
  HostBuffers m_host;
  std::map<Endpoint, std::deque<Word>> m_fifos;
  std::map<std::pair<Endpoint, std::optional<PacketId>>, Path> m_paths;
  std::map<std::pair<TileId, int>, const Channel *> m_arbiters;
};

} // namespace sluice::reference

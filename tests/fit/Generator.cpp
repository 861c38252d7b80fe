#include "tests/fit/Generator.h"

#include "engine/target/Ids.h"
#include "engine/target/Text.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>
#include <optional>
#include <random>
#include <set>
#include <vector>

namespace sluice::test {
namespace {

/// A stream carries at most so many words in a batch for each BD of the longest chain.
constexpr int wordsPerBd = 256;
/// Kept free in both directions, since a memtile's stream returns only on the same number.
constexpr int loopChannel = 5;

struct Slice {
  int offset;
  int length;
};

/// What a chain does with each buffer.
struct Access {
  std::vector<Slice> slices;
  /// Every BD takes and gives the lock, as an objectfifo's repeats do.
  bool locksEach = false;

  [[nodiscard]] std::int64_t words() const {
    return std::accumulate(slices.begin(), slices.end(), std::int64_t{0},
                           [](std::int64_t sum, Slice slice) { return sum + slice.length; });
  }
  [[nodiscard]] int takes() const { return locksEach ? static_cast<int>(slices.size()) : 1; }
};

/// Rotating buffers in segments of one object each, with a pair of locks for each segment.
struct Store {
  std::string name;
  TileId tile;
  int depth;
  int segments;
};

/// A channel's part in a store: some of its segments, each in the same way.
struct Role {
  std::vector<int> segments;
  Access access;
  /// The lock counts that one object is worth to it. At 0 it uses no locks.
  int counts = 1;
};

/// A host stream that the sequence moves in batches.
struct Stream {
  std::string symbol;
  std::int64_t start;
  std::int64_t batchWords;
};

struct Pipeline {
  std::optional<Stream> input;
  Stream output;
  int batches;
};

std::vector<int> firstNumbers(int count) {
  std::vector<int> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

std::string nameOf(TileId tile) { return text("%t{0}_{1}", tile.column, tile.row); }

class Generator {
public:
  Generator(std::uint32_t seed, DesignScale scale)
      : m_random(seed), m_longestChain(scale.longestChain), m_largestObject(scale.largestObject) {}

  std::string run();

private:
  int upTo(int most) { return 1 + static_cast<int>(m_random() % most); }
  bool oneIn(int cases) { return upTo(cases) == 1; }
  int spreadUpTo(int most);
  Access whole() { return {{{0, m_object}}}; }
  Access scatter(int pieces);
  Access gather(int pieces);
  Access anyAccess(int mostPieces);

  ChannelId take(TileId tile, Direction direction);
  void connect(ChannelId from, ChannelId to);
  Store addStore(TileId tile, int depth, int segments, int counts = 1);
  void addChain(ChannelId channel, const Store &store, const Role &role);
  ChannelId addRelay(ChannelId from, TileId tile, bool longChain);
  ChannelId addAdder(ChannelId first, ChannelId second, TileId tile);
  std::vector<ChannelId> addBranches(ChannelId feed, int branches, bool loops);
  ChannelId addJoin(int column, const std::vector<ChannelId> &branches);
  Stream addStream(ChannelId shim, std::int64_t batchWords, int batches);
  void addPipeline(int column, bool mayUseCores);
  void addConstant(int column);
  std::string sequence();

  std::mt19937 m_random;
  int m_longestChain;
  int m_largestObject;
  /// Of the pipeline that is being made: words in an object, and objects in a batch at this point.
  int m_object = 0;
  std::int64_t m_objects = 0;

  std::string m_declarations;
  std::map<TileId, std::string> m_programs;
  std::map<std::pair<TileId, Direction>, std::vector<int>> m_freeChannels;
  std::vector<Pipeline> m_pipelines;
  std::array<std::int64_t, 2> m_hostWords{1, 0};
  int m_names = 0;
};

/// Each order of magnitude is as likely as the next.
int Generator::spreadUpTo(int most) {
  return static_cast<int>(std::lround(std::pow(most, (upTo(1000) - 1) / 999.0)));
}

/// The whole object once, in pieces of any order.
Access Generator::scatter(int pieces) {
  std::set<int> cuts{0, m_object};
  for (int piece = 1; piece < pieces; ++piece)
    cuts.insert(upTo(m_object));
  Access access;
  for (const auto &[begin, end] : llvm::zip(cuts, llvm::drop_begin(cuts)))
    access.slices.push_back({begin, end - begin});
  for (int left = static_cast<int>(access.slices.size()); left > 1; --left)
    std::swap(access.slices[left - 1], access.slices[upTo(left) - 1]);
  return access;
}

/// Any slices, which add up to whole objects.
Access Generator::gather(int pieces) {
  Access access;
  std::int64_t words = 0;
  for (int piece = 0; piece < pieces; ++piece) {
    const int length =
        piece + 1 < pieces ? upTo(m_object) : m_object - static_cast<int>(words % m_object);
    access.slices.push_back({upTo(m_object - length + 1) - 1, length});
    words += length;
  }
  return access;
}

Access Generator::anyAccess(int mostPieces) {
  mostPieces = static_cast<int>(std::clamp<std::int64_t>(
      std::min(wordsPerBd, m_largestObject) * m_longestChain / (m_objects * m_object), 1,
      mostPieces));
  const int pieces =
      oneIn(40) ? mostPieces
                : std::min(mostPieces, 4 * spreadUpTo(std::max(mostPieces / 4, 1)) + upTo(4) - 1);
  Access access;
  switch (upTo(6)) {
  case 1:
    return {std::vector(std::min(pieces, 15), Slice{0, m_object}), true};
  case 2: {
    const int parts = 1 << upTo(3);
    const int repeats = std::max(pieces / parts, 1);
    const bool partByPart = oneIn(2);
    for (int index = 0; index < parts * repeats; ++index)
      access.slices.push_back(
          {(partByPart ? index / repeats : index % parts) * m_object / parts, m_object / parts});
    return access;
  }
  case 3:
    return scatter(pieces);
  default:
    return gather(pieces);
  }
}

ChannelId Generator::take(TileId tile, Direction direction) {
  const auto [entry, isNew] = m_freeChannels.try_emplace({tile, direction});
  std::vector<int> &free = entry->second;
  if (isNew)
    free = firstNumbers(tile.kind() == TileKind::Memtile ? loopChannel : 2);
  const auto chosen = free.begin() + upTo(static_cast<int>(free.size())) - 1;
  const ChannelId channel{tile, direction, *chosen};
  free.erase(chosen);
  return channel;
}

void Generator::connect(ChannelId from, ChannelId to) {
  m_declarations += text("  aie.flow({0}, DMA : {1}, {2}, DMA : {3})\n", nameOf(from.tile),
                         from.index, nameOf(to.tile), to.index);
}

Store Generator::addStore(TileId tile, int depth, int segments, int counts) {
  const Store store{text("s{0}", m_names++), tile, depth, segments};
  for (int buffer = 0; buffer < depth; ++buffer)
    m_declarations += text("  %{0}_{1} = aie.buffer({2}) : memref<{3}xi32>\n", store.name, buffer,
                           nameOf(tile), m_object * segments);
  for (int segment = 0; segment < segments; ++segment)
    m_declarations += text("  %{0}_free{1} = aie.lock({2}) {{init = {3} : i32}\n"
                           "  %{0}_full{1} = aie.lock({2}) {{init = 0 : i32}\n",
                           store.name, segment, nameOf(tile), depth * counts);
  return store;
}

void Generator::addChain(ChannelId channel, const Store &store, const Role &role) {
  const bool fills = channel.direction == Direction::S2MM;
  const std::string name = text("c{0}", m_names++);
  const std::vector<Slice> &slices = role.access.slices;
  const std::size_t length = store.depth * role.segments.size() * slices.size();
  std::string &program = m_programs[channel.tile];
  program += text("    %{0} = aie.dma_start({1}, {2}, ^{0}_0, ^{0}_end)\n", name, channel.direction,
                  channel.index);
  for (std::size_t index = 0; index < length; ++index) {
    const std::size_t part = index % slices.size();
    const int segment = role.segments[index / slices.size() % role.segments.size()];
    const auto useLock = [&](bool full, const char *action) {
      if (role.counts > 0)
        program += text("    aie.use_lock(%{0}_{1}{2}, {3}, {4})\n", store.name,
                        full ? "full" : "free", segment, action, role.counts);
    };
    program += text("  ^{0}_{1}:\n", name, index);
    if (part == 0 || role.access.locksEach)
      useLock(!fills, "AcquireGreaterEqual");
    program += text("    aie.dma_bd(%{0}_{1} : memref<{2}xi32>, {3}, {4})\n", store.name,
                    index / slices.size() / role.segments.size(), m_object * store.segments,
                    segment * m_object + slices[part].offset, slices[part].length);
    if (part + 1 == slices.size() || role.access.locksEach)
      useLock(fills, "Release");
    program += text("    aie.next_bd ^{0}_{1}\n", name, (index + 1) % length);
  }
  program += text("  ^{0}_end:\n", name);
}

/// Passes a stream through a buffer of a core tile, or back into its own memtile.
ChannelId Generator::addRelay(ChannelId from, TileId tile, bool longChain) {
  const ChannelId in = tile == from.tile ? ChannelId{tile, Direction::S2MM, from.index}
                                         : take(tile, Direction::S2MM);
  const ChannelId out = take(tile, Direction::MM2S);
  const Store store = addStore(tile, upTo(2), 1);
  connect(from, in);
  addChain(in, store, {{0}, whole()});
  const auto mostPieces =
      static_cast<int>(std::clamp<std::int64_t>(4 * m_longestChain / m_objects, 1, 40));
  addChain(out, store, {{0}, longChain ? scatter(upTo(mostPieces)) : whole()});
  return out;
}

/// A core that needs an object of each of two streams for each sum.
ChannelId Generator::addAdder(ChannelId first, ChannelId second, TileId tile) {
  std::array<std::string, 3> names;
  const ChannelId out = take(tile, Direction::MM2S);
  for (int index = 0; index < 3; ++index) {
    const Store store = addStore(tile, 1, 1);
    const ChannelId channel = index == 2 ? out : take(tile, Direction::S2MM);
    if (index < 2)
      connect(index == 0 ? first : second, channel);
    addChain(channel, store, {{0}, whole()});
    names[index] = store.name;
  }
  m_declarations += text(R"(  aie.core({0}) {{
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %size = arith.constant {4} : index
    %ever = arith.constant 9223372036854775807 : index
    scf.for %lap = %c0 to %ever step %c1 {{
      aie.use_lock(%{1}_full0, AcquireGreaterEqual, 1)
      aie.use_lock(%{2}_full0, AcquireGreaterEqual, 1)
      aie.use_lock(%{3}_free0, AcquireGreaterEqual, 1)
      scf.for %i = %c0 to %size step %c1 {{
        %a = memref.load %{1}_0[%i] : memref<{4}xi32>
        %b = memref.load %{2}_0[%i] : memref<{4}xi32>
        %sum = arith.addi %a, %b : i32
        memref.store %sum, %{3}_0[%i] : memref<{4}xi32>
      }
      aie.use_lock(%{1}_free0, Release, 1)
      aie.use_lock(%{2}_free0, Release, 1)
      aie.use_lock(%{3}_full0, Release, 1)
    }
    aie.end
  }
)",
                         nameOf(tile), names[0], names[1], names[2], m_object);
  return out;
}

/// Distributes the feed over some readers of one memtile store, which all make as many words.
std::vector<ChannelId> Generator::addBranches(ChannelId feed, int branches, bool loops) {
  const TileId memtile{feed.tile.column, 1};
  const int depth = upTo(3);
  Access access = anyAccess(m_longestChain / depth);
  const Store store = addStore(memtile, depth, branches, access.takes());
  const ChannelId filler = take(memtile, Direction::S2MM);
  connect(feed, filler);
  addChain(filler, store,
           {firstNumbers(branches), oneIn(5) ? scatter(upTo(20)) : whole(), access.takes()});

  std::vector<ChannelId> readers;
  for (int branch = 0; branch < branches; ++branch) {
    readers.push_back(loops ? ChannelId{memtile, Direction::MM2S, loopChannel}
                            : take(memtile, Direction::MM2S));
    addChain(readers.back(), store, {{branch}, access});
    std::ranges::rotate(access.slices, access.slices.begin() + 1);
  }
  m_objects *= access.words() / m_object;
  return readers;
}

ChannelId Generator::addJoin(int column, const std::vector<ChannelId> &branches) {
  const TileId memtile{column, 1};
  const auto count = static_cast<int>(branches.size());
  const Store store = addStore(memtile, upTo(2), count);
  for (int branch = 0; branch < count; ++branch) {
    const ChannelId writer = take(memtile, Direction::S2MM);
    connect(branches[branch], writer);
    addChain(writer, store, {{branch}, oneIn(4) && m_objects < 100 ? scatter(upTo(30)) : whole()});
  }
  const ChannelId reader = take(memtile, Direction::MM2S);
  addChain(reader, store, {firstNumbers(count), whole()});
  m_objects *= count;
  return reader;
}

Stream Generator::addStream(ChannelId shim, std::int64_t batchWords, int batches) {
  std::int64_t &used = m_hostWords[shim.direction == Direction::S2MM];
  const Stream stream{text("h{0}", m_names++), std::exchange(used, used + batchWords * batches),
                      batchWords};
  m_declarations += text("  aie.shim_dma_allocation @{0}({1}, {2}, {3})\n", stream.symbol,
                         nameOf(shim.tile), shim.direction, shim.index);
  return stream;
}

/// One with cores takes up to eight of the memtile's channels, and one without up to four.
void Generator::addPipeline(int column, bool mayUseCores) {
  const bool usesCores = mayUseCores && !oneIn(4);
  const bool loops = !mayUseCores && oneIn(3);
  const bool adds = usesCores && oneIn(3);
  const bool broadcasts = usesCores && !adds && oneIn(3);
  const int branches = adds ? 1 + upTo(2) : usesCores && !broadcasts ? upTo(3) : 1;
  const int batches = upTo(3);
  m_object = std::min(std::array{32, 64, 256, 4096}[upTo(adds ? 2 : 4) - 1], m_largestObject);
  m_objects = upTo(6);

  const ChannelId source = take({column, 0}, Direction::MM2S);
  const Stream input = addStream(source, m_objects * m_object * branches, batches);
  std::vector<ChannelId> streams = addBranches(source, branches, loops);
  if (broadcasts)
    streams.resize(1 + upTo(2), streams.front());
  if (adds) {
    const ChannelId addend = streams.back();
    streams.pop_back();
    streams.front() = addAdder(streams.front(), addend, {column, 2});
  }
  for (int index = adds; (usesCores || loops) && index < std::ssize(streams); ++index)
    streams[index] = addRelay(streams[index], {column, loops ? 1 : 2 + index}, oneIn(4));
  if (streams.size() > 1 || (usesCores && oneIn(2)))
    streams = {addJoin(column, streams)};
  const ChannelId sink = take({column, 0}, Direction::S2MM);
  connect(streams.front(), sink);
  m_pipelines.push_back({input, addStream(sink, m_objects * m_object, batches), batches});
}

/// A ring without locks, which runs ahead of the sequence as far as its stream lets it.
void Generator::addConstant(int column) {
  m_object = 32;
  m_objects = upTo(6);
  const ChannelId reader = take({column, 1}, Direction::MM2S);
  const Store store{text("s{0}", m_names++), reader.tile, 1, 1};
  const std::vector<int> words = firstNumbers(m_object);
  m_declarations +=
      text("  %{0}_0 = aie.buffer({1}) : memref<{2}xi32> = dense<[{3}]>\n", store.name,
           nameOf(reader.tile), m_object, llvm::make_range(words.begin(), words.end()));
  const Access access = anyAccess(m_longestChain);
  addChain(reader, store, {{0}, access, 0});
  const ChannelId sink = take({column, 0}, Direction::S2MM);
  connect(reader, sink);
  m_pipelines.push_back({std::nullopt, addStream(sink, m_objects * access.words(), 1), 1});
}

/// Some pipelines get their input only when those before them have delivered.
std::string Generator::sequence() {
  std::string ops = text("  aie.runtime_sequence(%a0: memref<{0}xi32>, %a1: memref<{1}xi32>) {{\n",
                         m_hostWords[0], m_hostWords[1]);
  for (int batch = 0; batch < 3; ++batch) {
    std::string waits;
    for (const auto &[index, pipeline] : llvm::enumerate(m_pipelines)) {
      if (batch >= pipeline.batches)
        continue;
      if (oneIn(4))
        ops += std::exchange(waits, {});
      for (const auto &[argument, stream] :
           llvm::enumerate(std::array<std::optional<Stream>, 2>{pipeline.input, pipeline.output}))
        if (stream)
          ops += text("    aiex.npu.dma_memcpy_nd(%a{0}[0, 0, 0, {1}][1, 1, 1, {2}][0, 0, 0, 1]) "
                      "{{id = {3} : i64, "
                      "metadata = @{4}} : memref<{5}xi32>\n",
                      argument, stream->start + batch * stream->batchWords, stream->batchWords,
                      index % 2 * 2 + argument, stream->symbol, m_hostWords[argument]);
      waits += text("    aiex.npu.dma_wait {{symbol = @{0}}\n", pipeline.output.symbol);
    }
    ops += waits;
  }
  return ops + "  }\n";
}

std::string Generator::run() {
  const int columns = oneIn(2) ? 1 : upTo(4);
  for (int column = 0; column < columns; ++column) {
    for (int row = 0; row < 5; ++row)
      m_declarations += text("  {0} = aie.tile({1}, {2})\n", nameOf({column, row}), column, row);
    if (oneIn(12))
      addConstant(column);
    else
      addPipeline(column, true);
    if (oneIn(2))
      addPipeline(column, false);
  }
  std::string ir = "aie.device(npu1) {\n" + m_declarations;
  for (const auto &[tile, program] : m_programs)
    ir += text("  aie.{0}({1}) {{\n{2}    aie.end\n  }\n",
               tile.kind() == TileKind::Memtile ? "memtile_dma" : "mem", nameOf(tile), program);
  return ir + sequence() + "}\n";
}

} // namespace

std::string generateDesign(std::uint32_t seed, DesignScale scale) {
  return Generator(seed, scale).run();
}

} // namespace sluice::test

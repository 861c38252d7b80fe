#include "engine/passes/lower/Placer.h"

#include "engine/ir/aie/Dialect.h"
#include "engine/passes/lower/ProblemKinds.h"
#include "engine/target/Text.h"

#include <map>
#include <numeric>

namespace sluice::passes {

namespace {

using Stream = Netlist::Stream;
using Neighbours = Netlist::Neighbours;
/// By Direction.
using ChannelCounts = std::array<int, 2>;

constexpr int firstCoreRow = 2;
constexpr int maxSearchSteps = 50'000;

class Placer {
public:
  Placer(Device device, const Netlist &netlist)
      : m_device(device), m_netlist(netlist), m_links(netlist.tiles.size()),
        m_places(netlist.tiles.size()) {
    for (const Stream &stream : netlist.streams) {
      m_links[stream.source].streams.push_back(&stream);
      for (const std::size_t sink : stream.sinks)
        if (sink != stream.source)
          m_links[sink].streams.push_back(&stream);
      if (stream.kind == Stream::Kind::ShareableFifo)
        tie(stream.source, stream.sinks.front());
    }
    for (const Neighbours &pair : netlist.neighbours) {
      m_links[pair.first].neighbours.push_back(&pair);
      m_links[pair.second].neighbours.push_back(&pair);
      tie(pair.first, pair.second);
    }
  }

  Result<std::vector<TileId>> run() {
    if (Result<void> placed = placeCores(); !placed)
      return tl::unexpected(placed.error());
    std::vector<std::size_t> others;
    for (const auto [index, tile] : llvm::enumerate(m_netlist.tiles))
      if (tile.kind != TileKind::Core)
        others.push_back(index);
    std::ranges::sort(others, {}, [&](std::size_t index) {
      const ChannelCounts needed = demandOf(index);
      return std::tuple(!tile(index).column, -(needed[0] + needed[1]), index);
    });
    for (const std::size_t index : others)
      if (Result<void> placed = placeNearCores(index); !placed)
        return tl::unexpected(placed.error());
    std::vector<TileId> places;
    places.reserve(m_places.size());
    for (const std::optional<TileId> &place : m_places)
      places.push_back(*place);
    return places;
  }

private:
  struct Links {
    std::vector<const Stream *> streams;
    std::vector<const Neighbours *> neighbours;
    /// The tiles whose places bear on this one's.
    std::vector<std::size_t> ties;
  };

  struct Load {
    ChannelCounts counts{};
    std::array<std::set<int>, 2> named;
  };

  [[nodiscard]] const Netlist::Tile &tile(std::size_t index) const {
    return m_netlist.tiles[index];
  }
  [[nodiscard]] bool isPinned(std::size_t index) const {
    return tile(index).column && tile(index).row;
  }

  void tie(std::size_t first, std::size_t second) {
    m_links[first].ties.push_back(second);
    m_links[second].ties.push_back(first);
  }

  /// Cores that are not placed yet are hoped to share memory, unless `atWorst`.
  [[nodiscard]] ChannelCounts demandOf(std::size_t index, bool atWorst = false) const {
    ChannelCounts counts{static_cast<int>(tile(index).channels[0].size()),
                         static_cast<int>(tile(index).channels[1].size())};
    for (const Stream *stream : m_links[index].streams) {
      const std::optional<TileId> from = m_places[stream->source];
      const std::optional<TileId> to = m_places[stream->sinks.front()];
      const bool shares =
          from && to ? aie::coreReaches(*from, *to) || aie::coreReaches(*to, *from) : !atWorst;
      if (stream->kind == Stream::Kind::Flow ||
          (stream->kind == Stream::Kind::ShareableFifo && shares))
        continue;
      counts[raw(Direction::MM2S)] += stream->source == index ? 1 : 0;
      counts[raw(Direction::S2MM)] += llvm::is_contained(stream->sinks, index) ? 1 : 0;
    }
    return counts;
  }

  [[nodiscard]] int excessOf(std::size_t index, bool atWorst = false) const {
    const int limit = resourcesOf(tile(index).kind).channelsPerDirection;
    const ChannelCounts needed = demandOf(index, atWorst);
    return std::max(needed[0] - limit, 0) + std::max(needed[1] - limit, 0);
  }

  [[nodiscard]] bool holds(const Neighbours &pair) const {
    const std::optional<TileId> first = m_places[pair.first];
    const std::optional<TileId> second = m_places[pair.second];
    if (!first || !second)
      return true;
    if (pair.kind == Neighbours::Kind::UsesMemoryOf)
      return aie::coreReaches(*first, *second);
    return *second == TileId{first->column + 1, first->row} ||
           *second == TileId{first->column, first->row - 1};
  }

  [[nodiscard]] bool isContent(std::size_t index, bool countsChannels) const {
    const auto hasChannels = [&](std::size_t other) { return excessOf(other) == 0; };
    return llvm::all_of(m_links[index].neighbours,
                        [&](const Neighbours *pair) { return holds(*pair); }) &&
           (!countsChannels ||
            (hasChannels(index) && llvm::all_of(m_links[index].ties, hasChannels)));
  }

  /// Depth-first search, which gives up when `steps` runs out.
  bool search(std::span<const std::size_t> order, bool countsChannels, int &steps) {
    if (order.empty())
      return true;
    const std::size_t index = order.front();
    for (int column = 0; column < m_device.columns; ++column) {
      for (int row = firstCoreRow; row < rowCount; ++row) {
        const TileId candidate{column, row};
        if (tile(index).column.value_or(column) != column || tile(index).row.value_or(row) != row ||
            steps == 0 || !m_taken.insert(candidate).second)
          continue;
        --steps;
        m_places[index] = candidate;
        if (isContent(index, countsChannels) && search(order.subspan(1), countsChannels, steps))
          return true;
        m_places[index].reset();
        m_taken.erase(candidate);
      }
    }
    m_stuckAt = m_stuckAt.value_or(index);
    return false;
  }

  /// Each core is followed by those that are tied to it, so that a wrong choice shows at once.
  [[nodiscard]] std::vector<std::size_t> tiedFirst(std::vector<std::size_t> cores) const {
    std::ranges::sort(cores, {}, [&](std::size_t index) {
      const bool nearPin =
          llvm::any_of(m_links[index].ties, [&](std::size_t other) { return isPinned(other); });
      return std::tuple(!nearPin, -excessOf(index, true), m_links[index].neighbours.empty(),
                        !tile(index).column && !tile(index).row, index);
    });
    std::vector<std::size_t> order;
    std::set<std::size_t> left(cores.begin(), cores.end());
    for (const std::size_t root : cores) {
      std::size_t next = order.size();
      if (left.erase(root) != 0)
        order.push_back(root);
      for (; next < order.size(); ++next)
        for (const std::size_t other : m_links[order[next]].ties)
          if (left.erase(other) != 0)
            order.push_back(other);
    }
    return order;
  }

  Result<void> placeCores() {
    std::vector<std::size_t> cores;
    for (const auto [index, core] : llvm::enumerate(m_netlist.tiles)) {
      if (core.kind == TileKind::Core && isPinned(index))
        m_taken.insert(m_places[index].emplace(*core.column, *core.row));
      else if (core.kind == TileKind::Core)
        cores.push_back(index);
    }
    const std::size_t available =
        static_cast<std::size_t>(m_device.columns) * (rowCount - firstCoreRow);
    if (m_taken.size() + cores.size() > available && !cores.empty())
      return fail(problem::tilesExhausted,
                  text("the design needs {0} core tiles and {1} has {2}",
                       m_taken.size() + cores.size(), m_device, available),
                  tile(cores.back()).location);
    std::ranges::sort(cores, {}, [&](std::size_t index) {
      return std::pair(!tile(index).column && !tile(index).row, index);
    });
    // A lack of channels is left for their assignment to report, which can name the fifo.
    const std::vector<std::size_t> tied = tiedFirst(cores);
    for (const auto &[order, countsChannels] :
         {std::pair(cores, true), {tied, true}, {tied, false}}) {
      m_stuckAt.reset();
      if (int steps = maxSearchSteps; search(order, countsChannels, steps))
        return {};
    }
    return fail(problem::tilesExhausted,
                "no free core tile has the coordinates of this one and lies next to those that it "
                "shares a cascade, a buffer or a lock with",
                tile(*m_stuckAt).location);
  }

  /// The columns of the cores at the far ends of a stream, through one more tile if need be.
  void collectColumns(const Stream &stream, std::size_t from, bool mayPass,
                      std::vector<int> &columns) const {
    for (const std::size_t peer :
         stream.source == from ? stream.sinks : std::vector{stream.source}) {
      if (tile(peer).kind == TileKind::Core)
        columns.push_back(m_places[peer]->column);
      else if (mayPass && peer != from)
        for (const Stream *onward : m_links[peer].streams)
          collectColumns(*onward, peer, false, columns);
    }
  }

  /// The column that is the least way outside the spans of the tile's streams.
  [[nodiscard]] int bestColumnFor(std::size_t index) const {
    std::vector<std::pair<int, int>> costs(m_device.columns);
    std::vector<int> all;
    for (const Stream *stream : m_links[index].streams) {
      std::vector<int> columns;
      collectColumns(*stream, index, true, columns);
      if (columns.empty())
        continue;
      const auto [low, high] = std::ranges::minmax(columns);
      for (int column = 0; column < m_device.columns; ++column)
        costs[column].first += std::abs(column - std::clamp(column, low, high));
      llvm::append_range(all, columns);
    }
    const int sum = std::accumulate(all.begin(), all.end(), 0);
    for (int column = 0; column < m_device.columns; ++column)
      costs[column].second = std::abs(column * static_cast<int>(all.size()) - sum);
    return static_cast<int>(std::ranges::min_element(costs) - costs.begin());
  }

  Result<void> placeNearCores(std::size_t index) {
    const Netlist::Tile &wanted = tile(index);
    const int row = wanted.kind == TileKind::Shim ? 0 : 1;
    const int limit = resourcesOf(wanted.kind).channelsPerDirection;
    const int target = bestColumnFor(index);
    const ChannelCounts needed = demandOf(index);
    std::vector<std::tuple<int, int, int>> candidates;
    for (int column = 0; column < m_device.columns && !wanted.column; ++column) {
      const Load &load = m_loads[{column, row}];
      const auto fits = [&](int direction) {
        return load.counts[direction] + needed[direction] <= limit &&
               llvm::none_of(wanted.channels[direction],
                             [&](int channel) { return load.named[direction].contains(channel); });
      };
      if (fits(0) && fits(1))
        candidates.emplace_back(std::abs(column - target), load.counts[0] + load.counts[1], column);
    }
    if (!wanted.column && candidates.empty())
      return fail(problem::channelsExhausted,
                  text("no {0} has {1} S2MM and {2} MM2S channels left for this tile", wanted.kind,
                       needed[raw(Direction::S2MM)], needed[raw(Direction::MM2S)]),
                  wanted.location);
    m_places[index] = {wanted.column ? *wanted.column : std::get<2>(std::ranges::min(candidates)),
                       row};
    Load &load = m_loads[*m_places[index]];
    for (const int direction : {0, 1}) {
      load.counts[direction] += needed[direction];
      load.named[direction].insert(wanted.channels[direction].begin(),
                                   wanted.channels[direction].end());
    }
    return {};
  }

  Device m_device;
  const Netlist &m_netlist;
  std::vector<Links> m_links;
  std::vector<std::optional<TileId>> m_places;
  std::set<TileId> m_taken;
  std::map<TileId, Load> m_loads;
  /// The first core for which the search found no tile.
  std::optional<std::size_t> m_stuckAt;
};

} // namespace

Result<std::vector<TileId>> place(Device device, const Netlist &netlist) {
  return Placer(device, netlist).run();
}

} // namespace sluice::passes

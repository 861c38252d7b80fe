#include "engine/passes/fifo/FifoPlan.h"

#include "engine/ir/Locations.h"
#include "engine/ir/aie/DmaOps.h"
#include "engine/ir/aie/Format.h"
#include "engine/passes/fifo/LowerFifos.h"
#include "engine/program/ProblemKinds.h"
#include "engine/target/Text.h"

#include <set>

namespace sluice::passes {
namespace {

using aie::FifoOp;
using aie::FifoPort;
using ir::locationOf;
using mlir::Value;

/// Whether what runs on `user`, a core or a memtile's DMA, reaches the memory of `owner`.
bool reaches(TileId user, TileId owner) {
  if (user.kind() == TileKind::Memtile)
    return owner.row == user.row && std::abs(owner.column - user.column) <= 1;
  return aie::coreReaches(user, owner);
}

bool asksForDma(FifoOp fifo) {
  const aie::TransportAttr transport = fifo.getTransportAttr();
  return fifo.getEndCount() > 2 || fifo.getVia_DMA() || fifo.getRepeatCount() ||
         fifo.getConsumerElemType() || fifo.getDimensions(0) || fifo.getDimensions(1) ||
         fifo.getAieStream() || fifo.getProdPortAttr() || fifo.getConsPorts() ||
         (transport && (transport.getMode() == "dma" || transport.getPacket()));
}

class Planner {
public:
  explicit Planner(aie::DeviceOp device)
      : m_device(device), m_isOld(aie::syntaxOf(device) < ir::Syntax::August2026) {}

  Result<FifoPlan> run() && {
    survey();
    for (const FifoOp fifo : m_device.getOps<FifoOp>())
      if (auto added = addEnds(fifo); !added)
        return tl::unexpected(std::move(added.error()));
    for (const aie::FifoLinkOp link : m_device.getOps<aie::FifoLinkOp>())
      if (auto added = addLink(link); !added)
        return tl::unexpected(std::move(added.error()));
    if (auto small = checkSize(); !small)
      return tl::unexpected(std::move(small.error()));
    for (FifoEnd *end : storageOrder())
      createStorage(*end);
    return assignChannels().map([&] { return std::move(m_plan); });
  }

private:
  using Use = std::tuple<mlir::StringAttr, FifoPort, int, int>;

  void survey() {
    for (mlir::Operation &op : *m_device.getBody()) {
      if (auto tile = llvm::dyn_cast<aie::TileOp>(op)) {
        m_tiles.try_emplace(tile.getId(), tile);
        m_lastTile = tile;
      } else if (auto allocate = llvm::dyn_cast<aie::FifoAllocateOp>(op)) {
        m_delegates[allocate.getObjFifoNameAttr().getAttr()] = allocate;
      } else if (auto link = llvm::dyn_cast<aie::FifoLinkOp>(op)) {
        for (const mlir::ArrayAttr names : {link.getFifoIns(), link.getFifoOuts()})
          for (const auto name : names.getAsRange<mlir::FlatSymbolRefAttr>())
            m_links[name.getAttr()] = link;
      } else if (auto external = llvm::dyn_cast<aie::FifoExternalBuffersOp>(op)) {
        m_externals[external.getObjFifoNameAttr().getAttr()].push_back(external);
      } else if (auto core = llvm::dyn_cast<aie::CoreOp>(op)) {
        const TileId id = aie::tileIdOf(core.getTile()).value_or(TileId{});
        core.walk([&](aie::FifoAcquireOp acquire) {
          auto &largest = m_largestAcquires[{acquire.getObjFifoNameAttr().getAttr(),
                                             acquire.getPort(), id.column, id.row}];
          largest = std::max(largest, acquire.getSize());
        });
      } else {
        noteTakenChannels(&op);
      }
    }
    if (m_isOld)
      numberWrittenLocks();
  }

  void noteTakenChannels(mlir::Operation *op) {
    const auto take = [&](Value tile, Direction direction, std::int64_t index,
                          std::set<ChannelId> &set) {
      if (const auto id = aie::tileIdOf(tile))
        set.insert({*id, direction, static_cast<int>(index)});
    };
    if (auto allocation = llvm::dyn_cast<aie::ShimDmaAllocationOp>(op)) {
      take(allocation.getTile(), allocation.getChannelDir(), allocation.getChannelIndex(), m_taken);
    } else if (aie::isDmaContainer(op)) {
      for (aie::DmaStartOp start : op->getRegion(0).getOps<aie::DmaStartOp>())
        take(op->getOperand(0), start.getChannelDir(), start.getChannelIndex(), m_taken);
      for (aie::DmaOp dma : op->getRegion(0).getOps<aie::DmaOp>())
        take(op->getOperand(0), dma.getChannelDir(), dma.getChannelIndex(), m_taken);
    } else if (auto flow = llvm::dyn_cast<aie::FlowOp>(op)) {
      if (flow.getSourceBundle() == Bundle::Dma)
        take(flow.getSource(), Direction::MM2S, flow.getSourceChannel(), m_routed);
      if (flow.getDestBundle() == Bundle::Dma)
        take(flow.getDest(), Direction::S2MM, flow.getDestChannel(), m_routed);
    } else if (auto packets = llvm::dyn_cast<aie::PacketFlowOp>(op)) {
      for (aie::PacketDestOp dest : packets.getOps<aie::PacketDestOp>())
        if (dest.getBundle() == Bundle::Dma)
          take(dest.getTile(), Direction::S2MM, dest.getChannel(), m_routed);
    }
  }

  /// Older compilers number the locks of the text first, and then those of fifos as they make them.
  void numberWrittenLocks() {
    m_device.walk([&](aie::LockOp lock) {
      if (const auto tile = aie::tileIdOf(lock.getTile()); tile && lock.getLockID())
        m_lockIds.insert({*tile, static_cast<int>(*lock.getLockID())});
    });
    m_device.walk([&](aie::LockOp lock) {
      if (const auto tile = aie::tileIdOf(lock.getTile()); tile && !lock.getLockID())
        lock.setLockID(takeLockId(*tile));
    });
  }

  std::optional<int> takeLockId(TileId tile) {
    for (int id = 0; m_isOld && id < resourcesOf(tile.kind()).locks; ++id)
      if (m_lockIds.insert({tile, id}).second)
        return id;
    return std::nullopt;
  }

  /// The tile whose memory both ends use, or null if the fifo needs DMAs.
  Result<Value> sharedTileOf(FifoOp fifo) {
    const TileId producer = *aie::tileIdOf(fifo.getTile(0));
    const TileId consumer = *aie::tileIdOf(fifo.getTile(1));
    aie::FifoLinkOp link = m_links.lookup(fifo.getSymNameAttr());
    if (aie::FifoAllocateOp allocate = m_delegates.lookup(fifo.getSymNameAttr())) {
      const auto delegate = aie::tileIdOf(allocate.getDelegateTile());
      if (!delegate || !reaches(producer, *delegate) || !reaches(consumer, *delegate))
        return fail(
            problem::brokenRule,
            text("both ends of @{0} must reach the memory that it is given", fifo.getSymName()),
            locationOf(allocate));
      const bool branches = link && link.getFifoIns().size() + link.getFifoOuts().size() > 2;
      return asksForDma(fifo) || branches ? nullptr : allocate.getDelegateTile();
    }
    if (asksForDma(fifo) || link)
      return nullptr;
    if (reaches(consumer, producer) &&
        (fifo.getViaSharedMem() != 1 || !reaches(producer, consumer)))
      return fifo.getTile(0);
    return reaches(producer, consumer) ? fifo.getTile(1) : nullptr;
  }

  /// A core's end gets one object more than the core ever holds, whatever depth the fifo names.
  std::int64_t depthOf(FifoOp fifo, int index, TileId tile) {
    const std::int64_t declared = fifo.getDepth(index);
    const bool isListed = llvm::isa<mlir::ArrayAttr>(fifo.getElemNumber()) &&
                          (index == 0 || !fifo.getDimensions(index));
    if (isListed || declared == 0 || (index == 0 && fifo.getInitValues()))
      return declared;
    const std::int64_t held = m_largestAcquires.lookup(
        {fifo.getSymNameAttr(), index == 0 ? FifoPort::Produce : FifoPort::Consume, tile.column,
         tile.row});
    return held == 0 || (held == 1 && declared == 1) ? declared
                                                     : std::min(held, maxFifoExpansion) + 1;
  }

  Result<void> addEnds(FifoOp fifo) {
    if (!llvm::all_of(fifo->getOperands(),
                      [](Value tile) { return aie::tileIdOf(tile).has_value(); }))
      return fail(problem::brokenRule, "a fifo's tiles must be placed before it is lowered",
                  locationOf(fifo));
    const llvm::StringRef mode =
        fifo.getTransportAttr() ? fifo.getTransportAttr().getMode() : "auto";
    if (!llvm::is_contained({"auto", "dma", "shared_mem"}, mode) ||
        (mode != "auto" && fifo.getTransportAttr().getOutOfOrder()))
      return fail(problem::notModelled,
                  text("the transport of @{0} is not modelled", fifo.getSymName()),
                  locationOf(fifo));
    const Result<Value> shared = sharedTileOf(fifo);
    if (!shared)
      return tl::unexpected(shared.error());
    if (mode == "shared_mem" && !*shared)
      return fail(problem::brokenRule,
                  text("the ends of @{0} cannot share memory", fifo.getSymName()),
                  locationOf(fifo));

    for (int index = 0; index < (*shared ? 1 : fifo.getEndCount()); ++index) {
      FifoEnd &end = m_plan.ends.emplace_back(
          FifoEnd{fifo, index, fifo.getSymName().str(), fifo.getTile(index)});
      m_plan.byName[fifo.getSymNameAttr()].push_back(&end);
      if (index > 0)
        end.name += fifo.getEndCount() > 2 ? text("_{0}_cons", index - 1) : "_cons";
      end.tileId = *aie::tileIdOf(end.tile);
      end.isShared = *shared != nullptr;
      end.home = end.isShared ? *shared : end.tile;
      end.depth = end.isShared ? fifo.getDepth(0) : depthOf(fifo, index, end.tileId);
      end.port = end.isShared ? std::nullopt : fifo.getPinnedPort(index);
      for (aie::FifoExternalBuffersOp external : m_externals.lookup(fifo.getSymNameAttr()))
        if (aie::tileIdOf(external.getTile()) == end.tileId)
          llvm::append_range(end.buffers, external.getBuffers());
    }
    return {};
  }

  Result<void> addLink(aie::FifoLinkOp op) {
    if (op.getMode())
      return fail(problem::notModelled, "a link whose branches take turns is not modelled",
                  locationOf(op));
    FifoLink &link = m_plan.links.emplace_back(FifoLink{op});
    for (const auto name : op.getFifoOuts().getAsRange<mlir::FlatSymbolRefAttr>())
      link.outputs.push_back(m_plan.byName[name.getAttr()].front());
    for (const auto name : op.getFifoIns().getAsRange<mlir::FlatSymbolRefAttr>())
      link.inputs.push_back(
          m_plan.endAt(name.getAttr(), FifoPort::Consume, link.outputs.front()->tileId));
    for (FifoEnd *end : llvm::concat<FifoEnd *>(link.inputs, link.outputs))
      end->link = &link;

    FifoEnd *input = link.inputs.front();
    FifoEnd *output = link.outputs.front();
    const bool isLarger =
        output->objectType().getNumElements() > input->objectType().getNumElements();
    const bool outputOwns =
        link.branches().empty()
            ? output->fifo.getInitValues() || (isLarger && !output->fifo.getPadDimensions())
            : link.inputs.size() > 1;
    link.owner = outputOwns ? output : input;
    return {};
  }

  Result<void> checkSize() {
    double total = 0;
    for (const FifoEnd &end : m_plan.ends) {
      const std::size_t segments =
          end.link && end.link->owner == &end ? end.link->branches().size() : 0;
      total += static_cast<double>(end.storage().depth) * static_cast<double>(end.repeats()) *
               static_cast<double>(std::max<std::size_t>(segments, 1));
      if (total > maxFifoExpansion)
        return fail(problem::inputTooLarge,
                    text("with @{0}, the fifos' depths and repeat counts come to more than {1} BDs",
                         FifoOp(end.fifo).getSymName(), maxFifoExpansion),
                    locationOf(end.fifo));
    }
    return {};
  }

  /// The order decides addresses and lock IDs, which compiled cores depend on, so it is mlir-aie's:
  /// a producer, then its consumers from the last, and since mid-2026 a memtile's largest first.
  std::vector<FifoEnd *> storageOrder() {
    std::vector<FifoEnd *> order;
    for (FifoOp fifo : m_device.getOps<FifoOp>()) {
      const std::vector<FifoEnd *> &ends = m_plan.byName[fifo.getSymNameAttr()];
      order.push_back(ends.front());
      order.insert(order.end(), ends.rbegin(), ends.rend() - 1);
    }
    const auto isSorted = [&](const FifoEnd *end) {
      return !m_isOld && end->tileId.kind() == TileKind::Memtile;
    };
    std::multimap<Bytes, FifoEnd *, std::greater<>> bySize;
    for (FifoEnd *end : llvm::make_filter_range(order, isSorted))
      bySize.emplace(*aie::sizeOf(end->objectType()), end);
    auto next = bySize.begin();
    for (FifoEnd *&end : order)
      if (isSorted(end))
        end = (next++)->second;
    return order;
  }

  /// A memtile that is full lends the object to the emptier neighbour that has room.
  Value tileForObject(Value home, Bytes size) {
    const TileId id = *aie::tileIdOf(home);
    const Bytes capacity = resourcesOf(id.kind()).memory;
    TileId chosen = id;
    if (id.kind() == TileKind::Memtile && m_used[id] + size > capacity)
      for (const TileId neighbour : {TileId{id.column - 1, id.row}, TileId{id.column + 1, id.row}})
        if (m_device.getTarget().contains(neighbour) && m_used[neighbour] + size <= capacity &&
            (chosen == id || m_used[neighbour] < m_used[chosen]))
          chosen = neighbour;
    m_used[chosen] = std::min(m_used[chosen] + size, capacity * 2);
    if (chosen == id)
      return home;
    auto builder = mlir::OpBuilder::atBlockBegin(m_device.getBody());
    aie::TileOp &tile = m_tiles[chosen];
    return tile = tile ? tile : aie::TileOp::create(builder, home.getLoc(), chosen);
  }

  void createStorage(FifoEnd &end) {
    if (&end.storage() != &end || end.isStream() || (end.depth == 0 && end.buffers.empty()))
      return;
    mlir::OpBuilder builder(m_device.getContext());
    builder.setInsertionPointAfter(m_lastTile);
    const mlir::Location location = end.fifo.getLoc();
    const mlir::ArrayAttr contents = end.index == 0 ? end.fifo.getInitValuesAttr() : nullptr;
    for (std::int64_t i = 0; i < end.depth && end.tileId.kind() != TileKind::Shim; ++i) {
      const Value tile = tileForObject(end.home, *aie::sizeOf(end.objectType()));
      auto buffer = aie::BufferOp::create(builder, location, end.objectType(), tile,
                                          text("{0}_buff_{1}", end.name, i));
      if (contents)
        buffer.setInitialValueAttr(llvm::cast<mlir::ElementsAttr>(contents[i]));
      end.buffers.push_back(buffer);
    }

    // A producer that only cycles through its initial values has nobody to wait for.
    if (end.fifo.getDisableSynchronization() ||
        (contents && !end.link && end.fifo.getIterCount() > 1))
      return;
    const std::int64_t repeats = end.link ? end.link->repeats() : end.repeats();
    const std::int64_t filled = contents ? std::ssize(contents) : 0;
    const std::size_t pairs = std::max<std::size_t>(end.link ? end.link->branches().size() : 0, 1);
    for (std::size_t i = 0; i < pairs; ++i) {
      const auto create = [&](const char *role, std::int64_t objects) {
        return aie::LockOp::create(builder, location, end.home,
                                   takeLockId(*aie::tileIdOf(end.home)), objects * repeats,
                                   text("{0}_{1}_lock_{2}", end.name, role, i));
      };
      end.locks.push_back(
          {create("prod", std::ssize(end.buffers) - filled), create("cons", filled)});
    }
  }

  static bool usesNeighbour(const FifoEnd &end) {
    return llvm::any_of(end.storage().buffers, [&](Value value) {
      auto buffer = value.getDefiningOp<aie::BufferOp>();
      return buffer && aie::tileIdOf(buffer.getTile()) != end.tileId;
    });
  }

  Result<void> assignChannel(FifoEnd &end) {
    const int count = resourcesOf(end.tileId.kind()).channelsPerDirection;
    // A channel that only has a route of the user's is the last resort.
    for (const bool mayBeRouted : {false, true})
      for (int index = 0; index < count; ++index) {
        const ChannelId channel{end.tileId, end.direction(), index};
        if ((!usesNeighbour(end) || reachesNeighbours(channel)) &&
            (mayBeRouted || !m_routed.contains(channel)) && m_taken.insert(channel).second) {
          end.port = Port{Bundle::Dma, index};
          return {};
        }
      }
    Problem shortage{
        problem::channelsExhausted,
        text("{0} has no {1} channel left for @{2}: it has {3}{4}", end.tileId, end.direction(),
             end.fifo.getSymName(), count,
             usesNeighbour(end) ? ", of which 4 reach the neighbour that holds the objects" : ""),
        locationOf(end.fifo)};
    shortage.tile = end.tileId;
    for (FifoEnd &other : m_plan.ends)
      if (other.tileId == end.tileId && other.direction() == end.direction() && other.port &&
          !other.isStream())
        shortage.notes.push_back(
            {text("@{0} has channel {1}", other.fifo.getSymName(), other.port->lane),
             locationOf(other.fifo)});
    return tl::unexpected(std::move(shortage));
  }

  Result<void> assignChannels() {
    std::set<ChannelId> streams;
    for (FifoEnd &end : m_plan.ends)
      if (end.port && !(end.isStream() ? streams : m_taken)
                           .insert({end.tileId, end.direction(), end.port->lane})
                           .second)
        return fail(problem::brokenRule,
                    text("@{0} is pinned to {1} {2} {3} of {4}, which is already in use",
                         end.fifo.getSymName(), end.port->bundle, end.direction(), end.port->lane,
                         end.tileId),
                    locationOf(end.fifo));
    // Ends that need one of the channels that reach a neighbour choose first.
    for (const bool remote : {true, false})
      for (FifoEnd &end : m_plan.ends)
        if (!end.isShared && !end.port && usesNeighbour(end) == remote)
          if (auto assigned = assignChannel(end); !assigned)
            return assigned;
    return {};
  }

  aie::DeviceOp m_device;
  bool m_isOld;
  FifoPlan m_plan;
  std::map<TileId, aie::TileOp> m_tiles;
  aie::TileOp m_lastTile;
  llvm::DenseMap<mlir::StringAttr, aie::FifoAllocateOp> m_delegates;
  llvm::DenseMap<mlir::StringAttr, aie::FifoLinkOp> m_links;
  llvm::DenseMap<mlir::StringAttr, llvm::SmallVector<aie::FifoExternalBuffersOp, 1>> m_externals;
  llvm::DenseMap<Use, std::int64_t> m_largestAcquires;
  std::map<TileId, Bytes> m_used;
  std::set<LockId> m_lockIds;
  std::set<ChannelId> m_taken;
  std::set<ChannelId> m_routed;
};

} // namespace

std::int64_t FifoEnd::repeats() const {
  return index == 0 ? FifoOp(fifo).getRepeatCount().value_or(1) : 1;
}

const FifoEnd &FifoEnd::storage() const { return link ? *link->owner : *this; }

llvm::ArrayRef<FifoEnd *> FifoLink::branches() const {
  if (inputs.size() > 1)
    return inputs;
  return llvm::ArrayRef(outputs).take_front(outputs.size() > 1 ? outputs.size() : 0);
}

FifoEnd *FifoPlan::endAt(mlir::StringAttr fifo, FifoPort port, TileId tile) const {
  const std::vector<FifoEnd *> &candidates = byName.at(fifo);
  if (port == FifoPort::Produce || candidates.size() == 1)
    return candidates.front();
  return *std::ranges::find(candidates.begin() + 1, candidates.end(), tile, &FifoEnd::tileId);
}

Result<FifoPlan> planFifos(aie::DeviceOp device) { return Planner(device).run(); }

} // namespace sluice::passes

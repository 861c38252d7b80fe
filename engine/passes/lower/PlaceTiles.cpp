#include "engine/ir/Locations.h"
#include "engine/ir/aie/FifoOps.h"
#include "engine/passes/lower/Allocation.h"
#include "engine/passes/lower/Chains.h"
#include "engine/passes/lower/Placer.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/TypeSwitch.h>
#include <mlir/IR/Verifier.h>

namespace sluice::passes {

namespace {

using Stream = Netlist::Stream;
using Neighbours = Netlist::Neighbours;

class NetlistReader {
public:
  explicit NetlistReader(aie::DeviceOp device) {
    for (mlir::Operation &op : *device.getBody())
      llvm::TypeSwitch<mlir::Operation *>(&op)
          .Case<aie::TileOp, aie::LogicalTileOp, aie::FifoLinkOp>(
              [&](auto declaration) { declare(declaration); });
    device->walk([&](mlir::Operation *op) {
      llvm::TypeSwitch<mlir::Operation *>(op)
          .Case<aie::FifoOp, aie::FlowOp, aie::PacketFlowOp, aie::CascadeFlowOp, aie::CoreOp,
                aie::DmaStartOp, aie::DmaOp, aie::ShimDmaAllocationOp>(
              [&](auto use) { read(use); });
    });
  }

  Netlist netlist;
  /// By their indices in the netlist.
  std::vector<mlir::Operation *> tiles;

private:
  void add(mlir::Operation *op, Netlist::Tile tile) {
    tile.location = ir::locationOf(op);
    m_indices[op->getResult(0)] = tiles.size();
    tiles.push_back(op);
    netlist.tiles.push_back(std::move(tile));
  }

  void declare(aie::TileOp op) { add(op, {op.getId().kind(), op.getId().column, op.getId().row}); }

  void declare(aie::LogicalTileOp op) {
    const auto coordinate = [](std::optional<std::int64_t> number) {
      return number ? std::optional(narrow(*number)) : std::nullopt;
    };
    add(op, {op.getKind(), coordinate(op.getCol()), coordinate(op.getRow())});
  }

  void declare(aie::FifoLinkOp op) {
    for (const mlir::ArrayAttr fifos : {op.getFifoIns(), op.getFifoOuts()})
      for (const auto name : fifos.getAsRange<mlir::FlatSymbolRefAttr>())
        m_linked.insert(name.getAttr());
  }

  [[nodiscard]] std::size_t indexOf(mlir::Value tile) const { return m_indices.lookup(tile); }

  std::size_t use(mlir::Value tile, Port port, Direction direction) {
    if (port.bundle == Bundle::Dma)
      netlist.tiles[indexOf(tile)].channels[raw(direction)].insert(port.lane);
    return indexOf(tile);
  }

  void read(aie::FifoOp fifo) {
    Stream stream{Stream::Kind::Fifo, indexOf(fifo.getProducerTile())};
    for (const mlir::Value consumer : fifo.getConsumerTiles())
      stream.sinks.push_back(indexOf(consumer));
    if (stream.sinks.empty())
      return;
    const auto isPlainCore = [&](int end) {
      const aie::DimensionsAttr dimensions = fifo.getDimensions(end);
      return aie::tileKindOf(fifo.getTile(end)) == TileKind::Core &&
             (!dimensions || dimensions.empty());
    };
    if (stream.sinks.size() == 1 && isPlainCore(0) && isPlainCore(1) && !fifo.getVia_DMA() &&
        !fifo.getRepeatCount() && !m_linked.contains(fifo.getSymNameAttr()))
      stream.kind = Stream::Kind::ShareableFifo;
    netlist.streams.push_back(std::move(stream));
  }

  void read(aie::FlowOp flow) {
    netlist.streams.push_back({Stream::Kind::Flow,
                               use(flow.getSource(), flow.getSourcePort(), Direction::MM2S),
                               {use(flow.getDest(), flow.getDestPort(), Direction::S2MM)}});
  }

  void read(aie::PacketFlowOp flow) {
    std::vector<std::size_t> sinks;
    for (aie::PacketDestOp end : flow.getOps<aie::PacketDestOp>())
      sinks.push_back(use(end.getTile(), end.getPort(), Direction::S2MM));
    for (aie::PacketSourceOp end : flow.getOps<aie::PacketSourceOp>())
      if (!sinks.empty())
        netlist.streams.push_back(
            {Stream::Kind::Flow, use(end.getTile(), end.getPort(), Direction::MM2S), sinks});
  }

  void read(aie::CascadeFlowOp flow) {
    netlist.neighbours.push_back(
        {Neighbours::Kind::CascadesTo, indexOf(flow.getSourceTile()), indexOf(flow.getDestTile())});
  }

  void read(aie::CoreOp core) {
    std::set<std::size_t> owners;
    core->walk([&](mlir::Operation *op) {
      for (const mlir::Value operand : op->getOperands())
        if (mlir::Operation *used = operand.getDefiningOp();
            llvm::isa_and_present<aie::BufferOp, aie::LockOp>(used))
          owners.insert(indexOf(used->getOperand(0)));
    });
    for (const std::size_t owner : owners)
      netlist.neighbours.push_back(
          {Neighbours::Kind::UsesMemoryOf, indexOf(core.getTile()), owner});
  }

  template <typename Start>
  void read(Start start) {
    use(start->getParentOp()->getOperand(0), {Bundle::Dma, narrow(start.getChannelIndex())},
        start.getChannelDir());
  }

  void read(aie::ShimDmaAllocationOp allocation) {
    use(allocation.getTile(), {Bundle::Dma, narrow(allocation.getChannelIndex())},
        allocation.getChannelDir());
  }

  llvm::DenseMap<mlir::Value, std::size_t> m_indices;
  llvm::DenseSet<mlir::StringAttr> m_linked;
};

} // namespace

Result<void> placeTiles(aie::DeviceOp device) {
  if (device.getOps<aie::LogicalTileOp>().empty())
    return {};
  const NetlistReader reader(device);
  const Result<std::vector<TileId>> places = place(device.getTarget(), reader.netlist);
  if (!places)
    return tl::unexpected(places.error());

  // The first op for a tile, being ahead of every use, stands for all of them.
  std::map<TileId, aie::TileOp> placed;
  for (const auto [op, id] : llvm::zip(reader.tiles, *places)) {
    aie::TileOp &tile = placed[id];
    if (!tile) {
      mlir::OpBuilder builder(op);
      tile = aie::TileOp::create(builder, op->getLoc(), id);
    }
    if (const auto scheme = op->getAttrOfType<mlir::StringAttr>("allocation_scheme"))
      tile.setAllocationSchemeAttr(scheme);
    for (const mlir::NamedAttribute attribute : op->getDiscardableAttrs())
      tile->setDiscardableAttr(attribute.getName(), attribute.getValue());
    op->replaceAllUsesWith(tile);
    op->erase();
  }

  // Whether a tile reaches another's memory could not be told before.
  Problems problems;
  const ir::ProblemCollector collector(*device.getContext(), problems, problem::brokenRule);
  if (mlir::failed(mlir::verify(device)) && !problems.empty())
    return tl::unexpected(problems.front());
  return {};
}

} // namespace sluice::passes

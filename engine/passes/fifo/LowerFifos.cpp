#include "engine/passes/fifo/LowerFifos.h"

#include "engine/ir/Locations.h"
#include "engine/ir/aie/DmaOps.h"
#include "engine/ir/aie/Format.h"
#include "engine/ir/aiex/CommandOps.h"
#include "engine/ir/sluice/AttributeNames.h"
#include "engine/passes/StepPass.h"
#include "engine/passes/fifo/FifoPlan.h"
#include "engine/program/ProblemKinds.h"
#include "engine/target/Switch.h"
#include "engine/target/Text.h"

#include <set>

namespace sluice::passes {
namespace {

using mlir::Block;
using mlir::Operation;
using mlir::Value;

/// The part of every object that one BD moves, and the locks that guard it.
struct Segment {
  std::int64_t offset = 0;
  std::int64_t length = 0;
  std::size_t lockPair = 0;
};

std::vector<Segment> segmentsOf(const FifoEnd &end) {
  const std::int64_t own = end.objectType().getNumElements();
  const std::int64_t stored = end.storage().objectType().getNumElements();
  if (!end.link || end.link->branches().empty())
    return {{0, end.tileId.kind() == TileKind::Memtile ? std::max(own, stored) : own}};

  aie::FifoLinkOp op = end.link->op;
  const auto offsets =
      llvm::map_to_vector(end.link->inputs.size() > 1 ? op.getSrcOffsets() : op.getDstOffsets(),
                          [](mlir::Attribute offset) { return *aie::constantOf(offset); });
  std::vector<Segment> segments;
  for (const auto [i, branch] : llvm::enumerate(end.link->branches())) {
    // Offsets need not ascend. A segment ends where the next higher one begins.
    std::int64_t limit = stored;
    for (const std::int64_t other : offsets)
      limit = other > offsets[i] ? std::min(limit, other) : limit;
    if (branch == &end || end.link->owner == &end)
      segments.push_back({offsets[i], limit - offsets[i], i});
  }
  return segments;
}

class Lowering {
public:
  Lowering(aie::DeviceOp device, FifoPlan plan)
      : m_device(device), m_plan(std::move(plan)), m_builder(device.getContext()) {}

  Result<void> run() {
    gatherAtEnd();
    for (aie::FifoOp fifo : m_device.getOps<aie::FifoOp>())
      if (auto connected = connect(fifo); !connected)
        return connected;
    for (const aie::CoreOp core : m_device.getOps<aie::CoreOp>())
      if (auto lowered = lowerFifoUses(core, m_plan); !lowered)
        return lowered;
    if (auto bound = bindResets(); !bound)
      return bound;
    for (Operation &op : llvm::make_early_inc_range(*m_device.getBody()))
      if (llvm::isa<aie::FifoOp, aie::FifoLinkOp, aie::FifoAllocateOp, aie::FifoExternalBuffersOp>(
              op))
        op.erase();
    return {};
  }

private:
  /// Where the next start of a tile's DMA program goes.
  struct Tail {
    /// Null while the program is empty.
    aie::DmaStartOp last;
    Block *end = nullptr;
  };

  /// The new buffers follow the last tile, so what is to use them must too. Also finds the packet
  /// IDs that are taken, and the DMA programs that can be added to.
  void gatherAtEnd() {
    Block &body = *m_device.getBody();
    Operation *lastDeclaration = nullptr;
    for (Operation &op : body)
      if (llvm::isa<aie::TileOp, aie::BufferOp, aie::ExternalBufferOp, aie::LockOp>(op))
        lastDeclaration = &op;
    llvm::SmallVector<Operation *> early;
    for (Operation &op : body) {
      if (auto flow = llvm::dyn_cast<aie::PacketFlowOp>(op))
        m_packetIds.insert(flow.getID());
      if (aie::isDmaContainer(&op))
        adopt(&op);
      if ((aie::isDmaContainer(&op) || llvm::isa<aie::CoreOp>(op)) && op.use_empty() &&
          op.isBeforeInBlock(lastDeclaration))
        early.push_back(&op);
    }
    for (Operation *op : llvm::reverse(early))
      op->moveAfter(lastDeclaration);
  }

  void adopt(Operation *container) {
    Tail tail{nullptr, &container->getRegion(0).front()};
    llvm::DenseSet<Block *> seen;
    while (seen.insert(tail.end).second && llvm::isa<aie::DmaStartOp>(tail.end->back())) {
      tail.last = llvm::cast<aie::DmaStartOp>(tail.end->back());
      tail.end = tail.last.getNextStart();
    }
    const auto tile = aie::tileIdOf(container->getOperand(0));
    if (tile && llvm::isa<aie::EndOp>(tail.end->front()))
      m_tails.try_emplace(*tile, tail);
  }

  Result<aie::PacketAttr> packetOf(aie::FifoOp fifo) {
    const aie::PacketAttr packet =
        fifo.getTransportAttr() ? fifo.getTransportAttr().getPacket() : nullptr;
    if (!packet && !fifo->hasAttr("packet"))
      return nullptr;
    std::int64_t id =
        packet ? packet.getId() : aie::constantOf(fifo->getAttr("packet_id")).value_or(-1);
    if (id == -1)
      for (id = 0; m_packetIds.contains(id);)
        ++id;
    if (id < 0 || id >= packetIdCount)
      return fail(problem::routesExhausted,
                  text("@{0} needs one of the {1} packet IDs", fifo.getSymName(), packetIdCount),
                  ir::locationOf(fifo));
    m_packetIds.insert(id);
    return aie::PacketAttr::get(fifo.getContext(), packet ? packet.getPacketType() : 0, id);
  }

  Result<void> connect(aie::FifoOp fifo) {
    const std::vector<FifoEnd *> &ends = m_plan.byName[fifo.getSymNameAttr()];
    const FifoEnd &producer = *ends.front();
    if (producer.isShared)
      return {};
    const Result<aie::PacketAttr> packet = packetOf(fifo);
    if (!packet)
      return tl::unexpected(packet.error());

    const mlir::Location location = fifo.getLoc();
    m_builder.setInsertionPoint(fifo);
    if (*packet) {
      auto flow = aie::PacketFlowOp::create(m_builder, location,
                                            PacketId{static_cast<int>(packet->getId())});
      flow->setAttr(fifoNameAttribute, fifo.getSymNameAttr());
      auto inside = mlir::OpBuilder::atBlockBegin(flow.getBody());
      aie::PacketSourceOp::create(inside, location, producer.tile, *producer.port);
      for (const FifoEnd *consumer : llvm::drop_begin(ends))
        aie::PacketDestOp::create(inside, location, consumer->tile, *consumer->port);
    } else {
      for (const FifoEnd *consumer : llvm::drop_begin(ends))
        aie::FlowOp::create(m_builder, location, producer.tile, *producer.port, consumer->tile,
                            *consumer->port)
            ->setAttr(fifoNameAttribute, fifo.getSymNameAttr());
    }

    bool isNamed = false;
    for (const FifoEnd *end : ends) {
      const aie::PacketAttr header = end == &producer ? *packet : nullptr;
      if (end->tileId.kind() == TileKind::Shim) {
        m_builder.setInsertionPoint(fifo);
        aie::ShimDmaAllocationOp::create(
            m_builder, location, std::exchange(isNamed, true) ? end->name : fifo.getSymName(),
            end->tile, end->direction(), end->port->lane)
            .setPacketAttr(header);
      }
      if (!end->isStream() && !end->storage().buffers.empty())
        addChain(*end, header);
    }
    return {};
  }

  /// A block for the next start on the tile, and the tail that it will become.
  std::pair<Block *, Tail *> extend(const FifoEnd &end) {
    Tail &tail = m_tails[end.tileId];
    if (!tail.end) {
      m_builder.setInsertionPoint(m_device.getBody()->getTerminator());
      tail.end = m_builder.createBlock(
          &aie::createDmaContainer(m_builder, end.fifo->getLoc(), end.tile)->getRegion(0));
      aie::EndOp::create(m_builder, end.fifo->getLoc());
    }
    Block *block = m_builder.createBlock(tail.end);
    if (tail.last)
      tail.last->setSuccessor(block, 1);
    return {block, &tail};
  }

  void addChain(const FifoEnd &end, aie::PacketAttr header) {
    aie::FifoOp fifo = end.fifo;
    const mlir::Location location = fifo.getLoc();
    const std::vector<Segment> segments = segmentsOf(end);
    const auto laps = end.tileId.kind() == TileKind::Memtile ? fifo.getIterCount() : std::nullopt;
    // A ring of one BD repeats by itself. Older compilers copy it all the same.
    const bool repeatsByItself = end.storage().buffers.size() == 1 && segments.size() == 1 &&
                                 !laps && aie::syntaxOf(fifo) >= ir::Syntax::August2026;

    const auto [startBlock, tail] = extend(end);
    std::vector<Block *> blocks;
    for (const Value buffer : end.storage().buffers)
      for (std::int64_t i = 0; i < (repeatsByItself ? 1 : end.repeats()); ++i)
        for (const Segment &segment : segments) {
          blocks.push_back(m_builder.createBlock(tail->end));
          addBd(end, buffer, segment, header);
        }
    Block *afterLast = blocks.front();
    if (laps) {
      afterLast = m_builder.createBlock(tail->end);
      aie::EndOp::create(m_builder, location);
    }
    for (std::size_t i = 0; i < blocks.size(); ++i) {
      m_builder.setInsertionPointToEnd(blocks[i]);
      aie::NextBdOp::create(m_builder, location, i + 1 < blocks.size() ? blocks[i + 1] : afterLast);
    }

    m_builder.setInsertionPointToEnd(startBlock);
    const std::int64_t runs =
        laps.value_or(repeatsByItself && end.repeats() <= maxTaskRuns ? end.repeats() : 1);
    tail->last =
        aie::DmaStartOp::create(m_builder, ir::named(fifo.getSymName(), location), end.direction(),
                                end.port->lane, blocks.front(), tail->end, runs - 1);
    if (isPadded(end))
      tail->last.setPadValueAttr(fifo.getPadValueAttr());
    tail->last->setAttr(fifoNameAttribute, fifo.getSymNameAttr());
    for (const mlir::NamedAttribute mark : fifo->getDiscardableAttrs())
      if (mark.getName().getValue().starts_with(ir::mark::prefix))
        tail->last->setAttr(mark.getName(), mark.getValue());
  }

  static bool isPadded(const FifoEnd &end) {
    aie::FifoOp fifo = end.fifo;
    return end.index == 0 && end.tileId.kind() == TileKind::Memtile && fifo.getPadDimensions() &&
           fifo.getDimensions(0);
  }

  void addBd(const FifoEnd &end, Value buffer, Segment segment, aie::PacketAttr header) {
    aie::FifoOp fifo = end.fifo;
    const mlir::Location location = fifo.getLoc();
    const bool fills = end.direction() == Direction::S2MM;
    // What fills an object once must let it be sent as often as the link's outputs repeat it.
    const std::int64_t amount = fills && end.link ? end.link->repeats() : 1;
    LockPair locks =
        end.storage().locks.empty() ? LockPair{} : end.storage().locks[segment.lockPair];
    if (end.tileId.kind() == TileKind::Shim)
      segment.length = llvm::cast<mlir::MemRefType>(buffer.getType()).getNumElements();

    if (locks.free)
      aie::UseLockOp::create(m_builder, location, fills ? locks.free : locks.full,
                             aie::LockAction::AcquireGreaterEqual, amount);
    auto bd = aie::DmaBdOp::create(m_builder, location, buffer, segment.offset, segment.length);
    bd.assignDimensions(fifo.getDimensions(end.index));
    bd.setPacketAttr(header);
    if (isPadded(end))
      bd.setPadDimensionsAttr(fifo.getPadDimensionsAttr());
    if (locks.free)
      aie::UseLockOp::create(m_builder, location, fills ? locks.full : locks.free,
                             aie::LockAction::Release, amount);
  }

  /// Gives each fifo that a sequence resets a binding, which lists what there is to reset.
  Result<void> bindResets() {
    const mlir::SymbolTable symbols(m_device);
    llvm::DenseSet<mlir::StringAttr> bound;
    Result<void> result;
    for (aie::RuntimeSequenceOp sequence : m_device.getOps<aie::RuntimeSequenceOp>())
      sequence.walk([&](aiex::ChannelResetForOp reset) {
        const auto fifo = m_plan.byName.find(reset.getObjfifoAttr().getAttr());
        if (fifo == m_plan.byName.end())
          return;
        std::string name = reset.getObjfifo().str() + "_rearm";
        while (symbols.lookup(name))
          name += '_';
        if (bound.insert(fifo->first).second && !bind(name, fifo->second) && result)
          result = fail(problem::brokenRule,
                        text("@{0} has no channels or locks to reset", reset.getObjfifo()),
                        ir::locationOf(reset));
        reset.setObjfifo(name);
      });
    return result;
  }

  bool bind(llvm::StringRef name, llvm::ArrayRef<FifoEnd *> ends) {
    llvm::SmallVector<Value> operands;
    llvm::SmallVector<std::int32_t> directions;
    llvm::SmallVector<std::int32_t> channels;
    llvm::SmallVector<std::int32_t> values;
    const auto resident = llvm::make_filter_range(
        ends, [](FifoEnd *end) { return end->tileId.kind() != TileKind::Shim; });
    for (const FifoEnd *end : resident)
      if (end->port && !end->isStream()) {
        operands.push_back(end->tile);
        directions.push_back(raw(end->direction()));
        channels.push_back(end->port->lane);
      }
    for (const FifoEnd *end : resident)
      for (const LockPair &pair : end->locks)
        for (aie::LockOp lock : {pair.free, pair.full}) {
          operands.push_back(lock);
          values.push_back(static_cast<std::int32_t>(lock.getInit()));
        }
    m_builder.setInsertionPoint(m_device.getBody()->getTerminator());
    auto binding =
        aie::RearmBindingOp::create(m_builder, ends.front()->fifo.getLoc(), {}, operands);
    binding.getProperties().operandSegmentSizes = {static_cast<int>(channels.size()),
                                                   static_cast<int>(values.size())};
    binding.setSymName(name);
    binding.setChannelDirs(directions);
    binding.setChannelIndices(channels);
    binding.setLockInits(values);
    return !operands.empty();
  }

  aie::DeviceOp m_device;
  FifoPlan m_plan;
  mlir::OpBuilder m_builder;
  std::map<TileId, Tail> m_tails;
  std::set<std::int64_t> m_packetIds;
};

} // namespace

Result<void> lowerFifos(aie::DeviceOp device) {
  if (device.getOps<aie::FifoOp>().empty())
    return {};
  return planFifos(device).and_then(
      [&](FifoPlan plan) { return Lowering(device, std::move(plan)).run(); });
}

void registerFifoPasses() {
  registerDeviceStep("lower-fifos", "Replace object fifos by buffers, locks, flows and DMA chains",
                     [](aie::DeviceOp device, Problems &) { return lowerFifos(device); });
}

} // namespace sluice::passes

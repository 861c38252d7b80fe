#include "engine/passes/amdaie/Workgroup.h"

#include "engine/ir/Locations.h"
#include "engine/ir/sluice/AttributeNames.h"
#include "engine/passes/amdaie/ProblemKinds.h"
#include "engine/target/Text.h"

#include <llvm/ADT/TypeSwitch.h>

namespace sluice::amdaie {

using mlir::Operation;
using mlir::Value;

namespace {

bool isInHostMemory(Value fifo) {
  const mlir::Attribute space =
      llvm::cast<FifoType>(fifo.getType()).getElementType().getMemorySpace();
  const auto level = llvm::dyn_cast_if_present<mlir::IntegerAttr>(space);
  return !level || level.getValue().isZero();
}

/// Checks one op, and keeps the first fault.
class StageCheck {
public:
  Result<void> run(Operation *op) && {
    m_op = op;
    llvm::TypeSwitch<Operation *>(op)
        .Case<BufferOp, LockOp, ChannelOp, BdIdOp, CoreOp, MemtileDmaOp, MemOp>(
            [&](auto each) { expect<TileOp>(each.getTile()); })
        .Case<CircularCopyOp, NpuCopyOp, HalfCopyOp>([&](auto each) { checkCopy(each); })
        .Case<AcquireOp, ReleaseOp>([&](auto each) {
          expect<ConnectionOp>(each.getConnection());
          expectParent<CoreOp>();
        })
        .Case<TileOp, FlowOp, ConnectionOp, FromBuffersOp, FromMemrefOp, AccessOp, UseLockOp,
              DmaStartOp, DmaBdOp>([&](auto each) { check(each); })
        .Case<EarlyOnceCopyOp, EarlyCircularCopyOp, ReferenceOp>(
            [&](auto) { early("copies are not yet connections", "create-aie-workgroup"); });
    return std::move(m_result);
  }

private:
  void early(std::string_view what, std::string_view pass) {
    if (m_result)
      m_result = tooEarly(m_op, what, pass);
  }

  template <typename Op>
  void expect(mlir::ValueRange values) {
    for (const Value value : values)
      if (m_result && !value.getDefiningOp<Op>())
        m_result = broken(m_op, text("an operand of {0} must be the result of {1}",
                                     m_op->getName().getStringRef(), Op::getOperationName()));
  }

  template <typename Op>
  void expectParent() {
    if (m_result && !m_op->getParentOfType<Op>())
      m_result = broken(
          m_op, text("{0} belongs in {1}", m_op->getName().getStringRef(), Op::getOperationName()));
  }

  void expectFifo(Value fifo) {
    if (!llvm::isa_and_present<FromBuffersOp, FromMemrefOp, PlaceholderOp>(fifo.getDefiningOp()) ||
        (!fifo.getDefiningOp<FromBuffersOp>() && !isInHostMemory(fifo)))
      early("a fifo has no buffers yet", "objfifo-bufferization");
  }

  void check(TileOp op) {
    const std::optional<std::int64_t> column = aie::constantOf(op.getCol());
    const std::optional<std::int64_t> row = aie::constantOf(op.getRow());
    if (!column || !row)
      early("this tile has no fixed place yet", "assign-tiles");
    else if (*column < 0 || *column >= maxColumnCount || *row < 0 || *row >= rowCount)
      m_result = broken(op, text("no NPU has a tile ({0},{1})", *column, *row));
  }

  void check(FlowOp op) {
    expect<ChannelOp>(op->getOperands());
    if (op.getIsPacketFlow() && !op.getPacketId())
      early("this packet flow has no ID yet", "assign-packet-ids");
  }

  void check(ConnectionOp op) {
    if (op.getTargetChannels().empty() || op.getSourceChannels().empty())
      early("this connection has no channels yet", "assign-channels");
    if (!op.getFlow())
      return early("this connection has no flow yet", "connection-to-flow");
    expectFifo(op.getTarget());
    expectFifo(op.getSource());
    expect<ChannelOp>(op.getTargetChannels());
    expect<ChannelOp>(op.getSourceChannels());
    expect<FlowOp>(op.getFlow());
  }

  void check(FromBuffersOp op) {
    expect<BufferOp>(op.getBuffers());
    expect<LockOp>(op.getProducerLocks());
    expect<LockOp>(op.getConsumerLocks());
  }

  void check(FromMemrefOp op) { expectFifo(op); }

  void check(AccessOp op) {
    if (!op.getFifo().getDefiningOp<AcquireOp>())
      early("cores do not acquire their fifos yet", "access-to-acquire-release");
  }

  void check(UseLockOp op) { expect<LockOp>(op.getLock()); }
  void check(DmaBdOp op) { expect<BufferOp>(op.getBuffer()); }

  void check(DmaStartOp op) {
    expect<ChannelOp>(op.getChannel());
    expect<ConnectionOp>(op.getConnections());
    if (!llvm::isa<MemtileDmaOp, MemOp, WorkgroupOp>(op->getParentOp()))
      expectParent<ControlCodeOp>();
    if (m_result && op.getRuns() < 1)
      m_result = broken(op, "amdaie.dma_start counts runs, so its repeat_count is at least 1");
  }

  template <typename Op>
  void checkCopy(Op op) {
    expect<ConnectionOp>(op.getConnection());
    expectParent<ControlCodeOp>();
    if constexpr (std::is_same_v<Op, HalfCopyOp>) {
      if (!op.getChannel())
        return early("this transfer has no channel yet", "assign-channels");
      expect<ChannelOp>(op.getChannel());
    }
    if (m_result)
      for (const CopyEnd &end : endsOf(op))
        expectFifo(end.fifo);
  }

  Operation *m_op = nullptr;
  Result<void> m_result;
};

template <typename Token>
Value tokenOf(NpuCopyOp op) {
  const auto found =
      llvm::find_if(op.getTokens(), [](Value token) { return llvm::isa<Token>(token.getType()); });
  return found != op.getTokens().end() ? *found : Value();
}

CopyEnd withPattern(CopyEnd end, const WrittenPattern &pattern) {
  for (const auto [literals, values] : llvm::zip(pattern.literals, pattern.values)) {
    llvm::append_range(end.literals, literals);
    llvm::append_range(end.values, values);
  }
  return end;
}

template <typename Op>
llvm::SmallVector<CopyEnd, 2> bothEndsOf(Op op) {
  auto connection = op.getConnection().template getDefiningOp<ConnectionOp>();
  return {withPattern({op, connection, Direction::MM2S, connection.getSource(),
                       connection.getSourceChannels()},
                      op.getSourcePattern()),
          withPattern({op, connection, Direction::S2MM, connection.getTarget(),
                       connection.getTargetChannels()},
                      op.getTargetPattern())};
}

} // namespace

tl::unexpected<Problem> tooEarly(Operation *op, std::string_view what, std::string_view pass) {
  return fail(problem::earlyStage,
              text("{0}: this IR is from before iree-amdaie-{1}; pass the dump that "
                   "--mlir-print-ir-after=iree-amdaie-assign-packet-ids gives",
                   what, pass),
              ir::locationOf(op));
}

tl::unexpected<Problem> broken(Operation *op, std::string message) {
  return fail(problem::brokenRule, std::move(message), ir::locationOf(op));
}

Result<std::vector<WorkgroupOp>> finishedWorkgroups(mlir::ModuleOp module) {
  std::vector<WorkgroupOp> workgroups;
  std::vector<Operation *> ops;
  module->walk<mlir::WalkOrder::PreOrder>([&](Operation *op) {
    if (llvm::isa_and_present<AmdaieDialect>(op->getDialect()))
      ops.push_back(op);
    if (auto workgroup = llvm::dyn_cast<WorkgroupOp>(op))
      workgroups.push_back(workgroup);
  });
  if (workgroups.empty() && !ops.empty())
    return tooEarly(ops.front(), "there is no amdaie.workgroup yet", "create-aie-workgroup");
  for (Operation *op : ops) {
    if (llvm::isa<WorkgroupOp>(op) && op->getParentOfType<WorkgroupOp>())
      return broken(op, "one workgroup cannot hold another");
    if (Result<void> checked = StageCheck().run(op); !checked)
      return tl::unexpected(std::move(checked.error()));
  }
  return workgroups;
}

TileId tileOf(Value value) {
  auto tile = value.getDefiningOp<TileOp>();
  if (!tile)
    return tileOf(value.getDefiningOp()->getOperand(0));
  return {static_cast<int>(*aie::constantOf(tile.getCol())),
          static_cast<int>(*aie::constantOf(tile.getRow()))};
}

ChannelId channelOf(Value channel) {
  auto op = channel.getDefiningOp<ChannelOp>();
  return {tileOf(channel), op.getDirection(), static_cast<int>(op.getIndex())};
}

Result<FifoPart> partOf(FromBuffersOp fifo, TileId tile, Operation *user) {
  const auto onTile = [&](mlir::ValueRange values) {
    return llvm::filter_to_vector(values, [&](Value value) { return tileOf(value) == tile; });
  };
  const auto producerLocks = onTile(fifo.getProducerLocks());
  const auto consumerLocks = onTile(fifo.getConsumerLocks());
  auto buffers = onTile(fifo.getBuffers());
  if (buffers.empty() || producerLocks.size() != 1 || consumerLocks.size() != 1)
    return broken(
        user, text("the fifo needs buffers, one producer lock and one consumer lock on {0}", tile));
  return FifoPart{std::move(buffers), producerLocks.front(), consumerLocks.front()};
}

llvm::SmallVector<CopyEnd, 2> endsOf(Operation *op) {
  if (auto circular = llvm::dyn_cast<CircularCopyOp>(op))
    return bothEndsOf(circular);
  if (auto copy = llvm::dyn_cast<NpuCopyOp>(op)) {
    llvm::SmallVector<CopyEnd, 2> ends = bothEndsOf(copy);
    const auto complete = [](CopyEnd &end, Value fifo, Value bd, Value token) {
      end.fifo = fifo ? fifo : end.fifo;
      end.bd = bd;
      end.token = token;
    };
    complete(ends[0], copy.getSource(), copy.getSourceBd(), tokenOf<SourceTokenType>(copy));
    complete(ends[1], copy.getTarget(), copy.getTargetBd(), tokenOf<TargetTokenType>(copy));
    return ends;
  }
  auto half = llvm::dyn_cast<HalfCopyOp>(op);
  if (!half)
    return {};
  return {withPattern({.op = op,
                       .connection = half.getConnection().getDefiningOp<ConnectionOp>(),
                       .direction = half.getChannel().getDefiningOp<ChannelOp>().getDirection(),
                       .fifo = half.getFifo(),
                       .channels = mlir::OperandRange(half.getChannelMutable()),
                       .bd = half.getBd(),
                       .token = half.getToken()},
                      half.getPattern())};
}

Result<AccessPattern> patternOf(const CopyEnd &end, NumberOf numberOf) {
  llvm::SmallVector<std::int64_t, 12> numbers(end.literals);
  const Value *value = end.values.begin();
  for (std::int64_t &number : numbers) {
    const std::optional<std::int64_t> known =
        mlir::ShapedType::isDynamic(number) ? numberOf(*value++) : number;
    if (!known)
      return tooEarly(end.op, "this pattern is not constant yet", "controlcode-loop-unroll");
    number = *known;
  }
  if (std::optional<AccessPattern> pattern = AccessPattern::from(numbers))
    return std::move(*pattern);
  return broken(end.op, "this pattern has a negative number, or spans more than any memory holds");
}

std::optional<std::int64_t> packetIdOf(ConnectionOp connection) {
  return connection.getFlow().getDefiningOp<FlowOp>().getPacketId();
}

void copyMarks(Operation *from, Operation *to) {
  for (const mlir::NamedAttribute attribute : from->getDiscardableAttrs())
    if (attribute.getName().getValue().starts_with(ir::mark::prefix))
      to->setDiscardableAttr(attribute.getName(), attribute.getValue());
}

} // namespace sluice::amdaie

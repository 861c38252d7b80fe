#include "engine/ir/Locations.h"
#include "engine/ir/aie/DmaOps.h"
#include "engine/ir/aiex/CommandOps.h"
#include "engine/ir/aiex/TaskOps.h"
#include "engine/ir/amdaie/Hal.h"
#include "engine/passes/amdaie/DeviceBuilder.h"
#include "engine/passes/lower/Evaluator.h"
#include "engine/program/Bd.h"
#include "engine/program/ProblemKinds.h"
#include "engine/target/BdFields.h"
#include "engine/target/Registers.h"
#include "engine/target/Text.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/TypeSwitch.h>
#include <mlir/Dialect/MemRef/IR/MemRef.h>
#include <mlir/Dialect/SCF/IR/SCF.h>

namespace sluice::amdaie {

namespace {

namespace scf = mlir::scf;
using mlir::OpBuilder;
using mlir::Operation;
using mlir::Value;

/// After unrolling.
constexpr std::int64_t mostOps = 1'000'000;
constexpr std::int64_t mostBindings = 256;
constexpr std::size_t mostCounters = 16;
/// IREE gives every shim BD this burst.
constexpr int burstBytes = 256;

int narrow(std::int64_t number) {
  return static_cast<int>(std::clamp<std::int64_t>(number, -1, std::numeric_limits<int>::max()));
}

template <typename Op>
ChannelId channelNamedBy(Op op) {
  return {{narrow(op.getCol()), narrow(op.getRow())}, op.getDirection(), narrow(op.getChannel())};
}

class ControlCodeConverter {
public:
  ControlCodeConverter(aie::RuntimeSequenceOp sequence, DeviceBuilder &device)
      : m_body(sequence.getBodyRegion().emplaceBlock()), m_device(device),
        m_builder(OpBuilder::atBlockEnd(&m_body)) {}

  Result<void> run(ControlCodeOp code) {
    // IREE sets the locks that control code uses anew at each dispatch.
    llvm::SetVector<Value> locks;
    code->walk([&](UseLockOp use) { locks.insert(use.getLock()); });
    for (const Value lock : locks)
      aiex::SetLockOp::create(m_builder, lock.getLoc(), m_device.convert(lock),
                              narrow(lock.getDefiningOp<LockOp>().getInitValue().value_or(0)));
    return convert(*code.getBody());
  }

private:
  Result<void> spend(Operation *op);
  Result<void> convert(mlir::Block &block);
  Result<void> convert(Operation *op);
  Result<void> unroll(mlir::LoopLikeOpInterface loop, unsigned depth);
  Result<void> convertOther(Operation *op);
  Result<void> convertHostEnd(const CopyEnd &end);
  Result<void> convertStart(DmaStartOp op);
  Result<void> convertWriteBd(WriteBdOp op);
  void convertWait(WaitOp op);
  void writeOutOfOrderIds(DmaStartOp op);
  void push(Operation *op, ChannelId channel, std::int64_t bd, std::int64_t runs, Value token);
  void sync(Operation *op, ChannelId channel, std::int64_t columns, std::int64_t rows);

  [[nodiscard]] std::optional<std::int64_t> numberOf(mlir::OpFoldResult number) const;
  Result<Value> argumentOf(const CopyEnd &end);
  Result<Value> argument(Operation *user, std::int64_t binding, mlir::MemRefType type);

  mlir::Block &m_body;
  DeviceBuilder &m_device;
  OpBuilder m_builder;
  /// Of loop counters and what is computed from them, in the trip that is being converted.
  llvm::DenseMap<Value, std::int64_t> m_numbers;
  /// The channel that sends each token. A copy on another tile than a shim sends none.
  llvm::DenseMap<Value, ChannelId> m_tokens;
  std::int64_t m_opsLeft = mostOps;
};

std::optional<std::int64_t> ControlCodeConverter::numberOf(mlir::OpFoldResult number) const {
  const auto value = llvm::dyn_cast<Value>(number);
  if (auto id = value ? value.getDefiningOp<BdIdOp>() : nullptr)
    return numberOf(Value(id.getId()));
  const auto found = m_numbers.find(value);
  return found != m_numbers.end() ? found->second : aie::constantOf(number);
}

Result<void> ControlCodeConverter::spend(Operation *op) {
  if (--m_opsLeft >= 0)
    return {};
  return fail(problem::inputTooLarge,
              text("the control code unrolls to more than {0} ops", mostOps), ir::locationOf(op));
}

Result<void> ControlCodeConverter::convert(mlir::Block &block) {
  for (Operation &op : block)
    if (Result<void> result = spend(&op).and_then([&] { return convert(&op); }); !result)
      return result;
  return {};
}

Result<void> ControlCodeConverter::convert(Operation *op) {
  Result<void> result;
  llvm::TypeSwitch<Operation *>(op)
      .Case<NpuCopyOp, HalfCopyOp>([&](auto) {
        for (const CopyEnd &end : endsOf(op))
          if (result && end.isHost())
            result = convertHostEnd(end);
      })
      .Case([&](WaitOp wait) { convertWait(wait); })
      .Case([&](DmaStartOp start) { result = convertStart(start); })
      .Case([&](WriteBdOp write) { result = convertWriteBd(write); })
      .Case([&](AddressPatchOp patch) {
        const reg::BdWord word{{narrow(patch.getCol()), 0}, BdId{narrow(patch.getBdId())}, 1};
        aiex::AddressPatchOp::create(m_builder, op->getLoc(), raw(addressOf(word)),
                                     ArgumentIndex{narrow(patch.getArgIdx())}, patch.getOffset());
      })
      .Case([&](PushOp each) {
        push(op, channelNamedBy(each), each.getBdId(), each.getRepeatCount(), each.getToken());
      })
      .Case(
          [&](SyncOp each) { sync(op, channelNamedBy(each), each.getColNum(), each.getRowNum()); })
      .Case([&](ControlPacketOp packet) {
        auto converted = aiex::ControlPacketOp::create(m_builder, op->getLoc(), {}, {});
        converted.setAddress(packet.getAddress());
        converted.setOpcode(packet.getOpcode());
        converted.setStreamId(packet.getStreamId());
        converted.setLength(packet.getLength());
        converted.setDataAttr(
            llvm::dyn_cast_if_present<mlir::DenseI32ArrayAttr>(packet.getDataAttr()));
      })
      .Case<scf::ForOp, scf::ForallOp>([&](auto loop) { result = unroll(loop, 0); })
      .Case([&](CircularCopyOp circular) {
        if (!circular.getNumIters() && !llvm::all_of(endsOf(op), std::mem_fn(&CopyEnd::isHost)))
          result = broken(op, "this copy has no chains yet; run --amdaie-build-chains first");
      })
      .Case<BdIdOp, TileOp, ChannelOp, FromMemrefOp, BarrierOp, KeepConnectionOp, EndOp,
            hal::SubspanOp, mlir::memref::AssumeAlignmentOp, scf::YieldOp, scf::InParallelOp>(
          [](auto) {})
      .Default([&](auto) { result = convertOther(op); });
  return result;
}

Result<void> ControlCodeConverter::unroll(mlir::LoopLikeOpInterface loop, unsigned depth) {
  const llvm::SmallVector<Value> counters = *loop.getLoopInductionVars();
  if (depth == counters.size())
    return convert(loop->getRegion(0).front());
  const std::optional<std::int64_t> first = numberOf((*loop.getLoopLowerBounds())[depth]);
  const std::optional<std::int64_t> bound = numberOf((*loop.getLoopUpperBounds())[depth]);
  const std::optional<std::int64_t> step = numberOf((*loop.getLoopSteps())[depth]);
  if (!first || !bound || step.value_or(0) <= 0 || loop->getNumResults() > 0 ||
      counters.size() > mostCounters)
    return tooEarly(loop, "this loop cannot be unrolled", "controlcode-loop-unroll");
  Result<void> result;
  for (std::int64_t counter = *first; result && counter < *bound;) {
    m_numbers[counters[depth]] = counter;
    result = spend(loop).and_then([&] { return unroll(loop, depth + 1); });
    if (llvm::AddOverflow(counter, *step, counter) != 0)
      break;
  }
  return result;
}

Result<void> ControlCodeConverter::convertOther(Operation *op) {
  if (!op->isRegistered() || op->getNumRegions() > 0 || !mlir::isMemoryEffectFree(op))
    return fail(problem::notModelled,
                text("{0} is not modelled in control code", op->getName().getStringRef()),
                ir::locationOf(op));
  llvm::SmallVector<std::int64_t> operands;
  for (const Value operand : op->getOperands())
    if (const std::optional<std::int64_t> number = numberOf(operand))
      operands.push_back(*number);
  for (const Value result : op->getResults())
    m_numbers.erase(result);
  if (operands.size() == op->getNumOperands())
    for (const auto [result, number] :
         llvm::zip(op->getResults(), passes::foldNumbers(op, operands)))
      m_numbers[result] = number;
  return {};
}

/// Bindings that no transfer uses keep their places, as buffers of unknown size.
Result<Value> ControlCodeConverter::argument(Operation *user, std::int64_t binding,
                                             mlir::MemRefType type) {
  if (binding < 0 || binding >= mostBindings)
    return broken(user, text("a binding is a number from 0 to {0}", mostBindings - 1));
  while (m_body.getNumArguments() <= binding)
    m_body.addArgument(mlir::UnrankedMemRefType::get(m_builder.getI32Type(), {}), user->getLoc());
  mlir::BlockArgument argument = m_body.getArgument(binding);
  if (argument.use_empty())
    argument.setType(type);
  if (aie::elementBitsOf(argument.getType()) != aie::elementBitsOf(type))
    return broken(user, text("binding {0} is used with elements of two sizes", binding));
  return argument;
}

Result<Value> ControlCodeConverter::argumentOf(const CopyEnd &end) {
  const mlir::MemRefType objects = llvm::cast<FifoType>(end.fifo.getType()).getElementType();
  auto fifo = end.fifo.getDefiningOp<FromMemrefOp>();
  // Control packets come from a placeholder, and travel in the first argument.
  if (!fifo)
    return argument(end.op, 0, objects);
  Value memref = fifo.getMemref();
  while (auto aligned = memref.getDefiningOp<mlir::memref::AssumeAlignmentOp>())
    memref = aligned.getMemref();
  const mlir::MemRefType declared = fifo.getMemref().getType();
  const auto type = declared.getElementType() == objects.getElementType()
                        ? mlir::MemRefType::get(declared.getShape(), declared.getElementType())
                        : objects;
  if (const auto parameter = llvm::dyn_cast<mlir::BlockArgument>(memref))
    return argument(end.op, parameter.getArgNumber(), type);
  auto subspan = memref.getDefiningOp<hal::SubspanOp>();
  if (!subspan || (subspan.getOffset() && numberOf(Value(subspan.getOffset())) != 0))
    return fail(problem::notModelled,
                "only a host buffer that is a whole hal.interface.binding.subspan is modelled",
                ir::locationOf(fifo));
  return argument(end.op, subspan.getBinding(), type);
}

/// A task of one BD, which gives its ID back at once: IREE has chosen the IDs, and whether it
/// reuses one too early is for the simulation to say.
Result<void> ControlCodeConverter::convertHostEnd(const CopyEnd &end) {
  if (!end.bd && !end.token && end.literals.empty())
    return {};
  auto half = llvm::dyn_cast<HalfCopyOp>(end.op);
  const Value next = half ? half.getNextBd() : Value();
  const Value head = half && half.getStartBd() ? Value(half.getStartBd()) : end.bd;
  if (!end.bd || !numberOf(end.bd) || !numberOf(head) || (next && !numberOf(next)))
    return tooEarly(end.op, "this transfer has no BD ID yet", "assign-npu-dma-bd-ids");
  if (end.channels.size() != 1)
    return broken(end.op, "a transfer to or from the host uses one channel");
  Result<AccessPattern> pattern = patternOf(end, [&](Value value) { return numberOf(value); });
  const Result<Value> buffer = pattern.and_then([&](const auto &) { return argumentOf(end); });
  if (!buffer)
    return tl::unexpected(buffer.error());

  // An outermost repeat is the task's, and a fourth dimension is the BD's iteration.
  pattern->fold(TileKind::Shim);
  std::int64_t runs = 1;
  if (!pattern->strides().empty() && pattern->strides().front() == 0) {
    runs = pattern->sizes().front();
    pattern = pattern->inner(1);
  }
  if (pattern->sizes().size() > maxDimensions)
    return fail(problem::fieldOverLimit,
                text("this pattern needs {0} dimensions, but a shim has 3 and an iteration",
                     pattern->sizes().size()),
                ir::locationOf(end.op));
  const std::int64_t iterations =
      pattern->sizes().size() == maxDimensions ? pattern->sizes()[0] : 1;

  const mlir::Location location = end.op->getLoc();
  // IREE takes the tile from the BD's ID, and from the channel only its direction and number.
  auto port = end.channels.front().getDefiningOp<ChannelOp>();
  auto id = end.bd.getDefiningOp<BdIdOp>();
  const Value shim = id ? id.getTile() : port.getTile();
  ChannelId channel = channelOf(port);
  channel.tile = tileOf(shim);
  auto task = aiex::ConfigureTaskOp::create(m_builder, location, m_device.convert(shim),
                                            channel.direction, channel.index);
  auto inside = OpBuilder::atBlockEnd(&task.getBody().emplaceBlock());
  auto bd = aie::DmaBdOp::create(inside, location, *buffer, pattern->offset(),
                                 pattern->length() / iterations);
  aie::EndOp::create(inside, location);
  if (!pattern->isLinear())
    bd.assignDimensions(pattern->sizes(), pattern->strides());
  bd.setBdId(narrow(*numberOf(end.bd)));
  bd.setBurstLength(burstBytes);
  if (next)
    bd.setNextBdId(narrow(*numberOf(next)));
  if (const auto packet = packetIdOf(end.connection);
      packet && channel.direction == Direction::MM2S)
    bd.setPacketAttr(aie::PacketAttr::get(bd.getContext(), 0, *packet));
  if (!next)
    push(end.op, channel, *numberOf(head), runs * iterations, end.token);
  aiex::FreeTaskOp::create(m_builder, location, task);
  return {};
}

void ControlCodeConverter::push(Operation *op, ChannelId channel, std::int64_t bd,
                                std::int64_t runs, Value token) {
  aiex::PushQueueOp::create(m_builder, op->getLoc(), channel, BdId{narrow(bd)}, narrow(runs - 1),
                            token != nullptr);
  if (token)
    m_tokens[token] = channel;
}

void ControlCodeConverter::sync(Operation *op, ChannelId channel, std::int64_t columns,
                                std::int64_t rows) {
  auto converted = aiex::SyncOp::create(m_builder, op->getLoc(), channel);
  converted.setColumnNum(narrow(columns));
  converted.setRowNum(narrow(rows));
}

/// Like IREE, waits for the same channel of neighbouring columns at once.
void ControlCodeConverter::convertWait(WaitOp op) {
  llvm::SmallVector<ChannelId> channels;
  for (const Value token : op.getTokens())
    if (const auto found = m_tokens.find(token); found != m_tokens.end())
      channels.push_back(found->second);
  std::ranges::sort(channels, {}, [](ChannelId each) {
    return std::tuple(each.direction, each.index, each.tile.row, each.tile.column);
  });
  for (llvm::ArrayRef<ChannelId> left = channels; !left.empty();) {
    std::size_t columns = 0;
    for (ChannelId expected = left.front(); columns < left.size() && left[columns] == expected;
         ++expected.tile.column)
      ++columns;
    sync(op, left.front(), static_cast<std::int64_t>(columns), 1);
    left = left.drop_front(columns);
  }
}

Result<void> ControlCodeConverter::convertStart(DmaStartOp op) {
  const mlir::Location location = op.getLoc();
  const ChannelId channel = channelOf(op.getChannel());
  aiex::Write32Op::create(m_builder, location, raw(addressOf(reg::ChannelControl{channel})),
                          reg::ChannelControl::outOfOrder.put(op.getEnableOutOfOrder() ? 1 : 0));
  auto task = aiex::ConfigureTaskOp::create(
      m_builder, location, m_device.convert(op.getChannel().getDefiningOp<ChannelOp>().getTile()),
      channel.direction, channel.index);
  if (op.getRuns() > 1)
    task.setRepeatCount(narrow(op.getRuns() - 1));
  m_opsLeft -= std::ssize(op.getChain().getBlocks());
  return m_device.convertChain(op, task.getBody(), nullptr).map([&](mlir::Block *) {
    writeOutOfOrderIds(op);
    aiex::StartTaskOp::create(m_builder, location, task);
    // Nothing tells when the task is over, so IDs that Sluice chooses stay taken.
    if (llvm::all_of(op.getChain().getOps<DmaBdOp>(), [](DmaBdOp bd) { return bd.getBdIdAttr(); }))
      aiex::FreeTaskOp::create(m_builder, location, task);
  });
}

/// No op of `aie` has this field of a header.
void ControlCodeConverter::writeOutOfOrderIds(DmaStartOp op) {
  const TileId tile = tileOf(op.getChannel());
  const FieldPlace place = infoOf(BdField::OutOfOrderBd).placeOn(tile.kind());
  for (DmaBdPacketOp packet : op.getChain().getOps<DmaBdPacketOp>())
    for (DmaBdOp bd : packet->getBlock()->getOps<DmaBdOp>())
      if (bd.getBdId() && packet.getOutOfOrderBdId() != 0)
        aiex::MaskWrite32Op::create(
            m_builder, bd.getLoc(),
            raw(addressOf(reg::BdWord{tile, BdId{narrow(*bd.getBdId())}, place.word})),
            place.bits().put(narrow(packet.getOutOfOrderBdId())), place.bits().mask());
}

/// `aiex.npu.writebd` has the fields as the registers hold them, innermost dimension first.
Result<void> ControlCodeConverter::convertWriteBd(WriteBdOp op) {
  mlir::NamedAttrList fields;
  const auto set = [&](const std::string &name, std::int64_t value) {
    fields.set(name, aie::literalAttr(op.getContext(), value));
  };
  const auto lessOne = [](std::int64_t count) { return std::max<std::int64_t>(count, 1) - 1; };
  for (const char *name :
       {"row", "bd_id", "buffer_length", "buffer_offset", "iteration_current", "enable_packet",
        "packet_id", "packet_type", "out_of_order_id", "use_next_bd", "next_bd", "valid_bd",
        "lock_acq_enable", "lock_acq_id", "lock_acq_val", "lock_rel_id", "lock_rel_val"}) {
    const auto value = op->getAttrOfType<mlir::IntegerAttr>(name);
    set(name,
        value.getType().isInteger(1) ? value.getValue().getBoolValue() : aie::numberOf(value));
  }
  set("column", op.getCol());
  set("iteration_size", lessOne(op.getIterationSize()));
  set("iteration_stride", lessOne(op.getIterationStride()));
  const std::array lists{op.getSizes(), op.getStrides(), op.getPaddingsBefore(),
                         op.getPaddingsAfter()};
  if (op.getRow() != 0 || llvm::any_of(lists, [](auto list) { return list.size() > 3; }))
    return broken(op, "amdaie.npu.write_bd writes a shim's BD, of at most 3 dimensions");
  set("burst_length", burstBytes);
  for (std::size_t dimension = 0; dimension < 3; ++dimension) {
    const auto entry = [&](llvm::ArrayRef<std::int32_t> list) {
      return dimension < list.size() ? list[list.size() - 1 - dimension] : 0;
    };
    // The outermost dimension has no size of its own.
    set(text("d{0}_size", dimension), dimension < 2 ? entry(lists[0]) : 0);
    set(text("d{0}_stride", dimension), lessOne(entry(lists[1])));
    set(text("d{0}_zero_before", dimension), entry(lists[2]));
    set(text("d{0}_zero_after", dimension), entry(lists[3]));
  }
  // A lone size that its field cannot hold describes a linear copy, which needs none.
  if (lists[0].size() == 3 && lists[0][0] == 0 && lists[0][1] == 0 && lists[1].size() == 3 &&
      lists[1][2] == 1 && lists[0][2] > limitsOf(BdField::Wrap0, TileKind::Shim).most)
    set("d0_size", 0);
  aiex::WriteBdOp::create(m_builder, op.getLoc(), {}, {}, fields);
  return {};
}

} // namespace

Result<void> convertControlCode(ControlCodeOp code, llvm::StringRef name, DeviceBuilder &device) {
  OpBuilder builder = device.atEnd();
  auto sequence = aie::RuntimeSequenceOp::create(builder, code.getLoc(), {}, {});
  sequence.setSymName(name);
  // IREE has moved the commands into a TXN, which is to fill the sequence.
  if (code.getParentOp().getNpuInstructions()) {
    sequence.getBodyRegion().emplaceBlock();
    return {};
  }
  return ControlCodeConverter(sequence, device).run(code);
}

} // namespace sluice::amdaie

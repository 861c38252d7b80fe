#include "engine/passes/amdaie/LowerAmdaie.h"

#include "engine/ir/Instructions.h"
#include "engine/ir/Locations.h"
#include "engine/ir/aie/DmaOps.h"
#include "engine/ir/aiex/Dialect.h"
#include "engine/ir/amdaie/Hal.h"
#include "engine/passes/StepPass.h"
#include "engine/passes/amdaie/DeviceBuilder.h"
#include "engine/passes/amdaie/UnpackInstructions.h"
#include "engine/program/ProblemKinds.h"
#include "engine/target/Text.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringSet.h>
#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/Func/IR/FuncOps.h>
#include <mlir/Dialect/MemRef/IR/MemRef.h>
#include <mlir/IR/Verifier.h>

#include <set>

namespace sluice::amdaie {

using mlir::Block;
using mlir::OpBuilder;
using mlir::Operation;
using mlir::Value;

namespace {

mlir::Location namedLike(std::optional<llvm::StringRef> name, mlir::Location location) {
  return name ? ir::named(*name, location) : location;
}

std::optional<Device> deviceNamed(std::string_view name) {
  if (name == "npu1_4col")
    return Device{Chip::Npu1, 4};
  if (name == "npu4")
    return Device{Chip::Npu2, maxColumnCount};
  for (int columns = 1; columns <= maxColumnCount; ++columns)
    for (const Device device : {Device{Chip::Npu1, std::min(columns, 4)}, {Chip::Npu2, columns}})
      if (toString(device) == name)
        return device;
  return std::nullopt;
}

/// The `target_device` of the nearest op around the workgroup that has a target, or "".
std::string targetOf(WorkgroupOp workgroup) {
  for (Operation *op = workgroup; op != nullptr; op = op->getParentOp()) {
    auto variant = llvm::dyn_cast<hal::VariantOp>(op);
    const auto target =
        variant ? variant.getTarget() : op->getAttrOfType<hal::TargetAttr>("hal.executable.target");
    if (target && target.getSettings())
      if (const auto name = target.getSettings().getAs<mlir::StringAttr>("target_device"))
        return name.str();
  }
  return {};
}

Result<Port> portOf(Value channel) {
  auto op = channel.getDefiningOp<ChannelOp>();
  const std::optional<Bundle> bundle = bundleOf(op.getPortType());
  if (!bundle)
    return broken(op, "no NPU has a port of this type");
  return Port{*bundle, static_cast<int>(op.getIndex())};
}

/// Converts the ops that stand directly in a workgroup.
class WorkgroupConverter {
public:
  explicit WorkgroupConverter(aie::DeviceOp device) : m_device(device) {}

  Result<void> run(WorkgroupOp workgroup, llvm::StringRef name) {
    copySymbols(workgroup);
    Result<void> result;
    for (Operation &op : *workgroup.getBody())
      result = result.and_then([&] { return convert(&op, name); });
    return result;
  }

private:
  Result<void> convert(Operation *op, llvm::StringRef name) {
    if (llvm::isa<TileOp, BufferOp, LockOp>(op))
      m_device.convert(op->getResult(0));
    else if (auto flow = llvm::dyn_cast<FlowOp>(op))
      return convertFlow(flow);
    else if (auto connection = llvm::dyn_cast<ConnectionOp>(op))
      nameShimChannels(connection);
    else if (llvm::isa<MemtileDmaOp, MemOp>(op))
      return convertContainer(op);
    else if (auto core = llvm::dyn_cast<CoreOp>(op))
      return convertCore(core, m_device);
    else if (auto code = llvm::dyn_cast<ControlCodeOp>(op))
      return convertControlCode(code, name, m_device);
    else if (op->getNumRegions() > 0)
      return tooEarly(op, "the workgroup still has loops", "create-aie-workgroup");
    else if (!op->isRegistered() && op->getName().getDialectNamespace() == "amdaie")
      return fail(problem::notModelled, text("{0} is not modelled", op->getName().getStringRef()),
                  ir::locationOf(op));
    return {};
  }

  /// The kernels and globals that cores may use.
  void copySymbols(WorkgroupOp workgroup) {
    for (Operation &op : *workgroup->getParentOfType<mlir::ModuleOp>().getBody())
      if (llvm::isa<mlir::func::FuncOp, mlir::memref::GlobalOp>(op) &&
          !op.walk([](WorkgroupOp) { return mlir::WalkResult::interrupt(); }).wasInterrupted())
        m_device.atEnd().clone(op);
  }

  Result<void> convertFlow(FlowOp flow) {
    llvm::SmallVector<std::pair<Value, Port>> ends;
    for (const Value channel : flow->getOperands()) {
      const Result<Port> port = portOf(channel);
      if (!port)
        return tl::unexpected(port.error());
      ends.emplace_back(m_device.convert(channel.getDefiningOp<ChannelOp>().getTile()), *port);
    }
    const auto sources = llvm::ArrayRef(ends).take_front(flow.getSources().size());
    const auto targets = llvm::ArrayRef(ends).drop_front(sources.size());
    OpBuilder builder = m_device.atEnd();
    if (!flow.getIsPacketFlow()) {
      for (const auto &[source, from] : sources)
        for (const auto &[target, to] : targets)
          aie::FlowOp::create(builder, flow.getLoc(), source, from, target, to);
      return {};
    }
    auto packets = aie::PacketFlowOp::create(builder, flow.getLoc(),
                                             PacketId{static_cast<int>(*flow.getPacketId())},
                                             flow.getKeepPktHeader().value_or(false));
    builder.setInsertionPoint(packets.getBody()->getTerminator());
    for (const auto &[tile, port] : sources)
      aie::PacketSourceOp::create(builder, flow.getLoc(), tile, port);
    for (const auto &[tile, port] : targets)
      aie::PacketDestOp::create(builder, flow.getLoc(), tile, port);
    return {};
  }

  void nameShimChannels(ConnectionOp connection) {
    for (const Value channel :
         llvm::concat<Value>(connection.getSourceChannels(), connection.getTargetChannels())) {
      auto op = channel.getDefiningOp<ChannelOp>();
      const ChannelId id = channelOf(channel);
      if (op.getPortType() != PortType::Dma || id.tile.kind() != TileKind::Shim ||
          !m_named.insert(id).second)
        continue;
      std::string name = connection.getResultName().value_or("").str();
      if (name.empty() || !m_names.insert(name).second)
        name = text("shim_{0}", m_named.size() - 1);
      const Value tile = m_device.convert(op.getTile());
      OpBuilder builder = m_device.atEnd();
      aie::ShimDmaAllocationOp::create(builder, connection.getLoc(), name + "_shim_alloc", tile,
                                       id.direction, id.index);
    }
  }

  Result<void> convertContainer(Operation *op) {
    const Value tile = m_device.convert(op->getOperand(0));
    OpBuilder builder = m_device.atEnd();
    Operation *container =
        llvm::isa<MemtileDmaOp>(op)
            ? aie::MemtileDmaOp::create(builder, op->getLoc(), tile).getOperation()
            : aie::MemOp::create(builder, op->getLoc(), tile);
    mlir::Region &body = container->getRegion(0);
    Block *current = &body.emplaceBlock();
    Block *end = &body.emplaceBlock();
    builder.setInsertionPointToEnd(end);
    aie::EndOp::create(builder, op->getLoc());

    Block &starts = op->getRegion(0).front();
    for (Operation &each : starts) {
      auto start = llvm::dyn_cast<DmaStartOp>(each);
      if (!start || tileOf(start.getChannel()) != tileOf(op->getOperand(0)))
        return broken(&each, text("{0} holds only starts of its own tile's channels",
                                  op->getName().getStringRef()));
      if (start.getEnableOutOfOrder())
        return broken(start, "only a start in control code can be out of order");
      const Result<Block *> first = m_device.convertChain(start, body, end);
      if (!first)
        return tl::unexpected(first.error());
      Block *next = &each == &starts.back() ? end : &body.emplaceBlock();
      const ChannelId channel = channelOf(start.getChannel());
      std::optional<llvm::StringRef> name;
      if (!start.getConnections().empty())
        name = start.getConnections().front().getDefiningOp<ConnectionOp>().getResultName();
      builder.setInsertionPointToEnd(std::exchange(current, next));
      copyMarks(start,
                aie::DmaStartOp::create(builder, namedLike(name, start.getLoc()), channel.direction,
                                        channel.index, *first, next, start.getRuns() - 1));
    }
    if (starts.empty())
      container->erase();
    else
      end->moveBefore(&body, body.end());
    return {};
  }

  DeviceBuilder m_device;
  std::set<ChannelId> m_named;
  llvm::StringSet<> m_names;
};

} // namespace

DeviceBuilder::DeviceBuilder(aie::DeviceOp device) : m_device(device) {}

OpBuilder DeviceBuilder::atEnd() { return OpBuilder(m_device.getBody()->getTerminator()); }

Value DeviceBuilder::convert(Value value) {
  if (const Value converted = m_values.lookupOrNull(value))
    return converted;
  Operation *op = value.getDefiningOp();
  if (auto tile = llvm::dyn_cast<TileOp>(op))
    return convertTile(tile);

  if (auto lock = llvm::dyn_cast<LockOp>(op))
    return convertLock(lock);

  auto buffer = llvm::cast<BufferOp>(op);
  const Value tile = convert(buffer.getTile());
  OpBuilder builder = afterDeclarations();
  auto converted = aie::BufferOp::create(builder, namedLike(buffer.getResultName(), op->getLoc()),
                                         buffer.getType(), tile, buffer.getSymName().value_or(""));
  converted.setAddress(buffer.getAddress());
  converted.setMemBank(buffer.getMemBank());
  m_lastDeclaration = converted;
  m_values.map(value, converted.getResult());
  return converted;
}

OpBuilder DeviceBuilder::afterDeclarations() {
  auto builder = OpBuilder::atBlockBegin(m_device.getBody());
  if (m_lastDeclaration != nullptr)
    builder.setInsertionPointAfter(m_lastDeclaration);
  return builder;
}

/// Declarations with one ID are one lock of the hardware, which keeps the last initial value.
Value DeviceBuilder::convertLock(LockOp op) {
  const Value tile = convert(op.getTile());
  aie::LockOp &lock = m_locks[{tileOf(op), op.getValue()}];
  if (!lock) {
    OpBuilder builder = afterDeclarations();
    m_lastDeclaration = lock = aie::LockOp::create(
        builder, namedLike(op.getResultName(), op.getLoc()), tile, op.getValue(), 0, "");
  }
  if (op.getInitValue())
    lock.setInit(op.getInitValue());
  m_values.map(op.getResult(), lock.getResult());
  return lock;
}

/// A workgroup may declare a tile more than once.
Value DeviceBuilder::convertTile(TileOp op) {
  aie::TileOp &tile = m_tiles[tileOf(op)];
  if (!tile) {
    OpBuilder builder = afterDeclarations();
    m_lastDeclaration = tile = aie::TileOp::create(builder, op.getLoc(), tileOf(op));
  }
  copyMarks(op, tile);
  m_values.map(op.getResult(), tile.getResult());
  return tile;
}

void DeviceBuilder::convertUseLock(UseLockOp op, OpBuilder &builder) {
  constexpr std::array actions{aie::LockAction::Acquire, aie::LockAction::AcquireGreaterEqual,
                               aie::LockAction::Release};
  aie::UseLockOp::create(builder, op.getLoc(), convert(op.getLock()), actions[raw(op.getAction())],
                         op.getValue());
}

Result<Block *> DeviceBuilder::convertChain(DmaStartOp start, mlir::Region &into, Block *end) {
  llvm::MapVector<Block *, Block *> blocks;
  Block *first = &start.getChain().front();
  if (llvm::isa<NextBdOp>(first->front()))
    first = first->getSuccessor(0);
  for (Block &block : start.getChain())
    if (end != nullptr && llvm::isa<EndOp>(block.front()))
      blocks[&block] = end;
    else if (end == nullptr || !block.isEntryBlock() || &block == first)
      blocks[&block] = &into.emplaceBlock();

  OpBuilder builder(m_device.getContext());
  for (const auto &[block, converted] : blocks) {
    if (converted == end)
      continue;
    builder.setInsertionPointToEnd(converted);
    for (Operation &op : block->without_terminator())
      if (Result<void> result = convertInChain(&op, builder); !result)
        return tl::unexpected(std::move(result.error()));
    Operation *last = &block->back();
    if (!llvm::isa<NextBdOp, EndOp>(last))
      return broken(last, "a block of a chain ends with amdaie.next_bd or amdaie.end");
    if (Block *next = llvm::isa<NextBdOp>(last) ? blocks.lookup(last->getSuccessor(0)) : end)
      aie::NextBdOp::create(builder, last->getLoc(), next);
    else
      aie::EndOp::create(builder, last->getLoc());
  }
  return blocks.lookup(first);
}

Result<void> DeviceBuilder::convertInChain(Operation *op, OpBuilder &builder) {
  mlir::MLIRContext *context = op->getContext();
  if (auto use = llvm::dyn_cast<UseLockOp>(op)) {
    convertUseLock(use, builder);
  } else if (auto packet = llvm::dyn_cast<DmaBdPacketOp>(op)) {
    auto converted = aie::DmaBdPacketOp::create(builder, op->getLoc(), {}, {});
    converted.setPacketTypeAttr(packet.getPacketTypeAttr());
    converted.setPacketIdAttr(packet.getPacketIdAttr());
  } else if (auto bd = llvm::dyn_cast<DmaBdOp>(op)) {
    auto converted =
        aie::DmaBdOp::create(builder, op->getLoc(), convert(bd.getBuffer()), bd.getOffset(),
                             bd.getLen().value_or(bd.getBuffer().getType().getNumElements()));
    if (const DimensionsAttr dimensions = bd.getDimensionsAttr())
      converted.assignDimensions(aie::DimensionsAttr::get(context, dimensions.getValue()));
    converted.setBdIdAttr(bd.getBdIdAttr());
    converted.setNextBdIdAttr(bd.getNextBdIdAttr());
  } else if (op->getName().getStringRef() == "sluice.bd_id_reset" &&
             op->getOperand(0).getDefiningOp<TileOp>()) {
    convert(op->getOperand(0));
    builder.clone(*op, m_values);
  } else if (!op->hasTrait<mlir::OpTrait::ConstantLike>()) {
    return broken(op, text("{0} cannot stand in a chain", op->getName().getStringRef()));
  }
  return {};
}

} // namespace sluice::amdaie

namespace sluice::passes {

Result<void> convertAmdaieToAie(mlir::ModuleOp module, std::string_view target) {
  using namespace amdaie;
  const Result<std::vector<WorkgroupOp>> workgroups = finishedWorkgroups(module);
  if (!workgroups)
    return tl::unexpected(workgroups.error());
  module.getContext()
      ->loadDialect<aiex::AiexDialect, mlir::arith::ArithDialect, mlir::memref::MemRefDialect>();

  llvm::SetVector<Operation *> replaced;
  llvm::StringSet<> names;
  for (WorkgroupOp workgroup : *workgroups) {
    const std::string written = targetOf(workgroup);
    const std::optional<Device> device = deviceNamed(written.empty() ? target : written);
    if (!device)
      return fail(problem::unsupportedDevice,
                  written.empty()
                      ? "the file does not say which NPU it is for; dump it with "
                        "--mlir-print-ir-module-scope, or give --device npu1 or --device npu2"
                      : text("{0} is not a Ryzen AI NPU; compile with --iree-amdaie-target-device "
                             "npu1_4col (Phoenix) or npu4 (Strix)",
                             written),
                  ir::locationOf(workgroup));
    auto function = workgroup->getParentOfType<mlir::func::FuncOp>();
    const std::string sequence = function ? function.getName().str() : "sequence";
    std::string name = written.empty() ? std::string(target) : sequence;
    while (!names.insert(name).second)
      name += text("_{0}", names.size());

    auto builder = OpBuilder::atBlockEnd(module.getBody());
    auto converted = aie::DeviceOp::create(builder, workgroup.getLoc(), *device, name);
    copyMarks(workgroup, converted);
    if (const mlir::Attribute instructions = workgroup.getNpuInstructionsAttr())
      converted->setDiscardableAttr(ir::instructionsAttribute, instructions);
    Result<void> result = WorkgroupConverter(converted).run(workgroup, sequence).and_then([&] {
      return unpackInstructions(converted);
    });
    if (!result) {
      converted.erase();
      return result;
    }
    if (written == "npu1")
      converted.widenToFifthColumn();
    replaced.insert(module.getBody()->findAncestorOpInBlock(*workgroup));
  }
  for (Operation *op : replaced)
    op->erase();
  module->removeAttr("hal.executable.target");
  return {};
}

Result<void> lowerAmdaie(mlir::ModuleOp module, std::string_view target) {
  if (module.getContext()->getLoadedDialect<amdaie::AmdaieDialect>() == nullptr ||
      !module.getOps<aie::DeviceOp>().empty())
    return {};
  return buildAmdaieChains(module)
      .and_then([&] { return convertAmdaieToAie(module, target); })
      .and_then([&]() -> Result<void> {
        Problems problems;
        const ir::ProblemCollector collector(*module.getContext(), problems, problem::brokenRule);
        if (mlir::failed(mlir::verify(module)))
          return tl::unexpected(std::move(problems.front()));
        return {};
      });
}

void registerAmdaiePasses() {
  registerModuleStep("amdaie-build-chains",
                     "Give circular copies their rings, in amdaie.memtile_dma and amdaie.mem",
                     [](mlir::ModuleOp module, Problems &) { return buildAmdaieChains(module); });
  registerModuleStep("amdaie-to-aie",
                     "Replace workgroups whose chains are built by devices, op for op",
                     [](mlir::ModuleOp module, Problems &) { return convertAmdaieToAie(module); });
}

} // namespace sluice::passes

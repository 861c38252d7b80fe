#include "engine/ir/aie/DmaOps.h"
#include "engine/passes/amdaie/DeviceBuilder.h"
#include "engine/target/Text.h"

#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/MemRef/IR/MemRef.h>

namespace sluice::amdaie {

namespace {

namespace arith = mlir::arith;
namespace memref = mlir::memref;
using mlir::OpBuilder;
using mlir::Operation;
using mlir::Value;

/// Rewrites a core's code where it stands, until it uses nothing of `amdaie`.
class CoreConverter {
public:
  CoreConverter(aie::CoreOp core, TileId tile, DeviceBuilder &device)
      : m_core(core), m_tile(tile), m_device(device), m_builder(core.getContext()) {}

  Result<void> run() {
    std::vector<Operation *> ops;
    m_core.getBody().walk([&](Operation *op) { ops.push_back(op); });
    Result<void> result;
    for (Operation *op : ops)
      result = result.and_then([&] { return convert(op); });
    for (Operation *op : llvm::reverse(m_replaced)) {
      if (result && !op->use_empty())
        result = broken(op, "an acquired object can only be accessed");
      if (result)
        op->erase();
    }
    return result;
  }

private:
  Result<void> convert(Operation *op) {
    m_builder.setInsertionPoint(op);
    if (!llvm::isa_and_present<AmdaieDialect>(op->getDialect()) || !op->isRegistered())
      return importOperands(op);
    m_replaced.push_back(op);
    if (auto acquire = llvm::dyn_cast<AcquireOp>(op))
      return useFifo(acquire, true);
    if (auto release = llvm::dyn_cast<ReleaseOp>(op))
      return useFifo(release, false);
    if (auto access = llvm::dyn_cast<AccessOp>(op))
      return convertAccess(access);
    if (auto use = llvm::dyn_cast<UseLockOp>(op))
      m_device.convertUseLock(use, m_builder);
    else if (llvm::isa<EndOp>(op))
      aie::EndOp::create(m_builder, op->getLoc());
    else
      return broken(op, text("{0} cannot stand in a core", op->getName().getStringRef()));
    return {};
  }

  /// A device is isolated, so what the code takes from around the core has to come along.
  Result<void> importOperands(Operation *op) {
    for (mlir::OpOperand &operand : op->getOpOperands()) {
      Value value = operand.get();
      Operation *source = value.getDefiningOp();
      if (m_core->getParentRegion()->isAncestor(value.getParentRegion()))
        continue;
      if (llvm::isa_and_present<BufferOp, LockOp>(source)) {
        operand.set(m_device.convert(value));
        continue;
      }
      if (source == nullptr || !mlir::isPure(source) || source->getNumRegions() > 0)
        return tooEarly(op, "this core uses memory that is no buffer yet", "objfifo-bufferization");
      if (!m_imported.contains(source)) {
        Operation *copy = m_imported[source] = atStart().clone(*source);
        if (Result<void> result = importOperands(copy); !result)
          return result;
        // Each import goes first, so it must follow those of its own that came earlier.
        for (const Value input : copy->getOperands())
          if (Operation *needed = input.getDefiningOp();
              needed->getBlock() == copy->getBlock() && copy->isBeforeInBlock(needed))
            copy->moveAfter(needed);
      }
      operand.set(
          m_imported[source]->getResult(llvm::cast<mlir::OpResult>(value).getResultNumber()));
    }
    return {};
  }

  template <typename Op>
  Result<void> useFifo(Op op, bool acquires) {
    auto connection = op.getConnection().template getDefiningOp<ConnectionOp>();
    const bool consumes = op.getPort() == aie::FifoPort::Consume;
    const Value fifo = consumes ? connection.getTarget() : connection.getSource();
    if (!fifo.getDefiningOp<FromBuffersOp>() || op.getSize() != 1)
      return broken(op, "a core takes one object at a time, from a fifo on its own tile");
    return partOf(fifo.getDefiningOp<FromBuffersOp>(), m_tile, op).map([&](const FifoPart &part) {
      aie::UseLockOp::create(
          m_builder, op.getLoc(),
          m_device.convert(consumes == acquires ? part.consumerLock : part.producerLock),
          acquires ? aie::LockAction::AcquireGreaterEqual : aie::LockAction::Release, 1);
      if (acquires)
        m_objects[op->getResult(0)] = nextBuffer(fifo, part, op.getLoc());
    });
  }

  /// Each acquire takes the buffer after the last one's. The position is kept on the core's stack.
  Value nextBuffer(Value fifo, const FifoPart &part, mlir::Location location) {
    Value buffer = m_device.convert(part.buffers.front());
    if (part.buffers.size() == 1)
      return buffer;
    const auto constant = [&](OpBuilder &builder, std::size_t value) -> Value {
      return arith::ConstantIntOp::create(builder, location, static_cast<std::int64_t>(value), 32);
    };
    Value &cell = m_positions[fifo];
    if (!cell) {
      OpBuilder start = atStart();
      cell =
          memref::AllocaOp::create(start, location, mlir::MemRefType::get({}, start.getI32Type()));
      memref::StoreOp::create(start, location, constant(start, 0), cell);
    }
    const Value position = memref::LoadOp::create(m_builder, location, cell);
    Value next = constant(m_builder, 1);
    for (std::size_t index = 1; index < part.buffers.size(); ++index) {
      const Value isHere = arith::CmpIOp::create(m_builder, location, arith::CmpIPredicate::eq,
                                                 position, constant(m_builder, index));
      buffer = arith::SelectOp::create(m_builder, location, isHere,
                                       m_device.convert(part.buffers[index]), buffer);
      next = arith::SelectOp::create(m_builder, location, isHere,
                                     constant(m_builder, (index + 1) % part.buffers.size()), next);
    }
    memref::StoreOp::create(m_builder, location, next, cell);
    return buffer;
  }

  Result<void> convertAccess(AccessOp op) {
    Value buffer = m_objects.lookup(op.getFifo());
    const mlir::MemRefType wanted = op.getType();
    const auto held = buffer ? llvm::cast<mlir::MemRefType>(buffer.getType()) : nullptr;
    if (!held || !wanted.hasStaticShape() || !wanted.getLayout().isIdentity() ||
        wanted.getElementType() != held.getElementType())
      return broken(op, "an access gives a plain memref with the elements of the fifo's buffers");
    if (held.getShape() != wanted.getShape())
      buffer = memref::ReinterpretCastOp::create(
          m_builder, op.getLoc(), llvm::cast<mlir::MemRefType>(held.clone(wanted.getShape())),
          buffer, 0, wanted.getShape(), wanted.getStridesAndOffset().first);
    if (buffer.getType() != wanted)
      buffer = memref::MemorySpaceCastOp::create(m_builder, op.getLoc(), wanted, buffer);
    op.replaceAllUsesWith(buffer);
    return {};
  }

  OpBuilder atStart() { return OpBuilder::atBlockBegin(&m_core.getBody().front()); }

  aie::CoreOp m_core;
  TileId m_tile;
  DeviceBuilder &m_device;
  OpBuilder m_builder;
  std::vector<Operation *> m_replaced;
  llvm::DenseMap<Operation *, Operation *> m_imported;
  /// By fifo.
  llvm::DenseMap<Value, Value> m_positions;
  /// The buffer that each acquire took.
  llvm::DenseMap<Value, Value> m_objects;
};

} // namespace

Result<void> convertCore(CoreOp core, DeviceBuilder &device) {
  const Value tile = device.convert(core.getTile());
  OpBuilder builder = device.atEnd();
  auto converted = aie::CoreOp::create(builder, core.getLoc(), builder.getIndexType(), tile,
                                       core->getDiscardableAttrDictionary().getValue());
  converted.setLinkWithAttr(core.getLinkWithAttr());
  if (core.getStackSize())
    converted.setStackSizeAttr(core.getStackSizeAttr());
  mlir::IRMapping mapping;
  core.getContents().cloneInto(&converted.getBody(), mapping);
  return CoreConverter(converted, tileOf(core.getTile()), device).run();
}

} // namespace sluice::amdaie

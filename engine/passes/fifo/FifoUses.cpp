#include "engine/ir/Locations.h"
#include "engine/ir/aie/DmaOps.h"
#include "engine/passes/fifo/FifoPlan.h"
#include "engine/program/ProblemKinds.h"
#include "engine/target/Text.h"

#include <llvm/ADT/MapVector.h>
#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/MemRef/IR/MemRef.h>
#include <mlir/Dialect/SCF/IR/SCF.h>

namespace sluice::passes {
namespace {

namespace arith = mlir::arith;
namespace memref = mlir::memref;
namespace scf = mlir::scf;
using aie::FifoAcquireOp;
using aie::FifoPort;
using aie::FifoReleaseOp;
using mlir::Operation;
using mlir::Value;

/// A core's use of one port of one fifo.
///
/// The core holds a window of objects that moves round the ring. Its position is a variable. Its
/// size is known at each op in nearly every core, and is otherwise a variable too. Every lock
/// amount is a literal, as older compilers require.
class PortLowering {
public:
  PortLowering(aie::CoreOp core, const FifoEnd &end, FifoPort port, std::vector<Operation *> uses)
      : m_core(core), m_end(end), m_storage(end.storage()), m_port(port), m_uses(std::move(uses)),
        m_builder(core.getContext()), m_location(core.getLoc()) {}

  Result<void> run() {
    if (auto valid = check(); !valid)
      return valid;
    if (m_storage.buffers.size() > 1)
      m_position = createVariable();
    if (!findHeldCounts())
      m_held = createVariable();
    for (Operation *use : m_uses) {
      m_builder.setInsertionPoint(use);
      m_location = use->getLoc();
      if (auto acquire = llvm::dyn_cast<FifoAcquireOp>(use))
        lower(acquire);
      else
        lower(llvm::cast<FifoReleaseOp>(use));
      use->erase();
    }
    return {};
  }

private:
  static std::int64_t sizeOf(Operation *use) {
    auto acquire = llvm::dyn_cast<FifoAcquireOp>(use);
    return acquire ? acquire.getSize() : llvm::cast<FifoReleaseOp>(use).getSize();
  }

  Result<void> check() {
    const auto refuse = [&](Operation *op, const char *pattern) {
      return fail(problem::brokenRule, text(pattern, aie::FifoOp(m_end.fifo).getSymName()),
                  ir::locationOf(op));
    };
    if (m_end.isStream())
      return refuse(m_uses.front(), "this end of @{0} is a stream port, which has no objects");
    if (m_end.link && m_end.link->outputs.front()->tileId == aie::tileIdOf(m_core.getTile()))
      return refuse(m_uses.front(),
                    "the DMAs of a link own @{0} on this tile, so its core cannot use it");
    if (m_storage.buffers.empty())
      return refuse(m_uses.front(), "@{0} has a depth of 0 on this tile, and so no objects");

    // Loops that have uses in loops of their own cannot be judged by counting.
    llvm::MapVector<Operation *, std::int64_t> surplus;
    llvm::DenseSet<Operation *> outer;
    for (Operation *use : m_uses)
      if (auto loop = use->getParentOfType<scf::ForOp>()) {
        surplus[loop] +=
            (llvm::isa<FifoAcquireOp>(use) ? 1 : -1) * std::min<std::int64_t>(sizeOf(use), 1 << 30);
        while ((loop = loop->getParentOfType<scf::ForOp>()))
          outer.insert(loop);
      }
    for (Operation *use : m_uses)
      if (Operation *loop = use->getParentOfType<scf::ForOp>();
          llvm::isa<FifoReleaseOp>(use) && surplus.lookup(loop) < 0 && !outer.contains(loop))
        return refuse(use, "this loop releases more objects of @{0} than it acquires");
    return {};
  }

  /// Succeeds if every block that may run more or less than once leaves as many held as it found.
  bool findHeldCounts() {
    // The blocks that the last use was in, from the outermost, with the count at their start.
    std::vector<std::pair<mlir::Block *, std::int64_t>> open;
    std::int64_t held = 0;
    const auto closeUntil = [&](Operation *next) {
      for (; !open.empty() && !(next && open.back().first->findAncestorOpInBlock(*next));
           open.pop_back())
        if (open.back().second != held)
          return false;
      return true;
    };
    for (Operation *use : m_uses) {
      if (!closeUntil(use))
        return false;
      const std::size_t depth = open.size();
      for (mlir::Block *block = use->getBlock(); depth == 0 || block != open[depth - 1].first;
           block = block->getParentOp()->getBlock()) {
        const bool isTop = block->getParentOp() == m_core;
        if (!isTop || !m_core.getBody().hasOneBlock())
          open.insert(open.begin() + static_cast<std::ptrdiff_t>(depth), {block, held});
        if (isTop)
          break;
      }
      m_heldBefore[use] = held;
      held = llvm::isa<FifoAcquireOp>(use) ? std::max(held, sizeOf(use)) : held - sizeOf(use);
    }
    return closeUntil(nullptr);
  }

  Value constant(std::int64_t number) {
    return arith::ConstantOp::create(
        m_builder, m_location, m_builder.getI32IntegerAttr(static_cast<std::int32_t>(number)));
  }
  Value load(Value variable) {
    return memref::LoadOp::create(m_builder, m_location, variable, mlir::ValueRange());
  }
  void store(Value value, Value variable) {
    memref::StoreOp::create(m_builder, m_location, value, variable, mlir::ValueRange());
  }
  Value asIndex(Value number) {
    return arith::IndexCastOp::create(m_builder, m_location, m_builder.getIndexType(), number);
  }

  Value createVariable() {
    m_builder.setInsertionPointToStart(&m_core.getBody().front());
    const Value variable = memref::AllocaOp::create(
        m_builder, m_location, mlir::MemRefType::get({}, m_builder.getI32Type()));
    store(constant(0), variable);
    return variable;
  }

  void useLock(aie::LockAction action, std::int64_t objects) {
    if (m_storage.locks.empty() || objects <= 0)
      return;
    const bool isFree = (m_port == FifoPort::Produce) != (action == aie::LockAction::Release);
    aie::LockOp lock = isFree ? m_storage.locks.front().free : m_storage.locks.front().full;
    aie::UseLockOp::create(m_builder, m_location, lock, action, objects * m_end.repeats());
  }

  /// The object that is `offset` places into the window.
  Value objectAt(std::int64_t offset) {
    const std::int64_t depth = std::ssize(m_storage.buffers);
    if (!m_position)
      return m_storage.buffers.front();
    const auto cases = llvm::to_vector(llvm::seq<std::int64_t>(1, depth));
    auto choice =
        scf::IndexSwitchOp::create(m_builder, m_location, m_storage.buffers.front().getType(),
                                   asIndex(load(m_position)), cases, cases.size());
    const mlir::OpBuilder::InsertionGuard guard(m_builder);
    // The default region comes first, and serves position 0.
    for (const auto [position, region] : llvm::enumerate(choice->getRegions())) {
      m_builder.createBlock(&region);
      scf::YieldOp::create(m_builder, m_location, m_storage.buffers[(position + offset) % depth]);
    }
    return choice.getResult(0);
  }

  /// Through a link, the storage may have the shape of the other fifo's objects.
  void replaceByObject(Value old, std::int64_t offset) {
    Value object = objectAt(offset);
    if (const auto type = llvm::cast<mlir::MemRefType>(old.getType()); type != object.getType())
      object = memref::ReinterpretCastOp::create(m_builder, m_location, type, object, 0,
                                                 type.getShape(), type.getStridesAndOffset().first);
    old.replaceAllUsesWith(object);
  }

  void lower(FifoAcquireOp acquire) {
    if (m_held) {
      const Value held = load(m_held);
      const Value wanted = constant(acquire.getSize());
      const Value first = asIndex(held);
      const Value last = asIndex(wanted);
      auto loop = scf::ForOp::create(m_builder, m_location, first, last, asIndex(constant(1)));
      store(arith::MaxSIOp::create(m_builder, m_location, held, wanted), m_held);
      const mlir::OpBuilder::InsertionGuard guard(m_builder);
      m_builder.setInsertionPointToStart(loop.getBody());
      useLock(aie::LockAction::AcquireGreaterEqual, 1);
    } else {
      useLock(aie::LockAction::AcquireGreaterEqual, acquire.getSize() - m_heldBefore[acquire]);
    }
    for (const mlir::OpResult result : acquire->getResults()) {
      if (!llvm::isa<aie::SubviewType>(result.getType())) {
        replaceByObject(result, result.getResultNumber());
        continue;
      }
      const auto users = llvm::to_vector(result.getUsers());
      for (Operation *user : llvm::reverse(users)) {
        replaceByObject(user->getResult(0), llvm::cast<aie::FifoAccessOp>(user).getIndex());
        user->erase();
      }
    }
  }

  void lower(FifoReleaseOp release) {
    useLock(aie::LockAction::Release, release.getSize());
    if (m_held) {
      const Value held = load(m_held);
      store(arith::SubIOp::create(m_builder, m_location, held, constant(release.getSize())),
            m_held);
    }
    if (!m_position)
      return;
    // The cores have no divider, so the position wraps by a comparison.
    const std::int64_t depth = std::ssize(m_storage.buffers);
    const Value position = load(m_position);
    const Value moved =
        arith::AddIOp::create(m_builder, m_location, position, constant(release.getSize() % depth));
    const Value size = constant(depth);
    const Value isInside =
        arith::CmpIOp::create(m_builder, m_location, arith::CmpIPredicate::slt, moved, size);
    const Value wrapped = arith::SubIOp::create(m_builder, m_location, moved, size);
    store(arith::SelectOp::create(m_builder, m_location, isInside, moved, wrapped), m_position);
  }

  aie::CoreOp m_core;
  const FifoEnd &m_end;
  const FifoEnd &m_storage;
  FifoPort m_port;
  /// Acquires and releases, in text order.
  std::vector<Operation *> m_uses;
  llvm::DenseMap<Operation *, std::int64_t> m_heldBefore;
  /// Null where there is no need of them.
  Value m_position;
  Value m_held;
  mlir::OpBuilder m_builder;
  mlir::Location m_location;
};

} // namespace

Result<void> lowerFifoUses(aie::CoreOp core, const FifoPlan &plan) {
  llvm::MapVector<std::pair<mlir::StringAttr, FifoPort>, std::vector<Operation *>> uses;
  core.walk([&](Operation *op) {
    if (auto acquire = llvm::dyn_cast<FifoAcquireOp>(op))
      uses[{acquire.getObjFifoNameAttr().getAttr(), acquire.getPort()}].push_back(op);
    else if (auto release = llvm::dyn_cast<FifoReleaseOp>(op))
      uses[{release.getObjFifoNameAttr().getAttr(), release.getPort()}].push_back(op);
  });
  if (!uses.empty())
    core.getContext()->loadDialect<arith::ArithDialect, memref::MemRefDialect, scf::SCFDialect>();
  for (auto &[key, ops] : uses) {
    const auto [fifo, port] = key;
    const FifoEnd &end = *plan.endAt(fifo, port, *aie::tileIdOf(core.getTile()));
    if (auto lowered = PortLowering(core, end, port, std::move(ops)).run(); !lowered)
      return lowered;
  }
  return {};
}

} // namespace sluice::passes

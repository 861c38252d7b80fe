#include "engine/ir/Locations.h"
#include "engine/ir/aiex/CommandOps.h"
#include "engine/ir/aiex/ShorthandOps.h"
#include "engine/ir/aiex/TaskOps.h"
#include "engine/passes/lower/Allocation.h"
#include "engine/passes/lower/Chains.h"
#include "engine/target/Text.h"

#include <llvm/ADT/MapVector.h>
#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/MemRef/IR/MemRef.h>

namespace sluice::passes {

namespace {

namespace arith = mlir::arith;

constexpr std::size_t maxParameters = 32;
/// The firmware clears the two low bits of what it writes, so the host shifts its values up.
constexpr int valueShift = 2;

class ScratchpadLowering {
public:
  explicit ScratchpadLowering(aie::DeviceOp device)
      : m_device(device), m_builder(device.getContext()) {
    for (aiex::ScratchpadParameterOp parameter :
         device->getBlock()->getOps<aiex::ScratchpadParameterOp>())
      m_indices.try_emplace(parameter.getSymNameAttr(), static_cast<int>(m_indices.size()));
  }

  Result<void> run() {

    if (m_indices.size() > maxParameters)
      m_checks.reject(
          m_device,
          text("the scratchpad holds {0} parameters, not {1}", maxParameters, m_indices.size()),
          problem::memoryExhausted);

    for (const aie::CoreOp core : m_device.getOps<aie::CoreOp>())
      lowerCore(core);
    // Sequences can be long, and most modules have no parameters.
    if (!m_indices.empty()) {
      m_device->walk([&](aiex::MemcpyOp op) { numberOffset(op); });
      m_device->walk([&](aie::DmaBdOp op) { numberOffset(op); });
      for (const aie::RuntimeSequenceOp sequence : m_device.getOps<aie::RuntimeSequenceOp>())
        lowerSequence(sequence);
    }
    if (m_checks.problem())
      return tl::unexpected(*m_checks.problem());
    return {};
  }

private:
  int indexOf(mlir::Operation *user, mlir::FlatSymbolRefAttr name) {
    if (!m_indices.contains(name.getAttr()))
      m_checks.reject(user, text("the module has no scratchpad parameter @{0}", name.getValue()));
    m_isUsed = true;
    return m_indices.lookup(name.getAttr());
  }

  mlir::NamedAttribute unsignedAttr(llvm::StringRef name, unsigned width, std::int64_t value) {
    return {name, m_builder.getIntegerAttr(m_builder.getIntegerType(width, false), value)};
  }

  template <typename Op>
  void numberOffset(Op op) {
    if (!op.getOffsetParameterAttr())
      return;
    const int index = indexOf(op, op.getOffsetParameterAttr());
    op.setOffsetStateTableIdxAttr(
        m_builder.getIntegerAttr(m_builder.getIntegerType(8, false), index));
    op.removeOffsetParameterAttr();
  }

  aie::BufferOp bufferFor(aiex::ReadScratchpadParameterOp read, mlir::Value tile) {
    aie::BufferOp &buffer = m_buffers[{indexOf(read, read.getParameterAttr()), tile}];
    if (!buffer) {
      const TileId id = aie::tileIdOf(tile).value_or(TileId{});
      m_builder.setInsertionPointAfterValue(tile);
      buffer = aie::BufferOp::create(m_builder, read.getLoc(),
                                     mlir::MemRefType::get({2}, m_builder.getI32Type()), tile,
                                     text("__param_{0}_{1}_{2}_{3}", read.getParameter(), id.column,
                                          id.row, m_buffers.size() - 1));
    }
    return buffer;
  }

  void lowerRead(aiex::ReadScratchpadParameterOp read, mlir::Value tile) {
    read.getContext()->loadDialect<arith::ArithDialect, mlir::memref::MemRefDialect>();
    const aie::BufferOp buffer = bufferFor(read, tile);
    const mlir::Location location = read.getLoc();
    const mlir::Type type = read.getType();
    if (!type.isIntOrFloat() || type.getIntOrFloatBitWidth() > 32 || type.isF32()) {
      m_checks.reject(read, "a scratchpad parameter carries 30 bits: an integer, or a float of 16");
      return;
    }
    m_builder.setInsertionPoint(read);
    const mlir::Value first = arith::ConstantIndexOp::create(m_builder, location, 0);
    const mlir::Value word =
        mlir::memref::LoadOp::create(m_builder, location, buffer->getResult(0), first);
    const mlir::Value shift = arith::ConstantIntOp::create(m_builder, location, valueShift, 32);
    mlir::Value value = arith::ShRUIOp::create(m_builder, location, word, shift);
    if (const unsigned width = type.getIntOrFloatBitWidth(); width < 32)
      value = arith::TruncIOp::create(m_builder, location, m_builder.getIntegerType(width), value);
    if (value.getType() != type)
      value = arith::BitcastOp::create(m_builder, location, type, value);
    read.replaceAllUsesWith(value);
    read.erase();
  }

  /// The core waits at its start until the sequence has handed over the parameters.
  void lowerCore(aie::CoreOp core) {
    bool reads = false;
    core->walk([&](aiex::ReadScratchpadParameterOp read) {
      reads = true;
      lowerRead(read, core.getTile());
    });
    if (!core.getEmitParameterSyncPreamble().value_or(reads))
      return;
    m_builder.setInsertionPointAfterValue(core.getTile());
    const mlir::Value lock =
        aie::LockOp::create(m_builder, core.getLoc(), core.getTile(), std::nullopt, 0, "");
    m_builder.setInsertionPointToStart(&core.getBody().front());
    aie::UseLockOp::create(m_builder, core.getLoc(), lock, aie::LockAction::Acquire, 1);
    core.setEmitParameterSyncPreamble(false);
    m_locks.push_back(lock);
  }

  void lowerSequence(aie::RuntimeSequenceOp sequence) {
    bool syncs = false;
    sequence->walk([&](aiex::SyncScratchpadOp sync) {
      syncs = true;
      m_builder.setInsertionPoint(sync);
      handOver(sync.getLoc());
      sync.erase();
    });
    if (!sequence.getEmitParameterSyncPreamble().value_or(m_isUsed && !syncs))
      return;
    m_builder.setInsertionPointToStart(sequence.getBody());
    handOver(sequence.getLoc());
    sequence.setEmitParameterSyncPreamble(false);
  }

  void handOver(mlir::Location location) {
    aiex::CreateScratchpadOp::create(
        m_builder, location, mlir::TypeRange(), mlir::ValueRange(),
        {unsignedAttr("size", 32, bytesPerWord * static_cast<std::int64_t>(m_indices.size()))});
    for (auto [key, buffer] : m_buffers) {
      const auto name = mlir::FlatSymbolRefAttr::get(buffer.getSymNameAttr());
      aiex::Write32Op::create(m_builder, location, 0U, 0U).setBufferAttr(name);
      aiex::UpdateFromScratchpadOp::create(m_builder, location, mlir::TypeRange(),
                                           mlir::ValueRange(),
                                           {unsignedAttr("state_table_idx", 8, key.first),
                                            unsignedAttr("address", 32, 0),
                                            {"buffer", name}});
    }
    for (const mlir::Value lock : m_locks)
      aiex::SetLockOp::create(m_builder, location, lock, 1);
  }

  aie::DeviceOp m_device;
  mlir::OpBuilder m_builder;
  llvm::DenseMap<mlir::StringAttr, int> m_indices;
  /// By parameter and tile.
  llvm::MapVector<std::pair<int, mlir::Value>, aie::BufferOp> m_buffers;
  std::vector<mlir::Value> m_locks;
  bool m_isUsed = false;
  Evaluator m_checks;
};

} // namespace

Result<void> lowerScratchpad(aie::DeviceOp device) { return ScratchpadLowering(device).run(); }

} // namespace sluice::passes

#include "engine/passes/plain/Plain.h"

#include "engine/ir/Locations.h"
#include "engine/ir/Writer.h"
#include "engine/ir/aie/DmaOps.h"
#include "engine/ir/aie/Format.h"
#include "engine/ir/aiex/CommandOps.h"
#include "engine/ir/aiex/TaskOps.h"
#include "engine/ir/reading/Masks.h"
#include "engine/ir/sluice/AttributeNames.h"
#include "engine/passes/lower/Chains.h"
#include "engine/passes/plain/ProblemKinds.h"
#include "engine/passes/plain/Restate.h"
#include "engine/target/Text.h"

#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/MemRef/IR/MemRef.h>
#include <mlir/Dialect/SCF/IR/SCF.h>

namespace sluice::passes {
namespace {

using ir::Syntax;
using mlir::Operation;

/// The largest size that mlir-aie accepts in a static BD, although the field holds 1023.
constexpr std::int64_t maxStaticSize = 512;

/// Whether mlir-aie lowers the sequence as Sluice does. It gives the tasks of other tiles than
/// shims wrong addresses and IDs, and refuses those with one lock. Its generations differ in which
/// loops, patterns and commands they take, so a sequence is not trusted with an older one.
bool compilesFaithfully(aie::RuntimeSequenceOp sequence, Syntax syntax) {
  const mlir::WalkResult walk = sequence.walk([&](Operation *op) {
    bool isFaithful = true;
    if (llvm::isa<aiex::ConfigureTaskOp, aiex::StartBdChainOp>(op))
      isFaithful = aie::tileKindOf(llvm::isa<aiex::ConfigureTaskOp>(op)
                                       ? op->getOperand(0)
                                       : op->getOperands().back()) == TileKind::Shim;
    else if (auto push = llvm::dyn_cast<aiex::PushQueueOp>(op))
      isFaithful =
          push.getChannelId().tile.kind() != TileKind::Memtile || syntax >= Syntax::August2026;
    else if (llvm::isa<aie::DmaBdOp>(op))
      isFaithful = llvm::range_size(op->getBlock()->getOps<aie::UseLockOp>()) != 1;
    return isFaithful ? mlir::WalkResult::advance() : mlir::WalkResult::interrupt();
  });
  const Syntax written = aie::syntaxOf(sequence);
  return !walk.wasInterrupted() && written <= syntax && written != Syntax::Iree;
}

/// mlir-aie's back end aborts on a BD that uses only one lock, so the other use becomes a no-op.
void pairLockUses(mlir::Block &block) {
  const auto uses = block.getOps<aie::UseLockOp>();
  if (!llvm::hasSingleElement(uses))
    return;
  aie::UseLockOp use = *uses.begin();
  mlir::OpBuilder builder(bdOf(block));
  if (use.isRelease()) {
    aie::UseLockOp::create(builder, use.getLoc(), use.getLock(), aie::LockAction::Acquire, 0)
        .setAcqEn(false);
  } else {
    builder.setInsertionPointAfter(bdOf(block));
    aie::UseLockOp::create(builder, use.getLoc(), use.getLock(), aie::LockAction::Release, 0);
  }
}

/// Splits a size that mlir-aie would refuse in two, or drops dimensions that only say "linear".
bool shrinkSizes(aie::DmaBdOp bd, TileKind kind) {
  auto sizes =
      mlir::getConstantIntValues(bd.getMixedSizes()).value_or(llvm::SmallVector<std::int64_t>());
  auto strides =
      mlir::getConstantIntValues(bd.getMixedStrides()).value_or(llvm::SmallVector<std::int64_t>());
  const auto isLarge = [](std::int64_t size) { return size > maxStaticSize; };
  if (llvm::none_of(sizes, isLarge) || kind == TileKind::Shim)
    return true;
  const std::int64_t grain =
      std::max<std::int64_t>(1, 32 / aie::elementBitsOf(bd.getBuffer().getType()));
  if (strides == llvm::SmallVector<std::int64_t>{1} && !bd.getPadDimensions())
    sizes = strides = {};
  for (auto *size = llvm::find_if(sizes, isLarge); size != sizes.end();
       size = llvm::find_if(sizes, isLarge)) {
    const std::ptrdiff_t level = size - sizes.begin();
    std::int64_t inner = maxStaticSize;
    while (inner > 1 && (*size % inner != 0 || (size + 1 == sizes.end() && inner % grain != 0)))
      --inner;
    if (inner == 1 || bd.getPadDimensions() || std::ssize(sizes) >= resourcesOf(kind).dimensions)
      return false;
    sizes.insert(size, std::exchange(*size, inner) / inner);
    strides.insert(strides.begin() + level, strides[level] * inner);
  }
  bd.assignDimensions(sizes, strides);
  return true;
}

Result<void> legaliseChains(aie::DeviceOp device, Syntax syntax) {
  for (const StaticTask &task : staticTasksOf(device))
    for (mlir::Block *block : task.blocks) {
      pairLockUses(*block);
      aie::DmaBdOp bd = bdOf(*block);
      if (bd.getIteration() && syntax < Syntax::August2026)
        return refuseChain(
            task.channel,
            "iterates, which mlir-aie can say only since August 2026; write that syntax",
            bd.getLoc());
      if (!shrinkSizes(bd, task.channel.tile.kind()))
        return refuseChain(task.channel,
                           text("has a size above {0}, which mlir-aie refuses", maxStaticSize),
                           bd.getLoc());
    }
  return {};
}

/// Before August 2026 a core could have no stack variables, so they go into a buffer of its tile.
void moveVariablesToBuffer(aie::CoreOp core) {
  llvm::SmallVector<mlir::memref::AllocaOp> variables;
  for (auto variable : core.getBody().front().getOps<mlir::memref::AllocaOp>())
    if (variable.getType().getRank() == 0 && variable.getType().getElementType().isInteger(32) &&
        llvm::all_of(variable->getUsers(),
                     llvm::IsaPred<mlir::memref::LoadOp, mlir::memref::StoreOp>))
      variables.push_back(variable);
  if (variables.empty())
    return;
  mlir::OpBuilder builder(core);
  const TileId tile = *aie::tileIdOf(core.getTile());
  auto buffer = aie::BufferOp::create(
      builder, core.getLoc(), mlir::MemRefType::get({std::ssize(variables)}, builder.getI32Type()),
      core.getTile(), text("fifo_positions_{0}_{1}", tile.column, tile.row));
  for (auto [index, variable] : llvm::enumerate(variables)) {
    builder.setInsertionPoint(variable);
    const mlir::Value position = mlir::arith::ConstantIndexOp::create(
        builder, variable.getLoc(), static_cast<std::int64_t>(index));
    for (Operation *user : llvm::to_vector(variable->getUsers()))
      user->insertOperands(user->getNumOperands(), position);
    variable.replaceAllUsesWith(buffer.getResult());
    variable.erase();
  }
}

/// Before August 2026 a lock's amount was a literal, so a computed one is taken or given one by
/// one.
Result<void> countAmountsOut(aie::CoreOp core) {
  Result<void> result;
  core.walk([&](aie::UseLockOp use) {
    if (aie::constantOf(use.getMixedAmount()))
      return;
    if (use.getAction() == aie::LockAction::Acquire || !core.getBody().hasOneBlock()) {
      result =
          fail(problem::notExpressible,
               "mlir-aie can compute a lock's amount only since August 2026; write that syntax",
               ir::locationOf(use));
      return;
    }
    mlir::OpBuilder builder(use);
    core.getContext()->loadDialect<mlir::scf::SCFDialect>();
    const mlir::Value first = mlir::arith::ConstantIndexOp::create(builder, use.getLoc(), 0);
    const mlir::Value step = mlir::arith::ConstantIndexOp::create(builder, use.getLoc(), 1);
    const mlir::Value last = mlir::arith::IndexCastOp::create(
        builder, use.getLoc(), builder.getIndexType(), use.getDynamicValue());
    use->moveBefore(mlir::scf::ForOp::create(builder, use.getLoc(), first, last, step)
                        .getBody()
                        ->getTerminator());
    use.getDynamicValueMutable().clear();
  });
  return result;
}

void removeSluice(mlir::ModuleOp module) {
  module.walk([](Operation *op) {
    if (op->getName().getDialectNamespace() == "sluice")
      return op->erase();
    for (const mlir::NamedAttribute attribute : llvm::to_vector(op->getDiscardableAttrs()))
      if (attribute.getName().getValue().starts_with(ir::mark::prefix) &&
          attribute.getName() != ir::MaskDialect::textAttribute)
        op->removeDiscardableAttr(attribute.getName());
  });
}

/// Brings the devices and the sequence of the program in line with it.
Result<void> restate(mlir::ModuleOp module, const Lowered &lowered, const Program &expanded,
                     PlainOptions options) {
  const Syntax syntax = options.syntax;
  const bool isRemedied =
      llvm::any_of(lowered.directives, [](const fit::Directives &own) { return own.isActive(); });
  llvm::SmallVector<aie::DeviceOp> devices;
  bool isFaithful = !isRemedied && !options.rawSequence;
  for (const Configuration &configuration : expanded.configurations) {
    devices.push_back(module.lookupSymbol<aie::DeviceOp>(configuration.name));
    for (const auto sequence : devices.back().getOps<aie::RuntimeSequenceOp>())
      isFaithful &= compilesFaithfully(sequence, syntax);
  }
  if (isFaithful)
    return {};

  for (auto [device, before, after] :
       llvm::zip(devices, lowered.program.configurations, expanded.configurations)) {
    for (auto sequence : llvm::make_early_inc_range(device.getOps<aie::RuntimeSequenceOp>())) {
      const bool isChosen = device == devices.front() && sequence.getName() == lowered.sequence;
      Result<void> restated;
      if (isChosen && expanded.sequence)
        restated = restateSequence(sequence, expanded, syntax);
      else if (isRemedied && device == devices.front())
        restated = fail(problem::notExpressible,
                        text("the remedies were worked out for @{0} only, and @{1} would not run "
                             "with them; give it a device of its own",
                             lowered.sequence, sequence.getName()),
                        ir::locationOf(sequence));
      else if (device != devices.front() && expanded.sequence)
        sequence.erase(); // What is run of it is now part of the chosen one.
      if (!restated)
        return restated;
    }
    if (isRemedied || syntax < Syntax::August2026)
      for (auto binding : llvm::make_early_inc_range(device.getOps<aie::RearmBindingOp>()))
        binding.erase();
    if (auto restated = restateConfiguration(device, before, after); !restated)
      return restated;
  }
  return {};
}

} // namespace

Result<std::string> plainIrOf(mlir::ModuleOp module, const Lowered &lowered,
                              const Program &expanded, PlainOptions options) {
  // Plain IR is mlir-aie's, also for a design that was read in IREE's fork.
  if (options.syntax == Syntax::Iree)
    options.syntax = Syntax::March2026;
  const Syntax syntax = options.syntax;
  if (auto restated = restate(module, lowered, expanded, options); !restated)
    return tl::unexpected(std::move(restated.error()));
  removeSluice(module);
  for (const Configuration &configuration : expanded.configurations) {
    auto device = module.lookupSymbol<aie::DeviceOp>(configuration.name);
    Result<void> legal = legaliseChains(device, syntax);
    for (const aie::CoreOp core : device.getOps<aie::CoreOp>())
      if (legal && syntax < Syntax::August2026) {
        moveVariablesToBuffer(core);
        legal = countAmountsOut(core);
      }
    if (!legal)
      return tl::unexpected(std::move(legal.error()));
  }
  return ir::write(module, syntax);
}

} // namespace sluice::passes

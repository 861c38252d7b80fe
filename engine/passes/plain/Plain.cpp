#include "engine/passes/plain/Plain.h"

#include "engine/ir/Locations.h"
#include "engine/ir/Reader.h"
#include "engine/ir/Writer.h"
#include "engine/ir/aie/DmaOps.h"
#include "engine/ir/aie/Format.h"
#include "engine/ir/aiex/CommandOps.h"
#include "engine/ir/reading/Masks.h"
#include "engine/ir/sluice/AttributeNames.h"
#include "engine/passes/lower/Allocation.h"
#include "engine/passes/lower/Chains.h"
#include "engine/passes/lower/ProblemKinds.h"
#include "engine/passes/plain/Faithful.h"
#include "engine/passes/plain/Flows.h"
#include "engine/passes/plain/ProblemKinds.h"
#include "engine/passes/plain/Restate.h"
#include "engine/target/BdFields.h"
#include "engine/target/Text.h"

#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/Func/IR/FuncOps.h>
#include <mlir/Dialect/MemRef/IR/MemRef.h>
#include <mlir/Dialect/SCF/IR/SCF.h>

namespace sluice::passes {
namespace {

using ir::Syntax;
using mlir::Operation;

/// The largest size that mlir-aie accepts in a static BD, although the field holds 1023.
constexpr std::int64_t maxStaticSize = 512;

/// mlir-aie's back end aborts on a BD that uses only one lock, so the other use becomes a no-op. It
/// would drop an acquire of at least 0, or take it for one of exactly 0, so that is disabled.
void pairLockUses(mlir::Block &block) {
  const auto uses = block.getOps<aie::UseLockOp>();
  for (aie::UseLockOp use : uses)
    if (use.getAction() == aie::LockAction::AcquireGreaterEqual &&
        aie::constantOf(use.getMixedAmount()) == 0) {
      use.setAction(aie::LockAction::Acquire);
      use.setAcqEn(false);
    }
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

/// mlir-aie looks for both locks of a BD on the tile of the last.
bool hasLocksOfOneTile(mlir::Block &block) {
  return llvm::all_equal(llvm::map_range(block.getOps<aie::UseLockOp>(), [](aie::UseLockOp use) {
    auto lock = use.getLock().getDefiningOp<aie::LockOp>();
    return lock ? aie::tileIdOf(lock.getTile()) : std::nullopt;
  }));
}

/// Splits a size that mlir-aie would refuse in two, or drops dimensions that only say "linear".
bool shrinkSizes(aie::DmaBdOp bd, TileKind kind) {
  auto sizes =
      mlir::getConstantIntValues(bd.getMixedSizes()).value_or(llvm::SmallVector<std::int64_t>());
  auto strides =
      mlir::getConstantIntValues(bd.getMixedStrides()).value_or(llvm::SmallVector<std::int64_t>());
  const std::int64_t grain =
      std::max<std::int64_t>(1, bitsPerWord / aie::elementBitsOf(bd.getBuffer().getType()));
  const std::int64_t most = std::min(maxStaticSize, limitsOf(BdField::Wrap0, kind).most);
  // The innermost size counts elements, and its field words.
  const auto isLarge = [&](const std::int64_t &size) {
    return size > (&size == &sizes.back() ? std::min(maxStaticSize, most * grain) : most);
  };
  if (llvm::none_of(sizes, isLarge))
    return true;
  if (isContiguous(sizes, strides) && !bd.getPadDimensions() &&
      aie::constantOf(bd.getMixedLength()) <= llvm::product_of(sizes))
    sizes = strides = {};
  for (auto *size = llvm::find_if(sizes, isLarge); size != sizes.end();
       size = llvm::find_if(sizes, isLarge)) {
    const std::ptrdiff_t level = size - sizes.begin();
    std::int64_t inner = most;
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

/// Brings a static BD into a form that mlir-aie takes, or else says what it does that has none.
const char *legaliseBd(const StaticTask &task, mlir::Block &block, Syntax syntax) {
  const TileKind kind = task.channel.tile.kind();
  aie::DmaBdOp bd = bdOf(block);
  pairLockUses(block);
  if (bd.getIteration() && syntax < Syntax::August2026)
    return "iterates, which mlir-aie can say only since August 2026; write that syntax";
  if (bd.getPadDimensions() && (task.padValue != 0 || bd.getPadValue() != 0) &&
      syntax < Syntax::August2026)
    return "pads with a value other than 0, which mlir-aie sets only since August 2026; write that "
           "syntax";
  if (!hasLocksOfOneTile(block))
    return "uses locks of two tiles, which mlir-aie would look for on one";
  if (!takesStrides(bd, kind) || !shrinkSizes(bd, kind))
    return "has sizes or strides that mlir-aie refuses";
  return nullptr;
}

Result<void> legaliseChains(aie::DeviceOp device, Syntax syntax) {
  for (const StaticTask &task : staticTasksOf(device))
    for (mlir::Block *block : task.blocks)
      if (const char *obstacle = legaliseBd(task, *block, syntax))
        return refuseChain(task.channel, obstacle, bdOf(*block).getLoc());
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

/// mlir-aie turns a switch into branches and then strips the memory space from results but not from
/// block arguments. So a switch that only picks such a buffer, as for a fifo, becomes selects.
void selectBuffer(mlir::scf::IndexSwitchOp choice) {
  const auto type = choice.getNumResults() == 1
                        ? llvm::dyn_cast<mlir::MemRefType>(choice.getResult(0).getType())
                        : nullptr;
  const auto onlyYields = [](mlir::Region &arm) { return llvm::hasSingleElement(arm.front()); };
  if (!type || !type.getMemorySpace() || !llvm::all_of(choice->getRegions(), onlyYields))
    return;
  mlir::ImplicitLocOpBuilder builder(choice.getLoc(), choice);
  mlir::Value buffer = choice.getDefaultBlock().back().getOperand(0);
  for (auto [number, arm] : llvm::zip(choice.getCases(), choice.getCaseRegions())) {
    const mlir::Value isChosen =
        mlir::arith::CmpIOp::create(builder, mlir::arith::CmpIPredicate::eq, choice.getArg(),
                                    mlir::arith::ConstantIndexOp::create(builder, number));
    buffer =
        mlir::arith::SelectOp::create(builder, isChosen, arm.front().back().getOperand(0), buffer);
  }
  choice.getResult(0).replaceAllUsesWith(buffer);
  choice.erase();
}

Result<void> legaliseCores(aie::DeviceOp device, Syntax syntax) {
  for (const aie::CoreOp core : device.getOps<aie::CoreOp>())
    core->walk(selectBuffer);
  if (syntax >= Syntax::August2026)
    return {};
  for (const aie::CoreOp core : device.getOps<aie::CoreOp>()) {
    moveVariablesToBuffer(core);
    if (Result<void> counted = countAmountsOut(core); !counted)
      return counted;
  }
  return {};
}

/// An address alone does not hold a buffer in its place: the default scheme of March 2026 moves it
/// to just past that address, and that of August refuses one that is not aligned.
Result<void> pinBuffers(aie::DeviceOp device, Syntax syntax) {
  forEachStatic<aie::BufferOp>(device, [&](aie::BufferOp buffer) {
    auto tile = buffer.getTile().getDefiningOp<aie::TileOp>();
    if (!tile || tile.getId().kind() == TileKind::Shim)
      return;
    tile.setAllocationScheme("basic-sequential");
    if (syntax >= Syntax::August2026 &&
        buffer.getAddress().value_or(0) % busWidthOf(tile.getId().kind()).count != 0)
      buffer.setAligned(false);
  });
  // For the buffers that the cores' variables went into.
  Problems problems;
  Result<void> assigned = assignAddresses(device, AllocationScheme::Sequential, problems);
  const auto shortage = llvm::find_if(problems, std::mem_fn(&Problem::isError));
  if (shortage == problems.end())
    return assigned;
  return fail(problem::notExpressible,
              "before August 2026 a core keeps its place in its fifos in a buffer, and then " +
                  shortage->message,
              shortage->location);
}

bool isMark(mlir::NamedAttribute attribute) {
  return attribute.getName().getValue().starts_with(ir::mark::prefix) &&
         attribute.getName() != ir::MaskDialect::textAttribute;
}

bool isSluices(Operation *op) { return op->getName().getDialectNamespace() == "sluice"; }

/// A device that takes no part was not lowered. Without its marks it would lack its remedies.
void removeSluice(mlir::ModuleOp module, llvm::ArrayRef<aie::DeviceOp> lowered) {
  for (aie::DeviceOp device : llvm::make_early_inc_range(module.getOps<aie::DeviceOp>())) {
    bool hasRemedies = false;
    device.getBody()->walk([&](Operation *op) {
      hasRemedies |= isSluices(op) || llvm::any_of(op->getDiscardableAttrs(), isMark);
    });
    if (hasRemedies && !llvm::is_contained(lowered, device))
      device.erase();
  }
  module.walk([](Operation *op) {
    if (isSluices(op))
      return op->erase();
    for (const mlir::NamedAttribute attribute : llvm::to_vector(op->getDiscardableAttrs()))
      if (isMark(attribute))
        op->removeDiscardableAttr(attribute.getName());
  });
}

/// mlir-aie moves a device's functions into the module, where IREE has declared them already.
void removeOuterTwins(aie::DeviceOp device) {
  for (auto function : device.getOps<mlir::func::FuncOp>())
    if (auto twin = device->getParentOfType<mlir::ModuleOp>().lookupSymbol<mlir::func::FuncOp>(
            function.getName()))
      twin.erase();
}

/// Cores are the user's, and stay as they are.
std::string remarkOnCores(llvm::ArrayRef<aie::DeviceOp> devices) {
  bool hasLinalg = false;
  for (const aie::DeviceOp device : devices)
    device->walk(
        [&](Operation *op) { hasLinalg |= op->getName().getDialectNamespace() == "linalg"; });
  return hasLinalg ? "// aiecc does not lower the linalg ops in these cores: run aie-opt "
                     "--convert-linalg-to-loops first.\n"
                   : "";
}

bool isRemedied(const Lowered &lowered) {
  return llvm::any_of(lowered.directives, std::mem_fn(&fit::Directives::isActive));
}

bool keepsSequences(llvm::ArrayRef<aie::DeviceOp> devices, const Lowered &lowered, Syntax syntax) {
  const auto differs = [](const Problem &found) { return found.kind == problem::compilerDiffers; };
  if (isRemedied(lowered) || llvm::any_of(lowered.program.problems, differs))
    return false;
  for (aie::DeviceOp device : devices)
    for (auto sequence : device.getOps<aie::RuntimeSequenceOp>())
      if (!compilesFaithfully(sequence, syntax, device != devices.front()))
        return false;
  return true;
}

/// The first op that the Program has no command for, so that raw commands would lose it.
Operation *firstUnmodelledIn(aie::RuntimeSequenceOp sequence) {
  Operation *found = nullptr;
  sequence.walk([&](Operation *op) {
    if (!found &&
        (llvm::isa<aiex::ControlPacketOp>(op) || (!op->isRegistered() && ir::mayUseHardware(op))))
      found = op;
  });
  return found;
}

/// Makes the chosen sequence the program's commands.
Result<void> restateSequences(llvm::ArrayRef<aie::DeviceOp> devices, const Lowered &lowered,
                              const Program &expanded, Syntax syntax) {
  for (aie::DeviceOp device : devices)
    for (auto sequence : llvm::make_early_inc_range(device.getOps<aie::RuntimeSequenceOp>())) {
      const bool isOther = device == devices.front() && sequence.getName() != lowered.sequence;
      if (isOther && isRemedied(lowered))
        return fail(problem::notExpressible,
                    text("the remedies were worked out for @{0} only, and @{1} would not run with "
                         "them; give it a device of its own",
                         lowered.sequence, sequence.getName()),
                    ir::locationOf(sequence));
      if (isOther && isTooNewFor(syntax, sequence))
        return fail(problem::notExpressible,
                    text("@{0} needs a later mlir-aie, and only the chosen sequence is rewritten; "
                         "write a later syntax, or give it a device of its own",
                         sequence.getName()),
                    ir::locationOf(sequence));
      if (!isOther && !expanded.sequence &&
          (aie::syntaxOf(sequence) > syntax || isRemedied(lowered)))
        return tl::unexpected(whyNoSequence(expanded, problem::notExpressible));
      if (isOther || !expanded.sequence)
        continue;
      if (Operation *lost = firstUnmodelledIn(sequence); lost && !expanded.sequence->empty())
        return fail(problem::notExpressible, noRawForm, ir::locationOf(lost));
      if (device != devices.front())
        sequence.erase(); // What is run of it is now part of the chosen one.
      else if (Result<void> restated = restateSequence(sequence, expanded, syntax); !restated)
        return restated;
    }
  return {};
}

/// Brings a device in line with its configuration, in words that mlir-aie has.
Result<void> restateDevice(aie::DeviceOp device, const Configuration &before,
                           const Configuration &after, const Commands &sequence, Syntax syntax) {
  if (before.routing != after.routing || !routesAsWritten(device, syntax))
    if (Result<void> restated = restateFlows(device, after, sequence); !restated)
      return restated;
  removeOuterTwins(device);
  return restateConfiguration(device, before, after)
      .and_then([&] { return legaliseChains(device, syntax); })
      .and_then([&] { return legaliseCores(device, syntax); })
      .and_then([&] { return pinBuffers(device, syntax); });
}

} // namespace

Problem whyNoSequence(const Program &program, ProblemKind kind) {
  for (const ProblemKind cause : {problem::scalarNeeded, problem::notModelled})
    for (const Problem &found : program.problems)
      if (found.kind == cause)
        return {kind, "the sequence's commands are not known: " + found.message, found.location};
  return {kind, "the design has no runtime sequence"};
}

Result<std::string> plainIrOf(mlir::ModuleOp module, const Lowered &lowered,
                              const Program &expanded, PlainOptions options) {
  // Plain IR is mlir-aie's, also for a design that was read in IREE's fork.
  if (options.syntax == Syntax::Iree)
    options.syntax = Syntax::March2026;
  const Syntax syntax = options.syntax;
  llvm::SmallVector<aie::DeviceOp> devices;
  for (const Configuration &configuration : expanded.configurations)
    devices.push_back(module.lookupSymbol<aie::DeviceOp>(configuration.name));
  removeSluice(module, devices);

  if (options.rawSequence || !keepsSequences(devices, lowered, syntax))
    if (Result<void> restated = restateSequences(devices, lowered, expanded, syntax); !restated)
      return tl::unexpected(std::move(restated.error()));
  const Commands none;
  for (auto [device, before, after] :
       llvm::zip(devices, lowered.program.configurations, expanded.configurations)) {
    if (isRemedied(lowered) || syntax < Syntax::August2026)
      for (auto binding : llvm::make_early_inc_range(device.getOps<aie::RearmBindingOp>()))
        binding.erase();
    if (Result<void> restated = restateDevice(
            device, before, after, expanded.sequence ? *expanded.sequence : none, syntax);
        !restated)
      return tl::unexpected(std::move(restated.error()));
  }
  return remarkOnCores(devices) + ir::write(module, syntax);
}

} // namespace sluice::passes

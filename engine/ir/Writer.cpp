#include "engine/ir/Writer.h"

#include "engine/ir/Locations.h"
#include "engine/ir/Printing.h"
#include "engine/ir/aie/ArrayOps.h"
#include "engine/ir/aie/DmaOps.h"
#include "engine/ir/aie/FifoOps.h"
#include "engine/ir/aie/Format.h"
#include "engine/ir/aiex/CommandOps.h"
#include "engine/ir/aiex/TaskOps.h"
#include "engine/ir/reading/Masks.h"
#include "engine/ir/reading/Tokens.h"
#include "engine/target/Text.h"

#include <llvm/ADT/TypeSwitch.h>
#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/MemRef/IR/MemRef.h>
#include <mlir/IR/AsmState.h>

namespace sluice::ir {
namespace {

using llvm::StringRef;
using mlir::Operation;

/// The attributes that stand, in this order, for the operands that a command has had since July
/// 2026.
struct Numbers {
  llvm::SmallVector<StringRef, 6> names;
  bool areUnsigned = false;
  /// Operands that come before them.
  unsigned skipped = 0;
};

Numbers numbersOf(Operation *op) {
  return llvm::TypeSwitch<Operation *, Numbers>(op)
      .Case([](aie::UseLockOp) { return Numbers{{"value"}, false, 1}; })
      .Case([](aiex::Write32Op) { return Numbers{{"address", "value"}, true}; })
      .Case<aiex::MaskWrite32Op, aiex::MaskPollOp>(
          [](Operation *) { return Numbers{{"address", "value", "mask"}, true}; })
      .Case([](aiex::SyncOp) {
        return Numbers{{"column", "row", "direction", "channel", "column_num", "row_num"}};
      })
      .Case([](aiex::PushQueueOp) { return Numbers{{"repeat_count", "bd_id"}}; })
      .Case([](aiex::AddressPatchOp) { return Numbers{{"arg_plus"}}; })
      .Case([](aiex::RtpWriteOp) { return Numbers{{"value"}}; })
      .Default([](Operation *) { return Numbers{}; });
}

class Respeller {
public:
  Respeller(Operation *root, Syntax syntax) : m_root(root), m_syntax(syntax) {}

  llvm::SmallVector<Operation *> run() {
    m_root->getContext()->loadDialect<mlir::arith::ArithDialect>();
    m_root->walk([&](Operation *op) {
      const Numbers numbers = numbersOf(op);
      if (!numbers.names.empty())
        m_syntax >= Syntax::August2026 ? toOperands(op, numbers) : toAttributes(op, numbers);
      else if (auto bd = llvm::dyn_cast<aie::DmaBdOp>(op); bd && m_syntax < Syntax::August2026)
        toLiterals(bd);
    });
    return m_before;
  }

private:
  /// At the start of the core, sequence or DMA program, where every generation allows one.
  mlir::Value constantFor(Operation *user, std::int32_t number) {
    Operation *scope = user;
    while (scope != m_root && !llvm::isa<aie::DeviceOp>(scope->getParentOp()))
      scope = scope->getParentOp();
    const bool isInside =
        scope != user &&
        !llvm::isa<aie::DmaOp, aiex::ConfigureTaskOp, aiex::ConfigureTaskForOp>(scope);
    mlir::Value &constant = m_constants[{scope, number}];
    if (constant)
      return constant;
    mlir::OpBuilder builder(scope);
    Operation *&last = m_lastConstants[scope];
    if (last)
      builder.setInsertionPointAfter(last);
    else if (isInside)
      builder.setInsertionPointToStart(&scope->getRegion(0).front());
    last = mlir::arith::ConstantOp::create(builder, mlir::UnknownLoc::get(user->getContext()),
                                           builder.getI32IntegerAttr(number));
    if (!isInside && scope == m_root)
      m_before.push_back(last);
    return constant = last->getResult(0);
  }

  void toOperands(Operation *op, const Numbers &numbers) {
    if (op->getNumOperands() > numbers.skipped)
      return;
    for (const StringRef name : numbers.names) {
      // Only a lock's amount can be left out.
      const std::int64_t number = aie::constantOf(*op->getInherentAttr(name)).value_or(1);
      op->insertOperands(op->getNumOperands(), constantFor(op, static_cast<std::int32_t>(number)));
      op->setInherentAttr(mlir::StringAttr::get(op->getContext(), name), nullptr);
    }
  }

  static void toAttributes(Operation *op, const Numbers &numbers) {
    const auto operands = op->getOperands().drop_front(numbers.skipped);
    if (operands.size() != numbers.names.size() || !llvm::all_of(operands, [](mlir::Value value) {
          return aie::constantOf(value).has_value();
        }))
      return;
    mlir::Builder builder(op->getContext());
    for (const auto [name, value] : llvm::zip(numbers.names, operands)) {
      const std::int64_t number = *aie::constantOf(value);
      op->setAttr(name, numbers.areUnsigned
                            ? builder.getUI32IntegerAttr(static_cast<std::uint32_t>(number))
                            : builder.getI32IntegerAttr(static_cast<std::int32_t>(number)));
    }
    op->eraseOperands(numbers.skipped, operands.size());
  }

  static void toLiterals(aie::DmaBdOp bd) {
    if (const auto offset = aie::constantOf(bd.getDynamicOffset()))
      bd.assignOffset(*offset);
    if (const auto length = aie::constantOf(bd.getDynamicLen()))
      bd.assignLength(*length);
    const auto sizes = mlir::getConstantIntValues(bd.getMixedSizes());
    const auto strides = mlir::getConstantIntValues(bd.getMixedStrides());
    if (sizes && strides)
      bd.assignDimensions(*sizes, *strides);
  }

  Operation *m_root;
  Syntax m_syntax;
  llvm::DenseMap<std::pair<Operation *, std::int64_t>, mlir::Value> m_constants;
  llvm::DenseMap<Operation *, Operation *> m_lastConstants;
  llvm::SmallVector<Operation *> m_before;
};

/// A pad value belonged to the BD until August 2026, and has belonged to its channel since.
void movePadValues(aie::DmaStartOp start, Syntax syntax) {
  const bool toStart = syntax >= Syntax::August2026;
  llvm::DenseSet<mlir::Block *> seen;
  for (mlir::Block *block = start.getFirstBd(); block && seen.insert(block).second;) {
    for (aie::DmaBdOp bd : block->getOps<aie::DmaBdOp>()) {
      if (toStart && bd.getPadValue() != 0)
        start.setPadValueAttr(llvm::cast<mlir::IntegerAttr>(bd.removePadValueAttr()));
      else if (!toStart && bd.getPadDimensions() && start.getPadValue() != 0)
        bd.setPadValueAttr(start.getPadValueAttr());
    }
    auto next = llvm::dyn_cast<aie::NextBdOp>(block->back());
    block = next ? next.getDest() : nullptr;
  }
  if (!toStart)
    start.removePadValueAttr();
}

/// Until October 2025 the name of an allocation was that of a global.
void declareGlobal(aie::ShimDmaAllocationOp allocation) {
  mlir::OpBuilder builder(allocation);
  builder.getContext()->loadDialect<mlir::memref::MemRefDialect>();
  mlir::memref::GlobalOp::create(
      builder, allocation.getLoc(), allocation.getSymName(), builder.getStringAttr("public"),
      mlir::MemRefType::get({1}, builder.getI32Type()), nullptr, false, nullptr);
}

} // namespace

llvm::SmallVector<Operation *> respell(Operation *op, Syntax syntax) {
  return Respeller(op, syntax).run();
}

std::string suggestedNameOf(mlir::Value value) {
  if (const StringRef name = nameOf(value); !name.empty())
    return name.str();
  if (const auto tile = aie::tileIdOf(value))
    return text("tile_{0}_{1}", tile->column, tile->row);
  Operation *op = value.getDefiningOp();
  if (const auto symbol = op ? op->getAttrOfType<mlir::StringAttr>("sym_name") : nullptr)
    return symbol.str();
  return {};
}

void maskUnknownOps(Operation *root) {
  root->walk([](Operation *op) {
    if (op->isRegistered() || !op->hasAttr(MaskDialect::textAttribute))
      return;
    mlir::OpBuilder builder(op);
    Operation *placeholder =
        builder.create(op->getLoc(), builder.getStringAttr(MaskDialect::opName), op->getOperands(),
                       op->getResultTypes(), op->getAttrs());
    op->replaceAllUsesWith(placeholder);
    op->erase();
  });
}

std::string polished(StringRef printed, Syntax syntax) {
  TextChanges changes;
  if (printed.contains(MaskDialect::opName) || syntax <= Syntax::September2025)
    for (ByteRange token = tokenAt(printed, 0); token.size() != 0;
         token = tokenAt(printed, token.end)) {
      if (slice(printed, token) == MaskDialect::opName)
        changes.push_back({{token.begin, token.end + 1}, ""});
      else if (slice(printed, token) == "aie.runtime_sequence" && syntax <= Syntax::September2025)
        changes.push_back({token, "aiex.runtime_sequence"});
    }
  return applied(printed, std::move(changes));
}

mlir::OpPrintingFlags printingFlags() {
  return mlir::OpPrintingFlags().assumeVerified().useLocalScope().printLargeElementsAttrWithHex(-1);
}

std::string write(mlir::ModuleOp module, Syntax syntax, std::vector<SourceLocation> &lines) {
  mlir::OwningOpRef<mlir::ModuleOp> copy = module.clone();
  respell(*copy, syntax);
  maskUnknownOps(*copy);
  copy->walk([&](Operation *op) {
    if (auto start = llvm::dyn_cast<aie::DmaStartOp>(op))
      movePadValues(start, syntax);
    else if (auto allocation = llvm::dyn_cast<aie::ShimDmaAllocationOp>(op);
             allocation && syntax <= Syntax::September2025)
      declareGlobal(allocation);
    if (op->getNumResults() == 1)
      if (const std::string name = suggestedNameOf(op->getResult(0)); !name.empty())
        op->setLoc(named(name, op->getLoc()));
  });

  const Syntax before = aie::syntaxOf(module);
  aie::setSyntax(*module.getContext(), syntax);
  mlir::AsmState::LocationMap places;
  mlir::AsmState state(*copy, printingFlags().printNameLocAsPrefix(), &places);
  std::string printed;
  llvm::raw_string_ostream stream(printed);
  (*copy)->print(stream, state);
  aie::setSyntax(*module.getContext(), before);

  // The printer does not count the line ends inside the text of unknown ops.
  lines.assign(StringRef(printed).count('\n') + 1, {});
  std::size_t uncounted = 0;
  copy->walk<mlir::WalkOrder::PreOrder>([&](Operation *op) {
    if (const auto place = places.find(op);
        place != places.end() && place->second.first + uncounted <= lines.size())
      lines[place->second.first + uncounted - 1] = locationOf(op);
    if (const auto text = op->getAttrOfType<mlir::StringAttr>(MaskDialect::textAttribute))
      uncounted += text.getValue().count('\n');
  });
  return polished(printed, syntax) + '\n';
}

std::string write(mlir::ModuleOp module, Syntax syntax) {
  std::vector<SourceLocation> lines;
  return write(module, syntax, lines);
}

} // namespace sluice::ir

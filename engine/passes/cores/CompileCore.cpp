#include "engine/passes/cores/CompileCore.h"

#include "engine/ir/Reader.h"
#include "engine/ir/aie/ArrayOps.h"
#include "engine/ir/aie/DmaOps.h"
#include "engine/passes/cores/CoreCompiler.h"
#include "engine/program/ProblemKinds.h"
#include "engine/target/Text.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/TypeSwitch.h>
#include <mlir/Dialect/ControlFlow/IR/ControlFlowOps.h>
#include <mlir/Dialect/Func/IR/FuncOps.h>
#include <mlir/Dialect/MemRef/IR/MemRef.h>
#include <mlir/Dialect/SCF/IR/SCF.h>
#include <mlir/Interfaces/DestinationStyleOpInterface.h>
#include <mlir/Interfaces/IndexingMapOpInterface.h>

namespace sluice::passes {

namespace cores {

namespace scf = mlir::scf;
namespace cf = mlir::cf;
using code::Call;
using code::Edge;

mlir::Operation *findSymbol(mlir::Operation *user, mlir::StringAttr name,
                            const Bindings &bindings) {
  for (mlir::Operation *scope = user->getParentOp(); scope != nullptr; scope = scope->getParentOp())
    if (scope->hasTrait<mlir::OpTrait::SymbolTable>())
      if (mlir::Operation *symbol = bindings.surroundings().symbols.lookupSymbolIn(scope, name))
        return symbol;
  return nullptr;
}

namespace {

/// After inlining. A core's program memory holds a few thousand instructions.
constexpr std::int64_t mostOps = 1'000'000;

bool isMemref(mlir::Value value) { return llvm::isa<mlir::BaseMemRefType>(value.getType()); }

/// Whether an op that is not compiled could do more than compute and touch its memrefs.
bool hasHiddenEffects(mlir::Operation *op) {
  const auto check = [](mlir::Operation *each) {
    const llvm::StringRef name = each->getName().getStringRef();
    const bool hides =
        each->isRegistered()
            ? llvm::isa<mlir::CallOpInterface, mlir::memref::ExtractAlignedPointerAsIndexOp>(
                  each) ||
                  name.starts_with("aie.") || name.starts_with("aiex.")
            : ir::mayUseHardware(each) || name.contains(".call");
    return hides && name != "aiex.read_scratchpad_parameter" ? mlir::WalkResult::interrupt()
                                                             : mlir::WalkResult::advance();
  };
  return op->walk(check).wasInterrupted();
}

/// What the ops of linalg become that visit an element of their output more than once.
enum class Reductions : std::uint8_t { Loops, Calls };

class CoreCompiler {
public:
  CoreCompiler(const CoreSurroundings &surroundings, Reductions reductions)
      : m_bindings(m_code, surroundings), m_reductions(reductions) {}

  std::shared_ptr<const CoreCode> compile(aie::CoreOp core, Problems &problems);

private:
  /// The blocks of one region, each of which is compiled after one that branches to it.
  struct Blocks {
    llvm::DenseMap<mlir::Block *, int> numbers;
    llvm::SmallVector<mlir::Block *> pending;
  };

  void compile(mlir::Operation *op);
  /// Compiles all but the terminator, which it returns.
  mlir::Operation *compileBody(mlir::Block &block);
  /// Compiles a region whose arguments are bound. It leaves its results at block `exit`.
  void compileRegion(mlir::Region &region, int exit);
  /// Continues after the region, with `results` bound to its own.
  void inlineRegion(mlir::Region &region, mlir::ValueRange results);
  void compileTerminator(mlir::Operation *op, Blocks &blocks, int exit);
  Edge edgeTo(mlir::Block *block, mlir::ValueRange arguments, Blocks &blocks);
  /// Takes the edge if the two are equal, and otherwise continues.
  void branchIfEqual(Reg a, const llvm::APInt &b, Edge edge);

  bool compileControl(mlir::Operation *op);
  void compileFor(const code::CodeBuilder::Range &range, mlir::Block &body,
                  mlir::ValueRange initial, mlir::ValueRange results);
  bool compileAffineFor(mlir::Operation *op);
  bool compileLoopNest(mlir::LoopLikeOpInterface nest, unsigned depth);
  bool compileStructured(mlir::Operation *op);
  void compileElements(mlir::Operation *op, llvm::ArrayRef<Reg> trips, Regs counters);
  void compileIf(scf::IfOp op);
  void compileWhile(scf::WhileOp op);
  void compileSwitch(scf::IndexSwitchOp op);
  void compileCall(mlir::func::CallOp op);

  bool compileHardwareOp(mlir::Operation *op);
  void compileUseLock(aie::UseLockOp op);
  void compileOpaque(mlir::Operation *op);
  void callInvisible(mlir::Operation *op, Call call, llvm::ArrayRef<mlir::Value> operands);
  void stopAt(mlir::Operation *op, std::string obstacle);

  code::CodeBuilder m_code;
  Bindings m_bindings;
  Reductions m_reductions;
  bool m_loopsOverReduction = false;
  llvm::SmallVector<mlir::Operation *> m_callStack;
  std::int64_t m_opCount = 0;
};

std::shared_ptr<const CoreCode> CoreCompiler::compile(aie::CoreOp core, Problems &problems) {
  inlineRegion(core.getBody(), {});
  if (m_opCount > mostOps)
    problems.push_back(
        {problem::inputTooLarge,
         text("this core has more than {0} ops once its functions are inlined", mostOps),
         m_bindings.surroundings().locate(core)});
  Problems repeated;
  return m_code.finish(
      m_loopsOverReduction
          ? CoreCompiler(m_bindings.surroundings(), Reductions::Calls).compile(core, repeated)
          : nullptr);
}

void CoreCompiler::compile(mlir::Operation *op) {
  ++m_opCount;
  m_code.setLocation(m_bindings.surroundings().locate(op));
  if (!compileHardwareOp(op) && !compileArithmetic(op, m_bindings) && !compileControl(op) &&
      !compileMemoryOp(op, m_bindings))
    compileOpaque(op);
}

mlir::Operation *CoreCompiler::compileBody(mlir::Block &block) {
  for (mlir::Operation &op : block.without_terminator())
    compile(&op);
  return &block.back();
}

void CoreCompiler::compileRegion(mlir::Region &region, int exit) {
  if (region.empty())
    return m_code.jump({exit});
  Blocks blocks;
  compileTerminator(compileBody(region.front()), blocks, exit);
  while (!blocks.pending.empty()) {
    mlir::Block *block = blocks.pending.pop_back_val();
    m_code.moveTo(blocks.numbers[block]);
    compileTerminator(compileBody(*block), blocks, exit);
  }
}

void CoreCompiler::inlineRegion(mlir::Region &region, mlir::ValueRange results) {
  if (region.hasOneBlock() && region.front().back().hasTrait<mlir::OpTrait::ReturnLike>())
    return m_bindings.bind(results, compileBody(region.front())->getOperands());
  const int exit = m_code.addBlock(m_bindings.bindFresh(results));
  compileRegion(region, exit);
  m_code.moveTo(exit);
}

Edge CoreCompiler::edgeTo(mlir::Block *block, mlir::ValueRange arguments, Blocks &blocks) {
  std::vector<Reg> passed = m_bindings.passed(arguments);
  const auto [entry, isNew] = blocks.numbers.try_emplace(block);
  if (isNew) {
    entry->second = m_code.addBlock(m_bindings.bindFresh(block->getArguments()));
    blocks.pending.push_back(block);
  }
  return {entry->second, std::move(passed)};
}

void CoreCompiler::branchIfEqual(Reg a, const llvm::APInt &b, Edge edge) {
  const int otherwise = m_code.addBlock();
  m_code.branch(m_code.compute(Opcode::Equal, a, m_code.constant(b)), std::move(edge), {otherwise});
  m_code.moveTo(otherwise);
}

void CoreCompiler::compileTerminator(mlir::Operation *op, Blocks &blocks, int exit) {
  m_code.setLocation(m_bindings.surroundings().locate(op));
  if (auto jump = llvm::dyn_cast<cf::BranchOp>(op)) {
    m_code.jump(edgeTo(jump.getDest(), jump.getDestOperands(), blocks));
  } else if (auto branch = llvm::dyn_cast<cf::CondBranchOp>(op)) {
    Edge ifTrue = edgeTo(branch.getTrueDest(), branch.getTrueDestOperands(), blocks);
    Edge ifFalse = edgeTo(branch.getFalseDest(), branch.getFalseDestOperands(), blocks);
    m_code.branch(m_bindings.numberOf(branch.getCondition()), std::move(ifTrue),
                  std::move(ifFalse));
  } else if (auto choice = llvm::dyn_cast<cf::SwitchOp>(op);
             choice && widthOf(choice.getFlag().getType())) {
    if (const auto values = choice.getCaseValues())
      for (const auto [index, value] : llvm::enumerate(values->getValues<llvm::APInt>()))
        branchIfEqual(
            m_bindings.numberOf(choice.getFlag()), value,
            edgeTo(choice.getCaseDestinations()[index], choice.getCaseOperands(index), blocks));
    m_code.jump(edgeTo(choice.getDefaultDestination(), choice.getDefaultOperands(), blocks));
  } else if (op->hasTrait<mlir::OpTrait::ReturnLike>() &&
             !llvm::isa<aie::CoreOp>(op->getParentOp())) {
    m_code.jump({exit, m_bindings.passed(op->getOperands())});
  } else {
    if (!llvm::isa<aie::EndOp>(op))
      stopAt(op, text("branches with {0}, which is not modelled", op->getName().getStringRef()));
    m_code.halt();
  }
}

bool CoreCompiler::compileControl(mlir::Operation *op) {
  if (auto loop = llvm::dyn_cast<scf::ForOp>(op); loop && widthOf(loop.getStep().getType())) {
    const Regs bounds = m_bindings.numbersOf(op->getOperands().take_front(3));
    compileFor({bounds[0], bounds[1], bounds[2], !loop.getUnsignedCmp()}, *loop.getBody(),
               loop.getInitArgs(), op->getResults());
  } else if (auto choice = llvm::dyn_cast<scf::IfOp>(op)) {
    compileIf(choice);
  } else if (auto whileLoop = llvm::dyn_cast<scf::WhileOp>(op)) {
    compileWhile(whileLoop);
  } else if (auto indexSwitch = llvm::dyn_cast<scf::IndexSwitchOp>(op)) {
    compileSwitch(indexSwitch);
  } else if (auto call = llvm::dyn_cast<mlir::func::CallOp>(op)) {
    compileCall(call);
  } else if (llvm::isa<scf::ExecuteRegionOp, mlir::memref::AllocaScopeOp>(op)) {
    inlineRegion(op->getRegion(0), op->getResults());
  } else if (llvm::isa<scf::ParallelOp, scf::ForallOp>(op)) {
    return op->getNumResults() == 0 &&
           compileLoopNest(llvm::cast<mlir::LoopLikeOpInterface>(op), 0);
  } else {
    return llvm::isa<cf::AssertOp>(op) || compileAffineFor(op) || compileStructured(op);
  }
  return true;
}

void CoreCompiler::compileFor(const code::CodeBuilder::Range &range, mlir::Block &body,
                              mlir::ValueRange initial, mlir::ValueRange results) {
  const Regs last =
      m_code.loop(range, m_bindings.passed(initial), [&](Reg counter, llvm::ArrayRef<Reg> carried) {
        m_bindings.bind(body.getArgument(0), counter);
        m_bindings.bindPassed(body.getArguments().drop_front(), carried);
        return Regs(llvm::ArrayRef(m_bindings.passed(compileBody(body)->getOperands())));
      });
  m_bindings.bindPassed(results, last);
}

bool CoreCompiler::compileAffineFor(mlir::Operation *op) {
  if (op->getName().getStringRef() != "affine.for")
    return false;
  mlir::OperandRange operands = op->getOperands();
  const auto boundOf = [&](llvm::StringRef name, Opcode tightest) {
    const mlir::AffineMap map = op->getAttrOfType<mlir::AffineMapAttr>(name).getValue();
    Regs bounds = compileAffine(map, operands.take_front(map.getNumInputs()), m_bindings);
    operands = operands.drop_front(map.getNumInputs());
    while (bounds.size() > 1)
      bounds.front() = m_code.compute(tightest, bounds.front(), bounds.pop_back_val());
    return bounds.front();
  };
  const code::CodeBuilder::Range range{
      boundOf("lowerBoundMap", Opcode::MaximumSigned),
      boundOf("upperBoundMap", Opcode::MinimumSigned),
      m_code.index(op->getAttrOfType<mlir::IntegerAttr>("step").getInt())};
  compileFor(range, op->getRegion(0).front(), operands, op->getResults());
  return true;
}

bool CoreCompiler::compileLoopNest(mlir::LoopLikeOpInterface nest, unsigned depth) {
  const llvm::SmallVector<mlir::Value> counters = *nest.getLoopInductionVars();
  if (counters.size() > deepestNest)
    return false;
  if (depth == counters.size()) {
    compileBody(nest->getRegion(0).front());
    return true;
  }
  m_code.loop({m_bindings.numberOf((*nest.getLoopLowerBounds())[depth]),
               m_bindings.numberOf((*nest.getLoopUpperBounds())[depth]),
               m_bindings.numberOf((*nest.getLoopSteps())[depth])},
              [&](Reg counter) {
                m_bindings.bind(counters[depth], counter);
                compileLoopNest(nest, depth + 1);
              });
  return true;
}

/// An op of linalg on buffers is a nest of loops that loads, runs the op's region and stores.
bool CoreCompiler::compileStructured(mlir::Operation *op) {
  auto indexed = llvm::dyn_cast<mlir::IndexingMapOpInterface>(op);
  auto destined = llvm::dyn_cast<mlir::DestinationStyleOpInterface>(op);
  if (!indexed || !destined || !destined.hasPureBufferSemantics() || op->getNumRegions() != 1)
    return false;
  Regs sizes;
  for (const mlir::Value operand : op->getOperands()) {
    const auto type = llvm::dyn_cast<mlir::ShapedType>(operand.getType());
    if (type && (!llvm::isa<mlir::MemRefType>(type) || !widthOf(type.getElementType())))
      return false;
    if (type)
      sizes.append(m_bindings.viewOf(operand).sizes);
  }
  const mlir::AffineMap tripsOfSizes = indexed.getShapesToLoopsMap();
  if (!tripsOfSizes || tripsOfSizes.getNumResults() > deepestNest)
    return false;
  if (!indexed.getIndexingMapsArray().back().isPermutation()) {
    if (m_reductions == Reductions::Calls)
      return false;
    m_loopsOverReduction = true;
  }
  compileElements(op, compileAffine(tripsOfSizes, sizes, m_code), {});
  return true;
}

void CoreCompiler::compileElements(mlir::Operation *op, llvm::ArrayRef<Reg> trips, Regs counters) {
  if (counters.size() < trips.size())
    return m_code.loop({m_code.index(0), trips[counters.size()], m_code.index(1)},
                       [&](Reg counter) {
                         counters.push_back(counter);
                         compileElements(op, trips, counters);
                       });
  const auto indicesOf = [&](mlir::OpOperand &operand) {
    return compileAffine(
        llvm::cast<mlir::IndexingMapOpInterface>(op).getMatchingIndexingMap(&operand), counters,
        m_code);
  };
  mlir::Block &body = op->getRegion(0).front();
  for (const auto [operand, element] : llvm::zip(op->getOpOperands(), body.getArguments())) {
    if (!isMemref(operand.get()))
      m_bindings.bind(element, m_bindings.partsOf(operand.get()));
    else if (!element.use_empty())
      compileLoad(element, operand.get(), indicesOf(operand), m_bindings);
  }
  for (mlir::Operation &inner : body.without_terminator()) {
    if (inner.getName().getStringRef() == "linalg.index")
      m_bindings.bind(inner.getResult(0),
                      counters[inner.getAttrOfType<mlir::IntegerAttr>("dim").getInt()]);
    else
      compile(&inner);
  }
  m_code.setLocation(m_bindings.surroundings().locate(op));
  for (const auto [output, element] :
       llvm::zip(llvm::cast<mlir::DestinationStyleOpInterface>(op).getDpsInitsMutable(),
                 body.back().getOperands()))
    compileStore(element, output.get(), indicesOf(output), m_bindings);
}

void CoreCompiler::compileIf(scf::IfOp op) {
  const int after = m_code.addBlock(m_bindings.bindFresh(op.getResults()));
  const std::array arms{m_code.addBlock(), m_code.addBlock()};
  m_code.branch(m_bindings.numberOf(op.getCondition()), {arms[0]}, {arms[1]});
  for (const auto [arm, region] : llvm::zip(arms, op->getRegions())) {
    m_code.moveTo(arm);
    compileRegion(region, after);
  }
  m_code.moveTo(after);
}

void CoreCompiler::compileWhile(scf::WhileOp op) {
  std::vector<Reg> initial = m_bindings.passed(op.getInits());
  const int test = m_code.addBlock(m_bindings.bindFresh(op.getBeforeArguments()));
  m_code.jump({test, std::move(initial)});
  m_code.moveTo(test);
  compileBody(*op.getBeforeBody());

  const int body = m_code.addBlock();
  const int after = m_code.addBlock();
  scf::ConditionOp condition = op.getConditionOp();
  m_code.setLocation(m_bindings.surroundings().locate(op));
  m_code.branch(m_bindings.numberOf(condition.getCondition()), {body}, {after});
  m_bindings.bind(op.getAfterArguments(), condition.getArgs());
  m_bindings.bind(op.getResults(), condition.getArgs());
  m_code.moveTo(body);
  std::vector<Reg> next = m_bindings.passed(compileBody(*op.getAfterBody())->getOperands());
  m_code.setLocation(m_bindings.surroundings().locate(op));
  m_code.jump({test, std::move(next)});
  m_code.moveTo(after);
}

void CoreCompiler::compileSwitch(scf::IndexSwitchOp op) {
  const int after = m_code.addBlock(m_bindings.bindFresh(op.getResults()));
  llvm::SmallVector<int> arms;
  for (const std::int64_t value : op.getCases())
    branchIfEqual(m_bindings.numberOf(op.getArg()), llvm::APInt(code::indexWidth, value, true),
                  {arms.emplace_back(m_code.addBlock())});
  compileRegion(op.getDefaultRegion(), after);
  for (const auto [arm, region] : llvm::zip(arms, op.getCaseRegions())) {
    m_code.moveTo(arm);
    compileRegion(region, after);
  }
  m_code.moveTo(after);
}

void CoreCompiler::compileCall(mlir::func::CallOp op) {
  const llvm::StringRef name = op.getCallee();
  auto callee = llvm::dyn_cast_or_null<mlir::func::FuncOp>(
      findSymbol(op, op.getCalleeAttr().getAttr(), m_bindings));
  if (!callee || callee.isExternal()) {
    if (name.starts_with("llvm.aie") && (name.contains("acquire") || name.contains("release")))
      return stopAt(op, text("uses a lock through {0}, which is not modelled", name));
    return callInvisible(op, {Call::Kind::Kernel, name.str()},
                         llvm::SmallVector<mlir::Value>(op.getOperands()));
  }
  if (llvm::is_contained(m_callStack, callee))
    return stopAt(op, text("calls {0} recursively, which is not modelled", name));
  if (m_callStack.size() >= deepestNest || m_opCount > mostOps)
    return stopAt(op, text("calls {0} from too deep a nest of calls", name));
  m_callStack.push_back(callee);
  m_bindings.bind(callee.getArguments(), op.getOperands());
  inlineRegion(callee.getBody(), op.getResults());
  m_callStack.pop_back();
}

bool CoreCompiler::compileHardwareOp(mlir::Operation *op) {
  const auto portOf = [&](bool isStream) {
    return isStream ? m_code.resize(m_bindings.numberOf(op->getOperand(0)), code::indexWidth, false)
                    : m_code.index(0);
  };
  if (auto use = llvm::dyn_cast<aie::UseLockOp>(op)) {
    compileUseLock(use);
  } else if (llvm::isa<aie::PutStreamOp, aie::PutCascadeOp>(op)) {
    const bool isStream = llvm::isa<aie::PutStreamOp>(op);
    const mlir::Value value = op->getOperands().back();
    if (!widthOf(value.getType()))
      return false;
    m_code.put(isStream ? Opcode::PutStream : Opcode::PutCascade, portOf(isStream),
               m_bindings.numberOf(value));
  } else if (llvm::isa<aie::GetStreamOp, aie::GetCascadeOp>(op)) {
    const bool isStream = llvm::isa<aie::GetStreamOp>(op);
    const std::optional<unsigned> width = widthOf(op->getResult(0).getType());
    if (!width)
      return false;
    m_bindings.bind(op->getResult(0), m_code.get(isStream ? Opcode::GetStream : Opcode::GetCascade,
                                                 portOf(isStream), *width));
  } else {
    return llvm::isa<aie::EventOp, aie::DebugOp>(op);
  }
  return true;
}

void CoreCompiler::compileUseLock(aie::UseLockOp op) {
  if (!op.isRelease() && !op.isBlocking())
    return stopAt(op, "acquires a lock without blocking, which is not modelled");
  Opcode opcode = op.isRelease() ? Opcode::Release : Opcode::Take;
  if (op.getAction() == aie::LockAction::Acquire)
    opcode = Opcode::AwaitEqual;
  m_code.useLock(opcode, m_bindings.numberOf(op.getLock()),
                 m_bindings.numberOf(op.getMixedAmount()));
}

void CoreCompiler::compileOpaque(mlir::Operation *op) {
  const llvm::StringRef name = op->getName().getStringRef();
  if (hasHiddenEffects(op))
    return stopAt(op, text("runs {0}, which is not modelled and may use locks or streams", name));

  llvm::SetVector<mlir::Value> operands;
  op->walk([&](mlir::Operation *each) {
    for (mlir::Value operand : each->getOperands())
      if (!op->isAncestor(operand.getParentRegion()->getParentOp()))
        operands.insert(operand);
  });
  const bool isBulk = op->getNumRegions() > 0 || name.contains("linalg.");
  callInvisible(op, {isBulk ? Call::Kind::BulkOp : Call::Kind::SingleOp, name.str()},
                operands.getArrayRef());
}

void CoreCompiler::callInvisible(mlir::Operation *op, Call call,
                                 llvm::ArrayRef<mlir::Value> operands) {
  const bool declaresEffects =
      llvm::isa<mlir::MemoryEffectOpInterface>(op) && op->getNumRegions() == 0;
  for (const mlir::Value operand : operands) {
    if (!isMemref(operand)) {
      call.scalars.push_back(m_bindings.numberOf(operand));
      call.handedLock = call.handedLock || m_bindings.locks.contains(call.scalars.back());
      continue;
    }
    Call::Span span = spanOf(operand, m_bindings);
    if (declaresEffects) {
      span.reads = mlir::hasEffect<mlir::MemoryEffects::Read>(op, operand);
      span.writes = mlir::hasEffect<mlir::MemoryEffects::Write>(op, operand);
    }
    if (span.reads || span.writes)
      call.spans.push_back(span);
  }
  llvm::append_range(call.results, m_bindings.bindFresh(op->getResults()));
  m_code.call(std::move(call));
}

void CoreCompiler::stopAt(mlir::Operation *op, std::string obstacle) {
  m_code.stop(std::move(obstacle));
  m_bindings.bindFresh(op->getResults());
}

} // namespace

} // namespace cores

std::shared_ptr<const CoreCode>
compileCore(mlir::Operation *core, const CoreSurroundings &surroundings, Problems &problems) {
  auto op = llvm::cast<aie::CoreOp>(core);
  if (op.getElfFile())
    return nullptr;
  return cores::CoreCompiler(surroundings, cores::Reductions::Loops).compile(op, problems);
}

} // namespace sluice::passes

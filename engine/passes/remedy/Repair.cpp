#include "engine/passes/remedy/Repair.h"

#include "engine/fit/ProblemKinds.h"
#include "engine/ir/Locations.h"
#include "engine/ir/aie/DmaOps.h"
#include "engine/ir/sluice/AttributeNames.h"
#include "engine/ir/sluice/SluiceDialect.h"
#include "engine/passes/Lower.h"
#include "engine/passes/StepPass.h"
#include "engine/passes/lower/Chains.h"

#include <mlir/IR/OwningOpRef.h>

namespace sluice::passes {
namespace {

using Flag = bool fit::ChainDirective::*;
constexpr std::array<std::pair<Flag, llvm::StringLiteral>, 3> chainMarks{
    {{&fit::ChainDirective::fold, ir::mark::fold},
     {&fit::ChainDirective::otherBank, ir::mark::otherBank},
     {&fit::ChainDirective::finite, ir::mark::finite}}};

template <typename Key, typename Value>
Value lookUp(const std::map<Key, Value> &map, const Key &key) {
  const auto found = map.find(key);
  return found == map.end() ? Value{} : found->second;
}

bool isNamed(mlir::Operation *op, std::initializer_list<llvm::StringRef> names) {
  return llvm::is_contained(names, op->getName().getStringRef());
}

/// The changes that say a plan, collected before any is made.
struct Marks {
  struct Attribute {
    mlir::Operation *op;
    llvm::StringRef name;
    mlir::Attribute value;
  };
  struct Reset {
    mlir::Block *block;
    mlir::Value tile;
    ChannelId channel;
  };

  std::vector<Attribute> attributes;
  std::vector<Reset> resets;
  std::vector<mlir::Operation *> spentResets;

  void set(mlir::Operation *op, llvm::StringRef name, mlir::Attribute value) {
    const bool known = llvm::any_of(
        attributes, [&](const Attribute &each) { return each.op == op && each.name == name; });
    if (!known && op->getDiscardableAttr(name) != value)
      attributes.push_back({op, name, value});
  }
};

/// Finds the places for the directives of one configuration. Each method returns whether it could.
class Marker {
public:
  Marker(mlir::Operation *device, const Configuration &configuration, const fit::Directives &before,
         const fit::Directives &after, Marks &marks);

  bool markAll();

private:
  bool markTile(TileId tile, const fit::TaskDirective &directive);
  bool markChain(ChannelId channel, const fit::ChainDirective &directive);
  bool markFifo(ChannelId channel, const fit::ChainDirective &directive);

  mlir::Operation *m_device;
  mlir::Builder m_builder;
  const fit::Directives &m_before;
  const fit::Directives &m_after;
  Marks &m_marks;
  std::vector<StaticTask> m_chains;
  /// Where the op stands that each channel's chain was made from.
  std::map<ChannelId, SourceLocation> m_origins;
};

Marker::Marker(mlir::Operation *device, const Configuration &configuration,
               const fit::Directives &before, const fit::Directives &after, Marks &marks)
    : m_device(device), m_builder(device->getContext()), m_before(before), m_after(after),
      m_marks(marks) {
  if (auto plain = llvm::dyn_cast<aie::DeviceOp>(device))
    m_chains = staticTasksOf(plain);
  for (const Command &command : configuration.setup)
    if (const auto *push = std::get_if<cmd::Push>(&command.action))
      m_origins.try_emplace(push->channel, command.location);
}

bool Marker::markAll() {
  if (m_after.strategy != m_before.strategy)
    m_marks.set(m_device, ir::mark::strategy, m_builder.getStringAttr(toString(m_after.strategy)));
  if (m_after.wait != m_before.wait)
    m_marks.set(m_device, ir::mark::wait, m_builder.getStringAttr(toString(m_after.wait)));
  if (m_after.singleDispatch)
    m_marks.set(m_device, ir::mark::singleDispatch, m_builder.getUnitAttr());
  std::set<ChannelId> channels;
  // A lowered fifo leaves the mark of one end on the chains of the other too.
  for (const StaticTask &chain : m_chains)
    channels.insert(chain.channel);
  for (const fit::Directives *directives : {&m_before, &m_after})
    for (const ChannelId channel : llvm::make_first_range(directives->chains))
      channels.insert(channel);
  return llvm::all_of(m_after.tasks,
                      [&](const auto &each) { return markTile(each.first, each.second); }) &&
         llvm::all_of(channels,
                      [&](ChannelId channel) { return markChain(channel, m_after.of(channel)); });
}

bool Marker::markTile(TileId tile, const fit::TaskDirective &directive) {
  const auto declares = [&](mlir::Operation &op) {
    if (isNamed(&op, {"amdaie.tile"}))
      return aie::constantOf(op.getOperand(0)) == tile.column &&
             aie::constantOf(op.getOperand(1)) == tile.row;
    return op.getNumResults() == 1 && aie::tileIdOf(op.getResult(0)) == tile;
  };
  const fit::TaskDirective before = lookUp(m_before.tasks, tile);
  if (before.fold == directive.fold && before.mend == directive.mend)
    return true;
  auto ops = m_device->getRegion(0).getOps();
  const auto op = llvm::find_if(ops, declares);
  if (op == ops.end())
    return false;
  // Mending re-factors too.
  m_marks.set(&*op, directive.mend ? ir::mark::mend : ir::mark::fold, m_builder.getUnitAttr());
  return true;
}

bool Marker::markChain(ChannelId channel, const fit::ChainDirective &directive) {
  const fit::ChainDirective before = m_before.of(channel);
  const StaticTask *first = nullptr;
  std::vector<mlir::Block *> bds;
  for (const StaticTask &chain : m_chains) {
    if (chain.channel != channel)
      continue;
    first = first ? first : &chain;
    llvm::append_range(bds, chain.blocks);
    for (const auto &[flag, name] : chainMarks)
      if (!(directive.*flag))
        m_marks.set(chain.start, name, {});
  }
  if (!first)
    return directive.resets.size() == before.resets.size() && markFifo(channel, directive);

  for (const auto &[flag, name] : chainMarks)
    if (directive.*flag && !(before.*flag))
      m_marks.set(first->start, name, m_builder.getUnitAttr());
  if (directive.strategy != before.strategy)
    m_marks.set(first->start, ir::mark::strategy,
                m_builder.getStringAttr(toString(*directive.strategy)));
  if (directive.resets.empty())
    for (mlir::Block *block : bds)
      llvm::append_range(m_marks.spentResets, block->getOps<ir::BdIdResetOp>());
  for (const fit::Reset &reset : directive.resets)
    if (!llvm::is_contained(before.resets, reset))
      m_marks.resets.push_back(
          {bds.at(reset.position), first->start->getParentOp()->getOperand(0), channel});
  return true;
}

/// A mark on a fifo or a circular copy reaches all the chains of one end, or of both.
bool Marker::markFifo(ChannelId channel, const fit::ChainDirective &directive) {
  const fit::ChainDirective before = m_before.of(channel);
  const SourceLocation origin = lookUp(m_origins, channel);
  mlir::Operation *fifo = nullptr;
  m_device->walk([&](mlir::Operation *op) {
    if (isNamed(op, {"aie.objectfifo", "amdaie.npu.circular_dma_cpy_nd"}) &&
        ir::locationOf(op) == origin)
      fifo = op;
  });
  for (const auto &[flag, name] : chainMarks) {
    if (directive.*flag == before.*flag)
      continue;
    std::set<Direction> marked;
    std::set<Direction> unmarked;
    for (const auto &[other, location] : m_origins)
      if (location == origin)
        (m_after.of(other).*flag ? marked : unmarked).insert(other.direction);
    if (!fifo || llvm::any_of(marked, [&](Direction end) { return unmarked.contains(end); }))
      return false;
    mlir::Attribute value;
    if (unmarked.empty())
      value = m_builder.getUnitAttr();
    else if (!marked.empty())
      value = m_builder.getStringAttr(marked.contains(Direction::MM2S) ? ir::mark::producer
                                                                       : ir::mark::consumers);
    m_marks.set(fifo, name, value);
  }
  if (fifo && directive.strategy != before.strategy)
    m_marks.set(fifo, ir::mark::strategy, m_builder.getStringAttr(toString(*directive.strategy)));
  return true;
}

bool markDirectly(mlir::ModuleOp module, const Repair &repair) {
  return markAsWritten(module, repair,
                       {[](mlir::Operation *op, llvm::StringRef name, mlir::Attribute value) {
                          if (value)
                            op->setDiscardableAttr(name, value);
                          else
                            op->removeDiscardableAttr(name);
                        },
                        [](mlir::Operation *op) { op->erase(); }});
}

void registerRemedy(llvm::StringRef name, llvm::StringRef description,
                    std::optional<fit::Strategy> strategy) {
  registerModuleStep(name, description, [strategy](mlir::ModuleOp module, Problems &) {
    return findRepair(module, {}, {.strategy = strategy}, {}).and_then([&](const Repair &repair) {
      return markDirectly(module, repair) ? Result<void>() : lowerAndMark(module, {}, repair);
    });
  });
}

} // namespace

Result<Repair> findRepair(mlir::ModuleOp module, const LowerOptions &options,
                          const fit::Request &request, const sim::Settings &settings) {
  mlir::OwningOpRef<mlir::ModuleOp> copy = module.clone();
  Result<Lowered> lowered = lower(*copy, options);
  if (!lowered)
    return tl::unexpected(lowered.error());
  fit::Plan before = std::move(lowered->directives);
  before.resize(lowered->program.configurations.size());
  Result<fit::Solution> solution = fit::search(lowered->program, before, request, settings);
  if (!solution)
    return tl::unexpected(solution.error());
  return Repair{std::move(lowered->program), std::move(before), std::move(*solution)};
}

bool hasRemediedChains(mlir::ModuleOp module) {
  const auto visit = [](mlir::Operation *op) {
    const bool remedied =
        llvm::isa<ir::BdIdResetOp>(op) || llvm::any_of(chainMarks, [&](const auto &mark) {
          return op->getDiscardableAttr(mark.second) != nullptr;
        });
    return remedied ? mlir::WalkResult::interrupt() : mlir::WalkResult::advance();
  };
  return module.walk(visit).wasInterrupted();
}

bool markAsWritten(mlir::ModuleOp module, const Repair &repair, MarkEdits edits) {
  std::map<SourceLocation, mlir::Operation *> devices;
  module.walk<mlir::WalkOrder::PreOrder>([&](mlir::Operation *op) {
    if (!isNamed(op, {"aie.device", "amdaie.workgroup"}))
      return mlir::WalkResult::advance();
    devices.emplace(ir::locationOf(op), op);
    return mlir::WalkResult::skip();
  });

  Marks marks;
  for (const auto &[configuration, before, after] :
       llvm::zip(repair.program.configurations, repair.before, repair.solution.plan)) {
    mlir::Operation *device = lookUp(devices, configuration.location);
    if (!device || !Marker(device, configuration, before, after, marks).markAll())
      return false;
  }
  for (const Marks::Attribute &attribute : marks.attributes)
    edits.set(attribute.op, attribute.name, attribute.value);
  for (mlir::Operation *reset : marks.spentResets)
    edits.erase(reset);
  for (const Marks::Reset &reset : marks.resets) {
    auto builder = mlir::OpBuilder::atBlockBegin(reset.block);
    ir::BdIdResetOp::create(builder, reset.block->front().getLoc(), reset.tile,
                            reset.channel.direction, reset.channel.index);
  }
  return true;
}

Result<void> lowerAndMark(mlir::ModuleOp module, const LowerOptions &options,
                          const Repair &repair) {
  if (const Result<Problems> allocated = allocate(module, options); !allocated)
    return tl::unexpected(allocated.error());
  // Overflow IDs mean nothing to another tool, and all are given out again when the file is read.
  module.walk([](aie::DmaBdOp bd) {
    if (bd.getBdId() >= raw(firstOverflowBdId))
      bd.removeBdIdAttr();
    if (bd.getNextBdId() >= raw(firstOverflowBdId))
      bd.removeNextBdIdAttr();
  });
  if (!markDirectly(module, repair))
    return fail(problem::cannotFit, "the remedy concerns a tile that the design does not declare");
  return {};
}

void registerRemedyPasses() {
  registerRemedy("sluice-fit", "Make the design fit, by the strategies that its attributes name",
                 std::nullopt);
  registerRemedy("sluice-fold", "Make the design fit without waits, by folding and moving chains",
                 fit::Strategy::Fold);
  registerRemedy("sluice-make-finite",
                 "Make the design fit by driving long chains from the sequence",
                 fit::Strategy::Finite);
  registerRemedy("sluice-insert-resets",
                 "Make the design fit by putting sluice.bd_id_reset into long chains",
                 fit::Strategy::Reset);
}

} // namespace sluice::passes

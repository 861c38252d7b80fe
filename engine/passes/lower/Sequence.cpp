#include "engine/passes/lower/Sequence.h"

#include "engine/ir/Reader.h"
#include "engine/ir/aiex/CommandOps.h"
#include "engine/passes/lower/Configuration.h"
#include "engine/passes/lower/Transfers.h"

#include <llvm/ADT/TypeSwitch.h>
#include <mlir/Dialect/SCF/IR/SCF.h>

namespace sluice::passes {

namespace {

namespace scf = mlir::scf;
using Data = llvm::SmallVector<Evaluator::Datum, 4>;

constexpr std::size_t maxCallDepth = 32;

/// Runs the control flow of a sequence, and hands every other op to the part that lowers it.
class Interpreter {
public:
  Interpreter(Emitter &emitter, DeviceLoader load, std::stop_token stop)
      : m_emitter(emitter), m_values(emitter.values()), m_transfers(emitter), m_load(load),
        m_stop(std::move(stop)) {}

  void call(aie::RuntimeSequenceOp sequence, const Data &arguments) {
    m_calls.push_back(sequence);
    run(sequence->getRegion(0), arguments);
    m_calls.pop_back();
  }

  /// What went wrong in a device that the sequence loads.
  std::optional<Problem> &loadProblem() { return m_loadProblem; }

private:
  Data dataOf(mlir::ValueRange values) const {
    return llvm::map_to_vector<4>(values,
                                  [&](mlir::Value value) { return m_values.datumOf(value); });
  }

  void bind(mlir::ValueRange values, llvm::ArrayRef<Evaluator::Datum> data) {
    for (const auto [value, datum] : llvm::zip(values, data))
      m_values.bind(value, datum);
  }

  /// Returns what the region's terminator yields.
  Data run(mlir::Region &region, llvm::ArrayRef<Evaluator::Datum> arguments = {}) {
    if (region.empty())
      return {};
    bind(region.getArguments(), arguments);
    for (mlir::Operation &op : region.front()) {
      if (!maySpend(&op, 1))
        break;
      if (llvm::isa<scf::YieldOp, scf::ConditionOp, aie::EndOp>(op))
        return dataOf(op.getOperands());
      step(&op);
    }
    return {};
  }

  bool maySpend(mlir::Operation *op, std::uint64_t steps) {
    if (steps > m_budget)
      m_values.reject(op, text("the sequence unrolls to more than {0} ops", maxUnrolledOps),
                      problem::inputTooLarge);
    else if (std::ssize(m_emitter.commands()) > maxCommands)
      m_values.reject(op, text("the sequence unrolls to more than {0} commands", maxCommands),
                      problem::inputTooLarge);
    else if (m_stop.stop_requested())
      m_values.reject(op, "cancelled", problem::cancelled);
    m_budget -= std::min(steps, m_budget);
    return !m_values.problem();
  }

  void step(mlir::Operation *op) {
    if (m_transfers.lower(op) || m_values.evaluate(op))
      return;
    if (lowerCommand(m_emitter, op)) {
      if (auto write = llvm::dyn_cast<aiex::BlockWriteOp>(op))
        maySpend(op, toWords(aie::sizeOf(write.getData().getType()).value_or(Bytes())).count / 8);
      return;
    }
    llvm::TypeSwitch<mlir::Operation *>(op)
        .Case<scf::ForOp, scf::IfOp, scf::WhileOp, scf::IndexSwitchOp, aiex::LoadPdiOp,
              aiex::ConfigureOp, aiex::RunOp>([&](auto control) { interpret(control); })
        .Default([&](mlir::Operation *other) { skip(other); });
  }

  void skip(mlir::Operation *op) {
    const llvm::StringRef name = op->getName().getStringRef();
    if (name == "cf.assert") {
      if (op->getNumOperands() == 1 && m_values.number(op->getOperand(0), op) == 0)
        m_values.reject(op, "the sequence's arguments break this assertion", problem::badUsage);
      return;
    }
    // An unknown op that gives nothing back, or is handed a buffer, is there for its effect.
    const bool matters = op->isRegistered() ? !mlir::isMemoryEffectFree(op)
                                            : ir::mayUseHardware(op) || op->getNumResults() == 0 ||
                                                  llvm::any_of(op->getOperandTypes(),
                                                               llvm::IsaPred<mlir::BaseMemRefType>);
    if (matters)
      m_emitter.report(op, problem::notModelled,
                       text("{0} is not modelled, and is missing from an exported TXN", name));
  }

  void interpret(scf::ForOp loop) {
    const std::int64_t first = m_values.number(loop.getLowerBound(), loop);
    const std::int64_t end = m_values.number(loop.getUpperBound(), loop);
    const std::int64_t stride = m_values.number(loop.getStep(), loop);
    if (stride <= 0)
      m_values.reject(loop, "the step of a loop must be positive");
    const auto start = static_cast<std::uint64_t>(first);
    const std::uint64_t trips =
        stride > 0 && first < end
            ? llvm::divideCeil(static_cast<std::uint64_t>(end) - start, stride)
            : 0;
    // Each trip takes at least its terminator, so an endless loop is refused at once.
    if (trips > m_budget)
      maySpend(loop, trips);
    Data carried = dataOf(loop.getInitArgs());
    for (std::uint64_t trip = 0; trip < trips && !m_values.problem(); ++trip) {
      carried.insert(carried.begin(), static_cast<std::int64_t>(start + trip * stride));
      carried = run(loop.getRegion(), carried);
    }
    bind(loop.getResults(), carried);
  }

  void interpret(scf::IfOp branch) {
    const bool taken = m_values.number(branch.getCondition(), branch) != 0;
    bind(branch.getResults(), run(taken ? branch.getThenRegion() : branch.getElseRegion()));
  }

  void interpret(scf::WhileOp loop) {
    Data carried = dataOf(loop.getInits());
    while (true) {
      carried = run(loop.getBefore(), carried);
      if (m_values.problem())
        return;
      carried.erase(carried.begin());
      if (m_values.number(loop.getConditionOp().getCondition(), loop) == 0)
        break;
      carried = run(loop.getAfter(), carried);
    }
    bind(loop.getResults(), carried);
  }

  void interpret(scf::IndexSwitchOp choice) {
    const auto *found = llvm::find(choice.getCases(), m_values.number(choice.getArg(), choice));
    bind(choice.getResults(),
         run(found == choice.getCases().end()
                 ? choice.getDefaultRegion()
                 : choice.getCaseRegions()[found - choice.getCases().begin()]));
  }

  std::optional<LoadedDevice> load(mlir::Operation *op, mlir::FlatSymbolRefAttr name) {
    Result<LoadedDevice> loaded = m_load(name.getAttr());
    if (loaded)
      return *loaded;
    m_values.reject(op, loaded.error().message, loaded.error().kind);
    if (loaded.error().location != SourceLocation{})
      m_loadProblem = std::move(loaded.error());
    return std::nullopt;
  }

  void interpret(aiex::LoadPdiOp op) {
    cmd::LoadPdi command{.id = static_cast<std::uint32_t>(op.getId()),
                         .size = static_cast<std::uint32_t>(op.getSize()),
                         .address = static_cast<std::uint64_t>(op.getAddress())};
    if (!op.getDeviceRefAttr()) {
      m_emitter.report(op, problem::notModelled, "this loads a PDI that is not part of the file");
    } else if (const std::optional<LoadedDevice> loaded = load(op, op.getDeviceRefAttr())) {
      command.configuration = loaded->configuration;
      command.id = loaded->pdiId;
    }
    emitLoad(op, command);
  }

  /// Loading a device twice in a row is loading it once.
  void emitLoad(mlir::Operation *op, cmd::LoadPdi command) {
    const Commands &commands = m_emitter.commands();
    const auto *last =
        commands.empty() ? nullptr : std::get_if<cmd::LoadPdi>(&commands.back().action);
    if (last == nullptr || !command.configuration || last->configuration != command.configuration)
      m_emitter.emit(op, command);
  }

  void interpret(aiex::ConfigureOp op) {
    const std::optional<LoadedDevice> loaded = load(op, op.getSymbolAttr());
    if (!loaded)
      return;
    emitLoad(op, {loaded->configuration, loaded->pdiId});
    m_emitter.enter(*loaded->index);
    run(op.getBodyRegion());
    m_emitter.leave();
  }

  void interpret(aiex::RunOp op) {
    const mlir::StringAttr name = op.getRuntimeSequenceSymbolAttr().getAttr();
    auto callee =
        llvm::dyn_cast_if_present<aie::RuntimeSequenceOp>(m_emitter.device().lookUp(name));
    if (!callee)
      m_values.reject(op, text("device @{0} has no sequence @{1}",
                               m_emitter.device().op().getName(), name.getValue()));
    else if (llvm::is_contained(m_calls, callee))
      m_values.reject(op, text("sequence @{0} runs itself", name.getValue()));
    else if (m_calls.size() == maxCallDepth)
      m_values.reject(op, text("sequences run others more than {0} deep", maxCallDepth),
                      problem::inputTooLarge);
    else if (!llvm::equal(callee->getRegion(0).getArgumentTypes(), op.getArgs().getTypes()))
      m_values.reject(op,
                      text("the arguments do not have the types that @{0} takes", name.getValue()));
    else
      call(callee, dataOf(op.getArgs()));
  }

  Emitter &m_emitter;
  Evaluator &m_values;
  Transfers m_transfers;
  DeviceLoader m_load;
  std::stop_token m_stop;
  std::uint64_t m_budget = maxUnrolledOps;
  std::vector<aie::RuntimeSequenceOp> m_calls;
  std::optional<Problem> m_loadProblem;
};

Result<Data> declareArguments(aie::RuntimeSequenceOp sequence, const LowerOptions &options,
                              Program &program) {
  const auto arguments = sequence->getRegion(0).getArguments();
  for (const auto [index, value] : options.scalars) {
    if (raw(index) < 0 || raw(index) >= std::ssize(arguments) ||
        !isMachineInteger(arguments[raw(index)].getType()))
      return fail(problem::badUsage,
                  text("sequence @{0} has no integer argument {1}", sequence.getName(), index),
                  ir::locationOf(sequence));
    if (const unsigned width = widthOf(arguments[raw(index)].getType());
        !llvm::isIntN(width, value) && !llvm::isUIntN(width, value))
      return fail(problem::badUsage,
                  text("argument {0} has {1}, too few for {2}", index, plural(width, "bit"), value),
                  ir::locationOf(sequence));
  }
  Data data;
  for (const mlir::BlockArgument argument : arguments) {
    const ArgumentIndex index{static_cast<int>(argument.getArgNumber())};
    const llvm::StringRef name = ir::nameOf(argument);
    const bool isBuffer = llvm::isa<mlir::BaseMemRefType>(argument.getType());
    program.arguments.push_back({name.empty() ? text("arg{0}", index) : name.str(),
                                 isBuffer ? aie::sizeOf(argument.getType()) : Bytes(0),
                                 layoutOf(argument.getType())});
    if (isBuffer)
      data.emplace_back(Place{.argument = index});
    else if (const auto given = options.scalars.find(index); given != options.scalars.end())
      data.emplace_back(llvm::SignExtend64(given->second, widthOf(argument.getType())));
    else
      data.emplace_back(Evaluator::Unknown{argument});
  }
  return data;
}

} // namespace

Result<void> lowerSequence(aie::RuntimeSequenceOp sequence, const DeviceIndex &device,
                           DeviceLoader load, const LowerOptions &options, Program &program) {
  const Result<Data> arguments = declareArguments(sequence, options, program);
  if (!arguments)
    return tl::unexpected(arguments.error());
  Emitter emitter(device, program);
  Interpreter interpreter(emitter, load, options.stop);
  interpreter.call(sequence, *arguments);
  if (interpreter.loadProblem())
    return tl::unexpected(*interpreter.loadProblem());
  if (const std::optional<Problem> &found = emitter.values().problem()) {
    program.problems.push_back(*found);
    return {};
  }
  emitter.checkResets();
  program.sequence = std::move(emitter.commands());
  return {};
}

} // namespace sluice::passes

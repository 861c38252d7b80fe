#include "engine/passes/Lower.h"

#include "engine/ir/Locations.h"
#include "engine/ir/aiex/CommandOps.h"
#include "engine/ir/aiex/TaskOps.h"
#include "engine/passes/amdaie/LowerAmdaie.h"
#include "engine/passes/amdaie/UnpackInstructions.h"
#include "engine/passes/fifo/LowerFifos.h"
#include "engine/passes/lower/Allocation.h"
#include "engine/passes/lower/Configuration.h"
#include "engine/passes/lower/ProblemKinds.h"
#include "engine/passes/lower/Sequence.h"
#include "engine/passes/remedy/ReadDirectives.h"
#include "engine/passes/trace/LowerTraces.h"
#include "engine/target/Text.h"

#include <llvm/ADT/DenseSet.h>

#include <deque>

namespace sluice::passes {

namespace {

Result<void> allocateDevice(aie::DeviceOp device, const LowerOptions &options, Problems &problems) {
  if (options.stop.stop_requested())
    return fail(problem::cancelled, "cancelled");
  return unpackInstructions(device)
      .and_then([&] { return placeTiles(device); })
      .and_then([&] { return lowerTraces(device, problems); })
      .and_then([&] { return lowerScratchpad(device); })
      .and_then([&] { return lowerFifos(device); })
      .and_then([&] { return assignLockIds(device, problems); })
      .and_then([&] { return assignBdIds(device, Resets::Ignore); })
      .and_then([&] { return assignAddresses(device, options.scheme, problems); });
}

template <typename Op>
std::string listOf(const std::vector<Op> &ops) {
  return llvm::join(llvm::map_range(ops, [](Op op) { return "@" + op.getName().str(); }), ", ");
}

/// The op of the wanted name. Without a name, the first of the likely ones, or null if there is
/// none.
template <typename Op>
Result<Op> choose(const std::vector<Op> &all, const std::vector<Op> &likely,
                  const std::string &wanted, const char *noun, Problems &problems) {
  if (!wanted.empty()) {
    const auto found = llvm::find_if(all, [&](Op op) { return op.getName() == wanted; });
    if (found != all.end())
      return *found;
    return fail(problem::badUsage, text("there is no {0} @{1}; the file has {2}", noun, wanted,
                                        all.empty() ? "none" : listOf(all)));
  }
  if (likely.size() > 1)
    problems.push_back({problem::severalChoices,
                        text("this is about the first {0} of {1}; choose another with --{0}", noun,
                             listOf(likely)),
                        ir::locationOf(likely.front())});
  return likely.empty() ? Op() : likely.front();
}

/// Those that the host would run: a device that no other loads, with a sequence, or called `main`.
std::vector<aie::DeviceOp> likelyDevices(const std::vector<aie::DeviceOp> &devices) {
  if (devices.size() < 2)
    return devices;
  llvm::DenseSet<llvm::StringRef> loaded;
  for (aie::DeviceOp device : devices) {
    const auto note = [&](mlir::FlatSymbolRefAttr name) {
      if (name && name.getValue() != device.getName())
        loaded.insert(name.getValue());
    };
    for (const aie::RuntimeSequenceOp sequence : device.getOps<aie::RuntimeSequenceOp>()) {
      sequence->walk([&](aiex::ConfigureOp op) { note(op.getSymbolAttr()); });
      sequence->walk([&](aiex::LoadPdiOp op) { note(op.getDeviceRefAttr()); });
    }
  }
  const auto rankOf = [&](aie::DeviceOp device) {
    return std::tuple(!device.getOps<aie::RuntimeSequenceOp>().empty(),
                      !loaded.contains(device.getName()), device.getName() == "main");
  };
  const auto best = rankOf(std::ranges::max(devices, {}, rankOf));
  std::vector<aie::DeviceOp> likely = devices;
  std::erase_if(likely, [&](aie::DeviceOp device) { return rankOf(device) != best; });
  return likely;
}

template <typename Op, typename Parent>
std::vector<Op> opsIn(Parent parent) {
  const auto ops = parent.template getOps<Op>();
  return {ops.begin(), ops.end()};
}

class Lowering {
public:
  Lowering(mlir::ModuleOp module, const LowerOptions &options)
      : m_devices(opsIn<aie::DeviceOp>(module)), m_options(options) {
    m_result.outline = outlineOf(module);
    m_result.program.configurations.clear();
  }

  Result<Lowered> run() && {
    Problems &problems = m_result.program.problems;
    Result<aie::DeviceOp> device =
        choose(m_devices, likelyDevices(m_devices), m_options.device, "device", problems);
    if (!device)
      return tl::unexpected(device.error());
    if (!*device)
      return fail(problem::brokenRule, "the file has no aie.device", {1, 1});
    m_result.device = device->getName();
    m_result.program.device = device->getTarget();
    const Result<LoadedDevice> first = load(*device);
    if (!first)
      return tl::unexpected(first.error());

    const auto sequences = opsIn<aie::RuntimeSequenceOp>(*device);
    Result<aie::RuntimeSequenceOp> sequence =
        choose(sequences, sequences, m_options.sequence, "sequence", problems);
    if (!sequence)
      return tl::unexpected(sequence.error());
    if (!*sequence)
      return std::move(m_result);
    m_result.sequence = sequence->getName();
    const auto loadByName = [&](mlir::StringAttr name) { return load(name.getValue()); };
    return lowerSequence(*sequence, *first->index, loadByName, m_options, m_result.program)
        .map([&] { return std::move(m_result); });
  }

private:
  [[nodiscard]] LoadedDevice loadedAt(std::size_t position) const {
    const DeviceIndex &index = m_loaded[position];
    return {&index, ConfigurationIndex{static_cast<int>(position)},
            static_cast<std::uint32_t>(llvm::find(m_devices, index.op()) - m_devices.begin()) + 1};
  }

  Result<LoadedDevice> load(llvm::StringRef name) {
    for (const auto [position, index] : llvm::enumerate(m_loaded))
      if (index.op().getName() == name)
        return loadedAt(position);
    const auto found =
        llvm::find_if(m_devices, [&](aie::DeviceOp op) { return op.getName() == name; });
    if (found == m_devices.end())
      return fail(problem::brokenRule, text("the file has no device @{0}", name));
    if (found->getTarget() != m_result.program.device)
      return fail(problem::brokenRule,
                  text("device @{0} is written for {1}, and cannot be loaded into {2}", name,
                       found->getTarget(), m_result.program.device));
    return load(*found);
  }

  Result<LoadedDevice> load(aie::DeviceOp device) {
    Program &program = m_result.program;
    return allocateDevice(device, m_options, program.problems)
        .and_then([&] { return readDirectives(device); })
        .and_then([&](fit::Directives directives) {
          m_result.directives.push_back(std::move(directives));
          return buildConfiguration(m_loaded.emplace_back(device), program.problems);
        })
        .map([&](Configuration configuration) {
          program.configurations.push_back(std::move(configuration));
          return loadedAt(m_loaded.size() - 1);
        });
  }

  std::vector<aie::DeviceOp> m_devices;
  const LowerOptions &m_options;
  /// By ConfigurationIndex. Adding one leaves the others where they are.
  std::deque<DeviceIndex> m_loaded;
  Lowered m_result;
};

} // namespace

std::vector<DeviceOutline> outlineOf(mlir::ModuleOp module) {
  std::vector<DeviceOutline> outline;
  for (aie::DeviceOp device : module.getOps<aie::DeviceOp>()) {
    outline.push_back({device.getName().str()});
    for (aie::RuntimeSequenceOp sequence : device.getOps<aie::RuntimeSequenceOp>())
      outline.back().sequences.push_back(sequence.getName().str());
  }
  return outline;
}

Result<Problems> allocate(mlir::ModuleOp module, const LowerOptions &options) {
  if (Result<void> converted = lowerAmdaie(module, options.device); !converted)
    return tl::unexpected(std::move(converted.error()));
  Problems problems;
  for (const aie::DeviceOp device : module.getOps<aie::DeviceOp>())
    if (Result<void> allocated = allocateDevice(device, options, problems); !allocated)
      return tl::unexpected(std::move(allocated.error()));
  return problems;
}

Result<Lowered> lower(mlir::ModuleOp module, const LowerOptions &options) {
  const bool isIrees = module.getOps<aie::DeviceOp>().empty();
  Result<Lowered> lowered =
      lowerAmdaie(module, options.device).and_then([&] { return Lowering(module, options).run(); });
  // What mlir-aie would make of a design does not concern those who compile it with IREE.
  if (lowered && isIrees)
    std::erase_if(lowered->program.problems,
                  [](const Problem &found) { return found.kind == problem::compilerDiffers; });
  return lowered;
}

} // namespace sluice::passes

#include "engine/passes/Passes.h"

#include "engine/ir/Locations.h"
#include "engine/ir/aiex/Dialect.h"
#include "engine/passes/Lower.h"
#include "engine/passes/StepPass.h"
#include "engine/passes/amdaie/LowerAmdaie.h"
#include "engine/passes/fifo/LowerFifos.h"
#include "engine/passes/lower/Allocation.h"
#include "engine/passes/remedy/Repair.h"
#include "engine/passes/trace/LowerTraces.h"

#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/MemRef/IR/MemRef.h>
#include <mlir/Dialect/SCF/IR/SCF.h>
#include <mlir/Pass/Pass.h>
#include <mlir/Pass/PassRegistry.h>

namespace sluice::passes {

namespace {

/// The registry tells passes apart by their names, so one class serves them all.
class StepPass : public mlir::PassWrapper<StepPass, mlir::OperationPass<mlir::ModuleOp>> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(StepPass)

  StepPass(llvm::StringRef name, llvm::StringRef description, ModuleStep step)
      : m_name(name), m_description(description), m_step(std::move(step)) {}

  [[nodiscard]] llvm::StringRef getArgument() const override { return m_name; }
  [[nodiscard]] llvm::StringRef getName() const override { return m_name; }
  [[nodiscard]] llvm::StringRef getDescription() const override { return m_description; }

  void getDependentDialects(mlir::DialectRegistry &registry) const override {
    registry.insert<aie::AieDialect, aiex::AiexDialect, mlir::arith::ArithDialect,
                    mlir::memref::MemRefDialect, mlir::scf::SCFDialect>();
  }

private:
  void runOnOperation() override {
    Problems problems;
    if (Result<void> result = m_step(getOperation(), problems); !result) {
      problems.push_back(std::move(result.error()));
      signalPassFailure();
    }
    for (const Problem &found : problems) {
      mlir::InFlightDiagnostic diagnostic = ir::emitProblem(locate(found.location), found.kind);
      diagnostic << found.message;
      for (const Note &note : found.notes)
        diagnostic.attachNote(locate(note.location)) << note.message;
      if (found.isError())
        signalPassFailure();
    }
  }

  mlir::Location locate(SourceLocation location) {
    mlir::FileLineColLoc file;
    getOperation()->walk<mlir::WalkOrder::PreOrder>([&](mlir::Operation *op) {
      file = op->getLoc()->findInstanceOf<mlir::FileLineColLoc>();
      return file ? mlir::WalkResult::interrupt() : mlir::WalkResult::advance();
    });
    if (!file || location == SourceLocation{})
      return getOperation().getLoc();
    return mlir::FileLineColLoc::get(file.getFilename(), location.line, location.column);
  }

  llvm::StringRef m_name;
  llvm::StringRef m_description;
  ModuleStep m_step;
};

void registerAddressStep(llvm::StringRef name, llvm::StringRef description,
                         AllocationScheme scheme) {
  registerDeviceStep(name, description, [scheme](aie::DeviceOp device, Problems &problems) {
    return assignAddresses(device, scheme, problems);
  });
}

} // namespace

void registerModuleStep(llvm::StringRef name, llvm::StringRef description, ModuleStep step) {
  mlir::registerPass(
      [=, step = std::move(step)] { return std::make_unique<StepPass>(name, description, step); });
}

void registerDeviceStep(llvm::StringRef name, llvm::StringRef description, DeviceStep step) {
  registerModuleStep(name, description,
                     [step = std::move(step)](mlir::ModuleOp module, Problems &problems) {
                       for (const aie::DeviceOp device : module.getOps<aie::DeviceOp>())
                         if (Result<void> result = step(device, problems); !result)
                           return result;
                       return Result<void>();
                     });
}

void registerPasses() {
  registerAmdaiePasses();
  registerDeviceStep("place-tiles", "Replace logical tiles by tiles of the device",
                     [](aie::DeviceOp device, Problems &) { return placeTiles(device); });
  registerTracePasses();
  registerDeviceStep("lower-scratchpad", "Hand scratchpad parameters to cores through buffers",
                     [](aie::DeviceOp device, Problems &) { return lowerScratchpad(device); });
  registerFifoPasses();
  registerDeviceStep("assign-lock-ids", "Number the locks that have no ID", assignLockIds);
  registerDeviceStep(
      "assign-bd-ids",
      "Number the BDs of static chains, starting again at each sluice.bd_id_reset; "
      "those for which no ID is left get numbers from 64",
      [](aie::DeviceOp device, Problems &) { return assignBdIds(device, Resets::Honour); });
  registerAddressStep("assign-addresses", "Give buffers addresses, by banks where they fit",
                      AllocationScheme::Automatic);
  registerAddressStep("assign-addresses-sequential", "Give buffers addresses, one after the other",
                      AllocationScheme::Sequential);
  registerModuleStep("allocate", "Run every step that comes before the Program is built",
                     [](mlir::ModuleOp module, Problems &problems) {
                       return allocate(module).map(
                           [&](Problems found) { problems = std::move(found); });
                     });
  registerRemedyPasses();
}

} // namespace sluice::passes

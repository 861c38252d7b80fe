#include "engine/ir/Dialects.h"

#include "engine/ir/aiex/Dialect.h"
#include "engine/ir/amdaie/Dialects.h"
#include "engine/ir/reading/Masks.h"
#include "engine/ir/sluice/SluiceDialect.h"

#include <mlir/Dialect/Affine/IR/AffineOps.h>
#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/Complex/IR/Complex.h>
#include <mlir/Dialect/ControlFlow/IR/ControlFlow.h>
#include <mlir/Dialect/Func/IR/FuncOps.h>
#include <mlir/Dialect/Index/IR/IndexDialect.h>
#include <mlir/Dialect/Linalg/IR/Linalg.h>
#include <mlir/Dialect/Math/IR/Math.h>
#include <mlir/Dialect/MemRef/IR/MemRef.h>
#include <mlir/Dialect/SCF/IR/SCF.h>
#include <mlir/Dialect/Tensor/IR/Tensor.h>
#include <mlir/Dialect/UB/IR/UBOps.h>
#include <mlir/Dialect/Vector/IR/VectorOps.h>

namespace sluice::ir {

std::unique_ptr<mlir::MLIRContext> createContext() {
  mlir::DialectRegistry registry;
  registry.insert<aie::AieDialect, aiex::AiexDialect, SluiceDialect>();
  amdaie::registerDialects(registry);

  registry.insert<mlir::affine::AffineDialect, mlir::arith::ArithDialect,
                  mlir::cf::ControlFlowDialect, mlir::func::FuncDialect, mlir::index::IndexDialect,
                  mlir::math::MathDialect, mlir::memref::MemRefDialect, mlir::scf::SCFDialect,
                  mlir::ub::UBDialect, mlir::vector::VectorDialect>();
  // linalg brings the other two along.
  registry.insert<mlir::linalg::LinalgDialect, mlir::complex::ComplexDialect,
                  mlir::tensor::TensorDialect>();

  auto context =
      std::make_unique<mlir::MLIRContext>(registry, mlir::MLIRContext::Threading::DISABLED);
  context->allowUnregisteredDialects();
  context->printOpOnDiagnostic(false);
  context->loadDialect<aie::AieDialect, aiex::AiexDialect, SluiceDialect, MaskDialect>();
  return context;
}

} // namespace sluice::ir

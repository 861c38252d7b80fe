#pragma once

#include "engine/passes/cores/CompileCore.h"
#include "engine/program/CodeBuilder.h"

#include <llvm/ADT/DenseSet.h>
#include <mlir/IR/AffineExpr.h>
#include <mlir/IR/BuiltinTypes.h>
#include <mlir/IR/OpDefinition.h>

/// What the files behind compileCore share.
namespace sluice::passes::cores {

using code::Opcode;
using code::Reg;
using code::Regs;

/// Of calls, and of the loops that one op stands for.
inline constexpr std::size_t deepestNest = 16;

/// A memref taken apart. An unranked one has one dimension.
struct View {
  Reg storage;
  /// In bytes. `offset` counts elements from here.
  Reg origin;
  Reg offset;
  Regs sizes;
  Regs strides;

  static View fromParts(llvm::ArrayRef<Reg> parts);
  [[nodiscard]] Regs parts() const;
};

/// The bits of a value that is not a memref. Empty for a type that the bytecode cannot hold.
std::optional<unsigned> widthOf(mlir::Type type);

/// The registers that stand for MLIR's values: one for a number, and the parts of a View for a
/// memref. What its type says of a memref is a constant, and is not passed from block to block.
class Bindings {
public:
  Bindings(code::CodeBuilder &builder, const CoreSurroundings &surroundings)
      : m_builder(builder), m_surroundings(surroundings) {}

  [[nodiscard]] code::CodeBuilder &builder() const { return m_builder; }
  [[nodiscard]] const CoreSurroundings &surroundings() const { return m_surroundings; }

  /// A value from outside the core is compiled when it is first asked for.
  Regs partsOf(mlir::Value value);
  Reg numberOf(mlir::Value value) { return partsOf(value).front(); }
  Reg numberOf(mlir::OpFoldResult number);
  Regs numbersOf(mlir::ValueRange values);
  View viewOf(mlir::Value memref) { return View::fromParts(partsOf(memref)); }

  void bind(mlir::Value value, llvm::ArrayRef<Reg> parts);
  void bind(mlir::ValueRange values, mlir::ValueRange sources);
  /// Binds a memref to the whole of a storage.
  void bindWhole(mlir::Value memref, Reg storage, Reg origin,
                 llvm::ArrayRef<Reg> dynamicSizes = {});
  /// Binds the values to new registers, and returns those that an edge must supply.
  Regs bindFresh(mlir::ValueRange values);
  /// The same, to given registers.
  void bindPassed(mlir::ValueRange values, llvm::ArrayRef<Reg> passed);
  /// What an edge supplies for these values.
  std::vector<Reg> passed(mlir::ValueRange values);

  /// Registers that hold a lock, or the number that the hardware has for one.
  llvm::DenseSet<Reg> locks;
  /// The storage of each memref.global.
  llvm::DenseMap<mlir::Operation *, Reg> globals;

private:
  /// For each part: its value if the type tells it, or else ShapedType::kDynamic.
  static llvm::SmallVector<std::int64_t, 8> staticPartsOf(mlir::Type type);

  code::CodeBuilder &m_builder;
  const CoreSurroundings &m_surroundings;
  llvm::DenseMap<mlir::Value, Regs> m_parts;
};

/// These two compile an op without regions, and return false for one that they do not know.
bool compileArithmetic(mlir::Operation *op, Bindings &bindings);
bool compileMemoryOp(mlir::Operation *op, Bindings &bindings);

/// These two move one element, and return false if the bytecode cannot hold it.
bool compileLoad(mlir::Value result, mlir::Value memref, llvm::ArrayRef<Reg> indices,
                 Bindings &bindings);
bool compileStore(mlir::Value value, mlir::Value memref, llvm::ArrayRef<Reg> indices,
                  Bindings &bindings);

/// The results of an affine map.
Regs compileAffine(mlir::AffineMap map, llvm::ArrayRef<Reg> inputs, code::CodeBuilder &code);
Regs compileAffine(mlir::AffineMap map, mlir::ValueRange operands, Bindings &bindings);

/// The bytes from a memref's first element to its last.
code::Call::Span spanOf(mlir::Value memref, Bindings &bindings);

/// The symbol of that name in the nearest table around `user` that has one, or null.
mlir::Operation *findSymbol(mlir::Operation *user, mlir::StringAttr name, const Bindings &bindings);

} // namespace sluice::passes::cores

#pragma once

#include "engine/ir/Syntax.h"
#include "engine/target/Device.h"
#include "engine/target/Ports.h"

#include <mlir/Bytecode/BytecodeOpInterface.h>
#include <mlir/IR/Builders.h>
#include <mlir/IR/BuiltinTypes.h>
#include <mlir/IR/Dialect.h>
#include <mlir/IR/OpImplementation.h>
#include <mlir/IR/SymbolTable.h>
#include <mlir/Interfaces/SideEffectInterfaces.h>

/// The dialect without its ops, which are in ArrayOps.h, DmaOps.h, FifoOps.h and TraceOps.h.
namespace sluice::aie {

struct ParseLog;

/// The values of these enums are those of generic form.
enum class LockAction : std::uint8_t { Acquire, Release, AcquireGreaterEqual };
enum class FifoPort : std::uint8_t { Produce, Consume };
enum class TraceUnit : std::uint8_t { Core, Memory, Shim, Memtile };

/// The BDs and task queues of all tiles, as a resource for memory effects.
struct BdTable : mlir::SideEffects::Resource::Base<BdTable> {
  llvm::StringRef getName() final { return "BdTable"; }
};

/// Empty for a logical tile, and for what is no tile.
std::optional<TileId> tileIdOf(mlir::Value tile);
/// Empty for what is no tile.
std::optional<TileKind> tileKindOf(mlir::Value tile);

/// Whether a core on `core` can use the memory and locks of `owner`.
bool coreReaches(TileId core, TileId owner);

/// Of a memref's elements, block floats included. 0 for a type that has no size.
std::int64_t elementBitsOf(mlir::Type memref);
/// Empty unless the shape is static.
std::optional<Bytes> sizeOf(mlir::Type memref);

/// The value of a literal or of an `arith.constant`; empty for anything else, null included. An
/// i32 is sign-extended and a ui32 is not, so cast addresses and register values to 32 bits.
std::optional<std::int64_t> constantOf(mlir::OpFoldResult number);

/// An i32 attribute, or an i64 if the number needs one.
mlir::IntegerAttr literalAttr(mlir::MLIRContext *context, std::int64_t number);

/// For generated code.
/// @{
bool isNumber(mlir::Attribute attribute);
bool isNumberBelow(mlir::Attribute attribute, std::int64_t limit);
std::int64_t numberOf(mlir::IntegerAttr attribute);
bool isBundle(mlir::Attribute attribute);
Bundle bundleOf(mlir::IntegerAttr attribute);
mlir::IntegerAttr bundleAttr(mlir::MLIRContext *context, Bundle bundle);
mlir::OpFoldResult operandOr(mlir::OperandRange operands, unsigned position,
                             mlir::IntegerAttr literal);
void buildAnyOp(mlir::OperationState &state, mlir::TypeRange types, mlir::ValueRange operands,
                llvm::ArrayRef<mlir::NamedAttribute> attributes, int regions);
/// @}

} // namespace sluice::aie

#include "engine/ir/aie/Aie.Dialect.h.inc"

#define GET_ATTRDEF_CLASSES
#include "engine/ir/aie/Aie.Attrs.h.inc"

#define GET_TYPEDEF_CLASSES
#include "engine/ir/aie/Aie.Types.h.inc"

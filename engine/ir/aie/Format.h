#pragma once

#include "engine/ir/Field.h"
#include "engine/ir/aie/Dialect.h"

/// The pieces of syntax that several ops of the aie and aiex dialects share.
namespace sluice::aie {

/// Enums, which are written as keywords and stored as their positions.
enum class Keywords : std::uint8_t {
  Direction,
  Bundle,
  LockAction,
  Blocking,
  FifoPort,
  TileKind,
  TraceMode,
  TraceUnit,
  ComboLogic,
  Edge,
  ScratchpadFunction
};

ir::Syntax syntaxOf(mlir::Operation *op);
void setSyntax(mlir::MLIRContext &context, ir::Syntax syntax);

/// Tells the reader that the next token is a field's value.
void markField(mlir::OpAsmParser &parser, ir::Field field, int index = 0);
/// Tells the reader that only generations since, or until, this one have the spelling just seen.
void markSince(mlir::AsmParser &parser, ir::Syntax syntax);
void markUntil(mlir::AsmParser &parser, ir::Syntax syntax);

/// Keeps the name of the op's result, or of an argument, in its location.
void keepName(mlir::OpAsmParser &parser, mlir::OperationState &state);
mlir::ParseResult
parseNamedArguments(mlir::OpAsmParser &parser,
                    llvm::SmallVectorImpl<mlir::OpAsmParser::Argument> &arguments);
void printArguments(mlir::OpAsmPrinter &printer, mlir::Region &region);

/// An optional dictionary, whose entries must have the types that the op declares.
mlir::ParseResult parseDictionary(mlir::OpAsmParser &parser, mlir::OperationState &state);
void printDictionary(mlir::OpAsmPrinter &printer, mlir::Operation *op,
                     llvm::ArrayRef<llvm::StringRef> elided);

/// An operand of type `index`, such as a tile or a lock.
mlir::ParseResult parseHandle(mlir::OpAsmParser &parser, mlir::OperationState &state);

/// A literal, as an i32 if it fits in one.
mlir::ParseResult parseNumber(mlir::AsmParser &parser, mlir::IntegerAttr &number);
/// A literal, or else an i32 value, which is added to the operands and leaves `literal` null.
mlir::ParseResult parseNumberOrValue(mlir::OpAsmParser &parser, mlir::OperationState &state,
                                     mlir::IntegerAttr &literal);
void printNumberOrValue(mlir::OpAsmPrinter &printer, mlir::OpFoldResult number);

/// `[1, %n, 4]`. Its i64 values are added to the operands and counted.
mlir::ParseResult parseNumberList(mlir::OpAsmParser &parser, mlir::OperationState &state,
                                  ir::Field field, mlir::DenseI64ArrayAttr &literals,
                                  std::int32_t &valueCount);
void printNumberList(mlir::OpAsmPrinter &printer, llvm::ArrayRef<std::int64_t> literals,
                     mlir::ValueRange values);
llvm::SmallVector<mlir::OpFoldResult, 4> mixedList(mlir::DenseI64ArrayAttr literals,
                                                   mlir::ValueRange values);
/// Checks that there is a value for each place that the literals leave open.
mlir::LogicalResult verifyList(mlir::Operation *op, llvm::StringRef what,
                               mlir::DenseI64ArrayAttr literals, mlir::ValueRange values);

/// `<a = 1, b = 2>`, in any order. Entries of `values` that are already set may be left out.
/// `onValue` is called before each number, with the position of its key.
mlir::ParseResult parseKeyed(mlir::AsmParser &parser, llvm::ArrayRef<llvm::StringRef> keys,
                             llvm::MutableArrayRef<std::optional<std::int64_t>> values,
                             llvm::function_ref<void(int)> onValue = {});

/// Directives of the assembly formats.
/// @{
mlir::ParseResult parseKeyword(mlir::AsmParser &parser, mlir::IntegerAttr &value, Keywords set);
void printKeyword(mlir::OpAsmPrinter &printer, mlir::Operation *op, mlir::IntegerAttr value,
                  Keywords set);
/// `DMA : 0`. `end` is 0 for a source and 1 for a destination.
mlir::ParseResult parsePort(mlir::OpAsmParser &parser, mlir::IntegerAttr &bundle,
                            mlir::IntegerAttr &lane, int end);
void printPort(mlir::OpAsmPrinter &printer, mlir::Operation *op, mlir::IntegerAttr bundle,
               mlir::IntegerAttr lane, int end);
/// `MM2S, 0`.
mlir::ParseResult parseChannel(mlir::OpAsmParser &parser, mlir::IntegerAttr &direction,
                               mlir::IntegerAttr &index);
void printChannel(mlir::OpAsmPrinter &printer, mlir::Operation *op, mlir::IntegerAttr direction,
                  mlir::IntegerAttr index);
/// @}

/// A repeat count in which 0 means once, as the op's generation writes it.
std::int64_t spelledRepeatCount(mlir::Operation *op, std::int64_t count);

} // namespace sluice::aie

#pragma once

#include <llvm/ADT/StringRef.h>

/// The attributes by which a file asks for remedies. docs/fit.md describes them.
namespace sluice::ir::mark {

/// Every one of them starts with this. A lowering hands them on to what it makes of their op.
inline constexpr llvm::StringLiteral prefix = "sluice.";

/// On a device or a chain.
inline constexpr llvm::StringLiteral strategy = "sluice.strategy";
/// On a device.
inline constexpr llvm::StringLiteral wait = "sluice.wait";
inline constexpr llvm::StringLiteral singleDispatch = "sluice.single_dispatch";
/// On a chain or a tile.
inline constexpr llvm::StringLiteral fold = "sluice.fold";
/// On a chain.
inline constexpr llvm::StringLiteral otherBank = "sluice.other_bank";
inline constexpr llvm::StringLiteral finite = "sluice.finite";
/// On a tile.
inline constexpr llvm::StringLiteral mend = "sluice.mend";

/// Values that limit a mark on an objectfifo or a circular copy to the chains of one end.
inline constexpr llvm::StringLiteral producer = "producer";
inline constexpr llvm::StringLiteral consumers = "consumers";

} // namespace sluice::ir::mark

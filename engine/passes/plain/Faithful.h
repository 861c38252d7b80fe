#pragma once

#include "engine/ir/aie/ArrayOps.h"
#include "engine/ir/aie/DmaOps.h"

#include <set>

/// What mlir-aie lowers as Sluice does. The rest it refuses or gets wrong, so that has to be
/// written anew from the Program. docs/differences.md lists the cases.
namespace sluice::passes {

inline constexpr std::int64_t bitsPerWord = 8 * bytesPerWord;

/// mlir-aie's generations differ in which loops, patterns and commands they take, so a sequence is
/// not trusted with an older one than it is written in. `isCalled` is for one that another runs.
bool compilesFaithfully(aie::RuntimeSequenceOp sequence, ir::Syntax syntax, bool isCalled);

/// Whether the sequence has ops, loops or uses of scalars that came after that generation.
bool isTooNewFor(ir::Syntax syntax, aie::RuntimeSequenceOp sequence);

/// Whether it takes the number of a static BD's dimensions, and their strides.
bool takesStrides(aie::DmaBdOp bd, TileKind kind);

/// The memtiles and core tiles whose static DMA programs it does not take.
std::set<TileId> tilesWithOddPrograms(aie::DeviceOp device);

/// Whether the dimensions, from the outermost, only count up through memory.
bool isContiguous(llvm::ArrayRef<std::int64_t> sizes, llvm::ArrayRef<std::int64_t> strides);

} // namespace sluice::passes

#pragma once

#include "engine/ir/Syntax.h"

#include <llvm/Support/raw_ostream.h>

#include <cstdint>

/// The benchmark's inputs, as mlir-aie IR.
namespace sluice::benchmark {

/// One core that adds one to 64 words, through fifos and a memtile.
void writeAddOne(llvm::raw_ostream &out);

enum class TransferStyle : std::uint8_t { Memcpy, Tasks };

/// Streams distinct 64 x 64 tiles of a matrix in and out through four columns.
void writeLongSequence(llvm::raw_ostream &out, int transfers, TransferStyle style,
                       ir::Syntax syntax);

/// The fifos and cores of a matmul on four rows of `columns` columns, without a sequence.
void writeArray(llvm::raw_ostream &out, int columns);

/// The same on 16 cores, with the sequence for 512 x 512 x 512.
void writeMatmul(llvm::raw_ostream &out);

/// A double-buffered memtile that sends each block of `words` back as `pieces` BDs, last first,
/// which does not fold. It needs 2 + 2 x pieces IDs, and makes 1 + pieces BD runs for each block.
void writeRelay(llvm::raw_ostream &out, std::int64_t blocks, int words, int pieces);

} // namespace sluice::benchmark

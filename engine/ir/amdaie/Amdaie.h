#pragma once

#include "engine/ir/aie/Dialect.h"

namespace sluice::amdaie {

/// The values of these enums are IREE's.
enum class LockAction : std::uint8_t { Acquire, AcquireGreaterOrEqual, Release };
enum class PortType : std::uint8_t { Core, Dma, Control, Fifo, South, West, North, East, Trace };

/// Empty for a type of port that no NPU has.
std::optional<Bundle> bundleOf(PortType type);

/// Offsets, sizes and strides, in which ShapedType::kDynamic stands for the list's next value.
struct WrittenPattern {
  std::array<llvm::ArrayRef<std::int64_t>, 3> literals;
  std::array<mlir::ValueRange, 3> values;
};

/// In a SourceMap, the fields of a copy's source pattern are numbered from here, and those of its
/// target, or of its only pattern, from 0.
inline constexpr int sourceFieldIndex = 64;

} // namespace sluice::amdaie

#include "engine/ir/amdaie/Amdaie.Dialect.h.inc"

#define GET_ATTRDEF_CLASSES
#include "engine/ir/amdaie/Amdaie.Attrs.h.inc"

#define GET_TYPEDEF_CLASSES
#include "engine/ir/amdaie/Amdaie.Types.h.inc"

#define GET_OP_CLASSES
#include "engine/ir/amdaie/Amdaie.Ops.h.inc"

#pragma once

#include "engine/ir/aie/Dialect.h"

#include <llvm/ADT/StringMap.h>

namespace sluice::passes {

/// The numbers of the hardware events that one kind of trace unit can record.
class EventTable {
public:
  EventTable(Chip chip, aie::TraceUnit unit);

  /// By the name that mlir-aie has for it, such as "LOCK_STALL".
  [[nodiscard]] std::optional<std::uint32_t> find(llvm::StringRef name) const;

private:
  void add(std::uint32_t first, llvm::StringRef names, int rounds = 1);

  llvm::StringMap<std::uint32_t> m_numbers;
};

} // namespace sluice::passes

#pragma once

#include "engine/ir/Syntax.h"
#include "engine/program/Problem.h"

#include <filesystem>
#include <string>

namespace sluice::test {

/// What mlir-aie makes of a design.
struct Compiled {
  /// The IR, allocated and routed. The cores' programs are compiled from it.
  std::string physical;
  /// The static configuration and the sequence, as TXNs. The latter is empty if none was named.
  std::string configuration;
  std::string sequence;
};

/// mlir-aie's `aie-opt` and `aie-translate`, run with the passes of that generation's aiecc.
struct Compiler {
  std::filesystem::path folder;
  ir::Syntax generation;

  /// Also takes the cores as far as LLVM IR. A failure quotes the program that refused.
  [[nodiscard]] Result<Compiled> compile(const std::string &design, const std::string &device,
                                         const std::string &sequence) const;
};

} // namespace sluice::test

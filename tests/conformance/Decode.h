#pragma once

#include "engine/binary/Import.h"
#include "engine/binary/Txn.h"
#include "engine/document/Snapshot.h"
#include "engine/passes/lower/ProblemKinds.h"

/// Reads the corpus's files and mlir-aie's results.
namespace sluice::conformance {

inline constexpr std::int64_t usualScalar = 8;

/// The same design with values for its scalar arguments, if its sequence depends on one.
inline document::SnapshotPtr withScalars(document::SnapshotPtr snapshot,
                                         std::int64_t scalarValue = usualScalar) {
  if (!llvm::is_contained(llvm::map_range(snapshot->report.problems, std::mem_fn(&Problem::kind)),
                          problem::scalarNeeded))
    return snapshot;
  document::Options options = snapshot->options;
  for (const auto [index, argument] : llvm::enumerate(snapshot->program.arguments))
    if (argument.size == Bytes(0) && argument.layout.shape.empty())
      options.scalars[ArgumentIndex{int(index)}] =
          argument.layout.elementType == "i1" ? 1 : scalarValue;
  return document::analyse(snapshot->source, options);
}

inline Result<Commands> commandsOf(binary::BlobView txn) {
  return binary::decodeTxn(txn).map(
      [](binary::Txn decoded) { return std::move(decoded.commands); });
}

inline Result<Configuration> configurationOf(binary::BlobView file) {
  const binary::BinaryFile named{"configuration", file};
  return binary::importProgram({&named, 1}).map([](binary::Imported imported) {
    // A configuration that sets no switch cannot be told from a sequence.
    Program &program = imported.program;
    return program.sequence ? Configuration{.setup = *program.sequence}
                            : program.configurations.front();
  });
}

} // namespace sluice::conformance

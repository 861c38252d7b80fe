#pragma once

#include "engine/document/Options.h"
#include "tests/conformance/Ledger.h"

namespace sluice::conformance {

/// A folder of the corpus, or for amdaie a file.
struct Case {
  std::filesystem::path path;
  /// Its path within the corpus.
  std::string name;
  /// Those under which mlir-aie made the folder's binaries.
  document::Options options;
  /// mlir-aie reads it, but refuses it in a later pass.
  bool failsLater = false;
  /// False where it gave up in the middle of insts.bin.
  bool hasWholeTxn = true;
  /// An older compiler lowered its fifos, which numbered locks and placed buffers in another way.
  bool mayRenumber = false;
};

/// Every case, by name. AmdaieCorpusTest compares amdaie's with their CHECK lines.
Result<std::vector<Case>> readCorpus(const std::filesystem::path &corpus);

/// Runs the checks that apply. `scratch` is a file that may be overwritten.
std::vector<Outcome> examine(const Case &subject, const std::filesystem::path &scratch);

} // namespace sluice::conformance

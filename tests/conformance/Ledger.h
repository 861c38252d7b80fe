#pragma once

#include "engine/program/Problem.h"

#include <llvm/Support/GlobPattern.h>

#include <array>
#include <filesystem>
#include <iosfwd>

namespace sluice::conformance {

enum class Check : std::uint8_t {
  Open,
  Save,
  Spelling,
  Versal,
  Early,
  Rewrite,
  Reject,
  Txn,
  Config,
  Binary,
  Hardware,
  Field
};

struct Outcome {
  Check check;
  /// The case's folder within the corpus.
  std::string name;
  /// The file in it.
  std::string file;
  /// Empty if the check passed.
  std::string failure;
  /// It passed with locks or buffers in other places.
  bool renumbered = false;
  /// For the checks of verdicts.
  std::optional<Verdict> verdict;
};

/// Counts outcomes, and excuses the failures that a list gives reasons for.
class Ledger {
public:
  static Result<Ledger> read(const std::filesystem::path &exceptions);

  /// Prints a failure that has no excuse, and with `verbose` also one that has.
  void record(const Outcome &outcome, std::ostream &out, bool verbose);

  /// Prints the counts. False if a failure has no excuse, or, after a run over the `whole` corpus,
  /// if too many have or a check had no case.
  bool summarise(std::ostream &out, bool whole) const;

private:
  struct Exception {
    Check check;
    std::string names;
    llvm::GlobPattern pattern;
    /// "quirk", "differs", "unmodelled" or a verdict.
    std::string kind;
    bool used = false;
  };

  struct Counts {
    int passed = 0;
    int renumbered = 0;
    /// Excused by what mlir-aie gets wrong or Sluice leaves out on purpose.
    int deliberate = 0;
    int excused = 0;
    int undecided = 0;
    int failed = 0;

    [[nodiscard]] int total() const { return passed + deliberate + excused + failed; }
  };

  Exception *exceptionFor(const Outcome &outcome);

  /// A pattern points into its own text, so neither may move.
  std::vector<std::unique_ptr<Exception>> m_exceptions;
  std::array<Counts, raw(Check::Field) + 1> m_counts;
};

} // namespace sluice::conformance

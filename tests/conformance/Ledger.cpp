#include "tests/conformance/Ledger.h"

#include "engine/program/ProblemKinds.h"
#include "engine/target/Text.h"

#include <fstream>
#include <sstream>

namespace sluice::conformance {

namespace {

constexpr std::array<std::string_view, raw(Check::Field) + 1> checkNames{
    "open",   "save", "spelling", "versal", "early",    "rewrite",
    "reject", "txn",  "config",   "binary", "hardware", "field"};

constexpr int mostDifferingPercent = 5;
constexpr int mostUndecidedPercent = 10;

} // namespace

Result<Ledger> Ledger::read(const std::filesystem::path &exceptions) {
  std::ifstream file(exceptions);
  if (!file)
    return fail(problem::fileError, text("cannot read {0}", exceptions.string()));
  Ledger ledger;
  int number = 1;
  for (std::string line; std::getline(file, line); ++number) {
    if (line.empty() || line.starts_with('#'))
      continue;
    auto exception = std::make_unique<Exception>();
    std::string check;
    std::string reason;
    std::istringstream(line) >> check >> exception->names >> exception->kind >> reason;
    const auto *known = llvm::find(checkNames, check);
    auto pattern = llvm::expectedToOptional(llvm::GlobPattern::create(exception->names, 1024));
    if (known == checkNames.end() || !pattern || !exception->kind.ends_with(':') || reason.empty())
      return fail(problem::syntax,
                  text("{0}:{1}: expected CHECK NAMES KIND: REASON", exceptions.string(), number));
    exception->check = static_cast<Check>(known - checkNames.begin());
    exception->pattern = std::move(*pattern);
    exception->kind.pop_back();
    ledger.m_exceptions.push_back(std::move(exception));
  }
  return ledger;
}

Ledger::Exception *Ledger::exceptionFor(const Outcome &outcome) {
  // These designs run on NPUs, so nothing excuses saying that they cannot.
  if (outcome.check == Check::Hardware && outcome.verdict < Verdict::Hazard)
    return nullptr;
  for (const std::unique_ptr<Exception> &exception : m_exceptions) {
    const bool suitsVerdict =
        !outcome.verdict || exception->kind == toString(*outcome.verdict) ||
        (exception->kind == "unmodelled" && outcome.verdict == Verdict::Undecided);
    if (exception->check == outcome.check && suitsVerdict && exception->pattern.match(outcome.name))
      return exception.get();
  }
  return nullptr;
}

void Ledger::record(const Outcome &outcome, std::ostream &out, bool verbose) {
  Counts &counts = m_counts[raw(outcome.check)];
  if (outcome.failure.empty()) {
    ++counts.passed;
    counts.renumbered += outcome.renumbered ? 1 : 0;
    if (verbose && outcome.renumbered)
      out << text("renumbered {0} {1}/{2}\n", checkNames[raw(outcome.check)], outcome.name,
                  outcome.file);
    return;
  }
  Exception *exception = exceptionFor(outcome);
  if (exception == nullptr) {
    ++counts.failed;
  } else {
    exception->used = true;
    ++(exception->kind == "quirk" || exception->kind == "unmodelled" ? counts.deliberate
                                                                     : counts.excused);
    counts.undecided += exception->kind == toString(Verdict::Undecided) ? 1 : 0;
  }
  if (exception == nullptr || verbose)
    out << text("{0} {1} {2}/{3}: {4}\n", exception == nullptr ? "FAIL" : "excused",
                checkNames[raw(outcome.check)], outcome.name, outcome.file, outcome.failure)
        << std::flush;
}

bool Ledger::summarise(std::ostream &out, bool whole) const {
  constexpr const char *row = "{0,-9}{1,7}{2,8}{3,14}{4,12}{5,9}{6,8}\n";
  out << text(row, "check", "files", "passed", "(renumbered)", "deliberate", "excused", "failed");
  bool good = true;
  for (const auto [name, counts] : llvm::zip(checkNames, m_counts)) {
    out << text(row, name, counts.total(), counts.passed, counts.renumbered, counts.deliberate,
                counts.excused, counts.failed);
    good = good && counts.failed == 0 && (!whole || counts.total() > 0);
  }
  if (!whole)
    return good;
  const auto limit = [&](Check check, int Counts::*count, int percent, const char *what) {
    const Counts &counts = m_counts[raw(check)];
    if (100 * (counts.*count) <= percent * (counts.total() - counts.deliberate))
      return;
    out << text("FAIL {0}: more than {1} % {2}\n", checkNames[raw(check)], percent, what);
    good = false;
  };
  limit(Check::Txn, &Counts::excused, mostDifferingPercent, "differ");
  limit(Check::Config, &Counts::excused, mostDifferingPercent, "differ");
  limit(Check::Hardware, &Counts::undecided, mostUndecidedPercent, "are undecided");
  for (const std::unique_ptr<Exception> &exception : m_exceptions)
    if (!exception->used)
      out << text("no longer needed: {0} {1}\n", checkNames[raw(exception->check)],
                  exception->names);
  return good;
}

} // namespace sluice::conformance

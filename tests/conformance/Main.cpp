#include "tests/conformance/Checks.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/FileUtilities.h>
#include <llvm/Support/Regex.h>

#include <CLI/CLI.hpp>

#include <iostream>

using namespace sluice;
using namespace sluice::conformance;

int main(int argc, char **argv) {
  CLI::App app("Compares Sluice with what mlir-aie made of a corpus of designs.");
  std::filesystem::path corpus;
  std::filesystem::path exceptions = "tests/conformance/exceptions.txt";
  std::string filter;
  bool verbose = false;
  app.add_option("corpus", corpus, "The folder that holds index.tsv")
      ->required()
      ->check(CLI::ExistingDirectory);
  app.add_option("--exceptions", exceptions, "The cases that may differ, and why")
      ->capture_default_str();
  app.add_option("--filter", filter, "Only the cases whose names match this regular expression");
  app.add_flag("--verbose", verbose, "Also print each case as it begins, and the excused failures");
  CLI11_PARSE(app, argc, argv);

  Result<Ledger> ledger = Ledger::read(exceptions);
  const Result<std::vector<Case>> cases = readCorpus(corpus);
  const llvm::Regex wanted(filter.empty() ? "." : filter);
  llvm::SmallString<128> scratch;
  std::string error;
  if (!ledger || !cases)
    error = ledger ? cases.error().message : ledger.error().message;
  else if (const auto failure = llvm::sys::fs::createTemporaryFile("conformance", "mlir", scratch))
    error = failure.message();
  const llvm::FileRemover remover(scratch);
  if (!error.empty() || !wanted.isValid(error)) {
    std::cerr << error << '\n';
    return 2;
  }

  for (const Case &subject : *cases) {
    if (!wanted.match(subject.name))
      continue;
    if (verbose)
      std::cerr << subject.name << '\n';
    for (const Outcome &outcome : examine(subject, scratch.str().str()))
      ledger->record(outcome, std::cout, verbose);
  }
  return ledger->summarise(std::cout, filter.empty()) ? 0 : 1;
}

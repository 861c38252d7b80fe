#include "app/cli/Session.h"

#include <llvm/Support/ErrorHandling.h>
#include <llvm/Support/raw_ostream.h>

#include <csignal>
#include <cstdlib>
#include <new>

namespace {

[[noreturn]] void exitForLackOfMemory() {
  llvm::errs() << "error: out of memory [input-too-large]\n";
  std::_Exit(sluice::raw(sluice::cli::ExitCode::Invalid));
}

} // namespace

int main(int argc, char **argv) {
  std::set_new_handler(exitForLackOfMemory);
  llvm::install_bad_alloc_error_handler([](auto...) { exitForLackOfMemory(); });
  // A write past `ulimit -f` then fails as on a full disk.
  std::signal(SIGXFSZ, SIG_IGN);

  sluice::cli::Session session({argv, argv + argc});
  // Nothing is freed, which for a large design takes noticeable time.
  std::_Exit(sluice::raw(session.run()));
}

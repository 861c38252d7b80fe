#include "app/cli/Session.h"
#include "engine/program/ProblemKinds.h"

#include <llvm/Support/ErrorHandling.h>

#include <csignal>
#include <cstdlib>
#include <new>

using namespace sluice;
using cli::Output;

namespace {

template <Output::Style style>
[[noreturn]] void exitForLackOfMemory() {
  // Saying so takes a little memory too.
  std::set_new_handler([] { std::_Exit(raw(cli::ExitCode::Invalid)); });
  Output output(style);
  std::_Exit(raw(output.finish(output.failWith({problem::inputTooLarge, "out of memory"}))));
}

} // namespace

int main(int argc, char **argv) {
  const std::span<const char *const> arguments(argv, argc);
  std::set_new_handler(cli::wantsJson(arguments) ? exitForLackOfMemory<Output::Style::Json>
                                                 : exitForLackOfMemory<Output::Style::Lines>);
  llvm::install_bad_alloc_error_handler([](auto...) { std::get_new_handler()(); });
  // A write past `ulimit -f` then fails as on a full disk.
  std::signal(SIGXFSZ, SIG_IGN);

  cli::Session session(arguments);
  // Nothing is freed, which for a large design takes noticeable time.
  std::_Exit(raw(session.run()));
}

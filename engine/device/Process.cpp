#include "engine/device/Process.h"

#include "engine/program/ProblemKinds.h"
#include "engine/target/Text.h"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <fstream>
#include <thread>

namespace sluice::device {
namespace {

using Clock = std::chrono::steady_clock;

/// How soon a request to stop is noticed.
constexpr std::chrono::milliseconds pollInterval{5};

tl::unexpected<Problem> cannotStart(const ProcessRequest &request, int error) {
  return fail(problem::fileError, text("cannot start {0}: {1}", request.program.native(),
                                       std::generic_category().message(error)));
}

/// The child leads a process group of its own, so that its children can be killed with it.
Result<pid_t> spawn(const ProcessRequest &request, int output) {
  std::vector<std::string> words{std::filesystem::absolute(request.program)};
  llvm::append_range(words, request.arguments);
  std::vector<char *> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string &word) { return word.data(); });

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
  if (!request.folder.empty())
    posix_spawn_file_actions_addchdir_np(&actions, request.folder.c_str());
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);

  pid_t child = 0;
  const int error =
      posix_spawn(&child, pointers[0], &actions, &attributes, pointers.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0)
    return cannotStart(request, error);
  return child;
}

class LineReader {
public:
  LineReader(int descriptor, const ProcessRequest &request)
      : m_watch{descriptor, POLLIN, 0}, m_request(&request) {}

  /// Whether anything came within `patience`.
  bool read(std::chrono::milliseconds patience) {
    if (poll(&m_watch, 1, static_cast<int>(patience.count())) <= 0)
      return false;
    std::array<char, 4096> chunk{};
    const ssize_t count = ::read(m_watch.fd, chunk.data(), chunk.size());
    // poll() skips a negative descriptor, and then just sleeps.
    if (count == 0)
      m_watch.fd = -1;
    for (const char character : std::span(chunk).first(std::max<ssize_t>(count, 0))) {
      if (character != '\n')
        m_line += character;
      if (character == '\n' || m_line.size() == chunk.size())
        endLine();
    }
    return count > 0;
  }

  /// Passes on what the pipe holds now, even if the child's children are still writing to it.
  void drain() {
    constexpr int chunksInPipe = 16;
    for (int chunk = 0; chunk < chunksInPipe && read({});)
      ++chunk;
    if (!m_line.empty())
      endLine();
  }

private:
  void endLine() {
    if (m_request->log)
      m_request->log(m_line);
    m_line.clear();
  }

  pollfd m_watch;
  const ProcessRequest *m_request;
  std::string m_line;
};

} // namespace

std::string toString(ProcessEnd end) {
  switch (end.kind) {
  case ProcessEnd::Kind::Exited:
    return text("exited with status {0}", end.code);
  case ProcessEnd::Kind::Signalled:
    return text("was killed by signal {0} ({1})", end.code, strsignal(end.code));
  case ProcessEnd::Kind::TimedOut:
    return "did not end in time and was killed";
  case ProcessEnd::Kind::Cancelled:
    break;
  }
  return "was cancelled";
}

Result<ProcessEnd> runProcess(const ProcessRequest &request, const std::stop_token &stop) {
  if (stop.stop_requested())
    return ProcessEnd{ProcessEnd::Kind::Cancelled};
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0)
    return cannotStart(request, errno);
  const llvm::scope_exit closeReader([&] { close(ends[0]); });
  const Result<pid_t> child = spawn(request, ends[1]);
  close(ends[1]);
  if (!child)
    return tl::unexpected(child.error());

  const Clock::time_point started = Clock::now();
  LineReader reader(ends[0], request);
  int status = 0;
  while (waitpid(*child, &status, WNOHANG) == 0) {
    if (stop.stop_requested() || (request.timeout && Clock::now() - started > *request.timeout)) {
      kill(-*child, SIGKILL);
      // A process that is stuck in a driver may take for ever to die.
      std::thread([id = *child] { waitpid(id, nullptr, 0); }).detach();
      reader.drain();
      return ProcessEnd{stop.stop_requested() ? ProcessEnd::Kind::Cancelled
                                              : ProcessEnd::Kind::TimedOut};
    }
    reader.read(pollInterval);
  }
  reader.drain();
  return WIFEXITED(status) ? ProcessEnd{ProcessEnd::Kind::Exited, WEXITSTATUS(status)}
                           : ProcessEnd{ProcessEnd::Kind::Signalled, WTERMSIG(status)};
}

ScratchFolder::ScratchFolder(std::filesystem::path path)
    : m_path(new std::filesystem::path(std::move(path)), [](const std::filesystem::path *folder) {
        std::error_code ignored;
        std::filesystem::remove_all(*folder, ignored);
        delete folder;
      }) {}

Result<ScratchFolder> ScratchFolder::create() {
  llvm::SmallString<128> path;
  if (const std::error_code error = llvm::sys::fs::createUniqueDirectory("sluice", path))
    return fail(problem::fileError, "cannot make a temporary folder: " + error.message());
  return ScratchFolder(std::filesystem::absolute(path.c_str()));
}

Result<void> ScratchFolder::write(const std::string &name, binary::BlobView contents) const {
  if (!(std::ofstream(path() / name, std::ios::binary) << binary::charsOf(contents) << std::flush))
    return fail(problem::fileError, text("cannot write {0}: {1}", (path() / name).native(),
                                         std::generic_category().message(errno)));
  return {};
}

std::optional<binary::Blob> ScratchFolder::read(const std::string &name) const {
  const auto file = llvm::MemoryBuffer::getFile((path() / name).native());
  if (!file)
    return std::nullopt;
  return binary::Blob((*file)->getBuffer().bytes_begin(), (*file)->getBuffer().bytes_end());
}

} // namespace sluice::device

#pragma once

#include "engine/binary/Blob.h"
#include "engine/program/Problem.h"

#include <chrono>
#include <filesystem>
#include <functional>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

namespace sluice::device {

struct ProcessRequest {
  std::filesystem::path program;
  /// Passed as they are, through no shell.
  std::vector<std::string> arguments;
  /// Empty keeps this process's.
  std::filesystem::path folder;
  /// Empty waits for ever.
  std::optional<std::chrono::milliseconds> timeout;
  /// Takes each line of both output streams.
  std::function<void(std::string_view)> log;
};

struct ProcessEnd {
  enum class Kind : std::uint8_t { Exited, Signalled, TimedOut, Cancelled };

  Kind kind;
  /// The exit status or the signal.
  int code = 0;

  [[nodiscard]] bool succeeded() const { return kind == Kind::Exited && code == 0; }
};

/// "exited with status 1", "was killed by signal 11 (Segmentation fault)" and so on.
std::string toString(ProcessEnd end);

/// Runs a program to its end. On a time-out or `stop` it is killed, with all that it started.
Result<ProcessEnd> runProcess(const ProcessRequest &request, const std::stop_token &stop = {});

/// A private temporary folder, for handing files to a process. It goes when the last copy does.
class ScratchFolder {
public:
  static Result<ScratchFolder> create();

  [[nodiscard]] const std::filesystem::path &path() const { return *m_path; }
  Result<void> write(const std::string &name, binary::BlobView contents) const;
  [[nodiscard]] std::optional<binary::Blob> read(const std::string &name) const;

private:
  explicit ScratchFolder(std::filesystem::path path);

  std::shared_ptr<const std::filesystem::path> m_path;
};

} // namespace sluice::device

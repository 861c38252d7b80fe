#pragma once

#include "engine/document/Diff.h"
#include "engine/document/Files.h"
#include "engine/document/Snapshot.h"

#include <llvm/Support/JSON.h>

#include <string>
#include <string_view>

namespace sluice::cli {

enum class ExitCode : std::uint8_t { Success = 0, Faulty = 1, Invalid = 2, Undecided = 3 };

ExitCode exitCodeOf(Verdict verdict);

llvm::json::Object toJson(const document::Figures &figures);

bool isStandardOutput(const std::filesystem::path &path);

/// "41.2 us", on that chip's clock.
std::string formatTime(Cycles cycles, Chip chip);

/// What a command has to say. Problems go to standard error at once. Standard output gets either
/// the lines for people or, at the end, one JSON object.
class Output {
public:
  enum class Style : std::uint8_t {
    Lines,
    Json,
    /// A file goes to standard output, and nothing else may.
    File
  };

  explicit Output(Style style);

  /// Prints the snapshot's problems, and makes its verdict and figures the command's.
  void report(const document::Snapshot &snapshot);
  /// The verdict, the banks, the bottleneck and its stalls, for people.
  void summarise(const document::Snapshot &snapshot);
  /// A problem of the command itself. Its location, if any, is in `snapshot`.
  void add(const Problem &problem, const document::Snapshot &snapshot = {});
  /// Adds a problem that ends the command, and returns the exit code for it.
  ExitCode failWith(const Problem &problem, const document::Snapshot &snapshot = {});

  /// From here on, snapshots go by the name under which they were saved.
  void rename(std::filesystem::path path) { m_savedAs = std::move(path); }

  void line(std::string_view text) const;
  void lines(const std::vector<std::string> &texts) const;
  /// On standard error, at once.
  static void progress(std::string_view text);
  /// Writes all of the files or none, and says so.
  Result<void> save(std::span<const document::FileContents> files) const;
  Result<void> save(const std::filesystem::path &path, std::string_view bytes) const {
    return save({{{path, bytes}}});
  }
  void set(llvm::StringLiteral key, llvm::json::Value value);

  /// Returns `code`, or Invalid if standard output could not be written.
  ExitCode finish(ExitCode code);

private:
  [[nodiscard]] const std::filesystem::path &pathOf(const document::Snapshot &snapshot) const;

  Style m_style;
  std::filesystem::path m_savedAs;
  Verdict m_verdict = Verdict::Completes;
  llvm::json::Object m_object;
  llvm::json::Array m_problems;
};

} // namespace sluice::cli

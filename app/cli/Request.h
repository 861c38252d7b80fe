#pragma once

#include "engine/document/Export.h"
#include "engine/document/Options.h"
#include "engine/document/deploy/Deploy.h"
#include "engine/document/remedy/Remedy.h"

#include <filesystem>
#include <map>
#include <span>
#include <string>

namespace sluice::cli {

enum class Verb : std::uint8_t {
  Help,
  Check,
  Fit,
  Export,
  Sim,
  Run,
  Disasm,
  Diff,
  Devices,
  Selftest
};

struct InputFile {
  std::filesystem::path path;
  std::filesystem::path companion;
};

/// A command line, understood.
struct Request {
  Verb verb = Verb::Help;
  /// What Verb::Help prints: the help or the version.
  std::string help;
  InputFile file;
  /// For diff.
  InputFile other;
  document::Options options;
  /// Empty unless it was given.
  std::optional<int> dispatches;

  /// Of fit and selftest.
  std::filesystem::path output;
  document::FitRequest fit;
  std::map<document::ExportFormat, std::filesystem::path> exports;
  document::ExportOptions exportOptions;
  std::map<ArgumentIndex, std::filesystem::path> inputs;
  std::map<ArgumentIndex, std::filesystem::path> outputs;
  /// Fills the inputs that are not given with random values.
  std::optional<std::uint32_t> seed;
  /// Its inputs are not read yet.
  deploy::Request run;

  [[nodiscard]] std::vector<std::filesystem::path> outputPaths() const;
};

/// Known even if the rest of the command line is wrong.
bool wantsJson(std::span<const char *const> arguments);

/// `arguments` starts with the program's name.
Result<Request> parseRequest(std::span<const char *const> arguments);

} // namespace sluice::cli

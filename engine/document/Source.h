#pragma once

#include "engine/program/Problem.h"

#include <filesystem>
#include <optional>
#include <string>

namespace sluice::document {

struct File {
  std::filesystem::path path;
  std::string bytes;
};

/// What a user opened. An edit is a copy with other bytes.
struct Source {
  /// Empty for a design that was never saved. For aiecc's .prj folder, the IR inside it.
  std::filesystem::path path;
  /// Exactly the file's: IR, a TXN, a PDI or an xclbin, told apart by content.
  std::string bytes;
  /// The other half of a binary pair, or the xclbin that was compiled from the IR.
  std::optional<File> companion;

  /// Only IR can be edited and repaired.
  [[nodiscard]] bool isIr() const;
};

/// `path` is a file or aiecc's .prj folder, whose xclbin becomes the companion unless one is given.
Result<Source> readSource(const std::filesystem::path &path,
                          const std::filesystem::path &companion = {});

} // namespace sluice::document

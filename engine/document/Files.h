#pragma once

#include "engine/program/Problem.h"

#include <filesystem>
#include <span>
#include <string>
#include <string_view>

namespace sluice::document {

inline constexpr Bytes maxFileSize{std::int64_t{512} << 20};

Result<std::string> readFile(const std::filesystem::path &path);

/// Saves all of `bytes` or leaves the old file whole. Keeps its permissions and follows symbolic
/// links. Devices and pipes are written in place.
Result<void> writeFile(const std::filesystem::path &path, std::string_view bytes);

struct FileContents {
  std::filesystem::path path;
  std::string_view bytes;
};

/// As writeFile(), for files that belong together: a failure leaves every one as it was.
Result<void> writeFiles(std::span<const FileContents> files);

} // namespace sluice::document

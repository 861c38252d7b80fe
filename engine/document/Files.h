#pragma once

#include "engine/program/Problem.h"

#include <filesystem>
#include <string>
#include <string_view>

namespace sluice::document {

inline constexpr Bytes maxFileSize{std::int64_t{512} << 20};

Result<std::string> readFile(const std::filesystem::path &path);

/// Saves all of `bytes` or leaves the old file whole. Keeps its permissions and follows symbolic
/// links. Devices and pipes are written in place.
Result<void> writeFile(const std::filesystem::path &path, std::string_view bytes);

} // namespace sluice::document

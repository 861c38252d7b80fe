#pragma once

#include "engine/target/Units.h"

#include <filesystem>
#include <optional>

namespace sluice::device {

/// What Sluice takes from the machine that it runs on.
struct Host {
  /// Holds `sys`, `dev` and `lib/firmware`. A run under any root but "/" is never called hardware.
  std::filesystem::path root = "/";
  /// The program that calls XRT. Empty if none was found.
  std::filesystem::path runner;
  /// Empty if there is no limit.
  std::optional<Bytes> lockableMemory;

  /// This machine. SLUICE_RUNNER and SLUICE_SYSTEM_ROOT override the two paths.
  static Host current();
};

/// A file or folder of Sluice's data, such as "examples" or "runner", in the installation or
/// build tree that this program belongs to.
std::filesystem::path bundled(const std::filesystem::path &name);

} // namespace sluice::device

#pragma once

#include "engine/device/Host.h"
#include "engine/device/Process.h"

#include <llvm/ADT/StringMap.h>

namespace sluice::device {

/// The cure for a runner that does not suit the installed XRT.
inline constexpr std::string_view rebuildAdvice =
    "run sluice-build-runner to build the runner against the XRT that is installed";

/// What the runner left behind. app/runner/Runner.cpp describes its side.
struct Answer {
  ProcessEnd end;
  llvm::StringMap<std::string> values;
  std::string log;
};

/// `arguments` start with the mode, after which the folder is inserted.
Result<Answer> askRunner(const Host &host, const ScratchFolder &folder,
                         std::vector<std::string> arguments, std::chrono::milliseconds timeout,
                         const std::stop_token &stop);

} // namespace sluice::device

#pragma once

#include "engine/device/Host.h"
#include "engine/program/Problem.h"
#include "engine/target/Device.h"

#include <stop_token>
#include <string>
#include <vector>

namespace sluice::device {

/// What answers XRT's calls.
enum class Backend : std::uint8_t { Hardware, NoopShim, StandIn, None };

/// "NPU hardware", or words that say that it is none. Show this with every result.
std::string toString(Backend backend);

struct Npu {
  std::string pciAddress;
  /// "Phoenix or Hawk Point", "Strix Halo" and so on.
  std::string product;
  /// Empty for a later architecture.
  std::optional<Chip> chip;
  /// Both are empty unless the driver has taken it.
  std::filesystem::path node;
  std::string firmware;
};

/// "Strix (npu2) at 0000:c5:00.1, firmware 1.0.0.63".
std::string toString(const Npu &npu);

struct Diagnosis {
  std::vector<Npu> npus;
  /// Of the XRT that the runner was built with. Empty if the runner did not answer.
  std::string xrtVersion;
  Backend backend = Backend::None;
  /// All that stands in the way of a run, first cause first. Each has its cure as a note.
  Problems obstacles;

  [[nodiscard]] bool ready() const { return obstacles.empty(); }
};

/// What a particular run asks of the machine.
struct Needs {
  std::optional<Chip> chip;
  Bytes hostBuffers;
};

/// Reads sysfs and asks the runner about its XRT. Never opens the NPU.
Diagnosis diagnose(const Host &host, Needs needs = {}, const std::stop_token &stop = {});

} // namespace sluice::device

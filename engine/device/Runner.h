#pragma once

#include "engine/binary/Blob.h"
#include "engine/device/Diagnosis.h"

#include <chrono>

namespace sluice::device {

/// Longer than the driver's watchdog, so that the driver gets to recover first.
inline constexpr std::chrono::seconds defaultTimeout{10};

struct Job {
  binary::Blob xclbin;
  /// The name of one of its kernels.
  std::string kernel;
  binary::Blob txn;
  /// The host buffers' contents, by ArgumentIndex.
  std::vector<binary::Blob> buffers;
  /// All in one hardware context, each with `buffers` stored anew. A failure ends them.
  int dispatches = 1;
  /// Of one dispatch.
  std::chrono::milliseconds timeout = defaultTimeout;
};

enum class RunState : std::uint8_t {
  Completed,
  TimedOut,
  /// The firmware answered with a failure.
  Error,
  /// The context was torn down without an answer.
  Aborted,
  /// XRT refused a call.
  Refused,
  /// The runner died.
  Crashed,
  Cancelled
};

/// "completed", "timed-out" and so on.
std::string toString(RunState state);

struct RunResult {
  RunState state = RunState::Crashed;
  Backend backend = Backend::None;
  /// Of the last dispatch, from its start to its answer.
  std::chrono::microseconds elapsed{};
  /// After the last dispatch. Empty if the runner could not read them back.
  std::vector<binary::Blob> buffers;
  /// Why it did not complete, with advice as notes.
  std::optional<Problem> failure;
  /// What XRT printed.
  std::string log;
};

/// Runs `job` once in a process of its own, which is killed on `stop` or if it outlives its
/// time-outs. Fails only if the runner could not be started.
Result<RunResult> runJob(const Host &host, const Job &job, const std::stop_token &stop = {});

} // namespace sluice::device

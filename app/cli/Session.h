#pragma once

#include "app/cli/Output.h"
#include "app/cli/Request.h"
#include "engine/document/HostBuffers.h"

#include <span>
#include <vector>

namespace sluice::cli {

/// One command line from start to end. It keeps what it computes, so that a process which is about
/// to end need not free it.
class Session {
public:
  explicit Session(std::span<const char *const> arguments);

  /// Has flushed all output when it returns.
  ExitCode run();

private:
  ExitCode dispatch();
  const document::Snapshot &open(const InputFile &file);

  ExitCode check(const document::Snapshot &snapshot);
  ExitCode fit(const document::Snapshot &snapshot);
  ExitCode exportFiles(const document::Snapshot &snapshot);
  ExitCode simulate(const document::Snapshot &snapshot);
  ExitCode runOnNpu(const document::SnapshotPtr &snapshot);
  ExitCode disassemble(const document::Snapshot &snapshot);
  ExitCode diff(const document::Snapshot &first, const document::Snapshot &second);
  ExitCode listDevices();
  ExitCode selftest();

  /// No output may be an input or another output.
  [[nodiscard]] Result<void> checkOutputPaths(const document::Source &source) const;
  /// Makes all of them before it writes any.
  Result<void> writeExports(const document::Snapshot &snapshot);
  Result<void> writeOutput(const document::Snapshot &snapshot, ArgumentIndex argument,
                           std::span<const std::uint8_t> bytes);
  Result<void> simulateData(const document::Snapshot &snapshot, document::HostBuffers inputs);

  std::span<const char *const> m_arguments;
  Request m_request;
  Output m_output;
  std::vector<document::SnapshotPtr> m_snapshots;
};

} // namespace sluice::cli

#pragma once

#include "engine/device/Runner.h"
#include "engine/document/Snapshot.h"
#include "engine/document/deploy/Inputs.h"
#include "engine/program/Program.h"
#include "engine/sim/Settings.h"

#include <filesystem>
#include <functional>
#include <memory>

namespace sluice::deploy {

/// What there is to run.
struct Design {
  /// Never null.
  std::shared_ptr<const Program> program;
  /// What the file gave before any edit or remedy. Null if it gave none.
  std::shared_ptr<const Program> unedited;
  /// Whether the source itself states the address of every buffer and the ID of every lock.
  bool allocated = false;
  /// Where the design was read from, if anywhere. aiecc runs in its folder, to find the kernels.
  std::filesystem::path file;
  /// Gives the design as plain mlir-aie IR, for aiecc. Empty for a binary.
  std::function<Result<std::string>()> plainIr;
  /// The symbol of the device, if the file has several.
  std::string deviceName;
  /// The xclbin that is the source or came with it, if any. Request::xclbin overrides it.
  binary::Blob xclbin;
  sim::KernelModels kernels;
};

/// `unedited` is the snapshot of the file as it was opened. Null means that `snapshot` is that one.
/// Fails with the snapshot's first problem if it is invalid or does not fit.
Result<Design> designOf(const document::SnapshotPtr &snapshot,
                        const document::SnapshotPtr &unedited = {});

struct Request {
  /// By default a buffer that the sequence reads counts up, and any other holds zeros.
  std::map<ArgumentIndex, Input> inputs;
  /// Has the cores' programs. It is only read. If empty, a design with cores goes to aiecc.
  std::filesystem::path xclbin;
  /// If empty, `aiecc` or `aiecc.py` on the path.
  std::filesystem::path aiecc;
  /// Run even a `deadlock` or a `hazard`. Without it they fail with problem::mayHang.
  bool force = false;
  int dispatches = 1;
  std::chrono::milliseconds timeout = device::defaultTimeout;
};

enum class XclbinOrigin : std::uint8_t { Generated, UsedAsIs, Rewritten, Compiled };

/// "written by Sluice", "yours, unchanged" and so on.
std::string toString(XclbinOrigin origin);

/// One host buffer after the run.
struct Output {
  ArgumentIndex argument;
  /// Whether the sequence stores into it.
  bool written = false;
  binary::Blob actual;
  /// The simulator's, of the same size. Its unknown bytes are not compared.
  sim::Memory expected;
  Bytes compared;
  Bytes differing;
  std::optional<Bytes> firstDifference;
};

struct Outcome {
  /// The simulator's.
  Verdict verdict = Verdict::Undecided;
  XclbinOrigin xclbin = XclbinOrigin::Generated;
  /// Its buffers have moved to `outputs`.
  device::RunResult run;
  /// By ArgumentIndex. Empty if nothing could be read back.
  std::vector<Output> outputs;
  /// The run's failure, or each output's first difference. Empty if all went well.
  Problems problems;
};

/// One sentence: the state, what it ran on, the time, and how the output compares.
std::string summaryOf(const Outcome &outcome);

/// Takes a line of progress or of aiecc's log, on the thread that called run().
using Log = std::function<void(std::string_view line)>;

/// Checks the design, diagnoses the host, builds what is needed, runs it once and compares the
/// output with the simulator's. Blocks; `stop` ends it soon. A failure means that nothing was
/// started on the device, and its notes say what to do.
Result<Outcome> run(const Design &design, const Request &request, const device::Host &host,
                    const Log &log = {}, const std::stop_token &stop = {});

/// Whether a run needs Request::xclbin or aiecc.
bool needsCorePrograms(const Program &program);

/// The xclbin to offer for a file: the one of the same name, else the newest in its folder, in that
/// folder's `build`, or beside its `.prj` folder.
std::optional<std::filesystem::path> xclbinBeside(const std::filesystem::path &file);

struct PreparedXclbin {
  binary::Blob contents;
  XclbinOrigin origin;
  /// The name of the kernel to run.
  std::string kernel;
};

/// The xclbin that run() would use. Calls aiecc only if the design has Design::plainIr.
Result<PreparedXclbin> prepareXclbin(const Design &design, const Request &request,
                                     const Log &log = {}, const std::stop_token &stop = {});

} // namespace sluice::deploy

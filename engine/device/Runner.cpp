#include "engine/device/Runner.h"

#include "engine/device/Answer.h"
#include "engine/device/ProblemKinds.h"
#include "engine/target/Text.h"

#include <llvm/ADT/StringExtras.h>

namespace sluice::device {
namespace {

constexpr std::array<std::string_view, 7> stateNames{
    "completed", "timed-out", "error", "aborted", "refused", "crashed", "cancelled"};

/// For the runner to start, load the design and move the buffers.
constexpr std::chrono::seconds setUpTime{10};
constexpr std::size_t longestLog = 1 << 16;

constexpr std::string_view afterHang =
    "Sluice does not try again by itself; if later runs time out too, reload the amdxdna driver or "
    "reboot, as Phoenix does not always recover";

/// The cure for what XRT throws, by a part of its text.
constexpr std::array<std::pair<std::string_view, std::string_view>, 10> curesByText{{
    {"device with index", "XRT finds no NPU; 'sluice-cli devices' tells why"},
    {"Permission denied",
     "join the group that owns /dev/accel/accel0, usually 'render', and log in again"},
    {"mmap(",
     "raise the limit on locked memory: set memlock to unlimited in /etc/security/limits.d"},
    {"CREATE_HWCTX",
     "check that the xclbin is for this chip, and close other programs that use the NPU"},
    {"No valid DPU kernel", "the xclbin's kernel has no PDI; build the xclbin again"},
    {"No such kernel", "the xclbin's sections disagree about its kernel's name; build it again"},
    {"load_axlf", rebuildAdvice},
    {"No such library", "XRT cannot find its own files; source /opt/xilinx/xrt/setup.sh first"},
    {"XILINX_XRT", "XRT cannot find its own files; source /opt/xilinx/xrt/setup.sh first"},
    {"", "the kernel log ('sudo dmesg') may say more"},
}};

RunState stateOf(const Answer &answer) {
  const std::string said = answer.values.lookup("state");
  if (const auto *name = std::ranges::find(stateNames, said); name != stateNames.end())
    return static_cast<RunState>(name - stateNames.begin());
  if (answer.end.kind == ProcessEnd::Kind::Cancelled)
    return RunState::Cancelled;
  return answer.end.kind == ProcessEnd::Kind::TimedOut ? RunState::TimedOut : RunState::Crashed;
}

std::optional<Problem> failureOf(RunState state, const Answer &answer, const Job &job) {
  const auto failure = [](ProblemKind kind, std::string message,
                          std::initializer_list<std::string_view> advice) {
    Problem problem{kind, std::move(message)};
    for (const std::string_view line : advice)
      problem.notes.push_back({std::string(line)});
    return problem;
  };
  const std::string dispatch = answer.values.lookup("dispatch");
  const std::string run =
      job.dispatches > 1 && !dispatch.empty() ? "dispatch " + dispatch : "the run";
  const std::string message = answer.values.lookup("message");
  switch (state) {
  case RunState::Completed:
    break;
  case RunState::TimedOut:
    return failure(problem::runFailed,
                   answer.values.contains("state") ? run + " timed out"
                                                   : "the runner " + toString(answer.end),
                   {"a deadlock looks like this, and so does a healthy run that outlasts the "
                    "driver's 2 s watchdog",
                    afterHang});
  case RunState::Error:
    return failure(
        problem::runFailed,
        text("the firmware failed {0} (XRT state {1})", run, answer.values.lookup("code")),
        {curesByText.back().second});
  case RunState::Aborted:
    return failure(problem::runFailed, run + " was aborted without an answer",
                   {"if every run ends so, firmware and driver are from different sources: "
                    "reinstall both from one"});
  case RunState::Refused:
    return failure(problem::xrtRefused, "XRT refused: " + message,
                   {std::ranges::find_if(curesByText, [&](const auto &cure) {
                      return llvm::StringRef(message).contains(cure.first);
                    })->second});
  case RunState::Crashed:
    return failure(problem::noRunner, "the runner " + toString(answer.end), {rebuildAdvice});
  case RunState::Cancelled:
    return dispatch.empty()
               ? failure(problem::cancelled, "the run was cancelled before it started", {})
               : failure(problem::cancelled, run + " was cancelled", {afterHang});
  }
  return std::nullopt;
}

Backend backendOf(const Host &host, const Answer &answer) {
  const std::string said = answer.values.lookup("backend");
  if (said == "shim")
    return Backend::NoopShim;
  if (said.empty())
    return Backend::None;
  return said == "hardware" && host.root == "/" ? Backend::Hardware : Backend::StandIn;
}

Result<RunResult> runIn(const ScratchFolder &folder, const Host &host, const Job &job,
                        const std::stop_token &stop) {
  Result<void> written = folder.write("design.xclbin", job.xclbin).and_then([&] {
    return folder.write("sequence.bin", job.txn);
  });
  for (std::size_t index = 0; written && index < job.buffers.size(); ++index)
    written = folder.write(text("in{0}.bin", index), job.buffers[index]);
  // XRT takes 0 to mean for ever.
  const std::chrono::milliseconds timeout = std::max(job.timeout, std::chrono::milliseconds(1));
  Result<Answer> answer = written.and_then([&] {
    return askRunner(host, folder,
                     {"run", job.kernel, std::to_string(job.buffers.size()),
                      std::to_string(job.dispatches), std::to_string(timeout.count())},
                     timeout * job.dispatches + setUpTime, stop);
  });
  if (!answer)
    return tl::unexpected(answer.error());

  RunResult result{stateOf(*answer), backendOf(host, *answer)};
  result.failure = failureOf(result.state, *answer, job);
  if (std::int64_t microseconds = 0;
      llvm::to_integer(answer->values.lookup("microseconds"), microseconds)) {
    result.elapsed = std::chrono::microseconds(microseconds);
    for (std::size_t index = 0; index < job.buffers.size(); ++index) {
      result.buffers.push_back(folder.read(text("out{0}.bin", index)).value_or(binary::Blob()));
      if (result.buffers.back().size() != job.buffers[index].size())
        return fail(problem::fileError,
                    text("the runner did not hand back host buffer {0}", index));
    }
  }
  result.log = std::move(answer->log);
  return result;
}

} // namespace

Result<Answer> askRunner(const Host &host, const ScratchFolder &folder,
                         std::vector<std::string> arguments, std::chrono::milliseconds timeout,
                         const std::stop_token &stop) {
  Answer answer{};
  arguments.insert(arguments.begin() + 1, folder.path());
  const auto keep = [&](std::string_view line) {
    if (answer.log.size() < longestLog)
      answer.log.append(line).push_back('\n');
  };
  return runProcess({host.runner, std::move(arguments), {}, timeout, keep}, stop)
      .map([&](ProcessEnd end) {
        answer.end = end;
        const binary::Blob result = folder.read("result.txt").value_or(binary::Blob());
        for (const llvm::StringRef line : llvm::split(binary::charsOf(result), '\n'))
          answer.values[line.split(' ').first] = line.split(' ').second;
        return std::move(answer);
      });
}

std::string toString(RunState state) { return std::string(stateNames[raw(state)]); }

Result<RunResult> runJob(const Host &host, const Job &job, const std::stop_token &stop) {
  return ScratchFolder::create().and_then(
      [&](const ScratchFolder &folder) { return runIn(folder, host, job, stop); });
}

} // namespace sluice::device

#include "engine/document/deploy/Deploy.h"

#include "engine/analysis/Check.h"
#include "engine/binary/Export.h"
#include "engine/binary/Txn.h"
#include "engine/binary/Xclbin.h"
#include "engine/document/Export.h"
#include "engine/document/Parsed.h"
#include "engine/document/deploy/ProblemKinds.h"
#include "engine/ir/aie/ArrayOps.h"
#include "engine/ir/aie/FifoOps.h"
#include "engine/sim/Simulator.h"
#include "engine/target/Text.h"

#include <llvm/ADT/TypeSwitch.h>

namespace sluice::deploy {
namespace {

/// Each is held several times over: for the runner, for the simulator and as a result.
constexpr Bytes mostHostMemory{std::int64_t{1} << 31};

/// Whether the text leaves no address or lock ID of a core tile for a compiler to choose.
bool isAllocated(const document::Snapshot &snapshot) {
  const Result<ir::Source> parsed = document::parse(snapshot, document::Purpose::Lowering);
  if (!parsed)
    return false;
  const auto isNoCoreTile = [](mlir::Value tile) {
    const std::optional<TileId> id = aie::tileIdOf(tile);
    return id && id->kind() != TileKind::Core;
  };
  bool allocated = true;
  (*parsed->module).walk([&](mlir::Operation *op) {
    allocated &= llvm::TypeSwitch<mlir::Operation *, bool>(op)
                     .Case([&](aie::BufferOp buffer) {
                       return buffer.getAddress() || isNoCoreTile(buffer.getTile());
                     })
                     .Case([&](aie::LockOp lock) {
                       return lock.getLockID() || isNoCoreTile(lock.getTile());
                     })
                     .Case<aie::FifoOp, aie::LogicalTileOp>([](auto) { return false; })
                     .Default(op->getName().getDialectNamespace() != "amdaie");
  });
  return allocated;
}

std::shared_ptr<const Program> programOf(const document::SnapshotPtr &snapshot) {
  return snapshot->hasProgram ? std::shared_ptr<const Program>(snapshot, &snapshot->program)
                              : nullptr;
}

void say(const Log &log, const std::string &line) {
  if (log)
    log(line);
}

tl::unexpected<Problem> cancelled() {
  return fail(problem::cancelled, "the run was cancelled before it started");
}

/// The verdict, if the design may go to the device with it.
Result<Verdict> admit(const Program &program, const sim::Settings &settings, bool force) {
  if (!program.sequence)
    return fail(problem::badUsage, "the design has no runtime sequence to run");
  const analysis::Report report = analysis::check(program, settings).report;
  if (settings.stop.stop_requested())
    return cancelled();
  if (report.verdict <= Verdict::DoesNotFit)
    return tl::unexpected(report.problems.front());
  if (const Result<void> single = binary::checkSingleConfiguration(program); !single)
    return tl::unexpected(single.error());
  if (report.verdict >= Verdict::Undecided || force)
    return report.verdict;
  const Problem &cause = report.problems.front();
  return tl::unexpected(Problem{
      {problem::mayHang.code, report.verdict},
      text("the schedule is a {0}, and a hang can cost a Phoenix NPU a reboot", report.verdict),
      cause.location,
      {{cause.message, cause.location}, {"mend it, or force the run (--force)"}}});
}

Result<std::vector<binary::Blob>> inputsOf(const Program &program, const std::vector<HostUse> &uses,
                                           const Request &request) {
  for (const auto &[argument, input] : request.inputs)
    if (raw(argument) < 0 || raw(argument) >= std::ssize(uses))
      return fail(problem::badUsage, text("the sequence has no host buffer {0}", argument));
  std::vector<binary::Blob> buffers;
  Bytes total;
  for (const auto [index, use] : llvm::enumerate(uses)) {
    const auto given = request.inputs.find(ArgumentIndex{static_cast<int>(index)});
    const Input usual{use.read ? Input::Pattern::Counting : Input::Pattern::Zeros};
    const Input &input = given == request.inputs.end() ? usual : given->second;
    const Bytes size = std::max(use.size, Bytes(std::ssize(input.contents)));
    if (size > mostHostMemory - total)
      return fail(problem::inputTooLarge,
                  "the host buffers come to more than 2 GiB, which is Sluice's limit for a run");
    total += size;
    buffers.push_back(contentsOf(
        input, index < program.arguments.size() ? program.arguments[index].layout : Layout{},
        size));
  }
  return buffers;
}

/// Nothing is expected of a dispatch that the simulator does not finish.
std::map<ArgumentIndex, sim::Memory> expectedOf(const Program &program, sim::Settings settings,
                                                const std::vector<binary::Blob> &inputs) {
  settings.data = sim::DataMode::Exact;
  std::map<ArgumentIndex, sim::Memory> &given = settings.inputs.emplace_back();
  for (const auto [index, bytes] : llvm::enumerate(inputs))
    given.emplace(ArgumentIndex{static_cast<int>(index)}, sim::Memory(bytes));
  sim::Trace trace = sim::simulate(program, settings);
  if (trace.outcome != sim::Outcome::Finished || trace.dispatches.empty())
    return {};
  return std::move(trace.dispatches.back().arguments);
}

Output compared(Output output) {
  output.expected.bytes.resize(output.actual.size());
  output.expected.known.resize(output.actual.size());
  for (std::int64_t at = 0; at < std::ssize(output.actual); ++at) {
    if (output.expected.known[at] == 0)
      continue;
    output.compared += Bytes(1);
    if (output.expected.bytes[at] != output.actual[at]) {
      output.differing += Bytes(1);
      output.firstDifference = output.firstDifference.value_or(Bytes(at));
    }
  }
  return output;
}

Problems problemsOf(const Outcome &outcome) {
  if (outcome.run.failure)
    return {*outcome.run.failure};
  Problems problems;
  for (const Output &output : outcome.outputs)
    if (const std::optional<Bytes> at = output.firstDifference)
      problems.push_back(
          {problem::outputDiffers,
           text("host buffer {0} differs from the simulator's in {1} of {2}; byte {3} is {4:x2}, "
                "not {5:x2}",
                output.argument, output.differing, plural(output.compared.count, "byte"), *at,
                int{output.actual[at->count]}, int{output.expected.bytes[at->count]})});
  return problems;
}

std::string comparisonOf(const Outcome &outcome) {
  if (outcome.run.backend == device::Backend::NoopShim)
    return "a shim moves no data, so there is no output to compare";
  std::int64_t written = 0;
  std::int64_t known = 0;
  for (const Output &output : outcome.outputs) {
    if (output.firstDifference)
      return text("the output differs from the simulator's, first at byte {0} of host buffer {1}",
                  *output.firstDifference, output.argument);
    written += output.written ? std::ssize(output.actual) : 0;
    known += output.written ? output.compared.count : 0;
  }
  if (written == 0)
    return "the sequence stores no output";
  if (known == 0)
    return "the simulator does not know this output, so it was not compared";
  if (known < written)
    return text("the {0} of {1} that the simulator knows are equal", known,
                plural(written, "output byte"));
  return text("all {0} equal the simulator's", plural(written, "output byte"));
}

} // namespace

Result<Design> designOf(const document::SnapshotPtr &snapshot,
                        const document::SnapshotPtr &unedited) {
  if (!snapshot->hasProgram || snapshot->report.verdict <= Verdict::DoesNotFit)
    return tl::unexpected(snapshot->report.problems.front());
  const document::Source &source = snapshot->source;
  const document::SnapshotPtr &original = unedited ? unedited : snapshot;
  Design design{.program = programOf(snapshot),
                .unedited = programOf(original),
                .file = source.path,
                .kernels = snapshot->options.kernels};
  for (const std::string *bytes :
       {&source.bytes, source.companion ? &source.companion->bytes : nullptr})
    if (bytes && binary::Xclbin::looksLike(binary::viewOf(*bytes)))
      design.xclbin.assign(bytes->begin(), bytes->end());
  if (!source.isIr())
    return design;

  design.allocated = needsCorePrograms(snapshot->program) && isAllocated(*original);
  design.plainIr = [snapshot] {
    // A run brings its own sequence, which may have polls or more that mlir-aie cannot say.
    return document::exportBytes(*snapshot, document::ExportFormat::Mlir, {.emptySequence = true});
  };
  if (snapshot->devices.size() > 1)
    design.deviceName = snapshot->device;
  return design;
}

std::string summaryOf(const Outcome &outcome) {
  const device::RunResult &run = outcome.run;
  if (run.failure)
    return text("{0}{1}.", capitalised(run.failure->message),
                run.backend == device::Backend::None ? "" : text(", on {0}", run.backend));
  return text("Completed on {0} in {1:f3} ms; {2}.", run.backend,
              std::chrono::duration<double, std::milli>(run.elapsed).count(),
              comparisonOf(outcome));
}

Result<Outcome> run(const Design &design, const Request &request, const device::Host &host,
                    const Log &log, const std::stop_token &stop) {
  const Program &program = *design.program;
  const sim::Settings settings{
      .dispatches = request.dispatches, .kernels = design.kernels, .stop = stop};
  say(log, "Checking the schedule");
  const Result<Verdict> verdict = admit(program, settings, request.force);
  if (!verdict)
    return tl::unexpected(verdict.error());
  if (*verdict != Verdict::Completes)
    say(log, text("The verdict is '{0}', so this run may hang", *verdict));

  std::vector<HostUse> uses = hostUseOf(program);
  Result<std::vector<binary::Blob>> inputs = inputsOf(program, uses, request);
  if (!inputs)
    return tl::unexpected(inputs.error());
  device::Needs needs{program.device.chip};
  for (const binary::Blob &buffer : *inputs)
    needs.hostBuffers += Bytes(std::ssize(buffer));

  say(log, "Looking for the NPU");
  const device::Diagnosis diagnosis = device::diagnose(host, needs, stop);
  if (stop.stop_requested())
    return cancelled();
  if (!diagnosis.ready())
    return tl::unexpected(diagnosis.obstacles.front());

  Result<PreparedXclbin> xclbin = prepareXclbin(design, request, log, stop);
  if (!xclbin)
    return tl::unexpected(xclbin.error());
  say(log, text("The xclbin is {0}", xclbin->origin));
  std::map<ArgumentIndex, sim::Memory> expected;
  if (diagnosis.backend != device::Backend::NoopShim)
    expected = expectedOf(program, settings, *inputs);
  if (stop.stop_requested())
    return cancelled();

  // An xclbin need not declare arguments after the last one that the sequence uses.
  device::Job job{std::move(xclbin->contents),
                  xclbin->kernel,
                  binary::encodeTxn(program.device, *program.sequence, binary::Loader::Xclbin),
                  *inputs,
                  request.dispatches,
                  request.timeout};
  while (!job.buffers.empty() && !uses[job.buffers.size() - 1].read &&
         !uses[job.buffers.size() - 1].written)
    job.buffers.pop_back();
  say(log, text("Running on {0}", diagnosis.backend));
  return device::runJob(host, job, stop).map([&](device::RunResult result) {
    Outcome outcome{*verdict, xclbin->origin};
    if (result.buffers.size() == job.buffers.size()) {
      std::ranges::move(std::exchange(result.buffers, {}), inputs->begin());
      for (const auto [index, bytes] : llvm::enumerate(*inputs)) {
        const ArgumentIndex argument{static_cast<int>(index)};
        outcome.outputs.push_back(compared(
            {argument, uses[index].written, std::move(bytes), std::move(expected[argument])}));
      }
    }
    outcome.run = std::move(result);
    outcome.problems = problemsOf(outcome);
    return outcome;
  });
}

} // namespace sluice::deploy

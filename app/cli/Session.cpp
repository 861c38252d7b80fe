#include "app/cli/Session.h"

#include "engine/binary/ProblemKinds.h"
#include "engine/document/Files.h"
#include "engine/document/HostBuffers.h"
#include "engine/document/ProblemKinds.h"
#include "engine/document/deploy/Selftest.h"
#include "engine/target/Text.h"

#include <llvm/ADT/StringExtras.h>

#include <deque>
#include <set>

namespace sluice::cli {
namespace {

namespace json = llvm::json;
using document::Snapshot;
using document::validUtf8;

json::Array toJson(const std::vector<std::string> &sentences) {
  return json::Array(llvm::map_range(sentences, validUtf8));
}

Result<void> checkArguments(const std::map<ArgumentIndex, std::filesystem::path> &files,
                            const Program &program) {
  if (files.empty() || raw(files.rbegin()->first) < std::ssize(program.arguments))
    return {};
  return fail(problem::badUsage,
              text("there is no host buffer {0}: the sequence has {1}, counted from 0",
                   files.rbegin()->first, std::ssize(program.arguments)));
}

Result<document::HostBuffers> readInputs(const Request &request, const Program &program) {
  for (const auto *files : {&request.inputs, &request.outputs})
    if (const Result<void> known = checkArguments(*files, program); !known)
      return tl::unexpected(known.error());
  document::HostBuffers buffers;
  for (const auto &[argument, path] : request.inputs) {
    Result<sim::Memory> memory = document::readHostBuffer(path, program.arguments[raw(argument)]);
    if (!memory)
      return tl::unexpected(memory.error());
    buffers[argument] = std::move(*memory);
  }
  return buffers;
}

deploy::Request runRequestOf(const Request &request, const Program &program,
                             document::HostBuffers inputs) {
  deploy::Request run = request.run;
  run.dispatches = request.options.dispatches;
  for (int index = 0; request.seed && index < std::ssize(program.arguments); ++index)
    if (!request.outputs.contains(ArgumentIndex{index}))
      run.inputs[ArgumentIndex{index}] = {deploy::Input::Pattern::Random, *request.seed + index};
  for (auto &[argument, memory] : inputs)
    run.inputs[argument] = {.pattern = deploy::Input::Pattern::Given,
                            .contents = std::move(memory.bytes)};
  return run;
}

json::Object toJson(const deploy::Outcome &outcome) {
  json::Array outputs;
  for (const deploy::Output &output : outcome.outputs)
    if (output.written)
      outputs.push_back(json::Object{{"argument", raw(output.argument)},
                                     {"compared_bytes", output.compared.count},
                                     {"differing_bytes", output.differing.count}});
  return json::Object{{"state", toString(outcome.run.state)},
                      {"backend", toString(outcome.run.backend)},
                      {"hardware", outcome.run.backend == device::Backend::Hardware},
                      {"microseconds", outcome.run.elapsed.count()},
                      {"outputs", std::move(outputs)}};
}

std::vector<std::string> compareFigures(const document::Figures &first,
                                        const document::Figures &second, Chip chip,
                                        const char *firstTitle, const char *secondTitle) {
  const auto row = [](const char *label, const auto &a, const auto &b) {
    return text("  {0,-18}{1,14}{2,14}", label, a, b);
  };
  const auto ids = [](const document::Figures &f) {
    return text("{0} of {1}", f.peakIds, f.idLimit);
  };
  return {row("", std::string(firstTitle), std::string(secondTitle)),
          row("verdict", first.verdict, second.verdict),
          row("peak BD IDs", ids(first), ids(second)),
          row("waits", first.waits, second.waits),
          row("TXN bytes", first.txnBytes.value_or(Bytes()), second.txnBytes.value_or(Bytes())),
          row("BD runs", first.bdRuns, second.bdRuns),
          row("time (estimate)", formatTime(first.cycles, chip), formatTime(second.cycles, chip))};
}

} // namespace

Session::Session(std::span<const char *const> arguments)
    : m_arguments(arguments),
      m_output(wantsJson(arguments) ? Output::Style::Json : Output::Style::Lines) {}

ExitCode Session::run() {
  Result<Request> request = parseRequest(m_arguments);
  if (!request)
    return m_output.finish(m_output.failWith(request.error()));
  m_request = std::move(*request);
  if (m_request.verb != Verb::Selftest && llvm::any_of(m_request.outputPaths(), isStandardOutput))
    m_output = Output(Output::Style::File);
  return m_output.finish(dispatch());
}

ExitCode Session::dispatch() {
  if (m_request.verb == Verb::Help) {
    m_output = Output(Output::Style::Lines);
    m_output.line(m_request.help);
    return ExitCode::Success;
  }
  if (m_request.verb == Verb::Devices)
    return listDevices();
  if (m_request.verb == Verb::Selftest)
    return selftest();

  const Snapshot &snapshot = open(m_request.file);
  if (m_request.verb == Verb::Diff)
    return diff(snapshot, open(m_request.other));
  if (m_request.verb == Verb::Check || snapshot.report.verdict == Verdict::Invalid)
    return check(snapshot);
  if (const Result<void> safe = checkOutputPaths(snapshot.source); !safe)
    return m_output.failWith(safe.error());
  if (m_request.verb == Verb::Fit)
    return fit(snapshot);
  if (!snapshot.hasProgram)
    return check(snapshot);
  if (m_request.verb == Verb::Export)
    return exportFiles(snapshot);
  if (m_request.verb == Verb::Sim)
    return simulate(snapshot);
  return m_request.verb == Verb::Run ? runOnNpu(m_snapshots.front()) : disassemble(snapshot);
}

const Snapshot &Session::open(const InputFile &file) {
  // Other commands go on to need the memory.
  const bool endsSoon =
      m_request.verb == Verb::Check ||
      (m_request.verb == Verb::Export && !m_request.exports.contains(document::ExportFormat::Mlir));
  const auto detail = endsSoon ? document::Detail::BeforeExit : document::Detail::ReportOnly;
  Result<document::Source> source = document::readSource(file.path, file.companion);
  return *m_snapshots.emplace_back(
      source ? document::analyse(std::move(*source), m_request.options, {}, detail)
             : document::failedSnapshot({.path = file.path}, source.error()));
}

Result<void> Session::checkOutputPaths(const document::Source &source) const {
  std::vector<std::filesystem::path> inputs;
  llvm::append_range(inputs, llvm::make_second_range(m_request.inputs));
  if (source.companion)
    inputs.push_back(source.companion->path);
  // A repair may replace its own IR, as a save does.
  if (m_request.verb != Verb::Fit || !source.isIr())
    inputs.push_back(source.path);

  std::set<std::filesystem::path> seen;
  for (const std::filesystem::path &path : m_request.outputPaths()) {
    std::error_code error;
    if (std::filesystem::is_other(path, error))
      continue;
    if (!seen.insert(
                 std::filesystem::weakly_canonical(std::filesystem::absolute(path, error), error))
             .second)
      return fail(problem::badUsage, text("{0} is named for two outputs", path.native()));
    for (const std::filesystem::path &input : inputs)
      if (Result<void> safe = document::checkNotInput({.path = input}, path); !safe)
        return safe;
  }
  return {};
}

ExitCode Session::check(const Snapshot &snapshot) {
  m_output.report(snapshot);
  m_output.summarise(snapshot);
  return exitCodeOf(snapshot.report.verdict);
}

ExitCode Session::fit(const Snapshot &snapshot) {
  const Result<document::Remedy> remedy =
      document::fitDesign(snapshot, m_request.fit, {}, document::Detail::ReportOnly);
  if (!remedy) {
    m_output.report(snapshot);
    return m_output.failWith(remedy.error(), snapshot);
  }
  const Snapshot &result = *m_snapshots.emplace_back(remedy->result);
  if (const Result<void> saved = m_output.save(m_request.output, result.source.bytes); !saved)
    return m_output.failWith(saved.error());

  m_output.rename(m_request.output);
  const ExitCode code = check(result);
  m_output.line(remedy->changes.empty() ? "Nothing had to change." : remedy->title + ':');
  for (const std::string &change : remedy->changes)
    m_output.line("  " + change);
  if (!remedy->changes.empty())
    m_output.lines(compareFigures(remedy->before, remedy->figures, result.program.device.chip,
                                  "before", "after"));
  for (const std::string &advice : remedy->advice)
    m_output.line("At the source: " + advice);
  m_output.set("remedy", json::Object{{"title", validUtf8(remedy->title)},
                                      {"changes", toJson(remedy->changes)},
                                      {"advice", toJson(remedy->advice)},
                                      {"lowered", remedy->lowered},
                                      {"before", cli::toJson(remedy->before)}});
  return code;
}

Result<void> Session::writeExports(const Snapshot &snapshot) {
  std::deque<std::string> contents;
  std::vector<document::FileContents> files;
  for (const auto &[format, path] : m_request.exports) {
    Result<std::string> bytes = document::exportBytes(snapshot, format, m_request.exportOptions);
    if (!bytes)
      return tl::unexpected(bytes.error());
    if (format == document::ExportFormat::Txn)
      m_output.set("txn_bytes", std::ssize(*bytes));
    // Plain IR starts with comments on what its user has to know.
    for (llvm::StringRef remark = *bytes;
         format == document::ExportFormat::Mlir && remark.consume_front("// ");
         remark = remark.split('\n').second)
      m_output.line(remark.split('\n').first);
    files.push_back({path, contents.emplace_back(std::move(*bytes))});
  }
  return m_output.save(files);
}

ExitCode Session::exportFiles(const Snapshot &snapshot) {
  if (snapshot.report.verdict == Verdict::DoesNotFit)
    return check(snapshot);
  m_output.report(snapshot);
  const Result<void> written = writeExports(snapshot);
  return written ? ExitCode::Success : m_output.failWith(written.error(), snapshot);
}

Result<void> Session::writeOutput(const Snapshot &snapshot, ArgumentIndex argument,
                                  std::span<const std::uint8_t> bytes) {
  const std::filesystem::path &path = m_request.outputs.at(argument);
  return m_output.save(
      path, document::encodeHostBuffer(path, bytes, snapshot.program.arguments[raw(argument)]));
}

Result<void> Session::simulateData(const Snapshot &snapshot, document::HostBuffers inputs) {
  for (const ArgumentIndex argument : llvm::make_first_range(m_request.outputs))
    if (snapshot.program.arguments[raw(argument)].size > document::maxFileSize)
      return fail(problem::inputTooLarge,
                  text("host buffer {0} is larger than {1} MiB, the most that Sluice saves",
                       argument, document::maxFileSize.count >> 20));
  sim::Trace trace = document::simulateData(snapshot, std::move(inputs));
  if (trace.outcome != sim::Outcome::Finished || trace.dispatches.empty()) {
    const Verdict verdict = std::min(snapshot.report.verdict, Verdict::Undecided);
    if (verdictOf(trace.faults) == Verdict::Invalid)
      return tl::unexpected(trace.faults.front());
    Problem unfinished{{problem::noOutput.code, verdict},
                       "no output is written, since the sequence does not finish"};
    for (const Problem &fault : trace.faults)
      unfinished.notes.push_back({fault.message, fault.location});
    return tl::unexpected(std::move(unfinished));
  }
  for (const ArgumentIndex argument : llvm::make_first_range(m_request.outputs)) {
    sim::Memory &memory = trace.dispatches.back().arguments[argument];
    if (memory.bytes.empty())
      memory = sim::Memory(snapshot.program.arguments[raw(argument)].size.value_or(Bytes()));
    if (const std::optional<Problem> unknown = document::zeroUnknownBytes(memory, argument))
      m_output.add(*unknown, snapshot);
    if (Result<void> written = writeOutput(snapshot, argument, memory.bytes); !written)
      return written;
  }
  return {};
}

ExitCode Session::simulate(const Snapshot &snapshot) {
  Result<document::HostBuffers> inputs = readInputs(m_request, snapshot.program);
  if (!inputs)
    return m_output.failWith(inputs.error());
  const ExitCode code = check(snapshot);
  Result<void> done = writeExports(snapshot);
  if (done && !m_request.outputs.empty())
    done = simulateData(snapshot, std::move(*inputs));
  return done ? code : m_output.failWith(done.error(), snapshot);
}

ExitCode Session::runOnNpu(const document::SnapshotPtr &snapshot) {
  Result<document::HostBuffers> inputs = readInputs(m_request, snapshot->program);
  if (!inputs)
    return m_output.failWith(inputs.error());
  if (snapshot->report.verdict == Verdict::DoesNotFit)
    return check(*snapshot);
  m_output.report(*snapshot);
  const deploy::Request request = runRequestOf(m_request, snapshot->program, std::move(*inputs));
  const Result<deploy::Outcome> outcome =
      deploy::designOf(snapshot).and_then([&](const deploy::Design &design) {
        return deploy::run(design, request, device::Host::current(), Output::progress);
      });
  if (!outcome) {
    Problem failure = outcome.error();
    if (const auto beside = deploy::xclbinBeside(snapshot->source.path);
        beside && failure.kind == problem::needsCorePrograms)
      failure.notes.push_back(
          {text("or, if it was built from this design, pass --with {0}", beside->native())});
    return m_output.failWith(failure, *snapshot);
  }

  ExitCode code = ExitCode::Success;
  if (outcome->run.failure && !outcome->run.log.empty())
    Output::progress(llvm::StringRef(outcome->run.log).rtrim());
  for (const Problem &problem : outcome->problems)
    code = m_output.failWith(problem);
  m_output.line(deploy::summaryOf(*outcome));
  m_output.set("run", toJson(*outcome));
  // The noop shim hands the buffers back as it got them.
  if (outcome->run.failure || outcome->run.backend == device::Backend::NoopShim)
    return code;
  for (const deploy::Output &output : outcome->outputs)
    if (m_request.outputs.contains(output.argument))
      if (const Result<void> written = writeOutput(*snapshot, output.argument, output.actual);
          !written)
        return m_output.failWith(written.error());
  return code;
}

ExitCode Session::disassemble(const Snapshot &snapshot) {
  Result<std::string> listing = snapshot.listing;
  if (snapshot.source.isIr())
    listing = document::transactionListing(snapshot).map(
        [](document::DerivedText derived) { return std::move(derived.text); });
  m_output.report(snapshot);
  if (!listing)
    return m_output.failWith(listing.error(), snapshot);
  m_output.line(llvm::StringRef(*listing).rtrim('\n'));
  m_output.set("listing", validUtf8(*listing));
  return ExitCode::Success;
}

ExitCode Session::diff(const Snapshot &first, const Snapshot &second) {
  using Data = analysis::DataComparison::Result;
  for (const Problem &problem : first.report.problems)
    m_output.add(problem, first);
  m_output.report(second);
  if (std::min(first.report.verdict, second.report.verdict) == Verdict::Invalid)
    return ExitCode::Invalid;

  const document::Difference difference = document::diff(first, second, {}, m_request.dispatches);
  const analysis::DataComparison &data = difference.data;
  struct Reading {
    const char *key;
    const char *sentence;
    ExitCode code;
  };
  const Reading reading = std::map<Data, Reading>{
      {Data::Same, {"same", "They move the same data", ExitCode::Success}},
      {Data::Different, {"different", "They move different data", ExitCode::Faulty}},
      {Data::Undecided,
       {"undecided", "Their data cannot be compared",
        ExitCode::Undecided}}}.at(data.result);
  m_output.line(reading.sentence + (data.detail.empty() ? "." : ": " + data.detail));
  for (const auto &[side, location] :
       {std::pair(&first, data.inFirst), std::pair(&second, data.inSecond)})
    if (location.line > 0)
      m_output.line(text("  stored at {0}:{1}", side->source.path.native(), location.line));
  m_output.lines(compareFigures(difference.first, difference.second, first.program.device.chip,
                                "first", "second"));
  m_output.set("data", json::Object{{"result", reading.key},
                                    {"detail", validUtf8(data.detail)},
                                    {"first_line", data.inFirst.line},
                                    {"second_line", data.inSecond.line}});
  m_output.set("first", cli::toJson(difference.first));
  m_output.set("second", cli::toJson(difference.second));
  return reading.code;
}

ExitCode Session::listDevices() {
  const device::Diagnosis diagnosis = device::diagnose(device::Host::current());
  json::Array npus;
  for (const device::Npu &npu : diagnosis.npus) {
    m_output.line(toString(npu));
    npus.push_back(json::Object{{"product", validUtf8(npu.product)},
                                {"pci_address", validUtf8(npu.pciAddress)},
                                {"node", validUtf8(npu.node.native())},
                                {"firmware", validUtf8(npu.firmware)}});
  }
  if (diagnosis.npus.empty())
    m_output.line("No NPU was found.");
  if (!diagnosis.xrtVersion.empty())
    m_output.line("The runner uses XRT " + diagnosis.xrtVersion + '.');
  if (diagnosis.ready())
    m_output.line(text("Runs go to {0}.", diagnosis.backend));
  for (const Problem &obstacle : diagnosis.obstacles)
    m_output.add(obstacle);
  m_output.set("npus", std::move(npus));
  m_output.set("xrt", validUtf8(diagnosis.xrtVersion));
  m_output.set("ready", diagnosis.ready());
  m_output.set("hardware", diagnosis.ready() && diagnosis.backend == device::Backend::Hardware);
  return diagnosis.ready() ? ExitCode::Success : ExitCode::Invalid;
}

ExitCode Session::selftest() {
  const std::filesystem::path path =
      m_request.output.empty() ? "sluice-selftest.txt" : m_request.output;
  // Saved line by line, so that it survives a machine that hangs.
  std::string report;
  std::stop_source stop;
  Result<void> saved;
  const deploy::SelftestResult result = deploy::selftest(
      device::Host::current(),
      [&](std::string_view line) {
        m_output.line(line);
        llvm::outs().flush();
        if (saved && !isStandardOutput(path))
          saved = document::writeFile(path, report.append(line) += '\n');
        if (!saved)
          stop.request_stop();
      },
      stop.get_token());
  m_output.set("passed", result.passed);
  m_output.set("report", validUtf8(result.report));
  if (!saved)
    return m_output.failWith(saved.error());
  m_output.line(text("The report is in {0}.", path.native()));
  if (result.passed)
    return ExitCode::Success;
  return m_output.failWith(
      {problem::selftestFailed, text("the self-test did not pass; {0} says why", path.native())});
}

} // namespace sluice::cli

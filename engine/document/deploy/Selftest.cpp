#include "engine/document/deploy/Selftest.h"

#include "engine/binary/Txn.h"
#include "engine/document/remedy/Remedy.h"
#include "engine/target/Text.h"

#include <llvm/ADT/StringExtras.h>

#include <sys/utsname.h>

#include <algorithm>

namespace sluice::deploy {
namespace {

/// A second dispatch shows whether the first left the array as it found it.
constexpr int dispatches = 2;

struct Case {
  std::string name;
  document::SnapshotPtr snapshot;

  /// Fewer waits are safer. Polls come last, as one that never passes can take the firmware down.
  [[nodiscard]] auto risk() const {
    const Commands &sequence = *snapshot->program.sequence;
    const bool polls = std::ranges::any_of(sequence, [](const Command &command) {
      return std::holds_alternative<cmd::Poll>(command.action);
    });
    return std::tuple(polls, snapshot->report.waits, sequence.size(), name);
  }
};

/// The examples are for npu1, whose columns npu2 has too.
std::string retargeted(std::string ir, Chip chip) {
  constexpr std::string_view device = "aie.device(npu1";
  if (const std::size_t at = ir.find(device); chip == Chip::Npu2 && at != std::string::npos)
    ir[at + device.size() - 1] = '2';
  return ir;
}

class Tester {
public:
  Tester(const device::Host &host, const Log &log, std::stop_token stop)
      : m_host(&host), m_log(&log), m_stop(std::move(stop)) {}

  SelftestResult run() && {
    const device::Diagnosis diagnosis = device::diagnose(*m_host, {}, m_stop);
    introduce(diagnosis);
    if (!diagnosis.ready()) {
      say("Result: nothing was run");
      return {false, std::move(m_report)};
    }

    const Chip chip = diagnosis.npus.empty() ? Chip::Npu1 : *diagnosis.npus.front().chip;
    std::error_code error;
    std::vector<std::filesystem::path> files(
        std::filesystem::directory_iterator(device::bundled("examples"), error), {});
    std::ranges::sort(files);
    for (const std::filesystem::path &file : files)
      if (file.extension() == ".mlir")
        addCases(file, chip);
    std::ranges::sort(m_cases, {}, &Case::risk);

    std::size_t passed = 0;
    while (passed < m_cases.size() && passes(m_cases[passed]))
      ++passed;
    const bool shim = diagnosis.backend == device::Backend::NoopShim;
    say(text("Result: {0} of {1} {2} on {3}", passed, plural(std::ssize(m_cases), "run"),
             shim ? "completed, with no output to compare," : "passed", diagnosis.backend));
    return {passed > 0 && passed == m_cases.size(), std::move(m_report)};
  }

private:
  void say(const std::string &line) {
    m_report += line + '\n';
    if (*m_log)
      (*m_log)(line);
  }

  void explain(const Problem &problem) {
    say(text("  {0} [{1}]", problem.message, problem.kind.code));
    for (const Note &note : problem.notes)
      say("    " + note.message);
  }

  void introduce(const device::Diagnosis &diagnosis) {
    utsname system{};
    uname(&system);
    say("Sluice self-test");
    say(text("Kernel: {0}", std::string(system.release)));
    say(text("XRT: {0}", diagnosis.xrtVersion.empty() ? "unknown" : diagnosis.xrtVersion));
    for (const device::Npu &npu : diagnosis.npus)
      say(text("NPU: {0}", npu));
    say(text("Runs on: {0}", diagnosis.backend));
    for (const Problem &obstacle : diagnosis.obstacles)
      explain(obstacle);
  }

  void addCases(const std::filesystem::path &file, Chip chip) {
    const std::string name = file.stem();
    Result<document::Source> source = document::readSource(file);
    if (!source) {
      say(text("Left out {0}: {1}", name, source.error().message));
      return;
    }
    source->bytes = retargeted(std::move(source->bytes), chip);
    const document::SnapshotPtr original =
        document::analyse(std::move(*source), {.dispatches = dispatches}, m_stop);
    if (!original->hasProgram || original->program.device.chip != chip ||
        needsCorePrograms(original->program)) {
      say(text("Left out {0}: it needs aiecc or another chip", name));
      return;
    }
    if (original->report.verdict == Verdict::Completes) {
      m_cases.push_back({name, original});
      return;
    }

    using fit::Strategy;
    using fit::WaitKind;
    for (const auto &[title, strategy, wait] :
         {std::tuple{"auto", Strategy::Auto, WaitKind::Token},
          {"fold", Strategy::Fold, WaitKind::Token},
          {"finite", Strategy::Finite, WaitKind::Token},
          {"reset", Strategy::Reset, WaitKind::Token},
          {"reset with polls", Strategy::Reset, WaitKind::Poll}}) {
      const Result<document::Remedy> remedy = document::fitDesign(
          *original, {.strategy = strategy, .wait = wait}, m_stop, document::Detail::ReportOnly);
      if (remedy && remedy->result->report.verdict == Verdict::Completes)
        m_cases.push_back({text("{0}, {1}", name, title), remedy->result});
      else
        say(text("Left out {0}, {1}: that strategy does not make it complete", name, title));
    }
  }

  bool passes(const Case &next) {
    say(text("Running {0} ({1}, {2} TXN bytes, {3} dispatches)", next.name,
             plural(next.snapshot->report.waits, "wait"),
             binary::txnSize(*next.snapshot->program.sequence), dispatches));
    const Result<Outcome> outcome = designOf(next.snapshot).and_then([&](const Design &design) {
      return deploy::run(design, {.dispatches = dispatches}, *m_host, {}, m_stop);
    });
    if (!outcome) {
      explain(outcome.error());
      return false;
    }
    if (!outcome->run.failure)
      say("  " + summaryOf(*outcome));
    for (const Problem &problem : outcome->problems)
      explain(problem);
    if (!outcome->problems.empty())
      for (const llvm::StringRef line :
           llvm::split(llvm::StringRef(outcome->run.log).rtrim(), '\n'))
        if (!line.empty())
          say("  XRT: " + line.str());
    return outcome->problems.empty();
  }

  const device::Host *m_host;
  const Log *m_log;
  std::stop_token m_stop;
  std::string m_report;
  std::vector<Case> m_cases;
};

} // namespace

SelftestResult selftest(const device::Host &host, const Log &log, const std::stop_token &stop) {
  return Tester(host, log, stop).run();
}

} // namespace sluice::deploy

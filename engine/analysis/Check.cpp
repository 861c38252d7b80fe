#include "engine/analysis/Check.h"

#include "engine/analysis/Arbitration.h"
#include "engine/analysis/Deadlock.h"
#include "engine/analysis/Dependencies.h"
#include "engine/analysis/LockOrder.h"
#include "engine/analysis/ProblemKinds.h"
#include "engine/analysis/Races.h"
#include "engine/analysis/Resources.h"
#include "engine/analysis/SequenceSafety.h"
#include "engine/analysis/Warnings.h"
#include "engine/sim/Simulator.h"
#include "engine/target/Text.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <future>

namespace sluice::analysis {
namespace {

using sim::Outcome;
using sim::Trace;

bool has(const Problems &problems, ProblemKind kind) {
  return std::ranges::count(problems, kind, &Problem::kind) > 0;
}

constexpr int dispatchesToRepeat = 3;

/// As against a shortage or a warning.
bool concernsRunning(const Problem &problem) {
  return problem.kind.verdict > Verdict::DoesNotFit && problem.kind.verdict < Verdict::Completes;
}

/// Applies the verdict rule to a run with the least buffering, and to one in which all that can
/// happen does.
class Judge {
public:
  Judge(const Program &program, const sim::Settings &settings, const Trace &least)
      : m_program(program), m_settings(settings), m_least(least) {
    if (!least.exhaustive &&
        (least.outcome == Outcome::Finished || least.outcome == Outcome::Stuck)) {
      sim::Settings generous = settings;
      generous.buffering = sim::Buffering::Most;
      generous.patientFirmware = true;
      m_most = sim::simulate(program, generous);
    }
  }

  Report judge() && {
    const Trace &trace = m_most ? *m_most : m_least;
    if (trace.outcome == Outcome::Cancelled) {
      m_report.problems.push_back({problem::cancelled, "the check was cancelled"});
      return std::move(m_report);
    }
    const Narrator narrator(m_program, trace, m_least);
    const Narrator shown(m_program, m_least, m_least);
    HappensBefore order(trace);
    addFirmwareDependencies(trace, order);
    // Of a run that was given up, only the use of BD IDs is wanted.
    if (trace.outcome != Outcome::LimitReached) {
      addStreamDependencies(trace, order);
      m_findings = orderLocks(narrator, order);
    }
    SequenceSafety safety = checkSequence(narrator, order);
    m_report.banks = bankUseOf(m_least, safety.tenures);
    m_report.problems = checkFit(shown, m_report.banks);

    if (trace.outcome == Outcome::LimitReached) {
      m_findings.push_back({problem::eventLimit,
                            text("the simulation was given up after {0} BD runs; the limit is {1} "
                                 "events, and less while a wait makes no progress",
                                 trace.bdRunCount(), m_settings.eventLimit),
                            trace.commands.back().command->location});
    } else {
      llvm::append_range(m_findings, safety.problems);
      llvm::append_range(m_findings, checkArbitration(narrator, order));
      if (trace.outcome == Outcome::Stuck)
        judgeStuck(narrator, order);
      else
        judgeFinished(narrator, shown, order);
    }
    addFaults(trace);
    // Buffers that do not fit overlap or lie outside memory, and what follows from that is an echo.
    if (has(m_program.problems, problem::memoryExhausted) ||
        has(m_program.problems, problem::routesExhausted) ||
        has(m_program.problems, problem::channelsExhausted)) {
      m_findings.clear();
      m_report.waitChain.clear();
    }
    llvm::append_range(m_report.problems, m_findings);
    llvm::append_range(m_report.problems, findWarnings(shown));
    m_report.repeatable =
        safety.leavesNoTask && !trace.dispatches.empty() && trace.dispatches.back().restoredState;
    return std::move(m_report);
  }

private:
  [[nodiscard]] bool orderMatters() const {
    return has(m_findings, problem::contendedLock) || has(m_findings, problem::sharedArbiter);
  }

  /// Hazards are failures to prove an order. Where part of the design is hidden, the proof may be
  /// too.
  void excuseHiddenOrder(const Trace &trace) {
    if (!std::ranges::any_of(trace.locks, &sim::LockTrace::ideal) &&
        !has(trace.faults, problem::notModelled))
      return;
    for (Problem &finding : m_findings) {
      if (finding.kind.verdict != Verdict::Hazard || finding.kind == problem::bdIdClash)
        continue;
      finding.kind = problem::orderUnknown;
      finding.notes.push_back(
          {"a part of the design that is not visible or not modelled may rule this out"});
    }
  }

  void reportHang(Hang hang) {
    m_report.waitChain = std::move(hang.chain);
    m_findings.insert(m_findings.begin(), std::move(hang.problem));
  }

  /// For a hang that happens only on some condition.
  void reportHang(Hang hang, ProblemKind kind, const char *condition) {
    hang.problem.kind = kind;
    hang.problem.message = text("{0}: {1}", condition, hang.problem.message);
    reportHang(std::move(hang));
  }

  [[nodiscard]] bool isPartlyModelled(const Trace &trace) const {
    return has(m_program.problems, problem::notModelled) || has(trace.faults, problem::notModelled);
  }

  void judgeStuck(const Narrator &narrator, const HappensBefore &order) {
    // A core that read a parameter too early might not have hung on its new value.
    if (!narrator.trace().memoryWrites.empty())
      for (Race &race : findRaces(narrator, order))
        if (race.second.agent == sim::AgentId{} && race.problem.isError())
          m_findings.push_back(std::move(race.problem));
    Hang hang = explainHang(narrator, m_settings.kernels);
    // A reset that comes sooner leaves work for a new start, but not if there is none.
    const bool resetMatters =
        has(m_findings, problem::resetTooEarly) && hang.problem.kind != problem::channelHalted;
    const bool timingMatters = has(m_findings, problem::dataRace) || orderMatters() ||
                               m_least.outcome == Outcome::Finished ||
                               has(m_findings, problem::lockWriteRace) || resetMatters ||
                               has(m_findings, problem::lockOverflow) ||
                               (has(m_findings, problem::liveBdRewritten) &&
                                has(narrator.trace().faults, problem::invalidBd));
    excuseHiddenOrder(narrator.trace());
    const bool isCertain = hang.problem.isError();
    if (isCertain && isPartlyModelled(narrator.trace()))
      reportHang(std::move(hang), problem::notModelled,
                 "the sequence hangs unless something that is not modelled helps");
    else if (isCertain && timingMatters)
      reportHang(std::move(hang), problem::mayHang, "the sequence can hang");
    else
      reportHang(std::move(hang));
  }

  void judgeFinished(const Narrator &narrator, const Narrator &shown, const HappensBefore &order) {
    const Trace &trace = narrator.trace();
    if (!m_program.sequence) {
      m_findings.clear();
      // Where the Program has problems of its own, they say why it has no sequence.
      if (verdictOf(m_program.problems) == Verdict::Completes)
        m_findings = {{problem::noSequence,
                       "the design has no runtime sequence, so there is nothing to finish",
                       m_program.configurations.front().location}};
      return;
    }
    std::vector<Race> races = findRaces(narrator, order);
    // Under contention the order is known only in part, so a race counts once a run shows it.
    const bool racesAreProven = !orderMatters();
    if (racesAreProven) {
      for (Race &race : races)
        m_findings.push_back(std::move(race.problem));
    } else if (has(m_findings, problem::contendedLock)) {
      std::erase_if(m_findings, [](const Problem &finding) {
        return finding.isError() && finding.kind != problem::outputNotAwaited;
      });
    }
    excuseHiddenOrder(trace);

    if (m_least.outcome == Outcome::Stuck) {
      const bool explained = orderMatters() || has(m_findings, problem::lockWriteRace) ||
                             has(m_findings, problem::resetTooEarly);
      Hang hang = explainHang(shown, m_settings.kernels);
      if (isPartlyModelled(m_least) || !hang.problem.isError())
        reportHang(std::move(hang), problem::notModelled,
                   "the sequence can hang unless something that is not modelled helps");
      else if (explained)
        reportHang(std::move(hang), problem::mayHang, "the sequence can hang");
      else
        reportHang(std::move(hang), problem::needsBuffering,
                   "the sequence hangs unless the streams hold more words than they are known to");
    } else if (!racesAreProven) {
      searchWitness(trace, races);
    }
    llvm::append_range(m_findings, findLeftOvers(shown));
    llvm::append_range(m_findings, findEarlyParameterReads(narrator, order));
  }

  /// Tries other timings for one that hangs or shows a race.
  void searchWitness(const Trace &trace, std::vector<Race> &races) {
    constexpr std::int64_t runBudget = 400'000;
    constexpr std::int64_t mostSeeds = 48;
    const std::int64_t seeds = std::clamp<std::int64_t>(
        runBudget / (trace.bdRunCount() + std::ssize(trace.commands)), 2, mostSeeds);
    sim::Settings settings = m_settings;
    for (settings.timingSeed = 1; settings.timingSeed <= seeds; ++settings.timingSeed) {
      settings.buffering =
          settings.timingSeed % 2 == 0 ? sim::Buffering::Most : sim::Buffering::Least;
      const Trace other = sim::simulate(m_program, settings);
      const auto race = std::ranges::find_if(races, [&](const Race &found) {
        return found.problem.isError() && showsRace(trace, found, other);
      });
      if (race != races.end()) {
        m_findings.insert(m_findings.begin(), std::move(race->problem));
        return blameContention();
      }
      if (other.outcome == Outcome::Stuck && !isPartlyModelled(other)) {
        reportHang(explainHang({m_program, other, m_least}, m_settings.kernels), problem::mayHang,
                   "under another timing the sequence hangs");
        return blameContention();
      }
      const auto merge = std::ranges::find(m_findings, problem::sharedArbiter, &Problem::kind);
      if (merge != m_findings.end() && mergesDiffer(trace, other)) {
        merge->kind = problem::packetOrder;
        merge->notes.push_back({"under another timing they did arrive in another order"});
        return;
      }
    }
  }

  /// The first finding is what went wrong under some timing. If a lock is contended, that is why.
  void blameContention() {
    const auto contention = std::ranges::find(m_findings, problem::contendedLock, &Problem::kind);
    if (contention == m_findings.end())
      return;
    Problem cause = *contention;
    Problem &effect = m_findings.front();
    cause.kind = problem::lockRace;
    cause.notes.push_back({effect.message, effect.location, effect.moment});
    llvm::append_range(cause.notes, effect.notes);
    m_findings.erase(contention);
    m_findings.front() = std::move(cause);
  }

  void addFaults(const Trace &trace) {
    for (const Trace *source : {&m_least, &trace}) {
      for (Problem fault : source->faults) {
        fault.moment = std::min(fault.moment.value_or(never), m_least.end);
        if (std::ranges::none_of(m_findings, [&](const Problem &known) {
              return known.kind.code == fault.kind.code && known.location == fault.location;
            }))
          m_findings.push_back(std::move(fault));
      }
    }
  }

  const Program &m_program;
  const sim::Settings &m_settings;
  const Trace &m_least;
  std::optional<Trace> m_most;
  /// Problems of the run, as against those of fit.
  Problems m_findings;
  Report m_report;
};

Report reportOn(const Program &program, const sim::Settings &settings, const Trace &least) {
  Report report = Judge(program, settings, least).judge();
  report.problems.insert(report.problems.begin(), program.problems.begin(), program.problems.end());
  report.verdict = verdictOf(report.problems);
  return report;
}

/// The state after a dispatch can take several to come round, as when rings end in mid-lap.
std::optional<Problem> findLaterTrouble(const Program &program, sim::Settings settings) {
  settings.dispatches = dispatchesToRepeat;
  const Trace later = sim::simulate(program, settings);
  Problem cause;
  if (later.outcome == Outcome::Stuck) {
    cause = explainHang({program, later, later}, settings.kernels).problem;
    cause.message = text("dispatch {0} in the same context can hang: {1}", later.dispatches.size(),
                         cause.message);
  } else {
    Problems found = Judge(program, settings, later).judge().problems;
    std::erase_if(found, [](const Problem &one) { return !concernsRunning(one); });
    if (found.empty())
      return std::nullopt;
    cause =
        *std::ranges::min_element(found, {}, [](const Problem &one) { return one.kind.verdict; });
    cause.message = text("a later dispatch in the same context {0}: {1}",
                         cause.isError() ? "can go wrong" : "cannot be decided", cause.message);
  }
  cause.kind = problem::laterDispatch;
  cause.moment.reset();
  for (Note &note : cause.notes)
    note.moment.reset();
  return cause;
}

/// Looks at later dispatches. Where that is likely to be asked for and takes a while, it begins at
/// once on a thread of its own.
class LaterDispatches {
public:
  LaterDispatches(const Program &program, sim::Settings settings, const Trace &first)
      : m_cancel(settings.stop, Cancel{m_stop}) {
    constexpr std::int64_t runsWorthAThread = 2000;
    const bool isLikely = settings.dispatches < dispatchesToRepeat &&
                          first.outcome == Outcome::Finished && !first.dispatches.empty() &&
                          !first.dispatches.back().restoredState &&
                          first.bdRunCount() > runsWorthAThread;
    settings.stop = m_stop.get_token();
    m_trouble = std::async(isLikely ? std::launch::async : std::launch::deferred, findLaterTrouble,
                           std::cref(program), std::move(settings));
  }
  ~LaterDispatches() { m_stop.request_stop(); }

  std::optional<Problem> trouble() { return m_trouble.get(); }

private:
  struct Cancel {
    std::stop_source source;

    void operator()() { source.request_stop(); }
  };

  std::stop_source m_stop;
  std::stop_callback<Cancel> m_cancel;
  std::future<std::optional<Problem>> m_trouble;
};

} // namespace

Checked check(const Program &program, const sim::Settings &settings) {
  sim::Settings least = settings;
  least.buffering = sim::Buffering::Least;
  least.patientFirmware = false;
  least.timingSeed = 0;
  Checked checked{sim::simulate(program, least)};
  const Trace &trace = checked.trace;
  LaterDispatches later(program, least, trace);
  Report &report = checked.report = reportOn(program, least, trace);

  if (!program.sequence || std::ranges::any_of(report.problems, concernsRunning)) {
    report.repeatable = false;
  } else if (settings.dispatches >= dispatchesToRepeat) {
    report.repeatable = true;
  } else if (!report.repeatable) {
    std::optional<Problem> trouble = later.trouble();
    report.repeatable = !trouble;
    if (trouble)
      report.problems.push_back(std::move(*trouble));
  }

  // Sorted by hand, as the order among equals matters.
  Problems sorted;
  for (const Verdict verdict : {Verdict::Invalid, Verdict::DoesNotFit, Verdict::Deadlock,
                                Verdict::Hazard, Verdict::Undecided, Verdict::Completes})
    std::ranges::copy_if(report.problems, std::back_inserter(sorted),
                         [&](const Problem &found) { return found.kind.verdict == verdict; });
  report.problems = std::move(sorted);

  report.channels = channelTimesOf(trace, program.device.chip);
  report.bdRuns = trace.bdRunCount();
  for (const sim::Dispatch &dispatch : trace.dispatches)
    report.cycles += std::min(dispatch.ended, trace.end) - dispatch.began;
  if (program.sequence)
    report.waits = std::ranges::count_if(*program.sequence, [](const Command &command) {
      return std::holds_alternative<cmd::Sync>(command.action) ||
             std::holds_alternative<cmd::Poll>(command.action);
    });
  return checked;
}

} // namespace sluice::analysis

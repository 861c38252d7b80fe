#include "engine/analysis/Warnings.h"

#include "engine/analysis/Footprint.h"
#include "engine/analysis/ProblemKinds.h"
#include "engine/target/Text.h"
#include "engine/target/Timing.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>

namespace sluice::analysis {
namespace {

/// One warning stands for all of its kind.
bool lacks(const Problems &problems, ProblemKind kind) {
  return std::ranges::count(problems, kind, &Problem::kind) == 0;
}

void checkBds(const Narrator &narrator, Problems &problems) {
  const sim::Trace &trace = narrator.trace();
  struct Use {
    Event first;
    std::int64_t runs = 0;
    bool finite = true;
    /// A task began where an earlier one had left the iteration.
    bool resumed = false;
  };
  std::vector<Use> uses(trace.bds.size());
  for (const auto &[index, channel] : llvm::enumerate(trace.channels)) {
    for (const sim::Task &task : channel.tasks) {
      for (int run = task.firstRun;
           run < std::min(task.endRun, task.firstRun + task.chainEnd - task.chainBegin); ++run) {
        Use &use = uses[raw(channel.runs[run].version)];
        if (use.runs == 0)
          use.first = {channelAgent(index), run, Phase::Begun};
        else
          use.resumed |=
              task.runs > 1 && task.runs % trace.bdOf(channel.runs[run]).iteration.wrap == 0 &&
              channel.runs[run].iteration != trace.bdOf(channel.runs[run]).iteration.current;
        use.runs += task.runs;
        use.finite &= !task.endless;
      }
    }
  }
  for (const auto &[version, use] : llvm::zip(trace.bds, uses)) {
    if (use.runs == 0)
      continue;
    const Bd &bd = *version.bd;
    const sim::AgentId agent = use.first.agent;
    const auto warn = [&](ProblemKind kind, const std::string &what) {
      problems.push_back(
          narrator.problem(kind, use.first, agent, narrator.name(agent) + " " + what));
    };
    if (use.finite && bd.iteration.wrap > 1 && use.runs < bd.iteration.wrap &&
        lacks(problems, problem::iterationMismatch))
      warn(problem::iterationMismatch, text("runs a BD {0}, but its iteration has {1} steps",
                                            plural(use.runs, "time"), bd.iteration.wrap));
    if (use.resumed && lacks(problems, problem::iterationMismatch))
      warn(problem::iterationMismatch,
           "runs a BD again from where an earlier task left its iteration, which shifts the data");
    if (bd.acquire && bd.acquire->mode == Acquire::Mode::Equal && bd.acquire->value != 0 &&
        lacks(problems, problem::exactAcquire))
      warn(problem::exactAcquire,
           text("waits for {0} to be exactly {1}, which is assumed to leave it unchanged",
                narrator.name(bd.acquire->lock), bd.acquire->value));
    if (trace.channels[agent.index].id.direction == Direction::S2MM &&
        lacks(problems, problem::overlappingWrites) && Footprint(bd, 0).overlapsItself())
      warn(problem::overlappingWrites, "stores several words of one BD at the same address");
  }
}

} // namespace

Problems findWarnings(const Narrator &narrator) {
  const sim::Trace &trace = narrator.trace();
  Problems problems;
  if (std::ranges::any_of(trace.locks, &sim::LockTrace::ideal)) {
    std::vector<const Core *> hidden;
    for (const Configuration &configuration : narrator.program().configurations)
      for (const Core &core : configuration.cores)
        if (!core.code)
          hidden.push_back(&core);
    problems.push_back({problem::idealCore,
                        text("the code of {0} is not visible; each is assumed to supply every lock "
                             "at once and to guard its own buffers",
                             plural(std::ssize(hidden), "core")),
                        hidden.front()->location,
                        {},
                        hidden.front()->tile});
  }
  checkBds(narrator, problems);

  const Timing timing = timingOf(narrator.program().device.chip);
  for (const sim::Dispatch &dispatch : trace.dispatches) {
    if (dispatch.ended == never || dispatch.ended - dispatch.began <= timing.watchdog)
      continue;
    const double seconds = static_cast<double>((dispatch.ended - dispatch.began).count) /
                           timing.cyclesPerMicrosecond / 1e6;
    problems.push_back({problem::watchdog,
                        text("the sequence is slow, not stuck: it finishes in about {0:f1} s, and "
                             "the driver stops a run after 2 s",
                             seconds),
                        trace.commands.back().command->location});
    break;
  }
  return problems;
}

Problems findLeftOvers(const Narrator &narrator) {
  const sim::Trace &trace = narrator.trace();
  Problems problems;
  for (const auto &[index, channel] : llvm::enumerate(trace.channels)) {
    const sim::AgentId agent = channelAgent(index);
    const sim::Task &task = channel.tasks.back();
    const bool isInput =
        channel.id.tile.kind() == TileKind::Shim && channel.id.direction == Direction::MM2S;
    const bool stopsMidway =
        channel.id.direction == Direction::S2MM && channel.movedInLastRun > Words(0);
    if (task.ended != never || channel.runs.empty() || (!stopsMidway && (!isInput || task.endless)))
      continue;
    problems.push_back(narrator.problem(
        problem::leftOver, {agent, static_cast<int>(channel.runs.size()) - 1, Phase::Begun}, agent,
        text("{0} is left with {1} of this BD's {2} moved when the sequence ends",
             narrator.name(agent), channel.movedInLastRun,
             plural(trace.bdOf(channel.runs.back()).length.count, "word"))));
  }
  return problems;
}

} // namespace sluice::analysis

#include "engine/fit/Search.h"

#include "engine/analysis/Check.h"
#include "engine/analysis/Compare.h"
#include "engine/analysis/ProblemKinds.h"
#include "engine/binary/Txn.h"
#include "engine/fit/Expand.h"
#include "engine/fit/ProblemKinds.h"
#include "engine/fit/Proposal.h"
#include "engine/sim/Simulator.h"
#include "engine/target/Text.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <future>

namespace sluice::fit {
namespace {

/// What `auto` tries. The last two make it no slower than the strategies `finite` and `reset`.
constexpr std::array<Means, 4> automaticMeans{
    {{.fold = true, .otherBank = true, .cut = Means::Cut::Finite},
     {.fold = true, .cut = Means::Cut::Finite},
     {.cut = Means::Cut::Finite},
     {.cut = Means::Cut::Reset}}};

bool drivesChains(const Plan &plan) {
  return std::ranges::any_of(plan, [](const Directives &directives) {
    return std::ranges::any_of(directives.chains,
                               [](const auto &chain) { return chain.second.isDriven(); });
  });
}

int countMarks(const Plan &plan) {
  int marks = 0;
  for (const Directives &directives : plan)
    for (const ChainDirective &chain : llvm::make_second_range(directives.chains))
      marks += chain.fold + chain.otherBank + chain.finite + static_cast<int>(chain.resets.size());
  return marks;
}

struct Candidate {
  Solution solution;
  /// Of one dispatch.
  Cycles time = never;

  /// Of two that are as fast, the one that changes less is better.
  [[nodiscard]] auto rank() const { return std::pair(time, countMarks(solution.plan)); }
};

/// One search for given wishes. Its failure lists all that was wrong with the best candidate.
class Attempt {
public:
  template <typename T>
  using Outcome = tl::expected<T, Problems>;

  Attempt(const Program &program, const Wishes &wishes, const sim::Settings &settings)
      : m_program(program), m_wishes(wishes), m_settings(settings),
        m_reference(withUnlimitedIds(program, wishes.plan)) {}

  Outcome<Solution> run();

  /// The design does not finish on unlimited IDs either.
  [[nodiscard]] bool isHopeless() const { return m_program.sequence && m_trips.dispatches == 0; }

private:
  [[nodiscard]] Outcome<std::vector<Plan>> proposals() const;
  [[nodiscard]] std::vector<Candidate> candidatesOf(std::span<const Plan> plans) const;
  Outcome<void> verify(Solution &solution);
  Problems objectionsAmong(Problems problems);
  Problems objectionsTo(const Program &result, const sim::Settings &settings);

  const Program &m_program;
  const Wishes &m_wishes;
  const sim::Settings &m_settings;
  Program m_reference;
  Trips m_trips;
  /// Those of the reference, once they are needed.
  std::optional<Problems> m_ownProblems;
};

/// A result may be undecided only for a reason that the original has too.
Problems Attempt::objectionsAmong(Problems problems) {
  std::erase_if(problems, [&](const Problem &found) {
    if (found.kind.verdict != Verdict::Undecided)
      return !found.isError();
    if (!m_ownProblems)
      m_ownProblems = analysis::check(m_reference, m_settings).report.problems;
    return std::ranges::count(*m_ownProblems, found.kind, &Problem::kind) > 0;
  });
  return problems;
}

Attempt::Outcome<std::vector<Plan>> Attempt::proposals() const {
  std::vector<Plan> plans;
  Problems refusals;
  for (const Means means : automaticMeans) {
    if (Result<Plan> plan = propose(m_program, m_wishes, m_trips, means); !plan)
      refusals.push_back(plan.error());
    else if (!llvm::is_contained(plans, *plan))
      plans.push_back(std::move(*plan));
  }
  if (plans.empty())
    return tl::unexpected(Problems{refusals.front()});
  return plans;
}

/// Expands the plans side by side, and times them if there is a choice.
std::vector<Candidate> Attempt::candidatesOf(std::span<const Plan> plans) const {
  std::vector<std::future<Candidate>> futures;
  for (const Plan &plan : plans)
    futures.push_back(std::async(std::launch::async, [&] {
      Candidate candidate{{plan, expand(m_program, plan, m_settings)}};
      if (plans.size() > 1) {
        const sim::Trace trace = sim::simulate(candidate.solution.program, m_settings);
        if (!trace.dispatches.empty() && trace.dispatches.front().ended != never)
          candidate.time = trace.dispatches.front().ended - trace.dispatches.front().began;
      }
      return candidate;
    }));
  std::vector<Candidate> candidates;
  candidates.reserve(futures.size());
  for (std::future<Candidate> &future : futures)
    candidates.push_back(future.get());
  return candidates;
}

/// A result need not be safer in later dispatches than the original is, except where a remedy
/// helps.
Problems Attempt::objectionsTo(const Program &result, const sim::Settings &settings) {
  Problems found = objectionsAmong(analysis::check(result, settings).report.problems);
  if (found.empty() || settings.dispatches == 1 ||
      std::ranges::any_of(found, isRemediable, &Problem::kind))
    return found;
  const Problems own = analysis::check(m_reference, settings).report.problems;
  const bool inherited = std::ranges::all_of(found, [&](const Problem &each) {
    return std::ranges::count(own, each.kind, &Problem::kind) > 0;
  });
  return inherited ? objectionsAmong(analysis::check(result, m_settings).report.problems) : found;
}

Attempt::Outcome<void> Attempt::verify(Solution &solution) {
  if (Problems known = objectionsAmong(solution.program.problems); !known.empty())
    return tl::unexpected(std::move(known));
  sim::Settings settings = m_settings;
  settings.dispatches = solution.plan.front().singleDispatch ? 1 : std::max(m_trips.dispatches, 1);
  Result<Program> decoded = isEncodable(solution.program)
                                ? throughBinaries(solution.program)
                                : fail(problem::cannotFit, "a BD is beyond the hardware's limits");
  if (Problems found = decoded ? objectionsTo(*decoded, settings) : Problems{decoded.error()};
      !found.empty()) {
    // Only the program that was not encoded knows where in the source its commands are from.
    Problems located = objectionsTo(solution.program, settings);
    return tl::unexpected(located.empty() ? std::move(found) : std::move(located));
  }
  if (!m_program.sequence)
    return {};
  using enum analysis::DataComparison::Result;
  const analysis::DataComparison data = analysis::compareData(m_reference, *decoded, settings);
  if (data.result == Different)
    return tl::unexpected(Problems{
        {problem::cannotFit, "the result would move other data: " + data.detail, data.inFirst}});
  if (data.result == Undecided)
    solution.uncompared = data.detail;
  return {};
}

Attempt::Outcome<Solution> Attempt::run() {
  if (m_program.sequence) {
    Result<Trips> trips = measureTrips(m_reference, observedDispatches, m_settings);
    if (!trips)
      return tl::unexpected(Problems{trips.error()});
    m_trips = std::move(*trips);
  }
  const Outcome<std::vector<Plan>> plans = proposals();
  if (!plans)
    return tl::unexpected(plans.error());

  // Nothing is faster than a design that runs as it does on unlimited IDs, so that is tried alone.
  const std::size_t waitless = drivesChains(plans->front()) ? 0 : 1;
  std::optional<Problems> firstObjections;
  for (const auto group : {std::span(*plans).first(waitless), std::span(*plans).subspan(waitless)})
    for (std::vector<Candidate> left = candidatesOf(group);
         !left.empty() && !m_settings.stop.stop_requested();) {
      const auto best = std::ranges::min_element(left, {}, &Candidate::rank);
      const Outcome<void> verified = verify(best->solution);
      if (verified)
        return std::move(best->solution);
      firstObjections = firstObjections.value_or(verified.error());
      left.erase(best);
    }
  return tl::unexpected(firstObjections.value_or(Problems{{problem::cancelled, "cancelled"}}));
}

/// Marks the tiles whose own tasks the problems are about. False if there is no new one.
bool mendTilesOf(const Problems &problems, const Program &program, Plan &plan) {
  std::set<TileId> troubled;
  for (const Problem &found : problems)
    if (isRemediable(found.kind) && found.kind != problem::cannotRearm &&
        (found.channel || found.tile))
      troubled.insert(found.channel ? found.channel->tile : *found.tile);
  bool added = false;
  for (const Epoch &epoch : epochsOf(program))
    for (const Command &command : epoch.of(program))
      if (const auto *push = std::get_if<cmd::Push>(&command.action);
          push && epoch.configuration && troubled.contains(push->channel.tile))
        added |= !std::exchange(plan[*epoch.configuration].tasks[push->channel.tile].mend, true);
  return added;
}

/// Where the switches have no safe way for tokens. False if that is not the cause.
bool turnToPolls(const Problem &cause, Plan &plan) {
  bool turned = false;
  if (cause.kind == problem::routesExhausted || cause.kind == problem::sharedArbiter)
    for (Directives &directives : plan)
      turned |= std::exchange(directives.wait, WaitKind::Poll) != WaitKind::Poll;
  return turned;
}

/// Why nothing works, in terms of what the user can do.
Problem refusalOf(Problem cause, bool hopeless, const Program &program, const Plan &plan,
                  const sim::Settings &settings) {
  if (cause.kind == problem::cancelled || cause.kind == problem::inputTooLarge)
    return cause;
  if (hopeless) {
    const Program unlimited = withUnlimitedIds(program, plan);
    for (const Problem &own : analysis::check(unlimited, settings).report.problems)
      if (own.kind.verdict == Verdict::Deadlock || own.kind.verdict == Verdict::Undecided) {
        cause = own;
        cause.message = "the design does not finish even on unlimited BD IDs: " + own.message;
        break;
      }
  } else if (cause.kind == problem::cannotRearm) {
    cause.message +=
        "; if one dispatch after each load is enough, allow a single dispatch (--single-dispatch)";
  }
  // A mark that had no effect is the likely reason.
  for (const Problem &ignored : expand(program, plan, settings).problems)
    if (ignored.kind == problem::remedyIgnored)
      cause.notes.push_back({ignored.message, ignored.location});
  cause.kind = problem::cannotFit;
  return cause;
}

} // namespace

Result<Solution> search(const Program &program, const Plan &plan, const Request &request,
                        const sim::Settings &given) {
  const sim::Settings settings{
      .kernels = given.kernels, .eventLimit = given.eventLimit, .stop = given.stop};
  Result<Wishes> wishes = wishesOf(program, plan, request);
  if (!wishes)
    return tl::unexpected(wishes.error());
  markOversizedTasks(program, wishes->plan);

  for (Wishes current = *wishes;;) {
    Attempt attempt(program, current, settings);
    Attempt::Outcome<Solution> outcome = attempt.run();
    if (settings.stop.stop_requested())
      return fail(problem::cancelled, "cancelled");
    if (outcome)
      return std::move(*outcome);
    if (mendTilesOf(outcome.error(), program, current.plan))
      continue;
    if (!request.wait && turnToPolls(outcome.error().front(), current.plan))
      continue;
    if (!request.singleDispatch || current.plan.front().singleDispatch)
      return tl::unexpected(refusalOf(outcome.error().front(), attempt.isHopeless(), program,
                                      current.plan, settings));
    current = *wishes;
    current.plan.front().singleDispatch = true;
  }
}

bool isRemediable(ProblemKind kind) {
  using namespace problem;
  return llvm::is_contained({bdExhausted, fieldOverLimit, queueOverflow, liveBdRewritten, bdIdClash,
                             wrongBank, outputNotAwaited, cannotRearm},
                            kind);
}

Result<Program> throughBinaries(Program program) {
  const auto roundTrip = [&](Commands &commands) -> Result<void> {
    Result<binary::Txn> decoded = binary::decodeTxn(binary::encodeTxn(program.device, commands));
    if (!decoded)
      return tl::unexpected(decoded.error());
    // A TXN does not say which configuration a PDI is.
    const auto isLoad = [](const Command &command) {
      return std::holds_alternative<cmd::LoadPdi>(command.action);
    };
    for (auto [load, original] : llvm::zip(llvm::make_filter_range(decoded->commands, isLoad),
                                           llvm::make_filter_range(commands, isLoad)))
      load = original;
    commands = std::move(decoded->commands);
    return {};
  };
  for (Configuration &configuration : program.configurations)
    if (const Result<void> done = roundTrip(configuration.setup); !done)
      return tl::unexpected(done.error());
  if (const Result<void> done = program.sequence ? roundTrip(*program.sequence) : Result<void>();
      !done)
    return tl::unexpected(done.error());
  return program;
}

} // namespace sluice::fit

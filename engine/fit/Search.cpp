#include "engine/fit/Search.h"

#include "engine/analysis/Check.h"
#include "engine/analysis/Compare.h"
#include "engine/analysis/ProblemKinds.h"
#include "engine/binary/Txn.h"
#include "engine/fit/Expand.h"
#include "engine/fit/ProblemKinds.h"
#include "engine/fit/Proof.h"
#include "engine/fit/Proposal.h"
#include "engine/fit/StaticChains.h"
#include "engine/sim/Simulator.h"
#include "engine/target/Text.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>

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
  Plan plan;
  bool timed = false;
  Cycles time = never;

  /// Of two that are as fast, the one that changes less is better.
  [[nodiscard]] auto rank() const {
    return std::tuple(!timed, time, drivesChains(plan), countMarks(plan));
  }
};

/// Of one dispatch.
Cycles timeOf(const Program &program, const sim::Settings &settings) {
  if (!program.sequence || verdictOf(program.problems) < Verdict::Undecided)
    return never;
  const sim::Trace trace = sim::simulate(program, settings);
  const bool finished = !trace.dispatches.empty() && trace.dispatches.front().ended != never;
  return finished ? trace.dispatches.front().ended - trace.dispatches.front().began : never;
}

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
  [[nodiscard]] Outcome<std::vector<Candidate>> proposals() const;
  Solution takeBest(std::vector<Candidate> &candidates) const;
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

Attempt::Outcome<std::vector<Candidate>> Attempt::proposals() const {
  std::vector<Candidate> candidates;
  Problems refusals;
  for (const Means means : automaticMeans) {
    if (Result<Plan> plan = propose(m_program, m_wishes, m_trips, means); !plan)
      refusals.push_back(plan.error());
    else if (std::ranges::count(candidates, *plan, &Candidate::plan) == 0)
      candidates.push_back({std::move(*plan)});
  }
  if (candidates.empty())
    return tl::unexpected(Problems{refusals.front()});
  return candidates;
}

/// The fastest of the plans, which it takes out of them.
Solution Attempt::takeBest(std::vector<Candidate> &candidates) const {
  const auto expanded = [&](const Candidate &candidate) {
    return expand(m_program, candidate.plan, m_settings, {.trips = &m_trips});
  };
  const auto best = [&] { return std::ranges::min_element(candidates, {}, &Candidate::rank); };
  // One result is held at a time, since each can take hundreds of megabytes.
  std::optional<Program> result;
  for (Candidate &candidate : candidates) {
    if (candidates.size() == 1 || std::exchange(candidate.timed, true))
      continue;
    Program program = expanded(candidate);
    candidate.time = timeOf(program, m_settings);
    if (&*best() == &candidate)
      result = std::move(program);
  }
  const auto chosen = best();
  Solution solution{chosen->plan, result ? std::move(*result) : expanded(*chosen)};
  candidates.erase(chosen);
  return solution;
}

/// A result need not be safer in later dispatches than the original is, except where a remedy
/// helps.
Problems Attempt::objectionsTo(const Program &result, const sim::Settings &settings) {
  analysis::Report first = analysis::check(result, m_settings).report;
  if (first.repeatable || settings.dispatches == 1)
    return objectionsAmong(std::move(first.problems));
  Problems found = objectionsAmong(analysis::check(result, settings).report.problems);
  if (found.empty() || std::ranges::any_of(found, isRemediable, &Problem::kind))
    return found;
  const Problems own = analysis::check(m_reference, settings).report.problems;
  const bool inherited = std::ranges::all_of(found, [&](const Problem &each) {
    return std::ranges::count(own, each.kind, &Problem::kind) > 0;
  });
  return inherited ? objectionsAmong(std::move(first.problems)) : found;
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
  using enum analysis::DataComparison::Result;
  const analysis::DataComparison data = analysis::compareData(m_reference, *decoded, settings);
  if (data.result == Different)
    return tl::unexpected(Problems{
        {problem::cannotFit, "the result would move other data: " + data.detail, data.inFirst}});
  // The outputs say nothing about words that go into a part which the simulator does not run.
  if (data.result == Same && m_trips.guessed.empty() && !m_trips.unmodelled)
    return {};
  if (data.result == Undecided)
    solution.uncompared = data.detail;
  Result<void> proof = proveSameTransfers(m_program, solution.plan, m_settings);
  if (proof)
    return {};
  Problem &difference = proof.error();
  difference.message.insert(0, "the result cannot be shown to move the same data: ");
  if (solution.uncompared)
    difference.notes.push_back({data.detail, data.inFirst});
  return tl::unexpected(Problems{std::move(difference)});
}

Attempt::Outcome<Solution> Attempt::run() {
  if (m_program.sequence) {
    Result<Trips> trips = measureTrips(m_reference, observedDispatches, m_settings);
    if (!trips)
      return tl::unexpected(Problems{trips.error()});
    m_trips = std::move(*trips);
  }
  Outcome<std::vector<Candidate>> candidates = proposals();
  if (!candidates)
    return tl::unexpected(candidates.error());

  std::optional<Problems> firstObjections;
  while (!candidates->empty() && !m_settings.stop.stop_requested()) {
    Solution solution = takeBest(*candidates);
    Outcome<void> verified = verify(solution);
    if (verified)
      return solution;
    // A mark that had no effect is the likely reason.
    for (const Problem &ignored : solution.program.problems)
      if (ignored.kind == problem::remedyIgnored)
        verified.error().front().notes.push_back({ignored.message, ignored.location});
    firstObjections = firstObjections.value_or(verified.error());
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
  if (std::ranges::any_of(program.problems, [&](const Problem &own) {
        return own.kind == cause.kind && own.location == cause.location;
      })) {
    cause.message = "no remedy changes a value that the file writes as it is: " + cause.message;
  } else if (hopeless) {
    const Program unlimited = withUnlimitedIds(program, plan);
    for (const Problem &own : analysis::check(unlimited, settings).report.problems)
      if (own.kind.verdict == Verdict::Deadlock ||
          (own.kind.verdict == Verdict::Undecided && cause.kind != problem::cannotFit)) {
        cause = own;
        cause.message =
            (own.isError() ? "the design does not finish even on unlimited BD IDs: "
                           : "no wait can be placed where the simulation cannot finish: ") +
            own.message;
        break;
      }
  } else if (cause.kind == problem::cannotRearm) {
    cause.message +=
        "; if one dispatch after each load is enough, allow a single dispatch (--single-dispatch)";
  }
  for (const auto &[index, directives] : llvm::enumerate(plan)) {
    const StaticChains statics(program, static_cast<int>(index), directives);
    for (const ChannelId channel : llvm::make_first_range(statics.pinned))
      if (channel.tile == cause.tile &&
          std::ranges::count(cause.notes, statics.whyPinned(channel), &Note::message) == 0)
        cause.notes.push_back({statics.whyPinned(channel)});
  }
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
                             wrongBank, outputNotAwaited, staleToken, cannotRearm},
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

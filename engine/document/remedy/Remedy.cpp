#include "engine/document/remedy/Remedy.h"

#include "engine/binary/Export.h"
#include "engine/document/Parsed.h"
#include "engine/fit/ProblemKinds.h"
#include "engine/fit/Summary.h"
#include "engine/ir/Editor.h"
#include "engine/ir/Writer.h"
#include "engine/passes/remedy/Repair.h"
#include "engine/target/Text.h"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <future>

namespace sluice::document {
namespace {

std::string shellWord(llvm::StringRef word) {
  const auto isPlain = [](char letter) {
    return llvm::isAlnum(letter) || llvm::StringRef("_-+=,./:").contains(letter);
  };
  if (!word.empty() && llvm::all_of(word, isPlain))
    return word.str();
  return "'" + llvm::join(llvm::split(word, '\''), "'\\''") + "'";
}

std::string commandLineOf(const Snapshot &snapshot, const FitRequest &request) {
  std::filesystem::path input = snapshot.source.path.empty() ? "design.mlir" : snapshot.source.path;
  if (input.native().starts_with('-'))
    input = "." / input;
  std::vector<std::string> words{"sluice-cli", "fit", input, "-o",
                                 std::filesystem::path(input).replace_extension(".fitted.mlir")};
  const auto add = [&](std::string_view option, std::string value) {
    if (!value.empty())
      words.insert(words.end(), {std::string(option), std::move(value)});
  };
  const Options &options = snapshot.options;
  add("--device", options.device);
  add("--sequence", options.sequence);
  for (const auto &[index, value] : options.scalars)
    add("--arg", text("{0}={1}", index, value));
  if (options.allocScheme != passes::AllocationScheme::Automatic)
    add("--alloc-scheme", options.allocScheme == passes::AllocationScheme::BankAware
                              ? "bank-aware"
                              : "basic-sequential");
  if (options.fork)
    add("--fork", options.fork == Fork::Iree ? "iree" : "mlir-aie");
  for (const auto &[kernel, model] : options.kernels) {
    if (model.cost)
      add("--kernel-cost", text("{0}={1}", kernel, *model.cost));
    for (const auto &use : model.acquires)
      add("--kernel-acquires", text("{0}={1}:{2}", kernel, use.lock, use.value));
    for (const auto &use : model.releases)
      add("--kernel-releases", text("{0}={1}:{2}", kernel, use.lock, use.value));
  }
  if (request.strategy)
    add("--strategy", toString(*request.strategy));
  for (const ChannelChoice &choice : request.channels)
    add("--channel", text("{0}={1}", choice.key, choice.strategy));
  if (request.wait == fit::WaitKind::Poll)
    add("--wait", toString(*request.wait));
  if (request.singleDispatch)
    words.emplace_back("--single-dispatch");
  return llvm::join(llvm::map_range(words, shellWord), " ");
}

/// The result's text, and whether the design had to be lowered for it.
Result<std::pair<std::string, bool>> textOf(const Snapshot &snapshot, ir::Source &parsed,
                                            const passes::Repair &repair,
                                            const std::stop_token &stop) {
  const Syntax syntax = snapshot.options.syntax.value_or(parsed.syntax);
  ir::Editor editor(parsed);
  const auto set = [&](mlir::Operation *op, llvm::StringRef name, mlir::Attribute value) {
    editor.setAttribute(op, name, value);
  };
  const auto erase = [&](mlir::Operation *op) { editor.erase(op); };
  if (passes::markAsWritten(*parsed.module, repair, {set, erase}))
    return std::pair(syntax == parsed.syntax ? ir::applied(snapshot.source.bytes, editor.changes())
                                             : ir::write(*parsed.module, syntax),
                     false);
  return passes::lowerAndMark(*parsed.module, lowerOptionsOf(snapshot.options, stop), repair)
      .map([&] { return std::pair(ir::write(*parsed.module, syntax), true); });
}

/// Whether the saved text builds to the very program that was verified.
bool isAsVerified(const Snapshot &result, const Program &verified) {
  return result.hasProgram && result.report.verdict >= Verdict::Undecided &&
         binary::exportConfiguration(result.program) == binary::exportConfiguration(verified) &&
         (!verified.sequence || binary::exportSequence(result.program).value_or(binary::Blob()) ==
                                    binary::exportSequence(verified).value_or(binary::Blob()));
}

bool needsRemedy(const Snapshot &snapshot) { return snapshot.report.verdict < Verdict::Undecided; }

/// A fault that no remedy bears on, such as a syntax error, a lack of memory or a data race.
std::optional<Problem> obstacleOf(const Snapshot &snapshot) {
  const Problems &problems = snapshot.report.problems;
  const bool hopeful = std::ranges::any_of(problems, hasRemedies);
  for (Problem found : problems) {
    if (!snapshot.hasProgram || found.kind.verdict == Verdict::Invalid)
      return found;
    if (found.isError() && !hasRemedies(found) &&
        (!hopeful || found.kind.verdict == Verdict::DoesNotFit)) {
      found.message = "no remedy mends this: " + found.message;
      found.notes.push_back(
          {text("remedies only restate BDs and pace tasks; this needs a change to "
                "the design, which docs/problems.md names under {0}",
                found.kind.code)});
      return found;
    }
  }
  return std::nullopt;
}

/// Makes both peaks those of the bank that was the fullest among `repaired`.
void showPeaksOf(const std::set<BankId> &repaired, const Snapshot &original, Remedy &remedy) {
  const analysis::BankUse *worst = nullptr;
  for (const analysis::BankUse &use : original.report.banks)
    if (repaired.contains(use.bank) &&
        (!worst || use.peak * worst->limit > worst->peak * use.limit))
      worst = &use;
  if (!worst)
    return;
  const std::vector<analysis::BankUse> &banks = remedy.result->report.banks;
  const auto now = std::ranges::find(banks, worst->bank, &analysis::BankUse::bank);
  remedy.before.peakIds = worst->peak;
  remedy.figures.peakIds = now == banks.end() ? 0 : now->peak;
  remedy.before.idLimit = remedy.figures.idLimit = worst->limit;
}

} // namespace

std::string keyOf(const Snapshot &snapshot, ChannelId channel) {
  return fit::keyOf(snapshot.program, channel);
}

Result<Remedy> fitDesign(const Snapshot &snapshot, const FitRequest &request,
                         const std::stop_token &stop, Detail detail) {
  if (const std::optional<Problem> obstacle = obstacleOf(snapshot))
    return tl::unexpected(*obstacle);
  if (!snapshot.source.isIr())
    return fail(problem::badUsage, "only IR can be repaired, not a compiled binary");
  Remedy remedy{.title = "Change nothing",
                .commandLine = commandLineOf(snapshot, request),
                .before = figuresOf(snapshot)};
  Source source = snapshot.source;
  std::optional<Program> verified;
  std::set<BankId> repaired;

  Result<ir::Source> parsed = parse(snapshot, Purpose::Editing);
  if (!parsed)
    return tl::unexpected(parsed.error());
  // A file that fits as it is can only be asking for another remedy than it has.
  FitRequest own = request;
  own.replaces = !needsRemedy(snapshot) &&
                 request.strategy.value_or(fit::Strategy::Auto) != fit::Strategy::Auto &&
                 passes::hasRemediedChains(*parsed->module);
  if (needsRemedy(snapshot) || own.replaces || !request.channels.empty() || request.wait) {
    Result<passes::Repair> repair =
        passes::findRepair(*parsed->module, lowerOptionsOf(snapshot.options, stop), own,
                           settingsOf(snapshot.options, stop));
    if (!repair)
      return tl::unexpected(repair.error());
    fit::Summary summary = fit::summarise(repair->program, repair->before, repair->solution.plan);
    if (!summary.changes.empty()) {
      auto written = textOf(snapshot, *parsed, *repair, stop);
      if (!written)
        return tl::unexpected(written.error());
      std::tie(source.bytes, remedy.lowered) = std::move(*written);
      remedy.title = std::move(summary.title);
      remedy.changes = std::move(summary.changes);
      remedy.advice = std::move(summary.advice);
      repaired = std::move(summary.banks);
      if (remedy.lowered)
        remedy.changes.emplace_back("Lowers the design to explicit chains, since the file as "
                                    "written has no place for this remedy.");
      if (repair->solution.uncompared)
        remedy.changes.push_back(text("Every channel is proven to move the same words, as the data "
                                      "could not be compared: {0}.",
                                      *repair->solution.uncompared));
      verified = std::move(repair->solution.program);
    }
  }

  remedy.result = analyse(std::move(source), snapshot.options, stop, detail);
  if (stop.stop_requested())
    return fail(problem::cancelled, "cancelled");
  if (verified ? !isAsVerified(*remedy.result, *verified) : needsRemedy(*remedy.result)) {
    Problem refusal{problem::cannotFit, verified ? "the remedy cannot be written into this file"
                                                 : "no remedy mends this design"};
    for (const Problem &found : remedy.result->report.problems)
      if (found.isError())
        refusal.notes.push_back({found.message, verified ? SourceLocation{} : found.location});
    return tl::unexpected(std::move(refusal));
  }
  remedy.figures = figuresOf(*remedy.result);
  showPeaksOf(repaired, snapshot, remedy);
  return remedy;
}

RemedyList listRemedies(const Snapshot &snapshot, std::optional<ChannelId> channel,
                        const FitRequest &request, const std::stop_token &stop) {
  RemedyList list;
  if (!channel && !needsRemedy(snapshot))
    return list;
  using enum fit::Strategy;
  // Auto comes last, so that it is listed only where it mixes remedies.
  std::vector<std::pair<fit::Strategy, std::future<Result<Remedy>>>> searches;
  for (const fit::Strategy strategy : {Fold, Finite, Reset, Auto}) {
    FitRequest own{.wait = request.wait, .singleDispatch = request.singleDispatch};
    if (channel)
      own.channels.push_back({keyOf(snapshot, *channel), strategy});
    else
      own.strategy = strategy;
    searches.emplace_back(strategy, std::async(std::launch::async, [&, own] {
                            return fitDesign(snapshot, own, stop);
                          }));
  }
  for (auto &[strategy, search] : searches) {
    Result<Remedy> remedy = search.get();
    if (!remedy)
      list.refusals.emplace_back(strategy, std::move(remedy.error()));
    else if (remedy->changes.empty())
      list.refusals.emplace_back(strategy,
                                 Problem{problem::remedyIgnored, "it would change nothing"});
    else if (!llvm::is_contained(
                 llvm::map_range(list.remedies, [](const Remedy &each) { return each.changes; }),
                 remedy->changes))
      list.remedies.push_back(std::move(*remedy));
  }
  std::ranges::sort(list.remedies, {}, [](const Remedy &remedy) {
    return std::tie(remedy.figures.cycles, remedy.figures.waits, remedy.title);
  });
  return list;
}

bool hasRemedies(const Problem &found) { return fit::isRemediable(found.kind); }

} // namespace sluice::document

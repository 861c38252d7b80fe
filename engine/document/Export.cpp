#include "engine/document/Export.h"

#include "engine/analysis/Check.h"
#include "engine/analysis/Compare.h"
#include "engine/binary/Export.h"
#include "engine/binary/Listing.h"
#include "engine/binary/Optimize.h"
#include "engine/binary/Txn.h"
#include "engine/document/Files.h"
#include "engine/document/Parsed.h"
#include "engine/document/Perfetto.h"
#include "engine/document/ProblemKinds.h"
#include "engine/document/deploy/Deploy.h"
#include "engine/fit/Expand.h"
#include "engine/fit/Shrink.h"
#include "engine/ir/Writer.h"
#include "engine/passes/plain/Plain.h"
#include "engine/passes/plain/ProblemKinds.h"
#include "engine/target/Text.h"

#include <set>

namespace sluice::document {
namespace {

std::string asString(const binary::Blob &blob) { return {blob.begin(), blob.end()}; }

/// Fails with the design's own verdict, so that "does not fit" is not reported as "invalid".
tl::unexpected<Problem> refuse(const Snapshot &snapshot) {
  const Problem &cause = snapshot.report.problems.front();
  const ProblemKind kind{problem::cannotExport.code, cause.kind.verdict};
  return fail(kind, "cannot export: " + cause.message, cause.location);
}

/// What the flow of data implies is known only of a design that completes.
Commands optimized(const Snapshot &snapshot, const Program &program) {
  return snapshot.report.verdict == Verdict::Completes
             ? fit::shrunkSequence(program, settingsOf(snapshot.options, {}))
             : binary::optimizedSequence(program);
}

Result<std::string> sequenceOf(const Snapshot &snapshot, ExportOptions options) {
  const Program &program = snapshot.program;
  if (!program.sequence)
    return tl::unexpected(passes::whyNoSequence(program, problem::cannotExport));
  if (!options.optimize)
    return binary::exportSequence(program).map(asString);
  return asString(
      binary::encodeTxn(program.device, optimized(snapshot, program), binary::loaderOf(program)));
}

Result<std::string> xclbinOf(const Snapshot &snapshot) {
  const SnapshotPtr borrowed(SnapshotPtr(), &snapshot);
  return deploy::designOf(borrowed)
      .and_then([](deploy::Design design) {
        // An export never starts a compiler.
        design.plainIr = nullptr;
        return deploy::prepareXclbin(design, {});
      })
      .map([](const deploy::PreparedXclbin &xclbin) { return asString(xclbin.contents); });
}

/// Lets the sequence drive the chain that runs on this channel, wherever a remedy moved it from.
void drive(fit::Plan &plan, ChannelId channel) {
  bool found = false;
  for (fit::Directives &directives : plan)
    for (auto &[source, chain] : directives.chains)
      if (source == channel ||
          (chain.otherBank && source.tile == channel.tile && source.direction == channel.direction))
        found = chain.finite = true;
  if (!found)
    plan.front().chains[channel].finite = true;
  // mlir-aie has no polls.
  for (fit::Directives &directives : plan)
    directives.wait = fit::WaitKind::Token;
}

/// The program of a plan other than the file's, if it does the same as safely.
std::optional<Program> equivalentOf(const Snapshot &snapshot, const passes::Lowered &lowered) {
  sim::Settings settings = settingsOf(snapshot.options, {});
  Program program = fit::expand(lowered.program, lowered.directives, settings);
  const analysis::Report report = analysis::check(program, settings).report;
  settings.dispatches = 3;
  if (report.verdict < snapshot.report.verdict ||
      (snapshot.report.repeatable && !report.repeatable) ||
      analysis::compareData(snapshot.program, program, settings).result !=
          analysis::DataComparison::Result::Same)
    return std::nullopt;
  return program;
}

Result<std::string> plainIrOf(const Snapshot &snapshot, ExportOptions options,
                              const std::set<ChannelId> &driven) {
  const Result<ir::Source> parsed = parse(snapshot, Purpose::Lowering);
  Result<passes::Lowered> lowered = parsed.and_then([&](const ir::Source &source) {
    return passes::lower(*source.module, lowerOptionsOf(snapshot.options));
  });
  if (!lowered)
    return tl::unexpected(std::move(lowered.error()));
  for (const ChannelId channel : driven)
    drive(lowered->directives, channel);
  std::optional<Program> program =
      driven.empty() ? snapshot.program : equivalentOf(snapshot, *lowered);
  if (!program)
    return fail(problem::cannotExport, "the sequence cannot drive these chains");
  const bool replacesSequence = (options.optimize || options.emptySequence) && program->sequence;
  if (replacesSequence)
    program->sequence = options.emptySequence ? Commands() : optimized(snapshot, *program);
  const bool guessed = !snapshot.options.syntax && !parsed->syntaxIsCertain;
  return passes::plainIrOf(*parsed->module, *lowered, *program,
                           {snapshot.options.syntax.value_or(parsed->syntax), replacesSequence})
      .map([&](std::string plain) {
        if (!driven.empty())
          plain.insert(0, "// The sequence drives chains that this mlir-aie cannot hold in its "
                          "configuration. Run the xclbin with the TXN that is compiled with it, "
                          "not with Sluice's.\n");
        if (guessed)
          plain.insert(0, "// This is the syntax of August 2026, as the input does not show its "
                          "own. For an older mlir-aie, export with --syntax 2026-03.\n");
        return plain;
      });
}

/// A static chain that mlir-aie has no words for can still be written by the sequence, in raw BDs.
Result<std::string> plainIrOf(const Snapshot &snapshot, ExportOptions options) {
  std::set<ChannelId> driven;
  const Result<std::string> asItIs = plainIrOf(snapshot, options, driven);
  Result<std::string> plain = asItIs;
  while (!plain && plain.error().kind == problem::notExpressible && plain.error().channel &&
         driven.insert(*plain.error().channel).second)
    plain = plainIrOf(snapshot, options, driven);
  return plain ? plain : asItIs;
}

} // namespace

Result<std::string> exportBytes(const Snapshot &snapshot, ExportFormat format,
                                ExportOptions options) {
  const bool fits = snapshot.report.verdict > Verdict::DoesNotFit;
  if (!snapshot.hasProgram || (!fits && format != ExportFormat::Perfetto))
    return refuse(snapshot);
  switch (format) {
  case ExportFormat::Txn:
    return sequenceOf(snapshot, options);
  case ExportFormat::Config:
    return asString(binary::exportConfiguration(snapshot.program));
  case ExportFormat::Xclbin:
    return xclbinOf(snapshot);
  case ExportFormat::Mlir:
    return plainIrOf(snapshot, options);
  case ExportFormat::Perfetto:
    return perfettoTrace(snapshot);
  }
  llvm_unreachable("unknown export format");
}

Result<void> checkNotInput(const Source &source, const std::filesystem::path &path) {
  std::error_code error;
  if (std::filesystem::equivalent(path, source.path, error) ||
      (source.companion && std::filesystem::equivalent(path, source.companion->path, error)))
    return fail(problem::badUsage, text("{0} is an input; write to another file", path.native()));
  return {};
}

Result<void> exportFile(const Snapshot &snapshot, ExportFormat format,
                        const std::filesystem::path &path, ExportOptions options) {
  return checkNotInput(snapshot.source, path)
      .and_then([&] { return exportBytes(snapshot, format, options); })
      .and_then([&](const std::string &bytes) { return writeFile(path, bytes); });
}

Result<DerivedText> loweredIr(const Snapshot &snapshot) {
  return parse(snapshot, Purpose::Lowering).and_then([&](const ir::Source &parsed) {
    return passes::allocate(*parsed.module, lowerOptionsOf(snapshot.options))
        .map([&](const Problems &) {
          DerivedText lowered;
          lowered.text = ir::write(*parsed.module, parsed.syntax, lowered.sources);
          return lowered;
        });
  });
}

Result<DerivedText> transactionListing(const Snapshot &snapshot) {
  if (!snapshot.hasProgram)
    return refuse(snapshot);
  if (!snapshot.program.sequence)
    return tl::unexpected(passes::whyNoSequence(snapshot.program, problem::cannotExport));
  DerivedText listing{binary::listingOf(*snapshot.program.sequence)};
  for (const auto &[index, command] : llvm::enumerate(*snapshot.program.sequence)) {
    listing.sources.push_back(command.location);
    listing.commands.push_back(static_cast<int>(index));
  }
  return listing;
}

} // namespace sluice::document

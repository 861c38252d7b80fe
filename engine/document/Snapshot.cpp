#include "engine/document/Snapshot.h"

#include "engine/analysis/Check.h"
#include "engine/binary/Import.h"
#include "engine/binary/Txn.h"
#include "engine/document/Diff.h"
#include "engine/document/Outline.h"
#include "engine/document/Parsed.h"
#include "engine/document/ProblemKinds.h"
#include "engine/fit/Expand.h"
#include "engine/passes/Lower.h"
#include "engine/target/Text.h"

#include <llvm/Support/JSON.h>

#include <algorithm>

namespace sluice::document {
namespace {

ir::Source readIr(std::string_view text, const Options &options, Purpose purpose) {
  const bool editing = purpose == Purpose::Editing;
  return ir::read(text, {.mapSource = editing, .compiler = options.fork, .keepBroken = editing});
}

std::map<int, Origin> originsOf(const ir::Source &parsed) {
  std::map<int, Origin> origins;
  for (const auto &[location, place] : parsed.origins) {
    // A named location reads "name (file:line:column)".
    llvm::StringRef bare = place;
    if (bare.consume_back(")"))
      bare = bare.split(" (").second;
    const auto [fileAndLine, column] = bare.rsplit(':');
    const auto [file, line] = fileAndLine.rsplit(':');
    Origin origin{file.str()};
    if (llvm::to_integer(line, origin.line) && llvm::to_integer(column, origin.column))
      origins.emplace_hint(origins.end(), location.line, std::move(origin));
  }
  return origins;
}

/// One run from a source to its snapshot.
class Pipeline {
public:
  Pipeline(Snapshot &snapshot, const std::stop_token &stop, Detail detail,
           const std::function<void(Stage)> &onStage)
      : m_snapshot(snapshot), m_settings(settingsOf(snapshot.options, stop)), m_detail(detail),
        m_onStage(onStage) {}

  void run() {
    begin(Stage::Reading);
    const bool isIr = m_snapshot.source.isIr();
    if (Result<Program> program = isIr ? lower() : import())
      check(std::move(*program));
    else
      m_snapshot.report.problems = {std::move(program.error())};

    analysis::Report &report = m_snapshot.report;
    const auto severity = [](const Problem &problem) { return problem.kind.verdict; };
    for (Problem &problem : m_parsed.problems) {
      const auto place = std::ranges::upper_bound(report.problems, severity(problem), {}, severity);
      report.problems.insert(place, std::move(problem));
    }
    if (m_settings.stop.stop_requested())
      report.problems = {{problem::cancelled, "the check was cancelled"}};

    report.verdict = verdictOf(report.problems);
    m_parsed.citeOrigins(report.problems);
    if (m_detail == Detail::BeforeExit)
      m_snapshot.spentIr = std::make_shared<ir::Source>(std::move(m_parsed));
  }

private:
  void begin(Stage stage) const {
    if (m_onStage)
      m_onStage(stage);
  }

  Result<Program> import() {
    const Source &source = m_snapshot.source;
    std::vector<binary::BinaryFile> files{{source.path.filename(), binary::viewOf(source.bytes)}};
    if (source.companion)
      files.push_back({source.companion->path.filename(), binary::viewOf(source.companion->bytes)});
    // Each kernel of an xclbin is a configuration, as each device of a module is.
    if (const std::string &kernel = m_snapshot.options.device; !kernel.empty())
      for (binary::BinaryFile &file : files)
        file.kernel = kernel;
    return binary::importProgram(files).map([&](binary::Imported imported) {
      m_snapshot.listing = std::move(imported.listing);
      for (std::string &kernel : imported.kernels)
        m_snapshot.devices.push_back({std::move(kernel)});
      m_snapshot.device = imported.program.configurations.front().name;
      // A binary declares no shapes, so a host buffer may be larger than what the sequence touches.
      for (Argument &argument : imported.program.arguments)
        argument.layout.shape.clear();
      return std::move(imported.program);
    });
  }

  Result<Program> lower() {
    const std::optional<File> &companion = m_snapshot.source.companion;
    if (companion && binary::formatOf(binary::viewOf(companion->bytes)) != binary::Format::Xclbin)
      return fail(problem::badUsage, text("{0} is not an xclbin, and nothing else goes with IR",
                                          companion->path.native()));
    m_parsed = readIr(m_snapshot.source.bytes, m_snapshot.options,
                      m_detail == Detail::Full ? Purpose::Editing : Purpose::Lowering);
    m_snapshot.origins = originsOf(m_parsed);
    if (!m_parsed.module)
      return takeFirstError();
    m_snapshot.devices = passes::outlineOf(*m_parsed.module);
    if (m_detail == Detail::Full || !m_snapshot.options.kernels.empty())
      findKernels();
    if (m_detail == Detail::Full)
      outlineSource(m_parsed, m_snapshot);
    if (llvm::any_of(m_parsed.problems, std::mem_fn(&Problem::isError)))
      return takeFirstError();

    begin(Stage::Lowering);
    return passes::lower(*m_parsed.module, lowerOptionsOf(m_snapshot.options, m_settings.stop))
        .map([&](passes::Lowered lowered) {
          m_snapshot.devices = std::move(lowered.outline);
          m_snapshot.device = std::move(lowered.device);
          m_snapshot.sequence = std::move(lowered.sequence);
          return fit::expand(std::move(lowered.program), lowered.directives, m_settings);
        });
  }

  void findKernels() {
    const std::vector<std::string> &known = m_snapshot.kernels = kernelsOf(*m_parsed.module);
    for (const std::string &name : llvm::make_first_range(m_snapshot.options.kernels))
      if (!llvm::is_contained(known, name))
        m_parsed.problems.push_back(
            {problem::unknownKernel, text("there is no kernel {0}; the file has {1}", name,
                                          known.empty() ? "none" : llvm::join(known, ", "))});
  }

  tl::unexpected<Problem> takeFirstError() {
    const auto first = std::ranges::find_if(m_parsed.problems, &Problem::isError);
    Problem error = std::move(*first);
    m_parsed.problems.erase(first);
    return tl::unexpected(std::move(error));
  }

  void check(Program program) {
    begin(Stage::Simulating);
    m_snapshot.program = std::move(program);
    m_snapshot.hasProgram = true;
    analysis::Checked checked = analysis::check(m_snapshot.program, m_settings);
    m_snapshot.trace = std::move(checked.trace);
    m_snapshot.report = std::move(checked.report);
    if (m_snapshot.program.sequence)
      m_snapshot.txnBytes = binary::txnSize(*m_snapshot.program.sequence);
    if (m_detail == Detail::Full)
      outlineProgram(m_snapshot);
  }

  Snapshot &m_snapshot;
  sim::Settings m_settings;
  Detail m_detail;
  const std::function<void(Stage)> &m_onStage;
  ir::Source m_parsed;
};

std::string placeOf(SourceLocation location, const std::filesystem::path &file) {
  std::string place = file.native();
  if (location.line > 0)
    place += text(":{0}:{1}", location.line, std::max(location.column, 1));
  return place.empty() ? place : place + ": ";
}

} // namespace

sim::Settings settingsOf(const Options &options, std::stop_token stop) {
  return {.dispatches = options.dispatches, .kernels = options.kernels, .stop = std::move(stop)};
}

passes::LowerOptions lowerOptionsOf(const Options &options, std::stop_token stop) {
  return {.device = options.device,
          .sequence = options.sequence,
          .scalars = options.scalars,
          .scheme = options.allocScheme,
          .stop = std::move(stop)};
}

Result<ir::Source> parse(const Snapshot &snapshot, Purpose purpose) {
  return parse(snapshot.source.bytes, snapshot.options, purpose);
}

Result<ir::Source> parse(std::string_view text, const Options &options, Purpose purpose) {
  if (binary::formatOf(binary::viewOf(text)))
    return fail(problem::badUsage, "this needs IR, and the file is a binary");
  ir::Source parsed = readIr(text, options, purpose);
  if (!parsed.module)
    return tl::unexpected(*std::ranges::find_if(parsed.problems, &Problem::isError));
  return parsed;
}

const Transfer *Snapshot::transferAt(SourceLocation location) const {
  const auto found = std::ranges::lower_bound(transfers, location, {}, &Transfer::location);
  return found != transfers.end() && found->location == location ? &*found : nullptr;
}

const Transfer *Snapshot::transferOnLine(int line) const {
  const auto found = std::ranges::lower_bound(transfers, line, {}, &Transfer::lastLine);
  return found != transfers.end() && found->location.line <= line ? &*found : nullptr;
}

const Origin *Snapshot::originOf(SourceLocation location) const {
  const auto found = origins.find(location.line);
  return found == origins.end() ? nullptr : &found->second;
}

SnapshotPtr analyse(Source source, Options options, const std::stop_token &stop, Detail detail,
                    const std::function<void(Stage)> &onStage) {
  const auto snapshot = std::make_shared<Snapshot>();
  snapshot->source = std::move(source);
  snapshot->options = std::move(options);
  Pipeline(*snapshot, stop, detail, onStage).run();
  return snapshot;
}

SnapshotPtr failedSnapshot(Source source, Problem problem) {
  const auto snapshot = std::make_shared<Snapshot>();
  snapshot->source = std::move(source);
  snapshot->report.verdict = problem.kind.verdict;
  snapshot->report.problems.push_back(std::move(problem));
  return snapshot;
}

std::string_view nameOf(ChannelId channel, const Program &program) {
  for (const Configuration &configuration : program.configurations) {
    const auto found = configuration.channelNames.find(channel);
    if (found != configuration.channelNames.end())
      return found->second;
  }
  return {};
}

std::string validUtf8(std::string_view bytes) {
  return llvm::json::isUTF8(bytes) ? std::string(bytes) : llvm::json::fixUTF8(bytes);
}

std::string describe(const Problem &problem, const std::filesystem::path &file) {
  std::string lines =
      text("{0}{1}: {2} [{3}]\n", placeOf(problem.location, file),
           problem.isError() ? "error" : "warning", problem.message, problem.kind.code);
  for (const Note &note : problem.notes)
    lines += text("{0}note: {1}\n",
                  placeOf(note.location.line > 0 ? note.location : problem.location, file),
                  note.message);
  return lines;
}

Figures figuresOf(const Snapshot &snapshot) {
  const analysis::Report &report = snapshot.report;
  Figures figures{.verdict = report.verdict,
                  .waits = report.waits,
                  .txnBytes = snapshot.txnBytes,
                  .bdRuns = report.bdRuns,
                  .cycles = report.cycles};
  const auto fullest = std::ranges::max_element(report.banks, {}, [](const analysis::BankUse &use) {
    return static_cast<double>(use.peak) / use.limit;
  });
  if (fullest != report.banks.end()) {
    figures.peakIds = fullest->peak;
    figures.idLimit = fullest->limit;
  }
  return figures;
}

Difference diff(const Snapshot &first, const Snapshot &second, const std::stop_token &stop,
                std::optional<int> dispatches) {
  constexpr int usualDispatches = 3;
  sim::Settings settings = settingsOf(first.options, stop);
  settings.dispatches = dispatches.value_or(std::max(settings.dispatches, usualDispatches));
  Difference difference{.first = figuresOf(first), .second = figuresOf(second)};
  if (first.hasProgram && second.hasProgram)
    difference.data = analysis::compareData(first.program, second.program, settings);
  else
    difference.data.detail =
        text("the {0} schedule cannot be simulated", first.hasProgram ? "second" : "first");
  return difference;
}

} // namespace sluice::document

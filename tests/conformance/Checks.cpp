#include "tests/conformance/Checks.h"

#include "engine/binary/Effects.h"
#include "engine/binary/Export.h"
#include "engine/binary/Import.h"
#include "engine/document/Export.h"
#include "engine/document/Files.h"
#include "engine/target/Text.h"
#include "tests/conformance/Decode.h"

#include <llvm/Support/Regex.h>

#include <regex>

namespace sluice::conformance {

namespace {

namespace fs = std::filesystem;
using binary::viewOf;
using document::readFile;
using document::Snapshot;

std::string firstProblemOf(const Snapshot &snapshot) {
  const Problems &problems = snapshot.report.problems;
  if (problems.empty())
    return toString(snapshot.report.verdict);
  return text("{0}, line {1}: {2} [{3}]", snapshot.report.verdict, problems[0].location.line,
              problems[0].message, problems[0].kind.code);
}

std::string everywhere(const std::string &ir, const char *pattern, const char *replacement) {
  return std::regex_replace(ir, std::regex(pattern), replacement);
}

/// The same design as other tools save it.
std::vector<std::pair<const char *, std::string>> respellingsOf(const std::string &ir) {
  std::vector<std::pair<const char *, std::string>> texts{
      {"as Notepad saves it", "\xEF\xBB\xBF// Größe, 大小\r\n" +
                                  everywhere(everywhere(ir, "\n  ", "\n\t"), "\r?\n", "\r\n")},
      {"as a dump with locations",
       "// -----// IR Dump After Canonicalizer (canonicalize) //----- //\n" +
           everywhere(ir, R"((\n *aie\.(flow|use_lock)\([^)\n]*\))(?=\n))",
                      R"($1 loc("design.py":3:1))")}};
  constexpr std::string_view opening = "\nmodule {";
  const std::string lines = "\n" + ir;
  const std::size_t first = lines.find(opening);
  const std::size_t last = lines.rfind("\n}");
  if (first != std::string::npos && last != std::string::npos && last > first)
    texts.emplace_back("without its module", std::string(lines)
                                                 .erase(last, lines.find('\n', last + 1) - last)
                                                 .erase(first, opening.size()));
  return texts;
}

/// How the verdict or the binaries of a second text differ, if they do.
std::string differenceOf(const Snapshot &original, std::string ir) {
  const document::SnapshotPtr other = document::analyse({.bytes = std::move(ir)}, original.options,
                                                        {}, document::Detail::ReportOnly);
  if (other->report.verdict != original.report.verdict || !other->hasProgram)
    return firstProblemOf(*other);
  auto difference = binary::compareEffects(original.program.configurations.front(),
                                           other->program.configurations.front());
  if (!difference)
    difference = binary::compareEffects(original.program.sequence.value_or(Commands()),
                                        other->program.sequence.value_or(Commands()));
  return difference ? difference->message : "";
}

class Examination {
public:
  Examination(const Case &subject, fs::path scratch)
      : m_case(subject), m_scratch(std::move(scratch)) {}

  std::vector<Outcome> run() && {
    if (m_case.name.starts_with("binaries/")) {
      for (const fs::path &file : std::set<fs::path>(fs::directory_iterator(m_case.folder), {}))
        examineBinary(file);
    } else {
      // The same design in generic form, routed, and lowered to register writes.
      for (const char *file :
           {"input.mlir", "generic.mlir", "physical.mlir", "lowered.mlir", "respelled.mlir"})
        if (fs::exists(m_case.folder / file))
          examineIr(m_case.folder / file);
    }
    return std::move(m_outcomes);
  }

private:
  Outcome &note(Check check, std::string failure = {}) {
    return m_outcomes.emplace_back(check, m_case.name, m_file, std::move(failure));
  }

  document::SnapshotPtr open(const fs::path &path) {
    m_file = path.filename();
    Result<document::Source> source = document::readSource(path);
    if (!source)
      return document::failedSnapshot({path}, source.error());
    return withScalars(document::analyse(std::move(*source), m_case.options));
  }

  void examineIr(const fs::path &path) {
    const document::SnapshotPtr snapshot = open(path);
    if (m_case.name.starts_with("rejected")) {
      const bool refused = llvm::any_of(snapshot->report.problems, [](const Problem &found) {
        return found.isError() &&
               (found.location.line > 0 || found.kind.verdict == Verdict::DoesNotFit);
      });
      note(Check::Reject, refused ? "" : firstProblemOf(*snapshot));
      return;
    }
    const bool opens = snapshot->hasProgram || (m_case.failsLater && !snapshot->devices.empty());
    note(Check::Open, opens ? "" : firstProblemOf(*snapshot));
    const bool saves = document::writeFile(m_scratch, snapshot->source.bytes) &&
                       readFile(m_scratch) == readFile(path).value_or("");
    note(Check::Save, saves ? "" : "the saved file differs");

    for (const char *file : {"insts.bin", "insts.respelled.bin"})
      if (const Result<std::string> theirs = readFile(m_case.folder / file);
          theirs && m_case.hasWholeTxn)
        compareSequences(exported(*snapshot, document::ExportFormat::Txn, commandsOf),
                         commandsOf(viewOf(*theirs)));
    if (const Result<std::string> theirs = readFile(m_case.folder / "config.bin"))
      compare(Check::Config,
              m_case.failsLater && snapshot->hasProgram
                  ? snapshot->program.configurations.front()
                  : exported(*snapshot, document::ExportFormat::Config, configurationOf),
              configurationOf(viewOf(*theirs)));

    if (m_file != "input.mlir")
      return;
    if (snapshot->hasProgram && snapshot->report.verdict > Verdict::DoesNotFit)
      examineRewrites(*snapshot);
    const bool runsOnNpus = m_case.name.starts_with("hardware");
    if (!runsOnNpus && !m_case.name.starts_with("field/"))
      return;
    note(runsOnNpus ? Check::Hardware : Check::Field,
         snapshot->report.verdict == Verdict::Completes ? "" : firstProblemOf(*snapshot))
        .verdict = snapshot->report.verdict;
    if (snapshot->hasProgram)
      for (auto &[how, ir] : respellingsOf(snapshot->source.bytes))
        noteSameness(Check::Spelling, how, *snapshot, std::move(ir));
  }

  /// The IR that Sluice writes must mean what it was written from.
  void examineRewrites(const Snapshot &snapshot) {
    noteSameness(Check::Rewrite, "lowered", snapshot,
                 document::loweredIr(snapshot).map(
                     [](document::DerivedText lowered) { return std::move(lowered.text); }));
    noteSameness(Check::Rewrite, "exported", snapshot,
                 document::exportBytes(snapshot, document::ExportFormat::Mlir));
  }

  void noteSameness(Check check, const char *how, const Snapshot &original,
                    Result<std::string> ir) {
    const std::string difference = ir ? differenceOf(original, std::move(*ir)) : ir.error().message;
    note(check, difference.empty() ? "" : text("{0}: {1}", how, difference));
  }

  template <typename Decoded>
  static Result<Decoded> exported(const Snapshot &snapshot, document::ExportFormat format,
                                  Result<Decoded> (*decode)(binary::BlobView)) {
    const Result<std::string> bytes = document::exportBytes(snapshot, format);
    if (!bytes)
      return fail(bytes.error().kind, "not exported: " + firstProblemOf(snapshot));
    return decode(viewOf(*bytes));
  }

  template <typename Decoded>
  void compare(Check check, const Result<Decoded> &ours, const Result<Decoded> &theirs) {
    if (!ours || !theirs) {
      note(check, (ours ? theirs : ours).error().message);
      return;
    }
    if (!binary::compareEffects(*ours, *theirs)) {
      note(check);
      return;
    }
    const bool isFree = m_case.mayRenumber;
    const auto difference =
        binary::compareEffects(*ours, *theirs, {.lockIds = isFree, .addresses = isFree});
    note(check, difference ? difference->message : "").renumbered = !difference;
  }

  /// Only aiecc numbers PDIs, and some of the binaries were made without it.
  void compareSequences(Result<Commands> ours, const Result<Commands> &theirs) {
    const auto numbersPdi = [](const Command &command) {
      const auto *load = std::get_if<cmd::LoadPdi>(&command.action);
      return load != nullptr && load->id != 0;
    };
    if (ours && theirs && llvm::none_of(*theirs, numbersPdi))
      for (Command &command : *ours)
        if (numbersPdi(command))
          std::get<cmd::LoadPdi>(command.action).id = 0;
    compare(Check::Txn, ours, theirs);
  }

  void examineBinary(const fs::path &path) {
    const std::optional<binary::Format> format =
        binary::formatOf(viewOf(readFile(path).value_or("")));
    if (!format)
      return;
    const document::SnapshotPtr snapshot = open(path);
    const Program &program = snapshot->program;
    if (!snapshot->hasProgram || snapshot->listing.empty())
      note(Check::Binary, firstProblemOf(*snapshot));
    else if (program.sequence)
      compare(Check::Binary, binary::exportSequence(program).and_then(commandsOf),
              {*program.sequence});
    else
      compare(Check::Binary, configurationOf(binary::exportConfiguration(program)),
              {program.configurations.front()});
  }

  const Case &m_case;
  fs::path m_scratch;
  std::string m_file;
  std::vector<Outcome> m_outcomes;
};

/// A row of index.tsv: name, path, device, files, ops, options, notes.
Case caseOf(const fs::path &corpus, llvm::StringRef row) {
  llvm::SmallVector<llvm::StringRef> cells;
  row.split(cells, '\t');
  cells.resize(7);
  Case found{corpus / cells[0].str(), cells[0].str()};
  if (cells[5].contains("scheme=basic-sequential"))
    found.options.allocScheme = passes::AllocationScheme::Sequential;
  if (cells[5].contains("scheme=bank-aware"))
    found.options.allocScheme = passes::AllocationScheme::BankAware;
  llvm::SmallVector<llvm::StringRef> names;
  if (llvm::Regex(R"(\.bin=@([^:;]+)(::@([^;]+))?)").match(cells[5], &names)) {
    found.options.device = names[1];
    found.options.sequence = names[3];
  }
  found.failsLater = llvm::Regex("(lower|physical|insts): |aiecc refuses").match(cells[6]);
  found.hasWholeTxn = !cells[6].contains("insts: ") || !found.options.sequence.empty();
  found.mayRenumber = cells[0].contains("2026-03") && cells[4].contains("aie.objectfifo");
  return found;
}

} // namespace

Result<std::vector<Case>> readCorpus(const fs::path &corpus) {
  const Result<std::string> index = readFile(corpus / "index.tsv");
  if (!index)
    return tl::unexpected(index.error());
  std::vector<Case> cases;
  for (const llvm::StringRef row :
       llvm::drop_begin(llvm::split(llvm::StringRef(*index).rtrim(), '\n')))
    cases.push_back(caseOf(corpus, row));
  for (const std::string_view group : {"field", "binaries"})
    for (const fs::directory_entry &entry : fs::directory_iterator(corpus / group))
      if (entry.is_directory())
        cases.push_back({.folder = entry.path(),
                         .name = entry.path().lexically_relative(corpus),
                         .mayRenumber = group == "field"});
  std::ranges::sort(cases, {}, &Case::name);
  return cases;
}

std::vector<Outcome> examine(const Case &subject, const fs::path &scratch) {
  return Examination(subject, scratch).run();
}

} // namespace sluice::conformance

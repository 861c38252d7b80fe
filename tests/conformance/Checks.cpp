#include "tests/conformance/Checks.h"

#include "engine/binary/Effects.h"
#include "engine/binary/Export.h"
#include "engine/binary/Import.h"
#include "engine/document/Export.h"
#include "engine/document/Files.h"
#include "engine/ir/ProblemKinds.h"
#include "engine/passes/amdaie/ProblemKinds.h"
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

/// mlir-aie refuses a sequence that is wrong for any value, and whole words often need an even one.
constexpr std::int64_t oddScalar = 7;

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

/// The same design as another tool saves it.
struct Respelling {
  const char *how;
  std::string ir;
  int linesInFront = 0;
};

std::vector<Respelling> respellingsOf(const std::string &ir) {
  std::vector<Respelling> texts{
      {"as Notepad saves it",
       "\xEF\xBB\xBF// Größe, 大小\r\n" +
           everywhere(everywhere(ir, "\n  ", "\n\t"), "\r?\n", "\r\n"),
       1},
      {"with carriage returns alone", everywhere(ir, "\r?\n", "\r")},
      {"as a dump with locations",
       "// -----// IR Dump After Canonicalizer (canonicalize) //----- //\n" +
           everywhere(ir, R"((\n *(aie\.(flow|use_lock)|%\w+ = amdaie\.tile)\([^)\n]*\))(?=\n))",
                      R"($1 loc("design.py":3:1))"),
       1}};
  constexpr std::string_view opening = "\nmodule {";
  const std::string lines = "\n" + ir;
  const std::size_t first = lines.find(opening);
  const std::size_t last = lines.rfind("\n}");
  if (first != std::string::npos && last != std::string::npos && last > first)
    texts.push_back({"without its module", std::string(lines)
                                               .erase(last, lines.find('\n', last + 1) - last)
                                               .erase(first, opening.size())});
  return texts;
}

document::SnapshotPtr checkInstead(const Snapshot &original, std::string ir) {
  return document::analyse({.bytes = std::move(ir)}, original.options, {},
                           document::Detail::ReportOnly);
}

/// How the verdict or the binaries of a second text differ, if they do.
std::string differenceOf(const Snapshot &original, const Snapshot &other) {
  if (other.report.verdict != original.report.verdict || other.hasProgram != original.hasProgram)
    return firstProblemOf(other);
  auto difference = binary::compareEffects(original.program.configurations.front(),
                                           other.program.configurations.front());
  if (!difference)
    difference = binary::compareEffects(original.program.sequence.value_or(Commands()),
                                        other.program.sequence.value_or(Commands()));
  return difference ? difference->message : "";
}

/// The same, and whether its problems are of other kinds or on other lines.
std::string differenceOf(const Snapshot &original, const Respelling &respelling) {
  const document::SnapshotPtr other = checkInstead(original, respelling.ir);
  const auto isSame = [&](const Problem &before, const Problem &after) {
    // Line 1 stands for the whole file.
    return before.kind == after.kind &&
           (before.location.line <= 1 ||
            before.location.line + respelling.linesInFront == after.location.line);
  };
  return std::ranges::equal(original.report.problems, other->report.problems, isSame)
             ? differenceOf(original, *other)
             : "the problems differ: " + firstProblemOf(*other);
}

/// What is wrong unless the file is refused at a line, with a message that matches.
std::string unlessRefused(const Snapshot &snapshot, const char *pattern) {
  const Problems &problems = snapshot.report.problems;
  const bool isClear = snapshot.report.verdict == Verdict::Invalid &&
                       problems[0].location.line > 0 &&
                       llvm::Regex(pattern).match(problems[0].message);
  return isClear ? "" : firstProblemOf(snapshot);
}

bool has(const Snapshot &snapshot, ProblemKind kind) {
  return std::ranges::count(snapshot.report.problems, kind, &Problem::kind) > 0;
}

class Examination {
public:
  Examination(const Case &subject, fs::path scratch)
      : m_case(subject), m_scratch(std::move(scratch)) {}

  std::vector<Outcome> run() && {
    if (m_case.name.starts_with("binaries/")) {
      for (const fs::path &file : std::set<fs::path>(fs::directory_iterator(m_case.path), {}))
        examineBinary(file);
    } else if (m_case.name.starts_with("amdaie/")) {
      examineAmdaie();
    } else {
      // The same design in generic form, routed, and lowered to register writes.
      for (const char *file :
           {"input.mlir", "generic.mlir", "physical.mlir", "lowered.mlir", "respelled.mlir"})
        if (fs::exists(m_case.path / file))
          examineIr(m_case.path / file);
    }
    return std::move(m_outcomes);
  }

private:
  Outcome &note(Check check, std::string failure = {}) {
    return m_outcomes.emplace_back(check, m_case.name, m_file, std::move(failure));
  }

  document::SnapshotPtr open(const fs::path &path, std::int64_t scalar = usualScalar) {
    m_file = path.filename();
    Result<document::Source> source = document::readSource(path);
    if (!source)
      return document::failedSnapshot({path}, source.error());
    return withScalars(document::analyse(std::move(*source), m_case.options), scalar);
  }

  void examineRejected(const fs::path &path) {
    const auto isRefusal = [](const Problem &found) {
      return found.isError() &&
             (found.location.line > 0 || found.kind.verdict == Verdict::DoesNotFit);
    };
    document::SnapshotPtr snapshot = open(path);
    if (llvm::none_of(snapshot->report.problems, isRefusal))
      snapshot = open(path, oddScalar);
    note(Check::Reject,
         llvm::any_of(snapshot->report.problems, isRefusal) ? "" : firstProblemOf(*snapshot));
    examineSpellings(*snapshot);
  }

  void examineAmdaie() {
    const document::SnapshotPtr snapshot = open(m_case.path);
    if (has(*snapshot, problem::earlyStage) || has(*snapshot, problem::noDesign)) {
      note(Check::Early, unlessRefused(*snapshot, "(before|no aie.device).*; pass "));
    } else {
      note(Check::Open,
           snapshot->report.verdict != Verdict::Invalid ? "" : firstProblemOf(*snapshot));
      examineVersal(*snapshot);
    }
    examineSave(*snapshot);
    examineSpellings(*snapshot);
  }

  void examineSave(const Snapshot &snapshot) {
    const bool saves = document::writeFile(m_scratch, snapshot.source.bytes) &&
                       readFile(m_scratch) == readFile(snapshot.source.path).value_or("");
    note(Check::Save, saves ? "" : "the saved file differs");
  }

  void examineSpellings(const Snapshot &snapshot) {
    for (const Respelling &respelling : respellingsOf(snapshot.source.bytes))
      noteDifference(Check::Spelling, respelling.how, differenceOf(snapshot, respelling));
  }

  void examineVersal(const Snapshot &snapshot) {
    const std::string &ir = snapshot.source.bytes;
    std::string versal = everywhere(ir, R"((aie\.device\(|target_device = ")npu\w*)", "$1xcve2802");
    if (versal != ir)
      note(Check::Versal, unlessRefused(*checkInstead(snapshot, std::move(versal)),
                                        "xcve2802 .*not a Ryzen AI NPU; .* npu1"));
  }

  void examineIr(const fs::path &path) {
    if (m_case.name.starts_with("rejected"))
      return examineRejected(path);
    const document::SnapshotPtr snapshot = open(path);
    const bool opens = snapshot->hasProgram || (m_case.failsLater && !snapshot->devices.empty());
    note(Check::Open, opens ? "" : firstProblemOf(*snapshot));
    examineSave(*snapshot);

    for (const char *file : {"insts.bin", "insts.respelled.bin"})
      if (const Result<std::string> theirs = readFile(m_case.path / file);
          theirs && m_case.hasWholeTxn)
        compareSequences(exported(*snapshot, document::ExportFormat::Txn, commandsOf),
                         commandsOf(viewOf(*theirs)));
    if (const Result<std::string> theirs = readFile(m_case.path / "config.bin"))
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
    examineSpellings(*snapshot);
    examineVersal(*snapshot);
  }

  /// The IR that Sluice writes must mean what it was written from.
  void examineRewrites(const Snapshot &snapshot) {
    noteRewrite("lowered", snapshot,
                document::loweredIr(snapshot).map(
                    [](document::DerivedText lowered) { return std::move(lowered.text); }));
    noteRewrite("exported", snapshot,
                document::exportBytes(snapshot, document::ExportFormat::Mlir));
  }

  void noteRewrite(const char *how, const Snapshot &original, const Result<std::string> &ir) {
    noteDifference(Check::Rewrite, how,
                   ir ? differenceOf(original, *checkInstead(original, *ir)) : ir.error().message);
  }

  void noteDifference(Check check, const char *how, const std::string &difference) {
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
        cases.push_back({.path = entry.path(),
                         .name = entry.path().lexically_relative(corpus),
                         .mayRenumber = group == "field"});
  for (const fs::directory_entry &entry : fs::recursive_directory_iterator(corpus / "amdaie")) {
    const std::string ir = entry.path().extension() == ".mlir" ? readFile(entry).value_or("") : "";
    if (!ir.empty() && ir.find("expected-error") == std::string::npos)
      cases.push_back(
          {.path = entry.path(),
           .name = entry.path().lexically_relative(corpus).replace_extension(),
           .options = {.device = ir.find("target_device") == std::string::npos ? "npu1" : ""}});
  }
  std::ranges::sort(cases, {}, &Case::name);
  return cases;
}

std::vector<Outcome> examine(const Case &subject, const fs::path &scratch) {
  return Examination(subject, scratch).run();
}

} // namespace sluice::conformance

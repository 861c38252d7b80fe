// Checks verdicts against the word-by-word reference. SLUICE_CORPUS in the environment adds the
// corpus's hardware designs, and SLUICE_MUTANTS sets how many mutants each design gets.

#include "engine/analysis/Check.h"
#include "engine/sim/Simulator.h"
#include "engine/target/Text.h"
#include "tests/analysis/Mutations.h"
#include "tests/analysis/Tangle.h"
#include "tests/reference/Reference.h"
#include "tests/support/Support.h"

#include <QTest>

#include <random>
#include <set>

using namespace sluice;

namespace {

constexpr int timingsTried = 24;

struct Tally {
  int broken = 0;
  int unbroken = 0;
  /// Of the unbroken, those that are called completes.
  int trusted = 0;
};

std::vector<std::filesystem::path> designs() {
  std::vector<std::filesystem::path> paths;
  for (const char *folder : {"tests/analysis/designs", "resources/examples"})
    for (const auto &entry : std::filesystem::directory_iterator(folder))
      paths.push_back(entry.path());
  if (const std::filesystem::path corpus = qEnvironmentVariable("SLUICE_CORPUS").toStdString();
      !corpus.empty())
    for (const auto &entry : std::filesystem::directory_iterator(corpus / "hardware"))
      paths.push_back(entry.path() / "input.mlir");
  std::ranges::sort(paths);
  return paths;
}

sim::Settings settingsFor(const Program &program) {
  sim::Settings settings{.data = sim::DataMode::Fingerprint, .inputs = {{}}};
  std::mt19937 random(1);
  for (int index = 0; index < std::ssize(program.arguments); ++index) {
    std::vector<std::uint8_t> bytes(2 * program.arguments[index].size.value_or(Bytes(0)).count);
    std::ranges::generate(bytes, std::ref(random));
    settings.inputs.front()[ArgumentIndex{index}] = sim::Memory(bytes);
  }
  return settings;
}

/// Shortages of IDs and bits do not keep a design from being simulated.
Verdict verdictOfRunning(const analysis::Report &report) {
  Problems problems = report.problems;
  std::erase_if(problems,
                [](const Problem &problem) { return problem.kind.verdict == Verdict::DoesNotFit; });
  return verdictOf(problems);
}

bool agree(const sim::Memory &left, const sim::Memory &right) {
  if (left.known != right.known)
    return false;
  for (std::size_t at = 0; at < left.bytes.size(); ++at)
    if (left.known[at] != 0 && left.bytes[at] != right.bytes[at])
      return false;
  return true;
}

/// What the reference has against a verdict of completes or deadlock, and against a claim that the
/// sequence can be dispatched again.
std::optional<std::string> refutationOf(const document::Snapshot &design) {
  const Verdict verdict = design.report.verdict;
  if (verdict != Verdict::Completes && verdict != Verdict::Deadlock)
    return std::nullopt;
  sim::Settings settings = settingsFor(design.program);
  if (verdict == Verdict::Deadlock) {
    for (int seed = 0; seed < timingsTried / 4; ++seed)
      if (!reference::run(design.program, settings, seed).failure)
        return "it finished";
    return std::nullopt;
  }
  settings.dispatches = design.report.repeatable ? 3 : 1;
  const reference::Run run = reference::tryToBreak(design.program, settings, timingsTried);
  return run.unsupported ? std::nullopt : run.failure;
}

} // namespace

class MutationTest : public QObject {
  Q_OBJECT

private slots:
  void initTestCase() {
    m_mutants = qEnvironmentVariableIsSet("SLUICE_MUTANTS")
                    ? qEnvironmentVariableIntValue("SLUICE_MUTANTS")
                    : 20;
    for (const std::filesystem::path &path : designs()) {
      document::SnapshotPtr original = test::checkFile(path);
      constexpr Cycles longestForReference(100'000);
      if (original->hasProgram && verdictOfRunning(original->report) == Verdict::Completes &&
          original->report.cycles <= longestForReference &&
          !reference::run(original->program, settingsFor(original->program), 0).unsupported)
        m_originals.emplace_back(path, std::move(original));
    }
  }

  void init() { m_wrong = 0; }

  void verdictsAgreeWithTheReference() {
    std::uint32_t seed = 0;
    for (const auto &[path, original] : m_originals) {
      const sim::Settings settings = settingsFor(original->program);
      compare({original->program, "unchanged"}, settings, path);
      std::set<std::string> tried;
      for (int count = 0; count < m_mutants; ++count)
        if (const auto mutant = test::mutate(original->program, ++seed);
            mutant && tried.insert(mutant->change).second)
          compare(*mutant, settings, path);
    }
    for (const auto &[kind, tally] :
         {std::pair("slips", m_slips), {"interventions", m_interventions}}) {
      qInfo("%zu designs, %s: the reference broke %d; of the %d that it could not, %d were called "
            "completes",
            m_originals.size(), kind, tally.broken, tally.unbroken, tally.trusted);
      QVERIFY(tally.broken > 0 && tally.trusted > 0);
    }
    QCOMPARE(m_wrong, 0);
    QVERIFY(m_slips.trusted * 100 >= m_slips.unbroken * 95);
  }

  /// One slip can hide another. This walks on from each mutant that is called completes, a slip or
  /// two at a time.
  void slipsThatAddUpAreNotTrusted() {
    constexpr int stepsPerWalk = 20;
    std::uint32_t seed = 0;
    int trusted = 0;
    for (const auto &[path, original] : m_originals) {
      const sim::Settings settings = settingsFor(original->program);
      test::Mutant current;
      for (int step = 0; step < m_mutants; ++step) {
        if (step % stepsPerWalk == 0)
          current = {original->program};
        test::Mutant next = current;
        for (int slip = 0; slip <= step % 2; ++slip)
          if (auto mutant = test::mutate(next.program, ++seed))
            next = {std::move(mutant->program), next.change + mutant->change + "; "};
        if (next.change == current.change ||
            verdictOfRunning(analysis::check(next.program, {}).report) != Verdict::Completes)
          continue;
        compare(next, settings, path);
        current = std::move(next);
        ++trusted;
      }
    }
    qInfo("%d mutants of mutants were called completes", trusted);
    QCOMPARE(m_wrong, 0);
  }

  /// Walks from one tangle that is called completes to the next. Most are nothing that a compiler
  /// would make, so they reach what slips in working designs do not.
  void tanglesAreNotTrusted() {
    constexpr int stepsPerWalk = 300;
    const int first = qEnvironmentVariableIntValue("SLUICE_FIRST_WALK");
    std::map<Verdict, int> counts;
    for (int walk = first; walk < first + m_mutants / 4; ++walk) {
      std::mt19937 random(walk);
      test::Tangle current;
      for (int step = 0; step < stepsPerWalk; ++step) {
        const test::Tangle next = current.changed(random);
        const document::SnapshotPtr checked = test::checkText(next.ir());
        ++counts[checked->report.verdict];
        if (const auto wrong = refutationOf(*checked)) {
          qWarning().noquote() << text("walk {0}, step {1} is called {2}, but {3}:\n{4}", walk,
                                       step, checked->report.verdict, *wrong, next.ir())
                                      .c_str();
          ++m_wrong;
          break;
        }
        if (checked->report.verdict == Verdict::Completes && checked->report.waits > 0)
          current = next;
      }
    }
    for (const auto [verdict, count] : counts)
      qInfo("%s", text("{0} tangles were called {1}", count, verdict).c_str());
    QCOMPARE(m_wrong, 0);
    QVERIFY(counts[Verdict::Completes] > 0 && counts[Verdict::Deadlock] > 0);
  }

  /// Shows that the reference can see what resets and reloads break.
  void theReferenceBreaksEveryKnownRace() {
    for (const auto &entry : std::filesystem::directory_iterator("tests/analysis/races")) {
      const document::SnapshotPtr racy = test::checkFile(entry.path());
      if (racy->report.verdict != Verdict::Hazard)
        continue;
      const reference::Run run =
          reference::tryToBreak(racy->program, settingsFor(racy->program), 8 * timingsTried);
      QVERIFY2(run.failure && !run.unsupported, entry.path().c_str());
    }
  }

private:
  void compare(const test::Mutant &mutant, const sim::Settings &settings,
               const std::filesystem::path &path) {
    const analysis::Checked checked = analysis::check(mutant.program, settings);
    const Verdict verdict = verdictOfRunning(checked.report);
    const auto complain = [&](const std::string &what) {
      qWarning("%s, %s: %s", path.c_str(), mutant.change.c_str(), what.c_str());
    };
    // A timing that breaks a hazard can be rare.
    const reference::Run run = reference::tryToBreak(
        mutant.program, settings,
        verdict == Verdict::Completes || mutant.intervenes ? timingsTried : 8 * timingsTried);
    if (run.unsupported)
      return;
    Tally &tally = mutant.intervenes ? m_interventions : m_slips;
    ++(run.failure ? tally.broken : tally.unbroken);
    if (verdict != Verdict::Completes) {
      if (!run.failure && !mutant.intervenes)
        complain("not broken, but " +
                 std::ranges::find(checked.report.problems, verdict, [](const Problem &problem) {
                   return problem.kind.verdict;
                 })->message);
      m_wrong += !run.failure && verdict == Verdict::Deadlock ? 1 : 0;
      return;
    }
    const auto &simulated = checked.trace.dispatches.front().arguments;
    const bool sameData =
        !run.failure && std::ranges::all_of(run.outputs.front(), [&](const auto &entry) {
          return raw(entry.first) < 0 || agree(entry.second, simulated.at(entry.first));
        });
    ++(sameData ? tally.trusted : m_wrong);
    if (!sameData)
      complain("called completes, but " + run.failure.value_or("the simulator's output differs"));
  }

  int m_mutants = 0;
  std::vector<std::pair<std::filesystem::path, document::SnapshotPtr>> m_originals;
  Tally m_slips;
  Tally m_interventions;
  int m_wrong = 0;
};

QTEST_APPLESS_MAIN(MutationTest)
#include "MutationTest.moc"

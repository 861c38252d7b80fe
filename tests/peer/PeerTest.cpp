#include "engine/analysis/Check.h"
#include "engine/analysis/Compare.h"
#include "engine/binary/Effects.h"
#include "engine/binary/RegisterWrites.h"
#include "engine/document/Export.h"
#include "engine/document/remedy/Remedy.h"
#include "engine/passes/plain/ProblemKinds.h"
#include "engine/target/Text.h"
#include "tests/conformance/Decode.h"
#include "tests/fit/Generator.h"
#include "tests/fit/Steered.h"
#include "tests/peer/Compiler.h"
#include "tests/support/Support.h"

#include <QDir>
#include <QTest>

using namespace sluice;
using document::ExportFormat;
using document::Snapshot;
using document::SnapshotPtr;
using fit::Strategy;
using fit::WaitKind;
using ir::Syntax;

namespace {

constexpr std::array strategies{
    std::pair(Strategy::Auto, "auto"), std::pair(Strategy::Fold, "fold"),
    std::pair(Strategy::Finite, "finite"), std::pair(Strategy::Reset, "reset")};

/// Designs that these two programs cannot compile whatever Sluice does, by a part of their path.
constexpr std::array excused{
    std::pair("designs/streams", "mlir-aie takes no stream op within a loop"),
    std::pair("cpp_link_with_", "the link settings of its cores are wrong"),
    std::pair("bad-tct-imbalance", "it hangs, and mlir-aie may refuse that"),
    std::pair("incomplete_route_edge_merge", "mlir-aie's router may miss the route"),
    std::pair("decompiled-matmul", "its cores are ELF files that are not there"),
    std::pair("triton-elementwise-aiecc-failure", "its cores need the passes for vector code")};

/// What a device gets: these two TXNs, and the cores of `program`.
Result<Program> loaded(Program program, const std::string &configuration,
                       const std::string &sequence) {
  Result<Configuration> decoded = conformance::configurationOf(binary::viewOf(configuration));
  Result<Commands> commands =
      program.sequence ? conformance::commandsOf(binary::viewOf(sequence)) : Commands();
  if (!decoded || !commands)
    return tl::unexpected(decoded ? commands.error() : decoded.error());
  // The driver "enables" each channel after its push, by a bit that an NPU does not have.
  std::erase_if(decoded->setup, [](const Command &command) {
    const auto *write = std::get_if<cmd::Write>(&command.action);
    return write && write->value == 1 && binary::writesTo<reg::ChannelControl>(command);
  });
  program.configurations.front().setup = std::move(decoded->setup);
  program.configurations.front().routing = std::move(decoded->routing);
  // It is aiecc that numbers PDIs, and none of its passes.
  for (Command &command : *commands)
    if (auto *load = std::get_if<cmd::LoadPdi>(&command.action))
      load->id = 0;
  if (program.sequence)
    program.sequence = std::move(*commands);
  return program;
}

std::string sequenceOf(const Snapshot &design) {
  return exportBytes(design, ExportFormat::Txn).value_or("");
}

Program exportOf(const Snapshot &design) {
  return *loaded(design.program, *exportBytes(design, ExportFormat::Config), sequenceOf(design));
}

std::ptrdiff_t staticTasksOf(const Snapshot &design) {
  return llvm::count_if(design.program.configurations.front().setup, [](const Command &command) {
    return std::holds_alternative<cmd::Push>(command.action);
  });
}

/// These three say what differs, or nothing.
/// @{
std::string compareEffects(const Program &ours, const Program &theirs) {
  if (const auto difference = binary::compareEffects(
          ours.configurations.front(), theirs.configurations.front(), {.bdIds = false}))
    return "configuration: " + difference->message;
  const auto difference = binary::compareEffects(ours.sequence.value_or(Commands()),
                                                 theirs.sequence.value_or(Commands()));
  return difference ? "sequence: " + difference->message : "";
}

/// Also of those that only cores use.
std::string compareBuffersAndLocks(const Configuration &ours, const Configuration &theirs) {
  for (const auto &[own, other] : llvm::zip(ours.buffers, theirs.buffers))
    if (own.tile != other.tile || own.address != other.address)
      return text("{0} has moved from {1} to {2}", own.name, own.address, other.address);
  for (const auto &[own, other] : llvm::zip(ours.locks, theirs.locks))
    if (own.id != other.id)
      return text("{0} has become {1}", own.id, other.id);
  return "";
}

/// Only a run shows whether tokens arrive, what other routes do, and what became of the cores.
std::string compareRuns(const Program &ours, const Program &theirs) {
  const Verdict verdict = analysis::check(ours).report.verdict;
  const analysis::Report report = analysis::check(theirs).report;
  if (report.verdict < verdict)
    return text("{0}, not {1}: {2}", report.verdict, verdict, report.problems.front().message);
  if (verdict != Verdict::Completes)
    return "";
  const analysis::DataComparison data = analysis::compareData(ours, theirs, {.dispatches = 2});
  return data.result == analysis::DataComparison::Result::Different ? "data: " + data.detail : "";
}
/// @}

bool polls(const Snapshot &design) {
  return design.program.sequence && llvm::any_of(*design.program.sequence, [](const Command &step) {
           return std::holds_alternative<cmd::Poll>(step.action);
         });
}

} // namespace

#define VERIFY_SAME(comparison)                                                                    \
  do {                                                                                             \
    const std::string difference = (comparison);                                                   \
    QVERIFY2(difference.empty(), difference.c_str());                                              \
  } while (false)

/// Gives what `export --mlir` writes to mlir-aie's own compiler, and compares what that makes with
/// Sluice's binaries. SLUICE_PEER_DESIGNS=N takes N generated designs.
class PeerTest : public QObject {
  Q_OBJECT

  test::Compiler m_compiler;

  [[nodiscard]] document::Options options() const { return {.syntax = m_compiler.generation}; }

  static void addRow(const QString &name, const QString &path) {
    const auto *excuse =
        llvm::find_if(excused, [&](const auto &entry) { return path.contains(entry.first); });
    QTest::newRow(qPrintable(name)) << path << (excuse == excused.end() ? "" : excuse->second);
  }

  static void addFits(const QByteArray &design, const std::string &text) {
    const QByteArray ir = QByteArray::fromStdString(text);
    for (const auto &[strategy, name] : strategies) {
      const QByteArray row = design + ' ' + name;
      QTest::newRow(row) << ir << strategy << WaitKind::Token;
      if (strategy != Strategy::Fold)
        QTest::newRow(row + " poll") << ir << strategy << WaitKind::Poll;
    }
  }

  void verifyCompiles(const Snapshot &design) const {
    // mlir-aie has no polls. A run on the NPU has it compile the rest, and brings its own sequence.
    const bool bringsSequence = polls(design);
    const Result<std::string> plain =
        exportBytes(design, ExportFormat::Mlir, {.emptySequence = bringsSequence});
    VERIFY_OK(plain);
    const SnapshotPtr exported = test::checkText(*plain, design.options);
    QVERIFY2(exported->report.verdict > Verdict::DoesNotFit, test::summaryOf(*exported));
    const auto compiled = m_compiler.compile(*plain, design.device, design.sequence);
    VERIFY_OK(compiled);
    const SnapshotPtr physical = test::checkText(compiled->physical, design.options);
    QVERIFY2(physical->hasProgram, test::summaryOf(*physical));
    const Result<Program> theirs = loaded(physical->program, compiled->configuration,
                                          bringsSequence ? sequenceOf(design) : compiled->sequence);
    VERIFY_OK(theirs);
    VERIFY_SAME(compareBuffersAndLocks(exported->program.configurations.front(),
                                       theirs->configurations.front()));

    // The export has the sequence drive a chain that this generation cannot say. A run that brings
    // its own sequence then replaces the configuration as well.
    const bool drivesMore = staticTasksOf(*exported) < staticTasksOf(design);
    if (drivesMore && bringsSequence)
      return;
    const Program ours = exportOf(design);
    VERIFY_SAME(compareEffects(drivesMore ? exportOf(*exported) : ours, *theirs));
    VERIFY_SAME(compareRuns(ours, *theirs));
  }

  void verifyCompilesFitted(const std::string &text, const document::FitRequest &request) const {
    const auto remedy = document::fitDesign(*test::checkText(text, options()), request);
    if (!remedy && request.strategy == Strategy::Fold)
      QSKIP("there is no fold");
    VERIFY_OK(remedy);
    verifyCompiles(*remedy->result);
  }

private slots:
  static void initTestCase_data() {
    QTest::addColumn<QString>("folder");
    QTest::addColumn<Syntax>("generation");
    QTest::newRow("2026-03") << qEnvironmentVariable("SLUICE_PEER_2026_03") << Syntax::March2026;
    QTest::newRow("2026-08") << qEnvironmentVariable("SLUICE_PEER_2026_08") << Syntax::August2026;
  }

  void init() {
    QFETCH_GLOBAL(const QString, folder);
    QFETCH_GLOBAL(const Syntax, generation);
    if (folder.isEmpty())
      QSKIP("no folder of this compiler was given");
    m_compiler = {folder.toStdString(), generation};
  }

  static void fitted_data() {
    QTest::addColumn<QByteArray>("ir");
    QTest::addColumn<Strategy>("strategy");
    QTest::addColumn<WaitKind>("wait");
    for (const QFileInfo &file : QDir("resources/examples").entryInfoList({"*.mlir"}))
      addFits(file.baseName().toUtf8(), test::contentsOf(file.filePath().toStdString()));
    for (const auto &[name, ir] : test::steeredDesigns())
      addFits(name, ir);
    addFits("restarted in mid-iteration", test::restartedInMidIteration());
    addFits("changed word by word", test::changedWordByWord());
    addFits("shim ring", test::shimRing(test::scattered(40)));
  }

  void fitted() const {
    QFETCH(const QByteArray, ir);
    QFETCH(const Strategy, strategy);
    QFETCH(const WaitKind, wait);
    verifyCompilesFitted(ir.toStdString(), {.strategy = strategy, .wait = wait});
  }

  static void generated_data() {
    QTest::addColumn<int>("seed");
    const int count = qEnvironmentVariableIntValue("SLUICE_PEER_DESIGNS");
    for (int seed = 0; seed < (count > 0 ? count : 24); ++seed)
      QTest::addRow("%d", seed) << seed;
  }

  void generated() const {
    QFETCH(const int, seed);
    const std::array turns{Strategy::Auto, Strategy::Finite, Strategy::Auto, Strategy::Reset};
    verifyCompilesFitted(test::generateDesign(seed, {120, seed % 3 == 0 ? 4096 : 32}),
                         {.strategy = turns[seed % turns.size()]});
  }

  static void designs_data() {
    QTest::addColumn<QString>("path");
    QTest::addColumn<QString>("excuse");
    for (const char *folder : {"peer", "analysis", "document"})
      for (const QFileInfo &file :
           QDir(QString("tests/%1/designs").arg(folder)).entryInfoList({"*.mlir"}))
        addRow(QString(folder) + '/' + file.baseName(), file.filePath());
  }

  void designs() const {
    QFETCH(const QString, path);
    QFETCH(const QString, excuse);
    if (!excuse.isEmpty())
      QSKIP(qPrintable(excuse));
    verifyCompiles(*test::checkFile(path.toStdString(), options()));
  }

  static void corpus_data() {
    QTest::addColumn<QString>("path");
    QTest::addColumn<QString>("excuse");
    const QString corpus = qEnvironmentVariable("SLUICE_CORPUS");
    if (corpus.isEmpty())
      QSKIP("no corpus was given");
    for (const QString &group :
         qEnvironmentVariable(
             "SLUICE_PEER_GROUPS",
             "hardware hardware-2026-03 field objectfifo rejected rejected-2026-03 "
             "amdaie/lower_to_aie amdaie/controlcode_lowering")
             .split(' '))
      for (const QFileInfo &entry :
           QDir(corpus + '/' + group).entryInfoList(QDir::AllEntries | QDir::NoDotAndDotDot))
        if (entry.isDir() || entry.suffix() == "mlir")
          addRow(group + '/' + entry.fileName(),
                 entry.filePath() + (entry.isDir() ? "/input.mlir" : ""));
  }

  void corpus() const {
    QFETCH(const QString, path);
    QFETCH(const QString, excuse);
    if (!excuse.isEmpty())
      QSKIP(qPrintable(excuse));
    const SnapshotPtr design =
        conformance::withScalars(test::checkFile(path.toStdString(), options()));
    if (design->report.verdict <= Verdict::DoesNotFit)
      QSKIP("Sluice exports nothing of it");
    if (const auto plain = exportBytes(*design, ExportFormat::Mlir);
        !plain && plain.error().kind == problem::notExpressible)
      QSKIP(plain.error().message.c_str());
    verifyCompiles(*design);
  }
};

QTEST_APPLESS_MAIN(PeerTest)
#include "PeerTest.moc"

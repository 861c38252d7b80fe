#include "engine/binary/Effects.h"
#include "engine/binary/Export.h"
#include "engine/binary/Import.h"
#include "engine/binary/LittleEndian.h"
#include "engine/document/deploy/Deploy.h"
#include "engine/document/deploy/ProblemKinds.h"
#include "engine/document/deploy/Selftest.h"
#include "engine/document/remedy/Remedy.h"
#include "tests/binary/Samples.h"
#include "tests/device/Compiled.h"
#include "tests/device/Hosts.h"
#include "tests/support/Support.h"

#include <QTest>

#include <thread>

using namespace sluice;
using namespace sluice::deploy;
using namespace sluice::test;
using device::RunState;
namespace fs = std::filesystem;

namespace {

std::string addOne() { return test::contentsOf("tests/device/add_one.mlir"); }

std::string edited(std::string ir,
                   std::initializer_list<std::pair<const char *, const char *>> edits) {
  for (const auto &[from, to] : edits)
    ir = replaced(std::move(ir), from, to);
  return ir;
}

std::string allocatedAddOne() {
  return edited(addOne(), {{"{sym_name = \"in\"", "{address = 4096 : i32, sym_name = \"in\""},
                           {"{sym_name = \"out\"", "{address = 8192 : i32, sym_name = \"out\""},
                           {"aie.lock(%tile)", "aie.lock(%tile, 5)"},
                           {"aie.lock(%tile)", "aie.lock(%tile, 6)"},
                           {"aie.lock(%tile)", "aie.lock(%tile, 7)"}});
}

std::string transposing(const std::string &ir) {
  return replaced(ir, "%out : memref<16xi32>, 0, 16",
                  "%out : memref<16xi32>, 0, 16, [<size = 4, stride = 1>, <size = 4, stride = 4>]");
}

Result<PreparedXclbin> prepare(const std::string &now, const std::string &opened,
                               const std::string &xclbin) {
  Folder folder;
  return designOf(checkText(now), checkText(opened)).and_then([&](const Design &design) {
    return prepareXclbin(design, {.xclbin = folder.write("a.xclbin", xclbin)});
  });
}

template <typename T>
QString refusalOf(const Result<T> &result) {
  return result ? QString()
                : QString::fromStdString(
                      text("{0}: {1}", result.error().kind.code, result.error().message));
}

Design designFrom(Program program) { return {std::make_shared<const Program>(std::move(program))}; }

Program deadlocking() {
  Program program = copyThroughMemtile();
  program.sequence->push_back(test::sync(drain));
  return program;
}

} // namespace

class DeployTest : public QObject {
  Q_OBJECT

private slots:
  void fillsInputsInTheirElementType() {
    const auto words = [](const Input &input, const Layout &layout) {
      return binary::wordsOf(contentsOf(input, layout, Bytes(8)));
    };
    QVERIFY(words({}, {{}, "i16", 16}) == (binary::WordList{0x00010000, 0x00030002}));
    QVERIFY(words({}, {{}, "bf16", 16}) == (binary::WordList{0x3F800000, 0x40404000}));
    QVERIFY(words({Input::Pattern::Given, 0, {7}}, {}) == (binary::WordList{7, 0}));
    QVERIFY(words({Input::Pattern::Random, 1}, {}) == words({Input::Pattern::Random, 1}, {}));
    QVERIFY(words({Input::Pattern::Random, 1}, {}) != words({Input::Pattern::Random, 2}, {}));
    for (const std::uint32_t bits :
         binary::wordsOf(contentsOf({Input::Pattern::Random}, {{}, "f32", 32}, Bytes(400))))
      QVERIFY(std::abs(std::bit_cast<float>(bits)) <= 1);
  }

  void refusesBeforeItTouchesADevice() {
    Folder folder;
    const device::Host host{folder.path(), folder.writeScript("runner", "touch \"$0.$1\"")};
    QVERIFY(refusalOf(designOf(checkExample("replay"))).startsWith("bd-exhausted"));
    QVERIFY(refusalOf(deploy::run(designFrom(deadlocking()), {}, host))
                .startsWith("may-hang: the schedule is a deadlock"));
    QVERIFY(refusalOf(deploy::run(designFrom(deadlocking()), {.force = true}, host))
                .startsWith("no-npu"));
    QVERIFY(
        refusalOf(deploy::run(designFrom(copyThroughMemtile()), {{{ArgumentIndex{2}, {}}}}, host))
            .contains("no host buffer 2"));
    QVERIFY(!selftest(host).passed);
    QVERIFY(fs::exists(folder.path() / "runner.probe") &&
            !fs::exists(folder.path() / "runner.run"));
  }

  void usesAnXclbinAsItIsIfOnlyTheSequenceChanged() {
    const std::string xclbin = compiled(addOne());
    const Result<PreparedXclbin> prepared =
        prepare(replaced(addOne(), "%a[0, 0, 0, 0]", "%a[0, 0, 0, 16]"), addOne(), xclbin);
    VERIFY_OK(prepared);
    QVERIFY(prepared->origin == XclbinOrigin::UsedAsIs &&
            binary::charsOf(prepared->contents) == xclbin);
  }

  void rewritesACopyForANewConfiguration() {
    const std::string withData = replaced(
        addOne(), "%room = ",
        "%table = aie.buffer(%tile) {sym_name = \"table\"} : memref<2xi32> = dense<1>\n%room = ");
    for (const auto &[now, opened] : {std::pair{transposing(addOne()), addOne()},
                                      {replaced(withData, "dense<1>", "dense<2>"), withData}}) {
      const Result<PreparedXclbin> prepared = prepare(now, opened, compiled(opened));
      VERIFY_OK(prepared);
      QVERIFY(prepared->origin == XclbinOrigin::Rewritten);
      const Program result = binary::importProgram({{{"copy", prepared->contents}}})->program;
      QVERIFY(!binary::compareEffects(checkText(now)->program.configurations[0],
                                      result.configurations[0]));
      QVERIFY(!needsCorePrograms(result));
    }
  }

  void trustsAnXclbinOnlyWithFixedPlacesOrTheSameConfiguration() {
    const std::string allocated = allocatedAddOne();
    const Result<PreparedXclbin> unsure = prepare(addOne(), addOne(), compiled(allocated));
    QVERIFY(refusalOf(unsure).startsWith("xclbin-mismatch: the IR leaves"));
    QVERIFY(QString::fromStdString(unsure.error().notes.at(1).message)
                .contains("input_with_addresses.mlir"));
    QCOMPARE(
        refusalOf(prepare(transposing(allocated), transposing(allocated), compiled(allocated))),
        "");
    QVERIFY(
        refusalOf(prepare(allocated, allocated, compiled(addOne()))).contains("another design"));
    QVERIFY(refusalOf(
                prepare(addOne(), addOne(),
                        std::string(binary::charsOf(*binary::exportXclbin(copyThroughMemtile())))))
                .contains("only the design has a program"));
    QVERIFY(refusalOf(prepare(addOne(), addOne(), "text")).startsWith("bad-binary"));
  }

  void refusesEditsThatTheCoresHaveCompiledIn() {
    const std::string opened = allocatedAddOne();
    const std::string xclbin = compiled(opened);
    for (const auto &[from, to, reason] :
         {std::tuple{"4096", "4160", "the buffer in of"},
          {"(%tile, 6)", "(%tile, 9)", "full changed from"},
          {"constant 1 : i32", "constant 2 : i32", "the code, buffers or locks of"}})
      QVERIFY2(refusalOf(prepare(replaced(opened, from, to), opened, xclbin)).contains(reason),
               reason);
    const std::string moved = replaced(opened, "4096", "4160");
    QCOMPARE(refusalOf(prepare(moved, opened, compiled(moved))), "");
  }

  void callsEitherGenerationOfAiecc() {
    Folder folder;
    folder.write("made.xclbin", compiled(addOne()));
    Design design = *designOf(checkText(addOne()));
    design.file = folder.path() / "my design; $(x).mlir";
    const std::array scripts{"for a; do case $a in --output-dir=*) cp made.xclbin "
                             "\"${a#*=}/design.xclbin\";; esac; done",
                             "echo --aie-generate-xclbin; for a; do case $a in --xclbin-name=/*) "
                             "cp made.xclbin \"${a#*=}\";; esac; done"};
    for (const char *script : scripts) {
      QStringList log;
      const Request request{
          .aiecc = folder.writeScript("aiecc", script + std::string("; grep -o aie.core \"$a\""))};
      const Result<PreparedXclbin> prepared = prepareXclbin(
          design, request, [&](std::string_view line) { log << QString::fromUtf8(line); });
      VERIFY_OK(prepared);
      QVERIFY(prepared->origin == XclbinOrigin::Compiled && log.back() == "aie.core");
    }

    const Problem failure =
        prepareXclbin(design, {.aiecc = folder.writeScript("aiecc", "echo no linker; exit 1")})
            .error();
    QVERIFY(failure.kind == problem::compilerFailed && failure.notes.at(0).message == "no linker");
    const Problem missing = prepareXclbin(design, {.aiecc = "no-such-aiecc"}).error();
    QVERIFY(missing.kind == problem::needsCorePrograms &&
            missing.notes.at(1).message.starts_with("compile it: aiecc "));
  }

  void offersTheXclbinBesideAFile() {
    Folder folder;
    QVERIFY(!xclbinBeside(folder.path() / "aie.mlir"));
    const fs::path built = folder.write("build/final.xclbin", "");
    QVERIFY(xclbinBeside(folder.path() / "aie.mlir") == built);
    QVERIFY(xclbinBeside(folder.path() / "build/aie.mlir.prj/input.mlir") == built);
    const fs::path twin = folder.write("aie.xclbin", "");
    folder.write("newer.xclbin", "");
    QVERIFY(xclbinBeside(folder.path() / "aie.mlir") == twin);
    QVERIFY(xclbinBeside(folder.path() / "aie.mlir.prj/input.mlir") == twin);
  }

  void runsOnTheNoopShimAndSaysSo() {
    const fs::path libraries = "/usr/lib/x86_64-linux-gnu";
    const device::Host host{.runner = buildFolder() / "libexec/sluice/sluice-runner"};
    if (!fs::exists(libraries / "libxrt_noop.so.2") || !fs::exists(host.runner))
      QSKIP("XRT's noop shim is missing: it comes with Debian 12's libxrt-dev");
    const Folder xrt;
    fs::create_directory_symlink(libraries, xrt.path() / "lib");
    const ScopedVariable mode("XCL_EMULATION_MODE", "noop");
    const ScopedVariable home("XILINX_XRT", xrt.path());

    const Result<Outcome> outcome =
        deploy::run(designFrom(copyThroughMemtile()), {.dispatches = 2}, host);
    VERIFY_OK(outcome);
    const QString summary = QString::fromStdString(summaryOf(*outcome));
    QVERIFY2(summary.startsWith("Completed on XRT's emulation shim (not hardware)"),
             qPrintable(summary));
    QVERIFY(summary.endsWith("no output to compare.") && outcome->problems.empty());
    QVERIFY(outcome->outputs.at(0).actual == contentsOf({}, {}, Bytes(128)));
  }

  void aRepairedExampleGoesThroughXrt() {
    const std::optional<device::Host> host = standInHost();
    if (!host)
      QSKIP(noStandIn);
    const Result<document::Remedy> remedy =
        document::fitDesign(*checkExample("gather"), {fit::Strategy::Reset});
    VERIFY_OK(remedy);
    const std::string input = test::contentsOf("tests/data/gather/in.bin");
    const Request request{
        .inputs = {{ArgumentIndex{0}, {Input::Pattern::Given, 0, {input.begin(), input.end()}}}},
        .dispatches = 2};
    const Result<Outcome> outcome = deploy::run(*designOf(remedy->result), request, *host);
    VERIFY_OK(outcome);
    const QString summary = QString::fromStdString(summaryOf(*outcome));
    QVERIFY2(outcome->problems.empty(),
             qPrintable(summary) + QByteArray::fromStdString(outcome->run.log));
    QVERIFY(binary::charsOf(outcome->outputs.at(1).actual) ==
            test::contentsOf("tests/data/gather/out.bin"));
    QVERIFY(summary.contains("a stand-in for the driver (not hardware)") &&
            summary.endsWith("equal the simulator's."));

    // Even told that this is the real system, the runner knows that it holds no device.
    const PreparedXclbin xclbin = *prepareXclbin(designFrom(copyThroughMemtile()), {});
    const device::Job job{xclbin.contents,
                          xclbin.kernel,
                          *binary::exportSequence(copyThroughMemtile()),
                          {2, binary::Blob(128)}};
    QVERIFY(device::runJob({.runner = host->runner}, job)->backend == device::Backend::StandIn);
  }

  void xrtLoadsARewrittenXclbin() {
    const std::optional<device::Host> host = standInHost();
    if (!host)
      QSKIP(noStandIn);
    Program longer = copyThroughMemtile(2, 8);
    longer.configurations[0].setup.push_back(
        {cmd::BlockWrite{addressOf(memtile, 0x1000), binary::WordList(333)}});
    Design design = designFrom(longer);
    design.xclbin = *binary::exportXclbin(copyThroughMemtile());
    const Result<Outcome> outcome = deploy::run(design, {}, *host);
    VERIFY_OK(outcome);
    QVERIFY2(outcome->problems.empty(), outcome->run.log.c_str());
    QVERIFY(outcome->xclbin == XclbinOrigin::Rewritten &&
            outcome->outputs.at(1).compared == Bytes(128));
  }

  void reportsWhatGoesWrongBelowXrt_data() {
    QTest::addColumn<QString>("state");
    QTest::addColumn<QString>("message");
    QTest::newRow("hang") << "timed-out" << "dispatch 1 timed out";
    QTest::newRow("watchdog") << "timed-out" << "dispatch 1 timed out";
    QTest::newRow("error") << "error" << "the firmware failed dispatch 1 (XRT state 5)";
    QTest::newRow("abort") << "aborted" << "dispatch 1 was aborted";
    QTest::newRow("kill") << "crashed" << "the runner was killed by signal 9";
    QTest::newRow("corrupt")
        << "completed"
        << "host buffer 1 differs from the simulator's in 1 of 128 bytes; byte 5 is 0x01, not 0x00";
  }

  void reportsWhatGoesWrongBelowXrt() {
    QFETCH(const QString, state);
    QFETCH(const QString, message);
    const std::optional<device::Host> host = standInHost();
    if (!host)
      QSKIP(noStandIn);
    const ScopedVariable fault("SLUICE_STAND_IN_FAULT", QTest::currentDataTag());
    const Result<Outcome> outcome =
        deploy::run(designFrom(copyThroughMemtile()), {.dispatches = 3}, *host);
    VERIFY_OK(outcome);
    QCOMPARE(QString::fromStdString(device::toString(outcome->run.state)), state);
    QCOMPARE(QString::fromStdString(outcome->problems.at(0).message).left(message.size()), message);
  }

  void aForcedDeadlockTimesOutAndAStallCanBeCancelled() {
    const std::optional<device::Host> host = standInHost();
    if (!host)
      QSKIP(noStandIn);
    const Result<Outcome> forced = deploy::run(designFrom(deadlocking()), {.force = true}, *host);
    QVERIFY(forced->run.state == RunState::TimedOut && forced->verdict == Verdict::Deadlock);

    const ScopedVariable fault("SLUICE_STAND_IN_FAULT", "stall");
    std::stop_source stop;
    std::jthread canceller;
    const auto cancelSoon = [&](std::string_view line) {
      if (line.starts_with("Running on"))
        canceller = std::jthread([&] {
          QTest::qSleep(200);
          stop.request_stop();
        });
    };
    const Request patient{.timeout = std::chrono::hours(1)};
    QVERIFY(
        deploy::run(designFrom(copyThroughMemtile()), patient, *host, cancelSoon, stop.get_token())
            ->run.state == RunState::Cancelled);
  }

  void theSelftestRunsSafestFirstAndStopsAtAFailure() {
    const std::optional<device::Host> host = standInHost();
    if (!host)
      QSKIP(noStandIn);
    const SelftestResult result = selftest(*host);
    QVERIFY2(result.passed, result.report.c_str());
    const QStringList runs = QString::fromStdString(result.report).split('\n').filter("Running ");
    QVERIFY(runs.size() >= 9 && runs.back().contains("polls") && !runs.front().contains("polls"));
    QVERIFY(result.report.ends_with("(not hardware)\n"));

    const ScopedVariable fault("SLUICE_STAND_IN_FAULT", "watchdog");
    const SelftestResult failed = selftest(*host);
    QVERIFY(!failed.passed);
    QCOMPARE(QString::fromStdString(failed.report).count("Running "), 1);
  }
};

QTEST_GUILESS_MAIN(DeployTest)
#include "DeployTest.moc"

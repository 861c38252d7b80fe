#include "engine/document/Files.h"
#include "tests/support/Support.h"

#include <QDir>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QProcess>
#include <QTemporaryDir>
#include <QTest>

using namespace sluice;
using namespace sluice::test;

namespace {

const QString relay = "tests/document/designs/relay.mlir";
const QString replay = "resources/examples/replay.mlir";

#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
constexpr bool hasSanitizer = true;
#else
constexpr bool hasSanitizer = false;
#endif

QString program() { return QCoreApplication::applicationDirPath() + "/../../bin/sluice-cli"; }

struct Run {
  /// -1 after a crash.
  int exitCode;
  QByteArray out;
  QByteArray err;

  [[nodiscard]] QJsonDocument json() const { return QJsonDocument::fromJson(out); }
};

std::string contents(const QString &path) { return contentsOf(path.toStdString()); }

} // namespace

#define VERIFY_EXIT(run, code)                                                                     \
  do {                                                                                             \
    const Run &ended = (run);                                                                      \
    QVERIFY2(ended.exitCode == (code),                                                             \
             QByteArray::number(ended.exitCode) + '\n' + ended.out + ended.err);                   \
  } while (false)

class CliTest : public QObject {
  Q_OBJECT

  std::optional<QTemporaryDir> m_folder;

  [[nodiscard]] QString temporary(const QString &name) const { return m_folder->filePath(name); }

  [[nodiscard]] QString saved(const QString &name, const std::string &bytes) const {
    if (!document::writeFile(temporary(name).toStdString(), bytes))
      qFatal("cannot write %s", qPrintable(name));
    return temporary(name);
  }

  [[nodiscard]] QString relayWith(std::string_view from, std::string_view to) const {
    return saved("variant.mlir", replaced(contents(relay), from, to));
  }

  /// On a machine without an NPU, whatever this one has. `limit` is for ulimit.
  [[nodiscard]] Run cli(const QStringList &arguments, const QString &limit = "-c 0") const {
    QProcess process;
    QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
    environment.insert("SLUICE_SYSTEM_ROOT", m_folder->path());
    process.setProcessEnvironment(environment);
    process.start("sh", QStringList{"-c", "ulimit " + limit + " && exec \"$@\"", "sh", program()} +
                            arguments);
    process.waitForFinished(-1);
    return {process.exitStatus() == QProcess::NormalExit ? process.exitCode() : -1,
            process.readAllStandardOutput(), process.readAllStandardError()};
  }

private slots:
  void init() { m_folder.emplace(); }

  void reportsAnExhaustedBank() {
    const Run run = cli({"check", replay, "--json"});
    VERIFY_EXIT(run, 1);
    QCOMPARE(run.json()["verdict"], "does-not-fit");
    QCOMPARE(run.json()["waits"], 1);
    for (const char *key : {"txn_bytes", "cycles", "bd_runs"})
      QVERIFY(run.json()[key].toInt() > 0);
    QVERIFY(run.json()["banks"].toArray().contains(
        QJsonObject{{"col", 0}, {"row", 1}, {"bank", "even"}, {"peak", 34}, {"limit", 24}}));
    const QJsonValue problem = run.json()["problems"][0];
    QCOMPARE(problem["code"], "bd-exhausted");
    QCOMPARE(problem["severity"], "error");
    QVERIFY(QString(run.err).startsWith(QString("%1:%2:%3: error: %4")
                                            .arg(replay)
                                            .arg(problem["line"].toInt())
                                            .arg(problem["column"].toInt())
                                            .arg(problem["message"].toString())));
    QVERIFY(cli({"check", replay}).out.contains("34 of 24 in memtile (0,1) even bank"));
  }

  void exitsByVerdict() {
    const std::string whole = contents(relay);
    const std::size_t sequence = whole.find("aie.runtime_sequence");
    const std::vector<std::tuple<std::string, const char *, int>> cases{
        {whole, "completes", 0},
        {replaced(whole, "init = 2", "init = 0"), "deadlock", 1},
        {whole.substr(0, sequence), "invalid", 2},
        {"\xff\xfe not IR", "invalid", 2},
        {"", "invalid", 2},
        {whole.substr(0, sequence) + "}}", "undecided", 3}};
    for (const auto &[text, verdict, code] : cases) {
      const Run run = cli({"check", "--json", saved("design.mlir", text)});
      VERIFY_EXIT(run, code);
      QCOMPARE(run.json()["verdict"], verdict);
    }
  }

  void refusesBadUsage_data() {
    QTest::addColumn<QString>("line");
    for (const char *line : {"",
                             "frobnicate",
                             "check",
                             "check missing.mlir",
                             "check tests",
                             "check FILE --dispatches 0",
                             "check FILE --arg 1",
                             "check FILE --device nowhere",
                             "check FILE --syntax 1999",
                             "check FILE --kernel-cost f=-1",
                             "export FILE",
                             "fit FILE",
                             "fit FILE -o OUT --strategy luck",
                             "sim FILE --in 2=FILE",
                             "sim FILE --in 0=FILE",
                             "sim FILE --out 1=OUT --out 1=OUT",
                             "export FILE --txn OUT --config OUT",
                             "export FILE --txn FILE",
                             "export FILE --txn -",
                             "diff FILE"})
      QTest::newRow(line) << line;
  }

  void refusesBadUsage() {
    QFETCH(QString, line);
    const QString file = saved("design.mlir", contents(relay));
    const Run run = cli(line.split(' ', Qt::SkipEmptyParts)
                            .replaceInStrings("OUT", temporary("out"))
                            .replaceInStrings("FILE", file)
                        << "--json");
    VERIFY_EXIT(run, 2);
    QCOMPARE(run.json()["verdict"], "invalid");
    QVERIFY(run.err.contains("error: "));
    QCOMPARE(contents(file), contents(relay));
    QVERIFY(!QFile::exists(temporary("out")));
  }

  void explainsItself() {
    VERIFY_EXIT(cli({"--version"}), 0);
    QVERIFY(cli({"--help"}).out.contains("selftest"));
    QVERIFY(cli({"fit", "--help"}).out.contains("--single-dispatch"));
  }

  void repairsExportsAndSimulates_data() {
    QTest::addColumn<QString>("example");
    QTest::addColumn<QString>("strategy");
    for (const char *example : {"replay", "gather", "two_lanes"})
      for (const char *strategy : {"auto", "finite", "reset"})
        QTest::addRow("%s %s", example, strategy) << example << strategy;
  }

  void repairsExportsAndSimulates() {
    QFETCH(const QString, example);
    QFETCH(const QString, strategy);
    const QString original = "resources/examples/" + example + ".mlir";
    const QString fitted = temporary("it's \"fitted\" $HOME.mlir");
    const Run fit = cli({"fit", original, "-o", fitted, "--strategy", strategy, "--json"});
    VERIFY_EXIT(fit, 0);
    QCOMPARE(fit.json()["verdict"], "completes");
    VERIFY_EXIT(cli({"export", fitted, "--txn", temporary("txn"), "--config", temporary("config"),
                     "--xclbin", temporary("xclbin"), "--mlir", temporary("plain")}),
                0);
    QCOMPARE(fit.json()["txn_bytes"].toInteger(), QFile(temporary("txn")).size());
    QCOMPARE(lineOf(contents(temporary("plain")), "sluice"), 0);
    for (const QStringList &design : {QStringList{temporary("txn"), "--with", temporary("config")},
                                      {temporary("xclbin"), "--with", temporary("txn")},
                                      {temporary("plain")}}) {
      QFile::remove(temporary("out"));
      VERIFY_EXIT(
          cli(QStringList{"sim", "--dispatches", "2", "--in", "0=tests/data/" + example + "/in.bin",
                          "--out", "1=" + temporary("out")} +
              design),
          0);
      QVERIFY(contents(temporary("out")) == contents("tests/data/" + example + "/out.bin"));
    }
    VERIFY_EXIT(cli({"diff", original, fitted}), 0);
  }

  void exportsWhatFitsWhateverItsVerdict() {
    const QString txn = saved("txn", "old");
    VERIFY_EXIT(cli({"export", replay, "--txn", txn}), 1);
    VERIFY_EXIT(cli({"export", relayWith("%pong : memref", "%pang : memref"), "--txn", txn}), 2);
    QCOMPARE(contents(txn), "old");
    const Run stuck = cli({"export", relayWith("init = 2", "init = 0"), "--txn", txn});
    VERIFY_EXIT(stuck, 0);
    QVERIFY(stuck.err.contains("error: "));
    const Run listing = cli({"disasm", txn});
    VERIFY_EXIT(listing, 0);
    QVERIFY(listing.out.contains("shim (0,0)"));
  }

  void writesAFileToStandardOutput() {
    VERIFY_EXIT(cli({"fit", replay, "-o", temporary("fitted")}), 0);
    QCOMPARE(cli({"fit", replay, "-o", "-"}).out.toStdString(), contents(temporary("fitted")));
  }

  void exportsAllFilesOrNone() {
    const QString old = saved("old", "precious");
    for (const QString &unwritable : {temporary("missing/file"), QString("/dev/full")}) {
      const Run run = cli({"export", relay, "--txn", old, "--mlir", unwritable});
      VERIFY_EXIT(run, 2);
      QVERIFY(!run.out.contains("wrote"));
      QCOMPARE(contents(old), "precious");
    }
    // There is room for the first file, but not for the second.
    VERIFY_EXIT(cli({"export", relay, "--txn", old, "--xclbin", temporary("new")}, "-f 2"), 2);
    QCOMPARE(contents(old), "precious");
    QCOMPARE(QDir(m_folder->path()).entryList(QDir::Files | QDir::Hidden), {"old"});
  }

  void leavesTheOldFileWholeIfAWriteFails() {
    const QString old = saved("old", "precious");
    for (const QStringList &command : {QStringList{"export", relay, "--xclbin", old},
                                       {"fit", replay, "-o", old},
                                       {"sim", relay, "--trace", old}}) {
      const Run run = cli(command, "-f 1");
      VERIFY_EXIT(run, 2);
      QVERIFY(run.err.contains("cannot write"));
      QCOMPARE(contents(old), "precious");
      QCOMPARE(QDir(m_folder->path()).entryList(QDir::Files | QDir::Hidden), QStringList{"old"});
    }
  }

  void neverInventsOutput() {
    const Run noInput = cli({"sim", relay, "--out", "1=" + temporary("unknown")});
    VERIFY_EXIT(noInput, 0);
    QVERIFY(noInput.err.contains("[unknown-output]"));
    VERIFY_EXIT(cli({"sim", relayWith("init = 2", "init = 0"), "--out", "1=" + temporary("stuck")}),
                1);
    QVERIFY(!QFile::exists(temporary("stuck")));
  }

  void takesAPaddedInputForABinary() {
    VERIFY_EXIT(cli({"export", relay, "--txn", temporary("txn"), "--config", temporary("config")}),
                0);
    const auto simulate = [&](std::size_t size) {
      return cli({"sim", temporary("txn"), "--with", temporary("config"), "--in",
                  "0=" + saved("in", std::string(size, 'x')), "--out", "1=-"});
    };
    QCOMPARE(simulate(4096).out, QByteArray(1024, 'x'));
    VERIFY_EXIT(simulate(1020), 2);
  }

  void warnsOfAKernelThatIsNotThere() {
    QVERIFY(cli({"check", relay, "--kernel-cost", "matmul=5"}).err.contains("[unknown-kernel]"));
  }

  void comparesLaterDispatchesToo() {
    const QString once = relayWith("aie.next_bd ^fillPing", "aie.next_bd ^end");
    const QString twice = saved("twice.mlir", replaced(contents(once), "^fillPing, ^next",
                                                       "^fillPing, ^next, repeat_count = 1"));
    VERIFY_EXIT(cli({"diff", relay, twice, "--dispatches", "1"}), 0);
    VERIFY_EXIT(cli({"diff", relay, twice}), 1);
  }

  void findsADifference() {
    const Run run = cli({"diff", relay, relayWith("0x20", "0x10"), "--json"});
    VERIFY_EXIT(run, 1);
    QCOMPARE(run.json()["data"]["result"], "different");
    QCOMPARE(run.json()["first"]["verdict"], "completes");
  }

  void saysWhyNothingRuns() {
    for (const QStringList &command : {QStringList{"devices"},
                                       {"run", relay, "--out", "1=" + temporary("out")},
                                       {"selftest", "-o", temporary("report")}}) {
      const Run run = cli(command);
      QVERIFY(run.exitCode > 0);
      QVERIFY2((run.out + run.err).contains("NPU"), run.out + run.err);
    }
    QVERIFY(!QFile::exists(temporary("out")));
    const Run refused = cli({"run", relayWith("init = 2", "init = 0")});
    VERIFY_EXIT(refused, 1);
    QVERIFY(refused.err.contains("--force"));
  }

  void refusesWhatIsPastALimit() {
    const QString limit = hasSanitizer ? "-t 60" : "-v 2000000";
    const std::string tasks = contentsOf("tests/document/designs/tasks.mlir");
    const QString huge = saved("huge.mlir", "");
    QVERIFY(QFile::resize(huge, document::maxFileSize.count + 1));
    const std::vector<std::tuple<QString, const char *, int>> cases{
        {huge, "input-too-large", 2},
        {saved("deep.mlir", "module attributes {a = " + std::string(100'000, '[')),
         "input-too-large", 2},
        {saved("loop.mlir", replaced(tasks, "constant 3 :", "constant 4611686018427387904 :")),
         "input-too-large", 2},
        {saved("long.mlir",
               replaced(contents(relay), "1, 256][0, 0, 0, 1]", "1, 4294967296][0, 0, 0, 1]")),
         "field-over-limit", 1}};
    for (const auto &[file, code, exitCode] : cases) {
      const Run run = cli({"sim", file, "--json", "--out", "1=" + temporary("out")}, limit);
      VERIFY_EXIT(run, exitCode);
      QCOMPARE(run.json()["problems"][0]["code"], code);
    }
  }

  void saysSoIfMemoryRunsOut() {
    if (hasSanitizer)
      QSKIP("a sanitizer needs more address space than the test allows");
    const QString large = saved("large.mlir", "");
    QVERIFY(QFile::resize(large, document::maxFileSize.count));
    const Run run = cli({"check", large, "--json"}, "-v 400000");
    VERIFY_EXIT(run, 2);
    QCOMPARE(run.json()["problems"][0]["message"], "out of memory");
  }

  void aKillLeavesTheOldFileOrTheNew() {
    const QString design =
        saved("long.mlir", replaced(contentsOf("tests/document/designs/tasks.mlir"),
                                    "constant 3 :", "constant 20000 :"));
    VERIFY_EXIT(cli({"export", design, "--txn", temporary("whole")}), 0);
    const QString txn = saved("txn", "precious");
    // Any change in the folder shows that writing has begun.
    const auto listing = [&] {
      return std::pair(QDir(m_folder->path()).entryList(QDir::Files | QDir::Hidden),
                       QFile(txn).size());
    };
    const auto before = listing();
    QProcess process;
    process.start(program(), {"export", design, "--txn", txn});
    while (listing() == before && !process.waitForFinished(0)) {
    }
    process.kill();
    process.waitForFinished();
    QVERIFY(listing() != before);
    QVERIFY(contents(txn) == "precious" || contents(txn) == contents(temporary("whole")));
  }
};

QTEST_GUILESS_MAIN(CliTest)
#include "CliTest.moc"

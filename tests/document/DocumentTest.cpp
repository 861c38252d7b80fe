#include "engine/document/Diff.h"
#include "engine/document/Export.h"
#include "engine/document/Files.h"
#include "engine/document/HostBuffers.h"
#include "tests/support/Support.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QRegularExpression>
#include <QTemporaryDir>
#include <QTest>

#include <sys/stat.h>

#include <fstream>
#include <set>
#include <thread>

using namespace sluice;
using namespace sluice::document;
using namespace sluice::test;
namespace fs = std::filesystem;

namespace {

const char *const relayPath = "tests/document/designs/relay.mlir";

std::string npy(const std::string &header, std::size_t dataSize) {
  return std::string("\x93NUMPY\x01\0", 8) + static_cast<char>(header.size()) + '\0' + header +
         std::string(dataSize, 'x');
}

} // namespace

class DocumentTest : public QObject {
  Q_OBJECT

  std::optional<QTemporaryDir> m_folder;

  [[nodiscard]] fs::path temporary(const char *name) const {
    return m_folder->filePath(name).toStdString();
  }

private slots:
  void init() { m_folder.emplace(); }

  void readsFilesAsPeopleSaveThem_data() {
    QTest::addColumn<QString>("text");
    const QString clean = QString::fromStdString(contentsOf(relayPath));
    const auto with = [&](const char *pattern, const QString &replacement) {
      return QString(clean).replace(QRegularExpression(pattern), replacement);
    };
    QTest::newRow("Windows line ends") << with("\n", "\r\n");
    QTest::newRow("byte-order mark") << QChar(0xFEFF) + clean;
    QTest::newRow("tabs") << with("  ", "\t");
    QTest::newRow("non-ASCII comments") << with("\n", " // größer → 大\n");
    QTest::newRow("locations") << with("(aie.(flow|use_lock).*)", "\\1 loc(\"design.py\":7:3)");
    QTest::newRow("IR dump")
        << "// -----// IR Dump After Canonicalizer (canonicalize) //----- //\n" + clean;
    QTest::newRow("no module") << with("module {\n|}\n$", "");
    QTest::newRow("no last line end") << clean.trimmed();
  }

  void readsFilesAsPeopleSaveThem() {
    QFETCH(const QString, text);
    const SnapshotPtr clean = checkFile(relayPath);
    const SnapshotPtr variant = checkText(text.toStdString());
    VERIFY_VERDICT(variant, Verdict::Completes);
    QCOMPARE(variant->source.bytes, text.toStdString());
    QCOMPARE(variant->transfers.size(), clean->transfers.size());
    for (const ExportFormat format : {ExportFormat::Txn, ExportFormat::Config})
      QCOMPARE(exportBytes(*variant, format).value(), exportBytes(*clean, format).value());
  }

  void locatesTheEndOfATruncatedFile() {
    const std::string whole = contentsOf(relayPath);
    for (std::size_t size = whole.find("module") + 1; size < whole.rfind('}'); size += 7) {
      const SnapshotPtr cut = checkText(whole.substr(0, size));
      VERIFY_VERDICT(cut, Verdict::Invalid);
      QVERIFY2(cut->report.problems.front().location.line > 0, summaryOf(*cut));
    }
  }

  void refusesTruncatedBinaries() {
    for (const ExportFormat format : {ExportFormat::Txn, ExportFormat::Xclbin}) {
      const std::string whole = exportBytes(*checkFile(relayPath), format).value();
      for (std::size_t size = 0; size + 64 < whole.size(); size += 13)
        VERIFY_VERDICT(checkText(whole.substr(0, size)), Verdict::Invalid);
    }
  }

  void citesThePythonOrigin() {
    const SnapshotPtr stuck = checkText(replaced(contentsOf(relayPath), "{symbol = @out}",
                                                 "{symbol = @in} loc(\"my design.py\":11:4)"));
    VERIFY_VERDICT(stuck, Verdict::Deadlock);
    const Problem &problem = stuck->report.problems.front();
    QCOMPARE(stuck->originOf(problem.location)->file, "my design.py");
    QVERIFY2(summaryOf(*stuck).contains("my design.py:11:4"), summaryOf(*stuck));
  }

  void opensItsOwnBinariesAsAPair() {
    const SnapshotPtr design = checkFile(relayPath);
    VERIFY_OK(exportFile(*design, ExportFormat::Txn, temporary("insts.bin")));
    VERIFY_OK(exportFile(*design, ExportFormat::Xclbin, temporary("final.xclbin")));
    QCOMPARE(fs::file_size(temporary("insts.bin")), design->txnBytes->count);
    const SnapshotPtr pair =
        analyse(readSource(temporary("insts.bin"), temporary("final.xclbin")).value());
    VERIFY_VERDICT(pair, Verdict::Completes);
    QVERIFY(pair->text().find("memtile (0,1)") != std::string_view::npos);
    QCOMPARE(pair->transfers.size(), design->transfers.size());
    QVERIFY(!pair->transfers.front().length->editable());
    QVERIFY(diff(*design, *pair).data.result == analysis::DataComparison::Result::Same);
  }

  void opensAProjectFolder() {
    const fs::path project = temporary("aie.mlir.prj");
    fs::create_directory(project);
    QVERIFY(!readSource(project));
    fs::copy(relayPath, project / "input_with_addresses.mlir");
    VERIFY_OK(exportFile(*checkFile(relayPath), ExportFormat::Xclbin, temporary("final.xclbin")));
    const Source source = readSource(project / "").value();
    QCOMPARE(source.bytes, contentsOf(relayPath));
    QVERIFY(fs::equivalent(source.companion.value().path, temporary("final.xclbin")));
  }

  void stopsWhenAsked() {
    std::stop_source stop;
    stop.request_stop();
    const SnapshotPtr stopped = analyse(readSource(relayPath).value(), {}, stop.get_token());
    VERIFY_VERDICT(stopped, Verdict::Undecided);
    QVERIFY(findProblem(*stopped, "cancelled") != nullptr);
  }

  void analysesOnSeveralThreads() {
    std::array<SnapshotPtr, 4> snapshots;
    {
      std::array<std::jthread, snapshots.size()> threads;
      for (std::size_t i = 0; i < threads.size(); ++i)
        threads[i] = std::jthread([&snapshots, i] { snapshots[i] = checkExample("replay"); });
    }
    for (const SnapshotPtr &snapshot : snapshots)
      QCOMPARE(figuresOf(*snapshot).peakIds, 34);
  }

  void savesThroughLinksAndKeepsPermissions() {
    const fs::path file = temporary("100%.mlir");
    VERIFY_OK(writeFile(file, "old"));
    const fs::perms permissions = fs::perms::owner_all | fs::perms::group_write;
    fs::permissions(file, permissions);
    fs::create_symlink(file.filename(), temporary("link"));
    VERIFY_OK(writeFile(temporary("link"), "new"));
    QCOMPARE(contentsOf(file), "new");
    QVERIFY(fs::is_symlink(temporary("link")));
    QVERIFY(fs::status(file).permissions() == permissions);
    QCOMPARE(std::distance(fs::directory_iterator(file.parent_path()), {}), 2);
    QVERIFY(!writeFile(temporary("missing/file"), "new"));
    QVERIFY(!writeFile(file.parent_path(), "new"));
  }

  void writesSeveralFilesTogetherOrNotAtAll() {
    const fs::path old = temporary("old");
    VERIFY_OK(writeFile(old, "old"));
    const fs::file_time_type written = fs::last_write_time(old);
    const auto verifyFailsWith = [&](std::vector<FileContents> files) {
      const auto entries = [&] { return std::set(fs::directory_iterator(old.parent_path()), {}); };
      const auto before = entries();
      files.insert(files.begin(), {{old, "new"}, {temporary("new"), "new"}});
      const Result<void> result = writeFiles(files);
      QVERIFY(!result);
      QVERIFY(result.error().message.find(files.back().path) != std::string::npos);
      QCOMPARE(contentsOf(old), "old");
      QVERIFY(fs::last_write_time(old) == written);
      QVERIFY(entries() == before);
    };
    verifyFailsWith({{temporary("missing/file"), "new"}});
    verifyFailsWith({{old.parent_path(), "new"}});
    verifyFailsWith({{"/dev/full", "new"}});

    // A pipe is written after all files are ready, so its reader can make the last swap fail.
    fs::create_directory(temporary("folder"));
    QCOMPARE(::mkfifo(temporary("pipe").c_str(), S_IRWXU), 0);
    const std::jthread reader([&] {
      std::ifstream pipe(temporary("pipe"));
      fs::remove_all(temporary("folder"));
      fs::create_directory(temporary("folder"));
      pipe.ignore(std::numeric_limits<std::streamsize>::max());
    });
    const std::string overfull(4 << 20, 'x');
    verifyFailsWith({{temporary("pipe"), overfull}, {temporary("folder/file"), "new"}});

    VERIFY_OK(writeFiles({{{old, "first"}, {temporary("new"), "second"}}}));
    QCOMPARE(contentsOf(old) + contentsOf(temporary("new")), "firstsecond");
  }

  void neverExportsOverAnInput() {
    fs::copy(relayPath, temporary("design.mlir"));
    fs::create_hard_link(temporary("design.mlir"), temporary("alias"));
    QVERIFY(
        !exportFile(*checkFile(temporary("design.mlir")), ExportFormat::Txn, temporary("alias")));
    QCOMPARE(contentsOf(temporary("alias")), contentsOf(relayPath));
  }

  void exportsOnlyATraceOfWhatDoesNotFit() {
    const SnapshotPtr replay = checkExample("replay");
    QVERIFY(exportBytes(*replay, ExportFormat::Txn).error().kind.verdict == Verdict::DoesNotFit);
    const QJsonDocument trace =
        QJsonDocument::fromJson(exportBytes(*replay, ExportFormat::Perfetto).value().c_str());
    const QJsonArray events = trace["traceEvents"].toArray();
    QCOMPARE(std::count_if(events.begin(), events.end(),
                           [](const QJsonValue &event) { return event["cat"] == "transfer"; }),
             std::accumulate(
                 replay->transfers.begin(), replay->transfers.end(), std::int64_t{0},
                 [](std::int64_t sum, const Transfer &transfer) { return sum + transfer.runs; }));
  }

  void keepsDerivedTextInStep() {
    const SnapshotPtr tasks = checkFile("tests/document/designs/tasks.mlir");
    const DerivedText lowered = loweredIr(*tasks).value();
    QCOMPARE(lowered.sources.at(lineOf(lowered.text, "dma_start(MM2S") - 1).line,
             lineOf(tasks->text(), "objectfifo @out"));
    const DerivedText listing = transactionListing(*tasks).value();
    QCOMPARE(std::ranges::count(listing.text, '\n'), std::ssize(listing.sources));
    QCOMPARE(listing.sources.back().line, lineOf(tasks->text(), "dma_await_task"));
  }

  void readsBackTheArraysThatItWrites() {
    const Argument argument{.size = Bytes(12), .layout = {{2, 3}, "bf16", 16}};
    const std::vector<std::uint8_t> bytes{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};
    for (const char *name : {"out.npy", "out.bin"}) {
      VERIFY_OK(writeHostBuffer(temporary(name), bytes, argument));
      QCOMPARE(readHostBuffer(temporary(name), argument).value().bytes, bytes);
    }
    QCOMPARE(lineOf(contentsOf(temporary("out.npy")),
                    "{'descr': '<u2', 'fortran_order': False, 'shape': (2, 3, ), }"),
             1);
    QCOMPARE(fs::file_size(temporary("out.npy")) % 64, bytes.size());
  }

  void refusesArraysThatDoNotSuit() {
    const Argument argument{.size = Bytes(16), .layout = {{4}}};
    const std::string good = "{'descr': '<i4', 'fortran_order': False, 'shape': (2, 2), }";
    VERIFY_OK(decodeHostBuffer(npy(good, 16), argument));
    const std::vector<std::pair<std::string, const char *>> cases{
        {"raw", "holds 3 bytes"},
        {npy(replaced(good, "i4", "i8"), 32), "32 bytes of type <i8"},
        {npy(replaced(good, "<", ">"), 16), "big-endian"},
        {npy(replaced(good, "False", "True"), 16), "Fortran"},
        {npy(replaced(good, "<i4", "|O"), 16), "plain numbers"},
        {npy(replaced(good, "(2, 2)", "(99999999999, 99999999999)"), 16), "header states"},
        {npy(good, 0).substr(0, 30), "cut short"}};
    for (const auto &[bytes, reason] : cases) {
      const Result<sim::Memory> memory = decodeHostBuffer(bytes, argument);
      QVERIFY2(!memory && lineOf(memory.error().message, reason) == 1, reason);
    }
  }
};

QTEST_GUILESS_MAIN(DocumentTest)
#include "DocumentTest.moc"

#include "engine/analysis/Check.h"
#include "engine/binary/Effects.h"
#include "engine/binary/Export.h"
#include "engine/binary/Import.h"
#include "engine/binary/Listing.h"
#include "engine/binary/LittleEndian.h"
#include "engine/binary/Pdi.h"
#include "engine/binary/Txn.h"
#include "engine/binary/Xclbin.h"
#include "engine/sim/Simulator.h"
#include "tests/binary/Samples.h"

#include <QCryptographicHash>
#include <QDirIterator>
#include <QProcess>
#include <QStandardPaths>
#include <QTemporaryDir>
#include <QTest>

#include <random>

using namespace sluice;
using namespace sluice::binary;
using namespace sluice::test;

namespace {

QByteArray bytesOf(BlobView blob) { return QByteArray::fromStdString(std::string(charsOf(blob))); }

Blob readBlob(const QString &path) {
  QFile file(path);
  const QByteArray bytes = file.open(QIODevice::ReadOnly) ? file.readAll() : QByteArray();
  return {bytes.begin(), bytes.end()};
}

bool writeBytes(const QString &path, const QByteArray &bytes) {
  QFile file(path);
  return file.open(QIODevice::WriteOnly) && file.write(bytes) == bytes.size();
}

Result<Imported> importBlobs(std::initializer_list<BlobView> blobs) {
  std::vector<BinaryFile> files;
  for (const BlobView blob : blobs)
    files.push_back({text("file{0}", files.size()), blob});
  return importProgram(files);
}

template <typename T>
QString errorOf(const Result<T> &result) {
  return result ? QString() : QString::fromStdString(result.error().message);
}

QString messageOf(const std::optional<Difference> &difference) {
  return difference ? QString::fromStdString(difference->message) : QString();
}

/// A header of the given version for one column of npu1, and the operations.
Blob txnOf(std::uint32_t version, std::initializer_list<WordList> operations) {
  WordList words{0x06030000 | version, 0x101, static_cast<std::uint32_t>(operations.size()), 0};
  for (const WordList &operation : operations)
    llvm::append_range(words, operation);
  words[3] = words.size() * bytesPerWord;
  return blobOf(words);
}

Program withCore() {
  Program program = copyThroughMemtile();
  addCompiledCore(program.configurations.front(), {0, 2});
  return program;
}

} // namespace

class BinaryTest : public QObject {
  Q_OBJECT

private slots:
  void writesATransferAsAieccDoes() {
    Bd bd = hostBd(2, 0);
    bd.burst = 2;
    bd.axCache = 2;
    const Commands commands{writeBd(shim, 1, bd), setControllerId(drain), push(drain, 1, true),
                            test::sync(drain)};
    const Blob expected =
        txnOf(0x100, {{1, 0, 0x1D020, 48, 16, 0, 0, 0, 0x80000000, 0x02000000, 0, 0x02000000},
                      {0x81, 48, 0, 0, 0, 0, 0x1D024, 0, 2, 0, 0, 0},
                      {3, 0, 0x1D200, 0, 0xF00, 0x1F00, 28},
                      {0, 0, 0x1D204, 0, 0x80000001, 24},
                      {0x80, 16, 0, 0x00010100}});
    QCOMPARE(bytesOf(encodeTxn({Chip::Npu1, 1}, commands)), bytesOf(expected));
    QCOMPARE(txnSize(commands).count, std::ssize(expected));
    QCOMPARE(bytesOf(encodeTxn({Chip::Npu1, 1}, decodeTxn(expected)->commands)), bytesOf(expected));
  }

  void readsEverySpellingAlike() {
    const Blob plain = txnOf(0x100, {{1, 0, 0x100040, 24, 7, 8},
                                     {0x81, 48, 0, 0, 0, 0, 0x1D004, 0, 1, 0, 64, 0},
                                     {3, 0, 0x1D200, 0, 0xF00, 0x1F00, 28},
                                     {4, 0, 0x1D220, 0, 0, 0x78003C, 28},
                                     {0, 0, 0x1D204, 0, 1, 24}});
    const Blob compact = txnOf(1, {{1, 0x100040, 20, 7, 8},
                                   {0x81, 24, 0x1D004, 1, 64, 0},
                                   {3, 0x1D200, 0xF00, 0x1F00},
                                   {7, 0x1D220, 0, 0x78003C},
                                   {0, 0x1D204, 1}});
    const Blob junk = txnOf(0x100, {{0x140001, 0xDEAD, 0x100040, 24, 7, 8},
                                    {0x81, 48, 9, 9, 9, 0, 0x1D004, 0, 1, 0, 64, 0},
                                    {0x140003, 9, 0x1D200, 0, 0xF00, 0x1F00, 32, 9},
                                    {4, 9, 0x1D220, 0, 0, 0x78003C, 32, 9},
                                    {0x1400, 9, 0x1D204, 0, 1, 24}});
    std::string hex;
    std::string windowsHex = "\xEF\xBB\xBF";
    for (const std::uint32_t word : wordsOf(plain)) {
      hex += text("{0:X-8}\n", word);
      windowsHex += text("{0:x}\r\n", word);
    }
    for (const BlobView file :
         {BlobView(compact), BlobView(junk), viewOf(hex), viewOf(windowsHex)}) {
      QVERIFY(formatOf(file) == Format::Txn);
      const Result<Txn> txn = decodeTxn(file);
      QCOMPARE(errorOf(txn), "");
      QCOMPARE(bytesOf(encodeTxn(txn->device, txn->commands)), bytesOf(plain));
    }
    QVERIFY(!formatOf(viewOf("module {}")) && !formatOf({}));
  }

  void addsTheHostOffsetFromTheSixthBufferOn() {
    const Blob txn =
        encodeTxn({}, {writeBd(shim, 0, hostBd(4, 1)), writeBd(shim, 0, hostBd(5, 1))});
    QCOMPARE(wordsOf(txn)[4 + 22], 64U);
    QCOMPARE(wordsOf(txn)[4 + 46], 0x80000040U);
    QCOMPARE(std::get<cmd::WriteBd>(decodeTxn(txn)->commands[1].action).bd->address.count, 64);
  }

  void keepsThePatchesOfAFullElf() {
    const Commands commands{writeBd(shim, 0, hostBd(5, 1))};
    const Blob txn = encodeTxn({}, commands, Loader::FullElf);
    QCOMPARE(wordsOf(txn)[4 + 22], 64U);
    const Program program = importProgram({{{"sequence", txn}}})->program;
    QCOMPARE(*exportSequence(program), txn);
    QCOMPARE(encodeTxn({}, *program.sequence, Loader::Xclbin), encodeTxn({}, commands));
  }

  void keepsOperationsThatItDoesNotModel() {
    const Blob txn = txnOf(0x100, {{5}, {0x83, 12, 7}, {0x90, 12, 1}, {0x00020008, 64, 1, 2}});
    QCOMPARE(bytesOf(encodeTxn({Chip::Npu1, 1}, decodeTxn(txn)->commands)), bytesOf(txn));
    const Blob configuration = exportConfiguration(copyThroughMemtile());
    const Problems problems = importBlobs({txn, configuration})->program.problems;
    QCOMPARE(problems.size(), 2U);
    QCOMPARE(problems[0].message, "the TXN operation 0x90 is not simulated");
  }

  void saysWhereAFileIsDamaged() {
    QCOMPARE(errorOf(decodeTxn(txnOf(0x100, {{5}, {0x21}}))),
             "at byte 20 of the TXN: the operation code 33 is unknown");
    QVERIFY(errorOf(decodeTxn(txnOf(0x100, {{1, 0, 0, 0}}))).contains("impossible size of 0"));
    QVERIFY(errorOf(decodeTxn(viewOf("00000011\n01000405\n01000100\n0B590100\n")))
                .contains("June 2024"));
    QCOMPARE(decodeTxn(viewOf("06030100\n00000104\noops\n")).error().location.line, 3);
    QVERIFY(
        errorOf(importBlobs({txnOf(0x100, {{0, 0, 0x701000, 0, 1, 24}})})).contains("no NPU has"));
    QVERIFY(
        errorOf(importBlobs({txnOf(0x100, {{0x80, 16, 0, 0x02010100}})})).contains("no NPU has"));

    const Program program = withCore();
    for (const Blob &whole : {*exportSequence(program), *exportXclbin(program)})
      for (std::size_t size = 0; size < whole.size(); size += 7)
        QVERIFY(!importBlobs({BlobView(whole).first(size)}));
  }

  void writesTheKnownPdi() {
    const Result<Blob> cdo = encodeCdo({{cmd::MaskWrite{Address{0x232000}, 0, 1}}});
    QVERIFY(wordsOf(*cdo) ==
            (WordList{4, 0x004F4443, 0x200, 4, 0xFFB0B9B4, 0x00030102, 0x232000, 1, 0}));
    QCOMPARE(QCryptographicHash::hash(bytesOf(encodePdi(*cdo)), QCryptographicHash::Sha256).toHex(),
             "0eee9d965170843cc48ae08cfe2c0c0540d88ae08a24558fa80b1beb2d701220");
  }

  void writesThePdiThatBootgenWrites() {
    const QString bootgen = QStandardPaths::findExecutable("bootgen");
    if (bootgen.isEmpty())
      QSKIP("bootgen is missing: install xilinx-bootgen to compare PDIs with it");
    const Blob cdo = *encodeCdo(withCore().configurations.front().setup);
    const QTemporaryDir folder;
    QVERIFY(writeBytes(folder.filePath("a.bin"), bytesOf(cdo)));
    QVERIFY(writeBytes(folder.filePath("a.bif"),
                       "all:\n{\nid_code = 0x14ca8093\nextended_id_code = 0x01\nimage\n{\n"
                       "name=aie_image, id=0x1c000000\n{ type=cdo\nfile=a.bin\n}\n}\n}\n"));
    QProcess process;
    process.setWorkingDirectory(folder.path());
    process.start(bootgen, {"-arch", "versal", "-image", "a.bif", "-o", "a.pdi", "-w"});
    QVERIFY(process.waitForFinished(60'000) && process.exitCode() == 0);
    QCOMPARE(bytesOf(encodePdi(cdo)).toHex(), bytesOf(readBlob(folder.filePath("a.pdi"))).toHex());
  }

  void refusesAHostBufferInAConfiguration() {
    QVERIFY(errorOf(encodeCdo({writeBd(shim, 0, hostBd(0, 0))})).contains("runtime sequence"));
  }

  void anyPairOfFilesMovesTheSameData() {
    const Program original = copyThroughMemtile();
    const Blob sequence = *exportSequence(original);
    const Blob xclbin = *exportXclbin(original);
    const Xclbin container = *Xclbin::read(xclbin);
    const Blob txn = exportConfiguration(original);
    Blob data(128);
    std::iota(data.begin(), data.end(), 1);

    for (const BlobView configuration :
         {BlobView(xclbin), container.pdi(0), container.pdi(0).subspan(0x150), BlobView(txn)})
      for (const Result<Imported> &read :
           {importBlobs({configuration, sequence}), importBlobs({sequence, configuration})}) {
        QCOMPARE(errorOf(read), "");
        const Program &program = read->program;
        QVERIFY(program.device == original.device && program.arguments[1].size == Bytes(128));
        QCOMPARE(messageOf(compareEffects(original.configurations[0], program.configurations[0])),
                 "");
        QVERIFY(analysis::check(program).report.verdict == Verdict::Completes);
        const sim::Trace trace =
            sim::simulate(program, {.dispatches = 2,
                                    .data = sim::DataMode::Exact,
                                    .inputs = {{{ArgumentIndex{0}, sim::Memory(data)}}}});
        QVERIFY(trace.dispatches.at(1).arguments.at(ArgumentIndex{1}) == sim::Memory(data));
      }
    QVERIFY(errorOf(importBlobs({sequence, sequence})).contains("both sequences"));
    QVERIFY(errorOf(importBlobs({xclbin, xclbin})).contains("both configurations"));
  }

  void halfAPairIsUndecided() {
    const Program original = copyThroughMemtile();
    for (const Blob &half :
         {*exportSequence(original), *exportXclbin(original), exportConfiguration(original)})
      QVERIFY(analysis::check(importBlobs({half})->program).report.verdict == Verdict::Undecided);
  }

  void locationsAreLinesOfTheListing() {
    const Program original = withCore();
    const Imported read = *importBlobs({*exportXclbin(original), *exportSequence(original)});
    const QStringList lines = QString::fromStdString(read.listing).split('\n');
    const Configuration &configuration = read.program.configurations.front();
    for (const Commands *commands : {&configuration.setup, &*read.program.sequence})
      for (const Command &command : *commands)
        QCOMPARE(lines.value(command.location.line - 1).toStdString(), describe(command));
    QCOMPARE(configuration.flows.size(), 3U);
    QVERIFY(configuration.cores.size() == 1 && !configuration.cores[0].code);
    QVERIFY(lines.contains("write_bd   memtile (0,1) BD 1: length=16 address=0x100 acquire_lock=1 "
                           "acquire_value=-1 release_lock=0 release_value=1 next_bd=1"));
    QVERIFY(!lines.filter("switch master").filter("// from").empty());
  }

  void listsOffsetsAndTheFieldsOfRawWrites() {
    const QStringList lines =
        QString::fromStdString(listingOf({push(forward, 3, true, 2),
                                          {cmd::MaskWrite{Address{0x1A0044}, 0x20010, 0x7FFFF}}}))
            .split('\n');
    QCOMPARE(lines[0], "000010  push       memtile (0,1) MM2S 0: BD 3, 2 runs, with a token");
    QCOMPARE(lines[1], "000028  maskwrite  memtile (0,1) BD 2 word 1 = 0x00020010 under 0x0007ffff "
                       " // BD 2: address=0x40");
  }

  void anXclbinNeedsItsCoresPrograms() {
    Program program = copyThroughMemtile();
    program.configurations[0].cores.push_back({{0, 3}});
    QVERIFY(exportXclbin(program).error().kind == problem::needsCorePrograms);
    const Imported read = *importBlobs({exportConfiguration(program)});
    QVERIFY(read.program.configurations[0].cores.at(0).tile == (TileId{0, 3}));
  }

  void rewritingKeepsCoresAndServiceRoutes() {
    Program old = withCore();
    Configuration &compiled = old.configurations.front();
    const Endpoint trace{{0, 2}, {Bundle::Trace, 0}};
    const Endpoint sink = endpointOf({shim, Direction::S2MM, 1});
    QVERIFY(routeFlows(compiled.routing, old.device, {{{{{}, trace, {sink}, PacketId{1}}, true}}})
                .empty());
    compiled.setup.insert(compiled.setup.begin(),
                          {cmd::Write{addressOf({0, 2}, 0x340D0), 0x10000}});
    const Blob before = *exportXclbin(old);

    Program edited = copyThroughMemtile(2, 6);
    const Result<Blob> after = rewriteXclbin(before, edited);
    QCOMPARE(errorOf(after), "");
    const Configuration result = importBlobs({*after})->program.configurations.front();
    QVERIFY(writesBesideDma(result) == writesBesideDma(compiled));
    QVERIFY(coreSetBy(result.setup.back(), reg::CoreControl::enable));
    const Route route = traceRoute(result.routing, trace, PacketId{1});
    QVERIFY(route.branches.at(0).destination == sink && route.branches[0].keepsHeader);
    edited.configurations[0].routing = result.routing;
    QCOMPARE(messageOf(compareEffects(edited.configurations[0], result)), "");
    QVERIFY(bytesOf(before).mid(0x1A0, 16) != bytesOf(*after).mid(0x1A0, 16));

    edited.configurations[0].setup.push_back({cmd::SetLock{{{1, 1}, 0}, 1}});
    QVERIFY(errorOf(rewriteXclbin(before, edited)).contains("reserves only 1 column"));
  }

  void rewritingStartsNoTaskBeforeAChannelReset() {
    Program old = withCore();
    for (const std::uint32_t value : {2U, 0U})
      old.configurations[0].setup.push_back(
          {cmd::MaskWrite{addressOf(reg::ChannelControl{forward}), value, 2}});
    const Blob copy = *rewriteXclbin(*exportXclbin(old), copyThroughMemtile());
    const Program program = importBlobs({copy, *exportSequence(old)})->program;
    QVERIFY(analysis::check(program).report.verdict == Verdict::Completes);
  }

  void aKernelIsChosenByItsName() {
    // The list of instances moves to the end of the file, where it can grow by a copy of its entry.
    constexpr std::size_t fileSize = 304;
    constexpr std::size_t entrySize = 80;
    Blob file = *exportXclbin(Program{});
    std::size_t header = 456;
    while (load(file, header) != 8)
      header += 40;
    const auto list = BlobView(file).subspan(load(file, header + 24), 8 + entrySize);
    Blob longer(list.begin(), list.end());
    longer.insert(longer.end(), list.end() - entrySize, list.end());
    longer[0] = 2;
    longer[8 + entrySize + 16] = 'X';
    binary::store(file, header + 24, file.size());
    binary::store(file, header + 32, longer.size());
    file.insert(file.end(), longer.begin(), longer.end());
    binary::store(file, fileSize, file.size());

    const Result<Imported> guessed = importProgram({{{"both", file}}});
    QCOMPARE(errorOf(guessed), "");
    QCOMPARE(guessed->kernels, (std::vector<std::string>{"MLIR_AIE", "XLIR_AIE"}));
    QVERIFY(verdictOf(guessed->program.problems) == Verdict::Undecided);
    const Program chosen = importProgram({{{"both", file, "XLIR_AIE"}}})->program;
    QCOMPARE(chosen.configurations.front().name, "XLIR_AIE");
    QVERIFY(chosen.problems.empty());
    QVERIFY(!importProgram({{{"both", file, "other"}}}));
  }

  void anXclbinCannotHoldASecondConfiguration() {
    QVERIFY(errorOf(exportXclbin({.sequence = Commands{{cmd::LoadPdi{}}}})).contains("full ELF"));
  }

  void survivesMutatedFiles() {
    const Program program = withCore();
    const Blob sequence = *exportSequence(program);
    const Blob xclbin = *exportXclbin(program);
    std::mt19937 random(7);
    int opened = 0;
    for (int round = 0; round < 1500; ++round) {
      std::array files{sequence, xclbin};
      Blob &victim = files[round % 2];
      for (int left = 1 + round % 3; left > 0; --left)
        victim[random() % victim.size()] = std::array<std::uint32_t, 4>{
            0, 1, 0xFF, static_cast<std::uint32_t>(random())}[random() % 4];
      const Result<Imported> read = importBlobs({files[0], files[1]});
      if (!read)
        continue;
      ++opened;
      const Commands &commands = *read->program.sequence;
      QCOMPARE(messageOf(compareEffects(commands, decodeTxn(encodeTxn({}, commands))->commands)),
               "");
      if (const Result<Blob> copy = rewriteXclbin(files[1], read->program))
        QCOMPARE(errorOf(importBlobs({*copy})), "");
    }
    QVERIFY(opened > 300 && opened < 1400);
  }

  void realFilesKeepTheirEffects_data() {
    QTest::addColumn<QString>("path");
    const QString corpus = qEnvironmentVariable("SLUICE_CORPUS");
    if (corpus.isEmpty())
      QSKIP("SLUICE_CORPUS names no folder of real binaries");
    QDirIterator files(corpus + "/binaries", {"*.xclbin", "*.pdi", "*.bin", "*insts.txt"},
                       QDir::Files, QDirIterator::Subdirectories);
    while (files.hasNext()) {
      const QString path = files.next();
      QTest::newRow(qPrintable(QDir(corpus).relativeFilePath(path))) << path;
    }
  }

  void realFilesKeepTheirEffects() {
    QFETCH(const QString, path);
    const Blob file = readBlob(path);
    const Result<Imported> read = importBlobs({file});
    QCOMPARE(errorOf(read), "");
    const Program &program = read->program;
    if (program.sequence) {
      QCOMPARE(messageOf(compareEffects(*program.sequence,
                                        decodeTxn(*exportSequence(program))->commands)),
               "");
      return;
    }
    std::vector<Blob> copies{exportConfiguration(program)};
    if (formatOf(file) == Format::Xclbin) {
      const Result<Blob> copy = rewriteXclbin(file, program);
      QCOMPARE(errorOf(copy), "");
      QCOMPARE(Xclbin::read(*copy)->kernels()[0].name, Xclbin::read(file)->kernels()[0].name);
      QCOMPARE(Xclbin::read(file)->kernels()[0].takesTxn, !path.contains("riallto"));
      copies.push_back(*copy);
    }
    const Blob emptySequence = txnOf(0x100, {{0x80, 16, 0, 0x00010100}});
    for (const Blob &copy : copies) {
      const Configuration again = importBlobs({copy, emptySequence})->program.configurations[0];
      QCOMPARE(messageOf(compareEffects(program.configurations[0], again, {.bdIds = false})), "");
      QVERIFY(again.routing == program.configurations[0].routing);
      QVERIFY(writesBesideDma(again) == writesBesideDma(program.configurations[0]));
    }
  }
};

QTEST_GUILESS_MAIN(BinaryTest)
#include "BinaryTest.moc"

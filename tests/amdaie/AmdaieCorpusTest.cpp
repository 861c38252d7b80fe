// MLIR has functions of this name.
#undef emit

#include "engine/binary/Effects.h"
#include "engine/binary/Txn.h"
#include "engine/ir/Reader.h"
#include "engine/ir/Writer.h"
#include "engine/passes/amdaie/LowerAmdaie.h"
#include "engine/program/Addressing.h"
#include "engine/target/Text.h"
#include "tests/support/Support.h"

#include <QDirIterator>
#include <QRegularExpression>
#include <QTest>

using namespace sluice;

namespace {

QRegularExpressionMatch find(const QString &pattern, const QString &line) {
  return QRegularExpression(pattern).match(line);
}

/// The expected lines, with FileCheck's variables as plain names.
QStringList checkLines(const QString &file, const QString &prefix = "CHECK") {
  QStringList lines;
  for (const auto &match :
       QRegularExpression("//\\s*" + prefix + "(?:-NEXT|-DAG)?: *(.*)").globalMatch(file))
    lines << match.captured(1).replace(QRegularExpression(R"(\[\[(\w+)[^\]]*\]\])"), "\\1");
  return lines;
}

/// The flows, chains or core's lock uses in lines of IR, with the names of locks and buffers
/// replaced by their IDs and positions. What a CHECK line leaves open is a `*`.
QStringList eventsIn(const QStringList &lines, bool ofCores) {
  QStringList events;
  QMap<QString, QString> names;
  int buffers = 0;
  bool inCore = false;
  for (const QString &line : lines) {
    if (const auto tile = find(R"((%\S+) = aie\.tile\((\d), (\d))", line); tile.hasMatch())
      names[tile.captured(1)] = tile.captured(2) + tile.captured(3);
    if (const auto lock = find(R"((%\S+) = aie\.lock\((%\S+), (\d+))", line); lock.hasMatch())
      names[lock.captured(1)] = names[lock.captured(2)] + "." + lock.captured(3);
    if (const auto buffer = find(R"((%\S+) = aie\.buffer)", line); buffer.hasMatch())
      names[buffer.captured(1)] = QString::number(buffers++);
    if (const auto holder = find(R"(aie\.(core|mem|memtile_dma)\()", line); holder.hasMatch())
      inCore = holder.captured(1) == "core";

    const auto op = find(R"(aie\.((flow|dma_start|dma_bd|use_lock)\(.*|next_bd .*))", line);
    if (!op.hasMatch() || inCore != ofCores)
      continue;
    QString event = op.captured(1).remove(", offset = 0 : i32");
    for (const auto &value : QRegularExpression("%[^ ,]+").globalMatch(op.captured(1)))
      event.replace(event.indexOf(value.captured()), value.capturedLength(),
                    names.value(value.captured(), "*"));
    events << event;
  }
  return events;
}

QString describe(const Bd &bd) {
  std::string shape;
  for (const Dimension &dimension : withNormalDimensions(bd).dimensions)
    shape += text("{0}x{1} ", dimension.wrap, dimension.step);
  return QString::fromStdString(text("{0} words as {1}iterated {2} packet {3} next {4}", bd.length,
                                     shape, bd.iteration.wrap, bd.packet ? raw(bd.packet->id) : -1,
                                     bd.next ? raw(*bd.next) : -1));
}

QStringList commandsIn(const Commands &commands) {
  QStringList all;
  const auto add = [&](const std::string &line) { all << QString::fromStdString(line); };
  for (const Command &command : commands)
    if (const auto *write = std::get_if<cmd::WriteBd>(&command.action)) {
      add(text("{0} BD {1}: {2}", write->tile, write->id, describe(*write->bd).toStdString()));
      add(text("patch {0} + {1}", write->bd->argument.value_or(ArgumentIndex{-1}),
               write->bd->address));
    } else if (const auto *push = std::get_if<cmd::Push>(&command.action)) {
      add(text("push {0} {1} {2} {3}", push->channel, push->first, push->runs, push->token));
    } else if (const auto *sync = std::get_if<cmd::Sync>(&command.action)) {
      add(text("sync {0} {1} {2}", sync->channel, sync->columns, sync->rows));
    }
  return all;
}

/// What commandsIn() should give for a CHECK line, or nothing.
std::string commandIn(const QString &line) {
  const auto field = [&](const QString &name) {
    return find("\\b" + name + " = (\\w+)", line).captured(1);
  };
  const auto number = [&](const QString &name) { return field(name).toInt(); };
  const ChannelId channel{
      {number("col"), number("row")}, Direction(number("direction")), number("channel")};
  if (line.contains("address_patch"))
    return text("patch {0} + {1}", number("arg_idx"),
                line.contains("offset") ? field("offset").toStdString() : "*");
  if (line.contains("push_to_queue"))
    return text("push {0} {1} {2} {3}", channel, number("bd_id"), number("repeat_count"),
                line.contains("async"));
  if (line.contains("tct_sync"))
    return text("sync {0} {1} {2}", channel, number("col_num"), number("row_num"));
  if (!line.contains("write_bd"))
    return {};

  Bd bd{.length = Words(number("buffer_length"))};
  const auto sizes = find(R"(sizes = array<i32: (\d+), (\d+), (\d+))", line);
  const auto strides = find(R"(strides = array<i32: (\d+), (\d+), (\d+))", line);
  for (int dimension = 0; dimension < 3; ++dimension)
    bd.dimensions[dimension] = {dimension < 2 ? sizes.captured(3 - dimension).toInt() : 0,
                                Words(std::max(1, strides.captured(3 - dimension).toInt()))};
  bd.iteration.wrap = std::max(1, number("iteration_size"));
  if (field("enable_packet") == "true")
    bd.packet = {PacketId{number("packet_id")}};
  if (field("use_next_bd") == "true")
    bd.next = BdId{number("next_bd")};
  return text("{0} BD {1}: {2}", channel.tile, number("bd_id"), describe(bd).toStdString());
}

/// As FileCheck would: the first of `expected` that does not come in its turn, or nothing.
QByteArray firstMissing(const QStringList &expected, const QStringList &actual) {
  qsizetype next = 0;
  for (const QString &line : expected) {
    const QString pattern = QRegularExpression::escape(line).replace("\\*", ".*");
    next = actual.indexOf(QRegularExpression(pattern), next) + 1;
    if (next == 0)
      return (line + "\nis not in\n" + actual.join('\n')).toUtf8();
  }
  return {};
}

} // namespace

/// iree-amd-aie's own pass tests.
class AmdaieCorpusTest : public QObject {
  Q_OBJECT

  /// A row for each case in the folder. Those that IREE refuses are left out, or taken alone.
  static void addCases(const QString &folder, bool valid = true) {
    QTest::addColumn<QString>("file");
    const QDir root(qEnvironmentVariable("SLUICE_CORPUS") + "/amdaie");
    QStringList paths;
    for (QDirIterator each(root.filePath(folder), {"*.mlir"}, QDir::Files,
                           QDirIterator::Subdirectories);
         each.hasNext();)
      paths << each.next();
    paths.sort();
    QVERIFY(!paths.empty());
    for (const QString &path : paths) {
      const QString file = QString::fromStdString(test::contentsOf(path.toStdString()));
      if (file.contains("expected-error") != valid && file.contains("amdaie."))
        QTest::newRow(qPrintable(root.relativeFilePath(path).remove(".mlir"))) << file;
    }
  }

private slots:
  void initTestCase() {
    if (!qEnvironmentVariableIsSet("SLUICE_CORPUS"))
      QSKIP("SLUICE_CORPUS is not set");
  }

  void printsWhatItReads_data() { addCases("ir_roundtrip"); }
  void printsWhatItReads() {
    QFETCH(const QString, file);
    const ir::Source first = ir::read(file.toStdString());
    QVERIFY(first.module);
    const std::string printed = ir::write(*first.module, first.syntax);
    const ir::Source second = ir::read(printed);
    QVERIFY2(second.module, printed.c_str());
    QCOMPARE(ir::write(*second.module, second.syntax), printed);
  }

  void refusesWhatIsInvalid_data() { addCases("ir_invalid", false); }
  void refusesWhatIsInvalid() {
    QFETCH(const QString, file);
    const auto snapshot = test::checkText(file.toStdString());
    const Problem *error = test::findProblem(*snapshot, "syntax");
    QVERIFY2(error != nullptr && error->location.line > 1, test::summaryOf(*snapshot));
  }

  void givesTheChains_data() { addCases("lower_to_aie"); }
  void givesTheChains() {
    QFETCH(const QString, file);
    const ir::Source source = ir::read(file.toStdString());
    QVERIFY(source.module);
    VERIFY_OK(passes::buildAmdaieChains(*source.module));
    VERIFY_OK(passes::convertAmdaieToAie(*source.module));
    const QStringList lines =
        QString::fromStdString(ir::write(*source.module, ir::Syntax::Iree)).split('\n');
    for (const bool ofCores : {false, true}) {
      const QStringList expected = eventsIn(checkLines(file), ofCores);
      const QByteArray missing = firstMissing(expected, eventsIn(lines, ofCores));
      QVERIFY2(missing.isEmpty(), missing);
      QVERIFY(ofCores || !expected.empty() || !file.contains(QRegularExpression("CHECK.*dma_bd")));
    }
  }

  void givesTheCommands_data() { addCases("controlcode_lowering"); }
  void givesTheCommands() {
    QFETCH(const QString, file);
    const auto snapshot = test::checkText(file.toStdString());
    QVERIFY2(snapshot->program.sequence, test::summaryOf(*snapshot));
    QStringList expected;
    for (const QString &line : checkLines(file))
      if (const std::string command = commandIn(line); !command.empty())
        expected << QString::fromStdString(command);
    QByteArray missing = firstMissing(expected, commandsIn(*snapshot->program.sequence));

    const ir::Source source = ir::read(file.toStdString());
    VERIFY_OK(passes::buildAmdaieChains(*source.module));
    const QString built = QString::fromStdString(ir::write(*source.module, source.syntax));
    missing += firstMissing(eventsIn(checkLines(file, "REPROGRAM"), false).filter("dma_bd"),
                            eventsIn(built.split('\n'), false));
    QVERIFY2(missing.isEmpty(), missing);
  }

  void givesTheWords_data() { addCases("controlcode_to_transaction"); }
  void givesTheWords() {
    QFETCH(const QString, file);
    const std::string words =
        checkLines(file).filter(QRegularExpression("^0x")).join('\n').remove("0x").toStdString();
    const Result<binary::Txn> expected = binary::decodeTxn(binary::viewOf(words));
    VERIFY_OK(expected);
    const auto snapshot = test::checkText(file.toStdString());
    QVERIFY2(snapshot->program.sequence, test::summaryOf(*snapshot));
    const auto exported =
        binary::decodeTxn(binary::encodeTxn(snapshot->program.device, *snapshot->program.sequence));
    VERIFY_OK(exported);
    const auto difference =
        binary::compareEffects(expected->commands, exported->commands, {.bdIds = false});
    QVERIFY2(!difference, difference ? difference->message.c_str() : "");
  }
};

QTEST_APPLESS_MAIN(AmdaieCorpusTest)
#include "AmdaieCorpusTest.moc"

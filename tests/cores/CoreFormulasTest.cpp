#include "engine/document/HostBuffers.h"
#include "tests/support/Support.h"

#include <QDir>
#include <QTest>

#include <cstring>
#include <functional>
#include <random>

using namespace sluice;

namespace {

/// Element `index` of the input.
using Input = std::function<std::int64_t(int index)>;

/// What a design leaves in the first `count` elements of one argument, as read from its source.
struct Formula {
  /// The corpus's folders, as a wildcard.
  QString designs;
  int input;
  int output;
  int count;
  std::function<std::int64_t(const Input &, int index)> value;
  std::string device;
  std::map<ArgumentIndex, std::int64_t> scalars;
};

auto plus(std::int64_t addend) {
  return [=](const Input &in, int index) { return in(index) + addend; };
}

/// Four cores each take 4096 bytes, and add 12, 13, 14 and 15.
std::int64_t plusByQuarter(const Input &in, int index) { return in(index) + 12 + (index / 4096); }

std::vector<Formula> formulas() {
  std::vector<Formula> all{
      {"add_12_i8_using_2d_dma_op_with_padding-*", 0, 2, 64 * 64,
       [](const Input &in, int index) {
         const int row = (index / 64) - 2;
         const int column = (index % 64) - 4;
         const bool isPadding = row < 0 || row >= 61 || column < 0 || column >= 56;
         return (isPadding ? 0 : in((row * 56) + column)) + 12;
       }},
      {"add_314_using_dma_op-*", 0, 2, 64, plus(314)},
      {"add_378_i32_using_dma_op_with_padding-*", 0, 2, 64,
       [](const Input &in, int index) {
         const int column = (index % 16) - 2;
         return (column < 0 || column >= 13 ? 0 : in((index / 16 * 13) + column)) + 378;
       }},
      {"add_maskwrite-*", 0, 0, 8,
       [](const Input &, int index) {
         const std::array<std::int64_t, 2> masked{0x17375777, 0x3A3C3E30};
         return (index < 2 ? masked[index] : 0x37373737) + 1;
       }},
      {"add_one_cpp_aiecc*", 0, 2, 64, plus(1)},
      {"add_one_objFifo*", 0, 2, 64, plus(41)},
      {"add_one_two-*", 0, 2, 64, plus(1), "design1"},
      {"add_one_two-*", 0, 2, 64, plus(2), "design2"},
      {"add_one_two_runlist-*", 0, 1, 64, plus(1)},
      {"add_one_two_txn-*", 0, 1, 64, plus(1), "add_one"},
      {"add_one_two_txn-*", 0, 1, 64, plus(102), "add_two"},
      {"add_one_using_dma-*", 0, 2, 64, plus(1)},
      {"ctrl_packet_reconfig-*", 0, 1, 64 * 64, plus(12)},
      {"ctrl_packet_reconfig_elf-*", 0, 1, 64 * 64, plus(3)},
      {"ctrl_packet_reconfig_1x4_cores-*", 0, 1, 4 * 4096, plusByQuarter},
      {"ctrl_packet_reconfig_4x1_cores-*", 0, 1, 4 * 4096, plusByQuarter},
      {"dynamic_conditional_passthrough",
       0,
       1,
       3 * 256,
       [](const Input &in, int index) { return in(index % 256); },
       "",
       {{ArgumentIndex{2}, 3}, {ArgumentIndex{3}, 1}}},
      {"dynamic_pingpong_*",
       0,
       1,
       5 * 256,
       [](const Input &in, int index) { return in(index % 256); },
       "",
       {{ArgumentIndex{2}, 5}}},
      {"loadpdi", 0, 0, 512, plus(2)},
      {"multi_source_packet_flow-*", 2, 2, 16,
       [](const Input &, int index) { return (index % 8) + (index < 8 ? 1 : 101); }},
      {"packet_flow_same_id_merge_3way", 0, 0, 3 * 256,
       [](const Input &, int index) { return 1 + (index / 256); }},
      {"packet_flow-*", 0, 2, 64 * 64, plus(12)},
      {"packet_flow_fanin-*", 0, 2, 2 * 4096,
       [](const Input &in, int index) { return in(index) + (index < 4096 ? 12 : 7); }},
      {"reconfigure_loadpdi", 0, 0, 16,
       [](const Input &in, int index) {
         const std::array addends{2, 3, 0, 2 + 3};
         return in(index) + addends[index / 4];
       }},
      {"reconfigure_loadpdi_persistent_memtile", 0, 0, 8,
       [](const Input &, int index) { return 11 * ((index % 4) + 1); }},
      {"static_L1_init-*", 0, 2, 256, [](const Input &in, int index) { return in(index) + index; }},
      {"vec_vec_add_tile_init-*", 0, 2, 256,
       [](const Input &in, int index) { return in(index) + index; }},
      {"xrt_handle_lifetime-*", 0, 2, 64, plus(1)}};
  for (const int pair : {0, 2, 4})
    for (const int addend : {1, 2})
      all.push_back({"add_multi_arg_runlist-*", pair, pair + 1, 64, plus(addend),
                     "aie_add_" + std::to_string(addend)});
  return all;
}

std::int64_t elementOf(const sim::Memory &memory, int bytes, int index) {
  std::int64_t element = 0;
  std::memcpy(&element, &memory.bytes.at(std::size_t(index) * bytes), bytes);
  return element;
}

} // namespace

/// Runs the corpus's hardware designs whose cores are scalar code, on random inputs.
class CoreFormulasTest : public QObject {
  Q_OBJECT

private slots:
  void initTestCase() {
    if (!qEnvironmentVariableIsSet("SLUICE_CORPUS"))
      QSKIP("SLUICE_CORPUS is not set");
  }

  void givesTheOutputOfItsFormula_data() {
    QTest::addColumn<QString>("file");
    QTest::addColumn<int>("formula");
    const QDir corpus(qEnvironmentVariable("SLUICE_CORPUS"));
    for (int index = 0; const Formula &formula : formulas()) {
      int found = 0;
      for (const QString generation : {"hardware", "hardware-2026-03"})
        for (const QString &design :
             QDir(corpus.filePath(generation)).entryList({formula.designs})) {
          const QString name = generation + "/" + design;
          QTest::addRow("%s #%d", qPrintable(name), index)
              << corpus.filePath(name + "/input.mlir") << index;
          ++found;
        }
      QVERIFY2(found > 0, qPrintable(formula.designs));
      ++index;
    }
  }

  void givesTheOutputOfItsFormula() {
    QFETCH(const QString, file);
    QFETCH(const int, formula);
    const Formula expected = formulas()[formula];
    const auto snapshot = test::checkFile(file.toStdString(),
                                          {.device = expected.device, .scalars = expected.scalars});
    QVERIFY2(snapshot->hasProgram, test::summaryOf(*snapshot));

    const Argument &input = snapshot->program.arguments.at(expected.input);
    const int bytes = input.layout.elementBits / 8;
    std::vector<std::uint8_t> random(input.size.value().count);
    std::ranges::generate(random, std::mt19937(formula));
    const sim::Memory in(random);
    const sim::Trace trace =
        document::simulateData(*snapshot, {{ArgumentIndex{expected.input}, in}});
    QVERIFY2(trace.outcome == sim::Outcome::Finished, test::summaryOf(*snapshot));

    const sim::Memory &out = trace.dispatches.at(0).arguments.at(ArgumentIndex{expected.output});
    QCOMPARE(std::count(out.known.begin(), out.known.begin() + (expected.count * bytes), 0), 0);
    const std::int64_t mask = (std::int64_t{1} << input.layout.elementBits) - 1;
    std::vector<std::int64_t> actual;
    std::vector<std::int64_t> wanted;
    for (int index = 0; index < expected.count; ++index) {
      actual.push_back(elementOf(out, bytes, index));
      wanted.push_back(expected.value([&](int at) { return elementOf(in, bytes, at); }, index) &
                       mask);
    }
    // Where packets merge, the source does not say which comes first.
    if (file.contains("multi_source") || file.contains("merge"))
      std::ranges::sort(actual);
    QCOMPARE(actual, wanted);
  }
};

QTEST_APPLESS_MAIN(CoreFormulasTest)
#include "CoreFormulasTest.moc"

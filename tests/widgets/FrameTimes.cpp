// Measures how long the drawn views take for a frame while they are zoomed and panned, or
// with --window, how long the main window takes for whole gestures.

#include "engine/document/Snapshot.h"
#include "tests/widgets/WindowTimes.h"
#include "widgets/array/ArrayView.h"
#include "widgets/bds/BdView.h"
#include "widgets/state/StateView.h"
#include "widgets/timeline/TimelineView.h"

#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/raw_ostream.h>

#include <QApplication>
#include <QCommandLineParser>
#include <QLoggingCategory>

#include <algorithm>
#include <ctime>
#include <random>

using namespace sluice;
using namespace sluice::widgets;

namespace {

constexpr int columns = 8;
constexpr int lanes = 2;

/// A ring of BDs, each of which takes one lock and gives another.
QString ring(const QString &direction, const QString &takes, const QString &gives) {
  constexpr int bds = 8;
  QString ir = "%$D_$N = aie.dma_start($D, $L, ^$D_$L_0, ^after_$D_$L)\n";
  for (int bd = 0; bd < bds; ++bd)
    ir += QString("^$D_$L_%1:\n"
                  "aie.use_lock(%%2_$N, AcquireGreaterEqual, 1)\n"
                  "aie.dma_bd(%buffer_$N : memref<128xi32>, %3, 16)\n"
                  "aie.use_lock(%%4_$N, Release, 1)\n"
                  "aie.next_bd ^$D_$L_%5\n")
              .arg(QString::number(bd), takes, QString::number(16 * bd), gives,
                   QString::number((bd + 1) % bds));
  return QString(ir + "^after_$D_$L:\n").replace("$D", direction);
}

/// Two streams through each memtile of an npu2, cut into so many pieces that they make `runs` BD
/// runs, and twice as many uses of locks.
std::string relays(std::int64_t runs) {
  QString device;
  QString sequence;
  QString waits;
  for (int column = 0; column < columns; ++column) {
    QString tiles = "%shim$C = aie.tile($C, 0)\n%mem$C = aie.tile($C, 1)\n";
    QString dma = "aie.memtile_dma(%mem$C) {\n";
    for (int lane = 0; lane < lanes; ++lane) {
      const auto named = [&](QString ir) {
        return ir.replace("$N", "$C_$L")
            .replace("$C", QString::number(column))
            .replace("$L", QString::number(lane));
      };
      tiles += named("%buffer_$N = aie.buffer(%mem$C) : memref<128xi32>\n"
                     "%free_$N = aie.lock(%mem$C) {init = 8 : i32}\n"
                     "%full_$N = aie.lock(%mem$C) {init = 0 : i32}\n"
                     "aie.flow(%shim$C, DMA : $L, %mem$C, DMA : $L)\n"
                     "aie.flow(%mem$C, DMA : $L, %shim$C, DMA : $L)\n"
                     "aie.shim_dma_allocation @in_$N(%shim$C, MM2S, $L)\n"
                     "aie.shim_dma_allocation @out_$N(%shim$C, S2MM, $L)\n");
      dma += named(ring("S2MM", "free", "full") + ring("MM2S", "full", "free"));
      const QString copy = "aiex.npu.dma_memcpy_nd(%$A[0, 0, 0, $O][1, 1, 1, $W][0, 0, 0, 1]) "
                           "{id = $I : i64, metadata = @$A_$N} : memref<$Txi32>\n";
      const std::int64_t words = std::max<std::int64_t>(1, runs / (2 * columns * lanes)) * 16;
      for (const int out : {0, 1})
        sequence += named(QString(copy)
                              .replace("$A", out != 0 ? "out" : "in")
                              .replace("$I", QString::number(2 * lane + out))
                              .replace("$O", QString::number(words * (column * lanes + lane)))
                              .replace("$W", QString::number(words)));
      waits += named("aiex.npu.dma_wait {symbol = @out_$N}\n");
    }
    device += QString(tiles + dma + "aie.end\n}\n").replace("$C", QString::number(column));
  }
  return QString("aie.device(npu2) {\n" + device +
                 "aie.runtime_sequence(%in: memref<$Txi32>, %out: memref<$Txi32>) {\n" + sequence +
                 waits + "}\n}\n")
      .replace("$T", QString::number(runs * 8 + 256))
      .toStdString();
}

/// In CPU milliseconds, which other programs do not disturb.
template <typename Work>
double timeOf(const Work &work) {
  const std::clock_t start = std::clock();
  work();
  return 1000.0 * double(std::clock() - start) / CLOCKS_PER_SEC;
}

/// Each frame has a new range, from the whole trace down to a few cycles, so no picture is reused.
void measure(const char *name, QWidget &&view, QSize size, ViewState &state) {
  view.resize(size);
  view.show();
  QApplication::processEvents();
  std::mt19937 random(1);
  std::vector<double> frames;
  const std::int64_t all = state.extent().until.count;
  for (std::int64_t length = all; length > 50; length = length * 10 / 11) {
    const Cycles from(std::uniform_int_distribution<std::int64_t>(0, all - length)(random));
    frames.push_back(timeOf([&] {
      state.setRange({from, from + Cycles(length)});
      state.setCursor(from + Cycles(length / 2));
      // Twice, since a plot first replots and then paints.
      QApplication::processEvents();
      QApplication::processEvents();
    }));
  }
  std::ranges::sort(frames);
  if (!frames.empty())
    llvm::outs() << llvm::formatv("| {0} | {1} × {2} | {3:f1} ms | {4:f1} ms | 16 ms{5} |\n", name,
                                  size.width(), size.height(), frames[frames.size() / 2],
                                  frames.back(), frames.back() > 16 ? ", missed" : "");
}

} // namespace

int main(int argc, char **argv) {
  const QApplication application(argc, argv);
  // The offscreen platform warns at each change of a window's size limits.
  QLoggingCategory::setFilterRules("default.warning=false");
  QCommandLineParser parser;
  parser.addHelpOption();
  parser.addOption({"runs", "BD runs of the design that is used without a FILE.", "N", "10000000"});
  parser.addOption(
      {"window", "Time gestures in the main window instead. Run in the source folder."});
  parser.addOption({"only", "Only the gestures whose names contain this.", "TEXT"});
  parser.addOption({"repetitions", "Of each gesture; the median counts.", "N", "5"});
  QCommandLineOption paintOnce("paint-once");
  paintOnce.setFlags(QCommandLineOption::HiddenFromHelp);
  parser.addOption(paintOnce);
  parser.addPositionalArgument("FILE", "A design to draw, or to open as well.", "[FILE]");
  parser.process(application);

  const QStringList files = parser.positionalArguments();
  if (parser.isSet(paintOnce)) {
    benchmark::paintOnce(files.value(0));
    return 0;
  }
  if (parser.isSet("window")) {
    benchmark::measureWindow(parser.value("only"), files.value(0),
                             std::max(1, parser.value("repetitions").toInt()));
    return 0;
  }
  const Result<document::Source> source =
      files.isEmpty() ? document::Source{.bytes = relays(parser.value("runs").toLongLong())}
                      : document::readSource(files.front().toStdString());
  const document::SnapshotPtr snapshot =
      source ? document::analyse(*source) : document::failedSnapshot({}, source.error());
  if (!snapshot->hasProgram) {
    llvm::errs() << document::describe(snapshot->report.problems.front(), *snapshot);
    return 2;
  }

  ViewState state;
  const double indexing = timeOf([&] { state.setSnapshot(snapshot); });
  llvm::outs() << llvm::formatv("{0:N} BD runs on {1} channels, indexed in {2:f1} ms\n\n",
                                snapshot->trace.bdRunCount(), snapshot->trace.channels.size(),
                                indexing);
  llvm::outs() << "| View | Pixels | Median | Worst | Target |\n|---|---|---|---|---|\n";
  // The panels of a 2560 x 1440 window, and then a timeline that fills it.
  measure("Timeline", TimelineView(state), {1500, 500}, state);
  measure("BD IDs", BdView(state), {1500, 500}, state);
  measure("Array", ArrayView(state), {660, 680}, state);
  measure("State", StateView(state), {660, 320}, state);
  measure("Timeline", TimelineView(state), {2560, 1440}, state);
  return 0;
}

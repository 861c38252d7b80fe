#include "engine/document/remedy/Remedy.h"
#include "engine/target/Text.h"
#include "tests/fit/Generator.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/raw_ostream.h>

#include <CLI/CLI.hpp>

#include <algorithm>
#include <ctime>

namespace {

using namespace sluice;
using document::Detail;

constexpr std::array strategies{fit::Strategy::Auto, fit::Strategy::Finite, fit::Strategy::Reset};
constexpr int memtileBank = 24;
constexpr Words largeBd(1024);

class Sample {
public:
  void add(double value) { m_values.push_back(value); }

  /// "median (90th percentile) of n".
  [[nodiscard]] std::string summary() {
    if (m_values.empty())
      return "none";
    std::ranges::sort(m_values);
    return text("{0:F2} ({1:F2}) of {2}", m_values[m_values.size() / 2],
                m_values[m_values.size() * 9 / 10], m_values.size());
  }

private:
  std::vector<double> m_values;
};

/// The measures of one strategy.
struct Column {
  Sample waitsWhereFolding;
  Sample waitsOfOneCut;
  Sample waitsOfSeveralCuts;
  Sample bytesPerRun;
  Sample timeOfLargeBds;
  Sample time;
  Sample seconds;
  int failures = 0;
};

/// The runs beyond a bank's first fill, in fills, for the worst bank.
double waitBound(const sim::Trace &trace) {
  std::map<BankId, std::int64_t> runs;
  double bound = 0;
  for (const sim::ChannelTrace &channel : trace.channels)
    if (channel.id.tile.kind() == TileKind::Memtile) {
      const std::int64_t total = runs[bankOf(channel.id)] += std::ssize(channel.runs);
      bound = std::max(bound, static_cast<double>(total - memtileBank) / memtileBank);
    }
  return bound;
}

Words averageBd(const sim::Trace &trace) {
  Words words;
  std::int64_t runs = 0;
  for (const sim::ChannelTrace &channel : trace.channels)
    if (channel.id.tile.kind() != TileKind::Shim)
      for (const sim::BdRun &run : channel.runs) {
        words += trace.bdOf(run).length;
        ++runs;
      }
  return Words(words.count / runs);
}

int drivenChannels(const Program &program) {
  std::set<ChannelId> channels;
  for (const Command &command : *program.sequence)
    if (const auto *push = std::get_if<cmd::Push>(&command.action);
        push && push->channel.tile.row > 0)
      channels.insert(push->channel);
  return static_cast<int>(channels.size());
}

/// Returns the result's time.
Cycles measure(const document::Snapshot &original, fit::Strategy strategy, bool folds,
               Column &column) {
  const std::clock_t start = std::clock();
  const auto remedy = document::fitDesign(original, {.strategy = strategy}, {}, Detail::ReportOnly);
  column.seconds.add(static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
  if (!remedy) {
    ++column.failures;
    return never;
  }
  const document::Figures &figures = remedy->figures;
  const auto added = static_cast<double>(figures.waits - remedy->before.waits);
  const double bound = waitBound(original.trace);
  const int driven = drivenChannels(remedy->result->program);
  if (folds)
    column.waitsWhereFolding.add(added);
  if (driven > 0 && bound >= 1)
    (driven == 1 ? column.waitsOfOneCut : column.waitsOfSeveralCuts)
        .add(static_cast<double>(figures.waits) / bound);
  column.bytesPerRun.add(static_cast<double>((*figures.txnBytes - *remedy->before.txnBytes).count) /
                         static_cast<double>(figures.bdRuns));
  const double slowdown =
      static_cast<double>(figures.cycles.count) / static_cast<double>(remedy->before.cycles.count);
  column.time.add(slowdown);
  if (averageBd(original.trace) >= largeBd)
    column.timeOfLargeBds.add(slowdown);
  return figures.cycles;
}

void print(std::array<Column, strategies.size()> &columns) {
  const auto row = [&](const char *name, Sample Column::*sample) {
    llvm::outs() << "| " << name;
    for (Column &column : columns)
      llvm::outs() << " | " << (column.*sample).summary();
    llvm::outs() << " |\n";
  };
  llvm::outs() << "| Median (90th percentile) of n designs | `auto` | `finite` | `reset` "
                  "|\n|---|---|---|---|\n";
  row("Added waits where a fold exists", &Column::waitsWhereFolding);
  row("All waits / bound, one channel cut", &Column::waitsOfOneCut);
  row("All waits / bound, several cut", &Column::waitsOfSeveralCuts);
  row("Added TXN bytes per BD run", &Column::bytesPerRun);
  row("Time / unlimited IDs, BDs of 1024 words or more", &Column::timeOfLargeBds);
  row("Time / unlimited IDs, all", &Column::time);
  row("CPU seconds to fit", &Column::seconds);
}

} // namespace

int main(int argc, char **argv) {
  CLI::App app("Measures the waits, TXN bytes and simulated time of fitted designs");
  std::uint32_t designs = 200;
  std::optional<std::uint32_t> shown;
  app.add_option("--designs", designs, "How many to generate");
  app.add_option("--print", shown, "Print the design of this seed instead");
  CLI11_PARSE(app, argc, argv);
  if (shown) {
    llvm::outs() << test::generateDesign(*shown);
    return 0;
  }

  std::array<Column, strategies.size()> columns;
  int tooLarge = 0;
  int slower = 0;
  for (std::uint32_t seed = 0; seed < designs; ++seed) {
    const auto original =
        document::analyse({.bytes = test::generateDesign(seed)}, {}, {}, Detail::ReportOnly);
    if (original->report.verdict != Verdict::DoesNotFit)
      continue;
    ++tooLarge;
    const bool folds =
        document::fitDesign(*original, {.strategy = fit::Strategy::Fold}, {}, Detail::ReportOnly)
            .has_value();
    std::vector<Cycles> times;
    for (auto [strategy, column] : llvm::zip(strategies, columns))
      times.push_back(measure(*original, strategy, folds, column));
    slower += times.front() > std::ranges::min(times);
  }
  print(columns);
  int failures = 0;
  for (const Column &column : columns)
    failures += column.failures;
  llvm::outs() << text("\n{0} of {1} did not fit. {2} of their fits failed, and auto was slower "
                       "than another in {3}.\n",
                       tooLarge, plural(designs, "design"), failures, slower);
  return failures > 0;
}

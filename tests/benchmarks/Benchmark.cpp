#include "engine/document/Edit.h"
#include "engine/document/Files.h"
#include "engine/sim/Simulator.h"
#include "engine/target/Text.h"
#include "tests/benchmarks/Designs.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Program.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include <chrono>
#include <ctime>
#include <stdexcept>

namespace sluice::benchmark {
namespace {

using Path = std::filesystem::path;
using Generator = std::function<void(llvm::raw_ostream &)>;
using Arguments = std::vector<std::string>;

struct Settings {
  Path cli;
  Path peer;
  Path corpus;
  Path folder;
  bool marchSyntax = false;
  bool smoke = false;
  int repetitions = 5;
};

struct Cost {
  /// User and system time together.
  double seconds = 0;
  double wallSeconds = 0;
  double megabytes = 0;
};

std::string duration(double seconds) {
  return seconds < 1 ? text("{0:F1} ms", seconds * 1e3) : text("{0:F2} s", seconds);
}

std::string toString(const Cost &cost) {
  return duration(cost.seconds) + (cost.megabytes > 0 ? text(", {0:F0} MB", cost.megabytes) : "");
}

void row(const std::vector<std::string> &cells) {
  llvm::outs() << "| " << llvm::join(cells, " | ") << " |\n";
  llvm::outs().flush();
}

void table(const std::string &title, const std::vector<std::string> &columns) {
  llvm::outs() << '\n' << title << "\n\n";
  row(columns);
  row(std::vector<std::string>(columns.size(), "---"));
}

std::string target(const std::string &goal, bool met) { return goal + (met ? "" : ", missed"); }

std::string generated(const Generator &generate) {
  std::string ir;
  llvm::raw_string_ostream stream(ir);
  generate(stream);
  return ir;
}

document::SnapshotPtr completing(std::string ir) {
  document::SnapshotPtr snapshot = document::analyse({.bytes = std::move(ir)});
  if (snapshot->report.verdict != Verdict::Completes)
    throw std::runtime_error(document::describe(snapshot->report.problems.front(), *snapshot));
  return snapshot;
}

std::size_t bytesOf(const sim::Trace &trace) {
  std::size_t bytes = std::span(trace.commands).size_bytes() + std::span(trace.bds).size_bytes();
  for (const sim::ChannelTrace &channel : trace.channels)
    bytes += std::span(channel.runs).size_bytes() + std::span(channel.tasks).size_bytes();
  for (const sim::LockTrace &lock : trace.locks)
    bytes += std::span(lock.events).size_bytes();
  for (const sim::Inbox &inbox : trace.inboxes)
    bytes += std::span(inbox.deliveries).size_bytes();
  return bytes;
}

class Benchmark {
public:
  explicit Benchmark(Settings settings) : m_settings(std::move(settings)) {}

  /// A child's peak memory is never less than its parent's, so the work in this process comes last.
  void run() {
    compareWithPeer();
    measureScaling();
    table("Other work", {"Work", "Result", "Target"});
    measureFit();
    measureCorpus();
    measureEditing();
    measureSimulation();
  }

private:
  [[nodiscard]] int scaled(int size) const { return m_settings.smoke ? size / 500 * 2 + 2 : size; }
  [[nodiscard]] std::string file(const std::string &name) const { return m_settings.folder / name; }

  [[nodiscard]] std::string input(const std::string &name, const Generator &generate) const {
    std::error_code error;
    llvm::raw_fd_ostream stream(file(name + ".mlir"), error);
    if (error)
      throw std::runtime_error(
          text("cannot write {0}: {1}\n", file(name + ".mlir"), error.message()));
    generate(stream);
    return file(name + ".mlir");
  }

  [[nodiscard]] std::string sequence(int transfers, TransferStyle style) const {
    const ir::Syntax syntax =
        m_settings.marchSyntax ? ir::Syntax::March2026 : ir::Syntax::August2026;
    return input(
        text("{0}-{1}", style == TransferStyle::Memcpy ? "memcpy" : "tasks", transfers),
        [&](llvm::raw_ostream &out) { writeLongSequence(out, scaled(transfers), style, syntax); });
  }

  [[nodiscard]] std::string relay(int runs) const {
    return input(text("relay-{0}", runs), [&](llvm::raw_ostream &out) {
      writeRelay(out, scaled(runs) / 34 * 2 + 2, 1024, 16);
    });
  }

  /// The best of several runs, each of which must end with one of the given codes.
  [[nodiscard]] Cost measure(const Arguments &command,
                             std::initializer_list<int> mayExit = {0}) const {
    const std::vector<llvm::StringRef> arguments(command.begin(), command.end());
    const std::string log = file("log.txt");
    Cost best{std::numeric_limits<double>::max(), std::numeric_limits<double>::max()};
    for (int i = 0; i < m_settings.repetitions && (i == 0 || best.seconds < 10); ++i) {
      std::filesystem::remove(log);
      std::optional<llvm::sys::ProcessStatistics> used;
      const auto began = std::chrono::steady_clock::now();
      const int code =
          llvm::sys::ExecuteAndWait(arguments.front(), arguments, std::nullopt,
                                    {llvm::StringRef(), llvm::StringRef(log), llvm::StringRef(log)},
                                    0, 0, nullptr, nullptr, &used);
      const std::chrono::duration<double> wall = std::chrono::steady_clock::now() - began;
      if (!llvm::is_contained(mayExit, code) || !used)
        throw std::runtime_error(text("{0} ended with {1}:\n{2}", llvm::join(command, " "), code,
                                      document::readFile(log).value_or("")));
      best = {std::min(best.seconds, std::chrono::duration<double>(used->TotalTime).count()),
              std::min(best.wallSeconds, wall.count()),
              static_cast<double>(used->PeakMemory) / 1024};
    }
    return best;
  }

  [[nodiscard]] Cost measurePeer(const std::string &design, bool configuration) const {
    Arguments lower{m_settings.peer / "aie-opt",
                    design,
                    "-o",
                    file("peer.mlir"),
                    "--aie-objectFifo-stateful-transform",
                    "--aie-assign-lock-ids",
                    "--aie-assign-bd-ids",
                    "--aie-assign-buffer-addresses"};
    if (configuration) {
      lower.emplace_back("--aie-create-pathfinder-flows");
      return measure(lower);
    }
    llvm::append_values(lower, "--aie-substitute-shim-dma-allocations",
                        "--aie-assign-runtime-sequence-bd-ids", "--aie-dma-tasks-to-npu",
                        "--aie-dma-to-npu");
    const Cost first = measure(lower);
    const Cost second = measure({m_settings.peer / "aie-translate", "--aie-npu-to-binary",
                                 file("peer.mlir"), "-o", file("peer.bin")});
    return {first.seconds + second.seconds, first.wallSeconds + second.wallSeconds,
            std::max(first.megabytes, second.megabytes)};
  }

  void compareWithPeer() const {
    struct Case {
      std::string title;
      std::string design;
      Cost baseline;
      int speedUp;
      bool configuration = false;
    };
    using enum TransferStyle;
    const std::vector<Case> cases{
        {"Add one, through fifos", input("add-one", writeAddOne), {0.071, 0, 102}, 5},
        {"1,000 transfers, memcpy", sequence(1'000, Memcpy), {0.25}, 5},
        {"1,000 transfers, tasks", sequence(1'000, Tasks), {0.17}, 5},
        {"10,000 transfers, memcpy", sequence(10'000, Memcpy), {1.67}, 10},
        {"10,000 transfers, tasks", sequence(10'000, Tasks), {1.85}, 10},
        {"100,000 transfers, memcpy", sequence(100'000, Memcpy), {19.2, 0, 374}, 15},
        {"100,000 transfers, tasks", sequence(100'000, Tasks), {54.6, 0, 808}, 15},
        {"32 cores, 64 fifos, `--config`",
         input("array", [](llvm::raw_ostream &out) { writeArray(out, 8); }),
         {0.52},
         10,
         true}};

    const bool hasPeer = !m_settings.peer.empty();
    table(hasPeer ? "`export`, full check included, against mlir-aie in this run"
                  : "`export`, full check included, against a stated baseline of mlir-aie from "
                    "another run",
          {"Work", "Sluice", "Wall time", hasPeer ? "Peer" : "Baseline", "Ratio", "Target"});
    for (const Case &work : cases) {
      const Cost own = measure({m_settings.cli, "export", work.design,
                                work.configuration ? "--config" : "--txn", file("out.bin")});
      const Cost peer = hasPeer ? measurePeer(work.design, work.configuration) : work.baseline;
      const double ratio = peer.seconds / own.seconds;
      const bool lean = peer.megabytes == 0 || own.megabytes <= peer.megabytes;
      row({work.title, toString(own), duration(own.wallSeconds), toString(peer),
           text("{0:F1}x", ratio),
           target(text("{0}x", work.speedUp), ratio >= work.speedUp && lean)});
    }
  }

  void measureScaling() const {
    table("Ten times the input", {"Command", "10,000", "100,000", "Time", "Memory", "Target"});
    const auto compare = [&](const std::string &title,
                             const std::function<Arguments(int size)> &command) {
      const Cost small = measure(command(10'000));
      const Cost large = measure(command(100'000));
      const double time = large.seconds / small.seconds;
      const double memory = large.megabytes / small.megabytes;
      row({title, toString(small), toString(large), text("{0:F1}x", time), text("{0:F1}x", memory),
           target("12x", std::max(time, memory) <= 12)});
    };
    const std::string cli = m_settings.cli;
    const auto tasks = [&](int size) { return sequence(size, TransferStyle::Tasks); };
    const auto txn = [&](int size) { return file(text("{0}.txn", size)); };
    compare("`check`", [&](int size) { return Arguments{cli, "check", tasks(size)}; });
    compare("`export --optimize`", [&](int size) {
      return Arguments{cli,     "export",  tasks(size), "--optimize",
                       "--txn", txn(size), "--config",  file("config.bin")};
    });
    compare("`export --mlir`", [&](int size) {
      return Arguments{cli, "export", tasks(size), "--mlir", file("out.mlir")};
    });
    compare("`disasm`", [&](int size) {
      return Arguments{cli, "disasm", txn(size), "--with", file("config.bin")};
    });
    compare("`sim --trace`", [&](int size) {
      return Arguments{cli, "sim", tasks(size), "--trace", file("trace.json")};
    });
    compare("`fit`", [&](int size) {
      return Arguments{cli, "fit", relay(size), "-o", file(text("fitted-{0}.mlir", size))};
    });
    compare("`diff`", [&](int size) {
      return Arguments{cli, "diff", relay(size), file(text("fitted-{0}.mlir", size))};
    });
  }

  void measureFit() const {
    for (const char *strategy : {"auto", "finite", "reset"}) {
      const Cost cost = measure(
          {m_settings.cli, "fit", relay(100'000), "--strategy", strategy, "-o", file("out.mlir")});
      row({text("`fit --strategy {0}`, 100,000 BD runs, verified", strategy), toString(cost),
           target("2 s", cost.seconds <= 2)});
    }
  }

  void measureCorpus() const {
    if (m_settings.corpus.empty())
      return;
    std::pair<Cost, std::string> slowest;
    for (const auto &entry : std::filesystem::directory_iterator(m_settings.corpus / "field")) {
      if (!entry.is_directory())
        continue;
      const Cost cost =
          measure({m_settings.cli, "check", entry.path() / "input.mlir"}, {0, 1, 2, 3});
      if (cost.seconds > slowest.first.seconds)
        slowest = {cost, entry.path().filename()};
    }
    row({text("`check` of the slowest field design, {0}", slowest.second), toString(slowest.first),
         target("0.5 s", slowest.first.seconds <= 0.5)});
  }

  [[nodiscard]] double bestSeconds(const std::function<void()> &work) const {
    double best = std::numeric_limits<double>::max();
    for (int i = 0; i < m_settings.repetitions; ++i) {
      const std::clock_t began = std::clock();
      work();
      best = std::min(best, static_cast<double>(std::clock() - began) / CLOCKS_PER_SEC);
    }
    return best;
  }

  void measureEditing() const {
    const document::SnapshotPtr matmul =
        completing(*document::readFile(input("matmul", writeMatmul)));
    const document::edit::SetNumber deeper{matmul->transfers.front().location,
                                           document::edit::Field::Depth, 3};
    const double seconds =
        bestSeconds([&] { completing(document::applyEdit(*matmul, deeper).value()); });
    row({"Edit to new snapshot, 16-core matmul of 512 cubed", duration(seconds),
         target("50 ms, views included", seconds <= 0.05)});
  }

  void measureSimulation() const {
    const auto relayOf = [](int blocks, int words) {
      return completing(
          generated([&](llvm::raw_ostream &out) { writeRelay(out, blocks, words, 1); }));
    };
    const document::SnapshotPtr many = relayOf(scaled(1'000'000), 64);
    const double rate = static_cast<double>(many->trace.bdRunCount()) /
                        bestSeconds([&] { sim::simulate(many->program); });
    // What a run adds, as against what the design's commands and BDs take however often they run.
    const document::SnapshotPtr few = relayOf(2, 64);
    const double size = static_cast<double>(bytesOf(many->trace) - bytesOf(few->trace)) /
                        static_cast<double>(many->trace.bdRunCount() - few->trace.bdRunCount());
    row({"Simulation without data", text("{0:F1} million BD runs a second", rate / 1e6),
         target("5 million", rate >= 5e6)});
    row({"Trace of a BD run with two lock uses", text("{0:F1} bytes", size),
         target("48 bytes", size <= 48)});

    const document::SnapshotPtr large = relayOf(scaled(2'000), 8192);
    const std::vector<std::uint8_t> bytes(large->program.arguments.front().size->count, 1);
    sim::Settings settings{.data = sim::DataMode::Exact};
    settings.inputs.emplace_back()[ArgumentIndex{0}] = sim::Memory(bytes);
    // Each byte makes two transfers: to the memtile, and back.
    const double speed =
        2.0 * bytes.size() / bestSeconds([&] { sim::simulate(large->program, settings); });
    row({"Simulation with data, contiguous", text("{0:F2} GB/s", speed / 1e9),
         target("1 GB/s", speed >= 1e9)});
  }

  Settings m_settings;
};

} // namespace
} // namespace sluice::benchmark

int main(int argc, char **argv) {
  using namespace sluice::benchmark;
  Settings settings{
      .cli =
          Path(llvm::sys::fs::getMainExecutable(argv[0], nullptr)).replace_filename("sluice-cli")};
  CLI::App app("Times Sluice on generated designs, and prints Markdown tables.");
  app.add_option("--peer", settings.peer, "The folder of mlir-aie's aie-opt and aie-translate")
      ->check(CLI::ExistingDirectory);
  app.add_flag("--march-syntax", settings.marchSyntax, "For a peer from before July 2026");
  app.add_option("--corpus", settings.corpus, "Also check each design in its field folder")
      ->check(CLI::ExistingDirectory);
  app.add_option("--keep", settings.folder, "Leave the designs in this folder")
      ->check(CLI::ExistingDirectory);
  app.add_option("--repetitions", settings.repetitions, "Of which the best counts")
      ->check(CLI::PositiveNumber);
  app.add_flag("--smoke", settings.smoke, "Run once on tiny designs. The figures mean nothing");
  CLI11_PARSE(app, argc, argv);

  llvm::SmallString<128> temporary;
  if (settings.folder.empty() &&
      !llvm::sys::fs::createUniqueDirectory("sluice-benchmark", temporary))
    settings.folder = temporary.c_str();
  if (settings.smoke)
    settings.repetitions = 1;
  int code = 0;
  try {
    Benchmark(settings).run();
  } catch (const std::exception &error) {
    llvm::errs() << "error: " << error.what() << '\n';
    code = 1;
  }
  if (!temporary.empty())
    std::filesystem::remove_all(temporary.c_str());
  return code;
}

#include "app/cli/Request.h"

#include "app/cli/Output.h"
#include "engine/program/ProblemKinds.h"
#include "engine/target/Text.h"

#include <llvm/ADT/StringExtras.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include <functional>

namespace sluice::cli {
namespace {

using document::ExportFormat;

constexpr int maxDispatches = 10'000;

/// Adds options to one subcommand.
class OptionAdder {
public:
  /// Returns false if the value is wrong.
  using Reader = std::function<bool(llvm::StringRef value)>;
  using PairReader = std::function<bool(llvm::StringRef key, llvm::StringRef value)>;

  explicit OptionAdder(CLI::App *command) : m_command(command) {}

  CLI::Option *value(const std::string &name, const std::string &form, const std::string &help,
                     const Reader &read) {
    const auto readAll = [=](const CLI::results_t &values) {
      for (const std::string &given : values)
        if (!read(given))
          throw CLI::ValidationError(text("{0} takes {1}, not '{2}'", name, form, given));
      return true;
    };
    return m_command->add_option(name, readAll, help)->type_name(form);
  }

  /// KEY=VALUE, which may be repeated.
  void pairs(const std::string &name, const std::string &form, const std::string &help,
             const PairReader &read) {
    value(name, form, help, [=](llvm::StringRef given) {
      const auto [key, rest] = given.split('=');
      return !key.empty() && !rest.empty() && read(key, rest);
    })->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  }

  CLI::Option *path(const std::string &name, const std::string &help, std::filesystem::path &into) {
    return value(name, "FILE", help, [&into](llvm::StringRef given) {
      into = given.str();
      return !given.empty();
    });
  }

  void symbol(const std::string &name, const std::string &help, std::string &into) {
    value(name, "NAME", help, [&into](llvm::StringRef given) {
      into = given.ltrim('@');
      return true;
    });
  }

  template <typename Choice, typename Target>
  void choice(const std::string &name, const std::string &help, Target &into,
              const std::map<std::string, Choice> &choices) {
    value(name, llvm::join(llvm::make_first_range(choices), "|"), help,
          [&into, choices](llvm::StringRef given) {
            const auto found = choices.find(given.str());
            if (found != choices.end())
              into = found->second;
            return found != choices.end();
          });
  }

  void flag(const std::string &name, const std::string &help, bool &into) {
    m_command->add_flag_callback(name, [&into] { into = true; }, help);
  }

private:
  CLI::App *m_command;
};

/// Decimal, or hexadecimal after 0x.
template <typename Integer>
bool readInteger(llvm::StringRef digits, Integer &into) {
  const bool hexadecimal = digits.consume_front_insensitive("0x");
  return !digits.getAsInteger(hexadecimal ? 16 : 10, into);
}

template <typename Value>
bool setArgument(std::map<ArgumentIndex, Value> &into, llvm::StringRef position, Value value) {
  std::uint16_t index = 0;
  return readInteger(position, index) && into.emplace(ArgumentIndex{index}, value).second;
}

bool readLockUse(llvm::StringRef given, std::vector<sim::KernelModel::LockUse> &into) {
  const auto [lock, amount] = given.split(':');
  sim::KernelModel::LockUse &use = into.emplace_back(sim::KernelModel::LockUse{lock.str()});
  return amount.empty() ||
         (readInteger(amount, use.value) && use.value > 0 && use.value <= maxLockValue);
}

void addDesignOptions(OptionAdder add, Request &request) {
  using llvm::StringRef;
  document::Options &options = request.options;
  add.symbol("--device", "The aie.device, if there are several", options.device);
  add.symbol("--sequence", "The runtime sequence, if there are several", options.sequence);
  add.pairs("--arg", "N=VALUE", "The value of the sequence's scalar argument N, counted from 0",
            [&](StringRef position, StringRef given) {
              std::int64_t value = 0;
              return readInteger(given, value) && setArgument(options.scalars, position, value);
            });
  add.value("--dispatches", text("1..{0}", maxDispatches), "How often the sequence runs in a row",
            [&](StringRef given) {
              const bool isNumber = readInteger(given, options.dispatches);
              request.dispatches = options.dispatches;
              return isNumber && options.dispatches >= 1 && options.dispatches <= maxDispatches;
            });
  add.choice<passes::AllocationScheme>(
      "--alloc-scheme", "As given to aiecc", options.allocScheme,
      {{"bank-aware", passes::AllocationScheme::BankAware},
       {"basic-sequential", passes::AllocationScheme::Sequential}});
  add.choice<document::Syntax>(
      "--syntax", "The generation of IR that is written (default: as read)", options.syntax,
      {{"2026-03", document::Syntax::March2026}, {"2026-08", document::Syntax::August2026}});
  add.choice<document::Fork>(
      "--fork", "Whose aie dialect the file is in, if it does not show", options.fork,
      {{"mlir-aie", document::Fork::MlirAie}, {"iree", document::Fork::Iree}});
  add.pairs("--kernel-cost", "KERNEL=CYCLES", "What one call of an external kernel takes",
            [&](StringRef kernel, StringRef given) {
              std::uint32_t cycles = 0;
              const bool isNumber = readInteger(given, cycles);
              options.kernels[kernel.str()].cost = Cycles(cycles);
              return isNumber;
            });
  add.pairs("--kernel-acquires", "KERNEL=LOCK[:N]", "A lock that the kernel takes on entry",
            [&](StringRef kernel, StringRef given) {
              return readLockUse(given, options.kernels[kernel.str()].acquires);
            });
  add.pairs("--kernel-releases", "KERNEL=LOCK[:N]", "A lock that the kernel gives on return",
            [&](StringRef kernel, StringRef given) {
              return readLockUse(given, options.kernels[kernel.str()].releases);
            });
}

void addFitOptions(OptionAdder add, Request &request) {
  using llvm::StringRef;
  add.path("-o,--output", "Where the repaired IR goes", request.output)->required();
  add.value("--strategy", "auto|fold|finite|reset", "Which remedies may be used",
            [&](StringRef given) {
              return (request.fit.strategy = fit::parseStrategy(given)).has_value();
            });
  add.pairs("--channel", "KEY=STRATEGY",
            "A strategy for one fifo, or for COLUMN,ROW,DIRECTION,INDEX",
            [&](StringRef key, StringRef strategy) {
              const auto choice = document::parseChannelChoice((key + "=" + strategy).str());
              if (choice)
                request.fit.channels.push_back(*choice);
              return choice.has_value();
            });
  add.value(
      "--wait", "token|poll", "How the firmware learns that a task is over",
      [&](StringRef given) { return (request.fit.wait = fit::parseWaitKind(given)).has_value(); });
  add.flag("--single-dispatch", "Accept a result that is right only in the first dispatch",
           request.fit.singleDispatch);
}

void addExport(OptionAdder add, Request &request, const char *name, ExportFormat format,
               const char *help) {
  add.value(name, "FILE", help, [&request, format](llvm::StringRef given) {
    request.exports[format] = given.str();
    return !given.empty();
  });
}

void addExportOptions(OptionAdder add, Request &request) {
  addExport(add, request, "--txn", ExportFormat::Txn, "The sequence as a TXN 0.1");
  addExport(add, request, "--config", ExportFormat::Config, "The static configuration as a TXN");
  addExport(add, request, "--xclbin", ExportFormat::Xclbin,
            "An xclbin; a design with cores needs --with and the one compiled from it");
  addExport(add, request, "--mlir", ExportFormat::Mlir, "mlir-aie IR without Sluice's ops");
  add.flag("--optimize", "Drop redundant writes and waits", request.exportOptions.optimize);
}

void addBufferOptions(OptionAdder add, Request &request) {
  const auto addFiles = [&](const char *name, const char *help,
                            std::map<ArgumentIndex, std::filesystem::path> &into) {
    add.pairs(name, "N=FILE", help, [&into](llvm::StringRef position, llvm::StringRef file) {
      return setArgument(into, position, std::filesystem::path(file.str()));
    });
  };
  addFiles("--in", "Fills host buffer N, counted from 0, from a raw or .npy file", request.inputs);
  addFiles("--out", "Saves host buffer N after the last dispatch", request.outputs);
}

void addRunOptions(OptionAdder add, Request &request) {
  add.value("--seed", "N", "Fills buffers that have no --in or --out with random values",
            [&](llvm::StringRef given) { return readInteger(given, request.seed.emplace()); });
  add.path("--aiecc", "The compiler for a design with cores and no xclbin", request.run.aiecc);
  add.value("--timeout", "SECONDS", "Of one dispatch", [&](llvm::StringRef given) {
    std::uint16_t seconds = 0;
    const bool isNumber = readInteger(given, seconds);
    request.run.timeout = std::chrono::seconds(seconds);
    return isNumber && seconds > 0;
  });
  add.flag("--force", "Run even a deadlock or a hazard, which can hang the NPU", request.run.force);
}

void addCommands(CLI::App &app, Request &request) {
  const auto command = [&](Verb verb, const char *name, const char *help) {
    CLI::App *added = app.add_subcommand(name, help);
    added->callback([&request, verb] { request.verb = verb; });
    added->add_flag_callback("--json", [] {}, "Print one JSON object on standard output");
    return OptionAdder(added);
  };
  const auto commandOnFile = [&](Verb verb, const char *name, const char *help) {
    OptionAdder add = command(verb, name, help);
    add.path("file", "IR, an xclbin, a PDI, a TXN or aiecc's .prj folder", request.file.path)
        ->required();
    add.path("--with", "The other half of a binary pair, or the IR's xclbin",
             request.file.companion);
    addDesignOptions(add, request);
    return add;
  };
  commandOnFile(Verb::Check, "check", "Give the verdict, the problems and the peak use of BD IDs");
  addFitOptions(commandOnFile(Verb::Fit, "fit", "Make the design fit, and mend its hazards"),
                request);
  addExportOptions(commandOnFile(Verb::Export, "export", "Write a TXN, an xclbin or plain IR"),
                   request);

  const OptionAdder sim = commandOnFile(Verb::Sim, "sim", "Simulate with data");
  addBufferOptions(sim, request);
  addExport(sim, request, "--trace", ExportFormat::Perfetto, "The trace as JSON, for Perfetto");

  const OptionAdder run =
      commandOnFile(Verb::Run, "run", "Run on the NPU, and compare with the simulator");
  addBufferOptions(run, request);
  addRunOptions(run, request);

  commandOnFile(Verb::Disasm, "disasm", "List a binary, or the TXN of a design");
  OptionAdder diff =
      commandOnFile(Verb::Diff, "diff", "Compare the data and costs of two schedules");
  diff.path("other", "The schedule to compare it with", request.other.path)->required();
  diff.path("--other-with", "As --with, for the other schedule", request.other.companion);
  command(Verb::Devices, "devices", "List the NPUs, or say why there is none");
  command(Verb::Selftest, "selftest", "Run the bundled examples on the NPU")
      .path("-o,--output", "Where the report goes (default: sluice-selftest.txt)", request.output);
}

tl::unexpected<Problem> badUsage(const CLI::App &app, std::string message) {
  message.front() = llvm::toLower(message.front());
  const auto commands = app.get_subcommands();
  Problem problem{problem::badUsage, std::move(message)};
  problem.notes.push_back({text("see 'sluice-cli {0}--help'",
                                commands.empty() ? "" : commands.front()->get_name() + " ")});
  return tl::unexpected(std::move(problem));
}

} // namespace

std::vector<std::filesystem::path> Request::outputPaths() const {
  std::vector<std::filesystem::path> paths;
  llvm::append_range(paths, llvm::make_second_range(exports));
  llvm::append_range(paths, llvm::make_second_range(outputs));
  if (!output.empty())
    paths.push_back(output);
  return paths;
}

bool wantsJson(std::span<const char *const> arguments) {
  return llvm::is_contained(arguments, std::string_view("--json"));
}

Result<Request> parseRequest(std::span<const char *const> arguments) {
  Request request;
  CLI::App app("Checks, repairs, simulates and runs the DMA schedules of AMD Ryzen AI NPUs.",
               "sluice-cli");
  app.footer(
      "Exit codes: 0 completes; 1 does-not-fit, deadlock or hazard; 2 invalid; 3 undecided.");
  app.set_version_flag("--version", "sluice-cli " SLUICE_VERSION);
  app.require_subcommand(0, 1);
  addCommands(app, request);
  app.add_flag_callback("--json", [] {})->group("");
  try {
    app.parse(static_cast<int>(arguments.size()), arguments.data());
  } catch (const CLI::CallForVersion &version) {
    return Request{.help = version.what()};
  } catch (const CLI::CallForHelp &) {
    return Request{.help = llvm::StringRef(app.help()).rtrim().str()};
  } catch (const CLI::ParseError &error) {
    if (app.get_subcommands().empty() && app.remaining_size() > 0)
      return badUsage(app, text("there is no command '{0}'", app.remaining().front()));
    return badUsage(app, error.what());
  }
  if (request.verb == Verb::Help)
    return badUsage(app, "name a command, such as 'check FILE'");
  if (request.verb == Verb::Export && request.exports.empty())
    return badUsage(app, "say what to export: --txn, --config, --xclbin or --mlir");
  if (llvm::count_if(request.outputPaths(), isStandardOutput) > (wantsJson(arguments) ? 0 : 1))
    return badUsage(app, "standard output can take one file or --json, not more");
  for (InputFile *file : {&request.file, &request.other})
    if (file->path == "-")
      file->path = "/dev/stdin";
  return request;
}

} // namespace sluice::cli

#include "app/cli/Output.h"

#include "engine/target/Text.h"
#include "engine/target/Timing.h"

#include <llvm/Support/raw_ostream.h>

#include <algorithm>

namespace sluice::cli {
namespace {

namespace json = llvm::json;
using document::validUtf8;

json::Object toJson(const Problem &problem, const document::Snapshot &snapshot,
                    const std::filesystem::path &path) {
  json::Array notes;
  for (const Note &note : problem.notes)
    notes.push_back(json::Object{{"line", note.location.line},
                                 {"column", note.location.column},
                                 {"message", validUtf8(note.message)}});
  json::Object object{{"code", validUtf8(problem.kind.code)},
                      {"severity", problem.isError() ? "error" : "warning"},
                      {"file", validUtf8(path.native())},
                      {"line", problem.location.line},
                      {"column", problem.location.column},
                      {"message", validUtf8(problem.message)},
                      {"notes", std::move(notes)}};
  if (const document::Origin *origin = snapshot.originOf(problem.location))
    object["origin"] = json::Object{
        {"file", validUtf8(origin->file)}, {"line", origin->line}, {"column", origin->column}};
  return object;
}

json::Value toJson(const analysis::BankUse &use) {
  return json::Object{{"col", use.bank.tile.column},
                      {"row", use.bank.tile.row},
                      {"bank", toString(use.bank.bank)},
                      {"peak", use.peak},
                      {"limit", use.limit}};
}

json::Value toJson(const analysis::ChannelTime &time) {
  return json::Object{{"col", time.channel.tile.column},
                      {"row", time.channel.tile.row},
                      {"direction", toString(time.channel.direction)},
                      {"channel", time.channel.index},
                      {"words", time.moved.count},
                      {"moving_cycles", time.moving.count},
                      {"lock_cycles", time.waitingForLock.count},
                      {"stream_cycles", time.waitingForStream.count},
                      {"idle_cycles", time.idle.count}};
}

template <typename Item>
json::Array toJson(const std::vector<Item> &items) {
  return json::Array(llvm::map_range(items, [](const Item &item) { return toJson(item); }));
}

std::string titleOf(ChannelId channel, const Program &program) {
  const std::string_view name = document::nameOf(channel, program);
  return name.empty() ? toString(channel) : text("{0} ({1})", channel, name);
}

std::string describeTime(const analysis::ChannelTime &time) {
  const Cycles total = time.moving + time.waitingForLock + time.waitingForStream + time.idle;
  const auto share = [&](Cycles part) {
    return text("{0:F0} %", 100.0 * part.count / std::max<std::int64_t>(total.count, 1));
  };
  return text("moving {0}, waiting for locks {1}, waiting for the stream {2}, idle {3}",
              share(time.moving), share(time.waitingForLock), share(time.waitingForStream),
              share(time.idle));
}

std::vector<std::string> describeBanks(const std::vector<analysis::BankUse> &banks) {
  std::vector<const analysis::BankUse *> fullestFirst(llvm::pointer_iterator(banks.begin()),
                                                      llvm::pointer_iterator(banks.end()));
  std::ranges::sort(fullestFirst, {}, [](const analysis::BankUse *use) {
    return std::pair(-static_cast<double>(use->peak) / use->limit, use->bank);
  });
  constexpr std::size_t usuallyShown = 4;
  std::vector<std::string> lines;
  for (const analysis::BankUse *use : fullestFirst) {
    if (lines.size() >= usuallyShown && use->peak <= use->limit) {
      lines.push_back(text("and {0} no fuller", plural(banks.size() - lines.size(), "bank")));
      break;
    }
    lines.push_back(text("{0} of {1} in {2}", use->peak, use->limit, use->bank));
  }
  return lines;
}

} // namespace

ExitCode exitCodeOf(Verdict verdict) {
  switch (verdict) {
  case Verdict::Invalid:
    return ExitCode::Invalid;
  case Verdict::Undecided:
    return ExitCode::Undecided;
  case Verdict::Completes:
    return ExitCode::Success;
  default:
    return ExitCode::Faulty;
  }
}

json::Object toJson(const document::Figures &figures) {
  return json::Object{{"verdict", toString(figures.verdict)},
                      {"peak_ids", figures.peakIds},
                      {"waits", figures.waits},
                      {"txn_bytes", figures.txnBytes.value_or(Bytes()).count},
                      {"bd_runs", figures.bdRuns},
                      {"cycles", figures.cycles.count}};
}

bool isStandardOutput(const std::filesystem::path &path) {
  return path == "-" || path == "/dev/stdout";
}

std::string formatTime(Cycles cycles, Chip chip) {
  const double microseconds =
      static_cast<double>(cycles.count) / timingOf(chip).cyclesPerMicrosecond;
  if (microseconds >= 1e6)
    return text("{0:F2} s", microseconds / 1e6);
  return microseconds >= 1e3 ? text("{0:F2} ms", microseconds / 1e3)
                             : text("{0:F1} us", microseconds);
}

Output::Output(Style style) : m_style(style), m_object(toJson(document::Figures{})) {
  m_object["banks"] = json::Array();
}

void Output::report(const document::Snapshot &snapshot) {
  const analysis::Report &report = snapshot.report;
  for (const Problem &problem : report.problems)
    add(problem, snapshot);
  m_verdict = std::min(m_verdict, report.verdict);
  if (m_style != Style::Json)
    return;
  for (auto &[key, value] : toJson(document::figuresOf(snapshot)))
    m_object[key] = std::move(value);
  set("banks", toJson(report.banks));
  set("channels", toJson(report.channels));
  set("repeatable", report.repeatable);
  set("device", validUtf8(snapshot.device));
  set("sequence", validUtf8(snapshot.sequence));
}

void Output::summarise(const document::Snapshot &snapshot) {
  const analysis::Report &report = snapshot.report;
  const auto row = [&](const char *label, const std::string &value) {
    line(text("  {0,-12}{1}", label, value));
  };
  line(text("{0}: {1}", pathOf(snapshot).native(), report.verdict));
  if (!snapshot.hasProgram)
    return;
  for (const auto &[index, bank] : llvm::enumerate(describeBanks(report.banks)))
    row(index == 0 ? "BD IDs" : "", bank);
  if (!snapshot.program.sequence)
    return;

  row("sequence",
      plural(report.waits, "wait") +
          (snapshot.txnBytes ? ", a TXN of " + plural(snapshot.txnBytes->count, "byte") : ""));
  const bool finished = snapshot.trace.outcome == sim::Outcome::Finished;
  row("time", text("{0} {1} (an estimate), {2}", finished ? "about" : "stops after about",
                   formatTime(report.cycles, snapshot.program.device.chip),
                   plural(report.bdRuns, "BD run")));
  if (finished && !report.channels.empty()) {
    row("bottleneck", titleOf(report.channels.front().channel, snapshot.program));
    row("", describeTime(report.channels.front()));
  }
  if (report.verdict == Verdict::Completes)
    row("again", report.repeatable ? "further dispatches finish too"
                                   : "further dispatches are not known to finish");
}

void Output::add(const Problem &problem, const document::Snapshot &snapshot) {
  llvm::outs().flush();
  llvm::errs() << document::describe(problem, pathOf(snapshot));
  m_verdict = std::min(m_verdict, problem.kind.verdict);
  if (m_style == Style::Json)
    m_problems.push_back(toJson(problem, snapshot, pathOf(snapshot)));
}

ExitCode Output::failWith(const Problem &problem, const document::Snapshot &snapshot) {
  add(problem, snapshot);
  return std::max(exitCodeOf(problem.kind.verdict), ExitCode::Faulty);
}

void Output::line(std::string_view text) const {
  if (m_style == Style::Lines)
    llvm::outs() << text << '\n';
}

void Output::lines(const std::vector<std::string> &texts) const {
  for (const std::string &text : texts)
    line(text);
}

void Output::progress(std::string_view text) { llvm::errs() << text << '\n'; }

Result<void> Output::save(std::span<const document::FileContents> files) const {
  std::vector named(files.begin(), files.end());
  std::erase_if(named, [](const auto &file) { return isStandardOutput(file.path); });
  return document::writeFiles(named).map([&] {
    for (const auto &[path, bytes] : files)
      if (isStandardOutput(path))
        llvm::outs() << bytes;
      else
        line(text("wrote {0} ({1})", path.native(), plural(std::ssize(bytes), "byte")));
  });
}

const std::filesystem::path &Output::pathOf(const document::Snapshot &snapshot) const {
  return m_savedAs.empty() ? snapshot.source.path : m_savedAs;
}

void Output::set(llvm::StringLiteral key, json::Value value) { m_object[key] = std::move(value); }

ExitCode Output::finish(ExitCode code) {
  if (m_style == Style::Json) {
    set("verdict", toString(m_verdict));
    set("problems", std::move(m_problems));
    llvm::outs() << llvm::formatv("{0:2}\n", json::Value(std::move(m_object)));
  }
  llvm::outs().flush();
  if (!llvm::outs().has_error())
    return code;
  llvm::errs() << "error: cannot write to standard output: " << llvm::outs().error().message()
               << '\n';
  return ExitCode::Invalid;
}

} // namespace sluice::cli

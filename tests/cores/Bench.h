#pragma once

#include "engine/sim/cores/CoreInterpreter.h"
#include "engine/target/Text.h"
#include "tests/support/Support.h"

#include <QStringList>

#include <cstring>

namespace sluice::test {

/// One core by itself, whose every acquire passes. Its code may use the buffers %a, %b and %c of 16
/// words, the locks %x and %y, the indices %c0 to %c4, %c16 and %forever, and the words %w0 to %w3.
/// `!B` is the buffers' type.
class Bench {
public:
  explicit Bench(const std::string &code, sim::DataMode data = sim::DataMode::Exact,
                 const std::string &declarations = {}, sim::KernelModels kernels = {})
      : m_snapshot(checkText(designOf(code, declarations))) {
    if (!m_snapshot->hasProgram)
      qFatal("%s", summaryOf(*m_snapshot).constData());
    m_settings.data = data;
    m_settings.kernels = std::move(kernels);
    m_settings.stop = m_stop.get_token();
    m_core.emplace(configuration(), configuration().cores.at(0), m_settings,
                   [this](TileId) -> sim::Memory & { return m_memory; });
  }

  [[nodiscard]] const Configuration &configuration() const {
    return m_snapshot->program.configurations.front();
  }
  sim::CoreInterpreter &core() { return *m_core; }
  void cancel() { m_stop.request_stop(); }

  /// The next steps, up to the end of the program, as in "a:R0-8 take x 1; halt".
  QString run(int steps = 100, bool withAccesses = false) {
    QStringList all;
    for (bool ended = false; !ended && all.size() < steps;) {
      const sim::CoreStep &step = m_core->next();
      work += step.work;
      ended = std::holds_alternative<sim::core::Halt>(step.action) ||
              std::holds_alternative<sim::core::Unknown>(step.action);
      all << QString::fromStdString((withAccesses ? accessesOf(step) : "") + actionOf(step));
    }
    return all.join("; ");
  }

  void fill(std::string_view name, const std::vector<std::int32_t> &words) {
    const std::int64_t address = buffer(name).address.count;
    std::memcpy(&m_memory.bytes[address], words.data(), 4 * words.size());
    std::fill_n(&m_memory.known[address], 4 * words.size(), 1);
  }

  /// As in "1 2 ?".
  [[nodiscard]] QString words(std::string_view name, int count) const {
    QStringList all;
    for (std::int64_t at = buffer(name).address.count; all.size() < count; at += 4) {
      std::int32_t word = 0;
      std::memcpy(&word, &m_memory.bytes[at], 4);
      all << (std::count(&m_memory.known[at], &m_memory.known[at + 4], 1) == 4
                  ? QString::number(word)
                  : "?");
    }
    return all.join(' ');
  }

  /// Of all steps so far.
  Cycles work;

private:
  static std::string designOf(const std::string &code, const std::string &declarations) {
    std::string design = "!B = memref<16xi32>\naie.device(npu1) {\n%t = aie.tile(0, 2)\n";
    for (const char *name : {"a", "b", "c"})
      design += text("%{0} = aie.buffer(%t) {{sym_name = \"{0}\"} : !B\n", name);
    design += "%x = aie.lock(%t) {sym_name = \"x\", init = 1 : i32}\n"
              "%y = aie.lock(%t) {sym_name = \"y\"}\n" +
              declarations + "\naie.core(%t) {\n";
    for (const int index : {0, 1, 2, 3, 4, 16})
      design +=
          text("%c{0} = arith.constant {0} : index\n%w{0} = arith.constant {0} : i32\n", index);
    return design + "%forever = arith.constant 9223372036854775807 : index\n" + code +
           "\naie.end\n}\n}\n";
  }

  [[nodiscard]] const Buffer &buffer(std::string_view name) const {
    return *std::ranges::find(configuration().buffers, name, &Buffer::name);
  }

  /// In words.
  [[nodiscard]] std::string accessesOf(const sim::CoreStep &step) const {
    std::string all;
    for (const Buffer &each : configuration().buffers)
      for (const sim::CoreAccess &access : step.accesses)
        if (const Bytes offset = access.address - each.address;
            offset >= Bytes(0) && offset < each.size)
          all += text("{0}:{1}{2}-{3} ", each.name, std::string(1, "RWE"[raw(access.kind)]),
                      toWords(offset), toWords(offset + access.size));
    return all;
  }

  [[nodiscard]] std::string actionOf(const sim::CoreStep &step) const {
    const auto nameOf = [&](LockId lock) {
      return std::ranges::find(configuration().locks, lock, &Lock::id)->name;
    };
    return std::visit(
        Overloaded{
            [](sim::core::Halt) { return std::string("halt"); },
            [&](const Acquire &use) {
              return text("{0} {1} {2}",
                          std::string(use.mode == Acquire::Mode::Take ? "take" : "await"),
                          nameOf(use.lock), use.value);
            },
            [&](const Release &use) { return text("give {0} {1}", nameOf(use.lock), use.value); },
            [](const sim::core::Put &put) { return text("put {0} {1}", put.port, put.words); },
            [](const sim::core::Get &get) { return text("get {0} {1}", get.port, get.words); },
            [](const sim::core::Unknown &unknown) { return "unknown: " + unknown.reason; }},
        step.action);
  }

  document::SnapshotPtr m_snapshot;
  std::stop_source m_stop;
  sim::Settings m_settings;
  sim::Memory m_memory{Bytes(64 * 1024)};
  std::optional<sim::CoreInterpreter> m_core;
};

} // namespace sluice::test

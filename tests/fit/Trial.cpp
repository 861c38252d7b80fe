#include "tests/fit/Trial.h"

#include "engine/binary/Import.h"
#include "engine/document/Export.h"
#include "engine/document/Parsed.h"
#include "engine/fit/Proof.h"
#include "engine/passes/Lower.h"
#include "engine/sim/Simulator.h"
#include "engine/target/Text.h"
#include "tests/reference/Reference.h"

#include <llvm/ADT/STLExtras.h>

#include <random>

namespace sluice::test {

Result<Program> exportedProgram(const document::Snapshot &snapshot) {
  const Result<std::string> setup = exportBytes(snapshot, document::ExportFormat::Config);
  const Result<std::string> sequence = exportBytes(snapshot, document::ExportFormat::Txn);
  if (!setup || !sequence)
    return tl::unexpected((setup ? sequence : setup).error());
  const std::array<binary::BinaryFile, 2> files{
      {{"setup", binary::viewOf(*setup)}, {"sequence", binary::viewOf(*sequence)}}};
  return binary::importProgram(files).map([&](binary::Imported imported) {
    const Configuration &source = snapshot.program.configurations.front();
    imported.program.configurations.front().cores = source.cores;
    imported.program.configurations.front().buffers = source.buffers;
    imported.program.arguments = snapshot.program.arguments;
    return std::move(imported.program);
  });
}

document::SnapshotPtr optimized(const document::Snapshot &design) {
  const auto exported = [&](document::ExportFormat format) {
    return exportBytes(design, format, {.optimize = true}).value_or("");
  };
  return document::analyse({"sequence", exported(document::ExportFormat::Txn),
                            document::File{"setup", exported(document::ExportFormat::Config)}});
}

Result<void> proofOf(const document::Snapshot &fitted) {
  const Result<ir::Source> parsed = parse(fitted, document::Purpose::Lowering);
  return parsed.and_then([](const ir::Source &source) { return passes::lower(*source.module, {}); })
      .and_then([](const passes::Lowered &lowered) {
        return fit::proveSameTransfers(lowered.program, lowered.directives);
      });
}

std::optional<std::string> faultOf(const document::Snapshot &fitted,
                                   const document::Snapshot &original, int dispatches,
                                   std::uint32_t timings, std::uint32_t firstTiming) {
  const Result<Program> program = exportedProgram(fitted);
  if (!program)
    return program.error().message;
  sim::Settings settings{.dispatches = dispatches, .data = sim::DataMode::Exact};
  std::mt19937 random(1);
  const ArgumentIndex output{static_cast<int>(program->arguments.size()) - 1};
  for (int dispatch = 0; dispatch < dispatches; ++dispatch) {
    auto &inputs = settings.inputs.emplace_back();
    for (int index = 0; index < raw(output); ++index) {
      std::vector<std::uint8_t> bytes(program->arguments[index].size->count);
      std::ranges::generate(bytes, std::ref(random));
      inputs[ArgumentIndex{index}] = sim::Memory(bytes);
    }
  }

  const sim::Trace expected = sim::simulate(original.program, settings);
  if (expected.outcome != sim::Outcome::Finished)
    return "the original does not finish";
  for (const sim::Dispatch &dispatch : expected.dispatches)
    if (llvm::is_contained(dispatch.arguments.at(output).known, 0))
      return "the original leaves part of its output unknown";
  for (std::uint32_t timing = firstTiming; timing < firstTiming + timings; ++timing) {
    const reference::Run run = reference::run(*program, settings, timing);
    if (run.failure)
      return text("timing {0}: {1}", timing, *run.failure);
    for (int dispatch = 0; dispatch < dispatches; ++dispatch)
      if (run.outputs.at(dispatch).at(output) != expected.dispatches[dispatch].arguments.at(output))
        return text("timing {0}: the output of dispatch {1} differs", timing, dispatch + 1);
  }
  return std::nullopt;
}

} // namespace sluice::test

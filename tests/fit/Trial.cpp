#include "tests/fit/Trial.h"

#include "engine/binary/Import.h"
#include "engine/document/Export.h"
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

std::optional<std::string> faultOf(const document::Snapshot &fitted,
                                   const document::Snapshot &original, int dispatches,
                                   int timings) {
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
  const reference::Run run = reference::tryToBreak(*program, settings, timings);
  if (run.failure)
    return run.failure;
  for (int dispatch = 0; dispatch < dispatches; ++dispatch) {
    const sim::Memory &wanted = expected.dispatches[dispatch].arguments.at(output);
    if (llvm::is_contained(wanted.known, 0))
      return "the original leaves part of its output unknown";
    if (run.outputs.at(dispatch).at(output) != wanted)
      return text("the output of dispatch {0} differs", dispatch + 1);
  }
  return std::nullopt;
}

} // namespace sluice::test

#include "tests/peer/Compiler.h"

#include "engine/device/Process.h"
#include "engine/document/deploy/ProblemKinds.h"
#include "engine/target/Text.h"

namespace sluice::test {
namespace {

/// Of aiecc's passes, those for vector code are left out, but for the canonicalisation that they
/// begin with, which also rewrites DMA programs.
struct Pipelines {
  std::string_view allocate;
  std::string_view sequence;
};

constexpr Pipelines march{
    "canonicalize,lower-affine,aie-canonicalize-device,"
    "aie.device(aie-assign-lock-ids,aie-register-objectFifos,aie-objectFifo-stateful-transform,"
    "aie-assign-bd-ids,aie-lower-cascade-flows,aie-lower-broadcast-packet,aie-lower-multicast,"
    "aie-assign-tile-controller-ids,aie-generate-column-control-overlay,"
    "aie-assign-buffer-addresses),convert-scf-to-cf,aie.device(aie-create-pathfinder-flows)",
    "aie-materialize-runtime-sequences,"
    "aie.device(aie-materialize-bd-chains,aie-substitute-shim-dma-allocations,"
    "aie-assign-runtime-sequence-bd-ids,aie-dma-tasks-to-npu,aie-dma-to-npu,aie-lower-set-lock)"};

constexpr Pipelines august{
    "aie.device(aie-place-tiles,aie-insert-trace-flows,aie-trace-to-config,"
    "aie-trace-pack-reg-writes,aie-inline-trace-config),"
    "canonicalize,lower-affine,aie-canonicalize-device,aie-lower-scratchpad-parameters,"
    "aie.device(aie-objectFifo-stateful-transform,aie-objectFifo-unroll{default-dynamic=true},"
    "aie-assign-lock-ids,aie-assign-bd-ids,aie-lower-cascade-flows,aie-lower-broadcast-packet,"
    "aie-lower-multicast,aie-assign-tile-controller-ids),aie-generate-column-control-overlay,"
    "aie.device(aie-assign-buffer-addresses,aie-assign-core-link-files),aie-scf-to-control-flow,"
    "aie.device(aie-create-pathfinder-flows)",
    "aie-materialize-runtime-sequences,"
    "aie.device(aie-materialize-bd-chains,aie-substitute-shim-dma-allocations,"
    "aie-unroll-runtime-sequence-loops,canonicalize,aie-decompose-large-dma-bd,"
    "aie-lower-dynamic-bd-pool,canonicalize,aie-assign-runtime-sequence-bd-ids,"
    "aie-dma-tasks-to-npu,aie-lower-dma-channel-reset,aie-dma-to-npu,aie-lower-set-lock,"
    "aie-lower-core-reset)"};

std::string corePipeline(const std::string &device) {
  return "aie.device(aie-localize-locks,aie-normalize-address-spaces,aie-transform-bfp-types),"
         "aie-standard-lowering{device=" +
         device +
         "},aiex-standard-lowering,canonicalize,cse,expand-strided-metadata,lower-affine,"
         "arith-expand,finalize-memref-to-llvm,"
         "convert-func-to-llvm{use-bare-ptr-memref-call-conv},convert-to-llvm,"
         "convert-vector-to-llvm,convert-ub-to-llvm,canonicalize,cse";
}

/// Runs the programs on files of a scratch folder. After a failure it does nothing more.
class Run {
public:
  Run(std::filesystem::path programs, device::ScratchFolder scratch)
      : m_programs(std::move(programs)), m_scratch(std::move(scratch)) {}

  [[nodiscard]] const Result<void> &status() const { return m_status; }

  void write(const std::string &file, const std::string &contents) {
    if (m_status)
      m_status = m_scratch.write(file, binary::viewOf(contents));
  }

  std::string optimise(const std::string &input, std::string_view passes,
                       const std::string &output) {
    return call("aie-opt", {input, text("--pass-pipeline=builtin.module({0})", passes)}, output);
  }

  std::string call(const char *program, std::vector<std::string> arguments,
                   const std::string &output) {
    if (!m_status)
      return {};
    arguments.insert(arguments.end(), {"-o", output});
    std::string log;
    const auto end = device::runProcess({.program = m_programs / program,
                                         .arguments = std::move(arguments),
                                         .folder = m_scratch.path(),
                                         .log = [&](auto line) { log.append(line) += '\n'; }});
    // Some passes report an error and go on.
    if (!end)
      m_status = tl::unexpected(end.error());
    else if (!end->succeeded() || llvm::StringRef(log).contains("error:"))
      m_status = fail(problem::compilerFailed, text("for {0}, {1} {2}: {3}", output, program, *end,
                                                    llvm::StringRef(log).take_front(longestQuote)));
    const binary::Blob made = m_scratch.read(output).value_or(binary::Blob());
    return {made.begin(), made.end()};
  }

private:
  static constexpr std::size_t longestQuote = 600;

  std::filesystem::path m_programs;
  device::ScratchFolder m_scratch;
  Result<void> m_status;
};

} // namespace

Result<Compiled> Compiler::compile(const std::string &design, const std::string &device,
                                   const std::string &sequence) const {
  const Pipelines &pipelines = generation < ir::Syntax::August2026 ? march : august;
  return device::ScratchFolder::create().and_then([&](device::ScratchFolder scratch) {
    Run run(folder, std::move(scratch));
    const auto txnOf = [&](std::string_view passes, const std::string &name) {
      run.optimise("physical.mlir", passes, "commands.mlir");
      return run.call("aie-translate",
                      {"commands.mlir", "--aie-npu-to-binary", "--aie-device-name=" + device,
                       "--aie-sequence-name=" + name},
                      "commands.bin");
    };
    Compiled compiled;
    run.write("design.mlir", design);
    // As the export tells its user to.
    if (llvm::StringRef(design).contains("--convert-linalg-to-loops"))
      run.write("design.mlir",
                run.optimise("design.mlir", "convert-linalg-to-loops", "loops.mlir"));
    compiled.physical = run.optimise("design.mlir", pipelines.allocate, "physical.mlir");
    if (!sequence.empty())
      compiled.sequence = txnOf(pipelines.sequence, sequence);
    compiled.configuration = txnOf(
        "aie-materialize-runtime-sequences,aie.device(convert-aie-to-transaction{device-name=" +
            device + "})",
        "configure");
    if (llvm::StringRef(design).contains("aie.core")) {
      run.optimise("physical.mlir", corePipeline(device), "cores.mlir");
      run.call("aie-translate", {"cores.mlir", "--mlir-to-llvmir"}, "cores.ll");
    }
    return run.status().map([&] { return std::move(compiled); });
  });
}

} // namespace sluice::test

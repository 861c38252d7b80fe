#include "engine/ir/Locations.h"
#include "engine/ir/Reader.h"
#include "engine/ir/Writer.h"
#include "engine/passes/Passes.h"
#include "engine/program/ProblemKinds.h"
#include "engine/target/Text.h"

#include <llvm/Support/CommandLine.h>
#include <llvm/Support/Error.h>
#include <llvm/Support/InitLLVM.h>
#include <llvm/Support/MemoryBuffer.h>
#include <mlir/Pass/PassManager.h>
#include <mlir/Pass/PassRegistry.h>
#include <mlir/Transforms/Passes.h>

namespace {

using namespace sluice;
namespace cl = llvm::cl;

struct Options {
  cl::opt<std::string> input{cl::Positional, cl::desc("FILE"), cl::init("-")};
  cl::opt<std::string> output{"o", cl::desc("Where to write the IR"), cl::value_desc("file"),
                              cl::init("-")};
  cl::opt<ir::Syntax> syntax{
      "syntax", cl::desc("The generation to write (default: as read)"),
      cl::values(clEnumValN(ir::Syntax::March2026, "2026-03", "mlir-aie of March 2026"),
                 clEnumValN(ir::Syntax::August2026, "2026-08", "mlir-aie of August 2026"))};
  cl::opt<ir::Compiler> compiler{
      "fork", cl::desc("Whose aie dialect the file is in, where it does not show"),
      cl::values(clEnumValN(ir::Compiler::MlirAie, "mlir-aie", "mlir-aie's"),
                 clEnumValN(ir::Compiler::Iree, "iree", "iree-amd-aie's fork"))};
  cl::opt<bool> split{"split-input-file",
                      cl::desc("Treat what lies between '// -----' lines as separate files")};
  mlir::PassPipelineCLParser pipeline{"", "Passes"};
};

void report(const Problems &problems, llvm::StringRef file) {
  const auto line = [&](SourceLocation place, const char *severity, const std::string &message) {
    llvm::errs() << text("{0}:{1}:{2}: {3}: {4}\n", file, place.line, place.column, severity,
                         message);
  };
  for (const Problem &problem : problems) {
    line(problem.location, problem.isError() ? "error" : "warning", problem.message);
    for (const Note &note : problem.notes)
      line(note.location, "note", note.message);
  }
}

/// Empty if there was an error.
std::optional<std::string> transform(llvm::StringRef input, const Options &options) {
  ir::ReadOptions readOptions;
  if (options.compiler.getNumOccurrences() != 0)
    readOptions.compiler = options.compiler;
  ir::Source source = ir::read(input, readOptions);
  std::optional<std::string> output;
  if (source.module) {
    const ir::ProblemCollector collector(*source.context, source.problems, problem::brokenRule);
    mlir::PassManager passes(source.context.get(), mlir::ModuleOp::getOperationName(),
                             mlir::PassManager::Nesting::Implicit);
    const auto refuse = [&](const llvm::Twine &message) {
      return source.module->emitError(message);
    };
    if (mlir::succeeded(options.pipeline.addToPipeline(passes, refuse)) &&
        mlir::succeeded(passes.run(*source.module)))
      output = ir::write(*source.module,
                         options.syntax.getNumOccurrences() != 0 ? options.syntax : source.syntax);
  }
  source.citeOrigins(source.problems);
  report(source.problems, options.input);
  return output;
}

} // namespace

int main(int argc, char **argv) {
  const llvm::InitLLVM init(argc, argv);
  passes::registerPasses();
  mlir::registerCSEPass();
  mlir::registerCanonicalizerPass();
  const Options options;
  cl::ParseCommandLineOptions(argc, argv,
                              "Runs single passes of Sluice on mlir-aie or amdaie IR\n");

  const auto file = llvm::MemoryBuffer::getFileOrSTDIN(options.input);
  if (!file) {
    llvm::errs() << options.input << ": error: " << file.getError().message() << '\n';
    return 1;
  }
  const llvm::StringRef separator = "// -----\n";
  llvm::SmallVector<llvm::StringRef> parts;
  (*file)->getBuffer().split(parts, separator, options.split ? -1 : 0);

  std::vector<std::string> outputs;
  std::size_t linesBefore = 0;
  for (const llvm::StringRef part : parts) {
    if (auto output = transform(std::string(linesBefore, '\n') + part.str(), options))
      outputs.push_back(std::move(*output));
    linesBefore += part.count('\n') + 1;
  }
  if (outputs.empty())
    return 1;
  if (llvm::Error error = llvm::writeToOutput(options.output, [&](llvm::raw_ostream &stream) {
        llvm::interleave(outputs, stream, separator);
        return llvm::Error::success();
      })) {
    llvm::errs() << "error: " << llvm::toString(std::move(error)) << '\n';
    return 1;
  }
  return outputs.size() == parts.size() ? 0 : 1;
}

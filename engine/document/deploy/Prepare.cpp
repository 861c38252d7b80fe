#include "engine/binary/Export.h"
#include "engine/binary/Import.h"
#include "engine/binary/ProblemKinds.h"
#include "engine/binary/Xclbin.h"
#include "engine/device/Process.h"
#include "engine/document/Files.h"
#include "engine/document/deploy/CoreFit.h"
#include "engine/document/deploy/Deploy.h"
#include "engine/document/deploy/ProblemKinds.h"
#include "engine/target/Text.h"

#include <llvm/Support/Program.h>
#include <llvm/Support/raw_ostream.h>

namespace sluice::deploy {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::seconds helpTimeout{60};
/// Of aiecc's log, for a failure's notes.
constexpr std::size_t lastLines = 8;

Result<PreparedXclbin> withKernel(const Design &design, binary::BlobView file,
                                  const binary::Xclbin &xclbin, std::size_t index) {
  const Program &program = *design.program;
  const binary::Xclbin::Kernel &kernel = xclbin.kernels()[index];
  if (!kernel.takesTxn)
    return fail(
        problem::xclbinMismatch,
        text("the xclbin's kernel {0} is from before TXNs and cannot run one", kernel.name));
  const Result<binary::Imported> imported = binary::importProgram({{{"the xclbin", file, index}}});
  if (!imported)
    return tl::unexpected(imported.error());
  const Configuration &compiled = imported->program.configurations.front();
  if (const Result<void> fits = checkCoresFit(design, compiled); !fits)
    return tl::unexpected(fits.error());

  const std::vector<HostUse> uses = hostUseOf(program);
  for (int argument = kernel.hostBuffers; argument < std::ssize(uses); ++argument)
    if (uses[argument].read || uses[argument].written)
      return fail(problem::xclbinMismatch,
                  text("the sequence uses host buffer {0}, but the xclbin declares only {1}",
                       argument, plural(kernel.hostBuffers, "buffer")));
  if (program.sequence)
    if (const Result<void> fits = binary::checkWidth(*program.sequence, xclbin.columns()); !fits)
      return tl::unexpected(fits.error());

  if (standsInFor(compiled, program))
    return PreparedXclbin{{file.begin(), file.end()}, XclbinOrigin::UsedAsIs, kernel.name};
  return binary::rewriteXclbin(file, program, index).map([&](binary::Blob contents) {
    return PreparedXclbin{std::move(contents), XclbinOrigin::Rewritten, kernel.name};
  });
}

/// Of several kernels, only one that has the design's very configuration can be the right one.
Result<PreparedXclbin> adapt(const Design &design, binary::BlobView file) {
  const Result<binary::Xclbin> xclbin = binary::Xclbin::read(file);
  if (!xclbin)
    return tl::unexpected(xclbin.error());
  if (xclbin->kernels().size() == 1)
    return withKernel(design, file, *xclbin, 0);

  Design exact = design;
  exact.allocated = false;
  std::vector<PreparedXclbin> suitable;
  for (std::size_t index = 0; index < xclbin->kernels().size(); ++index)
    if (Result<PreparedXclbin> prepared = withKernel(exact, file, *xclbin, index))
      suitable.push_back(std::move(*prepared));
  if (suitable.size() == 1)
    return std::move(suitable.front());
  return fail(problem::xclbinMismatch,
              text("{0} of the xclbin's {1} suit this design; give an xclbin with just its kernel",
                   suitable.size(), plural(std::ssize(xclbin->kernels()), "kernel")));
}

std::string shellLine(llvm::ArrayRef<std::string> words) {
  std::string line;
  llvm::raw_string_ostream stream(line);
  llvm::interleave(
      words, stream, [&](const std::string &word) { llvm::sys::printArg(stream, word, false); },
      " ");
  return line;
}

Result<fs::path> findAiecc(const Request &request) {
  if (request.aiecc.has_parent_path())
    return request.aiecc;
  for (const std::string &name : request.aiecc.empty()
                                     ? std::vector<std::string>{"aiecc", "aiecc.py"}
                                     : std::vector<std::string>{request.aiecc})
    if (const auto found = llvm::sys::findProgramByName(name))
      return fs::path(*found);
  return tl::unexpected(
      Problem{problem::needsCorePrograms,
              text("the design's cores need compiled programs, but there is no xclbin, and {0} is "
                   "not on the path",
                   request.aiecc.empty() ? "aiecc" : request.aiecc.native()),
              {},
              {{"export the design as plain IR: sluice-cli export DESIGN.mlir --mlir plain.mlir"},
               {"compile it: aiecc --get-xclbin --xclbin-name=design.xclbin plain.mlir (older "
                "versions call the first option --aie-generate-xclbin)"},
               {"then run the design again with that xclbin"}}});
}

/// aiecc renamed its options in 2026, and its help tells which it has.
Result<std::vector<std::string>> aieccOptions(const fs::path &aiecc, const fs::path &folder,
                                              const std::stop_token &stop) {
  bool older = false;
  const auto scan = [&](std::string_view line) {
    older |= llvm::StringRef(line).contains("--aie-generate-xclbin");
  };
  return device::runProcess({aiecc, {"--help"}, {}, helpTimeout, scan}, stop)
      .map([&](device::ProcessEnd) -> std::vector<std::string> {
        const std::string work = "--tmpdir=" + (folder / "design.prj").native();
        if (older)
          return {"--aie-generate-xclbin",
                  "--no-compile-host",
                  "--no-xchesscc",
                  "--no-xbridge",
                  work,
                  "--xclbin-name=" + (folder / "design.xclbin").native()};
        return {"--get-xclbin", work, "--output-dir=" + folder.native(),
                "--xclbin-name=design.xclbin"};
      });
}

Result<binary::Blob> compileIn(const device::ScratchFolder &folder, const Design &design,
                               const fs::path &aiecc, const Log &log, const std::stop_token &stop) {
  Result<std::vector<std::string>> arguments =
      design.plainIr()
          .and_then([&](const std::string &ir) {
            return folder.write("design.mlir", binary::viewOf(ir));
          })
          .and_then([&] { return aieccOptions(aiecc, folder.path(), stop); });
  if (!arguments)
    return tl::unexpected(arguments.error());
  if (!design.deviceName.empty())
    arguments->push_back("--device-name=" + design.deviceName);
  arguments->push_back(folder.path() / "design.mlir");
  if (log)
    log(shellLine({aiecc}) + " " + shellLine(*arguments));

  std::vector<Note> tail;
  const auto keep = [&](std::string_view line) {
    if (tail.size() == lastLines)
      tail.erase(tail.begin());
    tail.push_back({std::string(line)});
    if (log)
      log(line);
  };
  // The IR of a .prj folder names its kernels' object files from where aiecc was first run.
  fs::path home = design.file.parent_path();
  if (home.extension() == ".prj")
    home = home.parent_path();
  const Result<device::ProcessEnd> end =
      device::runProcess({aiecc, *arguments, home, {}, keep}, stop);
  if (!end)
    return tl::unexpected(end.error());
  if (end->kind == device::ProcessEnd::Kind::Cancelled)
    return fail(problem::cancelled, "the compilation was cancelled");
  if (std::optional<binary::Blob> xclbin = folder.read("design.xclbin"); xclbin && end->succeeded())
    return std::move(*xclbin);
  return tl::unexpected(Problem{
      problem::compilerFailed, text("aiecc {0} and made no xclbin", *end), {}, std::move(tail)});
}

Result<PreparedXclbin> compile(const Design &design, const Request &request, const Log &log,
                               const std::stop_token &stop) {
  const Result<fs::path> aiecc = findAiecc(request);
  if (!aiecc)
    return tl::unexpected(aiecc.error());
  // Plain IR states every address and ID.
  Design compiled{.program = design.program, .allocated = true};
  return device::ScratchFolder::create()
      .and_then([&](const device::ScratchFolder &folder) {
        return compileIn(folder, design, *aiecc, log, stop);
      })
      .and_then([&](const binary::Blob &file) { return adapt(compiled, file); })
      .map([](PreparedXclbin prepared) {
        prepared.origin = XclbinOrigin::Compiled;
        return prepared;
      });
}

std::optional<fs::path> newestXclbinIn(const fs::path &folder) {
  std::optional<std::pair<fs::file_time_type, fs::path>> newest;
  std::error_code error;
  for (const fs::directory_entry &entry :
       fs::directory_iterator(folder.empty() ? "." : folder, error))
    if (entry.path().extension() == ".xclbin" && entry.is_regular_file(error))
      newest =
          std::max(newest, std::optional(std::pair(entry.last_write_time(error), entry.path())));
  return newest ? std::optional(newest->second) : std::nullopt;
}

} // namespace

std::string toString(XclbinOrigin origin) {
  constexpr std::array names{"written by Sluice", "yours, unchanged",
                             "a copy of yours with the new DMA configuration", "compiled by aiecc"};
  return names[raw(origin)];
}

bool needsCorePrograms(const Program &program) {
  return binary::coreWithoutProgram(program.configurations.front()).has_value();
}

std::optional<fs::path> xclbinBeside(const fs::path &file) {
  std::error_code error;
  const fs::path whole = fs::weakly_canonical(fs::absolute(file, error), error);
  const fs::path folder = whole.parent_path();
  const bool inProject = folder.extension() == ".prj";
  // aiecc calls the project of aie.mlir "aie.mlir.prj".
  const fs::path source = inProject ? folder.parent_path() / folder.stem() : whole;
  if (fs::path twin = fs::path(source).replace_extension(".xclbin");
      fs::is_regular_file(twin, error))
    return twin;
  for (const fs::path &place : {folder, inProject ? folder.parent_path() : folder / "build"})
    if (auto found = newestXclbinIn(place))
      return found;
  return std::nullopt;
}

Result<PreparedXclbin> prepareXclbin(const Design &design, const Request &request, const Log &log,
                                     const std::stop_token &stop) {
  if (!request.xclbin.empty())
    return document::readFile(request.xclbin).and_then([&](const std::string &file) {
      return adapt(design, binary::viewOf(file));
    });
  const bool hasCores = !design.program->configurations.front().cores.empty();
  if (!design.xclbin.empty() && (hasCores || !design.plainIr))
    return adapt(design, design.xclbin);
  if (needsCorePrograms(*design.program) && design.plainIr)
    return compile(design, request, log, stop);
  return binary::exportXclbin(*design.program).map([](binary::Blob contents) {
    return PreparedXclbin{std::move(contents), XclbinOrigin::Generated,
                          std::string(binary::Xclbin::ownKernelName)};
  });
}

} // namespace sluice::deploy

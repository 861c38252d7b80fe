#include "engine/document/Source.h"

#include "engine/binary/Import.h"
#include "engine/document/Files.h"
#include "engine/document/ProblemKinds.h"
#include "engine/document/deploy/Deploy.h"
#include "engine/target/Text.h"

namespace sluice::document {
namespace {

/// The allocated IR is the last stage that still has flows, and has the cores' addresses and locks.
Result<std::filesystem::path> irOfProject(const std::filesystem::path &folder) {
  std::error_code error;
  for (const char *name : {"input_with_addresses.mlir", "input_physical.mlir", "input.mlir"})
    if (std::filesystem::exists(folder / name, error))
      return folder / name;
  return fail(problem::fileError,
              text("{0} is a folder without aiecc's input_with_addresses.mlir; pass the IR itself, "
                   "or have aiecc keep its intermediate files",
                   folder.native()));
}

} // namespace

bool Source::isIr() const { return !binary::formatOf(binary::viewOf(bytes)); }

Result<Source> readSource(const std::filesystem::path &path,
                          const std::filesystem::path &companion) {
  Source source{.path = path};
  std::filesystem::path second = companion;
  if (std::error_code error; std::filesystem::is_directory(path, error)) {
    const Result<std::filesystem::path> inside = irOfProject(path);
    if (!inside)
      return tl::unexpected(inside.error());
    source.path = *inside;
    if (second.empty())
      second = deploy::xclbinBeside(source.path).value_or("");
  }

  Result<std::string> bytes = readFile(source.path);
  if (!bytes)
    return tl::unexpected(bytes.error());
  source.bytes = std::move(*bytes);
  if (second.empty())
    return source;
  return readFile(second).map([&](std::string secondBytes) {
    source.companion = File{second, std::move(secondBytes)};
    return std::move(source);
  });
}

} // namespace sluice::document

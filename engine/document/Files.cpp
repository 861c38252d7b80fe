#include "engine/document/Files.h"

#include "engine/document/ProblemKinds.h"
#include "engine/target/Text.h"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/Support/Errno.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/FileUtilities.h>
#include <llvm/Support/raw_ostream.h>

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <deque>
#include <utility>

namespace sluice::document {
namespace {

namespace fs = llvm::sys::fs;

/// Where a write to `path` ends up, even if nothing is there yet.
std::filesystem::path followLinks(std::filesystem::path path) {
  constexpr int maxLinks = 40;
  std::error_code error;
  for (int links = 0; links < maxLinks && std::filesystem::is_symlink(path, error); ++links)
    path = path.parent_path() / std::filesystem::read_symlink(path, error);
  return path;
}

enum class Durability : std::uint8_t { Cached, OnDisk };

std::error_code writeAndClose(int descriptor, std::string_view bytes, Durability durability) {
  llvm::raw_fd_ostream stream(descriptor, /*shouldClose=*/true, /*unbuffered=*/true);
  stream << bytes;
  std::error_code error;
  if (durability == Durability::OnDisk && ::fsync(descriptor) != 0)
    error = llvm::errnoAsErrorCode();
  stream.close();
  if (stream.has_error())
    error = stream.error();
  stream.clear_error();
  return error;
}

std::error_code writeInPlace(const std::filesystem::path &path, std::string_view bytes) {
  int descriptor = -1;
  if (const std::error_code error = fs::openFileForWrite(path.native(), descriptor))
    return error;
  return writeAndClose(descriptor, bytes, Durability::Cached);
}

/// New contents for a regular file, which wait beside it until they are swapped in.
class Replacement {
public:
  explicit Replacement(std::filesystem::path name)
      : m_name(std::move(name)), m_path(followLinks(m_name)) {}

  [[nodiscard]] const std::filesystem::path &name() const { return m_name; }

  std::error_code prepare(const fs::file_status &old, std::string_view bytes) {
    m_hadFile = fs::exists(old);
    if (m_hadFile && !fs::can_write(m_path.native()))
      return std::make_error_code(std::errc::permission_denied);

    // Only the name is a model: the folder's may contain a % of its own.
    llvm::SmallString<32> name;
    fs::createUniquePath(".sluice-%%%%%%%%%%%%", name, /*MakeAbsolute=*/false);
    m_spare = m_path.parent_path() / name.c_str();
    int descriptor = -1;
    if (const std::error_code error =
            fs::openFileForWrite(m_spare, descriptor, fs::CD_CreateNew, fs::OF_None,
                                 m_hadFile ? fs::owner_write : fs::all_read | fs::all_write))
      return error;
    m_remover.setFile(m_spare);
    if (m_hadFile) {
      // Some file systems have neither owners nor permissions, which must not stop a save.
      std::ignore = fs::changeFileOwnership(descriptor, old.getUser(), old.getGroup());
      std::ignore = fs::setPermissions(descriptor, old.permissions());
    }
    return writeAndClose(descriptor, bytes, m_hadFile ? Durability::OnDisk : Durability::Cached);
  }

  /// The old file stays under the spare name, for undo(), if the file system can exchange names.
  std::error_code swapIn() {
    return m_hadFile && ::renameat2(AT_FDCWD, m_spare.c_str(), AT_FDCWD, m_path.c_str(),
                                    RENAME_EXCHANGE) == 0
               ? std::error_code()
               : fs::rename(m_spare, m_path.native());
  }

  void undo() {
    std::ignore = m_hadFile ? fs::rename(m_spare, m_path.native()) : fs::remove(m_path.native());
  }

private:
  std::filesystem::path m_name;
  std::filesystem::path m_path;
  std::string m_spare;
  llvm::FileRemover m_remover;
  bool m_hadFile = false;
};

} // namespace

Result<std::string> readFile(const std::filesystem::path &path) {
  const auto cannotRead = [&](llvm::Error error) {
    return fail(problem::fileError,
                text("cannot read {0}: {1}", path.native(), llvm::toString(std::move(error))));
  };
  llvm::Expected<fs::file_t> file = fs::openNativeFileForRead(path.native());
  if (!file)
    return cannotRead(file.takeError());
  const llvm::scope_exit close([&] { std::ignore = fs::closeFile(*file); });

  // A pipe has no size, so the limit is checked again while reading.
  fs::file_status status;
  std::ignore = fs::status(*file, status);
  const auto limit = static_cast<std::size_t>(maxFileSize.count);
  constexpr std::size_t chunk = 1 << 16;
  std::string bytes;
  for (std::size_t size = 0; std::max<std::size_t>(size, status.getSize()) <= limit;) {
    if (size == bytes.size())
      bytes.resize(std::max<std::size_t>(size, status.getSize()) + chunk);
    llvm::Expected<std::size_t> count = fs::readNativeFile(
        *file, llvm::MutableArrayRef(bytes.data(), bytes.size()).drop_front(size));
    if (!count)
      return cannotRead(count.takeError());
    if (*count == 0) {
      bytes.resize(size);
      return bytes;
    }
    size += *count;
  }
  return fail(problem::inputTooLarge, text("{0} is larger than {1} MiB, the most that Sluice reads",
                                           path.native(), maxFileSize.count >> 20));
}

Result<void> writeFiles(std::span<const FileContents> files) {
  const auto cannotWrite = [](const std::filesystem::path &path, std::error_code error) {
    return fail(problem::fileError, text("cannot write {0}: {1}", path.native(), error.message()));
  };
  std::deque<Replacement> replacements;
  std::vector<FileContents> streams;
  for (const FileContents &file : files) {
    fs::file_status old;
    std::error_code error = fs::status(file.path.native(), old);
    if (!error && !fs::is_regular_file(old))
      streams.push_back(file);
    else if (!error || error == std::errc::no_such_file_or_directory)
      error = replacements.emplace_back(file.path).prepare(old, file.bytes);
    if (error)
      return cannotWrite(file.path, error);
  }
  for (const FileContents &stream : streams)
    if (const std::error_code error = writeInPlace(stream.path, stream.bytes))
      return cannotWrite(stream.path, error);
  for (auto next = replacements.begin(); next != replacements.end(); ++next)
    if (const std::error_code error = next->swapIn()) {
      std::for_each(replacements.begin(), next, std::mem_fn(&Replacement::undo));
      return cannotWrite(next->name(), error);
    }
  return {};
}

Result<void> writeFile(const std::filesystem::path &path, std::string_view bytes) {
  return writeFiles({{{path, bytes}}});
}

} // namespace sluice::document

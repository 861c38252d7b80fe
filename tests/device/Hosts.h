#pragma once

#include "engine/device/Host.h"

#include <QCoreApplication>
#include <QTemporaryDir>

#include <filesystem>
#include <fstream>
#include <string>

/// Machines for tests to run on.
namespace sluice::test {

/// A temporary folder with a short way to fill it.
class Folder {
public:
  [[nodiscard]] std::filesystem::path path() const { return m_folder.path().toStdString(); }

  std::filesystem::path write(const std::filesystem::path &name, std::string_view contents) {
    std::filesystem::path file = path() / name;
    std::filesystem::create_directories(file.parent_path());
    std::ofstream(file) << contents;
    return file;
  }

  std::filesystem::path writeScript(const std::filesystem::path &name,
                                    const std::string &commands) {
    std::filesystem::path file = write(name, "#!/bin/sh\n" + commands + "\n");
    std::filesystem::permissions(file, std::filesystem::perms::owner_exec,
                                 std::filesystem::perm_options::add);
    return file;
  }

private:
  QTemporaryDir m_folder;
};

/// Sets a variable of the environment for as long as it lives.
class ScopedVariable {
public:
  ScopedVariable(const char *name, const std::string &value) : m_name(name) {
    qputenv(name, value.c_str());
  }
  ~ScopedVariable() { qunsetenv(m_name); }
  Q_DISABLE_COPY_MOVE(ScopedVariable)

private:
  const char *m_name;
};

inline std::filesystem::path buildFolder() {
  return std::filesystem::path(QCoreApplication::applicationDirPath().toStdString())
      .parent_path()
      .parent_path();
}

/// XRT with its NPU plugin over tests/device/StandIn.cpp. Empty unless the test PrepareStandIn has
/// passed.
inline std::optional<device::Host> standInHost() {
  const std::filesystem::path folder = buildFolder() / "tests/stand-in";
  if (!std::filesystem::exists(folder / "runner"))
    return std::nullopt;
  return device::Host{folder / "system", folder / "runner"};
}

inline constexpr const char *noStandIn =
    "XRT with NPU support is not set up: see 'ctest -R PrepareStandIn -V'";

} // namespace sluice::test

#include "engine/device/Diagnosis.h"

#include "engine/device/Answer.h"
#include "engine/device/ProblemKinds.h"
#include "engine/target/Text.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/MathExtras.h>
#include <llvm/Support/VersionTuple.h>

#include <fcntl.h>
#include <linux/capability.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

namespace sluice::device {
namespace {

namespace fs = std::filesystem;

constexpr int amd = 0x1022;
constexpr std::int64_t mebibyte = 1 << 20;
/// XRT's heap, and a little for its commands.
constexpr Bytes lockedByXrt{65 * mebibyte};
constexpr std::chrono::seconds probeTimeout{10};
constexpr llvm::VersionTuple firstXrtWithNpus(2, 17);

struct Product {
  int device;
  /// Empty for any.
  std::optional<int> revision;
  std::string_view name;
  std::optional<Chip> chip;
};

/// Names in sysfs change between drivers, so the PCI ID decides. The first match counts.
constexpr std::array<Product, 10> products{{{0x1502, {}, "Phoenix or Hawk Point", Chip::Npu1},
                                            {0x17F0, 0x11, "Strix Halo", Chip::Npu2},
                                            {0x17F0, 0x20, "Krackan", Chip::Npu2},
                                            {0x17F0, {}, "Strix", Chip::Npu2},
                                            {0x17F1},
                                            {0x17F2},
                                            {0x17F3},
                                            {0x1B0A},
                                            {0x1B0B},
                                            {0x1B0C}}};

bool isPresent(const fs::path &path) {
  std::error_code error;
  return fs::exists(fs::symlink_status(path, error));
}

std::vector<fs::path> entriesOf(const fs::path &folder) {
  std::error_code error;
  std::vector<fs::path> entries(fs::directory_iterator(folder, error), {});
  std::ranges::sort(entries);
  return entries;
}

std::string firstLineOf(const fs::path &file) {
  std::string line;
  std::getline(std::ifstream(file), line);
  return line;
}

int numberIn(const fs::path &file) {
  int number = -1;
  llvm::to_integer(firstLineOf(file), number);
  return number;
}

bool isVirtualMachine(const fs::path &root) {
  std::ifstream processors(root / "proc/cpuinfo");
  for (std::string line; std::getline(processors, line);)
    if (line.starts_with("flags"))
      return llvm::is_contained(llvm::split(line, ' '), "hypervisor");
  return false;
}

std::string nameOf(Chip chip) { return toString(Device{chip, maxColumnCount}); }

class Examiner {
public:
  Examiner(const Host &host, Needs needs) : m_host(&host), m_needs(needs) {}

  Diagnosis run(const std::stop_token &stop) && {
    const std::optional<Answer> answer = probe(stop);
    Problems ofRunner = std::exchange(m_found.obstacles, {});
    if (answer && answer->values.lookup("emulated") == "yes") {
      m_found.backend = Backend::NoopShim;
      return std::move(m_found);
    }

    for (const fs::path &function : entriesOf(m_host->root / "sys/bus/pci/devices"))
      examine(function);
    if (m_found.npus.empty())
      add(problem::noNpu, "this machine has no Ryzen AI NPU",
          isVirtualMachine(m_host->root) ? "this is a virtual machine, and the NPU works only on "
                                           "the host; simulating needs no NPU"
                                         : "if its processor has one, enable \"IPU\" or \"NPU\" in "
                                           "the BIOS; simulating needs no NPU");
    else
      examineMemoryLimit();
    llvm::append_range(m_found.obstacles, ofRunner);
    if (answer)
      examineXrt(*answer);
    return std::move(m_found);
  }

private:
  void add(ProblemKind kind, std::string message, std::string_view cure) {
    m_found.obstacles.push_back({kind, std::move(message), {}, {{std::string(cure)}}});
  }

  std::optional<Answer> probe(const std::stop_token &stop) {
    if (m_host->runner.empty()) {
      add(problem::noRunner, "Sluice's runner, which calls XRT, has not been built",
          "install XRT with its headers, then run sluice-build-runner");
      return std::nullopt;
    }
    Result<Answer> answer = ScratchFolder::create().and_then([&](const ScratchFolder &folder) {
      return askRunner(*m_host, folder, {"probe"}, probeTimeout, stop);
    });
    if (stop.stop_requested()) {
      m_found.obstacles.push_back({problem::cancelled, "the search for an NPU was cancelled"});
    } else if (!answer) {
      add(problem::noRunner, answer.error().message, rebuildAdvice);
    } else if (!answer->end.succeeded() || !answer->values.contains("contexts")) {
      const llvm::StringRef said = llvm::StringRef(answer->log).split('\n').first;
      add(problem::noRunner,
          text("the runner {0}{1}{2}", answer->end, said.empty() ? "" : ": ", said), rebuildAdvice);
    } else {
      m_found.xrtVersion = answer->values.lookup("version");
      return std::move(*answer);
    }
    return std::nullopt;
  }

  void examineXrt(const Answer &answer) {
    llvm::VersionTuple loaded;
    const bool loadedIsNew = !loaded.tryParse(m_found.xrtVersion) && loaded >= firstXrtWithNpus;
    if (answer.values.lookup("contexts") == "yes") {
      if (answer.values.lookup("plugin") != "yes")
        add(problem::noPlugin,
            text("XRT {0} lacks its NPU plugin, libxrt_driver_xdna.so.2", m_found.xrtVersion),
            "install the package libxrt-npu2, or AMD's xrt_plugin");
    } else if (loadedIsNew) {
      add(problem::noRunner,
          text("the runner was built for an XRT older than the installed {0}", m_found.xrtVersion),
          rebuildAdvice);
    } else {
      add(problem::xrtTooOld, text("this XRT ({0}) has no NPU support", m_found.xrtVersion),
          "install libxrt-dev and libxrt-npu2 from Debian's trixie-backports or Ubuntu's "
          "ppa:amd-team/xrt, "
          "or AMD's own packages, then run sluice-build-runner");
    }
  }

  void examine(const fs::path &function) {
    if (numberIn(function / "vendor") != amd)
      return;
    const int device = numberIn(function / "device");
    const int revision = numberIn(function / "revision");
    const auto *product = std::ranges::find_if(products, [&](const Product &known) {
      return known.device == device && known.revision.value_or(revision) == revision;
    });
    if (product == products.end())
      return;
    Npu &npu = m_found.npus.emplace_back(Npu{
        function.filename(),
        product->chip ? std::string(product->name) : text("NPU {0:x4}", device), product->chip});
    std::error_code error;
    const bool bound = fs::read_symlink(function / "driver", error).filename() == "amdxdna";
    if (const std::vector<fs::path> nodes = entriesOf(function / "accel");
        bound && !nodes.empty()) {
      npu.node = m_host->root / "dev/accel" / nodes.front().filename();
      npu.firmware = firstLineOf(function / "fw_version");
    }
    // The runner opens the first.
    if (m_found.npus.size() > 1)
      return;

    if (!npu.chip)
      add(problem::unsupportedDevice,
          text("{0} is of a later architecture than npu1 and npu2", npu.product),
          "Sluice runs designs on Phoenix, Hawk Point, Strix, Strix Halo and Krackan");
    else if (m_needs.chip && m_needs.chip != npu.chip)
      add(problem::wrongChip,
          text("the design is for {0}, but this machine has {1}", nameOf(*m_needs.chip), npu),
          text("make the design's device {0}, and compile any cores for it", nameOf(*npu.chip)));
    if (npu.node.empty())
      examineDriver(function, text("{0:x-4}_{1:x-2}", device, revision));
    else
      examineNode(npu.node);
  }

  /// Why the driver has not taken the NPU.
  void examineDriver(const fs::path &function, const std::string &firmwareFolder) {
    const std::size_t before = m_found.obstacles.size();
    if (!isPresent(m_host->root / "sys/module/amdxdna"))
      add(problem::noDriver, "the amdxdna driver is not loaded",
          "use Linux 6.14 or later, or install amdxdna-dkms, which needs Secure Boot off unless "
          "you sign it; then 'sudo modprobe amdxdna'");
    const auto holdsFirmware = [&](const char *folder) {
      return !entriesOf(m_host->root / folder / "amdnpu" / firmwareFolder).empty();
    };
    if (!holdsFirmware("lib/firmware") && !holdsFirmware("lib/firmware/updates"))
      add(problem::noFirmware,
          text("the NPU's firmware is not in /lib/firmware/amdnpu/{0}", firmwareFolder),
          "install it from the same source as the driver: linux-firmware, or AMD's xrt_plugin");
    if (isVirtualMachine(m_host->root))
      add(problem::noIommu, "the driver does not work in a virtual machine",
          "run Sluice on the host");
    else if (!isPresent(function / "iommu_group"))
      add(problem::noIommu, "the NPU is not behind an IOMMU",
          "enable the IOMMU in the BIOS, and take amd_iommu=off off the kernel's command line");
    if (m_found.obstacles.size() == before)
      add(problem::noDriver, "the amdxdna driver is loaded, but has not taken the NPU",
          "read 'sudo dmesg | grep amdxdna'; if it blames the firmware, reinstall firmware and "
          "driver from one source");
  }

  void examineNode(const fs::path &node) {
    std::error_code error;
    m_found.backend = m_host->root == "/" && fs::is_character_file(node, error) ? Backend::Hardware
                                                                                : Backend::StandIn;
    if (!isPresent(node)) {
      m_found.backend = Backend::None;
      add(problem::noDriver, text("{0} does not exist", node.native()),
          "in a container, pass that device in");
    } else if (faccessat(AT_FDCWD, node.c_str(), R_OK | W_OK, AT_EACCESS) != 0) {
      add(problem::noPermission, text("you may not write to {0}", node.native()),
          "join the group that owns it, usually with 'sudo usermod -aG render $USER', and log in "
          "again");
    }
  }

  void examineMemoryLimit() {
    const Bytes needed = lockedByXrt + m_needs.hostBuffers;
    if (m_host->lockableMemory && *m_host->lockableMemory < needed)
      add(problem::memlockTooLow,
          text("a run locks {0} MiB of memory, but the limit is {1} MiB",
               llvm::divideCeilSigned(needed.count, mebibyte),
               m_host->lockableMemory->count / mebibyte),
          "put '* - memlock unlimited' into a .conf file in /etc/security/limits.d and log in "
          "again; "
          "Fedora also needs LimitMEMLOCK=infinity for user@.service, and Docker --ulimit "
          "memlock=-1");
  }

  const Host *m_host;
  Needs m_needs;
  Diagnosis m_found;
};

/// It is a capability that lifts the limit, and root in a container usually lacks it.
std::optional<Bytes> lockableMemoryHere() {
  __user_cap_header_struct process{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> capabilities{};
  syscall(SYS_capget, &process, capabilities.data());
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_MEMLOCK, &limit);
  if ((capabilities[0].effective & CAP_TO_MASK(CAP_IPC_LOCK)) != 0 ||
      limit.rlim_cur == RLIM_INFINITY)
    return std::nullopt;
  return Bytes(static_cast<std::int64_t>(limit.rlim_cur));
}

fs::path fromEnvironment(const char *name) {
  const char *value = std::getenv(name);
  return value != nullptr ? value : "";
}

/// A build tree is laid out as an installation is, with its tests one folder deeper.
fs::path inInstallation(const fs::path &relative) {
  std::error_code error;
  const fs::path prefix = fs::read_symlink("/proc/self/exe", error).parent_path().parent_path();
  return isPresent(prefix / "share/sluice") || !isPresent(prefix.parent_path() / "share/sluice")
             ? prefix / relative
             : prefix.parent_path() / relative;
}

} // namespace

Host Host::current() {
  Host host;
  if (const fs::path root = fromEnvironment("SLUICE_SYSTEM_ROOT"); !root.empty())
    host.root = root;

  const fs::path runner = "libexec/sluice/sluice-runner";
  const fs::path home = fromEnvironment("HOME");
  host.runner = fromEnvironment("SLUICE_RUNNER");
  for (const fs::path &candidate :
       {home.empty() ? home : home / ".local" / runner, inInstallation(runner)})
    if (host.runner.empty() && isPresent(candidate))
      host.runner = candidate;

  if (host.root == "/")
    host.lockableMemory = lockableMemoryHere();
  return host;
}

fs::path bundled(const fs::path &name) { return inInstallation("share/sluice" / name); }

std::string toString(Backend backend) {
  constexpr std::array names{"NPU hardware", "XRT's emulation shim (not hardware)",
                             "a stand-in for the driver (not hardware)", "no device"};
  return names[raw(backend)];
}

std::string toString(const Npu &npu) {
  return text("{0} ({1}) at {2}{3}", npu.product, npu.chip ? nameOf(*npu.chip) : "unsupported",
              npu.pciAddress, npu.firmware.empty() ? "" : ", firmware " + npu.firmware);
}

Diagnosis diagnose(const Host &host, Needs needs, const std::stop_token &stop) {
  return Examiner(host, needs).run(stop);
}

} // namespace sluice::device

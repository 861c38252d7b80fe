#include "engine/device/Diagnosis.h"
#include "engine/device/ProblemKinds.h"
#include "engine/device/Process.h"
#include "engine/device/Runner.h"
#include "tests/device/Hosts.h"

#include <QTest>

#include <linux/capability.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <thread>

using namespace sluice;
using namespace sluice::device;
using namespace std::chrono_literals;
namespace fs = std::filesystem;

namespace {

/// A Phoenix on which everything is in order, until a test takes something away.
class Machine {
public:
  Machine() {
    for (const char *file :
         {"sys/module/amdxdna/version", "lib/firmware/amdnpu/1502_00/npu.sbin", "dev/accel/accel0"})
      m_root.write(file, "");
    for (const auto &[file, contents] : {std::pair{"vendor", "0x1022\n"},
                                         {"device", "0x1502\n"},
                                         {"revision", "0x00\n"},
                                         {"fw_version", "1.5.5.391\n"},
                                         {"accel/accel0/dev", ""},
                                         {"iommu_group/type", ""}})
      set(file, contents);
    fs::create_symlink("../../drivers/amdxdna", m_root.path() / function / "driver");
    m_root.write("sys/bus/pci/devices/0000:00:01.0/vendor", "0x8086\n");
    m_root.write("sys/bus/pci/devices/0000:00:01.0/device", "0x1502\n");
    answer("version 2.25.00\ncontexts yes\nplugin yes");
  }

  void set(const char *attribute, const char *contents) {
    m_root.write(fs::path(function) / attribute, contents);
  }
  void write(const char *file, const char *contents) { m_root.write(file, contents); }
  void remove(const fs::path &name) { fs::remove_all(m_root.path() / name); }
  void unbind() { remove(fs::path(function) / "driver"); }
  void script(const std::string &commands) { host.runner = m_root.writeScript("runner", commands); }
  void answer(const std::string &lines) { script("echo '" + lines + "' >\"$2/result.txt\""); }

  /// The obstacles' codes. Each must come with a cure.
  [[nodiscard]] QString obstacles(Needs needs = {}) const {
    QStringList codes;
    for (const Problem &obstacle : diagnose(host, needs).obstacles)
      codes << (obstacle.notes.empty() ? "no cure" : QString::fromUtf8(obstacle.kind.code));
    return codes.join(' ');
  }

  static constexpr const char *function = "sys/bus/pci/devices/0000:c5:00.1";

private:
  test::Folder m_root;

public:
  Host host{m_root.path()};
};

QString adviceOf(const RunResult &result) {
  return QString::fromStdString(result.failure->notes.at(0).message);
}

} // namespace

class DeviceTest : public QObject {
  Q_OBJECT

private slots:
  void findsAWorkingNpuButDoesNotCallATreeHardware() {
    const Diagnosis found = diagnose(Machine().host, {Chip::Npu1});
    QVERIFY(found.ready() && found.npus.size() == 1);
    QCOMPARE(device::toString(found.npus[0]),
             "Phoenix or Hawk Point (npu1) at 0000:c5:00.1, firmware 1.5.5.391");
    QCOMPARE(found.xrtVersion, "2.25.00");
    QVERIFY(found.backend == Backend::StandIn);
  }

  void tellsChipsApart() {
    Machine machine;
    QCOMPARE(machine.obstacles({Chip::Npu2}), "wrong-chip");
    machine.set("device", "0x17f0\n");
    machine.set("revision", "0x11\n");
    QCOMPARE(diagnose(machine.host).npus.at(0).product, "Strix Halo");
    QCOMPARE(machine.obstacles({Chip::Npu2}), "");
    machine.set("device", "0x17f1\n");
    QCOMPARE(machine.obstacles(), "unsupported-device");
    machine.remove(Machine::function);
    QCOMPARE(machine.obstacles(), "no-npu");
    machine.remove("sys");
    QCOMPARE(machine.obstacles(), "no-npu");
  }

  void saysWhyTheDriverHasNotTakenIt() {
    Machine machine;
    machine.unbind();
    QVERIFY(QString::fromStdString(diagnose(machine.host).obstacles.at(0).message)
                .contains("is loaded"));
    machine.write("proc/cpuinfo", "processor : 0\nflags : fpu hypervisor sse\n");
    QCOMPARE(machine.obstacles(), "no-iommu");
    machine.remove("proc");
    machine.remove(fs::path(Machine::function) / "iommu_group");
    QCOMPARE(machine.obstacles(), "no-iommu");
    machine.remove("lib");
    machine.remove("sys/module");
    QCOMPARE(machine.obstacles(), "no-driver no-firmware no-iommu");
  }

  void checksTheNode() {
    Machine machine;
    machine.host.runner.clear();
    fs::permissions(machine.host.root / "dev/accel/accel0", fs::perms::none);
    // Permissions do not bind root, so one thread gives up root's powers to look.
    QString found;
    std::jthread([&] {
      __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
      std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> none{};
      syscall(SYS_capset, &header, none.data());
      found = machine.obstacles();
    }).join();
    QCOMPARE(found, "no-permission no-runner");
    machine.remove("dev");
    QCOMPARE(machine.obstacles(), "no-driver no-runner");
  }

  void countsBuffersAgainstTheMemoryLimit() {
    Machine machine;
    machine.host.lockableMemory = Bytes(8 << 20);
    QCOMPARE(machine.obstacles(), "memlock-too-low");
    machine.host.lockableMemory = Bytes(70 << 20);
    QCOMPARE(machine.obstacles(), "");
    QCOMPARE(machine.obstacles({.hostBuffers = Bytes(6 << 20)}), "memlock-too-low");
  }

  void checksXrt() {
    Machine machine;
    machine.answer("version 2.25.00\ncontexts yes\nplugin no");
    QCOMPARE(machine.obstacles(), "no-plugin");
    machine.answer("version 2.13.0\ncontexts no\nplugin no");
    QCOMPARE(machine.obstacles(), "xrt-too-old");
    machine.answer("version 2.25.00\ncontexts no\nplugin yes");
    QCOMPARE(machine.obstacles(), "no-runner");
    machine.script("echo 'libxrt_coreutil.so.2: not found' >&2; exit 127");
    QCOMPARE(diagnose(machine.host).obstacles.at(0).message,
             "the runner exited with status 127: libxrt_coreutil.so.2: not found");
    machine.host.runner += "-missing";
    QCOMPARE(machine.obstacles(), "no-runner");
  }

  void givesTheCureForWhatXrtThrows() {
    Machine machine;
    for (const auto &[message, cure] :
         {std::pair{"Open /dev/accel/accel0 failed (err=-13): Permission denied", "render"},
          {"mmap(addr=0, len=67108864) failed (err=-11)", "memlock"},
          {"DRM_IOCTL_AMDXDNA_CREATE_HWCTX IOCTL failed (err=-22)", "this chip"},
          {"load_axlf: Operation not supported", "sluice-build-runner"},
          {"something new", "dmesg"}}) {
      machine.answer(std::string("state refused\nmessage ") + message);
      const RunResult result = *runJob(machine.host, {});
      QVERIFY(result.state == RunState::Refused && result.failure->message.ends_with(message));
      QVERIFY2(adviceOf(result).contains(cure), message);
    }
  }

  void believesNoClaimOfHardwareUnderAnotherRoot() {
    Machine machine;
    machine.answer("backend hardware\nstate completed");
    QVERIFY(runJob(machine.host, {})->backend == Backend::StandIn);
  }

  void passesArgumentsAsTheyAre() {
    test::Folder folder;
    std::vector<std::string> lines;
    const Result<ProcessEnd> end =
        runProcess({folder.writeScript("a b", R"(printf '%s\n' "$@"; printf "$PWD" >&2; exit 3)"),
                    {"$HOME; x", "*"},
                    folder.path(),
                    {},
                    [&](std::string_view line) { lines.emplace_back(line); }});
    QCOMPARE(device::toString(*end), "exited with status 3");
    QVERIFY(lines == (std::vector<std::string>{"$HOME; x", "*", fs::canonical(folder.path())}));
  }

  void killsAProcessAndItsChildren() {
    test::Folder folder;
    const fs::path script = folder.writeScript("slow", "sleep 600 & echo $!; wait");
    QVERIFY(runProcess({.program = script, .timeout = 1ms})->kind == ProcessEnd::Kind::TimedOut);

    std::stop_source stop;
    std::string child;
    const auto cancel = [&](std::string_view line) {
      child = line;
      stop.request_stop();
    };
    QVERIFY(runProcess({.program = script, .log = cancel}, stop.get_token())->kind ==
            ProcessEnd::Kind::Cancelled);
    QTRY_VERIFY(!fs::exists(fs::path("/proc") / child / "cwd"));
  }

  void removesItsScratchFolder() {
    const fs::path path = ScratchFolder::create()->path();
    QVERIFY(!path.empty() && !fs::exists(path));
  }
};

QTEST_GUILESS_MAIN(DeviceTest)
#include "DeviceTest.moc"

// The only part of Sluice that calls XRT. It is a program of its own because XRT's binary interface
// changes between versions, and so that a hang or crash in the driver stack ends nothing else.
//
//   sluice-runner probe FOLDER
//   sluice-runner run FOLDER KERNEL BUFFERS DISPATCHES TIMEOUT_MS
//
// A run reads design.xclbin, sequence.bin and in0.bin, in1.bin... from FOLDER, and writes out0.bin
// and so on. XRT prints to both standard streams, so the answer goes to FOLDER/result.txt, as lines
// of a key and a value.

#include <xrt/xrt_bo.h>
#include <xrt/xrt_device.h>
#include <xrt/xrt_kernel.h>

#if __has_include(<xrt/xrt_hw_context.h>)
#include <xrt/xrt_hw_context.h>
#define SLUICE_XRT_HAS_CONTEXTS 1
#else
#define SLUICE_XRT_HAS_CONTEXTS 0
#endif

#include <link.h>
#include <sys/prctl.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <string>
#include <string_view>
#include <vector>

namespace {

namespace fs = std::filesystem;

/// The kernel's arguments are an opcode, the TXN, its length in words, and the host buffers.
constexpr std::uint64_t runTxnOpcode = 3;
constexpr int txnArgument = 1;
constexpr int firstBufferArgument = 3;

class Answer {
public:
  explicit Answer(const fs::path &folder) : m_file(folder / "result.txt") {}

  /// Each line is flushed, so that what was known before a crash survives it.
  void say(std::string_view key, std::string value) {
    std::replace(value.begin(), value.end(), '\n', ' ');
    m_file << key << ' ' << value << '\n' << std::flush;
  }

private:
  std::ofstream m_file;
};

struct Job {
  fs::path folder;
  std::string kernel;
  int buffers;
  int dispatches;
  std::chrono::milliseconds timeout;

  [[nodiscard]] fs::path bufferFile(const char *prefix, int index) const {
    return folder / (prefix + std::to_string(index) + ".bin");
  }
};

/// The file of the XRT that this process has loaded, whose name ends in its version.
fs::path loadedXrt() {
  for (const link_map *object = _r_debug.r_map; object != nullptr; object = object->l_next)
    if (fs::path(object->l_name).filename().string().rfind("libxrt_coreutil.so", 0) == 0)
      return fs::canonical(object->l_name);
  return {};
}

bool isEmulated() {
  const char *mode = std::getenv("XCL_EMULATION_MODE");
  return mode != nullptr && *mode != '\0';
}

/// Whether XRT is talking to a driver in the kernel, and not to something that imitates one.
bool holdsDeviceNode() {
  std::error_code error;
  for (const fs::directory_entry &descriptor : fs::directory_iterator("/proc/self/fd", error))
    if (fs::read_symlink(descriptor, error).parent_path() == "/dev/accel" &&
        descriptor.is_character_file(error))
      return true;
  return false;
}

void probe(Answer &answer) {
  const fs::path library = loadedXrt();
  const std::string name = library.filename().string();
  answer.say("version", name.substr(std::min(name.size(), sizeof "libxrt_coreutil.so")));
  answer.say("contexts", SLUICE_XRT_HAS_CONTEXTS ? "yes" : "no");
  answer.say("plugin",
             fs::exists(library.parent_path() / "libxrt_driver_xdna.so.2") ? "yes" : "no");
  answer.say("emulated", isEmulated() ? "yes" : "no");
}

xrt::kernel loadKernel(xrt::device &device, const Job &job) {
  const xrt::xclbin xclbin((job.folder / "design.xclbin").string());
#if SLUICE_XRT_HAS_CONTEXTS
  device.register_xclbin(xclbin);
  return {xrt::hw_context(device, xclbin.get_uuid()), job.kernel};
#else
  // No NPU accepts this call. It serves XRT's own shims.
  return {device, device.load_xclbin(xclbin), job.kernel};
#endif
}

class Buffer {
public:
  Buffer(xrt::device &device, fs::path file, xrt::bo::flags flags, xrt::memory_group group)
      : m_file(std::move(file)), m_size(static_cast<std::streamsize>(fs::file_size(m_file))),
        m_object(device, std::max<std::size_t>(m_size, sizeof(std::uint32_t)), flags, group) {}

  /// The NPU is not cache-coherent, so this is needed for outputs too.
  void send() {
    if (!std::ifstream(m_file, std::ios::binary).read(m_object.map<char *>(), m_size))
      throw std::runtime_error("cannot read " + m_file.string());
    m_object.sync(XCL_BO_SYNC_BO_TO_DEVICE);
  }

  void fetchTo(const fs::path &file) {
    m_object.sync(XCL_BO_SYNC_BO_FROM_DEVICE);
    if (!std::ofstream(file, std::ios::binary).write(m_object.map<char *>(), m_size).flush())
      throw std::runtime_error("cannot write " + file.string());
  }

  [[nodiscard]] xrt::bo &object() { return m_object; }
  [[nodiscard]] std::uint32_t words() const { return m_size / sizeof(std::uint32_t); }

private:
  fs::path m_file;
  std::streamsize m_size;
  xrt::bo m_object;
};

ert_cmd_state await(xrt::run &run, std::chrono::milliseconds timeout) {
  try {
    return run.wait(timeout);
  } catch (const std::exception &error) {
    // The amdxdna plugin loses the result of a wait that expires, and XRT then throws this.
    if (std::string_view(error.what()).find("unexpected command state") != std::string_view::npos)
      return ERT_CMD_STATE_TIMEOUT;
    throw;
  }
}

std::string nameOf(ert_cmd_state state) {
  switch (state) {
  case ERT_CMD_STATE_COMPLETED:
    return "completed";
  case ERT_CMD_STATE_TIMEOUT:
    return "timed-out";
  case ERT_CMD_STATE_ABORT:
    return "aborted";
  default:
    return "error";
  }
}

void runJob(const Job &job, Answer &answer) {
  xrt::device device(0U);
  if (isEmulated())
    answer.say("backend", "shim");
  else
    answer.say("backend", holdsDeviceNode() ? "hardware" : "stand-in");
  const xrt::kernel kernel = loadKernel(device, job);

  Buffer txn(device, job.folder / "sequence.bin", xrt::bo::flags::cacheable,
             kernel.group_id(txnArgument));
  txn.send();
  std::vector<Buffer> buffers;
  buffers.reserve(job.buffers);
  for (int index = 0; index < job.buffers; ++index)
    buffers.emplace_back(device, job.bufferFile("in", index), xrt::bo::flags::host_only,
                         kernel.group_id(firstBufferArgument + index));

  xrt::run run(kernel);
  run.set_arg(0, runTxnOpcode);
  run.set_arg(txnArgument, txn.object());
  run.set_arg(txnArgument + 1, txn.words());
  for (int index = 0; index < job.buffers; ++index)
    run.set_arg(firstBufferArgument + index, buffers[index].object());

  ert_cmd_state state = ERT_CMD_STATE_COMPLETED;
  std::chrono::microseconds elapsed{};
  int started = 0;
  while (started < job.dispatches && state == ERT_CMD_STATE_COMPLETED) {
    for (Buffer &buffer : buffers)
      buffer.send();
    answer.say("dispatch", std::to_string(++started));
    const auto start = std::chrono::steady_clock::now();
    run.start();
    state = await(run, job.timeout);
    elapsed =
        std::chrono::duration_cast<decltype(elapsed)>(std::chrono::steady_clock::now() - start);
  }

  // After a hang, how far the output got is the only clue that the hardware gives.
  for (int index = 0; index < job.buffers; ++index)
    buffers[index].fetchTo(job.bufferFile("out", index));
  answer.say("microseconds", std::to_string(elapsed.count()));
  answer.say("code", std::to_string(state));
  answer.say("state", nameOf(state));
}

} // namespace

int main(int argc, char **argv) {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  const bool probing = arguments.size() == 2 && arguments[0] == "probe";
  if (!probing && (arguments.size() != 6 || arguments[0] != "run")) {
    std::cerr
        << "sluice-runner is started by Sluice. Use 'sluice-cli run' or 'sluice-cli devices'.\n";
    return 2;
  }

  // Nobody would hear of the result, and the NPU would stay taken.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  Answer answer(arguments[1]);
  try {
    if (probing)
      probe(answer);
    else
      runJob({arguments[1], arguments[2], std::stoi(arguments[3]), std::stoi(arguments[4]),
              std::chrono::milliseconds(std::stoll(arguments[5]))},
             answer);
  } catch (const std::exception &error) {
    answer.say("message", error.what());
    answer.say("state", "refused");
    return 1;
  }
  return 0;
}

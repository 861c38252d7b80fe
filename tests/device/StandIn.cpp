// Stands in for the amdxdna kernel driver below the real XRT and its plugin. It is preloaded into
// the runner, whose device node is an ordinary file, and it has sluice-cli simulate each command.
//
// SLUICE_CLI names that program, and SLUICE_STAND_IN_FAULT something to go wrong instead: hang,
// stall, watchdog, error, abort, kill or corrupt.

#include <spawn.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdarg>
#include <cstdint>
#include <cstring>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

namespace {

enum class Request : std::uint32_t {
  CreateContext = 0xC0386440,
  Configure = 0xC0186442,
  CreateBuffer = 0xC0206443,
  DescribeBuffer = 0xC0306444,
  Execute = 0xC0386446,
  Query = 0xC0106447,
  Wait = 0xC03064CA
};

enum class BufferType : std::uint32_t { Shared = 1, Heap = 2, InHeap = 3, Command = 4 };
enum class State : std::uint32_t { Completed = 4, Error = 5, Aborted = 6, TimedOut = 8 };

constexpr std::uint64_t none = ~std::uint64_t{0};
constexpr std::uint64_t heapAddress = 0x4000000;
constexpr std::uint64_t pageSize = 0x1000;
constexpr std::uint64_t heapAlignment = 0x8000;

/// A structure of the driver's interface, by the byte offsets of its fields.
class Fields {
public:
  explicit Fields(char *bytes) : m_bytes(bytes) {}

  template <typename T>
  [[nodiscard]] T get(std::size_t offset) const {
    T value;
    std::memcpy(static_cast<void *>(&value), m_bytes + offset, sizeof(T));
    return value;
  }
  template <typename T>
  void set(std::size_t offset, T value) const {
    std::memcpy(m_bytes + offset, &value, sizeof(T));
  }
  [[nodiscard]] Fields follow(std::size_t offset) const { return Fields(get<char *>(offset)); }

private:
  char *m_bytes;
};

std::string setting(const char *name) {
  const char *value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::uint64_t alignUp(std::uint64_t value, std::uint64_t unit) {
  return (value + unit - 1) / unit * unit;
}

class Driver {
public:
  int serve(int node, Request request, Fields fields) {
    m_node = node;
    switch (request) {
    case Request::CreateBuffer:
      fields.set(28, create(fields.get<BufferType>(24), fields.get<std::uint64_t>(16)));
      break;
    case Request::DescribeBuffer:
      describe(m_buffers.at(fields.get<std::uint32_t>(16)), fields);
      break;
    case Request::Query:
      if (fields.get<std::uint32_t>(0) == 1)
        for (const auto &[offset, value] : {std::pair{4, 5}, {6, 6}, {16, 4}, {18, 2}})
          fields.follow(8).set<std::uint16_t>(offset, value);
      break;
    case Request::CreateContext:
      fields.set<std::uint32_t>(48, 1);
      fields.set<std::uint32_t>(52, 1);
      break;
    case Request::Configure:
      if (fields.get<std::uint32_t>(4) == 0)
        m_pdi = contentsOf(m_buffers.at(fields.follow(8).get<std::uint32_t>(8)));
      break;
    case Request::Execute:
      fields.set<std::uint64_t>(48, m_dispatches++);
      execute(m_buffers.at(fields.get<std::uint32_t>(24)));
      break;
    case Request::Wait:
      if (m_fault == "stall")
        pause();
      errno = ETIME;
      return m_fault == "hang" ? -1 : 0;
    }
    return 0;
  }

private:
  /// A range of the node's file.
  struct Buffer {
    BufferType type;
    std::uint64_t offset;
    std::uint64_t size;
  };

  std::uint32_t create(BufferType type, std::uint64_t size) {
    if (type == BufferType::InHeap) {
      m_buffers.push_back({type, m_heapOffset + m_heapUsed, size});
      m_heapUsed += alignUp(size, heapAlignment);
    } else {
      m_buffers.push_back({type, m_fileSize, size});
      if (type == BufferType::Heap)
        m_heapOffset = m_fileSize;
      m_fileSize += alignUp(size, pageSize);
      require(ftruncate(m_node, static_cast<off_t>(m_fileSize)) == 0);
    }
    return m_buffers.size() - 1;
  }

  void describe(const Buffer &buffer, Fields fields) const {
    const bool ofHeap = buffer.type == BufferType::Heap || buffer.type == BufferType::InHeap;
    fields.set(24, buffer.type == BufferType::InHeap ? none : buffer.offset);
    fields.set(32, none);
    fields.set(40, ofHeap ? heapAddress + buffer.offset - m_heapOffset : none);
  }

  /// The buffer that this process has mapped at `address`.
  [[nodiscard]] Buffer mappedAt(std::uint64_t address) const {
    std::ifstream maps("/proc/self/maps");
    for (std::string line; std::getline(maps, line);) {
      std::uint64_t start = 0;
      std::uint64_t end = 0;
      std::uint64_t offset = 0;
      char dash = 0;
      std::string permissions;
      std::istringstream(line) >> std::hex >> start >> dash >> end >> permissions >> offset;
      for (const Buffer &buffer : m_buffers)
        if (address >= start && address < end && buffer.type == BufferType::Shared &&
            buffer.offset == offset + address - start)
          return buffer;
    }
    std::abort();
  }

  void execute(const Buffer &command) {
    if (m_fault == "kill")
      raise(SIGKILL);
    if (m_fault == "hang" || m_fault == "stall")
      return;
    std::string packet = contentsOf(command);
    const Fields fields(packet.data());
    State state = State::TimedOut;
    if (m_fault == "error")
      state = State::Error;
    else if (m_fault == "abort")
      state = State::Aborted;
    else if (m_fault != "watchdog" && simulate(fields))
      state = State::Completed;
    fields.set(0, (fields.get<std::uint32_t>(0) & ~0xFU) | static_cast<std::uint32_t>(state));
    store(command, packet);
  }

  /// The packet is a header, a kernel mask, and the kernel's arguments.
  bool simulate(Fields packet) {
    constexpr std::size_t arguments = 8;
    constexpr std::size_t firstBuffer = arguments + 0x14;
    const std::size_t end = 4 + 4 * (packet.get<std::uint32_t>(0) >> 12 & 0x7FF);
    require(packet.get<std::uint64_t>(arguments) == 3);
    const Buffer txn{BufferType::InHeap,
                     packet.get<std::uint64_t>(arguments + 8) - heapAddress + m_heapOffset,
                     4 * std::uint64_t{packet.get<std::uint32_t>(arguments + 0x10)}};

    // The array keeps its state within a context, so each command is the last of all so far.
    std::vector<std::string> words{
        setting("SLUICE_CLI"), "sim",          save("txn", contentsOf(txn)), "--with",
        save("pdi", m_pdi),    "--dispatches", std::to_string(m_dispatches)};
    std::vector<std::pair<Buffer, std::string>> outputs;
    for (std::size_t at = firstBuffer; at + 8 <= end; at += 8) {
      const std::string index = std::to_string((at - firstBuffer) / 8);
      if (packet.get<std::uint64_t>(at) == 0)
        continue;
      const Buffer buffer = mappedAt(packet.get<std::uint64_t>(at));
      outputs.emplace_back(buffer, save("out" + index, ""));
      const std::string assignment = index + "=";
      const std::string input = save("in" + index, contentsOf(buffer));
      words.insert(words.end(),
                   {"--in", assignment + input, "--out", assignment + outputs.back().second});
    }
    if (!succeeds(words))
      return false;
    for (const auto &[buffer, file] : outputs) {
      std::string bytes = (std::ostringstream() << std::ifstream(file).rdbuf()).str();
      if (m_fault == "corrupt" && &buffer == &outputs.back().first)
        bytes.at(5) ^= 1;
      store(buffer, bytes);
    }
    return true;
  }

  static bool succeeds(std::vector<std::string> words) {
    std::vector<char *> pointers(words.size() + 1);
    for (std::size_t index = 0; index < words.size(); ++index)
      pointers[index] = words[index].data();
    pid_t child = 0;
    int status = -1;
    require(posix_spawn(&child, pointers[0], nullptr, nullptr, pointers.data(), environ) == 0);
    waitpid(child, &status, 0);
    return status == 0;
  }

  /// The runner's /dev is a private file system that goes when it ends.
  static std::string save(const std::string &name, const std::string &bytes) {
    std::string path = "/dev/" + name;
    std::ofstream(path) << bytes;
    return path;
  }

  [[nodiscard]] std::string contentsOf(const Buffer &buffer) const {
    std::string bytes(buffer.size, '\0');
    require(pread(m_node, bytes.data(), bytes.size(), static_cast<off_t>(buffer.offset)) ==
            std::ssize(bytes));
    return bytes;
  }

  void store(const Buffer &buffer, const std::string &bytes) const {
    require(bytes.size() <= buffer.size &&
            pwrite(m_node, bytes.data(), bytes.size(), static_cast<off_t>(buffer.offset)) ==
                std::ssize(bytes));
  }

  static void require(bool condition) {
    if (!condition)
      std::abort();
  }

  const std::string m_fault = setting("SLUICE_STAND_IN_FAULT");
  int m_node = -1;
  /// By handle, of which 0 is not used.
  std::vector<Buffer> m_buffers{1};
  std::uint64_t m_fileSize = pageSize;
  std::uint64_t m_heapOffset = 0;
  std::uint64_t m_heapUsed = 0;
  std::string m_pdi;
  std::uint64_t m_dispatches = 0;
};

} // namespace

extern "C" int ioctl(int descriptor, unsigned long request, ...) {
  std::va_list rest;
  va_start(rest, request);
  char *argument = va_arg(rest, char *);
  va_end(rest);
  if ((request >> 8 & 0xFF) != 'd')
    return static_cast<int>(syscall(SYS_ioctl, descriptor, request, argument));
  // XRT still calls while the process ends, so this is never destroyed.
  static Driver *const driver = new Driver;
  return driver->serve(descriptor, static_cast<Request>(request), Fields(argument));
}

/// No device reads the node's file, so nothing needs locking, which few users may do for 64 MiB.
extern "C" void *mmap(void *address, std::size_t length, int protection, int flags, int descriptor,
                      off_t offset) noexcept {
  return mmap64(address, length, protection, flags & ~MAP_LOCKED, descriptor, offset);
}

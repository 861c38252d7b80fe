#pragma once

#include "engine/sim/cores/CoreInterpreter.h"
#include "engine/sim/cores/Slice.h"
#include "engine/sim/cores/Value.h"

#include <span>
#include <vector>

namespace sluice::sim::core {

/// Memory as one core sees it. With data off, only what steers this core or may steer another is
/// kept up to date.
class CoreMemory {
public:
  /// `configuration` outlives this.
  CoreMemory(const Configuration &configuration, const ControlFlow &flow, const Slice &slice,
             DataMode mode, CoreInterpreter::MemoryOfTile memoryOf);

  /// Notes an access for the current step, before it happens.
  void record(const Extent &extent);
  /// Replaces `accesses` with those noted since the last call.
  void takeAccesses(std::vector<CoreAccess> &accesses);

  /// Returns whether `value` is now known.
  bool load(int storage, std::int64_t offset, llvm::APInt &value);
  void store(int storage, std::int64_t offset, const Value &value);
  /// Makes the bytes unknown.
  void clobber(const Extent &extent);
  /// Writes what an invisible piece of code may have written. `scalars` is a hash of its name and
  /// other operands, if they are known.
  void call(const code::Call &call, std::span<const Extent> operands,
            std::optional<std::uint64_t> scalars);
  /// The core has taken from this lock.
  void acquired(LockId lock);

  /// "buffer rtp", for messages.
  [[nodiscard]] std::string nameOf(int storage) const;
  [[nodiscard]] const std::vector<CoreAccess> &watchedMemory() const { return m_watchedMemory; }
  /// Of the steering memory that the core writes itself.
  [[nodiscard]] std::uint64_t stateHash();

private:
  /// A kernel's signature does not tell inputs from outputs, so the first touch does: an input
  /// holds something by then.
  enum class Role : std::uint8_t { Untouched, Input, Output };

  struct Place {
    /// Null for memory of the core's own.
    const Buffer *buffer = nullptr;
    Memory own;
    std::int64_t size = 0;
    /// Whether loads and stores reach it.
    bool readable = false;
    bool writable = false;
    bool watched = false;
    bool holdsState = false;
    /// Scalar code reads it, and nothing suggests that a kernel's results belong in it.
    bool spared = false;
    Role role = Role::Untouched;
    /// The lock that made room for an output, as a position in m_roomLocks, or -1.
    int roomLock = -1;
    /// What the core has written since it last took that lock. The rest is left over.
    std::int64_t freshBegin = 0;
    std::int64_t freshEnd = 0;
    /// For a buffer, once it has been looked up.
    Memory *tile = nullptr;
  };

  struct Cells {
    std::span<std::uint8_t> bytes;
    std::span<std::uint8_t> known;
  };

  void studyCode(const ControlFlow &flow, const Slice &slice);
  void studySurroundings(const Configuration &configuration, const CoreCode &code);
  /// The part of [begin, end) that lies in the storage's memory, which for a buffer is its tile's.
  Cells cellsOf(int storage, std::int64_t begin, std::int64_t end);
  /// The part of the extent that lies in its storage.
  Cells cellsOf(const Extent &extent);
  void noteWritten(Place &place, std::int64_t begin, std::int64_t end);
  [[nodiscard]] std::optional<std::uint64_t> hashInputs(std::span<const Extent> operands,
                                                        std::uint64_t seed);

  DataMode m_mode;
  CoreInterpreter::MemoryOfTile m_memoryOf;
  /// By storage.
  std::vector<Place> m_places;
  std::vector<CoreAccess> m_watchedMemory;
  std::vector<Extent> m_recorded;
  /// Locks that start above 0, as those do that count empty buffers.
  std::vector<LockId> m_roomLocks;
  int m_lastRoomLock = -1;
};

/// These move as many bytes as the value's width takes. `read` returns whether all are known.
bool read(std::span<const std::uint8_t> bytes, std::span<const std::uint8_t> known,
          llvm::APInt &value);
void write(std::span<std::uint8_t> bytes, std::span<std::uint8_t> known, const Value &value);

} // namespace sluice::sim::core

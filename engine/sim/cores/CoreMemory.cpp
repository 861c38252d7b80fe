#include "engine/sim/cores/CoreMemory.h"

#include "engine/program/Addressing.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StableHashing.h>
#include <llvm/Support/Endian.h>

#include <algorithm>
#include <map>
#include <set>

namespace sluice::sim::core {

using namespace code;
using llvm::stable_hash_combine;
using Kind = CoreAccess::Kind;

namespace {

/// Beyond this many in one step, an access widens another of the same buffer.
constexpr std::size_t separateAccesses = 32;
/// Four entries of Memory::known.
constexpr std::uint32_t wordIsKnown = 0x01010101;

std::int64_t bytesOf(const llvm::APInt &value) { return (value.getBitWidth() + 7) / 8; }

/// The BDs that a configuration's MM2S channels run.
std::vector<const Bd *> sendingBds(const Configuration &configuration) {
  std::map<std::pair<TileId, BdId>, const Bd *> unsent;
  std::vector<const Bd *> sending;
  for (const Command &command : configuration.setup) {
    if (const auto *write = std::get_if<cmd::WriteBd>(&command.action))
      unsent[{write->tile, write->id}] = write->bd.get();
    const auto *push = std::get_if<cmd::Push>(&command.action);
    if (push == nullptr || push->channel.direction != Direction::MM2S)
      continue;
    for (std::optional<BdId> id = push->first; id;) {
      const auto node = unsent.extract({push->channel.tile, *id});
      if (!node)
        break;
      sending.push_back(node.mapped());
      id = node.mapped()->next;
    }
  }
  return sending;
}

bool overlaps(const Buffer &buffer, TileId tile, Bytes address, Bytes size) {
  return buffer.tile == tile && address < buffer.address + buffer.size &&
         buffer.address < address + size;
}

/// Whether the configuration gives the buffer initial contents.
bool isPreset(const Configuration &configuration, const Buffer &buffer) {
  return llvm::any_of(configuration.setup, [&](const Command &command) {
    const auto *block = std::get_if<cmd::BlockWrite>(&command.action);
    return block != nullptr &&
           overlaps(buffer, tileOf(block->address), Bytes(offsetOf(block->address)),
                    toBytes(Words(std::ssize(block->words))));
  });
}

/// Ignores whatever lies in the bytes that are not known.
std::uint64_t hashOf(std::span<const std::uint8_t> bytes, std::span<const std::uint8_t> known) {
  std::vector<std::uint8_t> masked(known.begin(), known.end());
  masked.resize(2 * known.size());
  std::ranges::transform(bytes, known, masked.begin() + std::ssize(known), std::multiplies{});
  return llvm::xxh3_64bits(masked);
}

} // namespace

bool read(std::span<const std::uint8_t> bytes, std::span<const std::uint8_t> known,
          llvm::APInt &value) {
  const std::int64_t size = bytesOf(value);
  if (std::ssize(bytes) < size)
    return false;
  if (size == bytesPerWord) {
    value = llvm::support::endian::read32le(bytes.data());
    return llvm::support::endian::read32le(known.data()) == wordIsKnown;
  }
  value.clearAllBits();
  for (unsigned bit = 0; bit < value.getBitWidth(); bit += 8)
    value.insertBits(bytes[bit / 8], bit, std::min(8U, value.getBitWidth() - bit));
  return !llvm::is_contained(known.first(size), 0);
}

void write(std::span<std::uint8_t> bytes, std::span<std::uint8_t> known, const Value &value) {
  const bool isWhole = value.known && std::ssize(bytes) == bytesOf(value.bits);
  if (isWhole)
    llvm::StoreIntToMemory(value.bits, bytes.data(), bytes.size());
  std::ranges::fill(known, isWhole ? 1 : 0);
}

CoreMemory::CoreMemory(const Configuration &configuration, const ControlFlow &flow,
                       const Slice &slice, DataMode mode, CoreInterpreter::MemoryOfTile memoryOf)
    : m_mode(mode), m_memoryOf(std::move(memoryOf)) {
  for (const auto [index, storage] : llvm::enumerate(flow.code().storages)) {
    Place &place = m_places.emplace_back();
    place.watched = slice.watchedStorages()[index];
    place.readable = place.writable = place.watched || mode != DataMode::Off;
    place.buffer = storage.buffer ? &configuration.buffers[*storage.buffer] : nullptr;
    place.size = (storage.buffer ? place.buffer->size : storage.size).count;
    if (storage.buffer && place.watched)
      m_watchedMemory.push_back(
          {place.buffer->tile, place.buffer->address, place.buffer->size, Kind::Read});
    if (!storage.buffer && place.readable)
      place.own = storage.contents.empty() ? Memory(storage.size) : Memory(storage.contents);
  }
  studyCode(flow, slice);
  studySurroundings(configuration, flow.code());
}

void CoreMemory::studyCode(const ControlFlow &flow, const Slice &slice) {
  for (const Block &block : flow.code().blocks)
    for (const Instruction &instruction : block.instructions) {
      if (instruction.opcode != Opcode::Load && instruction.opcode != Opcode::Store)
        continue;
      for (const int storage : flow.choicesOf(instruction.operands[0]))
        if (instruction.opcode == Opcode::Load)
          m_places[storage].spared = m_places[storage].readable && !flow.code().calls.empty();
        else
          m_places[storage].holdsState = slice.storageSteers(storage);
    }
}

void CoreMemory::studySurroundings(const Configuration &configuration, const CoreCode &code) {
  std::set<const Buffer *> shared;
  if (m_mode == DataMode::Off)
    for (const Core &other : configuration.cores)
      if (other.code && other.code.get() != &code)
        for (const Storage &storage : other.code->storages)
          if (storage.buffer && storage.loaded)
            shared.insert(&configuration.buffers[*storage.buffer]);

  const bool sparesAny = llvm::any_of(m_places, [](const Place &place) { return place.spared; });
  const auto sending = sparesAny ? sendingBds(configuration) : std::vector<const Bd *>{};
  for (Place &place : m_places) {
    place.writable = place.writable || shared.contains(place.buffer);
    place.spared =
        place.spared && place.buffer != nullptr && !isPreset(configuration, *place.buffer) &&
        llvm::none_of(sending, [&](const Bd *bd) {
          return overlaps(*place.buffer, bd->memory, bd->address, toBytes(extentOf(*bd)));
        });
  }

  if (m_mode == DataMode::Fingerprint)
    for (const Command &command : configuration.setup)
      if (const auto *set = std::get_if<cmd::SetLock>(&command.action))
        if (set->value > 0 && llvm::is_contained(code.locks, set->lock))
          m_roomLocks.push_back(set->lock);
}

CoreMemory::Cells CoreMemory::cellsOf(int storage, std::int64_t begin, std::int64_t end) {
  Place &place = m_places[storage];
  if (place.buffer != nullptr && place.tile == nullptr)
    place.tile = &m_memoryOf(place.buffer->tile);
  Memory &memory = place.buffer != nullptr ? *place.tile : place.own;
  const std::int64_t base = place.buffer != nullptr ? place.buffer->address.count : 0;
  const auto first = std::clamp<std::int64_t>(base + begin, 0, memory.size().count);
  const auto count = std::clamp<std::int64_t>(base + end, first, memory.size().count) - first;
  return {std::span(memory.bytes).subspan(first, count),
          std::span(memory.known).subspan(first, count)};
}

CoreMemory::Cells CoreMemory::cellsOf(const Extent &extent) {
  return cellsOf(extent.storage, std::max<std::int64_t>(extent.begin, 0),
                 std::min(extent.end, m_places[extent.storage].size));
}

void CoreMemory::record(const Extent &extent) {
  Place &place = m_places[extent.storage];
  if (place.role == Role::Untouched) {
    const bool isFilled = extent.kind != Kind::Write && place.readable &&
                          llvm::is_contained(cellsOf(extent).known, 1);
    place.role = isFilled ? Role::Input : Role::Output;
    place.roomLock = m_lastRoomLock;
  }
  const std::int64_t begin = std::max<std::int64_t>(extent.begin, 0);
  const std::int64_t end = std::min(extent.end, place.size);
  if (place.buffer == nullptr || begin >= end)
    return;
  for (Extent &other : m_recorded)
    if (other.storage == extent.storage && other.kind == extent.kind &&
        (m_recorded.size() >= separateAccesses || (begin <= other.end && other.begin <= end))) {
      other.begin = std::min(other.begin, begin);
      other.end = std::max(other.end, end);
      return;
    }
  m_recorded.push_back({extent.storage, begin, end, extent.kind});
}

void CoreMemory::takeAccesses(std::vector<CoreAccess> &accesses) {
  accesses.clear();
  for (const Extent &extent : m_recorded) {
    const Buffer &buffer = *m_places[extent.storage].buffer;
    accesses.push_back({buffer.tile, buffer.address + Bytes(extent.begin),
                        Bytes(extent.end - extent.begin), extent.kind});
  }
  m_recorded.clear();
  std::ranges::sort(accesses);
  accesses.erase(llvm::unique(accesses), accesses.end());
}

bool CoreMemory::load(int storage, std::int64_t offset, llvm::APInt &value) {
  // With data off, what lies beside the storage is not kept up to date.
  const std::int64_t end = offset + bytesOf(value);
  if (!m_places[storage].readable ||
      (m_mode == DataMode::Off && (offset < 0 || end > m_places[storage].size)))
    return false;
  const Cells cells = cellsOf(storage, offset, end);
  return read(cells.bytes, cells.known, value);
}

void CoreMemory::store(int storage, std::int64_t offset, const Value &value) {
  if (!m_places[storage].writable)
    return;
  const std::int64_t end = offset + bytesOf(value.bits);
  const Cells cells = cellsOf(storage, offset, end);
  write(cells.bytes, cells.known, value);
  noteWritten(m_places[storage], offset, end);
}

void CoreMemory::clobber(const Extent &extent) {
  if (!m_places[extent.storage].writable)
    return;
  std::ranges::fill(cellsOf(extent).known, 0);
  noteWritten(m_places[extent.storage], extent.begin, extent.end);
}

void CoreMemory::noteWritten(Place &place, std::int64_t begin, std::int64_t end) {
  place.freshBegin = place.freshBegin == place.freshEnd ? begin : std::min(place.freshBegin, begin);
  place.freshEnd = std::max(place.freshEnd, end);
}

void CoreMemory::acquired(LockId lock) {
  const auto found = llvm::find(m_roomLocks, lock);
  if (found == m_roomLocks.end())
    return;
  m_lastRoomLock = static_cast<int>(found - m_roomLocks.begin());
  for (Place &place : m_places)
    if (place.roomLock == m_lastRoomLock)
      place.freshBegin = place.freshEnd = 0;
}

std::optional<std::uint64_t> CoreMemory::hashInputs(std::span<const Extent> operands,
                                                    std::uint64_t seed) {
  for (Extent operand : operands) {
    if (operand.kind == Kind::Write)
      continue;
    if (const Place &place = m_places[operand.storage]; place.role == Role::Output) {
      operand.begin = std::max(operand.begin, place.freshBegin);
      operand.end = std::min(operand.end, place.freshEnd);
    }
    const Cells cells = cellsOf(operand);
    if (!cells.known.empty() && !llvm::is_contained(cells.known, 1))
      return std::nullopt;
    seed = stable_hash_combine(seed, hashOf(cells.bytes, cells.known));
  }
  return seed;
}

void CoreMemory::call(const Call &call, std::span<const Extent> operands,
                      std::optional<std::uint64_t> scalars) {
  const bool hasOutput = llvm::any_of(operands, [&](const Extent &operand) {
    return operand.kind != Kind::Read && m_places[operand.storage].role == Role::Output;
  });
  const bool fingerprints = m_mode == DataMode::Fingerprint;
  const auto hash = fingerprints && scalars ? hashInputs(operands, *scalars) : std::nullopt;

  for (const auto [position, operand] : llvm::enumerate(operands)) {
    Place &place = m_places[operand.storage];
    if (operand.kind == Kind::Read)
      continue;
    if (operand.kind == Kind::Either && place.role == Role::Input) {
      // That is a guess, on which no trip count or lock may rest.
      if (place.spared && !place.watched && (hasOutput || !call.results.empty()))
        continue;
      // A kernel with no evident output is taken to work on its last operand in place.
      if (fingerprints && !place.watched && (hasOutput || position + 1 < operands.size()))
        continue;
    }
    if (!hash || place.watched) {
      clobber(operand);
      continue;
    }
    const Cells cells = cellsOf(operand);
    std::uint64_t state = stable_hash_combine(*hash, position);
    for (std::uint8_t &byte : cells.bytes) {
      state = (state * 6364136223846793005U) + 1;
      byte = static_cast<std::uint8_t>(state >> 56);
    }
    std::ranges::fill(cells.known, 1);
    noteWritten(place, operand.begin, operand.end);
  }
}

std::string CoreMemory::nameOf(int storage) const {
  const Buffer *buffer = m_places[storage].buffer;
  return buffer != nullptr ? "buffer " + buffer->name : "local memory";
}

std::uint64_t CoreMemory::stateHash() {
  std::uint64_t hash = 0;
  for (int storage = 0; storage < std::ssize(m_places); ++storage)
    if (m_places[storage].holdsState) {
      const Cells cells = cellsOf(storage, 0, m_places[storage].size);
      hash = stable_hash_combine(hash, hashOf(cells.bytes, cells.known));
    }
  return hash;
}

} // namespace sluice::sim::core

#include "engine/ir/Locations.h"
#include "engine/passes/lower/Allocation.h"
#include "engine/passes/lower/Chains.h"
#include "engine/passes/lower/ProblemKinds.h"
#include "engine/target/Text.h"

#include <llvm/ADT/StringSwitch.h>

#include <map>

namespace sluice::passes {

namespace {

struct Slot {
  aie::BufferOp op;
  /// Among the tile's buffers, in text order.
  std::size_t position;
  Bytes size;
  Bytes alignment;
  std::optional<Bytes> address;
  std::optional<std::int64_t> bank;

  [[nodiscard]] Bytes end() const { return *address + size; }
  [[nodiscard]] Bytes alignedFrom(Bytes cursor) const {
    return Bytes(llvm::divideCeilSigned(cursor.count, alignment.count) * alignment.count);
  }
};

std::string nameOf(aie::BufferOp buffer) {
  const llvm::StringRef name = buffer.getSymName().value_or(ir::nameOf(buffer));
  return name.empty() ? "a buffer" : name.str();
}

/// The memory of one tile. Its choices are mlir-aie's, since compiled cores have them built in.
class TileMemory {
public:
  explicit TileMemory(TileId tile)
      : m_tile(tile), m_capacity(resourcesOf(tile.kind()).memory),
        m_bankCount(tile.kind() == TileKind::Memtile ? 8 : 4) {}

  void reserveStack(Bytes size) { m_stack = size; }

  void add(aie::BufferOp op) {

    Slot slot{.op = op,
              .position = m_fixed.size() + m_free.size(),
              .size = Bytes(boundedProduct(aie::sizeOf(op.getType()).value_or(Bytes()).count, 1)),
              .alignment = op.getAligned() ? busWidthOf(m_tile.kind()) : Bytes(1),
              .bank = op.getMemBank()};
    if (op.getAddress())
      slot.address = Bytes(boundedProduct(*op.getAddress(), 1));
    (slot.address ? m_fixed : m_free).push_back(slot);
  }

  Result<void> assign(AllocationScheme scheme, Problems &problems) {
    std::ranges::sort(m_fixed, {},
                      [](const Slot &slot) { return std::pair(slot.address, slot.end()); });
    if (Result<void> checked = checkFixed(scheme); !checked)
      return checked;
    const Slot *misfit = scheme == AllocationScheme::Sequential ? nullptr : placeInBanks();
    const bool inBanks = scheme != AllocationScheme::Sequential && misfit == nullptr;
    if (misfit != nullptr && scheme == AllocationScheme::BankAware)
      report(problems, problem::memoryExhausted, *misfit,
             text("no bank of {0} has room for the {1} bytes of {2}; with the sequential scheme a "
                  "buffer may span banks",
                  m_tile, misfit->size, nameOf(misfit->op)));
    if (!inBanks)
      placeInSequence();
    for (Slot &slot : m_free) {
      mlir::Builder builder(slot.op);
      slot.op.setAddressAttr(builder.getI32IntegerAttr(narrow(slot.address->count)));
      if (inBanks)
        slot.op.setMemBankAttr(builder.getI32IntegerAttr(narrow(bankAt(*slot.address))));
      else if (slot.bank && *slot.bank != bankAt(*slot.address))
        report(problems, problem::bankIgnored, slot,
               text("{0} is not in bank {1} of {2}, as it asks to be", nameOf(slot.op), *slot.bank,
                    m_tile));
    }
    if (misfit == nullptr || scheme != AllocationScheme::BankAware)
      checkCapacity(problems);
    return {};
  }

private:
  [[nodiscard]] Bytes bankSize() const { return Bytes(m_capacity.count / m_bankCount); }
  [[nodiscard]] std::int64_t bankAt(Bytes address) const {
    return address.count / bankSize().count;
  }

  void report(Problems &problems, ProblemKind kind, const Slot &slot, std::string message) const {
    problems.push_back({.kind = kind,
                        .message = std::move(message),
                        .location = ir::locationOf(slot.op),
                        .tile = m_tile});
  }

  Result<void> checkFixed(AllocationScheme scheme) const {
    const Slot *previous = nullptr;
    for (const Slot &slot : m_fixed) {
      const auto refuse = [&](const std::string &reason) {
        return fail(problem::brokenRule,
                    text("{0} at address {1} {2}", nameOf(slot.op), *slot.address, reason),
                    ir::locationOf(slot.op));
      };
      if (*slot.address < m_stack)
        return refuse(slot.address->count < 0
                          ? "lies before the tile's memory"
                          : text("overlaps the stack, which takes the first {0} bytes", m_stack));
      if (previous != nullptr && *slot.address < previous->end() && *slot.address < m_capacity)
        return refuse(text("overlaps {0}", nameOf(previous->op)));
      if (scheme == AllocationScheme::BankAware && slot.bank && *slot.bank != bankAt(*slot.address))
        return refuse(text("is not in bank {0}, which it names too", *slot.bank));
      previous = &slot;
    }
    return {};
  }

  /// Buffers that name a bank come first. The others go round the banks, largest first, so that
  /// accesses to them seldom collide. Returns the buffer that has no room, if one has none.
  const Slot *placeInBanks() {
    std::ranges::sort(m_free, {}, [](const Slot &slot) {
      return std::tuple(!slot.bank, slot.bank ? 0 : -slot.size.count, slot.position);
    });
    std::vector<Bytes> cursors(m_bankCount);
    for (int bank = 0; bank < m_bankCount; ++bank)
      cursors[bank] = std::max(bankSize() * bank, m_stack);
    for (const Slot &slot : m_fixed)
      for (std::int64_t bank = bankAt(*slot.address); bank < m_bankCount; ++bank)
        cursors[bank] = std::max(cursors[bank], slot.end());
    const auto placeIn = [&](Slot &slot, std::int64_t bank) {
      if (bank < 0 || bank >= m_bankCount)
        return false;
      slot.address = slot.alignedFrom(cursors[bank]);
      if (slot.end() > bankSize() * (bank + 1))
        return false;
      cursors[bank] = slot.end();
      return true;
    };
    int next = 0;
    for (Slot &slot : m_free) {
      bool placed = slot.bank && placeIn(slot, *slot.bank);
      for (int tries = 0; tries < m_bankCount && !slot.bank && !placed; ++tries)
        placed = placeIn(slot, std::exchange(next, (next + 1) % m_bankCount));
      if (!placed)
        return &slot;
    }
    return nullptr;
  }

  void placeInSequence() {
    std::ranges::sort(m_free, {},
                      [](const Slot &slot) { return std::pair(-slot.size.count, slot.position); });
    Bytes cursor = m_stack;
    auto obstacle = m_fixed.begin();
    for (Slot &slot : m_free) {
      slot.address = slot.alignedFrom(cursor);
      for (; obstacle != m_fixed.end() && slot.end() > *obstacle->address; ++obstacle)
        slot.address = slot.alignedFrom(obstacle->end());
      cursor = Bytes(boundedProduct(slot.end().count, 1));
    }
  }

  void checkCapacity(Problems &problems) const {
    std::vector<Slot> slots = m_fixed;
    llvm::append_range(slots, m_free);
    if (slots.empty())
      return;
    const Slot last = std::ranges::max(slots, {}, &Slot::end);
    if (last.end() <= m_capacity)
      return;
    report(problems, problem::memoryExhausted, last,
           text("{0} needs {1} bytes of memory and has {2}", m_tile, last.end(), m_capacity));
    std::ranges::sort(slots, {},
                      [](const Slot &slot) { return std::pair(-slot.size.count, slot.position); });
    constexpr std::size_t maxNotes = 8;
    for (const Slot &slot : llvm::ArrayRef(slots).take_front(maxNotes))
      problems.back().notes.push_back(
          {text("{0} takes {1} bytes", nameOf(slot.op), slot.size), ir::locationOf(slot.op)});
    if (m_stack > Bytes(0))
      problems.back().notes.push_back({text("the stack takes {0} bytes", m_stack)});
  }

  TileId m_tile;
  Bytes m_capacity;
  int m_bankCount;
  Bytes m_stack;
  /// Buffers with an address, sorted by it, and those without.
  std::vector<Slot> m_fixed;
  std::vector<Slot> m_free;
};

} // namespace

Result<void> assignAddresses(aie::DeviceOp device, AllocationScheme scheme, Problems &problems) {
  std::map<TileId, TileMemory> memories;
  forEachStatic<aie::BufferOp>(device, [&](aie::BufferOp buffer) {
    if (const auto tile = aie::tileIdOf(buffer.getTile()); tile && tile->kind() != TileKind::Shim)
      memories.try_emplace(*tile, *tile).first->second.add(buffer);
  });
  for (aie::CoreOp core : device.getOps<aie::CoreOp>())
    if (const auto tile = aie::tileIdOf(core.getTile()); tile && memories.contains(*tile))
      memories.at(*tile).reserveStack(Bytes(narrow(core.getStackSize())));
  std::map<TileId, AllocationScheme> schemes;
  for (aie::TileOp tile : device.getOps<aie::TileOp>())
    if (const std::optional<llvm::StringRef> own = tile.getAllocationScheme())
      schemes[tile.getId()] = llvm::StringSwitch<AllocationScheme>(*own)
                                  .Case("basic-sequential", AllocationScheme::Sequential)
                                  .Case("bank-aware", AllocationScheme::BankAware)
                                  .Default(AllocationScheme::Automatic);
  for (auto &[tile, memory] : memories) {
    const AllocationScheme chosen = schemes.try_emplace(tile, scheme).first->second;
    if (Result<void> assigned = memory.assign(chosen, problems); !assigned)
      return assigned;
  }
  return {};
}

} // namespace sluice::passes

#include "engine/program/BdCodec.h"

#include "engine/program/BdValues.h"
#include "engine/program/NumIters.h"
#include "engine/program/ProblemKinds.h"
#include "engine/target/Text.h"

#include <llvm/Support/MathExtras.h>

#include <cstdlib>

namespace sluice {
namespace {

using Field = BdField;

constexpr TileResources memtile = resourcesOf(TileKind::Memtile);
constexpr int lowAddressBits = infoOf(Field::Address).placeOn(TileKind::Shim).bits().width;

/// A memtile numbers memory and locks from those of its west neighbour on.
int windowOf(TileId tile, TileId target) {
  return tile.kind() == TileKind::Memtile ? target.column - tile.column + 1 : 0;
}

TileId tileInWindow(TileId tile, std::int64_t window) {
  return {tile.column + static_cast<int>(window) - 1, tile.row};
}

int lockNumber(TileId tile, LockId lock) {
  return windowOf(tile, lock.tile) * memtile.locks + lock.index;
}

LockId lockAt(TileId tile, std::int64_t number) {
  if (tile.kind() != TileKind::Memtile)
    return {tile, static_cast<int>(number)};
  return {tileInWindow(tile, number / memtile.locks), static_cast<int>(number % memtile.locks)};
}

bool reaches(TileId tile, TileId target) {
  const int reach = tile.kind() == TileKind::Memtile ? 1 : 0;
  return target.row == tile.row && std::abs(target.column - tile.column) <= reach;
}

std::optional<Problem> checkLock(TileId tile, LockId lock) {
  if (!reaches(tile, lock.tile))
    return Problem{problem::brokenRule, text("a BD of {0} cannot reach {1}", tile, lock)};
  if (const int locks = resourcesOf(tile.kind()).locks; lock.index < 0 || lock.index >= locks)
    return Problem{problem::locksExhausted,
                   text("{0} does not exist: the tile has {1} locks", lock, locks)};
  return std::nullopt;
}

/// What the fields cannot express at all, as opposed to values that are too large for them.
std::optional<Problem> checkOperands(TileId tile, const Bd &bd) {
  if (tile.kind() != TileKind::Shim && !reaches(tile, bd.memory))
    return Problem{problem::brokenRule,
                   text("a BD of {0} cannot reach the memory of {1}", tile, bd.memory)};
  if (bd.address.count < 0 || bd.address.count % bytesPerWord != 0)
    return Problem{
        problem::brokenRule,
        text("a BD of {0} starts at byte {1}, but addresses are multiples of 4 from 0 up", tile,
             bd.address)};
  if (bd.acquire) {
    if (bd.acquire->value < 0)
      return Problem{
          problem::brokenRule,
          text("a BD of {0} acquires {1}, but a lock is never negative", tile, bd.acquire->value)};
    if (auto found = checkLock(tile, bd.acquire->lock))
      return found;
  }
  return bd.release ? checkLock(tile, bd.release->lock) : std::nullopt;
}

std::string describeExcess(TileId tile, const BdFieldInfo &info, std::int64_t value,
                           FieldLimits limits) {
  // Taking n is stored as -n, which is not how users write it.
  if (info.field == Field::AcquireValue && value < 0) {
    value = -value;
    limits = {1, -limits.least};
  }
  const std::string amount =
      info.unit == BdFieldInfo::Unit::Word ? plural(value, "word") : std::to_string(value);
  if (!info.existsOn(tile.kind()))
    return text("the {0} is {1}, but a BD of {2} has no such field", info.name, amount, tile);
  const bool over = value > limits.most;
  return text("the {0} is {1}, but a BD of {2} allows at {3} {4}", info.name, amount, tile,
              over ? "most" : "least", over ? limits.most : limits.least);
}

template <TileKind Kind>
BdWords pack(const BdValues &values) {
  BdWords words{};
#pragma GCC unroll 64
  for (const BdFieldInfo &info : bdFields) {
    const FieldPlace place = info.placeOn(Kind);
    words[place.word] |=
        place.bits().put(static_cast<std::uint32_t>(values[info.field] - info.resting()));
  }
  return words;
}

} // namespace

BdValues::BdValues(TileId tile, const Bd &bd) {
  at(Field::Length) = bd.length.count;
  const std::int64_t address = toWords(bd.address).count;
  if (tile.kind() != TileKind::Shim) {
    at(Field::Address) = windowOf(tile, bd.memory) * toWords(memtile.memory).count + address;
  } else if (!bd.argument) {
    at(Field::Address) = address & ((std::int64_t{1} << lowAddressBits) - 1);
    at(Field::AddressHigh) = address >> lowAddressBits;
  }
  setPattern(tile.kind(), bd);

  // Taking nothing always succeeds, whereas a stored 0 would wait for the lock to be 0.
  if (const auto &acquire = bd.acquire;
      acquire && (acquire->mode == Acquire::Mode::Equal || acquire->value != 0)) {
    at(Field::AcquireEnable) = 1;
    at(Field::AcquireLock) = lockNumber(tile, acquire->lock);
    at(Field::AcquireValue) =
        acquire->mode == Acquire::Mode::Take ? -acquire->value : acquire->value;
  }
  if (bd.release) {
    at(Field::ReleaseLock) = lockNumber(tile, bd.release->lock);
    at(Field::ReleaseValue) = bd.release->value;
  }
  if (bd.packet) {
    at(Field::PacketEnable) = 1;
    at(Field::PacketId) = raw(bd.packet->id);
    at(Field::PacketType) = bd.packet->type;
    at(Field::OutOfOrderBd) = raw(bd.packet->outOfOrderBd);
  }
  at(Field::UseNext) = bd.next.has_value();
  at(Field::NextBd) = raw(bd.next.value_or(BdId{0}));
  at(Field::Valid) = bd.valid;
  at(Field::SuppressTlast) = bd.suppressTlast;
  at(Field::Compression) = bd.compressed;
  at(Field::Burst) = bd.burst;
  at(Field::AxCache) = bd.axCache;
}

void BdValues::setPattern(TileKind kind, const Bd &bd) {
  const int outermost = resourcesOf(kind).dimensions - 1;
  // How often the counter of this level advances, plus one.
  std::int64_t positions = bd.length.count;
  for (int level = 0; level < maxDimensions; ++level) {
    const Dimension &dimension = bd.dimensions[level];
    // A field that the tile lacks is not missed if the BD ends before it would take effect.
    const bool wraps = dimension.wrap > 0 && positions > dimension.wrap;
    at(inDimension(Field::Wrap0, level)) = level < outermost || wraps ? dimension.wrap : 0;
    at(inDimension(Field::Step0, level)) =
        level <= outermost || positions > 1 ? dimension.step.count : 1;
    at(inDimension(Field::PadBefore0, level)) = dimension.padBefore;
    at(inDimension(Field::PadAfter0, level)) = dimension.padAfter;
    const std::int64_t period = dimension.padBefore + dimension.wrap + dimension.padAfter;
    positions = wraps && period > 0 ? llvm::divideCeilSigned(positions, period) : 1;
  }
  at(Field::IterationWrap) = bd.iteration.wrap;
  at(Field::IterationStep) = bd.iteration.step.count;
  at(Field::IterationCurrent) = bd.iteration.current;
}

BdValues::BdValues(TileKind kind, const BdWords &words) {
  for (const BdFieldInfo &info : bdFields) {
    const FieldPlace place = info.placeOn(kind);
    const std::int64_t stored = place.bits().get(words[place.word]);
    at(info.field) = info.coding == BdFieldInfo::Coding::Signed
                         ? llvm::SignExtend64(stored, place.bits().width)
                         : stored + info.resting();
  }
}

std::optional<Problem> checkLimits(Chip chip, TileId tile, const Bd &bd) {
  std::optional<Problem> found = checkOperands(tile, bd);
  const BdValues values(tile, bd);
  for (const BdFieldInfo &info : bdFields) {
    if (found)
      break;
    const FieldLimits limits = limitsOf(info.field, tile.kind(), chip);
    const std::int64_t value = values[info.field];
    const bool overflowId = info.field == Field::NextBd && value >= raw(firstOverflowBdId);
    if (!limits.contains(value) && !overflowId)
      found = Problem{problem::fieldOverLimit, describeExcess(tile, info, value, limits)};
  }
  if (!found)
    return found;
  found->tile = tile;
  if (const std::int64_t demand = numItersOf(bd).count(); demand > 1)
    found->notes.push_back(
        {text("no BD can repeat data, so this pattern takes {0} BDs (numIters)", demand)});
  return found;
}

BdWords encodeBd(TileId tile, const Bd &bd) {
  const BdValues values(tile, bd);
  if (tile.kind() == TileKind::Shim)
    return pack<TileKind::Shim>(values);
  return tile.kind() == TileKind::Memtile ? pack<TileKind::Memtile>(values)
                                          : pack<TileKind::Core>(values);
}

Bd decodeBd(TileId tile, const BdWords &words) {
  const BdValues values(tile.kind(), words);
  const auto small = [&](Field field) { return static_cast<int>(values[field]); };

  Bd bd{.memory = tile, .length = Words(values[Field::Length])};
  bd.address =
      toBytes(Words(values[Field::AddressHigh] << lowAddressBits | values[Field::Address]));
  if (tile.kind() == TileKind::Memtile) {
    bd.memory = tileInWindow(tile, bd.address.count / memtile.memory.count);
    bd.address.count %= memtile.memory.count;
  }
  for (int level = 0; level < maxDimensions; ++level)
    bd.dimensions[level] = {
        values[inDimension(Field::Wrap0, level)], Words(values[inDimension(Field::Step0, level)]),
        small(inDimension(Field::PadBefore0, level)), small(inDimension(Field::PadAfter0, level))};
  bd.iteration = {values[Field::IterationWrap], Words(values[Field::IterationStep]),
                  small(Field::IterationCurrent)};

  if (const int value = small(Field::AcquireValue); values[Field::AcquireEnable] != 0)
    bd.acquire = Acquire{lockAt(tile, values[Field::AcquireLock]), std::abs(value),
                         value < 0 ? Acquire::Mode::Take : Acquire::Mode::Equal};
  if (values[Field::ReleaseValue] != 0)
    bd.release = Release{lockAt(tile, values[Field::ReleaseLock]), small(Field::ReleaseValue)};
  if (values[Field::PacketEnable] != 0)
    bd.packet = PacketHeader{PacketId{small(Field::PacketId)}, small(Field::PacketType),
                             BdId{small(Field::OutOfOrderBd)}};
  if (values[Field::UseNext] != 0)
    bd.next = BdId{small(Field::NextBd)};
  bd.valid = values[Field::Valid] != 0;
  bd.suppressTlast = values[Field::SuppressTlast] != 0;
  bd.compressed = values[Field::Compression] != 0;
  bd.burst = small(Field::Burst);
  bd.axCache = small(Field::AxCache);
  return bd;
}

} // namespace sluice

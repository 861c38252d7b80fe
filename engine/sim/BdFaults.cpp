#include "engine/sim/BdFaults.h"

#include "engine/program/Addressing.h"
#include "engine/sim/ProblemKinds.h"
#include "engine/target/Text.h"

#include <algorithm>

namespace sluice::sim {
namespace {

std::optional<Problem> reachFault(Device device, ChannelId channel, const Bd &bd) {
  const auto check = [&](TileId target, const char *what) -> std::optional<Problem> {
    if (target == channel.tile)
      return std::nullopt;
    if (!reachesNeighbours(channel))
      return Problem{problem::unreachable,
                     text("{0} cannot reach {1} of {2}", channel, what, target)};
    // Phoenix has a column west of the first that a partition can use.
    if (target.column >= device.columns)
      return Problem{problem::unreachable,
                     text("{0} uses {1} of {2}, outside the partition", channel, what, target)};
    return std::nullopt;
  };
  if (channel.tile.kind() != TileKind::Shim) {
    if (auto fault = check(bd.memory, "the memory"))
      return fault;
    // A memtile's address space runs on into its eastern neighbour, which is not modelled.
    if (bd.address + toBytes(extentOf(bd)) > resourcesOf(bd.memory.kind()).memory)
      return Problem{problem::unreachable,
                     text("{0} runs past the end of the memory of {1}", channel, bd.memory)};
  }
  if (bd.acquire)
    if (auto fault = check(bd.acquire->lock.tile, "a lock"))
      return fault;
  return bd.release ? check(bd.release->lock.tile, "a lock") : std::nullopt;
}

std::optional<Problem> haltingFault(Device device, ChannelId channel, const BdVersion &version) {
  const Bd &bd = *version.bd;
  const BdRange usable = idsOf(bankOf(channel));
  if (version.id < firstOverflowBdId && !usable.contains(version.id))
    return Problem{problem::wrongBank,
                   text("{0} cannot use BD {1}: its IDs are {2} to {3}", channel, version.id,
                        usable.first, raw(usable.first) + usable.count - 1)};
  if (!bd.valid)
    return Problem{problem::invalidBd,
                   text("{0} reaches BD {1}, which is not valid at the push", channel, version.id)};
  if (bd.compressed)
    return Problem{problem::notModelled, text("compression, on {0}, is not modelled", channel)};
  if (bd.packet && bd.length == Words(0) && channel.direction == Direction::MM2S)
    return Problem{problem::emptyPacket, text("{0} sends a packet of no words", channel)};
  return reachFault(device, channel, bd);
}

std::optional<Problem> passingFault(const Fabric &fabric, ChannelId channel, const Bd &bd) {
  if (bd.iteration.wrap > 1 && channel.tile.kind() != TileKind::Shim &&
      endOf(bd) > resourcesOf(bd.memory.kind()).memory)
    return Problem{
        problem::unreachable,
        text("the iteration of {0} leads past the end of the memory of {1}", channel, bd.memory)};
  if (bd.argument && raw(*bd.argument) < std::ssize(fabric.program.arguments)) {
    const Argument &argument = fabric.program.arguments[raw(*bd.argument)];
    if (argument.size && endOf(bd) > *argument.size)
      return Problem{problem::pastArgument,
                     text("{0} reaches byte {1} of argument {2}, which is declared with {3}",
                          channel, endOf(bd), *bd.argument, plural(argument.size->count, "byte"))};
  }
  if (channel.tile.kind() == TileKind::Memtile && bd.memory.column < channel.tile.column &&
      !std::ranges::count(fabric.configuration().buffers, bd.memory, &Buffer::tile))
    return Problem{problem::westNeighbour,
                   text("{0} uses the memory of its western neighbour{1}; a local address needs "
                        "0x80000 added",
                        channel, bd.memory.column < 0 ? ", outside the partition" : "")};
  return std::nullopt;
}

} // namespace

bool clearToRun(Fabric &fabric, ChannelId channel, const BdVersion &version) {
  std::optional<Problem> found = haltingFault(fabric.program.device, channel, version);
  const bool halts = found.has_value();
  if (!halts)
    found = passingFault(fabric, channel, *version.bd);
  if (!found)
    return true;
  // One of these stands for all of its kind, which a generated sequence repeats by the thousand.
  if (halts || !std::ranges::count(fabric.trace.faults, found->kind, &Problem::kind)) {
    found->location = fabric.trace.step(version.writtenBy).command->location;
    found->tile = channel.tile;
    found->channel = channel;
    fabric.report(std::move(*found));
  }
  return !halts;
}

} // namespace sluice::sim

#pragma once

#include "engine/binary/RegisterWrites.h"
#include "engine/program/Program.h"
#include "engine/program/routing/Router.h"

/// Small Programs, built without IR.
namespace sluice::test {

inline constexpr TileId shim{0, 0};
inline constexpr TileId memtile{0, 1};
inline constexpr ChannelId feed{shim, Direction::MM2S, 0};
inline constexpr ChannelId drain{shim, Direction::S2MM, 0};
inline constexpr ChannelId store{memtile, Direction::S2MM, 0};
inline constexpr ChannelId forward{memtile, Direction::MM2S, 0};
inline constexpr Words blockLength{16};

inline Command writeBd(TileId tile, int id, const Bd &bd) {
  return {cmd::WriteBd{tile, BdId{id}, std::make_shared<const Bd>(bd)}};
}

inline Bd hostBd(int argument, int block) {
  return {.memory = shim,
          .argument = ArgumentIndex{argument},
          .address = toBytes(blockLength * block),
          .length = blockLength};
}

inline Command push(ChannelId channel, int id, bool token = false, int runs = 1) {
  return {cmd::Push{channel, BdId{id}, runs, token}};
}

inline Command sync(ChannelId channel) { return {cmd::Sync{channel}}; }

inline Command setControllerId(ChannelId channel) {
  constexpr BitField field = reg::ChannelControl::controllerId;
  return {cmd::MaskWrite{addressOf(reg::ChannelControl{channel}),
                         field.put(raw(controllerIdOf(channel.tile))), field.mask()}};
}

/// Copies `blocks` blocks from host buffer 0 to host buffer 1 through one buffer of a memtile,
/// whose two locks are numbered from `firstLock`.
inline Program copyThroughMemtile(int blocks = 2, int firstLock = 0) {
  Program program{.device = {Chip::Npu1, 1}};
  Configuration &configuration = program.configurations.front();
  const std::array<RouteRequest, 2> flows{{{{{}, endpointOf(feed), {endpointOf(store)}}},
                                           {{{}, endpointOf(forward), {endpointOf(drain)}}}}};
  program.problems = routeFlows(configuration.routing, program.device, flows);
  if (const Result<void> laid = addTokenRoute(configuration.routing, program.device, shim); !laid)
    program.problems.push_back(laid.error());

  const LockId room{memtile, firstLock};
  const LockId full{memtile, firstLock + 1};
  const auto ring = [](int id, LockId take, LockId give) {
    return writeBd(memtile, id,
                   {.memory = memtile,
                    .address = Bytes(0x100),
                    .length = blockLength,
                    .acquire = Acquire{take},
                    .release = Release{give},
                    .next = BdId{id}});
  };
  configuration.setup = {{cmd::SetLock{room, 1}}, {cmd::SetLock{full, 0}}, ring(0, room, full),
                         ring(1, full, room),     push(store, 0),          push(forward, 1)};

  program.arguments.assign(2, {.size = toBytes(blockLength * blocks)});
  Commands &sequence = program.sequence.emplace();
  for (int block = 0; block < blocks; ++block)
    sequence.insert(sequence.end(), {writeBd(shim, 0, hostBd(0, block)), push(feed, 0),
                                     writeBd(shim, 1, hostBd(1, block)), setControllerId(drain),
                                     push(drain, 1, true), sync(drain)});
  return program;
}

/// Adds what aiecc's configuration has for a core: its program, its data and its start.
inline void addCompiledCore(Configuration &configuration, TileId tile) {
  const Address control = addressOf(reg::CoreControl{tile});
  const std::uint32_t enable = reg::CoreControl::enable.mask();
  configuration.cores.push_back({tile});
  configuration.setup.insert(
      configuration.setup.begin(),
      {{cmd::MaskWrite{control, 0, enable}},
       {cmd::BlockWrite{addressOf(tile, 0x20000), std::vector<std::uint32_t>(300, 0xC0DE)}},
       {cmd::BlockWrite{addressOf(tile, 0xF000), {1, 2, 3}}}});
  configuration.setup.push_back({cmd::MaskWrite{control, enable, enable}});
}

/// The writes that are not about moving data, in order.
inline std::vector<std::array<std::uint32_t, 3>>
writesBesideDma(const Configuration &configuration) {
  std::vector<std::array<std::uint32_t, 3>> writes;
  for (const Command &command : configuration.setup)
    binary::forEachWrite(command, [&](const cmd::MaskWrite &write) {
      const bool kept = std::visit(
          []<typename Kind>(const Kind &) {
            return llvm::is_one_of<Kind, reg::ProgramMemory, reg::DataMemory, reg::CoreControl,
                                   reg::Other>::value;
          },
          registerAt(write.address));
      if (kept)
        writes.push_back({raw(write.address), write.value, write.mask});
    });
  return writes;
}

} // namespace sluice::test

#include "engine/document/deploy/CoreFit.h"

#include "engine/binary/Effects.h"
#include "engine/binary/RegisterWrites.h"
#include "engine/document/deploy/ProblemKinds.h"
#include "engine/program/CoreCode.h"
#include "engine/target/Text.h"

#include <llvm/ADT/Hashing.h>

#include <set>

namespace sluice::deploy {
namespace {

constexpr std::string_view compileAgain =
    "compile this design with aiecc; Run does that if it is given no xclbin";

tl::unexpected<Problem> mismatch(std::string message, SourceLocation location,
                                 std::vector<Note> notes) {
  return tl::unexpected(
      Problem{problem::xclbinMismatch, std::move(message), location, std::move(notes)});
}

std::set<TileId> coreTilesOf(const Configuration &configuration) {
  std::set<TileId> tiles;
  for (const Core &core : configuration.cores)
    tiles.insert(core.tile);
  return tiles;
}

/// A core reaches its own memory and locks, and those to its south, north and west.
bool isVisible(TileId tile, const std::set<TileId> &cores) {
  const auto [column, row] = tile;
  return tile.kind() == TileKind::Core &&
         (cores.contains(tile) || cores.contains({column, row - 1}) ||
          cores.contains({column, row + 1}) || cores.contains({column + 1, row}));
}

/// Equal for cores that compile to the same program, wherever their source stands in the file.
llvm::hash_code fingerprintOf(const Core &core, const Configuration &configuration) {
  llvm::hash_code hash = llvm::hash_combine(core.tile.column, core.tile.row);
  const auto add = [&](const auto &...values) { hash = llvm::hash_combine(hash, values...); };
  if (!core.code)
    return hash;
  for (const code::RegisterInfo &info : core.code->registers)
    add(info.bits, info.constant);
  for (const code::Block &block : core.code->blocks) {
    for (const code::Instruction &step : block.instructions)
      add(step.opcode, step.result, llvm::hash_combine_range(step.operands), step.width,
          step.detail);
    for (const code::Edge &edge : block.edges)
      add(edge.target, block.condition, llvm::hash_combine_range(edge.arguments));
  }
  for (const code::Storage &storage : core.code->storages) {
    add(llvm::hash_combine_range(storage.contents));
    if (const Buffer *buffer = storage.buffer ? &configuration.buffers[*storage.buffer] : nullptr)
      add(buffer->tile.column, buffer->tile.row, buffer->address.count, buffer->size.count);
  }
  for (const LockId lock : core.code->locks)
    add(lock.tile.column, lock.tile.row, lock.index);
  for (const code::Call &call : core.code->calls) {
    add(call.name, llvm::hash_combine_range(call.scalars));
    for (const code::Call::Span &span : call.spans)
      add(span.storage, span.offset);
  }
  return hash;
}

/// Whether an edit left alone all that the cores have compiled in.
Result<void> checkEditSparesCores(const Configuration &before, const Configuration &after) {
  const auto broken = [](const std::string &what, SourceLocation location) {
    return mismatch("the xclbin's cores were compiled before " + what, location,
                    {{std::string(compileAgain)}});
  };
  const std::set<TileId> cores = coreTilesOf(after);
  std::set<std::tuple<TileId, Bytes, Bytes>> places;
  for (const Buffer &buffer : before.buffers)
    places.emplace(buffer.tile, buffer.address, buffer.size);
  // Even a buffer that no core names may lie where the linker has put a core's own data.
  for (const Buffer &buffer : after.buffers)
    if (isVisible(buffer.tile, cores) &&
        !places.contains({buffer.tile, buffer.address, buffer.size}))
      return broken(
          text("the buffer {0} of {1} was added, moved or resized", buffer.name, buffer.tile),
          buffer.location);

  // A kernel may use a lock that the core's visible code does not.
  std::map<std::string, LockId> locks;
  for (const Lock &lock : before.locks)
    locks.emplace(lock.name, lock.id);
  for (const Lock &lock : after.locks)
    if (const auto old = locks.find(lock.name);
        !lock.name.empty() && old != locks.end() && old->second != lock.id &&
        isVisible(old->second.tile, cores) &&
        std::ranges::count(before.locks, lock.name, &Lock::name) == 1)
      return broken(text("{0} changed from {1} to {2}", lock.name, old->second, lock.id),
                    lock.location);

  for (const Core &core : after.cores) {
    const auto old = std::ranges::find(before.cores, core.tile, &Core::tile);
    if (old == before.cores.end() || fingerprintOf(*old, before) != fingerprintOf(core, after))
      return broken(text("the code, buffers or locks of {0} changed", core.tile), core.location);
  }
  return {};
}

/// IR may state its addresses and still not be what an xclbin was built from.
Result<void> checkSamePlaces(const Configuration &source, const Configuration &compiled) {
  const auto foreign = [](const std::string &what) {
    return mismatch(text("the xclbin was built from another design: its DMAs use {0}, which this "
                         "one does not declare",
                         what),
                    {}, {{std::string(compileAgain)}});
  };
  const std::set<TileId> cores = coreTilesOf(compiled);
  for (const Buffer &used : compiled.buffers) {
    const auto holds = [&](const Buffer &buffer) {
      return buffer.tile == used.tile && buffer.address <= used.address &&
             used.address + used.size <= buffer.address + buffer.size;
    };
    if (isVisible(used.tile, cores) && std::ranges::none_of(source.buffers, holds))
      return foreign(
          text("{0} at {1:x} of {2}", plural(used.size.count, "byte"), used.address, used.tile));
  }
  for (const Lock &used : compiled.locks)
    if (isVisible(used.id.tile, cores) &&
        std::ranges::find(source.locks, used.id, &Lock::id) == source.locks.end())
      return foreign(toString(used.id));
  return {};
}

/// What a setup leaves in memory and in the registers that compareEffects() passes over.
std::map<Address, std::uint32_t> otherStateOf(const Configuration &configuration) {
  std::map<Address, std::uint32_t> state;
  for (const Command &command : configuration.setup)
    binary::forEachWrite(command, [&](const cmd::MaskWrite &write) {
      const Register target = registerAt(write.address);
      if (!std::holds_alternative<reg::CoreControl>(target) &&
          !std::holds_alternative<reg::LockValue>(target) &&
          !std::holds_alternative<reg::ChannelQueue>(target))
        state[write.address] = binary::applied(write, state[write.address]);
    });
  return state;
}

bool routesToken(const Routing &routing, TileId tile, PacketId id) {
  return std::ranges::any_of(
      traceRoute(routing, {tile, {Bundle::Control, 0}}, id).branches,
      [&](const Branch &branch) { return branch.destination == tokenSinkOf(tile.column); });
}

} // namespace

Result<void> checkCoresFit(const Design &design, const Configuration &compiled) {
  const Configuration &current = design.program->configurations.front();
  const std::set<TileId> wanted = coreTilesOf(current);
  const std::set<TileId> present = coreTilesOf(compiled);
  std::vector<TileId> odd;
  std::ranges::set_symmetric_difference(wanted, present, std::back_inserter(odd));
  if (!odd.empty())
    return mismatch(text("only the {0} has a program for {1}",
                         wanted.contains(odd.front()) ? "design" : "xclbin", odd.front()),
                    {}, {{std::string(compileAgain)}});
  if (wanted.empty())
    return {};

  const Configuration &original =
      design.unedited ? design.unedited->configurations.front() : current;
  const std::optional<binary::Difference> difference = binary::compareEffects(original, compiled);
  if (difference) {
    // It may have been compiled after the edit.
    if (&original != &current && !binary::compareEffects(current, compiled))
      return {};
    if (!design.allocated)
      return mismatch(
          "the IR leaves addresses or lock IDs to the compiler and does not reproduce the xclbin's "
          "configuration, so its cores may expect others",
          {},
          {{"with the IR first and the xclbin second: " + difference->message},
           {"open the allocated IR instead: input_with_addresses.mlir in aiecc's .prj folder"}});
    if (Result<void> same = checkSamePlaces(original, compiled); !same)
      return same;
  }
  return checkEditSparesCores(original, current);
}

bool standsInFor(const Configuration &compiled, const Program &program) {
  const Configuration &own = program.configurations.front();
  if (binary::compareEffects(own, compiled, {.bdIds = false}))
    return false;

  const std::map<Address, std::uint32_t> theirs = otherStateOf(compiled);
  for (const auto &[address, value] : otherStateOf(own))
    if (const auto found = theirs.find(address); found == theirs.end() || found->second != value)
      return false;

  std::set<TileId> tokenSenders;
  for (const Commands *commands : {&own.setup, program.sequence ? &*program.sequence : &own.setup})
    for (const Command &command : *commands)
      if (const auto *push = std::get_if<cmd::Push>(&command.action); push && push->token)
        tokenSenders.insert(push->channel.tile);
  for (const TileId tile : tokenSenders)
    for (int id = 0; id <= static_cast<int>(reg::ChannelControl::controllerId.maximum()); ++id)
      if (routesToken(own.routing, tile, PacketId{id}) &&
          !routesToken(compiled.routing, tile, PacketId{id}))
        return false;
  return true;
}

} // namespace sluice::deploy

#include "engine/binary/Export.h"

#include "engine/binary/Import.h"
#include "engine/binary/Pdi.h"
#include "engine/binary/ProblemKinds.h"
#include "engine/binary/RegisterWrites.h"
#include "engine/binary/Txn.h"
#include "engine/binary/Xclbin.h"
#include "engine/program/routing/Router.h"
#include "engine/target/Text.h"

#include <algorithm>
#include <set>

namespace sluice::binary {
namespace {

/// The switches, and zeros for the locks that cores reach but the setup leaves alone. Both go ahead
/// of the setup, so that no channel starts on a route that is half laid.
Commands groundworkOf(const Configuration &configuration, const Routing &routing) {
  Commands commands;
  for (const auto &[address, value] : routing.registers)
    commands.push_back({cmd::Write{address, value}});
  std::set<LockId> initialised;
  for (const Command &command : configuration.setup)
    if (const auto *set = std::get_if<cmd::SetLock>(&command.action))
      initialised.insert(set->lock);
  for (const Core &core : configuration.cores)
    for (int index = 0; index < resourcesOf(TileKind::Core).locks; ++index)
      if (!initialised.contains({core.tile, index}))
        commands.push_back({cmd::SetLock{{core.tile, index}, 0}});
  return commands;
}

Commands commandsOf(const Configuration &configuration) {
  Commands commands;
  if (std::ranges::none_of(configuration.setup, writesTo<reg::CoreControl>))
    for (const Core &core : configuration.cores)
      for (const std::uint32_t value : {allBits, 0U}) {
        const std::uint32_t reset = reg::CoreControl::reset.mask();
        commands.push_back(
            {cmd::MaskWrite{addressOf(reg::CoreControl{core.tile}), value & reset, reset}});
      }
  llvm::append_range(commands, groundworkOf(configuration, configuration.routing));
  llvm::append_range(commands, configuration.setup);
  return commands;
}

/// Whether a rewrite replaces this command. The channel resets around the loading of cores stay.
bool setsUpDataMovement(const Command &command) {
  if (const auto *write = std::get_if<cmd::MaskWrite>(&command.action)) {
    if (write->mask == 0)
      return true;
    if (write->mask == reg::ChannelControl::reset.mask() && writesTo<reg::ChannelControl>(command))
      return false;
  }
  if (const auto *write = std::get_if<cmd::Write>(&command.action);
      write && holdsPadValue(write->address))
    return true;
  return writesTo<reg::BdWord>(command) || writesTo<reg::ChannelControl>(command) ||
         writesTo<reg::ChannelQueue>(command) || writesTo<reg::LockValue>(command) ||
         writesTo<reg::Switch>(command);
}

/// `routing` with those trace, token and control routes of `old` that it lacks. The compiler adds
/// some that its input does not show.
Result<Routing> withServiceRoutes(Routing routing, const Program &old, Device device) {
  const auto serves = [](Endpoint end) {
    return end.port.bundle == Bundle::Trace || end.port.bundle == Bundle::Control;
  };
  const std::vector<Flow> present = recoverFlows(routing);
  std::vector<RouteRequest> missing;
  for (const Flow &flow : old.configurations.front().flows) {
    const auto replaces = [&](const Flow &other) {
      return other.source == flow.source &&
             (serves(flow.source) || other.destinations == flow.destinations);
    };
    if ((!serves(flow.source) && std::ranges::none_of(flow.destinations, serves)) ||
        std::ranges::any_of(present, replaces))
      continue;
    const Route route = traceRoute(old.configurations.front().routing, flow.source, flow.packet);
    if (!route.branches.empty())
      missing.push_back({flow, route.branches.front().keepsHeader});
  }
  for (RouteRequest &request : missing)
    request.flow.location = {};
  if (const Problems problems = routeFlows(routing, device, missing);
      verdictOf(problems) < Verdict::Undecided)
    return tl::unexpected(*std::ranges::find_if(problems, &Problem::isError));
  return routing;
}

Commands merged(const Commands &old, const Configuration &configuration, const Routing &routing) {
  Commands kept;
  std::multiset<Blob> keptWords;
  for (const Command &command : old)
    if (!setsUpDataMovement(command)) {
      kept.push_back(command);
      keptWords.insert(encodeTxn({}, {command}));
    }

  Commands added = groundworkOf(configuration, routing);
  for (const Command &command : configuration.setup) {
    if (writesTo<reg::ProgramMemory>(command) || writesTo<reg::CoreControl>(command))
      continue;
    if (const auto twin = keptWords.find(encodeTxn({}, {command})); twin != keptWords.end())
      keptWords.erase(twin);
    else
      added.push_back(command);
  }
  const auto firstStart = std::ranges::find_if(kept, [](const Command &command) {
    return coreSetBy(command, reg::CoreControl::enable).has_value();
  });
  // A channel reset that came afterwards would discard the new tasks.
  const auto afterResets =
      std::find_if(kept.rbegin(), kept.rend(), writesTo<reg::ChannelControl>).base();
  kept.insert(std::max(firstStart, afterResets), added.begin(), added.end());
  return kept;
}

} // namespace

Result<void> checkWidth(const Commands &commands, int columns) {
  for (const Command &command : commands) {
    int column = 0;
    visitRaw(command, [&](const auto &write) { column = tileOf(write.address).column; });
    if (column >= columns)
      return fail(problem::brokenRule,
                  text("the design uses column {0}, but the xclbin reserves only {1}", column,
                       plural(columns, "column")),
                  command.location);
  }
  return {};
}

Loader loaderOf(const Program &program) {
  return std::ranges::count(program.problems, problem::fullElfPatches, &Problem::kind) > 0
             ? Loader::FullElf
             : Loader::Xclbin;
}

Result<Blob> exportSequence(const Program &program) {
  if (!program.sequence)
    return fail(problem::badUsage, "the design has no runtime sequence to export");
  return encodeTxn(program.device, *program.sequence, loaderOf(program));
}

Blob exportConfiguration(const Program &program) {
  return encodeTxn(program.device, commandsOf(program.configurations.front()));
}

std::optional<Core> coreWithoutProgram(const Configuration &configuration) {
  std::set<TileId> programmed;
  for (const Command &command : configuration.setup)
    if (writesTo<reg::ProgramMemory>(command))
      visitRaw(command, [&](const auto &write) { programmed.insert(tileOf(write.address)); });
  for (const Core &core : configuration.cores)
    if (!programmed.contains(core.tile))
      return core;
  return std::nullopt;
}

Result<void> checkSingleConfiguration(const Program &program) {
  if (!program.sequence)
    return {};
  for (const Command &command : *program.sequence)
    if (std::holds_alternative<cmd::LoadPdi>(command.action))
      return fail(problem::badUsage,
                  "a sequence that loads a configuration cannot run from an xclbin; have aiecc "
                  "build a full ELF",
                  command.location);
  return {};
}

Result<Blob> exportXclbin(const Program &program) {
  if (const Result<void> single = checkSingleConfiguration(program); !single)
    return tl::unexpected(single.error());
  const Configuration &configuration = program.configurations.front();
  if (program.device.chip == Chip::Npu1 && program.device.columns > Device{}.columns)
    return fail(problem::badUsage,
                "an xclbin for npu1 can reserve four columns, and this design uses five",
                configuration.location);
  if (const std::optional<Core> core = coreWithoutProgram(configuration))
    return fail(problem::needsCorePrograms,
                text("an xclbin needs a compiled program for {0}: give the one that aiecc made of "
                     "this design, or export plain IR and compile that",
                     core->tile),
                core->location);
  Commands commands = commandsOf(configuration);
  // No PDI without any command is known to load, so this one stops a core that never ran.
  if (commands.empty())
    commands.push_back(
        {cmd::MaskWrite{addressOf(reg::CoreControl{{0, 2}}), 0, reg::CoreControl::enable.mask()}});
  return encodeCdo(commands).map([&](const Blob &cdo) {
    return Xclbin(program.device, static_cast<int>(program.arguments.size()), encodePdi(cdo))
        .write();
  });
}

Result<Blob> rewriteXclbin(BlobView file, const Program &program, std::size_t kernel) {
  const Result<Imported> old = importProgram({{{"the xclbin", file, kernel}}});
  if (!old)
    return tl::unexpected(old.error());
  Result<Xclbin> xclbin = Xclbin::read(file);
  if (!xclbin)
    return tl::unexpected(xclbin.error());
  const Configuration &configuration = program.configurations.front();
  const Result<Routing> routing = withServiceRoutes(
      configuration.routing, old->program, {program.device.chip, old->program.device.columns});
  if (!routing)
    return tl::unexpected(routing.error());

  const Commands commands = merged(*decodePdi(xclbin->pdi(kernel)), configuration, *routing);
  return checkWidth(commands, old->program.device.columns)
      .and_then([&] { return encodeCdo(commands); })
      .map([&](const Blob &cdo) {
        xclbin->replacePdi(kernel, encodePdi(cdo));
        return xclbin->write();
      });
}

} // namespace sluice::binary

#include "engine/binary/Import.h"

#include "engine/binary/BdTable.h"
#include "engine/binary/Listing.h"
#include "engine/binary/Pdi.h"
#include "engine/binary/ProblemKinds.h"
#include "engine/binary/Txn.h"
#include "engine/binary/Xclbin.h"
#include "engine/program/routing/Router.h"
#include "engine/target/Text.h"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <set>

namespace sluice::binary {
namespace {

/// One file, decoded.
struct Part {
  Format format;
  std::string name;
  Commands commands;
  /// What a TXN's header claims.
  std::optional<Device> device;
  Loader loader = Loader::Xclbin;
  /// The rest are an xclbin's.
  int columns = 0;
  std::vector<std::string> kernels;
  std::string kernel;
  bool kernelWasGuessed = false;
};

/// Names come from files and must not break a line of the listing.
std::string onOneLine(std::string name) {
  std::ranges::replace_if(name, [](unsigned char c) { return c < ' '; }, ' ');
  return name;
}

Result<Part> decodeXclbin(const BinaryFile &file, Part part) {
  const Result<Xclbin> xclbin = Xclbin::read(file.contents);
  if (!xclbin)
    return tl::unexpected(xclbin.error());
  for (const Xclbin::Kernel &each : xclbin->kernels())
    part.kernels.push_back(onOneLine(each.name));
  const std::size_t kernel =
      std::visit(Overloaded{[](std::monostate) -> std::size_t { return 0; },
                            [](std::size_t position) { return position; },
                            [&](const std::string &name) -> std::size_t {
                              return part.kernels.size() == 1
                                         ? 0
                                         : llvm::find(part.kernels, name) - part.kernels.begin();
                            }},
                 file.kernel);
  if (kernel >= part.kernels.size())
    return fail(problem::badUsage,
                text("the xclbin has no such kernel, only {0}", llvm::join(part.kernels, ", ")));
  part.columns = xclbin->columns();
  part.kernel = part.kernels[kernel];
  part.kernelWasGuessed =
      std::holds_alternative<std::monostate>(file.kernel) && part.kernels.size() > 1;
  return decodePdi(xclbin->pdi(kernel)).map([&](Commands commands) {
    part.commands = std::move(commands);
    return std::move(part);
  });
}

Result<Part> decodePart(const BinaryFile &file) {
  const std::optional<Format> format = formatOf(file.contents);
  if (!format)
    return fail(problem::badBinary, "this is not a TXN, CDO, PDI or xclbin");
  Part part{*format, onOneLine(file.name)};
  if (*format == Format::Xclbin)
    return decodeXclbin(file, std::move(part));
  if (*format == Format::Txn)
    return decodeTxn(file.contents).map([&](Txn txn) {
      return Part{*format, part.name, std::move(txn.commands), txn.device, txn.loader};
    });
  return (*format == Format::Pdi ? decodePdi : decodeCdo)(file.contents)
      .map([&](Commands commands) { return Part{*format, part.name, std::move(commands)}; });
}

bool blocks(const Command &command) {
  return std::holds_alternative<cmd::Sync>(command.action) ||
         std::holds_alternative<cmd::Poll>(command.action) ||
         std::holds_alternative<cmd::LoadPdi>(command.action);
}

bool usesHostBuffer(const Command &command) {
  const auto *write = std::get_if<cmd::WriteBd>(&command.action);
  return (write && write->bd->argument) || std::holds_alternative<cmd::PatchBd>(command.action);
}

/// Nothing in a TXN's header says whether it configures or runs, so its contents must.
enum class Role : std::uint8_t { Configuration, LikelyConfiguration, LikelySequence, Sequence };

Role roleOf(const Part &part) {
  if (part.format != Format::Txn)
    return Role::Configuration;
  if (std::ranges::any_of(part.commands, blocks) ||
      std::ranges::any_of(part.commands, usesHostBuffer))
    return Role::Sequence;
  return std::ranges::any_of(part.commands, writesTo<reg::Switch>) ? Role::LikelyConfiguration
                                                                   : Role::LikelySequence;
}

/// The corner of the array that a command reaches furthest into.
TileId furthestTileOf(const Command &command) {
  TileId tile;
  if (const auto *write = std::get_if<cmd::WriteBd>(&command.action))
    return write->tile;
  if (const auto *patch = std::get_if<cmd::PatchBd>(&command.action))
    return patch->tile;
  if (const auto *poll = std::get_if<cmd::Poll>(&command.action))
    return tileOf(poll->address);
  if (const auto *sync = std::get_if<cmd::Sync>(&command.action))
    return {sync->channel.tile.column + sync->columns - 1, sync->channel.tile.row + sync->rows - 1};
  forEachWrite(command, [&](const cmd::MaskWrite &write) {
    const TileId written = tileOf(write.address);
    tile = {std::max(tile.column, written.column), std::max(tile.row, written.row)};
  });
  return tile;
}

bool namesRealChannels(const cmd::Sync &sync) {
  const auto hasChannel = [&](int row) {
    return sync.channel.index < resourcesOf(TileId{0, row}.kind()).channelsPerDirection;
  };
  return sync.columns > 0 && sync.rows > 0 && hasChannel(sync.channel.tile.row) &&
         hasChannel(sync.channel.tile.row + sync.rows - 1);
}

class Importer {
public:
  Result<Imported> run(std::optional<Part> configuration, std::optional<Part> sequence) && {
    for (const std::optional<Part> *part : {&configuration, &sequence})
      if (const Result<void> fits = *part ? widenDevice(**part) : Result<void>{}; !fits)
        return tl::unexpected(fits.error());
    m_program.device = {m_chip, std::max(m_columns, 1)};
    std::vector<std::string> kernels =
        configuration ? configuration->kernels : std::vector<std::string>();
    if (configuration)
      addConfiguration(std::move(*configuration));
    if (sequence)
      addSequence(std::move(*sequence), configuration.has_value());
    addBuffers();
    return Imported{std::move(m_program), std::move(m_listing), std::move(kernels)};
  }

private:
  Configuration &current() { return m_program.configurations.front(); }

  SourceLocation addLine(std::string_view line) {
    m_listing.append(line).push_back('\n');
    return {++m_lines, 1};
  }

  void notModelled(std::string message, SourceLocation location) {
    if (m_reported.insert(message).second)
      m_program.problems.push_back({problem::notModelled, std::move(message), location});
  }

  /// Headers understate and overstate, so the commands have the last word.
  Result<void> widenDevice(const Part &part) {
    if (part.device && part.device->chip == Chip::Npu2)
      m_chip = Chip::Npu2;
    if (part.columns > 0)
      m_columns = std::min(part.columns, maxColumnCount);
    else if (part.device && m_columns == 0)
      m_columns = part.device->columns;
    for (const auto [index, command] : llvm::enumerate(part.commands)) {
      const TileId tile = furthestTileOf(command);
      const auto *sync = std::get_if<cmd::Sync>(&command.action);
      if (!Device{Chip::Npu2, maxColumnCount}.contains(tile) || (sync && !namesRealChannels(*sync)))
        return fail(problem::badBinary,
                    text("command {0} of {1} names a tile or channel that no NPU has: {2}",
                         index + 1, part.name, describe(command)));
      if (m_reserved && tile.column >= *m_reserved)
        return fail(problem::brokenRule,
                    text("{0} uses column {1}, but the xclbin reserves only {2}", part.name,
                         tile.column, plural(*m_reserved, "column")));
      m_columns = std::max(m_columns, tile.column + 1);
    }
    if (part.format == Format::Xclbin)
      m_reserved = m_columns;
    // Five columns are Phoenix, numbered as before 2025.
    if (m_columns > Device{}.columns + 1)
      m_chip = Chip::Npu2;
    return {};
  }

  void addConfiguration(Part part) {
    Configuration &configuration = current();
    configuration.name = part.kernel;
    configuration.location =
        addLine(text("// Configuration for {0}, from the {1} {2}{3}", m_program.device, part.format,
                     part.name, part.kernel.empty() ? "" : ", kernel " + part.kernel));
    if (part.kernelWasGuessed)
      notModelled(text("this is the first of the xclbin's kernels {0}; choose one with --device",
                       llvm::join(part.kernels, ", ")),
                  configuration.location);

    std::map<TileId, SourceLocation> started;
    std::map<TileId, SourceLocation> reset;
    for (Command &command : part.commands) {
      const auto *masked = std::get_if<cmd::MaskWrite>(&command.action);
      if (masked && masked->mask == 0)
        continue;
      command.location = addLine(describe(command));
      if (const auto core = coreSetBy(command, reg::CoreControl::enable))
        started.emplace(*core, command.location);
      if (const auto core = coreSetBy(command, reg::CoreControl::reset))
        reset.emplace(*core, command.location);
      if (!std::holds_alternative<cmd::Verbatim>(command.action))
        addToSetup(std::move(command));
    }
    // A TXN usually comes without core programs, and then it only resets the cores that it is for.
    for (const auto &[tile, location] :
         started.empty() && part.format == Format::Txn ? reset : started)
      configuration.cores.push_back({tile, nullptr, location});

    std::erase_if(configuration.routing.registers,
                  [](const auto &entry) { return entry.second == 0; });
    configuration.flows = recoverFlows(configuration.routing);
    if (!configuration.flows.empty()) {
      addLine("");
      addLine("// What the switches connect");
    }
    for (Flow &flow : configuration.flows)
      flow.location = addLine(describe(flow));
  }

  void addToSetup(Command command) {
    if (!writesTo<reg::Switch>(command)) {
      follow(command);
      current().setup.push_back(std::move(command));
      return;
    }
    forEachWrite(command, [&](const cmd::MaskWrite &write) {
      if (std::holds_alternative<reg::Switch>(registerAt(write.address))) {
        std::uint32_t &value = current().routing.registers[Address{raw(write.address) & ~3U}];
        value = applied(write, value);
      } else {
        current().setup.push_back({write, command.location});
      }
    });
  }

  void addSequence(Part part, bool configured) {
    if (configured)
      addLine("");
    const SourceLocation heading =
        addLine(text("// Sequence for {0}, from the TXN {1}", m_program.device, part.name));
    if (!configured && std::ranges::none_of(part.commands, writesTo<reg::Switch>))
      notModelled("the routes, locks and static BDs are not in this TXN: open it together with its "
                  "xclbin or PDI",
                  heading);
    if (part.loader == Loader::FullElf)
      m_program.problems.push_back(
          {problem::fullElfPatches,
           "this TXN patches buffer 5 or higher without adding 0x80000000, which is right in a "
           "full ELF, but not with an xclbin",
           heading});
    for (Command &command : part.commands) {
      command.location = addLine(describe(command));
      follow(command);
      const auto *verbatim = std::get_if<cmd::Verbatim>(&command.action);
      if (verbatim && !isInert(*verbatim))
        notModelled(
            text("the TXN operation {0:x2} is not simulated", verbatim->words.front() & 0xFF),
            command.location);
      else if (std::holds_alternative<cmd::LoadPdi>(command.action))
        notModelled("the sequence loads a PDI that is not part of these files", command.location);
      else if (writesTo<reg::ProgramMemory>(command))
        notModelled("the sequence loads core programs, which are not executed", command.location);
    }
    m_program.sequence = std::move(part.commands);
  }

  /// Notes the memory and locks that each task uses, as no binary declares them.
  void follow(const Command &command) {
    m_bds.apply(command);
    if (const auto *patch = std::get_if<cmd::PatchBd>(&command.action))
      argument(patch->argument);
    if (const auto *write = std::get_if<cmd::WriteBd>(&command.action);
        write && write->bd->argument)
      argument(*write->bd->argument);
    const auto *push = std::get_if<cmd::Push>(&command.action);
    if (!push)
      return;
    m_bds.run(*push, [&](BdId, const BdTable::Slot &slot) {
      const Bd &bd = slot.bd;
      const Bytes end = endOf(bd);
      if (bd.argument) {
        std::optional<Bytes> &size = argument(*bd.argument).size;
        size = std::max(size.value_or(end), end);
      } else if (m_program.device.contains(bd.memory) && bd.length > Words(0) &&
                 end <= resourcesOf(bd.memory.kind()).memory) {
        m_regions.emplace(std::tuple(bd.memory, bd.address, end), slot.location);
      }
      if (bd.acquire)
        m_locks.emplace(bd.acquire->lock, slot.location);
      if (bd.release)
        m_locks.emplace(bd.release->lock, slot.location);
    });
  }

  Argument &argument(ArgumentIndex index) {
    std::vector<Argument> &arguments = m_program.arguments;
    while (std::ssize(arguments) <= raw(index))
      arguments.push_back({text("arg{0}", arguments.size())});
    return arguments[raw(index)];
  }

  void addBuffers() {
    std::vector<Buffer> &buffers = current().buffers;
    for (const auto &[region, location] : m_regions) {
      const auto [tile, start, end] = region;
      if (buffers.empty() || buffers.back().tile != tile ||
          buffers.back().address + buffers.back().size <= start)
        buffers.push_back({.name = text("at_{0:x}", start),
                           .tile = tile,
                           .address = start,
                           .location = location});
      Buffer &buffer = buffers.back();
      buffer.size = std::max(buffer.size, end - buffer.address);
      buffer.layout.shape = {toWords(buffer.size).count};
    }
    for (const auto &[lock, location] : m_locks)
      if (m_program.device.contains(lock.tile))
        current().locks.push_back({{}, lock, location});
    for (Argument &host : m_program.arguments)
      if (host.size)
        host.layout.shape = {toWords(*host.size).count};
  }

  Program m_program;
  std::string m_listing;
  int m_lines = 0;
  Chip m_chip = Chip::Npu1;
  int m_columns = 0;
  std::optional<int> m_reserved;
  std::set<std::string> m_reported;
  BdTable m_bds;
  std::map<std::tuple<TileId, Bytes, Bytes>, SourceLocation> m_regions;
  std::map<LockId, SourceLocation> m_locks;
};

} // namespace

std::string toString(Format format) {
  constexpr std::array names{"TXN", "CDO", "PDI", "xclbin"};
  return names[raw(format)];
}

std::optional<Format> formatOf(BlobView file) {
  if (Xclbin::looksLike(file))
    return Format::Xclbin;
  if (looksLikePdi(file))
    return Format::Pdi;
  if (looksLikeCdo(file))
    return Format::Cdo;
  return looksLikeTxn(file) ? std::optional(Format::Txn) : std::nullopt;
}

Result<Imported> importProgram(std::span<const BinaryFile> files) {
  if (files.empty() || files.size() > 2)
    return fail(problem::badUsage, "expected a configuration, a sequence, or one of each");
  std::vector<Part> parts;
  for (const BinaryFile &file : files) {
    Result<Part> part = decodePart(file);
    if (!part) {
      // A problem is taken to be in the first file unless it says otherwise.
      if (!parts.empty())
        return fail(part.error().kind, text("{0}: {1}", file.name, part.error().message));
      return tl::unexpected(part.error());
    }
    parts.push_back(std::move(*part));
  }

  const Role first = roleOf(parts.front());
  if (parts.size() == 1)
    return first <= Role::LikelyConfiguration ? Importer().run(std::move(parts.front()), {})
                                              : Importer().run({}, std::move(parts.front()));
  const Role second = roleOf(parts.back());
  if (first == second && (first == Role::Configuration || first == Role::Sequence))
    return fail(problem::badUsage,
                text("{0} and {1} are both {2}; give one configuration and one sequence",
                     parts.front().name, parts.back().name,
                     first == Role::Sequence ? "sequences" : "configurations"));
  if (first >= second)
    std::swap(parts.front(), parts.back());
  return Importer().run(std::move(parts.front()), std::move(parts.back()));
}

} // namespace sluice::binary

#include "engine/passes/plain/Restate.h"

#include "engine/binary/RegisterWrites.h"
#include "engine/binary/Txn.h"
#include "engine/ir/Locations.h"
#include "engine/ir/aie/DmaOps.h"
#include "engine/ir/aiex/CommandOps.h"
#include "engine/passes/lower/Chains.h"
#include "engine/passes/lower/Configuration.h"
#include "engine/passes/plain/Faithful.h"
#include "engine/passes/plain/ProblemKinds.h"
#include "engine/target/Text.h"

#include <mlir/Dialect/MemRef/IR/MemRef.h>

#include <set>

namespace sluice::passes {
namespace {

using mlir::Block;
using mlir::Operation;
using mlir::Value;

mlir::Location locate(mlir::MLIRContext *context, SourceLocation place) {
  return mlir::FileLineColLoc::get(context, "input", place.line, place.column);
}

/// The static DMA program of one tile.
struct TileProgram {
  std::map<BdId, Bd> bds;
  std::vector<std::tuple<ChannelId, BdId, std::int64_t>> starts;

  bool operator==(const TileProgram &) const = default;
};

std::map<TileId, TileProgram> programsOf(const Configuration &configuration) {
  std::map<TileId, TileProgram> programs;
  for (const Command &command : configuration.setup) {
    if (const auto *write = std::get_if<cmd::WriteBd>(&command.action))
      programs[write->tile].bds[write->id] = *write->bd;
    else if (const auto *push = std::get_if<cmd::Push>(&command.action))
      programs[push->channel.tile].starts.emplace_back(push->channel, push->first, push->runs);
  }
  return programs;
}

bool setsPadValueOf(ChannelId channel, const Command &command) {
  const auto *write = std::get_if<cmd::Write>(&command.action);
  return write && channel.direction == Direction::MM2S &&
         write->address == binary::padValueAddress(channel);
}

/// Only a static chain can carry a pad value, so the sequence sets that of one which it drives.
Commands padValuesOfDrivenChains(const Configuration &configuration) {
  auto programs = programsOf(configuration);
  Commands writes;
  for (const Command &command : configuration.setup)
    if (const auto *write = std::get_if<cmd::Write>(&command.action))
      if (const TileId tile = tileOf(write->address);
          tile.kind() == TileKind::Memtile &&
          llvm::none_of(programs[tile].starts, [&](const auto &start) {
            return setsPadValueOf(std::get<ChannelId>(start), command);
          }))
        writes.push_back(command);
  return writes;
}

/// A BD's numbers in the elements of one buffer, with lists from the outermost.
struct ElementPattern {
  std::int64_t offset = 0;
  std::int64_t length = 0;
  llvm::SmallVector<std::int64_t, 4> sizes;
  llvm::SmallVector<std::int64_t, 4> strides;
  llvm::SmallVector<aie::PadAttr, 4> pads;
  aie::IterationAttr iteration;
};

/// Empty if the words that the BD moves are not whole elements, or need a dimension too many.
std::optional<ElementPattern> inElements(const Bd &bd, TileKind kind, Bytes offset,
                                         mlir::MemRefType type) {
  const std::int64_t bits = aie::elementBitsOf(type);
  bool exact = true;
  const auto elements = [&](std::int64_t words) {
    exact &= words * bitsPerWord % bits == 0;
    return words * bitsPerWord / bits;
  };
  ElementPattern pattern{elements(offset.count) / bytesPerWord, elements(bd.length.count)};
  const auto add = [&](std::int64_t size, std::int64_t stride, std::int64_t before,
                       std::int64_t after) {
    pattern.sizes.insert(pattern.sizes.begin(), size);
    pattern.strides.insert(pattern.strides.begin(), stride);
    pattern.pads.insert(pattern.pads.begin(), aie::PadAttr::get(type.getContext(), before, after));
  };
  std::int64_t covered = 1;
  for (int level = 0; bd.dimensions != Bd().dimensions && level < resourcesOf(kind).dimensions;
       ++level) {
    const Dimension &dimension = bd.dimensions[level];
    const std::int64_t pads = dimension.padBefore + dimension.padAfter;
    // A dimension without a wrap goes on until the length is used up.
    const std::int64_t size = dimension.wrap != 0
                                  ? dimension.wrap
                                  : llvm::divideCeilSigned(bd.length.count, covered) - pads;
    if (level == 0 && dimension.step == Words(1)) {
      add(elements(size), 1, elements(dimension.padBefore), elements(dimension.padAfter));
    } else {
      if (level == 0 && bits != bitsPerWord)
        add(elements(1), 1, 0, 0);
      if (dimension.wrap != 0 || size > 1 || pads != 0)
        add(size, elements(dimension.step.count), dimension.padBefore, dimension.padAfter);
    }
    covered *= size + pads;
    if (dimension.wrap == 0)
      break;
  }
  if (llvm::all_of(pattern.pads,
                   [](aie::PadAttr pad) { return pad.getBefore() + pad.getAfter() == 0; }))
    pattern.pads.clear();
  if (bd.iteration.wrap > 1)
    pattern.iteration =
        aie::IterationAttr::get(type.getContext(), bd.iteration.wrap,
                                elements(bd.iteration.step.count), bd.iteration.current);
  if (!exact || offset.count * 8 % bits != 0 ||
      std::ssize(pattern.sizes) > resourcesOf(kind).dimensions)
    return std::nullopt;
  return pattern;
}

class ConfigurationWriter {
public:
  ConfigurationWriter(aie::DeviceOp device, const Configuration &before, const Configuration &after)
      : m_device(device), m_before(before), m_after(after), m_builder(device.getContext()),
        m_changed(tilesWithOddPrograms(device)) {}

  Result<void> run() {
    updateBuffersAndLocks();
    auto before = programsOf(m_before);
    auto after = programsOf(m_after);
    for (const auto &[tile, program] : before)
      if (program != after[tile])
        m_changed.insert(tile);
    for (Operation &op : llvm::make_early_inc_range(*m_device.getBody()))
      if (aie::isDmaContainer(&op) && m_changed.contains(*aie::tileIdOf(op.getOperand(0))))
        dissolve(&op);
    joinBuffers(after);
    for (const TileId tile : m_changed)
      if (auto written = writeProgram(tile, after[tile]); !written)
        return written;
    return {};
  }

private:
  void updateBuffersAndLocks() {
    forEachStatic<aie::BufferOp>(m_device, [&](aie::BufferOp op) {
      if (const Bytes address = m_after.buffers[m_buffers.size()].address;
          address.count != op.getAddress()) {
        op.setAddress(address.count);
        op.removeMemBankAttr();
      }
      m_buffers.push_back(op);
    });
    forEachStatic<aie::LockOp>(m_device, [&](aie::LockOp op) {
      m_locks[{*aie::tileIdOf(op.getTile()), static_cast<int>(*op.getLockID())}] = op;
    });
    // Also to 0: mlir-aie leaves a lock without a value as the last configuration left it.
    for (const Command &command : m_after.setup)
      if (const auto *set = std::get_if<cmd::SetLock>(&command.action))
        if (const auto lock = m_locks.find(set->lock); lock != m_locks.end())
          lock->second.setInit(set->value);
  }

  static void dissolve(Operation *container) {
    container->walk([&](Operation *op) {
      if (llvm::isa<aie::BufferOp, aie::LockOp>(op))
        op->moveBefore(container);
    });
    // Only wires, which program nothing, can refer to a DMA program.
    for (Operation *user : llvm::make_early_inc_range(container->getUsers()))
      user->erase();
    container->erase();
  }

  static std::pair<Bytes, Bytes> spanOf(aie::BufferOp buffer) {
    const Bytes start(buffer.getAddress().value_or(0));
    return {start, start + *aie::sizeOf(buffer.getType())};
  }

  /// A folded BD may stride from one buffer into the next, or not move whole elements, which
  /// mlir-aie refuses. So buffers that only new chains use become words, and neighbours become one.
  void joinBuffers(std::map<TileId, TileProgram> &programs) {
    std::set<TileId> memories;
    for (const TileId tile : m_changed)
      for (const auto &[id, bd] : programs[tile].bds)
        if (tile.kind() != TileKind::Shim && !placeOf(bd, tile.kind()))
          memories.insert(bd.memory);
    std::ranges::sort(m_buffers, {}, [](aie::BufferOp buffer) {
      return std::pair(aie::tileIdOf(buffer.getTile()), spanOf(buffer));
    });
    std::vector<aie::BufferOp> kept;
    bool lastIsJoinable = false;
    for (aie::BufferOp buffer : m_buffers) {
      auto [start, end] = spanOf(buffer);
      const bool isJoinable = memories.contains(*aie::tileIdOf(buffer.getTile())) &&
                              buffer.use_empty() && !buffer.getInitialValue() &&
                              (end - start).count % bytesPerWord == 0;
      if (isJoinable && lastIsJoinable && kept.back().getTile() == buffer.getTile()) {
        start = spanOf(kept.back()).first;
        buffer.erase();
      } else {
        kept.push_back(buffer);
      }
      if (isJoinable) {
        kept.back().getResult().setType(
            mlir::MemRefType::get({toWords(end - start).count}, m_builder.getI32Type()));
        kept.back().removeMemBankAttr();
      }
      lastIsJoinable = isJoinable;
    }
    m_buffers = std::move(kept);
  }

  /// The buffer in which the BD starts, if mlir-aie takes its pattern on that buffer.
  std::optional<std::pair<Value, ElementPattern>> placeOf(const Bd &bd, TileKind kind) {
    for (aie::BufferOp buffer : m_buffers) {
      const auto [start, end] = spanOf(buffer);
      if (aie::tileIdOf(buffer.getTile()) != bd.memory || bd.address < start || bd.address >= end)
        continue;
      const auto pattern = inElements(bd, kind, bd.address - start, buffer.getType());
      if (!pattern)
        return std::nullopt;
      std::int64_t last = pattern->offset + (pattern->sizes.empty() ? pattern->length - 1 : 0);
      for (const auto [size, stride] : llvm::zip(pattern->sizes, pattern->strides))
        last += (size - 1) * stride;

      if (last < buffer.getType().getNumElements())
        return std::pair(Value(buffer), *pattern);
    }
    return std::nullopt;
  }

  Value lockAt(LockId id) {
    aie::LockOp &lock = m_locks[id];
    if (!lock) {
      const Value tile = tileAt(m_device, id.tile);
      mlir::OpBuilder builder(tile.getContext());
      builder.setInsertionPointAfterValue(tile);
      lock = aie::LockOp::create(builder, tile.getLoc(), tile, id.index, 0, "");
    }
    return lock;
  }

  Result<void> writeBd(ChannelId channel, BdId id, const Bd &bd, mlir::Location location) {
    const auto place = placeOf(bd, channel.tile.kind());
    if (!place || bd.suppressTlast || bd.compressed)
      return refuseChain(
          channel,
          "has a pattern that mlir-aie cannot say; fit it with the strategy finite or reset",
          location);
    if (bd.acquire)
      aie::UseLockOp::create(m_builder, location, lockAt(bd.acquire->lock),
                             bd.acquire->mode == Acquire::Mode::Take
                                 ? aie::LockAction::AcquireGreaterEqual
                                 : aie::LockAction::Acquire,
                             bd.acquire->value);
    const auto &[buffer, pattern] = *place;
    auto op = aie::DmaBdOp::create(m_builder, location, buffer, pattern.offset, pattern.length,
                                   pattern.sizes, pattern.strides);
    op.setBdId(raw(id));
    op.setIterationAttr(pattern.iteration);
    if (bd.next)
      op.setNextBdId(raw(*bd.next));
    if (!pattern.pads.empty())
      op.setPadDimensions(pattern.pads);
    if (bd.packet)
      op.setPacketAttr(aie::PacketAttr::get(op.getContext(), bd.packet->type, raw(bd.packet->id)));
    if (bd.release)
      aie::UseLockOp::create(m_builder, location, lockAt(bd.release->lock),
                             aie::LockAction::Release, bd.release->value);
    return {};
  }

  Result<void> writeProgram(TileId tile, const TileProgram &program) {
    if (program.starts.empty())
      return {};
    std::map<BdId, mlir::Location> locations;
    for (const Command &command : m_after.setup)
      if (const auto *write = std::get_if<cmd::WriteBd>(&command.action);
          write && write->tile == tile)
        locations.emplace(write->id, locate(m_device.getContext(), command.location));
    const Value tileValue = tileAt(m_device, tile);
    m_builder.setInsertionPoint(m_device.getBody()->getTerminator());
    mlir::Region &body =
        aie::createDmaContainer(m_builder, locations.begin()->second, tileValue)->getRegion(0);
    Block *end = m_builder.createBlock(&body);
    aie::EndOp::create(m_builder, locations.begin()->second);

    std::map<BdId, Block *> blocks;
    std::map<BdId, ChannelId> users;
    aie::DmaStartOp previous;
    for (const auto &[channel, first, runs] : program.starts) {
      Block *block = m_builder.createBlock(end);
      for (std::optional<BdId> id = first; id && !blocks.contains(*id);
           id = program.bds.at(*id).next) {
        blocks[*id] = m_builder.createBlock(end);
        users[*id] = channel;
      }
      if (previous)
        previous->setSuccessor(block, 1);
      m_builder.setInsertionPointToEnd(block);
      previous = aie::DmaStartOp::create(m_builder, locations.at(first), channel.direction,
                                         channel.index, blocks[first], end, runs - 1);
      for (const Command &command : m_after.setup)
        if (setsPadValueOf(channel, command))
          previous.setPadValue(
              static_cast<std::int32_t>(std::get<cmd::Write>(command.action).value));
    }
    for (const auto &[id, block] : blocks) {
      const Bd &bd = program.bds.at(id);
      m_builder.setInsertionPointToEnd(block);
      if (auto written = writeBd(users.at(id), id, bd, locations.at(id)); !written)
        return written;
      aie::NextBdOp::create(m_builder, locations.at(id), bd.next ? blocks.at(*bd.next) : end);
    }
    return {};
  }

  aie::DeviceOp m_device;
  const Configuration &m_before;
  const Configuration &m_after;
  mlir::OpBuilder m_builder;
  std::vector<aie::BufferOp> m_buffers;
  std::map<LockId, aie::LockOp> m_locks;

  /// The tiles whose DMA programs are written anew.
  std::set<TileId> m_changed;
};

class SequenceWriter {
public:
  SequenceWriter(aie::RuntimeSequenceOp sequence, const Program &program, ir::Syntax syntax)
      : m_sequence(sequence), m_program(program), m_syntax(syntax),
        m_symbols(sequence->getParentOp()), m_builder(sequence.getContext()),
        m_location(sequence.getLoc()) {}

  Result<void> run() {
    m_sequence.getContext()->loadDialect<mlir::memref::MemRefDialect>();
    Block &body = *m_sequence.getBody();
    while (!body.empty())
      body.back().erase();
    m_builder.setInsertionPointToEnd(&body);
    setPadValues(m_program.configurations.front());
    for (const Command &command : *m_program.sequence) {
      m_location = locate(m_sequence.getContext(), command.location);
      binary::visitRaw(command, [&](const auto &raw) { write(raw); });
      const char *obstacle =
          std::visit([&](const auto &action) { return finish(action); }, command.action);
      if (obstacle)
        return fail(problem::notExpressible, obstacle, command.location);
    }
    return {};
  }

private:
  void setPadValues(const Configuration &loaded) {
    for (const Command &command : padValuesOfDrivenChains(loaded))
      write(std::get<cmd::Write>(command.action));
  }

  void write(const cmd::Write &write) {
    aiex::Write32Op::create(m_builder, m_location, raw(write.address), write.value);
  }

  void write(const cmd::MaskWrite &write) {
    aiex::MaskWrite32Op::create(m_builder, m_location, raw(write.address), write.value, write.mask);
  }

  void write(const cmd::BlockWrite &write) {
    const mlir::Type word = m_builder.getI32Type();
    const auto type = mlir::MemRefType::get({std::ssize(write.words)}, word);
    const auto words = mlir::DenseElementsAttr::get(
        mlir::RankedTensorType::get(type.getShape(), word), llvm::ArrayRef(write.words));
    Value &data = m_blocks[words];
    if (!data) {
      mlir::OpBuilder before(m_sequence);
      auto global = mlir::memref::GlobalOp::create(
          before, m_location, text("words_{0}", m_blocks.size() - 1),
          before.getStringAttr("private"), type, words, true, nullptr);
      data = mlir::memref::GetGlobalOp::create(m_builder, m_location, type,
                                               m_symbols.insert(global).getValue());
    }
    aiex::BlockWriteOp::create(m_builder, m_location, raw(write.address), data);
  }

  /// These write what is not a plain register write, or else say why they cannot.
  /// @{
  template <typename Action>
  const char *finish(const Action & /*plainWrite*/) {
    return nullptr;
  }

  const char *finish(const cmd::WriteBd &write) {
    return write.bd->argument
               ? finish(cmd::PatchBd{write.tile, write.id, *write.bd->argument, write.bd->address})
               : nullptr;
  }

  const char *finish(const cmd::PatchBd &patch) {
    aiex::AddressPatchOp::create(m_builder, m_location,
                                 raw(addressOf(reg::BdWord{patch.tile, patch.id, 1})),
                                 patch.argument, patch.offset.count);
    return llvm::isUInt<32>(patch.offset.count)
               ? nullptr
               : "mlir-aie's patches reach only 4 GiB into a buffer";
  }

  const char *finish(const cmd::Sync &wait) {
    auto sync = aiex::SyncOp::create(m_builder, m_location, wait.channel);
    sync.setColumnNum(wait.columns);
    sync.setRowNum(wait.rows);
    return nullptr;
  }

  const char *finish(const cmd::Poll &poll) {
    aiex::MaskPollOp::create(m_builder, m_location, raw(poll.address), poll.value, poll.mask);
    return m_syntax == ir::Syntax::AfterAugust2026
               ? nullptr
               : "mlir-aie has polls only after August 2026; fit with tokens as waits";
  }

  const char *finish(const cmd::LoadPdi &load) {
    auto op = aiex::LoadPdiOp::create(m_builder, m_location, {}, {});
    if (load.configuration) {
      const Configuration &loaded = m_program.configurations[raw(*load.configuration)];
      op.setDeviceRef(loaded.name);
      setPadValues(loaded);
    } else {
      op.setId(load.id);
      op.setSize(load.size);
      op.setAddress(static_cast<std::int64_t>(load.address));
    }
    return nullptr;
  }

  const char *finish(const cmd::Verbatim &verbatim) {
    const std::optional<std::uint32_t> level = binary::preemptionLevelOf(verbatim);
    if (!level)
      return noRawForm;
    aiex::PreemptOp::create(m_builder, m_location, {}, {}).setLevel(*level);
    return nullptr;
  }
  /// @}

  aie::RuntimeSequenceOp m_sequence;
  const Program &m_program;
  ir::Syntax m_syntax;
  mlir::SymbolTable m_symbols;
  mlir::OpBuilder m_builder;
  mlir::Location m_location;
  llvm::DenseMap<mlir::Attribute, Value> m_blocks;
};

} // namespace

Value tileAt(aie::DeviceOp device, TileId id) {
  for (aie::TileOp tile : device.getOps<aie::TileOp>())
    if (tile.getId() == id)
      return tile;
  auto builder = mlir::OpBuilder::atBlockBegin(device.getBody());
  return aie::TileOp::create(builder, device.getLoc(), id);
}

tl::unexpected<Problem> refuseChain(ChannelId channel, const std::string &what,
                                    mlir::Location location) {
  return tl::unexpected(Problem{.kind = problem::notExpressible,
                                .message = text("a BD of {0} {1}", channel, what),
                                .location = ir::locationOf(location),
                                .channel = channel});
}

Result<void> restateConfiguration(aie::DeviceOp device, const Configuration &before,
                                  const Configuration &after) {
  return ConfigurationWriter(device, before, after).run();
}

Result<void> restateSequence(aie::RuntimeSequenceOp sequence, const Program &program,
                             ir::Syntax syntax) {
  return SequenceWriter(sequence, program, syntax).run();
}

} // namespace sluice::passes

#include "engine/document/Outline.h"

#include "engine/document/edit/TransferOps.h"
#include "engine/ir/Locations.h"
#include "engine/ir/aie/FifoOps.h"
#include "engine/passes/amdaie/Workgroup.h"
#include "engine/passes/lower/DeviceIndex.h"
#include "engine/program/Addressing.h"
#include "engine/target/BdFields.h"

#include <mlir/Dialect/Func/IR/FuncOps.h>

#include <set>

namespace sluice::document {
namespace {

using edit::Pattern;
using edit::Step;

constexpr std::string_view computed = "The sequence computes it.";
constexpr std::string_view assigned = "It is the channel of a fifo, and belongs to that.";
constexpr std::string_view notPinnable = "Before July 2026, a fifo could not choose its channels.";
constexpr std::string_view onlyAsText = "This op can be edited only as text.";
constexpr std::string_view inBinary = "A binary cannot be edited.";
constexpr int wordBits = 32;

Number numberOf(std::int64_t value, std::int64_t least, std::int64_t most) {
  return value == edit::unknown ? Number{0, least, most, computed} : Number{value, least, most};
}

/// What one kind of tile allows a pattern of one type of element.
struct PatternLimits {
  TileKind kind;
  int elementBits;
  /// A fourth axis is the BD's iteration.
  bool iterates;

  [[nodiscard]] std::int64_t elements(BdField field) const {
    return limitsOf(field, kind).most * wordBits / std::max(elementBits, 1);
  }

  [[nodiscard]] Axis describe(Step axis, int dimension, bool contiguous) const {
    const std::int64_t leastStride = axis.size == 1 ? 0 : 1;
    if (iterates && dimension == maxDimensions - 1)
      return {
          numberOf(axis.size, 1,
                   axis.stride == 0 ? maxTaskRuns : limitsOf(BdField::IterationWrap, kind).most),
          numberOf(axis.stride, 0, elements(BdField::IterationStep))};
    dimension = std::min(dimension, resourcesOf(kind).dimensions - 1);
    const BdField wrap = inDimension(BdField::Wrap0, dimension);
    std::int64_t mostSize = dimension == 0 ? elements(wrap) : limitsOf(wrap, kind).most;
    std::int64_t mostStride = elements(inDimension(BdField::Step0, dimension));
    if (contiguous || !infoOf(wrap).existsOn(kind))
      mostSize = elements(BdField::Length);
    if (contiguous || axis.size == 1)
      mostStride = std::max(mostStride, axis.stride);
    return {numberOf(axis.size, 1, mostSize), numberOf(axis.stride, leastStride, mostStride)};
  }

  [[nodiscard]] std::vector<Axis> describe(std::span<const Step> axes) const {
    // A shim moves a contiguous pattern as a linear one, whatever its sizes.
    bool contiguous = kind == TileKind::Shim;
    const auto inner = axes.last(std::min<std::size_t>(axes.size(), maxDimensions - 1));
    for (const auto [index, axis] : llvm::enumerate(inner))
      contiguous =
          contiguous && (axis.size == 1 || axis.stride == edit::volumeOf(inner.subspan(index + 1)));
    std::vector<Axis> described;
    for (const auto [index, axis] : llvm::enumerate(axes))
      described.push_back(describe(axis, static_cast<int>(axes.size() - 1 - index), contiguous));
    return described;
  }

  void fill(Transfer &transfer, const Pattern &pattern) const {
    const std::int64_t mostLength = elements(BdField::Length);
    const std::int64_t size =
        transfer.layout.shape.empty() ? 0 : llvm::product_of(transfer.layout.shape);
    transfer.offset =
        numberOf(pattern.offset, 0, kind == TileKind::Shim || size <= 0 ? mostLength : size - 1);
    transfer.length = numberOf(pattern.length, 1, mostLength);
    transfer.axes = describe(pattern.axes);
    transfer.maxAxes = iterates ? maxDimensions : resourcesOf(kind).dimensions;
  }
};

Number channelNumber(int index, TileKind kind, std::string_view fixedBecause = {}) {
  return {index, 0, resourcesOf(kind).channelsPerDirection - 1, fixedBecause};
}

void sortByLocation(std::vector<Transfer> &transfers) {
  if (!std::ranges::is_sorted(transfers, {}, &Transfer::location))
    std::ranges::sort(transfers, {}, &Transfer::location);
}

class SourceOutliner {
public:
  SourceOutliner(const ir::Source &parsed, Snapshot &snapshot)
      : m_parsed(parsed), m_snapshot(snapshot) {}

  void run() {
    m_readsCopies = amdaie::finishedWorkgroups(m_parsed.module.get()).has_value();
    m_parsed.module.get()->walk<mlir::WalkOrder::PreOrder>([&](mlir::Operation *op) {
      visit(op);
      return llvm::isa<aie::CoreOp, amdaie::CoreOp>(op) ? mlir::WalkResult::skip()
                                                        : mlir::WalkResult::advance();
    });
    sortByLocation(m_snapshot.transfers);
    // Several starts may run one BD.
    const auto repeated = std::ranges::unique(m_snapshot.transfers, {}, &Transfer::location);
    m_snapshot.transfers.erase(repeated.begin(), repeated.end());
  }

private:
  void visit(mlir::Operation *op) {
    if (auto device = llvm::dyn_cast<aie::DeviceOp>(op))
      enter(device);
    else if (const std::optional<edit::Chain> chain = edit::chainFrom(op))
      addChain(*chain);
    else if (auto memcpy = llvm::dyn_cast<aiex::MemcpyOp>(op))
      addMemcpy(memcpy);
    else if (auto fifo = llvm::dyn_cast<aie::FifoOp>(op))
      addFifo(fifo);
    else if (llvm::isa<amdaie::WorkgroupOp>(op))
      m_device = m_devicesSeen++;
    else if (edit::isCopy(op) && m_readsCopies)
      addCopy(op);
    else if (llvm::isa<aie::BufferOp, aie::LockOp>(op))
      declare(op, llvm::isa<aie::LockOp>(op) ? m_snapshot.locks : m_snapshot.buffers);
    else if (llvm::isa<aie::CascadeFlowOp, aie::ConfigureCascadeOp>(op))
      addCascade(op);
    else if (edit::isWait(op) || edit::isReset(op))
      m_snapshot.markers.push_back(
          {edit::isReset(op) ? Marker::Kind::Reset : Marker::Kind::Wait, ir::locationOf(op)});
  }

  void enter(aie::DeviceOp device) {
    m_device = m_devicesSeen++;
    m_allocations.clear();
    for (auto allocation : device.getOps<aie::ShimDmaAllocationOp>())
      m_allocations[allocation.getSymNameAttr()] = allocation;
  }

  [[nodiscard]] std::string nameOf(mlir::Value value) const {
    return llvm::StringRef(m_parsed.map->nameOf(value)).ltrim('%').str();
  }

  const Layout &layoutOf(mlir::Type type) {
    const auto [entry, isNew] = m_layouts.try_emplace(type);
    if (const auto memref = llvm::dyn_cast<mlir::BaseMemRefType>(type); memref && isNew) {
      entry->second = {.elementType = "",
                       .elementBits = static_cast<int>(aie::elementBitsOf(type))};
      llvm::raw_string_ostream(entry->second.elementType) << memref.getElementType();
      if (memref.hasStaticShape())
        entry->second.shape = memref.getShape();
    }
    return entry->second;
  }

  void declare(mlir::Operation *op, std::vector<Declaration> &declarations) {
    const std::optional<TileId> tile = aie::tileIdOf(op->getOperand(0));
    if (std::string name = nameOf(op->getResult(0)); tile && !name.empty())
      declarations.push_back({std::move(name), *tile, ir::locationOf(op), m_device});
  }

  void addCascade(mlir::Operation *op) {
    if (const std::optional<TileId> tile = aie::tileIdOf(op->getOperand(0)))
      m_snapshot.cascades.push_back({"", *tile, ir::locationOf(op), m_device});
  }

  Transfer &add(Transfer::Kind kind, mlir::Operation *op, mlir::Type type) {
    Transfer &transfer = m_snapshot.transfers.emplace_back();
    transfer.kind = kind;
    transfer.location = ir::locationOf(op);
    const ir::ByteRange range = m_parsed.map->rangeOf(op).value_or(ir::ByteRange());
    transfer.lastLine =
        transfer.location.line + std::ranges::count(range.in(m_parsed.map->text()), '\n');
    transfer.device = m_device;
    transfer.layout = layoutOf(type);
    return transfer;
  }

  /// Returns the kind of tile that runs it.
  TileKind attach(Transfer &transfer, mlir::Operation *head) const {
    std::optional<edit::ChannelRef> channel = edit::numberedChannelOf(head);
    if (const mlir::StringAttr symbol = edit::channelSymbolOf(head)) {
      transfer.name = symbol.str();
      transfer.channel = channelNumber(0, TileKind::Shim, assigned);
      if (const aie::ShimDmaAllocationOp allocation = m_allocations.lookup(symbol)) {
        transfer.name = passes::plainNameOf(allocation);
        channel = edit::numberedChannelOf(allocation);
      }
    }
    if (!channel)
      return TileKind::Shim;
    const TileKind kind = aie::tileKindOf(channel->tile).value_or(TileKind::Shim);
    transfer.channel = channelNumber(channel->index, kind);
    if (const std::optional<TileId> tile = aie::tileIdOf(channel->tile))
      transfer.channels = {{*tile, channel->direction, channel->index}};
    return kind;
  }

  static std::optional<Number> repeatsOf(const edit::Chain &chain) {
    if (chain.circular || llvm::isa<aie::BdChainOp>(chain.head))
      return std::nullopt;
    if (edit::isTask(chain.head) && llvm::any_of(chain.head->getOperandTypes(),
                                                 [](mlir::Type type) { return type.isInteger(); }))
      return numberOf(edit::unknown, 1, maxTaskRuns);
    const auto count = chain.head->getAttrOfType<mlir::IntegerAttr>("repeat_count");
    return Number{(count ? aie::numberOf(count) : 0) + 1, 1, maxTaskRuns};
  }

  [[nodiscard]] std::optional<LockUse> describe(aie::UseLockOp use) const {
    if (!use)
      return std::nullopt;
    return LockUse{
        nameOf(use.getLock()),
        numberOf(aie::constantOf(use.getMixedAmount()).value_or(edit::unknown), 0, maxLockValue)};
  }

  void addChain(const edit::Chain &chain) {
    const bool isStatic = llvm::isa<aie::DmaStartOp, aie::DmaOp>(chain.head);
    for (aie::DmaBdOp bd : chain.bds) {
      Transfer &transfer = add(isStatic ? Transfer::Kind::ChainBd : Transfer::Kind::TaskBd, bd,
                               bd.getBuffer().getType());
      const TileKind kind = attach(transfer, chain.head);
      transfer.buffer = nameOf(bd.getBuffer());
      PatternLimits{kind, transfer.layout.elementBits, !isStatic}.fill(transfer,
                                                                       edit::patternOf(bd));
      transfer.takesLocks = !llvm::isa<aie::BdChainOp>(chain.head);
      transfer.acquire = describe(edit::lockUseOf(bd, edit::SetLock::Role::Acquire));
      transfer.release = describe(edit::lockUseOf(bd, edit::SetLock::Role::Release));
      transfer.repeats = repeatsOf(chain);
      transfer.circular = chain.circular;
    }
  }

  void addMemcpy(aiex::MemcpyOp memcpy) {
    Transfer &transfer = add(Transfer::Kind::Memcpy, memcpy, memcpy.getMemref().getType());
    attach(transfer, memcpy);
    transfer.buffer = nameOf(memcpy.getMemref());
    PatternLimits{TileKind::Shim, transfer.layout.elementBits, true}.fill(transfer,
                                                                          edit::patternOf(memcpy));
  }

  [[nodiscard]] FifoEnd describe(aie::FifoOp fifo, int index) const {
    const TileKind kind = aie::tileKindOf(fifo.getTile(index)).value_or(TileKind::Core);
    FifoEnd end{.tile = aie::tileIdOf(fifo.getTile(index)),
                .pinnable = m_parsed.syntax >= Syntax::August2026};
    const std::optional<Port> port = fifo.getPinnedPort(index);
    if (port && port->bundle != Bundle::Dma)
      return end;
    if (port)
      end.channel = channelNumber(port->lane, kind);
    // On a shim, the sequence gives the pattern.
    if (kind != TileKind::Shim) {
      const auto bits = static_cast<int>(aie::elementBitsOf(fifo.getObjectType(index)));
      end.axes = PatternLimits{kind, bits, false}.describe(edit::axesOf(fifo, index));
      end.maxAxes = resourcesOf(kind).dimensions;
    }
    return end;
  }

  void addFifo(aie::FifoOp fifo) {
    Transfer &transfer = add(Transfer::Kind::ObjectFifo, fifo, fifo.getObjectType(0));
    transfer.name = fifo.getSymName().str();
    transfer.circular = !fifo.getIterCount();
    transfer.depth = Number{0, 1, maxLockValue};
    for (int end = 0; end < fifo.getEndCount(); ++end) {
      transfer.depth->value = std::max(transfer.depth->value, fifo.getDepth(end));
      transfer.ends.push_back(describe(fifo, end));
    }
    if (aie::tileKindOf(fifo.getProducerTile()) != TileKind::Shim)
      transfer.repeats = Number{fifo.getRepeatCount().value_or(1), 1, maxTaskRuns};
    transfer = transfer.atEnd(0);
  }

  void addCopy(mlir::Operation *op) {
    const llvm::SmallVector<edit::ListedPattern, 2> ends = edit::listedPatternsOf(op);
    if (ends.empty() ||
        llvm::any_of(ends, [](const edit::ListedPattern &end) { return !end.channel; }))
      return;

    Transfer &transfer =
        add(Transfer::Kind::Copy, op,
            llvm::cast<amdaie::FifoType>(ends.front().fifo.getType()).getElementType());
    const ChannelId channel = amdaie::channelOf(ends.front().channel);
    transfer.name = nameOf(op->getOperand(0));
    transfer.buffer = nameOf(ends.front().fifo);
    transfer.circular = llvm::isa<amdaie::CircularCopyOp>(op);
    transfer.channels = {channel};
    transfer.channel = channelNumber(channel.index, channel.tile.kind());
    // IREE folds and unrolls a pattern, so no one field of a BD limits its numbers.
    const auto anyNumber = [](std::int64_t value, std::int64_t least) {
      return numberOf(value, least, std::numeric_limits<std::int32_t>::max());
    };
    const Pattern pattern = edit::patternOf(op);
    transfer.offset = anyNumber(pattern.offset, 0);
    transfer.length = anyNumber(pattern.length, 1);
    for (const auto [end, axes] : llvm::zip(ends, std::array{&transfer.axes, &transfer.targetAxes}))
      for (const Step &axis : end.axes)
        axes->push_back({anyNumber(axis.size, 1), anyNumber(axis.stride, 0)});
    if (ends.size() == 1)
      transfer.maxAxes = std::max(maxDimensions, static_cast<int>(transfer.axes.size()));
  }

  const ir::Source &m_parsed;
  Snapshot &m_snapshot;
  bool m_readsCopies = false;
  int m_devicesSeen = 0;
  int m_device = 0;
  llvm::DenseMap<mlir::StringAttr, aie::ShimDmaAllocationOp> m_allocations;
  llvm::DenseMap<mlir::Type, Layout> m_layouts;
};

std::string_view whyRawIsFixed(const Snapshot &snapshot) {
  return snapshot.listing.empty() ? onlyAsText : inBinary;
}

Transfer rawTransfer(TileId tile, const Bd &written, SourceLocation location,
                     std::string_view fixed) {
  const Bd bd = withNormalDimensions(written);
  Pattern pattern{toWords(bd.address).count, bd.length.count};
  std::int64_t rest = bd.length.count;
  for (const Dimension &dimension : bd.dimensions) {
    const std::int64_t size = dimension.wrap > 0 ? dimension.wrap : rest;
    if (rest > 1 && !isContiguous(bd))
      pattern.axes.insert(pattern.axes.begin(), {size, dimension.step.count});
    rest = llvm::divideCeil(rest, std::max<std::int64_t>(size, 1));
  }
  Transfer transfer{.location = location, .lastLine = location.line};
  transfer.buffer =
      bd.argument ? "argument " + std::to_string(raw(*bd.argument)) : toString(bd.memory);
  PatternLimits{tile.kind(), wordBits, false}.fill(transfer, pattern);
  transfer.maxAxes = 0;
  transfer.offset->fixedBecause = transfer.length->fixedBecause = fixed;
  for (Axis &axis : transfer.axes)
    axis.size.fixedBecause = axis.stride.fixedBecause = fixed;
  const auto nameOfLock = [&](LockId lock) {
    return lock.tile == tile ? "lock " + std::to_string(lock.index) : toString(lock);
  };
  if (bd.acquire)
    transfer.acquire = {nameOfLock(bd.acquire->lock), {bd.acquire->value, 0, maxLockValue, fixed}};
  if (bd.release)
    transfer.release = {nameOfLock(bd.release->lock), {bd.release->value, 0, maxLockValue, fixed}};
  return transfer;
}

Transfer *transferAt(Snapshot &snapshot, SourceLocation location) {
  const Transfer *found = snapshot.transferAt(location);
  if (const Transfer *around = found ? nullptr : snapshot.transferOnLine(location.line);
      around != nullptr && around->kind == Transfer::Kind::Raw)
    found = around;
  return found == nullptr ? nullptr : &snapshot.transfers[found - snapshot.transfers.data()];
}

/// What runs is the BD as its last patch or register write left it. Such a command joins the raw
/// transfer of the command just before it, or else is one itself.
void claimAmendments(const Snapshot &snapshot, std::map<SourceLocation, Transfer> &raws) {
  const sim::Trace &trace = snapshot.trace;
  const sim::BdVersion *previous = nullptr;
  Transfer *open = nullptr;
  for (const sim::BdVersion &version : trace.bds) {
    const Command &writer = *trace.step(version.writtenBy).command;
    const SourceLocation location = writer.location;
    const bool follows = open != nullptr && previous->tile == version.tile &&
                         previous->id == version.id && location > open->location &&
                         raw(previous->writtenBy) + 1 == raw(version.writtenBy);
    const auto asItStands = [&](SourceLocation start) {
      return rawTransfer(version.tile, *version.bd, start, whyRawIsFixed(snapshot));
    };
    previous = &version;
    if (const auto known = raws.find(location); known != raws.end()) {
      open = &known->second;
    } else if (location.line == 0 || std::holds_alternative<cmd::Push>(writer.action) ||
               snapshot.transferAt(location) != nullptr) {
      open = nullptr;
    } else if (!follows) {
      open = &raws.emplace(location, asItStands(location)).first->second;
      open->instances = 1;
    } else if (open->lastLine < location.line) {
      const std::int64_t instances = open->instances;
      *open = asItStands(open->location);
      open->lastLine = location.line;
      open->instances = instances;
    }
  }
}

void countInstances(Snapshot &snapshot) {
  std::map<SourceLocation, Transfer> unclaimed;
  const auto count = [&](const Commands &commands) {
    for (const Command &command : commands) {
      const auto *write = std::get_if<cmd::WriteBd>(&command.action);
      if (write == nullptr || command.location.line == 0)
        continue;
      Transfer *transfer = transferAt(snapshot, command.location);
      if (transfer == nullptr && !unclaimed.contains(command.location))
        unclaimed.emplace(command.location, rawTransfer(write->tile, *write->bd, command.location,
                                                        whyRawIsFixed(snapshot)));
      ++(transfer != nullptr ? *transfer : unclaimed.at(command.location)).instances;
    }
  };
  for (const Configuration &configuration : snapshot.program.configurations)
    count(configuration.setup);
  if (snapshot.program.sequence)
    count(*snapshot.program.sequence);
  claimAmendments(snapshot, unclaimed);

  std::erase_if(snapshot.transfers, [&](const Transfer &transfer) {
    if (transfer.instances > 0 || transfer.device >= std::ssize(snapshot.devices))
      return false;
    const passes::DeviceOutline &device = snapshot.devices[transfer.device];
    const bool inSequence =
        transfer.kind == Transfer::Kind::TaskBd || transfer.kind == Transfer::Kind::Memcpy;
    return device.name != snapshot.device || (inSequence && device.sequences.size() > 1);
  });

  for (Transfer &transfer : llvm::make_second_range(unclaimed))
    snapshot.transfers.push_back(std::move(transfer));
  sortByLocation(snapshot.transfers);
}

void addChannel(Transfer &transfer, ChannelId channel) {
  if (!llvm::is_contained(transfer.channels, channel))
    transfer.channels.push_back(channel);
}

/// A fifo's flow tells where its ends were placed and which channels they got, also on a shim,
/// where it has no BDs.
void connectEnds(Transfer &fifo, const Flow &flow) {
  std::vector<Endpoint> ports{flow.source};
  llvm::append_range(ports, flow.destinations);
  if (ports.size() != fifo.ends.size())
    return;
  for (const auto [index, end, port] : llvm::enumerate(fifo.ends, ports)) {
    end.tile = port.tile;
    if (port.port.bundle != Bundle::Dma)
      continue;
    addChannel(fifo, {port.tile, index == 0 ? Direction::MM2S : Direction::S2MM, port.port.lane});
    end.channel = channelNumber(port.port.lane, port.tile.kind(), end.pinnable ? "" : notPinnable);
  }
  fifo.channel = fifo.ends.front().channel;
}

void countRuns(Snapshot &snapshot) {
  const sim::Trace &trace = snapshot.trace;
  std::vector<Transfer *> byVersion;
  byVersion.reserve(trace.bds.size());
  for (const sim::BdVersion &version : trace.bds)
    byVersion.push_back(transferAt(snapshot, trace.step(version.writtenBy).command->location));
  for (const sim::ChannelTrace &channel : trace.channels) {
    for (const sim::BdRun &run : channel.runs) {
      if (Transfer *transfer = byVersion[raw(run.version)]) {
        transfer->runs += run.ended == never ? 0 : 1;
        addChannel(*transfer, channel.id);
      }
    }
  }
  for (const analysis::BankUse &bank : snapshot.report.banks)
    for (const analysis::BdLifetime &lifetime : bank.lifetimes)
      if (Transfer *transfer = byVersion[raw(lifetime.version)];
          transfer && transfer->channels.empty())
        addChannel(*transfer, lifetime.channel);
  // A sequence that is stuck has not pushed what follows.
  if (trace.outcome == sim::Outcome::Stuck && snapshot.program.sequence)
    for (const Command &command : *snapshot.program.sequence)
      if (const auto *push = std::get_if<cmd::Push>(&command.action))
        if (Transfer *transfer = transferAt(snapshot, command.location))
          addChannel(*transfer, push->channel);
}

} // namespace

std::vector<std::string> kernelsOf(mlir::ModuleOp module) {
  std::set<std::string> names;
  module.walk([&](mlir::func::FuncOp function) {
    if (function.isExternal())
      names.insert(function.getName().str());
  });
  return {names.begin(), names.end()};
}

void outlineSource(const ir::Source &parsed, Snapshot &snapshot) {
  SourceOutliner(parsed, snapshot).run();
}

void outlineProgram(Snapshot &snapshot) {
  countInstances(snapshot);
  countRuns(snapshot);
  for (const Configuration &configuration : snapshot.program.configurations)
    for (const Flow &flow : configuration.flows)
      if (Transfer *transfer = transferAt(snapshot, flow.location))
        connectEnds(*transfer, flow);
  for (Transfer &transfer : snapshot.transfers) {
    if (transfer.channels.empty())
      continue;
    std::ranges::sort(transfer.channels, {}, [](ChannelId channel) {
      return std::pair(channel.direction != Direction::MM2S, channel);
    });
    const ChannelId first = transfer.channels.front();
    if (transfer.name.empty())
      transfer.name = nameOf(first, snapshot.program);
    if (transfer.ends.empty() && (!transfer.channel || !transfer.channel->editable()))
      transfer.channel =
          channelNumber(first.index, first.tile.kind(),
                        transfer.kind == Transfer::Kind::Raw ? whyRawIsFixed(snapshot) : assigned);
  }
}

} // namespace sluice::document

#include "engine/passes/lower/Configuration.h"

#include "engine/binary/RegisterWrites.h"
#include "engine/ir/Locations.h"
#include "engine/ir/Reader.h"
#include "engine/passes/cores/CompileCore.h"
#include "engine/passes/fifo/LowerFifos.h"
#include "engine/passes/lower/ProblemKinds.h"
#include "engine/target/Text.h"

#include <llvm/ADT/DenseSet.h>

namespace sluice::passes {

namespace {

constexpr llvm::StringLiteral allocationSuffix = "_shim_alloc";

/// A core's cascade comes from the north and goes south, unless these bits say otherwise.
constexpr std::uint32_t cascadeControl = 0x36060;
constexpr std::uint32_t cascadeFromWest = 1;
constexpr std::uint32_t cascadeToEast = 2;

template <typename Op>
std::string displayNameOf(Op op) {
  return op.getSymName().value_or(ir::nameOf(op.getResult())).str();
}

class ConfigurationBuilder {
public:
  ConfigurationBuilder(const DeviceIndex &device, Problems &problems)
      : m_index(device), m_device(device.op()), m_problems(problems) {}

  Result<Configuration> build() && {
    m_result.name = m_device.getName();
    m_result.location = ir::locationOf(m_device);
    forEachStatic<aie::BufferOp>(m_device, [&](aie::BufferOp buffer) { addBuffer(buffer); });
    forEachStatic<aie::LockOp>(m_device, [&](aie::LockOp lock) { addLock(lock); });
    addChains();
    checkStrayLocks();
    nameChannels();
    addCascades();
    if (m_values.problem())
      return tl::unexpected(*m_values.problem());
    addCores();
    noteUnknownOps();
    if (m_index.target().chip == Chip::Npu1 && m_index.target().columns > Device{}.columns)
      m_problems.push_back({problem::fiveColumns,
                            "this design uses the five columns that npu1 had until June 2025; to "
                            "run on today's drivers, which give four, move it one to the west",
                            m_result.location});
    if (Result<void> routed = addRoutes(m_result, m_index, m_problems); !routed)
      return tl::unexpected(std::move(routed.error()));
    return std::move(m_result);
  }

private:
  template <typename Action>
  void emit(mlir::Operation *op, Action action) {
    m_result.setup.push_back({std::move(action), ir::locationOf(op)});
  }

  void addBuffer(aie::BufferOp op) {
    const Place place = m_values.place(op, op);
    if (!place.tile)
      return;
    const Bytes size = aie::sizeOf(op.getType()).value_or(Bytes());
    m_bufferIndices[op] = static_cast<int>(m_result.buffers.size());
    m_result.buffers.push_back({displayNameOf(op), *place.tile, place.address, size,
                                layoutOf(op.getType()), ir::locationOf(op)});
    // What lies past the end of the memory has been reported, and would land on registers.
    const Bytes capacity = resourcesOf(place.tile->kind()).memory;
    if (!op.getInitialValueAttr() || size > capacity || place.address + size > capacity)
      return;
    std::optional<std::vector<std::uint32_t>> words = wordsOf(op.getInitialValueAttr());
    if (!words || place.address.count % bytesPerWord != 0) {
      m_values.reject(op, "an initial value must be a dense constant at a word's address");
      return;
    }
    const Address address = addressOf(*place.tile, static_cast<std::uint32_t>(place.address.count));
    if (!words->empty())
      emit(op, cmd::BlockWrite{address, std::move(*words)});
  }

  void addLock(aie::LockOp op) {
    const LockId id = m_values.lock(op, op);
    if (op.getInit() < 0 || op.getInit() > maxLockValue)
      m_problems.push_back({.kind = problem::fieldOverLimit,
                            .message = text("{0} starts at {1}, but a lock holds 0 to {2}", id,
                                            op.getInit(), maxLockValue),
                            .location = ir::locationOf(op),
                            .tile = id.tile});
    m_result.locks.push_back({displayNameOf(op), id, ir::locationOf(op)});
    emit(op, cmd::SetLock{id, narrow(op.getInit())});
  }

  void addChains() {
    llvm::DenseSet<mlir::Block *> written;
    for (const StaticTask &task : m_index.staticTasks()) {
      rejectUnmodelled(m_values, task.start);

      std::uint32_t padValue = task.padValue;
      for (mlir::Block *block : task.blocks) {
        aie::DmaBdOp op = bdOf(*block);
        // Until August 2026 the value stood on the BD.
        padValue = padValue != 0 ? padValue : static_cast<std::uint32_t>(op.getPadValue());
        if (!written.insert(block).second)
          continue;
        const Bd bd = readBd(m_values, *block,
                             {m_index.target().chip, task.channel, BdOrigin::Configuration});
        emit(op, cmd::WriteBd{task.channel.tile, idOf(*block), std::make_shared<const Bd>(bd)});
      }
      if (padValue != 0)
        setPadValue(task, padValue);
    }
    for (const StaticTask &task : m_index.staticTasks()) {
      const bool toHost =
          task.channel.tile.kind() == TileKind::Shim && task.channel.direction == Direction::S2MM;
      if (task.runs < 1)
        m_values.reject(task.start, "a repeat count cannot be negative");
      if (!task.blocks.empty())
        emit(task.start, cmd::Push{task.channel, idOf(*task.blocks.front()), task.runs, toHost});
    }
  }

  /// A DMA takes and gives locks only as part of a BD.
  void checkStrayLocks() {
    for (mlir::Operation &container : *m_device.getBody())
      if (aie::isDmaContainer(&container))
        container.walk([&](aie::UseLockOp use) {
          if (!bdOf(*use->getBlock()))
            m_values.reject(use, "a DMA can use a lock only in a block with an aie.dma_bd");
        });
  }

  void setPadValue(const StaticTask &task, std::uint32_t value) {
    if (m_index.target().chip == Chip::Npu2 && task.channel.tile.kind() == TileKind::Memtile &&
        task.channel.direction == Direction::MM2S)
      emit(task.start, cmd::Write{binary::padValueAddress(task.channel), value});
    else
      m_values.reject(task.start,
                      "only the MM2S channels of an npu2 memtile pad with anything but 0");
  }

  void nameChannels() {
    for (aie::ShimDmaAllocationOp op : m_device.getOps<aie::ShimDmaAllocationOp>())
      if (const std::optional<TileId> tile = aie::tileIdOf(op.getTile()))
        m_result.channelNames.try_emplace({*tile, op.getChannelDir(), narrow(op.getChannelIndex())},
                                          plainNameOf(op));
    for (const StaticTask &task : m_index.staticTasks()) {
      auto dma = llvm::dyn_cast<aie::DmaOp>(task.start);
      std::string name = dma ? displayNameOf(dma) : ir::nameOf(task.start->getResult(0)).str();
      if (const auto fifo = task.start->getAttrOfType<mlir::StringAttr>(fifoNameAttribute))
        name = fifo.str();
      if (!name.empty())
        m_result.channelNames.try_emplace(task.channel, name);
    }
  }

  void addCascades() {
    struct Setting {
      std::uint32_t control = 0;
      mlir::Operation *op = nullptr;
    };
    std::map<TileId, Setting> settings;
    const auto set = [&](mlir::Value tile, mlir::Operation *op, std::uint32_t bits) {
      Setting &setting = settings[aie::tileIdOf(tile).value_or(TileId{})];
      setting = {setting.control | bits, op};
    };
    for (aie::CascadeFlowOp flow : m_device.getOps<aie::CascadeFlowOp>()) {
      const TileId from = aie::tileIdOf(flow.getSourceTile()).value_or(TileId{});
      const TileId to = aie::tileIdOf(flow.getDestTile()).value_or(TileId{});
      const bool eastwards = to == TileId{from.column + 1, from.row};
      if (!eastwards && to != TileId{from.column, from.row - 1})
        m_values.reject(flow, "a cascade leads to the next tile to the south or to the east");
      set(flow.getSourceTile(), flow, eastwards ? cascadeToEast : 0);
      set(flow.getDestTile(), flow, eastwards ? cascadeFromWest : 0);
    }
    for (aie::ConfigureCascadeOp op : m_device.getOps<aie::ConfigureCascadeOp>())
      set(op.getTile(), op,
          (op.getInputDir() == Bundle::West ? cascadeFromWest : 0) |
              (op.getOutputDir() == Bundle::East ? cascadeToEast : 0));
    for (const auto &[tile, setting] : settings) {
      emit(setting.op, cmd::Write{addressOf(tile, cascadeControl), setting.control});
      const bool eastwards = (setting.control & cascadeToEast) != 0;
      const TileId next =
          eastwards ? TileId{tile.column + 1, tile.row} : TileId{tile.column, tile.row - 1};
      if (const auto found = settings.find(next);
          found != settings.end() && eastwards == ((found->second.control & cascadeFromWest) != 0))
        m_result.cascades.push_back({tile, next});
    }
  }

  void addCores() {
    mlir::SymbolTableCollection symbols;
    const auto bufferIndex = [&](mlir::Value value) {
      const auto found = m_bufferIndices.find(value);
      return found == m_bufferIndices.end() ? std::nullopt : std::optional(found->second);
    };
    const auto lockId = [&](mlir::Value value) {
      const Evaluator::Datum datum = m_values.datumOf(value);
      const auto *id = std::get_if<LockId>(&datum);
      return id == nullptr ? std::nullopt : std::optional(*id);
    };
    const auto locate = [](mlir::Operation *op) { return ir::locationOf(op); };
    for (aie::CoreOp core : m_device.getOps<aie::CoreOp>())
      if (const std::optional<TileId> tile = aie::tileIdOf(core.getTile()))
        m_result.cores.push_back(
            {*tile, compileCore(core, {bufferIndex, lockId, locate, symbols}, m_problems),
             ir::locationOf(core)});
  }

  void noteUnknownOps() {
    for (mlir::Operation &op : *m_device.getBody())
      if (!op.isRegistered() && ir::mayUseHardware(&op))
        m_problems.push_back({problem::notModelled,
                              text("{0} is not modelled, and is missing from exported binaries",
                                   op.getName().getStringRef()),
                              ir::locationOf(&op)});
  }

  const DeviceIndex &m_index;
  aie::DeviceOp m_device;
  Problems &m_problems;
  Evaluator m_values;
  llvm::DenseMap<mlir::Value, int> m_bufferIndices;
  Configuration m_result;
};

} // namespace

DeviceIndex::DeviceIndex(aie::DeviceOp device)
    : m_device(device), m_target(device.getTarget()), m_tasks(staticTasksOf(device)) {
  forEachStatic<aie::BufferOp>(device, [&](aie::BufferOp buffer) {
    if (buffer.getSymNameAttr())
      m_symbols.try_emplace(buffer.getSymNameAttr(), buffer);
  });
  for (aie::RearmBindingOp binding : device.getOps<aie::RearmBindingOp>())
    m_symbols.try_emplace(binding.getSymNameAttr(), binding);
  // Old files give an allocation the name of a global, so allocations take their names first.
  for (aie::ShimDmaAllocationOp allocation : device.getOps<aie::ShimDmaAllocationOp>())
    m_symbols.try_emplace(allocation.getSymNameAttr(), allocation);
  for (aie::ShimDmaAllocationOp allocation : device.getOps<aie::ShimDmaAllocationOp>())
    m_symbols.try_emplace(mlir::StringAttr::get(device.getContext(), plainNameOf(allocation)),
                          allocation);
  for (mlir::Operation &op : *device.getBody())
    if (const auto name =
            op.getAttrOfType<mlir::StringAttr>(mlir::SymbolTable::getSymbolAttrName()))
      m_symbols.try_emplace(name, &op);
  for (aie::TileOp tile : device.getOps<aie::TileOp>())
    if (const auto id = tile->getAttrOfType<aie::PacketAttr>("controller_id"))
      m_controllerIds[tile.getId()] = PacketId{narrow(id.getId())};
}

PacketId DeviceIndex::controllerId(TileId tile) const {
  const auto found = m_controllerIds.find(tile);
  return found == m_controllerIds.end() ? controllerIdOf(tile) : found->second;
}

BdPool DeviceIndex::staticBds(TileId tile) const {
  BdPool pool;
  for (const StaticTask &task : m_tasks)
    if (task.channel.tile == tile)
      for (mlir::Block *block : task.blocks)
        pool.claim(idOf(*block));
  return pool;
}

llvm::StringRef plainNameOf(aie::ShimDmaAllocationOp allocation) {
  llvm::StringRef name = allocation.getSymName();
  name.consume_back(allocationSuffix);
  return name;
}

Layout layoutOf(mlir::Type type) {
  Layout layout;
  const auto shaped = llvm::dyn_cast<mlir::ShapedType>(type);
  if (shaped && shaped.hasStaticShape())
    layout.shape = shaped.getShape().vec();
  layout.elementType.clear();
  llvm::raw_string_ostream(layout.elementType) << (shaped ? shaped.getElementType() : type);
  if (shaped)
    layout.elementBits = narrow(aie::elementBitsOf(type));
  return layout;
}

std::optional<std::vector<std::uint32_t>> wordsOf(mlir::Attribute constant) {
  const auto dense = llvm::dyn_cast_if_present<mlir::DenseIntOrFPElementsAttr>(constant);
  if (!dense || !dense.getElementType().isIntOrIndexOrFloat())
    return std::nullopt;
  const mlir::Type element = dense.getElementType();
  const unsigned bytes =
      element.isIndex() ? bytesPerWord : (element.getIntOrFloatBitWidth() + 7) / 8;
  std::vector<std::uint32_t> words(llvm::divideCeil(dense.size() * bytes, bytesPerWord));
  std::size_t position = 0;
  const auto append = [&](const llvm::APInt &bits) {
    const llvm::APInt whole = bits.zextOrTrunc(8 * bytes);
    for (unsigned byte = 0; byte < bytes; ++byte, ++position)
      words[position / bytesPerWord] |=
          static_cast<std::uint32_t>(whole.extractBitsAsZExtValue(8, 8 * byte))
          << 8 * (position % bytesPerWord);
  };
  if (element.isIntOrIndex())
    llvm::for_each(dense.getValues<llvm::APInt>(), append);
  else
    for (const llvm::APFloat &value : dense.getValues<llvm::APFloat>())
      append(value.bitcastToAPInt());
  return words;
}

Result<Configuration> buildConfiguration(const DeviceIndex &device, Problems &problems) {
  return ConfigurationBuilder(device, problems).build();
}

} // namespace sluice::passes

#include "engine/passes/lower/Transfers.h"

#include "engine/passes/lower/ProblemKinds.h"
#include "engine/program/Addressing.h"
#include "engine/target/BdFields.h"

#include <llvm/ADT/Sequence.h>
#include <llvm/ADT/TypeSwitch.h>

namespace sluice::passes {

namespace {

constexpr std::int64_t maxIterations = limitsOf(BdField::IterationWrap, TileKind::Shim).most;
constexpr int shimBds = resourcesOf(TileKind::Shim).bds;

Pattern patternOf(Evaluator &values, aiex::MemcpyOp op) {
  const auto offsets = values.numbers(op.getStaticOffsets(), op.getDynamicOffsets(), op);
  const auto sizes = values.numbers(op.getStaticSizes(), op.getDynamicSizes(), op);
  const auto strides = values.numbers(op.getStaticStrides(), op.getDynamicStrides(), op);
  Pattern pattern{.elementBits = aie::elementBitsOf(op.getMemref().getType())};
  for (const auto [offset, size, stride] : llvm::reverse(llvm::zip(offsets, sizes, strides))) {
    pattern.offset += boundedProduct(offset, stride);
    pattern.dimensions.push_back({size, stride});
  }
  if (pattern.dimensions.size() == maxDimensions)
    pattern.iteration = pattern.dimensions.pop_back_val();
  pattern.length = pattern.volume();
  return pattern;
}

/// `op` is a memcpy or a BD, whose first operand is its buffer.
template <typename Op>
void applyOffsetParameter(Emitter &emitter, Op op, TileId tile, BdId id) {
  if (const std::optional<llvm::StringRef> name = op.getOffsetParameter())
    emitter.values().reject(op, text("the module has no scratchpad parameter @{0}", *name));
  const std::optional<std::int64_t> parameter = op.getOffsetStateTableIdx();
  if (parameter && tile.kind() != TileKind::Shim)
    emitter.values().reject(op, "only a shim's BDs take an offset from the scratchpad");
  else if (parameter && id < firstOverflowBdId)
    addHostOffset(emitter, op, {tile, id, 1}, *parameter,
                  aie::elementBitsOf(op->getOperand(0).getType()));
}

bool isControllerId(PacketId id) {
  return llvm::any_of(llvm::seq(rowCount), [&](int row) { return controllerIdOf({0, row}) == id; });
}

/// The IDs that the memcpys of the sequence around `op` name on one shim.
BdPool::Ids memcpyIdsOn(TileId tile, const DeviceIndex &device, mlir::Operation *op) {
  BdPool::Ids ids;
  op->getParentOfType<aie::RuntimeSequenceOp>()->walk([&](aiex::MemcpyOp memcpy) {
    auto allocation = llvm::dyn_cast_if_present<aie::ShimDmaAllocationOp>(
        device.lookUp(memcpy.getMetadataAttr().getAttr()));
    if (allocation && aie::tileIdOf(allocation.getTile()) == tile && memcpy.getId() >= 0 &&
        memcpy.getId() < shimBds)
      ids.set(memcpy.getId());
  });
  return ids;
}

} // namespace

bool Transfers::lower(mlir::Operation *op) {
  using namespace aiex;
  return llvm::TypeSwitch<mlir::Operation *, bool>(op)
      .Case<MemcpyOp, DmaWaitOp, ConfigureTaskOp, ConfigureTaskForOp, StartTaskOp, AwaitTaskOp,
            FreeTaskOp, StartBdChainOp, StartBdChainForOp, BdPoolPopOp, BdPoolPushOp>(
          [&](auto transfer) {
            lower(transfer);
            return true;
          })
      .Default(false);
}

aie::ShimDmaAllocationOp Transfers::allocationOf(mlir::Operation *user,
                                                 mlir::FlatSymbolRefAttr name) {
  return m_emitter.lookUp<aie::ShimDmaAllocationOp>(
      user, name, "a shim allocation, or a fifo with a shim end,");
}

std::optional<ChannelId> Transfers::channelOf(mlir::Operation *user,
                                              aie::ShimDmaAllocationOp allocation) {
  if (!allocation)
    return std::nullopt;
  return m_emitter.channelOf(user, allocation.getTile(), allocation.getChannelDir(),
                             allocation.getChannelIndex());
}

Transfers::TileBds &Transfers::bdsOf(TileId tile) {
  const auto [entry, isNew] = m_tiles.try_emplace({&m_emitter.device(), tile});
  if (isNew) {
    const BdPool statics = m_emitter.device().staticBds(tile);
    entry->second = {.reserved = statics.taken(), .pool = statics.successor()};
  }
  return entry->second;
}

Transfers::Task *Transfers::taskOf(mlir::Operation *user) {
  const std::optional<TaskIndex> index = m_values.task(user->getOperand(0), user);
  return index ? &m_tasks[raw(*index)] : nullptr;
}

void Transfers::lower(aiex::MemcpyOp op) {
  const std::optional<ChannelId> channel = channelOf(op, allocationOf(op, op.getMetadataAttr()));
  if (!channel)
    return;
  if (op.getId() < 0 || op.getId() >= shimBds)
    m_values.reject(op, text("{0} has no BD {1}", channel->tile, op.getId()));
  if (llvm::any_of(std::array{op.getD0ZeroBeforeAttr(), op.getD1ZeroBeforeAttr(),
                              op.getD2ZeroBeforeAttr(), op.getD0ZeroAfterAttr(),
                              op.getD1ZeroAfterAttr(), op.getD2ZeroAfterAttr()},
                   numberOrZero))
    m_values.reject(op, "a shim cannot pad; only a memtile's MM2S channels can");
  const Pattern pattern = patternOf(m_values, op);
  Bd bd =
      makeBd(m_values, op, {m_emitter.device().target().chip, *channel, BdOrigin::Sequence},
             m_values.place(op.getMemref(), op), pattern, numberOrZero(op.getBurstLengthAttr()));
  if (m_values.problem())
    return;
  bd.packet = headerOf(op.getPacketAttr());
  if (bd.packet && isControllerId(bd.packet->id) && channel->direction == Direction::MM2S &&
      !m_emitter.isRouted(*channel))
    m_emitter.report(
        op->getParentOp(), problem::notModelled,
        text("{0} has no flow and sends packets under a tile's controller ID; the routes "
             "that aiecc can add for control packets are not modelled, and are missing "
             "from an exported configuration",
             *channel));
  cmd::Push push{*channel, BdId{narrow(op.getId())}, pattern.iteration.size,
                 op.getIssueToken() || channel->direction == Direction::S2MM};
  // Every run of a BD is a packet of its own.
  push.runs *= factorSizes(bd, TileKind::Shim, push.runs == 1 && !bd.packet);
  const bool tooManyRuns = push.runs > maxTaskRuns || bd.iteration.wrap > maxIterations;
  if (tooManyRuns && push.runs <= shimBds * maxIterations && !isContiguous(bd))
    emitSlices(op, bd, push);
  else
    write(op, bd, push);
}

void Transfers::write(aiex::MemcpyOp op, const Bd &bd, cmd::Push push) {
  m_emitter.emit(op, cmd::WriteBd{push.channel.tile, push.first, std::make_shared<const Bd>(bd)});
  applyOffsetParameter(m_emitter, op, push.channel.tile, push.first);
  m_emitter.push(op, push);
}

/// The further IDs belong to the memcpy's own, so that they are free whenever it is.
void Transfers::emitSlices(aiex::MemcpyOp op, Bd bd, cmd::Push whole) {
  TileBds &bds = bdsOf(whole.channel.tile);
  if (!bds.memcpyIds)
    bds.memcpyIds = memcpyIdsOn(whole.channel.tile, m_emitter.device(), op);
  std::vector<BdId> &ids = bds.slices.try_emplace(whole.first, 1, whole.first).first->second;
  const bool iterates = bd.iteration.wrap > 1;
  for (std::int64_t done = 0, slice = 0; done < whole.runs; done += maxIterations, ++slice) {
    if (slice == std::ssize(ids))
      ids.push_back(bds.pool.take(idsOf(bankOf(whole.channel)), bds.reserved | *bds.memcpyIds));
    const std::int64_t runs = std::min(maxIterations, whole.runs - done);
    bd.iteration.wrap = iterates ? runs : 1;
    write(op, bd, {whole.channel, ids[slice], runs, whole.token && done + runs == whole.runs});
    bd.address += iterates ? toBytes(bd.iteration.step * runs) : Bytes();
  }
}

void Transfers::lower(aiex::DmaWaitOp op) {
  if (const std::optional<ChannelId> channel = channelOf(op, allocationOf(op, op.getSymbolAttr())))
    m_emitter.emit(op, cmd::Sync{*channel});
}

void Transfers::lower(aiex::ConfigureTaskOp op) {
  configure({op, op.getBody(),
             m_emitter.channelOf(op, op.getTile(), op.getDirection(), op.getChannel()),
             m_values.number(op.getMixedRepeatCount(), op), op.getIssueToken(), op.getPacketAttr(),
             op.getBdIdVal()});
}

void Transfers::lower(aiex::ConfigureTaskForOp op) {
  if (aie::ShimDmaAllocationOp allocation = allocationOf(op, op.getAllocAttr()))
    configure({op, op.getBody(), channelOf(op, allocation),
               op.getRepeatCountVal() ? m_values.number(op.getRepeatCountVal(), op)
                                      : numberOrZero(op.getRepeatCountAttr()),
               op.getIssueToken(), allocation.getPacketAttr()});
}

template <typename Op>
void Transfers::startChain(Op op, std::optional<ChannelId> channel, aie::PacketAttr packet) {
  auto chain = m_emitter.lookUp<aie::BdChainOp>(op, op.getSymbolAttr(), "a BD chain");
  if (!chain)
    return;
  if (!llvm::equal(chain.getBody().getArgumentTypes(), op.getArgs().getTypes())) {
    m_values.reject(
        op, text("the arguments do not have the types that @{0} takes", chain.getSymName()));
    return;
  }
  for (const auto [parameter, argument] : llvm::zip(chain.getBody().getArguments(), op.getArgs()))
    m_values.bind(parameter, m_values.datumOf(argument));
  if (const Task *task = configure(
          {op, chain.getBody(), channel, op.getRepeatCount(), op.getIssueToken(), packet}))
    m_emitter.push(op, {task->channel, task->first, task->runs, task->token});
}

void Transfers::lower(aiex::StartBdChainOp op) {
  startChain(op, m_emitter.channelOf(op, op.getTile(), op.getDirection(), op.getChannel()), {});
}

void Transfers::lower(aiex::StartBdChainForOp op) {
  if (aie::ShimDmaAllocationOp allocation = allocationOf(op, op.getAllocAttr()))
    startChain(op, channelOf(op, allocation), allocation.getPacketAttr());
}

Transfers::Task *Transfers::configure(const TaskSource &source) {
  if (!source.channel)
    return nullptr;
  rejectUnmodelled(m_values, source.op);
  llvm::SmallVector<mlir::Block *, 4> blocks;
  for (mlir::Block &block : source.body) {
    if (bdOf(block))
      blocks.push_back(&block);
    else if (!block.getOps<aie::UseLockOp>().empty() ||
             (!block.isEntryBlock() && block.getNumSuccessors() != 0))
      m_values.reject(&block.front(), "this block of a task has no aie.dma_bd");
    else
      llvm::for_each(block, [&](mlir::Operation &op) { m_values.evaluate(&op); });
  }
  mlir::Block *head = source.body.empty() ? nullptr : bdBlockAt(&source.body.front());
  if (head == nullptr)
    m_values.reject(source.op, "a task needs a BD");
  const ChannelId channel = *source.channel;
  Task task{.channel = channel, .runs = narrow(source.repeatCount) + 1, .token = source.token};
  BlockIds ids = number(source, blocks, task);
  if (m_values.problem())
    return nullptr;

  task.first = ids[head];
  for (mlir::Block *block : blocks) {
    const BdId id = ids[block];
    aie::DmaBdOp op = bdOf(*block);
    Bd bd =
        readBd(m_values, *block, {m_emitter.device().target().chip, channel, BdOrigin::Sequence});
    if (m_values.problem())
      return nullptr;
    factorSizes(bd, channel.tile.kind(), false);
    if (mlir::Block *next = bdBlockAfter(block))
      bd.next = ids[next];
    if (!bd.packet)
      bd.packet = headerOf(source.packet);
    m_emitter.emit(op, cmd::WriteBd{channel.tile, id, std::make_shared<const Bd>(bd)});
    applyOffsetParameter(m_emitter, op, channel.tile, id);
  }
  if (channel.tile.kind() == TileKind::Memtile && m_emitter.device().target().chip == Chip::Npu1 &&
      !std::exchange(bdsOf(channel.tile).warnedOfAddresses, true))
    m_emitter.report(
        source.op, problem::compilerDiffers,
        text("mlir-aie up to August 2026 points the tasks of {0} at the memory of its west "
             "neighbour; compile what export --mlir writes",
             channel.tile));
  m_values.bind(source.op->getResult(0), TaskIndex{static_cast<int>(m_tasks.size())});
  return &m_tasks.emplace_back(std::move(task));
}

/// IDs that are written out are claimed first, and the other BDs take what is left.
Transfers::BlockIds Transfers::number(const TaskSource &source,
                                      llvm::ArrayRef<mlir::Block *> blocks, Task &task) {
  const TileId tile = task.channel.tile;
  const auto checkExists = [&](mlir::Operation *op, BdId id) {
    if (raw(id) < 0 || raw(id) >= resourcesOf(tile.kind()).bds)
      m_values.reject(op, text("{0} has no BD {1}", tile, id));
  };
  if (source.id && blocks.size() != 1)
    m_values.reject(source.op, "a task with a run-time BD ID can have only one BD");
  TileBds &bds = bdsOf(tile);
  task.pool = &bds.pool;
  BlockIds ids;
  for (mlir::Block *block : blocks) {
    aie::DmaBdOp op = bdOf(*block);
    if (const mlir::Value drawn = source.id ? source.id : op.getBdIdVal()) {
      for (mlir::Operation &earlier : llvm::make_range(block->begin(), op->getIterator()))
        m_values.evaluate(&earlier);
      if (const BdId id = ids[block] = BdId{narrow(m_values.number(drawn, op))};
          id < firstOverflowBdId)
        checkExists(op, id);
    } else if (op.getBdId()) {
      const BdId id = ids[block] = BdId{narrow(*op.getBdId())};
      checkExists(op, id);
      if (m_values.problem())
        return ids;
      if (bds.pool.isTaken(id))
        m_values.reject(
            op, text("{0} BD {1} belongs to a task that has not been awaited or freed", tile, id));
      bds.pool.claim(task.pooled.emplace_back(id));
    }
  }
  for (mlir::Block *block : blocks)
    if (!ids.contains(block))
      ids[block] = task.pooled.emplace_back(takeId(bdOf(*block), task.channel, bds));
  return ids;
}

BdId Transfers::takeId(aie::DmaBdOp op, ChannelId channel, TileBds &bds) {
  const BdRange range = idsOf(bankOf(channel));
  const BdId theirs = BdPool(bds.pool).take({BdId{0}, range.count});
  const BdId id = bds.pool.take(range, bds.reserved);
  if (id != theirs && id < firstOverflowBdId && !std::exchange(bds.warnedOfIds, true))
    m_emitter.report(
        op, problem::compilerDiffers,
        text("mlir-aie up to August 2026 gives this BD an ID that {0}; write "
             "{{bd_id = {1} : i32} on it",
             range.contains(theirs) ? "a static chain holds" : "only even channels can use", id));
  return id;
}

void Transfers::lower(aiex::StartTaskOp op) {
  const Task *task = taskOf(op);
  if (task == nullptr)
    return;
  const mlir::OpFoldResult repeats = op.getMixedRepeatCount();
  m_emitter.push(op, {task->channel, task->first,
                      repeats ? narrow(m_values.number(repeats, op)) + 1 : task->runs,
                      task->token && !op.getNoToken()});
}

void Transfers::release(Task &task) {
  if (task.state == Task::Ids::Held)
    for (const BdId id : task.pooled)
      task.pool->release(id);
}

void Transfers::lower(aiex::AwaitTaskOp op) {
  Task *task = taskOf(op);
  if (task == nullptr)
    return;
  if (!task->token)
    m_values.reject(op, "this task sends no token to wait for; give it {issue_token = true}");
  m_emitter.emit(op, cmd::Sync{task->channel});
  release(*task);
  task->state = std::max(task->state, Task::Ids::Awaited);
}

void Transfers::lower(aiex::FreeTaskOp op) {
  Task *task = taskOf(op);
  if (task == nullptr)
    return;
  if (task->state == Task::Ids::Freed)
    m_values.reject(op, "this task has been freed before");
  release(*task);
  task->state = Task::Ids::Freed;
}

void Transfers::lower(aiex::BdPoolPopOp op) {
  const auto channel = m_emitter.checked(op, {{narrow(op.getColumn()), narrow(op.getRow())}});
  if (!channel)
    return;
  BdRange range = idsOf(bankOf(*channel));
  if (const std::optional<std::int64_t> id = op.getId())
    range = {BdId{narrow(*id)}, 1};
  else if (const auto partition = op.getPartition())
    range = {BdId{narrow(partition->front())},
             narrow(std::int64_t{partition->back()} - partition->front())};
  const int count = resourcesOf(channel->tile.kind()).bds;
  if (raw(range.first) < 0 || range.count < 1 || range.count > count - raw(range.first))
    return m_values.reject(op, text("{0} has the BD IDs 0 to {1}", channel->tile, count - 1));
  TileBds &bds = bdsOf(channel->tile);
  m_values.bind(op, std::int64_t{raw(bds.pool.take(range, bds.reserved))});
}

void Transfers::lower(aiex::BdPoolPushOp op) {
  const auto channel = m_emitter.checked(op, {{narrow(op.getColumn()), narrow(op.getRow())}});
  if (const int id = narrow(m_values.number(op.getBdId(), op)); channel && id >= 0)
    bdsOf(channel->tile).pool.release(BdId{id});
}

} // namespace sluice::passes

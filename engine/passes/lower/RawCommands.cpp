#include "engine/binary/Txn.h"
#include "engine/ir/aiex/CommandOps.h"
#include "engine/ir/aiex/ShorthandOps.h"
#include "engine/passes/lower/Configuration.h"
#include "engine/passes/lower/Emitter.h"
#include "engine/passes/lower/ProblemKinds.h"
#include "engine/program/BdCodec.h"
#include "engine/target/BdFields.h"

#include <llvm/ADT/TypeSwitch.h>
#include <mlir/Dialect/MemRef/IR/MemRef.h>

#include <set>

namespace sluice::passes {

namespace {

/// Of those that a scratchpad update can apply.
constexpr std::uint32_t multiplyFunction = 0;

constexpr int maxArguments = 256;

std::uint32_t wordOf(std::int64_t number) { return static_cast<std::uint32_t>(number); }

void emitUpdate(Emitter &emitter, mlir::Operation *op, Address address, std::int64_t parameter,
                std::int64_t function, std::int64_t operand) {
  emitter.emit(op, binary::updateFromScratchpad(address, wordOf(parameter), wordOf(function),
                                                wordOf(operand)));
  emitter.report(op, problem::notModelled,
                 "this depends on a scratchpad value from the host, which is not modelled");
}

/// The fields of a `writebd`, as its registers are to hold them.
std::vector<std::pair<BdField, std::int64_t>> fieldsOf(aiex::WriteBdOp op, TileKind kind) {
  using enum BdField;
  // Compilers fill in a third size that they then drop. Only padding needs it.
  const bool needsThirdSize =
      kind == TileKind::Shim || op.getD2ZeroBefore() != 0 || op.getD2ZeroAfter() != 0;
  const std::int64_t offset = wordOf(op.getBufferOffset());
  return {{Length, wordOf(op.getBufferLength())},
          {Address, kind == TileKind::Memtile ? offset : offset / bytesPerWord},
          {PacketEnable, op.getEnablePacket()},
          {PacketId, op.getPacketId()},
          {PacketType, op.getPacketType()},
          {OutOfOrderBd, op.getOutOfOrderId()},
          {Wrap0, op.getD0Size()},
          {Step0, op.getD0Stride()},
          {Wrap1, op.getD1Size()},
          {Step1, op.getD1Stride()},
          {Wrap2, needsThirdSize ? op.getD2Size() : 0},
          {Step2, op.getD2Stride()},
          {IterationCurrent, op.getIterationCurrent()},
          {IterationWrap, op.getIterationSize()},
          {IterationStep, op.getIterationStride()},
          {NextBd, op.getNextBd()},
          {UseNext, op.getUseNextBd()},
          {Valid, op.getValidBd()},
          {AcquireEnable, op.getLockAcqEnable()},
          {AcquireLock, op.getLockAcqId()},
          {AcquireValue, op.getLockAcqVal()},
          {ReleaseLock, op.getLockRelId()},
          {ReleaseValue, op.getLockRelVal()},
          {PadBefore0, op.getD0ZeroBefore()},
          {PadBefore1, op.getD1ZeroBefore()},
          {PadBefore2, op.getD2ZeroBefore()},
          {PadAfter0, op.getD0ZeroAfter()},
          {PadAfter1, op.getD1ZeroAfter()},
          {PadAfter2, op.getD2ZeroAfter()},
          {AxCache, kind == TileKind::Shim ? runTimeAxCache : 0}};
}

class CommandLowering {
public:
  explicit CommandLowering(Emitter &emitter) : m_emitter(emitter), m_values(emitter.values()) {}

  void lower(aiex::Write32Op op) {
    m_emitter.emitRaw(
        op, cmd::Write{addressIn(op, op.getMixedAddress()), word(op.getMixedValue(), op)});
  }

  void lower(aiex::MaskWrite32Op op) {
    m_emitter.emitRaw(op,
                      cmd::MaskWrite{addressIn(op, op.getMixedAddress()),
                                     word(op.getMixedValue(), op), word(op.getMixedMask(), op)});
  }

  void lower(aiex::MaskPollOp op) {
    m_emitter.emit(op, cmd::Poll{addressIn(op, op.getMixedAddress()), word(op.getMixedValue(), op),
                                 word(op.getMixedMask(), op)});
  }

  void lower(aiex::BlockWriteOp op) {
    auto use = op.getData().getDefiningOp<mlir::memref::GetGlobalOp>();
    mlir::memref::GlobalOp global;
    if (use)
      global = m_emitter.lookUp<mlir::memref::GlobalOp>(op, use.getNameAttr(), "a global");
    // No tile has more addresses than this.
    constexpr Bytes longest(1 << 20);
    std::optional<std::vector<std::uint32_t>> words;
    if (global && aie::elementBitsOf(global.getType()) == 32 &&
        aie::sizeOf(global.getType()) <= longest)
      words = wordsOf(global.getInitialValueAttr());
    if (words)
      m_emitter.emitRaw(op, cmd::BlockWrite{addressIn(op, op.getAddressAttr()), std::move(*words)});
    else
      m_values.reject(op, "a block write needs a global of 32-bit elements with an initial value, "
                          "of at most 1 MiB");
  }

  void lower(aiex::RtpWriteOp op) {
    m_emitter.emit(op, cmd::Write{wordIn(op, op.getBufferAttr(), op.getIndex()),
                                  word(op.getMixedValue(), op)});
  }

  void lower(aiex::SyncOp op) {
    const auto number = [&](mlir::OpFoldResult mixed) {
      return narrow(m_values.number(mixed, op));
    };
    const int direction = number(op.getMixedDirection());
    const cmd::Sync sync{{{number(op.getMixedColumn()), number(op.getMixedRow())},
                          direction == 0 ? Direction::S2MM : Direction::MM2S,
                          number(op.getMixedChannel())},
                         number(op.getMixedColumnNum()),
                         number(op.getMixedRowNum())};
    const auto isByte = [](int value) { return value >= 0 && value <= 0xFF; };
    if (llvm::all_of(std::array{sync.channel.tile.column, sync.channel.tile.row, sync.channel.index,
                                sync.columns, sync.rows},
                     isByte) &&
        (direction == 0 || direction == 1))
      m_emitter.emit(op, sync);
    else
      m_values.reject(op,
                      "the direction of a sync is 0 or 1, and its other numbers go from 0 to 255");
  }

  void lower(aiex::PushQueueOp op) {
    const std::optional<ChannelId> channel = m_emitter.checked(op, op.getChannelId());
    const BdId id{narrow(m_values.number(op.getMixedBdId(), op))};
    if (channel && isBd(op, channel->tile, id))
      m_emitter.push(op, {*channel, id, narrow(m_values.number(op.getMixedRepeatCount(), op)) + 1,
                          op.getIssueToken()});
  }

  void lower(aiex::AddressPatchOp op) {
    const Address address{word(op.getMixedAddr(), op)};
    if (op.getArgIdx() < 0 || op.getArgIdx() >= maxArguments) {
      m_values.reject(op, text("a patch names an argument from 0 to {0}", maxArguments - 1));
      return;
    }
    const Place base = argumentAt(op, op.getArgIdx());
    const Bytes offset = base.address + Bytes(word(op.getMixedArgPlus(), op));
    const Register target = registerAt(address);
    const auto *bd = std::get_if<reg::BdWord>(&target);
    m_emitter.require(*base.argument);
    if (bd != nullptr && bd->word == 1 && bd->tile.kind() == TileKind::Shim) {
      m_emitter.emitRaw(op, cmd::PatchBd{bd->tile, bd->id, *base.argument, offset});
      return;
    }
    m_emitter.emit(op, binary::patchOfRegister(address, *base.argument, offset));
    m_emitter.report(op, problem::notModelled,
                     "this patches a register that is not the address of a shim BD");
  }

  void lower(aiex::WriteBdOp op) {
    const TileId tile{narrow(op.getColumn()), narrow(op.getRow())};
    const BdId id{narrow(op.getBdId())};
    if (!m_emitter.checked(op, {tile}) || !isBd(op, tile, id))
      return;
    const TileKind kind = tile.kind();
    auto fields = fieldsOf(op, kind);
    fields.emplace_back(BdField::Burst, burstCodeOf(m_values, op, m_emitter.device().target().chip,
                                                    kind, op.getBurstLength()));
    std::vector<std::uint32_t> words(bdWordCount(kind));
    for (const auto [field, value] : fields) {
      const BdFieldInfo &info = infoOf(field);
      const FieldPlace place = info.placeOn(kind);
      const std::int64_t most = place.bits().maximum();
      const std::int64_t least = info.coding == BdFieldInfo::Coding::Signed ? -(most + 1) / 2 : 0;
      if (value < least || value > most)
        m_emitter.report(
            op, problem::fieldOverLimit,
            most == 0 ? text("a BD of {0} has no {1}", tile, info.name)
                      : text("the {0} is written as {1}, but its field on {2} holds {3} to {4}",
                             info.name, value, tile, least, most));
      words[place.word] |= place.bits().put(wordOf(value));
    }
    m_emitter.emitRaw(op, cmd::BlockWrite{addressOf(reg::BdWord{tile, id, 0}), std::move(words)});
  }

  void lower(aiex::SetLockOp op) { setLock(op, op.getLock(), op.getValue()); }

  void lower(aiex::ChannelResetOp op) {
    if (const auto channel =
            m_emitter.channelOf(op, op.getTile(), op.getDirection(), op.getChannel())) {
      reset(op, *channel);
      m_emitter.noteReset(op, *channel);
    }
  }

  /// Locks are set between the resets and the pushes, so that no channel sees their old values.
  void lower(aiex::ChannelResetForOp op) {
    auto binding = m_emitter.lookUp<aie::RearmBindingOp>(op, op.getObjfifoAttr(), "a fifo");
    if (!binding)
      return;
    std::vector<ChannelId> channels;
    for (const auto [tile, direction, index] : llvm::zip(
             binding.getChannelTiles(), binding.getChannelDirs(), binding.getChannelIndices()))
      if (const auto channel = m_emitter.channelOf(
              op, tile, direction == 0 ? Direction::S2MM : Direction::MM2S, index))
        channels.push_back(*channel);
    for (const ChannelId channel : channels)
      reset(op, channel);
    for (const auto [lock, value] : llvm::zip(binding.getLocks(), binding.getLockInits()))
      setLock(op, lock, value);
    for (const auto [position, channel] : llvm::enumerate(channels))
      restart(op, binding, position, channel);
  }

  void lower(aiex::CoreResetOp op) {
    const TileId tile = aie::tileIdOf(op.getTile()).value_or(TileId{});
    if (tile.kind() != TileKind::Core)
      m_values.reject(op, text("{0} has no core to reset", tile));
    pulse(op, addressOf(reg::CoreControl{tile}), reg::CoreControl::reset);
  }

  void lower(aiex::PreemptOp op) { m_emitter.emit(op, binary::preemption(wordOf(op.getLevel()))); }

  void lower(aiex::ControlPacketOp op) {
    m_emitter.report(
        op->getParentOp(), problem::notModelled,
        "this sequence holds control packets, which are not modelled; they travel in a "
        "buffer of their own and are no part of the TXN");
  }

  void lower(aiex::CreateScratchpadOp op) {
    m_emitter.emit(op, binary::createScratchpad(wordOf(op.getUsageType()), wordOf(op.getSize())));
  }

  void lower(aiex::UpdateFromScratchpadOp op) {
    emitUpdate(m_emitter, op, addressIn(op, op.getAddressAttr()), op.getStateTableIdx(),
               op.getFunc(), op.getFuncArg());
  }

  void lower(aiex::AssertBdFieldOp op) {
    if (const std::uint32_t value = word(op.getValue(), op); value > wordOf(op.getMax()))
      m_emitter.report(
          op, problem::fieldOverLimit,
          text("the value is {0}, but its field holds at most {1}", value, op.getMax()));
  }

  void lower(aiex::AssertBdDivisibleOp op) {
    const std::int64_t value = m_values.number(op.getValue(), op);
    if (op.getDivisor() > 0 && value % op.getDivisor() != 0 && (!op.getAllowUnit() || value != 1))
      m_values.reject(op,
                      text("{0} is not a multiple of {1}, so the transfer is not in whole words",
                           value, op.getDivisor()));
  }

private:
  std::uint32_t word(mlir::OpFoldResult number, mlir::Operation *op) {
    return wordOf(m_values.number(number, op));
  }

  Address wordIn(mlir::Operation *op, mlir::FlatSymbolRefAttr name, std::int64_t index) {
    auto buffer = m_emitter.lookUp<aie::BufferOp>(op, name, "a buffer");
    if (!buffer)
      return {};
    const Place place = m_values.place(buffer, op);
    return addressOf(place.tile.value_or(TileId{}), wordOf(place.address.count)) +
           Words(wordOf(index));
  }

  template <typename Op>
  Address addressIn(Op op, mlir::OpFoldResult number) {
    const std::uint32_t address = word(number, op);
    if (op.getBufferAttr())
      return wordIn(op, op.getBufferAttr(), address);
    if (op.getColumn() && op.getRow())
      return addressOf({narrow(*op.getColumn()), narrow(*op.getRow())}, offsetOf(Address{address}));
    return Address{address};
  }

  /// In a sequence that another runs, an argument may be a part of one of the caller's.
  Place argumentAt(mlir::Operation *op, std::int64_t index) {
    mlir::Block &body = op->getParentOfType<aie::RuntimeSequenceOp>()->getRegion(0).front();
    if (index < body.getNumArguments()) {
      const Evaluator::Datum datum = m_values.datumOf(body.getArgument(index));
      if (const auto *place = std::get_if<Place>(&datum); place != nullptr && place->argument)
        return *place;
    }
    return {.argument = ArgumentIndex{narrow(index)}};
  }

  bool isBd(mlir::Operation *op, TileId tile, BdId id) {
    const bool exists = raw(id) >= 0 && raw(id) < resourcesOf(tile.kind()).bds;
    if (!exists)
      m_values.reject(op, text("{0} has no BD {1}", tile, id));
    return exists;
  }

  void setLock(mlir::Operation *op, mlir::Value lock, std::int64_t value) {
    if (value < 0 || value > maxLockValue)
      m_emitter.report(
          op, problem::fieldOverLimit,
          text("this sets a lock to {0}, but a lock holds 0 to {1}", value, maxLockValue));
    m_emitter.emit(op, cmd::SetLock{m_values.lock(lock, op), narrow(value)});
  }

  void pulse(mlir::Operation *op, Address address, BitField bit) {
    m_emitter.emit(op, cmd::MaskWrite{address, bit.mask(), bit.mask()});
    m_emitter.emit(op, cmd::MaskWrite{address, 0, bit.mask()});
  }

  void reset(mlir::Operation *op, ChannelId channel) {
    if (channel.tile.kind() == TileKind::Shim)
      m_values.reject(op, "a shim's channels cannot be reset; that bit pauses them");
    pulse(op, addressOf(reg::ChannelControl{channel}), reg::ChannelControl::reset);
  }

  void restart(mlir::Operation *op, aie::RearmBindingOp binding, std::size_t position,
               ChannelId channel) {
    const auto heads = binding.getHeadBdIds().value_or(llvm::ArrayRef<std::int32_t>());
    const auto repeats = binding.getRepeatCounts().value_or(llvm::ArrayRef<std::int32_t>());
    const std::vector<StaticTask> &tasks = m_emitter.device().staticTasks();
    if (position < heads.size() && position < repeats.size()) {
      if (isBd(op, channel.tile, BdId{heads[position]}))
        m_emitter.push(op, {channel, BdId{heads[position]}, std::int64_t{repeats[position]} + 1});
    } else if (const auto task = std::ranges::find(tasks, channel, &StaticTask::channel);
               task != tasks.end() && !task->blocks.empty()) {
      m_emitter.push(op, {channel, idOf(*task->blocks.front()), task->runs});
    } else {
      m_values.reject(op, text("{0} has no chain to start again", channel));
    }
  }

  Emitter &m_emitter;
  Evaluator &m_values;
};

} // namespace

void Emitter::push(mlir::Operation *op, cmd::Push task) {
  using Control = reg::ChannelControl;
  if (task.runs < 1)
    m_values.reject(op, "a repeat count cannot be negative");
  if (task.token)
    emit(op,
         cmd::MaskWrite{addressOf(Control{task.channel}),
                        Control::controllerId.put(raw(device().controllerId(task.channel.tile))),
                        Control::controllerId.mask()});
  emit(op, task);
}

/// A channel that is pushed again is the simulation's to judge. One that is not may hang only in a
/// dispatch of another sequence, so the locks that any sequence of the device sets count as
/// restored.
void Emitter::checkResets() {
  if (m_resets.empty())
    return;
  std::set<ChannelId> pushed;
  std::set<LockId> restored;
  for (const Command &command : m_commands) {
    if (std::holds_alternative<cmd::LoadPdi>(command.action))
      return;
    if (const auto *task = std::get_if<cmd::Push>(&command.action))
      pushed.insert(task->channel);
    if (const auto *set = std::get_if<cmd::SetLock>(&command.action))
      restored.insert(set->lock);
  }
  device().op().walk(
      [&](aiex::SetLockOp set) { restored.insert(m_values.lock(set.getLock(), set)); });

  for (const auto &[op, reset] : m_resets) {
    const auto [owner, channel] = reset;
    std::set<LockId> frozen;
    for (const StaticTask &task : owner->staticTasks())
      for (mlir::Block *block : task.blocks)
        for (aie::UseLockOp use : block->getOps<aie::UseLockOp>())
          if (const LockId lock = m_values.lock(use.getLock(), use);
              task.channel == channel && !restored.contains(lock))
            frozen.insert(lock);
    if (!frozen.empty() && !pushed.contains(channel))
      report(op, problem::resetNotRearmed,
             text("this stops the chain of {0} for good, and no aiex.set_lock restores {1}; "
                  "whoever waits on its locks next hangs",
                  channel, *frozen.begin()));
  }
}

std::optional<ChannelId> Emitter::checked(mlir::Operation *user, ChannelId channel) {
  std::optional<std::string> reason = whyMissing(device().target(), channel);
  if (!reason)
    return channel;
  m_values.reject(user, std::move(*reason),
                  device().target().contains(channel.tile) ? problem::channelsExhausted
                                                           : problem::brokenRule);
  return std::nullopt;
}

std::optional<ChannelId> Emitter::channelOf(mlir::Operation *user, mlir::Value tile,
                                            Direction direction, std::int64_t index) {
  if (const std::optional<TileId> id = aie::tileIdOf(tile))
    return checked(user, {*id, direction, narrow(index)});
  m_values.reject(user, "this needs a tile");
  return std::nullopt;
}

void Emitter::report(mlir::Operation *op, ProblemKind kind, std::string message) {
  if (m_reported.insert(op).second)
    m_program.problems.push_back({kind, std::move(message), ir::locationOf(op)});
}

bool Emitter::isRouted(ChannelId sender) const {
  return llvm::any_of(m_program.configurations, [&](const Configuration &configuration) {
    return llvm::is_contained(llvm::map_range(configuration.flows, std::mem_fn(&Flow::source)),
                              endpointOf(sender));
  });
}

void Emitter::require(ArgumentIndex argument) {
  while (std::ssize(m_program.arguments) <= raw(argument))
    m_program.arguments.push_back({text("arg{0}", m_program.arguments.size())});
}

void addHostOffset(Emitter &emitter, mlir::Operation *op, reg::BdWord bd, std::int64_t parameter,
                   std::int64_t elementBits) {
  emitUpdate(emitter, op, addressOf(bd), parameter, multiplyFunction, elementBits / 8);
}

bool lowerCommand(Emitter &emitter, mlir::Operation *op) {
  using namespace aiex;
  return llvm::TypeSwitch<mlir::Operation *, bool>(op)
      .Case<Write32Op, MaskWrite32Op, MaskPollOp, BlockWriteOp, RtpWriteOp, SyncOp, PushQueueOp,
            AddressPatchOp, WriteBdOp, SetLockOp, ChannelResetOp, ChannelResetForOp, CoreResetOp,
            PreemptOp, ControlPacketOp, CreateScratchpadOp, UpdateFromScratchpadOp, AssertBdFieldOp,
            AssertBdDivisibleOp>([&](auto command) {
        CommandLowering(emitter).lower(command);
        return true;
      })
      .Default(false);
}

} // namespace sluice::passes

#include "engine/document/edit/Channels.h"

#include "engine/ir/Locations.h"
#include "engine/ir/aiex/CommandOps.h"
#include "engine/passes/amdaie/Workgroup.h"
#include "engine/target/Text.h"

#include <llvm/ADT/TypeSwitch.h>

#include <set>

namespace sluice::document::edit {
namespace {

/// A number in the text that names a channel.
struct Mention {
  mlir::Operation *op;
  ChannelRef channel;
  /// Of its ir::Field::Channel.
  int index = 0;
};

std::optional<ChannelId> channelOfSync(aiex::SyncOp sync) {
  const auto number = [](mlir::OpFoldResult entry) {
    return static_cast<int>(aie::constantOf(entry).value_or(-1));
  };
  if (number(sync.getMixedColumnNum()) != 1 || number(sync.getMixedRowNum()) != 1)
    return std::nullopt;
  return ChannelId{{number(sync.getMixedColumn()), number(sync.getMixedRow())},
                   number(sync.getMixedDirection()) == 0 ? Direction::S2MM : Direction::MM2S,
                   number(sync.getMixedChannel())};
}

std::vector<Mention> mentionsOf(aie::DeviceOp device, const ChannelRef &channel) {
  std::vector<Mention> mentions;
  device.walk([&](mlir::Operation *op) {
    const auto add = [&](const ChannelRef &named, int index = 0) {
      if (named.tile && named == channel)
        mentions.push_back({op, named, index});
    };
    const auto addPort = [&](mlir::Value tile, Direction direction, Port port, int index = 0) {
      if (port.bundle == Bundle::Dma)
        add({tile, direction, port.lane}, index);
    };
    const auto addId = [&](std::optional<ChannelId> id) {
      if (id && id->tile == aie::tileIdOf(channel.tile))
        add({channel.tile, id->direction, id->index});
    };
    const auto switchTile = [&] { return op->getParentOp()->getOperand(0); };
    if (const std::optional<ChannelRef> named = numberedChannelOf(op))
      add(*named);
    llvm::TypeSwitch<mlir::Operation *>(op)
        .Case([&](aie::FlowOp flow) {
          addPort(flow.getSource(), Direction::MM2S, flow.getSourcePort());
          addPort(flow.getDest(), Direction::S2MM, flow.getDestPort(), 1);
        })
        .Case([&](aie::ConnectOp connect) {
          addPort(switchTile(), Direction::MM2S, connect.getSourcePort());
          addPort(switchTile(), Direction::S2MM, connect.getDestPort(), 1);
        })
        .Case([&](aie::PacketSourceOp end) {
          addPort(end.getTile(), Direction::MM2S, end.getPort());
        })
        .Case(
            [&](aie::PacketDestOp end) { addPort(end.getTile(), Direction::S2MM, end.getPort()); })
        .Case([&](aie::PacketRulesOp rules) {
          addPort(switchTile(), Direction::MM2S, rules.getSourcePort());
        })
        .Case([&](aie::MasterSetOp set) {
          addPort(switchTile(), Direction::S2MM, set.getDestPort(), 1);
        })
        .Case([&](aiex::PushQueueOp push) { addId(push.getChannelId()); })
        .Case([&](aiex::SyncOp sync) { addId(channelOfSync(sync)); });
  });
  return mentions;
}

void renumber(Draft &draft, const Mention &mention, int index) {
  mlir::Operation *op = mention.op;
  mlir::OpBuilder builder(op);
  if (auto sync = llvm::dyn_cast<aiex::SyncOp>(op)) {
    ChannelId channel = *channelOfSync(sync);
    channel.index = index;
    aiex::SyncOp::create(builder, op->getLoc(), channel);
    draft.erase(op);
    return;
  }
  draft.editor().setNumber(op, ir::Field::Channel, index, mention.index);
}

/// IDs that the text picked for one bank of a memtile are of no use in the other. Each gets one
/// that is unused there, or is left to the compiler if there is none.
void moveIds(Draft &draft, const std::vector<Mention> &mentions, BankId bank) {
  const std::vector<BdId> unused = unusedIds(draft.snapshot(), bank);
  std::map<std::int64_t, std::size_t> positions;
  const auto replace = [&](aie::DmaBdOp bd, llvm::StringRef name) {
    const auto old = bd->getAttrOfType<mlir::IntegerAttr>(name);
    if (!old)
      return;
    const std::size_t position =
        positions.try_emplace(aie::numberOf(old), positions.size()).first->second;
    draft.editor().setAttribute(bd, name,
                                position < unused.size()
                                    ? mlir::IntegerAttr::get(old.getType(), raw(unused[position]))
                                    : nullptr);
  };
  llvm::SetVector<aie::DmaBdOp> bds;
  for (const Mention &mention : mentions)
    bds.insert_range(chainFrom(mention.op).value_or(Chain()).bds);
  for (const aie::DmaBdOp bd : bds) {
    replace(bd, "bd_id");
    replace(bd, "next_bd_id");
  }
}

tl::unexpected<Problem> refuseTaken(mlir::Operation *op, Direction direction, int index,
                                    mlir::Operation *rival) {
  return refuse(
      text("{0} {1} is already used on line {2}", direction, index, ir::locationOf(rival).line),
      op);
}

/// Flows and connections refer to an amdaie.channel by value, so they follow by themselves.
Result<void> setCopyChannel(Draft &draft, mlir::Operation *copy, int index) {
  const ChannelId from = amdaie::channelOf(listedPatternsOf(copy).front().channel);
  for (auto channel : copy->getParentOfType<amdaie::WorkgroupOp>().getOps<amdaie::ChannelOp>()) {
    if (channel.getPortType() != amdaie::PortType::Dma || channel->use_empty())
      continue;
    if (amdaie::channelOf(channel) == ChannelId{from.tile, from.direction, index})
      return refuseTaken(copy, from.direction, index, channel);
    if (amdaie::channelOf(channel) == from) {
      channel.setIndex(index);
      draft.touch(channel);
    }
  }
  return {};
}

/// Whether anything sends or receives on the channel.
bool isBusy(aie::DeviceOp device, const ChannelRef &channel) {
  return llvm::any_of(mentionsOf(device, channel), [&](const Mention &mention) {
    if (auto allocation = llvm::dyn_cast<aie::ShimDmaAllocationOp>(mention.op))
      return !symbolUsers(device, allocation.getSymName()).empty();
    return !llvm::isa<aie::FlowOp>(mention.op);
  });
}

} // namespace

bool isMentioned(aie::DeviceOp device, const ChannelRef &channel) {
  return !mentionsOf(device, channel).empty();
}

std::vector<mlir::Operation *> symbolUsers(aie::DeviceOp device, llvm::StringRef symbol) {
  std::vector<mlir::Operation *> users;
  device.walk([&](mlir::Operation *op) {
    const mlir::WalkResult search =
        op->getAttrDictionary().walk([&](mlir::FlatSymbolRefAttr reference) {
          return reference.getValue() == symbol ? mlir::WalkResult::interrupt()
                                                : mlir::WalkResult::advance();
        });
    if (search.wasInterrupted())
      users.push_back(op);
  });
  return users;
}

std::optional<ChannelRef> channelOf(mlir::Operation *op) {
  if (const mlir::StringAttr symbol = channelSymbolOf(op))
    for (auto allocation : op->getParentOfType<aie::DeviceOp>().getOps<aie::ShimDmaAllocationOp>())
      if (allocation.getSymNameAttr() == symbol)
        return numberedChannelOf(allocation);
  return numberedChannelOf(op);
}

std::span<const Command> sequenceOf(const Snapshot &snapshot) {
  return snapshot.program.sequence ? *snapshot.program.sequence : std::span<const Command>();
}

std::vector<BdId> unusedIds(const Snapshot &snapshot, BankId bank) {
  std::set<BdId> used;
  const auto note = [&](std::span<const Command> commands) {
    for (const Command &command : commands)
      if (const auto *write = std::get_if<cmd::WriteBd>(&command.action);
          write && write->tile == bank.tile)
        used.insert(write->id);
  };
  for (const Configuration &configuration : snapshot.program.configurations)
    note(configuration.setup);
  note(sequenceOf(snapshot));
  std::vector<BdId> unused;
  for (int id = raw(idsOf(bank).first); idsOf(bank).contains(BdId{id}); ++id)
    if (!used.contains(BdId{id}))
      unused.push_back(BdId{id});
  return unused;
}

std::optional<BdId> unusedIdBeside(const Draft &draft, mlir::Operation *op) {
  const Transfer *transfer = draft.snapshot().transferAt(ir::locationOf(op));
  if (!draft.snapshot().hasProgram || transfer == nullptr || transfer->channels.empty())
    return std::nullopt;
  const std::vector<BdId> ids = unusedIds(draft.snapshot(), bankOf(transfer->channels.front()));
  return ids.empty() ? std::nullopt : std::optional(ids.front());
}

Result<void> setChannel(Draft &draft, mlir::Operation *op, int index) {
  if (isCopy(op))
    return setCopyChannel(draft, op, index);
  const auto device = op->getParentOfType<aie::DeviceOp>();
  const ChannelRef from = *channelOf(op);
  const std::vector<Mention> rivals = mentionsOf(device, {from.tile, from.direction, index});
  if (!rivals.empty())
    return refuseTaken(op, from.direction, index, rivals.front().op);

  const std::vector<Mention> mentions = mentionsOf(device, from);
  if (llvm::any_of(mentions, [](const Mention &mention) {
        return llvm::isa<aie::ShimMuxOp>(mention.op->getParentOp());
      }))
    return refuse("a shim's channel cannot move once it is routed; open the IR from before routing",
                  op);
  if (const std::optional<TileId> tile = aie::tileIdOf(from.tile)) {
    const BankId bank = bankOf({*tile, from.direction, index});
    if (bank != bankOf({*tile, from.direction, from.index}))
      moveIds(draft, mentions, bank);
  }
  for (const Mention &mention : mentions)
    renumber(draft, mention, index);
  return {};
}

void pinChannel(Draft &draft, aie::FifoOp fifo, int end, int index) {
  constexpr int anyChannel = -1;
  mlir::Builder builder(draft.context());
  const std::size_t consumers = fifo.getConsumerTiles().size();
  const auto portOn = [&](int lane) -> mlir::Attribute {
    return aie::EndPortAttr::get(draft.context(), Bundle::Dma, lane);
  };
  const bool hasPorts = draft.parsed().syntax >= Syntax::AfterAugust2026;
  if (end == 0) {
    draft.editor().setAttribute(fifo, hasPorts ? "prod_port" : "prod_dma_channel",
                                hasPorts ? portOn(index) : builder.getI32IntegerAttr(index));
  } else if (hasPorts) {
    llvm::SmallVector<mlir::Attribute> ports(consumers, portOn(anyChannel));
    if (const mlir::ArrayAttr written = fifo.getConsPortsAttr())
      ports.assign(written.begin(), written.end());
    ports[end - 1] = portOn(index);
    draft.editor().setAttribute(fifo, "cons_ports", builder.getArrayAttr(ports));
  } else {
    llvm::SmallVector<std::int32_t> channels(consumers, anyChannel);
    if (const auto written = fifo.getConsDmaChannels())
      channels.assign(*written);
    channels[end - 1] = index;
    draft.editor().setAttribute(fifo, "cons_dma_channels", builder.getDenseI32ArrayAttr(channels));
  }
}

void dropIdleFlows(Draft &draft, aie::DeviceOp device, const ChannelRef &channel) {
  if (isBusy(device, channel))
    return;
  std::vector<ChannelRef> ends{channel};
  for (const Mention &mention : mentionsOf(device, channel)) {
    auto flow = llvm::dyn_cast<aie::FlowOp>(mention.op);
    if (!flow)
      continue;
    const Port port = mention.index == 0 ? flow.getDestPort() : flow.getSourcePort();
    const ChannelRef other = mention.index == 0
                                 ? ChannelRef{flow.getDest(), Direction::S2MM, port.lane}
                                 : ChannelRef{flow.getSource(), Direction::MM2S, port.lane};
    if (port.bundle != Bundle::Dma || isBusy(device, other))
      continue;
    draft.erase(flow);
    ends.push_back(other);
  }
  for (const ChannelRef &end : ends) {
    const std::vector<Mention> left = mentionsOf(device, end);
    if (left.size() == 1 && llvm::isa<aie::ShimDmaAllocationOp>(left.front().op))
      draft.erase(left.front().op);
  }
}

} // namespace sluice::document::edit

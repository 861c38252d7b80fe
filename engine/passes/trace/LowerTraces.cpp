#include "engine/passes/trace/LowerTraces.h"

#include "engine/ir/Locations.h"
#include "engine/ir/aie/DmaOps.h"
#include "engine/ir/aie/Format.h"
#include "engine/ir/aie/TraceOps.h"
#include "engine/ir/aiex/CommandOps.h"
#include "engine/passes/StepPass.h"
#include "engine/passes/lower/ProblemKinds.h"
#include "engine/passes/trace/Events.h"
#include "engine/program/ProblemKinds.h"
#include "engine/target/Switch.h"
#include "engine/target/Text.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/StringSwitch.h>
#include <llvm/ADT/TypeSwitch.h>

#include <set>

namespace sluice::passes {
namespace {

using aie::TraceUnit;
using mlir::Operation;

/// Offsets from the base of a unit's event registers.
enum class UnitRegister : std::uint32_t {
  Timer = 0x000,
  Generate = 0x008,
  Broadcast = 0x010,
  Triggers = 0x0D0,
  Packet = 0x0D4,
  Events = 0x0E0,
  ComboInputs = 0x400,
  ComboLogic = 0x404,
  Edges = 0x408
};

/// Events, ports and the inputs of combinations each take a byte of a register.
constexpr int slotsPerRegister = 4;
constexpr int eventSlots = 8;
constexpr std::uint32_t masterPortBit = 1 << 5;

/// mlir-aie's choices, which the scripts that read traces rely on.
constexpr std::array hostBds{BdId{15}, BdId{14}};
constexpr int hostBurstBytes = 64;

/// One trace unit of one tile.
struct Unit {
  TileId tile;
  TraceUnit kind;

  Unit(TileId id, std::optional<TraceUnit> written)
      : tile(id), kind(id.kind() == TileKind::Shim      ? TraceUnit::Shim
                       : id.kind() == TileKind::Memtile ? TraceUnit::Memtile
                       : written == TraceUnit::Memory   ? TraceUnit::Memory
                                                        : TraceUnit::Core) {}

  [[nodiscard]] Address at(UnitRegister offset, std::int64_t word = 0) const {
    constexpr std::array<std::uint32_t, 4> bases{0x34000, 0x14000, 0x34000, 0x94000};
    return addressOf(tile, bases[raw(kind)] + raw(offset)) + Words(word);
  }
  [[nodiscard]] Address portSelection(std::int64_t word) const {
    return addressOf(tile, kind == TraceUnit::Memtile ? 0xB0F00 : 0x3FF00) + Words(word);
  }
  [[nodiscard]] Port port() const { return {Bundle::Trace, kind == TraceUnit::Memory ? 1 : 0}; }
  auto operator<=>(const Unit &) const = default;
};

/// The values of a unit's registers, in the order in which they are written.
using Settings = llvm::MapVector<Address, std::uint32_t>;

template <typename Op>
Op firstIn(aie::TraceOp trace) {
  const auto ops = trace.getOps<Op>();
  return ops.empty() ? Op() : *ops.begin();
}

/// The S2MM channels of a shim that no flow or allocation takes, highest first.
llvm::SmallVector<ChannelId, 2> freeChannelsOf(aie::DeviceOp device, TileId shim) {
  llvm::SmallVector<ChannelId, 2> free{{shim, Direction::S2MM, 1}, {shim, Direction::S2MM, 0}};
  const auto take = [&](mlir::Value end, Port port) {
    if (aie::tileIdOf(end) == shim && port.bundle == Bundle::Dma)
      llvm::erase(free, ChannelId{shim, Direction::S2MM, port.lane});
  };
  for (Operation &op : *device.getBody())
    llvm::TypeSwitch<Operation *>(&op)
        .Case([&](aie::FlowOp flow) { take(flow.getDest(), flow.getDestPort()); })
        .Case([&](aie::PacketFlowOp flow) {
          for (aie::PacketDestOp dest : flow.getOps<aie::PacketDestOp>())
            take(dest.getTile(), dest.getPort());
        })
        .Case([&](aie::ShimDmaAllocationOp allocation) {
          if (allocation.getChannelDir() == Direction::S2MM)
            take(allocation.getTile(),
                 {Bundle::Dma, static_cast<int>(allocation.getChannelIndex())});
        });
  return free;
}

/// Sends the traces out through the nearest column that has no cores and a free channel, so that
/// they disturb the design least. They stay where there is none.
void moveTracesAside(aie::DeviceOp device) {
  std::set<int> spare;
  for (int column = 0; column < device.getTarget().columns; ++column)
    if (!freeChannelsOf(device, {column, 0}).empty())
      spare.insert(column);
  for (aie::CoreOp core : device.getOps<aie::CoreOp>())
    if (const std::optional<TileId> tile = aie::tileIdOf(core.getTile()))
      spare.erase(tile->column);
  device.walk([&](aie::TraceHostConfigOp host) {
    if (!spare.empty() && llvm::isUInt<8>(host.getEgressShimCol()))
      host.setEgressShimCol(std::ranges::min(
          spare, {}, [&](int column) { return std::abs(column - host.getEgressShimCol()); }));
  });
}

class TraceLowering {
public:
  TraceLowering(aie::DeviceOp device, Problems &warnings, TraceChannels channels)
      : m_device(device), m_warnings(warnings), m_channels(channels),
        m_builder(device.getContext()) {}

  Result<void> run() {
    for (Operation &op : *m_device.getBody())
      if (llvm::isa<aie::TraceOp, aie::TraceConfigOp>(op) && !aie::tileIdOf(op.getOperand(0)))
        return fail(problem::brokenRule, "a trace needs a placed tile", ir::locationOf(&op));
    llvm::SmallVector<aie::TraceHostConfigOp> hosts;
    llvm::SmallVector<aie::TraceStartConfigOp> starts;
    for (aie::RuntimeSequenceOp sequence : m_device.getOps<aie::RuntimeSequenceOp>()) {
      sequence.walk<mlir::WalkOrder::PreOrder>([&](Operation *op) {
        if (auto host = llvm::dyn_cast<aie::TraceHostConfigOp>(op);
            host && op->getParentOp() == sequence)
          hosts.push_back(host);
        else if (auto start = llvm::dyn_cast<aie::TraceStartConfigOp>(op))
          starts.push_back(start);
        // The many tasks of a long sequence hold only BDs.
        return op->getName().getDialectNamespace() == "aiex" ? mlir::WalkResult::skip()
                                                             : mlir::WalkResult::advance();
      });
    }
    numberPackets(!hosts.empty());
    if (!hosts.empty() && !m_traces.empty())
      route(hosts.front());
    else
      warnOfUnrouted();
    for (const Trace &trace : m_traces)
      m_settings[aie::TraceOp(trace.op).getSymName()] = settingsOf(trace);
    for (aie::TraceConfigOp config : m_device.getOps<aie::TraceConfigOp>())
      m_settings[config.getSymName()] = settingsOf(config);

    for (aie::TraceHostConfigOp host : hosts) {
      check(host.getBufferSize() > 0 && host.getEgressShimCol() >= 0, host,
            "a trace buffer needs a positive size, and a column from 0");
      if (!m_sinks.empty() && !m_problem)
        receive(host);
      host.erase();
    }
    for (aie::TraceStartConfigOp start : starts) {
      check(m_settings.contains(start.getTraceConfig()), start, "there is no trace called @{0}",
            start.getTraceConfig());
      m_builder.setInsertionPoint(start);
      for (const auto &[address, value] : m_settings[start.getTraceConfig()])
        write(start, address, value);
      start.erase();
    }
    for (Operation &op : llvm::make_early_inc_range(*m_device.getBody()))
      if (llvm::isa<aie::TraceOp, aie::TraceConfigOp>(op))
        op.erase();
    return m_problem ? tl::unexpected(*m_problem) : Result<void>();
  }

private:
  struct Trace {
    aie::TraceOp op;
    Unit unit;
    std::optional<PacketId> packet;
  };

  template <typename... Values>
  bool check(bool holds, Operation *op, const char *pattern, const Values &...values) {
    if (!holds && !m_problem)
      m_problem = Problem{problem::brokenRule, text(pattern, values...), ir::locationOf(op)};
    return holds;
  }

  void write(Operation *cause, Address address, std::uint32_t value) {
    aiex::Write32Op::create(m_builder, cause->getLoc(), raw(address), value);
  }

  std::uint32_t eventOf(Operation *op, Unit unit, llvm::StringRef name) {
    const auto number = m_events.try_emplace(unit.kind, m_device.getTarget().chip, unit.kind)
                            .first->second.find(name);
    check(number.has_value(), op, "this trace unit of {0} has no event called '{1}'", unit.tile,
          name);
    return number.value_or(0);
  }

  std::uint32_t eventOf(Operation *op, Unit unit, aie::TraceEventAttr event) {
    check(
        event.getFamily().empty() ||
            event.getFamily().ends_with(m_device.getTarget().chip == Chip::Npu1 ? "AIE2" : "AIE2P"),
        op, "{0} holds the events of another chip", event.getFamily());
    return eventOf(op, unit, event.getEvent());
  }

  void numberPackets(bool needsAll) {
    std::set<std::int64_t> taken{0};
    std::set<Unit> units;
    std::multimap<TileId, std::size_t> unnumbered;
    for (aie::TraceOp op : m_device.getOps<aie::TraceOp>()) {
      auto packet = firstIn<aie::TracePacketOp>(op);
      Trace &trace =
          m_traces.emplace_back(op, Unit(*aie::tileIdOf(op.getTile()),
                                         packet ? std::optional(packet.getType()) : std::nullopt));
      check(units.insert(trace.unit).second || !needsAll, op,
            "this trace unit of {0} is already set up", trace.unit.tile);
      if (const auto id = packet ? packet.getId() : std::nullopt) {
        check(*id > 0 && *id < packetIdCount && (taken.insert(*id).second || !needsAll), packet,
              "a trace needs a packet ID of its own, from 1 to {0}", packetIdCount - 1);
        trace.packet = PacketId{static_cast<int>(*id)};
      } else if (needsAll || packet) {
        unnumbered.emplace(trace.unit.tile, m_traces.size() - 1);
      }
    }
    int next = 0;
    for (const auto &[tile, index] : unnumbered) {
      while (taken.contains(next))
        ++next;
      check(next < packetIdCount, m_traces[index].op, "there are only {0} packet IDs for traces",
            packetIdCount - 1);
      m_traces[index].packet = PacketId{next++};
    }
  }

  void warnOfUnrouted() {
    if (m_traces.empty() || !m_device.getOps<aie::SwitchboxOp>().empty())
      return;
    std::set<std::pair<std::optional<TileId>, Port>> routed;
    for (aie::FlowOp flow : m_device.getOps<aie::FlowOp>())
      routed.emplace(aie::tileIdOf(flow.getSource()), flow.getSourcePort());
    for (aie::PacketFlowOp flow : m_device.getOps<aie::PacketFlowOp>())
      for (aie::PacketSourceOp source : flow.getOps<aie::PacketSourceOp>())
        routed.emplace(aie::tileIdOf(source.getTile()), source.getPort());
    for (const Trace &trace : m_traces)
      if (!routed.contains({trace.unit.tile, trace.unit.port()}))
        m_warnings.push_back(
            {problem::traceUnrouted,
             "nothing receives this trace; aiecc needs an aie.trace.host_config in the sequence",
             ir::locationOf(trace.op)});
  }

  /// Routes every trace to a free S2MM channel of one shim.
  void route(aie::TraceHostConfigOp host) {
    const TileId shim{
        static_cast<int>(std::clamp<std::int64_t>(host.getEgressShimCol(), -1, maxColumnCount)), 0};
    if (!check(m_device.getTarget().contains(shim), host, "{0} has no column {1}",
               m_device.getTarget(), host.getEgressShimCol()))
      return;
    m_sinks = freeChannelsOf(m_device, shim);
    if (m_sinks.empty()) {
      m_problem = Problem{
          problem::channelsExhausted,
          text("{0} has no S2MM channel left for traces; choose another egress_shim_col", shim),
          ir::locationOf(host)};
      return;
    }
    if (m_channels == TraceChannels::One || m_traces.size() == 1)
      m_sinks.truncate(1);
    aie::TileOp tile;
    for (aie::TileOp other : m_device.getOps<aie::TileOp>())
      tile = other.getId() == shim ? other : tile;
    m_builder.setInsertionPointToStart(m_device.getBody());
    tile = tile ? tile : aie::TileOp::create(m_builder, host.getLoc(), shim);
    for (const auto [position, trace] : llvm::enumerate(m_traces)) {
      m_builder.setInsertionPoint(m_device.getBody()->getTerminator());
      const mlir::Location location = trace.op.getLoc();
      m_builder.setInsertionPointToStart(
          aie::PacketFlowOp::create(m_builder, location, *trace.packet, true).getBody());
      aie::PacketSourceOp::create(m_builder, location, trace.op.getTile(), trace.unit.port());
      aie::PacketDestOp::create(m_builder, location, tile,
                                endpointOf(m_sinks[position % m_sinks.size()]).port);
      check(firstIn<aie::TraceStartOp>(trace.op) && firstIn<aie::TraceStopOp>(trace.op), trace.op,
            "a trace needs an aie.trace.start and an aie.trace.stop");
    }
  }

  /// The event of a start or a stop. The shim that sends a broadcast does not receive it, and goes
  /// by the event that it broadcasts.
  template <typename Trigger>
  std::uint32_t triggerOf(Trigger trigger, Unit unit, const char *ownEvent) {
    if (!check(trigger.getBroadcast().has_value() != trigger.getEvent().has_value(), trigger,
               "give either a broadcast or an event"))
      return 0;
    if (trigger.getEvent())
      return eventOf(trigger, unit, trigger.getEventAttr());
    return eventOf(trigger, unit,
                   !m_sinks.empty() && m_sinks.front().tile == unit.tile
                       ? ownEvent
                       : text("BROADCAST_{0}", *trigger.getBroadcast()));
  }

  Settings settingsOf(const Trace &trace) {
    const Unit unit = trace.unit;
    Settings settings;
    std::set<std::pair<Address, std::int64_t>> filled;
    const auto put = [&](Operation *op, Address address, std::int64_t byte, std::uint32_t value) {
      if (check(filled.emplace(address, byte).second, op, "the trace already has this setting"))
        settings[address] |= value << (8 * byte);
    };
    const auto isSlot = [&](auto op, int count) {
      return check(op.getSlot() >= 0 && op.getSlot() < count, op, "the slots are 0 to {0}",
                   count - 1);
    };
    aie::TraceOp op = trace.op;
    for (aie::TraceComboOp combo : op.getOps<aie::TraceComboOp>()) {
      if (!isSlot(combo, 3))
        continue;
      put(combo, unit.at(UnitRegister::ComboLogic), combo.getSlot(), combo.getLogic());
      // The last slot combines the other two.
      if (combo.getSlot() == 2) {
        check(combo.getEventA().getEvent() == "COMBO_EVENT_0" &&
                  combo.getEventB().getEvent() == "COMBO_EVENT_1",
              combo, "slot 2 combines COMBO_EVENT_0 and COMBO_EVENT_1");
        continue;
      }
      put(combo, unit.at(UnitRegister::ComboInputs), 2 * combo.getSlot(),
          eventOf(combo, unit, combo.getEventA()));
      put(combo, unit.at(UnitRegister::ComboInputs), 2 * combo.getSlot() + 1,
          eventOf(combo, unit, combo.getEventB()));
    }
    for (aie::TraceEdgeOp edge : op.getOps<aie::TraceEdgeOp>())
      if (isSlot(edge, 2) &&
          check(!edge.getEvent().getEvent().starts_with("EDGE_"), edge, "an edge has no edges"))
        put(edge, unit.at(UnitRegister::Edges), 2 * edge.getSlot(),
            eventOf(edge, unit, edge.getEvent()) | edge.getTrigger() << 9);
    for (aie::TraceModeOp mode : op.getOps<aie::TraceModeOp>())
      if (unit.kind == TraceUnit::Core)
        put(mode, unit.at(UnitRegister::Triggers), 0, mode.getMode());
    for (const aie::TraceStartOp start : op.getOps<aie::TraceStartOp>())
      put(start, unit.at(UnitRegister::Triggers), 2, triggerOf(start, unit, "USER_EVENT_1"));
    for (const aie::TraceStopOp stop : op.getOps<aie::TraceStopOp>())
      put(stop, unit.at(UnitRegister::Triggers), 3, triggerOf(stop, unit, "USER_EVENT_0"));
    if (auto packet = firstIn<aie::TracePacketOp>(op); trace.packet)
      put(op, unit.at(UnitRegister::Packet), 0,
          raw(*trace.packet) | raw(packet ? packet.getType() : unit.kind) << 12);
    for (aie::TracePortOp port : op.getOps<aie::TracePortOp>()) {
      const Side side = port.getDirection() == Direction::S2MM ? Side::Master : Side::Slave;
      const Port named{port.getPort(), static_cast<int>(port.getChannel())};
      const auto index =
          portIndexOf(unit.tile.kind(), side, switchPortOf({unit.tile, named}, side));
      if (isSlot(port, eventSlots) &&
          check(index.has_value(), port, "the switch of {0} has no such port", unit.tile))
        put(port, unit.portSelection(port.getSlot() / slotsPerRegister),
            port.getSlot() % slotsPerRegister, *index | (side == Side::Master ? masterPortBit : 0));
    }
    int slot = 0;
    for (aie::TraceEventOp event : op.getOps<aie::TraceEventOp>()) {
      check(slot < eventSlots, event, "a trace unit records at most {0} events", eventSlots);
      put(event, unit.at(UnitRegister::Events, slot / slotsPerRegister), slot % slotsPerRegister,
          eventOf(event, unit, event.getEvent()));
      ++slot;
    }
    return settings;
  }

  Settings settingsOf(aie::TraceConfigOp config) {
    const Unit unit(*aie::tileIdOf(config.getTile()), config.getPacketType());
    Settings settings;
    for (aie::TraceRegisterOp setting : config.getOps<aie::TraceRegisterOp>()) {
      const auto address = llvm::StringSwitch<std::optional<Address>>(setting.getRegName())
                               .Case("Timer_Control", unit.at(UnitRegister::Timer))
                               .Case("Trace_Control0", unit.at(UnitRegister::Triggers))
                               .Case("Trace_Control1", unit.at(UnitRegister::Packet))
                               .Case("Trace_Event0", unit.at(UnitRegister::Events))
                               .Case("Trace_Event1", unit.at(UnitRegister::Events, 1))
                               .Case("Combo_event_inputs", unit.at(UnitRegister::ComboInputs))
                               .Case("Combo_event_control", unit.at(UnitRegister::ComboLogic))
                               .Case("Edge_Detection_event_control", unit.at(UnitRegister::Edges))
                               .Case("Stream_Switch_Event_Port_Selection_0", unit.portSelection(0))
                               .Case("Stream_Switch_Event_Port_Selection_1", unit.portSelection(1))
                               .Default(std::nullopt);
      const auto value = aie::constantOf(setting.getValue());
      if (check(address.has_value(), setting, "'{0}' is not a register of a trace unit",
                setting.getRegName()) &&
          check(value && !setting.getField(), setting,
                "give the value of the whole register, as aie-trace-pack-reg-writes does"))
        settings[*address] |= static_cast<std::uint32_t>(*value);
    }
    return settings;
  }

  /// The argument that receives the traces, and where in it they start.
  std::pair<ArgumentIndex, Bytes> bufferOf(aie::TraceHostConfigOp host) {
    mlir::Block &body = *host->getBlock();
    if (host.getArgIdx() >= 0)
      return {ArgumentIndex{static_cast<int>(*host.getArgIdx())}, Bytes(0)};
    if (!host.getReuseOutputBuffer() && !host.getArgIdx()) {
      body.addArgument(mlir::MemRefType::get({host.getBufferSize() * std::ssize(m_sinks)},
                                             m_builder.getI8Type()),
                       ir::named("trace", host.getLoc()));
      return {ArgumentIndex{static_cast<int>(body.getNumArguments()) - 1}, Bytes(0)};
    }
    const bool isSized =
        body.getNumArguments() != 0 && llvm::all_of(body.getArgumentTypes(), [](mlir::Type type) {
          return aie::sizeOf(type).has_value();
        });
    if (!check(isSized, host,
               "traces can follow the last argument only if all are buffers of a fixed size"))
      return {};
    return {ArgumentIndex{static_cast<int>(body.getNumArguments()) - 1},
            *aie::sizeOf(body.getArguments().back().getType())};
  }

  void startTransfer(aie::TraceHostConfigOp host, ChannelId sink, BdId id, ArgumentIndex argument,
                     Bytes offset) {
    auto bd = aiex::WriteBdOp::create(m_builder, host.getLoc(), {}, {});
    for (const llvm::StringRef field : aiex::WriteBdOp::getAttributeNames())
      bd->setAttr(field, m_builder.getI32IntegerAttr(0));
    bd.setColumn(sink.tile.column);
    bd.setBdId(raw(id));
    bd.setBufferLength(toWords(Bytes(host.getBufferSize())).count);
    bd.setEnablePacket(1);
    bd.setValidBd(1);
    bd.setBurstLength(hostBurstBytes);
    aiex::AddressPatchOp::create(m_builder, host.getLoc(),
                                 raw(addressOf(reg::BdWord{sink.tile, id, 1})), argument,
                                 offset.count);
    aiex::PushQueueOp::create(m_builder, host.getLoc(), sink, id, 0, true);
  }

  /// Starts the shim's transfer and then, by a broadcast, all traces and their timers at once.
  /// Stops them at the end of the sequence.
  void receive(aie::TraceHostConfigOp host) {
    mlir::Block &body = *host->getBlock();
    m_builder.setInsertionPointToStart(&body);
    for (const aie::TraceStartConfigOp start : body.getOps<aie::TraceStartConfigOp>())
      m_builder.setInsertionPointAfter(start);
    const Unit shim(m_sinks.front().tile, std::nullopt);
    std::optional<std::int64_t> startLine;
    std::optional<std::int64_t> stopLine;
    for (const Trace &trace : m_traces) {
      auto start = firstIn<aie::TraceStartOp>(trace.op);
      startLine = startLine ? startLine : start.getBroadcast();
      stopLine = stopLine ? stopLine : firstIn<aie::TraceStopOp>(trace.op).getBroadcast();
      if (start.getBroadcast() && trace.unit != shim)
        write(host, trace.unit.at(UnitRegister::Timer), triggerOf(start, trace.unit, "") << 8);
    }
    auto [argument, offset] = bufferOf(host);
    for (const auto [sink, id] : llvm::zip(m_sinks, hostBds)) {
      startTransfer(host, sink, id, argument, offset);
      offset += Bytes(host.getBufferSize());
    }
    const auto broadcast = [&](std::int64_t line, const char *event) {
      write(host, shim.at(UnitRegister::Broadcast, line), eventOf(host, shim, event));
      write(host, shim.at(UnitRegister::Generate), eventOf(host, shim, event));
    };
    if (startLine) {
      write(host, shim.at(UnitRegister::Timer), eventOf(host, shim, "USER_EVENT_1") << 8);
      broadcast(*startLine, "USER_EVENT_1");
    }
    m_builder.setInsertionPointToEnd(&body);
    if (stopLine)
      broadcast(*stopLine, "USER_EVENT_0");
  }

  aie::DeviceOp m_device;
  Problems &m_warnings;
  TraceChannels m_channels;
  mlir::OpBuilder m_builder;
  std::vector<Trace> m_traces;
  std::map<TraceUnit, EventTable> m_events;
  llvm::StringMap<Settings> m_settings;
  /// Empty where the design routes its traces itself.
  llvm::SmallVector<ChannelId, 2> m_sinks;
  std::optional<Problem> m_problem;
};

} // namespace

Result<void> lowerTraces(aie::DeviceOp device, Problems &problems, TraceChannels channels) {
  return TraceLowering(device, problems, channels).run();
}

void registerTracePasses() {
  registerDeviceStep("move-traces-aside",
                     "Send traces out through the nearest column without cores",
                     [](aie::DeviceOp device, Problems &) {
                       moveTracesAside(device);
                       return Result<void>();
                     });
  registerDeviceStep(
      "lower-traces", "Replace the set-up of traces by routes and register writes",
      [](aie::DeviceOp device, Problems &problems) { return lowerTraces(device, problems); });
  registerDeviceStep("lower-traces-two-channels",
                     "The same, sharing the traces among both channels of the shim",
                     [](aie::DeviceOp device, Problems &problems) {
                       return lowerTraces(device, problems, TraceChannels::Two);
                     });
}

} // namespace sluice::passes

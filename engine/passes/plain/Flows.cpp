#include "engine/passes/plain/Flows.h"

#include "engine/binary/RegisterWrites.h"
#include "engine/ir/aiex/ShorthandOps.h"
#include "engine/passes/plain/ProblemKinds.h"
#include "engine/passes/plain/Restate.h"
#include "engine/program/routing/Router.h"
#include "engine/target/Switch.h"

#include <set>

namespace sluice::passes {
namespace {

Endpoint endAt(mlir::Value tile, Port port) {
  return {aie::tileIdOf(tile).value_or(TileId{}), port};
}

bool isTokenSink(Endpoint end) { return end == tokenSinkOf(end.tile.column); }

/// mlir-aie's router takes only one end of such a circuit through the shim's multiplexer.
bool loopsBack(Endpoint source, Endpoint destination) {
  return source.tile == destination.tile && source.tile.kind() == TileKind::Shim &&
         destination.port.bundle == Bundle::Dma;
}

/// A stream, or the packets of one ID in it.
using Stream = std::pair<Endpoint, std::optional<PacketId>>;

/// Rules match under masks, so the switches alone do not tell which IDs are in use.
std::set<Stream> streamsOf(aie::DeviceOp device, const Configuration &configuration,
                           const Commands &sequence) {
  std::set<Stream> streams;
  for (const Flow &flow : configuration.flows)
    streams.emplace(flow.source, flow.packet);
  for (const Flow &flow : recoverFlows(configuration.routing))
    if (flow.source.port.bundle == Bundle::Control)
      streams.emplace(flow.source, controllerIdOf(flow.source.tile));
  if (!device.getOps<aie::SwitchboxOp>().empty())
    for (const Command &command : llvm::concat<const Command>(configuration.setup, sequence))
      if (const auto *write = std::get_if<cmd::WriteBd>(&command.action);
          write && write->bd->packet)
        for (const Flow &flow : configuration.flows)
          if (flow.packet && flow.source.tile == write->tile &&
              flow.source.port.bundle == Bundle::Dma)
            streams.emplace(flow.source, write->bd->packet->id);
  return streams;
}

class FlowWriter {
public:
  explicit FlowWriter(aie::DeviceOp device)
      : m_device(device), m_builder(device.getBody()->getTerminator()),
        m_location(device.getLoc()) {}

  void write(Stream stream, const Routing &routing) {
    const auto [source, packet] = stream;
    const Route route = traceRoute(routing, source, packet);
    for (const Branch &branch : route.branches) {
      const bool isShimsTokens = source.port.bundle == Bundle::Control &&
                                 source.tile == branch.destination.tile &&
                                 isTokenSink(branch.destination);
      if (isShimsTokens)
        continue;
      if (packet && route.packetSwitched)
        writePacketFlow(stream, branch);
      else
        writeCircuit(source, branch.destination);
    }
  }

private:
  void writePacketFlow(Stream stream, const Branch &branch) {
    aie::PacketFlowOp &flow = m_packetFlows[{stream, branch.keepsHeader}];
    const bool isNew = !flow;
    if (isNew) {
      flow = aie::PacketFlowOp::create(m_builder, m_location, *stream.second);
      flow.setKeepPktHeader(branch.keepsHeader);
    }
    mlir::OpBuilder inside(flow.getBody()->getTerminator());
    if (isNew)
      aie::PacketSourceOp::create(inside, m_location, tileAt(m_device, stream.first.tile),
                                  stream.first.port);
    aie::PacketDestOp::create(inside, m_location, tileAt(m_device, branch.destination.tile),
                              branch.destination.port);
  }

  void writeCircuit(Endpoint source, Endpoint destination) {
    const Port port = loopsBack(source, destination) ? joinByHand(destination) : destination.port;
    aie::FlowOp::create(m_builder, m_location, tileAt(m_device, source.tile), source.port,
                        tileAt(m_device, destination.tile), port);
  }

  /// Sets the multiplexer for a shim's S2MM channel, and returns the port of the switch behind it.
  Port joinByHand(Endpoint channel) {
    aie::ShimMuxOp &mux = m_muxes[channel.tile];
    if (!mux) {
      mlir::OperationState state(m_location, aie::ShimMuxOp::getOperationName());
      aie::buildAnyOp(state, m_builder.getIndexType(), tileAt(m_device, channel.tile), {}, 1);
      mux = llvm::cast<aie::ShimMuxOp>(m_builder.create(state));
      aie::ShimMuxOp::ensureTerminator(mux.getConnections(), m_builder, m_location);
    }
    const Port port = switchPortOf(channel, Side::Master);
    mlir::OperationState state(m_location, aie::ConnectOp::getOperationName());
    state.addAttribute("source_bundle", aie::bundleAttr(m_device.getContext(), Bundle::North));
    state.addAttribute("source_channel", m_builder.getI32IntegerAttr(port.lane));
    state.addAttribute("dest_bundle", aie::bundleAttr(m_device.getContext(), Bundle::Dma));
    state.addAttribute("dest_channel", m_builder.getI32IntegerAttr(channel.port.lane));
    mlir::OpBuilder(mux.getBody()->getTerminator()).create(state);
    return port;
  }

  aie::DeviceOp m_device;
  mlir::OpBuilder m_builder;
  mlir::Location m_location;
  /// By whether the destinations get the header.
  std::map<std::pair<Stream, bool>, aie::PacketFlowOp> m_packetFlows;
  std::map<TileId, aie::ShimMuxOp> m_muxes;
};

} // namespace

bool routesAsWritten(aie::DeviceOp device, ir::Syntax syntax) {
  for (aie::PacketFlowOp flow : device.getOps<aie::PacketFlowOp>())
    if (syntax < ir::Syntax::August2026 &&
        !llvm::hasSingleElement(flow.getOps<aie::PacketSourceOp>()))
      return false;
  for (aie::FlowOp flow : device.getOps<aie::FlowOp>())
    if (const Endpoint end = endAt(flow.getDest(), flow.getDestPort());
        isTokenSink(end) || loopsBack(endAt(flow.getSource(), flow.getSourcePort()), end))
      return false;
  const bool hasPacketFlows = !device.getOps<aie::PacketFlowOp>().empty();
  for (aie::SwitchboxOp box : device.getOps<aie::SwitchboxOp>()) {
    std::set<Port> sources;
    for (aie::ConnectOp connect : box.getOps<aie::ConnectOp>())
      if (isTokenSink(endAt(box.getTile(), connect.getDestPort())) ||
          !sources.insert(connect.getSourcePort()).second)
        return false;
    for (aie::MasterSetOp master : box.getOps<aie::MasterSetOp>())
      if (hasPacketFlows || isTokenSink(endAt(box.getTile(), master.getDestPort())))
        return false;
  }
  return true;
}

Result<void> restateFlows(aie::DeviceOp device, const Configuration &configuration,
                          const Commands &sequence) {
  if (const auto change = llvm::find_if(sequence, binary::writesTo<reg::Switch>);
      change != sequence.end() && !device.getOps<aie::SwitchboxOp>().empty())
    return fail(problem::notExpressible,
                "this changes a switch, but mlir-aie has to route the design anew and may take "
                "other lanes; export the design as it was before routing",
                change->location);
  const std::set<Stream> streams = streamsOf(device, configuration, sequence);
  // From the end, as wires come after the switches that they refer to.
  for (mlir::Operation &op : llvm::make_early_inc_range(llvm::reverse(*device.getBody())))
    if (llvm::isa<aie::FlowOp, aie::PacketFlowOp, aiex::MulticastOp, aiex::BroadcastPacketOp,
                  aie::WireOp, aie::SwitchboxOp, aie::ShimMuxOp>(op))
      op.erase();
  FlowWriter writer(device);
  for (const Stream &stream : streams)
    writer.write(stream, configuration.routing);
  return {};
}

} // namespace sluice::passes

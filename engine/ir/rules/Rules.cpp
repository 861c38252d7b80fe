#include "engine/ir/rules/Rules.h"

#include "engine/ir/aie/DmaOps.h"
#include "engine/ir/aie/Format.h"
#include "engine/ir/rules/Checker.h"
#include "engine/target/Switch.h"

#include <llvm/ADT/TypeSwitch.h>

#include <set>

namespace sluice::ir {
namespace {

using mlir::Operation;

constexpr std::int64_t maxPacketType = 7;

void checkScheme(Checker &checker, Operation *op, TileKind kind,
                 std::optional<llvm::StringRef> scheme) {
  checker.require(!scheme || kind != TileKind::Shim, op,
                  "a shim has no memory, and so no allocation_scheme");
}

bool checkPlace(Checker &checker, Operation *op, std::int64_t column, std::int64_t row) {
  return checker.require(
      column >= 0 && column < checker.target.columns && row >= 0 && row < rowCount, op,
      "{0} has no tile ({1},{2}): its columns are 0 to {3} and its rows 0 to {4}", checker.target,
      column, row, checker.target.columns - 1, rowCount - 1);
}

void checkLogicalTile(Checker &checker, aie::LogicalTileOp tile) {
  if (!checkPlace(checker, tile, tile.getCol().value_or(0), tile.getRow().value_or(0)))
    return;
  if (const auto row = tile.getRow())
    checker.require(TileId{0, static_cast<int>(*row)}.kind() == tile.getKind(), tile,
                    "row {0} has no {1}", *row, tile.getKind());
  checkScheme(checker, tile, tile.getKind(), tile.getAllocationScheme());
}

void checkBuffer(Checker &checker, aie::BufferOp buffer) {
  if (!checker.requireTile(buffer, buffer.getTile()))
    return;
  checker.require(
      aie::tileKindOf(buffer.getTile()) != TileKind::Shim, buffer,
      "a shim has no memory; use an aie.external_buffer or an argument of the sequence");
  checker.require(aie::elementBitsOf(buffer.getType()) > 0 && aie::sizeOf(buffer.getType()), buffer,
                  "this buffer's type has no size");
  // A BD's offset can make up for the address, and is checked with it. A sequence's writes cannot.
  checker.require(
      aie::tileKindOf(buffer.getTile()) != TileKind::Memtile || !buffer.getAligned() ||
          !buffer->use_empty() || buffer.getAddress().value_or(0) % bytesPerWord == 0,
      buffer,
      "a memtile's memory is reached in whole words, so this address must be a multiple of 4");
  if (const auto initial = buffer.getInitialValue(); initial && !checker.failed())
    checker.require(initial->getNumElements() == buffer.getType().getNumElements(), buffer,
                    "the initial value has {0} elements, and the buffer {1}",
                    initial->getNumElements(), buffer.getType().getNumElements());
}

void checkLock(Checker &checker, aie::LockOp lock) {
  if (!checker.requireTile(lock, lock.getTile()))
    return;
  checker.require(lock.getLockID().value_or(0) >= 0 && lock.getInit() >= 0, lock,
                  "a lock's ID and initial value cannot be negative");
  const TileKind kind = *aie::tileKindOf(lock.getTile());
  if (lock.getLockID() >= resourcesOf(kind).locks)
    checker.report(problem::locksExhausted, lock,
                   text("a {0} has locks 0 to {1}, so there is no lock {2}", kind,
                        resourcesOf(kind).locks - 1, *lock.getLockID()));
}

void checkCore(Checker &checker, aie::CoreOp core) {
  if (!checker.requireTile(core, core.getTile(), TileKind::Core))
    return;
  checker.require(core.getStackSize() > 0, core, "stack_size must be positive");
  if (core.getStackSize() >= resourcesOf(TileKind::Core).memory.count)
    checker.report(problem::memoryExhausted, core,
                   text("a stack of {0} bytes leaves the tile no memory", core.getStackSize()));
  const auto tile = aie::tileIdOf(core.getTile());
  if (!tile)
    return;
  const mlir::Attribute key =
      aie::literalAttr(core.getContext(), tile->column * rowCount + tile->row);
  checker.require(checker.claims.insert({"core", key}).second, core, "{0} already has a core",
                  *tile);
  core.walk([&](Operation *op) {
    for (const mlir::Value operand : op->getOperands())
      if (const auto owner = ownerOf(operand); owner && !llvm::isa<aie::CoreOp>(op))
        checker.require(
            aie::coreReaches(*tile, *owner), op,
            "the core on {0} cannot reach the memory and locks of {1}, only its own and "
            "those of the core tiles to its west, north and south",
            *tile, *owner);
  });
}

void checkCascade(Checker &checker, aie::CascadeFlowOp flow) {
  if (!checker.requireTile(flow, flow.getSourceTile(), TileKind::Core) ||
      !checker.requireTile(flow, flow.getDestTile(), TileKind::Core))
    return;
  const auto from = aie::tileIdOf(flow.getSourceTile());
  const auto to = aie::tileIdOf(flow.getDestTile());
  if (from && to)
    checker.require(
        *to == TileId{from->column + 1, from->row} || *to == TileId{from->column, from->row - 1},
        flow, "a cascade leads to the next tile east or south, which {0} is not for {1}", *to,
        *from);
}

void checkEnd(Checker &checker, Operation *op, mlir::Value tile, Bundle bundle, std::int64_t lane) {
  if (!checker.requireTile(op, tile))
    return;

  checker.require(lane >= 0 && lane < maxPortsPerSide, op, "no tile has a port {0} {1}", bundle,
                  lane);
}

void checkPacketFlow(Checker &checker, aie::PacketFlowOp flow) {
  checker.require(flow.getID() >= 0 && flow.getID() < packetIdCount, flow,
                  "packet IDs are 0 to {0}", packetIdCount - 1);
  checker.require(!flow.getOps<aie::PacketSourceOp>().empty() &&
                      !flow.getOps<aie::PacketDestOp>().empty(),
                  flow, "a packet flow needs a source and a destination");
  for (Operation &op : flow.getOps())
    checker.require(llvm::isa<aie::PacketSourceOp, aie::PacketDestOp, aie::EndOp>(op), &op,
                    "a packet flow holds only sources and destinations");
}

void checkSwitchbox(Checker &checker, aie::SwitchboxOp box) {
  if (!checker.requireTile(box, box.getTile()))
    return;
  const TileKind kind = *aie::tileKindOf(box.getTile());
  std::set<Port> driven;
  std::set<Port> circuits;
  std::set<Port> ruled;
  const auto exists = [&](Operation *op, Side side, Port port) {
    return checker.require(portIndexOf(kind, side, port).has_value(), op,
                           "a {0}'s switch has no {1} {2} {3}", kind,
                           side == Side::Slave ? "input" : "output", port.bundle, port.lane);
  };
  const auto drive = [&](Operation *op, Port port) {
    return exists(op, Side::Master, port) &&
           checker.require(driven.insert(port).second, op, "output {0} {1} is driven twice",
                           port.bundle, port.lane);
  };
  const char *const both = "input {0} {1} cannot carry both a circuit and packets";
  for (Operation &op : box.getOps())
    llvm::TypeSwitch<Operation *>(&op)
        .Case([&](aie::ConnectOp connect) {
          const Port from = connect.getSourcePort();
          const Port to = connect.getDestPort();
          if (exists(connect, Side::Slave, from) && drive(connect, to))
            checker.require(canConnect(kind, from, to), connect,
                            "a {0}'s switch cannot connect {1} {2} to {3} {4}", kind, from.bundle,
                            from.lane, to.bundle, to.lane);
          circuits.insert(from);
          checker.require(!ruled.contains(from), connect, both, from.bundle, from.lane);
        })
        .Case([&](aie::AmselOp amsel) {
          checker.require(amsel.getArbiterID() >= 0 && amsel.getArbiterID() < arbitersPerSwitch &&
                              amsel.getMsel() >= 0 && amsel.getMsel() < selectorsPerArbiter,
                          amsel, "a switch has {0} arbiters with {1} selectors each",
                          arbitersPerSwitch, selectorsPerArbiter);
        })
        .Case([&](aie::MasterSetOp master) {
          drive(master, master.getDestPort());
          std::set<std::int64_t> arbiters;
          for (const mlir::Value value : master.getAmsels())
            if (auto amsel = value.getDefiningOp<aie::AmselOp>();
                checker.require(amsel != nullptr, master, "expected an aie.amsel"))
              arbiters.insert(amsel.getArbiterID());
          checker.require(arbiters.size() <= 1, master, "an output belongs to one arbiter");
        })
        .Case([&](aie::PacketRulesOp rules) {
          const Port from = rules.getSourcePort();
          exists(rules, Side::Slave, from);
          ruled.insert(from);
          checker.require(!circuits.contains(from), rules, both, from.bundle, from.lane);
          checker.require(llvm::range_size(rules.getOps<aie::RuleOp>()) <= rulesPerPort, rules,
                          "a port has at most {0} rules", rulesPerPort);
          for (aie::RuleOp rule : rules.getOps<aie::RuleOp>())
            checker.require(rule.getAmsel().getDefiningOp<aie::AmselOp>() != nullptr, rule,
                            "expected an aie.amsel");
        });
}

} // namespace

void Checker::report(ProblemKind kind, Operation *op, const std::string &message) {
  if (!std::exchange(m_failed, true))
    emitProblem(op->getLoc(), kind) << message;
}

bool Checker::requireTile(Operation *op, mlir::Value tile, std::optional<TileKind> kind) {
  const auto actual = tile ? aie::tileKindOf(tile) : std::nullopt;
  const llvm::StringRef name = op->getName().getStringRef();
  return require(actual.has_value(), op, "{0} needs an aie.tile", name) &&
         require(!kind || kind == actual, op, "{0} needs a {1}, not a {2}", name,
                 kind.value_or(*actual), *actual);
}

bool Checker::requireChannel(Operation *op, TileKind kind, std::int64_t index) {
  const int count = resourcesOf(kind).channelsPerDirection;
  if (index >= count)
    report(problem::channelsExhausted, op,
           text("a {0} has {1} channels in each direction, so there is no channel {2}", kind, count,
                index));
  return require(index >= 0, op, "channels are numbered from 0");
}

bool Checker::requirePacket(Operation *op, aie::PacketAttr packet) {
  return !packet ||
         require(packet.getPacketType() >= 0 && packet.getPacketType() <= maxPacketType &&
                     packet.getId() >= 0 && packet.getId() < packetIdCount,
                 op, "a packet needs a type from 0 to {0} and an ID from 0 to {1}", maxPacketType,
                 packetIdCount - 1);
}

std::optional<TileId> ownerOf(mlir::Value resource) {
  Operation *op = resource.getDefiningOp();
  if (!llvm::isa_and_present<aie::BufferOp, aie::LockOp>(op))
    return std::nullopt;
  return aie::tileIdOf(op->getOperand(0));
}

bool checkArrayOp(Checker &checker, Operation *op) {
  bool handled = true;
  llvm::TypeSwitch<Operation *>(op)
      .Case([&](aie::TileOp tile) {
        if (checkPlace(checker, op, tile.getCol(), tile.getRow()))
          checkScheme(checker, op, tile.getId().kind(), tile.getAllocationScheme());
      })
      .Case([&](aie::LogicalTileOp tile) { checkLogicalTile(checker, tile); })
      .Case([&](aie::BufferOp buffer) { checkBuffer(checker, buffer); })
      .Case([&](aie::LockOp lock) { checkLock(checker, lock); })
      .Case([&](aie::CoreOp core) { checkCore(checker, core); })
      .Case([&](aie::FlowOp flow) {
        checkEnd(checker, op, flow.getSource(), flow.getSourceBundle(), flow.getSourceChannel());
        checkEnd(checker, op, flow.getDest(), flow.getDestBundle(), flow.getDestChannel());
      })
      .Case([&](aie::PacketFlowOp flow) { checkPacketFlow(checker, flow); })
      .Case<aie::PacketSourceOp, aie::PacketDestOp>([&](auto end) {
        checkEnd(checker, op, end.getTile(), end.getBundle(), end.getChannel());
      })
      .Case([&](aie::SwitchboxOp box) { checkSwitchbox(checker, box); })
      .Case([&](aie::ShimMuxOp mux) { checker.requireTile(op, mux.getTile(), TileKind::Shim); })
      .Case([&](aie::CascadeFlowOp flow) { checkCascade(checker, flow); })
      .Case([&](aie::ConfigureCascadeOp cascade) {
        checker.requireTile(op, cascade.getTile(), TileKind::Core);
        checker.require(
            llvm::is_contained({Bundle::North, Bundle::West}, cascade.getInputDir()) &&
                llvm::is_contained({Bundle::South, Bundle::East}, cascade.getOutputDir()),
            op, "a cascade comes from North or West, and goes South or East");
      })
      .Default([&](Operation *) { handled = false; });
  if (handled && !llvm::isa<aie::PacketSourceOp, aie::PacketDestOp, aie::BufferOp, aie::LockOp>(op))
    checker.require(op->getParentOp() == checker.device, op, "{0} belongs directly in the device",
                    op->getName().getStringRef());
  return handled;
}

mlir::LogicalResult checkRules(aie::DeviceOp device) {
  Checker checker(device);
  const auto visit = [&](Operation *op) {
    const llvm::StringRef dialect = op->getName().getDialectNamespace();
    if (dialect == "aiex")
      checkSequenceOp(checker, op);
    else if (dialect == "aie" && !checkDmaOp(checker, op) && !checkFifoOp(checker, op))
      checkArrayOp(checker, op);
    return checker.failed() ? mlir::WalkResult::interrupt() : mlir::WalkResult::advance();
  };
  return mlir::failure(device.getBody()->walk<mlir::WalkOrder::PreOrder>(visit).wasInterrupted());
}

} // namespace sluice::ir

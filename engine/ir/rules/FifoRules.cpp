#include "engine/ir/aie/FifoOps.h"
#include "engine/ir/rules/Checker.h"

#include <llvm/ADT/TypeSwitch.h>

namespace sluice::ir {
namespace {

using aie::FifoOp;
using mlir::Operation;

constexpr std::int64_t maxIterations = 256;

bool isSameTile(mlir::Value a, mlir::Value b) {
  return a == b || (aie::tileIdOf(a) && aie::tileIdOf(a) == aie::tileIdOf(b));
}

bool hasEndOn(FifoOp fifo, aie::FifoPort port, mlir::Value tile) {
  const auto isThere = [&](mlir::Value end) { return isSameTile(end, tile); };
  return port == aie::FifoPort::Produce ? isThere(fifo.getProducerTile())
                                        : llvm::any_of(fifo.getConsumerTiles(), isThere);
}

void checkEnd(Checker &checker, FifoOp fifo, int end) {
  if (!checker.requireTile(fifo, fifo.getTile(end)))
    return;
  const TileKind kind = *aie::tileKindOf(fifo.getTile(end));
  const mlir::MemRefType type = fifo.getObjectType(end);
  checker.require(fifo.getDepth(end) >= 0, fifo, "a fifo's depth cannot be negative");
  checker.require(aie::sizeOf(type) > Bytes(0), fifo, "a fifo's objects need a static size");
  checker.require(kind != TileKind::Shim || !fifo.getDimensions(end), fifo,
                  "a shim end takes no dimensions; give them to its transfer in the sequence");
  if (const auto port = fifo.getPinnedPort(end); port && port->bundle == Bundle::Core)
    checker.require(kind == TileKind::Core && fifo.getEndCount() == 2 && !fifo.getDimensions(end) &&
                        (port->lane == 0 || port->lane == 1) &&
                        (end != 0 || (!fifo.getRepeatCount() && !fifo.getInitValues())),
                    fifo,
                    "a stream end needs a core tile, port 0 or 1, one consumer, and no dimensions, "
                    "repeats or initial values");
  else if (port)
    checker.requireChannel(fifo, kind, port->lane);
}

void checkFifo(Checker &checker, FifoOp fifo) {
  for (int end = 0; end < fifo.getEndCount(); ++end)
    checkEnd(checker, fifo, end);
  if (!checker.require(fifo->getParentOp() == checker.device, fifo,
                       "a fifo belongs directly in the device"))
    return;
  const TileKind producer = *aie::tileKindOf(fifo.getProducerTile());
  const mlir::MemRefType sent = fifo.getObjectType(0);
  const mlir::MemRefType received = fifo.getObjectType(1);
  checker.require(sent.getElementType() == received.getElementType() &&
                      sent.getNumElements() % received.getNumElements() == 0,
                  fifo,
                  "the consumers' object must be a whole fraction of the producer's, with the same "
                  "element type");
  checker.require(fifo.getRepeatCount().value_or(1) >= 1, fifo,
                  "a fifo's repeat_count is at least 1, which means once");
  checker.require(producer != TileKind::Shim || (!fifo.getRepeatCount() && !fifo.getInitValues()),
                  fifo, "a shim producer has no buffers to repeat or to initialise");
  checker.require(fifo.getAieStream().has_value() == fifo.getAieStreamPort().has_value(), fifo,
                  "aie_stream and aie_stream_port go together");
  checker.require(!fifo.getPlio(), fifo, "NPUs have no PLIO ports");
  if (const auto laps = fifo.getIterCount()) {
    checker.require(*laps >= 1 && *laps <= maxIterations, fifo, "iter_count is from 1 to {0}",
                    maxIterations);
    checker.require(
        llvm::any_of(fifo->getOperands(),
                     [](mlir::Value tile) { return aie::tileKindOf(tile) == TileKind::Memtile; }),
        fifo, "iter_count needs an end on a memtile");
  }
  checker.require(fifo.getPadValue() == 0 ||
                      (fifo.getPadDimensions() && checker.target.chip == Chip::Npu2),
                  fifo, "padValue needs padDimensions, and npu2");
  if (const auto values = fifo.getInitValues()) {
    checker.require(std::ssize(*values) == fifo.getDepth(0), fifo,
                    "a fifo of depth {0} needs as many initial values, not {1}", fifo.getDepth(0),
                    values->size());
    for (const mlir::Attribute value : *values) {
      const auto elements = llvm::dyn_cast<mlir::ElementsAttr>(value);
      checker.require(elements && elements.getNumElements() == sent.getNumElements(), fifo,
                      "each initial value must fill an object");
    }
  }
}

void checkOffsets(Checker &checker, aie::FifoLinkOp link, mlir::ArrayAttr offsets,
                  std::size_t branches, FifoOp wide) {
  if (!checker.require(offsets.size() == branches, link,
                       "a link with {0} branches needs as many offsets, not {1}", branches,
                       offsets.size()))
    return;
  for (const auto offset : offsets.getAsRange<mlir::IntegerAttr>())
    checker.require(
        offset.getInt() >= 0 && offset.getInt() <= wide.getObjectType(0).getNumElements(), link,
        "offset {0} is outside the objects of @{1}", offset.getInt(), wide.getSymName());
}

void checkLink(Checker &checker, aie::FifoLinkOp link) {
  const auto resolve = [&](mlir::ArrayAttr names) {
    llvm::SmallVector<FifoOp> fifos;
    for (const auto name : names.getAsRange<mlir::FlatSymbolRefAttr>()) {
      fifos.push_back(checker.requireSymbol<FifoOp>(link, name, "fifo"));
      checker.require(checker.claims.insert({"link", name}).second, link,
                      "@{0} is already in a link", name.getValue());
      // The fifo may come later in the text.
      if (!checker.failed())
        checkFifo(checker, fifos.back());
    }
    return fifos;
  };
  auto inputs = resolve(link.getFifoIns());
  auto outputs = resolve(link.getFifoOuts());
  if (!checker.require(!inputs.empty() && !outputs.empty() &&
                           (inputs.size() == 1 || outputs.size() == 1),
                       link, "a link has one input or one output, or one of each"))
    return;
  const mlir::Value shared = outputs.front().getProducerTile();
  for (FifoOp fifo : inputs)
    checker.require(hasEndOn(fifo, aie::FifoPort::Consume, shared), link,
                    "@{0} does not end on the tile where @{1} begins", fifo.getSymName(),
                    outputs.front().getSymName());
  for (FifoOp fifo : outputs) {
    checker.require(hasEndOn(fifo, aie::FifoPort::Produce, shared), link,
                    "a link's outputs must begin on one tile");
    checker.require(fifo.getRepeatCount().value_or(1) ==
                        outputs.front().getRepeatCount().value_or(1),
                    link, "a link's outputs need the same repeat_count");
  }
  checker.require(aie::tileKindOf(shared) != TileKind::Shim, link,
                  "a shim has no memory for a link");
  if (link.getMode())
    return;
  if (inputs.size() > 1)
    checkOffsets(checker, link, link.getSrcOffsets(), inputs.size(), outputs.front());
  if (outputs.size() > 1)
    checkOffsets(checker, link, link.getDstOffsets(), outputs.size(), inputs.front());
}

/// An acquire or a release.
template <typename Op>
FifoOp checkUse(Checker &checker, Op use) {
  FifoOp fifo = checker.requireSymbol<FifoOp>(use, use.getObjFifoNameAttr(), "fifo");
  auto core = use->template getParentOfType<aie::CoreOp>();
  if (!checker.require(core != nullptr, use, "only a core acquires and releases objects") ||
      !checker.require(use.getSize() >= 0, use, "the number of objects cannot be negative") ||
      !checker.require(hasEndOn(fifo, use.getPort(), core.getTile()), use,
                       "this core's tile is not a {0} of @{1}",
                       use.getPort() == aie::FifoPort::Produce ? "producer" : "consumer",
                       fifo.getSymName()))
    return nullptr;
  return fifo;
}

void checkAcquire(Checker &checker, aie::FifoAcquireOp acquire) {
  FifoOp fifo = checkUse(checker, acquire);
  if (!fifo)
    return;
  const mlir::MemRefType object =
      fifo.getObjectType(acquire.getPort() == aie::FifoPort::Produce ? 0 : 1);
  const mlir::TypeRange types = acquire.getResultTypes();
  const bool isSubview =
      types.size() == 1 && types.front() == aie::SubviewType::get(acquire.getContext(), object);
  checker.require(isSubview || (std::ssize(types) == acquire.getSize() &&
                                llvm::count(types, object) == acquire.getSize()),
                  acquire, "this gives {0} of type {1}", plural(acquire.getSize(), "object"),
                  mlir::Type(object));
  for (Operation *user : acquire->getUsers())
    checker.require(!isSubview || llvm::isa<aie::FifoAccessOp>(user), user,
                    "a subview can only be accessed");
}

void checkAccess(Checker &checker, aie::FifoAccessOp access) {
  auto acquire = access.getSubview().getDefiningOp<aie::FifoAcquireOp>();
  if (checker.require(acquire != nullptr, access, "a subview must come straight from an acquire"))
    checker.require(access.getIndex() >= 0 && access.getIndex() < acquire.getSize(), access,
                    "there is no object {0} among the {1} acquired", access.getIndex(),
                    acquire.getSize());
  checker.require(access.getType() == access.getSubview().getType().getElementType(), access,
                  "the result must have the type of the subview's objects");
}

} // namespace

bool checkFifoOp(Checker &checker, Operation *op) {
  bool handled = true;
  llvm::TypeSwitch<Operation *>(op)
      .Case([&](FifoOp fifo) { checkFifo(checker, fifo); })
      .Case([&](aie::FifoLinkOp link) { checkLink(checker, link); })
      .Case([&](aie::FifoAcquireOp acquire) { checkAcquire(checker, acquire); })
      .Case([&](aie::FifoReleaseOp release) { checkUse(checker, release); })
      .Case([&](aie::FifoAccessOp access) { checkAccess(checker, access); })
      .Case([&](aie::FifoAllocateOp allocate) {
        FifoOp fifo = checker.requireSymbol<FifoOp>(op, allocate.getObjFifoNameAttr(), "fifo");
        if (checker.requireTile(op, allocate.getDelegateTile()))
          checker.require(
              fifo.getEndCount() == 2 && !fifo.getVia_DMA() && !fifo.getRepeatCount() &&
                  !fifo.getDimensions(0) && !fifo.getAieStream(),
              op,
              "only a fifo with one consumer, and without via_DMA, repeats, dimensions or "
              "streams, can be given a tile");
        checker.require(checker.claims.insert({"allocate", allocate.getObjFifoNameAttr()}).second,
                        op, "@{0} has already been given a tile", allocate.getObjFifoName());
      })
      .Case([&](aie::FifoExternalBuffersOp external) {
        checker.requireSymbol<FifoOp>(op, external.getObjFifoNameAttr(), "fifo");
        checker.requireTile(op, external.getTile(), TileKind::Shim);
        for (const mlir::Value buffer : external.getBuffers())
          checker.require(buffer.getDefiningOp<aie::ExternalBufferOp>() != nullptr, op,
                          "expected an aie.external_buffer");
      })
      .Default([&](Operation *) { handled = false; });
  return handled;
}

} // namespace sluice::ir

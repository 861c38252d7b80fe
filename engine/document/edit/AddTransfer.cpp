#include "engine/document/Parsed.h"
#include "engine/document/ProblemKinds.h"
#include "engine/document/edit/Channels.h"
#include "engine/ir/Locations.h"
#include "engine/ir/Writer.h"
#include "engine/target/Text.h"

#include <mlir/AsmParser/AsmParser.h>
#include <mlir/Dialect/Arith/IR/Arith.h>

namespace sluice::document {
namespace edit {
namespace {

using Role = SetLock::Role;

constexpr std::int64_t maxElements = std::numeric_limits<std::int32_t>::max();

tl::unexpected<Problem> cannotAdd(std::string why) {
  return fail(problem::cannotEdit, std::move(why));
}

/// The one that the snapshot shows, or the first.
template <typename Op>
Op chosen(mlir::Operation *parent, llvm::StringRef name) {
  Op found;
  parent->walk([&](Op op) {
    if (!found || op.getName() == name)
      found = op;
  });
  return found;
}

Result<aie::DeviceOp> deviceOf(const ir::Source &parsed, const Snapshot &snapshot) {
  if (auto device = chosen<aie::DeviceOp>(parsed.module.get(), snapshot.device))
    return device;
  return cannotAdd("transfers can be added only to an aie.device");
}

mlir::Value tileAt(aie::DeviceOp device, TileId id) {
  for (aie::TileOp tile : device.getOps<aie::TileOp>())
    if (tile.getId() == id)
      return tile;
  return nullptr;
}

bool isEndOf(const Flow &flow, ChannelId channel) {
  return channel.direction == Direction::MM2S
             ? flow.source == endpointOf(channel)
             : llvm::is_contained(flow.destinations, endpointOf(channel));
}

bool isFree(const Snapshot &snapshot, aie::DeviceOp device, ChannelId channel) {
  if (channel.index < 0 || channel.index >= resourcesOf(channel.tile.kind()).channelsPerDirection)
    return false;
  const mlir::Value tile = tileAt(device, channel.tile);
  return !(tile && isMentioned(device, {tile, channel.direction, channel.index})) &&
         llvm::none_of(snapshot.transfers,
                       [&](const Transfer &transfer) {
                         return llvm::is_contained(transfer.channels, channel);
                       }) &&
         llvm::none_of(snapshot.program.configurations.front().flows,
                       [&](const Flow &flow) { return isEndOf(flow, channel); });
}

/// Whether no name in the text is the stem, or the stem with a suffix.
bool isFreeStem(std::string_view source, const std::string &stem) {
  for (const char sigil : {'%', '@', '"'}) {
    const std::string name = sigil + stem;
    for (std::size_t at = source.find(name); at != std::string_view::npos;
         at = source.find(name, at + 1))
      if (at + name.size() < source.size() && !llvm::isAlnum(source[at + name.size()]))
        return false;
  }
  return true;
}

/// The buffers of one end, and the locks that its BDs take and give.
struct Storage {
  std::vector<mlir::Value> buffers;
  mlir::Value taken;
  mlir::Value given;
};

/// For the chain that runs on the other side of the buffers and locks of `bd`'s.
std::optional<Storage> counterpartOf(aie::DmaBdOp bd) {
  Storage storage;
  for (aie::DmaBdOp member : chainOf(bd).value_or(Chain()).bds) {
    if (!llvm::is_contained(storage.buffers, member.getBuffer()))
      storage.buffers.push_back(member.getBuffer());
    for (const auto &[role, lock] :
         {std::pair(Role::Acquire, &storage.given), std::pair(Role::Release, &storage.taken)}) {
      aie::UseLockOp use = lockUseOf(member, role);
      if (use && ((*lock && *lock != use.getLock()) || aie::constantOf(use.getMixedAmount()) != 1))
        return std::nullopt;
      if (use)
        *lock = use.getLock();
    }
  }
  return storage.taken && storage.given ? std::optional(storage) : std::nullopt;
}

/// A ring on `tile` whose buffers nothing serves from the other side.
const Transfer *loneRing(const Draft &draft, TileId tile, Direction direction) {
  for (const Transfer &transfer : draft.snapshot().transfers) {
    if (transfer.kind != Transfer::Kind::ChainBd || transfer.channels.empty() ||
        tile.kind() == TileKind::Shim || transfer.channels.front().tile != tile ||
        transfer.channels.front().direction != direction)
      continue;
    const std::optional<Storage> storage =
        counterpartOf(llvm::cast<aie::DmaBdOp>(*draft.find(transfer.location)));
    if (storage && llvm::all_of(storage->taken.getUsers(), [](mlir::Operation *user) {
          auto use = llvm::dyn_cast<aie::UseLockOp>(user);
          return use && use.isRelease();
        }))
      return &transfer;
  }
  return nullptr;
}

/// The elements that the host moves at the far end of a channel's flow, or 0.
std::int64_t hostElementsFor(const Snapshot &snapshot, ChannelId channel) {
  std::int64_t elements = 0;
  for (const Flow &flow : snapshot.program.configurations.front().flows) {
    const auto isEnd = [&](ChannelId end) { return isEndOf(flow, end); };
    for (const Transfer &transfer : snapshot.transfers)
      if (transfer.kind == Transfer::Kind::Memcpy && isEnd(channel) &&
          llvm::any_of(transfer.channels, isEnd))
        elements += transfer.length->value * transfer.instances;
  }
  return elements;
}

Result<Add> propose(const Draft &draft, aie::DeviceOp device, TileId from, TileId to) {
  const Snapshot &snapshot = draft.snapshot();
  Add add{.from = {from, Direction::MM2S}, .to = {to, Direction::S2MM}, .layout = {{16, 16}}};
  for (ChannelId *channel : {&add.from, &add.to}) {
    if (!device.getTarget().contains(channel->tile))
      return cannotAdd(text("{0} has no {1}", device.getTarget(), channel->tile));
    while (!isFree(snapshot, device, *channel))
      if (++channel->index >= resourcesOf(channel->tile.kind()).channelsPerDirection)
        return cannotAdd(
            text("all {0} channels of {1} are in use", channel->direction, channel->tile));
  }
  const char *stem = from.kind() == TileKind::Shim ? "in"
                     : to.kind() == TileKind::Shim ? "out"
                                                   : "move";
  for (int number = 0; add.name.empty() || !isFreeStem(snapshot.source.bytes, add.name); ++number)
    add.name = text("{0}{1}", stem, number);

  const Transfer *filling = loneRing(draft, from, Direction::S2MM);
  const Transfer *draining = from == to ? nullptr : loneRing(draft, to, Direction::MM2S);
  if (filling != nullptr)
    add.sendsFrom = filling->location;
  if (draining != nullptr)
    add.receivesInto = draining->location;
  if (const Transfer *partner = filling != nullptr ? filling : draining) {
    add.layout = partner->layout;
    const std::int64_t objects = hostElementsFor(snapshot, partner->channels.front()) /
                                 std::max<std::int64_t>(llvm::product_of(add.layout.shape), 1);
    add.objects = static_cast<int>(std::clamp<std::int64_t>(objects, 1, maxElements));
  }
  return add;
}

/// Checks what can be told before anything is built, and gives the type of one object.
Result<mlir::MemRefType> objectTypeOf(const Snapshot &snapshot, aie::DeviceOp device,
                                      const Add &add) {
  if (add.name.empty() || llvm::isDigit(add.name.front()) ||
      !llvm::all_of(add.name, [](char c) { return llvm::isAlnum(c) || c == '_'; }))
    return cannotAdd(
        "a name is made of letters, digits and underscores, and does not start with a digit");
  if (!isFreeStem(snapshot.source.bytes, add.name))
    return cannotAdd(text("the name {0} is already in use", add.name));
  if (add.from.direction != Direction::MM2S || add.to.direction != Direction::S2MM)
    return cannotAdd("a transfer goes from an MM2S channel to an S2MM channel");
  for (const ChannelId channel : {add.from, add.to})
    if (!device.getTarget().contains(channel.tile) || !isFree(snapshot, device, channel))
      return cannotAdd(text("{0} is in use, or does not exist", channel));

  std::vector<Step> extents{{add.objects, 0}};
  for (const std::int64_t extent : add.layout.shape)
    extents.push_back({extent, 0});
  if (llvm::any_of(extents, [](const Step &extent) { return extent.size < 1; }) ||
      volumeOf(extents) == unknown || volumeOf(extents) > maxElements)
    return cannotAdd(text("a transfer moves from 1 to {0} elements", maxElements));
  if (add.depth < 1 || add.depth > maxLockValue)
    return cannotAdd(text("the depth must be from 1 to {0}", maxLockValue));

  Problems ignored;
  const ir::ProblemCollector collector(*device.getContext(), ignored, problem::cannotEdit);
  const mlir::Type element = mlir::parseType(add.layout.elementType, device.getContext());
  if (!element || !mlir::BaseMemRefType::isValidElementType(element))
    return cannotAdd(text("{0} is not a type of element", add.layout.elementType));
  const auto type = mlir::MemRefType::get(add.layout.shape, element);
  if (aie::elementBitsOf(type) == 0 ||
      type.getNumElements() * aie::elementBitsOf(type) % (8 * bytesPerWord) != 0)
    return cannotAdd("an object must be a whole number of 32-bit words");
  return type;
}

std::string hostNameOf(const Add &add, ChannelId end) {
  const bool bothOnHost = add.from.tile.row == 0 && add.to.tile.row == 0;
  if (!bothOnHost)
    return add.name;
  return add.name + (end.direction == Direction::MM2S ? "_src" : "_dst");
}

/// The text with an argument for each end on a shim. This is done apart from the rest, since the
/// editor would print the whole sequence anew for it. Lines keep their numbers.
Result<std::string> withHostBuffers(const ir::Source &parsed, aie::RuntimeSequenceOp sequence,
                                    const Add &add, mlir::MemRefType object) {
  std::string arguments;
  for (const ChannelId end : {add.from, add.to})
    if (end.tile.kind() == TileKind::Shim)
      llvm::raw_string_ostream(arguments)
          << ", %" << hostNameOf(add, end) << ": "
          << mlir::MemRefType::get({object.getNumElements() * add.objects},
                                   object.getElementType());
  const std::string_view source = parsed.map->text();
  if (arguments.empty() || !sequence)
    return std::string(source);

  const ir::ByteRange range = *parsed.map->rangeOf(sequence);
  std::size_t close = source.find_first_of("({", range.begin);
  if (source[range.begin] == '"' || source[close] != '(')
    return refuse("an argument can be added only to a sequence that is not in generic form",
                  sequence);
  for (int depth = 1; depth > 0 && close + 1 < range.end;) {
    const char next = source[++close];
    depth += (next == '(' ? 1 : 0) - (next == ')' ? 1 : 0);
  }
  if (sequence.getBody()->getNumArguments() == 0)
    arguments.erase(0, 2);
  return ir::applied(source, {{{close, close}, arguments}});
}

aie::RuntimeSequenceOp createSequence(aie::DeviceOp device) {
  auto builder = mlir::OpBuilder::atBlockTerminator(device.getBody());
  auto sequence = aie::RuntimeSequenceOp::create(builder, builder.getUnknownLoc(),
                                                 mlir::TypeRange(), mlir::ValueRange());
  sequence.getBodyRegion().emplaceBlock();
  return sequence;
}

class TransferBuilder {
public:
  TransferBuilder(Draft &draft, aie::DeviceOp device, const Add &add, mlir::MemRefType object)
      : m_draft(draft), m_device(device), m_add(add), m_object(object), m_builder(draft.context()),
        m_sequence(chosen<aie::RuntimeSequenceOp>(device, draft.snapshot().sequence)) {}

  Result<void> build() {
    const mlir::Value from = tile(m_add.from.tile);
    const mlir::Value to = tile(m_add.to.tile);
    afterLast<aie::TileOp, aie::FlowOp>();
    aie::FlowOp::create(m_builder, nowhere(), from, endpointOf(m_add.from).port, to,
                        endpointOf(m_add.to).port);
    return buildEnd(from, m_add.from, m_add.sendsFrom).and_then([&] {
      return buildEnd(to, m_add.to, m_add.receivesInto);
    });
  }

private:
  mlir::Location nowhere() { return m_builder.getUnknownLoc(); }
  mlir::Location named(const std::string &name) { return ir::named(name, nowhere()); }

  /// Puts the builder after the device's last op of these kinds, or at its start.
  template <typename... Kinds>
  void afterLast() {
    m_builder.setInsertionPointToStart(m_device.getBody());
    for (mlir::Operation &op : *m_device.getBody())
      if (llvm::isa<Kinds...>(op))
        m_builder.setInsertionPointAfter(&op);
  }

  mlir::Value tile(TileId id) {
    if (const mlir::Value existing = tileAt(m_device, id))
      return existing;
    afterLast<aie::TileOp>();
    return aie::TileOp::create(m_builder, nowhere(), id);
  }

  Result<void> buildEnd(mlir::Value tile, ChannelId channel,
                        std::optional<SourceLocation> partner) {
    if (channel.tile.kind() == TileKind::Shim)
      return buildHostEnd(tile, channel);
    if (!partner) {
      buildRing(tile, channel, newStorage(tile, channel));
      return {};
    }
    return m_draft.find(*partner).and_then([&](mlir::Operation *op) -> Result<void> {
      auto bd = llvm::dyn_cast<aie::DmaBdOp>(op);
      const std::optional<Storage> storage = bd ? counterpartOf(bd) : std::nullopt;
      if (!storage)
        return refuse("only the buffers of a chain with one pair of locks can be shared", op);
      buildRing(tile, channel, *storage);
      return {};
    });
  }

  /// Before the first op that needs them, which is the tile's DMA program if it has one.
  void prepareDeclarations(mlir::Value tile) {
    m_builder.setInsertionPointAfterValue(tile);
    for (mlir::Operation *op = tile.getDefiningOp(); op != nullptr && op != containerOf(tile);
         op = op->getNextNode())
      if (llvm::isa<aie::TileOp, aie::BufferOp, aie::LockOp>(op))
        m_builder.setInsertionPointAfter(op);
  }

  Storage newStorage(mlir::Value tile, ChannelId channel) {
    const bool sends = channel.direction == Direction::MM2S;
    const ChannelId other = sends ? m_add.to : m_add.from;
    const std::string stem = m_add.name + (other.tile.kind() == TileKind::Shim ? ""
                                           : sends                             ? "_src"
                                                                               : "_dst");
    prepareDeclarations(tile);
    Storage storage;
    for (int i = 0; i < m_add.depth; ++i) {
      const std::string name = text("{0}_buf{1}", stem, i);
      storage.buffers.push_back(
          aie::BufferOp::create(m_builder, named(name), m_object, tile, name));
    }
    const auto lock = [&](const std::string &name, int value) -> mlir::Value {
      return aie::LockOp::create(m_builder, named(name), tile, std::nullopt, value, name);
    };
    storage.taken = lock(stem + "_free", m_add.depth);
    storage.given = lock(stem + "_full", 0);
    if (sends)
      std::swap(storage.taken, storage.given);
    return storage;
  }

  static mlir::Operation *containerOf(mlir::Value tile) {
    for (mlir::Operation *user : tile.getUsers())
      if (aie::isDmaContainer(user) && user->getRegion(0).getOps<aie::DmaOp>().empty())
        return user;
    return nullptr;
  }

  /// The `aie.end` that follows the last start of the tile.
  mlir::Operation *endOfStarts(mlir::Value tile) {
    if (mlir::Operation *container = containerOf(tile)) {
      mlir::Operation *link = container->getRegion(0).front().getTerminator();
      while (auto start = llvm::dyn_cast<aie::DmaStartOp>(link))
        link = start.getNextStart()->getTerminator();
      return link;
    }
    afterLast<aie::TileOp, aie::BufferOp, aie::LockOp, aie::FlowOp, aie::ShimDmaAllocationOp,
              aie::MemOp, aie::MemtileDmaOp>();
    m_builder.createBlock(&aie::createDmaContainer(m_builder, nowhere(), tile)->getRegion(0));
    return aie::EndOp::create(m_builder, nowhere());
  }

  /// The one that the DMA program starts with, or else a new one.
  mlir::Value constantOne(mlir::Block *block) {
    for (auto constant : block->getParent()->front().getOps<mlir::arith::ConstantOp>())
      if (constant.getValue() == m_builder.getI32IntegerAttr(1))
        return constant;
    return mlir::arith::ConstantOp::create(m_builder, nowhere(), m_builder.getI32IntegerAttr(1));
  }

  void buildRing(mlir::Value tile, ChannelId channel, const Storage &storage) {
    mlir::Operation *end = endOfStarts(tile);
    mlir::Block *home = end->getBlock();
    mlir::Block *last = m_builder.createBlock(home->getParent(), std::next(home->getIterator()));
    aie::EndOp::create(m_builder, nowhere());
    // Finite chains may end in the block that now gets a start.
    for (mlir::BlockOperand &use : llvm::make_early_inc_range(home->getUses())) {
      if (llvm::isa<aie::NextBdOp>(use.getOwner())) {
        m_draft.touch(use.getOwner());
        use.set(last);
      }
    }

    m_builder.setInsertionPoint(end);
    const mlir::Value one =
        m_draft.parsed().syntax >= Syntax::August2026 ? constantOne(home) : nullptr;
    const auto useLock = [&](mlir::Value lock, aie::LockAction action) {
      if (one)
        aie::UseLockOp::create(m_builder, nowhere(), lock, action, one);
      else
        aie::UseLockOp::create(m_builder, nowhere(), lock, action, 1);
    };
    std::vector<mlir::Block *> blocks(storage.buffers.size());
    std::ranges::generate(blocks, [&] { return m_builder.createBlock(last); });
    for (const auto [index, buffer] : llvm::enumerate(storage.buffers)) {
      m_builder.setInsertionPointToStart(blocks[index]);
      useLock(storage.taken, aie::LockAction::AcquireGreaterEqual);
      aie::DmaBdOp::create(m_builder, nowhere(), buffer, 0,
                           llvm::cast<mlir::MemRefType>(buffer.getType()).getNumElements());
      useLock(storage.given, aie::LockAction::Release);
      aie::NextBdOp::create(m_builder, nowhere(), blocks[(index + 1) % blocks.size()]);
    }
    m_builder.setInsertionPoint(end);
    aie::DmaStartOp::create(
        m_builder,
        named(m_add.name + (channel.direction == Direction::MM2S ? "_send" : "_receive")),
        channel.direction, channel.index, blocks.front(), last);
    m_draft.erase(end);
  }

  Result<void> buildHostEnd(mlir::Value tile, ChannelId channel) {
    const std::vector<BdId> ids = unusedIds(m_draft.snapshot(), bankOf(channel));
    const std::size_t takenBySender =
        channel == m_add.to && channel.tile == m_add.from.tile ? 1 : 0;
    if (ids.size() <= takenBySender)
      return cannotAdd(text("no BD ID of {0} is free", channel.tile));

    const std::string name = hostNameOf(m_add, channel);
    const auto type = mlir::MemRefType::get({m_object.getNumElements() * m_add.objects},
                                            m_object.getElementType());
    afterLast<aie::TileOp, aie::FlowOp, aie::ShimDmaAllocationOp>();
    aie::ShimDmaAllocationOp::create(m_builder, nowhere(), name, tile, channel.direction,
                                     channel.index);

    if (!m_sequence)
      m_sequence = createSequence(m_device);
    mlir::Block *body = m_sequence.getBody();
    if (!m_draft.wasRead(m_sequence))
      body->addArgument(type, named(name));
    const bool isLast = channel == m_add.to || m_add.to.tile.kind() != TileKind::Shim ||
                        !m_draft.wasRead(m_sequence);
    const mlir::Value host = body->getArgument(body->getNumArguments() - (isLast ? 1 : 2));
    // Any wait may depend on the new transfer.
    m_builder.setInsertionPoint(body, llvm::find_if(*body, [](mlir::Operation &op) {
                                  return isWait(&op) || llvm::isa<aie::EndOp>(op) ||
                                         (op.getNumRegions() > 0 && !isTask(&op));
                                }));
    aiex::MemcpyOp::create(m_builder, nowhere(), host, {0, 0, 0, 0},
                           {1, 1, 1, type.getNumElements()}, {0, 0, 0, 1}, name,
                           ids[takenBySender]);
    m_builder.setInsertionPoint(body, llvm::find_if(*body, llvm::IsaPred<aie::EndOp>));
    if (channel.direction == Direction::S2MM)
      aiex::DmaWaitOp::create(m_builder, nowhere(), name);
    return {};
  }

  Draft &m_draft;
  aie::DeviceOp m_device;
  const Add &m_add;
  mlir::MemRefType m_object;
  mlir::OpBuilder m_builder;
  aie::RuntimeSequenceOp m_sequence;
};

/// Calls `use` with the snapshot's device in a fresh module of `text`.
template <typename Use>
auto withDevice(const Snapshot &snapshot, std::string_view text, const Use &use) {
  return parse(text, snapshot.options, Purpose::Editing).and_then([&](ir::Source parsed) {
    Draft draft(snapshot, std::move(parsed));
    return deviceOf(draft.parsed(), snapshot).and_then([&](aie::DeviceOp device) {
      return use(draft, device);
    });
  });
}

} // namespace

Result<std::string> textAfter(const Snapshot &snapshot, const Add &edit) {
  const auto addArguments = [&](Draft &draft, aie::DeviceOp device) {
    return objectTypeOf(snapshot, device, edit).and_then([&](mlir::MemRefType object) {
      return withHostBuffers(
          draft.parsed(), chosen<aie::RuntimeSequenceOp>(device, snapshot.sequence), edit, object);
    });
  };
  const auto addOps = [&](Draft &draft, aie::DeviceOp device) {
    return objectTypeOf(snapshot, device, edit)
        .and_then([&](mlir::MemRefType object) {
          return TransferBuilder(draft, device, edit, object).build();
        })
        .map([&] { return draft.finish(); });
  };
  return withDevice(snapshot, snapshot.source.bytes, addArguments)
      .and_then([&](const std::string &text) { return withDevice(snapshot, text, addOps); });
}

} // namespace edit

Result<edit::Add> proposeTransfer(const Snapshot &snapshot, TileId from, TileId to) {
  return edit::withDevice(snapshot, snapshot.source.bytes,
                          [&](const edit::Draft &draft, aie::DeviceOp device) {
                            return edit::propose(draft, device, from, to);
                          });
}

Source emptyDesign(Device device, Syntax syntax) {
  const std::string current = "module {\n  aie.device(" + toString(device) +
                              ") {\n    aie.runtime_sequence() {\n    }\n  }\n}\n";
  if (syntax >= Syntax::December2025)
    return {.bytes = current};
  return {.bytes = ir::write(*ir::read(current).module, syntax)};
}

} // namespace sluice::document

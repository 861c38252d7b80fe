#pragma once

#include "engine/ir/aie/ArrayOps.h"
#include "engine/ir/aie/FifoOps.h"
#include "engine/program/Problem.h"

#include <deque>
#include <map>

namespace sluice::passes {

struct FifoLink;

/// One of each lock guards a whole object, or one segment of every object of a join or distribute.
struct LockPair {
  /// Counts free objects. Whoever fills them acquires it, and releases `full`.
  aie::LockOp free;
  aie::LockOp full;
};

/// A fifo's presence on one tile. A fifo in shared memory has one end, which serves both ports.
struct FifoEnd {
  aie::FifoOp fifo;
  /// 0 for the producer, and i + 1 for consumer i.
  int index = 0;
  std::string name;
  mlir::Value tile;
  TileId tileId;
  std::int64_t depth = 0;
  bool isShared = false;
  /// Where the objects are, unless they spill to a neighbouring memtile.
  mlir::Value home;
  FifoLink *link = nullptr;

  /// A DMA channel or a core's stream port. Shared ends have none.
  std::optional<Port> port;
  /// Empty unless the end owns its storage. Those of a shim are external.
  std::vector<mlir::Value> buffers;
  std::vector<LockPair> locks;

  [[nodiscard]] Direction direction() const {
    return index == 0 ? Direction::MM2S : Direction::S2MM;
  }
  [[nodiscard]] bool isStream() const { return port && port->bundle == Bundle::Core; }
  [[nodiscard]] mlir::MemRefType objectType() const {
    return aie::FifoOp(fifo).getObjectType(index);
  }
  /// How often this end sends each object.
  [[nodiscard]] std::int64_t repeats() const;
  /// The end whose buffers and locks it uses: itself, or another of its link.
  [[nodiscard]] const FifoEnd &storage() const;
};

/// The ends that meet on the tile of an `aie.objectfifo.link`.
struct FifoLink {
  aie::FifoLinkOp op;
  std::vector<FifoEnd *> inputs;
  std::vector<FifoEnd *> outputs;
  FifoEnd *owner = nullptr;

  /// The many ends of a join or a distribute. Empty for a link of one to one.
  [[nodiscard]] llvm::ArrayRef<FifoEnd *> branches() const;
  [[nodiscard]] std::int64_t repeats() const { return outputs.front()->repeats(); }
};

/// What a device's fifos become, but for their chains and their cores' code.
struct FifoPlan {
  /// Each fifo's ends are together, the producer's first.
  std::deque<FifoEnd> ends;
  std::deque<FifoLink> links;
  llvm::DenseMap<mlir::StringAttr, std::vector<FifoEnd *>> byName;

  /// The end that a core or a link on `tile` uses through that port.
  [[nodiscard]] FifoEnd *endAt(mlir::StringAttr fifo, aie::FifoPort port, TileId tile) const;
};

/// Splits the fifos into ends, creates their buffers and locks, and chooses their channels.
Result<FifoPlan> planFifos(aie::DeviceOp device);

/// Replaces a core's acquires, accesses and releases.
Result<void> lowerFifoUses(aie::CoreOp core, const FifoPlan &plan);

} // namespace sluice::passes

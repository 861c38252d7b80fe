#pragma once

#include "engine/ir/aiex/TaskOps.h"
#include "engine/passes/lower/Emitter.h"

#include <deque>

namespace sluice::passes {

/// Lowers the transfers and tasks of a sequence, and gives their BDs IDs as it goes.
class Transfers {
public:
  explicit Transfers(Emitter &emitter) : m_emitter(emitter), m_values(emitter.values()) {}

  /// False for an op that is neither.
  bool lower(mlir::Operation *op);

private:
  struct Task {
    enum class Ids : std::uint8_t { Held, Awaited, Freed };

    ChannelId channel;
    BdId first{};
    std::int64_t runs = 1;
    bool token = false;
    Ids state = Ids::Held;
    /// Those of its IDs that go back to the pool with it, as the sequence did not draw them itself.
    llvm::SmallVector<BdId, 2> pooled;
    BdPool *pool = nullptr;
  };

  /// The BDs of one tile under one configuration.
  struct TileBds {
    /// Held by static chains.
    BdPool::Ids reserved;
    /// Held by tasks.
    BdPool pool;
    /// For each ID of a memcpy that had to be sliced, the IDs of its further slices.
    std::map<BdId, std::vector<BdId>> slices;
    /// Those that memcpys name. Found when the first is sliced.
    std::optional<BdPool::Ids> memcpyIds;
    bool warnedOfIds = false;
    bool warnedOfAddresses = false;
  };

  /// What the four ops that configure a task have in common.
  struct TaskSource {
    mlir::Operation *op;
    mlir::Region &body;
    std::optional<ChannelId> channel;
    std::int64_t repeatCount;
    bool token;
    aie::PacketAttr packet;
    /// An ID that the sequence drew itself.
    mlir::Value id;
  };

  void lower(aiex::MemcpyOp op);
  void lower(aiex::DmaWaitOp op);
  void lower(aiex::ConfigureTaskOp op);
  void lower(aiex::ConfigureTaskForOp op);
  void lower(aiex::StartBdChainOp op);
  void lower(aiex::StartBdChainForOp op);
  void lower(aiex::StartTaskOp op);
  void lower(aiex::AwaitTaskOp op);
  void lower(aiex::FreeTaskOp op);
  void lower(aiex::BdPoolPopOp op);
  void lower(aiex::BdPoolPushOp op);

  std::optional<ChannelId> channelOf(mlir::Operation *user, aie::ShimDmaAllocationOp allocation);
  aie::ShimDmaAllocationOp allocationOf(mlir::Operation *user, mlir::FlatSymbolRefAttr name);
  TileBds &bdsOf(TileId tile);
  Task *taskOf(mlir::Operation *user);

  void emitSlices(aiex::MemcpyOp op, Bd bd, cmd::Push whole);
  void write(aiex::MemcpyOp op, const Bd &bd, cmd::Push push);
  Task *configure(const TaskSource &source);
  using BlockIds = llvm::SmallDenseMap<mlir::Block *, BdId, 4>;
  BlockIds number(const TaskSource &source, llvm::ArrayRef<mlir::Block *> blocks, Task &task);
  BdId takeId(aie::DmaBdOp op, ChannelId channel, TileBds &bds);
  template <typename Op>
  void startChain(Op op, std::optional<ChannelId> channel, aie::PacketAttr packet);
  static void release(Task &task);

  Emitter &m_emitter;
  Evaluator &m_values;
  /// By TaskIndex.
  std::deque<Task> m_tasks;
  std::map<std::pair<const DeviceIndex *, TileId>, TileBds> m_tiles;
};

} // namespace sluice::passes

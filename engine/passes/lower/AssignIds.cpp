#include "engine/ir/Locations.h"
#include "engine/ir/sluice/SluiceDialect.h"
#include "engine/passes/lower/Allocation.h"
#include "engine/passes/lower/BdPool.h"
#include "engine/passes/lower/Chains.h"
#include "engine/target/Text.h"

#include <llvm/ADT/DenseSet.h>

#include <map>
#include <set>

namespace sluice::passes {

namespace {

mlir::IntegerAttr numberAttr(mlir::Operation *op, int number) {
  return mlir::Builder(op).getI32IntegerAttr(number);
}

tl::unexpected<Problem> takenTwice(std::string what, mlir::Operation *op, mlir::Operation *first) {
  return tl::unexpected(Problem{problem::brokenRule,
                                std::move(what) + " is given twice",
                                ir::locationOf(op),
                                {{"it is also given here", ir::locationOf(first)}}});
}

Result<void> assignLockIds(TileId tile, std::span<aie::LockOp> locks, Problems &problems) {
  std::map<std::int64_t, aie::LockOp> holders;
  for (aie::LockOp lock : locks) {
    const std::optional<std::int64_t> id = lock.getLockID();
    if (id && (*id < 0 ||
               *id >= std::max<std::int64_t>(resourcesOf(tile.kind()).locks, std::ssize(locks))))
      return fail(problem::brokenRule, text("{0} has no lock {1}", tile, *id),
                  ir::locationOf(lock));
    if (id && !holders.try_emplace(*id, lock).second)
      return takenTwice(text("{0} lock {1}", tile, *id), lock, holders[*id]);
  }
  int next = 0;
  for (aie::LockOp lock : locks) {
    if (lock.getLockID())
      continue;
    while (!holders.try_emplace(next, lock).second)
      ++next;
    lock.setLockIDAttr(numberAttr(lock, next));
  }
  const int limit = resourcesOf(tile.kind()).locks;
  if (const auto excess = holders.lower_bound(limit); excess != holders.end())
    problems.push_back(
        {.kind = problem::locksExhausted,
         .message = text("{0} needs {1} locks and has {2}", tile, locks.size(), limit),
         .location = ir::locationOf(excess->second),
         .tile = tile});
  return {};
}

bool isReset(mlir::Operation &op) { return llvm::isa<ir::BdIdResetOp>(op); }

bool cutsBefore(mlir::Block &block) {
  return std::any_of(block.begin(), bdOf(block)->getIterator(), isReset);
}

bool cutsAfter(mlir::Block &block) {
  return std::any_of(bdOf(block)->getIterator(), block.end(), isReset);
}

/// The static BDs of one tile.
class BdNumbering {
public:
  BdNumbering(TileId tile, Resets resets) : m_tile(tile), m_resets(resets) {}

  void add(const StaticTask &task) {
    for (mlir::Block *block : task.blocks) {
      if (!m_channelOf.try_emplace(block, task.channel).second)
        continue;
      m_chains[task.channel].push_back(block);
      if (llvm::any_of(*block, isReset))
        m_cut.insert(task.channel);
    }
    if (!llvm::is_contained(m_containers, task.start->getParentOp()))
      m_containers.push_back(task.start->getParentOp());
  }

  Result<void> assign() {
    std::vector<aie::DmaBdOp> unnumbered;
    for (mlir::Operation *container : m_containers) {
      Result<void> claimed;
      container->walk([&](aie::DmaBdOp bd) {
        const auto channel = m_channelOf.find(bd->getBlock());
        if (!claimed || channel == m_channelOf.end() || m_cut.contains(channel->second))
          return;
        if (bd.getBdId() && *bd.getBdId() < raw(firstOverflowBdId))
          claimed = claim(bd);
        else
          unnumbered.push_back(bd);
      });
      if (!claimed)
        return claimed;
    }
    for (const aie::DmaBdOp bd : unnumbered)
      setId(bd, m_pool.take(idsOf(bankOf(m_channelOf[bd->getBlock()]))));
    for (const ChannelId channel : m_cut)
      numberSegments(channel);
    for (mlir::Block *block : llvm::make_first_range(m_channelOf))
      link(*block);
    return {};
  }

private:
  static void setId(aie::DmaBdOp bd, BdId id) { bd.setBdIdAttr(numberAttr(bd, raw(id))); }

  Result<void> claim(aie::DmaBdOp bd) {
    const BdId id{narrow(*bd.getBdId())};
    if (raw(id) < 0 || raw(id) >= resourcesOf(m_tile.kind()).bds)
      return fail(problem::brokenRule, text("{0} has no BD {1}", m_tile, id), ir::locationOf(bd));
    if (!m_holders.try_emplace(id, bd).second)
      return takenTwice(text("{0} BD {1}", m_tile, id), bd, m_holders[id]);
    m_pool.claim(id);
    return {};
  }

  /// A chain with resets is also cut at the end of its lap.
  void numberSegments(ChannelId channel) {
    const std::vector<mlir::Block *> &blocks = m_chains[channel];
    std::vector<BdId> ids;
    std::size_t position = 0;
    for (const auto [index, block] : llvm::enumerate(blocks)) {
      if (position == ids.size())
        ids.push_back(m_pool.take(idsOf(bankOf(channel))));
      setId(bdOf(*block), ids[position++]);
      if (m_resets == Resets::Honour &&
          (index + 1 == blocks.size() || cutsAfter(*block) || cutsBefore(*blocks[index + 1]))) {
        m_segmentEnds.insert(block);
        position = 0;
      }
    }
  }

  void link(mlir::Block &block) const {
    if (m_segmentEnds.contains(&block))
      bdOf(block).removeNextBdIdAttr();
    else if (mlir::Block *next = bdBlockAfter(&block))
      bdOf(block).setNextBdIdAttr(bdOf(*next).getBdIdAttr());
  }

  TileId m_tile;
  Resets m_resets;
  llvm::SmallVector<mlir::Operation *, 1> m_containers;
  llvm::DenseMap<mlir::Block *, ChannelId> m_channelOf;
  std::map<ChannelId, std::vector<mlir::Block *>> m_chains;
  /// Channels with resets. Their IDs are Sluice's to give, after all others.
  std::set<ChannelId> m_cut;
  llvm::DenseSet<mlir::Block *> m_segmentEnds;
  std::map<BdId, aie::DmaBdOp> m_holders;
  BdPool m_pool;
};

} // namespace

Result<void> assignLockIds(aie::DeviceOp device, Problems &problems) {
  std::map<TileId, std::vector<aie::LockOp>> locks;
  forEachStatic<aie::LockOp>(device, [&](aie::LockOp lock) {
    if (const std::optional<TileId> tile = aie::tileIdOf(lock.getTile()))
      locks[*tile].push_back(lock);
  });
  for (auto &[tile, ofTile] : locks)
    if (Result<void> assigned = assignLockIds(tile, ofTile, problems); !assigned)
      return assigned;
  return {};
}

Result<void> assignBdIds(aie::DeviceOp device, Resets resets) {
  std::map<TileId, BdNumbering> tiles;
  for (const StaticTask &task : staticTasksOf(device)) {
    if (std::optional<std::string> reason = whyMissing(device.getTarget(), task.channel))
      return fail(problem::channelsExhausted, std::move(*reason), ir::locationOf(task.start));
    tiles.try_emplace(task.channel.tile, task.channel.tile, resets).first->second.add(task);
  }
  for (BdNumbering &numbering : llvm::make_second_range(tiles))
    if (Result<void> assigned = numbering.assign(); !assigned)
      return assigned;
  return {};
}

} // namespace sluice::passes

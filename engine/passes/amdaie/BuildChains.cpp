#include "engine/ir/Locations.h"
#include "engine/passes/amdaie/LowerAmdaie.h"
#include "engine/passes/amdaie/Workgroup.h"
#include "engine/program/ProblemKinds.h"
#include "engine/target/Text.h"

#include <map>
#include <set>

namespace sluice::amdaie {
namespace {

using mlir::OpBuilder;
using mlir::Operation;
using mlir::Value;

/// In one workgroup, whose device has at most 1,024 IDs.
constexpr std::int64_t mostBds = 250'000;

class ChainBuilder {
public:
  explicit ChainBuilder(WorkgroupOp workgroup)
      : m_workgroup(workgroup), m_builder(workgroup.getContext()) {}

  Result<void> run();

private:
  /// An end of a copy that needs chains.
  struct Job {
    CopyEnd end;
    AccessPattern pattern;
  };
  struct FifoUse {
    /// How often every pattern on the fifo moves each element, at least.
    std::optional<std::int64_t> repetitions;
    int writers = 0;
    int readers = 0;
  };

  Result<void> findJobs();
  Result<void> addJob(const CopyEnd &end);
  Result<void> build(Job &job);
  void enterContainer(Value channel, mlir::Location location);
  void fill(DmaStartOp start, const Job &job, const FifoPart &part, bool isRing);
  void addBd(Value buffer, const AccessPattern &pattern, mlir::Location location);
  static void markBuilt(const Job &job);

  WorkgroupOp m_workgroup;
  OpBuilder m_builder;
  std::vector<Job> m_jobs;
  llvm::DenseMap<Value, FifoUse> m_uses;
  std::map<TileId, Operation *> m_containers;
  /// Those that have a static chain.
  std::set<ChannelId> m_started;
  std::int64_t m_bdsLeft = mostBds;
};

Result<void> ChainBuilder::run() {
  for (Operation &op : *m_workgroup.getBody())
    if (llvm::isa<MemtileDmaOp, MemOp>(op)) {
      m_containers[tileOf(op.getOperand(0))] = &op;
      op.walk([&](DmaStartOp start) { m_started.insert(channelOf(start.getChannel())); });
    }
  // A start outside the control code can only be queued when the design is loaded.
  for (DmaStartOp start : llvm::to_vector(m_workgroup.getOps<DmaStartOp>())) {
    if (!start->use_empty())
      return broken(start, "the result of a start cannot be used");
    m_started.insert(channelOf(start.getChannel()));
    enterContainer(start.getChannel(), start.getLoc());
    start->moveBefore(m_builder.getInsertionBlock(), m_builder.getInsertionPoint());
  }
  Result<void> result = findJobs();
  for (Job &job : m_jobs)
    result = result.and_then([&] { return build(job); });
  if (result)
    llvm::for_each(m_jobs, markBuilt);
  return result;
}

/// Rings go in the order of their connections, which decides their BD IDs.
Result<void> ChainBuilder::findJobs() {
  std::vector<ConnectionOp> connections;
  std::vector<Operation *> copies;
  llvm::DenseMap<Value, Operation *> circulars;
  Result<void> result;
  m_workgroup->walk([&](Operation *op) {
    if (auto connection = llvm::dyn_cast<ConnectionOp>(op))
      connections.push_back(connection);
    else if (llvm::isa<NpuCopyOp, HalfCopyOp>(op))
      copies.push_back(op);
    else if (auto circular = llvm::dyn_cast<CircularCopyOp>(op);
             circular && !circulars.try_emplace(circular.getConnection(), op).second)
      result = tooEarly(op, "a connection has several circular copies", "dma-composition");
  });

  const auto addEnds = [&](Operation *op, bool blankToo) {
    for (const CopyEnd &end : endsOf(op))
      if (result && !end.isHost() && (blankToo || !end.literals.empty()))
        result = addJob(end);
  };
  for (ConnectionOp connection : connections) {
    ++m_uses[connection.getTarget()].writers;
    ++m_uses[connection.getSource()].readers;
    if (Operation *circular = circulars.lookup(connection))
      addEnds(circular, true);
  }
  for (Operation *copy : copies)
    if (!circulars.contains(copy->getOperand(0)))
      addEnds(copy, false);
  return result;
}

Result<void> ChainBuilder::addJob(const CopyEnd &end) {
  return patternOf(end, [](Value value) { return aie::constantOf(value); })
      .map([&](AccessPattern pattern) {
        std::optional<std::int64_t> &least = m_uses[end.fifo].repetitions;
        if (!pattern.isBlank())
          least = std::min(least.value_or(pattern.repetitions()), pattern.repetitions());
        m_jobs.push_back({end, std::move(pattern)});
      });
}

Result<void> ChainBuilder::build(Job &job) {
  const CopyEnd &end = job.end;
  const bool isRing = llvm::isa<CircularCopyOp>(end.op);
  const std::int64_t repetitions = m_uses[end.fifo].repetitions.value_or(1);
  if (!job.pattern.divideRepetitions(repetitions))
    return broken(end.op, text("every pattern on this fifo repeats {0} times or more, so each "
                               "must have that factor in its outermost dimensions, with stride 0",
                               repetitions));
  job.pattern.fold(tileOf(end.channels.front()).kind());

  for (const Value channel : end.channels) {
    if (channel.getDefiningOp<ChannelOp>().getPortType() != PortType::Dma ||
        (isRing && m_started.contains(channelOf(channel))))
      continue;
    const auto part = partOf(end.fifo.getDefiningOp<FromBuffersOp>(), tileOf(channel), end.op);
    if (!part)
      return tl::unexpected(part.error());
    if (job.pattern.numIters() > m_bdsLeft / std::ssize(part->buffers))
      return fail(problem::inputTooLarge,
                  text("the copies of this workgroup need more than {0} BDs", mostBds),
                  ir::locationOf(end.op));
    m_bdsLeft -= job.pattern.numIters() * std::ssize(part->buffers);

    // The source of a copy is started before its target.
    if (isRing)
      enterContainer(channel, end.op->getLoc());
    else if (end.direction == Direction::MM2S)
      m_builder.setInsertionPoint(end.op);
    else
      m_builder.setInsertionPointAfter(end.op);
    auto start = DmaStartOp::create(m_builder, end.op->getLoc(), m_builder.getI1Type(),
                                    {channel, end.op->getOperand(0)});
    copyMarks(end.op, start);
    // A ring repeats for ever in any case.
    if (!isRing && repetitions > 1)
      start.setRepeatCountAttr(aie::literalAttr(start.getContext(), repetitions));
    fill(start, job, *part, isRing);
  }
  return {};
}

void ChainBuilder::enterContainer(Value channel, mlir::Location location) {
  Operation *&container = m_containers[tileOf(channel)];
  if (container == nullptr) {
    const Value tile = channel.getDefiningOp<ChannelOp>().getTile();
    m_builder.setInsertionPoint(m_workgroup.getBody()->getTerminator());
    if (tileOf(tile).kind() == TileKind::Memtile)
      container = MemtileDmaOp::create(m_builder, location, mlir::TypeRange(), tile);
    else
      container = MemOp::create(m_builder, location, mlir::TypeRange(), tile);
    container->getRegion(0).emplaceBlock();
  }
  // One that the file has may stand before the channel or the buffers.
  container->moveBefore(m_workgroup.getBody()->getTerminator());
  m_builder.setInsertionPointToEnd(&container->getRegion(0).front());
}

/// Only a buffer's first BD acquires, and only its last releases.
void ChainBuilder::fill(DmaStartOp start, const Job &job, const FifoPart &part, bool isRing) {
  const mlir::Location location = start.getLoc();
  const bool sends = job.end.direction == Direction::MM2S;
  // All branches of a join or a distribution share the locks, so the lone end moves all counts.
  const FifoUse use = m_uses[job.end.fifo];
  const int amount = std::max(1, sends ? use.writers / std::max(use.readers, 1)
                                       : use.readers / std::max(use.writers, 1));
  const std::optional<std::int64_t> packet = sends ? packetIdOf(job.end.connection) : std::nullopt;
  mlir::Region &chain = start.getChain();
  const auto continueInNewBlock = [&] {
    if (!chain.empty())
      NextBdOp::create(m_builder, location, &chain.emplaceBlock());
    m_builder.setInsertionPointToEnd(chain.empty() ? &chain.emplaceBlock() : &chain.back());
  };

  if (isRing)
    continueInNewBlock();
  const std::int64_t count = job.pattern.numIters();
  for (const Value buffer : part.buffers)
    for (std::int64_t iteration = 0; iteration < count; ++iteration) {
      continueInNewBlock();
      if (iteration == 0)
        UseLockOp::create(m_builder, location, sends ? part.consumerLock : part.producerLock,
                          LockAction::AcquireGreaterOrEqual, amount);
      if (packet) {
        auto header = DmaBdPacketOp::create(m_builder, location, {}, {});
        header.setPacketId(*packet);
        header.setPacketType(0);
      }
      addBd(buffer, job.pattern.iteration(iteration), location);
      if (iteration == count - 1)
        UseLockOp::create(m_builder, location, sends ? part.producerLock : part.consumerLock,
                          LockAction::Release, amount);
    }
  if (isRing) {
    NextBdOp::create(m_builder, location, chain.front().getNextNode());
  } else {
    continueInNewBlock();
    EndOp::create(m_builder, location);
  }
}

void ChainBuilder::addBd(Value buffer, const AccessPattern &pattern, mlir::Location location) {
  mlir::MLIRContext *context = m_builder.getContext();
  auto bd = DmaBdOp::create(m_builder, location, mlir::TypeRange(), buffer);
  bd.setLenAttr(aie::literalAttr(context, pattern.length()));
  if (pattern.offset() != 0)
    bd.setOffsetAttr(aie::literalAttr(context, pattern.offset()));
  if (pattern.isLinear())
    return;
  llvm::SmallVector<aie::DimensionAttr> dimensions;
  for (const auto [size, stride] : llvm::zip(pattern.sizes(), pattern.strides()))
    dimensions.push_back(aie::DimensionAttr::get(context, size, stride));
  bd.setDimensionsAttr(DimensionsAttr::get(context, dimensions));
}

/// A circular copy keeps its patterns, and gains its numIters. Another copy's end is now described
/// by its start, so its pattern becomes blank.
void ChainBuilder::markBuilt(const Job &job) {
  const bool isSource = job.end.direction == Direction::MM2S;
  if (auto circular = llvm::dyn_cast<CircularCopyOp>(job.end.op)) {
    llvm::SmallVector<std::int64_t> counts(
        circular.getNumIters().value_or(llvm::ArrayRef<std::int64_t>()));
    counts.resize(2);
    counts[isSource ? 1 : 0] = job.pattern.numIters();
    circular.setNumIters(counts);
  } else if (auto half = llvm::dyn_cast<HalfCopyOp>(job.end.op)) {
    half.clearPattern();
  } else if (auto copy = llvm::cast<NpuCopyOp>(job.end.op); isSource) {
    copy.clearSourcePattern();
  } else {
    copy.clearTargetPattern();
  }
}

} // namespace
} // namespace sluice::amdaie

namespace sluice::passes {

Result<void> buildAmdaieChains(mlir::ModuleOp module) {
  return amdaie::finishedWorkgroups(module).and_then([](const auto &workgroups) {
    Result<void> result;
    for (const amdaie::WorkgroupOp workgroup : workgroups)
      result = result.and_then([&] { return amdaie::ChainBuilder(workgroup).run(); });
    return result;
  });
}

} // namespace sluice::passes

#include "engine/passes/remedy/ReadDirectives.h"

#include "engine/ir/Locations.h"
#include "engine/ir/aie/DmaOps.h"
#include "engine/ir/sluice/AttributeNames.h"
#include "engine/ir/sluice/SluiceDialect.h"
#include "engine/passes/lower/Chains.h"
#include "engine/program/ProblemKinds.h"
#include "engine/target/Text.h"

namespace sluice::passes {
namespace {

llvm::StringRef wordOf(mlir::Operation *op, llvm::StringRef name) {
  const auto word = llvm::dyn_cast_or_null<mlir::StringAttr>(op->getDiscardableAttr(name));
  return word ? word.getValue() : "";
}

bool isMarked(const StaticTask &chain, llvm::StringRef name) {
  const llvm::StringRef otherEnd =
      chain.channel.direction == Direction::MM2S ? ir::mark::consumers : ir::mark::producer;
  return chain.start->getDiscardableAttr(name) && wordOf(chain.start, name) != otherEnd;
}

/// `position` counts the channel's BDs so far.
Result<void> readResets(const StaticTask &chain, int &position, std::vector<fit::Reset> &resets) {
  const ChannelId channel = chain.channel;
  for (mlir::Block *block : chain.blocks)
    for (mlir::Operation &op : *block) {
      position += llvm::isa<aie::DmaBdOp>(op);
      auto reset = llvm::dyn_cast<ir::BdIdResetOp>(op);
      if (!reset)
        continue;
      if (aie::tileIdOf(reset.getTile()) != channel.tile ||
          reset.getChannelDir() != channel.direction || reset.getChannelIndex() != channel.index)
        return fail(problem::brokenRule,
                    text("this reset stands in a chain of {0}, but names another channel", channel),
                    ir::locationOf(reset));
      if (resets.empty() || resets.back().position != position)
        resets.push_back({position, ir::locationOf(reset)});
    }
  return {};
}

} // namespace

Result<fit::Directives> readDirectives(mlir::Operation *device) {
  fit::Directives directives{
      .strategy =
          fit::parseStrategy(wordOf(device, ir::mark::strategy)).value_or(fit::Strategy::Auto),
      .wait = fit::parseWaitKind(wordOf(device, ir::mark::wait)).value_or(fit::WaitKind::Token),
      .singleDispatch = device->getDiscardableAttr(ir::mark::singleDispatch) != nullptr};

  for (mlir::Operation &op : device->getRegion(0).getOps()) {
    const bool fold = op.getDiscardableAttr(ir::mark::fold) != nullptr;
    const bool mend = op.getDiscardableAttr(ir::mark::mend) != nullptr;
    if ((fold || mend) && op.getNumResults() == 1)
      if (const std::optional<TileId> tile = aie::tileIdOf(op.getResult(0)))
        directives.tasks[*tile] = {fold, mend, ir::locationOf(&op)};
  }

  std::map<ChannelId, int> positions;
  for (const StaticTask &chain : staticTasksOf(llvm::cast<aie::DeviceOp>(device))) {
    fit::ChainDirective &directive =
        directives.chains
            .try_emplace(chain.channel,
                         fit::ChainDirective{.location = ir::locationOf(chain.start)})
            .first->second;
    if (const auto strategy = fit::parseStrategy(wordOf(chain.start, ir::mark::strategy)))
      directive.strategy = strategy;
    directive.fold |= isMarked(chain, ir::mark::fold);
    directive.otherBank |= isMarked(chain, ir::mark::otherBank);
    directive.finite |= isMarked(chain, ir::mark::finite);
    if (const auto read = readResets(chain, positions[chain.channel], directive.resets); !read)
      return tl::unexpected(read.error());
  }
  directives.forgetSilentChains();
  return directives;
}

} // namespace sluice::passes

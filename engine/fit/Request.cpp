#include "engine/fit/Request.h"

#include "engine/fit/Chain.h"
#include "engine/fit/ProblemKinds.h"
#include "engine/target/Text.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

namespace sluice::fit {
namespace {

std::string placeOf(ChannelId channel) {
  return text("{0},{1},{2},{3}", channel.tile.column, channel.tile.row, channel.direction,
              channel.index);
}

/// The channels with static chains that answer to the key, those with the most BDs first.
std::vector<ChannelId> channelsOf(const Configuration &configuration, llvm::StringRef key) {
  BdTable table;
  std::map<ChannelId, std::size_t> lengths;
  for (const Command &command : configuration.setup) {
    table.apply(command);
    const auto *push = std::get_if<cmd::Push>(&command.action);
    if (!push)
      continue;
    const auto name = configuration.channelNames.find(push->channel);
    if (key.equals_insensitive(placeOf(push->channel)) ||
        (name != configuration.channelNames.end() && key.ltrim("@%") == name->second))
      lengths[push->channel] += table.chainOf(*push, {}).value_or(Chain{}).links.size();
  }
  std::vector<ChannelId> channels;
  llvm::append_range(channels, llvm::make_first_range(lengths));
  std::ranges::sort(channels, std::greater{}, [&](ChannelId channel) {
    return std::tuple(lengths[channel], channel.direction, channel);
  });
  return channels;
}

/// Takes back the remedies that the strategy would not have chosen.
void limitTo(Strategy strategy, ChainDirective &directive) {
  if (strategy == Strategy::Auto)
    return;
  directive.fold &= strategy == Strategy::Fold;
  directive.otherBank &= strategy == Strategy::Fold;
  directive.finite &= strategy == Strategy::Finite;
  if (strategy != Strategy::Reset)
    directive.resets.clear();
}

} // namespace

Result<ChannelChoice> parseChannelChoice(std::string_view argument) {
  const auto [key, name] = llvm::StringRef(argument).rsplit('=');
  const std::optional<Strategy> strategy = parseStrategy(name);
  if (key.empty() || !strategy)
    return fail(problem::badUsage,
                text("'{0}' is not a fifo or channel with a strategy, such as inA=finite or "
                     "0,1,MM2S,0=reset; the strategies are auto, fold, finite and reset",
                     argument));
  return ChannelChoice{key.str(), *strategy};
}

std::string keyOf(const Program &program, ChannelId channel) {
  for (const Configuration &configuration : program.configurations)
    if (const auto name = configuration.channelNames.find(channel);
        name != configuration.channelNames.end())
      if (const std::vector<ChannelId> channels = channelsOf(configuration, name->second);
          !channels.empty() && channels.front() == channel)
        return name->second;
  return placeOf(channel);
}

Result<Wishes> wishesOf(const Program &program, Plan plan, const Request &request) {
  Wishes wishes{std::move(plan)};
  wishes.plan.resize(program.configurations.size());
  wishes.chosen.resize(program.configurations.size());
  for (Directives &directives : wishes.plan) {
    const Strategy strategy = request.strategy.value_or(directives.strategy);
    if (std::exchange(directives.strategy, strategy) != strategy && request.replaces)
      for (ChainDirective &chain : llvm::make_second_range(directives.chains))
        if (!chain.strategy)
          limitTo(strategy, chain);
    directives.wait = request.wait.value_or(directives.wait);
  }
  for (const ChannelChoice &choice : request.channels) {
    bool found = false;
    for (auto [configuration, directives, chosen] :
         llvm::zip(program.configurations, wishes.plan, wishes.chosen)) {
      const std::vector<ChannelId> channels = channelsOf(configuration, choice.key);
      for (const ChannelId channel : channels)
        if (ChainDirective &chain = directives.chains[channel];
            std::exchange(chain.strategy, choice.strategy) != choice.strategy)
          limitTo(choice.strategy, chain);
      if (!channels.empty())
        chosen.insert(channels.front());
      found |= !channels.empty();
    }
    if (!found)
      return fail(
          problem::badUsage,
          text("'{0}' is neither the name of a fifo or chain nor, as COLUMN,ROW,DIRECTION,INDEX, "
               "a channel with a static chain",
               choice.key));
  }
  return wishes;
}

} // namespace sluice::fit

#include "engine/fit/Chain.h"

#include "engine/program/BdCodec.h"

#include <llvm/ADT/DenseMap.h>

#include <algorithm>
#include <numeric>

namespace sluice::fit {

std::int64_t Chain::lap() const {
  constexpr std::int64_t ceiling = std::int64_t{1} << 30;
  const auto loop = std::span(links).subspan(loopsTo.value_or(0));
  std::int64_t rounds = 1;
  for (const Link &link : loop)
    rounds = std::min(
        std::lcm(rounds, std::clamp<std::int64_t>(link.bd.iteration.wrap, 1, ceiling)), ceiling);
  return rounds * std::ssize(loop);
}

int countLinks(std::span<const Chain> chains) {
  int count = 0;
  for (const Chain &chain : chains)
    count += static_cast<int>(chain.links.size());
  return count;
}

void appendChain(Commands &commands, ChannelId channel, const Chain &chain) {
  for (std::size_t index = 0; index < chain.links.size(); ++index) {
    const Link &link = chain.links[index];
    Bd bd = link.bd;
    if (index + 1 < chain.links.size())
      bd.next = chain.links[index + 1].id;
    else if (chain.loopsTo)
      bd.next = chain.links[*chain.loopsTo].id;
    commands.push_back(
        {cmd::WriteBd{channel.tile, *link.id, std::make_shared<const Bd>(bd)}, link.location});
  }
  commands.push_back(
      {cmd::Push{channel, *chain.links.front().id, chain.runs, chain.token}, chain.location});
}

void BdTable::apply(const Command &command) {
  if (const auto *write = std::get_if<cmd::WriteBd>(&command.action)) {
    m_slots.insert_or_assign({write->tile, write->id},
                             Link{*write->bd, write->id, command.location});
  } else if (const auto *patch = std::get_if<cmd::PatchBd>(&command.action)) {
    if (const auto slot = m_slots.find({patch->tile, patch->id}); slot != m_slots.end()) {
      slot->second.bd.argument = patch->argument;
      slot->second.bd.address = patch->offset;
    }
  }
}

std::optional<Chain> BdTable::chainOf(const cmd::Push &push, SourceLocation location) const {
  Chain chain{.runs = push.runs, .token = push.token, .location = location};
  llvm::SmallDenseMap<int, int, 8> positions;
  for (std::optional<BdId> id = push.first; id;) {
    const auto slot = m_slots.find({push.channel.tile, *id});
    if (slot == m_slots.end() || !slot->second.bd.valid)
      return std::nullopt;
    const auto [known, isNew] = positions.try_emplace(raw(*id), chain.links.size());
    if (!isNew) {
      chain.loopsTo = known->second;
      break;
    }
    chain.links.push_back(slot->second);
    id = std::exchange(chain.links.back().bd.next, std::nullopt);
  }
  return chain;
}

void BdTable::finish(TileId tile, const Chain &chain) {
  for (const Link &link : chain.links) {
    Iteration &iteration = m_slots.at({tile, *link.id}).bd.iteration;
    if (iteration.wrap > 1)
      iteration.current = static_cast<int>((iteration.current + chain.runs) % iteration.wrap);
  }
}

std::vector<Epoch> epochsOf(const Program &program) {
  if (!program.sequence)
    return {};
  std::vector<Epoch> epochs{{.configuration = 0}};
  for (const Command &command : *program.sequence) {
    const auto *load = std::get_if<cmd::LoadPdi>(&command.action);
    if (!load) {
      ++epochs.back().end;
      continue;
    }
    const std::size_t begin = epochs.back().end + 1;
    epochs.push_back({.begin = begin, .end = begin});
    if (load->configuration)
      epochs.back().configuration = raw(*load->configuration);
  }
  return epochs;
}

bool isEncodable(const Program &program) {
  const auto exceeds = [&](const Command &command) {
    if (const auto *write = std::get_if<cmd::WriteBd>(&command.action))
      return raw(write->id) >= resourcesOf(write->tile.kind()).bds ||
             checkLimits(program.device.chip, write->tile, *write->bd);
    const auto *push = std::get_if<cmd::Push>(&command.action);
    return push && push->runs > maxTaskRuns;
  };
  return (!program.sequence || std::ranges::none_of(*program.sequence, exceeds)) &&
         std::ranges::none_of(program.configurations, [&](const Configuration &configuration) {
           return std::ranges::any_of(configuration.setup, exceeds);
         });
}

std::vector<RawWrite> rawWritesOf(const Command &command) {
  std::vector<RawWrite> writes;
  if (const auto *write = std::get_if<cmd::Write>(&command.action)) {
    writes.push_back({registerAt(write->address), write->value});
  } else if (const auto *masked = std::get_if<cmd::MaskWrite>(&command.action)) {
    writes.push_back({registerAt(masked->address), masked->value & masked->mask});
  } else if (const auto *block = std::get_if<cmd::BlockWrite>(&command.action)) {
    for (const std::uint32_t word : block->words) {
      writes.push_back({registerAt(block->address + Words(std::ssize(writes))), word});
      if (std::holds_alternative<reg::DataMemory>(writes.back().target))
        break;
    }
  }
  return writes;
}

} // namespace sluice::fit

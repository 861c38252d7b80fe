#include "engine/fit/Chain.h"

#include "engine/binary/BdTable.h"
#include "engine/program/BdCodec.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>

#include <algorithm>
#include <numeric>

namespace sluice::fit {

bool Chain::iterates() const {
  return std::ranges::any_of(links, [](const Link &link) { return link.bd.iteration.wrap > 1; });
}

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
  } else if (!slotsWrittenBy(command).empty()) {
    binary::forEachWrite(command, [&](const cmd::MaskWrite &part) {
      const Register target = registerAt(part.address);
      if (const auto *word = std::get_if<reg::BdWord>(&target))
        applyWord(*word, part, command.location);
    });
  }
}

void BdTable::applyWord(const reg::BdWord &word, const cmd::MaskWrite &write,
                        SourceLocation location) {
  Link &link = m_slots.try_emplace({word.tile, word.id}, decodeBd(word.tile, {}), word.id, location)
                   .first->second;
  // Registers cannot hold an overflow ID, so the link to the next BD goes around them.
  const FieldPlace place = infoOf(BdField::NextBd).placeOn(word.tile.kind());
  const bool keepsNext = place.word != word.word || (place.bits().mask() & write.mask) == 0;
  const std::optional<BdId> next = link.bd.next;
  if (next)
    link.bd.next = BdId{raw(*next) % raw(firstOverflowBdId)};
  binary::BdTable registers;
  registers.apply({cmd::WriteBd{word.tile, word.id, std::make_shared<const Bd>(link.bd)}});
  registers.apply({write});
  link.bd = registers.slots().begin()->second.bd;
  if (keepsNext && next && link.bd.next)
    link.bd.next = next;
}

const Bd *BdTable::find(Slot slot) const {
  const auto found = m_slots.find(slot);
  return found == m_slots.end() ? nullptr : &found->second.bd;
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
    Bd &bd = m_slots.at({tile, *link.id}).bd;
    if (Iteration &iteration = bd.iteration; iteration.wrap > 1) {
      iteration.current = static_cast<int>((iteration.current + chain.runs) % iteration.wrap);
      bd.valid = !chain.loopsTo;
    }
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
  llvm::DenseSet<std::pair<const Bd *, int>> checked;
  const auto exceeds = [&](const Command &command) {
    if (const auto *write = std::get_if<cmd::WriteBd>(&command.action))
      return raw(write->id) >= resourcesOf(write->tile.kind()).bds ||
             (checked.insert({write->bd.get(), write->tile.column * rowCount + write->tile.row})
                  .second &&
              checkLimits(program.device.chip, write->tile, *write->bd));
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

llvm::SmallVector<Slot, 1> slotsWrittenBy(const Command &command) {
  if (const auto *write = std::get_if<cmd::WriteBd>(&command.action))
    return {{write->tile, write->id}};
  if (const auto *patch = std::get_if<cmd::PatchBd>(&command.action))
    return {{patch->tile, patch->id}};
  llvm::SmallVector<Slot, 1> slots;
  for (const RawWrite &write : rawWritesOf(command))
    if (const auto *word = std::get_if<reg::BdWord>(&write.target);
        word && (slots.empty() || slots.back() != Slot{word->tile, word->id}))
      slots.emplace_back(word->tile, word->id);
  return slots;
}

llvm::SmallVector<ChannelId, 1> channelsOf(const cmd::Sync &sync) {
  const auto [corner, direction, index] = sync.channel;
  llvm::SmallVector<ChannelId, 1> channels;
  for (int column = 0; column < sync.columns; ++column)
    for (int row = 0; row < sync.rows; ++row)
      channels.push_back({{corner.column + column, corner.row + row}, direction, index});
  return channels;
}

cmd::Poll idlePollOf(ChannelId channel) {
  return {addressOf(reg::ChannelStatus{channel}), 0, reg::ChannelStatus::idleMask};
}

std::optional<sim::QueuePoll> queuePollOf(const Command &command) {
  const auto *poll = std::get_if<cmd::Poll>(&command.action);
  const sim::PollMeaning meaning = poll ? sim::meaningOf(*poll) : sim::PollMeaning{};
  const auto *queue = std::get_if<sim::QueuePoll>(&meaning);
  return queue ? std::optional(*queue) : std::nullopt;
}

bool changesMode(const reg::ChannelControl &control, std::uint32_t setBits) {
  const bool hasReset = control.channel.tile.kind() != TileKind::Shim;
  return (setBits & ~reg::ChannelControl::controllerId.mask() &
          ~reg::ChannelControl::reset.put(hasReset)) != 0;
}

} // namespace sluice::fit

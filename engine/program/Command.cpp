#include "engine/program/Command.h"

#include "engine/program/BdCodec.h"

#include <algorithm>

namespace sluice {
namespace {

/// The register of this kind that lies exactly at `address`, if any.
template <typename Kind>
std::optional<Kind> exactly(Address address) {
  const Register target = registerAt(address);
  const auto *found = std::get_if<Kind>(&target);
  return found && addressOf(*found) == address ? std::optional(*found) : std::nullopt;
}

void liftWrite(Command &command, cmd::Write write) {
  using Queue = reg::ChannelQueue;
  if (const auto queue = exactly<Queue>(write.address)) {
    const BitField firstBd = Queue::firstBd(queue->channel.tile.kind());
    if ((write.value & ~(firstBd.mask() | Queue::runsLessOne.mask() | Queue::token.mask())) == 0)
      command.action =
          cmd::Push{queue->channel, BdId{static_cast<int>(firstBd.get(write.value))},
                    Queue::runsLessOne.get(write.value) + 1, Queue::token.get(write.value) != 0};
  } else if (const auto lock = exactly<reg::LockValue>(write.address)) {
    if (write.value <= maxLockValue)
      command.action = cmd::SetLock{lock->lock, static_cast<int>(write.value)};
  }
}

std::optional<cmd::WriteBd> asWholeBd(const cmd::BlockWrite &block) {
  const auto first = exactly<reg::BdWord>(block.address);
  if (!first || first->word != 0 || std::ssize(block.words) != bdWordCount(first->tile.kind()))
    return std::nullopt;
  BdWords words{};
  std::ranges::copy(block.words, words.begin());
  const Bd bd = decodeBd(first->tile, words);
  // Bits that mean nothing now, such as an unused next ID, count too: a later write can enable
  // them.
  if (encodeBd(first->tile, bd) != words)
    return std::nullopt;
  return cmd::WriteBd{first->tile, first->id, std::make_shared<const Bd>(bd)};
}

bool absorbPatch(Command &previous, const cmd::PatchBd &patch) {
  auto *write = std::get_if<cmd::WriteBd>(&previous.action);
  if (!write || write->tile != patch.tile || write->id != patch.id || write->bd->argument ||
      write->bd->address != Bytes(0))
    return false;
  Bd patched = *write->bd;
  patched.argument = patch.argument;
  patched.address = patch.offset;
  write->bd = std::make_shared<const Bd>(patched);
  return true;
}

} // namespace

Cycles costOf(const Command &command, const Timing &timing) {
  const auto block = [&](std::int64_t words) {
    return timing.write + timing.blockWritePerWord * words;
  };
  return std::visit(
      Overloaded{[&](const cmd::WriteBd &write) {
                   const int words = write.sent.wordsOn(write.tile.kind());
                   const Cycles head = words == 0 || write.sent.joined ? Cycles(0) : timing.write;
                   const bool patches = write.bd->argument && write.sent.patches;
                   return head + timing.blockWritePerWord * words +
                          (patches ? timing.patch : Cycles(0));
                 },
                 [&](const cmd::BlockWrite &write) { return block(std::ssize(write.words)); },
                 [&](const cmd::PatchBd &) { return timing.patch; },
                 [&](const cmd::MaskWrite &) { return timing.maskWrite; },
                 [&](const cmd::Sync &) { return timing.wait; },
                 [&](const cmd::Poll &) { return timing.wait; },
                 [&](const auto &) { return timing.write; }},
      command.action);
}

void appendLifted(Commands &commands, Command command) {
  if (const auto *write = std::get_if<cmd::Write>(&command.action)) {
    liftWrite(command, *write);
  } else if (const auto *block = std::get_if<cmd::BlockWrite>(&command.action)) {
    if (auto bd = asWholeBd(*block))
      command.action = std::move(*bd);
  } else if (const auto *patch = std::get_if<cmd::PatchBd>(&command.action)) {
    if (!commands.empty() && absorbPatch(commands.back(), *patch))
      return;
  }
  commands.push_back(std::move(command));
}

} // namespace sluice
